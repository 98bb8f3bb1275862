// runner.h: compiles a copy of one dispatch, perhaps edited, and calls it by itself.
// It prints nothing and bypasses the cache.
#pragma once

#include "driver/data/value.h"
#include "driver/executable.h"

typedef struct {
  engine_kind engine;
  size_t threads; // 0 for all.
  // Its target and script, whose `source` may be NULL. What it points at must outlive the runner.
  script_options script;
  // Runs before the script. False if it does not apply to this function. May be NULL.
  bool (*edit)(rewriter *rw, ir_op *func);
} runner_options;

// Fields are for reading.
typedef struct {
  const dispatch_source *source;
  dispatch_recipe recipe;
  dispatch_outcome *outcome;
  dispatch_work *work;
  host_dispatch launched;
  executable code;
  kiln_status status; // Of making it. KILN_REFUSED if the edit did not apply.
} dispatch_runner;

// The source must outlive the result, which exists even if it cannot be called.
dispatch_runner *runner_create(const dispatch_source *source, const runner_options *options);
void runner_destroy(dispatch_runner *r);

// On success `*out` owns the results. A failure, also of making the runner, is reported to `diag`;
// a bug always, and any other only if `required`. A message about a script's module points into the
// runner.
kiln_status runner_call(dispatch_runner *r, diag_engine *diag, bool required,
                        const host_tensor *arguments, host_tensors *out);
