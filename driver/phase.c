// phase.c: see phase.h.
#include "driver/phase.h"

const char *pipeline_phase_name(pipeline_phase phase) {
  static const char *const names[PHASE_COUNT] = {
      [PHASE_PARSED] = "parsed",         [PHASE_LINALG] = "linalg",
      [PHASE_DISPATCHES] = "dispatches", [PHASE_SCHEDULED] = "scheduled",
      [PHASE_DECOMPOSED] = "decomposed", [PHASE_CLEANED] = "cleaned",
      [PHASE_BUFFERS] = "buffers",       [PHASE_LOOPS] = "loops",
      [PHASE_CODE] = "machine code",
  };
  return names[phase];
}
