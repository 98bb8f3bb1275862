// interpolate.c: places stay floats until they are in range, so no place can overflow an index.
#include "core/import/onnx/interpolate.h"

#include "core/import/builders/indexing.h"

#define USUAL_CUBIC (-0.75)

ir_value *interpolation_weight(rewriter *rw, interpolation mode, ir_value *offset, double a) {
  ir_value *d = FORMULA(rw, "abs(offset)", offset);
  if (mode == INTERPOLATE_LINEAR) return FORMULA(rw, "max(1 - d, 0)", d);
  ir_value *k = arith_float(rw, d->type, a);
  return FORMULA(rw,
                 "d <= 1 ? ((k + 2) * d - (k + 3)) * d * d + 1"
                 " : d >= 2 ? 0 : k * (((d - 5) * d + 8) * d - 4)",
                 d, k);
}

ir_value *clamped_place(rewriter *rw, ir_value *place, const sym *extent) {
  ir_value *size = build_size_as(rw, extent, place->type);
  ir_value *near = FORMULA(rw, "place > 0 ? min(place, size) : 0", place, size);
  ir_value *index = arith_convert(rw, near, ir_type_index(rw->ctx), false);
  return sym_build(rw, build_clamped_index(rw, index, sym_plus(rw->ctx, extent, -1)));
}

// An image of one element with aligned corners has the period 0, and gives NaN, which is clamped.
static ir_value *reflected(rewriter *rw, ir_value *place, ir_value *size, bool align_corners) {
  ir_value *period = FORMULA(rw, align_corners ? "2 * size - 2" : "2 * size", size);
  ir_value *x = FORMULA(rw, "place - period * floor(place / period)", place, period);
  return FORMULA(rw, align_corners ? "min(x, period - x)" : "min(x, period - 1 - x)", x, period);
}

static tap tap_at(rewriter *rw, sampling how, ir_value *at, const sym *extent) {
  ir_value *size = build_size_as(rw, extent, at->type);
  if (how.outside == OUTSIDE_REFLECTION) at = reflected(rw, at, size, how.align_corners);
  tap t = {clamped_place(rw, at, extent)};
  if (how.outside == OUTSIDE_ZEROS) t.counts = FORMULA(rw, "at >= 0 & at < size", at, size);
  return t;
}

taps taps_around(rewriter *rw, sampling how, ir_value *place, const sym *extent) {
  taps list = {0};
  int64_t radius = interpolation_radius(how.mode);
  ir_value *base = FORMULA(rw, radius ? "floor(place)" : "roundeven(place)", place);
  if (!radius) VEC_PUSH(rw->scratch, list, tap_at(rw, how, base, extent));
  for (int64_t i = 1 - radius; i <= radius; i++) {
    ir_value *at = arith_binary(rw, IR_ARITH_ADDF, base, arith_float(rw, base->type, (double)i));
    tap t = tap_at(rw, how, at, extent);
    t.weight =
        interpolation_weight(rw, how.mode, FORMULA(rw, "at - place", at, place), USUAL_CUBIC);
    VEC_PUSH(rw->scratch, list, t);
  }
  return list;
}

typedef struct {
  rewriter *rw;
  ir_value *image;
  const ir_type *type;
  ir_op_kind combine;
  ir_values indices;
} sampler;

static ir_value *joined(rewriter *rw, ir_op_kind kind, ir_value *a, ir_value *b) {
  return a && b ? arith_binary(rw, kind, a, b) : a ? a : b;
}

// `so_far` has the weight and the condition of the taps that are chosen before `dim`.
static ir_value *sample_from(const sampler *s, size_t dim, const taps *lists, tap so_far) {
  rewriter *rw = s->rw;
  if (dim == s->indices.count) {
    ir_value *x = arith_convert(rw, tensor_extract(rw, s->image, s->indices), s->type, false);
    x = joined(rw, IR_ARITH_MULF, x, so_far.weight);
    return so_far.counts ? arith_select(rw, so_far.counts, x, arith_bits(rw, s->type, 0)) : x;
  }
  ir_value *total = NULL;
  for (size_t i = 0; i < lists->count; i++) {
    tap t = lists->at[i];
    s->indices.at[dim] = t.index;
    t.weight = joined(rw, IR_ARITH_MULF, so_far.weight, t.weight);
    t.counts = joined(rw, IR_ARITH_ANDI, so_far.counts, t.counts);
    total = joined(rw, s->combine, total, sample_from(s, dim + 1, lists + 1, t));
  }
  return total;
}

ir_value *sample_image(rewriter *rw, ir_value *image, ir_values leading, const taps *lists,
                       const ir_type *type, ir_op_kind combine) {
  sampler s = {rw, image, type, combine, VEC_NEW(rw->scratch, ir_values, ir_rank(image))};
  for (size_t dim = 0; dim < leading.count; dim++) s.indices.at[dim] = leading.at[dim];
  return sample_from(&s, leading.count, lists, (tap){0});
}
