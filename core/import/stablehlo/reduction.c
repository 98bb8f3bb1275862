// reduction.c: `reduce` and `map`, whose regions become the bodies of their `linalg.generic`.
#include "core/import/stablehlo/hlo.h"

// The region may work in a wider type than the inputs and inits have.
static kiln_status lower_reduce(lowering *l) {
  size_t count = l->types.count;
  SOURCE_REQUIRE(l, l->operands.count == 2 * count, "needs an input and an init for each result");
  source_same_shapes(l, 0, count);
  int_span dims = source_dims(l, "dimensions", ir_rank(l->operands.at[0]));
  ir_values inputs = source_promoted(l, 0, count), inits = source_promoted(l, count, count);
  for (size_t i = 0; i < count; i++) inits.at[i] = source_scalar(l, inits.at[i]);
  SOURCE_CHECK(l);

  open_nest nest = nest_reduction(l->rw, inputs, inits, dims);
  ir_values args = SPAN_PART(nest.args, count, count);
  VEC_APPEND(l->scratch, args, SPAN_PART(nest.args, 0, count));
  const scalar_fn *combiner = source_combiner(l, 0);
  l->results = nest_end_all(l->rw, nest, combiner->apply(combiner, l->rw, args));
  return KILN_OK;
}

static kiln_status lower_map(lowering *l) {
  syms shape = hlo_common_shape(l, l->operands);
  int_span dims = source_ints(l, "dimensions");
  SOURCE_REQUIRE(l, int_span_equal(dims, dims_from(l->scratch, 0, shape.count)),
                 "needs all dimensions, in order, as its 'dimensions'");
  open_nest nest = nest_elementwise(l->rw, l->operands, shape, l->types.at[0]->element);
  const scalar_fn *function = source_combiner(l, 0);
  ir_values args = SPAN_PART(nest.args, 0, l->operands.count);
  l->results = nest_end_all(l->rw, nest, function->apply(function, l->rw, args));
  return KILN_OK;
}

static const source_op ops[] = {
    {"stablehlo.reduce",
     lower_reduce,
     {2, ANY_COUNT},
     "dimensions",
     .results = ONE_OR_MORE,
     .regions = {1, 1}},
    {"stablehlo.map", lower_map, ONE_OR_MORE, "dimensions", .regions = {1, 1}},
    {0},
};

const source_family stablehlo_reductions = {"Reductions and maps", ops};
