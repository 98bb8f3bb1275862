// counters.c: puts the accesses of a warp's lanes together into requests, and prices each.
// Lanes run one after the other here, so a request stays open until all of them wait. It holds the
// lanes that reach one site in the same trip of every loop around it.
#include "backends/cuda/sim/gpu.h"

enum { BANKS = 32, BANK_BYTES = 4 };
// Bounds the memory. Lanes that make more accesses between two waits are priced as if alone.
enum { MAX_OPEN_REQUESTS = 1 << 19 };

typedef struct {
  const sim_site *site;
  uint64_t trip;
  uint32_t slot; // In the table.
  uint32_t global_lanes, shared_lanes;
  cuda_address addresses[WARP];
  uint32_t bytes[WARP]; // A `cp.async` may read fewer than its site says.
} request;

struct sim_counters {
  VEC(request) open;
  uint32_t *table; // Positions in `open`, from 1. It is at most half full.
  size_t slots;
  sim_traffic *traffic; // For each site.
  uint64_t least_sectors;
};

struct sim_counters *sim_counters_create(sim_launch *l) {
  struct sim_counters *c = ARENA_NEW(&l->memory, struct sim_counters);
  c->traffic = ARENA_ARRAY(&l->memory, sim_traffic, l->kernel->sites.count);
  return c;
}

// Prices

// Adds an item to a short list, unless it is there.
static bool is_new(uint64_t *seen, size_t *count, uint64_t item) {
  for (size_t i = *count; i--;)
    if (seen[i] == item) return false;
  seen[(*count)++] = item;
  return true;
}

// A piece is aligned to its width, and so lies in one sector.
static void price_global(const request *r, uint32_t offset, sim_traffic *traffic) {
  uint64_t sectors[WARP];
  size_t count = 0;
  for (unsigned i = 0; i < WARP; i++)
    if (r->global_lanes >> i & 1 && offset < r->bytes[i])
      is_new(sectors, &count, (r->addresses[i] + offset) / SECTOR);
  traffic->global_requests += count != 0;
  traffic->sectors += count;
}

// The banks serve 128 bytes at a time: the whole warp, or a half or a quarter of it if each lane
// moves 8 or 16. Lanes that want the same word share it; different words of a bank take turns.
static void price_shared(const request *r, uint32_t offset, uint32_t width, sim_traffic *traffic) {
  unsigned together = width <= BANK_BYTES ? WARP : BANKS * BANK_BYTES / width;
  traffic->shared_requests++;
  for (unsigned first = 0; first < WARP; first += together) {
    uint64_t words[WARP];
    size_t count = 0;
    unsigned wanted[BANKS] = {0}, passes = 1;
    for (unsigned i = first; i < first + together; i++) {
      // Aligned pieces of one width meet in all their banks or in none, so the first will do.
      uint64_t word = (r->addresses[i] + offset) / BANK_BYTES;
      if (r->shared_lanes >> i & 1 && is_new(words, &count, word) &&
          ++wanted[word % BANKS] > passes)
        passes++;
    }
    traffic->conflicts += passes - 1;
  }
}

static void price(const request *r, sim_traffic *traffic) {
  for (uint32_t offset = 0, width = r->site->width; offset < r->site->bytes; offset += width) {
    while (width > r->site->bytes - offset) width /= 2;
    if (r->global_lanes) price_global(r, offset, traffic);
    if (r->shared_lanes) price_shared(r, offset, width, traffic);
  }
}

// Requests

static void close_requests(struct sim_counters *c) {
  for (const request *r = c->open.at; r < c->open.at + c->open.count; r++) {
    price(r, &c->traffic[r->site->number]);
    c->table[r->slot] = 0;
  }
  c->open.count = 0;
}

void sim_count_round(sim_launch *l) {
  if (l->counters->open.count) close_requests(l->counters);
}

// The slot of the request that `lane` can join, or else an empty one.
static uint32_t find_slot(const struct sim_counters *c, const sim_site *site, uint64_t trip,
                          uint32_t lane) {
  uint64_t hash = (trip + ((uint64_t)site->number << 32)) * UINT64_C(0x9e3779b97f4a7c15);
  for (size_t slot = hash >> 32;; slot++) {
    slot &= c->slots - 1;
    if (!c->table[slot]) return (uint32_t)slot;
    const request *r = &c->open.at[c->table[slot] - 1];
    if (r->site == site && r->trip == trip && !((r->global_lanes | r->shared_lanes) & lane))
      return (uint32_t)slot;
  }
}

static void grow_table(sim_launch *l, struct sim_counters *c) {
  c->slots = c->slots ? 4 * c->slots : 256;
  c->table = ARENA_ARRAY(&l->memory, uint32_t, c->slots);
  for (size_t i = 0; i < c->open.count; i++) {
    request *r = &c->open.at[i];
    r->slot = find_slot(c, r->site, r->trip, UINT32_MAX);
    c->table[r->slot] = (uint32_t)i + 1;
  }
}

static void mark_sectors(sim_gpu *g, const sim_site *site, cuda_address address,
                         sim_buffer *buffer) {
  if (!buffer->sectors) {
    sim_touch(&g->memory, buffer);
    buffer->sectors = memory_allocate(buffer->bytes / SECTOR + 2, 1);
  }
  uint8_t bit = site->kind == ACCESS_READ ? 1 : 2;
  for (uint64_t s = address / SECTOR; s <= (address + site->bytes - 1) / SECTOR; s++) {
    uint8_t *seen = &buffer->sectors[s - buffer->start / SECTOR];
    g->launch.counters->least_sectors += !(*seen & bit);
    *seen |= bit;
  }
}

void sim_count_access(sim_gpu *g, const sim_site *site, cuda_address address, uint64_t trip,
                      sim_buffer *buffer) {
  sim_launch *l = &g->launch;
  struct sim_counters *c = l->counters;
  if (buffer) mark_sectors(g, site, address, buffer);
  if (c->open.count == MAX_OPEN_REQUESTS) close_requests(c);
  if (2 * c->open.count >= c->slots) grow_table(l, c);
  const sim_site *whole = l->kernel->sites.at[site->number];
  uint32_t lane = l->thread->id % WARP, slot = find_slot(c, whole, trip, 1U << lane);
  if (!c->table[slot]) {
    VEC_PUSH(&l->memory, c->open, (request){whole, trip, slot});
    c->table[slot] = (uint32_t)c->open.count;
  }
  request *r = &c->open.at[c->table[slot] - 1];
  *(buffer ? &r->global_lanes : &r->shared_lanes) |= 1U << lane;
  r->addresses[lane] = address;
  r->bytes[lane] = site->bytes;
}

// Totals

void sim_add_traffic(sim_traffic *total, sim_traffic more) {
  total->global_requests += more.global_requests;
  total->sectors += more.sectors;
  total->shared_requests += more.shared_requests;
  total->conflicts += more.conflicts;
}

sim_launch_counts sim_counts_of(sim_launch *l) {
  sim_launch_counts counts = {l->kernel->name, l->kernel->line, l->blocks,
                              l->thread_count, l->shared_bytes, l->counters->least_sectors};
  for (size_t i = 0; i < l->kernel->sites.count; i++) {
    const sim_site *site = l->kernel->sites.at[i];
    sim_traffic traffic = l->counters->traffic[i];
    if (!traffic.global_requests && !traffic.shared_requests) continue;
    sim_access_counts key = {site->name, site->line, site->depth};
    size_t k = 0;
    for (const sim_access_counts *a = counts.accesses.at; k < counts.accesses.count; k++)
      if (a[k].line == key.line && a[k].depth == key.depth && str_equal(a[k].name, key.name)) break;
    if (k == counts.accesses.count) VEC_PUSH(&l->memory, counts.accesses, key);
    sim_add_traffic(&counts.accesses.at[k].traffic, traffic);
    sim_add_traffic(&counts.traffic, traffic);
  }
  return counts;
}
