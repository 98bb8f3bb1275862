// flight.h: what a command was doing, in memory that outlives its process.
// Keeping it up costs two atomic operations for each distinct dispatch, and none while code runs.
#pragma once

#include "core/support/guard.h"
#include "driver/phase.h"
#include "driver/process.h"

enum { FLIGHT_SLOTS = 1024 }; // As many as there may be threads.

typedef enum { FLIGHT_ELSEWHERE, FLIGHT_COMPILING, FLIGHT_RUNNING } flight_stage;

typedef struct {
  _Atomic double started; // When the time limit began to count; 0 while it does not.
  flight_stage stage;
  pipeline_phase last;                   // That the dispatches are being compiled up to.
  size_t calls;                          // Of the program's functions, that have begun.
  guard_outcome abandoned;               // Why the work was given up, if it was.
  atomic_size_t in_flight[FLIGHT_SLOTS]; // Positions of dispatches, plus one; or 0.
} flight_record;

// How a process that ran the command ended.
typedef struct flight_loss {
  flight_record record;
  process_outcome ending;
  const struct flight_loss *earlier; // If that process had got past another's death.
} flight_loss;
