// workspace.h: the memory that buffers of all sizes share, kept from one call to the next.
// A workspace belongs to one thread at a time and takes no lock. Taking and releasing cost O(1). A
// call that repeats the previous one's requests gets the same addresses, so it touches no new page.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { BUFFER_ALIGNMENT = 64 };

// `{0}` is an empty workspace. It must stay where it is while it has buffers out.
typedef struct {
  struct workspace_chunk *chunks;    // Oldest first.
  struct workspace_block *holes[64]; // By the highest bit of their size.
  uint64_t hole_classes;             // A bit for each list that is not empty.
  uint64_t taken;                    // Requests since the last reset.
  uint64_t rounds;                   // Counts the resets that followed some use.
  uint64_t system_allocations;       // Ever.
} workspace;

// Aligned, with one reference. Zeroed only if no buffer has come back yet. NULL without memory.
void *workspace_take(workspace *w, uint64_t bytes);
void workspace_retain(void *buffer);
// Drops a reference, and says whether it was the last. A buffer of another workspace is left to
// that one's next reset.
bool workspace_release(workspace *w, void *buffer);
// At least as many bytes as were asked for.
size_t workspace_buffer_size(const void *buffer);
// Gives the elements to `to`, in a private mapping, by moving their pages where the system can.
// Both have the same place within a page. False, with nothing done, if they are not in `w`.
bool workspace_move_out(const workspace *w, void *elements, size_t bytes, void *to);

// Takes back every buffer, and returns to the system the pages that have long been idle.
void workspace_reset(workspace *w);
// The bytes that buffers have reached. The rest is only address space.
size_t workspace_touched(const workspace *w);
void workspace_destroy(workspace *w);
