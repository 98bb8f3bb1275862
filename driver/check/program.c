// program.c: see program.h. Compiled code shows each launch. Under another engine the host is
// compiled around the unscheduled dispatches, and each scheduled one is run beside it.
#include "driver/check/program.h"

#include "core/ops/func.h"
#include "core/ops/linalg.h"
#include "driver/check/finite.h"
#include "driver/check/whole.h"

// What equal dispatches share.
typedef struct {
  dispatch_judge judge;
  schedule_prefix *schedule;
  dispatch_runner *scheduled; // If the launches do not run it.
} examiner;

typedef struct {
  pipeline *program;
  diag_engine *diag;
  const ir_op *func;
  const check_options *options;
  dispatch_list dispatches;
  arena memory;
  ptr_map by_leader;
  VEC(examiner *) examiners;
  double operations;
  bool has_differed;
  kiln_status status; // Nothing more is examined after a failure.
} checker;

static void checker_destroy(checker *c) {
  for (size_t i = 0; i < c->examiners.count; i++) {
    examiner *e = c->examiners.at[i];
    runner_destroy(e->scheduled);
    prefix_destroy(e->schedule);
    judge_destroy(&e->judge);
  }
  arena_destroy(&c->memory);
}

static kiln_status examiner_create(checker *c, const dispatch *d, examiner **out) {
  examiner *e = *out = ARENA_NEW(&c->memory, examiner);
  VEC_PUSH(&c->memory, c->examiners, e);
  e->schedule = prefix_create(&d->source, &c->program->batch.recipe.script, PREFIX_ALL_STEPS);
  return judge_create(c->diag, &d->source, &c->options->judging, &e->judge);
}

static kiln_status examiner_of(checker *c, const dispatch *d, examiner **out) {
  *out = ptr_map_get(&c->by_leader, d->leader);
  if (*out) return KILN_OK;
  TRY(examiner_create(c, d, out));
  ptr_map_put(&c->memory, &c->by_leader, d->leader, *out);
  return KILN_OK;
}

// Reporting

static void note_step(diag_engine *diag, const bisection *culprit, const char *what) {
  const script_step *step = &culprit->step;
  diag_note(diag, &step->where, "this `%s`, step %zu of %zu, is the first that %s%s", step->name,
            culprit->position, culprit->count, what,
            step->trusted ? "; kiln trusts it without proof" : "");
}

static void note_kiln_bug(diag_engine *diag, const char *evidence) {
  diag_note(diag, NULL, "%s, so this is a bug in kiln; please report it", evidence);
}

static bool is_undefined(const ir_value *tensor) {
  while (tensor->op && ir_has_trait(tensor->op, IR_TRAIT_VIEW)) tensor = ir_operand(tensor->op, 0);
  return ir_is(tensor->op, IR_TENSOR_EMPTY);
}

// A forgotten `linalg.fill` makes any two runs differ, and then no step is to blame.
static bool note_undefined_read(diag_engine *diag, const ir_op *func) {
  IR_WALK (op, func) {
    for (size_t i = 0; linalg_is_structured(op) && i < op->operands.count; i++) {
      if (!linalg_reads(op, i) || !is_undefined(ir_operand(op, i))) continue;
      diag_note(diag, op->loc,
                "this %s reads a tensor.empty, whose elements are undefined; fill that first",
                op->def->name);
      return true;
    }
  }
  return false;
}

static kiln_status explain_mismatch(examiner *e, const host_tensor *arguments, bisection *culprit) {
  diag_engine *diag = e->judge.diag;
  if (note_undefined_read(diag, e->judge.source->func)) return KILN_OK;
  TRY(bisect_schedule(&e->judge, e->schedule, arguments, judge_results, culprit));
  if (culprit->found) note_step(diag, culprit, "changes the result");
  if (culprit->found && !culprit->step.trusted) note_kiln_bug(diag, "kiln accepted that step");
  if (!culprit->found)
    note_kiln_bug(diag, culprit->position ? "the dispatch is right when it is compiled again"
                                          : "it is wrong without any step");
  return KILN_OK;
}

static kiln_status explain_not_finite(examiner *e, const host_tensor *arguments,
                                      const host_tensor *expected, bisection *culprit) {
  dispatch_judge *j = &e->judge;
  if (finite_tensors(expected, func_type(j->source->func)->results.count)) {
    TRY(bisect_schedule(j, e->schedule, arguments, finite_results, culprit));
    if (culprit->found) note_step(j->diag, culprit, "makes one");
    diag_note(j->diag, NULL, "the unscheduled program's results are finite");
    return KILN_OK;
  }
  const ir_op *op = finite_first_op(j, arguments);
  if (op) diag_note(j->diag, op->loc, "this %s is the first op that makes one", op->def->name);
  diag_note(j->diag, NULL, "the unscheduled program does so too");
  return KILN_OK;
}

static kiln_status report(checker *c, const dispatch *d, examiner *e, const host_tensor *arguments,
                          const char *message) {
  bool finite = c->options->mode == CHECK_FINITE;
  check_finding finding = {d, arguments,
                           .failure = {finite ? FAILURE_NOT_FINITE : FAILURE_WRONG_RESULT,
                                       STAGE_RUN, .message = message}};
  diag_report(c->diag, DIAG_ERROR, d->source.func->loc, "%s", message);
  TRY(reference_get(e->judge.references, c->diag, REFERENCE_IN_ORDER, &finding.expected));
  bisection culprit = {0};
  TRY(finite ? explain_not_finite(e, arguments, finding.expected, &culprit)
             : explain_mismatch(e, arguments, &culprit));
  if (culprit.found) {
    finding.failure.step = culprit.step.name;
    finding.failure.script_file = culprit.step.where.file ? culprit.step.where.file->name : NULL;
    finding.failure.script_line = culprit.step.where.line;
  }
  if (c->options->found) c->options->found(c->options->user, &finding);
  return KILN_MISMATCH;
}

// One launch

static kiln_status examine_with(checker *c, const dispatch *d, examiner *e,
                                const host_tensor *arguments, const host_tensor *results) {
  bool finite = c->options->mode == CHECK_FINITE;
  strbuf why = {0};
  reference_set_arguments(e->judge.references, arguments);
  kiln_status status =
      (finite ? finite_results : judge_results)(&e->judge, e->schedule, results, &why);
  const char *message = strbuf_finish(&why, &c->memory);
  if (status == KILN_MISMATCH && e->judge.source == &d->source)
    status = report(c, d, e, arguments, message);
  c->operations += reference_operations(e->judge.references);
  c->has_differed |= e->judge.has_differed;
  reference_set_arguments(e->judge.references, NULL);
  return status;
}

static kiln_status examine(checker *c, const dispatch *d, const host_tensor *arguments,
                           const host_tensor *results) {
  size_t count = func_type(d->source.func)->inputs.count;
  if (c->options->mode == CHECK_FINITE && !finite_tensors(arguments, count)) return KILN_OK;
  examiner *e;
  TRY(examiner_of(c, d, &e));
  kiln_status status = examine_with(c, d, e, arguments, results);
  if (status != KILN_MISMATCH || e->judge.source == &d->source) return status;
  // The messages must have this dispatch's own name and places.
  TRY(examiner_create(c, d, &e));
  return examine_with(c, d, e, arguments, results);
}

static kiln_status run_and_examine(checker *c, const dispatch *d, const host_tensor *arguments) {
  const judge_options *judging = &c->options->judging;
  examiner *e;
  TRY(examiner_of(c, d, &e));
  TRY(prefix_apply(e->schedule, c->diag));
  runner_options options = {judging->engine, judging->threads, {.target = judging->target}};
  if (!e->scheduled) e->scheduled = runner_create(&e->schedule->scheduled, &options);
  host_tensors results;
  // The evaluator takes no dispatch by itself that leaves elements for a later one to write.
  kiln_status status = runner_call(e->scheduled, c->diag, false, arguments, &results);
  if (status != KILN_BUG) status = results.at ? examine(c, d, arguments, results.at) : KILN_OK;
  host_tensors_destroy(&results);
  return status;
}

static void after_launch(void *user, size_t position, const host_tensor *arguments,
                         const host_tensor *results, double seconds) {
  (void)seconds;
  checker *c = user;
  const dispatch *d = c->dispatches.at[position];
  if (c->status != KILN_OK) return;
  c->status = c->options->judging.engine != ENGINE_REF ? examine(c, d, arguments, results)
                                                       : run_and_examine(c, d, arguments);
}

static kiln_status call_watched(checker *c, const executable *code, const host_tensor *arguments,
                                host_tensor *results, const check_hook *checks) {
  cpu_program_watch(code->program, (dispatch_hook){.after = after_launch, .user = c});
  kiln_status status = executable_call(code, arguments, results, checks);
  cpu_program_watch(code->program, (dispatch_hook){0});
  return status == KILN_OK ? c->status : status;
}

// The whole function

static kiln_status judge_whole(checker *c, const whole_call *call) {
  if (c->options->mode == CHECK_FINITE) return KILN_OK;
  strbuf why = {0};
  bisection culprit;
  kiln_status status = whole_judge(c->program, c->func, &c->options->judging, call, &why, &culprit);
  const char *message = strbuf_finish(&why, &c->memory);
  if (status != KILN_MISMATCH) return status;
  diag_report(c->diag, DIAG_ERROR, c->func->loc, "%s", message);
  for (size_t i = 0; i < c->dispatches.count; i++)
    if (note_undefined_read(c->diag, c->dispatches.at[i]->source.func)) return status;
  if (culprit.found) note_step(c->diag, &culprit, "changes the result");
  if (culprit.found)
    diag_note(c->diag, NULL, "that step is in `graph`; each dispatch is right by itself");
  else
    note_kiln_bug(c->diag, "each dispatch and each step of `graph` is right by itself");
  return status;
}

// `unexamined` are the results of an engine that does not show its launches, or NULL.
static kiln_status check_unscheduled_host(checker *c, const host_tensor *arguments,
                                          const host_tensor *unexamined) {
  host_tensors results = VEC_NEW(&c->memory, host_tensors, func_type(c->func)->results.count);
  unscheduled_host host;
  kiln_status status =
      unscheduled_host_create(c->program, c->func, &c->options->judging, c->operations, &host);
  if (status == KILN_OK)
    status = unexamined ? call_watched(c, &host.code, arguments, results.at, NULL)
                        : executable_call(&host.code, arguments, results.at, NULL);
  if (status == KILN_OK) status = judge_whole(c, &(whole_call){arguments, results.at, unexamined});
  host_tensors_clear(results);
  unscheduled_host_destroy(&host);
  return status;
}

static kiln_status check(checker *c, const executable *code, const host_tensor *arguments,
                         host_tensor *results, const check_hook *checks) {
  bool is_one = c->dispatches.count == 1 && c->dispatches.at[0]->source.func == c->func;
  if (!code->program) {
    TRY(executable_call(code, arguments, results, checks));
    return is_one ? examine(c, c->dispatches.at[0], arguments, results)
                  : check_unscheduled_host(c, arguments, results);
  }
  TRY(call_watched(c, code, arguments, results, checks));
  if (is_one) return KILN_OK;
  return c->has_differed ? check_unscheduled_host(c, arguments, NULL)
                         : judge_whole(c, &(whole_call){arguments, results});
}

kiln_status check_call(pipeline *p, const ir_op *func, const executable *code,
                       const check_options *options, const host_tensor *arguments,
                       host_tensor *results, const check_hook *checks) {
  if (options->mode == CHECK_NOTHING) return executable_call(code, arguments, results, checks);
  checker c = {p, p->ctx->diag, func, options, pipeline_dispatches(p, func)};
  kiln_status status = check(&c, code, arguments, results, checks);
  checker_destroy(&c);
  return status;
}
