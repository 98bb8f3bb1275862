// dot.h: the CPU's dot-product instructions.
#pragma once

#include "backends/llvm/emit.h"

// Emits `op` if it ends a step (see matchers/dot_step.h) that the target has an instruction for.
// The step's other ops are then dead, and LLVM drops them.
bool emit_dot_step(emitter *e, const ir_op *op);
