// linalg_syntax.c: reads and writes structured ops.
// Reading gives a named op the description that its name stands for; writing leaves that out. An
// old op that MLIR 22 has no name for, since it casts its inputs, is read as `linalg.generic`.
#include "core/ops/linalg_named.h"

#include "core/ops/shape_rules.h"

#define DESCRIPTION "indexing_maps iterator_types " IR_SEGMENTS

static const linalg_row *row_of(const ir_op_def *def) { return def->row; }

static const ir_attr *enum_attr(ir_context *ctx, const char *prefix, const char *name,
                                size_t length) {
  const char *text = arena_format(ctx->scratch, "%s<%.*s>", prefix, (int)length, name);
  return ir_attr_text(ctx, IR_ATTR_OPAQUE, text, strlen(text));
}

// The parts that all three syntaxes have.

// Returns the number of inputs.
static size_t parse_operands(parser *p, ir_op_state *state) {
  size_t inputs = parse_operand_group(p, state, "ins");
  size_t inits = parse_operand_group(p, state, "outs");
  parse_add_segments(p, state, INTS((int64_t)inputs, (int64_t)inits));
  return inputs;
}

static void parse_results(parser *p, ir_op_state *state) {
  if (parse_accept(p, "->")) state->types = parse_result_types(p);
}

// `name = attribute`, if it is there.
static void parse_assignment(parser *p, ir_op_state *state, const char *name) {
  if (!parse_accept(p, name)) return;
  parse_expect(p, "=");
  parse_add_attr(p, state, name, parse_attr(p));
}

static void print_operands(printer *p, const ir_op *op) {
  ir_values inputs = linalg_inputs(op), inits = linalg_inits(op);
  if (inputs.count) print(p, " ins(%V : %Y)", inputs, inputs);
  if (inits.count) print(p, " outs(%V : %Y)", inits, inits);
}

static void print_results(printer *p, const ir_op *op) {
  if (!op->results.count) return;
  print(p, " -> ");
  print_result_types(p, ir_value_types(print_context(p), op->results));
}

// `linalg.generic`.

static void parse_generic(parser *p, ir_op_state *state) {
  const ir_attr *traits = parse_attr(p);
  if (traits->kind == IR_ATTR_DICT)
    VEC_APPEND(parse_memory(p), state->attrs, traits->entries);
  else
    parse_op_error(p, "'linalg.generic' needs {indexing_maps = [...], iterator_types = [...]}");
  parse_operands(p, state);
  if (parse_accept(p, "attrs")) {
    parse_expect(p, "=");
    parse_attr_dict(p, state);
  }
  parse_region(p, state, (parse_args){0});
  parse_results(p, state);
}

// Iterator types may be strings, and a reduction over a window was once a type of its own.
static void complete_generic(parser *p, ir_op_state *state) {
  ir_context *ctx = parse_context(p);
  const ir_attr *list = parse_find_attr(state, "iterator_types");
  if (!list || list->kind != IR_ATTR_ARRAY) return;
  ir_attrs items = VEC_COPY(ctx->scratch, list->items);
  for (size_t i = 0; i < items.count; i++) {
    if (items.at[i]->kind != IR_ATTR_STRING) continue;
    const char *name = str_equal(items.at[i]->text, "window") ? "reduction" : items.at[i]->text;
    items.at[i] = enum_attr(ctx, "#linalg.iterator_type", name, strlen(name));
  }
  parse_add_attr(p, state, "iterator_types", ir_attr_array(ctx, items));
}

static void print_generic(printer *p, const ir_op *op) {
  print(p, " {indexing_maps = %a, iterator_types = [", ir_op_attr(op, "indexing_maps"));
  loop_set reductions = linalg_declared_reductions(op);
  for (size_t i = 0; i < linalg_loop_count(op); i++)
    print(p, i ? ", %q" : "%q", loop_set_has(reductions, i) ? "reduction" : "parallel");
  print(p, "]}");
  print_operands(p, op);
  if (op->attrs->entries.count > 3) print(p, " attrs ="); // More than the description.
  print_attr_dict(p, op, DESCRIPTION);
  print(p, " ");
  print_region(p, ir_body(op), PRINT_BLOCK_ARGS);
  print_results(p, op);
}

// Completing a named op.

static bool refuse(parser *p, const ir_op_state *state, const char *fault) {
  if (fault) parse_op_error(p, "'%s' %s", state->def->name, fault);
  return fault;
}

// The old `fun = #linalg.unary_fn<exp>` or `binary_fn` is today's `kind`.
static void convert_function(parser *p, ir_op_state *state, const char *default_function) {
  const ir_attr *fun = parse_find_attr(state, "fun");
  const char *name = fun ? attr_enum_case(fun, "#linalg.unary_fn") : default_function;
  if (!name) name = attr_enum_case(fun, "#linalg.binary_fn");
  if (!name) return;
  parse_add_attr(p, state, "kind",
                 enum_attr(parse_context(p), "#linalg.elementwise_kind", name, strcspn(name, ">")));
  parse_add_attr(p, state, "fun", NULL);
}

static bool view_state(parser *p, const ir_op_state *state, linalg_view *view) {
  ir_context *ctx = parse_context(p);
  size_t count = state->operands.count;
  *view =
      (linalg_view){row_of(state->def), state->operands, .attrs = ir_attr_dict(ctx, state->attrs)};
  const ir_attr *segments = parse_find_attr(state, IR_SEGMENTS);
  if (attr_is_ints(segments, 32) && segments->ints.count == 2)
    view->inputs = (size_t)segments->ints.at[0];
  else
    view->inputs = view->row->family == FAMILY_REDUCE ? count / 2 : count - 1;
  if (view->inputs >= count) return !refuse(p, state, "needs an init");
  return !refuse(p, state, linalg_operand_fault(ctx, view->operands, view->inputs));
}

static bool inputs_need_casts(const linalg_view *view) {
  const ir_type *element = view->operands.at[view->inputs]->type->element;
  for (size_t i = 0; i < view->inputs; i++)
    if (view->operands.at[i]->type->element != element) return true;
  return false;
}

static ir_block *add_body(parser *p, ir_op_state *state) {
  ir_block *body = ir_block_create(parse_context(p));
  for (size_t i = 0; i < state->operands.count; i++) {
    const ir_type *type = state->operands.at[i]->type;
    ir_block_add_arg(parse_context(p), body, type->element ? type->element : type);
  }
  VEC_PUSH(parse_memory(p), state->regions, body);
  return body;
}

// `may_cast` is for the ops that cast their inputs before MLIR 22.
static void complete_body(parser *p, ir_op_state *state, const linalg_view *view, bool may_cast) {
  ir_context *ctx = parse_context(p);
  bool casts = may_cast && inputs_need_casts(view);
  const char *recipe;
  if (refuse(p, state, linalg_recipe(ctx, view, casts, &recipe))) return;
  if (recipe && !state->regions.count)
    refuse(p, state, linalg_build_body(ctx, view, recipe, state->loc, add_body(p, state)));
  // The body of `linalg.map` once had no argument for the init.
  ir_block *body = state->regions.count ? state->regions.at[0] : NULL;
  if (view->row->family == FAMILY_MAP && body && body->args.count == view->inputs)
    ir_block_add_arg(ctx, body, view->operands.at[view->inputs]->type->element);
  if (may_cast) parse_add_attr(p, state, "cast", NULL);
  if (!casts) return;
  state->def = ir_def_of(ctx, IR_LINALG_GENERIC);
  parse_add_attr(p, state, "kind", NULL);
}

static void complete_named(parser *p, ir_op_state *state) {
  ir_context *ctx = parse_context(p);
  const ir_op_alias *alias = parse_alias(p);
  linalg_old_spelling old = {0};
  if (alias && alias->row) old = *(const linalg_old_spelling *)alias->row;
  if (old.function) convert_function(p, state, old.function);
  if (old.is_unsigned)
    parse_add_attr(p, state, "cast",
                   enum_attr(ctx, "#linalg.type_fn", "cast_unsigned", strlen("cast_unsigned")));
  parse_add_attr(p, state, "linalg.memoized_indexing_maps", NULL);

  linalg_view view;
  if (!view_state(p, state, &view)) return;
  linalg_row row = *view.row;
  if (old.loops) row.loops = old.loops;
  if (old.function) row.flags |= ROW_CAST;
  view.row = &row;
  linalg_loops loops;
  if (refuse(p, state, linalg_derive_loops(ctx, &view, &loops))) return;
  VEC_APPEND(parse_memory(p), state->attrs,
             linalg_description(ctx, view.inputs, loops.maps, loops.reductions));
  complete_body(p, state, &view, old.function || state->def->kind == IR_LINALG_FILL);
}

static const ir_attr *named_generic_attrs(ir_context *ctx, const ir_op *op) {
  const linalg_row *row = row_of(op->def);
  const ir_attr *attrs = ir_dict_with(ctx, op->attrs, "iterator_types", NULL);
  if (!(row->flags & ROW_MAPS)) attrs = ir_dict_with(ctx, attrs, "indexing_maps", NULL);
  return row->family >= FAMILY_TRANSPOSE ? ir_dict_with(ctx, attrs, IR_SEGMENTS, NULL) : attrs;
}

// `linalg.matmul {...} ins(...) outs(...) -> type`.

static void parse_named(parser *p, ir_op_state *state) {
  const linalg_row *row = row_of(state->def);
  if (row->family == FAMILY_ELEMENTWISE) parse_assignment(p, state, "kind");
  if (row->flags & ROW_MAPS) parse_assignment(p, state, "indexing_maps");
  parse_attr_dict(p, state);
  parse_operands(p, state);
  parse_attr_dict(p, state);
  parse_results(p, state);
}

static void print_named(printer *p, const ir_op *op) {
  ir_context *ctx = print_context(p);
  linalg_view view = linalg_view_of(op);
  bool has_kind = view.row->family == FAMILY_ELEMENTWISE;
  if (has_kind) print(p, " kind=%a", ir_op_attr(op, "kind"));
  const ir_attr *maps = ir_op_attr(op, "indexing_maps");
  if ((view.row->flags & ROW_MAPS) &&
      maps != linalg_maps_attr(ctx, linalg_default_maps(ctx, &view)))
    print(p, " indexing_maps = %a", maps);
  print_attr_dict(p, op, has_kind ? DESCRIPTION " kind" : DESCRIPTION);
  print_operands(p, op);
  print_results(p, op);
}

// `linalg.reduce { arith.addf } ins(...) outs(...) dimensions = [1]`, and the three like it.

static const char *list_name(linalg_family family) {
  if (family == FAMILY_MAP) return NULL;
  return family == FAMILY_TRANSPOSE ? "permutation" : "dimensions";
}

// The op of a short form, without its operands. Its `def` is NULL if there is none.
static ir_op_state parse_payload(parser *p, const location *loc) {
  ir_op_state payload = {.loc = loc};
  if (!parse_accept(p, "{")) return payload;
  const char *name = parse_keyword(p);
  payload.def = ir_def_named(parse_context(p), name, strlen(name), NULL);
  if (!payload.def || !(payload.def->traits & IR_TRAIT_ELEMENTWISE))
    parse_op_error(p, "'%.100s' is no op on scalars", name);
  parse_attr_dict(p, &payload);
  parse_expect(p, "}");
  return payload;
}

static void build_short_body(parser *p, ir_op_state *state, ir_op_state payload, size_t inputs) {
  ir_context *ctx = parse_context(p);
  if (state->operands.count != inputs + 1) refuse(p, state, "needs one init in its short form");
  if (parse_failed(p)) return;
  ir_block *body = add_body(p, state);
  ir_value *init = body->args.at[inputs];
  if (row_of(state->def)->family == FAMILY_REDUCE) VEC_PUSH(ctx->scratch, payload.operands, init);
  VEC_APPEND(ctx->scratch, payload.operands, SPAN_PART(body->args, 0, inputs));
  VEC_PUSH(ctx->scratch, payload.types, init->type);
  if (payload.def->syntax && payload.def->syntax->complete)
    payload.def->syntax->complete(p, &payload);
  ir_op *op = ir_op_create(ctx, &payload);
  ir_block_insert(body, NULL, op);
  ir_op_state yield = {IR_LINALG_YIELD, .loc = state->loc, .operands = op->results};
  ir_block_insert(body, NULL, ir_op_create(ctx, &yield));
}

static void parse_long_body(parser *p, ir_op_state *state) {
  parse_args args = {0};
  parse_expect(p, "(");
  for (size_t i = 0; parse_more(p, i, ")"); i++)
    VEC_PUSH(parse_memory(p), args, parse_typed_arg(p));
  parse_region(p, state, args);
}

static void parse_primitive(parser *p, ir_op_state *state) {
  const linalg_row *row = row_of(state->def);
  ir_op_state payload = row->body ? (ir_op_state){0} : parse_payload(p, state->loc);
  parse_attr_dict(p, state);
  size_t inputs = parse_operands(p, state);
  for (size_t i = inputs; i < state->operands.count; i++)
    if (ir_is_tensor(state->operands.at[i]->type))
      VEC_PUSH(parse_memory(p), state->types, state->operands.at[i]->type);
  const char *list = list_name(row->family);
  if (list) {
    parse_expect(p, list);
    parse_expect(p, "=");
    parse_add_attr(p, state, list, ir_attr_ints(parse_context(p), 64, parse_ints(p)));
  }
  parse_attr_dict(p, state);
  if (payload.def)
    build_short_body(p, state, payload, inputs);
  else if (!row->body)
    parse_long_body(p, state);
}

static void print_primitive(printer *p, const ir_op *op) {
  const linalg_row *row = row_of(op->def);
  const char *list = list_name(row->family);
  print_operands(p, op);
  if (list) print(p, " %s = %I", list, ir_op_ints(op, list));
  print_attr_dict(p, op,
                  arena_format(print_context(p)->scratch, DESCRIPTION " %s", list ? list : ""));
  if (row->body) return;
  ir_values args = ir_body(op)->args;
  for (size_t i = 0; i < args.count; i++)
    print(p, i ? ", %v: %t" : " (%v: %t", args.at[i], args.at[i]->type);
  print(p, ") ");
  print_region(p, ir_body(op), 0);
}

// For these four MLIR wants all operands to know an extent if one does, which tiles need not.
// It also crashes on a transpose of rank 0.
static const ir_op_def *primitive_printed_as(ir_context *ctx, const ir_op *op) {
  if (ir_is(op, IR_LINALG_TRANSPOSE) && !linalg_loop_count(op))
    return ir_def_of(ctx, IR_LINALG_GENERIC);
  for (size_t i = 0; i < op->operands.count; i++) {
    int_span shape = ir_operand(op, i)->type->shape;
    for (size_t dim = 0; dim < shape.count; dim++) {
      size_t best, best_dim;
      linalg_extent_source(op, (size_t)ir_map_dim_at(linalg_map(op, i), dim), &best, &best_dim);
      if (shape.at[dim] != ir_operand(op, best)->type->shape.at[best_dim])
        return ir_def_of(ctx, IR_LINALG_GENERIC);
    }
  }
  return NULL;
}

const op_syntax linalg_generic_syntax = {
    .parse = parse_generic, .complete = complete_generic, .print = print_generic};
const op_syntax linalg_named_syntax = {.parse = parse_named,
                                       .complete = complete_named,
                                       .print = print_named,
                                       .generic_attrs = named_generic_attrs};
const op_syntax linalg_primitive_syntax = {.parse = parse_primitive,
                                           .complete = complete_named,
                                           .print = print_primitive,
                                           .generic_attrs = named_generic_attrs,
                                           .printed_as = primitive_printed_as};
