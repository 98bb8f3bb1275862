// indexing.c: StableHLO's gathers and scatters. A gather moves a window into range; a scatter drops
// each element that falls outside, and applies the others in the order of its indices.
#include "core/import/source/regions.h"
#include "core/import/source/selections.h"
#include "core/ops/shape_rules.h"

// The two ops have the same attributes under different names.
typedef struct {
  const char *window_dims, *collapsed, *operand_batch, *index_batch, *started;
} indexing_names;

static const indexing_names gather_names = {"offset_dims", "collapsed_slice_dims",
                                            "operand_batching_dims", "start_indices_batching_dims",
                                            "start_index_map"};
static const indexing_names scatter_names = {"update_window_dims", "inserted_window_dims",
                                             "input_batching_dims", "scatter_indices_batching_dims",
                                             "scatter_dims_to_operand_dims"};

static bool share_a_dim(int_span a, int_span b) {
  for (size_t i = 0; i < a.count; i++)
    if (int_span_find(b, a.at[i]) >= 0) return true;
  return false;
}

static bool is_ascending(int_span dims) {
  for (size_t i = 1; i < dims.count; i++)
    if (dims.at[i - 1] > dims.at[i]) return false;
  return true;
}

static kiln_status check_indexing(lowering *l, const indexing_names *names, const indexing *ix,
                                  size_t list_rank) {
  size_t rank = ir_rank(l->operands.at[0]);
  SOURCE_REQUIRE(l, ix->vector_dim <= ir_rank(ix->indices),
                 "needs an 'index_vector_dim' from 0 to %zu", ir_rank(ix->indices));
  SOURCE_REQUIRE(l, is_ascending(ix->window_dims), "needs '%s' in ascending order",
                 names->window_dims);
  SOURCE_REQUIRE(l,
                 !share_a_dim(ix->operand_batch, ix->collapsed) &&
                     !share_a_dim(ix->operand_batch, ix->started),
                 "cannot have a dimension of '%s' in '%s' or '%s'", names->operand_batch,
                 names->collapsed, names->started);
  SOURCE_REQUIRE(l,
                 ix->operand_batch.count == ix->index_batch.count &&
                     int_span_find(ix->index_batch, (int64_t)ix->vector_dim) < 0,
                 "needs a dimension in '%s', other than 'index_vector_dim', for each in '%s'",
                 names->index_batch, names->operand_batch);
  SOURCE_REQUIRE(l, ix->window_dims.count + ix->collapsed.count + ix->operand_batch.count == rank,
                 "needs %zu dimensions in '%s', '%s' and '%s' together", rank, names->window_dims,
                 names->collapsed, names->operand_batch);
  size_t needed = ix->window_dims.count + indexing_positions(l->scratch, ix).count;
  SOURCE_REQUIRE(l, list_rank == needed, "has windows and indices that make rank %zu, not %zu",
                 needed, list_rank);
  return KILN_OK;
}

// `list_rank` is that of the result or the updates.
static kiln_status read_indexing(lowering *l, const indexing_names *names, size_t indices,
                                 size_t list_rank, indexing *ix) {
  size_t rank = ir_rank(l->operands.at[0]), index_rank = ir_rank(l->operands.at[indices]);
  source_holds_integers(l, indices);
  *ix = (indexing){l->operands.at[indices], source_unsigned(l, indices)};
  ix->vector_dim = (size_t)source_int(l, "index_vector_dim", 0);
  ix->started = source_dims(l, names->started, rank);
  ix->collapsed = source_dims(l, names->collapsed, rank);
  ix->operand_batch = source_dims(l, names->operand_batch, rank);
  ix->index_batch = source_dims(l, names->index_batch, index_rank);
  ix->window_dims = source_dims(l, names->window_dims, list_rank);
  TRY(check_indexing(l, names, ix, list_rank));

  syms shape = sym_shape(l->ctx, ix->indices);
  source_size_is(l, ix->vector_dim < index_rank ? shape.at[ix->vector_dim] : sym_int(l->ctx, 1),
                 sym_int(l->ctx, (int64_t)ix->started.count), "the length of an index vector");
  for (size_t i = 0; i < ix->index_batch.count; i++)
    source_extent_is(l, 0, (size_t)ix->operand_batch.at[i], shape.at[ix->index_batch.at[i]]);
  SOURCE_CHECK(l);
  return KILN_OK;
}

static const char *window_size_name(lowering *l, size_t dim) {
  return arena_format(l->scratch, "the size of a window in dimension %zu", dim);
}

static kiln_status gather_windows(lowering *l, syms sizes) {
  ir_value *operand = l->operands.at[0];
  indexing ix;
  TRY(read_indexing(l, &gather_names, 1, l->types.at[0]->shape.count, &ix));
  SOURCE_REQUIRE(l, sizes.count == ir_rank(operand),
                 "needs a slice size for each of %zu dimensions, not %zu", ir_rank(operand),
                 sizes.count);
  int_span window = indexing_operand_window(l->scratch, &ix, sizes.count);
  const sym *one = sym_int(l->ctx, 1);
  for (size_t dim = 0; dim < sizes.count; dim++) {
    bool is_kept = int_span_find(window, (int64_t)dim) >= 0;
    source_size_at_least(l, sizes.at[dim], sym_int(l->ctx, 0), window_size_name(l, dim));
    source_size_at_most(l, sizes.at[dim], is_kept ? sym_extent(l->ctx, operand, dim) : one,
                        window_size_name(l, dim));
    if (!is_kept) sizes.at[dim] = one;
  }
  SOURCE_CHECK(l);
  l->results.at[0] = source_gather(l, operand, &ix, sizes);
  return KILN_OK;
}

static kiln_status lower_gather(lowering *l) {
  int_span sizes = source_ints_of(l, "slice_sizes", ir_rank(l->operands.at[0]), SOURCE_NEEDED);
  return gather_windows(l, sym_ints(l->ctx, sizes));
}

static kiln_status lower_dynamic_gather(lowering *l) {
  return gather_windows(l, source_operand_sizes(l, 2));
}

static kiln_status lower_index_select(lowering *l) {
  ir_value *operand = l->operands.at[0], *indices = l->operands.at[1];
  size_t dim = source_axis(l, source_int(l, "dim", SOURCE_NEEDED), ir_rank(operand));
  int64_t batch = source_int(l, "batch_dims", 0);
  if (batch < 0) batch += (int64_t)ir_rank(indices);
  source_holds_integers(l, 1);
  SOURCE_REQUIRE(l, (uint64_t)batch <= dim && (uint64_t)batch <= ir_rank(indices),
                 "needs 'batch_dims' to be at most 'dim' and the rank of its indices");
  for (size_t i = 0; i < (size_t)batch; i++)
    source_extent_is(l, 1, i, sym_extent(l->ctx, operand, i));
  indexing ix = indexing_along(l->scratch, ir_rank(operand), dim, indices, (size_t)batch);
  ix.is_unsigned = source_unsigned(l, 1);
  SOURCE_CHECK(l);
  l->results.at[0] = source_gather(l, operand, &ix, indexing_whole_windows(l->ctx, &ix, operand));
  return KILN_OK;
}

static void check_updates(lowering *l, const indexing *ix, size_t updates) {
  syms shape = sym_shape(l->ctx, l->operands.at[updates]);
  int_span window = indexing_operand_window(l->scratch, ix, ir_rank(l->operands.at[0]));
  int_span listed = dims_except(l->scratch, shape.count, ix->window_dims);
  int_span positions = indexing_positions(l->scratch, ix);
  for (size_t i = 0; i < listed.count; i++)
    source_extent_is(l, updates, (size_t)listed.at[i],
                     sym_extent(l->ctx, ix->indices, (size_t)positions.at[i]));
  for (size_t i = 0; i < window.count; i++)
    source_size_at_most(l, shape.at[ix->window_dims.at[i]],
                        sym_extent(l->ctx, l->operands.at[0], (size_t)window.at[i]),
                        window_size_name(l, (size_t)window.at[i]));
}

static kiln_status lower_scatter(lowering *l) {
  size_t count = l->types.count;
  SOURCE_REQUIRE(l, l->operands.count == 2 * count + 1,
                 "needs an input and updates for each of its results, and indices between them");
  indexing ix;
  TRY(read_indexing(l, &scatter_names, count, ir_rank(l->operands.at[count + 1]), &ix));
  check_updates(l, &ix, count + 1);
  source_same_shapes(l, 0, count);
  source_same_shapes(l, count + 1, count);
  ir_values inputs = source_promoted(l, 0, count), updates = source_promoted(l, count + 1, count);
  SOURCE_CHECK(l);
  l->results = build_scatter(l->rw, inputs, &ix, updates, source_combiner(l, 0));
  return KILN_OK;
}

#define GATHER_ATTRS                                                                               \
  "offset_dims collapsed_slice_dims operand_batching_dims start_indices_batching_dims "            \
  "start_index_map index_vector_dim indices_are_sorted"

static const source_op ops[] = {
    {"stablehlo.gather", lower_gather, {2, 2}, GATHER_ATTRS " slice_sizes"},
    {"stablehlo.dynamic_gather", lower_dynamic_gather, {3, 3}, GATHER_ATTRS},
    {"stablehlo.torch_index_select", lower_index_select, {2, 2}, "dim batch_dims"},
    {"stablehlo.scatter",
     lower_scatter,
     {3, ANY_COUNT},
     "update_window_dims inserted_window_dims input_batching_dims scatter_indices_batching_dims "
     "scatter_dims_to_operand_dims index_vector_dim indices_are_sorted unique_indices",
     .results = ONE_OR_MORE,
     .regions = {1, 1}},
    {0},
};

const source_family stablehlo_indexing = {"Gathers and scatters", ops};
