// reduce.c: `kiln reduce`. A model is first run as `kiln run --check` would run it, and the bundle
// of the first dispatch that fails is taken; if no dispatch is to blame, the whole function is. The
// folder that `-o` names always holds the best bundle so far.
#include "driver/cli/commands/table.h"

#include "backends/cuda/cuda.h"
#include "core/ops/func.h"
#include "driver/cli/bundles.h"
#include "driver/cli/process/interrupt.h"
#include "driver/cli/process/supervisor.h"
#include "driver/reduce/reduce.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
  session *session;
  call call;
  const char *scratch;
  const atomic_bool *stop;
  double started;
  const char *first, *best; // Sizes, in words.
} reduction;

// Progress

static void append_count(strbuf *out, size_t count, const char *noun) {
  strbuf_printf(out, "%s%zu %s%s", out->length ? ", " : "", count, noun, count == 1 ? "" : "s");
}

static const char *size_text(session *s, reduce_size size) {
  strbuf text = {0};
  append_count(&text, size.ops, "op");
  append_count(&text, size.linalg_ops, "linalg op");
  if (!s->flags.test) append_count(&text, size.steps, "step");
  append_count(&text, size.elements, "input element");
  return strbuf_finish(&text, &s->files.memory);
}

static kiln_status keep(void *user, const bundle *best, reduce_size size, const char *pass) {
  reduction *r = user;
  session *s = r->session;
  TRY(bundle_write(&s->diag, best, s->flags.output_path));
  r->best = size_text(s, size);
  if (!pass) r->first = r->best;
  if (s->flags.quiet) return KILN_OK;
  if (!pass)
    (void)fprintf(stderr, "reducing @%s: %s\n", best->name,
                  s->flags.test ? "the test passes"
                                : replay_failure_describe(&s->files.memory, &best->failure));
  (void)fprintf(stderr, "%6.1f s  %-11s%s\n", clock_seconds() - r->started, pass ? pass : "start",
                r->best);
  return KILN_OK;
}

// What to start from

static int run_model(void *user, process_channel *parent) {
  (void)parent;
  reduction *r = user;
  session *s = r->session;
  s->flags.replay_folder = r->scratch;
  s->flags.output_path = "/dev/null";
  return (int)supervise(s, command_run, s->flags.timeout);
}

// Leaves `*out` NULL if no dispatch fails.
static kiln_status find_culprit(reduction *r, const bundle **out) {
  session *s = r->session;
  process_outcome ended;
  kiln_status status = process_call(&s->diag, run_model, r, (process_limits){0, r->stop}, &ended);
  process_outcome_destroy(&ended);
  TRY(status);
  arena *memory = &s->files.memory;
  path_list names = folder_list(memory, r->scratch);
  for (size_t i = 0; i < names.count; i++) {
    const char *folder = arena_format(memory, "%s/%s", r->scratch, names.at[i]);
    if (!bundle_is_at(folder)) continue;
    bundle *b = ARENA_NEW(memory, bundle);
    *out = b;
    return bundle_read(&s->files, &s->diag, folder, b);
  }
  return KILN_OK;
}

// Of the chosen function alone.
static source_file imported_text(session *s) {
  strbuf text = {0};
  text_print(s->program->ctx, s->program->module, NULL, &text);
  size_t length = text.length;
  return (source_file){BUNDLE_DISPATCH, strbuf_finish(&text, &s->files.memory), length};
}

// Another tool gets the text as it is, which kiln need only be able to parse.
static kiln_status take_model(reduction *r, bool needs_inputs, bundle *out) {
  session *s = r->session;
  size_t earlier = diag_count(&s->diag);
  kiln_status status = needs_inputs ? call_open(s, &r->call) : session_open(s);
  bool is_parsed = s->program && s->program->module;
  if (!is_parsed || !s->flags.test || needs_inputs) TRY(status);
  diag_truncate(&s->diag, earlier);
  const char *name = r->call.func ? func_name(r->call.func) : s->flags.function;
  *out = bundle_of_model(&s->files.memory, &s->program->options, name ? name : "main");
  if (s->replayed && out->module_folder == s->replayed->module_folder)
    out->modules = s->replayed->modules;
  if (r->call.func && !s->replayed) out->dispatch = imported_text(s);
  out->has_inputs = needs_inputs;
  out->inputs = r->call.arguments;
  bundles_complete(s, out);
  return KILN_OK;
}

// Through the session, so that the flags change it as they would for `kiln replay`.
static kiln_status take_bundle(reduction *r, bundle *out) {
  session *s = r->session;
  TRY(bundles_open(s));
  const bundle *b = s->replayed;
  if (b->failure.kind == FAILURE_NONE && s->flags.check == CHECK_NOTHING)
    s->flags.check = CHECK_RESULTS;
  TRY(take_model(r, b->has_inputs || s->flags.inputs.count || s->flags.has_seed, out));
  out->name = b->name;
  out->failure = b->failure;
  return KILN_OK;
}

static kiln_status take_operand(reduction *r, bundle *out) {
  session *s = r->session;
  settings *flags = &s->flags;
  if (bundle_is_at(flags->operand)) return take_bundle(r, out);
  if (flags->check == NOT_GIVEN) flags->check = CHECK_RESULTS;
  const bundle *culprit = NULL;
  if (!flags->test) TRY(find_culprit(r, &culprit));
  if (!culprit) return take_model(r, !flags->test || flags->inputs.count || flags->has_seed, out);
  *out = *culprit;
  return KILN_OK;
}

static int find_device(void *target, process_channel *parent) {
  (void)parent;
  return cuda_check_device(&(diag_engine){0}, target) != KILN_OK;
}

// Or its lack would be the failure to keep. Candidates can use the driver only if this process has
// not, so a child looks first.
static kiln_status require_device(session *s, bundle *b) {
  if (b->engine != ENGINE_CUDA || !b->has_inputs) return KILN_OK;
  process_outcome child;
  kiln_status status = process_call(&s->diag, find_device, &b->target, (process_limits){0}, &child);
  if (status == KILN_OK && !process_succeeded(&child))
    status = cuda_check_device(&s->diag, &b->target);
  process_outcome_destroy(&child);
  return status;
}

static kiln_status reduce(reduction *r) {
  session *s = r->session;
  bundle start = {0};
  TRY(take_operand(r, &start));
  TRY(require_device(s, &start));
  start.timeout = s->flags.timeout > 0 ? s->flags.timeout : 0;
  reduce_options options = {
      s->flags.test, r->scratch, {start.timeout, r->stop}, .keep = keep, .user = r};
  TRY(session_faults(s, &options.faults));
  size_t candidates;
  TRY(reduce_bundle(&s->diag, &start, &options, &candidates));
  const char *folder = shell_quoted(&s->files.memory, s->flags.output_path);
  strbuf_printf(&s->text, "%s after %zu candidates\n  from %s\n  to   %s\n",
                *r->stop ? "interrupted" : "done", candidates, r->first, r->best);
  if (s->flags.test)
    strbuf_printf(&s->text, "the result is %s/%s\n", folder, BUNDLE_DISPATCH);
  else
    strbuf_printf(&s->text, "repeat it with: kiln replay %s\n", folder);
  s->flags.output_path = "-";
  return session_write(s);
}

kiln_status command_reduce(session *s) {
  reduction r = {s, .stop = interrupt_catch(), .started = clock_seconds()};
  TRY(bundle_check_place(&s->diag, s->flags.output_path));
  TRY(folder_make_temporary(&s->diag, &s->files.memory, &r.scratch));
  kiln_status status = reduce(&r);
  folder_remove(r.scratch);
  call_destroy(&r.call);
  return status;
}
