// cuda_memory.c: the pool of device buffers, and which host memory each of them mirrors.
// There is one stream, so a buffer may be used again as soon as it is released. It is used again
// only at its own size: a repeated call then allocates nothing, and a checker sees true bounds.
// Idle buffers go back to the driver when it runs out, or after some calls without a use.
#include "backends/runtime/cuda_calls.h"
#include "backends/runtime/cuda_state.h"

#include <stdlib.h>
#include <string.h>

enum { IDLE_CALLS = 8 };

typedef struct {
  word_entry address, size;
  size_t references; // Its mirrors, and the dispatch if it `is_loose`. With none it is idle.
  bool is_loose;     // A dispatch has allocated it, and neither released nor exported it.
  uint64_t last_call;
} buffer;

typedef struct {
  word_entry host;
  buffer *copy; // NULL for a declared constant, or no bytes.
  uint64_t bytes;
  bool is_lasting;
  bool is_unfilled; // A stand-in that has not been fetched.
} mirror;

static void *as_pointer(uint64_t address) {
  return (runtime_slot){.integer = (int64_t)address}.pointer;
}

// The pool

static buffer *buffer_at(cuda_device *d, const void *address) {
  return (buffer *)word_table_find(&d->memory.buffers, (uintptr_t)address);
}

static void drop(cuda_device *d, buffer *b) {
  if (!b || --b->references) return;
  b->last_call = d->memory.calls;
  word_table_add(&d->memory.idle, &b->size);
}

static void drop_if_loose(cuda_device *d, buffer *b) {
  if (!b || !b->is_loose) return;
  b->is_loose = false;
  drop(d, b);
}

static void give_back_if_idle(void *device, word_entry *entry) {
  cuda_device *d = device;
  buffer *b = (buffer *)entry;
  if (b->references) return;
  word_table_remove(&d->memory.idle, &b->size);
  word_table_remove(&d->memory.buffers, &b->address);
  d->memory.bytes -= b->size.key;
  (void)cuda_succeeded(d, d->driver->release(b->address.key));
  free(b);
}

static bool allocate(cuda_device *d, uint64_t bytes, cuda_address *out) {
  int result = bytes > INT64_MAX ? CUDA_OUT_OF_MEMORY : d->driver->allocate(out, bytes);
  if (result != CUDA_OUT_OF_MEMORY || !d->memory.idle.count) return cuda_succeeded(d, result);
  if (!cuda_wait(d)) return false;
  word_table_each(&d->memory.buffers, give_back_if_idle, d);
  return allocate(d, bytes, out);
}

// With one reference; or NULL, and true, for no bytes.
static bool take(cuda_device *d, uint64_t bytes, buffer **out) {
  *out = NULL;
  if (!bytes) return true;
  word_entry *idle = word_table_find(&d->memory.idle, bytes);
  if (idle) {
    word_table_remove(&d->memory.idle, idle);
    *out = (buffer *)((char *)idle - offsetof(buffer, size));
    (*out)->references = 1;
    return true;
  }
  buffer *b = malloc(sizeof *b);
  if (!b) return cuda_lacks_host_memory(d);
  *b = (buffer){.size = {bytes}, .references = 1};
  if (!allocate(d, bytes, &b->address.key)) {
    free(b);
    return false;
  }
  word_table_add(&d->memory.buffers, &b->address);
  d->memory.bytes += bytes;
  *out = b;
  return true;
}

static void *address_of(const buffer *b) { return b ? as_pointer(b->address.key) : NULL; }

// Mirrors

static mirror *mirror_of(cuda_device *d, const void *host) {
  return (mirror *)word_table_find(&d->memory.mirrors, (uintptr_t)host);
}

static bool add_mirror(cuda_device *d, const void *host, mirror fields) {
  mirror *m = malloc(sizeof *m);
  if (!m) return cuda_lacks_host_memory(d);
  *m = fields;
  m->host.key = (uintptr_t)host;
  if (m->copy) m->copy->references++;
  word_table_add(&d->memory.mirrors, &m->host);
  return true;
}

static void remove_mirror(void *device, word_entry *entry) {
  cuda_device *d = device;
  word_table_remove(&d->memory.mirrors, entry);
  drop(d, ((mirror *)entry)->copy);
  free(entry);
}

bool cuda_declare_constant(cuda_device *d, const void *host) {
  return mirror_of(d, host) || add_mirror(d, host, (mirror){.is_lasting = true});
}

void cuda_forget(cuda_device *d, const void *host) {
  for (mirror *m; (m = mirror_of(d, host));) remove_mirror(d, &m->host);
}

bool cuda_keep(cuda_device *d, const void *from, void *to) {
  const mirror *m = mirror_of(d, from);
  return add_mirror(d, to, (mirror){{0}, m->copy, m->bytes, true, true});
}

bool cuda_fetch(cuda_device *d, const runtime_slot *slots, size_t count) {
  for (size_t i = 0; i < count; i++) {
    mirror *m = mirror_of(d, slots[i].pointer);
    if (!m || !m->is_unfilled) continue;
    if (!cuda_download(d, slots[i].pointer, (uintptr_t)address_of(m->copy), m->bytes)) return false;
    m->is_unfilled = false;
  }
  return true;
}

// The end of a call, and of all

static void remove_unless_lasting(void *device, word_entry *entry) {
  if (!((mirror *)entry)->is_lasting) remove_mirror(device, entry);
}

// A call that fails leaves loose buffers.
static void tidy_buffer(void *device, word_entry *entry) {
  cuda_device *d = device;
  buffer *b = (buffer *)entry;
  drop_if_loose(d, b);
  if (d->memory.calls - b->last_call >= IDLE_CALLS) give_back_if_idle(d, entry);
}

void cuda_memory_end_call(cuda_device *d) {
  word_table_each(&d->memory.mirrors, remove_unless_lasting, d);
  word_table_each(&d->memory.buffers, tidy_buffer, d);
  d->memory.calls++;
}

void cuda_memory_destroy(cuda_device *d) {
  cuda_memory *memory = &d->memory;
  word_table_each(&memory->mirrors, remove_mirror, d);
  word_table_each(&memory->buffers, give_back_if_idle, d);
  word_table_destroy(&memory->mirrors);
  word_table_destroy(&memory->buffers);
  word_table_destroy(&memory->idle);
  free(memory->reads[0]);
  free(memory->reads[1]);
}

// What compiled code calls

// Two arguments may start at one address and differ in size. Each then gets a copy.
uint32_t kiln_cuda_import(runtime_worker *worker, uint32_t site, const void *host, uint64_t bytes,
                          void **device) {
  cuda_device *d = runtime_device(worker->owner);
  const mirror *known = mirror_of(d, host);
  *device = known && bytes ? address_of(known->copy) : NULL;
  if (!bytes || (known && known->bytes >= bytes)) return 0;
  buffer *b;
  if (!cuda_wait(d) || !take(d, bytes, &b)) return site;
  *device = address_of(b);
  bool is_there = cuda_succeeded(d, d->driver->upload(b->address.key, host, bytes, d->stream)) &&
                  add_mirror(d, host, (mirror){{0}, b, bytes, known && known->is_lasting});
  drop(d, b);
  return is_there ? 0 : site;
}

uint32_t kiln_cuda_allocate(runtime_worker *worker, uint32_t site, uint64_t bytes, void **device) {
  buffer *b;
  if (!take(runtime_device(worker->owner), bytes, &b)) return site;
  if (b) b->is_loose = true;
  *device = address_of(b);
  return 0;
}

void kiln_cuda_release(runtime_worker *worker, void *device) {
  cuda_device *d = runtime_device(worker->owner);
  drop_if_loose(d, buffer_at(d, device));
}

uint32_t kiln_cuda_export(runtime_worker *worker, uint32_t site, void *device, uint64_t bytes,
                          void **host) {
  cuda_device *d = runtime_device(worker->owner);
  buffer *b = buffer_at(d, device);
  *host = workspace_take(&worker->buffers, bytes);
  if (!*host) (void)cuda_lacks_host_memory(d);
  if (!*host || !add_mirror(d, *host, (mirror){{0}, b, bytes, false, true})) return site;
  drop_if_loose(d, b);
  return 0;
}

uint32_t kiln_cuda_read(runtime_worker *worker, uint32_t site, const void *device, uint64_t bytes,
                        void **host) {
  cuda_device *d = runtime_device(worker->owner);
  void **reads = d->memory.reads;
  free(reads[0]);
  reads[0] = reads[1];
  reads[1] = *host = aligned_alloc(BUFFER_ALIGNMENT, (bytes | (BUFFER_ALIGNMENT - 1)) + 1);
  if (!*host) (void)cuda_lacks_host_memory(d);
  return *host && cuda_download(d, *host, (uintptr_t)device, bytes) ? 0 : site;
}
