// binding.c: the one Lua function behind every registry entry: it reads and checks the arguments,
// applies the entry, logs the call, and returns the results or raises the failure.
// The work runs in a protected call, so that scratch memory is restored however it ends. Nothing
// raises between the start and the end of an entry.
#include "core/interp/arguments.h"
#include "core/interp/monitor.h"
#include "core/interp/session.h"
#include "core/support/suggest.h"

enum { QUERY_WORK = 80, STEP_WORK = 1000, NESTED_OP_WORK = 4, NEW_ID_WORK = 10 };

// One call from the script.
typedef struct request {
  session *session;
  const registry_entry *entry;
  bool with_dot; // Written as `h.name(...)`.
  datums arguments;
  conversion conversion;
  step step;
  size_t messages; // How many diagnostics there were before.
} request;

static _Noreturn void raise_reported(lua_State *L, request *r, kiln_status status) {
  failure_raise(L, failure_from_diagnostics(r->session, status, r->entry->name, r->messages));
}

static void check_subject(lua_State *L, request *r) {
  const char *name = r->entry->name;
  bool builds = r->entry->kind == ENTRY_BUILDER;
  datum_kind kind = builds                                ? DATUM_BUILDER
                    : r->entry->kind == ENTRY_VALUE_QUERY ? DATUM_VALUES
                                                          : DATUM_OPS;
  if (!r->arguments.count || r->arguments.at[0].kind != kind)
    script_error(L, name, "a method needs its %s:%s(...)`, with a colon",
                 builds ? "builder: write `b" : "handle: write `h", name);
  if (builds)
    r->step.call.builder = r->arguments.at[0].builder;
  else if (kind == DATUM_OPS)
    r->step.call.subject = r->arguments.at[0].ops;
  else
    r->step.call.values = r->arguments.at[0].values;
}

static void announce_step(request *r) {
  const script_monitor *monitor = r->session->options->monitor;
  if (!monitor) return;
  call_chain chain = failure_call_chain(r->session);
  monitor->before_step(monitor->user, &(script_call){r->entry->name, chain.at[0], chain.at[1], r});
}

static void read_arguments(lua_State *L, request *r) {
  session *s = r->session;
  r->conversion.name = r->entry->name;
  r->arguments = convert_from_lua(L, 1, &r->conversion);
  size_t subjects = r->entry->kind != ENTRY_FUNCTION;
  if (subjects) check_subject(L, r);
  if (entry_is_transform(r->entry)) announce_step(r);
  datums rest = SPAN_PART(r->arguments, subjects, r->arguments.count - subjects);
  if (arguments_bind(s->ctx, r->entry, rest, r->step.args) == KILN_OK) return;
  if (subjects && r->with_dot)
    diag_note(s->ctx->diag, NULL, "write `h:%s(...)`: with a dot, the first argument is the handle",
              r->entry->name);
  raise_reported(L, r, KILN_INVALID);
}

static _Noreturn void raise_empty(lua_State *L, request *r, const char *what,
                                  script_object *object) {
  session *s = r->session;
  const char *name = r->entry->name;
  tracking_loss loss = tracker_loss(&s->tracker, &object->handle);
  if (loss.kind == LOSS_NONE)
    script_error(
        L, name,
        "%s is empty: the call that made it found no op; test `#h > 0` if there may be none", what);
  if (loss.kind == LOSS_UNDONE)
    script_error(L, name,
                 "%s is empty: its %s was made in a `kiln.try` that was undone, or by a rewrite "
                 "that kept nothing",
                 what, loss.op->def->name);
  const tracking_cause *cause = loss.cause;
  failure *f = failure_create(
      s, KILN_INVALID, name, "%s is empty: `%s` at %s:%" PRIu32 " erased its %s", what,
      cause->transform, failure_label(s, cause->where.file), cause->where.line, loss.op->def->name);
  failure_add_note(s, f, &cause->where, "erased by this `%s`", cause->transform);
  if (loss.op->loc) failure_add_note(s, f, loss.op->loc, "this was the op");
  failure_raise(L, f);
}

// The name of the handle parameter that `read` is bound to, or NULL.
static const char *handle_parameter(const request *r, const datum *read) {
  for (size_t i = 0; i < ENTRY_MAX_PARAMS; i++) {
    const datum *arg = r->step.args[i];
    if (!arg || r->entry->params[i].type != PARAM_HANDLE) continue;
    bool among = false;
    for (size_t j = 0; arg->kind == DATUM_TABLE && j < arg->items.count; j++)
      among |= &arg->items.at[j] == read;
    if (among || arg == read) return r->entry->params[i].name;
  }
  return NULL;
}

static void check_not_empty(lua_State *L, request *r) {
  for (size_t i = 0; i < r->conversion.objects.count; i++) {
    object_use use = r->conversion.objects.at[i];
    if (use.read->kind != DATUM_OPS || use.read->ops.count) continue;
    if (i == 0) raise_empty(L, r, "the handle", use.object);
    const char *name = handle_parameter(r, use.read);
    if (name) raise_empty(L, r, arena_format(r->session->ctx->scratch, "`%s`", name), use.object);
  }
}

// Taken before the entry runs, since a callback may drop the objects.
static log_call call_as_written(request *r) {
  log_call call = {r->entry, r->arguments};
  for (size_t i = 0; r->session->log.enabled && i < r->conversion.objects.count; i++)
    VEC_PUSH(r->session->ctx->scratch, call.origins, r->conversion.objects.at[i].object->origin);
  return call;
}

const char *script_ending_with(const script_call *call) {
  request *r = call->request;
  step_log *log = &r->session->log;
  for (size_t i = 0; i < r->conversion.objects.count; i++) {
    object_use use = r->conversion.objects.at[i];
    step_log_require(log, &use.object->origin, *use.read);
  }
  step_log_step(log, call_as_written(r), 0, &(script_step){.name = call->name});
  script_log whole;
  step_log_finish(log, &whole);
  return whole.script;
}

static void stop_if_asked(lua_State *L) {
  session *s = session_of(L);
  if (!s->options->stops || s->steps < s->options->last_step) return;
  failure_halt(s, failure_create(s, KILN_OK, NULL, "the script is stopped"));
  failure_raise(L, s->halt);
}

// What the entry's end amounts to, or NULL for success. A callback's failure stays its own.
static const failure *outcome(request *r, kiln_status status) {
  session *s = r->session;
  const failure *f = s->halt ? s->halt : s->callback_failure;
  s->callback_failure = NULL;
  if (f) diag_truncate(s->ctx->diag, r->messages);
  if (f || status == KILN_OK) return f;
  return failure_from_diagnostics(s, status, r->entry->name, r->messages);
}

// A query that fails on an empty handle says, as a transform does, which step emptied it.
static void note_loss(request *r) {
  session *s = r->session;
  tracking_loss loss = tracker_loss(&s->tracker, &r->conversion.objects.at[0].object->handle);
  if (loss.kind == LOSS_ERASED)
    diag_note(s->ctx->diag, &loss.cause->where, "this `%s` erased the handle's %s",
              loss.cause->transform, loss.op->def->name);
}

static log_origin run_query(lua_State *L, request *r) {
  session *s = r->session;
  log_call call = call_as_written(r);
  size_t callbacks = s->callback_count;
  kiln_status status = step_ask(&r->step);
  s->budget.work_left -= (int64_t)r->step.call.work;
  if (status != KILN_OK && r->entry->kind == ENTRY_QUERY) note_loss(r);
  const failure *f = outcome(r, status);
  if (f) failure_raise(L, f);
  datums results = r->step.call.results;
  bool repeatable =
      s->callback_count == callbacks && (!s->open_callbacks || r->entry->kind == ENTRY_FUNCTION);
  if (!repeatable || !convert_has_objects((datum){.kind = DATUM_TABLE, .items = results}))
    return (log_origin){0};
  return step_log_query(&s->log, call, results.count);
}

static kiln_status may_go_on(void *user) {
  session *s = user;
  s->budget.work_left -= (int64_t)(s->ctx->next_id - s->tracker.first_id) * NEW_ID_WORK;
  if (budget_is_spent(s)) return s->halt->status;
  return s->callback_failure ? s->callback_failure->status : KILN_OK;
}

// A step such as `cse` goes through all that is nested in its ops, even if it changes nothing.
static void charge_for_nested_ops(session *s, ir_ops subject) {
  for (size_t i = 0; i < subject.count; i++)
    IR_WALK (op, subject.at[i]) s->budget.work_left -= NESTED_OP_WORK;
}

static void prepare_step(request *r) {
  session *s = r->session;
  tracking_cause *cause = ARENA_NEW(&s->memory, tracking_cause);
  *cause = (tracking_cause){r->entry->name, failure_call_chain(s).at[0]};
  s->last_seen = cause->where;
  r->step.call.rw = s->rw;
  r->step.tracker = &s->tracker;
  r->step.cause = cause;
  r->step.may_go_on = may_go_on;
  r->step.user = s;
  for (size_t i = 0; i < r->conversion.objects.count; i++) {
    object_use use = r->conversion.objects.at[i];
    step_log_require(&s->log, &use.object->origin, *use.read);
    if (i > 0 && use.read->kind != DATUM_MATCHER)
      VEC_PUSH(s->ctx->scratch, r->step.handles, use.read);
  }
}

static log_origin run_transform(lua_State *L, request *r) {
  session *s = r->session;
  if (s->building)
    script_error(L, r->entry->name,
                 "a rewrite changes the IR only through its builder; transform the ops after it");
  if (s->open_callbacks)
    script_error(L, r->entry->name,
                 "the IR is read-only in a function that kiln calls, such as a predicate; "
                 "transform the ops after the call that finds them");
  check_not_empty(L, r);
  charge_for_nested_ops(s, r->step.call.subject);
  prepare_step(r);
  log_call call = call_as_written(r);
  open_scene *scene = scene_open(L, &r->conversion);
  s->in_step = true;
  const failure *f = outcome(r, step_apply(&r->step));
  s->in_step = false;

  const entry_call *done = &r->step.call;
  script_step logged = {.where = r->step.cause->where,
                        .name = r->entry->name,
                        .reordering = done->reordering,
                        .trusted = done->trusted,
                        .refused = f != NULL,
                        .reason = f ? f->message : NULL};
  log_origin origin = step_log_step(&s->log, call, f ? 0 : done->results.count, &logged);
  scene_close(scene, &logged, done->results, origin);
  if (s->options->after_step) {
    double paused_at = budget_pause();
    s->options->after_step(s->options->user, &logged, s->ctx, s->func);
    budget_resume(s, paused_at);
  }
  s->steps++;
  if (f) failure_raise(L, f);
  stop_if_asked(L);
  return origin;
}

static log_origin run_builder(lua_State *L, request *r) {
  session *s = r->session;
  if (!r->step.call.builder->op)
    script_error(L, r->entry->name,
                 "the rewrite that this builder belongs to is over; use the builder that the "
                 "function is given");
  if (!s->building) script_error(L, r->entry->name, "the IR is read-only in a predicate");
  r->step.call.rw = s->rw;
  r->step.tracker = &s->tracker;
  uint64_t first_id = s->ctx->next_id;
  log_build logged = step_log_begin_build(&s->log, r->entry, r->arguments);
  const failure *f = outcome(r, step_build(&r->step));
  step_log_end_build(&s->log, logged, f ? NULL : &r->step.call.results.at[0].values);
  s->budget.work_left -= (int64_t)(s->ctx->next_id - first_id) * NEW_ID_WORK;
  if (f) failure_raise(L, f);
  return (log_origin){0};
}

// The request is on top of the arguments.
static int serve(lua_State *L) {
  request *r = lua_touserdata(L, -1);
  session *s = r->session;
  lua_pop(L, 1);
  r->messages = diag_count(s->ctx->diag);
  r->step.call = (entry_call){.entry = r->entry,
                              .ctx = s->ctx,
                              .diag = s->ctx->diag,
                              .scratch = s->ctx->scratch,
                              .target = s->options->target};
  read_arguments(L, r);
  log_origin origin = entry_is_transform(r->entry)      ? run_transform(L, r)
                      : r->entry->kind == ENTRY_BUILDER ? run_builder(L, r)
                                                        : run_query(L, r);
  convert_to_lua(L, r->step.call.results, origin);
  return (int)r->step.call.results.count;
}

static int call_entry(lua_State *L, const registry_entry *entry) {
  session *s = session_of(L);
  budget_charge(L, entry_is_transform(entry) ? STEP_WORK : QUERY_WORK);
  if (budget_is_spent(s)) failure_raise(L, s->halt);
  if (entry_is_transform(entry) && !s->open_callbacks) stop_if_asked(L);
  lua_Debug frame;
  bool with_dot = lua_getstack(L, 0, &frame) && lua_getinfo(L, "n", &frame) &&
                  str_equal(frame.namewhat, "field");
  request r = {.session = s, .entry = entry, .with_dot = with_dot};
  lua_pushlightuserdata(L, &r);
  lua_pushcfunction(L, serve);
  lua_insert(L, 1);
  arena_mark mark = arena_save(s->ctx->scratch);
  int status = lua_pcall(L, lua_gettop(L) - 1, LUA_MULTRET, 0);
  arena_restore(s->ctx->scratch, mark);
  const script_monitor *monitor = s->options->monitor;
  if (monitor && entry_is_transform(entry)) monitor->after_step(monitor->user);
  return status == LUA_OK ? lua_gettop(L) : lua_error(L);
}

static int call_bound_entry(lua_State *L) {
  return call_entry(L, lua_touserdata(L, lua_upvalueindex(1)));
}

const registry_entry *binding_entry_at(lua_State *L, int index) {
  if (lua_tocfunction(L, index) != call_bound_entry) return NULL;
  lua_getupvalue(L, index, 1);
  const registry_entry *entry = lua_touserdata(L, -1);
  lua_pop(L, 1);
  return entry;
}

int binding_call_function(lua_State *L, const char *name) {
  for (const registry_table *table = session_of(L)->options->entries; *table; table++)
    for (registry_table e = *table; *e; e++)
      if ((*e)->kind == ENTRY_FUNCTION && str_equal((*e)->name, name)) return call_entry(L, *e);
  script_error(L, NULL, "there is no `kiln.%s`", name);
}

// Of names that are equally near, the first in sorted order wins, whatever the table's own order.
const char *binding_nearest_key(lua_State *L, int index, const char *name) {
  suggestion best = {0};
  index = lua_absindex(L, index);
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    suggestion one = {.wanted = name};
    if (lua_type(L, -2) == LUA_TSTRING) suggestion_offer(&one, lua_tostring(L, -2));
    if (!one.best) continue;
    if (!best.best || one.distance < best.distance ||
        (one.distance == best.distance && strcmp(one.best, best.best) < 0))
      best = one;
  }
  return best.best;
}

// The longest key of the table on top of the stack that `name` has as its first words, as
// `tile_using_for` has `tile`; or NULL.
static const char *leading_key(lua_State *L, const char *name) {
  const char *best = NULL;
  for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
    const char *key = lua_type(L, -2) == LUA_TSTRING ? lua_tostring(L, -2) : "";
    size_t length = strlen(key);
    if (length > (best ? strlen(best) : 0) && strncmp(name, key, length) == 0 &&
        name[length] == '_')
      best = key;
  }
  return best;
}

void binding_no_such_name(lua_State *L, const char *what, const char *name) {
  const char *nearest = binding_nearest_key(L, -1, name);
  if (!nearest) nearest = leading_key(L, name);
  script_error(L, NULL, "%s `%.100s`%s", what, name,
               nearest ? failure_hint(session_of(L), nearest) : "; `kiln help` lists the calls");
}

// Its upvalue is the start of the message.
static int module_index(lua_State *L) {
  const char *name = sandbox_to_string(L, 2, NULL);
  luaL_checktype(L, 1, LUA_TTABLE);
  lua_pushvalue(L, 1);
  binding_no_such_name(L, lua_tostring(L, lua_upvalueindex(1)), name);
}

// Pushes the table `kiln`, or one in it if `length` is not 0.
static void push_module(lua_State *L, const char *name, size_t length) {
  lua_newtable(L);
  lua_createtable(L, 0, 1);
  lua_pushstring(L, arena_format(&session_of(L)->memory, "`kiln%s%.*s` has no field",
                                 length ? "." : "", (int)length, name));
  lua_pushcclosure(L, module_index, 1);
  lua_setfield(L, -2, "__index");
  budget_watch_metatable(L, -1);
  lua_setmetatable(L, -2);
}

// Adds the entry to the table at `index`, or for `a.b` to that table's field `a`.
static void add_entry(lua_State *L, int index, const registry_entry *entry) {
  const char *dot = strchr(entry->name, '.');
  int top = lua_gettop(L);
  if (dot) {
    size_t length = (size_t)(dot - entry->name);
    const char *outer = lua_pushlstring(L, entry->name, length);
    lua_pushvalue(L, -1);
    if (lua_rawget(L, index) == LUA_TNIL) {
      push_module(L, outer, length);
      lua_pushvalue(L, -1);
      lua_setfield(L, index, outer);
    }
    index = lua_gettop(L);
  }
  lua_pushlightuserdata(L, (void *)entry);
  lua_pushcclosure(L, call_bound_entry, 1);
  lua_setfield(L, index, dot ? dot + 1 : entry->name);
  lua_settop(L, top);
}

void binding_open(lua_State *L) {
  push_module(L, "", 0);
  lua_newtable(L);
  lua_newtable(L);
  lua_newtable(L);
  int builder_methods = lua_gettop(L), value_methods = builder_methods - 1;
  int methods = value_methods - 1, module = methods - 1;
  for (const registry_table *table = session_of(L)->options->entries; *table; table++) {
    for (registry_table e = *table; *e; e++) {
      entry_kind kind = (*e)->kind;
      add_entry(L,
                kind == ENTRY_FUNCTION      ? module
                : kind == ENTRY_VALUE_QUERY ? value_methods
                : kind == ENTRY_BUILDER     ? builder_methods
                                            : methods,
                *e);
    }
  }
  object_open(L);
}
