// slices.c: the ops that cut, join and pad tensors.
#include "core/analysis/bounds.h"
#include "core/import/onnx/onnx.h"

// The axes that an op names, or else the first `count`.
static syms axes_or_first(lowering *l, size_t operand, size_t count, size_t rank) {
  syms axes = onnx_given(l, "axes", operand) ? onnx_sizes(l, "axes", operand)
                                             : sym_ints(l->ctx, dims_from(l->scratch, 0, count));
  return onnx_axes(l, axes, rank);
}

// Slice

// Exporters write the extreme integers for "to the end", and no tensor is this long.
#define FAR (INT64_C(1) << 60)

// A start or an end, counted from the front and clamped.
static const sym *position(lowering *l, const sym *given, const sym *size, const sym *least,
                           const sym *most) {
  const sym *zero = sym_int(l->ctx, 0);
  if (sym_is_constant(given) && given->constant >= FAR) return most;
  if (sym_is_constant(given) && given->constant <= -FAR) return sym_build_min(l->rw, least, most);
  if (!onnx_is_extent(l, given))
    given = sym_build_max(l->rw, onnx_if_less(l, given, zero, sym_add(l->ctx, given, size), given),
                          least);
  return sym_build_min(l->rw, given, most);
}

static void cut_dimension(lowering *l, slice box, size_t dim, const sym *start, const sym *end) {
  ir_context *ctx = l->ctx;
  const sym *zero = sym_int(ctx, 0), *size = box.sizes.at[dim], *step = box.strides.at[dim];
  const sym *before = onnx_if_less(l, step, zero, sym_int(ctx, -1), zero);
  const sym *most = sym_add(ctx, size, before);
  start = position(l, start, size, zero, most);
  end = position(l, end, size, before, most);
  box.offsets.at[dim] = start;
  box.sizes.at[dim] = onnx_count_steps(l, start, end, step);
  if (bounds_prove_le(ctx, box.sizes.at[dim], sym_int(ctx, 1)) && sym_static(step) > 0)
    box.strides.at[dim] = sym_int(ctx, 1);
}

static kiln_status lower_slice(lowering *l) {
  ir_value *data = l->operands.at[0];
  slice box = slice_all(l->ctx, data);
  SOURCE_REQUIRE(l, onnx_given(l, "starts", 1) && onnx_given(l, "ends", 2),
                 "needs starts and ends");
  syms starts = onnx_sizes(l, "starts", 1), ends = onnx_sizes(l, "ends", 2);
  syms axes = axes_or_first(l, 3, starts.count, ir_rank(data));
  syms steps = source_operand(l, 4) ? onnx_sizes(l, NULL, 4) : syms_repeat(l->ctx, 1, starts.count);
  SOURCE_REQUIRE(
      l, ends.count == starts.count && axes.count == starts.count && steps.count == starts.count,
      "needs as many ends, axes and steps as starts");
  starts = onnx_put(l, box.offsets, axes, starts);
  ends = onnx_put(l, syms_repeat(l->ctx, FAR, ir_rank(data)), axes, ends);
  box.strides = onnx_put(l, box.strides, axes, steps);
  for (size_t dim = 0; dim < ir_rank(data); dim++)
    cut_dimension(l, box, dim, starts.at[dim], ends.at[dim]);
  box.sizes = onnx_settle(l, 0, box.sizes);
  SOURCE_CHECK(l);
  return onnx_return(l, VALUES(build_slice(l->rw, data, box)));
}

// Split and Concat

// With `num_outputs` the last part may be shorter.
static syms equal_parts(lowering *l, const sym *size) {
  int64_t count = (int64_t)l->results.count, asked = source_int(l, "num_outputs", count);
  if (asked != count) (void)source_error(l, "has %" PRId64 " results, not %" PRId64, count, asked);
  bool divides = !ir_op_attr(l->op, "num_outputs");
  const sym *part = divides ? onnx_exact_quotient(l, size, count, "elements along its axis")
                            : sym_ceildiv(l->ctx, size, count);
  syms parts = VEC_NEW(l->scratch, syms, l->results.count);
  for (size_t i = 0; i < parts.count; i++) parts.at[i] = part;
  if (!divides) parts.at[count - 1] = sym_sub(l->ctx, size, sym_scale(l->ctx, part, count - 1));
  return parts;
}

static kiln_status lower_split(lowering *l) {
  ir_value *data = l->operands.at[0];
  size_t axis = source_axis(l, source_int(l, "axis", 0), ir_rank(data));
  SOURCE_CHECK(l);
  slice box = slice_all(l->ctx, data);
  const sym *size = box.sizes.at[axis], *total = sym_int(l->ctx, 0);
  syms parts = onnx_sizes(l, "split", 1);
  if (!parts.count) parts = equal_parts(l, size);
  SOURCE_REQUIRE(l, parts.count == l->results.count, "needs a size for each result");
  for (size_t i = 0; i < parts.count; i++) total = sym_add(l->ctx, total, parts.at[i]);
  source_require_sizes(l, CMPI_EQ, total, size, "has parts that add up to {0}, but a size of {1}");
  for (size_t i = 0; i < parts.count; i++) {
    box.sizes.at[axis] = parts.at[i];
    slice part = {box.offsets, onnx_settle(l, i, box.sizes), box.strides};
    SOURCE_CHECK(l);
    l->results.at[i] = build_slice(l->rw, data, part);
    box.offsets.at[axis] = sym_add(l->ctx, box.offsets.at[axis], part.sizes.at[axis]);
  }
  return KILN_OK;
}

static kiln_status lower_concat(lowering *l) {
  syms shape = sym_shape(l->ctx, l->operands.at[0]);
  size_t axis = source_axis(l, source_int(l, "axis", SOURCE_NEEDED), shape.count);
  source_same_elements(l, l->operands);
  for (size_t i = 1; i < l->operands.count; i++) {
    ir_value *part = onnx_operand(l, i, ONNX_ANY, RANK(shape.count));
    SOURCE_REQUIRE(l, part, "needs a tensor as operand %zu", i);
    shape.at[axis] = sym_extent(l->ctx, part, axis);
    onnx_require_shape(l, part, shape, arena_format(l->scratch, "operand %zu", i));
  }
  SOURCE_CHECK(l);
  return onnx_return(l, VALUES(build_concat(l->rw, l->operands, axis)));
}

// Padding

static ir_value *padding_value(lowering *l) {
  ir_value *data = l->operands.at[0], *given = source_operand(l, 2);
  source_same_elements(l, VALUES(data, given));
  if (given && ir_shape_count(given->type->shape)) return onnx_scalar(l, 2, ONNX_ANY);
  if (!ir_holds_floats(data->type)) return arith_int(l->rw, data->type->element, 0);
  return arith_float(l->rw, data->type->element, source_float(l, "value", 0));
}

// Crops by the negative amounts, and leaves the others.
static ir_value *crop(lowering *l, ir_value *data, syms low, syms high) {
  ir_context *ctx = l->ctx;
  const sym *zero = sym_int(ctx, 0), *one = sym_int(ctx, 1);
  slice box = slice_all(ctx, data);
  for (size_t dim = 0; dim < low.count; dim++) {
    const sym *front = sym_build_min(l->rw, low.at[dim], zero),
              *back = sym_build_min(l->rw, high.at[dim], zero);
    box.offsets.at[dim] = sym_scale(ctx, front, -1);
    box.sizes.at[dim] = sym_add(ctx, box.sizes.at[dim], sym_add(ctx, front, back));
    low.at[dim] = sym_sub(ctx, low.at[dim], front);
    const sym *added = sym_add(ctx, low.at[dim], sym_sub(ctx, high.at[dim], back));
    source_require_sizes(l, CMPI_SGE, box.sizes.at[dim], onnx_if_equal(l, added, zero, zero, one),
                         "has {0} elements in dimension %zu to take its padding from", dim);
  }
  return l->failed ? data : build_slice(l->rw, data, box);
}

// `source` gives the index to read, of an index `i` that may lie outside the `n` elements.
static ir_value *pad_from_elements(lowering *l, const char *source, syms shape, syms low,
                                   syms high) {
  rewriter *rw = l->rw;
  ir_value *data = crop(l, l->operands.at[0], low, high);
  if (l->failed) return NULL;
  syms own = sym_shape(l->ctx, data);
  ir_values sizes = sym_build_all(rw, own);
  open_nest nest = nest_elementwise(rw, (ir_values){0}, shape, data->type->element);
  ir_values indices = nest_indices(rw, nest);
  for (size_t dim = 0; dim < shape.count; dim++) {
    if (sym_equal(shape.at[dim], own.at[dim])) continue;
    ir_value *i = sym_build(rw, sym_sub(l->ctx, sym_of(l->ctx, indices.at[dim]), low.at[dim]));
    ir_value *n = sizes.at[dim];
    indices.at[dim] = FORMULA(rw, source, i, n);
  }
  return nest_end(rw, nest, tensor_extract(rw, data, indices));
}

static kiln_status lower_pad(lowering *l) {
  static const char *const sources[] = {
      NULL,
      "min(max(i, 0), n - 1)",
      "n - 1 - abs(abs(i) % max(2 * n - 2, 1) - (n - 1))",
      "(i % n + n) % n",
  };
  ir_value *data = l->operands.at[0], *value = padding_value(l);
  const char *source = sources[source_choice(l, "mode", "constant edge reflect wrap", 0)];
  syms shape = sym_shape(l->ctx, data), none = syms_repeat(l->ctx, 0, shape.count);
  syms pads = onnx_sizes(l, "pads", 1), axes = axes_or_first(l, 3, shape.count, shape.count);
  SOURCE_REQUIRE(l, pads.count == 2 * axes.count, "needs %zu pads, not %zu", 2 * axes.count,
                 pads.count);
  syms low = onnx_put(l, none, axes, SPAN_PART(pads, 0, axes.count));
  syms high = onnx_put(l, none, axes, SPAN_PART(pads, axes.count, axes.count));
  for (size_t dim = 0; dim < shape.count; dim++)
    shape.at[dim] = sym_add(l->ctx, shape.at[dim], sym_add(l->ctx, low.at[dim], high.at[dim]));
  shape = onnx_settle(l, 0, shape);
  SOURCE_CHECK(l);
  return onnx_return(l, VALUES(source ? pad_from_elements(l, source, shape, low, high)
                                      : build_pad(l->rw, data, value, low, high, (syms){0})));
}

// An odd element is added or removed at the end.
static kiln_status lower_center_crop_pad(lowering *l) {
  ir_context *ctx = l->ctx;
  ir_value *data = l->operands.at[0];
  syms own = sym_shape(ctx, data), sizes = onnx_sizes(l, NULL, 1);
  syms axes = axes_or_first(l, 2, own.count, own.count);
  SOURCE_REQUIRE(l, sizes.count == axes.count, "needs %zu sizes, not %zu", axes.count, sizes.count);
  syms shape = onnx_settle(l, 0, onnx_put(l, own, axes, sizes)), low = {0}, high = {0};
  SOURCE_CHECK(l);
  for (size_t dim = 0; dim < own.count; dim++) {
    const sym *more = sym_sub(ctx, shape.at[dim], own.at[dim]);
    const sym *half = onnx_if_less(l, more, sym_int(ctx, 0), sym_ceildiv(ctx, more, 2),
                                   sym_floordiv(ctx, more, 2));
    VEC_PUSH(l->scratch, low, half);
    VEC_PUSH(l->scratch, high, sym_sub(ctx, more, half));
  }
  return onnx_return(l, VALUES(build_pad(l->rw, data, padding_value(l), low, high, (syms){0})));
}

static kiln_status lower_reverse_sequence(lowering *l) {
  rewriter *rw = l->rw;
  ir_value *data = onnx_operand(l, 0, ONNX_ANY, RANK_FROM(2));
  ir_value *lengths = onnx_operand(l, 1, ONNX_INTEGERS, RANK(1));
  int_span axes =
      source_axes(l, INTS(source_int(l, "batch_axis", 1), source_int(l, "time_axis", 0)), 2);
  SOURCE_CHECK(l);
  syms shape = sym_shape(l->ctx, data);
  onnx_require_shape(l, lengths, SYMS(shape.at[axes.at[0]]), "its lengths");
  onnx_require_all_below(l, lengths, sym_plus(l->ctx, shape.at[axes.at[1]], 1), "a length");
  SOURCE_CHECK(l);
  open_nest nest = nest_elementwise(rw, (ir_values){0}, shape, data->type->element);
  ir_values indices = nest_indices(rw, nest);
  ir_value *i = indices.at[axes.at[1]];
  ir_value *n = arith_convert(rw, tensor_extract(rw, lengths, VALUES(indices.at[axes.at[0]])),
                              i->type, false);
  indices.at[axes.at[1]] = FORMULA(rw, "i < n ? n - 1 - i : i", i, n);
  return onnx_return(l, VALUES(nest_end(rw, nest, tensor_extract(rw, data, indices))));
}

static const source_op ops[] = {
    {"onnx.CenterCropPad", lower_center_crop_pad, {2, 2}, "axes"},
    {"onnx.Concat", lower_concat, ONE_OR_MORE, "axis"},
    {"onnx.Pad", lower_pad, {1, 4}, "mode pads value"},
    {"onnx.ReverseSequence", lower_reverse_sequence, {2, 2}, "batch_axis time_axis"},
    {"onnx.Slice", lower_slice, {1, 5}, "starts ends axes"},
    {"onnx.Split", lower_split, {1, 2}, "axis split num_outputs", .results = ONE_OR_MORE},
    {0},
};

const source_family onnx_slices = {"Slices and padding", ops};
