// boundary.c: see boundary.h.
#include "backends/cpu/boundary.h"

#include "backends/host/kernel.h"
#include "backends/llvm/memref.h"
#include "core/ops/func.h"
#include "core/text/text.h"

LLVMValueRef boundary_worker(const emitter *e) { return LLVMGetParam(e->frame->function, 0); }

LLVMValueRef boundary_add_function(emitter *e, const char *name, llvm_types parameters) {
  LLVMTypeRef type = LLVMFunctionType(e->i32, parameters.at, (unsigned)parameters.count, false);
  LLVMValueRef function = LLVMAddFunction(e->module, name, type);
  emit_add_attribute(e, function, LLVMAttributeFunctionIndex, "nounwind", 0);
  emit_add_attribute(e, function, 2, "noalias", 0); // The slots, or the closure.
  return function;
}

void boundary_store(emitter *e, LLVMValueRef slots, size_t first, llvm_values values) {
  for (size_t i = 0; i < values.count; i++)
    row_store(e, values.at[i], index_slot(e, slots, first + i));
}

// Checks

bool boundary_is_check(const ir_op *op) { return ir_is_check(op); }

static void describe_operand(emitter *e, const ir_value *value, int64_t role, llvm_values *slots) {
  if (ir_is_memref(value->type)) {
    memref m = memref_of(e, value);
    VEC_PUSH(e->memory, *slots, m.data);
    VEC_APPEND(e->memory, *slots, ((llvm_values){m.sizes, m.rank}));
    VEC_APPEND(e->memory, *slots, ((llvm_values){m.strides, m.rank}));
    return;
  }
  VEC_PUSH(e->memory, *slots, memref_spill(e, value, role));
  VEC_APPEND(e->memory, *slots, emit_mixed(e, value->type->shape, (ir_values){0}));
  VEC_APPEND(e->memory, *slots, emit_mixed(e, rows_steps(e, value->type->shape), (ir_values){0}));
}

void boundary_call(emitter *e, const char *name, llvm_values arguments) {
  LLVMValueRef number = emit_call(e, name, e->i32, arguments);
  emit_return_if(e, row_test_int(e, LLVMIntNE, number, 0), number, (llvm_values){0});
}

void boundary_emit_check(emitter *e, const ir_op *op) {
  llvm_values values = {0};
  for (size_t i = 0; i < op->operands.count; i++)
    describe_operand(e, ir_operand(op, i), (int64_t)i + 1, &values);
  LLVMValueRef slots = emit_scratch_slot(e, 0, 8 * (int64_t)values.count);
  boundary_store(e, slots, 0, values);
  LLVMValueRef number = emit_add_site(e, (emit_site){op, KERNEL_CHECK_MESSAGE});
  boundary_call(e, "kiln_runtime_check", LLVM_VALUES(boundary_worker(e), number, slots));
}

// Arguments and results

static kiln_status check_boundary(emitter *e, const ir_op *func, ir_types types) {
  for (size_t i = 0; i < types.count; i++) {
    const ir_type *type = types.at[i];
    if (ir_is_scalar(type) || (ir_is_memref(type) && !type->strided)) continue;
    return diag_error(e->ctx->diag, func->loc,
                      "cannot compile a function that takes or returns %s: only scalars, "
                      "tensors, and memrefs without a layout",
                      text_of_type(e->ctx, type));
  }
  return KILN_OK;
}

static void bind_arguments(emitter *e, ir_values arguments, LLVMValueRef slots) {
  size_t next = 0;
  for (size_t i = 0; i < arguments.count; i++) {
    const ir_value *argument = arguments.at[i];
    dtype type = argument->type->scalar;
    LLVMValueRef data = row_load(e, e->pointer, index_slot(e, slots, next++));
    llvm_values sizes = VEC_NEW(e->memory, llvm_values, ir_rank(argument));
    for (size_t j = 0; j < sizes.count; j++)
      sizes.at[j] = row_load(e, e->i64, index_slot(e, slots, next++));
    if (ir_is_memref(argument->type))
      memref_bind_buffer(e, argument, data, sizes, memref_outside_alias_tag(e));
    else
      emit_bind_scalar(e, argument,
                       memref_unpack(e, type, row_load(e, memref_element_type(e, type), data)));
  }
}

static llvm_values describe_results(emitter *e, ir_values results) {
  llvm_values slots = {0};
  for (size_t i = 0; i < results.count; i++) {
    const ir_value *result = results.at[i];
    if (ir_is_scalar(result->type)) {
      VEC_PUSH(e->memory, slots, memref_pack(e, result->type->scalar, emit_scalar(e, result)));
      continue;
    }
    memref m = memref_of(e, result);
    VEC_PUSH(e->memory, slots, m.data);
    VEC_APPEND(e->memory, slots, ((llvm_values){m.sizes, m.rank}));
  }
  return slots;
}

kiln_status boundary_enter(emitter *e, const ir_op *func, const char *symbol) {
  if (!ir_body(func)->first)
    return diag_error(e->ctx->diag, func->loc, "cannot compile a function that has no body");
  TRY(check_boundary(e, func, func_type(func)->inputs));
  TRY(check_boundary(e, func, func_type(func)->results));
  LLVMValueRef function = boundary_add_function(e, symbol, LLVM_TYPES(e->pointer, e->pointer));
  emit_enter_frame(e, ARENA_NEW(e->memory, emit_frame), function);
  bind_arguments(e, ir_body(func)->args, LLVMGetParam(function, 1));
  return KILN_OK;
}

void boundary_store_results(emitter *e, const ir_op *func) {
  const ir_block *body = ir_body(func);
  size_t first = 0;
  for (size_t i = 0; i < body->args.count; i++) first += 1 + ir_rank(body->args.at[i]);
  boundary_store(e, LLVMGetParam(e->frame->function, 1), first,
                 describe_results(e, body->last->operands));
}
