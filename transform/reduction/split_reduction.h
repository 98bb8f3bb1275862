// split_reduction.h: accumulates a reduction in lanes, and merges them at the end.
// The lanes start from the combiner's identity, and the op's own init enters once, in the merge.
#pragma once

#include "transform/common.h"

// Which elements of the split loop a lane takes, and what the outermost new loop runs over.
typedef enum {
  SPLIT_STRIDED,  // Every `lanes`-th; an `scf.for` over chunks.
  SPLIT_BLOCKED,  // One block; an `scf.for` over the lanes.
  SPLIT_PARALLEL, // One block; an `scf.forall` over the lanes.
  SPLIT_RUNS, // Every `lanes`-th run; an `scf.forall` over the lanes, around a loop over chunks.
} split_form;

typedef struct {
  const char *loop;
  int64_t lanes;
  split_form form;
  // How many elements make a run. Blocks are whole runs, and their loop has a trip for each lane,
  // unless this is 0.
  int64_t run;
} split_plan;

typedef struct {
  ir_op *merge, *loop;
} split_parts;

// Splits `call->op`, and returns to the script what `split_reduction` does.
kiln_status split_reduction(entry_call *call, const split_plan *plan, split_parts *out);
