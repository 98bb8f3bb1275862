// object.c: handles, value handles, matchers and builders as Lua values, with their operators.
// A handle keeps the ops that it was made with in its own userdata, so it is collected like any
// other value. The methods come from the registry.
#include "core/interp/session.h"

#define HANDLE "kiln.Handle"
#define VALUE_HANDLE "kiln.Values"
#define MATCHER "kiln.Matcher"
#define BUILDER "kiln.Builder"

enum { OBJECT_WORK = 25, MAX_PRINTED = 8 };

static const char *const classes[] = {[DATUM_OPS] = HANDLE,
                                      [DATUM_VALUES] = VALUE_HANDLE,
                                      [DATUM_MATCHER] = MATCHER,
                                      [DATUM_BUILDER] = BUILDER};

script_object *object_at(lua_State *L, int index) {
  if (lua_type(L, index) != LUA_TUSERDATA) return NULL;
  script_object *object = NULL;
  for (size_t kind = DATUM_OPS; !object && kind < COUNT_OF(classes); kind++)
    if (classes[kind]) object = luaL_testudata(L, index, classes[kind]);
  return object;
}

// Pushes an object with room for `count` ops or values behind it.
static script_object *push_blank(lua_State *L, datum_kind kind, size_t count, log_origin origin) {
  session *s = session_of(L);
  budget_charge(L, OBJECT_WORK + count);
  script_object *object = lua_newuserdatauv(L, sizeof *object + count * sizeof(void *), 0);
  *object = (script_object){.serial = s->serial, .kind = kind, .origin = origin};
  luaL_setmetatable(L, classes[kind]);
  return object;
}

static size_t member_count(datum held) {
  return held.kind == DATUM_OPS      ? held.ops.count
         : held.kind == DATUM_VALUES ? held.values.count
                                     : 0;
}

static void *member(datum held, size_t i) {
  return held.kind == DATUM_OPS ? (void *)held.ops.at[i] : (void *)held.values.at[i];
}

// Pushing onto the list that a blank object has room for allocates nothing.
static datum room_of(script_object *object, size_t count) {
  void *room = object + 1;
  return object->kind == DATUM_OPS ? datum_ops((ir_ops){room, 0, count})
                                   : datum_values((ir_values){room, 0, count});
}

static void add_member(datum *room, void *item) {
  if (room->kind == DATUM_OPS)
    room->ops.at[room->ops.count++] = item;
  else
    room->values.at[room->values.count++] = item;
}

static void fill(session *s, script_object *object, datum held) {
  if (held.kind == DATUM_OPS) {
    object->handle = tracker_hold(&s->tracker, held.ops, room_of(object, 0).ops.at);
  } else if (held.kind == DATUM_VALUES) {
    datum room = room_of(object, held.values.count);
    for (size_t i = 0; i < held.values.count; i++) add_member(&room, held.values.at[i]);
    object->values = SPAN_PART(room.values, 0, room.values.count);
  } else if (held.kind == DATUM_BUILDER) {
    object->fixed = held;
  } else {
    object->fixed = held;
    object->fixed.description = arena_format(&s->memory, "%.2000s", held.description);
  }
}

void object_push(lua_State *L, datum held, log_origin origin) {
  fill(session_of(L), push_blank(L, held.kind, member_count(held), origin), held);
}

// What it holds now, in lists that last as long as the object and must not be changed.
static datum view(session *s, script_object *object) {
  if (object->kind == DATUM_OPS) return datum_ops(tracker_resolve(&s->tracker, &object->handle));
  if (object->kind != DATUM_VALUES) return object->fixed;
  s->budget.work_left -= (int64_t)(object->values.count / 8);
  return datum_values(tracking_live_values(&s->memory, object->values));
}

datum object_read(session *s, script_object *object) {
  datum held = view(s, object);
  if (held.kind == DATUM_OPS) held.ops = VEC_COPY(s->ctx->scratch, held.ops);
  if (held.kind == DATUM_VALUES) held.values = VEC_COPY(s->ctx->scratch, held.values);
  s->budget.work_left -= (int64_t)(member_count(held) / 4);
  return held;
}

// Inside a callback the script's lines do not run in an order that the log could repeat.
static log_origin origin_now(const session *s, const script_object *object) {
  return s->open_callbacks ? (log_origin){0} : object->origin;
}

static void push_item(lua_State *L, script_object *object, datum held, size_t i) {
  session *s = session_of(L);
  datum one = held.kind == DATUM_OPS ? datum_ops(SPAN_PART(held.ops, i, 1))
                                     : datum_values(SPAN_PART(held.values, i, 1));
  object_push(L, one, step_log_index(&s->log, origin_now(s, object), (int64_t)i + 1));
}

void object_push_items(lua_State *L, script_object *object) {
  datum held = view(session_of(L), object);
  lua_createtable(L, (int)member_count(held), 0);
  for (size_t i = 0; i < member_count(held); i++) {
    push_item(L, object, held, i);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
}

// Its upvalue is the table of methods.
static int handle_index(lua_State *L) {
  script_object *object = lua_touserdata(L, 1);
  if (lua_type(L, 2) == LUA_TSTRING) {
    lua_pushvalue(L, 2);
    if (lua_rawget(L, lua_upvalueindex(1)) != LUA_TNIL) return 1;
    lua_pushvalue(L, lua_upvalueindex(1));
    binding_no_such_name(
        L, object->kind == DATUM_OPS ? "a handle has no method" : "a value handle has no method",
        lua_tostring(L, 2));
  }
  if (lua_type(L, 2) != LUA_TNUMBER)
    script_error(L, NULL, "a handle's index must be an integer, not a %s", luaL_typename(L, 2));
  datum held = view(session_of(L), object);
  lua_Integer i = lua_tointeger(L, 2);
  if (i < 1 || (size_t)i > member_count(held)) return 0;
  push_item(L, object, held, (size_t)i - 1);
  return 1;
}

static int handle_assign(lua_State *L) {
  script_error(L, NULL, "a handle cannot be assigned to; make a new one with `+`, `-` or a query");
}

static int handle_length(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)member_count(view(session_of(L), lua_touserdata(L, 1))));
  return 1;
}

static int handle_pairs(lua_State *L) {
  lua_pushvalue(L, lua_upvalueindex(2));
  lua_pushvalue(L, 1);
  lua_call(L, 1, 3);
  return 3;
}

// Counts the members of `from` that `except` lacks, each once, and adds them to `room` if given.
static size_t difference(session *s, datum from, datum except, datum *room) {
  arena *scratch = s->ctx->scratch;
  arena_mark mark = arena_save(scratch);
  ptr_map seen = {0};
  size_t count = 0;
  for (size_t i = 0; i < member_count(except); i++)
    ptr_map_put(scratch, &seen, member(except, i), s);
  for (size_t i = 0; i < member_count(from); i++) {
    if (ptr_map_get(&seen, member(from, i))) continue;
    ptr_map_put(scratch, &seen, member(from, i), s);
    count++;
    if (room) add_member(room, member(from, i));
  }
  arena_restore(scratch, mark);
  s->budget.work_left -= (int64_t)(member_count(from) + member_count(except));
  return count;
}

static int handle_equal(lua_State *L) {
  session *s = session_of(L);
  script_object *a = object_at(L, 1), *b = object_at(L, 2);
  bool equal = a && b && a->kind == b->kind;
  if (equal) {
    datum left = view(s, a), right = view(s, b);
    equal = !difference(s, left, right, NULL) && !difference(s, right, left, NULL);
  }
  lua_pushboolean(L, equal);
  return 1;
}

static int combine(lua_State *L, char symbol) {
  session *s = session_of(L);
  script_object *a = object_at(L, 1), *b = object_at(L, 2);
  if (!a || !b || a->kind != b->kind)
    script_error(L, NULL, "`%c` needs two handles or two value handles", symbol);
  datum left = view(s, a), right = view(s, b);
  size_t most = member_count(left) + (symbol == '+' ? member_count(right) : 0);
  log_origin origin = step_log_operator(&s->log, origin_now(s, a), symbol, b->origin);
  script_object *result = push_blank(L, a->kind, most, origin);
  datum room = room_of(result, most);
  difference(s, left, symbol == '+' ? (datum){0} : right, &room);
  if (symbol == '+') difference(s, right, left, &room);
  fill(s, result, room);
  return 1;
}

static int handle_add(lua_State *L) { return combine(L, '+'); }
static int handle_subtract(lua_State *L) { return combine(L, '-'); }

// A place is its line and column: a file's name would make the text depend on the folder.
static void describe_op(luaL_Buffer *out, const ir_op *op) {
  luaL_addstring(out, op->def->name);
  session_of(out->L)->ctx->identity_read = true;
  if (!op->loc || !op->loc->line) return;
  lua_pushfstring(out->L, " at %d:%d", (int)op->loc->line, (int)op->loc->column);
  luaL_addvalue(out);
}

static void describe_value(luaL_Buffer *out, const ir_value *value) {
  lua_pushfstring(out->L, "%s %d of ", value->op ? "result" : "argument", (int)value->index + 1);
  luaL_addvalue(out);
  describe_op(out, value->op ? value->op : value->block->parent);
}

static int handle_to_string(lua_State *L) {
  datum held = view(session_of(L), lua_touserdata(L, 1));
  size_t count = member_count(held);
  budget_charge(L, OBJECT_WORK * (count < MAX_PRINTED ? count : MAX_PRINTED));
  luaL_Buffer out;
  luaL_buffinit(L, &out);
  luaL_addstring(&out, held.kind == DATUM_OPS ? "handle(" : "values(");
  for (size_t i = 0; i < count && i < MAX_PRINTED; i++) {
    if (i) luaL_addstring(&out, ", ");
    if (held.kind == DATUM_OPS)
      describe_op(&out, held.ops.at[i]);
    else
      describe_value(&out, held.values.at[i]);
  }
  if (count > MAX_PRINTED) {
    lua_pushfstring(L, " and %I more", (lua_Integer)(count - MAX_PRINTED));
    luaL_addvalue(&out);
  }
  luaL_addchar(&out, ')');
  luaL_pushresult(&out);
  return 1;
}

static int matcher_to_string(lua_State *L) {
  lua_pushstring(L, ((script_object *)lua_touserdata(L, 1))->fixed.description);
  return 1;
}

static int matcher_index(lua_State *L) {
  script_error(L, NULL, "a matcher has no methods; pass it to `h:find`, or use `&`, `|` and `~`");
}

// Its upvalue is the table of methods.
static int builder_index(lua_State *L) {
  const char *name = sandbox_to_string(L, 2, NULL);
  if (lua_getfield(L, lua_upvalueindex(1), name) != LUA_TNIL) return 1;
  lua_pushvalue(L, lua_upvalueindex(1));
  binding_no_such_name(L, "a builder has no method", name);
}

static int matcher_and(lua_State *L) { return binding_call_function(L, "match.all"); }
static int matcher_or(lua_State *L) { return binding_call_function(L, "match.any"); }

static int matcher_not(lua_State *L) {
  lua_settop(L, 1); // Lua passes the operand twice.
  return binding_call_function(L, "match.none");
}

// Pops the table of methods.
static void define_handle(lua_State *L, const char *name) {
  static const luaL_Reg operators[] = {
      {"__index", handle_index},  {"__newindex", handle_assign},    {"__len", handle_length},
      {"__pairs", handle_pairs},  {"__eq", handle_equal},           {"__add", handle_add},
      {"__sub", handle_subtract}, {"__tostring", handle_to_string}, {0}};
  lua_getglobal(L, "ipairs");
  sandbox_define_class(L, name, operators, 2);
}

void object_open(lua_State *L) {
  static const luaL_Reg operators[] = {
      {"__index", matcher_index}, {"__band", matcher_and},           {"__bor", matcher_or},
      {"__bnot", matcher_not},    {"__tostring", matcher_to_string}, {0}};
  sandbox_define_class(L, BUILDER, (const luaL_Reg[]){{"__index", builder_index}, {0}}, 1);
  define_handle(L, VALUE_HANDLE);
  define_handle(L, HANDLE);
  sandbox_define_class(L, MATCHER, operators, 0);
}
