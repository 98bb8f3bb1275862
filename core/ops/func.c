// func.c: functions, returns and calls. A declaration is a function whose block is empty.
// A call is checked against its callee when it is inlined, which saves a look-up for each one here.
#include "core/ops/func.h"

#include "core/ops/rules.h"

// The arguments or the results of a signature.
typedef struct {
  ir_types types;
  ir_attrs dicts;
  bool has_attrs;
} signature_part;

static void parse_signature_item(parser *p, signature_part *part) {
  ir_op_state attrs = {0};
  VEC_PUSH(parse_memory(p), part->types, parse_type(p));
  parse_attr_dict(p, &attrs);
  VEC_PUSH(parse_memory(p), part->dicts, ir_attr_dict(parse_context(p), attrs.attrs));
  part->has_attrs |= attrs.attrs.count > 0;
  parse_optional_location(p);
}

static signature_part parse_arguments(parser *p, parse_args *named) {
  signature_part inputs = {0};
  parse_expect(p, "(");
  bool has_names = parse_at_value(p);
  for (size_t i = 0; parse_more(p, i, ")"); i++) {
    parse_arg arg = {0};
    if (has_names) {
      arg = parse_arg_name(p);
      parse_expect(p, ":");
    }
    parse_signature_item(p, &inputs);
    arg.type = inputs.types.at[i];
    if (has_names) VEC_PUSH(parse_memory(p), *named, arg);
  }
  return inputs;
}

static signature_part parse_results(parser *p) {
  signature_part results = {0};
  if (!parse_accept(p, "->")) return results;
  if (!parse_accept(p, "("))
    results.types = parse_result_types(p);
  else
    for (size_t i = 0; parse_more(p, i, ")"); i++) parse_signature_item(p, &results);
  return results;
}

static void parse_func(parser *p, ir_op_state *state) {
  ir_context *ctx = parse_context(p);
  parse_visibility(p, state);
  parse_symbol_name(p, state);
  parse_args args = {0};
  signature_part inputs = parse_arguments(p, &args);
  signature_part results = parse_results(p);
  parse_attr_dict_with_keyword(p, state);
  parse_add_attr(p, state, "function_type",
                 ir_attr_type(ctx, ir_type_function(ctx, inputs.types, results.types)));
  if (inputs.has_attrs) parse_add_attr(p, state, "arg_attrs", ir_attr_array(ctx, inputs.dicts));
  if (results.has_attrs) parse_add_attr(p, state, "res_attrs", ir_attr_array(ctx, results.dicts));
  if (parse_peek(p, "{") && !parse_region(p, state, args)->first)
    parse_op_error(p, "the body of a function must end with 'return'");
}

// The custom form cannot tell a list of empty dictionaries from no list.
static void drop_empty_dicts(parser *p, ir_op_state *state, const char *name, size_t count) {
  const ir_attr *list = parse_find_attr(state, name);
  if (!list || list->kind != IR_ATTR_ARRAY || list->items.count != count) return;
  for (size_t i = 0; i < count; i++)
    if (list->items.at[i]->kind != IR_ATTR_DICT || list->items.at[i]->entries.count) return;
  parse_add_attr(p, state, name, NULL);
}

static void complete_func(parser *p, ir_op_state *state) {
  const ir_attr *signature = parse_find_attr(state, "function_type");
  if (signature && signature->kind == IR_ATTR_TYPE) {
    drop_empty_dicts(p, state, "arg_attrs", signature->type->inputs.count);
    drop_empty_dicts(p, state, "res_attrs", signature->type->results.count);
  }
  // JAX ends the functions that it passes to custom calls with its own dialect's return.
  ir_op *last = state->regions.count ? state->regions.at[0]->last : NULL;
  if (ir_has_trait(last, IR_TRAIT_SOURCE) && ir_has_trait(last, IR_TRAIT_TERMINATOR))
    last->def = ir_def_of(parse_context(p), IR_FUNC_RETURN);
}

// `args` is empty for results and declarations.
static void print_signature_part(printer *p, ir_values args, ir_types types, const ir_attr *dicts) {
  print(p, "(");
  for (size_t i = 0; i < types.count; i++) {
    if (i) print(p, ", ");
    if (args.count) print(p, "%v: ", args.at[i]);
    print(p, "%t", types.at[i]);
    if (dicts && dicts->items.at[i]->entries.count) print(p, " %a", dicts->items.at[i]);
  }
  print(p, ")");
}

static void print_func(printer *p, const ir_op *op) {
  const char *visibility = ir_op_text(op, "sym_visibility");
  const ir_type *type = func_type(op);
  const ir_attr *result_attrs = ir_op_attr(op, "res_attrs");
  if (visibility) print(p, " %s", visibility);
  print(p, " %@", func_name(op));
  print_signature_part(p, ir_body(op)->args, type->inputs, ir_op_attr(op, "arg_attrs"));
  if (type->results.count) {
    print(p, " -> ");
    if (result_attrs)
      print_signature_part(p, (ir_values){0}, type->results, result_attrs);
    else
      print_result_types(p, type->results);
  }
  print_attr_dict_with_keyword(p, op, "sym_name sym_visibility function_type arg_attrs res_attrs");
  if (!ir_body(op)->first) return;
  print(p, " ");
  print_region(p, ir_body(op), 0);
}

static kiln_status verify_signature_attrs(ir_context *ctx, const ir_op *op, const char *name,
                                          size_t count) {
  const ir_attr *list = ir_op_attr(op, name);
  if (!list) return KILN_OK;
  bool fits = list->kind == IR_ATTR_ARRAY && list->items.count == count;
  for (size_t i = 0; fits && i < count; i++) fits = list->items.at[i]->kind == IR_ATTR_DICT;
  return fits ? KILN_OK : rule_error(ctx, op, "needs %zu dictionaries in '%s'", count, name);
}

static kiln_status verify_func(ir_context *ctx, const ir_op *op) {
  TRY(rule_counts(ctx, op, 0, 0));
  TRY(rule_symbol(ctx, op));
  TRY(rule_attr(ctx, op, "function_type", IR_ATTR_TYPE));
  const ir_type *type = func_type(op);
  if (type->kind != IR_TYPE_FUNCTION)
    return rule_error(ctx, op, "needs a function type, not %s", text_of_type(ctx, type));
  TRY(verify_signature_attrs(ctx, op, "arg_attrs", type->inputs.count));
  TRY(verify_signature_attrs(ctx, op, "res_attrs", type->results.count));

  const ir_block *body = ir_body(op);
  if (!body->first && !body->args.count) {
    const char *visibility = ir_op_text(op, "sym_visibility");
    if (visibility && !str_equal(visibility, "public")) return KILN_OK;
    return diag_error(ctx->diag, op->loc, "@%s has no body, so it must be private", func_name(op));
  }
  TRY(rule_types(ctx, op, "block arguments", body->args, type->inputs));
  TRY(rule_ends_with(ctx, op, 0, IR_FUNC_RETURN));
  return rule_types(ctx, body->last, "operands", body->last->operands, type->results);
}

static kiln_status verify_return(ir_context *ctx, const ir_op *op) {
  if (!ir_is(ir_parent(op), IR_FUNC_FUNC))
    return rule_error(ctx, op, "must be directly in a function");
  return rule_counts(ctx, op, ANY_COUNT, 0);
}

static void parse_call(parser *p, ir_op_state *state) {
  parse_symbol_use(p, state, "callee");
  parse_expect(p, "(");
  state->operands = parse_values(p);
  parse_expect(p, ")");
  parse_attr_dict(p, state);
  parse_expect(p, ":");
  parse_signature(p, state);
}

static void print_call(printer *p, const ir_op *op) {
  print(p, " %@(%V)", ir_op_text(op, "callee"), op->operands);
  print_attr_dict(p, op, "callee");
  print_signature(p, op);
}

static kiln_status verify_call(ir_context *ctx, const ir_op *op) {
  return rule_attr(ctx, op, "callee", IR_ATTR_SYMBOL);
}

static const ir_op_def ops[] = {
    {
        .name = "func.func",
        .kind = IR_FUNC_FUNC,
        .traits = IR_TRAIT_ISOLATED,
        .regions = 1,
        .syntax =
            &(const op_syntax){.parse = parse_func, .complete = complete_func, .print = print_func},
        .verify = verify_func,
    },
    {
        .name = "func.return",
        .kind = IR_FUNC_RETURN,
        .traits = IR_TRAIT_TERMINATOR,
        .syntax = &forwarding_syntax,
        .verify = verify_return,
    },
    {
        .name = "func.call",
        .kind = IR_FUNC_CALL,
        .traits = IR_TRAIT_EFFECT,
        .syntax = &(const op_syntax){.parse = parse_call, .print = print_call},
        .verify = verify_call,
    },
    {0},
};

static const ir_op_alias aliases[] = {
    {"builtin.func", "func.func"},
    {"util.func", "func.func"},
    {"util.return", "func.return"},
    {"util.call", "func.call"},
    {0},
};

const ir_dialect func_dialect = {ops, aliases};
