// trace.c: `kiln trace`, which writes a page that shows the script at work.
// A script that fails still gets its page, and the command then fails as any other would.
#include "driver/cli/commands/table.h"

#include "core/ops/func.h"
#include "driver/cli/call.h"
#include "driver/trace/timing.h"

#include <stdio.h>
#include <unistd.h>

enum { SHOWN_ELEMENTS = 16 };
static const double STEP_SECONDS = 10; // For each timed step, on top of its `--min-time`.

typedef struct {
  session *session;
  trace *trace;
  call call;
  dispatch_samples samples;
} tracing;

static kiln_status open_program(tracing *t) {
  session *s = t->session;
  if (s->flags.time) return call_open(s, &t->call);
  TRY(session_open(s));
  bool chooses = s->flags.function || !s->program->functions.count;
  return chooses ? pipeline_choose(s->program, s->flags.function) : KILN_OK;
}

// NULL if they are not known.
static const host_tensor *arguments_of(const tracing *t, const trace_run *run) {
  for (size_t i = 0; i < t->samples.of_leaders.count; i++) {
    const dispatch_sample *sample = &t->samples.of_leaders.at[i];
    if (sample->dispatch->source.func == run->original) return sample->arguments;
  }
  return NULL;
}

// A function that is its own dispatch needs no samples, so it is timed even if it fails.
static kiln_status time_steps(tracing *t, kiln_status traced) {
  session *s = t->session;
  bool is_whole = t->trace->runs.count && t->trace->runs.at[0]->original == t->call.func;
  if (traced == KILN_OK) traced = call_sample(s, &t->call, &t->samples);
  executable_destroy(&t->call.code);
  if (!is_whole) TRY(traced);
  trace_timing timing = {
      &s->target, (size_t)s->flags.threads, s->flags.min_time, {STEP_SECONDS + s->flags.min_time}};
  for (size_t i = 0; i < t->trace->runs.count; i++) {
    const trace_run *run = t->trace->runs.at[i];
    const host_tensor *arguments = is_whole ? t->call.arguments.at : arguments_of(t, run);
    if (!is_whole && !arguments) continue;
    if (!s->flags.quiet)
      (void)fprintf(stderr, "timing %zu states of @%s\n", run->states.count,
                    func_name(run->original));
    TRY(trace_time_run(&s->diag, &timing, run, arguments));
  }
  return traced;
}

static kiln_status record(tracing *t) {
  session *s = t->session;
  TRY(open_program(t));
  size_t earlier = diag_count(&s->diag);
  kiln_status status = trace_pipeline(t->trace, s->program);
  if (s->flags.time) status = time_steps(t, status);
  strbuf failure = {0};
  for (size_t i = earlier; status != KILN_OK && i < diag_count(&s->diag); i++)
    diag_render_one(&s->diag.messages.at[i], &failure);
  trace_write_page(t->trace, s->program, failure.data, &s->text);
  strbuf_destroy(&failure);
  TRY(session_write(s));
  if (status != KILN_OK && !str_equal(s->flags.output_path, "-"))
    diag_note(&s->diag, NULL, "'%s' shows the steps up to there", s->flags.output_path);
  return status;
}

kiln_status command_trace(session *s) {
  if (str_equal(s->flags.output_path, "-") && isatty(STDOUT_FILENO))
    return diag_invalid(&s->diag, NULL, "'kiln trace' writes a web page; give -o FILE.html");
  text_options text = session_text_options(s);
  if (!text.elide_constants) text.elide_constants = SHOWN_ELEMENTS;
  ir_context *states = s->flags.time ? ir_context_create(&s->diag) : NULL;
  tracing t = {s, trace_create(text, states)};
  s->viewer = &t.trace->viewer;
  kiln_status status = record(&t);
  samples_destroy(&t.samples);
  call_destroy(&t.call);
  trace_destroy(t.trace);
  if (states) ir_context_destroy(states);
  return status;
}
