// hoist.c: moves out of a loop what every trip computes alike.
// An op that is hoisted also runs when the loop has no trips, and before the checks in it. So it
// must be unable to fail, or the loop must be sure to reach it.
#include "core/analysis/bounds.h"
#include "transform/loop/loops.h"
#include "transform/vector/transfers.h"

static bool is_invariant(ir_context *ctx, const ir_op *op, const ir_op *loop) {
  ir_values inputs = op->regions.count ? ir_op_inputs(ctx, op) : op->operands;
  for (size_t i = 0; i < inputs.count; i++)
    if (ir_defined_inside(inputs.at[i], loop)) return false;
  return op->results.count && !ir_op_has_effects(op);
}

static bool has_tensor(ir_values values) {
  for (size_t i = 0; i < values.count; i++)
    if (ir_is_tensor(values.at[i]->type) || ir_is_memref(values.at[i]->type)) return true;
  return false;
}

static bool cannot_fail(ir_context *ctx, const ir_op *op) {
  if (bounds_may_trap(ctx, op)) return false;
  if (ir_is(op, IR_VECTOR_TRANSFER_READ)) {
    vector_transfer t = vector_transfer_of(op);
    return transfer_is_safe(ctx, &t);
  }
  if (ir_has_trait(op, IR_TRAIT_SLICE)) return slice_is_safe(ctx, op);
  if (ir_is(op, IR_TENSOR_DIM) || ir_is(op, IR_MEMREF_DIM))
    return ir_has_trait(ir_operand(op, 1)->op, IR_TRAIT_CONSTANT);
  if (ir_has_trait(op, IR_TRAIT_CONSTANT) || ir_is(op, IR_TENSOR_EXTRACT)) return true;
  return !op->regions.count && !has_tensor(op->operands) && !has_tensor(op->results);
}

// A tensor that the loop writes into must be made anew on each trip, or it would need a copy.
static bool is_only_read(const ir_value *tensor) {
  IR_FOR_USES (use, tensor) {
    if (ir_has_trait(use->user, IR_TRAIT_VIEW)
            ? !is_only_read(ir_result(use->user))
            : ir_tied_result(use->user, use->index) ||
                  ir_has_trait(use->user, IR_TRAIT_LOOP | IR_TRAIT_TERMINATOR))
      return false;
  }
  return true;
}

// Ops that compute tensors stay: where they run is the script's decision.
static bool is_cheap(const ir_op *op) {
  if (op->regions.count) return false;
  return !has_tensor(op->results) ||
         (ir_has_trait(op, IR_TRAIT_VIEW) && is_only_read(ir_result(op)));
}

static bool hoist_invariants(rewriter *rw, ir_op *loop) {
  bool changed = false, runs = loop_surely_runs(rw->ctx, loop);
  for (ir_op *op = ir_body(loop)->first, *next; op; op = next) {
    next = op->next;
    if (!is_invariant(rw->ctx, op, loop) || !is_cheap(op) || !(runs || cannot_fail(rw->ctx, op)))
      continue;
    rewriter_before(rw, loop);
    rewriter_move(rw, op);
    changed = true;
  }
  return changed;
}

bool hoist_nested(rewriter *rw, ir_op *root) {
  ir_ops ops = ir_nested_ops(rw->ctx, root);
  bool changed = false;
  for (size_t i = ops.count + 1; i--;) { // Inner loops first.
    ir_op *loop = i ? ops.at[i - 1] : root;
    if (!ir_is(loop, IR_SCF_FOR)) continue;
    arena_mark mark = arena_save(rw->scratch);
    changed |= hoist_invariants(rw, loop);
    changed |= hoist_subsets(rw, loop);
    arena_restore(rw->scratch, mark);
  }
  return changed;
}

// Gathers `op` and what it needs from inside the loop, in program order.
static kiln_status gather_invariant(entry_call *call, ir_op *op, const ir_op *loop, ir_ops *ops) {
  ptr_map seen = {0};
  VEC_PUSH(call->scratch, *ops, op);
  for (size_t i = 0; i < ops->count; i++) {
    if (ir_op_has_effects(ops->at[i]) || !ops->at[i]->results.count)
      return diag_error(call->diag, ops->at[i]->loc,
                        "%s has an effect, which must happen on each trip", ops->at[i]->def->name);
    ir_values inputs = ir_op_inputs(call->ctx, ops->at[i]);
    for (size_t j = 0; j < inputs.count; j++) {
      ir_op *source = inputs.at[j]->op;
      if (!ir_defined_inside(inputs.at[j], loop) || (source && ptr_map_get(&seen, source)))
        continue;
      if (!source)
        return diag_error(call->diag, op->loc,
                          "%s computes something else on each trip of the loop", op->def->name);
      ptr_map_put(call->scratch, &seen, source, source);
      VEC_PUSH(call->scratch, *ops, source);
    }
  }
  ir_sort_in_program_order(*ops);
  return KILN_OK;
}

// Sizes that a check in the loop has yet to confirm make any op on tensors unsafe.
static bool is_safe_early(ir_context *ctx, const ir_op *op, const ir_op *loop) {
  IR_FOR_OPS (inner, ir_body(loop))
    if (ir_is(inner, IR_CF_ASSERT) && ir_precedes(inner, op)) return cannot_fail(ctx, op);
  if (loop_surely_runs(ctx, loop)) return true;
  bool computes = linalg_is_structured(op) || ir_has_trait(op, IR_TRAIT_LOOP) ||
                  ir_is(op, IR_TENSOR_EMPTY) || ir_is(op, IR_TENSOR_PAD) ||
                  ir_is(op, IR_TENSOR_CAST) || ir_is(op, IR_VECTOR_TRANSFER_WRITE);
  return computes ? !bounds_may_trap(ctx, op) : cannot_fail(ctx, op);
}

static kiln_status hoist_one_level(entry_call *call, ir_op *op) {
  ir_op *loop = ir_parent(op);
  if (!ir_has_trait(loop, IR_TRAIT_LOOP))
    return diag_error(call->diag, op->loc, "%s is not directly in a loop", op->def->name);
  ir_ops ops = {0};
  TRY(gather_invariant(call, op, loop, &ops));
  for (size_t i = 0; i < ops.count; i++)
    if (!is_safe_early(call->ctx, ops.at[i], loop))
      return diag_error(call->diag, ops.at[i]->loc,
                        "%s can fail at run time, and the loop may never reach it",
                        ops.at[i]->def->name);
  rewriter_before(call->rw, loop);
  for (size_t i = 0; i < ops.count; i++) rewriter_move(call->rw, ops.at[i]);
  return KILN_OK;
}

static bool is_inside_any(const ir_op *op, ir_ops loops) {
  for (size_t i = 0; i < loops.count; i++)
    if (loops.at[i] != op && ir_contains(loops.at[i], op)) return true;
  return false;
}

static kiln_status apply_hoist(entry_call *call) {
  ir_op *op = call->op;
  if (datum_given(call->args[0])) {
    ir_ops loops = call->args[0].ops;
    for (size_t i = 0; i < loops.count; i++) TRY(require_loop(call, loops.at[i]));
    if (!is_inside_any(op, loops))
      return diag_error(call->diag, op->loc, "%s is not in the loop", op->def->name);
    while (is_inside_any(op, loops)) TRY(hoist_one_level(call, op));
    return KILN_OK;
  }
  if (ir_has_trait(op, IR_TRAIT_LOOP | IR_TRAIT_ISOLATED)) {
    hoist_nested(call->rw, op);
    return KILN_OK;
  }
  TRY(hoist_one_level(call, op));
  size_t messages = diag_count(call->diag);
  while (hoist_one_level(call, op) == KILN_OK) continue;
  diag_truncate(call->diag, messages);
  return KILN_OK;
}

const registry_entry hoist_entry = {
    .name = "hoist",
    .kind = ENTRY_TRANSFORM,
    .group = "Data movement",
    .doc = "Moves an op, with what it needs, out of `loop`, or out of as many loops as it does not "
           "depend on. An op that can fail stays in a loop that may have no trips. On a loop or "
           "function with no argument it does what kiln does after the script: it hoists invariant "
           "scalars, vectors and slices, and carries accumulators as vectors.",
    .params = {{"loop", PARAM_HANDLE, "A loop around the op.", .optional = true}},
    .example = "copy:hoist(rows)",
    .apply = apply_hoist,
};
