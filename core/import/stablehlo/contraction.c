// contraction.c: StableHLO's products. Floats are summed in f32 or better whatever
// precision is asked for, as XLA does on a CPU.
#include "core/import/source/products.h"
#include "core/ops/shape_rules.h"

// The dimensions of one operand that have a partner in the other: the batch, then the contracted.
static int_span paired_dims(lowering *l, size_t operand, const char *side, size_t *batch) {
  int_span dims = source_ints(l, arena_format(l->scratch, "%s_batching_dimensions", side));
  *batch = dims.count;
  VEC_APPEND(l->scratch, dims,
             source_ints(l, arena_format(l->scratch, "%s_contracting_dimensions", side)));
  if (!are_distinct_positions(dims, ir_rank(l->operands.at[operand])))
    (void)source_error(l, "needs distinct batching and contracting dimensions below %zu in its %s",
                       ir_rank(l->operands.at[operand]), side);
  return dims;
}

// The labels are the numbers of the left operand's dimensions, and of the right one's after those.
static kiln_status lower_paired(lowering *l, int_span left, int_span right, size_t batch) {
  size_t left_rank = ir_rank(l->operands.at[0]), right_rank = ir_rank(l->operands.at[1]);
  factor a = source_factor(l, 0, dims_from(l->scratch, 0, left_rank));
  factor b = source_factor(l, 1, dims_from(l->scratch, left_rank, right_rank));
  for (size_t i = 0; i < left.count; i++) {
    source_extent_is(l, 1, (size_t)right.at[i], sym_extent(l->ctx, a.value, (size_t)left.at[i]));
    b.labels.at[right.at[i]] = left.at[i];
  }
  int_span result = SPAN_PART(left, 0, batch);
  VEC_APPEND(l->scratch, result, dims_except(l->scratch, left_rank, left));
  for (size_t dim = 0; dim < right_rank; dim++)
    if (int_span_find(right, (int64_t)dim) < 0) VEC_PUSH(l->scratch, result, b.labels.at[dim]);
  return source_einsum(l, FACTORS(a, b), result);
}

static kiln_status lower_dot_general(lowering *l) {
  size_t left_batch, right_batch;
  int_span left = paired_dims(l, 0, "lhs", &left_batch),
           right = paired_dims(l, 1, "rhs", &right_batch);
  SOURCE_REQUIRE(l, left_batch == right_batch && left.count == right.count,
                 "needs as many batching and contracting dimensions in its lhs as in its rhs");
  return lower_paired(l, left, right, left_batch);
}

static kiln_status lower_dot(lowering *l) {
  source_rank_in(l, 0, 1, 2);
  source_rank_in(l, 1, 1, 2);
  SOURCE_CHECK(l);
  return lower_paired(l, INTS((int64_t)ir_rank(l->operands.at[0]) - 1), INTS(0), 0);
}

static kiln_status lower_einsum(lowering *l) {
  int_span result = {0};
  factors list = source_equation(l, "einsum_config", &result);
  return source_einsum(l, list, result);
}

static const source_op ops[] = {
    {"stablehlo.dot", lower_dot, {2, 2}, "precision_config"},
    {"stablehlo.dot_general",
     lower_dot_general,
     {2, 2},
     "lhs_batching_dimensions rhs_batching_dimensions lhs_contracting_dimensions "
     "rhs_contracting_dimensions precision_config lhs_precision_type rhs_precision_type "
     "accumulation_type lhs_component_count rhs_component_count num_primitive_operations "
     "allow_imprecise_accumulation"},
    {"stablehlo.einsum", lower_einsum, {2, 2}, "einsum_config"},
    {"stablehlo.unary_einsum", lower_einsum, {1, 1}, "einsum_config"},
    {0},
};

const source_family stablehlo_contraction = {"Products", ops};
