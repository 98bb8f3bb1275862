// table.c: the table of commands, and the help that is written from it.
#include "driver/cli/commands/table.h"

#include "core/import/source/listing.h"
#include "core/interp/manual.h"
#include "core/support/suggest.h"
#include "driver/cli/process/supervisor.h"
#include "driver/cli/process/watch.h"
#include "driver/cli/reports/man_page.h"
#include "driver/outputs.h"

static kiln_status command_help(session *s);

static const command_def commands[] = {
    {"run", COMMAND_RUN, command_run, "MODEL",
     "compile and run; print the results, or write or compare them"},
    {"opt", COMMAND_OPT, command_opt, "MODEL", "apply the schedule and print the IR"},
    {"bench", COMMAND_BENCH, command_bench, "MODEL", "time calls after a warm-up"},
    {"test", COMMAND_TEST, command_test, "MODEL",
     "run each public function that has no arguments, and its check ops"},
    {"compile", COMMAND_COMPILE, command_compile, "MODEL",
     "write a library and its header, which need neither LLVM nor Lua"},
    {"dispatches", COMMAND_DISPATCHES, command_dispatches, "MODEL",
     "list the dispatches, and the strategy that each took"},
    {"replay", COMMAND_REPLAY, command_replay, "BUNDLE",
     "repeat one dispatch alone, as a failure or --dump left it"},
    {"tune", COMMAND_TUNE, command_tune, "MODEL",
     "search the script's parameters for each dispatch; -o FILE keeps the winners"},
    {"compare", COMMAND_COMPARE, command_compare, "MODEL",
     "time strategies, scripts or parameters side by side, with their errors"},
    {"reduce", COMMAND_REDUCE, command_reduce, "BUNDLE",
     "shrink a bundle, or a model and script, while it fails the same way"},
    {"trace", COMMAND_TRACE, command_trace, "MODEL",
     "write a web page that shows what each step of the script does"},
    {"help", COMMAND_HELP, command_help, "[NAME]",
     "describe a command, a call or group of the script API, or 'imports'"},
    {NULL},
};

static void describe_kiln(strbuf *out) {
  strbuf_puts(out, "kiln compiles tensor programs in MLIR, as a Lua script schedules them.\n\n"
                   "usage: kiln COMMAND [FLAG...]\n\n");
  for (const command_def *c = commands; c->name; c++)
    strbuf_printf(out, "  %-11s%-8s%s\n", c->name, c->operand, c->summary);
  strbuf_puts(out,
              "\nMODEL is an MLIR file, or - for standard input. 'kiln COMMAND --help' lists a\n"
              "command's flags, 'kiln help' the script API, and 'kiln --version' the version.\n"
              "Exit status: 0 success, 1 results differ, 2 refused, 70 a bug in kiln.\n");
}

static void describe_command(const command_def *c, strbuf *out) {
  strbuf_printf(out, "usage: kiln %s %s [FLAG...]\n%s\n\n", c->name, c->operand, c->summary);
  flags_describe(c->kind, out);
}

static const command_def *find_command(const char *name) {
  for (const command_def *c = commands; c->name; c++)
    if (str_equal(c->name, name)) return c;
  return NULL;
}

static kiln_status command_help(session *s) {
  const char *topic = s->flags.operand;
  const command_def *command = topic ? find_command(topic) : NULL;
  if (s->flags.markdown) {
    manual_reference(pipeline_entries, &s->text);
  } else if (s->flags.luals) {
    manual_annotations(pipeline_entries, &s->text);
  } else if (s->flags.man) {
    man_page_write(commands, &s->text);
  } else if (command) {
    describe_command(command, &s->text);
  } else if (topic && str_equal(topic, "imports")) {
    source_list_ops(&s->text);
  } else if (topic) {
    TRY(manual_topic(pipeline_entries, topic, &s->diag, &s->text));
  } else {
    describe_kiln(&s->text);
    strbuf_putc(&s->text, '\n');
    manual_index(pipeline_entries, &s->text);
  }
  return session_write(s);
}

static kiln_status refuse_command(diag_engine *diag, const char *name) {
  suggestion nearest = {.wanted = name};
  for (const command_def *c = commands; c->name; c++) suggestion_offer(&nearest, c->name);
  if (nearest.best)
    return diag_invalid(diag, NULL, "unknown command '%s'; did you mean '%s'?", name, nearest.best);
  return diag_invalid(diag, NULL, "unknown command '%s'; see 'kiln --help'", name);
}

static kiln_status start_command(session *s, const command_def *command) {
  bool writes_folder = command->kind == COMMAND_REDUCE;
  if (!writes_folder) TRY(output_check_path(&s->diag, s->flags.output_path, NULL));
  if (s->flags.watch) TRY(watch_start(s));
  if (command->kind == COMMAND_REPLAY && s->flags.timeout == NOT_GIVEN)
    s->flags.timeout = bundle_timeout(s->flags.operand);
  // A search has its budget, and gives the limit to each trial.
  return supervise(s, command->run,
                   command->kind & (COMMAND_TUNE | COMMAND_REDUCE) ? 0 : s->flags.timeout);
}

static kiln_status run_command(session *s, char *const *words) {
  const char *name = words[0];
  if (!name)
    return diag_invalid(&s->diag, NULL,
                        "no command is given; try 'kiln run MODEL', or see 'kiln --help'");
  s->flags.output_path = "-";
  if (str_equal(name, "--version")) {
    strbuf_puts(&s->text, "kiln " KILN_VERSION "\n");
    return session_write(s);
  }
  if (str_equal(name, "--help") || str_equal(name, "-h")) {
    describe_kiln(&s->text);
    return session_write(s);
  }
  const command_def *command = find_command(name);
  if (!command) return refuse_command(&s->diag, name);
  TRY(flags_parse(&s->files, &s->diag, command->kind,
                  arena_format(&s->files.memory, "kiln %s", name), words + 1, &s->flags));
  if (!s->flags.help) return start_command(s, command);
  s->flags.output_path = "-";
  describe_command(command, &s->text);
  return session_write(s);
}

kiln_status commands_run(char *const *words) {
  session s = {0};
  kiln_status status = run_command(&s, words);
  if (status == KILN_BUG)
    diag_note(&s.diag, NULL, "this is a bug in kiln; please report it with the model and script");
  session_destroy(&s);
  return status;
}
