// moments.h: the patterns that means and variances are made of.
#pragma once

#include "matchers/flow/flow.h"

// The sum of `elements` of which `t` is the mean, or NULL.
term *moments_find_mean(flow *f, term *t, const element_pattern *elements);
// What `t` is the square of, or NULL.
term *moments_squared(flow *f, term *t);
