// review.c: checks that a collective op still is what its emitter takes.
#include "transform/gpu/distribute.h"
#include "transform/gpu/reduce_across.h"
#include "transform/gpu/staging.h"

static bool still_fits(ir_context *ctx, const target_info *target, const ir_op *op) {
  gpu_group group = gpu_group_of(op);
  if (gpu_is_collective(op, GPU_REDUCE))
    return group != GPU_THREAD && gpu_reduction_fits(ctx, op, &(declaration){0});
  if (gpu_is_collective(op, GPU_COPY))
    return (group == GPU_BLOCK || group == GPU_WARP) && gpu_copy_fits(ctx, op);
  if (gpu_is_collective(op, GPU_MMA))
    return group == GPU_WARP && !gpu_product_of(ctx, op, &(gpu_product){0}) && !target->exact &&
           (ir_operand(op, 0)->type->scalar.width < 32 || target->allows_tf32);
  return !gpu_is_collective(op, GPU_FRAGMENTS);
}

void gpu_review_mark(rewriter *rw, const target_info *target, ir_op *op) {
  // What only the last stage can establish is not taken from the input.
  static const char *const findings[] = {GPU_AHEAD, GPU_PENDING, GPU_PRIVATE};
  for (size_t i = 0; i < COUNT_OF(findings); i++)
    if (ir_op_attr(op, findings[i])) rewriter_set_attr(rw, op, findings[i], NULL);
  if (gpu_collective(op) && (target->kind != TARGET_CUDA || !still_fits(rw->ctx, target, op)))
    rewriter_set_attr(rw, op, GPU_COLLECTIVE, NULL);
}
