// fuse_with.c: fuses two loops of one block that have the same range.
// The earlier loop sinks to the later one, and the ops between them that need its results sink past
// both. Nothing rises, so nothing overtakes a check. The bodies are joined first, and the later
// one's reads of the earlier one's results are then judged with a single induction variable.
#include "core/analysis/bounds.h"
#include "transform/buffer/access.h"
#include "transform/loop/partition.h"
#include "transform/loop/siblings.h"

static bool have_same_range(ir_context *ctx, const ir_op *a, const ir_op *b) {
  if (loop_ivs(a).count != loop_ivs(b).count) return false;
  for (size_t i = 0; i < loop_ivs(a).count; i++) {
    loop_range x = loop_range_of(ctx, a, i), y = loop_range_of(ctx, b, i);
    if (!bounds_prove_equal(ctx, x.lower, y.lower) || !bounds_prove_equal(ctx, x.upper, y.upper) ||
        !bounds_prove_equal(ctx, x.step, y.step))
      return false;
  }
  return true;
}

static kiln_status check_loops(entry_call *call, ir_op *first, ir_op *second) {
  if (first->def != second->def)
    return diag_error(call->diag, second->loc,
                      "one loop is parallel and the other is not; `parallelize` the other first");
  if (!nest_mapped_alike(first, second))
    return diag_error(call->diag, second->loc,
                      "the loops are not mapped alike; fuse them before `map`");
  loop_count_in_indices(call->rw, first);
  loop_count_in_indices(call->rw, second);
  if (!have_same_range(call->ctx, first, second))
    return diag_error(call->diag, second->loc,
                      "the loops cannot be shown to have the same bounds and steps; tile both "
                      "alike, or use `fuse_into`");
  const ir_op *effect = find_effect(first);
  if (!effect) effect = find_effect(second);
  if (!effect) return KILN_OK;
  return diag_error(call->diag, effect->loc,
                    "%s has an effect, whose order fusing would change; fuse loops on tensors, "
                    "before `bufferize`",
                    effect->def->name);
}

static kiln_status make_adjacent(entry_call *call, ir_op *first, ir_op *second) {
  const ir_op *obstacle = sink_dependents(call->rw, first, second);
  for (size_t i = 0; !obstacle && i < loop_first_init(second); i++)
    if (ir_operand(second, i)->op == first) obstacle = first;
  if (!obstacle) return KILN_OK;
  return diag_error(call->diag, obstacle->loc,
                    "%s must come after all of the first loop and before the second; fuse it into "
                    "one of them first",
                    obstacle->def->name);
}

// Moves the body of `loop` to the end of that of `fused`, where its values are from `position` on.
static void move_body(rewriter *rw, ir_op *loop, ir_op *fused, size_t position) {
  ir_op *from = ir_body(loop)->last, *to = ir_body(fused)->last;
  ir_values args = VEC_COPY(rw->scratch, loop_ivs(fused));
  VEC_APPEND(rw->scratch, args, SPAN_PART(loop_carried(fused), position, loop->results.count));
  rewriter_before(rw, to);
  ir_values next = rewriter_inline_body(rw, ir_body(loop), args);
  for (size_t i = 0; i < next.count; i++) rewriter_set_operand(rw, to, position + i, next.at[i]);
  if (ir_is(loop, IR_SCF_FORALL)) {
    rewriter_at_end(rw, ir_body(to));
    while (ir_body(from)->first) rewriter_move(rw, ir_body(from)->first);
  }
  rewriter_inherit(rw, loop, fused);
  dissolve_and_tidy(rw, loop, SPAN_PART(fused->results, position, loop->results.count));
}

static ir_op *join(rewriter *rw, ir_op *first, ir_op *second) {
  loop_ranges ranges = VEC_NEW(rw->scratch, loop_ranges, loop_ivs(first).count);
  for (size_t i = 0; i < ranges.count; i++) ranges.at[i] = loop_range_of(rw->ctx, first, i);
  ir_values inits = VEC_COPY(rw->scratch, loop_inits(first));
  VEC_APPEND(rw->scratch, inits, loop_inits(second));
  rewriter_before(rw, second);
  ir_op *fused =
      ir_is(first, IR_SCF_FOR) ? scf_for(rw, ranges.at[0], inits) : scf_forall(rw, ranges, inits);
  nest_copy_mapping(rw, first, fused);
  size_t position = first->results.count;
  move_body(rw, first, fused, 0);
  move_body(rw, second, fused, position);
  nest_merge_extrema(rw, ir_body(fused));
  return fused;
}

// Makes a read of the finished tensor a read of the trip's own tile, if it keeps to that.
static bool read_from_tile(rewriter *rw, ir_op *reader, const loop_partition *written) {
  ir_context *ctx = rw->ctx;
  if (!ir_is(reader, IR_TENSOR_EXTRACT_SLICE)) return false;
  slice box = slice_of(ctx, reader);
  if (!access_box_within(ctx, box, written->box)) return false;
  for (size_t dim = 0; dim < box.offsets.count; dim++)
    box.offsets.at[dim] = sym_sub(ctx, box.offsets.at[dim], written->box.offsets.at[dim]);
  nest_redirect_slice(rw, reader, slice_part(written->insert), box);
  return true;
}

// The second loop starts from a result of the first. If it rewrites the very same tiles, it can
// start from the first one's init instead.
static bool continue_tiles(rewriter *rw, ir_op *fused, size_t from, size_t to,
                           const loop_partition *written) {
  loop_partition rewritten = loop_partition_of(rw->ctx, fused, to);
  if (!rewritten.disjoint || !slice_equal(rewritten.box, written->box)) return false;
  ir_value *carried = loop_carried(fused).at[to];
  ir_ops users = ir_users(rw->ctx, carried);
  for (size_t i = 0; i < users.count; i++) read_from_tile(rw, users.at[i], written);
  rewriter_set_operand(rw, fused, loop_first_init(fused) + to, loop_inits(fused).at[from]);
  if (!fused->results.at[from]->uses)
    rewriter_replace_uses_except(rw, loop_carried(fused).at[from], carried, written->insert);
  return true;
}

static kiln_status refuse_dependence(entry_call *call, const ir_op *reader, size_t position) {
  return diag_error(call->diag, reader->loc,
                    "the second loop may need a part of result %zu of the first that the same trip "
                    "does not finish; fuse the producer with `fuse_into`, or fuse other loops",
                    position + 1);
}

// Removes the uses that the loop has of its own result, which were the second loop's.
static kiln_status resolve_dependence(entry_call *call, ir_op *fused, size_t position) {
  rewriter *rw = call->rw;
  ir_value *result = fused->results.at[position];
  loop_partition written = loop_partition_of(call->ctx, fused, position);
  bool is_final = written.disjoint && nest_is_plain_slice(call->ctx, written.insert);
  ir_ops users = ir_users(call->ctx, result);
  bool was_needed = false;
  for (size_t i = 0; i < users.count; i++) {
    ir_op *user = users.at[i];
    if (!ir_contains(fused, user)) continue;
    was_needed = true;
    if (!is_final || (user != fused && !read_from_tile(rw, user, &written)))
      return refuse_dependence(call, user, position);
  }
  for (size_t i = 0; i < fused->results.count; i++)
    if (loop_inits(fused).at[i] == result && !continue_tiles(rw, fused, position, i, &written))
      return refuse_dependence(call, fused, position);
  if (was_needed) loop_drop_unused_tiles(rw, fused, position);
  return KILN_OK;
}

kiln_status fuse_siblings(entry_call *call, ir_op *a, ir_op *b, ir_op **fused) {
  if (a == b || a->block != b->block)
    return diag_error(call->diag, b->loc, "%s",
                      a == b ? "a loop cannot be fused with itself; name another loop"
                             : "the loops are not in the same block; fuse those around them first");
  ir_op *first = ir_precedes(a, b) ? a : b, *second = first == a ? b : a;
  TRY(check_loops(call, first, second));
  TRY(make_adjacent(call, first, second));
  size_t results = first->results.count;
  *fused = join(call->rw, first, second);
  while (results--) TRY(resolve_dependence(call, *fused, results));
  return KILN_OK;
}

static kiln_status apply_fuse_with(entry_call *call) {
  ir_ops these = call->subject, those = call->args[0].ops;
  if (these.count != those.count)
    return diag_error(call->diag, these.at[0]->loc,
                      "the handles hold %zu and %zu ops, which do not pair up; index them",
                      these.count, those.count);
  for (size_t i = 0; i < these.count; i++) {
    ir_op *a = these.at[i], *b = those.at[i], *fused;
    TRY(require_loop(call, a));
    TRY(require_loop(call, b));
    if (a->erased || b->erased)
      return diag_error(call->diag, (a->erased ? a : b)->loc,
                        "this loop is in two pairs; fuse one pair at a time");
    TRY(fuse_siblings(call, a, b, &fused));
  }
  return KILN_OK;
}

const registry_entry fuse_with_entry = {
    .name = "fuse_with",
    .kind = ENTRY_HANDLE_TRANSFORM,
    .group = "Fusion",
    .doc = "Fuses two loops of one block that have the same bounds and steps. Both handles then "
           "hold the fused loop. The later loop may read or update the tile that the earlier one "
           "finishes in the same trip; any other dependence is refused. Ops in between that need "
           "the earlier loop move behind the fused one. Handles with several loops pair up in "
           "order.",
    .params = {{"other", PARAM_HANDLE, "A loop of the same kind, before or after this one."}},
    .example = "sum:tile({ 4 }):fuse_with(maximum:tile({ 4 }))",
    .apply = apply_fuse_with,
};
