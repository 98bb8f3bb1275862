// steps.h: loops that carry tensors and update a part of them on each trip, for the ops whose
// elements depend on each other and so fit no `linalg.generic`. Bufferization does it in place.
#pragma once

#include "core/import/builders/builders.h"
#include "core/ops/scf.h"

// A nest of `scf.for` whose body is being built: the insertion point is inside until `loops_end`.
typedef struct {
  ir_ops loops; // Outermost first.
  syms indices;
  ir_values carried;
  ir_point outside;
} open_loops;

// From 0 up to each extent. An extent of 1 makes no loop.
open_loops loops_begin(rewriter *rw, syms extents, ir_values inits);
open_loops loops_begin_range(rewriter *rw, loop_range range, ir_values inits);
ir_values loops_end(rewriter *rw, open_loops nest, ir_values yielded);

// The same for an `scf.if` that gives `otherwise` where the condition fails. A NULL one never does.
open_loops branch_begin(rewriter *rw, ir_value *condition, ir_values otherwise);

// An `scf.forall` in which each trip computes one part of the results, such as a row or a matrix.
typedef struct {
  ir_op *loop;
  slice box; // Of this trip.
  int_span whole_dims;
  ir_point outside;
} open_tasks;

// A part covers `whole_dims` of the results, and lacks the other dimensions.
open_tasks tasks_begin(rewriter *rw, ir_values results, int_span whole_dims);
// The trip's part of a tensor that has the results' other dimensions.
ir_value *tasks_part(rewriter *rw, open_tasks tasks, ir_value *whole);
ir_values tasks_end(rewriter *rw, open_tasks tasks, ir_values parts);

// The same box of each tensor, without its dimensions of size 1: a scalar if no other is left.
ir_values parts_take(rewriter *rw, ir_values wholes, slice box);
ir_values parts_put(rewriter *rw, ir_values parts, ir_values wholes, slice box);
// `fn` of each element of `olds` and `news`, written over `olds`.
ir_values parts_combine(rewriter *rw, const scalar_fn *fn, ir_values olds, ir_values news);
// The element at these indices.
slice slice_of_point(ir_context *ctx, syms indices);
