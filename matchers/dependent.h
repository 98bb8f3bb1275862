// dependent.h: finds sums whose elements need the result of an earlier reduction along the same
// axis, in such a way that a sum which used a provisional result can be corrected afterwards.
// It reads scalar expressions (flow/flow.h), so the division of the work among ops does not matter;
// but unlike the other patterns it keeps to every rounding. Costs O(ops from the first reduction
// on).
#pragma once

#include "core/ops/linalg.h"

typedef enum {
  // `exp(x - max(x))`, times anything that does not depend on the maximum, and perhaps divided by
  // the sum of those exponentials.
  DEPENDS_ON_MAXIMUM,
  DEPENDS_ON_MEAN, // `(x - sum(x) / count)^2`
} dependence;

// An earlier result, of which each element of a sum needs one element.
typedef struct {
  ir_value *tensor;
  const ir_map *map; // From the dimensions of the sum. NULL if a reshape hides it.
} row_value;

typedef struct {
  ir_value *result;
  dependence kind;
  bool starts_at_zero;
  row_value first;
  size_t loop, first_loop; // Of the two ops: the same axis, the outermost that the first reduces.
  row_value divisor;       // The sum that normalizes the exponentials, if any does.
  ir_op *division;         // The op that applies it.
} dependent_sum;
typedef VEC(dependent_sum) dependent_sums;

// Lists are in scratch memory and in program order.
typedef struct {
  ir_op *first;
  dependent_sums sums; // The one that was asked about, and all others between the two.
  ir_ops ops;          // `first`, the sums, and the ops on the way from the one to the others.
  // If the analysis fails: the op that stands in the way, and why, as a clause about it.
  ir_op *obstacle;
  const char *reason;
} dependent_reductions;

// `op` is the last of the sums.
bool dependent_analyze(ir_context *ctx, ir_op *op, dependent_reductions *out);
// Whether `op` computes one of the sums.
bool dependent_is_sum(const dependent_reductions *found, const ir_op *op);
