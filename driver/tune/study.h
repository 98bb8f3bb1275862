// study.h: the tuning of one distinct dispatch: its defaults, its trials, and its finals.
// Every trial is written to the file as soon as it ends.
#pragma once

#include "driver/tune/keys.h"
#include "driver/tune/search.h"
#include "driver/tune/trial.h"

// What all studies of a program share.
typedef struct {
  diag_engine *diag;
  tuning_keys *keys;
  const tuning_writer *writer;
  search_options search;
  tolerance allowed;
  double duration;         // Of the calls that are timed for each trial.
  double timeout;          // For each trial; 0 to go by the defaults' time.
  const atomic_bool *stop; // Ends the trial under way, but not the finals.
} study_options;

typedef enum { STUDY_UNOPENED, STUDY_OPEN, STUDY_EXHAUSTED, STUDY_NO_PARAMETERS } study_state;

// Set the fields up to `share`; the rest starts at zero, and is for reading.
typedef struct {
  const study_options *options;
  tuning_subject subject;
  const char *key, *name;
  VEC(const tuning_entry *) history; // Of this dispatch, script and target.
  double share;                      // Of the program's time, under the defaults.

  study_state state;
  arena memory;
  search *search;
  script_params defaults;
  trial_report by_default;
  dispatch_judge judge;
  bool has_references;
  byte_map verdicts; // From a digest of results to why they are wrong, or to an empty text.
  double spent;      // Seconds.
  size_t trials[TRIAL_STATUS_COUNT], resumed;
  tuning_entry winner; // Once `winner.is_winner` is set.
} study;

// Makes one trial; the first is of the defaults. One that would end after `deadline` is dropped.
kiln_status study_step(study *s, double deadline);
// The least time of a call so far, as a share of the defaults'.
double study_remaining_share(const study *s);
// About how long `study_conclude` takes, in seconds.
double study_time_to_conclude(const study *s);
// Holds the finals of an opened study, and writes its winner, which may be the defaults.
// They take up to `leisure` times as long as they need to.
kiln_status study_conclude(study *s, double leisure);
void study_destroy(study *s);
