// pages.h: huge pages, for large blocks that will be used from end to end.
// Small pages cost more to fault in than to fill, and often more to look up than to read.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>

enum { HUGE_PAGE_BYTES = 2 << 20 };

// For those that lie wholly in the block. The system may decline.
static inline void memory_prefer_huge_pages(void *block, size_t bytes) {
  size_t head = -(uintptr_t)block % HUGE_PAGE_BYTES;
  size_t whole = bytes > head ? (bytes - head) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES : 0;
  if (whole) (void)madvise((char *)block + head, whole, MADV_HUGEPAGE);
}
