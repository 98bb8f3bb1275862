// window.c: reads a window's attributes.
#include "core/import/onnx/window.h"

auto_pad onnx_auto_pad(lowering *l) {
  return (auto_pad)source_choice(l, "auto_pad", "NOTSET VALID SAME_UPPER SAME_LOWER", PAD_NOTSET);
}

syms onnx_spatial(syms shape) {
  return SPAN_PART(shape, FIRST_SPATIAL, shape.count - FIRST_SPATIAL);
}

window_axes onnx_explicit_window(lowering *l, syms sizes) {
  size_t rank = sizes.count;
  int_span strides = source_window_numbers(l, "strides", rank, 1, 1);
  int_span dilations = source_window_numbers(l, "dilations", rank, 1, 1);
  syms pads = sym_ints(l->ctx, source_window_numbers(l, "pads", 2 * rank, 0, 0));
  if (onnx_auto_pad(l) != PAD_NOTSET) pads = syms_repeat(l->ctx, 0, 2 * rank);
  window_axes axes = VEC_NEW(l->scratch, window_axes, rank);
  for (size_t i = 0; i < rank; i++)
    axes.at[i] = (window_axis){sizes.at[i],   pads.at[i],      pads.at[rank + i],
                               strides.at[i], dilations.at[i], 1};
  return axes;
}

const sym *onnx_front_padding(lowering *l, auto_pad mode, const sym *total) {
  return (mode == PAD_SAME_UPPER ? sym_floordiv : sym_ceildiv)(l->ctx, total, 2);
}

window_axes onnx_window(lowering *l, ir_value *image, syms sizes) {
  ir_context *ctx = l->ctx;
  window_axes axes = onnx_explicit_window(l, sizes);
  auto_pad mode = onnx_auto_pad(l);
  for (size_t i = 0; mode >= PAD_SAME_UPPER && i < axes.count; i++) {
    window_axis *axis = &axes.at[i];
    const sym *extent = sym_extent(ctx, image, FIRST_SPATIAL + i);
    const sym *needed = window_reach(l->rw, *axis, sym_ceildiv(ctx, extent, axis->stride));
    const sym *total = sym_build_max(l->rw, sym_sub(ctx, needed, extent), sym_int(ctx, 0));
    axis->low = onnx_front_padding(l, mode, total);
    axis->high = sym_sub(ctx, total, axis->low);
  }
  return axes;
}

window_axes onnx_whole_window(lowering *l, window_axes spatial) {
  window_axes axes = unit_window(l->ctx, FIRST_SPATIAL);
  VEC_APPEND(l->scratch, axes, spatial);
  return axes;
}

syms onnx_kernel_sizes(lowering *l, ir_value *kernel) {
  syms sizes = onnx_spatial(sym_shape(l->ctx, kernel));
  if (!source_ints(l, "kernel_shape").count) return sizes;
  syms given = sym_ints(l->ctx, source_window_numbers(l, "kernel_shape", sizes.count, 1, 1));
  for (size_t i = 0; i < sizes.count; i++)
    source_size_is(l, sizes.at[i], given.at[i], "a spatial extent of its kernel");
  return given;
}

ir_value *onnx_add_bias(lowering *l, ir_value *sums, ir_value *bias, const ir_type *element) {
  if (l->failed || !bias) return onnx_convert(l, sums, element);
  onnx_require_shape(l, bias, SYMS(sym_extent(l->ctx, sums, 1)), "its bias");
  bias = onnx_place(l, bias, INTS(1), ir_rank(sums));
  return ONNX_MAP(l, element, "sums + bias", sums, bias);
}
