// tiles.h: computing part of a structured op. Tiling, fusion and splitting are all made of this.
// Each loop that tiling makes slices its own operands, so the body of every loop in a nest is again
// a whole, smaller problem, and a step at one level never needs to know about the others.
#pragma once

#include "core/ops/scf.h"
#include "transform/common.h"

// Part of an op's iteration space: for each loop in `loops`, a range. The others stay whole.
typedef struct {
  loop_set loops;
  const sym *offsets[MAX_LOOPS], *sizes[MAX_LOOPS];
} tile_box;

void tile_box_set(tile_box *box, size_t loop, const sym *offset, const sym *size);

// Refuses an op that writes through a map for which `loops` have no slice.
kiln_status tile_check_inits(entry_call *call, const ir_op *op, loop_set loops);

// One level of a nest over an op's loops.
typedef struct {
  size_t loop;
  const sym *size;
} tile_level;
typedef VEC(tile_level) tile_levels;

// Refuses, or declares as reordering, a nest that would visit a reduction's elements in another
// order. `levels` are outermost first.
kiln_status tile_check_order(entry_call *call, const ir_op *op, tile_levels levels);

// Whether a tile needs less than all of the operand.
bool tile_slices_operand(const ir_op *op, size_t operand, loop_set loops);
// The part of an operand that a tile touches. Builds at the insertion point.
slice tile_operand_box(rewriter *rw, const ir_op *op, size_t operand, const tile_box *box);
// That part of `whole`, which has the operand's shape.
ir_value *tile_operand(rewriter *rw, const ir_op *op, size_t operand, const tile_box *box,
                       ir_value *whole);

// The tile, at the insertion point, as the op's heir. Entries of `operands` that are not NULL are
// tiles already; the list may be empty.
ir_op *tile_build(rewriter *rw, ir_op *op, const tile_box *box, ir_values operands);
// Makes each trip of `loop` pass on `tile`, the new value of an init's part of a carried tensor.
void tile_yield(rewriter *rw, ir_op *loop, size_t position, ir_value *tile, const ir_op *op,
                size_t operand, const tile_box *box);

// The tile that one trip of a loop from zero covers: `min(step, upper - iv)` from `iv` on.
void tile_box_from_loop(rewriter *rw, tile_box *box, size_t loop, loop_range range, ir_value *iv);
// An empty loop over tiles, with the insertion point in it. `extents` go by the op's loops.
ir_op *tile_build_loop(rewriter *rw, tile_levels levels, syms extents, ir_values inits,
                       bool parallel, tile_box *box);
// Replaces `*op` by a loop around its tile, which `*op` then is. Several levels need `parallel`.
ir_op *tile_into_loop(rewriter *rw, ir_op **op, tile_levels levels, bool parallel);

// The parameters that `tile` and `tile_and_fuse` both start with, and what both do with them.
enum { TILE_SIZES, TILE_PARALLEL, TILE_ORDER, TILE_COUNT, TILE_PARAMS };
kiln_status tile_by_arguments(entry_call *call, ir_op **op, ir_ops *loops);
// clang-format off
#define TILE_PARAM_DEFS                                                                            \
  {"sizes", PARAM_LOOP_SIZES, "A tile size for each loop; 0 or absent leaves the loop whole."},    \
  {"parallel", PARAM_BOOL, "Makes one `scf.forall` over all tiles.", .option = true},              \
  {"order", PARAM_LOOPS, "The loops to put first, outermost first.", .option = true},              \
  {"count", PARAM_BOOL, "Reads `sizes` as the most tiles to make.", .option = true}
// clang-format on
