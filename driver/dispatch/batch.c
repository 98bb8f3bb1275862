// batch.c: see batch.h. The first of each set of equal dispatches goes first. If its script reads a
// name or a location, so would the script of each of the others, and they follow on their own.
#include "driver/dispatch/batch.h"

#include "backends/runtime/thread_pool.h"
#include "core/ops/func.h"
#include "core/support/guard.h"
#include "driver/cache/entry.h"

#include <pthread.h>

void batch_add(batch *b, ir_op *func, const ir_op *owner, const byte_map *symbols) {
  dispatch *d = ARENA_NEW(&b->memory, dispatch);
  *d = (dispatch){dispatch_source_of(&b->memory, func, symbols), owner, b->dispatches.count};
  void **leader = byte_map_slot(&b->memory, &b->leaders, &d->source.fingerprint, sizeof(digest));
  if (!*leader) *leader = d;
  d->leader = *leader;
  VEC_PUSH(&b->memory, b->dispatches, d);
}

void batch_destroy(batch *b) {
  for (size_t i = 0; i < b->dispatches.count; i++) {
    dispatch_work_destroy(b->dispatches.at[i]->work);
    dispatch_outcome_destroy(b->dispatches.at[i]->outcome);
  }
  arena_destroy(&b->memory);
}

// Compiling

// Dispatches that threads take in turn.
typedef struct {
  const batch *batch;
  const dispatch_recipe *recipe;
  const cache_store *cache;
  pipeline_phase last;
  dispatch_list waiting;
  pthread_mutex_t mutex;
  size_t taken, done;
  guard_outcome abandoned; // Once a thread has had to give up, the others take no more.
} queue;

static void compile_or_find(const queue *q, dispatch *d) {
  const cache_store *cache = q->last == PHASE_CODE && !d->outcome ? q->cache : NULL;
  if (cache) d->outcome = cache_find_outcome(cache, &d->source, q->recipe);
  if (cache && d->outcome) return;
  if (!d->outcome) {
    d->outcome = dispatch_outcome_create(q->recipe);
    d->work = dispatch_work_create(&d->source, q->recipe, d->outcome);
  }
  dispatch_work_advance(d->work, q->last);
  if (q->last != PHASE_CODE) return;
  dispatch_work_destroy(d->work);
  d->work = NULL;
  if (cache && d->outcome->status == KILN_OK)
    cache_keep_outcome(cache, &d->source, q->recipe, d->outcome);
}

static void advance(const queue *q, dispatch *d) {
  const batch *b = q->batch;
  if (b->hooks.screen && !d->outcome && (d->outcome = b->hooks.screen(b->user, d))) return;
  if (b->hooks.under_way) b->hooks.under_way(b->user, d, true);
  compile_or_find(q, d);
  if (b->hooks.under_way) b->hooks.under_way(b->user, d, false);
}

// `finished` says whether this thread has just finished one.
static dispatch *take(queue *q, bool finished) {
  pthread_mutex_lock(&q->mutex);
  q->done += finished;
  if (finished && q->batch->progress) q->batch->progress(q->batch->user, q->done, q->waiting.count);
  dispatch *d = q->taken < q->waiting.count ? q->waiting.at[q->taken++] : NULL;
  pthread_mutex_unlock(&q->mutex);
  return d;
}

static void take_all(void *user) {
  queue *q = user;
  for (dispatch *d = take(q, false); d; d = take(q, true)) advance(q, d);
}

static void *work(void *user) {
  queue *q = user;
  guard_outcome outcome = guard_run(take_all, q);
  if (outcome.status == KILN_OK) return NULL;
  pthread_mutex_lock(&q->mutex);
  q->abandoned = outcome;
  q->taken = q->waiting.count;
  pthread_mutex_unlock(&q->mutex);
  return NULL;
}

// There are fewer helpers if the system refuses some.
static void drain(batch *b, queue *q) {
  size_t jobs = b->jobs ? b->jobs : thread_pool_available_cpus(), started = 0;
  if (jobs > q->waiting.count) jobs = q->waiting.count;
  pthread_t *helpers = ARENA_ARRAY(&b->memory, pthread_t, jobs);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, large_stack_bytes());
  pthread_mutex_init(&q->mutex, NULL);
  while (started + 1 < jobs && pthread_create(&helpers[started], &attributes, work, q) == 0)
    started++;
  work(q);
  while (started) pthread_join(helpers[--started], NULL);
  pthread_mutex_destroy(&q->mutex);
  pthread_attr_destroy(&attributes);
  if (q->abandoned.status != KILN_OK) guard_abandon(q->abandoned.status, q->abandoned.reason);
}

// Makes a dispatch its own leader if its leader's outcome turns out not to serve it.
static bool break_away(dispatch *d) {
  if (d->leader == d || !d->leader->outcome->identity_read) return false;
  d->leader = d;
  return true;
}

static void compile_in_order(batch *b, pipeline_phase last, const cache_store *cache) {
  queue q = {b, &b->recipe, cache, last};
  for (size_t i = 0; i < b->dispatches.count; i++) {
    dispatch *d = b->dispatches.at[i];
    if (d->leader == d || break_away(d)) advance(&q, d);
  }
}

static void compile_in_parallel(batch *b, pipeline_phase last) {
  dispatch_recipe *silent = arena_copy(&b->memory, &b->recipe, 1, sizeof *silent);
  silent->script.print = NULL;
  queue first = {b, silent, b->cache, last}, second = first;
  for (size_t i = 0; i < b->dispatches.count; i++) {
    dispatch *d = b->dispatches.at[i];
    if (d->leader == d) VEC_PUSH(&b->memory, first.waiting, d);
  }
  drain(b, &first);
  for (size_t i = 0; i < b->dispatches.count; i++)
    if (break_away(b->dispatches.at[i])) VEC_PUSH(&b->memory, second.waiting, b->dispatches.at[i]);
  drain(b, &second);
}

// Reporting

static bool mentions_ops(const diag_engine *messages) {
  for (size_t i = 0; i < diag_count(messages); i++)
    if (messages->messages.at[i].where.op_number) return true;
  return false;
}

static bool same_messages(const diag_engine *a, const diag_engine *b) {
  if (diag_count(a) != diag_count(b)) return false;
  for (size_t i = 0; i < diag_count(a); i++) {
    const diagnostic *x = &a->messages.at[i], *y = &b->messages.at[i];
    if (x->where.line != y->where.line || !str_equal(x->message, y->message)) return false;
  }
  return true;
}

// `previous` is the last dispatch that failed, or NULL. A bug in a script, which has nothing to do
// with any op, is spelt out once.
static void report_messages(const dispatch *d, const dispatch *previous, diag_engine *diag) {
  const dispatch_outcome *o = d->leader->outcome;
  bool failed = o->status != KILN_OK;
  bool repeats = failed ? previous && same_messages(&o->diag, &previous->leader->outcome->diag)
                        : d->leader != d;
  repeats &= !mentions_ops(&o->diag);
  for (size_t i = 0; !repeats && i < diag_count(&o->diag); i++) {
    const diagnostic *m = &o->diag.messages.at[i];
    diag_report(diag, m->severity, dispatch_place(&d->source, &m->where), "%s", m->message);
  }
  const ir_op *func = d->source.func;
  if (failed && (repeats || func != d->owner))
    diag_note(diag, func->loc, "%sin dispatch @%s", repeats ? "and " : "", func_name(func));
}

static void report_effects(batch *b, dispatch_outcome *o, diag_engine *diag) {
  const script_options *script = &b->recipe.script;
  if (script->print && o->shown < o->printed.length)
    script->print(script->user, o->printed.data + o->shown, o->printed.length - o->shown);
  o->shown = o->printed.length;
  for (size_t i = 0; i < script->param_count; i++) script->params[i].used |= o->params[i].used;
  diag->wants_remarks |= o->diag.wants_remarks;
  diag_truncate(&o->diag, 0);
}

static kiln_status report(batch *b, diag_engine *diag) {
  kiln_status worst = KILN_OK;
  const dispatch *previous = NULL;
  for (size_t i = 0; i < b->dispatches.count; i++) {
    const dispatch *d = b->dispatches.at[i];
    kiln_status status = d->leader->outcome->status;
    report_messages(d, previous, diag);
    if (status != KILN_OK && b->hooks.after_failure) b->hooks.after_failure(b->user, d);
    if (status != KILN_OK) previous = d;
    if (status > worst) worst = status;
  }
  for (size_t i = 0; i < b->dispatches.count; i++)
    if (b->dispatches.at[i]->outcome) report_effects(b, b->dispatches.at[i]->outcome, diag);
  return worst;
}

kiln_status batch_advance(batch *b, diag_engine *diag, pipeline_phase last) {
  bool watched = b->recipe.script.after_step || b->recipe.script.viewer || b->recipe.after_script;
  if (watched || b->hooks.screen || b->dispatches.count == 1)
    compile_in_order(b, last, watched ? NULL : b->cache);
  else
    compile_in_parallel(b, last);
  TRY(report(b, diag));
  for (size_t i = 0; last == PHASE_CODE && i < b->dispatches.count; i++) {
    dispatch *d = b->dispatches.at[i];
    d->kernel = b->kernels.count;
    if (d->leader == d) VEC_PUSH(&b->memory, b->kernels, d->outcome->code);
  }
  return KILN_OK;
}
