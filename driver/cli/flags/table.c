// table.c: every flag, with the reader of its value and its help. A flag that is given twice keeps
// its last value, unless it makes a list.
#include "driver/cli/flags/table.h"

#include "core/support/suggest.h"
#include "driver/compare/hard_data.h"
#include "driver/tune/search.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

enum { MAX_THREADS = 1024, HELP_COLUMN = 28 };

typedef struct flag_choice {
  const char *name;
  int64_t value;
} flag_choice;

const char *flag_spelling(arena *a, const flag_def *flag) {
  return flag->name ? arena_format(a, "--%s", flag->name) : arena_format(a, "-%c", flag->letter);
}

static kiln_status refuse_value(flag_parser *p, const flag_def *flag, const char *text,
                                const char *expected) {
  return diag_invalid(p->diag, p->where, "%s takes %s, not '%s'", flag_spelling(p->memory, flag),
                      expected, text);
}

static kiln_status read_switch(flag_parser *p, const flag_def *flag, const char *text,
                               void *field) {
  bool on = str_equal(text, "true") || str_equal(text, "1");
  if (!on && !str_equal(text, "false") && !str_equal(text, "0"))
    return refuse_value(p, flag, text, "no value, or true or false");
  *(bool *)field = on;
  return KILN_OK;
}

static kiln_status read_check(flag_parser *p, const flag_def *flag, const char *text, void *field) {
  bool on = str_equal(text, "true") || str_equal(text, "1"), nan = str_equal(text, "nan");
  if (!on && !nan && !str_equal(text, "false") && !str_equal(text, "0"))
    return refuse_value(p, flag, text, "no value, or nan, true or false");
  *(int64_t *)field = nan ? CHECK_FINITE : on ? CHECK_RESULTS : CHECK_NOTHING;
  return KILN_OK;
}

static kiln_status read_text(flag_parser *p, const flag_def *flag, const char *text, void *field) {
  if (!*text) return refuse_value(p, flag, text, arena_format(p->memory, "a %s", flag->value_name));
  *(const char **)field = text;
  return KILN_OK;
}

// Messages spell a function with its `@`.
static kiln_status read_function(flag_parser *p, const flag_def *flag, const char *text,
                                 void *field) {
  return read_text(p, flag, text + (*text == '@'), field);
}

static kiln_status read_script(flag_parser *p, const flag_def *flag, const char *text,
                               void *field) {
  VEC_PUSH(p->memory, p->out->scripts, text);
  return read_text(p, flag, text, field);
}

static kiln_status read_code(flag_parser *p, const flag_def *flag, const char *text, void *field) {
  (void)flag;
  const char **code = field;
  *code = *code ? arena_format(p->memory, "%s\n%s", *code, text) : text;
  return KILN_OK;
}

static kiln_status read_integer(flag_parser *p, const flag_def *flag, const char *text,
                                void *field) {
  char *end;
  errno = 0;
  int64_t value = strtoll(text, &end, 10), most = flag->most ? flag->most : INT64_MAX;
  if (end == text || *end || errno || value < flag->least || value > most) {
    const char *limit = flag->most ? arena_format(p->memory, "to %" PRId64, most) : "up";
    return refuse_value(
        p, flag, text,
        arena_format(p->memory, "an integer from %" PRId64 " %s", flag->least, limit));
  }
  *(int64_t *)field = value;
  return KILN_OK;
}

static kiln_status read_number(flag_parser *p, const flag_def *flag, const char *text,
                               void *field) {
  char *end;
  double value = strtod(text, &end);
  if (end == text || *end || !isfinite(value) || value < 0)
    return refuse_value(p, flag, text, "a number from 0 up");
  *(double *)field = value;
  return KILN_OK;
}

static kiln_status read_choice(flag_parser *p, const flag_def *flag, const char *text,
                               void *field) {
  const char *names = NULL;
  suggestion nearest = {.wanted = text};
  for (const flag_choice *c = flag->choices; c->name; c++) {
    if (str_equal(c->name, text)) {
      *(int64_t *)field = c->value;
      return KILN_OK;
    }
    suggestion_offer(&nearest, c->name);
    names = names ? arena_format(p->memory, "%s, %s", names, c->name) : c->name;
  }
  if (nearest.best)
    return diag_invalid(p->diag, p->where, "unknown --%s '%s'; did you mean '%s'?", flag->name,
                        text, nearest.best);
  return diag_invalid(p->diag, p->where, "unknown --%s '%s'; the choices are: %s", flag->name, text,
                      names);
}

static kiln_status read_spec(flag_parser *p, const flag_def *flag, const char *text, void *field) {
  (void)flag;
  VEC_PUSH(p->memory, *(value_specs *)field, (value_spec){text, p->where, p->folder});
  return KILN_OK;
}

static kiln_status read_param(flag_parser *p, const flag_def *flag, const char *text, void *field) {
  (void)field;
  const char *equals = strchr(text, '=');
  if (!equals || equals == text) return refuse_value(p, flag, text, "NAME=VALUE");
  script_param param = {arena_string(p->memory, text, (size_t)(equals - text)), equals + 1};
  for (size_t i = 0; i < p->out->params.count; i++) {
    if (!str_equal(p->out->params.at[i].name, param.name)) continue;
    p->out->params.at[i] = param;
    return KILN_OK;
  }
  VEC_PUSH(p->memory, p->out->params, param);
  return KILN_OK;
}

static kiln_status read_shard(flag_parser *p, const flag_def *flag, const char *text, void *field) {
  char *end;
  errno = 0;
  tuning_shard shard = {strtoll(text, &end, 10)};
  if (*end == '/') shard.count = strtoll(end + 1, &end, 10);
  if (*end || errno || shard.number < 1 || shard.number > shard.count)
    return refuse_value(p, flag, text, "I/N with I from 1 to N, such as 1/4");
  *(tuning_shard *)field = shard;
  return KILN_OK;
}

static kiln_status read_flag_file(flag_parser *p, const flag_def *flag, const char *path,
                                  void *field) {
  (void)flag, (void)field;
  return flags_parse_file(p, path);
}

static const flag_choice engines[] = {{"cpu", ENGINE_CPU},           {"llvm-cpu", ENGINE_CPU},
                                      {"ref", ENGINE_REF},           {"cuda", ENGINE_CUDA},
                                      {"cuda-sim", ENGINE_CUDA_SIM}, {NULL}};
static const flag_choice searches[] = {
    {"guided", SEARCH_GUIDED}, {"random", SEARCH_RANDOM}, {NULL}};
static const flag_choice hard_data_kinds[] = {{"cancelling", HARD_DATA_CANCELLING},
                                              {"offset", HARD_DATA_OFFSET},
                                              {"none", HARD_DATA_NONE},
                                              {NULL}};
static const flag_choice allowances[] = {{"tf32", true}, {NULL}};
static const flag_choice emits[] = {
    {"scheduled", EMIT_SCHEDULED}, {"linalg", EMIT_LINALG}, {"dispatches", EMIT_DISPATCHES},
    {"buffers", EMIT_BUFFERS},     {"loops", EMIT_LOOPS},   {"llvm", EMIT_LLVM},
    {"asm", EMIT_ASSEMBLY},        {"ptx", EMIT_PTX},       {NULL}};

enum {
  CALLING = COMMAND_RUN | COMMAND_BENCH | COMMAND_REPLAY,
  TIMING = COMMAND_BENCH | COMMAND_REPLAY,
  TAKING_INPUTS = COMMAND_REDUCE | CALLING | COMMAND_COMPARE | COMMAND_DISPATCHES | COMMAND_TRACE |
                  COMMAND_TUNE,
  RUNNING = CALLING | COMMAND_TEST,
  COMPILING =
      RUNNING | COMMAND_OPT | COMMAND_DISPATCHES | COMMAND_COMPILE | COMMAND_TRACE | COMMAND_TUNE,
  WRITING = COMMAND_REDUCE | COMMAND_OPT | COMMAND_HELP | COMMAND_COMPILE | COMMAND_TRACE |
            COMMAND_REPLAY | COMMAND_TUNE,
  SAMPLING = COMMAND_TRACE | COMMAND_TUNE,
  WATCHING = COMMAND_RUN | COMMAND_OPT | COMMAND_BENCH | COMMAND_TEST | COMMAND_TRACE,
  // The two that this adds have no one compilation to look into.
  SCHEDULING = COMPILING | COMMAND_COMPARE | COMMAND_REDUCE,
  RUNNER = COMMAND_RUNNER,
  EVERY = SCHEDULING | COMMAND_HELP,
};

#define AT(field) offsetof(settings, field)
// clang-format off
const flag_def flag_table[] = {
    {"script", SCHEDULING, read_script, AT(script), "FILE",
     "the schedule; `default` is the built-in one, and `none` applies none", .letter = 's'},
    {NULL, SCHEDULING, read_code, AT(inline_script), "CODE",
     "a schedule inline: the body of `function(func, target)`", .letter = 'e',
     .takes_code = true},
    {"param", SCHEDULING, read_param, AT(params), "NAME=VALUE", "sets a `kiln.param`"},
    {"tuning", SCHEDULING, read_text, AT(tuning), "FILE",
     "sets each dispatch's parameters to what `kiln tune` has found"},
    {"function", SCHEDULING | RUNNER, read_function, AT(function), "NAME",
     "the public function to work on"},
    {"target", SCHEDULING, read_choice, AT(engine), "NAME",
     "`cpu` (default), `cuda`, its simulator `cuda-sim`, or the evaluator `ref`",
     .choices = engines},
    {"cpu", SCHEDULING, read_text, AT(cpu), "NAME", "as LLVM calls it (default: this machine's)"},
    {"arch", SCHEDULING, read_text, AT(arch), "NAME", "a GPU's: `sm_80` (default) or `sm_90`"},
    {"allow", SCHEDULING, read_choice, AT(allows_tf32), "WHAT",
     "`tf32` lets tensor cores narrow f32 inputs", .choices = allowances},
    {"exact", SCHEDULING, read_switch, AT(exact), NULL,
     "forbids FMA and steps that change rounding"},
    {"threads", SCHEDULING | RUNNER, read_integer, AT(threads), "N",
     "threads that run (default: one for each CPU)", .least = 1, .most = MAX_THREADS},
    {"jobs", SCHEDULING, read_integer, AT(jobs), "N",
     "threads that compile (default: one for each CPU)", .least = 1, .most = MAX_THREADS},
    {"no-cache", SCHEDULING, read_switch, AT(no_cache), NULL,
     "neither reads nor writes the compile cache"},

    {"input", TAKING_INPUTS | RUNNER, read_spec, AT(inputs), "VALUE",
     "an argument: @x.npy, 2x2xf32=1,2,3,4, 4xf32=0, 3x4xf32=@x.bin, 7"},
    {"seed", TAKING_INPUTS | RUNNER, read_integer, AT(seed), "N",
     "of the random arguments that stand in for none"},
    {"expected_output", CALLING | SAMPLING | RUNNER, read_spec, AT(expected_outputs), "VALUE",
     "what a result must be, or `(ignored)`"},
    {"output", CALLING | RUNNER, read_spec, AT(outputs), "PLACE",
     "where a result goes: @x.npy, @x.bin, `-` to print, empty to drop"},
    {"check", RUNNING | COMMAND_REDUCE | COMMAND_COMPARE, read_check, AT(check), NULL,
     "names the first wrong dispatch and step; --check=nan, the first NaN or infinity"},
    {"check-with", RUNNING | COMMAND_REDUCE, read_choice, AT(check_engine), "TARGET",
     "--check, with the unscheduled program on TARGET", .choices = engines},
    {"atol", RUNNING | COMMAND_REDUCE | SAMPLING | RUNNER, read_number, AT(atol), "X",
     "absolute tolerance (default: 1e-4 for an expected output; a check has its own)"},
    {"rtol", RUNNING | COMMAND_REDUCE | SAMPLING | RUNNER, read_number, AT(rtol), "X",
     "relative tolerance, likewise"},
    {"min-time", COMMAND_COMPARE | COMMAND_TRACE | TIMING | COMMAND_TUNE | RUNNER, read_number,
     AT(min_time), "SECONDS",
     "how long to time calls for (default: 0.5; variant 0.25, traced step 0.05, trial 0.015)"},
    {"time", COMMAND_TRACE, read_switch, AT(time), NULL, "measures the speed after each step"},
    {"profile", TIMING, read_switch, AT(profile), NULL, "also times each dispatch"},
    {"counters", COMMAND_RUN, read_switch, AT(counters), NULL,
     "with --target=cuda-sim: reports each kernel's memory sectors and bank conflicts"},
    {"json", TIMING | COMMAND_RUN | COMMAND_DISPATCHES | COMMAND_COMPARE | RUNNER, read_switch,
     AT(json), NULL, "reports as JSON"},

    {"sweep", COMMAND_COMPARE, read_spec, AT(sweeps), "NAME[=A,B]",
     "tries these values of a `kiln.param`, or all its choices"},
    {"data", COMMAND_COMPARE, read_choice, AT(hard_data), "KIND",
     "ill-conditioned data for a second error: cancelling (default), offset or none",
     .choices = hard_data_kinds},
    {"condition", COMMAND_COMPARE, read_number, AT(condition), "X",
     "the condition number of those data (default: 1e6)"},
    {"plot", COMMAND_COMPARE, read_text, AT(plot), "FILE",
     "writes speed against error as FILE.svg, or with the table as FILE.html"},

    {"budget", COMMAND_TUNE, read_number, AT(budget), "SECONDS",
     "how long to tune for (default: 60)"},
    {"search", COMMAND_TUNE, read_choice, AT(search), "METHOD", "`guided` (default) or `random`",
     .choices = searches},
    {"shard", COMMAND_TUNE, read_shard, AT(shard), "I/N", "tries only the Ith of N parts, from 1"},

    {"emit", COMMAND_OPT | COMMAND_REPLAY, read_choice, AT(emit), "FORM",
     "linalg, dispatches, scheduled (default), buffers, loops, llvm, asm or ptx", .choices = emits},
    {"markdown", COMMAND_HELP, read_switch, AT(markdown), NULL, "the whole script reference"},
    {"luals", COMMAND_HELP, read_switch, AT(luals), NULL,
     "annotations for the Lua language server"},
    {"man", COMMAND_HELP, read_switch, AT(man), NULL, "the manual page"},
    {NULL, WRITING, read_text, AT(output_path), "FILE",
     "writes there instead of to standard output; a library is a .so or .o", .letter = 'o'},
    {"name", COMMAND_COMPILE, read_text, AT(library_name), "NAME",
     "starts the names of the library's C functions (default: the model's)"},
    {"print-generic", COMPILING, read_switch, AT(print_generic), NULL,
     "prints ops in generic form"},
    {"print-locations", COMPILING, read_switch, AT(print_locations), NULL,
     "prints each op's location"},
    {"elide-constants", COMPILING, read_integer, AT(elide_constants), "N",
     "leaves out constants of more than N elements", .least = 1},
    {"print-ir-after-all", COMPILING, read_switch, AT(print_ir_after_all), NULL,
     "shows the IR after each script step and phase"},
    {"print-steps", COMPILING, read_switch, AT(print_steps), NULL, "shows the step log"},
    {"dump-phases", COMPILING, read_text, AT(dump_phases), "DIR",
     "writes the IR after each phase, as files that kiln reads"},
    {"replay-dir", COMPILING, read_text, AT(replay_folder), "DIR",
     "where a failure leaves its bundle (default: beside the cache)"},
    {"timeout", SCHEDULING, read_number, AT(timeout), "SECONDS",
     "gives up after so long, and looks for the dispatch that hangs"},
    {"dump", COMMAND_DISPATCHES, read_text, AT(dump), "DIR", "writes a replay bundle of each"},
    {"stop-after", COMMAND_REPLAY, read_integer, AT(stop_after), "STEP",
     "ends the script after the step that --print-steps numbers so"},
    {"bench", COMMAND_REPLAY | RUNNER, read_switch, AT(bench), NULL,
     "times calls, as `kiln bench` does"},
    {"test", COMMAND_REDUCE, read_text, AT(test), "COMMAND",
     "keeps a candidate if `COMMAND its/dispatch.mlir` exits with 0", .takes_code = true},
    {"remarks", COMPILING, read_switch, AT(remarks), NULL, "shows where a copy remains, and why"},
    {"timing", COMPILING | COMMAND_COMPARE, read_switch, AT(timing), NULL,
     "shows where the time goes: phases, the slowest dispatches, cache hits"},
    {"quiet", SCHEDULING | RUNNER, read_switch, AT(quiet), NULL,
     "leaves out notes of what went well", .letter = 'q'},
    {"watch", WATCHING, read_switch, AT(watch), NULL,
     "runs again whenever the script, a module or the model is saved"},
    {"flagfile", SCHEDULING | RUNNER, read_flag_file, 0, "FILE", "reads more flags, one a line"},
    {"help", EVERY | RUNNER, read_switch, AT(help), NULL, "shows this text", .letter = 'h'},
    {0},
};
// clang-format on

flag_summaries flags_summarize(arena *memory) {
  flag_summaries all = {0};
  for (const flag_def *flag = flag_table; flag->read; flag++) {
    strbuf usage = {0};
    if (flag->letter) strbuf_printf(&usage, "-%c%s", flag->letter, flag->name ? ", " : "");
    if (flag->name) strbuf_printf(&usage, "--%s", flag->name);
    if (flag->value_name) strbuf_printf(&usage, "%c%s", flag->name ? '=' : ' ', flag->value_name);
    VEC_PUSH(memory, all,
             (flag_summary){strbuf_finish(&usage, memory), flag->help, flag->commands});
  }
  return all;
}

void flags_describe(command_kind command, strbuf *out) {
  arena memory = {0};
  flag_summaries all = flags_summarize(&memory);
  for (size_t i = 0; i < all.count; i++)
    if (all.at[i].commands & command)
      strbuf_printf(out, "  %-*s%s\n", HELP_COLUMN - 2, all.at[i].usage, all.at[i].help);
  arena_destroy(&memory);
}

const char *flags_engine_name(engine_kind engine) {
  const flag_choice *choice = engines;
  while (choice->value != engine) choice++;
  return choice->name;
}
