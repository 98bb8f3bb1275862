// producer_tile.c: computes one box of the result of a structured op, a composite one, a slice or a
// reshape. Each kind first widens the box to one that it can compute; the rest is then sliced away.
#include "core/analysis/bounds.h"
#include "core/ops/arith.h"
#include "core/ops/tensor.h"
#include "transform/structured/fuse.h"
#include "transform/structured/reindex.h"

bool producer_is_composite(const ir_op *op) {
  if (ir_is(op, IR_TENSOR_PAD)) return tensor_uniform_padding(op) != NULL;
  return (ir_is(op, IR_LINALG_SOFTMAX) || ir_is(op, IR_LINALG_PACK) ||
          ir_is(op, IR_LINALG_UNPACK)) &&
         op->results.count;
}

bool producer_is_tileable(const ir_op *op) {
  if (linalg_is_structured(op)) return op->results.count && !find_effect(op);
  return producer_is_composite(op) ||
         (ir_has_trait(op, IR_TRAIT_VIEW) && ir_is_tensor(ir_result(op)->type) &&
          !ir_is(op, IR_TENSOR_RESHAPE));
}

static bool is_whole(ir_context *ctx, slice box, ir_value *value, size_t dim) {
  return sym_is(box.offsets.at[dim], 0) &&
         sym_equal(box.sizes.at[dim], sym_extent(ctx, value, dim));
}

static void make_whole(ir_context *ctx, slice box, ir_value *value, size_t dim) {
  box.offsets.at[dim] = sym_int(ctx, 0);
  box.sizes.at[dim] = sym_extent(ctx, value, dim);
}

// The box with unit strides that contains `wanted`.
static slice dense_box(ir_context *ctx, ir_value *value, slice wanted) {
  slice box = slice_from_origin(ctx, wanted.sizes);
  for (size_t i = 0; i < box.sizes.count; i++) {
    int64_t stride = sym_static(wanted.strides.at[i]);
    box.offsets.at[i] = wanted.offsets.at[i];
    if (stride > 1 && bounds_prove_lt(ctx, sym_int(ctx, 0), wanted.sizes.at[i]))
      box.sizes.at[i] = sym_plus(ctx, sym_scale(ctx, wanted.sizes.at[i], stride), 1 - stride);
    else if (stride != 1)
      make_whole(ctx, box, value, i);
  }
  return box;
}

// A loop can be cut if each init has it as one dimension and nowhere else.
static bool can_cut(const ir_op *op, size_t loop) {
  for (size_t i = linalg_inputs(op).count; i < op->operands.count; i++)
    if (!map_has_own_dim(linalg_map(op, i), loop)) return false;
  return true;
}

static tile_box widen_for_structured(ir_context *ctx, ir_value *value, slice box) {
  const ir_map *map = linalg_map(value->op, linalg_inputs(value->op).count + value->index);
  tile_box tile = {0};
  for (size_t i = 0; i < box.sizes.count; i++) {
    int64_t loop = ir_map_dim_at(map, i);
    if (loop >= 0 && can_cut(value->op, (size_t)loop) && !is_whole(ctx, box, value, i))
      tile_box_set(&tile, (size_t)loop, box.offsets.at[i], box.sizes.at[i]);
    else
      make_whole(ctx, box, value, i);
  }
  return tile;
}

bool producer_tile_is_exact(ir_context *ctx, ir_value *value, slice wanted) {
  if (!linalg_is_structured(value->op)) return false;
  slice box = dense_box(ctx, value, wanted);
  widen_for_structured(ctx, value, box);
  return slice_equal(box, wanted);
}

static ir_value *structured_tile(rewriter *rw, ir_value *value, slice box, ir_value *destination) {
  tile_box tile = widen_for_structured(rw->ctx, value, box);
  ir_values operands = VEC_NEW(rw->scratch, ir_values, value->op->operands.count);
  operands.at[linalg_inputs(value->op).count + value->index] = destination;
  return tile_build(rw, value->op, &tile, operands)->results.at[value->index];
}

static const sym *clamp(rewriter *rw, const sym *s, const sym *limit) {
  return sym_build_min(rw, sym_build_max(rw, s, sym_int(rw->ctx, 0)), limit);
}

static ir_value *pad_tile(rewriter *rw, ir_op *pad, slice box) {
  ir_context *ctx = rw->ctx;
  syms low = tensor_pad_low(ctx, pad), high = tensor_pad_high(ctx, pad);
  slice inside = slice_all(ctx, ir_operand(pad, 0));
  for (size_t i = 0; i < low.count; i++) {
    const sym *offset = box.offsets.at[i], *size = box.sizes.at[i], *extent = inside.sizes.at[i];
    if (is_whole(ctx, box, ir_result(pad), i)) continue;
    if (sym_is(low.at[i], 0) && sym_is(high.at[i], 0)) {
      inside.offsets.at[i] = offset;
      inside.sizes.at[i] = size;
      continue;
    }
    inside.offsets.at[i] = clamp(rw, sym_sub(ctx, offset, low.at[i]), extent);
    low.at[i] = clamp(rw, sym_sub(ctx, low.at[i], offset), size);
    const sym *room = sym_sub(ctx, size, low.at[i]);
    inside.sizes.at[i] = sym_build_min(rw, room, sym_sub(ctx, extent, inside.offsets.at[i]));
    high.at[i] = sym_sub(ctx, room, inside.sizes.at[i]);
  }
  ir_value *padding = tensor_uniform_padding(pad);
  if (ir_defined_inside(padding, pad)) padding = ir_result(rewriter_clone(rw, padding->op, NULL));
  return tensor_pad(rw, slice_extract(rw, ir_operand(pad, 0), inside), low, high, padding);
}

// In each group the box must be one run: single indices, then a range, then whole dimensions.
static ir_value *expand_tile(rewriter *rw, ir_op *op, slice box) {
  ir_context *ctx = rw->ctx;
  int_span groups = reshape_groups(ctx, op);
  slice run = slice_all(ctx, ir_operand(op, 0));
  for (size_t g = 0, dim = 0; g < groups.count; g++) {
    const sym *offset = sym_int(ctx, 0), *size = sym_int(ctx, 1);
    for (int64_t i = 0; i < groups.at[g]; i++, dim++) {
      if (!sym_is(size, 1)) make_whole(ctx, box, ir_result(op), dim);
      offset = sym_add(ctx, sym_build_product(rw, offset, sym_extent(ctx, ir_result(op), dim)),
                       box.offsets.at[dim]);
      size = sym_build_product(rw, size, box.sizes.at[dim]);
    }
    run.offsets.at[g] = offset;
    run.sizes.at[g] = size;
  }
  return tensor_expand_shape(rw, slice_extract(rw, ir_operand(op, 0), run), groups, box.sizes);
}

// In each group the box grows to whole rows of the first dimension that is not 1.
static ir_value *collapse_tile(rewriter *rw, ir_op *op, slice box) {
  ir_context *ctx = rw->ctx;
  ir_value *source = ir_operand(op, 0);
  int_span groups = reshape_groups(ctx, op), shape = source->type->shape;
  slice rows = slice_all(ctx, source);
  for (size_t g = 0, end = 0; g < groups.count; g++) {
    size_t dim = end;
    end += (size_t)groups.at[g];
    while (dim + 1 < end && shape.at[dim] == 1) dim++;
    int64_t row = ir_shape_count(SPAN_PART(shape, dim + 1, end - dim - 1));
    if (row <= 0 || is_whole(ctx, box, ir_result(op), g)) {
      make_whole(ctx, box, ir_result(op), g);
      continue;
    }
    const sym *offset = box.offsets.at[g], *size = box.sizes.at[g];
    const sym *skipped =
        bounds_divisible(ctx, offset, row) ? sym_int(ctx, 0) : sym_mod(ctx, offset, row);
    rows.offsets.at[dim] = sym_floordiv(ctx, offset, row);
    rows.sizes.at[dim] = sym_ceildiv(ctx, sym_add(ctx, skipped, size), row);
    box.offsets.at[g] = sym_sub(ctx, offset, skipped);
    box.sizes.at[g] = sym_scale(ctx, rows.sizes.at[dim], row);
  }
  return tensor_collapse_shape(rw, slice_extract(rw, source, rows), groups);
}

static ir_value *slice_tile(rewriter *rw, ir_op *op, slice box) {
  slice composed = slice_of(rw->ctx, op);
  int_span kept = slice_kept_dims(rw->ctx, op);
  for (size_t i = 0; i < kept.count; i++) {
    const sym *skipped = sym_build_product(rw, box.offsets.at[i], composed.strides.at[kept.at[i]]);
    composed.offsets.at[kept.at[i]] = sym_add(rw->ctx, composed.offsets.at[kept.at[i]], skipped);
    composed.sizes.at[kept.at[i]] = box.sizes.at[i];
  }
  return slice_extract_dims(rw, ir_operand(op, 0), composed, kept);
}

// The op on part of its source, into a new tensor.
static ir_value *rebuild_on(rewriter *rw, ir_op *op, slice source, syms shape) {
  ir_value *part = slice_extract(rw, ir_operand(op, 0), source);
  ir_value *init = tensor_empty(rw, shape, part->type->element);
  ir_op *copy = rewriter_clone_untracked(rw, op, NULL);
  rewriter_set_operand(rw, copy, 0, part);
  rewriter_set_operand(rw, copy, 1, init);
  rewriter_set_type(rw, ir_result(copy), init->type);
  return ir_result(copy);
}

static ir_value *softmax_tile(rewriter *rw, ir_op *op, slice box) {
  make_whole(rw->ctx, box, ir_result(op), (size_t)ir_op_int(op, "dimension"));
  return rebuild_on(rw, op, box, box.sizes);
}

// The dimension of the plain tensor behind an outer one of the packed tensor, and its tile size.
static const sym *packed_dim(ir_context *ctx, const ir_op *op, ir_value *packed, size_t outer,
                             size_t *plain) {
  int_span order = ir_op_ints(op, "outer_dims_perm"), tiled = ir_op_ints(op, "inner_dims_pos");
  *plain = order.count ? (size_t)order.at[outer] : outer;
  int64_t inner = int_span_find(tiled, (int64_t)*plain);
  return inner < 0 ? sym_int(ctx, 1)
                   : sym_extent(ctx, packed, ir_rank(packed) - tiled.count + (size_t)inner);
}

static ir_value *pack_tile(rewriter *rw, ir_op *op, slice box) {
  slice source = slice_all(rw->ctx, ir_operand(op, 0));
  for (size_t dim = 0, plain; dim < box.sizes.count; dim++) {
    if (dim >= source.sizes.count || is_whole(rw->ctx, box, ir_result(op), dim)) {
      make_whole(rw->ctx, box, ir_result(op), dim);
      continue;
    }
    const sym *tile = packed_dim(rw->ctx, op, ir_result(op), dim, &plain),
              *extent = source.sizes.at[plain];
    source.offsets.at[plain] =
        sym_build_min(rw, sym_build_product(rw, box.offsets.at[dim], tile), extent);
    const sym *size = sym_build_product(rw, box.sizes.at[dim], tile);
    source.sizes.at[plain] =
        sym_build_min(rw, size, sym_sub(rw->ctx, extent, source.offsets.at[plain]));
  }
  return rebuild_on(rw, op, source, box.sizes);
}

// The box grows back to the start of the packed tile that it begins in.
static ir_value *unpack_tile(rewriter *rw, ir_op *op, slice box) {
  ir_context *ctx = rw->ctx;
  slice source = slice_all(ctx, ir_operand(op, 0));
  for (size_t dim = 0, plain; dim < box.sizes.count; dim++) {
    const sym *tile = packed_dim(ctx, op, ir_operand(op, 0), dim, &plain),
              *offset = box.offsets.at[plain];
    if (is_whole(ctx, box, ir_result(op), plain)) continue;
    source.offsets.at[dim] = sym_build_quotient(rw, offset, tile);
    if (!bounds_divisible(ctx, offset, sym_static(tile)))
      box.offsets.at[plain] = sym_build_product(rw, source.offsets.at[dim], tile);
    box.sizes.at[plain] =
        sym_add(ctx, box.sizes.at[plain], sym_sub(ctx, offset, box.offsets.at[plain]));
    source.sizes.at[dim] =
        sym_build_quotient(rw, sym_plus(ctx, sym_add(ctx, box.sizes.at[plain], tile), -1), tile);
  }
  return rebuild_on(rw, op, source, box.sizes);
}

static ir_value *unstructured_tile(rewriter *rw, ir_op *op, slice box) {
  switch (ir_kind(op)) {
  case IR_LINALG_SOFTMAX: return softmax_tile(rw, op, box);
  case IR_LINALG_PACK: return pack_tile(rw, op, box);
  case IR_LINALG_UNPACK: return unpack_tile(rw, op, box);
  case IR_TENSOR_PAD: return pad_tile(rw, op, box);
  case IR_TENSOR_EXPAND_SHAPE: return expand_tile(rw, op, box);
  case IR_TENSOR_COLLAPSE_SHAPE: return collapse_tile(rw, op, box);
  case IR_TENSOR_EXTRACT_SLICE: return slice_tile(rw, op, box);
  default: return slice_extract(rw, ir_operand(op, 0), box);
  }
}

ir_value *producer_tile(rewriter *rw, ir_value *value, slice wanted, ir_value *destination,
                        ir_op **copy) {
  ir_context *ctx = rw->ctx;
  ir_op *op = value->op;
  slice box = dense_box(ctx, value, wanted);
  const location *loc = rw->loc;
  rw->loc = op->loc;
  ir_value *tile = linalg_is_structured(op) ? structured_tile(rw, value, box, destination)
                                            : unstructured_tile(rw, op, box);
  rw->loc = loc;
  *copy = tile->op;
  if (!linalg_is_structured(op)) rewriter_inherit(rw, op, *copy);
  if (slice_equal(box, wanted)) return tile;
  slice rest = {VEC_COPY(rw->scratch, wanted.offsets), wanted.sizes, wanted.strides};
  for (size_t i = 0; i < rest.offsets.count; i++)
    rest.offsets.at[i] = sym_sub(ctx, wanted.offsets.at[i], box.offsets.at[i]);
  return slice_extract(rw, tile, rest);
}
