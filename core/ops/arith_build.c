// arith_build.c: builds constants, elementwise ops and run-time checks.
#include "core/ops/arith.h"

ir_value *arith_constant(rewriter *rw, const ir_attr *value) {
  return ir_result(rewriter_build(rw, &(ir_op_state){IR_ARITH_CONSTANT, .types = TYPES(value->type),
                                                     .attrs = ATTRS({"value", value})}));
}

ir_value *arith_bits(rewriter *rw, const ir_type *type, uint64_t bits) {
  return arith_constant(rw,
                        (ir_is_shaped(type) ? ir_attr_splat : ir_attr_scalar)(rw->ctx, type, bits));
}

ir_value *arith_int(rewriter *rw, const ir_type *type, int64_t value) {
  return arith_bits(rw, type, (uint64_t)value);
}

ir_value *arith_float(rewriter *rw, const ir_type *type, double value) {
  return arith_bits(rw, type, scalar_from_float(type->scalar, value));
}

ir_value *arith_index(rewriter *rw, int64_t value) {
  return arith_int(rw, ir_type_index(rw->ctx), value);
}

ir_value *arith_unary(rewriter *rw, ir_op_kind kind, ir_value *a) {
  return rewriter_build_value(rw, kind, a->type, VALUES(a));
}

ir_value *arith_binary(rewriter *rw, ir_op_kind kind, ir_value *a, ir_value *b) {
  return rewriter_build_value(rw, kind, a->type, VALUES(a, b));
}

static ir_value *compare(rewriter *rw, ir_op_kind kind, int64_t predicate, ir_values operands) {
  ir_context *ctx = rw->ctx;
  const ir_type *type = ir_type_with_element(ctx, operands.at[0]->type, ir_type_int(ctx, 1));
  return ir_result(rewriter_build(
      rw, &(ir_op_state){kind, .operands = operands, .types = TYPES(type),
                         .attrs = ATTRS({"predicate", ir_attr_i64(ctx, predicate)})}));
}

ir_value *arith_cmpi(rewriter *rw, cmpi_predicate predicate, ir_value *a, ir_value *b) {
  return compare(rw, IR_ARITH_CMPI, predicate, VALUES(a, b));
}

ir_value *arith_cmpf(rewriter *rw, cmpf_predicate predicate, ir_value *a, ir_value *b) {
  return compare(rw, IR_ARITH_CMPF, predicate, VALUES(a, b));
}

ir_value *arith_select(rewriter *rw, ir_value *condition, ir_value *then, ir_value *otherwise) {
  return rewriter_build_value(rw, IR_ARITH_SELECT, then->type, VALUES(condition, then, otherwise));
}

ir_value *arith_cast(rewriter *rw, ir_op_kind kind, ir_value *a, const ir_type *element) {
  return rewriter_build_value(rw, kind, ir_type_with_element(rw->ctx, a->type, element), VALUES(a));
}

ir_op_kind arith_direct_cast(dtype from, dtype to, bool is_unsigned) {
  bool from_float = dtype_is_float(from), to_float = dtype_is_float(to);
  if (from.kind == DTYPE_INDEX || to.kind == DTYPE_INDEX) {
    if (from_float || to_float) return IR_OTHER;
    return is_unsigned ? IR_ARITH_INDEX_CASTUI : IR_ARITH_INDEX_CAST;
  }
  if (from_float && !to_float) return is_unsigned ? IR_ARITH_FPTOUI : IR_ARITH_FPTOSI;
  if (!from_float && to_float) return is_unsigned ? IR_ARITH_UITOFP : IR_ARITH_SITOFP;
  if (to.width < from.width) return to_float ? IR_ARITH_TRUNCF : IR_ARITH_TRUNCI;
  if (to.width == from.width) return IR_OTHER;
  return to_float ? IR_ARITH_EXTF : is_unsigned ? IR_ARITH_EXTUI : IR_ARITH_EXTSI;
}

ir_value *arith_convert(rewriter *rw, ir_value *a, const ir_type *element, bool is_unsigned) {
  if (a->type->element == element) return a;
  ir_op_kind kind = arith_direct_cast(a->type->scalar, element->scalar, is_unsigned);
  if (kind != IR_OTHER) return arith_cast(rw, kind, a, element);
  const ir_type *between = ir_holds_floats(a->type) && ir_holds_floats(element)
                               ? ir_type_float(rw->ctx, DTYPE_F32)
                               : ir_type_int(rw->ctx, 64);
  return arith_convert(rw, arith_convert(rw, a, between, is_unsigned), element, is_unsigned);
}

bool arith_constant_bits(const ir_value *value, uint64_t *bits) {
  if (!ir_is(value->op, IR_ARITH_CONSTANT)) return false;
  const ir_attr *attr = ir_op_attr(value->op, "value");
  if (attr->kind != IR_ATTR_SCALAR && !(attr->kind == IR_ATTR_DENSE && attr->splat)) return false;
  *bits = attr->kind == IR_ATTR_SCALAR ? attr->bits : ir_dense_element(attr, 0);
  return true;
}

bool arith_constant_int(const ir_value *value, int64_t *out) {
  uint64_t bits;
  if (ir_holds_floats(value->type) || !arith_constant_bits(value, &bits)) return false;
  *out = ir_holds_bools(value->type) ? (int64_t)bits : scalar_to_int(value->type->scalar, bits);
  return true;
}

static void build_assert(rewriter *rw, ir_value *condition, const char *message,
                         const ir_attr *format) {
  rewriter_build(rw, &(ir_op_state){IR_CF_ASSERT, .operands = VALUES(condition),
                                    .attrs = ATTRS({"msg", ir_attr_string(rw->ctx, message)},
                                                   {ASSERT_FORMAT, format})});
}

void cf_assert(rewriter *rw, ir_value *condition, const char *message) {
  build_assert(rw, condition, message, NULL);
}

void cf_assert_compare(rewriter *rw, cmpi_predicate predicate, ir_value *a, ir_value *b,
                       const char *message) {
  build_assert(rw, arith_cmpi(rw, predicate, a, b), message, ir_attr_unit(rw->ctx));
}
