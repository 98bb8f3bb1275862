// scalars.h: single numbers, and the functions of them that the other builders take.
#pragma once

#include "core/analysis/sym.h"
#include "core/ops/arith.h"

// f32 for a 16-bit float, and otherwise the element type itself.
const ir_type *working_type(ir_context *ctx, const ir_type *type);
// A size as an integer or a float of this type: an `arith.constant` if it is constant.
ir_value *build_size_as(rewriter *rw, const sym *size, const ir_type *type);
// An integer as an `index`. An unsigned one that would turn negative becomes the greatest.
ir_value *build_index_of(rewriter *rw, ir_value *integer, bool is_unsigned);
// The position of an element in row-major order.
const sym *build_row_major(rewriter *rw, syms indices, syms shape);
// The one value of all elements of a constant, or of a list of one scalar; otherwise NULL.
ir_value *uniform_element(rewriter *rw, const ir_value *tensor);

// An arithmetic op's kind for each class of element; IR_OTHER where it has none.
typedef struct {
  ir_op_kind on_floats, on_signed, on_unsigned, on_bools;
} scalar_kinds;
ir_op_kind scalar_kind_for(const scalar_kinds *kinds, const ir_type *type, bool is_unsigned);

// On booleans, a sum or a maximum is "or", and the others are "and".
typedef enum { FOLD_SUM, FOLD_PRODUCT, FOLD_MAX, FOLD_MIN } fold_kind;
ir_op_kind fold_op_kind(fold_kind kind, const ir_type *type, bool is_unsigned);
// The result for no elements.
ir_value *fold_start(rewriter *rw, fold_kind kind, const ir_type *type, bool is_unsigned);

// What an op does with its elements, such as a comparison or a combination.
typedef struct scalar_fn {
  // Builds scalar ops at the insertion point.
  ir_values (*apply)(const struct scalar_fn *self, rewriter *rw, ir_values args);
  const void *data;
  ir_op_kind kind;
} scalar_fn;
// One binary op of this kind. IR_OTHER gives the second operand.
scalar_fn scalar_fn_of(ir_op_kind kind);
// `fn`, which it borrows, with the two halves of its arguments exchanged.
scalar_fn scalar_fn_swapped(const scalar_fn *fn);
// `fn` of all of `first`, then all of `second`.
ir_values scalar_fn_call(rewriter *rw, const scalar_fn *fn, ir_values first, ir_values second);
ir_values select_each(rewriter *rw, ir_value *condition, ir_values then, ir_values otherwise);
