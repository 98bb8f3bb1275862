// buffer_uses.c: see buffer_uses.h.
#include "driver/dispatch/buffer_uses.h"

bool has_memrefs(const ir_op *func) {
  for (const ir_op *op = func; op; op = ir_walk_next(op, func)) {
    ir_values values = op == func ? ir_body(func)->args : op->results;
    for (size_t i = 0; i < values.count; i++)
      if (ir_is_memref(values.at[i]->type)) return true;
  }
  return false;
}

static const ir_value *root_of(const ir_value *buffer) {
  while (buffer->op && ir_has_trait(buffer->op, IR_TRAIT_VIEW)) buffer = ir_operand(buffer->op, 0);
  return buffer;
}

// What the buffer is if the function may only read it, else NULL.
static const char *read_only_kind(const ir_op *func, const ir_value *buffer) {
  const ir_value *root = root_of(buffer);
  if (!root->op && root->block == ir_body(func)) return "an argument of the function";
  return ir_is(root->op, IR_MEMREF_GET_GLOBAL) ? "a global" : NULL;
}

static bool is_on_stack(const ir_value *buffer) {
  return ir_is(root_of(buffer)->op, IR_MEMREF_ALLOCA);
}

static kiln_status check_op(diag_engine *diag, const ir_op *func, const ir_op *op) {
  if (ir_is(op, IR_MEMREF_DEALLOC) &&
      (read_only_kind(func, ir_operand(op, 0)) || is_on_stack(ir_operand(op, 0))))
    return diag_error(diag, op->loc, "cannot free a buffer that no 'memref.alloc' made");
  bool writes = ir_is(op, IR_MEMREF_STORE) || ir_is(op, IR_MEMREF_COPY) ||
                ir_is(op, IR_VECTOR_TRANSFER_WRITE);
  const char *kind = writes ? read_only_kind(func, ir_operand(op, 1)) : NULL;
  if (!kind) return KILN_OK;
  return diag_error(diag, op->loc, "cannot write to %s; write to a 'memref.alloc', and return that",
                    kind);
}

kiln_status buffer_uses_check(diag_engine *diag, const ir_op *func) {
  IR_WALK (op, func) TRY(check_op(diag, func, op));
  const ir_op *end = ir_body(func)->last;
  for (size_t i = 0; end && i < end->operands.count; i++)
    if (is_on_stack(ir_operand(end, i)))
      return diag_error(diag, end->loc, "result %zu is on the stack, so it ends with the function",
                        i);
  return KILN_OK;
}
