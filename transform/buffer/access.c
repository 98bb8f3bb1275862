// access.c: answers, from one op and the uses of its block arguments, what it does to a tensor.
// Every answer errs towards "reads it all".
#include "transform/buffer/access.h"

#include "core/analysis/bounds.h"
#include "core/ops/linalg.h"
#include "core/ops/vector.h"

static slice point_box(ir_context *ctx, ir_values indices) {
  slice box = slice_from_origin(ctx, sym_of_all(ctx, indices));
  return (slice){box.sizes, VEC_COPY(ctx->scratch, box.strides), box.strides};
}

static slice transfer_box(ir_context *ctx, const vector_transfer *transfer) {
  slice box = point_box(ctx, transfer->indices);
  for (size_t i = 0; i < transfer->map->results.count; i++) {
    int64_t dim = ir_map_dim_at(transfer->map, i);
    if (dim >= 0) box.sizes.at[dim] = sym_int(ctx, transfer->type->shape.at[i]);
  }
  return box;
}

bool access_box(ir_context *ctx, const ir_op *op, size_t operand, slice *out) {
  size_t rank = ir_rank(ir_operand(op, operand));
  switch (ir_kind(op)) {
  case IR_TENSOR_INSERT_SLICE:
  case IR_TENSOR_PARALLEL_INSERT_SLICE:
  case IR_TENSOR_EXTRACT_SLICE:
    if (operand != (ir_is(op, IR_TENSOR_EXTRACT_SLICE) ? 0 : 1)) return false;
    *out = slice_of(ctx, op);
    return true;
  case IR_TENSOR_EXTRACT:
  case IR_TENSOR_INSERT:
    *out = point_box(ctx, SPAN_PART(op->operands, operand + 1, rank));
    return true;
  case IR_VECTOR_TRANSFER_READ:
  case IR_VECTOR_TRANSFER_WRITE: {
    vector_transfer transfer = vector_transfer_of(op);
    *out = transfer_box(ctx, &transfer);
    return true;
  }
  default: return false;
  }
}

bool access_box_within(ir_context *ctx, slice inner, slice outer) {
  if (slice_equal(inner, outer)) return true;
  if (!slice_has_unit_strides(inner) || !slice_has_unit_strides(outer)) return false;
  for (size_t i = 0; i < inner.sizes.count; i++)
    if (!bounds_prove_le(ctx, outer.offsets.at[i], inner.offsets.at[i]) ||
        !bounds_prove_le(ctx, sym_add(ctx, inner.offsets.at[i], inner.sizes.at[i]),
                         sym_add(ctx, outer.offsets.at[i], outer.sizes.at[i])))
      return false;
  return true;
}

static bool structured_overwrites(ir_context *ctx, const ir_op *op, size_t init) {
  const ir_map *map = linalg_map(op, init);
  if (!ir_map_is_projected_permutation(map)) return false;
  // A loop without trips would leave the init as it is.
  for (size_t loop = 0; loop < map->dims; loop++)
    if (!ir_map_uses_dim(map, loop) && sym_static(linalg_extent(ctx, op, loop)) <= 0) return false;
  return true;
}

static bool transfer_overwrites(ir_context *ctx, const ir_op *op) {
  vector_transfer write = vector_transfer_of(op);
  return !write.mask &&
         access_box_within(ctx, slice_all(ctx, write.base), transfer_box(ctx, &write));
}

// Whether `size` is at least the smaller of `step` and `rest`.
static bool spans_step(ir_context *ctx, const sym *size, const sym *step, const sym *rest) {
  syms choices = SYMS(size);
  const sym_term *term = size->terms.count == 1 && !size->constant ? size->terms.at : NULL;
  if (term && term->coefficient == 1 && term->atom.kind == SYM_VALUE &&
      ir_is(term->atom.value->op, IR_AFFINE_MIN)) {
    const ir_op *min = term->atom.value->op;
    const ir_map *map = ir_op_attr(min, "map")->map;
    syms operands = sym_of_all(ctx, min->operands);
    choices = VEC_NEW(ctx->scratch, syms, map->results.count);
    for (size_t i = 0; i < choices.count; i++)
      choices.at[i] = sym_of_affine(ctx, map->results.at[i], map->dims, operands);
  }
  for (size_t i = 0; i < choices.count; i++)
    if (!choices.at[i] || !(sym_equal(choices.at[i], step) || sym_equal(choices.at[i], rest)))
      return false;
  return true;
}

// Whether the tiles that one induction variable places along `dim` leave no gap.
static bool tiles_span(ir_context *ctx, const ir_op *loop, size_t iv, slice box, size_t dim,
                       const sym *extent) {
  const sym *offset = box.offsets.at[dim];
  if (offset->terms.count != 1 || offset->constant) return false;
  sym_term term = offset->terms.at[0];
  if (term.atom.kind != SYM_VALUE || term.atom.value != loop_ivs(loop).at[iv] ||
      term.coefficient <= 0)
    return false;
  loop_range range = loop_range_of(ctx, loop, iv);
  return sym_is(range.lower, 0) &&
         bounds_prove_le(ctx, extent, sym_scale(ctx, range.upper, term.coefficient)) &&
         spans_step(ctx, box.sizes.at[dim], sym_scale(ctx, range.step, term.coefficient),
                    sym_sub(ctx, extent, offset));
}

// Whether the boxes of all trips together are the whole of `carried`. Each induction variable must
// walk a dimension of its own or have one trip, so that a loop without trips means a tensor without
// elements.
static bool tiles_cover(ir_context *ctx, const ir_op *loop, slice box, ir_value *carried) {
  size_t ivs = loop_ivs(loop).count;
  int_span walking = {0};
  for (size_t dim = 0; dim < box.sizes.count; dim++) {
    const sym *extent = sym_extent(ctx, carried, dim);
    size_t iv = 0;
    while (iv < ivs && !tiles_span(ctx, loop, iv, box, dim, extent)) iv++;
    if (iv == ivs && sym_equal(box.sizes.at[dim], extent) &&
        bounds_prove_equal(ctx, box.offsets.at[dim], sym_int(ctx, 0)))
      continue;
    if (iv == ivs || int_span_find(walking, (int64_t)iv) >= 0) return false;
    VEC_PUSH(ctx->scratch, walking, (int64_t)iv);
  }
  for (size_t iv = 0; iv < ivs; iv++) {
    int64_t trips;
    if (int_span_find(walking, (int64_t)iv) < 0 &&
        !(loop_constant_trips(ctx, loop_range_of(ctx, loop, iv), &trips) && trips == 1))
      return false;
  }
  return slice_has_unit_strides(box);
}

static bool has_readers(ir_context *ctx, const ir_value *value, const ir_op *except) {
  IR_FOR_USES (use, value) {
    if (use->user == except && use->index == 1) continue;
    bool is_tile = except && ir_is(use->user, IR_TENSOR_EXTRACT_SLICE);
    if (is_tile ? has_readers(ctx, ir_result(use->user), NULL)
                : access_reads(ctx, use->user, use->index))
      return true;
  }
  return false;
}

static bool loop_overwrites(ir_context *ctx, const ir_op *loop, size_t position) {
  const ir_op *insert = loop_tile_insert(loop, position);
  ir_value *carried = loop_carried(loop).at[position];
  if (!insert || !loop_counts_indices(loop)) return false;
  if (insert->results.count && !ir_has_one_use(ir_result(insert))) return false;
  return !has_readers(ctx, carried, insert) &&
         tiles_cover(ctx, loop, slice_of(ctx, insert), carried);
}

bool access_reads(ir_context *ctx, const ir_op *op, size_t operand) {
  switch (ir_kind(op)) {
  case IR_BUFFERIZATION_TO_BUFFER:
  case IR_TENSOR_DIM:
  case IR_TENSOR_RANK: return false;
  case IR_TENSOR_INSERT_SLICE:
    return operand == 0 || !slice_covers(ctx, slice_of(ctx, op), slice_whole(op));
  case IR_VECTOR_TRANSFER_WRITE: return !transfer_overwrites(ctx, op);
  case IR_SCF_FOR:
  case IR_SCF_FORALL: return !loop_overwrites(ctx, op, operand - loop_first_init(op));
  default:
    if (!linalg_is_structured(op) || linalg_reads(op, operand)) return true;
    return operand >= linalg_inputs(op).count && !structured_overwrites(ctx, op, operand);
  }
}

bool access_in_step(const ir_op *op, size_t a, size_t b) {
  const ir_map *map = linalg_map(op, a);
  return map == linalg_map(op, b) && map->results.count == map->dims &&
         ir_map_is_projected_permutation(map);
}

ir_value *access_view_result(const ir_op *op, size_t operand) {
  switch (ir_kind(op)) {
  case IR_TENSOR_CAST:
  case IR_TENSOR_EXTRACT_SLICE:
  case IR_TENSOR_EXPAND_SHAPE:
  case IR_TENSOR_COLLAPSE_SHAPE:
  case IR_MEMREF_CAST:
  case IR_MEMREF_SUBVIEW:
  case IR_MEMREF_EXPAND_SHAPE:
  case IR_MEMREF_COLLAPSE_SHAPE: return operand == 0 ? ir_result(op) : NULL;
  case IR_UTIL_OPTIMIZATION_BARRIER: return op->results.at[operand];
  default: return NULL;
  }
}

const ir_use *access_updated_from(const ir_value *value) {
  const ir_op *op = value->op;
  if (!op) return NULL;
  int64_t source = ir_is(op, IR_TENSOR_CAST) ? 0 : ir_tied_operand(op, value->index);
  if (ir_has_trait(op, IR_TRAIT_LOOP))
    source =
        loop_keeps_shape(op, value->index) ? (int64_t)(loop_first_init(op) + value->index) : -1;
  return source < 0 ? NULL : &op->operand_uses[source];
}

bool access_keeps_shape(ir_context *ctx, const ir_op *loop, size_t position) {
  if (loop_keeps_shape(loop, position)) return true;
  syms next = sym_shape(ctx, ir_operand(ir_body(loop)->last, position));
  return syms_equal(next, sym_shape(ctx, loop_carried(loop).at[position])) ||
         syms_equal(next, sym_shape(ctx, loop_inits(loop).at[position]));
}
