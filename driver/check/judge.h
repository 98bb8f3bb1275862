// judge.h: whether the results of one scheduled dispatch are right, on given arguments.
// docs/debugging.md has the rules. Results that equal those of the dispatch as written cost one run
// of it; only others need the bounds.
//
//   dispatch_judge j;
//   TRY(judge_create(diag, source, &options, &j));
//   reference_set_arguments(j.references, arguments);
//   schedule_prefix *schedule = prefix_create(source, &recipe->script, PREFIX_ALL_STEPS);
//   kiln_status status = judge_results(&j, schedule, results, &why);
#pragma once

#include "driver/check/prefix.h"
#include "driver/check/reference.h"
#include "driver/data/compare.h"

typedef struct {
  const target_info *target; // These two say how the results were computed.
  engine_kind engine;
  engine_kind reference; // What runs the dispatch as written.
  size_t threads;        // 0 for all.
  // Also passes an element that is so near to the one as written. A negative part is left out. If
  // both are 0, nothing else passes.
  tolerance allowed;
} judge_options;

// `{0}` may be destroyed.
typedef struct {
  diag_engine *diag;
  const dispatch_source *source;
  judge_options options;
  arena memory;
  // Set its arguments before judging. They serve any number of schedules.
  dispatch_references *references;
  bool has_differed; // Whether any result, right or wrong, has not been the one as written.
} dispatch_judge;

// The source and the target must outlive `*out`, which is to be destroyed even if this fails.
kiln_status judge_create(diag_engine *diag, const dispatch_source *source,
                         const judge_options *options, dispatch_judge *out);
void judge_destroy(dispatch_judge *j);

// `schedule` is what computed the results, or NULL if that is unknown, which judges less sharply.
// KILN_MISMATCH reports nothing, but appends to `why` which result is wrong, how many of its
// elements are, and the worst.
kiln_status judge_results(dispatch_judge *j, schedule_prefix *schedule, const host_tensor *results,
                          strbuf *why);
