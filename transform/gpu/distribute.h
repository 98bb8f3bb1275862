// distribute.h: the passes that finish a bufferized function for a GPU, and the rules that they and
// the GPU transforms share. Afterwards:
//  - The host runs what is outside the launches. It allocates, computes scalars and may read
//    memory, which waits for the device; it never writes any.
//  - A block or a warp writes only through mapped loops and collective ops, and barriers order
//    whatever its threads share.
#pragma once

#include "core/interp/registry.h"
#include "transform/gpu/mapping.h"

// distribute.c
kiln_status gpu_require_target(entry_call *call);
// That each mapped loop in `root` has a narrower group than the one around it.
kiln_status gpu_check_nesting(ir_context *ctx, const ir_op *root);
kiln_status gpu_check_block_threads(ir_context *ctx, const target_info *target,
                                    const ir_op *launch);
// Replaces a `memref.copy`, or a fill that no one thread runs, by a loop of threads. Bufferization
// makes both kinds, which no script sees.
void gpu_share_out(rewriter *rw, ir_op *op);
bool gpu_is_shared_fill(const target_info *target, const ir_op *op);
// That a block has this much shared memory; refused at `op`.
kiln_status gpu_check_shared(ir_context *ctx, const target_info *target, const ir_op *op,
                             int64_t bytes);

// accesses.c

// The buffer that a memref is a view of; NULL for one that a loop or a branch hands on.
ir_value *gpu_root_of(ir_value *memref);
// Whether it is an argument of the function or a constant, which nothing writes.
bool gpu_is_read_only(const ir_value *root);
// Whether it gives elements of a buffer as a scalar or a vector.
bool gpu_is_read(const ir_op *op);

// Lists of roots, each once. A NULL one may be any buffer.
typedef struct {
  ir_values read, written;
} gpu_accesses;
// Freeing counts as writing.
bool gpu_writes_operand(const ir_op *op, size_t operand);
// Adds those of `op` and the ops in it, but for buffers allocated there, and for what staging.h
// keeps from racing: private buffers, and copies into rings.
void gpu_add_accesses(ir_context *ctx, const ir_op *op, gpu_accesses *to);
void gpu_merge_accesses(ir_context *ctx, gpu_accesses from, gpu_accesses *to);
// Whether one writes what the other reads or writes.
bool gpu_accesses_conflict(gpu_accesses a, gpu_accesses b);

// runs.c

// Ops of one block, in program order. It starts as all zeros.
typedef struct {
  ir_ops ops;
  ptr_map taken, passed; // The same ops, and the values that they take from outside.
  int64_t parameters;
} gpu_run;
// Whether `op` may run before all of the run: it needs none of its results, and at most allocates a
// buffer whose size no check could refuse.
bool gpu_can_stay_before(ir_context *ctx, const ir_op *op, const gpu_run *run);
// Adds an op. False if a launch of the run might now have more parameters than a kernel can.
bool gpu_extend_run(ir_context *ctx, gpu_run *run, ir_op *op);

// small_launches.c: makes one block of neighbours that one block can do, to save their launches.
void gpu_join_small_launches(rewriter *rw, ir_op *func);
// review.c: makes an ordinary op of a collective one that later steps have taken out of its form,
// and of any that a CPU is to run.
void gpu_review_mark(rewriter *rw, const target_info *target, ir_op *op);
// launches.c: takes all writing off the host.
void gpu_form_launches(rewriter *rw, ir_op *func);
// sink.c: copies into a launch what it is better off computing or reading for itself.
void gpu_sink_into_launch(rewriter *rw, ir_op *launch);
// barriers.c
void gpu_place_barriers(rewriter *rw, ir_op *launch);
