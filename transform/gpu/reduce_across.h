// reduce_across.h: the collective op that merges the partial results of a GPU's threads.
// It has one reducing loop, and a declared combiner that commutes and covers all results. Lanes of
// a warp each reduce some of the elements with its body, and then merge by shuffles.
#pragma once

#include "matchers/declaration.h"
#include "transform/gpu/mapping.h"

// Its GPU_COLLECTIVE.
#define GPU_REDUCE "reduce"

// Whether the op has that form, with operands that plain loops index and a body that cannot fail.
bool gpu_reduction_fits(ir_context *ctx, const ir_op *op, declaration *out);
