// peel.c: gives the odd trips of a loop a loop of their own.
#include "transform/loop/loops.h"
#include "transform/loop/partition.h"
#include "transform/simplify/simplify.h"

enum { FRONT, ALONG };

// The loop that goes first is a new one, so that the handle's first loop stays the main one.
static kiln_status peel_front(entry_call *call, ir_op *loop, int64_t trips, ir_ops *rest) {
  TRY(require_sequential_loop(call, loop));
  rewriter *rw = call->rw;
  trips = min_i64(trips, LARGEST_STEP);
  loop_make_room(rw, loop, trips);
  loop_range range = loop_range_of(call->ctx, loop, 0);
  rewriter_before(rw, loop);
  // Going by the distance keeps the sum from wrapping near the largest index.
  const sym *reach = sym_scale(call->ctx, range.step, trips);
  reach = sym_build_min(rw, reach, sym_sub(call->ctx, range.upper, range.lower));
  const sym *resume = sym_add(call->ctx, range.lower, reach);
  ir_op *front = scf_for(rw, (loop_range){range.lower, resume, range.step}, loop_inits(loop));
  rewriter_at_end(rw, ir_body(front));
  rewriter_set_operands(rw, ir_body(front)->last,
                        loop_clone_trip(rw, loop, loop_ivs(front), loop_carried(front)));
  for (size_t i = 0; i < loop->results.count; i++)
    rewriter_set_operand(rw, loop, loop_first_init(loop) + i, front->results.at[i]);
  loop_set_range(rw, loop, 0, (loop_range){resume, range.upper, range.step});
  VEC_PUSH(call->scratch, *rest, front);
  return KILN_OK;
}

static bool is_read(const ir_value *shared) {
  IR_FOR_USES (use, shared)
    if (!ir_is(use->user, IR_TENSOR_DIM) &&
        !(ir_is(use->user, IR_TENSOR_PARALLEL_INSERT_SLICE) && use->index == 1))
      return true;
  return false;
}

// A trip of the later loop would see the tiles of the earlier one, where it saw the init before.
static bool reads_other_tiles(ir_context *ctx, const ir_op *loop) {
  for (size_t i = 0; ir_is(loop, IR_SCF_FORALL) && i < loop->results.count; i++)
    if (is_read(loop_carried(loop).at[i]) && !loop_partition_of(ctx, loop, i).disjoint) return true;
  return false;
}

static kiln_status find_dimension(entry_call *call, const ir_op *loop, const char *name,
                                  size_t *iv) {
  for (*iv = 0; *iv < loop_ivs(loop).count; ++*iv)
    if (str_equal(name, arena_format(call->scratch, "d%zu", *iv))) return KILN_OK;
  return diag_error(call->diag, loop->loc, "the loop has no dimension %s; it has %zu, from d0 on",
                    name, *iv);
}

static kiln_status apply_peel(entry_call *call) {
  ir_op *loop = call->op;
  TRY(require_loop(call, loop));
  loop_count_in_indices(call->rw, loop);
  if (reads_other_tiles(call->ctx, loop))
    return diag_error(call->diag, loop->loc,
                      "the trips of this parallel loop cannot be shown to keep to their own tiles");
  size_t only = SIZE_MAX;
  if (datum_given(call->args[ALONG]))
    TRY(find_dimension(call, loop, call->args[ALONG].string, &only));
  ir_ops rest = {0};
  if (datum_given(call->args[FRONT])) TRY(peel_front(call, loop, call->args[FRONT].integer, &rest));
  for (size_t iv = 0; !datum_given(call->args[FRONT]) && iv < loop_ivs(loop).count; iv++) {
    ir_op *last = only == SIZE_MAX || only == iv ? loop_peel_back(call->rw, loop, iv) : NULL;
    if (last) VEC_PUSH(call->scratch, rest, last);
  }
  for (size_t i = 0; i < rest.count; i++) simplify_nested(call->rw, rest.at[i], SIMPLIFY_INDICES);
  simplify_nested(call->rw, loop, SIMPLIFY_INDICES);
  entry_return_op(call, loop);
  entry_return_ops(call, live_ops(call->scratch, rest));
  return KILN_OK;
}

const registry_entry peel_entry = {
    .name = "peel",
    .kind = ENTRY_TRANSFORM,
    .group = "Loops",
    .doc = "Gives the last, partial trip a loop of its own, so that all tiles of the main loop are "
           "whole and static. Afterwards `loop[1]` is the main loop, and handles to ops in it hold "
           "both copies. A loop whose step divides its range stays as it is. A parallel loop is "
           "peeled along each of its dimensions.",
    .params = {{"front", PARAM_POSITIVE,
                "Peels this many first trips instead; the handle keeps just the main loop.",
                .option = true},
               {"along", PARAM_LOOP,
                "Peels only this dimension of a parallel loop; its first is `d0`.",
                .option = true}},
    .returns = "The main loop, and the peeled loops.",
    .return_types = "kiln.Handle, kiln.Handle",
    .example = "local main, rest = rows:peel()",
    .apply = apply_peel,
};
