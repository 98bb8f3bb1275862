// softmax.h: the pattern `exp(x - max(x)) / sum(exp(x - max(x)))`, alone or within another.
#pragma once

#include "matchers/flow/flow.h"

typedef struct {
  term *input;
  term *max, *exp, *sum; // All NULL for `linalg.softmax`; `max` also if nothing is subtracted.
  axis_set axes;         // Along which it sums.
} softmax_parts;

bool softmax_recognize(flow *f, term *t, softmax_parts *out);
// The same for a dividend and a divisor, wherever the division takes place.
bool softmax_recognize_quotient(flow *f, term *dividend, term *divisor, softmax_parts *out);
// Captures `max`, `exp` and `sum`.
void softmax_capture(match_state *state, const softmax_parts *parts);
