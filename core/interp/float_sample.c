// float_sample.c: sees whether one instruction turned floats into text, as `x .. ""` does.
// That takes as long as dozens of instructions, yet calls nothing that could charge for it, and
// allocates nothing if the text exists. But Lua writes each float in place, so its register tells.
#include "core/interp/session.h"

#include <math.h>
#include <stdio.h>

void float_sample_take(lua_State *L, const lua_Debug *frame, float_sample *sample) {
  int n = 0;
  for (; n < MAX_REGISTERS && lua_getlocal(L, frame, n + 1); lua_pop(L, 1))
    sample->floats[n++] = value_is_float(L, -1) ? lua_tonumber(L, -1) : NAN;
  sample->count = n;
}

static bool starts_with_float(const char *text, lua_Number number) {
  char written[64];
  int length = snprintf(written, sizeof written, LUA_NUMBER_FMT, number);
  return strncmp(text, written, (size_t)length) == 0;
}

unsigned float_sample_count_written(lua_State *L, const lua_Debug *frame,
                                    const float_sample *sample) {
  unsigned written = 0;
  for (int i = 0; i < sample->count; i++) {
    if (isnan(sample->floats[i]) || !lua_getlocal(L, frame, i + 1)) continue;
    written +=
        lua_type(L, -1) == LUA_TSTRING && starts_with_float(lua_tostring(L, -1), sample->floats[i]);
    lua_pop(L, 1);
  }
  return written;
}
