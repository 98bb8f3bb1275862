// build_op.c: `b:op`, which makes any op by name: it groups the operands, works out the result
// types where the op implies them, and has the script fill the bodies.
#include "core/ir/verify.h"
#include "core/ops/linalg.h"
#include "core/text/text.h"
#include "transform/rewrite/builder.h"

enum { FOR_BOUNDS = 3 };

// The others are the importer's, or come with bufferization.
static kiln_status check_dialect(entry_call *call, const ir_op_def *def) {
  static const char *const dialects[] = {"affine.", "arith.",  "cf.", "linalg.", "math.",
                                         "scf.",    "tensor.", "ub.", "vector."};
  for (size_t i = 0; i < COUNT_OF(dialects); i++)
    if (strncmp(def->name, dialects[i], strlen(dialects[i])) == 0) return KILN_OK;
  return diag_invalid(call->diag, NULL,
                      "a rewrite cannot make %s; it computes on scalars, vectors and tensors",
                      def->name);
}

static bool are_computed_with(ir_values values) {
  for (size_t i = 0; i < values.count; i++)
    if (!values.at[i]->type->element || ir_is_memref(values.at[i]->type)) return false;
  return true;
}

kiln_status builder_check(entry_call *call, const ir_op *op) {
  for (const ir_op *inner = op; inner; inner = ir_walk_next(inner, op)) {
    TRY(check_dialect(call, inner->def));
    if (!are_computed_with(inner->operands) || !are_computed_with(inner->results))
      return diag_invalid(call->diag, NULL,
                          "in a rewrite, %s may only take and give scalars, vectors and tensors",
                          inner->def->name);
  }
  return ir_verify(call->ctx, op);
}

// How a script fills the regions of an op.
typedef struct {
  ir_types arguments, yields;
  ir_op_kind terminator; // IR_OTHER if it cannot.
} body_type;

static ir_types repeated(arena *a, const ir_type *type, size_t count) {
  ir_types types = {0};
  while (types.count < count) VEC_PUSH(a, types, type);
  return types;
}

// Reads only what `builder_make` has made sure of, since the op is not verified yet.
static body_type body_type_of(ir_context *ctx, const ir_op *op) {
  arena *a = ctx->scratch;
  ir_types results = ir_value_types(ctx, op->results);
  body_type body = {0};
  if (linalg_is_structured(op)) {
    body.terminator = IR_LINALG_YIELD;
    for (size_t i = 0; i < op->operands.count; i++)
      VEC_PUSH(a, body.arguments, ir_operand(op, i)->type->element);
    for (size_t i = 0; i < results.count; i++) VEC_PUSH(a, body.yields, results.at[i]->element);
  } else if (ir_is(op, IR_TENSOR_GENERATE) || ir_is(op, IR_TENSOR_PAD)) {
    body.terminator = IR_TENSOR_YIELD;
    body.arguments =
        repeated(a, ir_type_index(ctx), results.count ? results.at[0]->shape.count : 0);
    if (results.count) VEC_PUSH(a, body.yields, results.at[0]->element);
  } else if (ir_is(op, IR_SCF_FOR) || ir_is(op, IR_SCF_IF)) {
    body = (body_type){.yields = results, IR_SCF_YIELD};
    if (ir_is(op, IR_SCF_IF) || !op->operands.count) return body;
    VEC_PUSH(a, body.arguments, ir_operand(op, 0)->type);
    VEC_APPEND(a, body.arguments, results);
  }
  return body;
}

static ir_value *stand_in(rewriter *rw, const ir_type *type) {
  if (!ir_is_tensor(type)) return rewriter_build_value(rw, IR_UB_POISON, type, (ir_values){0});
  ir_values sizes = {0};
  for (size_t i = 0; i < type->shape.count; i++)
    if (type->shape.at[i] == IR_DYNAMIC)
      VEC_PUSH(rw->scratch, sizes, stand_in(rw, ir_type_index(rw->ctx)));
  return rewriter_build_value(rw, IR_TENSOR_EMPTY, type, sizes);
}

static void start_body(rewriter *rw, ir_block *block, body_type body) {
  for (size_t i = 0; i < body.arguments.count; i++)
    ir_block_add_arg(rw->ctx, block, body.arguments.at[i]);
  rewriter_at_end(rw, block);
  ir_values values = {0};
  for (size_t i = 0; i < body.yields.count; i++)
    VEC_PUSH(rw->scratch, values, stand_in(rw, body.yields.at[i]));
  rewriter_build(rw, &(ir_op_state){body.terminator, .operands = values});
}

static kiln_status fill_body(entry_call *call, ir_block *block, body_type body,
                             const datum_callback *fill) {
  rewriter *rw = call->rw;
  op_builder *builder = call->builder;
  ir_op *last_stand_in = block->last->previous;
  ir_point outside = builder->point;
  datums returned = {0};
  builder->point = (ir_point){block, block->last};
  kiln_status status = fill->call(
      fill, SPAN_OF(datums, datum, datum_values(block->args), builder_datum(builder)), &returned);
  builder->point = outside;
  TRY(status);

  ir_values values = {0};
  rewriter_before(rw, block->last);
  TRY(builder_read_returned(call, returned, body.yields, "value that the body yields", &values));
  rewriter_set_operands(rw, block->last, values);
  for (ir_op *op = last_stand_in; op; op = op->previous) {
    if (!ir_op_is_unused(op))
      return diag_invalid(call->diag, NULL,
                          "the body uses the %s that stands in for what it yields", op->def->name);
    rewriter_set_operands(rw, op, (ir_values){0});
  }
  while (last_stand_in && !last_stand_in->erased) rewriter_erase_op(rw, block->first);
  return KILN_OK;
}

static kiln_status check_bodies(entry_call *call, const ir_op *op, body_type body, datums bodies) {
  size_t needed = op->regions.count && !ir_body(op)->first ? op->regions.count : 0;
  const char *name = op->def->name;
  if (needed && body.terminator == IR_OTHER)
    return diag_invalid(
        call->diag, NULL,
        "a rewrite cannot make %s; it can make scf.for, and `tile` makes parallel loops", name);
  if (bodies.count == needed) return KILN_OK;
  return diag_invalid(call->diag, NULL, "%s %s", name,
                      needed == 0   ? "takes no `body`"
                      : needed == 1 ? "takes a `body`, and no `otherwise`"
                                    : "takes a `body` and an `otherwise`");
}

kiln_status builder_make(entry_call *call, ir_op_state *state, datums bodies) {
  state->loc = call->rw->loc;
  for (size_t i = 0; i < state->types.count; i++)
    if (!state->types.at[i]->element)
      return diag_invalid(call->diag, NULL, "kiln does not compute with %s",
                          text_of_type(call->ctx, state->types.at[i]));
  if (!are_computed_with(state->operands))
    return diag_invalid(call->diag, NULL,
                        "a rewrite cannot use buffers; apply it before `bufferize`");
  TRY(text_complete_op(call->ctx, state));
  ir_op *op = rewriter_build(call->rw, state);
  body_type body = body_type_of(call->ctx, op);
  TRY(check_bodies(call, op, body, bodies));
  for (size_t i = 0; i < bodies.count; i++) start_body(call->rw, op->regions.at[i], body);
  TRY(builder_check(call, op));
  for (size_t i = 0; i < bodies.count; i++)
    TRY(fill_body(call, op->regions.at[i], body, bodies.at[i].callback));
  entry_return(call, datum_values(op->results));
  return bodies.count ? ir_verify_op(call->ctx, op) : KILN_OK;
}

// What a number among the operands becomes. `state` has the types that the script gave, if any.
static const ir_type *number_type(ir_context *ctx, const ir_op_state *state, datums operands) {
  const ir_op_def *def = state->def;
  const ir_value *like = builder_last_value((datum){.kind = DATUM_TABLE, .items = operands});
  if (def->kind == IR_ARITH_SELECT && state->types.count) return state->types.at[0];
  if (like && def->traits & IR_TRAIT_ELEMENTWISE) return like->type;
  if (like && def->traits & IR_TRAIT_STRUCTURED && like->type->element) return like->type->element;
  return ir_type_index(ctx);
}

// A structured op's last item is its inits. Any other op that has groups takes an item for each.
static kiln_status read_operands(entry_call *call, datum given, ir_op_state *state,
                                 size_t *last_item) {
  const ir_op_def *def = state->def;
  datums items = given.kind == DATUM_TABLE && !given.fields.count
                     ? given.items
                     : (datums){&given, datum_given(given)};
  ir_types numbers = TYPES(number_type(call->ctx, state, items));
  int_span sizes = {0};
  for (size_t i = 0; i < items.count; i++) {
    *last_item = state->operands.count;
    TRY(builder_read_values(call, items.at[i], numbers, &state->operands));
    VEC_PUSH(call->scratch, sizes, (int64_t)(state->operands.count - *last_item));
  }
  const op_form *form = builder_form_of(def);
  int_span halves = INTS((int64_t)*last_item, (int64_t)(state->operands.count - *last_item));
  if (def->traits & IR_TRAIT_STRUCTURED)
    sizes = halves;
  else if (form && form_has_segments(form))
    while (sizes.count < form_group_count(form)) VEC_PUSH(call->scratch, sizes, 0);
  else
    return KILN_OK;
  VEC_PUSH(call->scratch, state->attrs,
           (ir_named_attr){IR_SEGMENTS, ir_attr_ints(call->ctx, 32, sizes)});
  return KILN_OK;
}

static ir_types elementwise_types(ir_context *ctx, const ir_op_def *def, ir_values operands) {
  if (!operands.count || !operands.at[0]->type->element) return (ir_types){0};
  if (def->kind == IR_ARITH_SELECT)
    return repeated(ctx->scratch, operands.at[operands.count - 1]->type, 1);
  const ir_type *type = operands.at[0]->type;
  const ir_type *bools = ir_type_with_element(ctx, type, ir_type_int(ctx, 1));
  const elementwise_row *row = builder_elementwise_row(def);
  elementwise_typing typing = row ? row->typing : TYPING_SAME;
  size_t count = typing >= TYPING_CONVERT                          ? 0
                 : typing == TYPING_PAIR || typing == TYPING_CARRY ? 2
                                                                   : 1;
  ir_types types = repeated(ctx->scratch, type, count);
  if (typing == TYPING_TEST || typing == TYPING_CARRY) types.at[count - 1] = bools;
  return types;
}

// Empty if the op implies none.
static ir_types implied_types(ir_context *ctx, const ir_op_state *state, size_t last_item) {
  const ir_op_def *def = state->def;
  ir_values operands = state->operands;
  if (def->traits & IR_TRAIT_ELEMENTWISE) return elementwise_types(ctx, def, operands);
  size_t first_init = def->traits & IR_TRAIT_STRUCTURED ? last_item
                      : def->kind == IR_SCF_FOR         ? FOR_BOUNDS
                                                        : SIZE_MAX;
  if (first_init <= operands.count)
    return ir_value_types(ctx, SPAN_PART(operands, first_init, operands.count - first_init));
  const ir_attr *value = ir_dict_get(ir_attr_dict(ctx, state->attrs), "value");
  const ir_type *type = builder_form_of(def)
                            ? form_implied_result(ctx, builder_form_of(def), operands)
                        : def->traits & IR_TRAIT_CONSTANT && value ? value->type
                                                                   : NULL;
  if (def->kind == IR_LINALG_INDEX || def->kind == IR_AFFINE_APPLY || def->kind == IR_AFFINE_MIN ||
      def->kind == IR_AFFINE_MAX)
    type = ir_type_index(ctx);
  return repeated(ctx->scratch, type, type != NULL);
}

// One type, a list of them, or the types of a value handle.
static kiln_status read_types(entry_call *call, datum given, ir_types *out) {
  if (given.kind == DATUM_VALUES) {
    *out = ir_value_types(call->ctx, given.values);
    return KILN_OK;
  }
  datums items =
      given.kind == DATUM_TABLE && !given.fields.count ? given.items : (datums){&given, 1};
  *out = VEC_NEW(call->scratch, ir_types, items.count);
  for (size_t i = 0; i < items.count; i++) TRY(builder_read_type(call, items.at[i], &out->at[i]));
  return KILN_OK;
}

static kiln_status find_op(entry_call *call, const char *name, const ir_op_def **out) {
  const ir_op_alias *alias = NULL;
  *out = ir_def_named(call->ctx, name, strlen(name), &alias);
  if (!*out || alias) {
    const char *nearest = *out                 ? (*out)->name
                          : strlen(name) < 100 ? ir_suggest_op(call->ctx, name)
                                               : NULL;
    return diag_invalid(call->diag, NULL, "there is no op `%.100s`%s%s%s", name,
                        nearest ? "; did you mean `" : "", nearest ? nearest : "",
                        nearest ? "`?" : "");
  }
  if ((*out)->traits & IR_TRAIT_TERMINATOR)
    return diag_invalid(call->diag, NULL,
                        "kiln ends each body itself; return the values instead of making %s", name);
  return check_dialect(call, *out);
}

static bool must_have_results(const ir_op_def *def) {
  return def->traits & IR_TRAIT_ELEMENTWISE ||
         (builder_form_of(def) && builder_form_of(def)->result != FORM_NONE);
}

static kiln_status apply_op(entry_call *call) {
  datum types = call->args[2], attributes = call->args[3];
  ir_op_state state = {0};
  size_t last_item = 0;
  TRY(find_op(call, call->args[0].string, &state.def));
  if (datum_given(types)) TRY(read_types(call, types, &state.types));
  TRY(read_operands(call, call->args[1], &state, &last_item));
  if (datum_given(attributes)) TRY(builder_read_attributes(call, attributes, &state));
  if (!datum_given(types)) state.types = implied_types(call->ctx, &state, last_item);
  if (!datum_given(types) && !state.types.count && state.operands.count &&
      must_have_results(state.def))
    return diag_invalid(call->diag, NULL,
                        "the operands do not tell what %s gives; say it in `types`",
                        state.def->name);
  if (datum_given(call->args[5]) && !datum_given(call->args[4]))
    return diag_invalid(call->diag, NULL, "`otherwise` needs a `body`");
  return builder_make(
      call, &state,
      (datums){&call->args[4], (size_t)datum_given(call->args[4]) + datum_given(call->args[5])});
}

const registry_entry builder_op_entry = {
    .name = "op",
    .kind = ENTRY_BUILDER,
    .group = "Rewrites",
    .doc = "Makes and verifies an op of the `arith`, `math`, `affine`, `linalg`, `tensor`, "
           "`vector`, `scf`, `cf` or `ub` dialect. Operands and attributes are those of MLIR's "
           "generic form. Arithmetic on whole tensors becomes a `linalg.generic`.",
    .params = {{"name", PARAM_STRING, "As MLIR 22 spells it."},
               {"operands", PARAM_ANY,
                "A value handle, or a list of them. The last item of a structured op is its inits; "
                "an op with `operandSegmentSizes` takes an item, which may be a list, for each "
                "group. A number takes the type of the other operands of arithmetic, the element "
                "type of a structured op's init, and otherwise `index`.",
                .optional = true},
               {"types", PARAM_ANY,
                "Of the results, where the operands do not imply them: text such as `\"f32\"`, a "
                "value that has the type, or a list of these.",
                .option = true},
               {"attributes", PARAM_TABLE,
                "By name: numbers, booleans, lists, in which `false` is a dynamic size, and MLIR "
                "text. A map needs no `affine_map<>`, and a `predicate` may be its name.",
                .option = true},
               {"body", PARAM_CALLBACK,
                "Takes the body's arguments as a value handle, and returns what it yields. For "
                "`linalg.generic`, `map` and `reduce`, `tensor.generate` and `pad`, and `scf.for` "
                "and `if`.",
                .option = true},
               {"otherwise", PARAM_CALLBACK, "The second body of `scf.if`.", .option = true}},
    .returns = "the op's results",
    .return_types = "kiln.Values",
    .example =
        "local negative = b:op(\"arith.cmpf\", { x, 0 }, { attributes = { predicate = \"olt\" } })",
    .apply = apply_op,
};
