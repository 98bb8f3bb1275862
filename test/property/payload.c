// payload.c: see payload.h. The state is plain Lua, and lasts from one case to the next.
#include "test/property/payload.h"

#include <lauxlib.h>
#include <lualib.h>

payload_source *payload_source_create(void) {
  lua_State *L = luaL_newstate();
  if (!L) memory_exhausted();
  luaL_openlibs(L);
  lua_getglobal(L, "package");
  lua_pushliteral(L, PROPERTY_FOLDER "/?.lua");
  lua_setfield(L, -2, "path");
  return L;
}

void payload_source_destroy(payload_source *source) { lua_close(source); }

static const char *copy_string(lua_State *L, int index, arena *memory) {
  return arena_format(memory, "%s", lua_tostring(L, index));
}

// Of the table on top of the stack.
static payload_call read_call(lua_State *L, arena *memory) {
  payload_call call = {0};
  int top = lua_gettop(L);
  lua_getfield(L, top, "inputs");
  for (lua_Integer i = 1; lua_rawgeti(L, -1, i) != LUA_TNIL; i++, lua_pop(L, 1))
    VEC_PUSH(memory, call.inputs, copy_string(L, -1, memory));
  lua_getfield(L, top, "errors");
  for (lua_Integer i = 1; lua_rawgeti(L, -1, i) != LUA_TNIL; i++, lua_pop(L, 1))
    VEC_PUSH(memory, call.errors, lua_tonumber(L, -1));
  lua_settop(L, top);
  return call;
}

kiln_status payload_draw(payload_source *source, diag_engine *diag, arena *memory,
                         payload_kind kind, payload *out) {
  enum { TEXT = 1, CALLS };
  lua_State *L = source;
  lua_settop(L, 0);
  bool failed = luaL_loadstring(L, "return require((...))(select(2, ...))");
  lua_pushstring(L, kind.whole ? "whole" : "payload");
  lua_pushinteger(L, (lua_Integer)kind.seed);
  lua_pushboolean(L, kind.exact);
  lua_pushboolean(L, kind.large);
  lua_pushboolean(L, kind.for_gpu);
  if (failed || lua_pcall(L, 5, 2, 0)) return diag_bug(diag, NULL, "%s", lua_tostring(L, -1));

  const char *text = copy_string(L, TEXT, memory);
  *out = (payload){{"payload.mlir", text, strlen(text)}};
  for (lua_Integer i = 1; lua_rawgeti(L, CALLS, i) != LUA_TNIL; i++, lua_pop(L, 1)) {
    payload_call call = read_call(L, memory);
    VEC_PUSH(memory, out->calls, call);
  }
  return KILN_OK;
}
