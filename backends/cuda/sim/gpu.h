// gpu.h: the state of the simulated GPU, and how its parts call each other.
// A translated kernel never holds a host address: each access asks `sim_access` where its bytes
// are, and each NVVM intrinsic is a call of a `sim_instruction`. Blocks run one after the other,
// and each thread until it has to wait, so every run takes the same course.
#pragma once

#include "backends/cuda/sim/fiber.h"
#include "backends/cuda/sim/simulator.h"
#include "backends/llvm/jit.h"

enum { WARP = 32, MAX_THREADS = 1024, WIDEST_ACCESS = 16, SECTOR = 32, MAX_SITES = 1 << 20 };

// Addresses

// NVPTX's numbers.
typedef enum { SPACE_GENERIC, SPACE_GLOBAL, SPACE_SHARED = 3, SPACE_LOCAL = 5 } sim_space;

// An address is 4 bits of space, 20 of object and 40 of place. An object starts in the middle of
// its places, so an address that is far outside still names it. No host address has a space.
enum { PLACE_BITS = 40, MAX_OBJECTS = 1 << 20, SPACE_SHIFT = 60 };

static inline cuda_address sim_address(sim_space space, size_t object) {
  return (uint64_t)space << SPACE_SHIFT | (uint64_t)object << PLACE_BITS |
         UINT64_C(1) << (PLACE_BITS - 1);
}
static inline sim_space sim_space_of(cuda_address a) { return (sim_space)(a >> SPACE_SHIFT); }
static inline size_t sim_object_of(cuda_address a) { return (a >> PLACE_BITS) % MAX_OBJECTS; }

// Code

typedef struct sim_gpu sim_gpu;
typedef struct sim_site sim_site;

// Each operand is a word of `registers`, and the results replace them. `trip` is equal in two
// threads if they are in the same trip of each loop around the site.
typedef void sim_handler(sim_gpu *g, const sim_site *site, uint64_t *registers, uint64_t trip);
// Runs once the lanes of `mask` have all come to the site. Each has its `registers` and `trip`.
typedef struct sim_thread sim_thread;
typedef void sim_collective(sim_gpu *g, const sim_site *site, sim_thread *lanes, uint32_t mask);

typedef enum { ACCESS_NONE, ACCESS_READ, ACCESS_WRITE, ACCESS_ATOMIC } sim_access_kind;

typedef struct {
  const char *intrinsic; // Without `llvm.nvvm.` and the suffix of its overload.
  const char *name;      // For messages.
  sim_handler *run;
  int variant;
  // How its first two operands are used, if they are addresses.
  sim_access_kind accesses[2];
  uint32_t bytes;
} sim_instruction;

// A place in a kernel that touches memory or needs the simulator. An instruction with two
// addresses has two, side by side.
struct sim_site {
  const char *name; // For messages.
  int variant;
  uint32_t number, line, depth;
  sim_access_kind kind;
  sim_space space;
  uint32_t bytes, width; // PTX moves the bytes in pieces of this width, or what is left.
  bool only_moves;       // What it reads is only stored elsewhere, and so may be undefined.
  bool records_failure;  // It is where a thread that fails a run-time check says so.
};

typedef struct {
  bool is_pointer, may_write;
  uint64_t alignment;
} sim_parameter;

typedef struct {
  size_t start, bytes;
} sim_local;

typedef struct {
  const char *name;
  uint32_t line;
  void (*entry)(void **parameters);
  VEC(sim_parameter) parameters;
  VEC(sim_site *) sites;
  VEC(sim_local) locals;
  size_t local_bytes, stack_bytes;
  uint32_t required_threads; // 0 for any.
  uint32_t shared_allowed, shared_possible;
} sim_kernel;

typedef struct sim_module {
  struct sim_module *next;
  arena memory;
  llvm_jit *jit;
  VEC(sim_kernel) kernels;
  VEC(cuda_address) globals;
} sim_module;

// Memory

// One access, as the search for races remembers it. A time of 0 is no access.
typedef struct {
  uint64_t time : 34, thread : 10, site : 20;
} sim_mark;

typedef struct {
  sim_mark write, reads[2];
} sim_history;

// The history of each grain of some memory. A grain is as wide as the narrowest access so far.
typedef struct {
  size_t bytes;
  sim_history *at; // On the heap; NULL until the first access.
  unsigned shift;  // A grain has 2 to this power of bytes.
} sim_shadow;

typedef enum { BUFFER_FREED, BUFFER_OF_HOST, BUFFER_OF_HEAP, BUFFER_OF_MODULE } sim_owner;

typedef struct {
  cuda_address start;
  size_t bytes;
  char *data;
  sim_owner owner;
  bool is_constant;
  // These last for one launch.
  bool is_read_only, is_touched;
  sim_shadow shadow;
  uint8_t *sectors; // For each, a bit for "read" and one for "written".
} sim_buffer;

typedef struct {
  arena memory;
  VEC(sim_buffer) buffers;
  VEC(uint32_t) freed; // Oldest first, from `next_reused` on.
  size_t next_reused;
  VEC(uint32_t) touched;
  size_t bytes, heap_bytes, heap_limit;
} sim_memory;

// Threads

// A `cp.async` that has not been waited for.
typedef struct {
  uint64_t group;
  uint32_t offset, bytes;
  char data[WIDEST_ACCESS];
} sim_copy;

typedef enum {
  THREAD_READY,
  THREAD_WAITS_FOR_WARP,
  THREAD_WAITS_FOR_BLOCK,
  THREAD_ENDED
} sim_state;

// A thread has one from its start to its end, so threads that never wait all use the same.
typedef struct sim_worker {
  struct sim_worker *next, *next_idle;
  fiber *fiber;
  char *locals;
} sim_worker;

struct sim_thread {
  uint32_t id;
  sim_state state;
  sim_worker *worker;
  // While it waits:
  const sim_site *site;
  uint64_t *registers, trip;
  uint32_t mask;
  bool leads; // It is to run the collective for all.

  VEC(sim_copy) copies;
  uint64_t groups; // How many it has committed.
};

// An access is ordered before what a lane does now if its time is less than that lane's entry.
typedef struct {
  uint64_t all;               // For every pair of lanes.
  uint64_t lanes[WARP][WARP]; // [now][earlier], from barriers of part of the warp.
} sim_warp_clock;

typedef struct {
  uint64_t now; // It advances at each block and barrier.
  uint64_t block_start, block_barrier;
  VEC(uint64_t) block_starts;
  sim_warp_clock *warps;
} sim_clock;

typedef struct {
  int code;
  bool is_fault; // Of a running kernel.
  sim_culprits culprits;
  char text[512];
} sim_error;

typedef struct {
  const sim_kernel *kernel;
  uint32_t blocks, thread_count, shared_bytes;
  void **parameters;
  struct sim_counters *counters; // NULL if nobody asks.

  arena memory;
  uint32_t block;
  sim_thread *threads, *thread; // The second is the one that runs, or on whose behalf work is done.
  sim_worker *running;
  char *shared;
  sim_shadow shared_shadow;
  sim_clock clock;
  // A thread has failed a check and ended, so the others miss its writes and its company.
  bool is_excused;
  sim_error suspicion;
} sim_launch;

struct sim_gpu {
  sim_launch launch;
  sim_error error;
  sim_memory memory;
  sim_module *modules;
  sim_worker *workers, *idle;
  size_t stack_bytes, local_bytes; // Of each worker.
};

// translate.c

// Destroy the module even if this fails.
kiln_status sim_translate(sim_gpu *g, diag_engine *diag, const void *bitcode, size_t size,
                          sim_module *out);
void sim_module_destroy(sim_gpu *g, sim_module *module);

// threads.c

// Runs `g->launch`, of which the fields before `memory` are set, until it ends or sets `g->error`.
void sim_run(sim_gpu *g);
// Releases what a run took, however it ended.
void sim_end_run(sim_gpu *g);
void sim_release_workers(sim_gpu *g);
// Ends the launch, and blames the current thread. `other` may be NULL.
_Noreturn void sim_fault(sim_gpu *g, int code, const sim_site *site, const sim_site *other,
                         const char *format, ...) PRINTF_LIKE(5, 6);
// A fault that is reported in place of the next, or at the block's next barrier or end. Until then
// a race in shared memory, which would be its cause, may clear it.
void sim_suspect(sim_gpu *g, const sim_site *site, const char *format, ...) PRINTF_LIKE(3, 4);
void sim_wait_for_block(sim_gpu *g, const sim_site *site);
void sim_wait_for_warp(sim_gpu *g, const sim_site *site, uint64_t *registers, uint64_t trip,
                       uint32_t mask, sim_collective *collective);

// memory.c

// 0 if there is no room. The bytes start as ones, which as floats are NaN.
cuda_address sim_allocate(sim_memory *m, size_t bytes, sim_owner owner);
// False if that is not the start of a live buffer of this owner.
bool sim_release(sim_memory *m, cuda_address address, sim_owner owner);
// The buffer, live or freed, that the address was made from, or NULL.
sim_buffer *sim_buffer_of(const sim_memory *m, cuda_address address);
// Puts it on the list of those whose state is reset after the launch.
void sim_touch(sim_memory *m, sim_buffer *buffer);
void sim_forget_launch(sim_memory *m);
void sim_memory_destroy(sim_memory *m);
// Checks and counts an access by the current thread, and says where its bytes are.
void *sim_access(sim_gpu *g, const sim_site *site, cuda_address address, uint64_t trip);
// As "a 4-byte read at offset 8 of shared memory". It lasts until the launch ends.
const char *sim_describe_access(sim_gpu *g, const sim_site *site, cuda_address address);

// races.c

void sim_order_new_block(sim_launch *l);
void sim_order_block(sim_launch *l);
void sim_order_lanes(sim_launch *l, uint32_t warp, uint32_t mask);
// The access is at `offset` of the memory that `shadow` is for.
void sim_check_order(sim_gpu *g, const sim_site *site, cuda_address address, sim_shadow *shadow,
                     size_t offset);
// Of the write that the current thread has just made: until it has landed nobody may touch it.
void sim_set_in_flight(sim_launch *l, const sim_copy *copy, bool is_in_flight);

// counters.c

struct sim_counters *sim_counters_create(sim_launch *l);
// `buffer` is NULL for shared memory.
void sim_count_access(sim_gpu *g, const sim_site *site, cuda_address address, uint64_t trip,
                      sim_buffer *buffer);
// When all lanes of the warp wait or have ended.
void sim_count_round(sim_launch *l);
sim_launch_counts sim_counts_of(sim_launch *l);

// instructions.c and matrices.c

// NULL if it is not modelled.
const sim_instruction *sim_find_intrinsic(const char *name);
sim_handler sim_malloc, sim_free, sim_trap, sim_memmove, sim_memset, sim_ldmatrix, sim_mma;

enum { LDMATRIX_TRANSPOSED = 8 }; // Added to the number of matrices.
enum { MMA_F16, MMA_BF16, MMA_TF32, MMA_F16_SUMS = 4 };
