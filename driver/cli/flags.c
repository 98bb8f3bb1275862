// flags.c: see flags.h. A flag that is given twice keeps its last value, unless it makes a list.
#include "driver/cli/flags.h"

#include "core/support/encoding.h"
#include "core/support/suggest.h"
#include "driver/check/program.h"
#include "driver/compare/hard_data.h"
#include "driver/tune/search.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

enum { MAX_THREADS = 1024, MAX_FLAG_FILE_DEPTH = 8, HELP_COLUMN = 28 };

typedef struct {
  file_store *files;
  arena *memory;
  diag_engine *diag;
  command_kind command;
  const char *command_name;
  settings *out;
  const location *where; // These two are NULL outside a flag file.
  const char *folder;
  int depth; // Of flag files in flag files.
} parser;

typedef struct {
  const char *name;
  int64_t value; // NOT_GIVEN for a choice that this version lacks.
} flag_choice;

typedef struct flag_def {
  const char *name; // Or NULL, if it has only a letter.
  unsigned commands;
  kiln_status (*read)(parser *p, const struct flag_def *flag, const char *text, void *field);
  size_t offset;
  const char *value_name; // NULL for a switch.
  const char *help;       // NULL for a flag that this version lacks.
  char letter;
  int64_t least, most;
  const flag_choice *choices; // Ends with one that has no name.
} flag_def;

static const char *spelling(arena *a, const flag_def *flag) {
  return flag->name ? arena_format(a, "--%s", flag->name) : arena_format(a, "-%c", flag->letter);
}

static kiln_status refuse_value(parser *p, const flag_def *flag, const char *text,
                                const char *expected) {
  return diag_invalid(p->diag, p->where, "%s takes %s, not '%s'", spelling(p->memory, flag),
                      expected, text);
}

static kiln_status read_switch(parser *p, const flag_def *flag, const char *text, void *field) {
  bool on = str_equal(text, "true") || str_equal(text, "1");
  if (!on && !str_equal(text, "false") && !str_equal(text, "0"))
    return refuse_value(p, flag, text, "no value, or true or false");
  *(bool *)field = on;
  return KILN_OK;
}

static kiln_status read_check(parser *p, const flag_def *flag, const char *text, void *field) {
  bool on = str_equal(text, "true") || str_equal(text, "1"), nan = str_equal(text, "nan");
  if (!on && !nan && !str_equal(text, "false") && !str_equal(text, "0"))
    return refuse_value(p, flag, text, "no value, or nan, true or false");
  *(int64_t *)field = nan ? CHECK_FINITE : on ? CHECK_RESULTS : CHECK_NOTHING;
  return KILN_OK;
}

static kiln_status read_text(parser *p, const flag_def *flag, const char *text, void *field) {
  if (!*text) return refuse_value(p, flag, text, arena_format(p->memory, "a %s", flag->value_name));
  *(const char **)field = text;
  return KILN_OK;
}

static kiln_status read_script(parser *p, const flag_def *flag, const char *text, void *field) {
  VEC_PUSH(p->memory, p->out->scripts, text);
  return read_text(p, flag, text, field);
}

static kiln_status read_code(parser *p, const flag_def *flag, const char *text, void *field) {
  (void)flag;
  const char **code = field;
  *code = *code ? arena_format(p->memory, "%s\n%s", *code, text) : text;
  return KILN_OK;
}

static kiln_status read_integer(parser *p, const flag_def *flag, const char *text, void *field) {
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

static kiln_status read_number(parser *p, const flag_def *flag, const char *text, void *field) {
  char *end;
  double value = strtod(text, &end);
  if (end == text || *end || !isfinite(value) || value < 0)
    return refuse_value(p, flag, text, "a number from 0 up");
  *(double *)field = value;
  return KILN_OK;
}

static kiln_status read_choice(parser *p, const flag_def *flag, const char *text, void *field) {
  const char *names = NULL;
  suggestion nearest = {.wanted = text};
  const flag_choice *match = NULL;
  for (const flag_choice *c = flag->choices; c->name; c++) {
    if (str_equal(c->name, text)) match = c;
    if (c->value == NOT_GIVEN) continue;
    suggestion_offer(&nearest, c->name);
    names = names ? arena_format(p->memory, "%s, %s", names, c->name) : c->name;
  }
  if (match && match->value != NOT_GIVEN) {
    *(int64_t *)field = match->value;
    return KILN_OK;
  }
  if (match)
    return diag_invalid(p->diag, p->where, "--%s=%s is not in this version of kiln, which has: %s",
                        flag->name, text, names);
  if (nearest.best)
    return diag_invalid(p->diag, p->where, "unknown --%s '%s'; did you mean '%s'?", flag->name,
                        text, nearest.best);
  return diag_invalid(p->diag, p->where, "unknown --%s '%s'; the choices are: %s", flag->name, text,
                      names);
}

static kiln_status read_spec(parser *p, const flag_def *flag, const char *text, void *field) {
  (void)flag;
  VEC_PUSH(p->memory, *(value_specs *)field, (value_spec){text, p->where, p->folder});
  return KILN_OK;
}

static kiln_status read_param(parser *p, const flag_def *flag, const char *text, void *field) {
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

static kiln_status read_shard(parser *p, const flag_def *flag, const char *text, void *field) {
  char *end;
  errno = 0;
  tuning_shard shard = {strtoll(text, &end, 10)};
  if (*end == '/') shard.count = strtoll(end + 1, &end, 10);
  if (*end || errno || shard.number < 1 || shard.number > shard.count)
    return refuse_value(p, flag, text, "I/N with I from 1 to N, such as 1/4");
  *(tuning_shard *)field = shard;
  return KILN_OK;
}

static kiln_status read_flag_file(parser *p, const flag_def *flag, const char *path, void *field);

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
  // These two have no one compilation to look into.
  SCHEDULING = COMPILING | COMMAND_COMPARE | COMMAND_REDUCE,
  RUNNER = COMMAND_RUNNER,
  EVERY = SCHEDULING | COMMAND_HELP,
};

#define AT(field) offsetof(settings, field)
// clang-format off
static const flag_def flags[] = {
    {"script", SCHEDULING, read_script, AT(script), "FILE",
     "the schedule; `none` applies none (default: the built-in one)", .letter = 's'},
    {NULL, SCHEDULING, read_code, AT(inline_script), "CODE",
     "a schedule inline: the body of `function(func, target)`", .letter = 'e'},
    {"param", SCHEDULING, read_param, AT(params), "NAME=VALUE", "sets a `kiln.param`"},
    {"tuning", SCHEDULING, read_text, AT(tuning), "FILE",
     "sets each dispatch's parameters to what `kiln tune` has found"},
    {"function", SCHEDULING | RUNNER, read_text, AT(function), "NAME", "the public function to work on"},
    {"target", SCHEDULING, read_choice, AT(engine), "NAME",
     "`cpu` (default), `cuda`, its simulator `cuda-sim`, or the evaluator `ref`", .choices = engines},
    {"cpu", SCHEDULING, read_text, AT(cpu), "NAME", "as LLVM calls it (default: this machine's)"},
    {"arch", SCHEDULING, read_text, AT(arch), "NAME", "a GPU's: `sm_80` (default) or `sm_90`"},
    {"allow", SCHEDULING, read_choice, AT(allows_tf32), "WHAT",
     "`tf32` lets tensor cores narrow f32 inputs", .choices = allowances},
    {"exact", SCHEDULING, read_switch, AT(exact), NULL, "forbids FMA and steps that change rounding"},
    {"threads", SCHEDULING | RUNNER, read_integer, AT(threads), "N",
     "threads that run (default: one for each CPU)", .least = 1, .most = MAX_THREADS},
    {"jobs", SCHEDULING, read_integer, AT(jobs), "N",
     "threads that compile (default: one for each CPU)", .least = 1, .most = MAX_THREADS},
    {"no-cache", COMPILING, read_switch, AT(no_cache), NULL,
     "neither reads nor writes the compile cache"},

    {"input", TAKING_INPUTS | RUNNER, read_spec, AT(inputs), "VALUE",
     "an argument: @x.npy, 2x2xf32=1,2,3,4, 4xf32=0, 3x4xf32=@x.bin, 7"},
    {"seed", TAKING_INPUTS | RUNNER, read_integer, AT(seed), "N",
     "of the random arguments that stand in for none"},
    {"expected_output", CALLING | SAMPLING | RUNNER, read_spec, AT(expected_outputs), "VALUE",
     "what a result must be, or `(ignored)`"},
    {"output", CALLING | RUNNER, read_spec, AT(outputs), "PLACE",
     "where a result goes: @x.npy, @x.bin, `-` to print, empty to drop"},
    {"check", CALLING | COMMAND_REDUCE | COMMAND_COMPARE, read_check, AT(check), NULL,
     "names the first wrong dispatch and step; --check=nan, the first NaN or infinity"},
    {"check-with", CALLING | COMMAND_REDUCE, read_choice, AT(check_engine), "TARGET",
     "--check, with the unscheduled program on TARGET", .choices = engines},
    {"atol", RUNNING | COMMAND_REDUCE | SAMPLING | RUNNER, read_number, AT(atol), "X", "absolute tolerance (default: 1e-4)"},
    {"rtol", RUNNING | COMMAND_REDUCE | SAMPLING | RUNNER, read_number, AT(rtol), "X", "relative tolerance (default: 1e-4)"},
    {"min-time", COMMAND_COMPARE | COMMAND_TRACE | TIMING | COMMAND_TUNE | RUNNER, read_number, AT(min_time), "SECONDS",
     "how long to time calls for (default: 0.5; variant 0.25, traced step 0.05, trial 0.015)"},
    {"time", COMMAND_TRACE, read_switch, AT(time), NULL, "measures the speed after each step"},
    {"profile", TIMING, read_switch, AT(profile), NULL, "also times each dispatch"},
    {"counters", COMMAND_RUN, read_switch, AT(counters), NULL,
     "with --target=cuda-sim: reports each kernel's memory sectors and bank conflicts"},
    {"json", TIMING | COMMAND_RUN | COMMAND_DISPATCHES | COMMAND_COMPARE | RUNNER, read_switch, AT(json),
     NULL, "reports as JSON"},

    {"sweep", COMMAND_COMPARE, read_spec, AT(sweeps), "NAME[=A,B]",
     "tries these values of a `kiln.param`, or all its choices"},
    {"data", COMMAND_COMPARE, read_choice, AT(hard_data), "KIND",
     "ill-conditioned data for a second error: cancelling (default), offset or none",
     .choices = hard_data_kinds},
    {"condition", COMMAND_COMPARE, read_number, AT(condition), "X",
     "the condition number of those data (default: 1e6)"},
    {"plot", COMMAND_COMPARE, read_text, AT(plot), "FILE",
     "writes speed against error as FILE.svg, or with the table as FILE.html"},

    {"budget", COMMAND_TUNE, read_number, AT(budget), "SECONDS", "how long to tune for (default: 60)"},
    {"search", COMMAND_TUNE, read_choice, AT(search), "METHOD", "`guided` (default) or `random`",
     .choices = searches},
    {"shard", COMMAND_TUNE, read_shard, AT(shard), "I/N", "tries only the Ith of N parts, from 1"},

    {"emit", COMMAND_OPT | COMMAND_REPLAY, read_choice, AT(emit), "FORM",
     "linalg, dispatches, scheduled (default), buffers, loops, llvm, asm or ptx", .choices = emits},
    {"markdown", COMMAND_HELP, read_switch, AT(markdown), NULL, "the whole script reference"},
    {"luals", COMMAND_HELP, read_switch, AT(luals), NULL, "annotations for the Lua language server"},
    {"man", COMMAND_HELP, read_switch, AT(man), NULL, "the manual page"},
    {NULL, WRITING, read_text, AT(output_path), "FILE",
     "writes there instead of to standard output; a library is a .so or .o", .letter = 'o'},
    {"name", COMMAND_COMPILE, read_text, AT(library_name), "NAME",
     "starts the names of the library's C functions (default: the model's)"},
    {"print-generic", COMPILING, read_switch, AT(print_generic), NULL, "prints ops in generic form"},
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
    {"bench", COMMAND_REPLAY | RUNNER, read_switch, AT(bench), NULL, "times calls, as `kiln bench` does"},
    {"test", COMMAND_REDUCE, read_text, AT(test), "COMMAND",
     "keeps a candidate if `COMMAND its/dispatch.mlir` exits with 0"},
    {"remarks", COMPILING, read_switch, AT(remarks), NULL, "shows where a copy remains, and why"},
    {"timing", COMPILING | COMMAND_COMPARE, read_switch, AT(timing), NULL, "shows where the time goes: phases, the slowest dispatches, cache hits"},
    {"quiet", SCHEDULING | RUNNER, read_switch, AT(quiet), NULL, "leaves out notes of what went well",
     .letter = 'q'},
    {"watch", WATCHING, read_switch, AT(watch), NULL,
     "runs again whenever the script, a module or the model is saved"},
    {"flagfile", SCHEDULING | RUNNER, read_flag_file, 0, "FILE", "reads more flags, one a line"},
    {"help", EVERY | RUNNER, read_switch, AT(help), NULL, "shows this text", .letter = 'h'},

};
// clang-format on

static bool names_match(const char *name, const char *given) {
  for (; *name && *given; name++, given++)
    if (*name != *given && !(strchr("-_", *name) && strchr("-_", *given))) return false;
  return *name == *given;
}

// `word` is a flag without its value, such as `--input` or `-s`.
static kiln_status find_flag(parser *p, const char *word, const flag_def **out) {
  bool is_long = word[1] == '-';
  const char *name = word + 1 + is_long;
  suggestion nearest = {.wanted = name};
  for (const flag_def *flag = flags; flag < flags + COUNT_OF(flags); flag++) {
    bool applies = flag->commands & p->command;
    if (flag->name && applies) suggestion_offer(&nearest, flag->name);
    if (is_long ? !flag->name || !names_match(flag->name, name)
                : !*name || name[0] != flag->letter || name[1])
      continue;
    *out = flag;
    if (applies) return KILN_OK;
    if (!flag->help)
      return diag_invalid(p->diag, p->where, "%s is not in this version of kiln", word);
    return diag_invalid(p->diag, p->where, "'%s' does not take %s; see '%s --help'",
                        p->command_name, word, p->command_name);
  }
  if (nearest.best)
    return diag_invalid(p->diag, p->where, "unknown flag '%s'; did you mean '--%s'?", word,
                        nearest.best);
  return diag_invalid(p->diag, p->where, "unknown flag '%s'; see '%s --help'", word,
                      p->command_name);
}

// `value` may be NULL.
static kiln_status apply_flag(parser *p, const flag_def *flag, const char *value) {
  if (!value && flag->value_name)
    return diag_invalid(p->diag, p->where, "%s needs a value: %s", spelling(p->memory, flag),
                        flag->value_name);
  return flag->read(p, flag, value ? value : "true", (char *)p->out + flag->offset);
}

static bool is_flag(const char *word) { return word[0] == '-' && word[1]; }

static const char *trimmed(arena *a, const char *text, const char *end) {
  while (text < end && isspace((unsigned char)*text)) text++;
  while (text < end && isspace((unsigned char)end[-1])) end--;
  return arena_string(a, text, (size_t)(end - text));
}

// People copy quotes over from a shell command.
static const char *unquoted(arena *a, const char *text) {
  size_t length = strlen(text);
  bool quoted = length >= 2 && strchr("\"'", text[0]) && text[length - 1] == text[0];
  return quoted ? arena_string(a, text + 1, length - 2) : text;
}

static kiln_status parse_flag_line(parser *p, const char *line) {
  if (!*line || *line == '#' || strncmp(line, "//", 2) == 0) return KILN_OK;
  line = unquoted(p->memory, line);
  if (!is_flag(line))
    return diag_invalid(p->diag, p->where,
                        "expected a flag, such as --input=@x.npy, or a # comment");
  size_t length = strcspn(line, "= \t");
  const flag_def *flag;
  TRY(find_flag(p, arena_string(p->memory, line, length), &flag));
  if (!line[length]) return apply_flag(p, flag, NULL);
  const char *value = line + length + strspn(line + length, " \t");
  if (*value == '=') value += 1 + strspn(value + 1, " \t");
  return apply_flag(p, flag, unquoted(p->memory, value));
}

static kiln_status read_flag_file(parser *p, const flag_def *flag, const char *path, void *field) {
  (void)flag, (void)field;
  if (p->depth == MAX_FLAG_FILE_DEPTH)
    return diag_invalid(p->diag, p->where, "flag files are nested more than %d deep", p->depth);
  const source_file *file;
  TRY(file_read(p->files, p->diag, path, p->where, &file));
  TRY(encoding_check(p->diag, file));
  if (strlen(file->text) != file->length)
    return diag_invalid(p->diag, p->where, "'%s' holds zero bytes, so it is no flag file", path);
  parser inner = *p;
  inner.folder = path_folder(p->memory, path);
  inner.depth++;
  const char *at = encoding_skip_mark(file->text, file->text + file->length);
  for (uint32_t line = 1; *at; line++) {
    const char *end = at + strcspn(at, "\r\n");
    inner.where = arena_copy(p->memory, &(location){file, line}, 1, sizeof(location));
    TRY(parse_flag_line(&inner, trimmed(p->memory, at, end)));
    at = end + (end[0] == '\r');
    at += *at == '\n';
  }
  return KILN_OK;
}

// Moves `*words` past the flag, and past its value if that is a word of its own.
static kiln_status parse_flag_word(parser *p, char *const **words) {
  const char *word = *(*words)++;
  size_t length = strcspn(word, "=");
  const flag_def *flag;
  TRY(find_flag(p, arena_string(p->memory, word, length), &flag));
  if (word[length]) return apply_flag(p, flag, word + length + 1);
  // A flag is no value, but Lua code may start with a comment.
  const char *next = **words;
  bool follows =
      flag->value_name && next && (strncmp(next, "--", 2) != 0 || flag->read == read_code);
  return apply_flag(p, flag, follows ? *(*words)++ : NULL);
}

static kiln_status check_replay(const parser *p) {
  const settings *s = p->out;
  if (!s->operand)
    return diag_invalid(p->diag, NULL, "'kiln replay' needs a BUNDLE: a folder with a replay.json");
  if (s->bench && s->emit != NOT_GIVEN)
    return diag_invalid(p->diag, NULL, "give either --bench or --emit, not both");
  if (!s->bench && (s->json || s->profile))
    return diag_invalid(p->diag, NULL, "--%s is for --bench", s->json ? "json" : "profile");
  if (!s->bench && s->emit == NOT_GIVEN && !str_equal(s->output_path, "-"))
    return diag_invalid(p->diag, NULL, "-o is for --emit and --bench; results go to --output");
  return KILN_OK;
}

// Flags that only a GPU has choose one as the target, and go with no other.
static kiln_status imply_gpu(const parser *p) {
  settings *s = p->out;
  const char *flag = s->emit == EMIT_PTX ? "--emit=ptx" : s->arch ? "--arch" : NULL;
  if (!flag) return KILN_OK;
  if (s->emit == EMIT_PTX) s->emit = EMIT_ASSEMBLY;
  if (s->engine == NOT_GIVEN) s->engine = ENGINE_CUDA;
  if (engine_is_gpu((engine_kind)s->engine)) return KILN_OK;
  return diag_invalid(p->diag, NULL, "%s is for --target=cuda or --target=cuda-sim", flag);
}

static kiln_status check_together(const parser *p) {
  const settings *s = p->out;
  if (s->cpu && engine_is_gpu((engine_kind)s->engine))
    return diag_invalid(p->diag, NULL, "--cpu is not for a GPU target, which takes --arch");
  if (engine_is_gpu((engine_kind)s->check_engine))
    return diag_invalid(p->diag, NULL,
                        "the unscheduled program runs on `cpu` or `ref`, not on a GPU");
  if (s->script && s->inline_script)
    return diag_invalid(p->diag, NULL, "give either --script or -e, not both");
  if (s->script && str_equal(s->script, "none") && s->params.count && p->command != COMMAND_COMPARE)
    return diag_invalid(p->diag, NULL, "--param sets '%s', but --script=none asks for nothing",
                        s->params.at[0].name);
  if (s->script && str_equal(s->script, "none") && s->tuning)
    return diag_invalid(p->diag, NULL, "--tuning sets parameters, but --script=none asks for none");
  if (s->script && s->operand && str_equal(s->script, "-") && str_equal(s->operand, "-"))
    return diag_invalid(p->diag, NULL, "standard input can hold the model or the script, not both");
  if (s->profile && s->engine == ENGINE_REF)
    return diag_invalid(p->diag, NULL, "--profile times compiled dispatches; drop --target=ref");
  if (s->counters && s->engine != ENGINE_CUDA_SIM)
    return diag_invalid(p->diag, NULL, "only the simulator has --counters; add --target=cuda-sim");
  if (p->command == COMMAND_RUN && s->json && !s->counters)
    return diag_invalid(p->diag, NULL, "--json is for --counters");
  if (s->markdown + s->luals + s->man + (p->command == COMMAND_HELP && s->operand) > 1)
    return diag_invalid(p->diag, NULL, "give only one of NAME, --markdown, --luals and --man");
  if (p->command == COMMAND_REDUCE && (!s->operand || str_equal(s->output_path, "-")))
    return diag_invalid(p->diag, NULL,
                        "'kiln reduce' needs a BUNDLE or MODEL, and -o DIR for the result");
  if (p->command == COMMAND_COMPARE && s->engine == ENGINE_REF)
    return diag_invalid(p->diag, NULL, "'kiln compare' times compiled code; drop --target=ref");
  if (p->command == COMMAND_RUNNER && !s->operand)
    return diag_invalid(p->diag, NULL, "'kiln-run' needs a LIBRARY that 'kiln compile' has made");
  if (p->command == COMMAND_RUNNER && s->json && !s->bench)
    return diag_invalid(p->diag, NULL, "--json is for --bench");
  if (p->command == COMMAND_REPLAY) TRY(check_replay(p));
  if (p->command == COMMAND_DISPATCHES && (s->inputs.count || s->has_seed) && !s->dump)
    return diag_invalid(p->diag, NULL,
                        "'kiln dispatches' takes --input and --seed only for --dump");
  if (!s->operand && p->command != COMMAND_HELP)
    return diag_invalid(p->diag, NULL, "'%s' needs a MODEL: an MLIR file, or - for standard input",
                        p->command_name);
  if (p->command == COMMAND_COMPILE && str_equal(s->output_path, "-"))
    return diag_invalid(p->diag, NULL, "'kiln compile' needs -o FILE.so or -o FILE.o");
  if (p->command == COMMAND_COMPILE && s->engine == ENGINE_REF)
    return diag_invalid(p->diag, NULL, "the evaluator makes no library; drop --target=ref");
  return KILN_OK;
}

kiln_status flags_parse(file_store *files, diag_engine *diag, command_kind command,
                        const char *command_name, char *const *words, settings *out) {
  *out =
      (settings){.engine = NOT_GIVEN,
                 .seed = NOT_GIVEN,
                 .check = command & (COMMAND_REPLAY | COMMAND_REDUCE) ? NOT_GIVEN : CHECK_NOTHING,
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
                 .min_time = command == COMMAND_TRACE     ? 0.05
                             : command == COMMAND_TUNE    ? 0.015
                             : command == COMMAND_COMPARE ? 0.25
                                                          : 0.5};
  parser p = {files, &files->memory, diag, command, command_name, out};
  for (bool flags_ended = false; *words;) {
    if (!flags_ended && str_equal(*words, "--")) {
      flags_ended = true;
      words++;
    } else if (!flags_ended && is_flag(*words)) {
      TRY(parse_flag_word(&p, &words));
    } else if (out->operand) {
      return diag_invalid(diag, NULL, "unexpected '%s' after '%s'; see '%s --help'", *words,
                          out->operand, command_name);
    } else {
      out->operand = *words++;
    }
  }
  TRY(imply_gpu(&p));
  out->has_engine = out->engine != NOT_GIVEN;
  if (!out->has_engine) out->engine = ENGINE_CPU;
  out->has_seed = out->seed != NOT_GIVEN;
  if (!out->has_seed) out->seed = 0;
  return out->help ? KILN_OK : check_together(&p);
}

flag_summaries flags_summarize(arena *memory) {
  flag_summaries all = {0};
  for (const flag_def *flag = flags; flag < flags + COUNT_OF(flags); flag++) {
    if (!flag->commands) continue;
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

check_mode flags_check_mode(const settings *s) {
  if (s->check == CHECK_NOTHING && s->check_engine != NOT_GIVEN) return CHECK_RESULTS;
  return (check_mode)s->check;
}

const char *flags_engine_name(engine_kind engine) {
  const flag_choice *choice = engines;
  while (choice->value != engine) choice++;
  return choice->name;
}
