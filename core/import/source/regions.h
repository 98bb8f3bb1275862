// regions.h: an op's region as the function of scalars that a builder takes. Errors are sticky.
#pragma once

#include "core/import/builders/builders.h"
#include "core/import/source/source.h"

// A region on single elements that must give these types. After an error it gives stand-ins, so a
// SOURCE_CHECK must follow whatever used it.
const scalar_fn *source_region_fn(lowering *l, size_t region, ir_types results);
// The same for one that gives an element of each of the op's results.
const scalar_fn *source_combiner(lowering *l, size_t region);
// The op that is all of a region and takes its two arguments, which have these elements; or NULL.
const ir_op *source_only_op(lowering *l, size_t region, const ir_type *element);
// `count` operands from `first` on, each widened to the element type of the matching result.
ir_values source_promoted(lowering *l, size_t first, size_t count);
