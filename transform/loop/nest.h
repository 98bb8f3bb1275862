// nest.h: the slices and index arithmetic that stand between the levels of a loop nest.
// Each level slices its operands and inserts its tiles, so a step that merges or interleaves levels
// must see through these first.
#pragma once

#include "transform/loop/loops.h"

// Both build at the insertion point. A loop that runs backwards has no trips.
const sym *loop_build_trip_count(rewriter *rw, loop_range range);
// Which trip, from 0, has this value of the induction variable.
const sym *loop_build_trip_number(rewriter *rw, loop_range range, const sym *iv);

// Whether a slice op has unit strides and drops no dimension.
bool nest_is_plain_slice(ir_context *ctx, const ir_op *op);
// Replaces a `tensor.extract_slice` by a box of another tensor, which holds the same elements.
void nest_redirect_slice(rewriter *rw, ir_op *extract, ir_value *whole, slice box);

// These three work on the ops directly in a block.
// Makes one slice of a slice of a slice, and one insertion of an insertion into an extracted tile.
void nest_compose_slices(rewriter *rw, ir_block *block);
// Lets each `tensor.extract_slice` look past the insertions that it provably does not see.
void nest_forward_slices(rewriter *rw, ir_block *block);
// Merges the `affine.min` and `affine.max` ops that choose among the same sums.
void nest_merge_extrema(rewriter *rw, ir_block *block);

// Replaces an `scf.for`, whose trips the caller knows to be independent, by an `scf.forall`.
// Nothing but insertions leads from each carried tensor to its yield.
ir_op *nest_make_parallel(rewriter *rw, ir_op *loop);
