// loops.c: builds single trips, cuts loops in two, and repeats their bodies.
#include "transform/loop/loops.h"

#include "core/analysis/bounds.h"

// What an `scf.forall.in_parallel` does, in order. `mapping` leads from its operands to the trip's.
static ir_values insert_tiles(rewriter *rw, const ir_op *loop, ir_values carried,
                              const int_span positions, ir_mapping *mapping) {
  ir_values results = VEC_COPY(rw->scratch, carried);
  size_t i = 0;
  IR_FOR_OPS (insert, ir_body(ir_body(loop)->last)) {
    ir_value **whole = &results.at[positions.at[i++]];
    ir_values operands = ir_mapped_all(rw->ctx, mapping, insert->operands);
    operands.at[1] = *whole;
    *whole = ir_result(rewriter_build(
        rw, &(ir_op_state){IR_TENSOR_INSERT_SLICE, .loc = insert->loc, .operands = operands,
                           .types = TYPES((*whole)->type), .attrs = insert->attrs->entries}));
  }
  return results;
}

static ir_values build_trip(rewriter *rw, ir_op *loop, ir_values ivs, ir_values carried,
                            bool moves) {
  ir_values args = VEC_COPY(rw->scratch, ivs);
  VEC_APPEND(rw->scratch, args, carried);
  int_span positions = {0};
  if (ir_is(loop, IR_SCF_FORALL))
    IR_FOR_OPS (insert, ir_body(ir_body(loop)->last))
      VEC_PUSH(rw->scratch, positions, (int64_t)(slice_whole(insert)->index - ivs.count));
  ir_mapping mapping = {0};
  ir_values yields = moves ? rewriter_inline_body(rw, ir_body(loop), args)
                           : rewriter_clone_body(rw, ir_body(loop), args, &mapping);
  return ir_is(loop, IR_SCF_FOR) ? yields : insert_tiles(rw, loop, carried, positions, &mapping);
}

ir_values loop_clone_trip(rewriter *rw, ir_op *loop, ir_values ivs, ir_values carried) {
  return build_trip(rw, loop, ivs, carried, false);
}

ir_values loop_inline_trip(rewriter *rw, ir_op *loop, ir_values ivs, ir_values carried) {
  return build_trip(rw, loop, ivs, carried, true);
}

ir_op *loop_split(rewriter *rw, ir_op *loop, size_t iv, const sym *end, const sym *resume) {
  loop_range range = loop_range_of(rw->ctx, loop, iv);
  rewriter_after(rw, loop);
  ir_op *rest = rewriter_clone(rw, loop, NULL);
  for (size_t i = 0; i < loop->results.count; i++) {
    rewriter_replace_uses(rw, loop->results.at[i], rest->results.at[i]);
    rewriter_set_operand(rw, rest, loop_first_init(rest) + i, loop->results.at[i]);
  }
  ir_values old = VEC_COPY(rw->scratch, loop->operands);
  loop_set_range(rw, rest, iv, (loop_range){resume, range.upper, range.step});
  loop_set_range(rw, loop, iv, (loop_range){range.lower, end, range.step});
  erase_dead_bookkeeping(rw, old);
  return rest;
}

// A loop that runs backwards must not resume below its start.
static ir_op *split_at(rewriter *rw, ir_op *loop, size_t iv, const sym *end) {
  loop_range range = loop_range_of(rw->ctx, loop, iv);
  rewriter_before(rw, loop);
  return loop_split(rw, loop, iv, end, sym_build_max(rw, range.lower, end));
}

ir_op *loop_peel_back(rewriter *rw, ir_op *loop, size_t iv) {
  ir_context *ctx = rw->ctx;
  loop_range range = loop_range_of(ctx, loop, iv);
  const sym *span = sym_sub(ctx, range.upper, range.lower);
  if (bounds_divisible(ctx, span, sym_static(range.step)) || bounds_prove_lt(ctx, span, range.step))
    return NULL;
  rewriter_before(rw, loop);
  return split_at(rw, loop, iv, loop_build_whole_end(rw, range));
}

// Splits off the trips that do not fill a group, and multiplies the step by `count`.
static ir_op *group_trips(rewriter *rw, ir_op *loop, int64_t count) {
  ir_context *ctx = rw->ctx;
  loop_range range = loop_range_of(ctx, loop, 0);
  rewriter_before(rw, loop);
  const sym *span = sym_sub(ctx, range.upper, range.lower),
            *step = sym_scale(ctx, range.step, count);
  const sym *trips =
      sym_build_quotient(rw, sym_plus(ctx, sym_add(ctx, span, range.step), -1), range.step);
  ir_op *rest = NULL;
  if (!bounds_divisible(ctx, trips, count) && !bounds_divisible(ctx, span, sym_static(step))) {
    const sym *grouped = sym_build_product(rw, sym_floordiv(ctx, trips, count), step);
    rest = split_at(rw, loop, 0, sym_add(ctx, range.lower, grouped));
  }
  range = loop_range_of(ctx, loop, 0);
  ir_values old = VEC_COPY(rw->scratch, loop->operands);
  loop_set_range(rw, loop, 0, (loop_range){range.lower, range.upper, step});
  erase_dead_bookkeeping(rw, old);
  return rest;
}

// The body stays as the first trip of each group, and a spare copy is the pattern for the others.
ir_op *loop_unroll_by(rewriter *rw, ir_op *loop, int64_t count) {
  ir_context *ctx = rw->ctx;
  loop_make_room(rw, loop, count);
  const sym *step = loop_range_of(ctx, loop, 0).step;
  ir_op *rest = group_trips(rw, loop, count), *yield = ir_body(loop)->last;
  rewriter_before(rw, loop);
  ir_op *pattern = rewriter_clone(rw, loop, NULL);
  rewriter_before(rw, yield);
  for (int64_t i = 1; i < count; i++) {
    const sym *iv = sym_add(ctx, sym_of(ctx, loop_ivs(loop).at[0]), sym_scale(ctx, step, i));
    rewriter_set_operands(rw, yield,
                          loop_clone_trip(rw, pattern, VALUES(sym_build(rw, iv)), yield->operands));
  }
  rewriter_erase_op(rw, pattern);
  return rest;
}

bool loop_surely_runs(ir_context *ctx, const ir_op *loop) {
  IR_FOR_OPS (op, ir_body(loop))
    if (ir_is(op, IR_CF_ASSERT)) return false;
  for (size_t i = 0; i < loop_ivs(loop).count; i++) {
    loop_range range = loop_range_of(ctx, loop, i);
    if (!loop_counts_indices(loop) || !bounds_prove_lt(ctx, range.lower, range.upper)) return false;
  }
  return true;
}

bool slice_is_safe(ir_context *ctx, const ir_op *op) {
  slice box = slice_of(ctx, op);
  const sym *zero = sym_int(ctx, 0);
  for (size_t i = 0; i < box.sizes.count; i++) {
    const sym *end = sym_add(ctx, box.offsets.at[i], box.sizes.at[i]);
    if (!bounds_prove_le(ctx, zero, box.offsets.at[i]) ||
        !bounds_prove_le(ctx, zero, box.sizes.at[i]) ||
        !bounds_prove_le(ctx, end, sym_extent(ctx, slice_whole(op), i)))
      return false;
  }
  return slice_has_unit_strides(box);
}
