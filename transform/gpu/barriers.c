// barriers.c: puts a barrier in front of each op of a block or a warp that could race with what its
// threads have done since the last one. All of a group's threads run its body alike, so none of
// these barriers is divergent.
#include "transform/gpu/distribute.h"

static void place_in_block(rewriter *rw, const ir_block *block, gpu_accesses *pending);

// A second pass meets what the first trip leaves. The loop may also make no trip.
static void place_in_loop(rewriter *rw, const ir_op *loop, gpu_accesses *pending) {
  gpu_accesses state = *pending;
  for (int pass = 0; pass < 2; pass++) {
    for (size_t i = 0; i < loop->regions.count; i++) {
      place_in_block(rw, loop->regions.at[i], &state);
      gpu_merge_accesses(rw->ctx, state, pending);
    }
  }
}

static void place_in_branches(rewriter *rw, const ir_op *branch, gpu_accesses *pending) {
  gpu_accesses before = *pending;
  *pending = (gpu_accesses){0};
  for (size_t i = 0; i < branch->regions.count; i++) {
    gpu_accesses state = before;
    place_in_block(rw, branch->regions.at[i], &state);
    gpu_merge_accesses(rw->ctx, state, pending);
  }
}

static void place_before(rewriter *rw, ir_op *op, gpu_accesses *pending) {
  gpu_accesses own = {0};
  gpu_add_accesses(rw->ctx, op, &own);
  if (gpu_accesses_conflict(*pending, own)) {
    rewriter_before(rw, op);
    rewriter_build(rw, &(ir_op_state){IR_GPU_BARRIER});
    *pending = (gpu_accesses){0};
  }
  gpu_merge_accesses(rw->ctx, own, pending);
}

static void place_in_block(rewriter *rw, const ir_block *block, gpu_accesses *pending) {
  IR_FOR_OPS (op, block) {
    if (ir_is(op, IR_GPU_BARRIER))
      *pending = (gpu_accesses){0};
    else if (gpu_mapping(op) || gpu_collective(op) || !gpu_needs_group(op))
      place_before(rw, op, pending);
    else if (ir_is(op, IR_SCF_IF))
      place_in_branches(rw, op, pending);
    else
      place_in_loop(rw, op, pending);
  }
}

static bool has_own_buffer(ir_values roots, const ir_op *loop) {
  for (size_t i = 0; i < roots.count; i++)
    if (!roots.at[i] || ir_defined_inside(roots.at[i], loop)) return true;
  return false;
}

// A warp's own buffers also serve its next trip, in this run of the loop or a later one.
static void place_in_group(rewriter *rw, const ir_op *loop, const ir_op *launch) {
  gpu_accesses pending = {0};
  place_in_block(rw, ir_body(loop), &pending);
  if (loop == launch ||
      !(has_own_buffer(pending.read, loop) || has_own_buffer(pending.written, loop)))
    return;
  rewriter_at_end(rw, ir_body(loop));
  rewriter_build(rw, &(ir_op_state){IR_GPU_BARRIER});
}

void gpu_place_barriers(rewriter *rw, ir_op *launch) {
  for (const ir_op *op = launch; op; op = ir_walk_next(op, launch))
    if (gpu_mapping(op) == GPU_BLOCK || gpu_mapping(op) == GPU_WARP) place_in_group(rw, op, launch);
}
