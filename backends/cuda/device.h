// device.h: emits a launch as an NVPTX kernel. Each thread runs the whole body of the launch, and a
// mapped loop picks the trips that are that thread's, or its warp's.
#pragma once

#include "backends/cuda/lines.h"
#include "backends/llvm/control.h"
#include "backends/llvm/memref.h"
#include "transform/gpu/mapping.h"

enum { DEVICE_GLOBAL = 1, DEVICE_SHARED = 3 }; // Address spaces.

// Part of a block's shared memory.
typedef struct {
  const ir_op *owner;
  int64_t start, end;
} device_range;

// A kernel that is being emitted: its emitter's `target_state`.
typedef struct {
  int64_t threads;                   // In a block.
  LLVMValueRef thread;               // Within the block, as an i32.
  int64_t shared_bytes, local_bytes; // So far.
  bool uses_heap;
  device_lines lines;
  VEC(device_range) taken; // And not yet freed.
  ir_ops spilled;          // Allocations of a static size that found no room.
  bool has_mailbox;
  int64_t mailbox; // Where in shared memory: see memory.c.
} device_kernel;

// device.c

// Appends a kernel to the module of `e`. Its own parameters are those of `launch_inputs`, in the
// form that parameters.h describes. `site` is the number of the launch's.
kiln_status device_emit_kernel(emitter *e, const ir_op *launch, LLVMValueRef site, const char *name,
                               device_kernel *out);
// How many threads a group has, and this thread's place among them, as an i32.
int64_t device_group_size(const emitter *e, gpu_group group);
LLVMValueRef device_place_in(emitter *e, gpu_group group);
void device_barrier(emitter *e, gpu_group group);
// Ends a `control_begin_if` that has no other arm and no results.
void device_end_if(emitter *e, control_branch *branch);
// Of all dimensions together. The host asks this too.
LLVMValueRef device_trips(emitter *e, forall_dims dims);
// Calls an `llvm.nvvm` intrinsic that is not overloaded, named without that prefix.
LLVMValueRef device_intrinsic(emitter *e, const char *name, llvm_values arguments);
// For a call that all lanes of a warp must make at once. LLVM knows that of barriers and shuffles,
// but would copy an `mma.sync` into both sides of a branch.
void device_keep_together(emitter *e, LLVMValueRef call);

// reduction.c: the collective op GPU_REDUCE.
kiln_status device_emit_reduction(emitter *e, const ir_op *op);

// copy.c: the collective op GPU_COPY.
kiln_status device_emit_copy(emitter *e, const ir_op *op);
// Has this thread wait for the copies that a barrier of `group` at `op` must order.
void device_await_copies(emitter *e, const ir_op *op, gpu_group group);

// mma.c: the collective ops GPU_MMA and GPU_FRAGMENTS.
kiln_status device_emit_mma(emitter *e, const ir_op *op);
kiln_status device_emit_fragments(emitter *e, const ir_op *op);
// What each thread holds of a result of at most this shape.
int64_t device_fragment_bytes(const emitter *e, int_span capacity);

// memory.c

// Whether a buffer, which may be NULL, is known to be in shared memory.
bool device_is_shared(const emitter *e, const ir_value *root);
// A generic pointer as one of the address space that it is in.
LLVMValueRef device_pointer_in(emitter *e, LLVMValueRef pointer, unsigned space);
void device_emit_allocation(emitter *e, const ir_op *op);
// After the last op of a block.
void device_leave_block(emitter *e, const ir_block *block);
kiln_status device_emit_subview(emitter *e, const ir_op *op);
void device_emit_release(emitter *e, const ir_op *op);
