// races.c: finds accesses to the same bytes that no barrier orders, whichever ran first here.
// Each grain of memory remembers its last write, and two of the reads since: the last, and the one
// that it would take the widest barrier to order. If any read races with a later write, one of
// those two does, unless barriers of parts of a warp are involved. Atomics count as reads that
// conflict with plain ones. A shuffle orders nothing, as in PTX.
#include "backends/cuda/sim/gpu.h"

#include <stdlib.h>

#define IN_FLIGHT ((UINT64_C(1) << 34) - 1) // The time of a copy that has not landed.

// Barriers

void sim_order_new_block(sim_launch *l) {
  sim_clock *c = &l->clock;
  c->block_start = c->block_barrier = ++c->now;
  VEC_PUSH(&l->memory, c->block_starts, c->now);
  const sim_shadow *shadow = &l->shared_shadow;
  if (l->shared_bytes) memset(l->shared, 0xff, l->shared_bytes);
  if (shadow->at) memset(shadow->at, 0, (shadow->bytes >> shadow->shift) * sizeof *shadow->at);
}

void sim_order_block(sim_launch *l) { l->clock.block_barrier = ++l->clock.now; }

void sim_order_lanes(sim_launch *l, uint32_t warp, uint32_t mask) {
  sim_warp_clock *c = &l->clock.warps[warp];
  uint64_t now = ++l->clock.now, known[WARP] = {0};
  if (mask == UINT32_MAX) {
    c->all = now;
    return;
  }
  for (uint32_t rest = mask; rest; rest &= rest - 1)
    for (unsigned i = 0; i < WARP; i++) {
      uint64_t time = mask >> i & 1 ? now : c->lanes[__builtin_ctz(rest)][i];
      if (time > known[i]) known[i] = time;
    }
  for (uint32_t rest = mask; rest; rest &= rest - 1)
    memcpy(c->lanes[__builtin_ctz(rest)], known, sizeof known);
}

// How far an earlier access is from being ordered before what the current thread does now.
typedef enum { ORDERED, OTHER_LANE, OTHER_WARP, OTHER_BLOCK, NOT_LANDED } distance;

static inline distance distance_to(const sim_launch *l, sim_mark earlier) {
  const sim_clock *c = &l->clock;
  uint64_t time = earlier.time;
  uint32_t own = l->thread->id, other = earlier.thread;
  if (time < c->block_barrier) return time && time < c->block_start ? OTHER_BLOCK : ORDERED;
  if (time == IN_FLIGHT) return NOT_LANDED;
  if (own == other) return ORDERED;
  if (own / WARP != other / WARP) return OTHER_WARP;
  const sim_warp_clock *warp = &c->warps[own / WARP];
  return time < warp->all || time < warp->lanes[own % WARP][other % WARP] ? ORDERED : OTHER_LANE;
}

// Accesses

static const sim_site *site_of(const sim_launch *l, sim_mark mark) {
  return l->kernel->sites.at[mark.site];
}

__attribute__((cold)) static void report_race(sim_gpu *g, const sim_site *site,
                                              cuda_address address, sim_mark earlier) {
  sim_launch *l = &g->launch;
  if (l->is_excused) return;
  if (sim_space_of(address) == SPACE_SHARED) l->suspicion.code = CUDA_OK;
  const sim_site *other = site_of(l, earlier);
  const char *access = sim_describe_access(g, site, address);
  unsigned thread = earlier.thread;
  distance apart = distance_to(l, earlier);
  if (apart == NOT_LANDED)
    sim_fault(g, CUDA_LAUNCH_FAILED, site, other,
              "copy in flight: %s, before thread %u has waited for its cp.async", access, thread);
  if (apart != OTHER_BLOCK)
    sim_fault(g, CUDA_LAUNCH_FAILED, site, other,
              "race: %s, with no barrier since the %s by thread %u", access, other->name, thread);
  size_t block = l->clock.block_starts.count - 1;
  while (l->clock.block_starts.at[block] > earlier.time) block--;
  sim_fault(g, CUDA_LAUNCH_FAILED, site, other, "race: %s, and a %s by thread %u of block %zu",
            access, other->name, thread, block);
}

static inline void check_grain(sim_gpu *g, const sim_site *site, cuda_address address,
                               sim_history *h, sim_mark mark) {
  sim_launch *l = &g->launch;
  if (distance_to(l, h->write)) report_race(g, site, address, h->write);
  distance apart[2] = {distance_to(l, h->reads[0]), distance_to(l, h->reads[1])};
  for (size_t i = 0; i < 2; i++)
    if (apart[i] && site_of(l, h->reads[i])->kind != site->kind)
      report_race(g, site, address, h->reads[i]);
  if (site->kind == ACCESS_WRITE) {
    *h = (sim_history){mark};
    return;
  }
  bool is_unwritten = !h->write.time && sim_space_of(address) == SPACE_SHARED;
  if (is_unwritten && !site->only_moves && !l->is_excused && !l->suspicion.code)
    sim_suspect(g, site, "never written: %s", sim_describe_access(g, site, address));
  if (apart[0] > apart[1]) h->reads[1] = h->reads[0];
  h->reads[0] = mark;
}

// Untouched grains stay so, and take no pages.
__attribute__((cold)) static void split_grains(sim_shadow *shadow, unsigned shift) {
  sim_history *finer = memory_allocate(shadow->bytes >> shift, sizeof *finer);
  for (size_t i = 0; shadow->at && i < shadow->bytes >> shadow->shift; i++) {
    const sim_history *h = &shadow->at[i];
    size_t parts = h->write.time || h->reads[0].time ? (size_t)1 << (shadow->shift - shift) : 0;
    for (size_t k = 0; k < parts; k++) finer[i * parts + k] = *h;
  }
  free(shadow->at);
  *shadow = (sim_shadow){shadow->bytes, finer, shift};
}

// The grains of one access mostly have the same past, and so the same future.
void sim_check_order(sim_gpu *g, const sim_site *site, cuda_address address, sim_shadow *shadow,
                     size_t offset) {
  unsigned shift = (unsigned)__builtin_ctz(site->width | site->bytes);
  if (!shadow->at || shift < shadow->shift) split_grains(shadow, shift);
  sim_history *history = shadow->at + (offset >> shadow->shift);
  size_t count = site->bytes >> shadow->shift;
  sim_mark mark = {g->launch.clock.now, g->launch.thread->id, site->number};
  for (size_t i = 0, next; i < count; i = next) {
    for (next = i + 1; next < count && !memcmp(&history[i], &history[next], sizeof *history);)
      next++;
    check_grain(g, site, address, &history[i], mark);
    for (size_t k = i + 1; k < next; k++) history[k] = history[i];
  }
}

void sim_set_in_flight(sim_launch *l, const sim_copy *copy, bool is_in_flight) {
  unsigned grain = l->shared_shadow.shift;
  sim_history *history = l->shared_shadow.at + (copy->offset >> grain);
  for (size_t i = 0; i < copy->bytes >> grain; i++)
    history[i].write.time = is_in_flight ? IN_FLIGHT : l->clock.now;
}
