// reduce_online.c: the step that computes a reduction, and the sums that need it, in one pass.
// It finds them, clears the way, has online_loop.c build the loop, and sinks their readers.
#include "core/ops/tensor.h"
#include "transform/graph/reshapes.h"
#include "transform/reduction/online_loop.h"
#include "transform/structured/decompose.h"
#include "transform/structured/tiles.h"

static bool reduces(const ir_op *op) {
  return ir_is(op, IR_LINALG_SOFTMAX) || (linalg_is_structured(op) && linalg_reducing_loops(op));
}

// The op itself if it reduces, else the last reduction that it follows elementwise; or NULL.
static ir_op *last_reduction(ir_context *ctx, ir_op *op) {
  ptr_map needed = {0};
  ptr_map_put(ctx->scratch, &needed, op, op);
  for (size_t waiting = 1; waiting; op = op->previous) {
    if (!ptr_map_get(&needed, op)) continue;
    if (reduces(op)) return op;
    waiting--;
    bool passes_on = linalg_is_structured(op) || ir_has_trait(op, IR_TRAIT_VIEW);
    for (size_t i = 0; passes_on && i < op->operands.count; i++) {
      ir_op *maker = ir_operand(op, i)->op;
      if (!maker || maker->block != op->block || ptr_map_get(&needed, maker)) continue;
      ptr_map_put(ctx->scratch, &needed, maker, maker);
      waiting++;
    }
  }
  return NULL;
}

// Takes apart the softmaxes in the way.
static kiln_status find_reductions(entry_call *call, ir_op *sum, dependent_reductions *found) {
  while (!dependent_analyze(call->ctx, sum, found)) {
    ir_op *obstacle = found->obstacle;
    if (!ir_is(obstacle, IR_LINALG_SOFTMAX) || !obstacle->results.count)
      return diag_error(call->diag, obstacle->loc, "the reductions cannot share a pass: %s %s",
                        obstacle->def->name, found->reason);
    ir_value *probabilities = decompose_op(call->rw, obstacle);
    if (obstacle == sum) sum = last_reduction(call->ctx, probabilities->op);
  }
  return KILN_OK;
}

// A sum that reads its rows through a reshape, or NULL.
static const ir_op *reshaped_sum(const dependent_reductions *found) {
  for (size_t i = 0; i < found->sums.count; i++) {
    const dependent_sum *sum = &found->sums.at[i];
    if (!sum->first.map || (sum->divisor.tensor && !sum->divisor.map)) return sum->result->op;
  }
  return NULL;
}

// A use that needs only the shape would keep an op alive, or tie it to the loop.
static void cut_shape_uses(rewriter *rw, ir_value *value) {
  if (!ir_is_tensor(value->type)) return;
  tensor_bypass_dims(rw, value);
  ir_ops users = ir_users(rw->ctx, value);
  for (size_t u = 0; u < users.count; u++) {
    ir_op *user = users.at[u];
    if (!linalg_is_structured(user)) continue;
    rewriter_before(rw, user);
    for (size_t i = linalg_inputs(user).count; i < user->operands.count; i++)
      if (ir_operand(user, i) == value && linalg_overwrites(user, i))
        rewriter_set_operand(rw, user, i, tensor_empty_of_same_type(rw, value));
  }
}

static kiln_status clear_the_way(entry_call *call, dependent_reductions *found) {
  ir_ops ops = found->ops;
  for (size_t i = 0; i < ops.count; i++)
    for (size_t r = 0; r < ops.at[i]->results.count; r++)
      cut_shape_uses(call->rw, ops.at[i]->results.at[r]);
  if (reshaped_sum(found)) reshapes_absorb(call->rw, ops);
  TRY(find_reductions(call, ops.at[ops.count - 1], found));
  const ir_op *reshaped = reshaped_sum(found);
  if (!reshaped) return KILN_OK;
  return diag_error(call->diag, reshaped->loc,
                    "a reshape regroups the rows between the reductions, and the loops of %s "
                    "cannot be split to match; give the reshaped dimensions static sizes",
                    reshaped->def->name);
}

static kiln_status check_reductions(entry_call *call, const dependent_reductions *found) {
  TRY(require_structured(call, found->first));
  for (size_t i = 0; i < found->sums.count; i++)
    TRY(require_structured(call, found->sums.at[i].result->op));
  return entry_reorders(call, found->ops.at[found->ops.count - 1],
                        "correcting a sum for each block of an earlier reduction");
}

// The ops in front of the loop that need its results, in program order, and perhaps the loop.
static ir_ops early_readers(ir_context *ctx, ir_op *loop) {
  ptr_map seen = {0};
  ir_ops readers = {0};
  for (ir_values work = VEC_COPY(ctx->scratch, loop->results); work.count;) {
    const ir_value *value = work.at[--work.count];
    IR_FOR_USES (use, value) {
      ir_op *reader = ir_ancestor_in(use->user, loop->block);
      if (ir_precedes(loop, reader) || ptr_map_get(&seen, reader)) continue;
      ptr_map_put(ctx->scratch, &seen, reader, reader);
      VEC_PUSH(ctx->scratch, readers, reader);
      VEC_APPEND(ctx->scratch, work, reader->results);
    }
  }
  ir_sort_in_program_order(readers);
  return readers;
}

// The loop stays below the checks of all its sizes, so its readers move down.
static kiln_status sink_readers(entry_call *call, ir_op *loop) {
  ir_ops readers = early_readers(call->ctx, loop);
  if (ir_ops_contain(readers, loop))
    return diag_error(call->diag, readers.at[0]->loc,
                      "%s needs a final result, yet the pass needs what follows from it",
                      readers.at[0]->def->name);
  rewriter_after(call->rw, loop);
  for (size_t i = 0; i < readers.count; i++) {
    if (ir_op_has_effects(readers.at[i]))
      return diag_error(call->diag, readers.at[i]->loc,
                        "%s must see one of the results before the last sum may run",
                        readers.at[i]->def->name);
    rewriter_move(call->rw, readers.at[i]);
  }
  return KILN_OK;
}

static kiln_status apply_reduce_online(entry_call *call) {
  ir_op *sum = last_reduction(call->ctx, call->op);
  if (!sum)
    return diag_error(call->diag, call->op->loc, "%s is no reduction, and follows none",
                      call->op->def->name);
  dependent_reductions found;
  TRY(find_reductions(call, sum, &found));
  TRY(clear_the_way(call, &found));
  TRY(check_reductions(call, &found));
  online_loop built = online_build(call->rw, &found, min_i64(call->args[0].integer, LARGEST_STEP));
  TRY(sink_readers(call, built.loop));
  entry_return_op(call, built.loop);
  entry_return_ops(call, live_ops(call->scratch, built.updates));
  entry_return_ops(call, built.finishes);
  return KILN_OK;
}

const registry_entry reduce_online_entry = {
    .name = "reduce_online",
    .kind = ENTRY_TRANSFORM,
    .group = "Reductions",
    .doc = "Computes a reduction and the sums that depend on it in one loop over blocks of their "
           "common axis. That gives an online softmax or log-sum-exp, flash attention, or a "
           "one-pass variance. The op is the last sum, an elementwise op after it, or "
           "`linalg.softmax`; `kiln.match.dependent_sum` takes such sums. Each block adds to the "
           "first reduction, corrects the sums for its new value, and adds to them. A division by "
           "the sum of the exponentials moves behind the loop. Handles follow the tiles; an op "
           "whose result is used elsewhere also stays. Producers are left for `fuse_into`. It is "
           "a reordering step that keeps NaN and infinite rows, and is refused where a value that "
           "needs the first result is rounded to `f16` or `bf16`.",
    .params = {{"size", PARAM_POSITIVE, "The elements in a block; it need not divide."}},
    .returns = "The loop; the elementwise ops in it that correct the sums; and those behind it, if "
               "any, that divide and add inits.",
    .return_types = "kiln.Handle, kiln.Handle, kiln.Handle",
    .example = "local blocks = output:reduce_online(256)\nscores:fuse_into(blocks)",
    .apply = apply_reduce_online,
};
