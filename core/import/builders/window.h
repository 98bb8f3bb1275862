// window.h: windows that slide over a tensor, as in poolings and convolutions.
#pragma once

#include "core/import/builders/contraction.h"
#include "core/import/builders/steps.h"

// No stride, dilation, size or padding may be larger, so that their products cannot overflow.
enum { LARGEST_WINDOW_NUMBER = INT32_MAX };

// How a window moves along one dimension. The input is dilated first, then padded.
typedef struct {
  const sym *size;
  const sym *low, *high; // Negative padding crops.
  int64_t stride, dilation, input_dilation;
} window_axis;
typedef VEC(window_axis) window_axes;

// window.c

// Windows of one element, at every place.
window_axes unit_window(ir_context *ctx, size_t rank);
// From the first of `size` elements to the last, with `dilation` from each to the next.
const sym *dilated_size(rewriter *rw, const sym *size, int64_t dilation);
// From the start of the first of `count` windows to the end of the last.
const sym *window_reach(rewriter *rw, window_axis axis, const sym *count);
// How many windows fit along an extent of the input.
const sym *window_count(rewriter *rw, window_axis axis, const sym *extent);
syms window_counts(rewriter *rw, window_axes axes, ir_value *input);
// Whether a window may reach an element that the input lacks.
bool window_has_padding(window_axes axes);
ir_value *window_padded(rewriter *rw, window_axes axes, ir_value *input, ir_value *scalar);
// Where in the padded input the loops over the windows and over one window are.
const affine_expr *window_index(ir_context *ctx, window_axis axis, size_t position, size_t offset);

// Folds each window of the input, padded with the scalar `padding`, into a result that starts as
// the scalar `init`. The binary op is done in the type of `init`.
ir_value *build_pooling(rewriter *rw, window_axes axes, ir_value *input, ir_value *padding,
                        ir_value *init, ir_op_kind kind);
// The same for any function of the results so far and the elements, which never sees padding.
ir_values build_window_fold(rewriter *rw, window_axes axes, ir_values inputs, ir_values inits,
                            const scalar_fn *combine);

// Numbers the elements as `i64`, with the last of the dimensions in `order` varying fastest.
ir_value *build_numbering(rewriter *rw, syms shape, int_span order);
// One element of each window, and its entry of `numbers`; `otherwise` and -1 for a window of
// nothing but padding. `keeps` says whether its first argument stays chosen over its second, a
// later one.
ir_values build_window_choice(rewriter *rw, window_axes axes, ir_value *input, ir_value *numbers,
                              ir_value *otherwise, const scalar_fn *keeps);

// Adds up windows, each at its place in a result of this shape. After `first` dimensions that do
// not slide, `windows` has those of one window, and then those that tell them apart.
ir_value *build_overlap_add(rewriter *rw, window_axes axes, ir_value *windows, size_t first,
                            syms shape);

// convolution.c

typedef struct {
  size_t batch, feature; // In a kernel: the features of the output, and those of the input.
  int_span spatial;
} convolution_layout;

typedef struct {
  convolution_layout input, kernel, output;
  window_axes window; // For each spatial dimension, with the kernel's sizes.
  // Each group makes a run of the output's features from a run of the input's features, or of its
  // batch. At most one of the two is above 1.
  int64_t feature_groups, batch_groups;
  // The kernel has all the input's features and one group of the output's, not the reverse.
  bool is_transposed;
} convolution_form;

// Sums in the type `accumulator`, in an op that has a name if linalg has one for it. The operands'
// rank is below MAX_RANK.
ir_value *build_convolution(rewriter *rw, factor input, factor kernel, const convolution_form *form,
                            const ir_type *accumulator);
