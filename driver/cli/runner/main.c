// main.c: `kiln-run`, which runs, checks and times a compiled library as `kiln run` and `kiln
// bench` do, on a machine that has neither LLVM nor Lua.
#include "core/ops/func.h"
#include "driver/choose.h"
#include "driver/cli/reports/stopwatch.h"
#include "driver/cli/values.h"
#include "driver/ship/link.h"

static const char usage[] = "usage: kiln-run LIBRARY [FLAG...]\n"
                            "run a .so that 'kiln compile' has made; print, write or compare its "
                            "results, or time it\n\n";

static kiln_status find_function(session *s, call *c) {
  const char *path = s->flags.operand;
  const source_file *file;
  TRY(file_map(&s->files, &s->diag, path, NULL, &file));
  TRY(library_note_read(&s->diag, file, HOST_ARCH, &s->library));
  file_drop_pages(&s->files, file->text); // Or its weights would be in memory twice.
  s->target.cpu = s->library.cpu;
  source_file text = {path, s->library.signatures, strlen(s->library.signatures)};
  ir_op *module, *func;
  TRY(text_parse(c->ctx, arena_copy(&s->files.memory, &text, 1, sizeof text), &module));
  ir_ops functions = {0};
  IR_FOR_OPS (op, ir_body(module))
    if (ir_is(op, IR_FUNC_FUNC)) VEC_PUSH(&s->files.memory, functions, op);
  TRY(choose_function(c->ctx, path, functions, s->flags.function, &func));
  c->func = func;
  return KILN_OK;
}

static kiln_status prepare(session *s, call *c) {
  TRY(find_function(s, c));
  TRY(values_bind(s, c));
  random_finish(c->filling);
  c->filling = NULL;
  if (s->flags.bench) TRY(values_own_arguments(s, c));
  double start = clock_seconds();
  TRY(loaded_create(&s->diag, s->flags.operand, &s->library, (size_t)s->flags.threads,
                    &c->code.library));
  c->compile_seconds = clock_seconds() - start;
  return KILN_OK;
}

static kiln_status call_once(call *c, double *device_seconds) {
  TRY(loaded_call(c->code.library, c->func, c->arguments.at, c->results.at));
  *device_seconds = loaded_device_seconds(c->code.library);
  return KILN_OK;
}

static kiln_status run_library(session *s, call *c) {
  TRY(prepare(s, c));
  double began = clock_seconds(), unused;
  TRY(call_once(c, &unused));
  TRY(values_judge(s, c));
  call_times times;
  if (s->flags.bench) TRY(stopwatch_run(s, c, call_once, began, &times));
  if (!s->flags.bench)
    values_show(s, c);
  else if (s->flags.json)
    report_append_json(stopwatch_json(s, c, &times, -1), &s->text);
  else
    stopwatch_print(s, c, &times, -1);
  return session_write(s);
}

static kiln_status run_words(session *s, call *c, char *const *words) {
  bool asks_version = words[0] && str_equal(words[0], "--version");
  if (!asks_version)
    TRY(flags_parse(&s->files, &s->diag, COMMAND_RUNNER, "kiln-run", words, &s->flags));
  if (!asks_version && !s->flags.help) return run_library(s, c);
  strbuf_puts(&s->text, asks_version ? "kiln-run " KILN_VERSION "\n" : usage);
  if (!asks_version) flags_describe(COMMAND_RUNNER, &s->text);
  return session_write(s);
}

static kiln_status run(char *const *words) {
  session s = {.flags.output_path = "-"};
  call c = {ir_context_create(&s.diag)};
  kiln_status status = run_words(&s, &c, words);
  session_show_messages(&s);
  values_destroy(&c);
  loaded_destroy(c.code.library);
  ir_context_destroy(c.ctx);
  strbuf_destroy(&s.text);
  diag_destroy(&s.diag);
  file_store_destroy(&s.files);
  return status;
}

int main(int argc, char **argv) { return session_main(run, argc, argv); }
