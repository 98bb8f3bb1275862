// stopwatch.h: times whole calls by the wall clock, and a GPU's kernels by its events.
// Nothing here compiles, so `kiln-run` shares it.
#pragma once

#include "driver/cli/call.h"
#include "driver/cli/reports/report.h"

// The times of every `stride`th call, so that memory stays bounded however short a call is.
typedef struct {
  double *seconds;
  size_t count, stride, calls;
  double total;
} samples;

typedef struct {
  samples wall, device; // Sorted.
} call_times;

// Calls the function once. `*device_seconds` is 0 without a GPU.
typedef kiln_status timed_call(call *c, double *device_seconds);

// Warms up for a share of `--min-time` from `began` on, and then times calls for all of it.
kiln_status stopwatch_run(session *s, call *c, timed_call *once, double began, call_times *out);
// `workspace_bytes` is negative if it is unknown.
json_t *stopwatch_json(const session *s, const call *c, const call_times *t,
                       double workspace_bytes);
void stopwatch_print(session *s, const call *c, const call_times *t, double workspace_bytes);
