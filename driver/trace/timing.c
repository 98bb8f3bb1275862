// timing.c: see timing.h.
#include "driver/trace/timing.h"

#include "driver/data/json.h"
#include "driver/dispatch/solo.h"

#include <stdio.h>

typedef struct {
  const trace_timing *timing;
  const trace_state *state;
  const host_tensor *arguments;
} timed_state;

// Each time is sent as soon as it is known, so that a slow step has one though it runs out of time.
static kiln_status compile_and_time(const timed_state *job, const dispatch_recipe *recipe,
                                    dispatch_outcome *o, process_channel *parent) {
  const trace_timing *timing = job->timing;
  dispatch_source source = dispatch_source_in_module(&o->diag.memory, job->state->func);
  dispatch_work_advance(dispatch_work_create(&source, recipe, o), PHASE_CODE);
  TRY(o->status);
  solo code;
  double seconds;
  TRY(solo_load(&o->diag, &source, &o->code, timing->target, timing->threads, job->arguments,
                &code));
  TRY(solo_call(&code, &seconds));
  process_send(parent, &seconds, sizeof seconds);
  if (seconds > 2 * timing->duration && seconds > 0.1)
    return KILN_OK; // Too long to gain by warmth.
  TRY(solo_time(&code, timing->duration, &seconds));
  process_send(parent, &seconds, sizeof seconds);
  return KILN_OK;
}

static int time_in_child(void *user, process_channel *parent) {
  const timed_state *job = user;
  dispatch_recipe recipe = {.script.target = job->timing->target};
  dispatch_outcome *o = dispatch_outcome_create(&recipe);
  if (compile_and_time(job, &recipe, o, parent) == KILN_OK) return 0;
  for (size_t i = 0; i < diag_count(&o->diag); i++)
    if (o->diag.messages.at[i].severity == DIAG_ERROR)
      (void)fputs(o->diag.messages.at[i].message, stderr);
  return 1;
}

static void record_time(const trace_timing *timing, const process_outcome *child, json_t *step) {
  double seconds;
  arena memory = {0};
  if (child->reply.length >= sizeof seconds) {
    memcpy(&seconds, child->reply.data + child->reply.length - sizeof seconds, sizeof seconds);
    json_object_set_new(step, "seconds", json_real(seconds));
  } else {
    const char *why = child->ending == PROCESS_EXITED
                          ? strbuf_text(&child->output)
                          : process_describe(&memory, child, timing->limits);
    json_object_set_new(step, "untimed", json_of_text(why));
  }
  arena_destroy(&memory);
}

kiln_status trace_time_run(diag_engine *diag, const trace_timing *timing, const trace_run *run,
                           const host_tensor *arguments) {
  for (size_t i = 0; i < run->states.count; i++) {
    timed_state job = {timing, &run->states.at[i], arguments};
    process_outcome child;
    kiln_status status = process_call(diag, time_in_child, &job, timing->limits, &child);
    if (status == KILN_OK) record_time(timing, &child, job.state->step);
    process_outcome_destroy(&child);
    TRY(status);
  }
  return KILN_OK;
}
