// dependent.c: reads each sum as a flow, finds the reduction that it waits for, and gathers the ops
// between the two.
#include "matchers/dependent.h"

#include "core/analysis/bounds.h"
#include "core/ops/arith.h"
#include "matchers/flow/moments.h"
#include "matchers/graph.h"

#include <float.h>
#include <math.h>

enum { GUARD_DEPTH = 4 };

// The reading of one sum.
typedef struct {
  flow f;
  term *sum, *first, *divisor;
  axis_set axes;     // Along which both reductions run.
  ptr_map dependent; // The tensors and scalars that need the first reduction.
  dependent_sum found;
} reading;

// Dependence

static bool has_any(const ptr_map *set, ir_values values) {
  for (size_t i = 0; i < values.count; i++)
    if (ptr_map_get(set, values.at[i])) return true;
  return false;
}

static bool uses_any(const ir_op *op, const ptr_map *set) {
  for (const ir_op *user = op; user; user = ir_walk_next(user, op))
    if (has_any(set, user->operands)) return true;
  return false;
}

static void add_all(ir_context *ctx, ptr_map *set, ir_values values) {
  for (size_t i = 0; i < values.count; i++)
    ptr_map_put(ctx->scratch, set, values.at[i], values.at[i]);
}

static void spread(ir_context *ctx, ptr_map *set, const ir_op *op) {
  if (graph_is_size_query(op) || !uses_any(op, set)) return;
  if (!linalg_is_structured(op)) {
    add_all(ctx, set, op->results);
    return;
  }
  const ir_block *body = ir_body(op);
  for (size_t i = 0; i < op->operands.count; i++)
    if (ptr_map_get(set, ir_operand(op, i))) add_all(ctx, set, SPAN_PART(body->args, i, 1));
  IR_FOR_OPS (inner, body) spread(ctx, set, inner);
  for (size_t i = 0; i < op->results.count; i++)
    if (!linalg_overwrites(op, linalg_inputs(op).count + i) ||
        ptr_map_get(set, ir_operand(body->last, i)))
      add_all(ctx, set, SPAN_PART(op->results, i, 1));
}

static bool depends(const reading *r, const term *t) {
  return ptr_map_get(&r->dependent, t->value);
}

// Takes `first` for the first reduction, which has just been shown to run over the sum's elements.
static bool follows(reading *r, term *first) {
  flow *f = &r->f;
  ir_op *op = r->sum->owner;
  if (first->owner->block != op->block)
    return flow_fail(f, first, "is in another block than the sum; fuse it into the same loops");
  if (r->axes & ~axis_set_of(first->loops))
    return flow_fail(f, first, "has its elements grouped otherwise; `absorb_reshapes` first");
  if (r->axes & ~flow_related(f, f->shared))
    return flow_fail(f, first, "reads no tensor that shows it to be as long as the sum");
  r->first = first;
  size_t loop = 0;
  while (!(axis_bit(first->loops.at[loop]) & r->axes)) loop++;
  r->found.first_loop = loop;
  r->found.loop = (size_t)int_span_find(r->sum->loops, first->loops.at[loop]);
  add_all(f->ctx, &r->dependent, first->owner->results);
  for (ir_op *later = first->owner; later != op; later = later->next)
    spread(f->ctx, &r->dependent, later->next);
  return true;
}

// Maxima

typedef enum { ALWAYS_FALSE, ALWAYS_TRUE, UNDECIDED } truth;

static bool is_finite_with(flow *f, term *t, term *finite) {
  return flow_same(f, term_applies(t, IR_MATH_ABSF) ? flow_operand(f, t, 0) : t, finite);
}

// What a condition is if `finite` is so: it may compare that with an infinity or with itself.
static truth truth_if_finite(flow *f, term *t, term *finite, unsigned depth) {
  uint64_t operands[2] = {0}, result = 0;
  double number = 0;
  if (flow_number(f, t, &number)) return number != 0 ? ALWAYS_TRUE : ALWAYS_FALSE;
  if (t->kind != TERM_APPLY || flow_operand_count(t) != 2 || !depth) return UNDECIDED;
  const ir_op *op = t->value->op;
  bool compares = term_applies(t, IR_ARITH_CMPF);
  bool is_decided = !compares || flow_same(f, flow_operand(f, t, 0), flow_operand(f, t, 1));
  for (size_t i = 0; i < 2; i++) {
    term *operand = flow_operand(f, t, i);
    if (!compares) {
      operands[i] = truth_if_finite(f, operand, finite, depth - 1);
      if (operands[i] == UNDECIDED || !ir_holds_bools(operand->value->type)) return UNDECIDED;
    } else if (flow_number(f, operand, &number) && isinf(number)) {
      operands[i] = scalar_from_float(ir_operand(op, i)->type->scalar, number);
      is_decided = true;
    } else if (!is_finite_with(f, operand, finite)) {
      return UNDECIDED;
    }
  }
  return is_decided && op->def->evaluate(op, operands, &result) ? (truth)result : UNDECIDED;
}

static bool is_maximum(const term *t) {
  return t->kind == TERM_REDUCE && t->op == IR_ARITH_MAXIMUMF;
}

// The maximum that `t` is, or NULL. JAX and PyTorch put a number in the place of one that is not
// finite, so that the log-sum-exp of infinities is no NaN.
static term *find_maximum(flow *f, term *t) {
  for (size_t side = 1; term_applies(t, IR_ARITH_SELECT) && side <= 2; side++) {
    term *maximum = flow_operand(f, t, side);
    double other = 0;
    if (is_maximum(maximum) && flow_number(f, flow_operand(f, t, 3 - side), &other) &&
        isfinite(other) &&
        truth_if_finite(f, flow_operand(f, t, 0), maximum, GUARD_DEPTH) ==
            (side == 1 ? ALWAYS_TRUE : ALWAYS_FALSE))
      return maximum;
  }
  return is_maximum(t) ? t : NULL;
}

// Whether `t` is `exp(x - max(x))`. Sets `*is_guarded` if it keeps clear of an infinite maximum.
static bool is_shifted_exponential(reading *r, term *t, bool *is_guarded) {
  flow *f = &r->f;
  term *input = NULL, *shift = NULL;
  if (!term_applies(t, IR_MATH_EXP) || !flow_difference(f, flow_operand(f, t, 0), &input, &shift))
    return false;
  term *maximum = find_maximum(f, shift);
  if (!maximum) return false;
  flow_use(f, t);
  *is_guarded = maximum != shift;
  element_pattern inputs = flow_element_is(input, r->axes);
  f->shared = 0;
  return flow_reduces(f, maximum, IR_ARITH_MAXIMUMF, &inputs) && follows(r, maximum);
}

static bool take_divisor(reading *r, term *t, term *exponential) {
  element_pattern exponentials = flow_element_is(exponential, r->axes);
  if (r->divisor || !flow_reduces(&r->f, t, IR_ARITH_ADDF, &exponentials)) return false;
  r->divisor = t;
  return true;
}

static bool has_free_factors(reading *r, const product *p, term *exponential, bool is_guarded) {
  for (size_t i = 0; i < p->below.count + p->above.count; i++) {
    bool is_below = i < p->below.count;
    term *factor = is_below ? p->below.at[i] : p->above.at[i - p->below.count];
    if (factor != exponential && depends(r, factor) &&
        !(is_below && take_divisor(r, factor, exponential)))
      return flow_fail(&r->f, factor->parent,
                       "has another factor that needs the maximum, which no rescaling corrects");
  }
  // Beside an infinite maximum, other exponentials may overflow, with weights of either sign.
  return !is_guarded || r->divisor || p->below.count + p->above.count == 1 ||
         flow_fail(&r->f, r->sum, "weights exponentials that can be infinite");
}

// Means

static bool is_squared_deviation(reading *r, term *element) {
  flow *f = &r->f;
  term *deviation = moments_squared(f, element), *input = NULL, *mean = NULL;
  if (!deviation || !flow_difference(f, deviation, &input, &mean)) return false;
  element_pattern inputs = flow_element_is(input, r->axes);
  f->shared = 0;
  term *sum = moments_find_mean(f, mean, &inputs);
  if (sum && f->keeps_roundings && flow_product(f, mean).tolerance > 4 * FLT_EPSILON) return false;
  r->found.kind = DEPENDS_ON_MEAN;
  return sum && follows(r, sum);
}

// One sum

static bool read_element(reading *r, term *element) {
  flow *f = &r->f;
  size_t mark = f->used.count;
  product p = flow_product(f, element);
  for (size_t i = 0; i < p.above.count; i++) {
    bool is_guarded = false;
    if (p.above.at[i]->kind == TERM_SOFTMAX)
      return flow_fail(f, p.above.at[i], "hides its reductions; `decompose` it");
    if (is_shifted_exponential(r, p.above.at[i], &is_guarded))
      return has_free_factors(r, &p, p.above.at[i], is_guarded);
  }
  f->used.count = mark;
  return is_squared_deviation(r, element) ||
         flow_fail(f, r->sum, "sums neither multiples of exp(x - max(x)) nor (x - mean(x))^2");
}

static bool is_half(const term *t) { return t->value->type->scalar.width < 32; }

// A maximum is exact in any type. Of the rest, a half float rounds too coarsely to be reordered.
static bool is_wide_enough(reading *r) {
  for (size_t i = 0; i < r->f.used.count; i++) {
    const term *t = r->f.used.at[i];
    if (depends(r, t) && is_half(t) && !is_maximum(t) && ir_holds_floats(t->value->type))
      return false;
  }
  return true;
}

static bool read_sum(reading *r, ir_value *result) {
  flow *f = &r->f;
  r->sum = flow_tensor(f, result);
  if (r->sum->kind != TERM_REDUCE || r->sum->op != IR_ARITH_ADDF || r->sum->value != result)
    return false;
  flow_use(f, r->sum);
  r->axes = flow_fresh_axes(f, r->sum);
  if (!r->axes) return flow_fail(f, r->sum, "sums only one element");
  term *element = flow_element(f, r->sum, r->axes, 0);
  return element && read_element(r, element) && !flow_is_spent(f);
}

static row_value row_value_of(const reading *r, const term *t) {
  if (!t) return (row_value){0};
  int_span dims = VEC_NEW(r->f.ctx->scratch, int_span, t->at.count);
  for (size_t i = 0; i < dims.count; i++) {
    dims.at[i] = t->at.at[i] ? int_span_find(r->sum->at, t->at.at[i]) : -1;
    if (dims.at[i] < 0 && t->value->type->shape.at[i] != 1) return (row_value){t->value};
  }
  return (row_value){t->value, ir_map_projection(r->f.ctx, r->sum->at.count, dims)};
}

static dependent_sum describe(reading *r) {
  dependent_sum sum = r->found;
  sum.result = r->sum->value;
  sum.starts_at_zero = flow_is_number(&r->f, flow_init(&r->f, r->sum), 0);
  sum.first = row_value_of(r, r->first);
  sum.divisor = row_value_of(r, r->divisor);
  if (r->divisor) sum.division = r->divisor->parent->owner;
  return sum;
}

static bool fail(dependent_reductions *out, ir_op *obstacle, const char *reason) {
  out->obstacle = obstacle;
  out->reason = reason;
  return false;
}

// Says why `result` is no dependent sum. If it is one but for its roundings, that is the reason.
static bool explain(ir_context *ctx, ir_value *result, dependent_reductions *out) {
  reading r = {{.ctx = ctx, .keeps_branches = true}};
  if (read_sum(&r, result))
    return fail(out, result->op,
                "sums values that are rounded to a narrow type after the earlier result has gone "
                "into them, and a provisional result would round otherwise");
  if (flow_is_spent(&r.f)) return fail(out, result->op, "is too involved to be analyzed");
  if (!r.f.failure) return fail(out, result->op, "has a result that is no sum of floats");
  return fail(out, r.f.failed_op ? (ir_op *)r.f.failed_op : result->op, r.f.failure);
}

// All sums

// Appends the results of `op` if each is a sum that depends on `out->first`, which it may set.
static bool add_sums(ir_context *ctx, ir_op *op, dependent_sums *sums, dependent_reductions *out) {
  dependent_sums own = {0};
  for (size_t i = 0; i < op->results.count; i++) {
    reading r = {{.ctx = ctx, .keeps_roundings = true, .keeps_branches = true}};
    if (!read_sum(&r, op->results.at[i]) || !is_wide_enough(&r))
      return explain(ctx, op->results.at[i], out);
    VEC_PUSH(ctx->scratch, own, describe(&r));
    if (own.at[i].first.tensor != own.at[0].first.tensor || own.at[i].loop != own.at[0].loop)
      return fail(out, op, "has results that depend on different reductions");
  }
  if (!own.count) return fail(out, op, "has no results");
  const dependent_sum *last = out->sums.count ? &out->sums.at[0] : &own.at[0];
  if (own.at[0].first.tensor != last->first.tensor) return false;
  VEC_APPEND(ctx->scratch, *sums, own);
  return true;
}

bool dependent_is_sum(const dependent_reductions *found, const ir_op *op) {
  for (size_t i = 0; i < found->sums.count; i++)
    if (found->sums.at[i].result->op == op) return true;
  return false;
}

// The ops after the first reduction, up to `last`, that use its results or those of such an op.
static ir_ops ops_after_first(ir_context *ctx, ir_op *first, const ir_op *last) {
  ptr_map reached = {0};
  ir_ops ops = {0};
  add_all(ctx, &reached, first->results);
  for (ir_op *op = first->next; op != last->next; op = op->next) {
    if (graph_is_size_query(op) || !uses_any(op, &reached)) continue;
    add_all(ctx, &reached, op->results);
    VEC_PUSH(ctx->scratch, ops, op);
  }
  return ops;
}

// A sum's init is no part of its elements.
static void keep_needed(ir_context *ctx, ir_ops after, dependent_reductions *out) {
  ptr_map needed = {0};
  VEC_PUSH(ctx->scratch, out->ops, out->first);
  for (size_t i = after.count; i--;) {
    ir_op *op = after.at[i];
    bool is_sum = dependent_is_sum(out, op);
    if (!is_sum && !has_any(&needed, op->results)) continue;
    VEC_PUSH(ctx->scratch, out->ops, op);
    add_all(ctx, &needed, is_sum ? linalg_inputs(op) : op->operands);
    IR_WALK (inner, op) add_all(ctx, &needed, inner->operands);
  }
  ir_sort_in_program_order(out->ops);
}

static bool check_ops(ir_context *ctx, dependent_reductions *out) {
  size_t inputs = linalg_inputs(out->first).count;
  for (size_t i = 0; i < out->first->results.count; i++)
    if (ir_map_uses_dim(linalg_map(out->first, inputs + i), out->sums.at[0].first_loop))
      return fail(out, out->first, "also has a result that it does not reduce");
  for (size_t i = 0; i < out->sums.count; i++) {
    const ir_value *divisor = out->sums.at[i].divisor.tensor;
    if (divisor && !dependent_is_sum(out, divisor->op))
      return fail(out, divisor->op, "uses a maximum of its own; merge the two with `cse`");
  }
  for (size_t i = 1; i < out->ops.count; i++) {
    ir_op *op = out->ops.at[i];
    if (ir_op_has_effects(op) || (linalg_is_structured(op) && bounds_may_trap(ctx, op)))
      return fail(out, op, "has a check, which a provisional result could fail");
  }
  return true;
}

bool dependent_analyze(ir_context *ctx, ir_op *op, dependent_reductions *out) {
  *out = (dependent_reductions){0};
  if (ir_is(op, IR_LINALG_SOFTMAX)) return fail(out, op, "hides its reductions; `decompose` it");
  if (!linalg_is_structured(op) || !linalg_reducing_loops(op))
    return fail(out, op, "is no reduction");
  if (!add_sums(ctx, op, &out->sums, out)) return false;
  out->first = out->sums.at[0].first.tensor->op;
  ir_ops after = ops_after_first(ctx, out->first, op);
  dependent_sums sums = {0};
  for (size_t i = 0; i + 1 < after.count; i++)
    if (linalg_is_structured(after.at[i]) && linalg_reducing_loops(after.at[i]))
      add_sums(ctx, after.at[i], &sums, out);
  VEC_APPEND(ctx->scratch, sums, out->sums);
  out->sums = sums;
  keep_needed(ctx, after, out);
  return check_ops(ctx, out);
}
