// trips.h: counting a loop's trips, without overflow.
// A loop's bounds and step may be any indices, but steps compute with them as if sums were exact.
// That holds for what tiling makes, which starts near zero and has a small step. For any other
// range these functions go by the unsigned distance between the bounds.
#pragma once

#include "core/ops/scf.h"
#include "transform/common.h"

// These three build at the insertion point. A loop that runs backwards has no trips.
const sym *loop_build_trip_count(rewriter *rw, loop_range range);
// Which trip, from 0, has this value of the induction variable.
const sym *loop_build_trip_number(rewriter *rw, loop_range range, const sym *iv);
// Where the trips end that have a whole step before the upper bound. It is not above the lower
// bound if there are none.
const sym *loop_build_whole_end(rewriter *rw, loop_range range);

// Makes an `scf.for` over integers count in `index`.
void loop_count_in_indices(rewriter *rw, ir_op *loop);
// Lets a step look `trips` trips ahead of an `scf.for` over indices, or back. If that could
// overflow, the loop counts its trips from 0 instead, and its body computes the old variable.
void loop_make_room(rewriter *rw, ir_op *loop, int64_t trips);
