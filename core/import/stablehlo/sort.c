// sort.c: StableHLO's sort, which is stable whether or not it asks to be, and CHLO's top_k.
#include "core/import/source/selections.h"
#include "core/import/stablehlo/hlo.h"

static kiln_status lower_sort(lowering *l) {
  size_t dim = source_axis(l, source_int(l, "dimension", -1), ir_rank(l->operands.at[0]));
  source_same_shapes(l, 0, l->operands.count);
  SOURCE_CHECK(l);
  const scalar_fn *precedes = source_region_fn(l, 0, TYPES(ir_type_int(l->ctx, 1)));
  l->results = build_sort(l->rw, l->operands, dim, precedes, NULL);
  return KILN_OK;
}

// The attribute, or for a dynamic op the operand at this position.
static const sym *read_k(lowering *l, const char *name, size_t operand) {
  if (!source_operand(l, operand)) return sym_int(l->ctx, source_int(l, name, SOURCE_NEEDED));
  return hlo_size(l, operand);
}

static kiln_status lower_top_k(lowering *l) {
  size_t dim = source_axis(l, -1, ir_rank(l->operands.at[0]));
  const sym *k = read_k(l, "k", 1);
  top_k_order order = {!source_int(l, "largest", 1), source_unsigned(l, 0), .total_order = true};
  return source_top_k(l, dim, k, order);
}

// Of inputs and their inits. The exact answer meets any target for the recall. Without aggregation
// the result is longer than `k`, by as much as its type says.
static kiln_status lower_approximate_top_k(lowering *l) {
  size_t count = l->types.count, dim = hlo_dim(l, "reduction_dim", ir_rank(l->operands.at[0]));
  SOURCE_REQUIRE(l, l->operands.count / 2 == count, "needs an input and an init for each result");
  const sym *k = read_k(l, "top_k", 2 * count);
  if (!source_int(l, "aggregate_to_topk", 1)) {
    syms shape = hlo_static_result_shape(l);
    if (dim < shape.count) k = shape.at[dim];
  }
  source_same_shapes(l, 0, count);
  source_size_at_least(l, k, sym_int(l->ctx, 0), "k");
  source_size_at_most(l, k, sym_extent(l->ctx, l->operands.at[0], dim), "k");
  SOURCE_CHECK(l);
  const scalar_fn *precedes = source_region_fn(l, 0, TYPES(ir_type_int(l->ctx, 1)));
  l->results = build_sort(l->rw, SPAN_PART(l->operands, 0, count), dim, precedes, k);
  return KILN_OK;
}

#define APPROXIMATE_ROW(target)                                                                    \
  {CUSTOM_CALL(target),                                                                            \
   lower_approximate_top_k,                                                                        \
   {2, ANY_COUNT},                                                                                 \
   "reduction_dim top_k aggregate_to_topk recall_target reduction_input_size_override "            \
   "is_fallback",                                                                                  \
   .results = ONE_OR_MORE,                                                                         \
   .regions = {1, 1}}

static const source_op ops[] = {
    {"stablehlo.sort", lower_sort, ONE_OR_MORE, "dimension is_stable", .results = ONE_OR_MORE,
     .regions = {1, 1}},
    {"chlo.top_k", lower_top_k, {1, 1}, "k is_stable", .results = {2, 2}},
    {"mhlo.topk", lower_top_k, {1, 1}, "k largest is_stable", .results = {2, 2}},
    {CUSTOM_CALL("stablehlo.dynamic_top_k"), lower_top_k, {2, 2}, .results = {2, 2}},
    APPROXIMATE_ROW("ApproxTopK"),
    APPROXIMATE_ROW("stablehlo.dynamic_approx_top_k"),
    {0},
};

const source_family stablehlo_sorting = {"Sorting", ops};
