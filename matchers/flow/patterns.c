// patterns.c: the pieces that patterns over terms are made of, and their outcome.
// A piece that fails may leave terms in use; whoever tries an alternative restores the count.
#include "matchers/flow/flow.h"

#include "core/ops/slice.h"

#include <math.h>

enum { SAME_DEPTH = 32, PRODUCT_DEPTH = 4 };

void flow_use(flow *f, term *t) { VEC_PUSH(f->ctx->scratch, f->used, t); }

bool flow_fail(flow *f, const term *t, const char *clause) {
  if (f->failure && f->used.count <= f->failed_after) return false;
  while (!t->owner && t->parent) t = t->parent;
  f->failed_op = t->owner;
  f->failure = clause;
  f->failed_after = f->used.count;
  return false;
}

static bool same_within(flow *f, term *a, term *b, unsigned depth);

static bool same_operands(flow *f, term *a, term *b, bool swapped, unsigned depth) {
  size_t mark = f->used.count;
  for (size_t i = 0; i < flow_operand_count(a); i++) {
    if (same_within(f, flow_operand(f, a, i), flow_operand(f, b, swapped ? 1 - i : i), depth))
      continue;
    f->used.count = mark;
    return false;
  }
  return true;
}

static bool same_application(flow *f, term *a, term *b, unsigned depth) {
  const ir_op *x = a->value->op, *y = b->value->op;
  bool any_width = ir_holds_floats(a->value->type) && !f->keeps_roundings;
  if ((a->op == IR_OTHER && x->def != y->def) ||
      ir_op_attr(x, "predicate") != ir_op_attr(y, "predicate") ||
      (!any_width && a->value->type != b->value->type))
    return false;
  bool commutes = ir_has_trait(x, IR_TRAIT_COMMUTATIVE) || ir_is(x, IR_MATH_FMA);
  return same_operands(f, a, b, false, depth) ||
         (commutes && flow_operand_count(a) == 2 && same_operands(f, a, b, true, depth));
}

static bool same_reduction(flow *f, term *a, term *b, unsigned depth) {
  if (!syms_equal(flow_extents(f, a), flow_extents(f, b))) return false;
  if (f->keeps_roundings && a->value->type->element != b->value->type->element) return false;
  axis_set axes = flow_fresh_axes(f, a);
  term *x = flow_element(f, a, axes, 0), *y = flow_element(f, b, axes, 0);
  return x && y && same_within(f, flow_init(f, a), flow_init(f, b), depth) &&
         same_within(f, x, y, depth);
}

// Tiling and fusion give each op a slice of its own.
static bool same_value(ir_context *ctx, const ir_value *a, const ir_value *b) {
  for (; a != b; a = slice_whole(a->op), b = slice_whole(b->op))
    if (!ir_is(a->op, IR_TENSOR_EXTRACT_SLICE) || !ir_is(b->op, IR_TENSOR_EXTRACT_SLICE) ||
        a->type != b->type || !slice_equal(slice_of(ctx, a->op), slice_of(ctx, b->op)))
      return false;
  return true;
}

static bool same_within(flow *f, term *a, term *b, unsigned depth) {
  if (a->kind != b->kind || a->op != b->op || !depth || !flow_take_step(f)) return false;
  if (a->kind == TERM_INDEX) return int_span_equal(a->at, b->at);
  if (int_span_equal(a->at, b->at) && same_value(f->ctx, a->value, b->value)) {
    f->shared |= axis_set_of(a->at);
    return true;
  }
  double number = 0;
  if (a->kind == TERM_CONSTANT) return flow_number(f, a, &number) && flow_is_number(f, b, number);
  bool same = (a->kind == TERM_APPLY && same_application(f, a, b, depth - 1)) ||
              (a->kind == TERM_REDUCE && same_reduction(f, a, b, depth - 1));
  // Work that is done twice belongs to the match both times.
  if (same && a->value != b->value) {
    flow_use(f, a);
    flow_use(f, b);
  }
  return same;
}

bool flow_same(flow *f, term *a, term *b) { return same_within(f, a, b, SAME_DEPTH); }

bool flow_difference(flow *f, term *t, term **a, term **b) {
  if (term_applies(t, IR_ARITH_SUBF)) {
    flow_use(f, t);
    *a = flow_operand(f, t, 0);
    *b = flow_operand(f, t, 1);
    return true;
  }
  for (size_t i = 0; term_applies(t, IR_ARITH_ADDF) && i < 2; i++) {
    term *negation = flow_operand(f, t, 1 - i);
    if (!term_applies(negation, IR_ARITH_NEGF)) continue;
    flow_use(f, t);
    flow_use(f, negation);
    *a = flow_operand(f, t, i);
    *b = flow_operand(f, negation, 0);
    return true;
  }
  return false;
}

// A double is often a widened float.
double flow_rounding(dtype type) {
  if (type.kind == DTYPE_BF16) return 0x1p-7;
  return type.kind == DTYPE_F16 ? 0x1p-10 : 0x1p-23;
}

static void add_factors(flow *f, term *t, bool is_below, unsigned depth, product *p) {
  double number = 0;
  bool divides = term_applies(t, IR_ARITH_DIVF);
  if (flow_number(f, t, &number) && number != 0) {
    flow_use(f, t);
    p->coefficient = is_below ? p->coefficient / number : p->coefficient * number;
    p->tolerance += flow_rounding(t->value->type->scalar);
  } else if (depth && (divides || term_applies(t, IR_ARITH_MULF))) {
    flow_use(f, t);
    add_factors(f, flow_operand(f, t, 0), is_below, depth - 1, p);
    add_factors(f, flow_operand(f, t, 1), is_below != divides, depth - 1, p);
  } else {
    terms *side = is_below ? &p->below : &p->above;
    VEC_PUSH(f->ctx->scratch, *side, t);
  }
}

product flow_product(flow *f, term *t) {
  product p = {.coefficient = 1};
  add_factors(f, t, false, PRODUCT_DEPTH, &p);
  return p;
}

// Minus infinity, or the finite number next to it.
static bool is_lowest(flow *f, term *t) {
  dtype type = t->value->type->scalar;
  double number = 0;
  return flow_number(f, t, &number) && number < 0 &&
         (isinf(number) || isinf(scalar_to_float(type, scalar_from_float(type, number) + 1)));
}

// MLIR's own decomposition of a softmax starts `maxnumf` from a NaN, which that op ignores.
static bool ignores_start(flow *f, const term *maximum, term *init) {
  const ir_value *next = ir_operand(ir_body(maximum->owner)->last, maximum->value->index);
  double number = 0;
  return ir_is(next->op, IR_ARITH_MAXNUMF) && flow_number(f, init, &number) && isnan(number);
}

bool flow_is_reduction(flow *f, term *t, ir_op_kind op) {
  bool is_sum = op == IR_ARITH_ADDF;
  if (t->kind != TERM_REDUCE || t->op != op)
    return flow_fail(f, t, is_sum ? "has no sum where one is needed" : "has no maximum");
  flow_use(f, t);
  term *init = flow_init(f, t);
  if (is_sum) return flow_is_number(f, init, 0) || flow_fail(f, t, "does not start from zero");
  return is_lowest(f, init) || ignores_start(f, t, init) ||
         flow_fail(f, t, "does not start from minus infinity");
}

bool flow_reduces(flow *f, term *t, ir_op_kind op, const element_pattern *pattern) {
  if (!flow_is_reduction(f, t, op)) return false;
  axis_set axes = flow_regrouped(f, pattern->axes, flow_extents(f, t).count);
  term *element = flow_element(f, t, axes, 0);
  if (!element || flow_related(f, flow_axes(f, t)) & pattern->axes)
    return flow_fail(f, t, "reduces along other axes");
  size_t mark = f->used.count;
  for (size_t order = 1; element; element = flow_element(f, t, axes, order++)) {
    if (pattern->test(f, element, pattern)) return true;
    f->used.count = mark;
  }
  return flow_fail(f, t, "reduces other values, or is read along other axes");
}

static bool is_input(flow *f, term *element, const element_pattern *self) {
  return flow_same(f, element, self->input);
}

element_pattern flow_element_is(term *input, axis_set axes) {
  return (element_pattern){is_input, input, axes};
}

// Terms are listed after their parents.
static ir_ops matched_ops(flow *f) {
  for (size_t i = 0; i < f->used.count; i++) f->used.at[i]->used = true;
  ir_ops ops = {0};
  for (size_t i = 0; i < f->all.count; i++) {
    term *t = f->all.at[i];
    bool feeds_match = t->parent && t->parent->used;
    t->used |= feeds_match && t->is_neutral;
    if (feeds_match) VEC_APPEND(f->ctx->scratch, ops, t->via);
    if (t->used && t->owner) VEC_PUSH(f->ctx->scratch, ops, t->owner);
  }
  return ops;
}

bool flow_conclude(flow *f, match_state *state, ir_op *op, bool matched, const char *noun) {
  if (flow_is_spent(f))
    return MATCH_FAIL(state, op, "is too involved to be recognized as %s", noun);
  if (matched) {
    if (state->capturing) match_capture(state, "ops", datum_ops(matched_ops(f)));
    return true;
  }
  if (!f->failure) return MATCH_FAIL(state, op, "is not %s: it does no arithmetic on floats", noun);
  if (f->failed_op == op) return MATCH_FAIL(state, op, "is not %s: it %s", noun, f->failure);
  if (state->explaining) match_explain(state, f->failed_op, NULL, "%s", f->failure);
  return MATCH_FAIL_BECAUSE(state, op, state->why, "is not %s", noun);
}

void flow_capture_op(match_state *state, const char *name, const term *t) {
  if (t) match_capture_op(state, name, t->owner);
}

void flow_capture_tensor(match_state *state, const char *name, const term *t) {
  if (!t || !t->tensor || t->used) return;
  match_capture(state, name, datum_values(VEC_COPY(state->ctx->scratch, VALUES(t->tensor))));
}
