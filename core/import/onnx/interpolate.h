// interpolate.h: reads an image between its elements, with scalar ops. Element `i` lies at `i`.
#pragma once

#include "core/import/builders/formula.h"

typedef enum { INTERPOLATE_NEAREST, INTERPOLATE_LINEAR, INTERPOLATE_CUBIC } interpolation;
typedef enum { OUTSIDE_ZEROS, OUTSIDE_BORDER, OUTSIDE_REFLECTION } outside_rule;

// How far from a place an element can still count.
static inline int64_t interpolation_radius(interpolation mode) { return mode; }
// The weight of an element at `offset` from the place. `a` shapes the cubic.
ir_value *interpolation_weight(rewriter *rw, interpolation mode, ir_value *offset, double a);
// A float that is whole, as the nearest index within `extent`.
ir_value *clamped_place(rewriter *rw, ir_value *place, const sym *extent);

// An element along one dimension that counts towards a sample.
typedef struct {
  ir_value *index;  // Always in range.
  ir_value *weight; // NULL stands for 1.
  ir_value *counts; // Where this fails, the element is taken to be zero. May be NULL.
} tap;
typedef VEC(tap) taps;

typedef struct {
  interpolation mode;
  outside_rule outside;
  bool align_corners; // A reflection is at the middle of the last element, and not at its edge.
} sampling;

taps taps_around(rewriter *rw, sampling how, ir_value *place, const sym *extent);
// Combines, by a binary op on floats of `type`, the weighted elements at each choice of one tap
// from each list. `leading` are the indices in the image's first dimensions, which have no list.
ir_value *sample_image(rewriter *rw, ir_value *image, ir_values leading, const taps *lists,
                       const ir_type *type, ir_op_kind combine);
