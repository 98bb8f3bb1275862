// elementwise.h: the arith and math ops on one row.
#pragma once

#include "backends/llvm/rows.h"

// False for an op without a kind whose function the target lacks.
bool elementwise_is_known(const emitter *e, const ir_op *op);

// An op of this kind whose operands and one result have elements of `type`, and which cannot fail.
LLVMValueRef elementwise_row_op(emitter *e, ir_op_kind kind, dtype type, llvm_values operands);
