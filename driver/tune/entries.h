// entries.h: a tuning file, whose format docs/tuning.md gives. Each line stands alone, so files can
// be concatenated, and is added with one write, so a kill loses at most the line under way.
#pragma once

#include "core/interp/interp.h"

enum { TUNING_VERSION = 1 };

typedef enum {
  TRIAL_OK,
  TRIAL_REFUSED, // By the script or the compiler, or a run-time error.
  TRIAL_WRONG,
  TRIAL_SLOW, // Ended at its time limit.
  TRIAL_CRASHED,
  TRIAL_STATUS_COUNT,
} trial_status;
extern const char *const trial_status_names[TRIAL_STATUS_COUNT];

// Part `number` of `count`, from 1.
typedef struct {
  int64_t number, count;
} tuning_shard;

typedef struct {
  location where; // Unless it has yet to be written.
  bool is_winner; // Or else a trial.

  // What it is for: see keys.h.
  const char *dispatch, *script;
  script_params modules;
  const char *kind, *cpu;
  bool exact;

  const char *name; // Of the dispatch, for people.
  int64_t threads;
  script_params params;
  trial_status status;
  const char *message; // Why a trial is not TRIAL_OK, or NULL.
  double seconds;
  double default_seconds; // These two are a winner's.
  tuning_shard shard;
} tuning_entry;
typedef VEC(tuning_entry) tuning_entries;

// Appends the file's entries, which point into it and into `memory`. A last line that was cut off
// gets a warning, and any other fault an error. `*out_length` is that of the whole lines.
kiln_status entries_read(arena *memory, diag_engine *diag, const source_file *file,
                         tuning_entries *entries, size_t *out_length);

// A file that is open for adding lines.
typedef struct {
  const char *path;
  int fd;
} tuning_writer;

// `known` is the file as it was read, or NULL if there is none yet; of it, `length` bytes are kept.
kiln_status writer_open(diag_engine *diag, const char *path, const source_file *known,
                        size_t length, tuning_writer *out);
kiln_status writer_add(const tuning_writer *w, diag_engine *diag, const tuning_entry *entry);
kiln_status writer_close(tuning_writer *w, diag_engine *diag);
