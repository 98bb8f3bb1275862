// elementwise.c: the syntax and the verifier of every op that has an `elementwise_row`.
// Flags such as `fastmath` and `overflow` only permit other results, so they are read and dropped:
// an op in memory has one meaning, and equal ops have equal attributes.
#include "core/ops/elementwise.h"

#include "core/text/text.h"

#include <math.h>

double elementwise_maximum(double a, double b) {
  if (isnan(a) || isnan(b)) return a + b;
  if (a == b) return signbit(a) ? b : a;
  return a > b ? a : b;
}

double elementwise_minimum(double a, double b) {
  if (isnan(a) || isnan(b)) return a + b;
  if (a == b) return signbit(a) ? a : b;
  return a < b ? a : b;
}

static bool is_cast(const elementwise_row *row) { return row->typing >= TYPING_CONVERT; }

static const ir_type *bools_like(ir_context *ctx, const ir_type *type) {
  return type->element ? ir_type_with_element(ctx, type, ir_type_int(ctx, 1)) : type;
}

// Syntax

static void parse_predicate(parser *p, ir_op_state *state, const char *const *names) {
  const char *quoted = parse_peek(p, "\"") ? parse_string(p) : NULL;
  int64_t found = -1;
  for (int64_t i = 0; names[i] && found < 0; i++)
    if (quoted ? str_equal(quoted, names[i]) : parse_accept(p, names[i])) found = i;
  if (found < 0) {
    strbuf known = {0};
    for (size_t i = 0; names[i]; i++) strbuf_printf(&known, "%s%s", i ? ", " : "", names[i]);
    parse_error(p, "expected a predicate: one of %s", strbuf_text(&known));
    strbuf_destroy(&known);
  }
  parse_add_attr(p, state, "predicate", ir_attr_i64(parse_context(p), found));
  parse_expect(p, ",");
}

static void refuse_rounding_mode(parser *p) {
  parse_op_error(p, "the only rounding mode that kiln supports is 'to_nearest_even'");
}

static bool parse_flag(parser *p) {
  static const char *const with_list[] = {"fastmath", "overflow", "denormal"};
  static const char *const bare[] = {"exact", "nneg", "to_nearest_even"};
  static const char *const roundings[] = {"downward", "upward", "toward_zero", "to_nearest_away"};
  for (size_t i = 0; i < COUNT_OF(with_list); i++) {
    if (!parse_accept(p, with_list[i])) continue;
    parse_expect(p, "<");
    for (size_t n = 0; parse_more(p, n, ">"); n++) (void)parse_keyword(p);
    return true;
  }
  for (size_t i = 0; i < COUNT_OF(bare); i++)
    if (parse_accept(p, bare[i])) return true;
  for (size_t i = 0; i < COUNT_OF(roundings); i++)
    if (parse_accept(p, roundings[i])) refuse_rounding_mode(p);
  return false;
}

void elementwise_parse_tail(parser *p, ir_op_state *state) {
  const elementwise_row *row = state->def->row;
  while (parse_flag(p)) continue;
  parse_attr_dict(p, state);
  parse_expect(p, ":");
  const ir_type *type = parse_type(p), *second = type;
  if (is_cast(row) || row->typing == TYPING_CARRY || row->typing == TYPING_POWER) {
    parse_expect(p, is_cast(row) ? "to" : ",");
    second = parse_type(p);
  }
  for (size_t i = 0; i < state->operands.count; i++)
    parse_check_type(p, state->operands.at[i], row->typing == TYPING_POWER && i ? second : type);

  const ir_type *result = is_cast(row) ? second : type;
  if (row->typing == TYPING_TEST) result = bools_like(parse_context(p), type);
  VEC_PUSH(parse_memory(p), state->types, result);
  if (row->typing == TYPING_PAIR || row->typing == TYPING_CARRY)
    VEC_PUSH(parse_memory(p), state->types, second);
}

static void parse_elementwise(parser *p, ir_op_state *state) {
  const elementwise_row *row = state->def->row;
  if (row->predicates) parse_predicate(p, state, row->predicates);
  for (size_t i = 0; i < row->operands; i++) {
    if (i) parse_expect(p, ",");
    VEC_PUSH(parse_memory(p), state->operands, parse_value(p));
  }
  elementwise_parse_tail(p, state);
}

static bool rounds_to_nearest_even(const ir_attr *mode) {
  return mode->kind == IR_ATTR_SCALAR && mode->bits == 0;
}

void elementwise_drop_flags(parser *p, ir_op_state *state) {
  static const char *const flags[] = {"fastmath", "overflowFlags", "isExact",
                                      "nonNeg",   "denormal",      "roundingmode"};
  const ir_attr *mode = parse_find_attr(state, "roundingmode");
  if (mode && !rounds_to_nearest_even(mode)) refuse_rounding_mode(p);
  for (size_t i = 0; i < COUNT_OF(flags); i++)
    if (parse_find_attr(state, flags[i])) parse_add_attr(p, state, flags[i], NULL);
}

static void print_elementwise(printer *p, const ir_op *op) {
  const elementwise_row *row = op->def->row;
  if (row->predicates) print(p, " %s,", row->predicates[ir_op_int(op, "predicate")]);
  print(p, " %V", op->operands);
  print_attr_dict(p, op, row->predicates ? "predicate" : "");
  print(p, " : %t", ir_operand(op, 0)->type);
  if (is_cast(row)) print(p, " to %t", ir_result(op)->type);
  if (row->typing == TYPING_CARRY) print(p, ", %t", op->results.at[1]->type);
  if (row->typing == TYPING_POWER) print(p, ", %t", ir_operand(op, 1)->type);
}

const op_syntax elementwise_syntax = {
    .parse = parse_elementwise,
    .complete = elementwise_drop_flags,
    .print = print_elementwise,
};

// Verifier

static unsigned element_class(const ir_type *type) {
  if (!ir_is_scalar(type) && !ir_is_vector(type) && !ir_is_tensor(type)) return 0;
  if (ir_holds_floats(type)) return ELEMENT_FLOAT;
  return type->scalar.kind == DTYPE_INDEX ? ELEMENT_INDEX : ELEMENT_INT;
}

static const char *describe_classes(unsigned classes) {
  switch (classes) {
  case ELEMENT_FLOAT: return "floats";
  case ELEMENT_INT: return "integers";
  case ELEMENT_INT | ELEMENT_INDEX: return "integers or indices";
  default: return "integers or floats";
  }
}

static kiln_status verify_class(ir_context *ctx, const ir_op *op, const char *verb,
                                const ir_type *type, unsigned classes) {
  if (element_class(type) & classes) return KILN_OK;
  return diag_error(ctx->diag, op->loc, "'%s' %s %s, or vectors or tensors of them, not type %s",
                    op->def->name, verb, describe_classes(classes), text_of_type(ctx, type));
}

static kiln_status verify_type(ir_context *ctx, const ir_op *op, const ir_value *value,
                               const char *role, const ir_type *expected) {
  if (value->type == expected) return KILN_OK;
  return diag_error(ctx->diag, op->loc, "%s of '%s' has type %s, but must have type %s", role,
                    op->def->name, text_of_type(ctx, value->type), text_of_type(ctx, expected));
}

// For a value with elements of its own, in the shape of the first operand.
static kiln_status verify_shape(ir_context *ctx, const ir_op *op, const ir_value *value,
                                const char *role) {
  const ir_type *first = ir_operand(op, 0)->type;
  return verify_type(ctx, op, value, role, ir_type_with_element(ctx, first, value->type->element));
}

// What the result type of a cast fails to be, or NULL.
static const char *cast_fault(elementwise_typing typing, dtype from, dtype to) {
  switch (typing) {
  case TYPING_WIDEN: return to.width > from.width ? NULL : "the result must be wider";
  case TYPING_NARROW: return to.width < from.width ? NULL : "the result must be narrower";
  case TYPING_BITCAST: return to.width == from.width ? NULL : "the widths must be equal";
  case TYPING_INDEX_CAST:
    return (from.kind == DTYPE_INDEX) != (to.kind == DTYPE_INDEX)
               ? NULL
               : "exactly one of the two must hold indices";
  default: return NULL;
  }
}

static kiln_status verify_cast(ir_context *ctx, const ir_op *op, const elementwise_row *row) {
  const ir_type *from = ir_operand(op, 0)->type, *to = ir_result(op)->type;
  TRY(verify_class(ctx, op, "gives", to, row->to));
  TRY(verify_shape(ctx, op, ir_result(op), "the result"));
  const char *fault = cast_fault(row->typing, from->scalar, to->scalar);
  if (!fault) return KILN_OK;
  return diag_error(ctx->diag, op->loc, "'%s' cannot cast type %s to %s: %s", op->def->name,
                    text_of_type(ctx, from), text_of_type(ctx, to), fault);
}

static kiln_status verify_predicate(ir_context *ctx, const ir_op *op, const char *const *names) {
  size_t count = 0;
  while (names[count]) count++;
  const ir_attr *predicate = ir_op_attr(op, "predicate");
  if (predicate && predicate->kind == IR_ATTR_SCALAR && predicate->type == ir_type_int(ctx, 64) &&
      predicate->bits < count)
    return KILN_OK;
  return diag_error(ctx->diag, op->loc, "'%s' needs the attribute 'predicate', an i64 below %zu",
                    op->def->name, count);
}

static kiln_status verify_operands(ir_context *ctx, const ir_op *op, const elementwise_row *row) {
  const ir_type *type = ir_operand(op, 0)->type;
  TRY(verify_class(ctx, op, "takes", type, row->from));
  if (row->typing == TYPING_POWER) {
    const ir_value *exponent = ir_operand(op, 1);
    TRY(verify_class(ctx, op, "raises to", exponent->type, ELEMENT_INT | ELEMENT_INDEX));
    return verify_shape(ctx, op, exponent, "the exponent");
  }
  for (size_t i = 1; i < op->operands.count; i++)
    TRY(verify_type(ctx, op, ir_operand(op, i), "an operand", type));
  return KILN_OK;
}

kiln_status elementwise_verify(ir_context *ctx, const ir_op *op) {
  const elementwise_row *row = op->def->row;
  size_t results = row->typing == TYPING_PAIR || row->typing == TYPING_CARRY ? 2 : 1;
  if (op->operands.count != row->operands || op->results.count != results)
    return diag_error(ctx->diag, op->loc,
                      "'%s' takes %zu operands and gives %zu results, not %zu and %zu",
                      op->def->name, row->operands, results, op->operands.count, op->results.count);
  TRY(verify_operands(ctx, op, row));
  if (row->predicates) TRY(verify_predicate(ctx, op, row->predicates));
  if (is_cast(row)) return verify_cast(ctx, op, row);

  const ir_type *type = ir_operand(op, 0)->type;
  for (size_t i = 0; i < results; i++) {
    bool is_bool = row->typing == TYPING_TEST || (row->typing == TYPING_CARRY && i == 1);
    TRY(verify_type(ctx, op, op->results.at[i], "a result",
                    is_bool ? bools_like(ctx, type) : type));
  }
  return KILN_OK;
}
