// call.c: see call.h.
#include "driver/cli/call.h"

#include "core/ops/func.h"
#include "driver/check/program.h"
#include "driver/cli/bundles.h"
#include "driver/cli/process/blame.h"
#include "driver/cli/reports/timing.h"
#include "driver/cli/values.h"

void call_destroy(call *c) {
  values_destroy(c);
  executable_destroy(&c->code);
}

// Random arguments are not ready yet. `*seconds` is what the values have taken so far.
static kiln_status begin_call(session *s, call *c, double *seconds) {
  TRY(session_open(s));
  TRY(pipeline_choose(s->program, s->flags.function));
  c->ctx = s->program->ctx;
  c->func = s->program->functions.at[0];
  double start = clock_seconds();
  TRY(values_bind(s, c));
  *seconds = clock_seconds() - start;
  return KILN_OK;
}

static void await_arguments(const session *s, call *c, double earlier_seconds) {
  double start = clock_seconds();
  random_finish(c->filling);
  c->filling = NULL;
  timing_since(s, "inputs", start - earlier_seconds);
}

static kiln_status compile(session *s, call *c) {
  double importing = s->program->seconds, start = clock_seconds();
  TRY(session_compile(s, c->func, &c->code));
  c->compile_seconds = importing + clock_seconds() - start;
  return KILN_OK;
}

kiln_status call_open(session *s, call *c) {
  double seconds;
  TRY(begin_call(s, c, &seconds));
  await_arguments(s, c, seconds);
  return KILN_OK;
}

kiln_status call_prepare(session *s, call *c) {
  s->takes_library = true;
  TRY(call_open(s, c));
  return compile(s, c);
}

kiln_status call_prepare_quickly(session *s, call *c) {
  double seconds;
  s->takes_library = true;
  TRY(begin_call(s, c, &seconds));
  TRY(compile(s, c));
  await_arguments(s, c, seconds);
  return KILN_OK;
}

static void leave_bundle(void *user, const check_finding *finding) {
  session *s = user;
  const ir_type *type = func_type(finding->dispatch->source.func);
  bundle b = bundle_of(&s->files.memory, s->program, finding->dispatch);
  b.has_inputs = true;
  b.inputs = (host_tensors){(host_tensor *)finding->arguments, type->inputs.count};
  b.expected = (host_tensors){(host_tensor *)finding->expected, type->results.count};
  b.failure = finding->failure;
  bundles_leave(s, b);
  session_show_messages(s); // The call goes on with wrong values, and may not return.
}

check_options call_checking(session *s) {
  const settings *flags = &s->flags;
  judge_options judging = {&s->target,
                           (engine_kind)flags->engine,
                           flags_reference_engine(flags),
                           (size_t)flags->threads,
                           {flags->atol, flags->rtol}};
  return (check_options){flags_check_mode(flags), judging, leave_bundle, s};
}

kiln_status call_and_judge(session *s, call *c) {
  check_judge judge = session_judge(s);
  check_hook hook = check_judge_hook(&judge);
  double start = clock_seconds();
  check_options checking = call_checking(s);
  kiln_status status =
      blame_call(s, c->func, &c->code, &checking, c->arguments.at, c->results.at, &hook);
  bool agree = !judge.failures && status == KILN_OK;
  check_judge_destroy(&judge);
  if (status != KILN_MISMATCH) TRY(status);
  timing_since(s, "first call", start);
  TRY(values_judge(s, c));
  return agree ? KILN_OK : KILN_MISMATCH;
}

kiln_status call_sample(session *s, call *c, dispatch_samples *out) {
  TRY(session_compile(s, c->func, &c->code));
  TRY(call_and_judge(s, c));
  values_drop_results(c);
  TRY(samples_take(&s->diag, c->code.program, pipeline_dispatches(s->program, c->func),
                   c->arguments.at, out));
  executable_destroy(&c->code);
  return KILN_OK;
}
