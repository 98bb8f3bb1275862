// interval.h: builds the scalar ops that bound a value, given bounds of the values it comes from.
// Both ends of a float are `f64`. A NaN at either end says that the value can be anything, and
// every rule passes that on. An integer's ends have its own type and signed order; those of an `i1`
// say whether it is surely and whether it is possibly true.
#pragma once

#include "core/ir/rewriter.h"

// The ends are one IR value if no schedule can change what they bound.
typedef struct {
  ir_value *low, *high;
} interval;

// The type of the ends: `type` with `f64` for any float.
const ir_type *interval_type(ir_context *ctx, const ir_type *type);
// The most that one rounding to the type changes a normal number by, as a share of it.
double interval_unit(dtype type);
// The least positive number of the type.
double interval_underflow(dtype type);
// Whether the op can round its result.
bool interval_op_rounds(const ir_op *op);

// All of these build at the insertion point.
interval interval_point(rewriter *rw, ir_value *scalar);
// Bounds a result of an elementwise op on scalars, which must have been computed. Its own rounding
// is left out.
interval interval_of_result(rewriter *rw, ir_value *result, const interval *operands);
// Adds the rounding of `op`, at `unit` for each one, and its overflow.
interval interval_round(rewriter *rw, interval x, const ir_op *op, double unit);
// Moves each end outwards by `share`, which is below 1, of its magnitude.
interval interval_stretch(rewriter *rw, interval x, ir_value *share);
// Moves each end outwards by `margin`.
interval interval_pad(rewriter *rw, interval x, ir_value *margin);
// `x` where each of `given` holds just one value, and anything elsewhere.
interval interval_if_known(rewriter *rw, interval x, const interval *given, size_t count);
