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

kiln_status payload_draw(payload_source *source, diag_engine *diag, arena *memory, uint64_t seed,
                         bool exact, bool large, bool for_gpu, payload *out) {
  enum { TEXT = 1, INPUTS, ERRORS };
  lua_State *L = source;
  lua_settop(L, 0);
  bool failed = luaL_loadstring(L, "return require('payload')(...)");
  lua_pushinteger(L, (lua_Integer)seed);
  lua_pushboolean(L, exact);
  lua_pushboolean(L, large);
  lua_pushboolean(L, for_gpu);
  if (failed || lua_pcall(L, 4, 3, 0)) return diag_bug(diag, NULL, "%s", lua_tostring(L, -1));

  const char *text = copy_string(L, TEXT, memory);
  *out = (payload){{"payload.mlir", text, strlen(text)}};
  for (lua_Integer i = 1; lua_rawgeti(L, INPUTS, i) != LUA_TNIL; i++, lua_pop(L, 1))
    VEC_PUSH(memory, out->inputs, copy_string(L, -1, memory));
  for (lua_Integer i = 1; lua_rawgeti(L, ERRORS, i) != LUA_TNIL; i++, lua_pop(L, 1))
    VEC_PUSH(memory, out->errors, lua_tonumber(L, -1));
  return KILN_OK;
}
