// onnx.h: what the families of ONNX ops share. Errors are sticky, as in source.h.
// An argument that moved from an attribute to an input between opsets is read from whichever is
// there, so the opset matters only where the meaning changed.
#pragma once

#include "core/import/builders/formula.h"
#include "core/import/source/constraints.h"

// syntax.c
extern const op_syntax onnx_syntax;

// operands.c

// Of the function. Fails if it has none.
int64_t onnx_opset(lowering *l);

enum {
  ONNX_FLOATS = 1 << 0,
  ONNX_INTEGERS = 1 << 1,
  ONNX_BOOLS = 1 << 2,
  ONNX_NUMBERS = ONNX_FLOATS | ONNX_INTEGERS,
  ONNX_ANY = ONNX_NUMBERS | ONNX_BOOLS,
};
// An operand that must hold one of these kinds of element and have a rank in the range; NULL if it
// is absent.
ir_value *onnx_operand(lowering *l, size_t i, unsigned holds, count_range ranks);
#define ANY_RANK ((count_range){0, ANY_COUNT})
#define RANK(n) ((count_range){(n), (n)})
#define RANK_FROM(n) ((count_range){(n), ANY_COUNT})
// The element of an operand that has just one; NULL if it is absent, or on failure.
ir_value *onnx_scalar(lowering *l, size_t i, unsigned holds);
// Whether there is such an attribute, or such an operand.
bool onnx_given(const lowering *l, const char *attr, size_t operand);
// The integers in that attribute, or else in that operand; empty if there is neither.
syms onnx_sizes(lowering *l, const char *attr, size_t operand);
// An operand that is one integer; `otherwise` if it is absent.
const sym *onnx_size(lowering *l, size_t operand, const sym *otherwise);
// An operand that lists the extents of the first result, whose rank gives a dynamic list's length.
syms onnx_shape(lowering *l, size_t operand);
// A list attribute of floats, as constants of `type`; empty if it is absent.
ir_values onnx_floats(lowering *l, const char *name, const ir_type *type);
// A float attribute as a constant of type f32.
ir_value *onnx_float(lowering *l, const char *name, double otherwise);
// The element type of the first result. `attr`, if it is there and not 0, must be its number in
// `TensorProto.DataType`.
const ir_type *onnx_result_element(lowering *l, const char *attr, unsigned holds);
// Whether the op has this result; one in the middle of the list may be `none`.
static inline bool onnx_wants(const lowering *l, size_t result) {
  return result < l->types.count && l->types.at[result];
}
// Sets the results that the op has, from the front of `values`.
kiln_status onnx_return(lowering *l, ir_values values);

// sizes.c. Sizes and axes may be known only at run time; each function folds what it can prove.

void onnx_require_at_least(lowering *l, const sym *size, int64_t least, const char *what);
// That `value`, unless it is NULL, has this shape and so this rank.
void onnx_require_shape(lowering *l, ir_value *value, syms shape, const char *what);
// The same, and gives `value` with the constants of `shape` in its type.
ir_value *onnx_with_shape(lowering *l, ir_value *value, syms shape, const char *what);
// Checks the shape that an op has computed for a result, and gives it the declared extents.
syms onnx_settle(lowering *l, size_t result, syms shape);

const sym *onnx_if_less(lowering *l, const sym *a, const sym *b, const sym *then,
                        const sym *otherwise);
const sym *onnx_if_equal(lowering *l, const sym *a, const sym *b, const sym *then,
                         const sym *otherwise);
// As `source_axes`.
syms onnx_axes(lowering *l, syms axes, size_t rank);
// The axes below `rank` that `axes` lacks, in order.
syms onnx_other_axes(lowering *l, syms axes, size_t rank);
// The entries of `list` at `axes`, and a copy of it that has `entries` there.
syms onnx_pick(lowering *l, syms list, syms axes);
syms onnx_put(lowering *l, syms list, syms axes, syms entries);
// The number of elements before an axis, along it, and after it.
syms onnx_around_axis(lowering *l, syms shape, const sym *axis);
// How many of `start`, `start + step`, ... come before `end`. A step of 0 is an error.
const sym *onnx_count_steps(lowering *l, const sym *start, const sym *end, const sym *step);
// `size / divisor`, which must leave no remainder. `what` is counted by `size`: "channels".
const sym *onnx_exact_quotient(lowering *l, const sym *size, int64_t divisor, const char *what);
// Whether a size is made of extents by sums and products, and so is no negative code such as -1.
bool onnx_is_extent(lowering *l, const sym *size);

// nests.c. Inputs line up at their last dimensions, and repeat along those that they lack or that
// have extent 1 in their type; other extents must be equal. A scalar stands for itself, and a
// NULL input for NULL. Call SOURCE_CHECK before using a result.

// `value` with its dimensions at the increasing `dims` of `rank`, and extent 1 elsewhere. A nest
// reads through this.
ir_value *onnx_place(lowering *l, ir_value *value, int_span dims, size_t rank);
// The part of `value` at one position along `axis`, without that dimension.
ir_value *onnx_take(lowering *l, ir_value *value, size_t axis, const sym *position);
// A parallel nest with an argument for each tensor, and numpy's broadcasting in full. Opens none if
// it fails.
kiln_status onnx_nest(lowering *l, ir_values inputs, const ir_type *element, open_nest *out);
// A formula of tensors, element by element. Its floats are widened to one working type, and its
// value is converted to `element`.
ir_value *onnx_map(lowering *l, const ir_type *element, formula f);
#define ONNX_MAP(l, element, ...) onnx_map((l), (element), FORMULA_OF(__VA_ARGS__))
// The same, then reduced along `dims`, which the result lacks.
ir_value *onnx_fold(lowering *l, fold_kind kind, int_span dims, const ir_type *element, formula f);
// Such a result with extent 1 at `dims` again.
ir_value *onnx_keep_dims(lowering *l, ir_value *folded, int_span dims);
// How many elements of `x` each result of such a fold has, as a scalar of `type`.
ir_value *onnx_count(lowering *l, ir_value *x, int_span dims, const ir_type *type);
// Checks at run time that all integers of a tensor lie from 0 to below `limit`.
void onnx_require_all_below(lowering *l, ir_value *integers, const sym *limit, const char *what);
// `value` itself if it has these elements. Integers are signed.
ir_value *onnx_convert(lowering *l, ir_value *value, const ir_type *element);

// reductions.c and softmax.c

typedef struct {
  bool least; // Or else the greatest.
  bool last;  // Of equal ones.
  bool is_unsigned;
} extreme_choice;
// The position of the extreme along `axis`, which the result lacks, as an i64.
ir_value *onnx_arg_extreme(lowering *l, ir_value *input, size_t axis, extreme_choice choice);
ir_value *onnx_softmax(lowering *l, ir_value *input, size_t axis);
