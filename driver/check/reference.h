// reference.h: what one dispatch must compute from given arguments, in several senses.
// Each is compiled when it is first asked for, and computed once for each set of arguments. Large
// dispatches get the schedule of scripts/reference.lua, which changes no bit.
#pragma once

#include "driver/check/runner.h"

typedef enum {
  REFERENCE_IN_ORDER, // As written, without FMA. Elements that it leaves undefined are 0.
  REFERENCE_BLANKED,  // The same, but those have all bits set.
  REFERENCE_WIDE,     // With all floats as `f64`.
  // These two have a lower and an upper bound for each result: see enclose.h.
  REFERENCE_BOUNDS,
  REFERENCE_WIDE_BOUNDS,
  REFERENCE_KIND_COUNT,
} reference_kind;

typedef struct {
  const target_info *target; // One that the host can run; see `reference_target`.
  engine_kind engine;        // For the two that are not `f64`; the others take what is sooner.
  size_t threads;            // 0 for all.
} reference_options;

typedef struct dispatch_references dispatch_references;

// The target for references to a dispatch that `engine` runs for `target`. It is in `memory`.
kiln_status reference_target(diag_engine *diag, arena *memory, engine_kind engine,
                             const target_info *target, const target_info **out);
// A table script that keeps every bit and makes large ops fast.
script_options reference_script(const target_info *target);
// Whether so many operations take longer than scheduling them.
bool reference_needs_script(double operations);

// The source must outlive the result.
dispatch_references *reference_create(const dispatch_source *source, reference_options options);
void reference_destroy(dispatch_references *r);
// Borrows the arguments, and frees what was computed from the last ones. NULL only does that.
void reference_set_arguments(dispatch_references *r, const host_tensor *arguments);
// About how many operations a call with them takes.
double reference_operations(const dispatch_references *r);

// `*out` lasts until the arguments change. It is NULL if the dispatch has no such reference, which
// is an error only for REFERENCE_IN_ORDER.
kiln_status reference_get(dispatch_references *r, diag_engine *diag, reference_kind kind,
                          const host_tensor **out);
// The arguments as REFERENCE_WIDE takes them, which last as long.
kiln_status reference_wide_arguments(dispatch_references *r, diag_engine *diag,
                                     const host_tensor **out);
// Widens a scheduled form of the dispatch, unless `*cache` has it, and calls it as REFERENCE_WIDE
// is called. `*out` stays empty if that fails.
kiln_status reference_call_widened(dispatch_references *r, diag_engine *diag,
                                   const dispatch_source *scheduled, dispatch_runner **cache,
                                   host_tensors *out);
