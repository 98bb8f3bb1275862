// later_trip.h: what an index will be some trips on, where nested loops count as one sequence.
// The answers are hints: they may lie past the last trip, and what cannot be followed keeps the
// value that it has now.
#pragma once

#include "transform/loop/trips.h"

typedef struct {
  ir_value *iv;
  loop_range range;
  const sym *ahead; // Its value on the later trip.
} trip_counter;

typedef struct {
  rewriter *rw;
  ir_op *loop;                // The outermost.
  VEC(trip_counter) counters; // The fastest first.
} later_trip;

// Whether an index, or an offset of a box, follows from a counter.
bool later_trip_moves(const later_trip *t, const sym *s);
bool later_trip_moves_box(const later_trip *t, slice box);

// Both build at the insertion point. The first sets each `ahead`, which the second needs.
void later_trip_build(const later_trip *t, int64_t distance);
const sym *later_trip_value(const later_trip *t, const sym *s);
