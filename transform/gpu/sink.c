// sink.c: copies into a launch the views, vectors and reads that the clean-up has hoisted out of
// it. A read on the host would wait for the device, and a view that the launch makes for itself
// shows how it is aligned.
#include "transform/gpu/distribute.h"

enum { DEEPEST_CHAIN = 64 };

typedef struct {
  rewriter *rw;
  ir_op *launch;
  ir_mapping copies; // Also maps each value that stays outside, to itself.
} sinker;

// Whether the launch would read the same as `read` did.
static bool is_still_current(const sinker *s, const ir_op *read) {
  gpu_accesses own = {0}, since = {0};
  gpu_add_accesses(s->rw->ctx, read, &own);
  const ir_op *last = ir_ancestor_in(s->launch, read->block);
  for (const ir_op *op = read->next; op != last->next; op = op->next)
    gpu_add_accesses(s->rw->ctx, op, &since);
  return !gpu_accesses_conflict(own, since);
}

static bool is_worth_sinking(const ir_op *op) {
  return gpu_is_read(op) || ir_has_trait(op, IR_TRAIT_VIEW | IR_TRAIT_CONSTANT) ||
         ir_is(op, IR_UB_POISON) || ir_is_vector(ir_result(op)->type);
}

// Returns whether the launch now has its own copy.
static bool sink(sinker *s, ir_value *value, int depth) {
  const ir_value *known = ptr_map_get(&s->copies, value);
  if (known) return known != value;
  ir_map_value(s->rw->ctx, &s->copies, value, value);
  ir_op *op = value->op;
  if (!op || op->regions.count || op->results.count != 1 || depth > DEEPEST_CHAIN) return false;
  if (gpu_is_read(op) ? !is_still_current(s, op) : ir_op_has_effects(op)) return false;
  bool follows = false;
  for (size_t i = 0; i < op->operands.count; i++) {
    const ir_value *operand = ir_operand(op, i);
    follows |=
        sink(s, ir_operand(op, i), depth + 1) && !ir_has_trait(operand->op, IR_TRAIT_CONSTANT);
  }
  if (!follows && !is_worth_sinking(op)) return false;
  rewriter_clone_untracked(s->rw, op, &s->copies);
  return true;
}

void gpu_sink_into_launch(rewriter *rw, ir_op *launch) {
  sinker s = {rw, launch};
  ir_ops inner = ir_nested_ops(rw->ctx, launch);
  rewriter_before(rw, ir_body(launch)->first);
  for (size_t i = 0; i < inner.count; i++) {
    for (size_t k = 0; k < inner.at[i]->operands.count; k++) {
      ir_value *value = ir_operand(inner.at[i], k);
      if (!ir_defined_inside(value, launch) && sink(&s, value, 0))
        rewriter_set_operand(rw, inner.at[i], k, ir_mapped(&s.copies, value));
    }
  }
}
