// session.h: one run of a script, and what the files of the interpreter offer each other.
// Private to core/interp. A function that takes a `lua_State` may raise a Lua error unless it says
// otherwise, so its caller holds no heap memory, no arena mark and no half-done rewrite.
#pragma once

#include "core/interp/step.h"
#include "core/interp/viewer.h"

#include <lauxlib.h>
#include <lua.h>

enum { LABEL_SIZE = LUA_IDSIZE, MAX_FRAMES = 5 };
// In instructions that take about as long.
enum { FLOAT_TEXT_WORK = 50, COMPILED_BYTE_WORK = 4 };

// A file that has been loaded, and the name that Lua's own messages give it.
typedef struct {
  const source_file *file;
  const char *label;
  bool in_library;
} script_source;

// The innermost line of script, then the lines of the user's own files that led there.
typedef struct {
  location at[MAX_FRAMES];
  size_t count;
} call_chain;

// Why a call or the whole script failed. It lives as long as the session.
typedef struct {
  kiln_status status;
  const char *transform; // Or NULL.
  const char *message;
  call_chain chain;
  VEC(diagnostic) notes;
} failure;

typedef struct {
  int64_t work_left;
  size_t heap_bytes, collect_at; // Of the Lua state.
  size_t outside_limit;          // On the IR and everything else that steps leave behind.
  double wall_deadline, cpu_deadline;
  bool denied; // An allocation has been refused.
} budget;

typedef struct {
  const script_options *options;
  rewriter *rw;
  ir_context *ctx;
  ir_op *func;
  arena memory;
  tracker tracker;
  step_log log;
  log_origin func_origin;
  budget budget;
  VEC(script_source) sources;
  lua_State *running; // The main thread, or the coroutine that runs.
  uint64_t serial;    // Counts the Lua objects made so far.
  location last_seen; // Stands in when the stack holds no line of script.
  // Set when a budget is spent or kiln meets a bug of its own; or, with the status KILN_OK, when
  // the last step is done. No instruction runs afterwards.
  const failure *halt;
  const failure *last_failure; // Goes with the error value that was last raised or seen.
  lua_CFunction stock_error, stock_assert;
  // Callbacks that are running, and that have run. No step starts while one runs.
  size_t open_callbacks, callback_count;
  bool building;                   // The innermost of them was given a builder.
  const failure *callback_failure; // Until the entry that made the call has returned.
  bool in_step;
  bool is_loaded; // The script's main chunk has returned.
  size_t steps;   // That have ended, counted as the step log does.
  byte_map asks;  // The set of those in the report.
} session;

// Never raises.
static inline session *session_of(lua_State *L) {
  void *s;
  lua_getallocf(L, &s);
  return s;
}

// budget.c

// Starts the budgets, which grow with the function. All states of a session share them.
void budget_start(session *s);
// A state whose instructions and memory are counted, or NULL.
lua_State *budget_new_state(session *s);
// Pays for work done in C, in units of about one instruction.
void budget_charge(lua_State *L, uint64_t work);
// Halts the session if a budget is spent, and returns whether it is halted. Never raises.
bool budget_is_spent(session *s);
// Halts unless the script may allocate this much.
void budget_reserve(lua_State *L, double bytes);
void budget_collect(lua_State *L);
// Halts if the table at `index` has `__mode` when garbage is next collected.
void budget_watch_metatable(lua_State *L, int index);
// The time that the host takes between these two is not the script's.
double budget_pause(void);
void budget_resume(session *s, double paused_at);
// Where a table, closure, coroutine or userdata of ours comes in order of creation. 0 for a C
// function without upvalues, which is no object. Never raises.
uint64_t budget_serial(lua_State *L, int index);

// failure.c

// Call once the sandbox is open.
void failure_open(lua_State *L);
// None of these five raises.
// The file that a frame runs, or NULL. Needs `lua_getinfo`'s "Sl".
const script_source *failure_source_of(const session *s, const lua_Debug *frame);
call_chain failure_call_chain(session *s);
failure *failure_create(session *s, kiln_status status, const char *transform, const char *format,
                        ...) PRINTF_LIKE(4, 5);
void failure_add_note(session *s, failure *f, const location *where, const char *format, ...)
    PRINTF_LIKE(4, 5);
// Takes over the messages that an entry reported after the first `count`.
failure *failure_from_diagnostics(session *s, kiln_status status, const char *transform,
                                  size_t count);
// Makes `f` the end of the session, unless it has one. Never raises.
void failure_halt(session *s, const failure *f);
// Raises a refusal as a `kiln.Refusal`, and an error as a string.
_Noreturn void failure_raise(lua_State *L, const failure *f);
#define script_error(L, name, ...)                                                                 \
  failure_raise((L), failure_create(session_of(L), KILN_INVALID, (name), __VA_ARGS__))
// The message handler of every protected call: notes where the error arose, and leaves it as it is.
int failure_handler(lua_State *L);
// What the error value on top of the stack stands for, after a protected call. Never raises.
const failure *failure_caught(lua_State *L, int lua_status);
const char *failure_label(const session *s, const source_file *file);
// "schedule.lua:7: tile: reason"
const char *failure_text(session *s, const failure *f);
void failure_report(const failure *f, diag_engine *diag);
// "; did you mean `name`?", or nothing for NULL.
const char *failure_hint(session *s, const char *name);

// sandbox.c, order.c, pattern.c and modules.c

void sandbox_open(lua_State *L);
// Pushes what `tostring` gives, which is never an address.
const char *sandbox_to_string(lua_State *L, int index, size_t *length);
// Pushes the registry's table `name`, whose keys are weak. Scripts cannot reach it.
void sandbox_push_weak_table(lua_State *L, const char *name);
// Registers a metatable that scripts can neither read nor replace. Pops the methods' upvalues.
void sandbox_define_class(lua_State *L, const char *name, const luaL_Reg *methods, int upvalues);
// Adds `pairs`, `next` and `table.sort`, and the functions that match patterns.
void order_open(lua_State *L);
void pattern_open(lua_State *L);
// Adds `require`. Pops the table that is the module `kiln`.
void modules_open(lua_State *L);
// Pushes the script's main chunk. For `-e`, its arguments are `kiln`, `func` and `target`.
void modules_load_script(lua_State *L);

// object.c

// A handle, value handle, matcher or builder, as the userdata that a script holds.
typedef struct {
  uint64_t serial;
  datum_kind kind;
  log_origin origin;
  union {
    tracked_handle handle;
    ir_values values;
    datum fixed; // A matcher or builder.
  };
} script_object;

// Pops three tables that map the names of methods to functions: those of builders, which are on
// top, of value handles and of handles.
void object_open(lua_State *L);
void object_push(lua_State *L, datum held, log_origin origin);
// NULL if the value is none. Never raises.
script_object *object_at(lua_State *L, int index);
// What it holds now, copied to scratch memory.
datum object_read(session *s, script_object *object);
// Pushes a list with a new handle for each op or value.
void object_push_items(lua_State *L, script_object *object);

// convert.c

// An object among the arguments of a call, and the datum that it became.
typedef struct {
  script_object *object;
  datum *read;
} object_use;

typedef struct {
  const char *name;        // Of the call, for errors.
  VEC(object_use) objects; // Depth first, items before fields.
} conversion;

// The values from `first` to the top of the stack, in scratch memory.
datums convert_from_lua(lua_State *L, int first, conversion *c);
bool convert_has_objects(datum d);
// Pushes the results of the line that `origin` names.
void convert_to_lua(lua_State *L, datums results, log_origin origin);

// scene.c

// Around a step, for the options' viewer; NULL without one. Neither raises.
typedef struct open_scene open_scene;
open_scene *scene_open(lua_State *L, const conversion *arguments);
void scene_close(open_scene *o, const script_step *logged, datums results, log_origin origin);

// binding.c, builtins.c and params.c

// Makes the methods of handles, and pushes the module `kiln` with the registry's functions.
void binding_open(lua_State *L);
// Calls the function entry `name` on all that is on the stack, as a `lua_CFunction` does.
int binding_call_function(lua_State *L, const char *name);
// The entry that the function at `index` calls, or NULL. Never raises.
const registry_entry *binding_entry_at(lua_State *L, int index);
// The key of the table at `index` that is nearest to a misspelt one, or NULL.
const char *binding_nearest_key(lua_State *L, int index, const char *name);
// Raises the error for a key that the table on top of the stack lacks, with the nearest it has.
_Noreturn void binding_no_such_name(lua_State *L, const char *what, const char *name);
// Adds `try`, `param` and the rest to the table on top of the stack.
void builtins_open(lua_State *L);
// `kiln.param`
int params_ask(lua_State *L);

// The length of the list at `index`, or 0 if there is none. Never raises.
static inline lua_Integer raw_list_length(lua_State *L, int index) {
  return lua_istable(L, index) ? (lua_Integer)lua_rawlen(L, index) : 0;
}

static inline bool value_is_float(lua_State *L, int index) {
  return lua_type(L, index) == LUA_TNUMBER && !lua_isinteger(L, index);
}
