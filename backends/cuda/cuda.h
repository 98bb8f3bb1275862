// cuda.h: compiles finished functions for an NVIDIA GPU. The product is a kernel like the CPU's: an
// object for the host, which holds the device code as data and launches it through
// backends/runtime/cuda_calls.h.
#pragma once

#include "backends/cpu/cpu.h"
#include "backends/runtime/cuda_device.h"

// `arch` is NULL for the default. The target is one for the driver unless `simulated` is then set.
kiln_status cuda_describe(diag_engine *diag, const char *arch, target_info *out);

// The simulator, or else as `cuda_load_driver`.
const cuda_driver *cuda_driver_for(const target_info *target, cuda_message *why);
// Refuses a GPU that this machine lacks. It starts the driver, which a fork does not survive.
kiln_status cuda_check_device(diag_engine *diag, const target_info *target);
kiln_status cuda_open(diag_engine *diag, const target_info *target, cuda_device **out);

// As `cpu_emit`, but gives the device's code: one LLVM module, or its PTX.
kiln_status cuda_emit(ir_context *ctx, const target_info *target, const ir_op *module,
                      cpu_emit_format format, strbuf *out);
// As `cpu_compile`.
kiln_status cuda_compile(ir_context *ctx, const target_info *target, const ir_op *func,
                         const char *symbol, arena *memory, kernel *out, ir_ops *out_ops);
