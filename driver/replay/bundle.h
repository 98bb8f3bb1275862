// bundle.h: one dispatch with all that its outcome depends on, in memory and as a folder.
// docs/replay.md has the format. A folder appears whole or not at all. One that is read is not
// trusted: no path in it leads out of it, and every value is checked.
#pragma once

#include "driver/check/program.h"
#include "driver/data/value.h"
#include "driver/executable.h"
#include "driver/replay/failure.h"

enum { BUNDLE_VERSION = 1 };
#define BUNDLE_DISPATCH "dispatch.mlir"
#define BUNDLE_SCRIPT "schedule.lua"
#define BUNDLE_MANIFEST "replay.json"
#define BUNDLE_EMPTY_SCRIPT "return function(func)\nend\n"

// Borrows all that it points at, so it may be copied and changed freely.
typedef struct {
  const char *name;
  const char *origin;         // `file:line:column` in the model, or NULL.
  source_file dispatch;       // A module with one public function.
  source_file script;         // Returns a function or a table.
  const char *module_folder;  // Where `require` looks, or NULL.
  VEC(script_lookup) modules; // What it has read from there.
  script_params params;
  target_info target;

  engine_kind engine;
  size_t threads; // 0 for all.
  double timeout; // In seconds; 0 for none.

  bool has_inputs;        // Whether the dispatch is to be run, and not just compiled.
  host_tensors inputs;    // One for each argument.
  host_tensors expected;  // One for each result, or none.
  check_mode check;       // How its results are judged.
  engine_kind reference;  // What runs the unscheduled dispatch, to judge a result.
  tolerance allowed;      // As `--atol` and `--rtol` gave it: each is negative if it was left out.
  replay_failure failure; // FAILURE_NONE in a dump.
} bundle;

// For a dispatch of a pipeline that has reached PHASE_DISPATCHES and outlives the result. There are
// no inputs and no failure yet. The texts are in `memory`.
bundle bundle_of(arena *memory, const pipeline *p, const dispatch *d);
// For a whole model, which is then partitioned as it would be on the command line.
bundle bundle_of_model(arena *memory, const pipeline_options *options, const char *name);
// Notes the modules that a script has read, in place of those before.
void bundle_set_modules(arena *memory, bundle *b, const script_report *report);
// What compiles the bundle, which must outlive the pipeline. A parameter may go unused.
pipeline_options bundle_options(arena *memory, const bundle *b);
// One that borrows nothing but `memory`.
bundle bundle_copy(arena *memory, const bundle *b);
// Aligned, and zeroed if `tensor` has no data.
host_tensor bundle_copy_tensor(arena *memory, host_tensor tensor);
// Of what is compiled and run, and not of the failure.
digest bundle_digest(const bundle *b);

// Makes `folder`, whose parent exists. A bundle that is there is replaced, and other files in it
// are kept; any other folder must be empty.
kiln_status bundle_write(diag_engine *diag, const bundle *b, const char *folder);
// For one that nobody keeps: it erases what is at `folder`, and is neither atomic nor synced.
kiln_status bundle_write_scratch(diag_engine *diag, const bundle *b, const char *folder);
// Tells before any work is done whether `bundle_write` may take this folder.
kiln_status bundle_check_place(diag_engine *diag, const char *folder);
bool bundle_is_at(const char *folder);
// Without reading more than the manifest. 0 if it has none, or cannot be read.
double bundle_timeout(const char *folder);
// The paths of the modules and data that the manifest lists, as far as they are in the folder.
path_list bundle_files(file_store *files, diag_engine *diag, const char *folder);
// `*out` lives as long as `files`.
kiln_status bundle_read(file_store *files, diag_engine *diag, const char *folder, bundle *out);
