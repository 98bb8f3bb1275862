// loops.c: builds single trips, and cuts loops in two.
#include "transform/loop/loops.h"

#include "core/analysis/bounds.h"
#include "core/ops/arith.h"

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

kiln_status loop_count_in_indices(entry_call *call, ir_op *loop) {
  if (loop_counts_indices(loop)) return KILN_OK;
  rewriter *rw = call->rw;
  ir_value *iv = loop_ivs(loop).at[0];
  const ir_type *type = iv->type, *index = ir_type_index(call->ctx);
  bool is_unsigned = ir_op_attr(loop, "unsignedCmp");
  if (is_unsigned && type->scalar.width == 64)
    return diag_error(call->diag, loop->loc, "the loop's unsigned bounds may not fit in an index");
  rewriter_before(rw, loop);
  for (size_t i = 0; i < loop_first_init(loop); i++) {
    ir_value *bound = ir_operand(loop, i);
    uint64_t bits;
    bound = arith_constant_bits(bound, &bits)
                ? arith_index(rw, is_unsigned ? (int64_t)bits : scalar_to_int(type->scalar, bits))
                : arith_convert(rw, bound, index, is_unsigned);
    rewriter_set_operand(rw, loop, i, bound);
  }
  rewriter_set_attr(rw, loop, "unsignedCmp", NULL);
  rewriter_set_type(rw, iv, index);
  rewriter_at_start(rw, ir_body(loop));
  ir_value *narrow = arith_convert(rw, iv, type, false);
  rewriter_replace_uses_except(rw, iv, narrow, narrow->op);
  return KILN_OK;
}

kiln_status loop_check_reach(entry_call *call, const ir_op *loop, int64_t trips) {
  loop_range range = loop_range_of(call->ctx, loop, 0);
  int64_t lower = range.lower->constant, upper = range.upper->constant, reach, span, unused;
  if (!__builtin_mul_overflow(max_i64(range.step->constant, 1), trips, &reach) &&
      !__builtin_sub_overflow(upper, lower, &span) &&
      !__builtin_add_overflow(span, reach, &unused) &&
      !__builtin_sub_overflow(span, reach, &unused) &&
      !__builtin_add_overflow(lower, reach, &unused) &&
      !__builtin_sub_overflow(upper, reach, &unused))
    return KILN_OK;
  return diag_error(
      call->diag, loop->loc,
      "the loop's bounds and step are too near the limits of a 64-bit index to look %" PRId64
      " trips ahead; count from 0 in steps of 1",
      trips);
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
static ir_op *split_after(rewriter *rw, ir_op *loop, size_t iv, const sym *span) {
  loop_range range = loop_range_of(rw->ctx, loop, iv);
  const sym *end = sym_add(rw->ctx, range.lower, span);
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
  return split_after(rw, loop, iv,
                     sym_build_product(rw, sym_build_quotient(rw, span, range.step), range.step));
}

ir_op *loop_group_trips(rewriter *rw, ir_op *loop, int64_t count) {
  ir_context *ctx = rw->ctx;
  loop_range range = loop_range_of(ctx, loop, 0);
  rewriter_before(rw, loop);
  const sym *span = sym_sub(ctx, range.upper, range.lower),
            *step = sym_scale(ctx, range.step, count);
  const sym *trips =
      sym_build_quotient(rw, sym_plus(ctx, sym_add(ctx, span, range.step), -1), range.step);
  ir_op *rest = NULL;
  if (!bounds_divisible(ctx, trips, count) && !bounds_divisible(ctx, span, sym_static(step)))
    rest = split_after(rw, loop, 0, sym_build_product(rw, sym_floordiv(ctx, trips, count), step));
  range = loop_range_of(ctx, loop, 0);
  ir_values old = VEC_COPY(rw->scratch, loop->operands);
  loop_set_range(rw, loop, 0, (loop_range){range.lower, range.upper, step});
  erase_dead_bookkeeping(rw, old);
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
