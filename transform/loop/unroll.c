// unroll.c: repeats a loop's body, or replaces the loop by its trips.
#include "transform/loop/loops.h"
#include "transform/simplify/simplify.h"

enum { MAX_UNROLLED_OPS = 100000 };

static kiln_status check_size(entry_call *call, const ir_op *loop, int64_t copies) {
  int64_t ops = (int64_t)ir_nested_ops(call->ctx, loop).count;
  if (copies <= MAX_UNROLLED_OPS / ops) return KILN_OK;
  return diag_error(call->diag, loop->loc,
                    "%" PRId64 " copies of a body of %" PRId64
                    " ops are more than the limit of %d ops; unroll by a smaller factor",
                    copies, ops, MAX_UNROLLED_OPS);
}

static void unroll_whole(rewriter *rw, ir_op *loop, loop_range range, int64_t trips) {
  ir_op *before = loop->previous, *parent = ir_parent(loop);
  rewriter_before(rw, loop);
  ir_values results = VEC_COPY(rw->scratch, loop_inits(loop));
  for (int64_t i = 0; i < trips; i++) {
    const sym *iv = sym_add(rw->ctx, range.lower, sym_scale(rw->ctx, range.step, i));
    results = loop_clone_trip(rw, loop, VALUES(sym_build(rw, iv)), results);
  }
  ir_ops made = {0};
  for (ir_op *op = before ? before->next : loop->block->first; op != loop;
       op = ir_walk_next(op, parent))
    VEC_PUSH(rw->scratch, made, op);
  dissolve_and_tidy(rw, loop, results);
  simplify_ops(rw, parent, made, SIMPLIFY_INDICES);
}

static void unroll_by(rewriter *rw, ir_op *loop, int64_t count) {
  ir_op *rest = loop_unroll_by(rw, loop, count);
  simplify_nested(rw, loop, SIMPLIFY_INDICES);
  if (rest) simplify_nested(rw, rest, SIMPLIFY_INDICES);
}

static kiln_status apply_unroll(entry_call *call) {
  ir_op *loop = call->op;
  TRY(require_sequential_loop(call, loop));
  loop_count_in_indices(call->rw, loop);
  loop_range range = loop_range_of(call->ctx, loop, 0);
  int64_t trips, factor = datum_given(call->args[0]) ? call->args[0].integer : INT64_MAX;
  if (loop_constant_trips(call->ctx, range, &trips) && trips <= factor) {
    TRY(check_size(call, loop, trips));
    unroll_whole(call->rw, loop, range, trips);
    return KILN_OK;
  }
  if (!datum_given(call->args[0]))
    return diag_error(
        call->diag, loop->loc,
        "cannot unroll the whole loop: its number of trips is not constant; give a factor");
  TRY(check_size(call, loop, factor));
  if (factor > 1) unroll_by(call->rw, loop, factor);
  return KILN_OK;
}

const registry_entry unroll_entry = {
    .name = "unroll",
    .kind = ENTRY_TRANSFORM,
    .group = "Loops",
    .doc = "Repeats the body `factor` times in each trip. Takes any trip count, dynamic too, and "
           "adds a remainder loop where one is needed. A loop that is unrolled whole is removed. "
           "Handles to ops in the body hold every copy.",
    .params = {{"factor", PARAM_POSITIVE, "Default: all trips, which must be constant.",
                .optional = true}},
    .example = "depth:unroll(4)",
    .apply = apply_unroll,
};
