// reshapes.c: the ops that give the same elements another shape or order, or repeat them.
#include "core/analysis/bounds.h"
#include "core/import/onnx/onnx.h"

static kiln_status return_reshaped(lowering *l, ir_value *value, syms shape) {
  shape = onnx_settle(l, 0, shape);
  SOURCE_CHECK(l);
  return onnx_return(l, VALUES(build_reshape(l->rw, value, shape)));
}

// Reshape

// A 0 stands for the input's size. In a size that was read off a tensor it only occurs if that is
// empty, so there it is checked to change nothing, and the size stays recognizable.
static const sym *copy_if_zero(lowering *l, const sym *size, const sym *own, size_t dim) {
  const sym *zero = sym_int(l->ctx, 0), *meant = onnx_if_equal(l, size, zero, own, size);
  if (sym_is_constant(size) || !onnx_is_extent(l, size)) return meant;
  if (!sym_equal(size, own))
    source_require_sizes(
        l, CMPI_EQ, meant, size,
        "with a computed size of {1} that stands for {0} in dimension %zu is not supported", dim);
  return size;
}

static const sym *if_missing(lowering *l, const sym *size, const sym *then) {
  return onnx_is_extent(l, size) ? size : onnx_if_equal(l, size, sym_int(l->ctx, -1), then, size);
}

static syms fill_missing(lowering *l, syms own, syms shape) {
  syms others = VEC_COPY(l->scratch, shape);
  size_t missing = 0, open = 0;
  for (size_t dim = 0; dim < shape.count; dim++) {
    others.at[dim] = if_missing(l, shape.at[dim], sym_int(l->ctx, 1));
    missing += sym_is(shape.at[dim], -1);
    open += !sym_equal(others.at[dim], shape.at[dim]);
  }
  if (missing > 1) (void)source_error(l, "has more than one size of -1");
  const sym *rest = open ? build_missing_size(l->rw, own, others) : NULL;
  for (size_t dim = 0; rest && dim < shape.count; dim++)
    shape.at[dim] = if_missing(l, shape.at[dim], rest);
  return shape;
}

// An exporter takes the leading sizes from one input and means those of all, which have been
// broadcast together since. A difference would have to hide in the size of -1, so this checks that
// there is none, and from then on the two sizes meet at no cost.
static syms identify_sizes(lowering *l, syms own, syms shape) {
  syms same = VEC_COPY(l->scratch, shape);
  bool has_missing = false;
  for (size_t dim = 0; dim < shape.count; dim++) has_missing |= sym_is(shape.at[dim], -1);
  for (size_t dim = 0;
       dim < shape.count && dim < own.count && source_absorbs(l, own.at[dim], shape.at[dim]); dim++)
    same.at[dim] = own.at[dim];
  if (!has_missing && !products_are_equal(l->ctx, own, same)) return shape;
  for (size_t dim = 0; dim < shape.count; dim++)
    source_require_sizes(
        l, CMPI_EQ, same.at[dim], shape.at[dim],
        "has the broadcast size {0} in dimension %zu, but is given the size {1} from before", dim);
  return same;
}

static kiln_status lower_reshape(lowering *l) {
  ir_value *data = l->operands.at[0];
  syms own = sym_shape(l->ctx, data), shape = onnx_shape(l, 1);
  for (size_t dim = 0; dim < shape.count && dim < own.count && !source_int(l, "allowzero", 0);
       dim++)
    shape.at[dim] = copy_if_zero(l, shape.at[dim], own.at[dim], dim);
  shape = onnx_settle(l, 0, fill_missing(l, own, identify_sizes(l, own, shape)));
  if (!products_are_equal(l->ctx, own, shape)) {
    const sym *count = build_product(l->rw, own);
    source_require_sizes(l, CMPI_EQ, count, build_product(l->rw, shape),
                         "has {0} elements, but its new shape has {1}");
  }
  SOURCE_CHECK(l);
  return onnx_return(l, VALUES(build_reshape(l->rw, data, shape)));
}

// Extents of 1

static kiln_status lower_flatten(lowering *l) {
  ir_value *data = l->operands.at[0];
  int64_t axis = source_int(l, "axis", 1);
  size_t rank = ir_rank(data), cut = axis == (int64_t)rank ? rank : source_axis(l, axis, rank);
  syms own = sym_shape(l->ctx, data);
  const sym *rows = build_product(l->rw, SPAN_PART(own, 0, cut));
  return return_reshaped(l, data,
                         SYMS(rows, build_product(l->rw, SPAN_PART(own, cut, rank - cut))));
}

// Without axes every extent of 1 goes. The declared rank says whether the dynamic ones all do; if
// not, none may.
static syms unit_axes(lowering *l, ir_value *data) {
  int_span own = data->type->shape;
  size_t larger = 0, declared = l->types.at[0]->shape.count;
  for (size_t dim = 0; dim < own.count; dim++)
    larger += own.at[dim] != 1 && own.at[dim] != IR_DYNAMIC;
  syms axes = {0};
  const sym *zero = sym_int(l->ctx, 0), *one = sym_int(l->ctx, 1);
  for (size_t dim = 0; dim < own.count; dim++) {
    if (own.at[dim] == 1 || (own.at[dim] == IR_DYNAMIC && declared == larger))
      VEC_PUSH(l->scratch, axes, sym_int(l->ctx, (int64_t)dim));
    else
      source_require_sizes(
          l, CMPI_EQ, onnx_if_equal(l, sym_extent(l->ctx, data, dim), one, one, zero), zero,
          "would also remove dimension %zu, and a rank cannot vary; give it axes", dim);
  }
  return axes;
}

static kiln_status lower_squeeze(lowering *l) {
  ir_value *data = l->operands.at[0];
  syms own = sym_shape(l->ctx, data), axes = onnx_axes(l, onnx_sizes(l, "axes", 1), own.count);
  if (!axes.count) axes = unit_axes(l, data);
  syms removed = onnx_pick(l, own, axes);
  for (size_t i = 0; i < removed.count; i++)
    source_require_sizes(l, CMPI_EQ, removed.at[i], sym_int(l->ctx, 1),
                         "removes a dimension of size {0}");
  SOURCE_CHECK(l);
  return return_reshaped(l, data, onnx_pick(l, own, onnx_other_axes(l, axes, own.count)));
}

static kiln_status lower_unsqueeze(lowering *l) {
  ir_value *data = l->operands.at[0];
  SOURCE_REQUIRE(l, onnx_given(l, "axes", 1), "needs axes");
  syms axes = onnx_sizes(l, "axes", 1);
  size_t rank = ir_rank(data) + axes.count;
  SOURCE_REQUIRE(l, rank <= MAX_RANK, "with a result of rank %zu is not supported", rank);
  axes = onnx_axes(l, axes, rank);
  SOURCE_CHECK(l);
  syms places = onnx_other_axes(l, axes, rank);
  return return_reshaped(
      l, data, onnx_put(l, syms_repeat(l->ctx, 1, rank), places, sym_shape(l->ctx, data)));
}

// Orders

static kiln_status lower_transpose(lowering *l) {
  ir_value *data = l->operands.at[0];
  size_t rank = ir_rank(data);
  int_span order = source_ints_of(l, "perm", rank, 0);
  for (size_t i = 0; i < rank && !source_ints(l, "perm").count; i++)
    order.at[i] = (int64_t)(rank - 1 - i);
  order = source_axes(l, order, rank);
  SOURCE_CHECK(l);
  return onnx_return(l, VALUES(build_transpose(l->rw, data, order)));
}

static int64_t block_size(lowering *l) {
  onnx_operand(l, 0, ONNX_ANY, RANK(4));
  int64_t block = source_int(l, "blocksize", SOURCE_NEEDED);
  if (block < 1 || block > INT32_MAX)
    (void)source_error(l, "cannot have a block size of %" PRId64, block);
  return block;
}

static kiln_status lower_depth_to_space(lowering *l) {
  ir_context *ctx = l->ctx;
  int64_t block = block_size(l);
  bool is_crd = source_choice(l, "mode", "DCR CRD", 0);
  SOURCE_CHECK(l);
  const sym *const *own = sym_shape(ctx, l->operands.at[0]).at;
  const sym *depth = onnx_exact_quotient(l, own[1], block * block, "channels"),
            *b = sym_int(ctx, block);
  SOURCE_CHECK(l);
  ir_value *blocks = tensor_expand_shape(l->rw, l->operands.at[0], INTS(1, 3, 1, 1),
                                         is_crd ? SYMS(own[0], depth, b, b, own[2], own[3])
                                                : SYMS(own[0], b, b, depth, own[2], own[3]));
  blocks = build_transpose(l->rw, blocks, is_crd ? INTS(0, 1, 4, 2, 5, 3) : INTS(0, 3, 4, 1, 5, 2));
  return onnx_return(l, VALUES(tensor_collapse_shape(l->rw, blocks, INTS(1, 1, 2, 2))));
}

static kiln_status lower_space_to_depth(lowering *l) {
  int64_t block = block_size(l);
  bool is_crd = source_choice(l, "mode", "DCR CRD", 0);
  SOURCE_CHECK(l);
  const sym *const *own = sym_shape(l->ctx, l->operands.at[0]).at;
  const sym *rows = onnx_exact_quotient(l, own[2], block, "rows"), *b = sym_int(l->ctx, block);
  const sym *columns = onnx_exact_quotient(l, own[3], block, "columns");
  SOURCE_CHECK(l);
  ir_value *blocks = tensor_expand_shape(l->rw, l->operands.at[0], INTS(1, 1, 2, 2),
                                         SYMS(own[0], own[1], rows, b, columns, b));
  blocks = build_transpose(l->rw, blocks, is_crd ? INTS(0, 1, 3, 5, 2, 4) : INTS(0, 3, 5, 1, 2, 4));
  return onnx_return(l, VALUES(tensor_collapse_shape(l->rw, blocks, INTS(1, 3, 1, 1))));
}

// Repetition

static kiln_status lower_expand(lowering *l) {
  ir_value *data = l->operands.at[0];
  syms shape = onnx_settle(l, 0, source_common_shape(l, sym_shape(l->ctx, data), onnx_shape(l, 1)));
  data = source_stretch(l, data, shape);
  SOURCE_CHECK(l);
  int_span dims = dims_from(l->scratch, shape.count - ir_rank(data), ir_rank(data));
  return onnx_return(l, VALUES(build_broadcast(l->rw, data, shape, dims)));
}

static kiln_status lower_tile(lowering *l) {
  ir_value *data = l->operands.at[0];
  syms own = sym_shape(l->ctx, data), repeats = onnx_shape(l, 1), shape = {0};
  SOURCE_REQUIRE(l, repeats.count == own.count, "needs a repeat for each dimension");
  int_span dims = {0}, groups = {0};
  for (size_t dim = 0; dim < own.count; dim++) {
    onnx_require_at_least(l, repeats.at[dim], 0, "a repeat");
    bool needs_two = !sym_is(repeats.at[dim], 1) && data->type->shape.at[dim] != 1;
    if (needs_two) VEC_PUSH(l->scratch, shape, repeats.at[dim]);
    VEC_PUSH(l->scratch, dims, (int64_t)shape.count);
    VEC_PUSH(l->scratch, shape, data->type->shape.at[dim] == 1 ? repeats.at[dim] : own.at[dim]);
    VEC_PUSH(l->scratch, groups, needs_two ? 2 : 1);
  }
  SOURCE_CHECK(l);
  data = build_broadcast(l->rw, data, shape, dims);
  return onnx_return(
      l, VALUES(shape.count > own.count ? tensor_collapse_shape(l->rw, data, groups) : data));
}

static const source_op ops[] = {
    {"onnx.DepthToSpace", lower_depth_to_space, {1, 1}, "blocksize mode"},
    {"onnx.Expand", lower_expand, {2, 2}},
    {"onnx.Flatten", lower_flatten, {1, 1}, "axis"},
    {"onnx.Reshape", lower_reshape, {2, 2}, "allowzero"},
    {"onnx.SpaceToDepth", lower_space_to_depth, {1, 1}, "blocksize mode"},
    {"onnx.Squeeze", lower_squeeze, {1, 2}, "axes"},
    {"onnx.Tile", lower_tile, {2, 2}},
    {"onnx.Transpose", lower_transpose, {1, 1}, "perm"},
    {"onnx.Unsqueeze", lower_unsqueeze, {1, 2}, "axes"},
    {0},
};

const source_family onnx_reshapes = {"Shapes", ops};
