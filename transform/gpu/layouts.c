// layouts.c: gives shared buffers the layouts that their copies ask for.
// Padding is a larger buffer, of which any op can use a view. A swizzle is known only to the
// emitters of collective ops, so a buffer that another op touches is padded instead.
#include "core/ops/linalg.h"
#include "core/ops/slice.h"
#include "core/ops/tensor.h"
#include "transform/gpu/distribute.h"
#include "transform/gpu/staging.h"

static bool is_shared_tile(const ir_op *op) {
  return (ir_is(op, IR_MEMREF_ALLOC) || ir_is(op, IR_MEMREF_ALLOCA)) && ir_rank(ir_result(op)) &&
         ir_shape_is_static(ir_result(op)->type->shape) && !gpu_owners_of(ir_result(op)) &&
         (gpu_group_of(op) == GPU_BLOCK || gpu_group_of(op) == GPU_WARP);
}

int64_t gpu_padding(const ir_op *copy) {
  const ir_attr *given = ir_op_attr(copy, GPU_PADDING);
  if (!given || given->kind != IR_ATTR_SCALAR) return 0;
  return max_i64(min_i64(ir_attr_int_value(given), INT16_MAX), 0);
}

// The first copy into the buffer that has this attribute, or NULL.
static const ir_op *request_for(ir_context *ctx, const ir_value *root, const char *name) {
  ir_ops users = gpu_end_users(ctx, root);
  for (size_t i = 0; i < users.count; i++) {
    const ir_op *user = users.at[i];
    if (gpu_is_collective(user, GPU_COPY) && ir_op_attr(user, name) &&
        gpu_root_of(linalg_inits(user).at[0]) == root)
      return user;
  }
  return NULL;
}

static bool knows_swizzles(const ir_op *op) {
  return gpu_is_collective(op, GPU_COPY) || gpu_is_collective(op, GPU_MMA) ||
         gpu_is_collective(op, GPU_FRAGMENTS) || ir_is(op, IR_MEMREF_DEALLOC) ||
         ir_is(op, IR_MEMREF_DIM);
}

bool gpu_is_swizzled(ir_context *ctx, const ir_value *root) {
  if (!root || !is_shared_tile(root->op) || !request_for(ctx, root, GPU_SWIZZLE)) return false;
  int_span shape = root->type->shape;
  int64_t bytes = shape.at[gpu_row_dim(shape)] * (int64_t)dtype_size(root->type->scalar);
  if (bytes != 32 && bytes != 64 && (bytes % 128 || !bytes)) return false;
  ir_ops users = gpu_end_users(ctx, root);
  for (size_t i = 0; i < users.count; i++)
    if (!knows_swizzles(users.at[i])) return false;
  return true;
}

static int64_t padding_of(ir_context *ctx, const ir_value *root) {
  if (gpu_is_swizzled(ctx, root)) return 0;
  const ir_op *padded = request_for(ctx, root, GPU_PADDING);
  if (padded) return gpu_padding(padded);
  return request_for(ctx, root, GPU_SWIZZLE)
             ? GPU_WIDEST_ACCESS / (int64_t)dtype_size(root->type->scalar)
             : 0;
}

static void pad_buffer(rewriter *rw, ir_op *op, int64_t padding) {
  ir_value *old = ir_result(op);
  int_span shape = VEC_COPY(rw->scratch, old->type->shape);
  shape.at[gpu_row_dim(shape)] += padding;
  rewriter_before(rw, op);
  ir_value *padded = memref_allocate(rw, ir_kind(op), shape, old->type->element, (ir_values){0});
  gpu_move_views(rw, old, slice_extract(rw, padded, slice_all(rw->ctx, old)));
  rewriter_replace_op(rw, op, VALUES(padded));
}

void gpu_pad_buffers(rewriter *rw, ir_op *launch) {
  ir_ops ops = ir_nested_ops(rw->ctx, launch);
  for (size_t i = 0; i < ops.count; i++) {
    if (ops.at[i]->erased || !is_shared_tile(ops.at[i])) continue;
    int64_t padding = padding_of(rw->ctx, ir_result(ops.at[i]));
    if (padding > 0 && gpu_can_move_views(rw->ctx, ir_result(ops.at[i])))
      pad_buffer(rw, ops.at[i], padding);
  }
}
