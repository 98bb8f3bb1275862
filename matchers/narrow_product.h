// narrow_product.h: recognizes a sum of products of narrow numbers, with or without zero points.
#pragma once

#include "core/ops/linalg.h"

// A factor is `x - zero point`, in the accumulator's type.
typedef struct {
  size_t input; // The operand that has `x`.
  dtype type;
  bool is_unsigned, is_centered;
  // In the body, and signed if it is narrower than the accumulator; NULL if absent or 0. It is
  // converted from a constant, a value outside the op, or an input that no reducing loop indexes.
  ir_value *zero_point;
} narrow_factor;

// Whether the body of `op`, which has one result, does nothing but add the product of two such
// factors to it. They are in the order of the inputs.
bool narrow_product_analyze(const ir_op *op, narrow_factor out[2]);
// Whether it is such a sum over two different inputs, and subtracts a zero point.
bool narrow_product_is_quantized(const ir_op *op);
