// flags.h: the command line, read into one structure. One table gives every flag its name, its
// check, the commands that take it and its help.
#pragma once

#include "driver/check/program.h"
#include "driver/data/value.h"
#include "driver/tune/entries.h"

// Bits, so that a flag can name the commands that take it.
typedef enum {
  COMMAND_RUN = 1 << 0,
  COMMAND_OPT = 1 << 1,
  COMMAND_BENCH = 1 << 2,
  COMMAND_TEST = 1 << 3,
  COMMAND_HELP = 1 << 4,
  COMMAND_COMPILE = 1 << 5,
  COMMAND_DISPATCHES = 1 << 6,
  COMMAND_TRACE = 1 << 7,
  COMMAND_REPLAY = 1 << 8,
  COMMAND_REDUCE = 1 << 9,
  COMMAND_TUNE = 1 << 10,
  COMMAND_COMPARE = 1 << 11,
  COMMAND_RUNNER = 1 << 12, // `kiln-run`, a program of its own.
} command_kind;

typedef enum {
  EMIT_SCHEDULED,
  EMIT_LINALG,
  EMIT_DISPATCHES,
  EMIT_BUFFERS,
  EMIT_LOOPS,
  EMIT_LLVM,
  EMIT_ASSEMBLY,
  EMIT_PTX, // Only while flags are read. It stands for the assembly of a GPU.
} emit_kind;

// For a number or a choice that is left out and has no fixed default.
enum { NOT_GIVEN = -1 };

typedef VEC(value_spec) value_specs;

typedef struct {
  const char *operand; // MODEL, or the topic of `help`.
  const char *script, *inline_script;
  VEC(const char *) scripts; // Every `--script`, for `compare`; the last is `script`.
  script_params params;
  int64_t engine;  // An `engine_kind`.
  bool has_engine; // Whether a flag gave it.
  const char *cpu, *arch, *function;
  int64_t allows_tf32;
  int64_t threads, jobs;
  bool exact, no_cache;

  value_specs inputs, expected_outputs, outputs;
  int64_t seed;
  bool has_seed;
  double atol, rtol;
  int64_t check; // A `check_mode`.
  int64_t check_engine;

  int64_t emit; // An `emit_kind`.
  const char *output_path, *library_name;
  bool print_generic, print_locations;
  int64_t elide_constants;

  double min_time;
  bool json, profile, counters, time;

  value_specs sweeps;
  int64_t hard_data; // A `hard_data_kind`.
  double condition;
  const char *plot;

  bool print_ir_after_all, print_steps, remarks, timing, quiet;
  const char *dump_phases;

  double timeout;
  const char *replay_folder, *dump, *test;
  int64_t stop_after;
  bool bench;

  bool watch;
  const char *tuning;
  double budget;
  int64_t search; // A `search_method`.
  tuning_shard shard;

  bool help, markdown, luals, man;
} settings;

// Reads the words after the command's name, such as `kiln run`; they end with NULL. The result
// points into them and into `files`.
kiln_status flags_parse(file_store *files, diag_engine *diag, command_kind command,
                        const char *command_name, char *const *words, settings *out);
// What `--check` and `--check-with` ask for.
check_mode flags_check_mode(const settings *s);
// What runs the unscheduled program for them.
engine_kind flags_reference_engine(const settings *s);
// As `--target` spells it.
const char *flags_engine_name(engine_kind engine);
// Appends the help of every flag that the command takes.
void flags_describe(command_kind command, strbuf *out);

typedef struct {
  const char *usage, *help; // The first as `-s, --script=FILE`.
  unsigned commands;
} flag_summary;
typedef VEC(flag_summary) flag_summaries;
flag_summaries flags_summarize(arena *memory);
