// mapping.h: how IR says who runs what on a GPU. These attributes change no result: a mapped
// `scf.forall` means what any other does, and a collective op what it did before it was marked.
//
// The body of a mapped loop is run by a *group*: a block, a warp or one thread. Its trips, in
// row-major order, go to the groups within the one around it, in turn. All threads of a group run
// its body alike, and share the buffers that it allocates.
#pragma once

#include "core/interp/target.h"
#include "core/ir/rewriter.h"

// From the widest to the narrowest.
typedef enum { GPU_HOST, GPU_BLOCK, GPU_WARP, GPU_THREAD } gpu_group;

// On an `scf.forall`: "blocks", "warps" or "threads".
#define GPU_MAP "kiln.map"
// On an outermost mapped loop, a *launch*: how many threads each block has.
#define GPU_BLOCK_THREADS "kiln.threads"
// On a loop of blocks: its last two dimensions are taken this many rows at a time, column by
// column.
#define GPU_BAND "kiln.band"
// On a structured op that all threads of its group do together. It names the way, and keeps the op
// from becoming loops; backends/cuda has an emitter for each name.
#define GPU_COLLECTIVE "kiln.collective"
// On a function that has its launches and barriers already.
#define GPU_DISTRIBUTED "kiln.distributed"

// The group that runs the body of a mapped loop; GPU_HOST for any other op.
gpu_group gpu_mapping(const ir_op *op);
void gpu_set_mapping(rewriter *rw, ir_op *forall, gpu_group group);
// "blocks", "warps" or "threads", and back; GPU_HOST for any other text.
const char *gpu_mapping_name(gpu_group group);
gpu_group gpu_mapping_named(const char *name);
// 1 for a loop that is taken row by row.
int64_t gpu_band(const ir_op *forall);
// The group that runs `op`: that of the nearest mapped loop around it.
gpu_group gpu_group_of(const ir_op *op);
// The outermost mapped loop that is or holds `op`, or NULL.
ir_op *gpu_launch_of(const ir_op *op);
// The way in which a collective op is done; NULL for any other op.
const char *gpu_collective(const ir_op *op);
bool gpu_is_collective(const ir_op *op, const char *way);
void gpu_set_collective(rewriter *rw, ir_op *op, const char *way);
// Whether `op` is or holds a mapped loop, a collective op or a barrier.
bool gpu_needs_group(const ir_op *op);

// The most trips that a forall can make; false if there is no constant bound.
bool gpu_most_trips(ir_context *ctx, const ir_op *forall, int64_t *trips);
// The threads in each block of a launch: as it says, or else as many as its loops can use.
int64_t gpu_block_threads(ir_context *ctx, const target_info *target, const ir_op *launch);
// Puts consecutive ops, whose results nothing else uses, into a new mapped loop of one trip.
ir_op *gpu_wrap(rewriter *rw, ir_ops ops, gpu_group group);
