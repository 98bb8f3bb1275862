// bufferize.c: the step that takes a function from tensors to memrefs. plan.h lists its passes.
#include "transform/buffer/plan.h"

#include "core/ops/linalg.h"
#include "transform/buffer/access.h"
#include "transform/stages.h"
#include "transform/structured/decompose.h"

static bool has_tensor(ir_values values) {
  for (size_t i = 0; i < values.count; i++)
    if (ir_is_tensor(values.at[i]->type)) return true;
  return false;
}

static bool has_buffer_form(const ir_op *op) {
  switch (ir_kind(op)) {
  case IR_ARITH_CONSTANT:
  case IR_BUFFERIZATION_TO_BUFFER:
  case IR_FUNC_CALL: // Of a dispatch: it reads dense arguments, and allocates its results.
  case IR_FUNC_RETURN:
  case IR_SCF_IF:
  case IR_SCF_WHILE:
  case IR_SCF_CONDITION:
  case IR_SCF_YIELD:
  case IR_TENSOR_EMPTY:
  case IR_TENSOR_DIM:
  case IR_TENSOR_RANK:
  case IR_TENSOR_EXTRACT:
  case IR_TENSOR_INSERT:
  case IR_VECTOR_TRANSFER_READ:
  case IR_VECTOR_TRANSFER_WRITE:
  case IR_VECTOR_GATHER: return true;
  default:
    return ir_is_check(op) ||
           ir_has_trait(op, IR_TRAIT_STRUCTURED | IR_TRAIT_LOOP | IR_TRAIT_SLICE) ||
           (op->operands.count && access_view_result(op, 0));
  }
}

static kiln_status apply_bufferize(entry_call *call) {
  ir_op *func = call->op;
  if (!ir_is(func, IR_FUNC_FUNC))
    return diag_error(call->diag, func->loc,
                      "cannot bufferize '%s' alone; call bufferize on the whole function",
                      func->def->name);
  if (!ir_body(func)->first) return KILN_OK;
  decompose_all(call->rw, func);
  bool has_tensors = has_tensor(ir_body(func)->args);
  IR_WALK (op, func) {
    if (!has_tensor(op->operands) && !has_tensor(op->results)) continue;
    if (!has_buffer_form(op))
      return diag_error(call->diag, op->loc, "cannot bufferize '%s': it has no form on buffers",
                        op->def->name);
    has_tensors = true;
  }
  if (!has_tensors) return KILN_OK;

  call->diag->wants_remarks |= datum_true(call->args[0]);
  buffer_plan plan = {call->rw, func, .remarks = call->diag->wants_remarks};
  buffer_prepare(&plan);
  buffer_analyze(&plan);
  buffer_allocate(&plan);
  buffer_rewrite(&plan);
  buffer_release(&plan);
  return KILN_OK;
}

const registry_entry bufferize_entry = {
    .name = "bufferize",
    .kind = ENTRY_TRANSFORM,
    .group = "Buffers",
    .doc = "Takes a function from tensors to memrefs, in place unless a conflict forces a copy. "
           "kiln does this after every script; call it to see the remarks, or to go on with the "
           "buffers. Handles follow their ops, and a function on buffers stays as it is.",
    .params = {{"remarks", PARAM_BOOL, "Says where each copy and heap allocation is, and why.",
                .option = true}},
    .example = "func:bufferize({ remarks = true })",
    .apply = apply_bufferize,
};
