// enclose.c: see enclose.h. The ops as written stay, and give the sizes and indices; the bounds are
// computed beside them. A value that no schedule can change has none.
#include "driver/check/enclose.h"

#include "core/ops/arith.h"
#include "core/ops/func.h"
#include "core/ops/tensor.h"
#include "driver/check/interval.h"
#include "matchers/combiner.h"
#include "transform/structured/decompose.h"

#include <math.h>

// Beyond one for each term: those of a product, of merging partial results, and of rescaling.
enum { SPARE_ROUNDINGS = 8 };

// How far the order of a sum can move it: a share of each term, and a margin for underflow.
typedef struct {
  ir_value *share, *margin;
} slack;

typedef struct {
  rewriter *rw;
  enclose_kind kind;
  ptr_map bounds;  // From a value to its `interval`, whose ends are tensors if it is one.
  ptr_map sums;    // From an accumulator of a sum, and from what it becomes, to the sum's `slack`.
  ptr_map varying; // The values that depend on the function's arguments, and so cannot be folded.
} encloser;

static const interval *bounds_of(const encloser *e, const ir_value *value) {
  return ptr_map_get(&e->bounds, value);
}

static void set_bounds(encloser *e, const ir_value *value, interval x) {
  arena *scratch = e->rw->scratch;
  ptr_map_put(scratch, &e->bounds, value, arena_copy(scratch, &x, 1, sizeof x));
}

static bool any_is_in(const ptr_map *set, ir_values values) {
  for (size_t i = 0; i < values.count; i++)
    if (ptr_map_get(set, values.at[i])) return true;
  return false;
}

static void mark_varying(encloser *e, ir_values values) {
  for (size_t i = 0; i < values.count; i++)
    ptr_map_put(e->rw->scratch, &e->varying, values.at[i], e);
}

static bool may_differ(const encloser *e, const ir_op *op) {
  for (const ir_op *inner = op; inner; inner = ir_walk_next(inner, op))
    if (interval_op_rounds(inner) || any_is_in(&e->bounds, inner->operands)) return true;
  return false;
}

static interval scalar_bounds(const encloser *e, ir_value *scalar) {
  const interval *x = bounds_of(e, scalar);
  return x ? *x : interval_point(e->rw, scalar);
}

static ir_value *empty_end(rewriter *rw, ir_value *tensor) {
  const ir_type *type = interval_type(rw->ctx, tensor->type);
  return tensor_cast(rw, tensor_empty_like(rw, tensor, type->element), type);
}

// The bounds of a value of any shape, widened by `by` unless that is NULL.
static interval whole_bounds(const encloser *e, ir_value *value, const slack *by) {
  rewriter *rw = e->rw;
  const interval *known = bounds_of(e, value);
  if (known && !by) return *known;
  if (ir_is_scalar(value->type) || !ir_holds_floats(value->type)) return interval_point(rw, value);
  ir_values inputs = VALUES(known ? known->low : value, known ? known->high : value);
  const ir_map *all = ir_map_identity(rw->ctx, ir_rank(value));
  ir_op *op = linalg_generic(rw, inputs, VALUES(empty_end(rw, value), empty_end(rw, value)),
                             MAPS(all, all, all, all), 0);
  rewriter_at_end(rw, ir_body(op));
  ir_values ends = ir_body(op)->args;
  interval x = {interval_point(rw, ends.at[0]).low, interval_point(rw, ends.at[1]).low};
  if (by) x = interval_pad(rw, interval_stretch(rw, x, by->share), by->margin);
  linalg_yield(rw, VALUES(x.low, x.high));
  rewriter_after(rw, op);
  return (interval){op->results.at[0], op->results.at[1]};
}

// Scalars

// The slack of the sum whose accumulator `op` adds to, or NULL.
static const slack *sum_through(const encloser *e, const ir_op *op) {
  for (size_t i = 0; i < op->operands.count; i++) {
    const slack *sum = ptr_map_get(&e->sums, ir_operand(op, i));
    if (sum) return sum;
  }
  return NULL;
}

// The slack covers the rounding of such a product, which spares most of the work in a contraction.
static bool is_term_of_sum(const encloser *e, const ir_op *op) {
  if (!ir_is(op, IR_ARITH_MULF) || !ir_has_one_use(ir_result(op))) return false;
  const ir_op *user = ir_result(op)->uses->user;
  return !ir_is(user, IR_ARITH_SELECT) && sum_through(e, user);
}

static double unit_of(const encloser *e, const ir_op *op) {
  double unit = interval_unit(ir_result(op)->type->scalar);
  if (e->kind == ENCLOSE_AS_WRITTEN || !any_is_in(&e->varying, op->operands)) return unit;
  return fmin(unit, interval_unit((dtype){DTYPE_F32}));
}

static void enclose_elementwise(encloser *e, ir_op *op) {
  rewriter *rw = e->rw;
  const slack *sum = sum_through(e, op);
  interval *operands = ARENA_ARRAY(rw->scratch, interval, op->operands.count);
  for (size_t i = 0; i < op->operands.count; i++) {
    ir_value *operand = ir_operand(op, i);
    operands[i] = scalar_bounds(e, operand);
    if (sum && ir_holds_floats(operand->type) && !ptr_map_get(&e->sums, operand))
      operands[i] = interval_stretch(rw, operands[i], sum->share);
  }
  if (sum) ptr_map_put(rw->scratch, &e->sums, ir_result(op), sum);
  bool rounds = interval_op_rounds(op) && !sum && !is_term_of_sum(e, op);
  for (size_t i = 0; i < op->results.count; i++) {
    interval x = interval_of_result(rw, op->results.at[i], operands);
    set_bounds(e, op->results.at[i], rounds ? interval_round(rw, x, op, unit_of(e, op)) : x);
  }
}

// Ops that move elements

// How many of the op's first operands hold the elements that it moves.
static size_t moved_operands(const ir_op *op) {
  if (ir_is(op, IR_TENSOR_INSERT) || ir_is(op, IR_TENSOR_INSERT_SLICE)) return 2;
  bool moves = ir_has_trait(op, IR_TRAIT_VIEW) || ir_is(op, IR_TENSOR_EXTRACT);
  return moves && ir_is_tensor(ir_operand(op, 0)->type);
}

static ir_value *move_end(rewriter *rw, const ir_op *op, ir_values operands) {
  const ir_type *type = interval_type(rw->ctx, ir_result(op)->type);
  return ir_result(rewriter_build(rw, &(ir_op_state){.def = op->def,
                                                     .operands = operands,
                                                     .types = TYPES(type),
                                                     .attrs = op->attrs->entries}));
}

static bool enclose_move(encloser *e, const ir_op *op) {
  rewriter *rw = e->rw;
  size_t moved = moved_operands(op);
  ir_values places = SPAN_PART(op->operands, moved, op->operands.count - moved);
  if (!ir_is(op, IR_TENSOR_EXTRACT) && any_is_in(&e->bounds, places)) return false;
  ir_values low = VEC_COPY(rw->scratch, op->operands), high = VEC_COPY(rw->scratch, op->operands);
  bool widens_late = ir_is(op, IR_TENSOR_EXTRACT) && !bounds_of(e, ir_operand(op, 0));
  for (size_t i = 0; i < moved && !widens_late; i++) {
    interval x = whole_bounds(e, ir_operand(op, i), NULL);
    low.at[i] = x.low;
    high.at[i] = x.high;
  }
  interval x = widens_late ? interval_point(rw, ir_result(op))
                           : (interval){move_end(rw, op, low), move_end(rw, op, high)};
  for (size_t i = 0; i < places.count; i++)
    if (bounds_of(e, places.at[i])) x = interval_if_known(rw, x, bounds_of(e, places.at[i]), 1);
  set_bounds(e, ir_result(op), x);
  return true;
}

// Structured ops

static ir_value *count_terms(rewriter *rw, const ir_op *op, const ir_type *f64) {
  double each_trip = 0;
  IR_WALK (inner, op)
    each_trip +=
        ir_is(inner, IR_ARITH_ADDF) || ir_is(inner, IR_ARITH_SUBF) || ir_is(inner, IR_MATH_FMA);
  ir_value *terms = arith_float(rw, f64, each_trip);
  for (size_t loop = 0; loop < linalg_loop_count(op); loop++) {
    if (!loop_set_has(linalg_reducing_loops(op), loop)) continue;
    ir_value *trips =
        arith_cast(rw, IR_ARITH_INDEX_CAST, sym_build(rw, linalg_extent(rw->ctx, op, loop)),
                   ir_type_int(rw->ctx, 64));
    terms = arith_binary(rw, IR_ARITH_MULF, terms, arith_cast(rw, IR_ARITH_SITOFP, trips, f64));
  }
  return arith_binary(rw, IR_ARITH_ADDF, terms, arith_float(rw, f64, SPARE_ROUNDINGS));
}

// With n terms and the unit u, the share is n u / (1 + n u): a sum that has stalled loses no more
// than its terms.
static slack slack_of(const encloser *e, const ir_op *op, dtype type) {
  rewriter *rw = e->rw;
  const ir_type *f64 = ir_type_float(rw->ctx, DTYPE_F64);
  double unit = interval_unit(e->kind == ENCLOSE_WIDENED ? f64->scalar : type);
  ir_value *terms = count_terms(rw, op, f64);
  ir_value *lost = arith_binary(rw, IR_ARITH_MULF, terms, arith_float(rw, f64, unit));
  ir_value *whole = arith_binary(rw, IR_ARITH_ADDF, lost, arith_float(rw, f64, 1));
  return (slack){
      arith_binary(rw, IR_ARITH_DIVF, lost, whole),
      arith_binary(rw, IR_ARITH_MULF, terms, arith_float(rw, f64, interval_underflow(type)))};
}

// For each init: the slack of its sum, or NULL if it is none. Any other reduction is bounded in its
// own order, which for a product or an extremum holds in every order.
static const slack **find_sums(const encloser *e, const ir_op *op) {
  arena *scratch = e->rw->scratch;
  ir_values inits = linalg_inits(op);
  const slack **sums = ARENA_ARRAY(scratch, const slack *, inits.count);
  reduction_analysis analysis;
  if (!combiner_analyze(e->rw->ctx, op, &analysis)) return sums;
  for (size_t i = 0; i < inits.count; i++) {
    if (analysis.results.at[i].merge != IR_ARITH_ADDF) continue;
    slack sum = slack_of(e, op, inits.at[i]->type->scalar);
    sums[i] = arena_copy(scratch, &sum, 1, sizeof sum);
  }
  return sums;
}

// A copy of a structured op in which an operand that has bounds is followed by their two ends.
typedef struct {
  ir_values operands;
  ir_maps maps;
  int_span places; // Of the original's operands.
  size_t inputs;
} tripled;

static tripled triple_operands(const encloser *e, const ir_op *op, const slack **sums) {
  rewriter *rw = e->rw;
  size_t inputs = linalg_inputs(op).count;
  tripled t = {0};
  for (size_t i = 0; i < op->operands.count; i++) {
    ir_value *operand = ir_operand(op, i);
    VEC_PUSH(rw->scratch, t.places, (int64_t)t.operands.count);
    VEC_PUSH(rw->scratch, t.operands, operand);
    if (i >= inputs || bounds_of(e, operand)) {
      interval x = i >= inputs && linalg_overwrites(op, i)
                       ? (interval){empty_end(rw, operand), empty_end(rw, operand)}
                       : whole_bounds(e, operand, i < inputs ? NULL : sums[i - inputs]);
      VEC_APPEND(rw->scratch, t.operands, VALUES(x.low, x.high));
    }
    while (t.maps.count < t.operands.count) VEC_PUSH(rw->scratch, t.maps, linalg_map(op, i));
    if (i < inputs) t.inputs = t.operands.count;
  }
  return t;
}

// Returns the arguments of the copy's body that stand for the original's.
static ir_values bind_arguments(encloser *e, const ir_op *op, const tripled *t, const ir_op *copy,
                                const slack **sums) {
  size_t inputs = linalg_inputs(op).count;
  ir_values own = VEC_NEW(e->rw->scratch, ir_values, op->operands.count);
  for (size_t i = 0; i < own.count; i++) {
    ir_value **args = ir_body(copy)->args.at + t->places.at[i];
    own.at[i] = args[0];
    if (i >= inputs || bounds_of(e, ir_operand(op, i)))
      set_bounds(e, args[0], (interval){args[1], args[2]});
    if (i >= inputs && sums[i - inputs])
      ptr_map_put(e->rw->scratch, &e->sums, args[0], sums[i - inputs]);
    if (ptr_map_get(&e->varying, ir_operand(op, i))) mark_varying(e, VALUES(args[0]));
  }
  return own;
}

static bool enclose_block(encloser *e, const ir_block *block);

// Follows each operand of the terminator with its bounds, or replaces it by them.
static void yield_bounds(const encloser *e, ir_op *terminator, bool keeps) {
  rewriter *rw = e->rw;
  ir_values values = {0};
  rewriter_before(rw, terminator);
  for (size_t i = 0; i < terminator->operands.count; i++) {
    interval x = whole_bounds(e, ir_operand(terminator, i), NULL);
    if (keeps) VEC_PUSH(rw->scratch, values, ir_operand(terminator, i));
    VEC_APPEND(rw->scratch, values, VALUES(x.low, x.high));
  }
  rewriter_set_operands(rw, terminator, values);
}

static bool enclose_structured(encloser *e, ir_op *op) {
  rewriter *rw = e->rw;
  const slack **sums = find_sums(e, op);
  tripled t = triple_operands(e, op, sums);
  ir_op *copy = linalg_generic(rw, SPAN_PART(t.operands, 0, t.inputs),
                               SPAN_PART(t.operands, t.inputs, t.operands.count - t.inputs), t.maps,
                               linalg_declared_reductions(op));
  rewriter_at_end(rw, ir_body(copy));
  linalg_yield(rw, rewriter_inline_body(rw, ir_body(op), bind_arguments(e, op, &t, copy, sums)));
  if (!enclose_block(e, ir_body(copy))) return false;
  yield_bounds(e, ir_body(copy)->last, true);
  for (size_t i = 0; i < op->results.count; i++) {
    ir_value **results = copy->results.at + 3 * i;
    set_bounds(e, results[0], (interval){results[1], results[2]});
    if (ptr_map_get(&e->varying, op->results.at[i])) mark_varying(e, VALUES(results[0]));
    rewriter_replace_uses(rw, op->results.at[i], results[0]);
  }
  rewriter_erase_op(rw, op);
  return true;
}

// Blocks

static bool only_looks(const ir_op *op) {
  ir_op_kind kind = ir_kind(op);
  return kind == IR_TENSOR_DIM || kind == IR_TENSOR_RANK || kind == IR_CF_ASSERT ||
         (kind >= IR_CHECK_EXPECT_TRUE && kind <= IR_CHECK_EXPECT_ALMOST_EQ);
}

static bool enclose_op(encloser *e, ir_op *op) {
  if (only_looks(op)) return true;
  if (any_is_in(&e->varying, ir_op_inputs(e->rw->ctx, op))) mark_varying(e, op->results);
  if (!may_differ(e, op)) return true;
  if (!op->results.count) return false;
  rewriter_after(e->rw, op);
  if (linalg_is_structured(op)) return enclose_structured(e, op);
  if (moved_operands(op)) return enclose_move(e, op);
  if (!ir_has_trait(op, IR_TRAIT_ELEMENTWISE) || !ir_is_scalar(ir_result(op)->type)) return false;
  enclose_elementwise(e, op);
  return true;
}

static bool enclose_block(encloser *e, const ir_block *block) {
  for (ir_op *op = block->first, *next; op != block->last; op = next) {
    next = op->next;
    if (!enclose_op(e, op)) return false;
  }
  return true;
}

bool enclose(rewriter *rw, ir_op *func, enclose_kind kind) {
  ir_types results = func_type(func)->results;
  for (size_t i = 0; i < results.count; i++)
    if (!ir_is_tensor(results.at[i]) && !ir_is_scalar(results.at[i])) return false;
  encloser e = {rw, kind};
  decompose_all(rw, func);
  mark_varying(&e, ir_body(func)->args);
  if (!enclose_block(&e, ir_body(func))) return false;
  yield_bounds(&e, ir_body(func)->last, false);
  func_update_type(rw, func);
  return true;
}
