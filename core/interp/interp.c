// interp.c: sets up a session, and calls what the script returns.
// Each run has a Lua state of its own, so none can leave anything behind for the next. Everything
// that touches Lua runs in one protected call.
#include "core/interp/session.h"

#include "core/interp/target_fields.h"
#include "core/ops/func.h"

// Pushes `func` and `target`.
static void push_arguments(lua_State *L) {
  session *s = session_of(L);
  object_push(L, datum_ops((ir_ops){&s->func, 1}), s->func_origin);
  target_fields fields = target_describe(&s->memory, s->options->target);
  datum target = datum_table();
  for (size_t i = 0; i < fields.count; i++)
    datum_set(&s->memory, &target, fields.at[i].name, fields.at[i].value);
  convert_to_lua(L, (datums){&target, 1}, (log_origin){0});
}

// Whether the table on top of the stack has the function `name`.
static bool has_hook(lua_State *L, const char *name) {
  int script = lua_gettop(L), type = lua_getfield(L, script, name);
  if (type != LUA_TNIL && type != LUA_TFUNCTION)
    script_error(L, NULL, "the script's `%s` must be a function, not a %s", name,
                 luaL_typename(L, -1));
  lua_settop(L, script);
  return type == LUA_TFUNCTION;
}

// The table may hold helpers of any name, so a near miss is not an error by itself.
static bool probe_hook(lua_State *L, const char *name) {
  if (has_hook(L, name)) return true;
  session *s = session_of(L);
  int script = lua_gettop(L);
  const char *near = binding_nearest_key(L, script, name);
  lua_settop(L, script);
  if (near)
    diag_report(s->ctx->diag, DIAG_WARNING, &(location){s->options->source},
                "the script's table has `%s`%s", near, failure_hint(s, name));
  return false;
}

static int read_info(lua_State *L) {
  session *s = session_of(L);
  if (lua_type(L, 2) != LUA_TSTRING || !str_equal(lua_tostring(L, 2), "name")) return 0;
  s->ctx->identity_read = true;
  lua_pushstring(L, func_name(s->func));
  return 1;
}

static void push_info(lua_State *L) {
  lua_newtable(L);
  lua_createtable(L, 0, 1);
  lua_pushcfunction(L, read_info);
  lua_setfield(L, -2, "__index");
  budget_watch_metatable(L, -1);
  lua_setmetatable(L, -2);
}

static void call_table(lua_State *L) {
  bool graph = session_of(L)->options->graph;
  const char *name = graph ? "graph" : "dispatch";
  if (!graph) has_hook(L, "graph"); // Reports one that is no function.
  if (!probe_hook(L, name))
    script_error(L, NULL, "the script's table has no `%s = function(func, target%s)`", name,
                 graph ? "" : ", info");
  lua_getfield(L, -1, name);
  push_arguments(L);
  if (!graph) push_info(L);
  lua_call(L, graph ? 2 : 3, 2);
}

// Leaves the script's first two results.
static void call_script(lua_State *L) {
  int kiln = lua_gettop(L) - 1;
  if (session_of(L)->options->is_inline) {
    session_of(L)->is_loaded = true;
    lua_pushvalue(L, kiln);
    push_arguments(L);
    lua_call(L, 3, 2);
    return;
  }
  lua_call(L, 0, 1);
  session_of(L)->is_loaded = lua_istable(L, -1) || lua_isfunction(L, -1);
  if (lua_istable(L, -1)) {
    call_table(L);
    return;
  }
  if (!lua_isfunction(L, -1))
    script_error(L, NULL,
                 "a script must end with `return function(func, target) ... end` or `return { "
                 "dispatch = ... }`, but this one returns %s%s",
                 lua_isnil(L, -1) ? "nothing" : "a ", lua_isnil(L, -1) ? "" : luaL_typename(L, -1));
  push_arguments(L);
  lua_call(L, 2, 2);
}

// Leaves the module `kiln` and the script's main chunk.
static void open_script(lua_State *L) {
  sandbox_open(L);
  failure_open(L);
  binding_open(L);
  builtins_open(L);
  lua_pushvalue(L, -1);
  modules_open(L);
  modules_load_script(L);
}

static const char *keep_string(lua_State *L, int index) {
  if (lua_type(L, index) != LUA_TSTRING) return NULL;
  return arena_format(&session_of(L)->ctx->diag->memory, "%s", lua_tostring(L, index));
}

static int open_and_run(lua_State *L) {
  script_report *report = lua_touserdata(L, 1);
  open_script(L);
  call_script(L);
  if (!report) return 0;
  report->strategy = keep_string(L, -2);
  report->fallback = keep_string(L, -1);
  return 0;
}

static int open_and_probe(lua_State *L) {
  script_hooks *hooks = lua_touserdata(L, 1);
  open_script(L);
  lua_call(L, 0, 1);
  if (!lua_istable(L, -1)) return 0;
  bool has_dispatch = probe_hook(L, "dispatch");
  *hooks = (script_hooks){probe_hook(L, "graph"), has_dispatch};
  return 0;
}

static void note_failure(const session *s, const failure *f) {
  script_report *report = s->options->report;
  if (!report) return;
  report->failed_to_load = !s->is_loaded;
  report->failed_at = f->chain.at[0];
  if (f->transform) report->failed_step = arena_format(&s->ctx->diag->memory, "%s", f->transform);
}

static kiln_status run_in_new_state(session *s, lua_CFunction body, void *argument) {
  lua_State *L = budget_new_state(s);
  if (!L) memory_exhausted();
  lua_pushcfunction(L, failure_handler);
  lua_pushcfunction(L, body);
  lua_pushlightuserdata(L, argument);
  int status = lua_pcall(L, 1, 0, 1);
  const failure *f = status == LUA_OK ? s->halt : failure_caught(L, status);
  s->running = NULL;
  lua_close(L);
  if (!f || f->status == KILN_OK) return KILN_OK;
  failure_report(f, s->ctx->diag);
  note_failure(s, f);
  return f->status;
}

static kiln_status run_session(rewriter *rw, const script_options *options, ir_op *func,
                               script_log *log, lua_CFunction body, void *argument) {
  session s = {.options = options,
               .rw = rw,
               .ctx = rw->ctx,
               .func = func,
               .last_seen = {options->source, 1}};
  tracker_create(&s.tracker, rw);
  if (log || options->after_step) s.func_origin = step_log_create(&s.log, s.ctx, func);
  budget_start(&s);

  kiln_status status = run_in_new_state(&s, body, argument);

  if (log) step_log_finish(&s.log, log);
  step_log_destroy(&s.log);
  tracker_destroy(&s.tracker);
  arena_destroy(&s.memory);
  return status;
}

kiln_status script_run(rewriter *rw, const script_options *options, ir_op *func, script_log *log) {
  const script_viewer *viewer = options->viewer;
  script_log own = {0};
  if (viewer && !log) log = &own;
  if (viewer) viewer->begin(viewer->user, rw->ctx, func, options->graph);
  kiln_status status = run_session(rw, options, func, log, open_and_run, options->report);
  if (viewer) viewer->end(viewer->user, log);
  return status;
}

script_hooks script_probe(rewriter *rw, const script_options *options, ir_op *func) {
  script_hooks hooks = {0};
  if (options->is_inline) return hooks;
  script_options silent = *options;
  silent.print = NULL;
  silent.viewer = NULL;
  size_t earlier = diag_count(rw->diag);
  if (run_session(rw, &silent, func, NULL, open_and_probe, &hooks) != KILN_OK)
    hooks = (script_hooks){0};
  if (!hooks.has_graph && !hooks.has_dispatch) diag_truncate(rw->diag, earlier);
  return hooks;
}
