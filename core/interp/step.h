// step.h: applies a transform to a handle as one atomic, verified step. No Lua is involved, except
// through callbacks among the arguments.
#pragma once

#include "core/interp/registry.h"
#include "core/interp/tracking.h"

typedef VEC(datum *) datum_refs;

typedef struct step {
  entry_call call; // The entry, the context and the subject go in; results and marks come out.
  tracker *tracker;
  const tracking_cause *cause;
  const datum *args[ENTRY_MAX_PARAMS]; // NULL where one is left out.
  // The handles and value handles anywhere in `args`, which are brought up to date between turns.
  datum_refs handles;
  // Asked after each turn; anything but KILN_OK ends the step.
  kiln_status (*may_go_on)(void *user);
  void *user;
} step;

// Loops deeper than this would print as text that cannot be read back.
enum { STEP_MAX_NESTING = 128 };

// Unless it returns KILN_OK, the IR and all handles are as they were. Results are in scratch
// memory.
kiln_status step_apply(step *s);
// Applies a query or function.
kiln_status step_ask(step *s);
// Applies a builder's entry within the step that is running. If it fails, it leaves no op behind.
kiln_status step_build(step *s);
