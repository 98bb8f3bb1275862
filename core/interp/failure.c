// failure.c: turns refusals and errors into Lua error values, and those back into diagnostics.
// A refusal travels as a `kiln.Refusal`. An error travels as the string or other value that Lua
// programmers expect, and the session remembers which failure the last such value stood for, so
// that its place and notes survive being caught and raised again.
#include "core/interp/session.h"

#include <stdlib.h>

#define REFUSAL "kiln.Refusal"

enum { MAX_LEVELS = 64 };    // How far up the stack a chain is looked for.
enum { ERROR_WORK = 20000 }; // An error may have compared a misspelt name with all that exist.

typedef struct {
  uint64_t serial;
  const failure *failure;
} refusal;

// The registry keeps the last error value under this key, which is there from the start, so that
// reading and writing it never allocates.
static const char last_value_key;

static const script_source *source_labelled(const session *s, const char *label, size_t length) {
  for (size_t i = s->sources.count; i-- > 0;) {
    const script_source *source = &s->sources.at[i];
    if (strncmp(source->label, label, length) == 0 && !source->label[length]) return source;
  }
  return NULL;
}

const script_source *failure_source_of(const session *s, const lua_Debug *frame) {
  if (frame->currentline <= 0) return NULL;
  return source_labelled(s, frame->short_src, strlen(frame->short_src));
}

static bool same_line(location a, location b) { return a.file == b.file && a.line == b.line; }

static void chain_add(call_chain *chain, location where) {
  for (size_t i = 0; i < chain->count; i++)
    if (same_line(chain->at[i], where)) return;
  if (chain->count < MAX_FRAMES) chain->at[chain->count++] = where;
}

// Starts at `start` if it is given, and leaves out the frames inside it if it is on the stack.
static call_chain chain_from(session *s, const location *start) {
  call_chain chain = {0};
  if (start) chain_add(&chain, *start);
  lua_Debug frame;
  for (int level = 0; level < MAX_LEVELS && lua_getstack(s->running, level, &frame); level++) {
    lua_getinfo(s->running, "Sl", &frame);
    const script_source *source = failure_source_of(s, &frame);
    if (!source) continue;
    location where = {source->file, (uint32_t)frame.currentline};
    if (start && same_line(where, *start)) chain.count = 1;
    if (!chain.count || !source->in_library) chain_add(&chain, where);
  }
  if (!chain.count) chain_add(&chain, s->last_seen);
  return chain;
}

call_chain failure_call_chain(session *s) { return chain_from(s, NULL); }

failure *failure_create(session *s, kiln_status status, const char *transform, const char *format,
                        ...) {
  failure *f = ARENA_NEW(&s->memory, failure);
  va_list arguments;
  va_start(arguments, format);
  *f = (failure){status, transform, arena_vformat(&s->memory, format, arguments),
                 failure_call_chain(s)};
  va_end(arguments);
  return f;
}

void failure_add_note(session *s, failure *f, const location *where, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  diagnostic note = {DIAG_NOTE, where ? *where : (location){0},
                     arena_vformat(&s->memory, format, arguments)};
  va_end(arguments);
  VEC_PUSH(&s->memory, f->notes, note);
}

failure *failure_from_diagnostics(session *s, kiln_status status, const char *transform,
                                  size_t count) {
  diag_engine *diag = s->ctx->diag;
  size_t first = diag_find_error(diag, count);
  if (first == diag_count(diag))
    return failure_create(s, KILN_BUG, transform, "it failed without saying why");

  const diagnostic *error = &diag->messages.at[first];
  failure *f = failure_create(s, status, transform, "%s", error->message);
  if (error->where.file) failure_add_note(s, f, &error->where, "this is the op");
  for (size_t i = first + 1; i < diag_count(diag); i++)
    failure_add_note(s, f, &diag->messages.at[i].where, "%s", diag->messages.at[i].message);
  diag_truncate(diag, count);
  return f;
}

const char *failure_hint(session *s, const char *name) {
  return name ? arena_format(&s->memory, "; did you mean `%s`?", name) : "";
}

const char *failure_label(const session *s, const source_file *file) {
  for (size_t i = 0; i < s->sources.count; i++)
    if (s->sources.at[i].file == file) return s->sources.at[i].label;
  return file->name;
}

const char *failure_text(session *s, const failure *f) {
  location where = f->chain.at[0];
  return arena_format(&s->memory, "%s:%" PRIu32 ": %s%s%s", failure_label(s, where.file),
                      where.line, f->transform ? f->transform : "", f->transform ? ": " : "",
                      f->message);
}

void failure_report(const failure *f, diag_engine *diag) {
  // A script's own refusal reads as the script wrote it.
  bool named = f->transform && !str_equal(f->transform, "refuse");
  diag_report(diag, DIAG_ERROR, &f->chain.at[0], "%s%s%s", named ? f->transform : "",
              named ? ": " : "", f->message);
  for (size_t i = 0; i < f->notes.count; i++)
    diag_note(diag, &f->notes.at[i].where, "%s", f->notes.at[i].message);
  for (size_t i = 1; i < f->chain.count; i++) diag_note(diag, &f->chain.at[i], "called from here");
}

void failure_halt(session *s, const failure *f) {
  if (!s->halt) s->halt = f;
}

// Notes that the value on top of the stack stands for `f`.
static void remember(lua_State *L, const failure *f) {
  session_of(L)->last_failure = f;
  if (lua_isnil(L, -1))
    lua_pushboolean(L, false);
  else
    lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &last_value_key);
}

void failure_raise(lua_State *L, const failure *f) {
  session *s = session_of(L);
  if (f->status == KILN_BUG) failure_halt(s, f);
  if (f->status == KILN_INVALID && f != s->last_failure) s->budget.work_left -= ERROR_WORK;
  if (s->halt && budget_is_spent(s)) f = s->halt;
  luaL_checkstack(L, 3, NULL);
  if (f == s->last_failure && !s->halt) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &last_value_key); // A callback's error keeps its value.
  } else if (f->status == KILN_REFUSED) {
    refusal *value = lua_newuserdatauv(L, sizeof *value, 0);
    *value = (refusal){s->serial, f};
    luaL_setmetatable(L, REFUSAL);
  } else {
    lua_pushstring(L, s->halt ? f->message : failure_text(s, f));
  }
  remember(L, f);
  lua_error(L);
  __builtin_unreachable();
}

// The failure that the value on top of the stack is known to stand for, or NULL.
static const failure *recognize(lua_State *L) {
  const refusal *value = luaL_testudata(L, -1, REFUSAL);
  if (value) return value->failure;
  lua_rawgetp(L, LUA_REGISTRYINDEX, &last_value_key);
  bool same = lua_rawequal(L, -1, -2) || (lua_isnil(L, -2) && !lua_toboolean(L, -1));
  lua_pop(L, 1);
  return same ? session_of(L)->last_failure : NULL;
}

// Code that is pasted from `-e` into a file lacks the names that `-e` provides.
static void note_missing_name(session *s, failure *f) {
  if (strstr(f->message, "nil value (global 'kiln')"))
    failure_add_note(s, f, NULL, "a script starts with `local kiln = require \"kiln\"`");
  if (strstr(f->message, "nil value (global 'func')") ||
      strstr(f->message, "nil value (global 'target')"))
    failure_add_note(s, f, NULL, "a script's steps go in `return function(func, target) ... end`");
}

// Lua starts its messages with `label:line: `.
static failure *failure_from_text(session *s, const char *text) {
  for (const char *colon = strchr(text, ':'); colon && colon < text + LABEL_SIZE;
       colon = strchr(colon + 1, ':')) {
    const script_source *source = source_labelled(s, text, (size_t)(colon - text));
    char *end;
    unsigned long line = strtoul(colon + 1, &end, 10);
    if (!source || !line || line > UINT32_MAX || strncmp(end, ": ", 2) != 0) continue;
    failure *f = failure_create(s, KILN_INVALID, NULL, "%s", end + 2);
    f->chain = chain_from(s, &(location){source->file, (uint32_t)line});
    note_missing_name(s, f);
    return f;
  }
  return failure_create(s, KILN_INVALID, NULL, "%s", text);
}

static int describe_value(lua_State *L) {
  bool speaks = lua_isstring(L, 1) || luaL_getmetafield(L, 1, "__tostring") != LUA_TNIL;
  if (speaks)
    sandbox_to_string(L, 1, NULL);
  else
    lua_pushfstring(L, "the script raised a %s value as an error", luaL_typename(L, 1));
  return 1;
}

// Whether the script is raising the value anew. One that names no place, such as "assertion
// failed!", may then equal an earlier error by chance.
static bool is_raised_anew(lua_State *L, const failure *earlier) {
  const session *s = session_of(L);
  lua_Debug frame;
  if (earlier->status == KILN_REFUSED || !lua_getstack(L, 1, &frame)) return false;
  lua_getinfo(L, "f", &frame);
  lua_CFunction raiser = lua_tocfunction(L, -1);
  lua_pop(L, 1);
  if (raiser != s->stock_error && raiser != s->stock_assert) return false;
  const char *label = failure_label(s, earlier->chain.at[0].file);
  return lua_type(L, 1) != LUA_TSTRING || strncmp(lua_tostring(L, 1), label, strlen(label)) != 0;
}

int failure_handler(lua_State *L) {
  session *s = session_of(L);
  // After a halt the hook is switched off here, so no code of the script's may run.
  if (s->halt) return 1;
  const failure *known = recognize(L);
  if (known && !is_raised_anew(L, known)) return 1;
  lua_pushcfunction(L, describe_value);
  lua_pushvalue(L, 1);
  bool described = lua_pcall(L, 1, 1, 0) == LUA_OK;
  const char *text = described                       ? lua_tostring(L, -1)
                     : lua_type(L, 1) == LUA_TSTRING ? lua_tostring(L, 1)
                                                     : "an error whose `__tostring` fails";
  const failure *f = failure_from_text(s, text);
  lua_settop(L, 1);
  remember(L, f);
  return 1;
}

const failure *failure_caught(lua_State *L, int lua_status) {
  session *s = session_of(L);
  s->budget.denied |= lua_status == LUA_ERRMEM;
  if (budget_is_spent(s)) return s->halt;
  const failure *known = recognize(L);
  if (known) return known;
  return failure_from_text(s, lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "an error");
}

static const failure *check_refusal(lua_State *L) {
  return ((refusal *)luaL_checkudata(L, 1, REFUSAL))->failure;
}

static int refusal_index(lua_State *L) {
  const failure *f = check_refusal(L);
  const char *key = luaL_checkstring(L, 2);
  if (str_equal(key, "message"))
    lua_pushstring(L, f->message);
  else if (str_equal(key, "transform"))
    lua_pushstring(L, f->transform);
  else if (str_equal(key, "line"))
    lua_pushinteger(L, f->chain.at[0].line);
  else if (str_equal(key, "file"))
    lua_pushstring(L, failure_label(session_of(L), f->chain.at[0].file));
  else
    script_error(L, NULL,
                 "a refusal has no field `%s`: it has `message`, `transform`, `line` and `file`, "
                 "and `tostring` gives its text",
                 key);
  return 1;
}

static int refusal_to_string(lua_State *L) {
  lua_pushstring(L, failure_text(session_of(L), check_refusal(L)));
  return 1;
}

static int refusal_concat(lua_State *L) {
  sandbox_to_string(L, 1, NULL);
  sandbox_to_string(L, 2, NULL);
  lua_concat(L, 2);
  return 1;
}

void failure_open(lua_State *L) {
  static const luaL_Reg methods[] = {{"__index", refusal_index},
                                     {"__tostring", refusal_to_string},
                                     {"__concat", refusal_concat},
                                     {0}};
  sandbox_define_class(L, REFUSAL, methods, 0);
  lua_pushboolean(L, true);
  remember(L, NULL);
  lua_getglobal(L, "error");
  lua_getglobal(L, "assert");
  session_of(L)->stock_error = lua_tocfunction(L, -2);
  session_of(L)->stock_assert = lua_tocfunction(L, -1);
  lua_pop(L, 3);
}
