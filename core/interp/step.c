// step.c: one transaction over all ops of a handle, with a turn for each op.
// A turn may copy, merge or erase the ops that wait for theirs, the handles among the arguments and
// the results of earlier turns, so all of these are tracked. Scratch memory is restored after each
// turn. Only the ops that the step touched are verified.
#include "core/interp/step.h"

#include "core/analysis/bounds.h"
#include "core/ir/verify.h"

typedef VEC(tracked_handle) tracked_handles;

// What lasts from one turn to the next.
typedef struct {
  step *step;
  arena memory;
  tracked_handles waiting;   // One op each when they were pushed; the next is last.
  tracked_handles arguments; // One for each of `step->handles`.
  VEC(tracked_handles) results;
  ptr_map served;
} turns;

static tracked_handle hold(turns *t, ir_ops ops) {
  return tracker_hold(t->step->tracker, ops, ARENA_ARRAY(&t->memory, ir_op *, ops.count));
}

static void enqueue(turns *t, ir_ops ops) {
  for (size_t i = ops.count; i-- > 0;) {
    tracked_handle one = hold(t, SPAN_PART(ops, i, 1));
    VEC_PUSH(&t->memory, t->waiting, one);
  }
}

// NULL once every op has had its turn.
static ir_op *next_op(turns *t) {
  while (t->waiting.count) {
    ir_ops ops = tracker_resolve(t->step->tracker, &t->waiting.at[--t->waiting.count]);
    if (ops.count != 1) {
      enqueue(t, ops);
    } else if (!ptr_map_get(&t->served, ops.at[0])) {
      ptr_map_put(&t->memory, &t->served, ops.at[0], ops.at[0]);
      return ops.at[0];
    }
  }
  return NULL;
}

static void load_arguments(step *s) {
  for (size_t i = 0; i < ENTRY_MAX_PARAMS; i++)
    s->call.args[i] = s->args[i] ? *s->args[i] : (datum){0};
  s->call.results = (datums){0};
}

static kiln_status refresh_arguments(turns *t, const ir_op *op) {
  step *s = t->step;
  for (size_t i = 0; i < s->handles.count; i++) {
    datum *handle = s->handles.at[i];
    if (handle->kind == DATUM_VALUES) {
      handle->values = tracking_live_values(&t->memory, handle->values);
      continue;
    }
    ir_ops ops = tracker_resolve(s->tracker, &t->arguments.at[i]);
    if (handle->ops.count && !ops.count)
      return diag_error(s->call.diag, op->loc,
                        "applying it to an earlier op of the handle erased the ops of an argument; "
                        "apply it to one op at a time");
    handle->ops = VEC_COPY(s->call.scratch, ops);
  }
  return KILN_OK;
}

static kiln_status take_turn(step *s) {
  load_arguments(s);
  tracker_begin_turn(s->tracker);
  TRY(s->call.entry->apply(&s->call));
  tracker_commit_turn(s->tracker, s->cause);
  return s->may_go_on(s->user);
}

static void keep_results(turns *t, datums results) {
  for (size_t i = 0; i < results.count; i++) {
    if (i == t->results.count) VEC_PUSH(&t->memory, t->results, (tracked_handles){0});
    if (!datum_given(results.at[i])) continue;
    assert(results.at[i].kind == DATUM_OPS);
    tracked_handle part = hold(t, results.at[i].ops);
    VEC_PUSH(&t->memory, t->results.at[i], part);
  }
}

static void unite_results(turns *t) {
  entry_call *call = &t->step->call;
  call->results = (datums){0};
  for (size_t i = 0; i < t->results.count; i++) {
    tracked_handles parts = t->results.at[i];
    ir_ops ops = {0};
    for (size_t j = 0; j < parts.count; j++)
      VEC_APPEND(call->scratch, ops, tracker_resolve(t->step->tracker, &parts.at[j]));
    entry_return(call, parts.count ? datum_ops(ops) : (datum){0});
  }
}

static kiln_status take_turns(turns *t) {
  step *s = t->step;
  t->arguments = VEC_NEW(&t->memory, tracked_handles, s->handles.count);
  for (size_t i = 0; i < s->handles.count; i++)
    if (s->handles.at[i]->kind == DATUM_OPS) t->arguments.at[i] = hold(t, s->handles.at[i]->ops);
  enqueue(t, s->call.subject);

  while ((s->call.op = next_op(t))) {
    arena_mark mark = arena_save(s->call.scratch);
    s->call.subject = datum_op(s->call.scratch, s->call.op).ops;
    TRY(refresh_arguments(t, s->call.op));
    TRY(take_turn(s));
    keep_results(t, s->call.results);
    arena_restore(s->call.scratch, mark);
  }
  unite_results(t);
  return KILN_OK;
}

static kiln_status apply_to_each(step *s) {
  turns t = {.step = s};
  kiln_status status = take_turns(&t);
  arena_destroy(&t.memory);
  return status;
}

static kiln_status check_nesting(diag_engine *diag, const ir_op *op) {
  size_t depth = 0;
  for (const ir_op *outer = op; outer; outer = ir_parent(outer)) depth++;
  if (depth <= STEP_MAX_NESTING) return KILN_OK;
  return diag_invalid(diag, op->loc, "the script spent its budget: ops nest more than %d deep",
                      STEP_MAX_NESTING);
}

static kiln_status verify_touched(entry_call *call, rewriter_mark mark) {
  ir_ops touched = rewriter_touched_ops(call->rw, mark);
  size_t messages = diag_count(call->diag);
  for (size_t i = 0; i < touched.count; i++) {
    if (touched.at[i]->regions.count) TRY(check_nesting(call->diag, touched.at[i]));
    TRY(ir_verify_limits(call->ctx, touched.at[i]));
    if (ir_verify_op(call->ctx, touched.at[i]) == KILN_OK) continue;
    // Steps take sizes to be consistent, and may bring constant ones that are not into a type.
    const ir_op *check = bounds_failing_check(call->ctx, touched.at[i]);
    if (check) {
      diag_truncate(call->diag, messages);
      return diag_error(call->diag, check->loc,
                        "the sizes of this op disagree, so it fails whenever it runs; correct the "
                        "program, which says how when it is run with `-s none`");
    }
    diag_note(call->diag, NULL, "the step left IR that does not verify%s",
              call->trusted ? "" : ", which is a bug in kiln");
    return call->trusted ? KILN_INVALID : KILN_BUG;
  }
  return KILN_OK;
}

kiln_status step_apply(step *s) {
  rewriter *rw = s->call.rw;
  tracker_mark handles = tracker_save(s->tracker);
  rewriter_mark mark = rewriter_begin(rw);
  kiln_status status = s->call.entry->kind == ENTRY_TRANSFORM ? apply_to_each(s) : take_turn(s);
  if (status == KILN_OK) status = verify_touched(&s->call, mark);
  if (status == KILN_OK) {
    rewriter_commit(rw, mark);
  } else {
    rewriter_rollback(rw, mark);
    tracker_undo(s->tracker, handles);
  }
  return status;
}

kiln_status step_ask(step *s) {
  load_arguments(s);
  return s->call.entry->apply(&s->call);
}

kiln_status step_build(step *s) {
  rewriter *rw = s->call.rw;
  op_builder *builder = s->call.builder;
  rewriter_mark mark = rewriter_begin(rw);
  rw->point = builder->point;
  rw->loc = builder->op->loc;
  kiln_status status = step_ask(s);
  if (status == KILN_OK)
    rewriter_commit(rw, mark);
  else
    rewriter_rollback(rw, mark);
  tracker_forget_erased(s->tracker);
  return status == KILN_REFUSED ? KILN_INVALID : status;
}
