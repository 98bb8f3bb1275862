// unroll_and_jam.c: unrolls a loop, and fuses the copies of each loop inside it.
// A copy takes its tile from what the copy before it passed on. Once those slices look past the
// insertions that they cannot see, the copies of an inner loop are siblings like any others, and
// fusing them is what proves the step right.
#include "transform/loop/siblings.h"
#include "transform/simplify/simplify.h"

enum { MAX_FACTOR = 64, MAX_JAMMED_OPS = 20000 };

// The loops nested in `loop` with nothing but loops between, outer ones first.
static void gather_loops(arena *scratch, const ir_op *loop, ir_ops *loops) {
  IR_FOR_OPS (op, ir_body(loop)) {
    if (!ir_has_trait(op, IR_TRAIT_LOOP)) continue;
    VEC_PUSH(scratch, *loops, op);
    gather_loops(scratch, op, loops);
  }
}

static kiln_status check_nest(entry_call *call, ir_op *loop, ir_ops inner, int64_t factor) {
  if (!inner.count)
    return diag_error(call->diag, loop->loc, "there is no loop inside this one; use `unroll`");
  if (factor > MAX_FACTOR ||
      factor * (int64_t)ir_nested_ops(call->ctx, loop).count > MAX_JAMMED_OPS)
    return diag_error(call->diag, loop->loc,
                      "%" PRId64 " copies are more than the limit of %d copies or %d ops; use a "
                      "smaller factor",
                      factor, MAX_FACTOR, MAX_JAMMED_OPS);
  const ir_op *effect = find_effect(loop);
  if (effect)
    return diag_error(call->diag, effect->loc,
                      "%s has an effect, whose order jamming would change; use `unroll`",
                      effect->def->name);
  return KILN_OK;
}

// A short last tile would need masks in every group, and could give its copy of an inner loop fewer
// trips than the others. It stays only if one group takes all trips.
static bool should_peel(entry_call *call, const ir_op *loop, ir_ops inner) {
  ir_context *ctx = call->ctx;
  int64_t trips;
  if (!loop_constant_trips(ctx, loop_range_of(ctx, loop, 0), &trips) ||
      trips > call->args[0].integer)
    return true;
  for (size_t i = 0; i < inner.count; i++)
    for (size_t iv = 0; iv < loop_ivs(inner.at[i]).count; iv++)
      if (sym_varies_in(loop_range_of(ctx, inner.at[i], iv).upper, loop)) return true;
  return false;
}

// The body of `loop` is `factor` copies of one body, whose loops are in the same order in each.
static kiln_status jam(entry_call *call, ir_op *loop, size_t factor) {
  nest_merge_extrema(call->rw, ir_body(loop));
  nest_forward_slices(call->rw, ir_body(loop));
  ir_ops inner = {0};
  IR_FOR_OPS (op, ir_body(loop))
    if (ir_has_trait(op, IR_TRAIT_LOOP)) VEC_PUSH(call->scratch, inner, op);
  size_t per_copy = inner.count / factor;
  for (size_t i = 0; i < per_copy; i++) {
    ir_op *fused = inner.at[i];
    for (size_t copy = 1; copy < factor; copy++)
      TRY(fuse_siblings(call, fused, inner.at[copy * per_copy + i], &fused));
    TRY(jam(call, fused, factor));
  }
  return KILN_OK;
}

static kiln_status apply_unroll_and_jam(entry_call *call) {
  rewriter *rw = call->rw;
  ir_op *loop = call->op;
  TRY(require_sequential_loop(call, loop));
  loop_count_in_indices(call->rw, loop);
  ir_ops inner = {0};
  gather_loops(call->scratch, loop, &inner);
  for (size_t i = 0; i < inner.count; i++) loop_count_in_indices(call->rw, inner.at[i]);
  ir_op *last = should_peel(call, loop, inner) ? loop_peel_back(rw, loop, 0) : NULL;
  if (last) simplify_nested(rw, last, SIMPLIFY_INDICES);
  loop_range range = loop_range_of(call->ctx, loop, 0);
  int64_t trips, factor = call->args[0].integer;
  if (loop_constant_trips(call->ctx, range, &trips)) factor = min_i64(factor, trips);
  TRY(check_nest(call, loop, inner, factor));
  if (factor < 2) return KILN_OK;

  ir_op *rest = loop_unroll_by(rw, loop, factor);
  if (rest) simplify_nested(rw, rest, SIMPLIFY_INDICES);
  simplify_nested(rw, loop, SIMPLIFY_INDICES);
  size_t messages = diag_count(call->diag);
  if (jam(call, loop, (size_t)factor) == KILN_OK) return KILN_OK;
  diag_truncate(call->diag, messages);
  return diag_error(call->diag, loop->loc,
                    "the copies of an inner loop differ in their range, or one needs what another "
                    "has yet to finish, as when both loops reduce; use `unroll`, or jam another "
                    "loop");
}

const registry_entry unroll_and_jam_entry = {
    .name = "unroll_and_jam",
    .kind = ENTRY_TRANSFORM,
    .group = "Loops",
    .doc = "Unrolls the loop by `factor`, and fuses the copies of each loop inside it into one "
           "that carries all their tiles. After `vectorize`, the accumulators of all copies stay "
           "in registers. Takes any trip count, and adds a remainder loop where one is needed. "
           "Every element is computed in the order that it was; a nest in which it would not be is "
           "refused.",
    .params = {{"factor", PARAM_POSITIVE, "How many trips run side by side."}},
    .example = "rows:unroll_and_jam(4)",
    .apply = apply_unroll_and_jam,
};
