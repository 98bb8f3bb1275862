// staging.h: how a product's tiles travel from global to shared memory, and on into registers.
// A script marks ops on tensors. What the marks promise is checked again on buffers, since later
// steps may have changed the ops, and what does not hold then costs speed and never a result.
#pragma once

#include "transform/gpu/mapping.h"

// The ways of collective ops.
#define GPU_COPY "copy"           // An elementwise op, up to 16 bytes for each thread at a time.
#define GPU_MMA "mma"             // A product on a warp's tensor cores.
#define GPU_FRAGMENTS "fragments" // A fill of that warp's registers, or a copy to or from them.

// On a copy: the layout that it asks for its buffer. The first is the elements after each row.
#define GPU_PADDING "kiln.padding"
#define GPU_SWIZZLE "kiln.swizzle"
// On a copy into a ring, whose writes the barriers of its loop allow for already.
#define GPU_AHEAD "kiln.ahead"
// On the barrier that starts each trip of that loop: how many trips' copies may still be under way.
#define GPU_PENDING "kiln.pending"
// On a `memref.alloca` whose first dimension picks one of the "warps" or "threads" of a block. Only
// that one uses the rest, which it keeps in registers.
#define GPU_PRIVATE "kiln.private"

enum { GPU_WIDEST_ACCESS = 16 }; // In bytes.

// views.c

ir_value *gpu_uncast(ir_value *shaped);
// Constant bounds on the extents; false if there are none.
bool gpu_capacity(ir_context *ctx, ir_value *shaped, int_span *capacity);
// The last dimension that is not 1, along which a row lies; -1 for a scalar.
int64_t gpu_row_dim(int_span shape);
// A power of two, at most GPU_WIDEST_ACCESS, that divides the address of each row along `dim`. It
// is the size of an element unless the rows are contiguous.
int64_t gpu_row_alignment(ir_context *ctx, ir_value *memref, size_t dim);
// The ops that use a memref, or a subview or cast of it, other than those two kinds.
ir_ops gpu_end_users(ir_context *ctx, const ir_value *memref);
// Whether all of them accept any strides.
bool gpu_can_move_views(ir_context *ctx, const ir_value *memref);
// Gives them `to`, which has the same shape, instead. Leaves a deallocation alone.
void gpu_move_views(rewriter *rw, ir_value *from, ir_value *to);

// copies.c

// Whether the threads of a group can share out `op` as a copy.
bool gpu_copy_fits(ir_context *ctx, const ir_op *op);
// A fill of a tile and the copy into its corner that follows are done as one, by the copy. These
// lead from either to the other, or give NULL.
const ir_op *gpu_fill_before(ir_context *ctx, const ir_op *copy);
const ir_op *gpu_copy_after(ir_context *ctx, const ir_op *fill);

// mma.c

// A product as the instruction sees it: the rows and columns are the result's, in its order.
typedef struct {
  size_t rows, columns, depth; // Loops.
  size_t left, right;          // The inputs that have the rows, and the columns.
} gpu_product;
// Says why tensor cores cannot compute `op`, or gives NULL.
const char *gpu_product_of(ir_context *ctx, const ir_op *op, gpu_product *out);

// These finish a launch, in this order, before its barriers are placed.

// layouts.c
void gpu_pad_buffers(rewriter *rw, ir_op *launch);
// The GPU_PADDING that a copy asks for, or 0.
int64_t gpu_padding(const ir_op *copy);
// Whether the 16-byte pieces of each row of a buffer are permuted: see backends/cuda/tile.h.
bool gpu_is_swizzled(ir_context *ctx, const ir_value *root);
// accumulators.c
void gpu_hold_accumulators(rewriter *rw, const target_info *target, ir_op *launch);
// The groups that own the parts of a private buffer; GPU_HOST for any other, and for NULL.
gpu_group gpu_owners_of(const ir_value *root);
// rings.c
void gpu_synchronize_rings(rewriter *rw, ir_op *launch);
// lifetimes.c
void gpu_shorten_lifetimes(rewriter *rw, ir_op *launch);
