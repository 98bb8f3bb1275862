// ordered.c: IREE's ops that take elements in an order: sort, scan, scatter and arg_compare.
#include "core/import/builders/indexing.h"
#include "core/import/builders/scan.h"
#include "core/import/builders/sort.h"
#include "core/import/source/constraints.h"
#include "core/import/source/regions.h"

static void all_tensors(lowering *l) {
  for (size_t i = 0; i < l->operands.count; i++)
    if (!ir_is_tensor(l->operands.at[i]->type))
      (void)source_error(l, "needs a tensor as operand %zu", i);
}

static size_t dimension_of(lowering *l) {
  all_tensors(l);
  return source_axis(l, source_int(l, "dimension", SOURCE_NEEDED), ir_rank(l->operands.at[0]));
}

static const scalar_fn *comparator(lowering *l) {
  return source_region_fn(l, 0, TYPES(ir_type_int(l->ctx, 1)));
}

// An older spelling has no inputs, and sorts the inits. Either way the first operands are sorted.
static kiln_status lower_sort(lowering *l) {
  size_t dim = dimension_of(l), count = l->types.count;
  SOURCE_REQUIRE(l, count <= l->operands.count, "needs an operand for each result");
  source_same_shapes(l, 0, count);
  SOURCE_CHECK(l);
  l->results = build_sort(l->rw, SPAN_PART(l->operands, 0, count), dim, comparator(l), NULL);
  return KILN_OK;
}

// An inclusive scan starts from its first element, which takes the combiner's identity here.
static ir_value *identity_of(lowering *l, const ir_type *element) {
  const ir_op *combiner = source_only_op(l, 0, element);
  switch (combiner ? ir_kind(combiner) : IR_OTHER) {
  case IR_ARITH_ADDF: return arith_float(l->rw, element, -0.0);
  case IR_ARITH_MULF: return arith_float(l->rw, element, 1);
  case IR_ARITH_ADDI: return arith_int(l->rw, element, 0);
  case IR_ARITH_MULI: return arith_int(l->rw, element, 1);
  default: return NULL;
  }
}

static kiln_status lower_scan(lowering *l) {
  size_t dim = dimension_of(l);
  ir_value *input = l->operands.at[0], *identity = identity_of(l, input->type->element);
  SOURCE_REQUIRE(
      l, source_int(l, "inclusive", SOURCE_NEEDED) && identity && !l->op->results.at[1]->uses,
      "is supported only as an inclusive sum or product whose accumulator is not used");
  const scalar_fn *combine = source_region_fn(l, 0, TYPES(input->type->element));
  l->results.at[0] = build_scan(l->rw, VALUES(input), VALUES(identity), dim, false, combine).at[0];
  l->results.at[1] = l->operands.at[2];
  return KILN_OK;
}

// The indices' last dimension holds a start, unless a start is one number and the updates show that
// the dimension is left out. A window lies along the operand's last dimensions.
static kiln_status lower_scatter(lowering *l) {
  ir_value *updates = l->operands.at[0], *indices = l->operands.at[1], *operand = l->operands.at[2];
  size_t rank = ir_rank(operand);
  all_tensors(l);
  source_holds_integers(l, 1);
  source_same_elements(l, VALUES(updates, operand));
  indexing ix = {indices, .started = source_dims(l, "dimension_map", rank)};
  size_t batch = ir_rank(updates) + ix.started.count - rank;
  SOURCE_REQUIRE(
      l,
      ir_rank(updates) + ix.started.count >= rank &&
          (batch == ir_rank(indices)
               ? ix.started.count == 1
               : batch + 1 == ir_rank(indices) &&
                     indices->type->shape.at[batch] == (int64_t)ix.started.count),
      "needs a start for each update, and updates that cover the dimensions not indexed");
  ix.vector_dim = batch;
  ix.collapsed = dims_from(l->scratch, 0, ix.started.count);
  ix.window_dims = dims_from(l->scratch, batch, rank - ix.started.count);
  SOURCE_REQUIRE(l, int_span_is_permutation(ix.started), "must index the first dimensions");
  for (size_t i = 0; i < batch; i++) source_extent_is(l, 0, i, sym_extent(l->ctx, indices, i));
  for (size_t i = 0; i < ix.window_dims.count; i++)
    source_extent_is(l, 0, batch + i, sym_extent(l->ctx, operand, ix.started.count + i));
  SOURCE_CHECK(l);
  scalar_fn combine = scalar_fn_swapped(source_region_fn(l, 0, TYPES(operand->type->element)));
  l->results = build_scatter(l->rw, VALUES(operand), &ix, VALUES(updates), &combine);
  return KILN_OK;
}

// The region says whether an element beats the best so far.
static kiln_status lower_arg_compare(lowering *l) {
  size_t dim = dimension_of(l), rank = ir_rank(l->operands.at[0]);
  source_same_elements(l, SPAN_PART(l->operands, 0, 2));
  source_holds_integers(l, 2);
  SOURCE_CHECK(l);
  const ir_map *kept =
      ir_map_projection(l->ctx, rank, dims_except(l->scratch, rank, INTS((int64_t)dim)));
  open_nest nest = nest_begin(l->rw, SPAN_PART(l->operands, 0, 1), SPAN_PART(l->operands, 1, 2),
                              MAPS(ir_map_identity(l->ctx, rank), kept, kept), loop_bit(dim));
  ir_value *element = nest.args.at[0], *best = nest.args.at[1], *position = nest.args.at[2];
  ir_value *wins = scalar_fn_call(l->rw, comparator(l), VALUES(element), VALUES(best)).at[0];
  ir_value *here = arith_convert(l->rw, linalg_index(l->rw, dim), position->type, false);
  best = arith_select(l->rw, wins, element, best);
  l->results = nest_end_all(l->rw, nest, VALUES(best, arith_select(l->rw, wins, here, position)));
  return KILN_OK;
}

// clang-format off
static const source_op ops[] = {
  {"iree_linalg_ext.sort", lower_sort, ONE_OR_MORE, "dimension " IR_SEGMENTS,
   .results = ONE_OR_MORE, .regions = {1, 1}},
  {"iree_linalg_ext.scan", lower_scan, {3, 3}, "dimension inclusive " IR_SEGMENTS,
   .results = {2, 2}, .regions = {1, 1}, .limits = "Only inclusive sums and products"},
  {"iree_linalg_ext.scatter", lower_scatter, {3, 3}, "dimension_map unique_indices " IR_SEGMENTS,
   .regions = {1, 1}, .limits = "No mask"},
  {"iree_linalg_ext.arg_compare", lower_arg_compare, {3, 3}, "dimension " IR_SEGMENTS,
   .results = {2, 2}, .regions = {1, 1}, .limits = "No given indices or base"},
  {0},
};
// clang-format on

const source_family iree_ordered = {"Sorting, scanning and scattering", ops};
