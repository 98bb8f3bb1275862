// signal.c: windows, Fourier transforms and mel filters, computed in f64. A transform is a product
// with a table of its roots of unity, so it takes time quadratic in its length.
#include "core/import/builders/contraction.h"
#include "core/import/onnx/onnx.h"

#define TURN "6.283185307179586"

static const ir_type *f64(const lowering *l) { return ir_type_float(l->ctx, DTYPE_F64); }

static ir_value *as_real(lowering *l, ir_value *number) {
  return arith_convert(l->rw, number, f64(l), false);
}

static ir_value *real_size(lowering *l, const sym *size) {
  return build_size_as(l->rw, size, f64(l));
}

// `weight` is a formula of the `angle` and of `a` and `b`.
static kiln_status build_window(lowering *l, const char *weight, ir_value *a, ir_value *b) {
  const ir_type *element = onnx_result_element(l, "output_datatype", ONNX_FLOATS);
  syms shape = onnx_settle(l, 0, SYMS(onnx_size(l, 0, NULL)));
  ir_value *period =
      real_size(l, sym_plus(l->ctx, shape.at[0], source_int(l, "periodic", 1) ? 0 : -1));
  SOURCE_CHECK(l);
  open_nest nest = nest_elementwise(l->rw, (ir_values){0}, shape, element);
  ir_value *i = as_real(l, linalg_index(l->rw, 0)),
           *angle = FORMULA(l->rw, TURN " * i / period", i, period);
  ir_value *x = arith_convert(l->rw, FORMULA(l->rw, weight, angle, a, b), element, false);
  return onnx_return(l, VALUES(nest_end(l->rw, nest, x)));
}

static kiln_status lower_window(lowering *l) { return build_window(l, l->row, NULL, NULL); }

// Opset 29 rounds the coefficients to two digits.
static kiln_status lower_hamming_window(lowering *l) {
  double mean = onnx_opset(l) < 29 ? 25.0 / 46 : 0.54;
  ir_value *a = arith_float(l->rw, f64(l), source_float(l, "alpha", mean));
  return build_window(l, "a - b * cos(angle)", a,
                      arith_float(l->rw, f64(l), source_float(l, "beta", 1 - mean)));
}

// Transforms

typedef struct {
  const sym *length;
  bool is_inverse;
  bool is_one_sided; // The signal is real, and of its spectrum only the lower half is kept.
} transform;

static bool gives_reals(transform t) { return t.is_inverse && t.is_one_sided; }

// The extent of the result along the transformed dimension.
static const sym *frequencies_of(lowering *l, transform t) {
  if (!t.is_one_sided || t.is_inverse) return t.length;
  return sym_plus(l->ctx, sym_floordiv(l->ctx, t.length, 2), 1);
}

static const sym *result_parts(lowering *l, transform t) {
  return sym_int(l->ctx, gives_reals(t) ? 1 : 2);
}

// What each part of each sample adds to each part of each frequency; `shape` counts these four. A
// sample beyond the length adds nothing.
static ir_value *roots_of_unity(lowering *l, transform t, syms shape) {
  rewriter *rw = l->rw;
  ir_value *length = sym_build(rw, t.length), *n = as_real(l, length);
  open_nest nest = nest_elementwise(rw, (ir_values){0}, shape, f64(l));
  ir_values at = nest_indices(rw, nest);
  ir_value *j = at.at[0], *from = at.at[1], *k = at.at[2], *to = at.at[3];
  ir_value *steps = as_real(l, FORMULA(rw, "j * k % max(length, 1)", j, k, length));
  ir_value *angle =
      FORMULA(rw, t.is_inverse ? TURN " * steps / n" : "-" TURN " * steps / n", steps, n);
  ir_value *x = FORMULA(
      rw, "j >= length ? 0 : from == to ? cos(angle) : from < to ? sin(angle) : -sin(angle)", angle,
      j, length, from, to);
  if (gives_reals(t)) // A sample also stands for its mirror image, unless it is that itself.
    x = FORMULA(rw, "2 * j > length ? 0 : j == 0 | 2 * j == length ? x : 2 * x", x, j, length);
  return nest_end(rw, nest, t.is_inverse ? FORMULA(rw, "x / n", x, n) : x);
}

// Along the second dimension of [outer, samples, inner, parts].
static ir_value *fourier(lowering *l, ir_value *x, transform t) {
  enum { OUTER, SAMPLE, INNER, FROM, FREQUENCY, TO };
  syms own = sym_shape(l->ctx, x);
  ir_value *roots =
      roots_of_unity(l, t, SYMS(own.at[1], own.at[3], frequencies_of(l, t), result_parts(l, t)));
  factors list =
      FACTORS({x, INTS(OUTER, SAMPLE, INNER, FROM)}, {roots, INTS(SAMPLE, FROM, FREQUENCY, TO)});
  x = build_einsum(l->rw, list, INTS(OUTER, FREQUENCY, INNER, TO), f64(l));
  return onnx_convert(l, x, l->operands.at[0]->type->element);
}

// The shape of the signal, without its last dimension of real and imaginary parts.
static syms signal_shape(lowering *l, count_range ranks, const sym **parts) {
  syms shape = sym_shape(l->ctx, onnx_operand(l, 0, ONNX_FLOATS, ranks));
  if (l->failed) return (syms){0};
  *parts = shape.at[--shape.count];
  source_require_sizes(l, CMPI_ULE, sym_plus(l->ctx, *parts, -1), sym_int(l->ctx, 1),
                       "needs 1 or 2 parts in its last dimension");
  return shape;
}

static kiln_status lower_dft(lowering *l) {
  const sym *parts = NULL;
  syms shape = signal_shape(l, RANK_FROM(2), &parts);
  const sym *given =
      onnx_size(l, 2, sym_int(l->ctx, source_int(l, "axis", onnx_opset(l) < 20 ? 1 : -2)));
  given = onnx_if_less(l, given, sym_int(l->ctx, 0),
                       sym_plus(l->ctx, given, (int64_t)shape.count + 1), given);
  onnx_require_at_least(l, given, 0, "an axis");
  syms axis = onnx_axes(l, SYMS(given), shape.count);
  SOURCE_CHECK(l);
  syms folded = onnx_around_axis(l, shape, axis.at[0]);
  transform t = {folded.at[1], source_int(l, "inverse", 0), source_int(l, "onesided", 0)};
  if (gives_reals(t)) t.length = sym_scale(l->ctx, sym_plus(l->ctx, t.length, -1), 2);
  t.length = onnx_size(l, 1, t.length);
  onnx_require_at_least(l, t.length, 1, "a length");
  shape = onnx_put(l, shape, axis, SYMS(frequencies_of(l, t)));
  VEC_PUSH(l->scratch, shape, result_parts(l, t));
  VEC_PUSH(l->scratch, folded, parts);
  shape = onnx_settle(l, 0, shape);
  SOURCE_CHECK(l);
  ir_value *y = fourier(l, build_reshape(l->rw, l->operands.at[0], folded), t);
  return onnx_return(l, VALUES(build_reshape(l->rw, y, shape)));
}

// [batch, frames, samples, parts], times the window.
static ir_value *frames_of(lowering *l, syms shape, const sym *step, ir_value *window) {
  rewriter *rw = l->rw;
  ir_value *stride = sym_build(rw, step);
  open_nest nest = nest_elementwise(rw, (ir_values){0}, shape, f64(l));
  ir_values at = nest_indices(rw, nest);
  ir_value *frame = at.at[1], *i = at.at[2];
  ir_value *x = as_real(
      l, tensor_extract(
             rw, l->operands.at[0],
             VALUES(at.at[0], FORMULA(rw, "frame * stride + i", frame, stride, i), at.at[3])));
  return nest_end(
      rw, nest,
      window ? arith_binary(rw, IR_ARITH_MULF, x, as_real(l, tensor_extract(rw, window, VALUES(i))))
             : x);
}

static kiln_status lower_stft(lowering *l) {
  ir_context *ctx = l->ctx;
  const sym *parts = NULL, *step = onnx_size(l, 1, NULL);
  syms own = signal_shape(l, RANK(3), &parts);
  ir_value *window = onnx_operand(l, 2, ONNX_FLOATS, RANK(1));
  SOURCE_CHECK(l);
  transform t = {onnx_size(l, 3, window ? sym_extent(ctx, window, 0) : own.at[1]), false,
                 source_int(l, "onesided", 1)};
  onnx_require_shape(l, window, SYMS(t.length), "its window");
  onnx_require_at_least(l, step, 1, "a step");
  onnx_require_at_least(l, t.length, 1, "a frame length");
  const sym *frames = onnx_count_steps(l, t.length, sym_plus(ctx, own.at[1], 1), step);
  syms shape = onnx_settle(l, 0, SYMS(own.at[0], frames, frequencies_of(l, t), sym_int(ctx, 2)));
  SOURCE_CHECK(l);
  ir_value *x = frames_of(l, SYMS(own.at[0], shape.at[1], t.length, parts), step, window);
  x = build_reshape(
      l->rw, x,
      SYMS(build_product(l->rw, SPAN_PART(shape, 0, 2)), t.length, sym_int(ctx, 1), parts));
  return onnx_return(l, VALUES(build_reshape(l->rw, fourier(l, x, t), shape)));
}

// Mel filters

// The bins at which the filters start, peak and end: `count` of them, evenly spaced in pitch.
static ir_value *mel_edges(lowering *l, const sym *count, const sym *length) {
  rewriter *rw = l->rw;
  ir_value *rate = real_size(l, onnx_size(l, 2, NULL)),
           *bins = real_size(l, sym_plus(l->ctx, length, 1));
  ir_value *low = onnx_scalar(l, 3, ONNX_FLOATS), *high = onnx_scalar(l, 4, ONNX_FLOATS),
           *n = real_size(l, count);
  if (l->failed) return NULL;
  low = as_real(l, low);
  high = as_real(l, high);
  open_nest nest = nest_elementwise(rw, (ir_values){0}, SYMS(count), f64(l));
  ir_value *i = as_real(l, linalg_index(rw, 0));
  ir_value *hertz =
      FORMULA(rw, "(700 + low) * pow((700 + high) / (700 + low), i / n) - 700", low, high, i, n);
  return nest_end(rw, nest, FORMULA(rw, "floor(bins * hertz / rate)", bins, hertz, rate));
}

static kiln_status lower_mel_weight_matrix(lowering *l) {
  rewriter *rw = l->rw;
  const ir_type *element = onnx_result_element(l, "output_datatype", ONNX_FLOATS);
  const sym *filters = onnx_size(l, 0, NULL), *length = onnx_size(l, 1, NULL);
  syms shape = onnx_settle(
      l, 0, SYMS(frequencies_of(l, (transform){length, .is_one_sided = true}), filters));
  SOURCE_CHECK(l);
  ir_value *edges = mel_edges(l, sym_plus(l->ctx, shape.at[1], 2), length);
  SOURCE_CHECK(l);
  open_nest nest = nest_elementwise(rw, (ir_values){0}, shape, element);
  ir_values values = VALUES(as_real(l, linalg_index(rw, 0)));
  const sym *filter = sym_of(l->ctx, linalg_index(rw, 1));
  for (int64_t i = 0; i < 3; i++)
    VEC_PUSH(l->scratch, values,
             tensor_extract(rw, edges, VALUES(sym_build(rw, sym_plus(l->ctx, filter, i)))));
  const char *triangle =
      "i == peak ? 1 : max(i < peak ? (i - start) / (peak - start) : (end - i) / (end - peak), 0)";
  ir_value *weight = formula_build(rw, (formula){triangle, "i start peak end", values});
  return onnx_return(l, VALUES(nest_end(rw, nest, arith_convert(rw, weight, element, false))));
}

#define WINDOW(name, text)                                                                         \
  {"onnx." name "Window", lower_window, {1, 1}, "output_datatype periodic", text}

static const source_op ops[] = {
    WINDOW("Blackman", "0.42 - 0.5 * cos(angle) + 0.08 * cos(2 * angle)"),
    {"onnx.DFT", lower_dft, {1, 3}, "axis inverse onesided"},
    {"onnx.HammingWindow", lower_hamming_window, {1, 1}, "alpha beta output_datatype periodic"},
    WINDOW("Hann", "0.5 - 0.5 * cos(angle)"),
    {"onnx.MelWeightMatrix", lower_mel_weight_matrix, {5, 5}, "output_datatype"},
    {"onnx.STFT", lower_stft, {2, 4}, "onesided"},
    {0},
};

const source_family onnx_signal = {"Signal processing", ops};
