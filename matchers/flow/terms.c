// terms.c: turns values into terms, by stepping back until something is computed.
// A term starts as a value and its axes; each step rewrites the two in place.
#include "core/ops/arith.h"
#include "matchers/combiner.h"
#include "matchers/contraction.h"
#include "matchers/flow/internal.h"

#include <math.h>

enum { MAX_ORDERS = 24, AXES_DEPTH = 6 };

bool flow_take_step(flow *f) { return ++f->steps < FLOW_MAX_STEPS; }
bool flow_is_spent(const flow *f) { return f->steps >= FLOW_MAX_STEPS; }

// Structured ops.

static size_t init_position(const ir_value *result) {
  return linalg_inputs(result->op).count + result->index;
}

static bool is_zero(const affine_expr *expr) {
  return expr->kind == AFFINE_CONSTANT && expr->value == 0;
}

// The axis of each loop that the result's map names. False if the map cannot be inverted.
static bool loops_of_element(flow *f, const term *t, int_span *loops) {
  const ir_map *map = linalg_map(t->value->op, init_position(t->value));
  *loops = flow_no_axes(f, map->dims);
  for (size_t dim = 0; dim < map->results.count; dim++) {
    int64_t loop = ir_map_dim_at(map, dim);
    if (loop >= 0 && ir_map_find_dim(map, (size_t)loop) == (int64_t)dim)
      loops->at[loop] = t->at.at[dim];
    else if (!is_zero(map->results.at[dim]) || t->at.at[dim])
      return false;
  }
  return true;
}

// The loops that do not index a result; if `sized`, only those that can have other than one trip.
static loop_set reduced_loops(flow *f, const ir_value *result, bool sized) {
  const ir_op *op = result->op;
  loop_set kept = loops_used_by(linalg_map(op, init_position(result))), reduced = 0;
  for (size_t loop = 0; loop < linalg_loop_count(op); loop++)
    if (!loop_set_has(kept, loop) && !(sized && sym_is(linalg_extent(f->ctx, op, loop), 1)))
      reduced |= loop_bit(loop);
  return reduced;
}

static ir_value *yielded(const ir_value *result) {
  return ir_operand(ir_body(result->op)->last, result->index);
}

// What a reduction adds or compares on each trip, or the `math.fma` that adds a product. Sets `*op`
// to the kind of reduction. NULL if it is of no kind that terms have.
static ir_value *accumulated(flow *f, const ir_value *result, ir_op_kind *op) {
  const ir_value *accumulator = ir_body(result->op)->args.at[init_position(result)];
  const ir_op *last = yielded(result)->op;
  reduction_analysis analysis = {0};
  if (!last || !ir_holds_floats(result->type) || !combiner_analyze(f->ctx, result->op, &analysis))
    return NULL;
  const combiner *c = &analysis.results.at[result->index];
  *op = c->kind == COMBINER_MAX ? IR_ARITH_MAXIMUMF : IR_ARITH_ADDF;
  if (c->kind == COMBINER_MAX) return c->element;
  if (c->kind != COMBINER_ADD) return NULL;
  if (ir_is(last, IR_MATH_FMA)) return ir_operand(last, 2) == accumulator ? ir_result(last) : NULL;
  if (!ir_is(last, IR_ARITH_ADDF)) return NULL;
  if (ir_operand(last, 0) == accumulator) return ir_operand(last, 1);
  return ir_operand(last, 1) == accumulator ? ir_operand(last, 0) : NULL;
}

static bool reduces(flow *f, const ir_value *result) {
  return reduced_loops(f, result, !linalg_reads(result->op, init_position(result))) != 0;
}

static bool step_into_body(flow *f, term *t) {
  int_span loops;
  if (!loops_of_element(f, t, &loops)) return false;
  if (reduces(f, t->value)) {
    if (!accumulated(f, t->value, &t->op)) return false;
    t->kind = TERM_REDUCE;
    t->owner = t->value->op;
    return false;
  }
  t->owner = t->value->op;
  t->value = yielded(t->value);
  t->at = loops;
  return true;
}

static void leave_body(flow *f, term *t, ir_value *value, int_span at) {
  if (t->owner) VEC_PUSH(f->ctx->scratch, t->via, t->owner);
  t->owner = NULL;
  t->value = value;
  t->at = at;
}

static bool step_to_operand(flow *f, term *t) {
  size_t operand = t->value->index;
  ir_value *result = ir_tied_result(t->owner, operand);
  if (result && reduces(f, result)) return false; // An accumulator.
  const ir_map *map = linalg_map(t->owner, operand);
  int_span at = flow_no_axes(f, map->results.count);
  for (size_t dim = 0; dim < at.count; dim++) {
    int64_t loop = ir_map_dim_at(map, dim);
    if (loop < 0 && !is_zero(map->results.at[dim])) return false;
    at.at[dim] = loop < 0 ? 0 : t->at.at[loop];
  }
  leave_body(f, t, ir_operand(t->owner, operand), at);
  return true;
}

// Broadcasts at run time.

// Whether the op reads `source` at its own position, or at the last one before that.
static bool stretches(const ir_op *op, const ir_value *source) {
  if (!linalg_is_structured(op) || op->operands.count != 1 ||
      !ir_map_is_identity(linalg_map(op, 0)))
    return false;
  const ir_op *read = yielded(ir_result(op))->op;
  if (!ir_is(read, IR_TENSOR_EXTRACT) || ir_operand(read, 0) != source) return false;
  for (size_t dim = 0; dim < ir_rank(source); dim++) {
    const ir_op *index = ir_operand(read, dim + 1)->op;
    if (ir_is(index, IR_ARITH_MINSI)) index = ir_operand(index, 0)->op;
    if (!ir_is(index, IR_LINALG_INDEX) || ir_op_int(index, "dim") != (int64_t)dim) return false;
  }
  return true;
}

static ir_value *branch_result(const ir_value *result, size_t side) {
  ir_value *value = ir_operand(result->op->regions.at[side]->last, result->index);
  return ir_is(value->op, IR_TENSOR_CAST) ? ir_operand(value->op, 0) : value;
}

// ONNX repeats a dimension whose size turns out to be 1, and else takes the tensor as it is.
static bool step_through_branch(const flow *f, term *t) {
  ir_value *source = branch_result(t->value, 0);
  if (f->keeps_branches || !stretches(branch_result(t->value, 1)->op, source)) return false;
  t->value = source;
  return true;
}

// Steps. Each returns false when the term is finished.

static bool step_from_tensor(flow *f, term *t) {
  t->tensor = t->value;
  t->at = VEC_COPY(f->ctx->scratch, t->at);
  for (size_t dim = 0; dim < t->at.count; dim++)
    if (t->value->type->shape.at[dim] == 1) t->at.at[dim] = 0;
  ir_op *op = t->value->op;
  if (linalg_is_structured(op)) return step_into_body(f, t);
  switch (op ? ir_kind(op) : IR_OTHER) {
  case IR_TENSOR_EXPAND_SHAPE:
  case IR_TENSOR_COLLAPSE_SHAPE: return flow_step_through_reshape(f, t);
  case IR_SCF_IF: return step_through_branch(f, t);
  case IR_TENSOR_CAST: t->value = ir_operand(op, 0); return true;
  case IR_TENSOR_FROM_ELEMENTS:
  case IR_TENSOR_SPLAT:
    if (ir_is(op, IR_TENSOR_FROM_ELEMENTS) && op->operands.count != 1) return false;
    leave_body(f, t, ir_operand(op, 0), flow_no_axes(f, 0));
    return true;
  case IR_LINALG_SOFTMAX:
    t->kind = TERM_SOFTMAX;
    t->owner = op;
    return false;
  default: return false;
  }
}

static bool step_from_scalar(flow *f, term *t) {
  ir_op *op = t->value->op;
  if (t->owner && ir_value_block(t->value) != ir_body(t->owner))
    leave_body(f, t, t->value, flow_no_axes(f, 0));
  if (!op) return t->owner && step_to_operand(f, t);
  if (ir_is(op, IR_ARITH_EXTF) || (ir_is(op, IR_ARITH_TRUNCF) && !f->keeps_roundings)) {
    t->value = ir_operand(op, 0);
    return true;
  }
  if (ir_is(op, IR_TENSOR_EXTRACT) && ir_shape_count(ir_operand(op, 0)->type->shape) == 1) {
    leave_body(f, t, ir_operand(op, 0), flow_no_axes(f, ir_rank(ir_operand(op, 0))));
    return true;
  }
  if (ir_is(op, IR_LINALG_INDEX) && t->owner) {
    t->kind = TERM_INDEX;
    t->at = SPAN_PART(t->at, (size_t)ir_op_int(op, "dim"), 1);
  } else if (ir_has_trait(op, IR_TRAIT_ELEMENTWISE) && op->results.count == 1 &&
             op->operands.count <= COUNT_OF(t->operands)) {
    t->kind = TERM_APPLY;
    t->op = ir_is(op, IR_MATH_FMA) ? IR_ARITH_ADDF : ir_kind(op);
  }
  return false;
}

static term *new_term(flow *f, term *parent, ir_value *value, ir_op *owner, int_span at) {
  term *t = ARENA_NEW(f->ctx->scratch, term);
  *t = (term){.value = value, .at = at, .owner = owner, .parent = parent};
  VEC_PUSH(f->ctx->scratch, f->all, t);
  return t;
}

static term *resolve(flow *f, term *parent, ir_value *value, ir_op *owner, int_span at) {
  term *t = new_term(f, parent, value, owner, at);
  for (bool more = true; more && flow_take_step(f);) {
    uint64_t bits = 0;
    if (arith_constant_bits(t->value, &bits)) {
      leave_body(f, t, t->value, flow_no_axes(f, 0));
      t->kind = TERM_CONSTANT;
      break;
    }
    if (ir_is_tensor(t->value->type))
      more = step_from_tensor(f, t);
    else
      more = ir_is_scalar(t->value->type) && step_from_scalar(f, t);
  }
  return t;
}

// The product within a `math.fma`.
static term *fused_product(flow *f, term *parent, ir_value *fma, int_span at) {
  term *t = new_term(f, parent, fma, parent->owner, at);
  t->kind = TERM_APPLY;
  t->op = IR_ARITH_MULF;
  return t;
}

size_t flow_operand_count(const term *t) {
  if (t->kind != TERM_APPLY) return t->kind == TERM_SOFTMAX;
  return ir_is(t->value->op, IR_MATH_FMA) ? 2 : t->value->op->operands.count;
}

term *flow_written_operand(flow *f, term *t, size_t i) {
  assert(i < flow_operand_count(t));
  if (t->operands[i]) return t->operands[i];
  const ir_op *op = t->value->op;
  bool is_fused_sum = ir_is(op, IR_MATH_FMA) && t->op == IR_ARITH_ADDF;
  if (is_fused_sum && i == 0)
    t->operands[i] = fused_product(f, t, t->value, t->at);
  else
    t->operands[i] = resolve(f, t, ir_operand(op, is_fused_sum ? 2 : i),
                             t->kind == TERM_APPLY ? t->owner : NULL, t->at);
  return t->operands[i];
}

// The operand that a neutral op passes on, or NULL. JAX guards maxima and variances with these.
static term *passed_operand(flow *f, term *t) {
  double condition = 0;
  if (term_applies(t, IR_ARITH_SELECT) && flow_number(f, flow_written_operand(f, t, 0), &condition))
    return flow_written_operand(f, t, condition != 0 ? 1 : 2);
  for (size_t i = 0; term_is_maximum(t) && i < 2; i++)
    if (flow_is_number(f, flow_written_operand(f, t, i), -INFINITY))
      return flow_written_operand(f, t, 1 - i);
  return NULL;
}

term *flow_operand(flow *f, term *t, size_t i) {
  term *operand = flow_written_operand(f, t, i);
  for (term *passed = passed_operand(f, operand); passed; passed = passed_operand(f, operand)) {
    operand->is_neutral = true;
    operand = passed;
  }
  return operand;
}

term *flow_tensor(flow *f, ir_value *tensor) {
  int_span at = flow_no_axes(f, ir_rank(tensor));
  for (size_t dim = 0; dim < at.count; dim++) at.at[dim] = flow_new_axis(f);
  return resolve(f, NULL, tensor, NULL, at);
}

term *flow_root(flow *f, ir_op *op) {
  bool computes = linalg_is_structured(op) || ir_is(op, IR_LINALG_SOFTMAX);
  if (!computes || !op->results.count || !ir_holds_floats(ir_result(op)->type)) return NULL;
  term *t = flow_tensor(f, ir_result(op));
  return t->owner == op ? t : NULL;
}

static axis_set axes_within(flow *f, term *t, unsigned depth) {
  if (t->kind != TERM_APPLY || !depth || !flow_take_step(f)) return axis_set_of(t->at);
  axis_set axes = 0;
  for (size_t i = 0; i < flow_operand_count(t); i++)
    axes |= axes_within(f, flow_written_operand(f, t, i), depth - 1);
  // An operand behind a reshape has other names for the term's own axes.
  return axis_set_of(t->at) & flow_related(f, axes);
}

axis_set flow_axes(flow *f, term *t) { return axes_within(f, t, AXES_DEPTH); }

// Reductions.

syms flow_extents(flow *f, const term *reduce) {
  syms extents = {0};
  loop_set reduced = reduced_loops(f, reduce->value, true);
  for (size_t loop = 0; loop < MAX_LOOPS; loop++)
    if (loop_set_has(reduced, loop))
      VEC_PUSH(f->ctx->scratch, extents, linalg_extent(f->ctx, reduce->owner, loop));
  return extents;
}

axis_set flow_fresh_axes(flow *f, const term *reduce) {
  axis_set axes = 0;
  for (size_t count = flow_extents(f, reduce).count; count; count--)
    axes |= axis_bit(flow_new_axis(f));
  return axes;
}

term *flow_init(flow *f, term *reduce) {
  ir_value *init = ir_operand(reduce->owner, init_position(reduce->value));
  return resolve(f, reduce, init, NULL, reduce->at);
}

// Takes the `n`th axis out of a set.
static int64_t take_axis(axis_set *axes, size_t n) {
  axis_set rest = *axes;
  while (n--) rest &= rest - 1;
  int64_t axis = __builtin_ctzll(rest);
  *axes &= ~axis_bit(axis);
  return axis;
}

term *flow_element(flow *f, term *reduce, axis_set axes, size_t order) {
  loop_set reduced = reduced_loops(f, reduce->value, true);
  size_t left = (size_t)__builtin_popcountll(axes);
  int_span loops;
  if (left != (size_t)__builtin_popcount(reduced) || order >= MAX_ORDERS ||
      !loops_of_element(f, reduce, &loops))
    return NULL;
  // `order` is read as a number whose digits choose among the axes that are left.
  for (size_t loop = 0; left; loop++) {
    if (!loop_set_has(reduced, loop)) continue;
    loops.at[loop] = take_axis(&axes, order % left);
    order /= left--;
  }
  if (order) return NULL;
  reduce->loops = loops;
  ir_op_kind op = IR_OTHER;
  ir_value *element = accumulated(f, reduce->value, &op);
  if (element == yielded(reduce->value)) return fused_product(f, reduce, element, loops);
  return resolve(f, reduce, element, reduce->owner, loops);
}
