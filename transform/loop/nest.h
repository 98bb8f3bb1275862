// nest.h: the slices and sizes that stand between the levels of a loop nest.
// Each level slices its operands and inserts its tiles, so a step that merges or interleaves levels
// must see through these first.
#pragma once

#include "transform/loop/loops.h"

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

// Whether two loops are mapped alike to a GPU, or both not at all.
bool nest_mapped_alike(const ir_op *a, const ir_op *b);
// Maps a loop to the groups that another is mapped to, if any.
void nest_copy_mapping(rewriter *rw, const ir_op *from, ir_op *to);

// Replaces an `scf.for`, whose trips the caller knows to be independent, by an `scf.forall`.
// Nothing but insertions leads from each carried tensor to its yield.
ir_op *nest_make_parallel(rewriter *rw, ir_op *loop);
