// window.h: the attributes that ONNX's convolutions and poolings have in common. Their tensors have
// the batch and the channels first, and then the spatial dimensions.
#pragma once

#include "core/import/onnx/onnx.h"
#include "core/import/source/products.h"

enum { FIRST_SPATIAL = 2 };
#define IMAGE_RANKS ((count_range){FIRST_SPATIAL + 1, MAX_RANK - 1})
#define WINDOW_ATTRS "auto_pad dilations kernel_shape pads strides"

typedef enum { PAD_NOTSET, PAD_VALID, PAD_SAME_UPPER, PAD_SAME_LOWER } auto_pad;
auto_pad onnx_auto_pad(lowering *l);

// `shape` without its batch and channels.
syms onnx_spatial(syms shape);
// Windows of these sizes, with the op's strides, dilations and explicit padding.
window_axes onnx_explicit_window(lowering *l, syms sizes);
// The same, but with `auto_pad` applied to `image`.
window_axes onnx_window(lowering *l, ir_value *image, syms sizes);
// The part of `total` padding that goes in front.
const sym *onnx_front_padding(lowering *l, auto_pad mode, const sym *total);
// With axes for the batch and the channels in front.
window_axes onnx_whole_window(lowering *l, window_axes spatial);
// The spatial extents of a kernel, which `kernel_shape` must agree with.
syms onnx_kernel_sizes(lowering *l, ir_value *kernel);
// `sums` plus a bias for each channel, which may be NULL, as the type `element`.
ir_value *onnx_add_bias(lowering *l, ir_value *sums, ir_value *bias, const ir_type *element);
