// convert.c: Lua values to datums and back, and Lua functions as C callbacks.
// Tables are read raw, items first and then fields by name, so no code of the script's runs and no
// error depends on hash order.
#include "core/interp/session.h"

#include <stdlib.h>

#define CALLBACKS "kiln.callbacks" // In the registry: from each function to its callback.

enum { MAX_DEPTH = 16, MAX_GAPS = 64, VALUE_WORK = 4, CALLBACK_WORK = 20 };

// The registry keeps its function under its address.
typedef struct {
  datum_callback base;
  session *session;
} lua_callback;

typedef struct {
  const lua_callback *callback;
  datums arguments, *results;
} invocation;

static int invoke(lua_State *L) {
  const invocation *call = lua_touserdata(L, 1);
  budget_charge(L, CALLBACK_WORK);
  lua_rawgetp(L, LUA_REGISTRYINDEX, call->callback);
  convert_to_lua(L, call->arguments, (log_origin){0});
  lua_call(L, (int)call->arguments.count, LUA_MULTRET);
  *call->results = convert_from_lua(L, 2, &(conversion){"the function's result"});
  return 0;
}

// Never raises: the entry that calls it may be in the middle of a rewrite.
static kiln_status call_back(const datum_callback *self, datums arguments, datums *results) {
  const lua_callback *callback = (const lua_callback *)self;
  session *s = callback->session;
  lua_State *L = s->running;
  if (!lua_checkstack(L, LUA_MINSTACK))
    return diag_invalid(s->ctx->diag, NULL, "Lua's stack is full");
  int top = lua_gettop(L);
  invocation call = {callback, arguments, results};
  lua_pushcfunction(L, failure_handler);
  lua_pushcfunction(L, invoke);
  lua_pushlightuserdata(L, &call);
  s->callback_count++;
  bool was_building = s->building;
  bool builds = arguments.count && arguments.at[arguments.count - 1].kind == DATUM_BUILDER;
  if (builds) step_log_begin_building(&s->log, arguments);
  s->building = builds;
  s->open_callbacks++;
  int status = lua_pcall(L, 1, 0, top + 1);
  s->open_callbacks--;
  s->building = was_building;
  const failure *f = status == LUA_OK ? NULL : failure_caught(L, status);
  lua_settop(L, top);
  if (builds)
    step_log_end_building(&s->log, f ? (datums){0} : *results);
  else if (!f && s->in_step && !s->open_callbacks)
    step_log_answer(&s->log, *results);
  if (!f) return KILN_OK;
  s->callback_failure = f;
  failure_report(f, s->ctx->diag);
  return f->status;
}

static datum read_callback(lua_State *L, int index, const conversion *c) {
  session *s = session_of(L);
  const registry_entry *entry = binding_entry_at(L, index);
  if (entry && entry->return_types && str_equal(entry->return_types, "kiln.Matcher"))
    script_error(L, c->name, "`kiln.%s` makes a matcher when it is called; write `kiln.%s(%s)`",
                 entry->name, entry->name, entry->params[0].name ? "..." : "");
  luaL_getsubtable(L, LUA_REGISTRYINDEX, CALLBACKS);
  lua_pushvalue(L, index);
  lua_rawget(L, -2);
  lua_callback *callback = lua_touserdata(L, -1);
  if (!callback) {
    callback = ARENA_NEW(&s->memory, lua_callback);
    *callback = (lua_callback){{call_back}, s};
    lua_pushvalue(L, index);
    lua_rawsetp(L, LUA_REGISTRYINDEX, callback);
    lua_pushvalue(L, index);
    lua_pushlightuserdata(L, callback);
    lua_rawset(L, -4);
  }
  lua_pop(L, 2);
  return (datum){.kind = DATUM_CALLBACK, .callback = &callback->base};
}

static const char *read_string(lua_State *L, int index, const conversion *c) {
  size_t length;
  const char *text = lua_tolstring(L, index, &length);
  budget_charge(L, length / 4);
  if (strlen(text) != length) script_error(L, c->name, "a string must not hold a zero byte");
  return arena_string(session_of(L)->ctx->scratch, text, length);
}

static int compare_fields(const void *a, const void *b) {
  return strcmp(((const datum_field *)a)->name, ((const datum_field *)b)->name);
}

// A table with the right keys, and nil for each value.
static datum read_keys(lua_State *L, int index, const conversion *c) {
  arena *scratch = session_of(L)->ctx->scratch;
  datum table = datum_table();
  lua_Integer last = 0, items = 0;
  bool plain = true;
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    if (lua_type(L, -2) == LUA_TSTRING) {
      datum_field field = {read_string(L, -2, c)};
      VEC_PUSH(scratch, table.fields, field);
    } else {
      plain &= lua_isinteger(L, -2) && lua_tointeger(L, -2) >= 1;
      last = max_i64(last, lua_tointeger(L, -2));
      items++;
    }
  }
  if (!plain || last > items + MAX_GAPS)
    script_error(L, c->name, "a table's keys must be names, or 1, 2, 3 and so on");
  table.items = VEC_NEW(scratch, datums, (size_t)last);
  if (table.fields.count)
    qsort(table.fields.at, table.fields.count, sizeof *table.fields.at, compare_fields);
  return table;
}

static void read_value(lua_State *L, int index, conversion *c, int depth, datum *out);

static datum read_table(lua_State *L, int index, conversion *c, int depth) {
  if (depth == MAX_DEPTH)
    script_error(L, c->name, "a table holds itself, or tables nest more than %d deep", MAX_DEPTH);
  datum table = read_keys(L, index, c);
  for (size_t i = 0; i < table.items.count; i++) {
    lua_rawgeti(L, index, (lua_Integer)i + 1);
    read_value(L, lua_gettop(L), c, depth + 1, &table.items.at[i]);
    lua_pop(L, 1);
  }
  for (size_t i = 0; i < table.fields.count; i++) {
    lua_pushstring(L, table.fields.at[i].name);
    lua_rawget(L, index);
    read_value(L, lua_gettop(L), c, depth + 1, &table.fields.at[i].value);
    lua_pop(L, 1);
  }
  return table;
}

static void read_value(lua_State *L, int index, conversion *c, int depth, datum *out) {
  session *s = session_of(L);
  luaL_checkstack(L, 8, NULL);
  budget_charge(L, VALUE_WORK);
  switch (lua_type(L, index)) {
  case LUA_TNIL: *out = (datum){0}; return;
  case LUA_TBOOLEAN: *out = datum_bool(lua_toboolean(L, index)); return;
  case LUA_TNUMBER:
    *out = lua_isinteger(L, index) ? datum_int(lua_tointeger(L, index))
                                   : datum_float(lua_tonumber(L, index));
    return;
  case LUA_TSTRING: *out = datum_string(read_string(L, index, c)); return;
  case LUA_TTABLE: *out = read_table(L, index, c, depth); return;
  case LUA_TFUNCTION: *out = read_callback(L, index, c); return;
  }
  script_object *object = object_at(L, index);
  if (!object)
    script_error(L, c->name, "a %s cannot be passed to kiln",
                 lua_isthread(L, index) ? "coroutine" : "refusal");
  if (object->kind == DATUM_BUILDER && (depth || index > 1))
    script_error(L, c->name,
                 "a builder cannot be passed to kiln; call its methods, as in `b:op(...)`");
  *out = object_read(s, object);
  if (s->building && out->kind == DATUM_VALUES && out->values.count < object->values.count)
    script_error(
        L, c->name,
        "a value has been erased; values do not follow rewrites, so ask the op's handle again");
  VEC_PUSH(s->ctx->scratch, c->objects, (object_use){object, out});
}

datums convert_from_lua(lua_State *L, int first, conversion *c) {
  size_t count = (size_t)lua_gettop(L) + 1 - (size_t)first;
  datums values = VEC_NEW(session_of(L)->ctx->scratch, datums, count);
  for (size_t i = 0; i < count; i++) read_value(L, first + (int)i, c, 0, &values.at[i]);
  return values;
}

bool convert_has_objects(datum d) {
  if (d.kind != DATUM_TABLE)
    return d.kind == DATUM_OPS || d.kind == DATUM_VALUES || d.kind == DATUM_MATCHER;
  for (size_t i = 0; i < d.items.count; i++)
    if (convert_has_objects(d.items.at[i])) return true;
  for (size_t i = 0; i < d.fields.count; i++)
    if (convert_has_objects(d.fields.at[i].value)) return true;
  return false;
}

static void push_value(lua_State *L, datum d, log_origin origin);

static void push_part(lua_State *L, datum part, log_origin table, size_t index, const char *name) {
  step_log *log = &session_of(L)->log;
  bool traced = table.line && convert_has_objects(part);
  push_value(L, part, traced ? step_log_part(log, table, index, name) : (log_origin){0});
}

static void push_table(lua_State *L, datum table, log_origin origin) {
  lua_createtable(L, (int)table.items.count, (int)table.fields.count);
  for (size_t i = 0; i < table.items.count; i++) {
    push_part(L, table.items.at[i], origin, i + 1, NULL);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  for (size_t i = 0; i < table.fields.count; i++) {
    push_part(L, table.fields.at[i].value, origin, 0, table.fields.at[i].name);
    lua_setfield(L, -2, table.fields.at[i].name);
  }
}

static void push_value(lua_State *L, datum d, log_origin origin) {
  luaL_checkstack(L, 8, NULL);
  switch (d.kind) {
  case DATUM_NIL: lua_pushnil(L); break;
  case DATUM_BOOL: lua_pushboolean(L, d.boolean); break;
  case DATUM_INT: lua_pushinteger(L, d.integer); break;
  case DATUM_FLOAT: lua_pushnumber(L, d.number); break;
  case DATUM_STRING: lua_pushstring(L, d.string); break;
  case DATUM_TABLE: push_table(L, d, origin); break;
  case DATUM_CALLBACK: lua_rawgetp(L, LUA_REGISTRYINDEX, d.callback); break;
  default: object_push(L, d, origin); break;
  }
}

void convert_to_lua(lua_State *L, datums results, log_origin origin) {
  for (origin.result = 0; origin.result < results.count; origin.result++)
    push_value(L, results.at[origin.result], origin);
}
