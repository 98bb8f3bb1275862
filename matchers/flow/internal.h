// internal.h: what the files that read a flow share, and patterns do not need.
#pragma once

#include "matchers/flow/flow.h"

enum { FLOW_MAX_STEPS = 8192 };

// `count` times the axis 0.
static inline int_span flow_no_axes(flow *f, size_t count) {
  return VEC_NEW(f->ctx->scratch, int_span, count);
}
int64_t flow_new_axis(flow *f);
// Moves a term from the result of a reshape to its source. False if their axes cannot be related.
bool flow_step_through_reshape(flow *f, term *t);
// As `flow_operand`, but does not look through ops that change nothing.
term *flow_written_operand(flow *f, term *t, size_t i);
