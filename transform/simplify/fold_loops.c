// fold_loops.c: removes loops of one trip or none, branches that are decided, and carried values
// that do nothing.
#include "core/analysis/bounds.h"
#include "core/ops/arith.h"
#include "transform/gpu/mapping.h"
#include "transform/loop/loops.h"
#include "transform/loop/partition.h"
#include "transform/simplify/simplify.h"

static bool remove_short_loop(rewriter *rw, ir_op *loop) {
  ir_context *ctx = rw->ctx;
  syms first = {0};
  for (size_t i = 0; i < loop_ivs(loop).count; i++) {
    loop_range range = loop_range_of(ctx, loop, i);
    if (bounds_prove_le(ctx, range.upper, range.lower)) {
      rewriter_dissolve_op(rw, loop, VEC_COPY(rw->scratch, loop_inits(loop)));
      return true;
    }
    if (bounds_prove_lt(ctx, range.lower, range.upper) &&
        bounds_prove_le(ctx, range.upper, sym_add(ctx, range.lower, range.step)))
      VEC_PUSH(rw->scratch, first, range.lower);
  }
  // A mapped loop says who runs its body, however few its trips.
  if (first.count < loop_ivs(loop).count || gpu_mapping(loop)) return false;
  ir_values ivs = sym_build_all(rw, first);
  rewriter_dissolve_op(rw, loop, loop_inline_trip(rw, loop, ivs, loop_inits(loop)));
  return true;
}

static bool remove_carried(rewriter *rw, ir_op *loop, size_t position) {
  if (loop_drop_unused_tiles(rw, loop, position)) return true;
  if (!ir_is(loop, IR_SCF_FOR)) return false;
  ir_value *carried = loop_carried(loop).at[position], *init = loop_inits(loop).at[position];
  ir_value *next = ir_operand(ir_body(loop)->last, position), *result = loop->results.at[position];
  if (next != carried && next != init && (result->uses || carried->uses)) return false;
  rewriter_replace_uses(rw, result, init);
  loop_remove_carried(rw, loop, position);
  // What was yielded may be dead now, and only an erasure tells the listeners to look.
  rewriter_erase_if_dead(rw, ir_defined_inside(next, loop) ? next->op : NULL);
  return true;
}

static bool remove_decided_branch(rewriter *rw, ir_op *op) {
  uint64_t condition;
  if (!arith_constant_bits(ir_operand(op, 0), &condition)) return false;
  ir_block *taken = op->regions.at[!condition];
  rewriter_dissolve_op(
      rw, op, taken->first ? rewriter_inline_body(rw, taken, (ir_values){0}) : (ir_values){0});
  return true;
}

bool simplify_control_flow(rewriter *rw, ir_op *op) {
  if (ir_is(op, IR_SCF_IF)) return remove_decided_branch(rw, op);
  if (!ir_has_trait(op, IR_TRAIT_LOOP)) return false;
  if (loop_counts_indices(op) && remove_short_loop(rw, op)) return true;
  for (size_t i = 0; i < op->results.count; i++)
    if (remove_carried(rw, op, i)) return true;
  return false;
}
