// phase.h: the phases of a compilation, each named for what it leaves.
#pragma once

#include "core/support/clock.h"

typedef enum {
  PHASE_PARSED,
  PHASE_LINALG,     // Imported: what a function script, or `graph`, sees.
  PHASE_DISPATCHES, // From here on each dispatch goes its own way.
  PHASE_SCHEDULED,
  PHASE_DECOMPOSED,
  PHASE_CLEANED,
  PHASE_BUFFERS,
  PHASE_LOOPS, // What a back end takes.
  PHASE_CODE,  // Kernels, and no IR.
  PHASE_COUNT,
} pipeline_phase;

const char *pipeline_phase_name(pipeline_phase phase);
