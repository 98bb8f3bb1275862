// partials.h: what the steps that give a reduction partial results have in common.
#pragma once

#include "transform/common.h"

// A further dimension of a partial result, or none if `count` is 0. Lanes that are updated together
// come last, and lanes that are updated one at a time come first.
typedef struct {
  int64_t count;
  bool is_first;
  bool is_collective; // A GPU's threads will merge them, which takes a declared combiner.
} lanes_dim;

// Finds the named loop, and refuses an op whose results cannot be computed in parts along it.
kiln_status partials_check_loop(entry_call *call, const ir_op *op, const char *name, size_t *loop);
// A result that runs along the loop has no partial results: it is just tiled.
bool partials_needed(const ir_op *op, size_t result, size_t loop);
// Fills a tensor of the result's shape with the identity.
ir_op *partials_start(rewriter *rw, const ir_op *op, combiners found, size_t result,
                      lanes_dim lanes);
// Refuses to give each of several runs of `loop` a partial result, if that would move the elements
// of a combiner that does not commute.
kiln_status partials_check_runs(entry_call *call, const ir_op *op, combiners found, size_t loop);
