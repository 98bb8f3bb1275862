// shape_rules.c: checks on shapes, lists and regions. None allocates unless it fails.
#include "core/ops/shape_rules.h"

kiln_status rule_type(ir_context *ctx, const ir_op *op, const char *what, const ir_type *found,
                      const ir_type *wanted) {
  if (found == wanted) return KILN_OK;
  return rule_error(ctx, op, "needs %s to be %s, but it is %s", what, text_of_type(ctx, wanted),
                    text_of_type(ctx, found));
}

kiln_status rule_same_element(ir_context *ctx, const ir_op *op, const ir_type *a,
                              const ir_type *b) {
  if (a->element == b->element) return KILN_OK;
  return rule_error(ctx, op, "needs %s and %s to have the same element type", text_of_type(ctx, a),
                    text_of_type(ctx, b));
}

kiln_status rule_shape(ir_context *ctx, const ir_op *op, const ir_type *type, int_span shape) {
  if (ir_shapes_compatible(type->shape, shape)) return KILN_OK;
  return rule_error(ctx, op, "needs %s to have the shape %s", text_of_type(ctx, type),
                    text_of_extents(ctx, shape));
}

kiln_status rule_dynamics(ir_context *ctx, const ir_op *op, const char *what, int_span statics,
                          ir_values values) {
  size_t count = ir_dynamic_count(statics);
  if (count == values.count) return KILN_OK;
  return rule_error(ctx, op, "needs an operand for each dynamic entry of %s: %zu, but has %zu",
                    what, count, values.count);
}

kiln_status rule_mixed(ir_context *ctx, const ir_op *op, const char *name, size_t count,
                       ir_values values) {
  int_span statics = ir_op_ints(op, name);
  if (statics.count != count)
    return rule_error(ctx, op, "needs %zu entries in %s, but has %zu", count, name, statics.count);
  return rule_dynamics(ctx, op, name, statics, values);
}

kiln_status rule_not_negative(ir_context *ctx, const ir_op *op, const char *name) {
  int_span list = ir_op_ints(op, name);
  for (size_t i = 0; i < list.count; i++)
    if (list.at[i] < 0 && list.at[i] != IR_DYNAMIC)
      return rule_error(ctx, op, "has the negative entry %" PRId64 " in %s", list.at[i], name);
  return KILN_OK;
}

kiln_status rule_body(ir_context *ctx, const ir_op *op, ir_types args, ir_op_kind terminator,
                      ir_types yielded) {
  TRY(rule_types(ctx, op, "block arguments", ir_body(op)->args, args));
  TRY(rule_ends_with(ctx, op, 0, terminator));
  const ir_op *yield = ir_body(op)->last;
  return rule_types(ctx, yield, "operands", yield->operands, yielded);
}

static bool has_int_type(const ir_attr *attr, ir_attr_kind kind, unsigned width) {
  return attr && attr->kind == kind && !attr->type->sign &&
         dtype_equal(attr->type->scalar, (dtype){DTYPE_INT, width});
}

bool attr_is_int(const ir_attr *attr, unsigned width) {
  return has_int_type(attr, IR_ATTR_SCALAR, width);
}

bool attr_is_ints(const ir_attr *attr, unsigned width) {
  return has_int_type(attr, IR_ATTR_INTS, width);
}

bool attr_is_int_list(const ir_attr *attr, unsigned width) {
  if (!attr || attr->kind != IR_ATTR_ARRAY) return false;
  for (size_t i = 0; i < attr->items.count; i++)
    if (!attr_is_int(attr->items.at[i], width)) return false;
  return true;
}

const char *attr_enum_case(const ir_attr *attr, const char *prefix) {
  size_t length = strlen(prefix);
  bool fits = attr && attr->kind == IR_ATTR_OPAQUE && strncmp(attr->text, prefix, length) == 0;
  return fits && attr->text[length] == '<' ? attr->text + length + 1 : NULL;
}

bool attr_is_enum(const ir_attr *attr, const char *prefix, const char *name) {
  const char *found = attr_enum_case(attr, prefix);
  size_t length = strlen(name);
  return found && strncmp(found, name, length) == 0 && str_equal(found + length, ">");
}

int64_t extent_add(int64_t a, int64_t b) {
  int64_t sum;
  return a == IR_DYNAMIC || b == IR_DYNAMIC || __builtin_add_overflow(a, b, &sum) ? IR_DYNAMIC
                                                                                  : sum;
}

int64_t extent_mul(int64_t a, int64_t b) {
  int64_t product;
  if (a == IR_DYNAMIC || b == IR_DYNAMIC) return IR_DYNAMIC;
  return __builtin_mul_overflow(a, b, &product) ? IR_DYNAMIC : product;
}

const char *text_of_extents(ir_context *ctx, int_span extents) {
  strbuf text = {0};
  strbuf_putc(&text, '[');
  for (size_t i = 0; i < extents.count; i++) {
    if (i) strbuf_puts(&text, ", ");
    if (extents.at[i] == IR_DYNAMIC)
      strbuf_putc(&text, '?');
    else
      strbuf_printf(&text, "%" PRId64, extents.at[i]);
  }
  strbuf_putc(&text, ']');
  return strbuf_finish(&text, ctx->scratch);
}

bool are_distinct_positions(int_span positions, size_t count) {
  uint64_t seen = 0;
  for (size_t i = 0; i < positions.count; i++) {
    if ((uint64_t)positions.at[i] >= count || (seen >> positions.at[i] & 1)) return false;
    seen |= (uint64_t)1 << positions.at[i];
  }
  return true;
}
