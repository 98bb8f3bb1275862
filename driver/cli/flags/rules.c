// rules.c: the defaults of the flags, and which flags go together. Nothing here looks at a file.
#include "driver/cli/flags/table.h"

#include "driver/compare/hard_data.h"

static double default_min_time(command_kind command) {
  switch (command) {
  case COMMAND_TRACE: return 0.05;
  case COMMAND_TUNE: return 0.015;
  case COMMAND_COMPARE: return 0.25;
  default: return 0.5;
  }
}

// What a bundle can supply is NOT_GIVEN.
settings flags_defaults(command_kind command) {
  bool takes_bundle = command & (COMMAND_REPLAY | COMMAND_REDUCE);
  return (settings){.engine = NOT_GIVEN,
                    .seed = NOT_GIVEN,
                    .check = takes_bundle ? NOT_GIVEN : CHECK_NOTHING,
                    .timeout = NOT_GIVEN,
                    .stop_after = NOT_GIVEN,
                    .check_engine = NOT_GIVEN,
                    .atol = NOT_GIVEN,
                    .rtol = NOT_GIVEN,
                    .emit = command == COMMAND_REPLAY ? NOT_GIVEN : EMIT_SCHEDULED,
                    .budget = 60,
                    .shard = {1, 1},
                    .hard_data = HARD_DATA_CANCELLING,
                    .condition = 1e6,
                    .output_path = "-",
                    .min_time = default_min_time(command)};
}

check_mode flags_check_mode(const settings *s) {
  if (s->check == CHECK_NOTHING && s->check_engine != NOT_GIVEN) return CHECK_RESULTS;
  return (check_mode)s->check;
}

engine_kind flags_reference_engine(const settings *s) {
  return (engine_kind)(s->check_engine == NOT_GIVEN ? s->engine : s->check_engine);
}

static bool is_word(const char *given, const char *word) { return given && str_equal(given, word); }
static bool has_no_script(const settings *s) { return is_word(s->script, "none"); }
static bool has_output_file(const settings *s) { return !is_word(s->output_path, "-"); }
static bool has_gpu(const settings *s) { return engine_is_gpu((engine_kind)s->engine); }

// The functions that return text return what is wrong with the flags, or NULL.

static const char *target_conflict(const settings *s) {
  if (s->cpu && has_gpu(s)) return "--cpu is not for a GPU target, which takes --arch";
  if (engine_is_gpu((engine_kind)s->check_engine))
    return "the unscheduled program runs on `cpu` or `ref`, not on a GPU";
  if (s->profile && s->engine == ENGINE_REF)
    return "--profile times compiled dispatches; drop --target=ref";
  if (s->counters && s->engine != ENGINE_CUDA_SIM)
    return "only the simulator has --counters; add --target=cuda-sim";
  return NULL;
}

static const char *script_conflict(const flag_parser *p) {
  const settings *s = p->out;
  if (s->script && s->inline_script) return "give either --script or -e, not both";
  if (is_word(s->script, "-") && is_word(s->operand, "-"))
    return "standard input can hold the model or the script, not both";
  if (!has_no_script(s)) return NULL;
  // A comparison may have other scripts too.
  if (s->params.count && p->command != COMMAND_COMPARE)
    return arena_format(p->memory, "--param sets '%s', but --script=none asks for nothing",
                        s->params.at[0].name);
  return s->tuning ? "--tuning sets parameters, but --script=none asks for none" : NULL;
}

static const char *missing_operand(const flag_parser *p) {
  const settings *s = p->out;
  if (p->command == COMMAND_REDUCE && (!s->operand || !has_output_file(s)))
    return "'kiln reduce' needs a BUNDLE or MODEL, and -o DIR for the result";
  if (s->operand || p->command == COMMAND_HELP) return NULL;
  if (p->command == COMMAND_REPLAY)
    return "'kiln replay' needs a BUNDLE: a folder with a replay.json";
  if (p->command == COMMAND_RUNNER)
    return "'kiln-run' needs a LIBRARY that 'kiln compile' has made";
  return arena_format(p->memory, "'%s' needs a MODEL: an MLIR file, or - for standard input",
                      p->command_name);
}

static const char *compile_conflict(const flag_parser *p) {
  const settings *s = p->out;
  if (!has_output_file(s)) return "'kiln compile' needs -o FILE.so or -o FILE.o";
  if (!path_has_suffix(s->output_path, ".so") && !path_has_suffix(s->output_path, ".o"))
    return arena_format(p->memory, "the name of a library ends in .so or .o, unlike '%s'",
                        s->output_path);
  return s->engine == ENGINE_REF ? "the evaluator makes no library; drop --target=ref" : NULL;
}

static const char *replay_conflict(const settings *s) {
  if (s->bench) return s->emit != NOT_GIVEN ? "give either --bench or --emit, not both" : NULL;
  if (s->json) return "--json is for --bench";
  if (s->profile) return "--profile is for --bench";
  if (s->emit == NOT_GIVEN && has_output_file(s))
    return "-o is for --emit and --bench; results go to --output";
  return NULL;
}

static const char *compare_conflict(const flag_parser *p) {
  const settings *s = p->out;
  if (s->engine == ENGINE_REF) return "'kiln compare' times compiled code; drop --target=ref";
  if (s->condition < 1) return "--condition takes a number from 1 up";
  if (s->plot && !path_has_suffix(s->plot, ".svg") && !path_has_suffix(s->plot, ".html"))
    return arena_format(p->memory, "--plot takes FILE.svg or FILE.html, not '%s'", s->plot);
  return NULL;
}

static const char *trace_conflict(const settings *s) {
  if (has_no_script(s)) return "--script=none makes no steps to trace";
  if (s->time && s->engine == ENGINE_REF) return "--time times compiled code; drop --target=ref";
  if (s->time && has_gpu(s)) return "--time times steps only on a CPU; drop it, or the GPU target";
  if (!s->time && (s->inputs.count || s->expected_outputs.count))
    return "'kiln trace' runs nothing without --time, so it takes no values";
  return NULL;
}

static const char *tune_conflict(const settings *s) {
  if (has_no_script(s)) return "--script=none has no parameters to tune";
  if (s->engine == ENGINE_REF) return "'kiln tune' times compiled code; drop --target=ref";
  if (has_gpu(s)) return "'kiln tune' searches only for CPUs; on a GPU, try 'kiln compare --sweep'";
  return NULL;
}

static const char *command_conflict(const flag_parser *p) {
  const settings *s = p->out;
  switch (p->command) {
  case COMMAND_RUN: return s->json && !s->counters ? "--json is for --counters" : NULL;
  case COMMAND_RUNNER: return s->json && !s->bench ? "--json is for --bench" : NULL;
  case COMMAND_COMPILE: return compile_conflict(p);
  case COMMAND_REPLAY: return replay_conflict(s);
  case COMMAND_COMPARE: return compare_conflict(p);
  case COMMAND_TRACE: return trace_conflict(s);
  case COMMAND_TUNE: return tune_conflict(s);
  case COMMAND_DISPATCHES:
    if (s->dump || (!s->inputs.count && !s->has_seed)) return NULL;
    return "'kiln dispatches' takes --input and --seed only for --dump";
  case COMMAND_HELP:
    if (s->markdown + s->luals + s->man + (s->operand != NULL) <= 1) return NULL;
    return "give only one of NAME, --markdown, --luals and --man";
  default: return NULL;
  }
}

// Flags that only a GPU has choose one as the target, and go with no other.
static kiln_status imply_gpu(const flag_parser *p) {
  settings *s = p->out;
  const char *flag = s->emit == EMIT_PTX ? "--emit=ptx" : s->arch ? "--arch" : NULL;
  if (!flag) return KILN_OK;
  if (s->emit == EMIT_PTX) s->emit = EMIT_ASSEMBLY;
  if (s->engine == NOT_GIVEN) s->engine = ENGINE_CUDA;
  if (has_gpu(s)) return KILN_OK;
  return diag_invalid(p->diag, NULL, "%s is for --target=cuda or --target=cuda-sim", flag);
}

kiln_status flags_settle(const flag_parser *p) {
  settings *s = p->out;
  TRY(imply_gpu(p));
  s->has_engine = s->engine != NOT_GIVEN;
  if (!s->has_engine) s->engine = ENGINE_CPU;
  s->has_seed = s->seed != NOT_GIVEN;
  if (!s->has_seed) s->seed = 0;
  if (s->help) return KILN_OK;
  const char *faults[] = {target_conflict(s), script_conflict(p), missing_operand(p),
                          command_conflict(p)};
  for (size_t i = 0; i < COUNT_OF(faults); i++)
    if (faults[i]) return diag_invalid(p->diag, NULL, "%s", faults[i]);
  return KILN_OK;
}
