// memory.c: the buffers that a kernel allocates. Those of a static size are shared memory for a
// block or a warp, and local memory for a thread. The others come from the device's heap, and so do
// those that find no room left: they are *spilled*, which is slow but lets every schedule run.
// Shared memory that the body of a block frees is used again: the barrier that freeing takes keeps
// its two users apart.
#include "backends/cuda/device.h"
#include "backends/llvm/control.h"
#include "transform/gpu/distribute.h"
#include "transform/gpu/staging.h"

enum {
  SHARED_ALIGNMENT = 128,
  LOCAL_BUFFER_BYTES = 256 << 10,
  LOCAL_TOTAL_BYTES = 384 << 10, // A thread may have 512 KiB, with what its registers spill.
};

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

static int64_t round_for_shared(int64_t bytes) {
  return ceil_div(bytes, SHARED_ALIGNMENT) * SHARED_ALIGNMENT;
}

static int64_t take_range(emitter *e, const ir_op *owner, int64_t bytes) {
  device_kernel *k = e->target_state;
  int64_t start = first_gap(k, bytes);
  k->shared_bytes = max_i64(k->shared_bytes, start + bytes);
  VEC_PUSH(e->memory, k->taken, (device_range){owner, start, start + bytes});
  return start;
}

// The part of a range that belongs to this thread's group, as a generic pointer. Each group of that
// kind has `each` bytes.
static LLVMValueRef own_part(emitter *e, gpu_group group, int64_t start, int64_t each) {
  const device_kernel *k = e->target_state;
  int64_t size = device_group_size(e, group);
  LLVMValueRef which = row_binary_int(e, LLVMUDiv, k->thread, size);
  LLVMValueRef offset = row_binary_int(
      e, LLVMAdd, row_binary_int(e, LLVMMul, which, size == k->threads ? 0 : each), start);
  return row_address(e, e->i8, shared_start(e), row_resize(e, offset, e->i64, false));
}

// The mailbox has a pointer for each warp, by which a group learns what one thread has allocated.
static int64_t mailbox_bytes(const emitter *e) {
  int64_t warps = device_group_size(e, GPU_BLOCK) / e->target->warp_size;
  return round_for_shared(warps * (int64_t)sizeof(void *));
}

static LLVMValueRef mailbox_of(emitter *e, gpu_group group) {
  device_kernel *k = e->target_state;
  if (!k->has_mailbox) k->mailbox = take_range(e, NULL, mailbox_bytes(e));
  k->has_mailbox = true;
  return own_part(e, group, k->mailbox, sizeof(void *));
}

// NULL if it does not fit. Room is always left for the mailbox.
static LLVMValueRef take_shared(emitter *e, const ir_op *op, gpu_group group, int64_t bytes) {
  const device_kernel *k = e->target_state;
  int64_t each = round_for_shared(bytes), all = each * (k->threads / device_group_size(e, group));
  int64_t room = e->target->shared_bytes - (k->has_mailbox ? 0 : mailbox_bytes(e));
  return first_gap(k, all) + all <= room ? own_part(e, group, take_range(e, op, all), each) : NULL;
}

// NULL if it does not fit.
static LLVMValueRef take_local(emitter *e, int64_t bytes) {
  device_kernel *k = e->target_state;
  if (k->local_bytes + bytes > LOCAL_TOTAL_BYTES) return NULL;
  k->local_bytes += bytes;
  return emit_stack_slot(e, bytes);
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
         count * (int64_t)dtype_size(type->scalar) <= LOCAL_BUFFER_BYTES;
}

static bool is_on_heap(const emitter *e, const ir_op *op) {
  const device_kernel *k = e->target_state;
  return !has_fixed_place(op) || ir_ops_contain(k->spilled, op);
}

bool device_is_shared(const emitter *e, const ir_value *root) {
  return root && (ir_is(root->op, IR_MEMREF_ALLOC) || ir_is(root->op, IR_MEMREF_ALLOCA)) &&
         (gpu_group_of(root->op) == GPU_BLOCK || gpu_group_of(root->op) == GPU_WARP) &&
         !is_on_heap(e, root->op) && !gpu_owners_of(root);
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

static LLVMValueRef take_from_heap(emitter *e, const ir_op *op, LLVMValueRef bytes) {
  gpu_group group = gpu_group_of(op);
  ((device_kernel *)e->target_state)->uses_heap = true;
  bytes = row_pick(e, LLVMIntUGT, bytes, index_constant(e, 1));
  LLVMValueRef buffer = call_once(e, group, "malloc", e->pointer, bytes);
  if (group != GPU_THREAD) {
    LLVMValueRef mailbox = mailbox_of(e, group);
    control_branch got =
        control_begin_if(e, row_test_int(e, LLVMIntEQ, device_place_in(e, group), 0));
    LLVMBuildStore(e->builder, buffer, mailbox);
    device_end_if(e, &got);
    device_barrier(e, group);
    buffer = LLVMBuildLoad2(e->builder, e->pointer, mailbox, "");
    device_barrier(e, group);
  }
  emit_fail_if(e, LLVMBuildIsNull(e->builder, buffer, ""), op,
               "cannot allocate this buffer: a size is negative, or the device's heap is full");
  return buffer;
}

static void give_back_to_heap(emitter *e, gpu_group group, const ir_value *buffer) {
  call_once(e, group, "free", LLVMVoidTypeInContext(e->llvm), memref_of(e, buffer).base);
}

// NULL if the buffer is spilled.
static LLVMValueRef take_fixed_place(emitter *e, const ir_op *op, int64_t bytes) {
  if (gpu_owners_of(ir_result(op))) return emit_stack_slot(e, private_bytes(e, ir_result(op)));
  gpu_group group = gpu_group_of(op);
  LLVMValueRef buffer =
      group == GPU_THREAD ? take_local(e, bytes) : take_shared(e, op, group, bytes);
  if (buffer) return buffer;
  device_kernel *k = e->target_state;
  VEC_PUSH(e->memory, k->spilled, (ir_op *)op);
  if (e->ctx->diag->wants_remarks)
    diag_report(e->ctx->diag, DIAG_REMARK, op->loc,
                "a buffer of %" PRId64 " bytes is allocated on the device's heap: there is no room "
                "for it in %s memory",
                bytes, group == GPU_THREAD ? "local" : "shared");
  return NULL;
}

void device_emit_allocation(emitter *e, const ir_op *op) {
  llvm_values sizes;
  LLVMValueRef bytes = memref_allocation(e, op, &sizes), buffer = NULL;
  if (has_fixed_place(op)) buffer = take_fixed_place(e, op, LLVMConstIntGetSExtValue(bytes));
  if (!buffer) buffer = take_from_heap(e, op, bytes);
  memref_bind_buffer(e, ir_result(op), buffer, sizes, memref_new_alias_tag(e));
}

// No op frees a `memref.alloca`, so the barrier that a `memref.dealloc` would have is made here.
void device_leave_block(emitter *e, const ir_block *block) {
  const device_kernel *k = e->target_state;
  for (size_t i = 0; i < k->spilled.count; i++) {
    const ir_op *op = k->spilled.at[i];
    if (op->block != block || !ir_is(op, IR_MEMREF_ALLOCA)) continue;
    device_barrier(e, gpu_group_of(op));
    give_back_to_heap(e, gpu_group_of(op), ir_result(op));
  }
}

void device_emit_release(emitter *e, const ir_op *op) {
  device_kernel *k = e->target_state;
  const ir_value *buffer = ir_operand(op, 0);
  if (!ir_is(buffer->op, IR_MEMREF_ALLOC) || is_on_heap(e, buffer->op)) {
    give_back_to_heap(e, gpu_group_of(op), buffer);
    return;
  }
  for (size_t i = 0; i < k->taken.count && gpu_mapping(ir_parent(op)) == GPU_BLOCK; i++)
    if (k->taken.at[i].owner == buffer->op) k->taken.at[i] = k->taken.at[--k->taken.count];
}
