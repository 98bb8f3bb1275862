// sandbox.c: Lua's standard library, less what reaches outside or differs from run to run, and with
// a price on each function that can run long without executing an instruction.
// A replacement has the stock function as its first upvalue. It calls it directly where it can, so
// that Lua's messages still name the function and the line.
#include "core/interp/session.h"

#include <lualib.h>

// In instructions that take about as long.
enum {
  CALL_WORK = 8,
  CAUGHT_ERROR_WORK = 200,
  RESUME_WORK = 50,
  COROUTINE_WORK = 500, // A new thread counts its instructions from zero.
  PRINT_WORK = 200,
  LOAD_WORK = 100,
  MOVED_ITEMS_PER_WORK = 2,
};

void sandbox_push_weak_table(lua_State *L, const char *name) {
  if (luaL_getsubtable(L, LUA_REGISTRYINDEX, name)) return;
  lua_createtable(L, 0, 1);
  lua_pushliteral(L, "k");
  lua_setfield(L, -2, "__mode");
  lua_setmetatable(L, -2);
}

void sandbox_define_class(lua_State *L, const char *name, const luaL_Reg *methods, int upvalues) {
  luaL_newmetatable(L, name);
  lua_insert(L, -1 - upvalues);
  luaL_setfuncs(L, methods, upvalues);
  lua_pushstring(L, name);
  lua_setfield(L, -2, "__metatable");
  lua_pop(L, 1);
}

static int call_stock(lua_State *L) {
  session_of(L)->budget.work_left -= CALL_WORK;
  return lua_tocfunction(L, lua_upvalueindex(1))(L);
}

static size_t string_length(lua_State *L, int index) {
  return lua_type(L, index) == LUA_TSTRING ? lua_rawlen(L, index) : 0;
}

static bool prints_as_address(lua_State *L, int index) {
  if (lua_type(L, index) <= LUA_TSTRING) return false;
  if (luaL_getmetafield(L, index, "__tostring") == LUA_TNIL) return true;
  lua_pop(L, 1);
  return false;
}

const char *sandbox_to_string(lua_State *L, int index, size_t *length) {
  if (lua_type(L, index) == LUA_TNUMBER)
    budget_charge(L, lua_isinteger(L, index) ? CALL_WORK : FLOAT_TEXT_WORK);
  if (!prints_as_address(L, index)) return luaL_tolstring(L, index, length);
  lua_pushstring(L, luaL_typename(L, index));
  return lua_tolstring(L, -1, length);
}

static int base_tostring(lua_State *L) {
  luaL_checkany(L, 1);
  sandbox_to_string(L, 1, NULL);
  return 1;
}

static int base_print(lua_State *L) {
  int count = lua_gettop(L);
  luaL_Buffer line;
  luaL_buffinit(L, &line);
  for (int i = 1; i <= count; i++) {
    if (i > 1) luaL_addchar(&line, '\t');
    sandbox_to_string(L, i, NULL);
    luaL_addvalue(&line);
  }
  luaL_addchar(&line, '\n');
  budget_charge(L, PRINT_WORK + luaL_bufflen(&line));
  const script_options *options = session_of(L)->options;
  if (options->print) options->print(options->user, luaL_buffaddr(&line), luaL_bufflen(&line));
  return 0;
}

static int base_collectgarbage(lua_State *L) {
  const char *option = luaL_optstring(L, 1, "collect");
  if (str_equal(option, "collect") || str_equal(option, "step")) budget_collect(L);
  lua_pushinteger(L, 0);
  return 1;
}

static int base_setmetatable(lua_State *L) {
  static const char *const forbidden[] = {"__gc", "__mode"};
  for (size_t i = 0; lua_istable(L, 2) && i < COUNT_OF(forbidden); i++) {
    lua_pushstring(L, forbidden[i]);
    if (lua_rawget(L, 2) != LUA_TNIL)
      script_error(L, "setmetatable",
                   "`%s` is not allowed: a script must not depend on when garbage is collected",
                   forbidden[i]);
    lua_pop(L, 1);
  }
  if (lua_istable(L, 2)) budget_watch_metatable(L, 2);
  return call_stock(L);
}

static int charge_for_piece(lua_State *L) {
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_call(L, 0, 1);
  budget_charge(L, 1 + string_length(L, -1) * COMPILED_BYTE_WORK);
  return 1;
}

// Replaces the function at `index` by a closure of `wrapper` over it.
static void wrap_argument(lua_State *L, int index, lua_CFunction wrapper) {
  luaL_checktype(L, index, LUA_TFUNCTION);
  lua_pushvalue(L, index);
  lua_pushcclosure(L, wrapper, 1);
  lua_replace(L, index);
}

static int base_load(lua_State *L) {
  budget_charge(L, LOAD_WORK + (string_length(L, 1) * COMPILED_BYTE_WORK));
  if (lua_isfunction(L, 1)) wrap_argument(L, 1, charge_for_piece);
  if (lua_gettop(L) < 3) lua_settop(L, 3);
  lua_pushliteral(L, "t");
  lua_replace(L, 3);
  return call_stock(L);
}

// An error from the hook reaches the message handler with the hook switched off.
static int handle_unless_halted(lua_State *L) {
  if (session_of(L)->halt) return 1;
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_insert(L, 1);
  lua_call(L, 1, 1);
  return 1;
}

static int base_pcall(lua_State *L) {
  int results = call_stock(L);
  if (!lua_toboolean(L, -results)) session_of(L)->budget.work_left -= CAUGHT_ERROR_WORK;
  return results;
}

static int base_xpcall(lua_State *L) {
  wrap_argument(L, 2, handle_unless_halted);
  return base_pcall(L);
}

static int base_ipairs(lua_State *L) {
  script_object *object = object_at(L, 1);
  if (object && object->kind != DATUM_MATCHER) {
    object_push_items(L, object);
    lua_replace(L, 1);
  }
  return call_stock(L);
}

// For functions that go through their string arguments once.
static int charge_for_strings(lua_State *L) {
  for (int i = 1; i <= lua_gettop(L); i++) budget_charge(L, 1 + string_length(L, i) / 4);
  return call_stock(L);
}

// For functions that may return up to a stack full of values.
static int charge_for_results(lua_State *L) {
  int results = call_stock(L);
  budget_charge(L, (uint64_t)results);
  return results;
}

static int string_rep(lua_State *L) {
  lua_Integer count = max_i64(luaL_checkinteger(L, 2), 0);
  budget_reserve(L, (double)count * (double)(string_length(L, 1) + string_length(L, 3)));
  budget_charge(L, (uint64_t)count / 4);
  return call_stock(L);
}

static int string_format(lua_State *L) {
  size_t length;
  const char *format = luaL_checklstring(L, 1, &length), *end = format + length;
  int argument = 1;
  for (const char *c = format; c < end; c++) {
    if (*c != '%' || *++c == '%') continue;
    c += strspn(c, "-+ #0123456789.");
    argument++;
    if (*c == 'p') script_error(L, "format", "`%%p` is not allowed: addresses differ between runs");
    budget_charge(L, *c && strchr("aAeEfFgG", *c) ? FLOAT_TEXT_WORK : CALL_WORK);
    if (*c != 's' || argument > lua_gettop(L)) continue;
    sandbox_to_string(L, argument, NULL);
    lua_replace(L, argument);
  }
  int results = charge_for_strings(L);
  budget_charge(L, string_length(L, -1)); // A float may have hundreds of digits.
  return results;
}

static void charge_for_range(lua_State *L, lua_Integer first, lua_Integer last) {
  if (last > first) budget_charge(L, ((uint64_t)last - (uint64_t)first) / MOVED_ITEMS_PER_WORK);
}

// A `__len` could give the stock function another length than it gave us, so no list has one.
static lua_Integer list_length(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  if (luaL_getmetafield(L, 1, "__len") != LUA_TNIL)
    luaL_argerror(L, 1, "a list with `__len` cannot be shifted");
  return (lua_Integer)lua_rawlen(L, 1);
}

static int table_insert(lua_State *L) {
  if (lua_gettop(L) > 2) charge_for_range(L, max_i64(luaL_checkinteger(L, 2), 0), list_length(L));
  return call_stock(L);
}

static int table_remove(lua_State *L) {
  if (!lua_isnoneornil(L, 2))
    charge_for_range(L, max_i64(luaL_checkinteger(L, 2), 0), list_length(L));
  return call_stock(L);
}

static int table_move(lua_State *L) {
  charge_for_range(L, luaL_checkinteger(L, 2), luaL_checkinteger(L, 3));
  return call_stock(L);
}

static int table_concat(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  lua_Integer last = lua_isnoneornil(L, 4) ? luaL_len(L, 1) : luaL_checkinteger(L, 4);
  lua_Integer first = luaL_optinteger(L, 3, 1);
  lua_settop(L, 3);
  lua_pushinteger(L, last);
  charge_for_range(L, first, last);
  for (lua_Integer i = last; i >= first && i > 0 && lua_rawgeti(L, 1, i) != LUA_TNIL; i--) {
    budget_charge(L, value_is_float(L, -1) ? FLOAT_TEXT_WORK : 1);
    lua_pop(L, 1);
  }
  lua_settop(L, 4);
  return call_stock(L);
}

static int math_randomseed(lua_State *L) {
  if (lua_gettop(L) == 0) lua_pushinteger(L, 0);
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_insert(L, 1);
  lua_call(L, lua_gettop(L) - 1, 0);
  return 0;
}

static int finish_body(lua_State *L, int status, lua_KContext unused) {
  (void)unused;
  return status == LUA_OK || status == LUA_YIELD ? lua_gettop(L) - 1 : lua_error(L);
}

// An error that leaves a coroutine from the hook would leave the hook off for its `__close`
// handlers. Catching it first runs them with the hook on, and notes where the error arose.
static int coroutine_body(lua_State *L) {
  lua_pushcfunction(L, failure_handler);
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_rotate(L, 1, 2);
  return finish_body(L, lua_pcallk(L, lua_gettop(L) - 2, LUA_MULTRET, 1, 0, finish_body), 0);
}

static int coroutine_create(lua_State *L) {
  budget_charge(L, COROUTINE_WORK);
  wrap_argument(L, 1, coroutine_body);
  return call_stock(L);
}

// For `resume` and `close`, which run code on the coroutine.
static int coroutine_enter(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTHREAD);
  session *s = session_of(L);
  s->last_seen = failure_call_chain(s).at[0];
  s->running = lua_tothread(L, 1);
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_insert(L, 1);
  int status = lua_pcall(L, lua_gettop(L) - 1, LUA_MULTRET, 0);
  s->running = L;
  budget_charge(L, RESUME_WORK);
  return status == LUA_OK ? lua_gettop(L) : lua_error(L);
}

// Its upvalues are the stock `resume` and the coroutine.
static int resume_wrapped(lua_State *L) {
  lua_pushvalue(L, lua_upvalueindex(2));
  lua_insert(L, 1);
  int results = coroutine_enter(L);
  return lua_toboolean(L, 1) ? results - 1 : lua_error(L);
}

// Its upvalues are the stock `create` and `resume`.
static int coroutine_wrap(lua_State *L) {
  coroutine_create(L);
  lua_pushvalue(L, lua_upvalueindex(2));
  lua_insert(L, -2);
  lua_pushcclosure(L, resume_wrapped, 2);
  return 1;
}

static int open_coroutines(lua_State *L) {
  luaopen_coroutine(L);
  lua_getfield(L, -1, "create");
  lua_getfield(L, -2, "resume");
  lua_pushcclosure(L, coroutine_wrap, 2);
  lua_setfield(L, -2, "wrap");
  return 1;
}

static const luaL_Reg libraries[] = {
    {"_G", luaopen_base},   {"string", luaopen_string}, {"table", luaopen_table},
    {"math", luaopen_math}, {"utf8", luaopen_utf8},     {"coroutine", open_coroutines},
};

// A NULL function removes the name.
static const struct {
  const char *library, *name;
  lua_CFunction function;
} replacements[] = {
    {"_G", "collectgarbage", base_collectgarbage},
    {"_G", "dofile", NULL},
    {"_G", "ipairs", base_ipairs},
    {"_G", "load", base_load},
    {"_G", "loadfile", NULL},
    {"_G", "pcall", base_pcall},
    {"_G", "print", base_print},
    {"_G", "setmetatable", base_setmetatable},
    {"_G", "tonumber", charge_for_strings},
    {"_G", "tostring", base_tostring},
    {"_G", "warn", NULL},
    {"_G", "xpcall", base_xpcall},
    {"coroutine", "close", coroutine_enter},
    {"coroutine", "create", coroutine_create},
    {"coroutine", "resume", coroutine_enter},
    {"math", "randomseed", math_randomseed},
    {"string", "byte", charge_for_results},
    {"string", "dump", NULL},
    {"string", "format", string_format},
    {"string", "lower", charge_for_strings},
    {"string", "pack", charge_for_strings},
    {"string", "packsize", charge_for_strings},
    {"string", "rep", string_rep},
    {"string", "reverse", charge_for_strings},
    {"string", "unpack", charge_for_strings},
    {"string", "upper", charge_for_strings},
    {"table", "concat", table_concat},
    {"table", "insert", table_insert},
    {"table", "move", table_move},
    {"table", "remove", table_remove},
    {"table", "unpack", charge_for_results},
    {"utf8", "codepoint", charge_for_results},
    {"utf8", "len", charge_for_strings},
    {"utf8", "offset", charge_for_strings},
};

// The libraries are not entered as loaded modules: Lua would search that table, in hash order, for
// the name of a function in an error message.
void sandbox_open(lua_State *L) {
  for (size_t i = 0; i < COUNT_OF(libraries); i++) {
    lua_pushcfunction(L, libraries[i].func);
    lua_call(L, 0, 1);
    lua_setglobal(L, libraries[i].name);
  }
  for (size_t i = 0; i < COUNT_OF(replacements); i++) {
    lua_getglobal(L, replacements[i].library);
    if (replacements[i].function) {
      lua_getfield(L, -1, replacements[i].name);
      lua_pushcclosure(L, replacements[i].function, 1);
    } else {
      lua_pushnil(L);
    }
    lua_setfield(L, -2, replacements[i].name);
    lua_pop(L, 1);
  }
  lua_getglobal(L, "math");
  lua_getfield(L, -1, "randomseed");
  lua_call(L, 0, 0);
  lua_pop(L, 1);
  order_open(L);
  pattern_open(L);
}
