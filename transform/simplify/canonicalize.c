// canonicalize.c: the worklist that drives the patterns.
// An op is looked at again when it, an operand's maker or a user changes, so the cost is linear in
// the number of ops and changes.
#include "core/ir/verify.h"
#include "transform/simplify/simplify.h"

enum { VISITS_PER_OP = 200, SPARE_OPS = 1000 };

typedef struct {
  rewriter_listener listener;
  const ir_op *root;
  arena memory; // Not scratch, which is restored after each op.
  ir_ops stack;
  ptr_map waiting, left_dynamic;
} worklist;

static void push(worklist *w, ir_op *op) {
  if (!op || op == w->root || ptr_map_get(&w->waiting, op)) return;
  ptr_map_put(&w->memory, &w->waiting, op, op);
  VEC_PUSH(&w->memory, w->stack, op);
}

static void push_makers(rewriter_listener *self, ir_op *op) {
  for (size_t i = 0; i < op->operands.count; i++) {
    const ir_value *value = ir_operand(op, i);
    push((worklist *)self, value->op ? value->op : value->block->parent);
  }
}

static void push_changed(rewriter_listener *self, ir_op *op) {
  worklist *w = (worklist *)self;
  for (size_t i = 0; i < op->results.count; i++)
    IR_FOR_USES (use, op->results.at[i]) push(w, use->user);
  if (ir_has_trait(op, IR_TRAIT_TERMINATOR)) push(w, ir_parent(op));
  push(w, op);
}

// A size that turns out constant and wrong makes an op that does not verify. It must stay a
// run-time error, in code that may never run, so the change is taken back.
static bool try_static_shapes(worklist *w, rewriter *rw, ir_op *op) {
  if (ptr_map_get(&w->left_dynamic, op)) return false;
  rewriter_mark mark = rewriter_begin(rw);
  bool changed = simplify_static_shapes(rw, op), is_valid = true;
  ir_ops touched = changed ? rewriter_touched_ops(rw, mark) : (ir_ops){0};
  size_t messages = diag_count(rw->diag);
  for (size_t i = 0; i < touched.count && is_valid; i++)
    is_valid = ir_verify_op(rw->ctx, touched.at[i]) == KILN_OK;
  diag_truncate(rw->diag, messages);
  (is_valid ? rewriter_commit : rewriter_rollback)(rw, mark);
  if (!is_valid) ptr_map_put(&w->memory, &w->left_dynamic, op, op);
  return changed && is_valid;
}

static bool apply_patterns(worklist *w, rewriter *rw, ir_op *op, simplify_level level) {
  rewriter_before(rw, op);
  if (simplify_index(rw, op) || simplify_transfer_bounds(rw, op) || try_static_shapes(w, rw, op))
    return true;
  rewriter_before(rw, op);
  return level == SIMPLIFY_ALL &&
         (simplify_scalar(rw, op) || simplify_slices(rw, op) || simplify_packing(rw, op) ||
          simplify_transfers(rw, op) || simplify_control_flow(rw, op) ||
          simplify_unused_results(rw, op));
}

static void simplify_one(worklist *w, rewriter *rw, ir_op *op, simplify_level level) {
  if (op->erased || !ir_contains(w->root, op) || is_in_named_body(op)) return;
  if ((level == SIMPLIFY_ALL || is_bookkeeping(op)) && rewriter_erase_if_dead(rw, op)) return;
  ir_values operands = VEC_COPY(rw->scratch, op->operands);
  if (!apply_patterns(w, rw, op, level)) return;
  // What the op no longer uses may be dead now.
  for (size_t i = 0; i < operands.count; i++) push(w, operands.at[i]->op);
}

void simplify_ops(rewriter *rw, ir_op *root, ir_ops ops, simplify_level level) {
  worklist w = {{.inserted = push_changed, .modified = push_changed, .erased = push_makers}, root};
  for (size_t i = ops.count; i--;) push(&w, ops.at[i]);
  rewriter_add_listener(rw, &w.listener);
  // Simplifying is never needed for a right result, so patterns that undo each other just stop.
  for (size_t visits = VISITS_PER_OP * (ops.count + SPARE_OPS); w.stack.count && visits; visits--) {
    ir_op *op = w.stack.at[--w.stack.count];
    ptr_map_put(&w.memory, &w.waiting, op, NULL);
    arena_mark mark = arena_save(rw->scratch);
    simplify_one(&w, rw, op, level);
    arena_restore(rw->scratch, mark);
  }
  rewriter_remove_listener(rw, &w.listener);
  arena_destroy(&w.memory);
}

void simplify_nested(rewriter *rw, ir_op *root, simplify_level level) {
  simplify_ops(rw, root, ir_nested_ops(rw->ctx, root), level);
}

static kiln_status apply_canonicalize(entry_call *call) {
  simplify_nested(call->rw, call->op, SIMPLIFY_ALL);
  return KILN_OK;
}

const registry_entry canonicalize_entry = {
    .name = "canonicalize",
    .kind = ENTRY_TRANSFORM,
    .group = "Clean-up",
    .doc = "Simplifies the ops nested in the handle. Folds constants and index arithmetic, makes "
           "shapes static where they are known, forwards slices and vectors, removes loops of one "
           "trip or none, and erases unused ops and results. kiln does this after the script in "
           "any case.",
    .example = "func:canonicalize()",
    .apply = apply_canonicalize,
};
