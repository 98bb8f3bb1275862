// trial.h: one case of the property test: a payload and a schedule, both drawn from one seed.
#pragma once

#include "core/interp/interp.h"

enum { MAX_TRANSFORMS = 64, EVIDENCE_SIZE = 1 << 23 };

// What became of the steps of one transform.
typedef struct {
  uint64_t kept; // Changed the IR, and still stood when the results were compared.
  uint64_t accepted, refused;
} step_tally;

// What repeats a case without this program. It is filled in as early as possible, and lies in
// shared memory, so it outlives a crash.
typedef struct {
  char payload[EVIDENCE_SIZE], flags[EVIDENCE_SIZE], script[EVIDENCE_SIZE];
  const char *stage; // A string literal.
} evidence;

typedef struct {
  // Passed in all; with the default script; in the simulator; at tolerance 0.
  uint64_t compared, by_default, simulated, exactly;
  step_tally steps[MAX_TRANSFORMS]; // In the order of `transform_entries`.
} trial_tally;

typedef struct trial_runner trial_runner;

// `verbose` prints the IR after each step and phase, and evaluates each to find the first wrong
// one. `programs` draws whole programs, all for the default script.
trial_runner *trial_runner_create(bool verbose, bool programs);
void trial_runner_destroy(trial_runner *runner);
// Returns whether the case passes; if not, appends why.
bool trial_run(trial_runner *runner, uint64_t seed, evidence *out, trial_tally *tally, strbuf *why);
