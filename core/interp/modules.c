// modules.c: loads the script, and what `require` reaches: `kiln`, the library, and the Lua files
// under the script's own folder. Only text is loaded, but for the library's own bytecode.
// Lua's messages name a file by a label that does not depend on where it is installed.
#include "core/interp/session.h"

#include "core/interp/monitor.h"
#include "core/support/encoding.h"
#include "core/support/suggest.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { MAX_MODULE_BYTES = 16 << 20, MAX_NAME_LENGTH = 200 };

// On the code's first line, so that its line numbers are the user's.
#define INLINE_PROLOGUE "local kiln, func, target = ...; "

// Returns the name of its chunk.
static const char *add_source(session *s, script_source source) {
  source.label = arena_format(&s->memory, "%.*s", LABEL_SIZE - 1, source.label);
  VEC_PUSH(&s->memory, s->sources, source);
  return arena_format(&s->memory, "=%s", source.label);
}

static void load_text(lua_State *L, const source_file *file, const char *name,
                      const char *prologue) {
  budget_charge(L, file->length * COMPILED_BYTE_WORK);
  const char *fault = encoding_fault(file);
  if (fault) {
    lua_pushfstring(L, "%s:1: %s", name + 1, fault);
    lua_error(L);
  }
  const char *end = file->text + file->length, *text = encoding_skip_mark(file->text, end);
  bool shebang = end - text >= 2 && memcmp(text, "#!", 2) == 0;
  lua_pushfstring(L, "%s%s", prologue, shebang ? "--" : "");
  lua_pushlstring(L, text, (size_t)(end - text));
  lua_concat(L, 2);
  size_t length;
  const char *code = lua_tolstring(L, -1, &length);
  if (luaL_loadbufferx(L, code, length, name, "t") != LUA_OK) lua_error(L);
  lua_remove(L, -2);
}

void modules_load_script(lua_State *L) {
  const script_options *options = session_of(L)->options;
  const char *slash = strrchr(options->source->name, '/');
  script_source source = {options->source, slash ? slash + 1 : options->source->name};
  load_text(L, source.file, add_source(session_of(L), source),
            options->is_inline ? INLINE_PROLOGUE : "");
}

static bool is_module_name(const char *name, size_t length) {
  static const char allowed[] =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./";
  return length && length <= MAX_NAME_LENGTH && strspn(name, allowed) == length &&
         !strchr("./", name[0]) && !strstr(name, "..");
}

// `a.b` is `a/b.lua`.
static const char *relative_path(session *s, const char *name, const char *suffix) {
  char *path = arena_format(&s->memory, "%s%s", name, suffix);
  for (size_t i = 0; name[i]; i++)
    if (path[i] == '.') path[i] = '/';
  return path;
}

static bool is_under(const char *folder, const char *resolved) {
  char root[PATH_MAX];
  if (!realpath(folder, root)) return false;
  size_t length = str_equal(root, "/") ? 0 : strlen(root);
  return strncmp(resolved, root, length) == 0 && resolved[length] == '/';
}

// NULL if it cannot be read.
static const source_file *read_source(arena *memory, const char *resolved, const char *shown) {
  struct stat about;
  if (stat(resolved, &about) != 0 || !S_ISREG(about.st_mode) || about.st_size > MAX_MODULE_BYTES)
    return NULL;
  FILE *stream = fopen(resolved, "rb");
  if (!stream) return NULL;
  char *text = ARENA_ARRAY(memory, char, (size_t)about.st_size + 1);
  size_t length = fread(text, 1, (size_t)about.st_size, stream);
  fclose(stream);
  if (length != (size_t)about.st_size) return NULL;
  source_file *file = ARENA_NEW(memory, source_file);
  *file = (source_file){arena_format(memory, "%s", shown), text, length};
  return file;
}

script_lookup script_look_up(arena *memory, const char *folder, const char *path) {
  script_lookup found = {arena_format(memory, "%s", path), MODULE_ABSENT};
  if (!folder) return found;
  const char *shown = arena_format(memory, "%s/%s", folder, path);
  char resolved[PATH_MAX];
  if (!realpath(shown, resolved)) return found;
  found.state = MODULE_OUTSIDE;
  if (!is_under(folder, resolved)) return found;
  found.file = read_source(memory, resolved, shown);
  found.state = found.file ? MODULE_READ : MODULE_UNREADABLE;
  return found;
}

static bool load_from_folder(lua_State *L, const char *name, const char *suffix) {
  session *s = session_of(L);
  arena *memory = &s->ctx->diag->memory; // Messages point into the text.
  script_lookup found = script_look_up(memory, s->options->folder, relative_path(s, name, suffix));
  if (s->options->report) VEC_PUSH(memory, s->options->report->lookups, found);
  if (s->options->monitor) s->options->monitor->after_lookup(s->options->monitor->user, &found);
  if (found.state == MODULE_ABSENT) return false;
  if (found.state == MODULE_OUTSIDE)
    script_error(L, "require", "`%s` is a link out of the script's folder", found.path);
  if (!found.file)
    script_error(L, "require", "`%s` is not a readable file of at most 16 MiB", found.path);
  load_text(L, found.file, add_source(s, (script_source){found.file, found.path}), "");
  return true;
}

static bool load_from_library(lua_State *L, const char *name) {
  session *s = session_of(L);
  const script_module *m = s->options->library;
  while (m && m->name && !str_equal(m->name, name)) m++;
  if (!m || !m->name) return false;
  if (s->options->report) s->options->report->uses_library = true;
  const char *chunk =
      add_source(s, (script_source){&m->source, relative_path(s, name, ".lua"), true});
  if (luaL_loadbufferx(L, m->bytecode, m->bytecode_size, chunk, "b") == LUA_OK) return true;
  lua_pop(L, 1); // There is none, or it is for another build of Lua.
  load_text(L, &m->source, chunk, "");
  return true;
}

static void load_module(lua_State *L, const char *name) {
  if (load_from_library(L, name) || load_from_folder(L, name, ".lua") ||
      load_from_folder(L, name, "/init.lua"))
    return;
  session *s = session_of(L);
  suggestion nearest = {.wanted = name};
  suggestion_offer(&nearest, "kiln");
  for (const script_module *m = s->options->library; m && m->name; m++)
    suggestion_offer(&nearest, m->name);
  script_error(L, "require", "there is no module `%s` in kiln's library or the script's folder%s",
               name, failure_hint(s, nearest.best));
}

// Its upvalue maps names to modules, and to `false` while they load.
static int base_require(lua_State *L) {
  size_t length;
  const char *name = luaL_checklstring(L, 1, &length);
  int loaded = lua_upvalueindex(1);
  lua_settop(L, 1);
  if (lua_getfield(L, loaded, name) != LUA_TNIL) {
    if (lua_toboolean(L, -1)) return 1;
    script_error(L, "require", "`%s` requires itself, directly or through other modules", name);
  }
  if (!is_module_name(name, length))
    script_error(L, "require",
                 "`%.*s` is no module name: `a.b` names the file a/b.lua in the script's folder, "
                 "and nothing outside that can be reached",
                 MAX_NAME_LENGTH, name);
  lua_pushcfunction(L, failure_handler);
  load_module(L, name);
  lua_pushboolean(L, false);
  lua_setfield(L, loaded, name);
  lua_pushvalue(L, 1);
  if (lua_pcall(L, 1, 1, -3) != LUA_OK) {
    lua_pushnil(L);
    lua_setfield(L, loaded, name);
    return lua_error(L);
  }
  if (!lua_toboolean(L, -1)) lua_pushboolean(L, true);
  lua_pushvalue(L, -1);
  lua_setfield(L, loaded, name);
  return 1;
}

void modules_open(lua_State *L) {
  lua_newtable(L);
  lua_insert(L, -2);
  lua_setfield(L, -2, "kiln");
  lua_pushcclosure(L, base_require, 1);
  lua_setglobal(L, "require");
}
