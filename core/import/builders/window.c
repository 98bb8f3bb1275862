// window.c: folds windows as linalg's poolings do: over a padded input, with an operand that only
// gives the window's loops their extents.
#include "core/import/builders/window.h"

#include "core/ops/linalg_naming.h"

window_axes unit_window(ir_context *ctx, size_t rank) {
  window_axes axes = VEC_NEW(ctx->scratch, window_axes, rank);
  for (size_t dim = 0; dim < rank; dim++)
    axes.at[dim] = (window_axis){sym_int(ctx, 1), sym_int(ctx, 0), sym_int(ctx, 0), 1, 1, 1};
  return axes;
}

const sym *dilated_size(rewriter *rw, const sym *size, int64_t dilation) {
  ir_context *ctx = rw->ctx;
  return sym_build_max(rw, sym_plus(ctx, sym_scale(ctx, size, dilation), 1 - dilation),
                       sym_int(ctx, 0));
}

const sym *window_reach(rewriter *rw, window_axis axis, const sym *count) {
  const sym *last = sym_scale(rw->ctx, sym_plus(rw->ctx, count, -1), axis.stride);
  return sym_add(rw->ctx, last, dilated_size(rw, axis.size, axis.dilation));
}

const sym *window_count(rewriter *rw, window_axis axis, const sym *extent) {
  ir_context *ctx = rw->ctx;
  const sym *padded = sym_add(ctx, dilated_size(rw, extent, axis.input_dilation),
                              sym_add(ctx, axis.low, axis.high));
  if (sym_is(padded, 0)) return padded;
  const sym *room = sym_sub(ctx, padded, dilated_size(rw, axis.size, axis.dilation));
  return sym_build_max(rw, sym_plus(ctx, sym_floordiv(ctx, room, axis.stride), 1), sym_int(ctx, 0));
}

syms window_counts(rewriter *rw, window_axes axes, ir_value *input) {
  syms counts = sym_shape(rw->ctx, input);
  for (size_t dim = 0; dim < counts.count; dim++)
    counts.at[dim] = window_count(rw, axes.at[dim], counts.at[dim]);
  return counts;
}

bool window_has_padding(window_axes axes) {
  for (size_t dim = 0; dim < axes.count; dim++) {
    window_axis axis = axes.at[dim];
    if (!sym_is(axis.low, 0) || !sym_is(axis.high, 0) || axis.input_dilation > 1) return true;
  }
  return false;
}

ir_value *window_padded(rewriter *rw, window_axes axes, ir_value *input, ir_value *scalar) {
  if (!window_has_padding(axes)) return input;
  syms low = {0}, high = {0}, interior = {0};
  for (size_t dim = 0; dim < axes.count; dim++) {
    VEC_PUSH(rw->scratch, low, axes.at[dim].low);
    VEC_PUSH(rw->scratch, high, axes.at[dim].high);
    VEC_PUSH(rw->scratch, interior, sym_int(rw->ctx, axes.at[dim].input_dilation - 1));
  }
  return build_pad(rw, input, scalar, low, high, interior);
}

static const affine_expr *scaled_loop(ir_context *ctx, size_t loop, int64_t step) {
  return affine_binary(ctx, AFFINE_MUL, affine_dim(ctx, loop), affine_constant(ctx, step));
}

const affine_expr *window_index(ir_context *ctx, window_axis axis, size_t position, size_t offset) {
  return affine_binary(ctx, AFFINE_ADD, scaled_loop(ctx, position, axis.stride),
                       scaled_loop(ctx, offset, axis.dilation));
}

// The dimensions that have a loop over the window.
static int_span sliding_dims(arena *memory, window_axes axes) {
  int_span dims = {0};
  for (size_t dim = 0; dim < axes.count; dim++)
    if (!sym_is(axes.at[dim].size, 1) || axes.at[dim].stride > 1)
      VEC_PUSH(memory, dims, (int64_t)dim);
  return dims;
}

static const ir_map *sliding_map(ir_context *ctx, window_axes axes, int_span sliding) {
  affine_exprs at = VEC_COPY(ctx->scratch, ir_map_identity(ctx, axes.count)->results);
  for (size_t i = 0; i < sliding.count; i++) {
    size_t dim = (size_t)sliding.at[i];
    at.at[dim] = window_index(ctx, axes.at[dim], dim, axes.count + i);
  }
  return ir_map_create(ctx, axes.count + sliding.count, 0, at);
}

// Folds each window of the inputs, padded with the scalars `paddings`, into results that start as
// the scalars `inits`. Between the inputs' and the inits' arguments is one that means nothing.
static open_nest nest_windows(rewriter *rw, window_axes axes, ir_values inputs, ir_values paddings,
                              ir_values inits) {
  ir_context *ctx = rw->ctx;
  int_span sliding = sliding_dims(rw->scratch, axes);
  size_t rank = axes.count, loops = rank + sliding.count;
  syms counts = window_counts(rw, axes, inputs.at[0]), sizes = {0};
  ir_values operands = {0}, results = {0};
  ir_maps maps = {0};
  loop_set reductions = 0;
  for (size_t i = 0; i < inputs.count; i++) {
    VEC_PUSH(rw->scratch, operands, window_padded(rw, axes, inputs.at[i], paddings.at[i]));
    VEC_PUSH(rw->scratch, maps, sliding_map(ctx, axes, sliding));
  }
  for (size_t i = 0; i < sliding.count; i++) {
    VEC_PUSH(rw->scratch, sizes, axes.at[sliding.at[i]].size);
    reductions |= loop_bit(rank + i);
  }
  VEC_PUSH(rw->scratch, operands, tensor_empty(rw, sizes, inputs.at[0]->type->element));
  VEC_PUSH(rw->scratch, maps,
           ir_map_projection(ctx, loops, dims_from(rw->scratch, rank, sizes.count)));
  for (size_t i = 0; i < inits.count; i++) {
    VEC_PUSH(rw->scratch, results, build_filled(rw, counts, inits.at[i]));
    VEC_PUSH(rw->scratch, maps, ir_map_projection(ctx, loops, dims_from(rw->scratch, 0, rank)));
  }
  return nest_begin(rw, operands, results, maps, reductions);
}

ir_value *build_pooling(rewriter *rw, window_axes axes, ir_value *input, ir_value *padding,
                        ir_value *init, ir_op_kind kind) {
  open_nest nest = nest_windows(rw, axes, VALUES(input), VALUES(padding), VALUES(init));
  ir_value *element = arith_convert(rw, nest.args.at[0], init->type, false);
  nest_end(rw, nest, arith_binary(rw, kind, nest.args.at[2], element));
  int_span sliding = sliding_dims(rw->scratch, axes), strides = {0}, dilations = {0};
  for (size_t i = 0; i < sliding.count; i++) {
    VEC_PUSH(rw->scratch, strides, axes.at[sliding.at[i]].stride);
    VEC_PUSH(rw->scratch, dilations, axes.at[sliding.at[i]].dilation);
  }
  return ir_result(linalg_give_name(rw, nest.op, strides, dilations));
}

// A tensor of `true`, padded with `false`, tells the elements from the padding.
ir_values build_window_fold(rewriter *rw, window_axes axes, ir_values inputs, ir_values inits,
                            const scalar_fn *combine) {
  size_t count = inputs.count;
  ir_values paddings = VEC_COPY(rw->scratch, inits);
  if (window_has_padding(axes)) {
    const ir_type *flag = ir_type_int(rw->ctx, 1);
    ir_value *marks = build_filled(rw, sym_shape(rw->ctx, inputs.at[0]), arith_bits(rw, flag, 1));
    inputs = VEC_COPY(rw->scratch, inputs);
    VEC_PUSH(rw->scratch, inputs, marks);
    VEC_PUSH(rw->scratch, paddings, arith_bits(rw, flag, 0));
  }
  open_nest nest = nest_windows(rw, axes, inputs, paddings, inits);
  ir_values olds = SPAN_PART(nest.args, inputs.count + 1, count);
  ir_values news = scalar_fn_call(rw, combine, olds, SPAN_PART(nest.args, 0, count));
  if (inputs.count > count) news = select_each(rw, nest.args.at[count], news, olds);
  return nest_end_all(rw, nest, news);
}

// Choosing one element

ir_value *build_numbering(rewriter *rw, syms shape, int_span order) {
  const ir_type *element = ir_type_int(rw->ctx, 64);
  open_nest nest = nest_elementwise(rw, (ir_values){0}, shape, element);
  syms indices = syms_at(rw->scratch, sym_of_all(rw->ctx, nest_indices(rw, nest)), order);
  const sym *number = build_row_major(rw, indices, syms_at(rw->scratch, shape, order));
  return nest_end(rw, nest, build_size_as(rw, number, element));
}

ir_values build_window_choice(rewriter *rw, window_axes axes, ir_value *input, ir_value *numbers,
                              ir_value *otherwise, const scalar_fn *keeps) {
  ir_value *none = arith_int(rw, numbers->type->element, -1);
  ir_values absent = VALUES(otherwise, none);
  open_nest nest = nest_windows(rw, axes, VALUES(input, numbers), absent, absent);
  ir_values next = SPAN_PART(nest.args, 0, 2), chosen = SPAN_PART(nest.args, 3, 2);
  ir_value *stays = scalar_fn_call(rw, keeps, VALUES(chosen.at[0]), VALUES(next.at[0])).at[0];
  stays = arith_binary(rw, IR_ARITH_ANDI, stays, arith_cmpi(rw, CMPI_NE, chosen.at[1], none));
  stays = arith_binary(rw, IR_ARITH_ORI, stays, arith_cmpi(rw, CMPI_EQ, next.at[1], none));
  return nest_end_all(rw, nest, select_each(rw, stays, chosen, next));
}

// Adding windows up

// One trip for each place in a window, since no two windows have that place in the same element.
ir_value *build_overlap_add(rewriter *rw, window_axes axes, ir_value *windows, size_t first,
                            syms shape) {
  ir_context *ctx = rw->ctx;
  size_t sliding = shape.count - first;
  slice source = slice_all(ctx, windows), inside = slice_from_origin(ctx, shape);
  slice target = slice_from_origin(ctx, shape);
  syms padded = VEC_COPY(rw->scratch, shape);
  for (size_t dim = 0; dim < shape.count; dim++) {
    inside.offsets.at[dim] = axes.at[dim].low;
    padded.at[dim] = sym_add(ctx, shape.at[dim], sym_add(ctx, axes.at[dim].low, axes.at[dim].high));
  }
  ir_value *zeros = build_filled(rw, padded, arith_bits(rw, windows->type->element, 0));
  open_loops places = loops_begin(rw, SPAN_PART(source.sizes, first, sliding), VALUES(zeros));
  for (size_t dim = first; dim < shape.count; dim++) {
    source.offsets.at[dim] = places.indices.at[dim - first];
    source.sizes.at[dim] = sym_int(ctx, 1);
    target.offsets.at[dim] = sym_scale(ctx, source.offsets.at[dim], axes.at[dim].dilation);
    target.sizes.at[dim] = source.sizes.at[dim + sliding];
    target.strides.at[dim] = sym_int(ctx, axes.at[dim].stride);
  }
  scalar_fn add = scalar_fn_of(fold_op_kind(FOLD_SUM, windows->type, false));
  ir_values olds = parts_take(rw, places.carried, target);
  ir_values sums = parts_combine(rw, &add, olds, parts_take(rw, VALUES(windows), source));
  sums = loops_end(rw, places, parts_put(rw, sums, places.carried, target));
  return build_slice(rw, sums.at[0], inside);
}
