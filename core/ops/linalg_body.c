// linalg_body.c: the bodies of named ops. A row's recipe and the operands' element types give a
// small tree, which is either built as ops or compared with the body that an op has.
// Recipes are our own, so their depth is bounded and a fault in one is an assertion.
#include "core/ops/linalg_named.h"

#include "core/ops/arith.h"
#include "core/ops/shape_rules.h"
#include "core/support/cursor.h"

#define FAULT(...) arena_format(ctx->scratch, __VA_ARGS__)

enum { MAX_ARITY = 3 };

typedef struct node {
  ir_op_kind kind; // IR_OTHER for a block argument.
  const ir_type *type;
  size_t argument;
  ir_named_attr attr; // Of a constant or `linalg.index`.
  size_t count;
  const struct node *operands[MAX_ARITY];
} node;

typedef struct {
  const char *name;
  size_t arity;
  ir_op_kind on_floats, on_ints, on_bools; // IR_OTHER where the function is not defined.
} scalar_function;

static const scalar_function functions[] = {
    {"exp", 1, IR_MATH_EXP},
    {"log", 1, IR_MATH_LOG},
    {"abs", 1, IR_MATH_ABSF},
    {"ceil", 1, IR_MATH_CEIL},
    {"floor", 1, IR_MATH_FLOOR},
    {"negf", 1, IR_ARITH_NEGF},
    {"reciprocal", 1, IR_ARITH_DIVF},
    {"round", 1, IR_MATH_ROUND},
    {"sqrt", 1, IR_MATH_SQRT},
    {"rsqrt", 1, IR_MATH_RSQRT},
    {"square", 1, IR_ARITH_MULF},
    {"tanh", 1, IR_MATH_TANH},
    {"erf", 1, IR_MATH_ERF},
    {"add", 2, IR_ARITH_ADDF, IR_ARITH_ADDI, IR_ARITH_ORI},
    {"sub", 2, IR_ARITH_SUBF, IR_ARITH_SUBI},
    {"mul", 2, IR_ARITH_MULF, IR_ARITH_MULI, IR_ARITH_ANDI},
    {"div", 2, IR_ARITH_DIVF, IR_ARITH_DIVSI},
    {"div_unsigned", 2, IR_OTHER, IR_ARITH_DIVUI},
    {"max_signed", 2, IR_ARITH_MAXIMUMF, IR_ARITH_MAXSI, IR_ARITH_MAXSI},
    {"min_signed", 2, IR_ARITH_MINIMUMF, IR_ARITH_MINSI, IR_ARITH_MINSI},
    {"max_unsigned", 2, IR_OTHER, IR_ARITH_MAXUI},
    {"min_unsigned", 2, IR_OTHER, IR_ARITH_MINUI},
    {"powf", 2, IR_MATH_POWF},
    {"select", 3, IR_ARITH_SELECT, IR_ARITH_SELECT, IR_ARITH_SELECT},
};

static const scalar_function *function_named(cursor_word name) {
  for (size_t i = 0; i < COUNT_OF(functions); i++)
    if (cursor_word_is(name, functions[i].name)) return &functions[i];
  return NULL;
}

// From a recipe to a tree. A fault is sticky, and reading goes on with a stand-in.

typedef struct {
  ir_context *ctx;
  const linalg_view *op;
  const char *at, *fault;
  bool is_unsigned;
  size_t inputs; // How many the recipe has shown that it needs.
} cook;

static const node *keep(cook *c, node n) { return arena_copy(c->ctx->scratch, &n, 1, sizeof n); }

static const node *argument_node(cook *c, size_t position) {
  return keep(c, (node){.type = c->op->operands.at[position]->type->element, .argument = position});
}

static const node *constant_node(cook *c, const ir_type *type, double value) {
  const ir_attr *attr = ir_holds_floats(type) ? ir_attr_float(c->ctx, type, value)
                                              : ir_attr_int(c->ctx, type, (int64_t)value);
  return keep(c, (node){IR_ARITH_CONSTANT, type, .attr = {"value", attr}});
}

// A named op casts nothing to an index, and takes an index to be signed.
static ir_op_kind cast_kind(dtype from, dtype to, bool is_unsigned) {
  if (to.kind == DTYPE_INDEX) return IR_OTHER;
  return arith_direct_cast(from, to, is_unsigned && from.kind != DTYPE_INDEX);
}

static const node *read_node(cook *c);

static const node *read_cast(cook *c, const ir_type *to, bool is_unsigned) {
  ir_context *ctx = c->ctx;
  double number;
  const node *from =
      cursor_accept_number(&c->at, &number) ? constant_node(c, to, number) : read_node(c);
  cursor_expect(&c->at, ")");
  if (from->type == to) return from;
  ir_op_kind kind = cast_kind(from->type->scalar, to->scalar, is_unsigned);
  if (!kind && !c->fault)
    c->fault = FAULT("cannot cast %s to %s", text_of_type(ctx, from->type), text_of_type(ctx, to));
  return keep(c, (node){kind, to, .count = 1, .operands = {from}});
}

static const char *operand_fault(ir_context *ctx, const scalar_function *f, const node *call) {
  bool selects = call->kind == IR_ARITH_SELECT;
  if (selects && !ir_holds_bools(call->operands[0]->type)) return "needs a condition of i1";
  if (!call->kind || (!selects && ir_is_index(call->type)))
    return FAULT("cannot apply %s to %s", f->name, text_of_type(ctx, call->type));
  for (size_t i = selects; i < call->count; i++)
    if (call->operands[i]->type != call->type)
      return FAULT("cannot apply %s to %s and %s", f->name,
                   text_of_type(ctx, call->operands[i]->type), text_of_type(ctx, call->type));
  return NULL;
}

static const node *read_call(cook *c, const scalar_function *f) {
  node call = {0};
  do {
    call.operands[call.count] = read_node(c);
    call.type = call.operands[call.count++]->type;
    cursor_expect(&c->at, call.count < f->arity ? "," : ")");
  } while (call.count < f->arity);
  call.kind = ir_holds_bools(call.type) ? f->on_bools : f->on_ints;
  if (ir_holds_floats(call.type)) call.kind = f->on_floats;
  if (!c->fault) c->fault = operand_fault(c->ctx, f, &call);
  // A square is `x * x`, and a reciprocal `1 / x`.
  if (f->arity == 1 && (call.kind == IR_ARITH_MULF || call.kind == IR_ARITH_DIVF)) {
    call.operands[call.count++] = call.operands[0];
    if (call.kind == IR_ARITH_DIVF) call.operands[0] = constant_node(c, call.type, 1);
  }
  return keep(c, call);
}

static const node *read_leaf(cook *c, char letter) {
  if (letter == 'o') return argument_node(c, c->op->inputs);
  if (letter >= 'i')
    return keep(c, (node){IR_LINALG_INDEX, ir_type_index(c->ctx),
                          .attr = {"dim", ir_attr_i64(c->ctx, letter - 'i')}});
  size_t input = (size_t)(letter - 'a');
  if (input >= c->inputs) c->inputs = input + 1;
  return argument_node(c, input < c->op->inputs ? input : 0);
}

static const node *read_node(cook *c) {
  cursor_word word = cursor_read_word(&c->at);
  if (!cursor_accept(&c->at, "(")) return read_leaf(c, *word.start);
  const ir_type *out = c->op->operands.at[c->op->inputs]->type->element;
  if (cursor_word_is(word, "cast")) return read_cast(c, out, c->is_unsigned);
  if (cursor_word_is(word, "ucast")) return read_cast(c, out, true);
  if (cursor_word_is(word, "i32")) return read_cast(c, ir_type_int(c->ctx, 32), false);
  if (cursor_word_is(word, "f64")) return read_cast(c, ir_type_float(c->ctx, DTYPE_F64), false);
  const scalar_function *f = function_named(word);
  assert(f);
  return read_call(c, f);
}

static const char *read_recipe(ir_context *ctx, const linalg_view *op, const char *recipe,
                               const node **out) {
  const ir_attr *cast = op->row->flags & ROW_CAST ? ir_dict_get(op->attrs, "cast") : NULL;
  cook c = {ctx, op, recipe, .is_unsigned = attr_is_enum(cast, "#linalg.type_fn", "cast_unsigned")};
  *out = read_node(&c);
  if (cast && !c.is_unsigned && !attr_is_enum(cast, "#linalg.type_fn", "cast_signed"))
    return "needs 'cast' to be #linalg.type_fn<cast_signed> or <cast_unsigned>";
  // A string of loops fixes the number of inputs, and a pooling window is one that is never read.
  if (!op->row->loops && c.inputs != op->inputs)
    return FAULT("needs %zu input%s", c.inputs, c.inputs == 1 ? "" : "s");
  const ir_type *init = op->operands.at[op->inputs]->type->element;
  if (c.fault || (*out)->type == init) return c.fault;
  return FAULT("computes %s, but its init holds %s", text_of_type(ctx, (*out)->type),
               text_of_type(ctx, init));
}

const char *linalg_recipe(ir_context *ctx, const linalg_view *op, bool cast_inputs,
                          const char **out) {
  static const char *const arguments[2][MAX_ARITY] = {
      {"a", "a, b", "a, b, c"}, {"cast(a)", "cast(a), cast(b)", "a, cast(b), cast(c)"}};
  *out = cast_inputs ? "cast(a)" : op->row->body;
  if (op->row->family != FAMILY_ELEMENTWISE) return NULL;
  const char *kind = attr_enum_case(ir_dict_get(op->attrs, "kind"), "#linalg.elementwise_kind");
  const scalar_function *f =
      kind ? function_named((cursor_word){kind, strlen(kind) - strlen(">")}) : NULL;
  if (!f) return "needs a known 'kind', such as #linalg.elementwise_kind<add>";
  *out = FAULT("%s(%s)", f->name, arguments[cast_inputs][f->arity - 1]);
  return NULL;
}

// Building.

static ir_op *append_op(ir_context *ctx, ir_block *body, ir_op_state state) {
  ir_op *op = ir_op_create(ctx, &state);
  ir_block_insert(body, NULL, op);
  return op;
}

static ir_value *build_node(ir_context *ctx, const node *n, const location *loc, ir_block *body) {
  if (!n->kind) return body->args.at[n->argument];
  ir_value *operands[MAX_ARITY];
  for (size_t i = 0; i < n->count; i++)
    operands[i] = i && n->operands[i] == n->operands[0]
                      ? operands[0]
                      : build_node(ctx, n->operands[i], loc, body);
  ir_named_attr attr = n->attr;
  return ir_result(
      append_op(ctx, body,
                (ir_op_state){n->kind, .loc = loc, .operands = {operands, n->count},
                              .types = TYPES(n->type), .attrs = {&attr, attr.name != NULL}}));
}

const char *linalg_build_body(ir_context *ctx, const linalg_view *op, const char *recipe,
                              const location *loc, ir_block *body) {
  const node *root;
  const char *fault = read_recipe(ctx, op, recipe, &root);
  if (fault) return fault;
  ir_value *value = build_node(ctx, root, loc, body);
  append_op(ctx, body, (ir_op_state){IR_LINALG_YIELD, .loc = loc, .operands = VALUES(value)});
  return NULL;
}

// Comparing.

// MLIR writes a number as an `i64` and a cast.
static bool is_cast_of_number(ir_context *ctx, const node *n, const ir_op *op) {
  int64_t number;
  if (!ir_is(op, IR_ARITH_SITOFP) && !ir_is(op, IR_ARITH_TRUNCI)) return false;
  return arith_constant_int(ir_operand(op, 0), &number) &&
         n->attr.value == (ir_holds_floats(n->type) ? ir_attr_float(ctx, n->type, (double)number)
                                                    : ir_attr_int(ctx, n->type, number));
}

static bool node_matches(ir_context *ctx, const node *n, const ir_value *value,
                         const ir_block *body) {
  if (!n->kind) return value == body->args.at[n->argument];
  const ir_op *op = value->op;
  if (value->type != n->type) return false;
  if (n->kind == IR_ARITH_CONSTANT && is_cast_of_number(ctx, n, op)) return true;
  if (!ir_is(op, n->kind) || op->operands.count != n->count) return false;
  if (n->attr.name && ir_op_attr(op, n->attr.name) != n->attr.value) return false;
  for (size_t i = 0; i < n->count; i++)
    if (!node_matches(ctx, n->operands[i], ir_operand(op, i), body)) return false;
  return true;
}

const char *linalg_match_body(ir_context *ctx, const linalg_view *op, const char *recipe,
                              const ir_block *body) {
  const node *root;
  const char *fault = read_recipe(ctx, op, recipe, &root);
  if (fault) return fault;
  bool same = node_matches(ctx, root, ir_operand(body->last, 0), body);
  IR_FOR_OPS (inner, body) same = same && !ir_op_has_effects(inner);
  return same ? NULL : FAULT("has a body other than %s; use 'linalg.generic' for it", recipe);
}
