// resize.c: Resize and Upsample. Each axis that changes gets small tables, computed in f64, of
// where each new element lies. The nearest elements are then one gather; the other modes make a
// weighted sum along one axis after another.
#include "core/import/builders/indexing.h"
#include "core/import/builders/window.h"
#include "core/import/onnx/interpolate.h"
#include "core/import/onnx/onnx.h"

typedef struct {
  size_t dim;
  const sym *from, *to;  // The extents.
  ir_value *up, *down;   // The scale is their quotient, which sizes then give exactly.
  ir_value *start, *end; // Of the region, if there is one.
} resized_axis;
typedef VEC(resized_axis) resized_axes;

typedef enum {
  HALF_PIXEL,
  HALF_PIXEL_SYMMETRIC,
  PYTORCH_HALF_PIXEL,
  ALIGN_CORNERS,
  ASYMMETRIC,
  HALF_PIXEL_FOR_NN,
  CROP,
} transformation;
#define TRANSFORMATIONS                                                                            \
  "half_pixel half_pixel_symmetric pytorch_half_pixel align_corners asymmetric "                   \
  "tf_half_pixel_for_nn tf_crop_and_resize"

// Where the new element `i` lies.
static const char *const places[] = {
    [HALF_PIXEL] = "(i + 0.5) * down / up - 0.5",
    [HALF_PIXEL_SYMMETRIC] = "(from - to * down / up) / 2 + (i + 0.5) * down / up - 0.5",
    [PYTORCH_HALF_PIXEL] = "to > 1 ? (i + 0.5) * down / up - 0.5 : 0",
    [ALIGN_CORNERS] = "to > 1 ? i * (from - 1) / (to - 1) : 0",
    [ASYMMETRIC] = "i * down / up",
    [HALF_PIXEL_FOR_NN] = "(i + 0.5) * down / up",
    [CROP] = ("to > 1 ? start * (from - 1) + i * (end - start) * (from - 1) / (to - 1)"
              " : (start + end) * (from - 1) / 2"),
};

// The last is what ONNX Runtime does before opset 11.
#define ROUNDINGS "round_prefer_floor round_prefer_ceil floor ceil"
static const char *const roundings[] = {"ceil(x - 0.5)", "floor(x + 0.5)", "floor(x)", "ceil(x)",
                                        "up < down ? ceil(x) : floor(x)"};

typedef struct {
  lowering *l;
  const ir_type *f64;
  interpolation mode;
  transformation transformation;
  const char *rounding;
  resized_axes axes;
} resizer;

static ir_value *as_f64(const resizer *r, const sym *size) {
  return build_size_as(r->l->rw, size, r->f64);
}

static const sym *as_size(lowering *l, ir_value *whole) {
  return sym_of(l->ctx, arith_convert(l->rw, whole, ir_type_index(l->ctx), false));
}

static bool is_constant(const ir_value *x, double *value) {
  uint64_t bits;
  if (!arith_constant_bits(x, &bits)) return false;
  *value = scalar_to_float(x->type->scalar, bits);
  return true;
}

// Reading the axes

// An operand of `count` floats; empty if it is absent or has no elements.
static ir_values float_list(lowering *l, size_t operand, size_t count) {
  ir_value *list = source_operand(l, operand);
  ir_values elements = {0};
  if (!list || !ir_shape_count(list->type->shape)) return elements;
  onnx_operand(l, operand, ONNX_FLOATS, RANK(1));
  source_extent_is(l, operand, 0, sym_int(l->ctx, (int64_t)count));
  if (l->failed) return elements;
  list = source_cast(l, list, ir_type_tensor(l->ctx, INTS((int64_t)count), list->type->element));
  for (size_t i = 0; i < count; i++) {
    slice one = slice_of_point(l->ctx, SYMS(sym_int(l->ctx, (int64_t)i)));
    VEC_PUSH(l->scratch, elements, source_scalar(l, slice_extract(l->rw, list, one)));
  }
  return elements;
}

// The product is rounded to f32 first, as in ONNX's shape inference.
static const sym *scaled_extent(lowering *l, const sym *extent, ir_value *scale) {
  rewriter *rw = l->rw;
  double value;
  if (is_constant(scale, &value)) {
    if (!(value > 0 && value <= LARGEST_WINDOW_NUMBER)) {
      (void)source_error(l, "needs positive scales below 2^31, not %g", value);
      return extent;
    }
    if (value == (double)(int64_t)value) return sym_scale(l->ctx, extent, (int64_t)value);
    if (sym_is_constant(extent) && extent->constant <= LARGEST_WINDOW_NUMBER)
      return sym_int(l->ctx, (int64_t)((float)extent->constant * (float)value));
  } else {
    cf_assert(rw, FORMULA(rw, "scale > 0", scale),
              arena_format(l->scratch, "'%s' needs positive scales", l->op->def->name));
  }
  ir_value *size = build_size_as(rw, extent, scale->type);
  return as_size(l, FORMULA(rw, "floor(size * scale)", size, scale));
}

static void apply_scales(resizer *r, ir_values scales) {
  rewriter *rw = r->l->rw;
  for (size_t i = 0; i < scales.count; i++) {
    resized_axis *axis = &r->axes.at[i];
    double value;
    axis->to = scaled_extent(r->l, axis->from, scales.at[i]);
    axis->up = is_constant(scales.at[i], &value) ? arith_float(rw, r->f64, value)
                                                 : arith_convert(rw, scales.at[i], r->f64, false);
    axis->down = arith_float(rw, r->f64, 1);
  }
}

// All axes take the least of their scales, or the greatest.
static void keep_aspect_ratio(resizer *r, bool greatest) {
  rewriter *rw = r->l->rw;
  ir_value *scale = NULL;
  for (size_t i = 0; i < r->axes.count; i++) {
    ir_value *own = arith_binary(rw, IR_ARITH_DIVF, r->axes.at[i].up, r->axes.at[i].down);
    scale =
        !scale ? own : FORMULA(rw, greatest ? "max(scale, own)" : "min(scale, own)", scale, own);
  }
  for (size_t i = 0; i < r->axes.count; i++) {
    resized_axis *axis = &r->axes.at[i];
    ir_value *from = axis->down;
    axis->to = as_size(r->l, FORMULA(rw, "floor(scale * from + 0.5)", scale, from));
    axis->up = scale;
    axis->down = arith_float(rw, r->f64, 1);
  }
}

static void apply_sizes(resizer *r, syms sizes) {
  lowering *l = r->l;
  int64_t policy =
      source_choice(l, "keep_aspect_ratio_policy", "stretch not_larger not_smaller", 0);
  for (size_t i = 0; i < sizes.count; i++) {
    resized_axis *axis = &r->axes.at[i];
    axis->to = sizes.at[i];
    axis->down = as_f64(r, axis->from);
    axis->up = sym_equal(axis->to, axis->from) ? axis->down : as_f64(r, axis->to);
  }
  if (policy) keep_aspect_ratio(r, policy == 2);
}

static void apply_region(resizer *r) {
  size_t count = r->axes.count;
  ir_values region = float_list(r->l, 1, 2 * count);
  if (!region.count) (void)source_error(r->l, "needs a region to crop");
  for (size_t i = 0; region.count && i < count; i++) {
    r->axes.at[i].start = region.at[i];
    r->axes.at[i].end = region.at[count + i];
  }
}

static bool is_number(const ir_value *x, double number) {
  double value;
  return is_constant(x, &value) && value == number;
}

static bool stays(const resizer *r, resized_axis axis) {
  if (axis.start && !(is_number(axis.start, 0) && is_number(axis.end, 1))) return false;
  return r->transformation != HALF_PIXEL_FOR_NN &&
         (axis.up == axis.down || (is_number(axis.up, 1) && is_number(axis.down, 1)));
}

// Gives the axes the extents that the result is declared to have, and drops those that stay.
static void settle_axes(resizer *r, ir_value *x) {
  lowering *l = r->l;
  syms shape = sym_shape(l->ctx, x);
  for (size_t i = 0; i < r->axes.count; i++) shape.at[r->axes.at[i].dim] = r->axes.at[i].to;
  shape = onnx_settle(l, 0, shape);
  resized_axes changed = {0};
  for (size_t i = 0; i < r->axes.count; i++) {
    resized_axis axis = r->axes.at[i];
    axis.to = shape.at[axis.dim];
    if (!stays(r, axis)) VEC_PUSH(l->scratch, changed, axis);
  }
  r->axes = changed;
}

// Tables

static ir_value *place_of(const resizer *r, resized_axis axis, size_t loop) {
  rewriter *rw = r->l->rw;
  ir_value *i = arith_convert(rw, linalg_index(rw, loop), r->f64, false);
  ir_value *from = as_f64(r, axis.from), *to = as_f64(r, axis.to), *up = axis.up, *down = axis.down;
  ir_value *start = axis.start ? arith_convert(rw, axis.start, r->f64, false) : NULL;
  ir_value *end = axis.end ? arith_convert(rw, axis.end, r->f64, false) : NULL;
  return FORMULA(rw, places[r->transformation], i, from, to, up, down, start, end);
}

static open_nest begin_table(const resizer *r, syms shape, const ir_type *element) {
  return nest_elementwise(r->l->rw, (ir_values){0}, shape, element);
}

static ir_value *end_index_table(const resizer *r, open_nest nest, resized_axis axis,
                                 ir_value *at) {
  return nest_end(r->l->rw, nest, clamped_place(r->l->rw, at, axis.from));
}

// Clamping again shows that the index is in range, and saves a check.
static ir_value *index_in(rewriter *rw, ir_value *entry, resized_axis axis) {
  return sym_build(rw, build_clamped_index(rw, entry, sym_plus(rw->ctx, axis.from, -1)));
}

static ir_value *resize_to_nearest(const resizer *r, ir_value *image) {
  rewriter *rw = r->l->rw;
  syms shape = sym_shape(rw->ctx, image);
  ir_values tables = {0};
  ir_maps maps = {0};
  for (size_t i = 0; i < r->axes.count; i++) {
    resized_axis axis = r->axes.at[i];
    open_nest table = begin_table(r, SYMS(axis.to), ir_type_index(rw->ctx));
    ir_value *x = place_of(r, axis, 0), *up = axis.up, *down = axis.down;
    VEC_PUSH(rw->scratch, tables,
             end_index_table(r, table, axis, FORMULA(rw, r->rounding, x, up, down)));
    VEC_PUSH(rw->scratch, maps, ir_map_projection(rw->ctx, shape.count, INTS((int64_t)axis.dim)));
    shape.at[axis.dim] = axis.to;
  }
  VEC_PUSH(rw->scratch, maps, ir_map_identity(rw->ctx, shape.count));
  open_nest nest =
      nest_begin(rw, tables, VALUES(tensor_empty(rw, shape, image->type->element)), maps, 0);
  ir_values indices = nest_indices(rw, nest);
  for (size_t i = 0; i < r->axes.count; i++)
    indices.at[r->axes.at[i].dim] = index_in(rw, nest.args.at[i], r->axes.at[i]);
  return nest_end(rw, nest, tensor_extract(rw, image, indices));
}

// The elements that count towards each new one. Antialiasing stretches them over a shrinking axis.
typedef struct {
  syms shape; // Of the tables: the taps, then the new elements.
  ir_value *stretch, *radius;
} footprint;

static footprint footprint_of(const resizer *r, resized_axis axis) {
  lowering *l = r->l;
  rewriter *rw = l->rw;
  const sym *half = sym_int(l->ctx, interpolation_radius(r->mode));
  ir_value *radius = as_f64(r, half), *stretch = arith_float(rw, r->f64, 1);
  if (source_int(l, "antialias", 0)) {
    ir_value *up = axis.up, *down = axis.down, *to = as_f64(r, axis.to);
    stretch = FORMULA(rw, "to > 0 ? max(down / up, 1) : 1", up, down, to);
    radius = FORMULA(rw, "ceil(radius * stretch)", radius, stretch);
    half = as_size(l, radius);
  }
  return (footprint){VEC_COPY(l->scratch, SYMS(sym_scale(l->ctx, half, 2), axis.to)), stretch,
                     radius};
}

static ir_value *tap_place(const resizer *r, footprint f, ir_value *x) {
  rewriter *rw = r->l->rw;
  ir_value *radius = f.radius, *i = arith_convert(rw, linalg_index(rw, 0), r->f64, false);
  return FORMULA(rw, "floor(x) - radius + 1 + i", x, radius, i);
}

static ir_value *weight_table(const resizer *r, resized_axis axis, footprint f,
                              const ir_type *type) {
  lowering *l = r->l;
  rewriter *rw = l->rw;
  bool excludes = source_int(l, "exclude_outside", 0);
  open_nest table = begin_table(r, f.shape, type);
  ir_value *x = place_of(r, axis, 1), *at = tap_place(r, f, x), *stretch = f.stretch;
  ir_value *w = interpolation_weight(rw, r->mode, FORMULA(rw, "(at - x) / stretch", at, x, stretch),
                                     source_float(l, "cubic_coeff_a", -0.75));
  ir_value *from = as_f64(r, axis.from);
  if (excludes) w = FORMULA(rw, "at >= 0 & at < from ? w : 0", at, from, w);
  w = nest_end(rw, table, arith_convert(rw, w, type, false));
  if (!excludes && !source_int(l, "antialias", 0)) return w;
  ir_value *total = onnx_fold(l, FOLD_SUM, INTS(0), type, FORMULA_OF("w", w));
  return ONNX_MAP(l, type, "total == 0 ? w : w / total", w, total);
}

// An element of weight 0 does not count even if it is infinite.
static ir_value *resize_along(const resizer *r, ir_value *image, resized_axis axis,
                              const ir_type *type) {
  rewriter *rw = r->l->rw;
  footprint f = footprint_of(r, axis);
  open_nest table = begin_table(r, f.shape, ir_type_index(rw->ctx));
  ir_value *sources = end_index_table(r, table, axis, tap_place(r, f, place_of(r, axis, 1)));
  ir_value *weights = weight_table(r, axis, f, type);
  if (!weights) return image;

  syms shape = sym_shape(rw->ctx, image);
  size_t rank = shape.count;
  shape.at[axis.dim] = axis.to;
  const ir_map *entry =
      ir_map_projection(rw->ctx, rank + 1, INTS((int64_t)rank, (int64_t)axis.dim));
  const ir_map *written = ir_map_projection(rw->ctx, rank + 1, dims_from(rw->scratch, 0, rank));
  ir_value *zeros = build_filled(rw, shape, arith_float(rw, type, 0));
  open_nest nest = nest_begin(rw, VALUES(sources, weights), VALUES(zeros),
                              MAPS(entry, entry, written), loop_bit(rank));
  ir_values indices = nest_indices(rw, nest);
  indices.at[axis.dim] = index_in(rw, nest.args.at[0], axis);
  ir_value *x =
      arith_convert(rw, tensor_extract(rw, image, SPAN_PART(indices, 0, rank)), type, false);
  ir_value *w = nest.args.at[1], *sum = nest.args.at[2];
  return nest_end(rw, nest, FORMULA(rw, "sum + (w == 0 ? w : w * x)", sum, w, x));
}

// Replaces the elements whose place is outside the image.
static ir_value *extrapolate(const resizer *r, ir_value *image) {
  lowering *l = r->l;
  rewriter *rw = l->rw;
  const ir_type *element = image->type->element;
  ir_value *other = onnx_float(l, "extrapolation_value", 0);
  other = arith_convert(rw, other, element, source_unsigned(l, 0));
  open_nest nest = nest_elementwise(rw, VALUES(image), sym_shape(l->ctx, image), element);
  ir_value *value = nest.args.at[0];
  for (size_t i = 0; i < r->axes.count; i++) {
    resized_axis axis = r->axes.at[i];
    ir_value *x = place_of(r, axis, axis.dim), *from = as_f64(r, axis.from);
    value = FORMULA(rw, "x < 0 | x > from - 1 ? other : value", x, from, other, value);
  }
  return nest_end(rw, nest, value);
}

static kiln_status resize(resizer *r, ir_value *x) {
  lowering *l = r->l;
  const ir_type *element = x->type->element;
  SOURCE_CHECK(l);
  settle_axes(r, x);
  SOURCE_CHECK(l);
  if (r->mode == INTERPOLATE_NEAREST && r->axes.count) x = resize_to_nearest(r, x);
  // The last axis goes first, while there are fewest rows to gather its elements in.
  for (size_t i = r->axes.count; r->mode != INTERPOLATE_NEAREST && i-- > 0;)
    x = resize_along(r, x, r->axes.at[i], working_type(l->ctx, element));
  if (r->transformation == CROP) x = extrapolate(r, x);
  return onnx_return(l, VALUES(onnx_convert(l, x, element)));
}

static resizer start_resizer(lowering *l, ir_value **x) {
  resizer r = {l, ir_type_float(l->ctx, DTYPE_F64)};
  r.mode = (interpolation)source_choice(l, "mode", "nearest linear cubic", INTERPOLATE_NEAREST);
  *x = onnx_operand(l, 0, r.mode == INTERPOLATE_NEAREST ? ONNX_ANY : ONNX_FLOATS, ANY_RANK);
  int_span dims = ir_op_attr(l->op, "axes") ? source_axes(l, source_ints(l, "axes"), ir_rank(*x))
                                            : dims_from(l->scratch, 0, ir_rank(*x));
  for (size_t i = 0; i < dims.count; i++) {
    size_t dim = (size_t)dims.at[i];
    VEC_PUSH(l->scratch, r.axes, (resized_axis){dim, sym_extent(l->ctx, *x, dim)});
  }
  return r;
}

// Also the Resize of opset 10.
static kiln_status lower_upsample(lowering *l) {
  ir_value *x;
  resizer r = start_resizer(l, &x);
  r.transformation = ASYMMETRIC;
  r.rounding = roundings[COUNT_OF(roundings) - 1];
  ir_values scales = onnx_floats(l, "scales", ir_type_float(l->ctx, DTYPE_F32));
  if (!scales.count) scales = float_list(l, 1, r.axes.count);
  SOURCE_REQUIRE(l, scales.count == r.axes.count, "needs %zu scales", r.axes.count);
  apply_scales(&r, scales);
  return resize(&r, x);
}

static kiln_status lower_resize(lowering *l) {
  if (onnx_opset(l) < 11) return lower_upsample(l);
  ir_value *x;
  resizer r = start_resizer(l, &x);
  r.transformation = (transformation)source_choice(l, "coordinate_transformation_mode",
                                                   TRANSFORMATIONS, HALF_PIXEL);
  r.rounding = roundings[source_choice(l, "nearest_mode", ROUNDINGS, 0)];
  syms sizes = onnx_sizes(l, NULL, 3);
  ir_values scales = float_list(l, 2, sizes.count ? 0 : r.axes.count);
  SOURCE_REQUIRE(l, sizes.count + scales.count == r.axes.count,
                 "needs either %zu scales or as many sizes", r.axes.count);
  apply_scales(&r, scales);
  if (sizes.count) apply_sizes(&r, sizes);
  if (r.transformation == CROP) apply_region(&r);
  return resize(&r, x);
}

#define FLOATS_ONLY "Integers, except in the mode nearest"

static const source_op ops[] = {
    {"onnx.Resize",
     lower_resize,
     {1, 4},
     "antialias axes coordinate_transformation_mode cubic_coeff_a exclude_outside "
     "extrapolation_value keep_aspect_ratio_policy mode nearest_mode",
     .limits = FLOATS_ONLY},
    {"onnx.Upsample", lower_upsample, {1, 2}, "mode scales", .limits = FLOATS_ONLY},
    {0},
};

const source_family onnx_resizing = {"Resizing", ops};
