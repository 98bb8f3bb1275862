// elementary.h: inline, branch-free f32 functions, within the bounds of docs/numbers.md.
// Each lane gets the same operations whatever the row's width and `--exact`, so the same bits.
#pragma once

#include "backends/llvm/rows.h"

typedef LLVMValueRef elementary_function(emitter *e, LLVMValueRef x);

// NULL for an op that is left to the C library.
elementary_function *elementary_lookup(ir_op_kind kind);

// An f64 row to a constant, small, whole power, accurate far beyond an f32; NULL for any other.
LLVMValueRef elementary_power(emitter *e, LLVMValueRef x, LLVMValueRef exponent);
