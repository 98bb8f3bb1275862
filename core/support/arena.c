// arena.c: chunks that double in size, and lists that double in them.
// Under AddressSanitizer all that is not allocated is poisoned, so a stale pointer is caught.
#include "core/support/arena.h"

#include "core/support/guard.h"
#include "core/support/pages.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
enum { GAP = 1 };
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
enum { GAP = 0 };
#endif

enum { ALIGNMENT = 16, SMALLEST_CHUNK = 16 << 10, LARGE_CHUNK = 4 << 20, LARGEST_CHUNK = 64 << 20 };
enum { BLOCKS_IN_CHUNK = 8 }; // Of a model's weights, say, so that the unused end is a small part.

struct arena_chunk {
  struct arena_chunk *previous;
  size_t size;
  alignas(ALIGNMENT) char bytes[];
};

_Noreturn void memory_exhausted(void) { guard_abandon(KILN_NO_MEMORY, "out of memory"); }

static size_t total_size(size_t count, size_t size) {
  size_t total;
  if (__builtin_mul_overflow(count, size, &total) || total > SIZE_MAX / 2) memory_exhausted();
  return total;
}

void *memory_allocate(size_t count, size_t size) {
  size_t total = total_size(count, size);
  void *block = calloc(1, total ? total : 1);
  if (!block) memory_exhausted();
  return block;
}

void *memory_resize(void *block, size_t count, size_t size) {
  size_t total = total_size(count, size);
  void *resized = realloc(block, total ? total : 1);
  if (!resized) memory_exhausted();
  return resized;
}

static struct arena_chunk *allocate_chunk(size_t size) {
  size_t bytes = sizeof(struct arena_chunk) + size;
  if (size < LARGE_CHUNK) return memory_resize(NULL, 1, bytes);
  void *chunk;
  if (posix_memalign(&chunk, HUGE_PAGE_BYTES, bytes) != 0) memory_exhausted();
  memory_prefer_huge_pages(chunk, bytes);
  return chunk;
}

static void add_chunk(arena *a, size_t needed) {
  struct arena_chunk *chunk = a->spare;
  if (chunk && chunk->size >= needed) {
    a->spare = NULL;
  } else {
    size_t size = a->reserved < SMALLEST_CHUNK ? SMALLEST_CHUNK : a->reserved;
    size_t most =
        needed < LARGEST_CHUNK / BLOCKS_IN_CHUNK ? needed * BLOCKS_IN_CHUNK : LARGEST_CHUNK;
    if (most < LARGE_CHUNK) most = LARGE_CHUNK;
    if (size > most) size = most;
    if (size < needed) size = needed;
    chunk = allocate_chunk(size);
    chunk->size = size;
    ASAN_POISON_MEMORY_REGION(chunk->bytes, size);
  }
  chunk->previous = a->chunk;
  a->chunk = chunk;
  a->used = 0;
  a->reserved += chunk->size;
}

void *arena_allocate(arena *a, size_t count, size_t size) {
  size_t wanted = total_size(count, size);
  size_t taken = (wanted + GAP + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
  if (!a->chunk || taken > a->chunk->size - a->used) add_chunk(a, taken);
  char *block = a->chunk->bytes + a->used;
  a->used += taken;
  ASAN_UNPOISON_MEMORY_REGION(block, wanted);
  return memset(block, 0, wanted);
}

void *arena_copy(arena *a, const void *items, size_t count, size_t size) {
  void *copy = arena_allocate(a, count, size);
  if (count) memcpy(copy, items, count * size);
  return copy;
}

char *arena_string(arena *a, const char *text, size_t length) {
  char *copy = arena_allocate(a, length + 1, 1);
  if (length) memcpy(copy, text, length);
  return copy;
}

char *arena_vformat(arena *a, const char *format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  int length = vsnprintf(NULL, 0, format, again);
  va_end(again);
  if (length < 0) memory_exhausted();
  char *text = arena_allocate(a, (size_t)length + 1, 1);
  (void)vsnprintf(text, (size_t)length + 1, format, arguments);
  return text;
}

char *arena_format(arena *a, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = arena_vformat(a, format, arguments);
  va_end(arguments);
  return text;
}

arena_mark arena_save(const arena *a) { return (arena_mark){a->chunk, a->used}; }

void arena_restore(arena *a, arena_mark mark) {
  while (a->chunk != mark.chunk) {
    // Keeping one chunk back stops a mark at a chunk's edge from costing a `malloc` each time.
    struct arena_chunk *chunk = a->chunk;
    a->chunk = chunk->previous;
    a->reserved -= chunk->size;
    a->used = a->chunk ? a->chunk->size : 0;
    ASAN_POISON_MEMORY_REGION(chunk->bytes, chunk->size);
    free(a->spare);
    a->spare = chunk;
  }
  if (a->chunk) ASAN_POISON_MEMORY_REGION(a->chunk->bytes + mark.used, a->used - mark.used);
  a->used = mark.used;
}

void arena_destroy(arena *a) {
  arena_restore(a, (arena_mark){0});
  free(a->spare);
  *a = (arena){0};
}

void *vec_grow(arena *a, const void *items, size_t count, size_t *capacity, size_t size) {
  *capacity = count < 2 ? 4 : count * 2;
  void *grown = arena_allocate(a, *capacity, size);
  if (count) memcpy(grown, items, count * size);
  return grown;
}

bool int_span_equal(int_span a, int_span b) {
  return a.count == b.count && (!a.count || memcmp(a.at, b.at, a.count * sizeof *a.at) == 0);
}

int64_t int_span_find(int_span list, int64_t item) {
  for (size_t i = 0; i < list.count; i++)
    if (list.at[i] == item) return (int64_t)i;
  return -1;
}

bool int_span_is_permutation(int_span list) {
  for (size_t i = 0; i < list.count; i++)
    if (int_span_find(list, (int64_t)i) < 0) return false;
  return true;
}
