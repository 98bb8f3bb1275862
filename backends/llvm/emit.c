// emit.c: the emitter's state, and the dispatch on ops. Costs O(rows) for each op.
#include "backends/llvm/emit.h"

#include "backends/llvm/dot.h"
#include "backends/llvm/elementwise.h"
#include "backends/llvm/memref.h"
#include "backends/llvm/rows.h"
#include "core/ops/arith.h"
#include "core/text/text.h"

enum { MAX_VECTOR_ELEMENTS = 1 << 16 };

emitter emitter_create(ir_context *ctx, const target_info *target, arena *memory,
                       LLVMModuleRef module) {
  LLVMContextRef llvm = LLVMGetModuleContext(module);
  return (emitter){
      .ctx = ctx,
      .target = target,
      .memory = memory,
      .llvm = llvm,
      .module = module,
      .builder = LLVMCreateBuilderInContext(llvm),
      .i1 = LLVMInt1TypeInContext(llvm),
      .i8 = LLVMInt8TypeInContext(llvm),
      .i16 = LLVMInt16TypeInContext(llvm),
      .i32 = LLVMInt32TypeInContext(llvm),
      .i64 = LLVMInt64TypeInContext(llvm),
      .f32 = LLVMFloatTypeInContext(llvm),
      .f64 = LLVMDoubleTypeInContext(llvm),
      .pointer = LLVMPointerTypeInContext(llvm, 0),
      .emit_target_op = emit_op,
  };
}

void emitter_destroy(emitter *e) { LLVMDisposeBuilder(e->builder); }

// Frames

void emit_enter_frame(emitter *e, emit_frame *frame, LLVMValueRef function) {
  *frame = (emit_frame){e->frame, LLVMGetInsertBlock(e->builder), function};
  frame->prologue = LLVMAppendBasicBlockInContext(e->llvm, function, "");
  frame->start = LLVMAppendBasicBlockInContext(e->llvm, function, "start");
  e->frame = frame;
  LLVMPositionBuilderAtEnd(e->builder, frame->start);
}

void emit_leave_frame(emitter *e) {
  LLVMBuildRet(e->builder, LLVMConstNull(e->i32));
  emit_visit_prologue(e);
  LLVMBuildBr(e->builder, e->frame->start);
  if (e->frame->outer) LLVMPositionBuilderAtEnd(e->builder, e->frame->resume);
  e->frame = e->frame->outer;
}

LLVMBasicBlockRef emit_visit_prologue(emitter *e) {
  LLVMBasicBlockRef current = LLVMGetInsertBlock(e->builder);
  LLVMPositionBuilderAtEnd(e->builder, e->frame->prologue);
  return current;
}

LLVMValueRef emit_stack_slot(emitter *e, int64_t bytes) {
  LLVMBasicBlockRef current = emit_visit_prologue(e);
  LLVMValueRef slot = LLVMBuildAlloca(e->builder, LLVMArrayType2(e->i8, (uint64_t)bytes), "");
  LLVMSetAlignment(slot, bytes > 16 ? TENSOR_ALIGNMENT : 16);
  LLVMPositionBuilderAtEnd(e->builder, current);
  e->frame->stack_bytes += bytes;
  return slot;
}

LLVMValueRef emit_scratch_slot(emitter *e, int64_t role, int64_t bytes) {
  const int64_t key[] = {role, bytes};
  void **slot = byte_map_slot(e->memory, &e->frame->scratch_slots, key, sizeof key);
  if (!*slot) *slot = emit_stack_slot(e, bytes);
  return *slot;
}

// Values

void emit_bind(emitter *e, const ir_value *value, emit_value bound) {
  bound.parts = VEC_COPY(e->memory, bound.parts);
  if (ir_is_memref(value->type)) memref_fold_static_parts(e, value->type, bound.parts);
  ptr_map_put(e->memory, &e->frame->values, value, arena_copy(e->memory, &bound, 1, sizeof bound));
}

void emit_bind_rows(emitter *e, const ir_value *value, llvm_values rows) {
  emit_bind(e, value, (emit_value){rows});
}

void emit_bind_scalar(emitter *e, const ir_value *value, LLVMValueRef scalar) {
  emit_bind_rows(e, value, LLVM_VALUES(scalar));
}

emit_value emit_lookup(const emitter *e, const ir_value *value) {
  const emit_value *bound = ptr_map_get(&e->frame->values, value);
  assert(bound);
  return *bound;
}

llvm_values emit_rows(const emitter *e, const ir_value *value) {
  return emit_lookup(e, value).parts;
}

LLVMValueRef emit_scalar(const emitter *e, const ir_value *value) {
  return emit_rows(e, value).at[0];
}

llvm_values emit_flatten(emitter *e, ir_values values) {
  llvm_values parts = {0};
  for (size_t i = 0; i < values.count; i++)
    VEC_APPEND(e->memory, parts, emit_rows(e, values.at[i]));
  return parts;
}

void emit_bind_flat(emitter *e, ir_values values, llvm_values parts) {
  size_t first = 0;
  for (size_t i = 0; i < values.count; i++) {
    const ir_type *type = values.at[i]->type;
    size_t count = ir_is_memref(type) ? memref_part_count(type) : rows_count(type->shape);
    emit_bind_rows(e, values.at[i], SPAN_PART(parts, first, count));
    first += count;
  }
}

llvm_values emit_mixed(emitter *e, int_span fixed, ir_values dynamic) {
  llvm_values list = VEC_NEW(e->memory, llvm_values, fixed.count);
  for (size_t i = 0, next = 0; i < fixed.count; i++)
    list.at[i] = fixed.at[i] == IR_DYNAMIC ? emit_scalar(e, dynamic.at[next++])
                                           : index_constant(e, fixed.at[i]);
  return list;
}

// Run-time errors

LLVMValueRef emit_add_site(emitter *e, emit_site site) {
  VEC_PUSH(e->memory, e->sites, site);
  return LLVMConstInt(e->i32, e->sites.count, false);
}

static void mark_unlikely(emitter *e, LLVMValueRef branch) {
  const char *name = "branch_weights";
  LLVMMetadataRef weights[] = {LLVMMDStringInContext2(e->llvm, name, strlen(name)),
                               LLVMValueAsMetadata(LLVMConstInt(e->i32, 1, false)),
                               LLVMValueAsMetadata(LLVMConstInt(e->i32, 1 << 20, false))};
  LLVMMetadataRef node = LLVMMDNodeInContext2(e->llvm, weights, COUNT_OF(weights));
  LLVMSetMetadata(branch, LLVMGetMDKindIDInContext(e->llvm, "prof", 4),
                  LLVMMetadataAsValue(e->llvm, node));
}

void emit_return_if(emitter *e, LLVMValueRef failed, LLVMValueRef number, llvm_values values) {
  if (LLVMIsNull(failed)) return;
  LLVMValueRef function = e->frame->function;
  LLVMBasicBlockRef fail = LLVMAppendBasicBlockInContext(e->llvm, function, "fail");
  LLVMBasicBlockRef rest = LLVMAppendBasicBlockInContext(e->llvm, function, "");
  mark_unlikely(e, LLVMBuildCondBr(e->builder, failed, fail, rest));
  LLVMPositionBuilderAtEnd(e->builder, fail);
  for (size_t i = 0; i < values.count; i++)
    LLVMBuildStore(e->builder, values.at[i], index_slot(e, LLVMGetParam(function, 0), i));
  LLVMBuildRet(e->builder, number);
  LLVMPositionBuilderAtEnd(e->builder, rest);
}

void emit_fail_if(emitter *e, LLVMValueRef failed, const ir_op *op, const char *message) {
  if (LLVMIsNull(failed)) return;
  emit_return_if(e, failed, emit_add_site(e, (emit_site){op, message}), (llvm_values){0});
}

ir_values emit_compared_values(const ir_value *condition) {
  bool compares = ir_is(condition->op, IR_ARITH_CMPI) && ir_is_scalar(condition->type);
  return compares ? condition->op->operands : (ir_values){0};
}

static void emit_assert(emitter *e, const ir_op *op) {
  const ir_value *condition = ir_operand(op, 0);
  llvm_values values = {0};
  if (ir_op_attr(op, ASSERT_FORMAT)) values = emit_flatten(e, emit_compared_values(condition));
  for (size_t i = 0; i < values.count; i++)
    values.at[i] = row_resize(e, values.at[i], e->i64, true);
  emit_site site = {op, ir_op_text(op, "msg"), values.count != 0};
  emit_return_if(e, row_not(e, emit_scalar(e, condition)), emit_add_site(e, site), values);
}

// Symbols

void emit_add_attribute(emitter *e, LLVMValueRef function, LLVMAttributeIndex where,
                        const char *name, uint64_t value) {
  unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
  LLVMAddAttributeAtIndex(function, where, LLVMCreateEnumAttribute(e->llvm, kind, value));
}

LLVMValueRef emit_call(emitter *e, const char *name, LLVMTypeRef result, llvm_values arguments) {
  LLVMValueRef function = LLVMGetNamedFunction(e->module, name);
  if (!function) {
    LLVMTypeRef *types = ARENA_ARRAY(e->memory, LLVMTypeRef, arguments.count);
    for (size_t i = 0; i < arguments.count; i++) types[i] = LLVMTypeOf(arguments.at[i]);
    LLVMTypeRef type = LLVMFunctionType(result, types, (unsigned)arguments.count, false);
    function = LLVMAddFunction(e->module, name, type);
    emit_add_attribute(e, function, LLVMAttributeFunctionIndex, "nounwind", 0);
    emit_add_attribute(e, function, LLVMAttributeFunctionIndex, "willreturn", 0);
  }
  return LLVMBuildCall2(e->builder, LLVMGlobalGetValueType(function), function, arguments.at,
                        (unsigned)arguments.count, "");
}

// Ops

static LLVMValueRef constant_row(emitter *e, const ir_attr *value, size_t row, unsigned lanes) {
  dtype type = value->type->scalar;
  if (value->kind == IR_ATTR_SCALAR) return row_constant(e, type, value->bits);
  LLVMValueRef *elements = ARENA_ARRAY(e->memory, LLVMValueRef, lanes);
  for (unsigned i = 0; i < lanes; i++)
    elements[i] = row_constant(e, type, ir_dense_element(value, row * lanes + i));
  return lanes == 1 ? elements[0] : LLVMConstVector(elements, lanes);
}

// Poison becomes zero, so that a spare lane is an ordinary value.
static void emit_constant(emitter *e, const ir_op *op) {
  const ir_type *type = ir_result(op)->type;
  llvm_values rows = VEC_NEW(e->memory, llvm_values, rows_count(type->shape));
  unsigned lanes = rows_lanes(type->shape);
  for (size_t i = 0; i < rows.count; i++)
    rows.at[i] = ir_is(op, IR_UB_POISON)
                     ? LLVMConstNull(row_type(row_element_type(e, type->scalar), lanes))
                     : constant_row(e, ir_op_attr(op, "value"), i, lanes);
  emit_bind_rows(e, ir_result(op), rows);
}

kiln_status emit_op(emitter *e, const ir_op *op) {
  ir_op_kind kind = ir_kind(op);
  switch (kind) {
  case IR_ARITH_CONSTANT:
  case IR_UB_POISON: emit_constant(e, op); return KILN_OK;
  case IR_CF_ASSERT: emit_assert(e, op); return KILN_OK;
  case IR_UTIL_OPTIMIZATION_BARRIER:
    for (size_t i = 0; i < op->results.count; i++)
      emit_bind(e, op->results.at[i], emit_lookup(e, ir_operand(op, i)));
    return KILN_OK;
  case IR_AFFINE_APPLY:
  case IR_AFFINE_MIN:
  case IR_AFFINE_MAX: emit_affine(e, op); return KILN_OK;
  case IR_SCF_FOR:
  case IR_SCF_FORALL:
  case IR_SCF_IF:
  case IR_SCF_WHILE: return emit_control_flow(e, op);
  default: break;
  }
  if (emit_dot_step(e, op)) return KILN_OK;
  if (kind >= IR_MEMREF_ALLOC && kind <= IR_MEMREF_PREFETCH) return emit_memref_op(e, op);
  if (kind >= IR_VECTOR_TRANSFER_READ && kind <= IR_VECTOR_REDUCTION)
    emit_vector_op(e, op);
  else if (ir_has_trait(op, IR_TRAIT_ELEMENTWISE) && elementwise_is_known(e, op))
    emit_elementwise(e, op);
  else
    return diag_error(e->ctx->diag, op->loc, "cannot compile '%s'", op->def->name);
  return KILN_OK;
}

static kiln_status check_type(emitter *e, const ir_op *op, const ir_type *type) {
  if (ir_is_vector(type)) {
    int64_t count = ir_shape_count(type->shape);
    if (count > 0 && count <= MAX_VECTOR_ELEMENTS) return KILN_OK;
    return diag_error(e->ctx->diag, op->loc,
                      "cannot compile %s: a vector holds at most %d elements; tile the op first",
                      text_of_type(e->ctx, type), MAX_VECTOR_ELEMENTS);
  }
  if (ir_is_scalar(type) || ir_is_memref(type)) return KILN_OK;
  return diag_error(e->ctx->diag, op->loc, "cannot compile '%s' with a value of type %s",
                    op->def->name, text_of_type(e->ctx, type));
}

kiln_status emit_block(emitter *e, const ir_block *block) {
  IR_FOR_OPS (op, block) {
    if (ir_has_trait(op, IR_TRAIT_TERMINATOR)) break;
    for (size_t i = 0; i < op->results.count; i++) TRY(check_type(e, op, op->results.at[i]->type));
    TRY(e->emit_target_op(e, op));
  }
  return KILN_OK;
}
