// bounds.h: what can be proved about index values.
// Knows that extents are not negative, and the ranges of induction variables, `linalg.index`,
// quotients, minima and maxima. An answer holds wherever all atoms of the question are defined.
// Each query has a fixed budget of steps; "no" means "not proved". Scratch is left as it was found.
#pragma once

#include "core/analysis/sym.h"

bool bounds_prove_le(ir_context *ctx, const sym *a, const sym *b);
bool bounds_prove_lt(ir_context *ctx, const sym *a, const sym *b);
bool bounds_prove_equal(ir_context *ctx, const sym *a, const sym *b);
// Constant bounds, inclusive.
bool bounds_upper(ir_context *ctx, const sym *s, int64_t *out);
bool bounds_lower(ir_context *ctx, const sym *s, int64_t *out);
// Whether `s` can take only one value.
bool bounds_constant(ir_context *ctx, const sym *s, int64_t *out);
bool bounds_divisible(ir_context *ctx, const sym *s, int64_t divisor);

// Whether running `op`, or an op nested in it, can be a run-time error.
bool bounds_may_trap(ir_context *ctx, const ir_op *op);
// Whether it is a check of constant sizes that fails.
bool bounds_always_fails(ir_context *ctx, const ir_op *op);
// Such a check that stands before `op`, so that `op` never runs; or NULL.
// Costs O(ops before it).
const ir_op *bounds_failing_check(ir_context *ctx, const ir_op *op);
