// indexing.c: ONNX's gathers and scatters, and TopK. A negative index counts from the end, and one
// that is out of range is a run-time error.
#include "core/import/onnx/onnx.h"
#include "core/import/source/selections.h"

// Reads the attributes that say how operand 1 indexes operand 0.
typedef kiln_status indexing_reader(lowering *l, ir_value *data, ir_value *indices, indexing *ix);

static kiln_status read_slices(lowering *l, ir_value *data, ir_value *indices, indexing *ix) {
  size_t axis = source_axis(l, source_int(l, "axis", 0), ir_rank(data));
  SOURCE_CHECK(l);
  *ix = indexing_along(l->scratch, ir_rank(data), axis, indices, 0);
  return KILN_OK;
}

static kiln_status read_elements(lowering *l, ir_value *data, ir_value *indices, indexing *ix) {
  size_t rank = ir_rank(data), axis = source_axis(l, source_int(l, "axis", 0), rank);
  onnx_operand(l, 1, ONNX_INTEGERS, RANK(rank));
  SOURCE_CHECK(l);
  *ix = (indexing){indices, .vector_dim = rank};
  ix->started = ix->collapsed = dims_from(l->scratch, axis, 1);
  ix->operand_batch = ix->index_batch = dims_except(l->scratch, rank, ix->started);
  for (size_t dim = 0; dim < rank; dim++)
    if (dim != axis)
      source_size_at_most(l, sym_extent(l->ctx, indices, dim), sym_extent(l->ctx, data, dim),
                          arena_format(l->scratch, "dimension %zu of its indices", dim));
  return KILN_OK;
}

static kiln_status read_tuples(lowering *l, ir_value *data, ir_value *indices, indexing *ix) {
  size_t batch = (size_t)source_int(l, "batch_dims", 0), rank = ir_rank(data);
  SOURCE_REQUIRE(l, batch < ir_rank(indices) && batch < rank,
                 "needs data and indices with more dimensions than 'batch_dims'");
  size_t last = ir_rank(indices) - 1, length = (size_t)indices->type->shape.at[last];
  SOURCE_REQUIRE(l, length <= rank - batch,
                 "needs the last extent of its indices to be static and at most %zu", rank - batch);
  *ix = (indexing){indices, .vector_dim = last};
  ix->started = ix->collapsed = dims_from(l->scratch, batch, length);
  ix->operand_batch = ix->index_batch = dims_from(l->scratch, 0, batch);
  ix->window_dims = dims_from(l->scratch, last, rank - batch - length);
  for (size_t dim = 0; dim < batch; dim++)
    source_extent_is(l, 1, dim, sym_extent(l->ctx, data, dim));
  return KILN_OK;
}

typedef struct {
  indexing_reader *read;
} indexing_row;

static kiln_status read_indexing(lowering *l, indexing *ix) {
  const indexing_row *row = l->row;
  ir_value *data = l->operands.at[0];
  TRY(row->read(l, data, onnx_operand(l, 1, ONNX_INTEGERS, ANY_RANK), ix));
  SOURCE_REQUIRE(l, ix->window_dims.count + indexing_positions(l->scratch, ix).count <= MAX_RANK,
                 "needs a tensor of too high a rank");
  ix->is_strict = true;
  ix->is_unsigned = source_unsigned(l, 1);
  return KILN_OK;
}

static kiln_status lower_gather(lowering *l) {
  indexing ix;
  TRY(read_indexing(l, &ix));
  ir_value *data = l->operands.at[0];
  l->results.at[0] = source_gather(l, data, &ix, indexing_whole_windows(l->ctx, &ix, data));
  return KILN_OK;
}

static kiln_status lower_scatter(lowering *l) {
  static const fold_kind folds[] = {FOLD_SUM, FOLD_PRODUCT, FOLD_MAX, FOLD_MIN};
  int64_t reduction = source_choice(l, "reduction", "none add mul max min", 0);
  indexing ix;
  TRY(read_indexing(l, &ix));
  ir_value *data = l->operands.at[0], *updates = l->operands.at[2];
  syms sizes = indexing_whole_windows(l->ctx, &ix, data);
  onnx_require_shape(l, updates, indexing_list_shape(l->ctx, &ix, sizes), "its updates");
  source_same_elements(l, VALUES(data, updates));
  SOURCE_CHECK(l);
  scalar_fn combine = scalar_fn_of(
      reduction ? fold_op_kind(folds[reduction - 1], data->type, source_unsigned(l, 0)) : IR_OTHER);
  l->results = build_scatter(l->rw, VALUES(data), &ix, VALUES(updates), &combine);
  return KILN_OK;
}

static kiln_status lower_top_k(lowering *l) {
  ir_value *x = onnx_operand(l, 0, ONNX_NUMBERS, ANY_RANK);
  size_t axis = source_axis(l, source_int(l, "axis", -1), ir_rank(x));
  syms k = onnx_sizes(l, "k", 1);
  SOURCE_REQUIRE(l, k.count == 1, "needs one number as k");
  syms shape = sym_shape(l->ctx, x);
  shape.at[axis] = k.at[0];
  top_k_order order = {!source_int(l, "largest", 1), source_unsigned(l, 0)};
  return source_top_k(l, axis, onnx_settle(l, 0, shape).at[axis], order);
}

static const indexing_row slices = {read_slices}, elements = {read_elements},
                          tuples = {read_tuples};

#define DYNAMIC_TUPLES "Indices whose last extent is dynamic"

static const source_op ops[] = {
    {"onnx.Gather", lower_gather, {2, 2}, "axis", &slices},
    {"onnx.GatherElements", lower_gather, {2, 2}, "axis", &elements},
    {"onnx.GatherND", lower_gather, {2, 2}, "batch_dims", &tuples, .limits = DYNAMIC_TUPLES},
    {"onnx.Scatter", lower_scatter, {3, 3}, "axis", &elements},
    {"onnx.ScatterElements", lower_scatter, {3, 3}, "axis reduction", &elements},
    {"onnx.ScatterND", lower_scatter, {3, 3}, "reduction", &tuples, .limits = DYNAMIC_TUPLES},
    {"onnx.TopK", lower_top_k, {1, 2}, "axis k largest sorted", .results = {2, 2}},
    {0},
};

const source_family onnx_indexing = {"Gathers and scatters", ops};
