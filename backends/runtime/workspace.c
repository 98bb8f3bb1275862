// workspace.c: best fit among the holes, else the top of the first chunk that has room.
// The blocks of a chunk lie end to end up to its top. No hole touches another or the top. Since a
// chunk is added only when no older one has room, a repeated call makes the same choices as the
// first, though it has all chunks from the start.
#include "backends/runtime/workspace.h"

#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
  LARGEST_POWER = 47,
  SMALLEST_CHUNK = 64 << 20,
  CHUNK_GROWTH = 4,          // Few chunks waste few pages at their ends.
  HUGE_PAGE_BYTES = 2 << 20, // A multiple of any page size.
  COLOURED_BYTES = 32 << 10, // Buffers from this size on are spaced out,
  COLOUR_GAP = 512,          // or those of equal size would fight over the same cache sets.
  HOLES_COMPARED = 64,       // In one list, for one request.
  IDLE_ROUNDS = 8,
};

// At the start of its mapping. Positions are in bytes from there.
typedef struct workspace_chunk {
  _Alignas(BUFFER_ALIGNMENT) struct workspace_chunk *next;
  size_t size, top;
  size_t last_size;       // Of the block below the top, or 0.
  size_t touched, recent; // The highest top since pages were last returned, and in these rounds.
} chunk;

// Lies just before its buffer.
typedef struct workspace_block {
  _Alignas(BUFFER_ALIGNMENT) size_t size; // With this header.
  size_t previous_size;                   // 0 for the first of a chunk.
  size_t references;                      // 0 for a hole.
  chunk *home;
  const workspace *owner;
  struct workspace_block *next_hole, **link;
} block;

static size_t larger(size_t a, size_t b) { return a > b ? a : b; }
static size_t round_up(size_t bytes, size_t unit) { return (bytes + unit - 1) & -unit; }
static unsigned class_of(size_t size) { return 63 - (unsigned)__builtin_clzll(size); }
static block *block_at(void *start, size_t offset) { return (block *)((char *)start + offset); }
static bool is_last(block *b) { return block_at(b, b->size) == block_at(b->home, b->home->top); }

// Holes

static void add_hole(workspace *w, block *hole) {
  unsigned size_class = class_of(hole->size);
  block_at(hole, hole->size)->previous_size = hole->size;
  hole->link = &w->holes[size_class];
  hole->next_hole = *hole->link;
  if (hole->next_hole) hole->next_hole->link = &hole->next_hole;
  *hole->link = hole;
  w->hole_classes |= UINT64_C(1) << size_class;
}

static void remove_hole(workspace *w, block *hole) {
  unsigned size_class = class_of(hole->size);
  *hole->link = hole->next_hole;
  if (hole->next_hole) hole->next_hole->link = hole->link;
  if (!w->holes[size_class]) w->hole_classes &= ~(UINT64_C(1) << size_class);
}

static block *best_of(block *hole, size_t size) {
  block *best = NULL;
  for (int i = 0; hole && i < HOLES_COMPARED; i++, hole = hole->next_hole) {
    if (hole->size == size) return hole;
    if (hole->size > size && (!best || hole->size < best->size)) best = hole;
  }
  return best;
}

static block *take_from_hole(workspace *w, size_t size) {
  block *b = best_of(w->holes[class_of(size)], size);
  uint64_t above = w->hole_classes & -(UINT64_C(2) << class_of(size));
  if (!b && above) b = best_of(w->holes[__builtin_ctzll(above)], size);
  if (!b) return NULL;
  remove_hole(w, b);
  if (b->size > size) {
    block *rest = block_at(b, size);
    *rest = (block){.size = b->size - size, .previous_size = size, .home = b->home};
    add_hole(w, rest);
    b->size = size;
  }
  return b;
}

// Chunks

static chunk *map_chunk(size_t size) {
  chunk *c = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (c == MAP_FAILED) return NULL;
  // A small program would spend longer zeroing a huge page than running.
  (void)madvise((char *)c + HUGE_PAGE_BYTES, size - HUGE_PAGE_BYTES, MADV_HUGEPAGE);
  *c = (chunk){.size = size, .top = sizeof *c};
  return c;
}

static chunk *chunk_with_room(workspace *w, size_t size) {
  size_t newest = 0;
  chunk **link = &w->chunks;
  for (; *link; link = &(*link)->next) {
    if ((*link)->size - (*link)->top >= size) return *link;
    newest = (*link)->size;
  }
  size_t needed = round_up(sizeof(chunk) + size, HUGE_PAGE_BYTES);
  *link = map_chunk(larger(SMALLEST_CHUNK, CHUNK_GROWTH * larger(needed, newest)));
  if (!*link) *link = map_chunk(needed);
  w->system_allocations += *link != NULL;
  return *link;
}

static block *take_from_top(workspace *w, size_t size) {
  chunk *c = chunk_with_room(w, size);
  if (!c) return NULL;
  block *b = block_at(c, c->top);
  *b = (block){.size = size, .previous_size = c->last_size, .home = c};
  c->top += size;
  c->last_size = size;
  c->recent = larger(c->recent, c->top);
  c->touched = larger(c->touched, c->top);
  return b;
}

// Buffers

void *workspace_take(workspace *w, uint64_t bytes) {
  if (bytes > UINT64_C(1) << LARGEST_POWER) return NULL;
  size_t size = sizeof(block) + round_up(bytes, BUFFER_ALIGNMENT);
  if (bytes >= COLOURED_BYTES) size += COLOUR_GAP;
  block *b = take_from_hole(w, size);
  if (!b) b = take_from_top(w, size);
  if (!b) return NULL;
  b->references = 1;
  b->owner = w;
  w->taken++;
  return b + 1;
}

void workspace_retain(void *buffer) { ((block *)buffer - 1)->references++; }

bool workspace_release(workspace *w, void *buffer) {
  block *b = (block *)buffer - 1;
  if (b->owner != w || --b->references) return false;
  block *previous = (block *)((char *)b - b->previous_size), *next = block_at(b, b->size);
  if (!is_last(b) && !next->references) {
    remove_hole(w, next);
    b->size += next->size;
  }
  if (previous != b && !previous->references) {
    remove_hole(w, previous);
    previous->size += b->size;
    b = previous;
  }
  if (is_last(b)) {
    b->home->top -= b->size;
    b->home->last_size = b->previous_size;
  } else {
    add_hole(w, b);
  }
  return true;
}

size_t workspace_buffer_size(const void *buffer) {
  return ((const block *)buffer - 1)->size - sizeof(block);
}

// The bytes lie in one mapping. Fresh pages take the place of those that leave.
static void move_pages(char *from, size_t bytes, char *to) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE), head = -(uintptr_t)from % page;
  size_t whole = bytes > head ? (bytes - head) / page * page : 0;
  int how = MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP;
  if (!whole || mremap(from + head, whole, whole, how, to + head) == MAP_FAILED) head = whole = 0;
  memcpy(to, from, head);
  memcpy(to + head + whole, from + head + whole, bytes - head - whole);
}

bool workspace_move_out(const workspace *w, void *elements, size_t bytes, void *to) {
  for (const chunk *c = w->chunks; c; c = c->next) {
    size_t offset = (uintptr_t)elements - (uintptr_t)c;
    if (offset >= c->size) continue;
    // The advice on huge pages has cut the chunk into two mappings.
    size_t first = offset < HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES - offset : 0;
    if (first > bytes) first = bytes;
    move_pages(elements, first, to);
    move_pages((char *)elements + first, bytes - first, (char *)to + first);
    return true;
  }
  return false;
}

// The whole workspace

static void return_idle_pages(chunk *c) {
  size_t kept = round_up(larger(c->recent, sizeof *c), HUGE_PAGE_BYTES);
  if (kept < c->touched) {
    (void)madvise((char *)c + kept, c->size - kept, MADV_DONTNEED);
    c->touched = kept;
  }
  c->recent = 0;
}

void workspace_reset(workspace *w) {
  if (!w->taken) return;
  if (w->hole_classes) memset((void *)w->holes, 0, sizeof w->holes);
  w->hole_classes = w->taken = 0;
  w->rounds++;
  for (chunk *c = w->chunks; c; c = c->next) {
    c->top = sizeof *c;
    c->last_size = 0;
    if (w->rounds % IDLE_ROUNDS == 0) return_idle_pages(c);
  }
}

size_t workspace_touched(const workspace *w) {
  size_t bytes = 0;
  for (const chunk *c = w->chunks; c; c = c->next) bytes += c->touched;
  return bytes;
}

void workspace_destroy(workspace *w) {
  while (w->chunks) {
    chunk *c = w->chunks;
    w->chunks = c->next;
    (void)munmap(c, c->size);
  }
  *w = (workspace){0};
}
