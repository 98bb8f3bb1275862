// convolution.c: ONNX's convolutions. A transposed one is a plain one of the dilated input with the
// reversed kernel.
#include "core/import/onnx/quantized.h"
#include "core/import/onnx/window.h"

// Checks the ranks and groups; the window is left to the caller.
static kiln_status read_form(lowering *l, size_t kernel, unsigned holds, convolution_form *form) {
  size_t rank = ir_rank(onnx_operand(l, 0, holds, IMAGE_RANKS));
  onnx_operand(l, kernel, holds, RANK(rank));
  int64_t groups = source_window_numbers(l, "group", 1, 1, 1).at[0];
  SOURCE_CHECK(l);
  convolution_layout layout = {0, 1, dims_from(l->scratch, FIRST_SPATIAL, rank - FIRST_SPATIAL)};
  *form = (convolution_form){layout, layout, layout, .feature_groups = groups, .batch_groups = 1};
  return KILN_OK;
}

static ir_value *convolve(lowering *l, factor x, factor w, convolution_form *form,
                          const ir_type *accumulator) {
  if (!form->window.count) form->window = onnx_window(l, x.value, onnx_kernel_sizes(l, w.value));
  source_check_features(l, x.value, w.value, form);
  return l->failed ? NULL : build_convolution(l->rw, x, w, form, accumulator);
}

static kiln_status convolve_floats(lowering *l, ir_value *w, convolution_form *form) {
  ir_value *x = l->operands.at[0];
  source_same_elements(l, l->operands);
  ir_value *sums = convolve(l, (factor){x}, (factor){w}, form, working_type(l->ctx, x->type));
  return onnx_return(l, VALUES(onnx_add_bias(l, sums, source_operand(l, 2), x->type->element)));
}

static kiln_status lower_conv(lowering *l) {
  convolution_form form;
  TRY(read_form(l, 1, ONNX_FLOATS, &form));
  return convolve_floats(l, l->operands.at[1], &form);
}

// `wanted` is the extent of the result, or NULL if the padding decides it.
static window_axis transposed_axis(lowering *l, window_axis axis, const sym *extent, int64_t extra,
                                   const sym *wanted) {
  ir_context *ctx = l->ctx;
  const sym *full = sym_plus(ctx, window_reach(l->rw, axis, extent), extra), *front = axis.low;
  if (wanted) {
    const sym *total = sym_build_max(l->rw, sym_sub(ctx, full, wanted), sym_int(ctx, 0));
    front = onnx_front_padding(l, onnx_auto_pad(l), total);
  } else {
    wanted = sym_sub(ctx, full, sym_add(ctx, axis.low, axis.high));
  }
  source_size_at_least(l, wanted, sym_int(ctx, 0), "a spatial extent of its result");
  const sym *overhang = sym_plus(ctx, dilated_size(l->rw, axis.size, axis.dilation), -1);
  const sym *dilated = dilated_size(l->rw, extent, axis.stride);
  return (window_axis){axis.size,
                       sym_sub(ctx, overhang, front),
                       sym_sub(ctx, sym_add(ctx, wanted, front), dilated),
                       1,
                       axis.dilation,
                       axis.stride};
}

static window_axes transposed_window(lowering *l, syms extents, syms sizes) {
  window_axes axes = onnx_explicit_window(l, sizes);
  int_span extras = source_window_numbers(l, "output_padding", axes.count, 0, 0);
  size_t given = source_ints(l, "output_shape").count; // Some exporters list all dimensions.
  size_t skipped = given == axes.count + FIRST_SPATIAL ? FIRST_SPATIAL : 0;
  int_span shape = source_window_numbers(l, "output_shape", skipped + axes.count, 0, 0);
  for (size_t i = 0; i < axes.count; i++) {
    const sym *wanted = given ? sym_int(l->ctx, shape.at[skipped + i]) : NULL;
    if (!given && onnx_auto_pad(l) >= PAD_SAME_UPPER)
      wanted = sym_scale(l->ctx, extents.at[i], axes.at[i].stride);
    axes.at[i] = transposed_axis(l, axes.at[i], extents.at[i], extras.at[i], wanted);
  }
  return axes;
}

static kiln_status lower_conv_transpose(lowering *l) {
  convolution_form form;
  TRY(read_form(l, 1, ONNX_FLOATS, &form));
  ir_value *x = l->operands.at[0], *w = l->operands.at[1];
  form.is_transposed = true;
  form.kernel = (convolution_layout){1, 0, form.kernel.spatial};
  form.window = transposed_window(l, onnx_spatial(sym_shape(l->ctx, x)), onnx_kernel_sizes(l, w));
  return convolve_floats(l, build_reverse(l->rw, w, form.kernel.spatial), &form);
}

// `kernel` is an operand's position, and so are the two `zero_points`.
static ir_value *convolve_integers(lowering *l, size_t kernel, const size_t zero_points[2]) {
  convolution_form form;
  if (read_form(l, kernel, ONNX_INTEGERS, &form) != KILN_OK) return NULL;
  size_t rank = ir_rank(l->operands.at[0]);
  factor x = onnx_centered(l, 0, onnx_parameter(l, zero_points[0], ONNX_INTEGERS, 1, rank));
  factor w = onnx_centered(l, kernel, onnx_parameter(l, zero_points[1], ONNX_INTEGERS, 0, rank));
  return convolve(l, x, w, &form, ir_type_int(l->ctx, 32));
}

static kiln_status lower_conv_integer(lowering *l) {
  return onnx_return(l, VALUES(convolve_integers(l, 1, (size_t[]){2, 3})));
}

static kiln_status lower_qlinear_conv(lowering *l) {
  ir_value *sums = convolve_integers(l, 3, (size_t[]){2, 5}), *bias = source_operand(l, 8);
  source_same_elements(l, VALUES(sums, bias));
  SOURCE_CHECK(l);
  size_t rank = ir_rank(sums);
  sums = onnx_add_bias(l, sums, bias, sums->type->element);
  ir_value *x_scale = onnx_scalar(l, 1, ONNX_FLOATS);
  ir_value *w_scale = onnx_parameter(l, 4, ONNX_FLOATS, 1, rank);
  ir_value *scale = onnx_scalar(l, 6, ONNX_FLOATS);
  ir_value *zero_point = onnx_parameter(l, 7, ONNX_INTEGERS, 1, rank);
  SOURCE_CHECK(l);
  return onnx_return(l, VALUES(onnx_requantize(l, sums, x_scale, w_scale, scale, zero_point)));
}

static const source_op ops[] = {
    {"onnx.Conv", lower_conv, {2, 3}, WINDOW_ATTRS " group"},
    {"onnx.ConvInteger", lower_conv_integer, {2, 4}, WINDOW_ATTRS " group"},
    {"onnx.ConvTranspose",
     lower_conv_transpose,
     {2, 3},
     WINDOW_ATTRS " group output_padding output_shape"},
    {"onnx.QLinearConv", lower_qlinear_conv, {8, 9}, WINDOW_ATTRS " group"},
    {0},
};

const source_family onnx_convolution = {"Convolutions", ops};
