// object.h: lays compiled functions out as one object file: their kernels, their program images,
// their constants and the `library_code` that points at them all. Nothing here goes through LLVM.
// Equal kernels are stored once, and so are equal constants.
#pragma once

#include "backends/host/translate.h"
#include "core/interp/target.h"
#include "driver/ship/format.h"

typedef VEC(host_plan) host_plans;

// With a note, the file is a library: it holds the runtime and exports the functions of its header.
// Without one, it exports LIBRARY_SYMBOL and leaves the runtime to whoever loads it.
kiln_status object_write(ir_context *ctx, const target_info *target, host_plans plans,
                         const library_note *note, strbuf *out);
// That of the CPU that runs the object: for a GPU, this machine's.
const char *object_arch(const target_info *target);
// Refuses an architecture whose runtime this kiln was built without.
kiln_status object_check_target(diag_engine *diag, const target_info *target);
