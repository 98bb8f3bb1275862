// instructions.c: what the NVVM intrinsics and the device's library do, after the PTX ISA manual.
#include "backends/cuda/sim/gpu.h"

// Special registers

enum { THREAD_ID, THREAD_COUNT, BLOCK_ID, BLOCK_COUNT, LANE_ID, WARP_SIZE };

static void read_special(sim_gpu *g, const sim_site *site, uint64_t *registers, uint64_t trip) {
  (void)trip;
  const sim_launch *l = &g->launch;
  uint32_t values[] = {l->thread->id, l->thread_count,      l->block,
                       l->blocks,     l->thread->id % WARP, WARP};
  registers[0] = values[site->variant];
}

// Barriers

static void sync_block(sim_gpu *g, const sim_site *site, uint64_t *registers, uint64_t trip) {
  (void)trip;
  if (registers[0])
    sim_fault(g, CUDA_LAUNCH_FAILED, site, NULL, "the simulator has barrier 0 alone, not %" PRIu64,
              registers[0]);
  sim_wait_for_block(g, site);
}

static void order_lanes(sim_gpu *g, const sim_site *site, sim_thread *lanes, uint32_t mask) {
  (void)site;
  sim_order_lanes(&g->launch, lanes->id / WARP, mask);
}

static void sync_warp(sim_gpu *g, const sim_site *site, uint64_t *registers, uint64_t trip) {
  sim_wait_for_warp(g, site, registers, trip, (uint32_t)registers[0], order_lanes);
}

// Shuffles and votes. The first operand of each is its mask.

enum { SHUFFLE_UP, SHUFFLE_DOWN, SHUFFLE_BUTTERFLY, SHUFFLE_INDEX };

// -1 if it is out of range, so that the lane keeps its own value.
static int source_lane(int mode, int lane, uint64_t b, uint64_t c) {
  int operand = b % WARP, clamp = c % WARP, segment = (c >> 8) % WARP;
  int first = lane & segment, limit = first | (clamp & ~segment);
  if (mode == SHUFFLE_UP) return lane - operand >= limit ? lane - operand : -1;
  int source = mode == SHUFFLE_DOWN        ? lane + operand
               : mode == SHUFFLE_BUTTERFLY ? lane ^ operand
                                           : first | (operand & ~segment);
  return source <= limit ? source : -1;
}

static void exchange(sim_gpu *g, const sim_site *site, sim_thread *lanes, uint32_t mask) {
  uint64_t values[WARP];
  for (int i = 0; i < WARP; i++) values[i] = mask >> i & 1 ? lanes[i].registers[1] : UINT32_MAX;
  for (int i = 0; i < WARP; i++) {
    if (!(mask >> i & 1)) continue;
    uint64_t *registers = lanes[i].registers;
    int source = source_lane(site->variant, i, registers[2], registers[3]);
    if (source >= 0 && !(mask >> source & 1) && !g->launch.is_excused) {
      g->launch.thread = &lanes[i];
      sim_fault(g, CUDA_LAUNCH_FAILED, site, NULL, "a shuffle reads lane %d, which takes no part",
                source);
    }
    registers[0] = values[source < 0 ? i : source];
    registers[1] = source >= 0;
  }
}

static void shuffle(sim_gpu *g, const sim_site *site, uint64_t *registers, uint64_t trip) {
  sim_wait_for_warp(g, site, registers, trip, (uint32_t)registers[0], exchange);
}

enum { VOTE_ALL, VOTE_ANY, VOTE_UNIFORM, VOTE_BALLOT };

static void count_votes(sim_gpu *g, const sim_site *site, sim_thread *lanes, uint32_t mask) {
  (void)g;
  uint32_t ayes = 0;
  for (int i = 0; i < WARP; i++)
    if (mask >> i & 1) ayes |= (uint32_t)lanes[i].registers[1] << i;
  uint32_t outcomes[] = {ayes == mask, ayes != 0, ayes == mask || !ayes, ayes};
  for (int i = 0; i < WARP; i++)
    if (mask >> i & 1) lanes[i].registers[0] = outcomes[site->variant];
}

static void vote(sim_gpu *g, const sim_site *site, uint64_t *registers, uint64_t trip) {
  sim_wait_for_warp(g, site, registers, trip, (uint32_t)registers[0], count_votes);
}

// Asynchronous copies. The source is read at once, and the bytes land as late as they may.

enum { WHOLE_SOURCE, SIZED_SOURCE };

static void copy_async(sim_gpu *g, const sim_site *site, uint64_t *registers, uint64_t trip) {
  sim_launch *l = &g->launch;
  sim_site source = site[1];
  if (site->variant == SIZED_SOURCE) source.bytes = (uint32_t)registers[2];
  if (source.bytes > site->bytes)
    sim_fault(g, CUDA_LAUNCH_FAILED, site, NULL, "a cp.async of %u bytes has a source of %u",
              site->bytes, source.bytes);
  sim_copy copy = {l->thread->groups, .bytes = site->bytes};
  if (source.bytes) memcpy(copy.data, sim_access(g, &source, registers[1], trip), source.bytes);
  copy.offset = (uint32_t)((char *)sim_access(g, site, registers[0], trip) - l->shared);
  sim_set_in_flight(l, &copy, true);
  VEC_PUSH(&l->memory, l->thread->copies, copy);
}

static void commit_group(sim_gpu *g, const sim_site *site, uint64_t *registers, uint64_t trip) {
  (void)site, (void)registers, (void)trip;
  g->launch.thread->groups++;
}

enum { WAIT_GROUP, WAIT_ALL };

static void wait_for_copies(sim_gpu *g, const sim_site *site, uint64_t *registers, uint64_t trip) {
  (void)trip;
  sim_launch *l = &g->launch;
  sim_thread *t = l->thread;
  uint64_t left = site->variant == WAIT_ALL ? 0 : registers[0];
  t->groups += site->variant == WAIT_ALL;
  size_t kept = 0;
  for (size_t i = 0; i < t->copies.count; i++) {
    const sim_copy *copy = &t->copies.at[i];
    if (copy->group + left >= t->groups) {
      t->copies.at[kept++] = *copy;
      continue;
    }
    memcpy(l->shared + copy->offset, copy->data, copy->bytes);
    sim_set_in_flight(l, copy, false);
  }
  t->copies.count = kept;
}

// Conversions

// To nearest, with ties away from zero.
static void round_to_tf32(sim_gpu *g, const sim_site *site, uint64_t *registers, uint64_t trip) {
  (void)g, (void)site, (void)trip;
  const uint32_t dropped = 0x1fff, magnitude = 0x7fffffff, infinity = 0x7f800000;
  uint32_t bits = (uint32_t)registers[0];
  registers[0] = ((bits & magnitude) > infinity ? magnitude : bits + dropped / 2 + 1) & ~dropped;
}

// The library

void sim_malloc(sim_gpu *g, const sim_site *site, uint64_t *registers, uint64_t trip) {
  (void)site, (void)trip;
  registers[0] = sim_allocate(&g->memory, registers[0], BUFFER_OF_HEAP);
}

void sim_free(sim_gpu *g, const sim_site *site, uint64_t *registers, uint64_t trip) {
  (void)trip;
  if (registers[0] && !sim_release(&g->memory, registers[0], BUFFER_OF_HEAP))
    sim_fault(g, CUDA_LAUNCH_FAILED, site, NULL, "'free' of what is not a live result of 'malloc'");
}

void sim_trap(sim_gpu *g, const sim_site *site, uint64_t *registers, uint64_t trip) {
  (void)registers, (void)trip;
  sim_fault(g, CUDA_LAUNCH_FAILED, site, NULL, "the thread has reached '%s'", site->name);
}

// These two go piece by piece, each of the site's size, as the code that NVPTX makes of them does.
static uint64_t trip_of_piece(uint64_t trip, uint64_t offset) { return trip * 0x10001003 + offset; }

void sim_memmove(sim_gpu *g, const sim_site *site, uint64_t *registers, uint64_t trip) {
  uint64_t to = registers[0], from = registers[1], bytes = registers[2];
  for (uint64_t done = 0; done < bytes; done += site->bytes) {
    uint64_t offset = to - from < bytes ? bytes - done - site->bytes : done;
    const void *source = sim_access(g, site + 1, from + offset, trip_of_piece(trip, offset));
    memmove(sim_access(g, site, to + offset, trip_of_piece(trip, offset)), source, site->bytes);
  }
}

void sim_memset(sim_gpu *g, const sim_site *site, uint64_t *registers, uint64_t trip) {
  for (uint64_t offset = 0; offset < registers[2]; offset += site->bytes)
    memset(sim_access(g, site, registers[0] + offset, trip_of_piece(trip, offset)),
           (int)registers[1], site->bytes);
}

// The table

#define SHUFFLES(name, mode)                                                                       \
  {"shfl.sync." name ".i32", "shuffle", shuffle, mode},                                            \
      {"shfl.sync." name ".f32", "shuffle", shuffle, mode},                                        \
      {"shfl.sync." name ".i32p", "shuffle", shuffle, mode}, {                                     \
    "shfl.sync." name ".f32p", "shuffle", shuffle, mode                                            \
  }
#define COPY(name, source, bytes)                                                                  \
  {"cp.async." name, "cp.async", copy_async, source, {ACCESS_WRITE, ACCESS_READ}, bytes}
#define COPIES(cache, bytes)                                                                       \
  COPY(cache ".shared.global." #bytes, WHOLE_SOURCE, bytes),                                       \
      COPY(cache ".shared.global." #bytes ".s", SIZED_SOURCE, bytes)
#define LDMATRIX(name, variant)                                                                    \
  {"ldmatrix.sync.aligned.m8n8." name ".b16", "ldmatrix", sim_ldmatrix, variant, {ACCESS_READ}, 16}

static const sim_instruction intrinsics[] = {
    {"read.ptx.sreg.tid.x", "%tid", read_special, THREAD_ID},
    {"read.ptx.sreg.ntid.x", "%ntid", read_special, THREAD_COUNT},
    {"read.ptx.sreg.ctaid.x", "%ctaid", read_special, BLOCK_ID},
    {"read.ptx.sreg.nctaid.x", "%nctaid", read_special, BLOCK_COUNT},
    {"read.ptx.sreg.laneid", "%laneid", read_special, LANE_ID},
    {"read.ptx.sreg.warpsize", "WARP_SZ", read_special, WARP_SIZE},
    {"barrier.cta.sync.all", "block barrier", sync_block},
    {"barrier.cta.sync.aligned.all", "block barrier", sync_block},
    {"bar.warp.sync", "warp barrier", sync_warp},
    SHUFFLES("up", SHUFFLE_UP),
    SHUFFLES("down", SHUFFLE_DOWN),
    SHUFFLES("bfly", SHUFFLE_BUTTERFLY),
    SHUFFLES("idx", SHUFFLE_INDEX),
    {"vote.all.sync", "vote", vote, VOTE_ALL},
    {"vote.any.sync", "vote", vote, VOTE_ANY},
    {"vote.uni.sync", "vote", vote, VOTE_UNIFORM},
    {"vote.ballot.sync", "vote", vote, VOTE_BALLOT},
    COPIES("ca", 4),
    COPIES("ca", 8),
    COPIES("ca", 16),
    COPIES("cg", 16),
    {"cp.async.commit.group", "cp.async.commit_group", commit_group},
    {"cp.async.wait.group", "cp.async.wait_group", wait_for_copies, WAIT_GROUP},
    {"cp.async.wait.all", "cp.async.wait_all", wait_for_copies, WAIT_ALL},
    LDMATRIX("x1", 1),
    LDMATRIX("x2", 2),
    LDMATRIX("x4", 4),
    LDMATRIX("x1.trans", 1 + LDMATRIX_TRANSPOSED),
    LDMATRIX("x2.trans", 2 + LDMATRIX_TRANSPOSED),
    LDMATRIX("x4.trans", 4 + LDMATRIX_TRANSPOSED),
    {"mma.m16n8k16.row.col.f32.f32", "mma.sync", sim_mma, MMA_F16},
    {"mma.m16n8k16.row.col.f16.f16", "mma.sync", sim_mma, MMA_F16 + MMA_F16_SUMS},
    {"mma.m16n8k16.row.col.bf16", "mma.sync", sim_mma, MMA_BF16},
    {"mma.m16n8k8.row.col.tf32", "mma.sync", sim_mma, MMA_TF32},
    {"f2tf32.rna", "cvt.rna.tf32", round_to_tf32},
};

const sim_instruction *sim_find_intrinsic(const char *name) {
  for (size_t i = 0; i < COUNT_OF(intrinsics); i++)
    if (str_equal(name, intrinsics[i].intrinsic)) return &intrinsics[i];
  return NULL;
}
