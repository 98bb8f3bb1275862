// solo.h: runs and times one compiled dispatch without its program.
// It is for a child process, which frees nothing: see driver/process.h.
#pragma once

#include "backends/cpu/cpu.h"
#include "driver/dispatch/compile.h"

typedef struct {
  ir_context *ctx;
  cpu_program *program;
  const host_tensor *arguments;
  host_tensor *results; // Of the last call, and borrowed until the next.
} solo;

// All arguments must outlive the result. `threads` is 0 for all.
kiln_status solo_load(diag_engine *diag, const dispatch_source *source, const kernel *code,
                      const target_info *target, size_t threads, const host_tensor *arguments,
                      solo *out);
// With a GPU, the time is that of its kernels.
kiln_status solo_call(solo *s, double *seconds);
// The lower quartile of as many calls as start within `duration` seconds, and of one at least.
// Unlike the median, that holds on a machine that is busy with other work.
kiln_status solo_time(solo *s, double duration, double *seconds);

// Sorts the numbers, of which there is one at least.
double median_of(double *numbers, size_t count);
