// choose.h: which of a model's public functions a command means.
#pragma once

#include "core/ir/op.h"

// The one of this name; for NULL the only one, else `main`. Messages call the model `file`.
kiln_status choose_function(ir_context *ctx, const char *file, ir_ops functions, const char *name,
                            ir_op **out);
