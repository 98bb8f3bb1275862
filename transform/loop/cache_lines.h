// cache_lines.h: builds the `memref.prefetch` ops for the cache lines of a box of a tensor.
// They work on a `bufferization.to_buffer` of it, and may point anywhere.
#pragma once

#include "core/ops/slice.h"

typedef struct {
  rewriter *rw;
  ir_value *buffer;
  int_span steps;     // For each dimension, how many of its indices share a cache line.
  int64_t row_length; // In memory, or IR_DYNAMIC.
  bool is_distant;    // They are not needed soon, so they stay out of the L1 cache.
} cache_lines;

// All three build at the insertion point.
cache_lines cache_lines_of(rewriter *rw, ir_value *tensor, int64_t line_bytes);
void cache_lines_request(const cache_lines *lines, slice box);
// Requests share number `share` of `shares` equal ones. False if the box has no known bound.
bool cache_lines_request_share(const cache_lines *lines, slice box, const sym *share,
                               int64_t shares);
