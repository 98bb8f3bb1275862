// axes.c: names the axes of a flow, and relates those that a reshape merges or splits.
#include "core/ops/tensor.h"
#include "matchers/flow/internal.h"

enum { MAX_AXIS = 63 };

// A reshape's view of one axis as several, in row-major order. No size is 1.
typedef struct axis_group {
  int64_t whole;
  int_span parts, sizes;
} axis_group;

// Running out of axes spends the budget, so that no match can rest on two axes with one name.
int64_t flow_new_axis(flow *f) {
  if (f->last_axis == MAX_AXIS) {
    f->steps = FLOW_MAX_STEPS;
    return MAX_AXIS;
  }
  return ++f->last_axis;
}

axis_set axis_set_of(int_span axes) {
  axis_set set = 0;
  for (size_t i = 0; i < axes.count; i++) set |= axis_bit(axes.at[i]);
  return set;
}

static int64_t merge_axes(flow *f, int_span parts, int_span sizes) {
  if (!axis_set_of(parts)) return 0;
  if (parts.count == 1) return parts.at[0];
  for (size_t i = 0; i < f->groups.count; i++) {
    const axis_group *g = &f->groups.at[i];
    if (int_span_equal(g->parts, parts) && int_span_equal(g->sizes, sizes)) return g->whole;
  }
  axis_group group = {flow_new_axis(f), parts, sizes};
  VEC_PUSH(f->ctx->scratch, f->groups, group);
  return group.whole;
}

// False if `whole` has been split another way, since nothing would relate the two sets of parts.
static bool split_axis(flow *f, int64_t whole, int_span sizes, int_span *parts) {
  *parts = flow_no_axes(f, sizes.count);
  if (sizes.count == 1) parts->at[0] = whole;
  if (!whole || sizes.count <= 1) return true;
  for (size_t i = 0; i < f->groups.count; i++) {
    if (f->groups.at[i].whole != whole) continue;
    *parts = f->groups.at[i].parts;
    return int_span_equal(f->groups.at[i].sizes, sizes);
  }
  for (size_t i = 0; i < sizes.count; i++) parts->at[i] = flow_new_axis(f);
  VEC_PUSH(f->ctx->scratch, f->groups, (axis_group){whole, *parts, sizes});
  return true;
}

// The dimensions in one group of a reshape whose size is not 1. False if two are dynamic, for then
// the types do not say how the group is divided.
static bool sized_dims(flow *f, int_span shape, size_t first, size_t count, int_span *dims) {
  size_t dynamic = 0;
  for (size_t dim = first; dim < first + count; dim++) {
    if (shape.at[dim] != 1) VEC_PUSH(f->ctx->scratch, *dims, (int64_t)dim);
    dynamic += shape.at[dim] == IR_DYNAMIC;
  }
  return dynamic <= 1;
}

static int_span pick(flow *f, int_span list, int_span positions) {
  int_span picked = flow_no_axes(f, positions.count);
  for (size_t i = 0; i < positions.count; i++) picked.at[i] = list.at[positions.at[i]];
  return picked;
}

bool flow_step_through_reshape(flow *f, term *t) {
  const ir_op *op = t->value->op;
  ir_value *source = ir_operand(op, 0);
  bool expands = ir_is(op, IR_TENSOR_EXPAND_SHAPE);
  int_span wide = (expands ? t->value : source)->type->shape;
  int_span groups = reshape_groups(f->ctx, op), at = flow_no_axes(f, ir_rank(source));
  for (size_t g = 0, first = 0; g < groups.count; first += (size_t)groups.at[g++]) {
    int_span dims = {0}, parts = {0};
    if (!sized_dims(f, wide, first, (size_t)groups.at[g], &dims)) return false;
    if (expands)
      at.at[g] = merge_axes(f, pick(f, t->at, dims), pick(f, wide, dims));
    else if (!split_axis(f, t->at.at[g], pick(f, wide, dims), &parts))
      return false;
    for (size_t i = 0; i < parts.count; i++) at.at[dims.at[i]] = parts.at[i];
  }
  t->value = source;
  t->at = at;
  return true;
}

axis_set flow_related(const flow *f, axis_set axes) {
  // Down to the parts first, so that one part does not lead to the others through their whole.
  for (int upwards = 0; upwards < 2; upwards++) {
    for (axis_set before = 0; before != axes;) {
      before = axes;
      for (size_t i = 0; i < f->groups.count; i++) {
        axis_set whole = axis_bit(f->groups.at[i].whole),
                 parts = axis_set_of(f->groups.at[i].parts);
        if (axes & (upwards ? parts : whole)) axes |= upwards ? whole : parts;
      }
    }
  }
  return axes;
}

axis_set flow_regrouped(const flow *f, axis_set axes, size_t count) {
  for (size_t i = 0; i < f->groups.count; i++) {
    axis_set whole = axis_bit(f->groups.at[i].whole), parts = axis_set_of(f->groups.at[i].parts);
    size_t now = (size_t)__builtin_popcountll(axes);
    if (now > count && (axes & parts) == parts) axes = (axes & ~parts) | whole;
    if (now < count && (axes & whole)) axes = (axes & ~whole) | parts;
  }
  return axes;
}
