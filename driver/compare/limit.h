// limit.h: programs that do nothing but read or multiply, to be timed beside those that are
// compared. They are vector code as it is written, and run on the same kind of threads and buffers.
#pragma once

#include "driver/executable.h"

// `{0}` may be destroyed.
typedef struct {
  double amount; // The bytes that a call reads, or its operations.
  arena memory;
  pipeline *program;
  executable code;
  host_tensor argument, result;
} limit_probe;

// `*out` is to be destroyed even if these fail. The target must outlive it, and `threads` is not 0.
// Reads about so many bytes, each task in `streams` runs at once: 1, 2, 4 or 8. It borrows the
// data of `earlier`, a probe of as many bytes, unless that is NULL.
kiln_status limit_probe_reads(diag_engine *diag, const target_info *target, size_t threads,
                              double bytes, int64_t streams, const limit_probe *earlier,
                              limit_probe *out);
// For a GPU: reads and writes so many bytes in all, as the default script schedules that.
kiln_status limit_probe_copies(diag_engine *diag, const target_info *target, double bytes,
                               limit_probe *out);
// Multiplies and adds in registers, as FMAs unless the target forbids them.
kiln_status limit_probe_products(diag_engine *diag, const target_info *target, size_t threads,
                                 dtype type, limit_probe *out);
void limit_probe_destroy(limit_probe *probe);
