// verify.h: checks that IR is well formed, and reports the first fault at its op.
#pragma once

#include "core/ir/op.h"

// `root` and all that is nested in it, in time linear in their number.
kiln_status ir_verify(ir_context *ctx, const ir_op *root);
// One op: its table entry's rules, its place, and that its operands are live and dominate it.
// The ops nested in it are taken to be right.
kiln_status ir_verify_op(ir_context *ctx, const ir_op *op);

// The part of that which correct code can break: no result is larger than a type may be.
kiln_status ir_verify_limits(ir_context *ctx, const ir_op *op);

// Of one type. No product of its extents and an element size overflows.
#define IR_MAX_ELEMENTS (INT64_C(1) << 56)
// Why no type may have this shape, or NULL.
const char *ir_shape_fault(int_span shape);
// Why `left KIND right` is not affine, or NULL if it is. As in MLIR, symbols count as constants.
const char *ir_affine_fault(affine_kind kind, const affine_expr *left, const affine_expr *right);

#define SUPPORTED_TYPES_HINT "kiln computes with i1 to i64, index, f16, bf16, f32 and f64"
#define UNSUPPORTED_TYPE_MESSAGE "values of type %s are not supported; " SUPPORTED_TYPES_HINT
