// pipeline.h: takes a program from text to kernels. It is imported and partitioned as a whole, and
// then compiled dispatch by dispatch. The result depends on the options alone. Nothing here prints:
// an observer is told what happens. The IR is verified after every phase, and a fault there is
// kiln's own.
#pragma once

#include "backends/host/translate.h"
#include "driver/dispatch/assemble.h"

typedef struct pipeline pipeline;

// Any callback may be NULL. Those that do not say otherwise run on the thread that advances it.
typedef struct {
  void (*script_print)(void *user, const char *text, size_t length);
  // With either of these two, dispatches are compiled one after another and never from the cache.
  void (*after_step)(void *user, const script_step *step, ir_context *ctx, const ir_op *func);
  void (*after_script)(void *user, const ir_op *func, const script_log *log); // Also on failure.
  const struct script_viewer *viewer;                                         // Likewise.
  kiln_status (*after_phase)(void *user, pipeline *p);
  // Whether `after_phase` calls `pipeline_module`, so that all dispatches must keep in step.
  bool reads_ir;
  void (*progress)(void *user, size_t done, size_t total); // On any thread.
  // Around taking the dispatches up to `last`. The second is left out after a failure.
  kiln_status (*before_batch)(void *user, pipeline_phase last);
  kiln_status (*after_batch)(void *user, pipeline_phase last);
  batch_hooks dispatches;
  const dispatch_monitor *monitor;
  void *user;
} pipeline_observer;

// All that it points at must outlive the pipeline.
typedef struct {
  const source_file *model;
  bool is_excerpt; // The model was cut from another, so its ops are where their `loc(...)` say.
  const source_file *script; // NULL applies no schedule.
  bool script_is_inline;
  const char *script_folder; // What `require` reaches beside the library, or NULL.
  script_param *params;
  size_t param_count;
  const struct tuning *tuning; // See driver/tune/apply.h. May be NULL.
  const target_info *target;
  size_t jobs;    // Threads that compile; 0 for one for each CPU.
  bool use_cache; // The one on disk, where the environment says.
  // If `stops`, the script of each dispatch ends after this step. These bypass the cache.
  size_t last_step;
  bool stops;
  bool lists_params; // As in `script_options`. A cached outcome has at most the names.
  fault_list faults;
  pipeline_observer observer;
} pipeline_options;

// Fields are for reading.
struct pipeline {
  pipeline_options options;
  ir_context *ctx;
  rewriter *rw;
  ir_op *module;        // Stays as PHASE_DISPATCHES leaves it.
  ir_ops functions;     // Those that are compiled: at first, every public one.
  pipeline_phase phase; // The last that is complete.
  double seconds;       // Spent in phases so far, without the observer's `after_phase`.
  double phase_seconds[PHASE_COUNT]; // Of all threads together.
  batch batch;                       // The dispatches, function by function.
  ptr_map parts;                     // From each function to its `dispatch_list`.
  cache_store cache;
  script_report report; // Of the script's runs before the dispatches': its loading, and `graph`.
  // For a model that kiln printed with its dispatches apart: how far those had come. Else PARSED.
  pipeline_phase printed_at;
};

// Parses and imports the model. `*out` is set even on failure, since the messages may point into
// its IR: render them, then destroy it.
kiln_status pipeline_create(diag_engine *diag, const pipeline_options *options, pipeline **out);
void pipeline_destroy(pipeline *p);

// These two are for PHASE_LINALG. Erases the other functions.
void pipeline_keep(pipeline *p, ir_ops functions);
// Keeps the function of this name; for NULL the only public one, else `main`.
kiln_status pipeline_choose(pipeline *p, const char *name);
// Runs the phases up to `last`. After a failure the pipeline can only be destroyed.
kiln_status pipeline_advance(pipeline *p, pipeline_phase last);
// The whole program as the last phase has left it, if that is before PHASE_CODE. It lives in `ctx`.
// `only` is one of `functions`, or NULL for all.
kiln_status pipeline_module(pipeline *p, assemble_form form, const ir_op *only, ir_op **out);
// Those of one of `functions`, in the order of its plan.
dispatch_list pipeline_dispatches(const pipeline *p, const ir_op *func);
// Runs all that is left, down to a kernel for each distinct dispatch.
kiln_status pipeline_compile(pipeline *p);
// One of `functions` after `pipeline_compile`, as `host_translate` and `cpu_program_load` take it.
// All plans have the same kernels, whose symbols differ. It lives as long as the pipeline.
host_plan pipeline_plan(const pipeline *p, const ir_op *func);

// The library's `kiln.default`.
kiln_status pipeline_default_script(diag_engine *diag, const source_file **out);
// The entries that scripts can call, by layer, then NULL.
extern const registry_table pipeline_entries[];
