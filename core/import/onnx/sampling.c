// sampling.c: the ONNX ops that read an image at places which other operands give.
#include "core/import/onnx/interpolate.h"
#include "core/import/onnx/window.h"

#include <math.h>

enum { MOST_SPATIAL = 3 }; // A sample has up to 4 taps in each dimension, all written out.
#define SAMPLED_RANKS ((count_range){FIRST_SPATIAL + 1, FIRST_SPATIAL + MOST_SPATIAL})

static ir_value *element_as(lowering *l, ir_value *tensor, ir_values indices, const ir_type *type) {
  return arith_convert(l->rw, tensor_extract(l->rw, tensor, indices), type, false);
}

static ir_value *loop_as_float(lowering *l, size_t loop, const ir_type *type) {
  return arith_convert(l->rw, linalg_index(l->rw, loop), type, false);
}

static sampling read_grid_sampling(lowering *l) {
  int64_t mode =
      source_choice(l, "mode", "nearest linear cubic bilinear bicubic", INTERPOLATE_LINEAR);
  return (sampling){
      (interpolation)(mode > INTERPOLATE_CUBIC ? mode - INTERPOLATE_CUBIC : mode),
      (outside_rule)source_choice(l, "padding_mode", "zeros border reflection", OUTSIDE_ZEROS),
      source_int(l, "align_corners", 0)};
}

// The grid runs from -1 to 1 over the image, and lists the last dimension first.
static taps grid_taps(lowering *l, sampling how, ir_values indices, size_t axis,
                      const ir_type *type) {
  rewriter *rw = l->rw;
  size_t spatial = indices.count - FIRST_SPATIAL;
  ir_values at = VALUES(indices.at[0]);
  VEC_APPEND(l->scratch, at, SPAN_PART(indices, FIRST_SPATIAL, spatial));
  VEC_PUSH(l->scratch, at, arith_index(rw, (int64_t)(spatial - 1 - axis)));
  const sym *extent = sym_extent(l->ctx, l->operands.at[0], FIRST_SPATIAL + axis);
  ir_value *x = element_as(l, l->operands.at[1], at, type), *size = build_size_as(rw, extent, type);
  x = FORMULA(rw, how.align_corners ? "(x + 1) / 2 * (size - 1)" : "((x + 1) * size - 1) / 2", x,
              size);
  return taps_around(rw, how, x, extent);
}

static kiln_status lower_grid_sample(lowering *l) {
  sampling how = read_grid_sampling(l);
  bool is_nearest = how.mode == INTERPOLATE_NEAREST;
  ir_value *x = onnx_operand(l, 0, is_nearest ? ONNX_ANY : ONNX_FLOATS, SAMPLED_RANKS);
  ir_value *grid = onnx_operand(l, 1, ONNX_FLOATS, RANK(ir_rank(x)));
  SOURCE_CHECK(l);
  size_t spatial = ir_rank(x) - FIRST_SPATIAL;
  syms shape = sym_shape(l->ctx, x);
  source_extent_is(l, 1, 0, shape.at[0]);
  source_extent_is(l, 1, spatial + 1, sym_int(l->ctx, (int64_t)spatial));
  for (size_t i = 0; i < spatial; i++)
    shape.at[FIRST_SPATIAL + i] = sym_extent(l->ctx, grid, 1 + i);
  SOURCE_CHECK(l);

  const ir_type *element = x->type->element;
  const ir_type *working = working_type(l->ctx, is_nearest ? grid->type : element);
  open_nest nest = nest_elementwise(l->rw, (ir_values){0}, shape, element);
  ir_values indices = nest_indices(l->rw, nest);
  taps lists[MOST_SPATIAL];
  for (size_t i = 0; i < spatial; i++) lists[i] = grid_taps(l, how, indices, i, working);
  ir_value *sample = sample_image(l->rw, x, SPAN_PART(indices, 0, FIRST_SPATIAL), lists,
                                  is_nearest ? element : working, IR_ARITH_ADDF);
  l->results.at[0] = nest_end(l->rw, nest, arith_convert(l->rw, sample, element, false));
  return KILN_OK;
}

// RoiAlign

// One cell of a region's grid, along one dimension.
typedef struct {
  ir_value *start, *size, *samples;
} bin;

static bin bin_of(lowering *l, size_t axis, const sym *bins, bool shifts, const ir_type *type) {
  rewriter *rw = l->rw;
  ir_value *rois = l->operands.at[1], *roi = linalg_index(rw, 0);
  ir_value *first = element_as(l, rois, VALUES(roi, arith_index(rw, 1 - (int64_t)axis)), type);
  ir_value *last = element_as(l, rois, VALUES(roi, arith_index(rw, 3 - (int64_t)axis)), type);
  ir_value *scale = arith_float(rw, type, source_float(l, "spatial_scale", 1));
  const char *corner = shifts ? "x * scale - 0.5" : "x * scale";
  first = formula_build(rw, (formula){corner, "x scale", VALUES(first, scale)});
  last = formula_build(rw, (formula){corner, "x scale", VALUES(last, scale)});
  ir_value *count = build_size_as(rw, bins, type),
           *i = loop_as_float(l, FIRST_SPATIAL + axis, type);
  ir_value *size = FORMULA(rw, shifts ? "(last - first) / count" : "max(last - first, 1) / count",
                           first, last, count);
  int64_t ratio = source_window_numbers(l, "sampling_ratio", 1, 0, 0).at[0];
  ir_value *start = FORMULA(rw, "first + i * size", first, i, size);
  return (bin){start, size,
               ratio ? arith_float(rw, type, (double)ratio)
                     : FORMULA(rw, "size > 0 ? ceil(size) : 0", size)};
}

// A sample that is more than one element outside counts as zero; a nearer one moves inside.
static taps bin_taps(lowering *l, bin b, const sym *sample, const sym *extent) {
  rewriter *rw = l->rw;
  ir_value *start = b.start, *size = b.size, *samples = b.samples;
  ir_value *i = build_size_as(rw, sample, size->type), *end = build_size_as(rw, extent, size->type);
  ir_value *x = FORMULA(rw, "start + (i + 0.5) * size / samples", start, i, size, samples);
  ir_value *counts = FORMULA(rw, "x >= -1 & x <= end", x, end);
  taps list = taps_around(rw, (sampling){INTERPOLATE_LINEAR, OUTSIDE_BORDER},
                          FORMULA(rw, "min(max(x, 0), end - 1)", x, end), extent);
  for (size_t k = 0; k < list.count; k++) list.at[k].counts = counts;
  return list;
}

static ir_value *pool_bin(lowering *l, const bin bins[2], ir_values leading, bool takes_max) {
  rewriter *rw = l->rw;
  ir_value *image = l->operands.at[0], *rows = bins[0].samples, *columns = bins[1].samples;
  const ir_type *type = rows->type;
  ir_op_kind combine = takes_max ? IR_ARITH_MAXIMUMF : IR_ARITH_ADDF;
  syms counts = {0};
  for (size_t i = 0; i < 2; i++)
    VEC_PUSH(l->scratch, counts,
             sym_of(l->ctx, arith_convert(rw, bins[i].samples, ir_type_index(l->ctx), false)));
  open_loops loops =
      loops_begin(rw, counts, VALUES(arith_float(rw, type, takes_max ? -INFINITY : 0)));
  taps lists[2];
  for (size_t i = 0; i < 2; i++)
    lists[i] =
        bin_taps(l, bins[i], loops.indices.at[i], sym_extent(l->ctx, image, FIRST_SPATIAL + i));
  ir_value *x = sample_image(rw, image, leading, lists, type, combine);
  x = loops_end(rw, loops, VALUES(arith_binary(rw, combine, loops.carried.at[0], x))).at[0];
  return FORMULA(rw, takes_max ? "rows * columns > 0 ? x : 0" : "x / max(rows * columns, 1)", x,
                 rows, columns);
}

static kiln_status lower_roi_align(lowering *l) {
  rewriter *rw = l->rw;
  ir_value *x = onnx_operand(l, 0, ONNX_FLOATS, RANK(4));
  ir_value *images = onnx_operand(l, 2, ONNX_INTEGERS, RANK(1));
  bool takes_max = source_choice(l, "mode", "avg max", 0);
  bool shifts = source_choice(l, "coordinate_transformation_mode", "output_half_pixel half_pixel",
                              onnx_opset(l) >= 16);
  SOURCE_CHECK(l);
  syms shape = SYMS(sym_extent(l->ctx, images, 0), sym_extent(l->ctx, x, 1),
                    sym_int(l->ctx, source_window_numbers(l, "output_height", 1, 1, 1).at[0]),
                    sym_int(l->ctx, source_window_numbers(l, "output_width", 1, 1, 1).at[0]));
  onnx_require_shape(l, onnx_operand(l, 1, ONNX_FLOATS, ANY_RANK),
                     SYMS(shape.at[0], sym_int(l->ctx, 4)), "its regions");
  SOURCE_CHECK(l);

  open_nest nest = nest_elementwise(rw, (ir_values){0}, shape, x->type->element);
  ir_value *image = element_as(l, images, VALUES(linalg_index(rw, 0)), ir_type_index(l->ctx));
  bin bins[2];
  for (size_t i = 0; i < 2; i++)
    bins[i] = bin_of(l, i, shape.at[FIRST_SPATIAL + i], shifts, working_type(l->ctx, x->type));
  ir_value *pooled = pool_bin(l, bins, VALUES(image, linalg_index(rw, 1)), takes_max);
  l->results.at[0] = nest_end(rw, nest, arith_convert(rw, pooled, x->type->element, false));
  return KILN_OK;
}

// DeformConv

// The loops of the patches: the batch, the channel, the place in a window, then the window.
typedef struct {
  window_axes axes;
  syms shape;
  const sym *group_channels; // How many channels share their offsets.
} patch_layout;

// The channel of the mask for this element; those of its offsets are a multiple of it.
static const sym *mask_channel(lowering *l, const patch_layout *p, syms at) {
  rewriter *rw = l->rw;
  const sym *channel = sym_build_quotient(rw, at.at[1], p->group_channels);
  for (size_t dim = FIRST_SPATIAL; dim < FIRST_SPATIAL + p->axes.count; dim++)
    channel = sym_add(l->ctx, sym_build_product(rw, channel, p->shape.at[dim]), at.at[dim]);
  return channel;
}

static ir_value *read_channel(lowering *l, ir_value *tensor, syms at, const sym *channel,
                              const ir_type *type) {
  size_t spatial = ir_rank(tensor) - FIRST_SPATIAL;
  syms indices = SYMS(at.at[0], channel);
  VEC_APPEND(l->scratch, indices, SPAN_PART(at, FIRST_SPATIAL + spatial, spatial));
  return element_as(l, tensor, sym_build_all(l->rw, indices), type);
}

static ir_value *deformed_patches(lowering *l, const patch_layout *p, const ir_type *type) {
  rewriter *rw = l->rw;
  ir_context *ctx = l->ctx;
  ir_value *image = l->operands.at[0], *mask = source_operand(l, 4);
  size_t spatial = p->axes.count;
  open_nest nest = nest_elementwise(rw, (ir_values){0}, p->shape, type);
  ir_values indices = nest_indices(rw, nest);
  syms at = sym_of_all(ctx, indices);
  const sym *channel = mask_channel(l, p, at), *first = sym_scale(ctx, channel, (int64_t)spatial);
  taps lists[MOST_SPATIAL];
  for (size_t i = 0, dim = FIRST_SPATIAL; i < spatial; i++, dim++) {
    window_axis axis = p->axes.at[i];
    const sym *padded = sym_add(ctx, sym_scale(ctx, at.at[dim + spatial], axis.stride),
                                sym_scale(ctx, at.at[dim], axis.dilation));
    ir_value *usual = build_size_as(rw, sym_sub(ctx, padded, axis.low), type);
    ir_value *offset =
        read_channel(l, l->operands.at[2], at, sym_plus(ctx, first, (int64_t)i), type);
    lists[i] =
        taps_around(rw, (sampling){INTERPOLATE_LINEAR, OUTSIDE_ZEROS},
                    FORMULA(rw, "usual + offset", usual, offset), sym_extent(ctx, image, dim));
  }
  ir_value *x =
      sample_image(rw, image, SPAN_PART(indices, 0, FIRST_SPATIAL), lists, type, IR_ARITH_ADDF);
  if (mask) x = arith_binary(rw, IR_ARITH_MULF, x, read_channel(l, mask, at, channel, type));
  return nest_end(rw, nest, x);
}

// `shape` is that of the result, but for its channels.
static patch_layout read_patches(lowering *l, syms *shape) {
  ir_value *x = l->operands.at[0];
  syms sizes = onnx_kernel_sizes(l, l->operands.at[1]);
  int64_t groups = source_window_numbers(l, "offset_group", 1, 1, 1).at[0];
  patch_layout p = {onnx_explicit_window(l, sizes)};
  *shape = window_counts(l->rw, onnx_whole_window(l, p.axes), x);
  p.group_channels = onnx_exact_quotient(l, shape->at[1], groups, "channels");
  VEC_APPEND(l->scratch, p.shape, SPAN_PART(*shape, 0, FIRST_SPATIAL));
  VEC_APPEND(l->scratch, p.shape, sizes);
  VEC_APPEND(l->scratch, p.shape, onnx_spatial(*shape));
  shape->at[1] = sym_scale(l->ctx, build_product(l->rw, sizes), groups);
  onnx_require_shape(l, source_operand(l, 4), *shape, "its mask");
  shape->at[1] = sym_scale(l->ctx, shape->at[1], (int64_t)sizes.count);
  onnx_require_shape(l, l->operands.at[2], *shape, "its offsets");
  return p;
}

// Samples every window's patch, and multiplies each group of them by its weights.
static kiln_status lower_deform_conv(lowering *l) {
  enum { BATCH, GROUP, OUTPUTS, DEPTH, PLACES };
  rewriter *rw = l->rw;
  ir_value *x = onnx_operand(l, 0, ONNX_FLOATS, SAMPLED_RANKS);
  ir_value *w = onnx_operand(l, 1, ONNX_FLOATS, RANK(ir_rank(x)));
  int64_t groups = source_window_numbers(l, "group", 1, 1, 1).at[0];
  source_same_elements(l, l->operands);
  SOURCE_CHECK(l);
  syms shape, filter = sym_shape(l->ctx, w);
  patch_layout p = read_patches(l, &shape);
  source_extent_is(l, 0, 1, sym_scale(l->ctx, filter.at[1], groups));
  const sym *outputs = onnx_exact_quotient(l, filter.at[0], groups, "output channels");
  SOURCE_CHECK(l);

  const ir_type *working = working_type(l->ctx, x->type);
  const sym *group = sym_int(l->ctx, groups), *places = build_product(rw, onnx_spatial(shape));
  const sym *depth = build_product(rw, SPAN_PART(filter, 1, filter.count - 1));
  factor weights = {build_reshape(rw, w, SYMS(group, outputs, depth)), INTS(GROUP, OUTPUTS, DEPTH)};
  factor patches = {
      build_reshape(rw, deformed_patches(l, &p, working), SYMS(shape.at[0], group, depth, places)),
      INTS(BATCH, GROUP, DEPTH, PLACES)};
  ir_value *sums =
      build_einsum(rw, FACTORS(weights, patches), INTS(BATCH, GROUP, OUTPUTS, PLACES), working);
  shape.at[1] = filter.at[0];
  sums = build_reshape(rw, sums, shape);
  return onnx_return(l, VALUES(onnx_add_bias(l, sums, source_operand(l, 3), x->type->element)));
}

#define THREE_DIMENSIONS "More than 3 spatial dimensions"

static const source_op ops[] = {
    {"onnx.DeformConv",
     lower_deform_conv,
     {3, 5},
     "dilations group kernel_shape offset_group pads strides",
     .limits = THREE_DIMENSIONS},
    {"onnx.GridSample",
     lower_grid_sample,
     {2, 2},
     "align_corners mode padding_mode",
     .limits = THREE_DIMENSIONS "; integers, except in the mode nearest"},
    {"onnx.RoiAlign",
     lower_roi_align,
     {3, 3},
     "coordinate_transformation_mode mode output_height output_width sampling_ratio spatial_scale"},
    {0},
};

const source_family onnx_sampling = {"Sampling", ops};
