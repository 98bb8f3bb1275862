// builders.h: the linalg and tensor ops that front ends have in common, for static and dynamic
// shapes alike. Each builds at the insertion point, and trusts its caller about ranks, dimension
// numbers and element types. Sizes that disagree are caught afterwards: static ones by the
// verifier, the others by the run-time checks that every op gets.
#pragma once

#include "core/import/builders/scalars.h"
#include "core/ops/linalg.h"
#include "core/ops/slice.h"
#include "core/ops/tensor.h"

// nests.c

// A `linalg.generic` whose body is being built: the insertion point is inside until `nest_end`.
typedef struct {
  ir_op *op;
  ir_values args; // An element of each input, then of each init.
  ir_point outside;
} open_nest;

open_nest nest_begin(rewriter *rw, ir_values inputs, ir_values inits, ir_maps maps,
                     loop_set reductions);
// Reads dimension `i` of `value` along loop `dims.at[i]`, or at 0 if its type repeats there.
const ir_map *broadcast_map(ir_context *ctx, const ir_value *value, syms shape, int_span dims);
// A parallel nest over a new tensor. The inputs line up with the end of `shape`, and repeat along
// the dimensions that they lack or where their type has extent 1.
open_nest nest_elementwise(rewriter *rw, ir_values inputs, syms shape, const ir_type *element);
// Reduces `dims` of inputs of one shape, into results that start as the scalars `inits`.
open_nest nest_reduction(rewriter *rw, ir_values inputs, ir_values inits, int_span dims);
// The `linalg.index` of every loop.
ir_values nest_indices(rewriter *rw, open_nest nest);
ir_values nest_end_all(rewriter *rw, open_nest nest, ir_values yielded);
ir_value *nest_end(rewriter *rw, open_nest nest, ir_value *yielded);
// The tensor with each element converted, as `arith_convert` does it.
ir_value *build_with_element(rewriter *rw, ir_value *value, const ir_type *element,
                             bool is_unsigned);

// layout.c

// The numbers from `first` up, and those below `rank` that `dims` lacks.
int_span dims_from(arena *memory, size_t first, size_t count);
int_span dims_except(arena *memory, size_t rank, int_span dims);
// The entries of `list` at these positions.
syms syms_at(arena *memory, syms list, int_span positions);

syms syms_repeat(ir_context *ctx, int64_t size, size_t count);
// The type of a tensor of one element.
const ir_type *single_element_type(ir_context *ctx, size_t rank, const ir_type *element);
// A constant of i64.
ir_value *build_integers(rewriter *rw, int_span shape, int_span numbers);
ir_value *build_filled(rewriter *rw, syms shape, ir_value *scalar);
ir_value *build_from_elements(rewriter *rw, const ir_type *type, ir_values elements);
// Dimension `i` of `value` becomes `dims.at[i]` of `shape`, and repeats if its type has extent 1.
ir_value *build_broadcast(rewriter *rw, ir_value *value, syms shape, int_span dims);
// Dimension `i` of the result is dimension `permutation.at[i]`.
ir_value *build_transpose(rewriter *rw, ir_value *value, int_span permutation);
// Strides may be negative or dynamic, but not zero.
ir_value *build_slice(rewriter *rw, ir_value *value, slice box);
ir_value *build_reverse(rewriter *rw, ir_value *value, int_span dims);
ir_value *build_concat(rewriter *rw, ir_values parts, size_t dim);
// Negative padding crops. `interior` is empty, or how much goes between neighbours.
ir_value *build_pad(rewriter *rw, ir_value *value, ir_value *scalar, syms low, syms high,
                    syms interior);

// reshape.c

// By collapsing and expanding only the dimensions that change, wherever the sizes show which.
ir_value *build_reshape(rewriter *rw, ir_value *value, syms shape);
const sym *build_product(rewriter *rw, syms factors);
// Whether two shapes provably hold as many elements.
bool products_are_equal(ir_context *ctx, syms a, syms b);
// The size that `others` lack to hold as many elements as `shape`, with common factors cancelled.
// Zero if one of `others` is; a remainder is dropped, and caught by the reshape's own check.
const sym *build_missing_size(rewriter *rw, syms shape, syms others);
