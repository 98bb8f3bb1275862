// interp.h: runs a schedule script on one function, in a sandboxed, deterministic Lua state.
#pragma once

#include "core/interp/registry.h"

// A module of kiln's library, such as `kiln.default`.
typedef struct {
  const char *name;
  source_file source;
  const char *bytecode; // Of the source, from the build. May be NULL.
  size_t bytecode_size;
} script_module;

// `--param=NAME=VALUE`. `used` is set when a script asks for it.
typedef struct {
  const char *name, *value;
  bool used;
} script_param;
typedef VEC(script_param) script_params;

// NULL if the list has no such name.
const char *script_param_value(script_params list, const char *name);

// A call of `kiln.param`. Its choices are spelt as `--param` takes them.
typedef struct {
  const char *name;
  VEC(const char *) choices;
} script_ask;
typedef VEC(script_ask) script_asks;

// One line of the step log.
typedef struct {
  size_t number;    // From 1, undone steps included.
  location where;   // The innermost line of script.
  const char *name; // Of the transform.
  const char *text; // The step as a line of a straight-line script: `local h3 = h2:tile({ 4 })`.
  bool reordering, trusted, refused, undone;
  const char *reason; // Why it was refused or undone, or NULL.
} script_step;

// A path under the script's folder that `require` tried.
typedef struct {
  const char *path;
  enum { MODULE_ABSENT, MODULE_OUTSIDE, MODULE_UNREADABLE, MODULE_READ } state;
  const source_file *file; // NULL unless it was read.
} script_lookup;

// Tries `path` as `require` does. What the result points at is in `memory`.
script_lookup script_look_up(arena *memory, const char *folder, const char *path);

// What a run tells besides the IR. It is in the memory of the diagnostics.
typedef struct {
  const char *strategy, *fallback; // The strings that the script returned, or NULL.
  VEC(script_lookup) lookups;
  bool failed_to_load;     // Before it was given any function.
  location failed_at;      // These two are of the failure that ended it.
  const char *failed_step; // NULL if no call of kiln's raised that.
  bool uses_library;       // Whether it required one of the library's modules.
  script_asks asks;        // With `lists_params`: the distinct ones, in order.
} script_report;

typedef struct {
  const source_file *source;
  bool is_inline;                // `-e`: the body of `function(func, target)`.
  const char *folder;            // What `require` reaches beside the library, or NULL.
  const script_module *library;  // Ends with an entry that has no name.
  const registry_table *entries; // Ends with NULL.
  const target_info *target;
  script_param *params;
  size_t param_count;
  script_params tuned; // For the names that `params` lacks.
  // Each may be NULL.
  void (*print)(void *user, const char *text, size_t length);
  void (*after_step)(void *user, const script_step *step, ir_context *ctx, const ir_op *func);
  void *user;
  script_report *report;
  const struct script_viewer *viewer;   // See viewer.h.
  const struct script_monitor *monitor; // See monitor.h.
  // If `stops`, the script ends after the step with this number, even inside a `kiln.try`.
  size_t last_step;
  bool stops;
  bool lists_params;
  bool graph; // Of a table, `graph` is called instead of `dispatch`.
} script_options;

// In the context's memory.
typedef struct {
  VEC(script_step) steps;
  const char *script; // The steps that stand, as a script that repeats them without control flow.
} script_log;

typedef struct {
  bool has_graph, has_dispatch;
} script_hooks;

// Loads the script without showing what it prints, to see which functions its table has. One that
// returns no table has neither, and so has one that fails: running it will tell why.
script_hooks script_probe(rewriter *rw, const script_options *options, ir_op *func);
// Loads the script in a fresh state and applies it to `func`. `log` may be NULL.
kiln_status script_run(rewriter *rw, const script_options *options, ir_op *func, script_log *log);
