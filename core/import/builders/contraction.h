// contraction.h: sums of products, with the dimensions labelled as in an einsum.
#pragma once

#include "core/import/builders/builders.h"

typedef struct {
  ir_value *value;
  int_span labels; // One for each dimension. Any numbers will do.
  bool is_unsigned;
} factor;
typedef VEC(factor) factors;
#define FACTORS(...) SPAN_OF(factors, factor, __VA_ARGS__)

// The type in which products of these factors are summed for a result of type `element`: no float
// that is narrower than f32 or than a factor.
const ir_type *accumulator_type(ir_context *ctx, factors list, const ir_type *element);

// Sums the product of the factors, in the type `accumulator`, over the labels that `result` lacks.
// A label that a factor has twice takes its diagonal. A dimension of static extent 1 repeats. Each
// label of `result` is in some factor, and three or more factors have at most MAX_RANK labels.
// Two factors that need none of that give one op, which has a name if linalg has one for it.
ir_value *build_einsum(rewriter *rw, factors list, int_span result, const ir_type *accumulator);

// The op behind each product and convolution, with a map for each factor and one for the result.
ir_op *build_sum_of_products(rewriter *rw, factors list, syms shape, const ir_type *accumulator,
                             ir_maps maps);
// `first`, then the other labels of the factors, each once.
int_span labels_in_use(arena *memory, int_span first, factors list);
// `loops` has the label of each loop.
const ir_map *map_of_labels(ir_context *ctx, int_span loops, int_span labels);

// Reads an equation such as `...ij,jk->...ik`, and sets the labels of each factor and of the
// result. Returns NULL, or what is wrong with it.
const char *einsum_read(arena *memory, const char *equation, factors list, int_span *result);
