// profile.h: `kiln bench --profile`, which times each dispatch.
#pragma once

#include "driver/cli/call.h"
#include "driver/cli/reports/report.h"
#include "driver/dispatch/cost.h"

// The numbers are sums over all calls of the function.
typedef struct {
  const dispatch *dispatch;
  dispatch_cost cost;
  double launches, seconds, operations, bytes;
} profile_row;

typedef struct {
  VEC(profile_row) rows; // In program order.
  double calls, seconds;
} profile;

// Makes calls of its own for `--min-time`, so that watching does not slow those that are reported.
kiln_status profile_measure(session *s, call *c, profile *out);
void profile_print(const profile *p, strbuf *out);
json_t *profile_json(const profile *p);
