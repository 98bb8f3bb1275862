// budget.c: counts a script's instructions and memory, and stops it when either is spent.
// Work is counted, not timed, so that a script that fits on one machine fits on all. A limit on
// processor time, far above what the work allows, catches what cannot be counted, such as comparing
// huge strings or joining floats with `..`. Once the session is halted the hook raises an error in
// front of every instruction, so catching one gains nothing. Garbage is collected only here, when
// the heap has doubled.
#include "core/interp/session.h"

#include <stdlib.h>
#include <time.h>

enum {
  HOOK_INTERVAL = 250,
  BASE_WORK = 100000000,
  WORK_PER_OP = 50000,
  BYTES_PER_WORK = 16,
  NEW_BLOCK_WORK = 4,
  COLLECTED_BYTES_PER_WORK = 64,
  BASE_SECONDS = 10,
  OPS_PER_SECOND = 200,
  MIB = 1 << 20,
  FIRST_COLLECTION = 4 * MIB,
  HEAP_LIMIT = 128 * MIB,   // On what survives a collection.
  HEAP_CEILING = 512 * MIB, // On the heap at any moment.
  OUTSIDE_LIMIT = 512 * MIB,
  OUTSIDE_BYTES_PER_OP = 64 * 1024,
};

#define METATABLES "kiln.metatables" // In the registry: the set of those that the script has used.

// In front of each block of the Lua heap.
typedef union {
  uint64_t serial;
  max_align_t alignment;
} block_header;

static double seconds(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static size_t outside_bytes(const session *s) {
  return s->ctx->memory->reserved + s->ctx->diag->memory.reserved + s->memory.reserved +
         s->tracker.memory.reserved;
}

void budget_start(session *s) {
  size_t ops = 0;
  IR_WALK (op, s->func) ops++;
  double allowed = BASE_SECONDS + (double)ops / OPS_PER_SECOND;
  s->budget = (budget){
      .work_left = BASE_WORK + (int64_t)ops * WORK_PER_OP,
      .outside_limit = outside_bytes(s) + OUTSIDE_LIMIT + ops * OUTSIDE_BYTES_PER_OP,
      .wall_deadline = seconds(CLOCK_MONOTONIC) + allowed,
      .cpu_deadline = seconds(CLOCK_THREAD_CPUTIME_ID) + allowed,
  };
}

double budget_pause(void) { return seconds(CLOCK_THREAD_CPUTIME_ID); }

void budget_resume(session *s, double paused_at) {
  s->budget.cpu_deadline += seconds(CLOCK_THREAD_CPUTIME_ID) - paused_at;
}

// The wall clock is cheap to read, and never behind the processor's.
static bool is_out_of_time(budget *b) {
  double now = seconds(CLOCK_MONOTONIC);
  if (now < b->wall_deadline) return false;
  double left = b->cpu_deadline - seconds(CLOCK_THREAD_CPUTIME_ID);
  b->wall_deadline = now + left;
  return left <= 0;
}

static void on_count(lua_State *L, lua_Debug *event);

static void run_hook_every(lua_State *L, int instructions) {
  lua_sethook(L, on_count, LUA_MASKCOUNT, instructions);
}

static void spend(session *s, const char *what) {
  if (!s->halt)
    failure_halt(s, failure_create(s, KILN_INVALID, NULL, "the script spent its budget %s", what));
}

bool budget_is_spent(session *s) {
  if (s->budget.denied) spend(s, "of memory");
  if (s->budget.work_left < 0) spend(s, "of instructions; does it loop forever?");
  if (outside_bytes(s) > s->budget.outside_limit) spend(s, "of memory for IR and handles");
  if (is_out_of_time(&s->budget)) spend(s, "of time; does it loop forever?");
  if (s->halt) run_hook_every(s->running, 1);
  return s->halt != NULL;
}

static void raise_if_spent(lua_State *L) {
  if (budget_is_spent(session_of(L))) failure_raise(L, session_of(L)->halt);
}

void budget_watch_metatable(lua_State *L, int index) {
  index = lua_absindex(L, index);
  sandbox_push_weak_table(L, METATABLES);
  lua_pushvalue(L, index);
  lua_pushboolean(L, true);
  lua_rawset(L, -3);
  lua_pop(L, 1);
}

// A table becomes weak whenever its metatable gains `__mode`, but only a collection would show it.
static bool has_weak_table(lua_State *L) {
  bool found = false;
  sandbox_push_weak_table(L, METATABLES);
  for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 2)) {
    lua_pushliteral(L, "__mode");
    found |= lua_rawget(L, -3) != LUA_TNIL;
  }
  lua_pop(L, 1);
  return found;
}

void budget_collect(lua_State *L) {
  session *s = session_of(L);
  budget *b = &s->budget;
  s->last_seen = failure_call_chain(s).at[0];
  luaL_checkstack(L, 8, NULL);
  if (has_weak_table(L))
    failure_halt(s, failure_create(s, KILN_INVALID, NULL,
                                   "a metatable has gained `__mode`; scripts have no weak tables"));
  raise_if_spent(L);
  b->work_left -= (int64_t)(b->heap_bytes / COLLECTED_BYTES_PER_WORK);
  lua_gc(L, LUA_GCCOLLECT);
  b->collect_at = b->heap_bytes * 2 + FIRST_COLLECTION;
  b->denied |= b->heap_bytes > HEAP_LIMIT;
  raise_if_spent(L);
}

void budget_charge(lua_State *L, uint64_t work) {
  session *s = session_of(L);
  budget *b = &s->budget;
  b->work_left = work > (uint64_t)max_i64(b->work_left, 0) ? -1 : b->work_left - (int64_t)work;
  if (b->work_left < 0 || b->denied || s->halt) raise_if_spent(L);
  if (b->heap_bytes > b->collect_at) budget_collect(L);
}

void budget_reserve(lua_State *L, double bytes) {
  session_of(L)->budget.denied |= bytes > HEAP_LIMIT;
  budget_charge(L, 0);
}

static void on_count(lua_State *L, lua_Debug *event) {
  (void)event;
  budget_charge(L, (uint64_t)lua_gethookcount(L));
  raise_if_spent(L);
  if (lua_gethookcount(L) != HOOK_INTERVAL) run_hook_every(L, HOOK_INTERVAL);
}

// For a new block, Lua passes the type of the object in place of `old_size`.
static void *allocate(void *user, void *block, size_t old_size, size_t new_size) {
  session *s = user;
  budget *b = &s->budget;
  block_header *header = block ? (block_header *)block - 1 : NULL;
  size_t had = block ? old_size : 0;
  if (new_size == 0) {
    b->heap_bytes -= had;
    free(header);
    return NULL;
  }
  bool fits =
      new_size <= had || (new_size < HEAP_CEILING && b->heap_bytes + new_size < HEAP_CEILING);
  // If the system refuses, the script is not to blame, and no one may take it for a script's error.
  header = fits ? memory_resize(header, 1, sizeof *header + new_size) : NULL;
  b->denied |= !header;
  if (header) {
    b->heap_bytes += new_size - had;
    if (new_size > had) b->work_left -= (int64_t)((new_size - had) / BYTES_PER_WORK);
    if (!block) b->work_left -= NEW_BLOCK_WORK;
    if (!block) header->serial = old_size > LUA_TSTRING ? ++s->serial : 0;
  }
  // Raising an error or collecting is not allowed here, so have the hook run at once.
  if (s->running && (b->denied || b->heap_bytes > b->collect_at) &&
      lua_gethookcount(s->running) != 1) {
    b->work_left -= HOOK_INTERVAL; // Lua forgets how far it had counted.
    run_hook_every(s->running, 1);
  }
  return header ? header + 1 : NULL;
}

// Tables and closures start their blocks, and a thread's extra space starts its block. A userdata
// does not, so each that a script can reach opens with its serial.
uint64_t budget_serial(lua_State *L, int index) {
  const block_header *block = lua_topointer(L, index);
  if (lua_isuserdata(L, index)) return *(const uint64_t *)lua_touserdata(L, index);
  if (lua_isthread(L, index)) block = lua_getextraspace(lua_tothread(L, index));
  if (lua_iscfunction(L, index)) {
    if (!lua_getupvalue(L, index, 1)) return 0;
    lua_pop(L, 1);
  }
  return block[-1].serial;
}

lua_State *budget_new_state(session *s) {
  s->running = NULL;
  s->budget.collect_at = FIRST_COLLECTION;
  lua_State *L = lua_newstate(allocate, s);
  if (!L) return NULL;
  lua_gc(L, LUA_GCSTOP);
  run_hook_every(L, HOOK_INTERVAL);
  return s->running = L;
}
