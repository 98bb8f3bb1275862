// plan.h: the passes of bufferization, in order, and what each leaves for the next.
// docs/buffers.md describes the whole.
#pragma once

#include "transform/buffer/view.h"

typedef struct {
  rewriter *rw;
  ir_op *func;
  bool remarks;

  // Casts of a slice or a carried tensor that stand for a `tensor.empty`: each offers a place, and
  // promises no elements.
  ptr_map offers;
  ptr_map put_back; // From a `tensor.extract_slice` to the insertion that returns it, updated.
  ptr_map views;    // From each tensor to its `view`.
  buffers buffers;  // In program order.
  ptr_map copies;   // The `linalg.copy` ops that resolve conflicts.
  // Insertions, and the carried values of `scf.for` ops, whose source is where it should go.
  ptr_map settled;
  ir_mapping memrefs; // From tensors to what replaces them.
} buffer_plan;

static inline const view *plan_view(const buffer_plan *plan, const ir_value *tensor) {
  return ptr_map_get(&plan->views, tensor);
}
static inline void plan_mark(buffer_plan *plan, ptr_map *set, const void *member) {
  ptr_map_put(plan->rw->scratch, set, member, member);
}
// Whether an argument or result of control flow brings a buffer, instead of naming an earlier one.
static inline bool plan_is_root(const buffer_plan *plan, const ir_value *tensor) {
  return plan_view(plan, tensor)->region->buffer->root == tensor;
}

// Still on tensors: checks indices, and chooses the inits that will need the fewest copies.
void buffer_prepare(buffer_plan *plan);
// Gives every tensor its view, and inserts copies until each op can work in place.
void buffer_analyze(buffer_plan *plan);
// Makes the memref for each `tensor.empty`: on the stack or the heap, and outside loops.
void buffer_allocate(buffer_plan *plan);
// Turns each op into its form on memrefs.
void buffer_rewrite(buffer_plan *plan);
// Frees each heap buffer after its last use.
void buffer_release(buffer_plan *plan);

// Gives `op` another operand, and erases the views, fills and constants that leaves unused.
void buffer_replace_operand(rewriter *rw, ir_op *op, size_t operand, ir_value *value);
void buffer_remove_operand(rewriter *rw, ir_op *op, size_t index);
