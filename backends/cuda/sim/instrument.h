// instrument.h: rewrites a kernel so that it reaches memory and other threads through the simulator
// alone. Whatever else it does is arithmetic and control flow, which mean the same on the host.
#pragma once

#include "backends/cuda/sim/gpu.h"
#include "backends/llvm/machine.h"

// The attribute of a function that kernels may call as it is.
#define SIM_ARITHMETIC "kiln.arithmetic"

// Of an instruction that is no call.
bool sim_needs_instrumenting(LLVMValueRef instruction);
// Fills in what `kernel` says of its body, from `memory`. The module still has NVPTX's data layout.
// Refuses all that the simulator does not model.
kiln_status sim_instrument(sim_gpu *g, const llvm_machine *machine, LLVMValueRef function,
                           arena *memory, sim_kernel *kernel);
