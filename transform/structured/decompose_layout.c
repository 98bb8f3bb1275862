// decompose_layout.c: pad, concat, pack, unpack and reshape, as slices, reshapes and transposes.
#include "transform/structured/decompose.h"

#include "core/analysis/bounds.h"
#include "core/ops/arith.h"
#include "core/ops/linalg.h"
#include "core/ops/tensor.h"

static ir_value *place(const decomposer *d, ir_value *part, ir_value *whole, slice box) {
  if (d->for_script) part = ir_result(linalg_copy(d->rw, part, slice_extract(d->rw, whole, box)));
  return slice_insert(d->rw, part, whole, box);
}

// Padding

// What goes around a source: one value, or else what a region computes from the position.
typedef struct {
  ir_value *value;
  ir_block *body;
} padding;

static ir_value *pad_box(rewriter *rw, padding with, ir_value *whole, slice box) {
  for (size_t i = 0; i < box.sizes.count; i++)
    if (sym_is(box.sizes.at[i], 0)) return whole;
  ir_value *part = slice_extract(rw, whole, box);
  part = with.value ? ir_result(linalg_fill(rw, with.value, part))
                    : decompose_region(rw, with.body, part, box.offsets);
  return slice_insert(rw, part, whole, box);
}

// Writes each element outside `inside` once: two slabs for each dimension, which span the inside of
// the dimensions before it and all of those after it.
static ir_value *pad_border(rewriter *rw, padding with, ir_value *whole, syms shape, slice inside) {
  ir_context *ctx = rw->ctx;
  slice slab = slice_from_origin(ctx, shape);
  for (size_t i = 0; i < shape.count; i++) {
    slab.sizes.at[i] = inside.offsets.at[i];
    whole = pad_box(rw, with, whole, slab);
    slab.offsets.at[i] = sym_add(ctx, inside.offsets.at[i], inside.sizes.at[i]);
    slab.sizes.at[i] = sym_sub(ctx, shape.at[i], slab.offsets.at[i]);
    whole = pad_box(rw, with, whole, slab);
    slab.offsets.at[i] = inside.offsets.at[i];
    slab.sizes.at[i] = inside.sizes.at[i];
  }
  return whole;
}

static ir_value *pad_to(const decomposer *d, ir_value *source, syms low, syms shape, padding with) {
  rewriter *rw = d->rw;
  slice inside = slice_all(rw->ctx, source);
  inside.offsets = low;
  ir_value *whole = tensor_empty(rw, shape, source->type->element);
  if (d->for_script && with.value)
    return place(d, source, ir_result(linalg_fill(rw, with.value, whole)), inside);
  return pad_border(rw, with, place(d, source, whole, inside), shape, inside);
}

ir_value *decompose_pad(const decomposer *d, ir_op *op) {
  ir_context *ctx = d->rw->ctx;
  ir_block *body = ir_body(op);
  ir_value *yielded = ir_operand(body->last, 0);
  padding with = {.body = body};
  if (ir_is(yielded->op, IR_ARITH_CONSTANT) && yielded->op->block == body &&
      body->first->next == body->last)
    with.value = arith_constant(d->rw, ir_op_attr(yielded->op, "value"));
  else if (body->first == body->last && !ir_defined_inside(yielded, op))
    with.value = yielded;
  return pad_to(d, ir_operand(op, 0), tensor_pad_low(ctx, op), sym_shape(ctx, ir_result(op)), with);
}

ir_value *decompose_concat(const decomposer *d, ir_op *op) {
  ir_context *ctx = d->rw->ctx;
  size_t dim = (size_t)ir_op_int(op, "dim");
  ir_value *whole = tensor_empty_like(d->rw, ir_result(op), ir_result(op)->type->element);
  slice box = slice_all(ctx, whole);
  for (size_t i = 0; i < op->operands.count; i++) {
    box.sizes.at[dim] = sym_extent(ctx, ir_operand(op, i), dim);
    whole = place(d, ir_operand(op, i), whole, box);
    box.offsets.at[dim] = sym_add(ctx, box.offsets.at[dim], box.sizes.at[dim]);
  }
  return whole;
}

// Packing

// Between the plain and the packed tensor stands a split one: the plain one, padded to whole tiles,
// with each tiled dimension expanded to the number of tiles and the tile.
typedef struct {
  int_span groups; // Of the split dimensions, one for each plain one.
  int_span from;   // For each split dimension, the packed one.
  syms split, padded;
} packing;

static packing packing_of(rewriter *rw, const ir_op *op, ir_value *plain, ir_value *packed) {
  ir_context *ctx = rw->ctx;
  int_span tiled = ir_op_ints(op, "inner_dims_pos"), order = ir_op_ints(op, "outer_dims_perm");
  int_span tiles = ir_op_ints(op, "static_inner_tiles");
  packing p = {0};
  for (int64_t dim = 0; dim < (int64_t)ir_rank(plain); dim++) {
    int64_t outer = order.count ? int_span_find(order, dim) : dim, tile = int_span_find(tiled, dim);
    const sym *extent =
        sym_extent(ctx, tile < 0 ? plain : packed, (size_t)(tile < 0 ? dim : outer));
    if (sym_is_constant(sym_extent(ctx, packed, (size_t)outer)))
      extent = sym_extent(ctx, packed, (size_t)outer);
    VEC_PUSH(rw->scratch, p.groups, tile < 0 ? 1 : 2);
    VEC_PUSH(rw->scratch, p.from, outer);
    VEC_PUSH(rw->scratch, p.split, extent);
    if (tile >= 0) {
      size_t inner = ir_rank(plain) + (size_t)tile;
      const sym *size = tiles.at[tile] == IR_DYNAMIC ? sym_extent(ctx, packed, inner)
                                                     : sym_int(ctx, tiles.at[tile]);
      VEC_PUSH(rw->scratch, p.from, (int64_t)inner);
      VEC_PUSH(rw->scratch, p.split, size);
      extent = sym_build_product(rw, extent, size);
    }
    VEC_PUSH(rw->scratch, p.padded, extent);
  }
  return p;
}

static bool has_shape(ir_context *ctx, ir_value *tensor, syms shape) {
  for (size_t i = 0; i < shape.count; i++)
    if (!bounds_prove_equal(ctx, sym_extent(ctx, tensor, i), shape.at[i])) return false;
  return true;
}

// A transpose wants its operands to agree on which extents are static.
static ir_value *transpose(rewriter *rw, ir_value *source, ir_value *init, int_span permutation) {
  int_span shape = VEC_NEW(rw->scratch, int_span, permutation.count);
  for (size_t i = 0; i < shape.count; i++) shape.at[permutation.at[i]] = init->type->shape.at[i];
  source = tensor_cast(rw, source, ir_type_tensor(rw->ctx, shape, source->type->element));
  return ir_result(linalg_transpose(rw, source, init, permutation));
}

static ir_value *split(rewriter *rw, ir_value *plain, const packing *p) {
  return p->split.count == p->groups.count ? plain
                                           : tensor_expand_shape(rw, plain, p->groups, p->split);
}

ir_value *decompose_pack(const decomposer *d, ir_op *op) {
  rewriter *rw = d->rw;
  ir_value *plain = ir_operand(op, 0), *packed = ir_operand(op, 1);
  packing p = packing_of(rw, op, plain, packed);
  ir_values value = ir_op_segment(op, 2);
  if (value.count && !has_shape(rw->ctx, plain, p.padded))
    plain = pad_to(d, plain, slice_all(rw->ctx, plain).offsets, p.padded, (padding){value.at[0]});
  int_span to = VEC_NEW(rw->scratch, int_span, p.from.count);
  for (size_t i = 0; i < to.count; i++) to.at[p.from.at[i]] = (int64_t)i;
  return transpose(rw, split(rw, plain, &p), packed, to);
}

ir_value *decompose_unpack(const decomposer *d, ir_op *op) {
  rewriter *rw = d->rw;
  ir_value *packed = ir_operand(op, 0), *plain = ir_operand(op, 1);
  packing p = packing_of(rw, op, plain, packed);
  bool whole_tiles = has_shape(rw->ctx, plain, p.padded);
  ir_value *init =
      whole_tiles ? split(rw, plain, &p) : tensor_empty(rw, p.split, plain->type->element);
  ir_value *padded = transpose(rw, packed, init, p.from);
  if (p.split.count > p.groups.count) padded = tensor_collapse_shape(rw, padded, p.groups);
  if (whole_tiles) return padded;
  slice all = slice_all(rw->ctx, plain);
  ir_value *part = slice_extract(rw, padded, all);
  return d->for_script ? ir_result(linalg_copy(rw, part, plain)) : part;
}

// Reshaping

ir_value *decompose_reshape(const decomposer *d, ir_op *op) {
  rewriter *rw = d->rw;
  ir_context *ctx = rw->ctx;
  ir_value *flat = ir_operand(op, 0);
  syms shape = VEC_NEW(rw->scratch, syms, ir_rank(ir_result(op)));
  for (size_t i = 0; i < shape.count; i++) {
    int64_t extent = ir_result(op)->type->shape.at[i];
    if (extent != IR_DYNAMIC) {
      shape.at[i] = sym_int(ctx, extent);
      continue;
    }
    ir_value *size = tensor_extract(rw, ir_operand(op, 1), VALUES(arith_index(rw, (int64_t)i)));
    if (!ir_is_index(size->type))
      size = arith_cast(rw, IR_ARITH_INDEX_CAST, size, ir_type_index(ctx));
    shape.at[i] = sym_of(ctx, size);
  }
  if (ir_rank(flat) == 0)
    flat = tensor_expand_shape(rw, flat, (int_span){0}, SYMS(sym_int(ctx, 1)));
  if (ir_rank(flat) > 1) flat = tensor_collapse_shape(rw, flat, INTS((int64_t)ir_rank(flat)));
  if (shape.count > 1) return tensor_expand_shape(rw, flat, INTS((int64_t)shape.count), shape);
  if (shape.count == 1) return flat;
  flat = tensor_cast(rw, flat, ir_type_tensor(ctx, INTS(1), flat->type->element));
  return tensor_collapse_shape(rw, flat, (int_span){0});
}
