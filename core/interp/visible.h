// visible.h: which ops a script finds. They are those that the function's text shows, so the body
// that a named linalg op implies is left out.
#pragma once

#include "core/ir/op.h"

bool visible_op(const ir_op *op);
// Those nested in `root`, in program order and in scratch memory.
ir_ops visible_ops(ir_context *ctx, const ir_op *root);
