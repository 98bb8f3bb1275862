// gather.c: reads windows at computed starts, with a `tensor.extract` for each element.
#include "core/import/builders/indexing.h"

#include "core/analysis/bounds.h"

indexing indexing_along(arena *memory, size_t operand_rank, size_t axis, ir_value *indices,
                        size_t batch) {
  indexing ix = {indices, .vector_dim = ir_rank(indices)};
  ix.started = ix.collapsed = dims_from(memory, axis, 1);
  ix.operand_batch = ix.index_batch = dims_from(memory, 0, batch);
  ix.window_dims = dims_from(memory, batch, axis - batch);
  VEC_APPEND(memory, ix.window_dims,
             dims_from(memory, axis + ir_rank(indices) - batch, operand_rank - axis - 1));
  return ix;
}

syms indexing_whole_windows(ir_context *ctx, const indexing *ix, ir_value *operand) {
  syms sizes = sym_shape(ctx, operand);
  int_span window = indexing_operand_window(ctx->scratch, ix, sizes.count);
  for (size_t dim = 0; dim < sizes.count; dim++)
    if (int_span_find(window, (int64_t)dim) < 0) sizes.at[dim] = sym_int(ctx, 1);
  return sizes;
}

int_span indexing_operand_window(arena *memory, const indexing *ix, size_t operand_rank) {
  int_span lacking = VEC_COPY(memory, ix->collapsed);
  VEC_APPEND(memory, lacking, ix->operand_batch);
  return dims_except(memory, operand_rank, lacking);
}

int_span indexing_positions(arena *memory, const indexing *ix) {
  return dims_except(memory, ir_rank(ix->indices), INTS((int64_t)ix->vector_dim));
}

ir_value *indexing_start(rewriter *rw, const indexing *ix, ir_value *number, const sym *extent) {
  ir_value *index = build_index_of(rw, number, ix->is_unsigned);
  if (!ix->is_strict || ix->is_unsigned) return index;
  ir_value *size = sym_build(rw, extent);
  ir_value *from_end = arith_binary(rw, IR_ARITH_ADDI, index, size);
  return arith_select(rw, arith_cmpi(rw, CMPI_ULT, from_end, size), from_end, index);
}

const sym *build_clamped_index(rewriter *rw, ir_value *index, const sym *most) {
  ir_value *above = arith_binary(rw, IR_ARITH_MAXSI, index, arith_index(rw, 0));
  return sym_of(rw->ctx, arith_binary(rw, IR_ARITH_MINSI, above, sym_build(rw, most)));
}

// Which of the result's dimensions goes with each dimension of the others, or -1.
typedef struct {
  syms shape;
  int_span of_indices, of_operand;
} result_dims;

static int_span placed(arena *memory, size_t count, int_span positions, int_span values) {
  int_span list = VEC_NEW(memory, int_span, count);
  for (size_t i = 0; i < count; i++) list.at[i] = -1;
  for (size_t i = 0; i < positions.count; i++) list.at[positions.at[i]] = values.at[i];
  return list;
}

static result_dims lay_out(ir_context *ctx, const indexing *ix, syms sizes) {
  arena *memory = ctx->scratch;
  int_span positions = indexing_positions(memory, ix);
  int_span window = indexing_operand_window(memory, ix, sizes.count);
  size_t rank = positions.count + window.count;
  result_dims dims = {
      VEC_NEW(memory, syms, rank),
      placed(memory, ir_rank(ix->indices), positions, dims_except(memory, rank, ix->window_dims)),
      placed(memory, sizes.count, window, ix->window_dims)};
  for (size_t i = 0; i < positions.count; i++)
    dims.shape.at[dims.of_indices.at[positions.at[i]]] =
        sym_extent(ctx, ix->indices, (size_t)positions.at[i]);
  for (size_t i = 0; i < window.count; i++)
    dims.shape.at[ix->window_dims.at[i]] = sizes.at[window.at[i]];
  for (size_t i = 0; i < ix->operand_batch.count; i++)
    dims.of_operand.at[ix->operand_batch.at[i]] = dims.of_indices.at[ix->index_batch.at[i]];
  return dims;
}

syms indexing_list_shape(ir_context *ctx, const indexing *ix, syms sizes) {
  return lay_out(ctx, ix, sizes).shape;
}

// The indices are an input once for each number of a start.
static open_nest begin_gather(rewriter *rw, const indexing *ix, result_dims dims,
                              const ir_type *element) {
  ir_context *ctx = rw->ctx;
  size_t loops = dims.shape.count;
  ir_values inputs = {0};
  ir_maps maps = {0};
  for (size_t i = 0; i < ix->started.count; i++) {
    affine_exprs at =
        VEC_COPY(rw->scratch, ir_map_projection(ctx, loops, dims.of_indices)->results);
    if (ix->vector_dim < at.count) at.at[ix->vector_dim] = affine_constant(ctx, (int64_t)i);
    VEC_PUSH(rw->scratch, inputs, ix->indices);
    VEC_PUSH(rw->scratch, maps, ir_map_create(ctx, loops, 0, at));
  }
  VEC_PUSH(rw->scratch, maps, ir_map_identity(ctx, loops));
  return nest_begin(rw, inputs, VALUES(tensor_empty(rw, dims.shape, element)), maps, 0);
}

ir_value *build_gather(rewriter *rw, ir_value *operand, const indexing *ix, syms sizes) {
  ir_context *ctx = rw->ctx;
  result_dims dims = lay_out(ctx, ix, sizes);
  syms shape = sym_shape(ctx, operand), at = VEC_NEW(rw->scratch, syms, shape.count);
  open_nest nest = begin_gather(rw, ix, dims, operand->type->element);
  for (size_t dim = 0; dim < at.count; dim++) {
    int64_t loop = dims.of_operand.at[dim], number = int_span_find(ix->started, (int64_t)dim);
    at.at[dim] = loop < 0 ? sym_int(ctx, 0) : sym_of(ctx, linalg_index(rw, (size_t)loop));
    if (number < 0) continue;
    ir_value *start = indexing_start(rw, ix, nest.args.at[number], shape.at[dim]);
    const sym *room = sym_sub(ctx, shape.at[dim], sizes.at[dim]);
    at.at[dim] = sym_add(ctx, at.at[dim],
                         ix->is_strict ? sym_of(ctx, start) : build_clamped_index(rw, start, room));
  }
  return nest_end(rw, nest, tensor_extract(rw, operand, sym_build_all(rw, at)));
}

// Constant indices

static const sym *constant_start(rewriter *rw, const indexing *ix, int64_t number,
                                 const sym *extent, const sym *size) {
  ir_context *ctx = rw->ctx;
  if (ix->is_strict) return number < 0 ? sym_plus(ctx, extent, number) : sym_int(ctx, number);
  if (number <= 0) return sym_int(ctx, 0);
  return sym_build_min(rw, sym_int(ctx, number), sym_sub(ctx, extent, size));
}

// The step from each index to the next, if it is always the same, upwards, and stays in range.
static int64_t even_step(ir_context *ctx, const indexing *ix, int_span constants,
                         const sym *extent) {
  int64_t first = constants.at[0], last = constants.at[constants.count - 1];
  int64_t step = constants.at[1] - first;
  for (size_t i = 1; i < constants.count; i++)
    if (constants.at[i] - constants.at[i - 1] != step) return 0;
  if (ix->is_strict) return (first < 0) == (last < 0) ? step : 0;
  return first >= 0 && bounds_prove_lt(ctx, sym_int(ctx, last), extent) ? step : 0;
}

// Splits the slice's dimension `listed` into those that tell windows apart, and sorts them in.
static ir_value *as_list(rewriter *rw, ir_value *part, const indexing *ix, result_dims dims,
                         int64_t listed) {
  int_span order = {0}, positions = dims_except(rw->scratch, dims.shape.count, ix->window_dims);
  for (size_t dim = 0; dim < dims.of_operand.count; dim++) {
    if ((int64_t)dim == listed) VEC_APPEND(rw->scratch, order, positions);
    if (dims.of_operand.at[dim] >= 0) VEC_PUSH(rw->scratch, order, dims.of_operand.at[dim]);
  }
  part = build_reshape(rw, part, syms_at(rw->scratch, dims.shape, order));
  int_span sorted = dims_from(rw->scratch, 0, order.count);
  if (int_span_equal(order, sorted)) return part;
  return build_transpose(rw, part, placed(rw->scratch, order.count, order, sorted));
}

ir_value *build_gather_as_slice(rewriter *rw, ir_value *operand, const indexing *ix, syms sizes,
                                int_span constants) {
  ir_context *ctx = rw->ctx;
  if (ix->operand_batch.count || !constants.count || !ix->started.count) return NULL;
  for (size_t i = 0; i < constants.count; i++)
    if (constants.at[i] > INT32_MAX || constants.at[i] < (ix->is_unsigned ? 0 : INT32_MIN))
      return NULL;
  syms shape = sym_shape(ctx, operand);
  slice box = slice_from_origin(ctx, sizes);
  int64_t listed = ix->started.at[0];
  if (constants.count > ix->started.count) {
    if (ix->started.count > 1 || int_span_find(ix->collapsed, listed) < 0) return NULL;
    box.strides.at[listed] = sym_int(ctx, even_step(ctx, ix, constants, shape.at[listed]));
    box.sizes.at[listed] = sym_int(ctx, (int64_t)constants.count);
    if (box.strides.at[listed]->constant <= 0) return NULL;
  }
  for (size_t i = 0; i < ix->started.count; i++) {
    int64_t dim = ix->started.at[i];
    box.offsets.at[dim] = constant_start(rw, ix, constants.at[i], shape.at[dim], sizes.at[dim]);
  }
  ir_value *part = build_slice(rw, operand, box);
  result_dims dims = lay_out(ctx, ix, sizes);
  if (constants.count == ix->started.count) return build_reshape(rw, part, dims.shape);
  return as_list(rw, part, ix, dims, listed);
}
