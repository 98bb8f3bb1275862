// prepare.c: rewrites on tensors that keep the results and make for better buffers.
// Afterwards each `tensor.empty` has one user and stands right before it, a trip of an `scf.forall`
// reads its shared tensors only where it writes them, and a chain of updates that ends up in a
// slice is offered that slice to start from. Each search is cut off after LONGEST_CHAIN ops.
#include "transform/buffer/plan.h"

#include "core/analysis/bounds.h"
#include "core/ops/arith.h"
#include "core/ops/tensor.h"
#include "transform/buffer/access.h"

enum { LONGEST_CHAIN = 256 };

void buffer_replace_operand(rewriter *rw, ir_op *op, size_t operand, ir_value *value) {
  ir_op *old = ir_operand(op, operand)->op;
  rewriter_set_operand(rw, op, operand, value);
  while (old && ir_op_is_unused(old)) {
    ir_op *source = NULL;
    if (ir_has_trait(old, IR_TRAIT_VIEW) || ir_is(old, IR_TENSOR_EXTRACT_SLICE))
      source = ir_operand(old, 0)->op;
    else if (ir_is(old, IR_LINALG_FILL))
      source = ir_operand(old, 1)->op;
    else if (!ir_is(old, IR_TENSOR_EMPTY) && !ir_is(old, IR_ARITH_CONSTANT))
      return;
    rewriter_erase_op(rw, old);
    old = source;
  }
}

void buffer_remove_operand(rewriter *rw, ir_op *op, size_t index) {
  ir_values kept = VEC_COPY(rw->scratch, SPAN_PART(op->operands, 0, index));
  VEC_APPEND(rw->scratch, kept, SPAN_PART(op->operands, index + 1, op->operands.count - index - 1));
  rewriter_set_operands(rw, op, kept);
}

// Single elements

static void check_indices(rewriter *rw, ir_op *op, size_t operand) {
  ir_context *ctx = rw->ctx;
  ir_value *tensor = ir_operand(op, operand);
  rewriter_before(rw, op);
  for (size_t dim = 0; dim < ir_rank(tensor); dim++) {
    ir_value *index = ir_operand(op, operand + 1 + dim);
    const sym *position = sym_of(ctx, index), *extent = sym_extent(ctx, tensor, dim);
    if (bounds_prove_le(ctx, sym_int(ctx, 0), position) && bounds_prove_lt(ctx, position, extent))
      continue;
    cf_assert_compare(
        rw, CMPI_ULT, index, sym_build(rw, extent),
        arena_format(rw->scratch, "index {0} is out of range for dimension %zu of size {1}", dim));
  }
}

// Empty tensors

static bool is_undefined(const ir_value *value) {
  for (int i = 0; i < LONGEST_CHAIN && ir_has_trait(value->op, IR_TRAIT_VIEW); i++)
    value = ir_operand(value->op, 0);
  return ir_is(value->op, IR_TENSOR_EMPTY);
}

// The outermost `scf.if` around `user` whose branches all make a result of `empty`, or NULL.
static ir_op *branches_sharing(const ir_value *empty, const ir_op *user) {
  ir_op *found = NULL;
  for (ir_op *op = ir_parent(user); ir_is(op, IR_SCF_IF); op = ir_parent(op))
    for (size_t i = 0; i < op->results.count; i++)
      if (ir_is_tensor(op->results.at[i]->type) && same_shape_source(op->results.at[i]) == empty)
        found = op;
  return found;
}

// Gives each user an empty tensor of its own, so that none takes memory before it is needed.
// Branches share one, so that their result is in the same buffer whichever runs.
static void split_empty(rewriter *rw, ir_op *op) {
  ir_value *empty = ir_result(op);
  tensor_bypass_dims(rw, empty);
  if (ir_is(op, IR_TENSOR_EMPTY) && ir_has_one_use(empty) && empty->uses->user == op->next) return;
  ir_ops users = ir_users(rw->ctx, empty);
  for (size_t i = 0; i < users.count; i++) {
    ir_op *user = users.at[i];
    if (ir_is(user, IR_TENSOR_EXTRACT_SLICE)) continue; // Its own turn will come.
    ir_op *branches = branches_sharing(empty, user);
    if (branches) {
      rewriter_before(rw, branches);
      rewriter_replace_uses_in(rw, empty, tensor_empty_of_same_type(rw, empty), branches);
      continue;
    }
    rewriter_before(rw, ir_is(user, IR_TENSOR_PARALLEL_INSERT_SLICE) ? ir_parent(user) : user);
    for (size_t j = 0; j < user->operands.count; j++)
      if (ir_operand(user, j) == empty)
        buffer_replace_operand(rw, user, j, tensor_empty_of_same_type(rw, empty));
  }
  rewriter_erase_if_dead(rw, op);
}

// Loops

static bool stays_in_own_tile(ir_context *ctx, const ir_op *user, size_t operand, ir_ops inserts) {
  if (ir_is(user, IR_TENSOR_DIM)) return true;
  if (ir_is(user, IR_TENSOR_PARALLEL_INSERT_SLICE) && operand == 1) return true;
  slice box;
  bool has_box = access_box(ctx, user, operand, &box) && !ir_tied_result(user, operand);
  if (!has_box) box = slice_all(ctx, ir_operand(user, operand));
  for (size_t i = 0; i < inserts.count; i++)
    if (access_box_within(ctx, box, slice_of(ctx, inserts.at[i]))) return true;
  return false;
}

// Other trips write the rest of a shared tensor at the same time, so reads of it go to the init.
// Returns whether any trip writes the tensor.
static bool isolate_trips(rewriter *rw, ir_op *forall, size_t position) {
  ir_value *shared = loop_carried(forall).at[position];
  ir_ops inserts = {0};
  IR_FOR_OPS (insert, ir_body(ir_body(forall)->last))
    if (slice_whole(insert) == shared) VEC_PUSH(rw->scratch, inserts, insert);
  for (ir_use *use = shared->uses, *next; use; use = next) {
    next = use->next;
    if (!stays_in_own_tile(rw->ctx, use->user, use->index, inserts))
      rewriter_set_operand(rw, use->user, use->index, loop_inits(forall).at[position]);
  }
  return inserts.count;
}

static void prepare_loop(rewriter *rw, ir_op *loop) {
  for (size_t i = loop->results.count; i-- > 0;) {
    ir_value *carried = loop_carried(loop).at[i];
    if (!ir_is_tensor(carried->type)) continue;
    if (ir_is(loop, IR_SCF_FOR) ? ir_operand(ir_body(loop)->last, i) != carried
                                : isolate_trips(rw, loop, i))
      continue;
    rewriter_replace_uses(rw, loop->results.at[i], loop_inits(loop).at[i]);
    loop_remove_carried(rw, loop, i);
  }
}

// A tensor that goes round unchanged needs no buffer of its own.
static void prepare_while(rewriter *rw, ir_op *op) {
  ir_block *before = op->regions.at[0], *after = op->regions.at[1];
  for (size_t i = op->operands.count; i-- > 0;) {
    ir_value *init = ir_operand(op, i), *next = ir_operand(after->last, i);
    if (!ir_is_tensor(init->type) || next->block != after ||
        ir_operand(before->last, next->index + 1) != before->args.at[i])
      continue;
    buffer_remove_operand(rw, op, i);
    buffer_remove_operand(rw, after->last, i);
    buffer_remove_operand(rw, before->last, next->index + 1);
    ir_values gone = VALUES(before->args.at[i], op->results.at[next->index], next);
    for (size_t j = 0; j < gone.count; j++) {
      rewriter_replace_uses(rw, gone.at[j], init);
      rewriter_erase_value(rw, gone.at[j]);
    }
  }
}

// Destinations

// A value as the end of a series of updates.
typedef struct {
  const ir_value *origin;
  const ir_use *start; // The last update in the block that could have any init, or NULL.
} chain;

static chain chain_to(ir_context *ctx, const ir_value *end, const ir_block *block) {
  chain c = {end};
  const ir_use *use;
  for (int i = 0; i < LONGEST_CHAIN && (use = access_updated_from(c.origin)); i++) {
    c.origin = access_used(use);
    if (!c.start && use->user->block == block &&
        (ir_is(c.origin->op, IR_TENSOR_EMPTY) || !access_reads(ctx, use->user, use->index)))
      c.start = use;
  }
  if (!ir_has_one_use(end) || is_undefined(end)) c.start = NULL;
  return c;
}

static bool sym_is_ready(const sym *s, const ir_op *op) {
  for (size_t i = 0; i < s->terms.count; i++) {
    sym_atom atom = s->terms.at[i].atom;
    if (atom.kind == SYM_QUOTIENT ? !sym_is_ready(atom.dividend, op)
                                  : !ir_dominates(atom.value, op))
      return false;
  }
  return true;
}

static bool syms_are_ready(syms list, const ir_op *op) {
  for (size_t i = 0; i < list.count; i++)
    if (!sym_is_ready(list.at[i], op)) return false;
  return true;
}

static ir_value *build_offer(buffer_plan *plan, ir_value *place, const ir_type *type) {
  ir_value *offered = rewriter_build_value(plan->rw, IR_TENSOR_CAST, type, VALUES(place));
  plan_mark(plan, &plan->offers, offered);
  return offered;
}

static ir_value *place_at(buffer_plan *plan, const ir_op *slicer, ir_op *start, int *budget);

// Makes an empty tensor or an offer again, at the insertion point in front of `start`; or NULL.
static ir_value *make_earlier(buffer_plan *plan, ir_value *value, ir_op *start, int *budget) {
  rewriter *rw = plan->rw;
  ir_value *early = NULL;
  if (ir_is(value->op, IR_TENSOR_EMPTY)) {
    if (syms_are_ready(sym_shape(rw->ctx, value), start))
      early = tensor_empty_of_same_type(rw, value);
  } else if (ptr_map_get(&plan->offers, value)) {
    ir_value *source = ir_operand(value->op, 0);
    if (!ir_dominates(source, start))
      source = source->op ? place_at(plan, source->op, start, budget) : NULL;
    if (source) early = build_offer(plan, source, value->type);
  }
  while (early && value->uses)
    buffer_replace_operand(rw, value->uses->user, value->uses->index, early);
  return early;
}

// The box of a slice op, taken from its tensor as that is at `start`. NULL unless nothing is put
// into the box between the two places.
static ir_value *place_at(buffer_plan *plan, const ir_op *slicer, ir_op *start, int *budget) {
  ir_context *ctx = plan->rw->ctx;
  slice box = slice_of(ctx, slicer);
  ir_value *whole = slice_whole(slicer);
  // A check between the two places may be what keeps the box inside the tensor.
  if (--*budget < 0 || !syms_are_ready(box.offsets, start) || !syms_are_ready(box.sizes, start) ||
      !slice_has_unit_strides(box) || !access_box_within(ctx, box, slice_all(ctx, whole)))
    return NULL;
  for (; ir_is(whole->op, IR_TENSOR_INSERT_SLICE) && !ir_dominates(whole, start);
       whole = slice_whole(whole->op))
    if (--*budget < 0 || !slices_disjoint(ctx, box, slice_of(ctx, whole->op))) return NULL;
  if (!ir_dominates(whole, start)) whole = make_earlier(plan, whole, start, budget);
  return whole ? slice_extract_dims(plan->rw, whole, box, slice_kept_dims(ctx, slicer)) : NULL;
}

static void offer(buffer_plan *plan, const ir_use *start, ir_value *place) {
  const ir_type *type = ir_operand(start->user, start->index)->type;
  buffer_replace_operand(plan->rw, start->user, start->index, build_offer(plan, place, type));
}

static void offer_slice(buffer_plan *plan, ir_op *insert) {
  const ir_block *block = (insert->results.count ? insert : ir_parent(insert))->block;
  ir_context *ctx = plan->rw->ctx;
  chain c = chain_to(ctx, slice_part(insert), block);
  const ir_op *first = c.origin->op;
  if (ir_is(first, IR_TENSOR_EXTRACT_SLICE) && slice_whole(first) == slice_whole(insert) &&
      slice_equal(slice_of(ctx, first), slice_of(ctx, insert))) {
    if (first->block == insert->block) ptr_map_put(ctx->scratch, &plan->put_back, first, insert);
    return;
  }
  const ir_use *start = c.start;
  if (!start) return;
  rewriter_before(plan->rw, start->user);
  ir_value *place = place_at(plan, insert, start->user, &(int){LONGEST_CHAIN});
  if (place) offer(plan, start, place);
}

// The next value of a carried tensor may as well be computed over the last.
static void offer_carried(buffer_plan *plan, ir_op *loop) {
  rewriter *rw = plan->rw;
  for (size_t i = 0; i < loop->results.count; i++) {
    ir_value *carried = loop_carried(loop).at[i];
    if (!ir_is_tensor(carried->type) || !access_keeps_shape(rw->ctx, loop, i)) continue;
    chain c = chain_to(rw->ctx, ir_operand(ir_body(loop)->last, i), ir_body(loop));
    if (!c.start || c.origin->block == ir_body(loop)) continue;
    rewriter_before(rw, c.start->user);
    offer(plan, c.start, carried);
  }
}

void buffer_prepare(buffer_plan *plan) {
  rewriter *rw = plan->rw;
  ir_ops ops = ir_nested_ops(rw->ctx, plan->func);
  for (size_t i = 0; i < ops.count; i++) {
    ir_op *op = ops.at[i];
    if (ir_is(op, IR_TENSOR_EXTRACT)) check_indices(rw, op, 0);
    if (ir_is(op, IR_TENSOR_INSERT)) check_indices(rw, op, 1);
    if (ir_has_trait(op, IR_TRAIT_LOOP)) prepare_loop(rw, op);
    if (ir_is(op, IR_SCF_WHILE)) prepare_while(rw, op);
  }
  for (size_t i = 0; i < ops.count; i++) {
    ir_op *op = ops.at[i];
    bool is_whole_or_part = ir_is(op, IR_TENSOR_EMPTY) || ir_is(op, IR_TENSOR_EXTRACT_SLICE);
    if (is_whole_or_part && !op->erased && is_undefined(ir_result(op))) split_empty(rw, op);
  }
  // Backwards, so that the pieces of a piece see where that one is to go.
  for (size_t i = ops.count; i-- > 0;) {
    ir_op *op = ops.at[i];
    if (op->erased) continue;
    if (ir_is(op, IR_TENSOR_INSERT_SLICE) || ir_is(op, IR_TENSOR_PARALLEL_INSERT_SLICE))
      offer_slice(plan, op);
    if (ir_is(op, IR_SCF_YIELD) && ir_is(ir_parent(op), IR_SCF_FOR))
      offer_carried(plan, ir_parent(op));
  }
}
