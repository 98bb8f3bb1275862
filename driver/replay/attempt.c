// attempt.c: see attempt.h. The child sends events: each is a tag, and then a record.
#include "driver/replay/attempt.h"

#include "core/interp/monitor.h"
#include "core/ops/func.h"
#include "core/support/guard.h"
#include "driver/library.h"
#include "driver/replay/launch.h"
#include "driver/replay/preconditions.h"

#include <unistd.h>

typedef enum {
  EVENT_STAGE,
  EVENT_STEP,
  EVENT_STEP_OVER,
  EVENT_MODULE,
  EVENT_SCRIPT,
  EVENT_EXPECTED,
  EVENT_ABANDONED,
  EVENT_END,
} event;

replay_failure attempt_failure_in(const diag_engine *diag, size_t first, failure_kind kind,
                                  const char *stage) {
  replay_failure f = {kind, stage};
  first = diag_find_error(diag, first);
  if (first < diag_count(diag)) f.message = diag->messages.at[first].message;
  return f;
}

static void place_failure(replay_failure *f, location where) {
  if (!where.file) return;
  f->script_file = where.file->name;
  f->script_line = where.line;
}

replay_failure attempt_failure_of(const dispatch_outcome *outcome) {
  replay_failure f =
      attempt_failure_in(&outcome->diag, 0, replay_failure_of_status(outcome->status),
                         pipeline_phase_name(outcome->failed_phase));
  f.step = outcome->report.failed_step;
  place_failure(&f, outcome->report.failed_at);
  return f;
}

// The child

typedef struct {
  const bundle *bundle;
  const attempt_options *options;
  process_channel *parent;
  diag_engine diag;
  pipeline *program;
  const ir_context *compiling; // That of the dispatch, while it is certain to exist.
  bool identity_read;
  size_t steps;
  replay_failure failure;
} child;

// Consumes the record.
static void send(child *c, event tag, strbuf *record) {
  c->identity_read |= c->compiling && c->compiling->identity_read;
  uint64_t head[] = {tag, c->identity_read};
  process_send(c->parent, head, sizeof head);
  process_send(c->parent, strbuf_text(record), record->length);
  strbuf_destroy(record);
}

static void send_text(child *c, event tag, const char *text) {
  strbuf record = {0};
  record_text(&record, text);
  send(c, tag, &record);
}

static void record_place(strbuf *record, location where) {
  record_text(record, where.file ? where.file->name : NULL);
  record_word(record, where.line);
}

static _Noreturn void send_end(child *c) {
  const replay_failure *f = &c->failure;
  strbuf record = {0};
  record_word(&record, f->kind);
  const char *texts[] = {f->stage, f->step, f->message, f->script_file};
  for (size_t i = 0; i < COUNT_OF(texts); i++) record_text(&record, texts[i]);
  record_word(&record, f->script_line);
  send(c, EVENT_END, &record);
  _exit(0);
}

static void before_phase(void *user, const ir_context *ctx, pipeline_phase phase) {
  child *c = user;
  c->compiling = ctx;
  send_text(c, EVENT_STAGE, pipeline_phase_name(phase));
}

static void before_step(void *user, const script_call *call) {
  child *c = user;
  if (++c->steps == c->options->ending_step) {
    send_text(c, EVENT_SCRIPT, script_ending_with(call));
    send_end(c);
  }
  strbuf record = {0};
  record_text(&record, call->name);
  record_place(&record, call->where);
  record_place(&record, call->caller);
  send(c, EVENT_STEP, &record);
}

static void after_step(void *user) { send(user, EVENT_STEP_OVER, &(strbuf){0}); }

static void after_lookup(void *user, const script_lookup *module) {
  send_text(user, EVENT_MODULE, module->path);
}

static void after_script(void *user, const ir_op *func, const script_log *log) {
  (void)func;
  send_text(user, EVENT_SCRIPT, log->script);
}

// The monitor misses one that comes from the cache.
static void after_dispatch(void *user, const dispatch *d, bool is_under_way) {
  child *c = user;
  if (is_under_way) return;
  c->compiling = NULL;
  c->identity_read |= d->outcome->identity_read;
  for (size_t i = 0; d->outcome->from_cache && i < d->outcome->report.lookups.count; i++)
    after_lookup(c, &d->outcome->report.lookups.at[i]);
  if (d->outcome->status == KILN_OK) return;
  c->failure = attempt_failure_of(d->outcome);
  send_end(c);
}

static kiln_status open_bundle(child *c, const dispatch_monitor *monitor) {
  const bundle *b = c->bundle;
  pipeline_options options = bundle_options(&c->diag.memory, b);
  options.jobs = 1;
  options.use_cache = c->options->use_cache;
  options.faults = c->options->faults;
  options.stops = c->options->stops;
  options.last_step = c->options->last_step;
  bool logs = c->options->wants_script || c->options->ending_step;
  options.observer = (pipeline_observer){.after_script = logs ? after_script : NULL,
                                         .monitor = monitor,
                                         .dispatches.under_way = after_dispatch,
                                         .user = c};
  send_text(c, EVENT_STAGE, pipeline_phase_name(PHASE_LINALG));
  TRY(pipeline_create(&c->diag, &options, &c->program));
  return pipeline_choose(c->program, NULL);
}

static kiln_status compile(child *c) {
  const bundle *b = c->bundle;
  send_text(c, EVENT_STAGE, pipeline_phase_name(PHASE_DISPATCHES));
  bool stops_early = c->options->last && !b->has_inputs;
  return pipeline_advance(c->program, stops_early ? c->options->last : engine_phase(b->engine));
}

static void send_tensors(child *c, const host_tensor *tensors, const ir_op *func) {
  send(c, EVENT_EXPECTED, &(strbuf){0});
  launch_send_tensors(c->parent, tensors, func_type(func)->results.count);
}

static void keep_finding(void *user, const check_finding *finding) {
  child *c = user;
  const ir_op *func = finding->dispatch->source.func;
  if (func == c->program->functions.at[0]) send_tensors(c, finding->expected, func);
  c->failure = finding->failure;
  send_end(c);
}

static kiln_status run(child *c) {
  const bundle *b = c->bundle;
  const ir_op *func = c->program->functions.at[0];
  send_text(c, EVENT_STAGE, STAGE_RUN);
  executable code;
  TRY(executable_create(c->program, func, b->engine, b->threads, &code));
  host_tensor *results = ARENA_ARRAY(&c->diag.memory, host_tensor, func_type(func)->results.count);
  check_options checking = {
      b->check, {&b->target, b->engine, b->reference, b->threads, b->allowed}, keep_finding, c};
  TRY(check_call(c->program, func, &code, &checking, b->inputs.at, results, NULL));
  if (c->options->wants_results) send_tensors(c, results, func);
  return KILN_OK;
}

static void end_unless_compiled(child *c, kiln_status status) {
  if (status == KILN_OK) return;
  c->failure = attempt_failure_in(&c->diag, 0, replay_failure_of_status(status),
                                  pipeline_phase_name(c->program->phase + 1));
  send_end(c);
}

static void end_unless_run(child *c, const diag_engine *diag, kiln_status status) {
  if (status == KILN_OK) return;
  failure_kind kind =
      status == KILN_REFUSED ? FAILURE_RUN_TIME_ERROR : replay_failure_of_status(status);
  c->failure = attempt_failure_in(diag, 0, kind, STAGE_RUN);
  send_end(c);
}

// The inputs are checked while the function is still whole, but that counts only once it compiles.
static void compile_and_run(void *user) {
  child *c = user;
  const bundle *b = c->bundle;
  dispatch_monitor monitor = {{before_step, after_step, after_lookup, c}, before_phase};
  end_unless_compiled(c, open_bundle(c, &monitor));
  diag_engine checks = {0};
  kiln_status fits = b->has_inputs
                         ? preconditions_check(&checks, c->program->functions.at[0], b->inputs.at)
                         : KILN_OK;
  end_unless_compiled(c, compile(c));
  end_unless_run(c, &checks, fits);
  if (b->has_inputs) end_unless_run(c, &c->diag, run(c));
  send_end(c);
}

static int work(void *user, process_channel *parent) {
  child *c = user;
  c->parent = parent;
  guard_outcome abandoned = guard_run(compile_and_run, c);
  strbuf record = {0};
  record_word(&record, abandoned.status);
  record_text(&record, abandoned.reason);
  send(c, EVENT_ABANDONED, &record);
  return 0;
}

// The parent

typedef struct {
  arena *memory;
  const bundle *bundle;
  record_reader events;
  attempt *out;
  replay_failure under_way; // What it would be if the child died now.
  bool has_ended;
} listener;

static const char *read_text(listener *l) {
  const char *text = record_read_text(&l->events);
  return text ? arena_format(l->memory, "%s", text) : NULL;
}

static const source_file *script_named(const listener *l, const char *name) {
  if (str_equal(name, l->bundle->script.name)) return &l->bundle->script;
  for (size_t i = 0; i < l->out->report.lookups.count; i++) {
    const source_file *module = l->out->report.lookups.at[i].file;
    if (module && str_equal(name, module->name)) return module;
  }
  for (const script_module *m = script_library; m->name; m++)
    if (str_equal(name, m->source.name)) return &m->source;
  return NULL;
}

static location read_place(listener *l) {
  const char *name = record_read_text(&l->events);
  return (location){name ? script_named(l, name) : NULL, (uint32_t)record_read_word(&l->events)};
}

static void read_step(listener *l) {
  l->out->steps++;
  l->under_way.step = read_text(l);
  l->out->where = read_place(l);
  l->out->caller = read_place(l);
}

static void read_module(listener *l) {
  const char *path = record_read_text(&l->events);
  if (!path) return;
  VEC_PUSH(l->memory, l->out->report.lookups,
           script_look_up(l->memory, l->bundle->module_folder, path));
}

static void read_end(listener *l) {
  replay_failure *f = &l->out->failure;
  f->kind = (failure_kind)record_read_word(&l->events);
  const char **texts[] = {&f->stage, &f->step, &f->message, &f->script_file};
  for (size_t i = 0; i < COUNT_OF(texts); i++) *texts[i] = read_text(l);
  f->script_line = (uint32_t)record_read_word(&l->events);
  l->has_ended = !l->events.failed;
}

static void read_event(listener *l) {
  event tag = (event)record_read_word(&l->events);
  l->out->identity_read |= record_read_word(&l->events);
  if (l->events.failed) return;
  switch (tag) {
  case EVENT_STAGE: l->under_way.stage = read_text(l); break;
  case EVENT_STEP: read_step(l); break;
  case EVENT_STEP_OVER: l->under_way.step = NULL; break;
  case EVENT_MODULE: read_module(l); break;
  case EVENT_SCRIPT: l->out->script = read_text(l); break;
  case EVENT_EXPECTED: l->out->expected = launch_read_tensors(&l->events, l->memory); break;
  case EVENT_ABANDONED:
    l->under_way.kind = replay_failure_of_status((kiln_status)record_read_word(&l->events));
    l->under_way.message = read_text(l);
    break;
  case EVENT_END: read_end(l); break;
  }
}

static const char *subject_of(arena *memory, const replay_failure *f) {
  if (f->step) return arena_format(memory, "%s: the step", f->step);
  if (!f->stage) return "kiln";
  if (str_equal(f->stage, STAGE_RUN)) return "running the dispatch";
  if (str_equal(f->stage, pipeline_phase_name(PHASE_SCHEDULED))) return "the script";
  return arena_format(memory, "the phase '%s'", f->stage);
}

static void conclude_death(listener *l, const process_outcome *ended, process_limits limits) {
  replay_failure f = l->under_way;
  const char *how = f.kind == FAILURE_NONE ? process_describe(l->memory, ended, limits)
                                           : arena_format(l->memory, "gave up: %s", f.message);
  if (f.kind == FAILURE_NONE)
    f.kind = ended->ending == PROCESS_TIMED_OUT ? FAILURE_TIMEOUT : FAILURE_CRASH;
  f.message = arena_format(l->memory, "%s %s", subject_of(l->memory, &f), how);
  if (!f.step) l->out->where = l->out->caller = (location){0};
  place_failure(&f, l->out->where);
  l->out->failure = f;
  l->out->died = true;
}

kiln_status attempt_run(diag_engine *diag, arena *memory, const bundle *b,
                        const attempt_options *options, attempt *out) {
  process_outcome ended;
  kiln_status status = process_call(diag, work, &(child){b, options}, options->limits, &ended);
  *out = (attempt){.was_stopped = ended.ending == PROCESS_STOPPED, .seconds = ended.seconds};
  const char *reply = strbuf_text(&ended.reply);
  listener l = {memory, b, {reply, reply + ended.reply.length}, out};
  while (l.events.at < l.events.end && !l.events.failed) read_event(&l);
  if (!l.has_ended) conclude_death(&l, &ended, options->limits);
  process_outcome_destroy(&ended);
  return status;
}
