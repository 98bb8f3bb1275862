// aliases.h: whether two memrefs may be parts of one buffer.
// Each allocation, global and argument of the function is a buffer of its own. A question has a
// fixed budget of steps, past which the answer is "they may".
#pragma once

#include "core/ir/op.h"

// False unless both are memrefs.
bool may_share_buffer(ir_context *ctx, ir_value *a, ir_value *b);
