// host.h: emits the host's part of a finished function, as backends/cpu/boundary.h describes its
// entry, and a kernel for each of its launches.
#pragma once

#include "backends/llvm/emit.h"

// The global through which the host's code finds its `cuda_image`. It is left undefined.
#define CUDA_IMAGE_SYMBOL "kiln.image"

// The sites and constants of both parts end up in the tables of `host`. The kernels' names start
// with `name`.
kiln_status cuda_lower(emitter *host, emitter *device, const ir_op *func, const char *symbol,
                       const char *name);
// Completes the host's part once the kernels are optimized, which proves many of their checks.
void cuda_settle_launches(emitter *host, LLVMModuleRef kernels);
