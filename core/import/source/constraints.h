// constraints.h: what lowerings demand of ranks, sizes and dimension numbers. Errors are sticky.
#pragma once

#include "core/import/source/source.h"

// As `require`, with the op's name in front. If both sizes are constants it fails at once.
void source_require_sizes(lowering *l, cmpi_predicate predicate, const sym *a, const sym *b,
                          const char *format, ...) PRINTF_LIKE(5, 6);
// The same. `what` names the first size, as in "the size of a window".
void source_size_is(lowering *l, const sym *size, const sym *needed, const char *what);
void source_size_at_least(lowering *l, const sym *size, const sym *least, const char *what);
void source_size_at_most(lowering *l, const sym *size, const sym *most, const char *what);
// That a dimension of an operand has a size.
void source_extent_is(lowering *l, size_t operand, size_t dim, const sym *needed);
// That `count` operands from `first` on have one shape.
void source_same_shapes(lowering *l, size_t first, size_t count);
// That the last two dimensions of an operand are equal.
void source_square(lowering *l, size_t operand);
void source_rank_in(lowering *l, size_t operand, size_t least, size_t most);
void source_holds_floats(lowering *l, size_t operand);
void source_holds_integers(lowering *l, size_t operand);

// A list of distinct dimensions below `rank`, none negative. Empty on failure.
int_span source_dims(lowering *l, const char *name, size_t rank);
// As `source_ints_of`, for strides, sizes and the like, which lie between `least` and
// LARGEST_WINDOW_NUMBER.
int_span source_window_numbers(lowering *l, const char *name, size_t count, int64_t otherwise,
                               int64_t least);
