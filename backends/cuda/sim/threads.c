// threads.c: runs the threads of a launch, and makes them wait for each other.
// A warp runs until all its lanes wait for the block or have ended, so whatever a missing barrier
// allows does happen. All the threads that a barrier or a warp-wide instruction names must come to
// the same one. That is stricter than the hardware, which lets them end instead.
#include "backends/cuda/sim/gpu.h"

#include <stdio.h>
#include <stdlib.h>

static void give_way(sim_gpu *g) { fiber_yield(g->launch.running->fiber); }

// Faults

PRINTF_LIKE(5, 0)
static sim_error describe(sim_launch *l, int code, const sim_site *site, const sim_site *other,
                          const char *format, va_list arguments) {
  if (l->suspicion.code) return l->suspicion;
  sim_error error = {code, true, {l->kernel->line, site->line, other ? other->line : 0}};
  (void)snprintf(error.text, sizeof error.text, "%s (kernel %s, block %u, thread %u)",
                 arena_vformat(&l->memory, format, arguments), l->kernel->name, l->block,
                 l->thread->id);
  return error;
}

void sim_fault(sim_gpu *g, int code, const sim_site *site, const sim_site *other,
               const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g->error = describe(&g->launch, code, site, other, format, arguments);
  va_end(arguments);
  for (;;) give_way(g);
}

void sim_suspect(sim_gpu *g, const sim_site *site, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g->launch.suspicion = describe(&g->launch, CUDA_LAUNCH_FAILED, site, NULL, format, arguments);
  va_end(arguments);
}

// For the scheduler, which has no thread to stop.
PRINTF_LIKE(4, 5)
static void blame(sim_gpu *g, sim_thread *t, const sim_site *other, const char *format, ...) {
  g->launch.thread = t;
  va_list arguments;
  va_start(arguments, format);
  g->error = describe(&g->launch, CUDA_LAUNCH_FAILED, t->site, other, format, arguments);
  va_end(arguments);
}

static void report_divergence(sim_gpu *g, sim_thread *t, const sim_thread *absent) {
  const char *name = t->site->name;
  if (absent->state == THREAD_ENDED)
    blame(g, t, NULL, "divergent %s: thread %u has ended without it", name, absent->id);
  else if (absent->site == t->site)
    blame(g, t, NULL, "divergent %s: thread %u has the mask 0x%08x, not 0x%08x", name, absent->id,
          absent->mask, t->mask);
  else
    blame(g, t, absent->site, "divergent %s: thread %u waits at %s %s", name, absent->id,
          str_equal(name, absent->site->name) ? "another" : "a", absent->site->name);
}

// Workers

static void serve(void *user) {
  sim_gpu *g = user;
  for (;;) {
    g->launch.kernel->entry(g->launch.parameters);
    g->launch.thread->state = THREAD_ENDED;
    give_way(g);
  }
}

static sim_worker *take_worker(sim_gpu *g) {
  sim_worker *w = g->idle;
  if (w) {
    g->idle = w->next_idle;
    return w;
  }
  w = memory_allocate(1, sizeof *w + g->local_bytes);
  *w = (sim_worker){g->workers, NULL, fiber_create(g->stack_bytes, serve, g), (char *)(w + 1)};
  if (w->fiber) return g->workers = w;
  free(w);
  memory_exhausted();
}

void sim_release_workers(sim_gpu *g) {
  for (sim_worker *w = g->workers, *next; w; w = next) {
    next = w->next;
    fiber_destroy(w->fiber);
    free(w);
  }
  g->workers = g->idle = NULL;
}

static void fit_workers(sim_gpu *g, const sim_kernel *k) {
  if (k->stack_bytes <= g->stack_bytes && k->local_bytes <= g->local_bytes) return;
  sim_release_workers(g);
  if (k->stack_bytes > g->stack_bytes) g->stack_bytes = 2 * k->stack_bytes;
  if (k->local_bytes > g->local_bytes) g->local_bytes = 2 * k->local_bytes;
}

static void take_turn(sim_gpu *g, sim_thread *t) {
  if (!t->worker) {
    t->worker = take_worker(g);
    memset(t->worker->locals, 0xff, g->launch.kernel->local_bytes);
  }
  g->launch.thread = t;
  g->launch.running = t->worker;
  fiber_resume(t->worker->fiber);
  if (t->state != THREAD_ENDED) return;
  t->worker->next_idle = g->idle;
  g->idle = t->worker;
  t->worker = NULL;
}

// Waiting

void sim_wait_for_block(sim_gpu *g, const sim_site *site) {
  g->launch.thread->site = site;
  g->launch.thread->state = THREAD_WAITS_FOR_BLOCK;
  give_way(g);
}

static uint32_t lanes_at(const sim_thread *lanes, const sim_thread *t) {
  uint32_t present = 0;
  for (unsigned i = 0; i < WARP; i++)
    present |= (uint32_t)(lanes[i].state == THREAD_WAITS_FOR_WARP && lanes[i].site == t->site &&
                          lanes[i].mask == t->mask)
               << i;
  return present;
}

void sim_wait_for_warp(sim_gpu *g, const sim_site *site, uint64_t *registers, uint64_t trip,
                       uint32_t mask, sim_collective *collective) {
  sim_thread *t = g->launch.thread, *lanes = t - t->id % WARP;
  if (!(mask >> t->id % WARP & 1))
    sim_fault(g, CUDA_LAUNCH_FAILED, site, NULL, "the mask 0x%08x of a %s leaves out its own lane",
              mask, site->name);
  t->state = THREAD_WAITS_FOR_WARP;
  t->site = site, t->registers = registers, t->trip = trip, t->mask = mask;
  give_way(g);
  if (!t->leads) return;
  t->leads = false;
  collective(g, site, lanes, t->mask);
  g->launch.thread = t;
}

// A lane that `t` waits for in vain, or NULL.
static const sim_thread *absent_lane(const sim_launch *l, const sim_thread *lanes,
                                     const sim_thread *t, uint32_t present) {
  for (uint32_t rest = t->mask & ~present; rest; rest &= rest - 1) {
    const sim_thread *other = &lanes[__builtin_ctz(rest)];
    if (other->id < l->thread_count && !(other->state == THREAD_ENDED && l->is_excused))
      return other;
  }
  return NULL;
}

// No lane can run. Wakes those that have all they wait for; the first of each set runs first.
static bool wake_lanes(sim_gpu *g, sim_thread *lanes) {
  sim_thread *stuck = NULL;
  const sim_thread *missed = NULL;
  bool woke = false;
  for (sim_thread *t = lanes; t < lanes + WARP; t++) {
    if (t->state != THREAD_WAITS_FOR_WARP) continue;
    uint32_t present = lanes_at(lanes, t);
    const sim_thread *absent = absent_lane(&g->launch, lanes, t, present);
    if (absent) {
      if (!stuck) stuck = t, missed = absent;
      continue;
    }
    for (uint32_t rest = present; rest; rest &= rest - 1)
      lanes[__builtin_ctz(rest)].state = THREAD_READY;
    t->mask = present;
    woke = t->leads = true;
  }
  if (stuck && !woke) report_divergence(g, stuck, missed);
  return woke;
}

static void run_warp(sim_gpu *g, sim_thread *lanes) {
  do {
    for (sim_thread *t = lanes; t < lanes + WARP; t++) {
      if (t->state != THREAD_READY) continue;
      take_turn(g, t);
      if (g->error.code) return;
    }
    if (g->launch.counters) sim_count_round(&g->launch);
  } while (wake_lanes(g, lanes));
}

// Every thread waits for the block or has ended. False if none is left, or they disagree.
static bool wake_block(sim_gpu *g) {
  sim_launch *l = &g->launch;
  sim_thread *first = l->threads, *end = first + l->thread_count;
  while (first < end && first->state == THREAD_ENDED) first++;
  if (first == end) return false;
  for (sim_thread *t = l->threads; t < end; t++) {
    if (t->state == THREAD_ENDED ? !l->is_excused : t->site != first->site) {
      report_divergence(g, first, t);
      return false;
    }
    if (t->state != THREAD_ENDED) t->state = THREAD_READY;
  }
  sim_order_block(l);
  return true;
}

// Launches

static void run_block(sim_gpu *g) {
  sim_launch *l = &g->launch;
  sim_order_new_block(l);
  for (sim_thread *t = l->threads; t < l->threads + l->thread_count; t++) {
    t->state = THREAD_READY;
    t->copies.count = 0;
  }
  do {
    for (uint32_t first = 0; first < l->thread_count && !g->error.code; first += WARP)
      run_warp(g, l->threads + first);
    if (!g->error.code && l->suspicion.code) g->error = l->suspicion;
  } while (!g->error.code && wake_block(g));
}

void sim_run(sim_gpu *g) {
  sim_launch *l = &g->launch;
  fit_workers(g, l->kernel);
  uint32_t warps = (l->thread_count + WARP - 1) / WARP;
  l->threads = ARENA_ARRAY(&l->memory, sim_thread, warps * WARP);
  for (uint32_t i = 0; i < warps * WARP; i++) l->threads[i] = (sim_thread){i, THREAD_ENDED};
  l->clock.warps = ARENA_ARRAY(&l->memory, sim_warp_clock, warps);
  l->shared = ARENA_ARRAY(&l->memory, char, l->shared_bytes);
  l->shared_shadow.bytes = l->shared_bytes;
  for (; l->block < l->blocks && !g->error.code; l->block++) run_block(g);
}

void sim_end_run(sim_gpu *g) {
  if (g->error.code) sim_release_workers(g); // Some are in the middle of a thread.
  sim_forget_launch(&g->memory);
  free(g->launch.shared_shadow.at);
  arena_destroy(&g->launch.memory);
  g->launch = (sim_launch){0};
}
