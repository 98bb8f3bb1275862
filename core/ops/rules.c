// rules.c: shared verifier rules and bits of syntax.
#include "core/ops/rules.h"

kiln_status rule_count(ir_context *ctx, const ir_op *op, const char *what, size_t found,
                       size_t wanted) {
  if (wanted == ANY_COUNT || found == wanted) return KILN_OK;
  return rule_error(ctx, op, "has the wrong number of %s: %zu instead of %zu", what, found, wanted);
}

kiln_status rule_counts(ir_context *ctx, const ir_op *op, size_t operands, size_t results) {
  TRY(rule_count(ctx, op, "operands", op->operands.count, operands));
  return rule_count(ctx, op, "results", op->results.count, results);
}

kiln_status rule_attr(ir_context *ctx, const ir_op *op, const char *name, ir_attr_kind kind) {
  static const char *const kinds[] = {
      [IR_ATTR_UNIT] = "without a value",
      [IR_ATTR_SCALAR] = "that is a number",
      [IR_ATTR_STRING] = "that is a string",
      [IR_ATTR_SYMBOL] = "that is a symbol",
      [IR_ATTR_TYPE] = "that is a type",
      [IR_ATTR_MAP] = "that is an affine map",
      [IR_ATTR_ARRAY] = "that is a list",
      [IR_ATTR_DICT] = "that is a dictionary",
      [IR_ATTR_INTS] = "that is an `array<i64: ...>`",
      [IR_ATTR_DENSE] = "that is a dense constant",
      [IR_ATTR_OPAQUE] = "of its own dialect",
  };
  const ir_attr *attr = ir_op_attr(op, name);
  // Only attributes that kiln passes over may be binary data.
  if (attr && attr->kind == IR_ATTR_STRING && strlen(attr->text) != attr->length)
    return rule_error(ctx, op, "has a zero byte in its '%s'", name);
  if (attr && attr->kind == kind && (kind != IR_ATTR_INTS || attr->type->scalar.width == 64))
    return KILN_OK;
  return rule_error(ctx, op, "needs an attribute '%s' %s", name, kinds[kind]);
}

kiln_status rule_optional_attr(ir_context *ctx, const ir_op *op, const char *name,
                               ir_attr_kind kind) {
  return ir_op_attr(op, name) ? rule_attr(ctx, op, name, kind) : KILN_OK;
}

kiln_status rule_natural_attr(ir_context *ctx, const ir_op *op, const char *name) {
  TRY(rule_attr(ctx, op, name, IR_ATTR_SCALAR));
  if (!ir_holds_floats(ir_op_attr(op, name)->type) && ir_op_int(op, name) >= 0) return KILN_OK;
  return rule_error(ctx, op, "needs the attribute '%s' to be an integer from 0 up", name);
}

kiln_status rule_constant_attr(ir_context *ctx, const ir_op *op, const char *name) {
  const ir_attr *attr = ir_op_attr(op, name);
  if (attr &&
      (attr->kind == IR_ATTR_SCALAR || (attr->kind == IR_ATTR_DENSE && ir_is_tensor(attr->type))))
    return KILN_OK;
  return rule_error(ctx, op, "needs a '%s' that is a number or a dense tensor", name);
}

kiln_status rule_segments(ir_context *ctx, const ir_op *op, size_t count) {
  if (!ir_op_attr(op, IR_SEGMENTS))
    return rule_error(ctx, op, "needs an attribute '%s'", IR_SEGMENTS);
  return rule_count(ctx, op, "operand groups", ir_op_ints(op, IR_SEGMENTS).count, count);
}

static const char *text_of_types(ir_context *ctx, ir_types types) {
  strbuf text = {0};
  for (size_t i = 0; i < types.count; i++)
    strbuf_printf(&text, "%s%s", i ? ", " : "", text_of_type(ctx, types.at[i]));
  return strbuf_finish(&text, ctx->scratch);
}

kiln_status rule_types(ir_context *ctx, const ir_op *op, const char *what, ir_values values,
                       ir_types types) {
  bool same = values.count == types.count;
  for (size_t i = 0; same && i < values.count; i++) same = values.at[i]->type == types.at[i];
  if (same) return KILN_OK;
  return rule_error(ctx, op, "needs %s of the types (%s), not (%s)", what,
                    text_of_types(ctx, types), text_of_types(ctx, ir_value_types(ctx, values)));
}

kiln_status rule_all_of_type(ir_context *ctx, const ir_op *op, const char *what, ir_values values,
                             const ir_type *type) {
  for (size_t i = 0; i < values.count; i++)
    if (values.at[i]->type != type)
      return rule_error(ctx, op, "needs %s of type %s, not %s", what, text_of_type(ctx, type),
                        text_of_type(ctx, values.at[i]->type));
  return KILN_OK;
}

kiln_status rule_ends_with(ir_context *ctx, const ir_op *op, size_t region, ir_op_kind terminator) {
  if (ir_is(op->regions.at[region]->last, terminator)) return KILN_OK;
  return rule_error(ctx, op, "needs a region that ends with '%s'",
                    ir_def_of(ctx, terminator)->name);
}

static const char *const visibilities[] = {"public", "private", "nested"};

kiln_status rule_symbol(ir_context *ctx, const ir_op *op) {
  const ir_op *parent = ir_parent(op);
  if (parent && (!ir_has_trait(parent, IR_TRAIT_ISOLATED) || ir_is(parent, IR_FUNC_FUNC)))
    return rule_error(ctx, op, "must be directly in a module");
  TRY(rule_attr(ctx, op, "sym_name", IR_ATTR_STRING));
  TRY(rule_optional_attr(ctx, op, "sym_visibility", IR_ATTR_STRING));
  const char *visibility = ir_op_text(op, "sym_visibility");
  for (size_t i = 0; i < COUNT_OF(visibilities); i++)
    if (!visibility || str_equal(visibility, visibilities[i])) return KILN_OK;
  return rule_error(ctx, op, "must be public, private or nested, not '%s'", visibility);
}

kiln_status rule_symbol_table(ir_context *ctx, const ir_op *op) {
  TRY(rule_counts(ctx, op, 0, 0));
  TRY(rule_types(ctx, op, "block arguments", ir_body(op)->args, (ir_types){0}));
  ptr_map defined = {0};
  IR_FOR_OPS (member, ir_body(op)) {
    const ir_attr *name = ir_op_attr(member, "sym_name");
    if (!name || name->kind != IR_ATTR_STRING) continue;
    const ir_op *first = ptr_map_get(&defined, name);
    if (first) {
      kiln_status status = diag_error(ctx->diag, member->loc, "@%s is defined twice", name->text);
      diag_note(ctx->diag, first->loc,
                "the first definition is here; if this is a dump of several passes, keep one");
      return status;
    }
    ptr_map_put(ctx->scratch, &defined, name, member);
  }
  return KILN_OK;
}

void parse_typed_operands(parser *p, ir_op_state *state) {
  ir_values values = parse_values(p);
  if (!values.count) return;
  parse_expect(p, ":");
  parse_check_types(p, values, parse_types(p));
  VEC_APPEND(parse_memory(p), state->operands, values);
}

size_t parse_operand_group(parser *p, ir_op_state *state, const char *keyword) {
  if (!parse_accept(p, keyword)) return 0;
  parse_expect(p, "(");
  size_t before = state->operands.count;
  parse_typed_operands(p, state);
  parse_expect(p, ")");
  return state->operands.count - before;
}

static void parse_forwarding(parser *p, ir_op_state *state) {
  parse_attr_dict(p, state);
  parse_typed_operands(p, state);
}

static void print_forwarding(printer *p, const ir_op *op) {
  print_attr_dict(p, op, "");
  if (op->operands.count) print(p, " %V : %Y", op->operands, op->operands);
}

const op_syntax forwarding_syntax = {.parse = parse_forwarding, .print = print_forwarding};

void parse_result_type(parser *p, ir_op_state *state) {
  VEC_PUSH(parse_memory(p), state->types, parse_type(p));
}

void parse_add_segments(parser *p, ir_op_state *state, int_span sizes) {
  parse_add_attr(p, state, IR_SEGMENTS, ir_attr_ints(parse_context(p), 32, sizes));
}

void parse_visibility(parser *p, ir_op_state *state) {
  for (size_t i = 0; i < COUNT_OF(visibilities); i++) {
    if (!parse_accept(p, visibilities[i])) continue;
    parse_add_attr(p, state, "sym_visibility", ir_attr_string(parse_context(p), visibilities[i]));
    return;
  }
}

void parse_symbol_name(parser *p, ir_op_state *state) {
  parse_add_attr(p, state, "sym_name", ir_attr_string(parse_context(p), parse_symbol(p)));
}

void parse_symbol_use(parser *p, ir_op_state *state, const char *attr_name) {
  const char *name = parse_symbol(p);
  parse_add_attr(p, state, attr_name,
                 ir_attr_text(parse_context(p), IR_ATTR_SYMBOL, name, strlen(name)));
}

void parse_attr_dict_with_keyword(parser *p, ir_op_state *state) {
  if (!parse_accept(p, "attributes")) return;
  if (!parse_peek(p, "{")) parse_expect(p, "{");
  parse_attr_dict(p, state);
}
