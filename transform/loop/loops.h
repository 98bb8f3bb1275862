// loops.h: the edits of loops that several transforms share.
#pragma once

#include "transform/loop/trips.h"

// Each builds one trip at the insertion point and returns the carried values after it. The first
// copies the body; the second moves it, and leaves a loop that must be dissolved.
ir_values loop_clone_trip(rewriter *rw, ir_op *loop, ir_values ivs, ir_values carried);
ir_values loop_inline_trip(rewriter *rw, ir_op *loop, ir_values ivs, ir_values carried);

// Ends induction variable `iv` at `end`, and returns a copy of the loop, behind it, that takes over
// at `resume`. Handles hold both.
ir_op *loop_split(rewriter *rw, ir_op *loop, size_t iv, const sym *end, const sym *resume);
// Splits off the last trip where it may be short of a whole step. Returns its loop, or NULL.
ir_op *loop_peel_back(rewriter *rw, ir_op *loop, size_t iv);
// Splits off the trips that do not fill a group of `count`, and repeats the body for the others.
// Returns the loop over the rest, or NULL. The caller simplifies both.
ir_op *loop_unroll_by(rewriter *rw, ir_op *loop, int64_t count);

// Whether the loop has at least one trip, and no check in it can fail before its work is done.
bool loop_surely_runs(ir_context *ctx, const ir_op *loop);
// Whether a slice's box provably lies within its tensor.
bool slice_is_safe(ir_context *ctx, const ir_op *op);
// Moves what each trip reads and writes in the same place into a carried value of its own.
bool hoist_subsets(rewriter *rw, ir_op *loop);
// That, and moves cheap invariant ops out, for each `scf.for` in `root` and `root` itself.
bool hoist_nested(rewriter *rw, ir_op *root);
