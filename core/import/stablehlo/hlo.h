// hlo.h: what the families of StableHLO ops share. For their attributes, see syntax.h.
#pragma once

#include "core/import/builders/formula.h"
#include "core/import/source/constraints.h"
#include "core/import/source/regions.h"
#include "core/import/stablehlo/syntax.h"

// operands.c. Each fails as the accessors of source.h do.

// The shape that the values must all have, with every extent static that one of them knows.
syms hlo_common_shape(lowering *l, ir_values values);
// Of the first result, whose type must be static.
syms hlo_static_result_shape(lowering *l);
// An operand that is a list of `count` integers.
syms hlo_sizes(lowering *l, size_t operand, size_t count);
// An operand of one integer, as a size.
const sym *hlo_size(lowering *l, size_t operand);
// A list that is a shape, and so is checked not to be negative.
syms hlo_shape(lowering *l, size_t operand, size_t rank);
// An operand of one integer, brought into the range from 0 to `most`.
const sym *hlo_clamped_index(lowering *l, size_t operand, const sym *most);
// An operand of rank 0, as a scalar.
ir_value *hlo_scalar(lowering *l, size_t operand);
// A dimension below `rank` in an attribute.
size_t hlo_dim(lowering *l, const char *name, size_t rank);
// An attribute of the module that the op is in, or NULL.
const ir_attr *hlo_module_attr(const lowering *l, const char *name);
// The `lower` of an op whose results are its operands.
kiln_status hlo_lower_identity(lowering *l);

// conversion.c. Each works on a scalar.

// As `stablehlo.convert`. Floats truncate to the nearest integer in range, and NaN to 0; integers
// wrap; all but zero is true.
ir_value *hlo_convert(rewriter *rw, ir_value *x, bool from_unsigned, const ir_type *element,
                      bool to_unsigned);
// A narrower float as an f32, so that a recipe rounds to the narrow type once.
ir_value *hlo_widened(rewriter *rw, ir_value *x);
// The integer with the same bits, and back.
ir_value *hlo_bits(rewriter *rw, ir_value *x);
ir_value *hlo_from_bits(rewriter *rw, ir_value *bits, const ir_type *element);

// elementwise.c

enum { ON_FLOATS = 1, ON_SIGNED = 2, ON_UNSIGNED = 4, ON_BOOLS = 8 };
enum { ON_INTEGERS = ON_SIGNED | ON_UNSIGNED, ON_NUMBERS = ON_FLOATS | ON_INTEGERS };
enum { ON_ANY = ON_NUMBERS | ON_BOOLS };

// The `row` of an elementwise op.
typedef struct {
  scalar_kinds kinds; // For the elements on which it is one scalar op.
  unsigned on;        // The others that it takes, for which there is one of these two.
  ir_value *(*build)(lowering *l, ir_values args);
  const char *formula;    // Of `x`, `y` and `z`.
  unsigned may_be_scalar; // A bit for each operand that may have rank 0 when the others do not.
  bool selects;           // Whether the first operand is a condition.
} element_op;

// The scalar that fills a tensor, or NULL.
ir_value *hlo_uniform_element(rewriter *rw, const ir_value *tensor);
// A formula of `x`, `y` and `z`, which have the sign of the op's last operand.
ir_value *hlo_formula(lowering *l, const char *text, ir_values args);
kiln_status hlo_lower_elementwise(lowering *l);
// For CHLO's ops whose operands broadcast.
kiln_status hlo_lower_broadcasting(lowering *l);

#define ELEMENTWISE_ROW(op_name, count, op_attrs, ...)                                             \
  {                                                                                                \
    (op_name), hlo_lower_elementwise, {(count), (count)}, (op_attrs), &(const element_op) {        \
      __VA_ARGS__                                                                                  \
    }                                                                                              \
  }
#define UNARY_ROW(op_name, ...) ELEMENTWISE_ROW(op_name, 1, "result_accuracy", __VA_ARGS__)
// The op, and CHLO's version of it that broadcasts.
#define BINARY_ROWS(dialect, op_name, ...)                                                         \
  ELEMENTWISE_ROW(dialect op_name, 2, NULL, __VA_ARGS__), {                                        \
    "chlo.broadcast_" op_name, hlo_lower_broadcasting, {2, 2}, "broadcast_dimensions",             \
        &(const element_op) {                                                                      \
      __VA_ARGS__                                                                                  \
    }                                                                                              \
  }
