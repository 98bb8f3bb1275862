// host.c: see host.h.
#include "backends/cuda/host.h"

#include "backends/cpu/boundary.h"
#include "backends/cuda/device.h"
#include "backends/cuda/parameters.h"
#include "backends/llvm/control.h"
#include "backends/runtime/cuda_calls.h"
#include "transform/gpu/distribute.h"

#include <ctype.h>

typedef struct {
  emitter *device;
  const char *name;
  size_t launches;
} host_part;

static LLVMValueRef add_site(emitter *e, const ir_op *op, const char *doing) {
  return emit_add_site(e, (emit_site){op, arena_format(e->memory, "cannot %s", doing)});
}

static void call_runtime(emitter *e, LLVMValueRef site, const char *name, llvm_values arguments) {
  llvm_values all = LLVM_VALUES(boundary_worker(e), site);
  VEC_APPEND(e->memory, all, arguments);
  boundary_call(e, name, all);
}

// For the calls that give an address through their last argument.
static LLVMValueRef ask_runtime(emitter *e, const ir_op *op, const char *name, const char *doing,
                                llvm_values arguments) {
  LLVMValueRef answer = emit_scratch_slot(e, 0, sizeof(runtime_slot));
  VEC_PUSH(e->memory, arguments, answer);
  call_runtime(e, add_site(e, op, doing), name, arguments);
  return row_load(e, e->pointer, answer);
}

// Buffers

// From the first element to the end of the last; 0 if there is none.
static LLVMValueRef bytes_spanned(emitter *e, const memref *m) {
  LLVMValueRef span = index_constant(e, 1), is_empty = LLVMConstNull(e->i1);
  for (size_t i = 0; i < m->rank; i++) {
    span =
        index_add(e, span, index_mul(e, row_binary_int(e, LLVMSub, m->sizes[i], 1), m->strides[i]));
    is_empty = row_binary(e, LLVMOr, is_empty, row_test_int(e, LLVMIntEQ, m->sizes[i], 0));
  }
  return row_select(e, is_empty, index_constant(e, 0),
                    row_binary_int(e, LLVMMul, span, (int64_t)dtype_size(m->type->scalar)));
}

// Binds a memref to where a call of the runtime says that its elements are.
static void move(emitter *e, const ir_op *op, const ir_value *value, const char *name,
                 const char *doing) {
  memref m = memref_of(e, value);
  m.base = m.data = ask_runtime(e, op, name, doing, LLVM_VALUES(m.data, bytes_spanned(e, &m)));
  m.alias_tag = NULL;
  memref_bind(e, value, &m);
}

static void import(emitter *e, const ir_op *op, const ir_value *value) {
  move(e, op, value, "kiln_cuda_import", "copy an input to the device");
}

static void emit_alloc(emitter *e, const ir_op *op) {
  llvm_values sizes;
  LLVMValueRef bytes = memref_allocation(e, op, &sizes);
  LLVMValueRef buffer = ask_runtime(e, op, "kiln_cuda_allocate",
                                    "allocate this buffer on the device", LLVM_VALUES(bytes));
  memref_bind_buffer(e, ir_result(op), buffer, sizes, NULL);
}

static void emit_load(emitter *e, const ir_op *op) {
  memref m = memref_of(e, ir_operand(op, 0));
  LLVMValueRef address =
      memref_address(e, &m, emit_flatten(e, SPAN_PART(op->operands, 1, m.rank)), true);
  LLVMValueRef bytes = index_constant(e, (int64_t)dtype_size(m.type->scalar));
  address =
      ask_runtime(e, op, "kiln_cuda_read", "read from the device", LLVM_VALUES(address, bytes));
  emit_bind_scalar(e, ir_result(op),
                   memref_unpack(e, m.type->scalar, row_load(e, m.element, address)));
}

// Any other op that reads works on copies of its one or two memrefs.
static kiln_status emit_on_copies(emitter *e, const ir_op *op) {
  emit_value *kept = ARENA_ARRAY(e->memory, emit_value, op->operands.count);
  for (size_t i = 0; i < op->operands.count; i++) {
    kept[i] = emit_lookup(e, ir_operand(op, i));
    bool is_copied = i && ir_operand(op, i) == ir_operand(op, 0);
    if (ir_is_memref(ir_operand(op, i)->type) && !is_copied)
      move(e, op, ir_operand(op, i), "kiln_cuda_read", "read from the device");
  }
  if (ir_is_check(op))
    boundary_emit_check(e, op);
  else
    TRY(emit_op(e, op));
  for (size_t i = op->operands.count; i--;) emit_bind(e, ir_operand(op, i), kept[i]);
  return KILN_OK;
}

// Launches

// PTX allows few characters in a name.
static const char *name_kernel(emitter *e, host_part *part) {
  char *name = arena_format(e->memory, "kiln_%s_%zu", part->name, part->launches++);
  for (char *c = name; *c; c++)
    if (!isalnum((unsigned char)*c)) *c = '_';
  while (LLVMGetNamedFunction(part->device->module, name))
    name = arena_format(e->memory, "%s_", name);
  return name;
}

static LLVMValueRef image_address(emitter *e) {
  LLVMValueRef image = LLVMGetNamedGlobal(e->module, CUDA_IMAGE_SYMBOL);
  return image ? image : LLVMAddGlobal(e->module, e->i8, CUDA_IMAGE_SYMBOL);
}

static const char *failure_flag_name(emitter *e, const char *kernel_name) {
  return arena_format(e->memory, "%s.can_fail", kernel_name);
}

void cuda_settle_launches(emitter *host, LLVMModuleRef kernels) {
  for (LLVMValueRef f = LLVMGetFirstFunction(kernels); f; f = LLVMGetNextFunction(f)) {
    if (LLVMGetFunctionCallConv(f) != LLVMPTXKernelCallConv) continue;
    const char *name = failure_flag_name(host, LLVMGetValueName2(f, &(size_t){0}));
    LLVMValueRef flag = LLVMGetNamedGlobal(host->module, name);
    bool can_fail = LLVMGetFirstUse(LLVMGetParam(f, CUDA_FAILURE)) != NULL;
    LLVMSetInitializer(flag, index_constant(host, can_fail));
    LLVMSetGlobalConstant(flag, true);
    LLVMSetLinkage(flag, LLVMPrivateLinkage);
  }
}

static LLVMValueRef block_count(emitter *e, const ir_op *launch, int64_t trips_in_block) {
  LLVMValueRef trips = device_trips(e, control_forall_dims(e, launch));
  return row_binary_int(e, LLVMUDiv, row_binary_int(e, LLVMAdd, trips, trips_in_block - 1),
                        trips_in_block);
}

static kiln_status emit_launch(emitter *e, const ir_op *launch) {
  host_part *part = e->target_state;
  emitter *device = part->device;
  TRY(gpu_check_nesting(e->ctx, launch));
  TRY(gpu_check_block_threads(e->ctx, device->target, launch));
  const char *name = name_kernel(e, part);
  device_kernel *k = ARENA_NEW(e->memory, device_kernel);
  LLVMValueRef site = add_site(e, launch, "run this loop on the device");
  device->sites = e->sites;
  TRY(device_emit_kernel(device, launch, site, name, k));
  e->sites = device->sites;

  llvm_values own = parameters_pack(e, launch_inputs(e->ctx, launch));
  llvm_values fields = LLVM_VALUES(
      image_address(e), LLVMBuildGlobalString(e->builder, name, ""),
      block_count(e, launch, k->threads / device_group_size(device, gpu_mapping(launch))),
      index_constant(e, k->threads), index_constant(e, k->shared_bytes),
      index_constant(e, k->uses_heap),
      row_load(e, e->i64, LLVMAddGlobal(e->module, e->i64, failure_flag_name(e, name))),
      index_constant(e, (int64_t)(CUDA_OWN_PARAMETERS + own.count)));
  assert(fields.count * sizeof(runtime_slot) == offsetof(cuda_launch, parameters));
  size_t first_own = fields.count + CUDA_OWN_PARAMETERS;
  LLVMValueRef slots =
      emit_scratch_slot(e, 0, (int64_t)(sizeof(runtime_slot) * (first_own + own.count)));
  boundary_store(e, slots, 0, fields);
  boundary_store(e, slots, first_own, own);
  call_runtime(e, site, "kiln_cuda_launch", LLVM_VALUES(slots));
  return KILN_OK;
}

// The function

static kiln_status emit_host_op(emitter *e, const ir_op *op) {
  if (gpu_mapping(op)) return emit_launch(e, op);
  if (ir_is_check(op)) return emit_on_copies(e, op);
  switch (ir_kind(op)) {
  case IR_MEMREF_ALLOC: emit_alloc(e, op); return KILN_OK;
  case IR_MEMREF_LOAD: emit_load(e, op); return KILN_OK;
  case IR_MEMREF_PREFETCH: return KILN_OK;
  case IR_VECTOR_TRANSFER_READ:
  case IR_VECTOR_GATHER: return emit_on_copies(e, op);
  case IR_MEMREF_DEALLOC:
    emit_call(e, "kiln_cuda_release", LLVMVoidTypeInContext(e->llvm),
              LLVM_VALUES(boundary_worker(e), memref_of(e, ir_operand(op, 0)).base));
    return KILN_OK;
  case IR_MEMREF_GET_GLOBAL:
    TRY(emit_op(e, op));
    import(e, op, ir_result(op));
    return KILN_OK;
  case IR_MEMREF_ALLOCA:
  case IR_MEMREF_STORE:
  case IR_MEMREF_COPY:
  case IR_VECTOR_TRANSFER_WRITE:
    return diag_error(e->ctx->diag, op->loc, "cannot compile '%s' outside a launch", op->def->name);
  default: return emit_op(e, op);
  }
}

kiln_status cuda_lower(emitter *host, emitter *device, const ir_op *func, const char *symbol,
                       const char *name) {
  host->emit_target_op = emit_host_op;
  host->target_state = arena_copy(host->memory, &(host_part){device, name}, 1, sizeof(host_part));
  TRY(boundary_enter(host, func, symbol));
  const ir_block *body = ir_body(func);
  for (size_t i = 0; i < body->args.count; i++)
    if (ir_is_memref(body->args.at[i]->type)) import(host, func, body->args.at[i]);
  TRY(emit_block(host, body));
  for (size_t i = 0; i < body->last->operands.count; i++) {
    const ir_value *result = ir_operand(body->last, i);
    if (ir_is_memref(result->type))
      move(host, body->last, result, "kiln_cuda_export", "hand a result to the host");
  }
  boundary_store_results(host, func);
  emit_leave_frame(host);
  return KILN_OK;
}
