// buffer_uses.h: refuses a function on memrefs that misuses a buffer which is not its own.
// Machine code would change its caller's inputs or crash. Only views are followed, so a buffer that
// passes through a loop or a branch is left to the evaluator.
#pragma once

#include "core/ir/op.h"

// Whether it takes or makes a memref.
bool has_memrefs(const ir_op *func);
// `func` has been lowered to loops.
kiln_status buffer_uses_check(diag_engine *diag, const ir_op *func);
