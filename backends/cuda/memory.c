// memory.c: the buffers that a kernel allocates. Those of a static size are shared memory for a
// block or a warp, and local memory for a thread. The others come from the device's heap.
// Shared memory that the body of a block frees is used again: the barrier that freeing takes keeps
// its two users apart.
#include "backends/cuda/device.h"
#include "backends/llvm/control.h"
#include "transform/gpu/distribute.h"
#include "transform/gpu/staging.h"

enum { SHARED_ALIGNMENT = 128, MAX_LOCAL_BYTES = 256 << 10 };

static LLVMValueRef shared_start(emitter *e) {
  const char *name = "kiln_shared";
  LLVMValueRef array = LLVMGetNamedGlobal(e->module, name);
  if (!array) {
    array = LLVMAddGlobalInAddressSpace(e->module, LLVMArrayType2(e->i8, 0), name, DEVICE_SHARED);
    LLVMSetAlignment(array, SHARED_ALIGNMENT);
  }
  return LLVMConstAddrSpaceCast(array, e->pointer);
}

LLVMValueRef device_pointer_in(emitter *e, LLVMValueRef pointer, unsigned space) {
  return LLVMBuildAddrSpaceCast(e->builder, pointer, LLVMPointerTypeInContext(e->llvm, space), "");
}

static int64_t first_gap(const device_kernel *k, int64_t bytes) {
  int64_t start = 0;
  for (size_t i = 0; i < k->taken.count;) {
    device_range taken = k->taken.at[i++];
    if (taken.start < start + bytes && start < taken.end) start = taken.end, i = 0;
  }
  return start;
}

kiln_status device_take_shared(emitter *e, const ir_op *op, gpu_group group, int64_t bytes,
                               LLVMValueRef *out) {
  device_kernel *k = e->target_state;
  int64_t size = device_group_size(e, group);
  int64_t each = ceil_div(bytes, SHARED_ALIGNMENT) * SHARED_ALIGNMENT;
  int64_t all = each * (k->threads / size), start = first_gap(k, all);
  VEC_PUSH(e->memory, k->taken, (device_range){op, start, start + all});
  k->shared_bytes = max_i64(k->shared_bytes, start + all);
  TRY(gpu_check_shared(e->ctx, e->target, op, k->shared_bytes));
  LLVMValueRef which = row_binary_int(e, LLVMUDiv, k->thread, size);
  LLVMValueRef offset = row_binary_int(
      e, LLVMAdd, row_binary_int(e, LLVMMul, which, size == k->threads ? 0 : each), start);
  *out = row_address(e, e->i8, shared_start(e), row_resize(e, offset, e->i64, false));
  return KILN_OK;
}

// One that is handed on, and so freed under another name, cannot have a fixed place.
static bool has_fixed_place(const ir_op *op) {
  const ir_type *type = ir_result(op)->type;
  int64_t count = ir_shape_count(type->shape);
  bool is_freed_here = ir_is(op, IR_MEMREF_ALLOCA);
  IR_FOR_USES (use, ir_result(op))
    is_freed_here |= ir_is(use->user, IR_MEMREF_DEALLOC) && use->user->block == op->block;
  if (!is_freed_here || count == IR_DYNAMIC || count > INT32_MAX) return false;
  return gpu_group_of(op) != GPU_THREAD || ir_is(op, IR_MEMREF_ALLOCA) ||
         count * (int64_t)dtype_size(type->scalar) <= MAX_LOCAL_BYTES;
}

bool device_is_shared(const ir_value *root) {
  return root && (ir_is(root->op, IR_MEMREF_ALLOC) || ir_is(root->op, IR_MEMREF_ALLOCA)) &&
         (gpu_group_of(root->op) == GPU_BLOCK || gpu_group_of(root->op) == GPU_WARP) &&
         has_fixed_place(root->op) && !gpu_owners_of(root);
}

// Each thread has only its own part of a private buffer, or its share of its warp's.
static int64_t private_bytes(const emitter *e, const ir_value *buffer) {
  int_span part = SPAN_PART(buffer->type->shape, 1, ir_rank(buffer) - 1);
  return gpu_owners_of(buffer) == GPU_WARP
             ? device_fragment_bytes(e, part)
             : ir_shape_count(part) * (int64_t)dtype_size(buffer->type->scalar);
}

kiln_status device_emit_subview(emitter *e, const ir_op *op) {
  TRY(emit_op(e, op));
  if (!gpu_owners_of(ir_operand(op, 0))) return KILN_OK;
  memref own = memref_of(e, ir_result(op));
  own.data = own.base;
  memref_bind(e, ir_result(op), &own);
  return KILN_OK;
}

// Calls `name` on the group's first thread only, and gives what it returned there.
static LLVMValueRef call_once(emitter *e, gpu_group group, const char *name, LLVMTypeRef result,
                              LLVMValueRef argument) {
  control_branch first =
      control_begin_if(e, row_test_int(e, LLVMIntEQ, device_place_in(e, group), 0));
  LLVMValueRef returned = emit_call(e, name, result, LLVM_VALUES(argument));
  size_t count = result == e->pointer;
  LLVMValueRef none = LLVMConstNull(e->pointer);
  control_begin_else(e, &first, (llvm_values){&returned, count});
  llvm_values joined = control_end_if(e, &first, (llvm_values){&none, count});
  return count ? joined.at[0] : NULL;
}

static kiln_status take_from_heap(emitter *e, const ir_op *op, LLVMValueRef bytes,
                                  LLVMValueRef *out) {
  gpu_group group = gpu_group_of(op);
  ((device_kernel *)e->target_state)->uses_heap = true;
  bytes = row_pick(e, LLVMIntUGT, bytes, index_constant(e, 1));
  *out = call_once(e, group, "malloc", e->pointer, bytes);
  if (group != GPU_THREAD) {
    LLVMValueRef mailbox;
    TRY(device_take_shared(e, op, group, sizeof(void *), &mailbox));
    control_branch got =
        control_begin_if(e, row_test_int(e, LLVMIntEQ, device_place_in(e, group), 0));
    LLVMBuildStore(e->builder, *out, mailbox);
    control_begin_else(e, &got, (llvm_values){0});
    control_end_if(e, &got, (llvm_values){0});
    device_barrier(e, group);
    *out = LLVMBuildLoad2(e->builder, e->pointer, mailbox, "");
    device_barrier(e, group);
  }
  emit_fail_if(e, LLVMBuildIsNull(e->builder, *out, ""), op,
               "cannot allocate this buffer: a size is negative, or the device's heap is full");
  return KILN_OK;
}

kiln_status device_emit_allocation(emitter *e, const ir_op *op) {
  llvm_values sizes;
  LLVMValueRef bytes = memref_allocation(e, op, &sizes), buffer;
  gpu_group group = gpu_group_of(op);
  if (!has_fixed_place(op))
    TRY(take_from_heap(e, op, bytes, &buffer));
  else if (gpu_owners_of(ir_result(op)))
    buffer = emit_stack_slot(e, private_bytes(e, ir_result(op)));
  else if (group == GPU_THREAD)
    buffer = emit_stack_slot(e, LLVMConstIntGetSExtValue(bytes));
  else
    TRY(device_take_shared(e, op, group, LLVMConstIntGetSExtValue(bytes), &buffer));
  memref_bind_buffer(e, ir_result(op), buffer, sizes, memref_new_alias_tag(e));
  return KILN_OK;
}

void device_emit_release(emitter *e, const ir_op *op) {
  device_kernel *k = e->target_state;
  const ir_value *buffer = ir_operand(op, 0);
  if (!ir_is(buffer->op, IR_MEMREF_ALLOC) || !has_fixed_place(buffer->op)) {
    call_once(e, gpu_group_of(op), "free", LLVMVoidTypeInContext(e->llvm),
              memref_of(e, buffer).base);
    return;
  }
  for (size_t i = 0; i < k->taken.count && gpu_mapping(ir_parent(op)) == GPU_BLOCK; i++)
    if (k->taken.at[i].owner == buffer->op) k->taken.at[i] = k->taken.at[--k->taken.count];
}
