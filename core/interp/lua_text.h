// lua_text.h: writes datums as the Lua source that gives them back.
#pragma once

#include "core/interp/datum.h"

typedef struct {
  strbuf *out;
  // Writes what has no literal: a handle, a value handle, a matcher, a callback or a builder.
  void (*write_object)(void *user, datum object, strbuf *out);
  void *user;
} lua_text;

// No literal has a control character in it.
void lua_text_value(lua_text text, datum value);
// With commas between them.
void lua_text_list(lua_text text, datums values);
// `name` after `prefix` if it is an identifier, else `["name"]`.
void lua_text_key(strbuf *out, const char *prefix, const char *name);
