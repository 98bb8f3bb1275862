// copies.c: recognizes the ops that a group's threads do as a copy, and the fills that pad them.
#include "core/ops/slice.h"
#include "transform/gpu/distribute.h"
#include "transform/gpu/staging.h"
#include "transform/structured/reindex.h"

bool gpu_copy_fits(ir_context *ctx, const ir_op *op) {
  if (!linalg_is_structured(op) || linalg_inits(op).count != 1) return false;
  size_t init = op->operands.count - 1;
  if (linalg_reads(op, init) || !map_is_permutation(linalg_map(op, init))) return false;
  for (size_t i = 0; i < init; i++)
    if (!ir_map_is_projection(linalg_map(op, i))) return false;
  IR_FOR_OPS (inner, ir_body(op))
    if (inner->regions.count) return false;
  int_span capacity;
  return ir_rank(ir_operand(op, init)) && gpu_capacity(ctx, ir_operand(op, init), &capacity);
}

static bool is_corner_of(ir_context *ctx, ir_value *part, ir_value *tile) {
  const ir_op *view = gpu_uncast(part)->op;
  if (!ir_is(view, IR_MEMREF_SUBVIEW) || ir_rank(part) != ir_rank(tile) ||
      gpu_uncast(slice_whole(view)) != gpu_uncast(tile))
    return false;
  slice box = slice_of(ctx, view);
  return slice_equal(box, slice_from_origin(ctx, box.sizes));
}

static bool reads_buffer(const ir_op *copy, const ir_value *root) {
  for (const ir_op *op = copy; op; op = ir_walk_next(op, copy)) {
    for (size_t i = 0; i + (op == copy) < op->operands.count; i++) {
      if (!ir_is_memref(ir_operand(op, i)->type)) continue;
      const ir_value *own = gpu_root_of(ir_operand(op, i));
      if (!own || !root || own == root) return true;
    }
  }
  return false;
}

static bool are_pair(ir_context *ctx, const ir_op *fill, const ir_op *copy) {
  if (!ir_is(fill, IR_LINALG_FILL) || !gpu_is_collective(fill, GPU_COPY) ||
      !gpu_is_collective(copy, GPU_COPY) || ir_is(copy, IR_LINALG_FILL))
    return false;
  ir_value *tile = ir_operand(fill, 1);
  return ir_operand(fill, 0)->type == tile->type->element &&
         ir_shape_is_static(tile->type->shape) &&
         is_corner_of(ctx, linalg_inits(copy).at[0], tile) &&
         !reads_buffer(copy, gpu_root_of(tile));
}

// The fill counts as done by the copy, so a barrier that the copy needs comes between the two.
static bool can_stand_between(const ir_op *op) {
  return !ir_op_has_effects(op) || ir_is(op, IR_GPU_BARRIER);
}

const ir_op *gpu_fill_before(ir_context *ctx, const ir_op *copy) {
  const ir_op *fill = gpu_is_collective(copy, GPU_COPY) ? copy->previous : NULL;
  while (fill && can_stand_between(fill)) fill = fill->previous;
  return are_pair(ctx, fill, copy) ? fill : NULL;
}

const ir_op *gpu_copy_after(ir_context *ctx, const ir_op *fill) {
  const ir_op *copy = gpu_is_collective(fill, GPU_COPY) ? fill->next : NULL;
  while (copy && can_stand_between(copy)) copy = copy->next;
  return are_pair(ctx, fill, copy) ? copy : NULL;
}
