// narrow_product.c: reads the body from its yield back to its arguments.
#include "matchers/narrow_product.h"

#include "core/ops/arith.h"
#include "matchers/contraction.h"

static bool is_input(const ir_op *op, const ir_value *value) {
  return !value->op && value->block == ir_body(op) && value->index < linalg_inputs(op).count;
}

static bool is_zero_point(const ir_op *op, ir_value *value) {
  value = contraction_unconverted(value);
  if (!is_input(op, value))
    return !ir_defined_inside(value, op) || ir_is(value->op, IR_ARITH_CONSTANT);
  return !(loops_used_by(linalg_map(op, value->index)) & linalg_reducing_loops(op));
}

static bool is_zero(const ir_op *op, ir_value *value) {
  value = contraction_unconverted(value);
  uint64_t bits;
  return arith_constant_bits(is_input(op, value) ? ir_operand(op, value->index) : value, &bits) &&
         bits == 0;
}

// Whether an integer takes two bits fewer than it has, so that no difference of two such wraps.
static bool has_headroom(const ir_value *value) {
  unsigned width = value->type->scalar.width;
  int64_t constant;
  if (width > 2 && arith_constant_int(value, &constant))
    return constant >= -(INT64_C(1) << (width - 3)) && constant < INT64_C(1) << (width - 2);
  return (ir_is(value->op, IR_ARITH_EXTSI) || ir_is(value->op, IR_ARITH_EXTUI)) &&
         ir_operand(value->op, 0)->type->scalar.width + 2 <= width;
}

// The subtraction that `value` is, or is extended from without a change of value; or NULL.
static const ir_op *difference_of(const ir_value *value) {
  if (ir_is(value->op, IR_ARITH_SUBI)) return value->op;
  const ir_op *op = ir_is(value->op, IR_ARITH_EXTSI) ? ir_operand(value->op, 0)->op : NULL;
  return ir_is(op, IR_ARITH_SUBI) && has_headroom(ir_operand(op, 0)) &&
                 has_headroom(ir_operand(op, 1))
             ? op
             : NULL;
}

static bool read_factor(const ir_op *op, ir_value *value, narrow_factor *out) {
  *out = (narrow_factor){0};
  const ir_op *difference = difference_of(value);
  if (difference) {
    ir_value *zero_point = ir_operand(difference, 1);
    if (!is_zero(op, zero_point)) out->zero_point = zero_point;
    if (out->zero_point && !is_zero_point(op, zero_point)) return false;
    out->is_centered = true;
    value = ir_operand(difference, 0);
  }
  // What was extended with zeros is not negative, so either extension may follow.
  while (ir_is(value->op, IR_ARITH_EXTSI) || ir_is(value->op, IR_ARITH_EXTF))
    value = ir_operand(value->op, 0);
  for (; ir_is(value->op, IR_ARITH_EXTUI); value = ir_operand(value->op, 0))
    out->is_unsigned = true;
  out->input = value->index;
  out->type = value->type->scalar;
  return is_input(op, value);
}

bool narrow_product_analyze(const ir_op *op, narrow_factor out[2]) {
  if (!linalg_is_structured(op) || linalg_inits(op).count != 1) return false;
  const ir_block *body = ir_body(op);
  IR_FOR_OPS (inner, body)
    if (ir_op_has_effects(inner)) return false;
  const ir_op *product = contraction_added_product(op);
  const ir_type *accumulator = linalg_inits(op).at[0]->type->element;
  if (!product || ir_result(product)->type != accumulator) return false;
  narrow_factor a, b;
  if (!read_factor(op, ir_operand(product, 0), &a) || !read_factor(op, ir_operand(product, 1), &b))
    return false;
  out[0] = a.input < b.input ? a : b;
  out[1] = a.input < b.input ? b : a;
  // A product that is converted and converted back has been rounded.
  const ir_op *sum = ir_operand(body->last, 0)->op;
  return sum == product || ir_operand(sum, 0)->op == product || ir_operand(sum, 1)->op == product;
}

bool narrow_product_is_quantized(const ir_op *op) {
  narrow_factor f[2];
  return narrow_product_analyze(op, f) && linalg_reducing_loops(op) && f[0].input != f[1].input &&
         (f[0].is_centered || f[1].is_centered);
}
