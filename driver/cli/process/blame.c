// blame.c: see blame.h.
#include "driver/cli/process/blame.h"

#include "backends/cuda/cuda.h"
#include "core/ops/func.h"
#include "driver/cli/bundles.h"
#include "driver/replay/attempt.h"
#include "driver/replay/launch.h"
#include "driver/replay/preconditions.h"

static process_limits limits_of(const session *s) { return (process_limits){s->flags.timeout}; }

static bool timed_out(const flight_loss *loss) { return loss->ending.ending == PROCESS_TIMED_OUT; }

static kiln_status status_of(const flight_loss *loss) {
  if (loss->record.abandoned.status != KILN_OK) return loss->record.abandoned.status;
  return replay_failure_status(timed_out(loss) ? FAILURE_TIMEOUT : FAILURE_CRASH);
}

kiln_status blame_nothing(session *s) {
  const guard_outcome *abandoned = &s->loss->record.abandoned;
  s->is_muted = false;
  if (abandoned->status != KILN_OK)
    diag_report(&s->diag, DIAG_ERROR, NULL, "%s", abandoned->reason);
  else
    diag_report(&s->diag, DIAG_ERROR, NULL, "kiln %s",
                process_describe(&s->files.memory, &s->loss->ending, limits_of(s)));
  return status_of(s->loss);
}

// Tries the bundle as the command would have.
static kiln_status retry(session *s, bundle b, attempt *out) {
  bundles_complete(s, &b);
  attempt_options options = {limits_of(s), s->flight->last, !s->flags.no_cache,
                             s->program->options.faults};
  options.stops = s->program->options.stops;
  options.last_step = s->program->options.last_step;
  return attempt_run(&s->diag, &s->files.memory, arena_copy(&s->files.memory, &b, 1, sizeof b),
                     &options, out);
}

// Compiling

static void note_flight(void *user, const dispatch *d, bool is_under_way) {
  atomic_size_t *slots = ((session *)user)->flight->in_flight;
  size_t from = is_under_way ? 0 : d->position + 1, to = d->position + 1 - from;
  for (size_t i = 0, expected = from; i < FLIGHT_SLOTS; i++, expected = from)
    if (atomic_compare_exchange_strong(&slots[i], &expected, to)) return;
}

static bool was_in_flight(const session *s, const dispatch *d) {
  for (size_t i = 0; i < FLIGHT_SLOTS; i++)
    if (s->loss->record.in_flight[i] == d->position + 1) return true;
  return false;
}

// Each dispatch is tried once. NULL if there can be no process.
static const attempt *attempt_alone(session *s, const dispatch *d) {
  attempt *tried = ptr_map_get(&s->attempts, d);
  if (tried) return tried;
  tried = ARENA_NEW(&s->files.memory, attempt);
  if (retry(s, bundle_of(&s->files.memory, s->program, d), tried) != KILN_OK) return NULL;
  ptr_map_put(&s->files.memory, &s->attempts, d, tried);
  return tried;
}

// Stands in for the outcome of a dispatch that does not live to give one.
static dispatch_outcome *screen(void *user, const dispatch *d) {
  session *s = user;
  const attempt *tried = attempt_alone(s, d);
  if (!tried || !tried->died) return NULL;
  dispatch_outcome *o = dispatch_outcome_create(&s->program->batch.recipe);
  s->is_muted = false;
  o->status = replay_failure_status(tried->failure.kind);
  o->report = tried->report;
  o->identity_read = tried->identity_read;
  const location *where = tried->where.file ? &tried->where : &(location){.op_number = 1};
  diag_report(&o->diag, DIAG_ERROR, where, "%s", tried->failure.message);
  if (tried->caller.file) diag_note(&o->diag, &tried->caller, "called from here");
  return o;
}

replay_failure blame_failure_of(const session *s, const dispatch *d) {
  const attempt *tried = ptr_map_get(&s->attempts, d->leader);
  return tried && tried->died ? tried->failure : attempt_failure_of(d->leader->outcome);
}

// A script that does not even load has nothing to do with any dispatch.
static void leave_compilation(void *user, const dispatch *d) {
  session *s = user;
  const dispatch_outcome *o = d->leader->outcome;
  if (o->report.failed_to_load && !s->flags.replay_folder && !s->replayed) return;
  if (!bundles_are_wanted(s)) return;
  arena memory = {0};
  bundle b = bundle_of(&memory, s->program, d);
  b.failure = blame_failure_of(s, d);
  bundles_leave(s, b);
  arena_destroy(&memory);
}

// Without a dispatch that is too slow by itself, trying all the others would only defy the limit.
static kiln_status acquit_those_in_flight(session *s) {
  dispatch_list all = s->program->batch.dispatches;
  for (size_t i = 0; i < all.count; i++) {
    const attempt *tried = was_in_flight(s, all.at[i]) ? attempt_alone(s, all.at[i]) : NULL;
    if (tried && tried->died) return KILN_OK;
  }
  kiln_status status = blame_nothing(s);
  for (size_t i = 0; i < all.count; i++)
    if (was_in_flight(s, all.at[i]))
      diag_note(&s->diag, all.at[i]->source.func->loc,
                "while compiling @%s, which alone is done in time",
                func_name(all.at[i]->source.func));
  return status;
}

static bool died_compiling(const session *s) {
  return s->loss && s->loss->record.stage == FLIGHT_COMPILING;
}

static kiln_status before_batch(void *user, pipeline_phase last) {
  session *s = user;
  s->flight->stage = FLIGHT_COMPILING;
  s->flight->last = last;
  if (!died_compiling(s)) return KILN_OK;
  if (last < s->loss->record.last) s->flight->last = s->loss->record.last;
  return timed_out(s->loss) ? acquit_those_in_flight(s) : KILN_OK;
}

static kiln_status after_batch(void *user, pipeline_phase last) {
  session *s = user;
  s->flight->stage = FLIGHT_ELSEWHERE;
  if (!died_compiling(s) || last < s->loss->record.last) return KILN_OK;
  kiln_status status = blame_nothing(s);
  diag_note(&s->diag, NULL, "it was compiling dispatches, but each of them compiles alone");
  return status;
}

void blame_observe(session *s, pipeline_observer *observer) {
  if (s->loss) *observer = (pipeline_observer){.viewer = observer->viewer, .user = s};
  observer->before_batch = before_batch;
  observer->after_batch = after_batch;
  observer->dispatches =
      (batch_hooks){note_flight, died_compiling(s) ? screen : NULL, leave_compilation};
}

static kiln_status emit(session *s, const ir_op *module, cpu_emit_format format) {
  return (s->target.kind == TARGET_CUDA ? cuda_emit : cpu_emit)(s->program->ctx, &s->target, module,
                                                                format, &s->text);
}

// All dispatches are one unit here. If that fails, compiling each by itself tells which.
kiln_status blame_emit(session *s, const ir_op *module, cpu_emit_format format) {
  size_t earlier = diag_count(&s->diag);
  s->flight->stage = FLIGHT_COMPILING;
  s->flight->last = PHASE_CODE;
  kiln_status status = emit(s, module, format);
  s->flight->stage = FLIGHT_ELSEWHERE;
  if (status == KILN_OK) return status;
  diag_truncate(&s->diag, earlier);
  TRY(pipeline_compile(s->program));
  return emit(s, module, format);
}

// Running

static kiln_status find_launch(session *s, const ir_op *func, const host_tensor *arguments,
                               const char *error, launch *out) {
  program_run run = {
      s->program,   func, arguments, (engine_kind)s->flags.engine, (size_t)s->flags.threads,
      limits_of(s), error};
  return launch_find_failing(&s->diag, &s->files.memory, &run, out);
}

static bundle bundle_of_launch(session *s, const launch *failing) {
  bundle b = bundle_of(&s->files.memory, s->program, failing->dispatch);
  b.has_inputs = true;
  b.inputs = failing->arguments;
  return b;
}

static void name_dispatch(session *s, const dispatch *d) {
  const ir_op *func = d->source.func;
  if (func != d->owner) diag_note(&s->diag, func->loc, "in dispatch @%s", func_name(func));
}

static kiln_status leave_run_time_error(session *s, const ir_op *func, const host_tensor *arguments,
                                        replay_failure failure) {
  launch failing;
  TRY(find_launch(s, func, arguments, failure.message, &failing));
  if (!failing.dispatch) return KILN_REFUSED;
  name_dispatch(s, failing.dispatch);
  bundle b = bundle_of_launch(s, &failing);
  b.failure = failure;
  bundles_leave(s, b);
  return KILN_REFUSED;
}

static kiln_status hold_inquest_on_call(session *s, const ir_op *func,
                                        const host_tensor *arguments) {
  if (s->flags.engine == ENGINE_CUDA) return blame_nothing(s); // No child can use its driver.
  launch failing;
  TRY(find_launch(s, func, arguments, NULL, &failing));
  if (!failing.dispatch) return blame_nothing(s);
  bundle b = bundle_of_launch(s, &failing);
  attempt tried;
  TRY(retry(s, b, &tried));
  const ir_op *culprit = failing.dispatch->source.func;
  if (tried.failure.kind == FAILURE_NONE) {
    kiln_status status = blame_nothing(s);
    diag_note(&s->diag, culprit->loc, "while running @%s, which alone %s", func_name(culprit),
              timed_out(s->loss) ? "is done in time" : "does not fail");
    return status;
  }
  diag_report(&s->diag, DIAG_ERROR, culprit->loc, "%s", tried.failure.message);
  name_dispatch(s, failing.dispatch);
  b.failure = tried.failure;
  bundles_leave(s, b);
  return replay_failure_status(b.failure.kind);
}

// Failed checks of the program's own may have come before it.
static replay_failure run_time_error(const session *s) {
  size_t last = diag_count(&s->diag) - 1;
  while (last && s->diag.messages.at[last].severity != DIAG_ERROR) last--;
  return attempt_failure_in(&s->diag, last, FAILURE_RUN_TIME_ERROR, STAGE_RUN);
}

static kiln_status call_in_flight(session *s, const ir_op *func, const executable *code,
                                  const check_options *checking, const host_tensor *arguments,
                                  host_tensor *results, const check_hook *checks) {
  if (ir_op_attr(func, FUNC_DISPATCH)) TRY(preconditions_check(&s->diag, func, arguments));
  s->flight->stage = FLIGHT_RUNNING;
  kiln_status status = check_call(s->program, func, code, checking, arguments, results, checks);
  s->flight->stage = FLIGHT_ELSEWHERE;
  return status;
}

kiln_status blame_call(session *s, const ir_op *func, const executable *code,
                       const check_options *checking, const host_tensor *arguments,
                       host_tensor *results, const check_hook *checks) {
  if (code->library) return executable_call(code, arguments, results, checks);
  size_t number = ++s->flight->calls;
  const flight_loss *loss = s->loss;
  while (loss && loss->record.calls != number) loss = loss->earlier;
  if (loss && loss != s->loss) return status_of(loss);
  if (loss) {
    s->is_muted = false;
    kiln_status status = hold_inquest_on_call(s, func, arguments);
    s->flight->started = clock_seconds();
    return status;
  }
  kiln_status status = call_in_flight(s, func, code, checking, arguments, results, checks);
  if (status != KILN_REFUSED || s->is_muted || !bundles_are_wanted(s)) return status;
  return leave_run_time_error(s, func, arguments, run_time_error(s));
}
