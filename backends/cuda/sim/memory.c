// memory.c: the device's buffers, and the checks of each access. Finding a buffer costs O(1).
#include "backends/cuda/sim/gpu.h"

#include <stdlib.h>
#include <unistd.h>

// So many freed buffers keep their addresses, by which a late use is recognized.
enum { REMEMBERED_BUFFERS = 1 << 14 };

// Buffers

static size_t capacity(void) {
  return (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
}

static size_t take_object(sim_memory *m) {
  if (m->freed.count - m->next_reused <= REMEMBERED_BUFFERS) {
    if (m->buffers.count == MAX_OBJECTS) return MAX_OBJECTS;
    VEC_PUSH(&m->memory, m->buffers, (sim_buffer){0});
    return m->buffers.count - 1;
  }
  size_t object = m->freed.at[m->next_reused++];
  if (m->next_reused > m->freed.count / 2) {
    m->freed.count -= m->next_reused;
    memmove(m->freed.at, m->freed.at + m->next_reused, m->freed.count * sizeof *m->freed.at);
    m->next_reused = 0;
  }
  return object;
}

cuda_address sim_allocate(sim_memory *m, size_t bytes, sim_owner owner) {
  bool is_heap = owner == BUFFER_OF_HEAP;
  if (bytes >> (PLACE_BITS - 2) || (is_heap && m->heap_bytes + bytes > m->heap_limit)) return 0;
  if (!is_heap && m->bytes + bytes > capacity()) return 0;
  char *data = malloc(bytes ? bytes : 1);
  size_t object = data ? take_object(m) : MAX_OBJECTS;
  if (object == MAX_OBJECTS) {
    free(data);
    return 0;
  }
  memset(data, 0xff, bytes);
  *(is_heap ? &m->heap_bytes : &m->bytes) += bytes;
  // No better aligned than CUDA promises.
  cuda_address start = sim_address(SPACE_GLOBAL, object) + (is_heap ? 16 : 256);
  sim_buffer *buffer = &m->buffers.at[object];
  *buffer =
      (sim_buffer){start, bytes, data, owner, .is_touched = buffer->is_touched, .shadow = {bytes}};
  return start;
}

static void forget_accesses(sim_buffer *buffer) {
  free(buffer->shadow.at);
  free(buffer->sectors);
  buffer->shadow.at = NULL;
  buffer->sectors = NULL;
}

bool sim_release(sim_memory *m, cuda_address address, sim_owner owner) {
  sim_buffer *buffer = sim_buffer_of(m, address);
  if (!buffer || buffer->owner != owner || buffer->start != address) return false;
  *(owner == BUFFER_OF_HEAP ? &m->heap_bytes : &m->bytes) -= buffer->bytes;
  forget_accesses(buffer);
  free(buffer->data);
  buffer->data = NULL;
  buffer->owner = BUFFER_FREED;
  VEC_PUSH(&m->memory, m->freed, (uint32_t)sim_object_of(address));
  return true;
}

sim_buffer *sim_buffer_of(const sim_memory *m, cuda_address address) {
  size_t object = sim_object_of(address);
  return sim_space_of(address) == SPACE_GLOBAL && object < m->buffers.count ? &m->buffers.at[object]
                                                                            : NULL;
}

void sim_touch(sim_memory *m, sim_buffer *buffer) {
  if (buffer->is_touched) return;
  VEC_PUSH(&m->memory, m->touched, (uint32_t)(buffer - m->buffers.at));
  buffer->is_touched = true;
}

void sim_forget_launch(sim_memory *m) {
  for (size_t i = 0; i < m->touched.count; i++) {
    sim_buffer *buffer = &m->buffers.at[m->touched.at[i]];
    forget_accesses(buffer);
    buffer->is_touched = false;
    buffer->is_read_only = buffer->is_constant;
  }
  m->touched.count = 0;
}

void sim_memory_destroy(sim_memory *m) {
  for (size_t i = 0; i < m->buffers.count; i++) free(m->buffers.at[i].data);
  arena_destroy(&m->memory);
  *m = (sim_memory){0};
}

// Messages

// The buffer by the first parameter that points into it, since addresses mean nothing to a reader.
static const char *describe_buffer(sim_gpu *g, const sim_buffer *buffer) {
  sim_launch *l = &g->launch;
  const char *role = buffer->owner == BUFFER_OF_HEAP     ? " from the heap"
                     : buffer->owner == BUFFER_OF_MODULE ? " of the module"
                                                         : "";
  for (size_t i = l->kernel->parameters.count; i--;) {
    cuda_address address;
    if (!l->kernel->parameters.at[i].is_pointer) continue;
    memcpy(&address, l->parameters[i], sizeof address);
    if (sim_buffer_of(&g->memory, address) == buffer)
      role = arena_format(&l->memory, " in parameter %zu", i);
  }
  return arena_format(&l->memory, "the %zu-byte buffer%s", buffer->bytes, role);
}

static const sim_local *local_of(const sim_launch *l, cuda_address address) {
  size_t object = sim_object_of(address);
  return sim_space_of(address) == SPACE_LOCAL && object < l->kernel->locals.count
             ? &l->kernel->locals.at[object]
             : NULL;
}

static bool is_shared(cuda_address address) {
  return address >> PLACE_BITS == sim_address(SPACE_SHARED, 0) >> PLACE_BITS;
}

const char *sim_describe_access(sim_gpu *g, const sim_site *site, cuda_address address) {
  sim_launch *l = &g->launch;
  const sim_buffer *buffer = sim_buffer_of(&g->memory, address);
  const sim_local *local = local_of(l, address);
  const char *access = arena_format(&l->memory, "%s of %u byte%s", site->name, site->bytes,
                                    site->bytes == 1 ? "" : "s");
  if (!buffer && !local && !is_shared(address)) return access;
  cuda_address start =
      buffer ? buffer->start : sim_address(sim_space_of(address), sim_object_of(address));
  const char *object =
      buffer  ? describe_buffer(g, buffer)
      : local ? arena_format(&l->memory, "a %zu-byte local buffer", local->bytes)
              : arena_format(&l->memory, "the %u bytes of shared memory", l->shared_bytes);
  return arena_format(&l->memory, "%s at offset %" PRId64 " of %s", access,
                      (int64_t)(address - start), object);
}

__attribute__((cold)) _Noreturn static void refuse(sim_gpu *g, int code, const char *finding,
                                                   const sim_site *site, cuda_address address) {
  sim_fault(g, code, site, NULL, "%s: %s", finding, sim_describe_access(g, site, address));
}

// Accesses

static inline size_t checked_offset(sim_gpu *g, const sim_site *site, cuda_address address,
                                    sim_space space, cuda_address start, size_t bytes) {
  if (site->space != SPACE_GENERIC && site->space != space)
    refuse(g, CUDA_ILLEGAL_ADDRESS, "wrong address space", site, address);
  size_t offset = address - start;
  if (offset > bytes || site->bytes > bytes - offset)
    refuse(g, CUDA_ILLEGAL_ADDRESS, "out of bounds", site, address);
  if (address & (site->width - 1))
    sim_fault(g, CUDA_MISALIGNED_ADDRESS, site, NULL, "misaligned: %s needs a multiple of %u",
              sim_describe_access(g, site, address), site->width);
  return offset;
}

static void *access_shared(sim_gpu *g, const sim_site *site, cuda_address address, uint64_t trip) {
  sim_launch *l = &g->launch;
  size_t offset =
      checked_offset(g, site, address, SPACE_SHARED, sim_address(SPACE_SHARED, 0), l->shared_bytes);
  if (l->counters) sim_count_access(g, site, address, trip, NULL);
  sim_check_order(g, site, address, &l->shared_shadow, offset);
  return l->shared + offset;
}

// What nobody writes has no races, which spares the inputs their history.
static void check_global_order(sim_gpu *g, const sim_site *site, cuda_address address,
                               sim_buffer *buffer) {
  if (buffer->is_read_only) {
    if (site->kind != ACCESS_READ) refuse(g, CUDA_LAUNCH_FAILED, "read-only memory", site, address);
    return;
  }
  sim_touch(&g->memory, buffer);
  g->launch.is_excused |= site->records_failure;
  sim_check_order(g, site, address, &buffer->shadow, address - buffer->start);
}

void *sim_access(sim_gpu *g, const sim_site *site, cuda_address address, uint64_t trip) {
  sim_launch *l = &g->launch;
  sim_buffer *buffer = sim_buffer_of(&g->memory, address);
  if (buffer) {
    if (buffer->owner == BUFFER_FREED)
      refuse(g, CUDA_ILLEGAL_ADDRESS, "freed memory", site, address);
    size_t offset = checked_offset(g, site, address, SPACE_GLOBAL, buffer->start, buffer->bytes);
    check_global_order(g, site, address, buffer);
    if (l->counters) sim_count_access(g, site, address, trip, buffer);
    return buffer->data + offset;
  }
  // An address of shared memory fits in 32 bits, and code may keep no more of it.
  if (site->space == SPACE_SHARED && address <= UINT32_MAX) address += sim_address(SPACE_SHARED, 0);
  if (is_shared(address)) return access_shared(g, site, address, trip);
  const sim_local *local = local_of(l, address);
  if (!local)
    refuse(g, CUDA_ILLEGAL_ADDRESS, address ? "not a device address" : "null pointer", site,
           address);
  cuda_address start = sim_address(SPACE_LOCAL, sim_object_of(address));
  return l->thread->worker->locals + local->start +
         checked_offset(g, site, address, SPACE_LOCAL, start, local->bytes);
}
