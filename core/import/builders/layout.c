// layout.c: builds the ops that move elements without computing. One that would change nothing
// gives its operand.
#include "core/analysis/bounds.h"
#include "core/import/builders/builders.h"

int_span dims_from(arena *memory, size_t first, size_t count) {
  int_span dims = VEC_NEW(memory, int_span, count);
  for (size_t i = 0; i < count; i++) dims.at[i] = (int64_t)(first + i);
  return dims;
}

int_span dims_except(arena *memory, size_t rank, int_span dims) {
  int_span others = {0};
  for (int64_t dim = 0; dim < (int64_t)rank; dim++)
    if (int_span_find(dims, dim) < 0) VEC_PUSH(memory, others, dim);
  return others;
}

syms syms_at(arena *memory, syms list, int_span positions) {
  syms picked = VEC_NEW(memory, syms, positions.count);
  for (size_t i = 0; i < picked.count; i++) picked.at[i] = list.at[positions.at[i]];
  return picked;
}

syms syms_repeat(ir_context *ctx, int64_t size, size_t count) {
  syms list = VEC_NEW(ctx->scratch, syms, count);
  for (size_t i = 0; i < count; i++) list.at[i] = sym_int(ctx, size);
  return list;
}

const ir_type *single_element_type(ir_context *ctx, size_t rank, const ir_type *element) {
  int_span ones = VEC_NEW(ctx->scratch, int_span, rank);
  for (size_t dim = 0; dim < rank; dim++) ones.at[dim] = 1;
  return ir_type_tensor(ctx, ones, element);
}

ir_value *build_integers(rewriter *rw, int_span shape, int_span numbers) {
  const ir_type *type = ir_type_tensor(rw->ctx, shape, ir_type_int(rw->ctx, 64));
  return arith_constant(rw, ir_attr_dense_copy(rw->ctx, type, numbers.at));
}

static bool are_in_order(const rewriter *rw, int_span dims) {
  return int_span_equal(dims, dims_from(rw->scratch, 0, dims.count));
}

ir_value *build_filled(rewriter *rw, syms shape, ir_value *scalar) {
  return ir_result(linalg_fill(rw, scalar, tensor_empty(rw, shape, scalar->type)));
}

ir_value *build_from_elements(rewriter *rw, const ir_type *type, ir_values elements) {
  void *data = arena_allocate(rw->scratch, elements.count, dtype_size(type->scalar));
  for (size_t i = 0; i < elements.count; i++) {
    uint64_t bits;
    if (!arith_constant_bits(elements.at[i], &bits))
      return rewriter_build_value(rw, IR_TENSOR_FROM_ELEMENTS, type, elements);
    scalar_store(type->scalar, data, i, bits);
  }
  return arith_constant(rw, ir_attr_dense_copy(rw->ctx, type, data));
}

ir_value *build_broadcast(rewriter *rw, ir_value *value, syms shape, int_span dims) {
  if (are_in_order(rw, dims) && syms_equal(sym_shape(rw->ctx, value), shape)) return value;
  uint64_t bits;
  if (ir_shape_count(value->type->shape) == 1 && arith_constant_bits(value, &bits))
    return build_filled(rw, shape, arith_bits(rw, value->type->element, bits));
  ir_maps maps =
      MAPS(broadcast_map(rw->ctx, value, shape, dims), ir_map_identity(rw->ctx, shape.count));
  ir_value *init = tensor_empty(rw, shape, value->type->element);
  open_nest nest = nest_begin(rw, VALUES(value), VALUES(init), maps, 0);
  return nest_end(rw, nest, nest.args.at[0]);
}

ir_value *build_transpose(rewriter *rw, ir_value *value, int_span permutation) {
  if (are_in_order(rw, permutation)) return value;
  ir_values sizes = {0};
  int_span shape = VEC_NEW(rw->scratch, int_span, permutation.count);
  for (size_t i = 0; i < shape.count; i++) {
    shape.at[i] = value->type->shape.at[permutation.at[i]];
    if (shape.at[i] == IR_DYNAMIC)
      VEC_PUSH(rw->scratch, sizes,
               sym_build(rw, sym_extent(rw->ctx, value, (size_t)permutation.at[i])));
  }
  const ir_type *type = ir_type_tensor(rw->ctx, shape, value->type->element);
  ir_value *init = rewriter_build_value(rw, IR_TENSOR_EMPTY, type, sizes);
  return ir_result(linalg_transpose(rw, value, init, permutation));
}

static ir_value *gather_box(rewriter *rw, ir_value *value, slice box) {
  open_nest nest = nest_elementwise(rw, (ir_values){0}, box.sizes, value->type->element);
  ir_values indices = nest_indices(rw, nest);
  for (size_t i = 0; i < indices.count; i++) {
    const sym *steps = sym_build_product(rw, sym_of(rw->ctx, indices.at[i]), box.strides.at[i]);
    indices.at[i] = sym_build(rw, sym_add(rw->ctx, box.offsets.at[i], steps));
  }
  return nest_end(rw, nest, tensor_extract(rw, value, indices));
}

ir_value *build_slice(rewriter *rw, ir_value *value, slice box) {
  ir_context *ctx = rw->ctx;
  if (slice_equal(box, slice_all(ctx, value))) return value;
  for (size_t i = 0; i < box.sizes.count; i++)
    if (sym_is(box.sizes.at[i], 0)) return tensor_empty(rw, box.sizes, value->type->element);
  for (size_t i = 0; i < box.strides.count; i++)
    if (!bounds_prove_lt(ctx, sym_int(ctx, 0), box.strides.at[i]))
      return gather_box(rw, value, box);
  return slice_extract(rw, value, box);
}

ir_value *build_reverse(rewriter *rw, ir_value *value, int_span dims) {
  slice box = slice_all(rw->ctx, value);
  for (size_t i = 0; i < dims.count; i++) {
    if (sym_is(box.sizes.at[dims.at[i]], 1)) continue;
    box.offsets.at[dims.at[i]] = sym_plus(rw->ctx, box.sizes.at[dims.at[i]], -1);
    box.strides.at[dims.at[i]] = sym_int(rw->ctx, -1);
  }
  return build_slice(rw, value, box);
}

ir_value *build_concat(rewriter *rw, ir_values parts, size_t dim) {
  ir_values kept = {0};
  int_span shape = VEC_COPY(rw->scratch, parts.at[0]->type->shape);
  int64_t total = 0;
  for (size_t i = 0; i < parts.count; i++) {
    int_span own = parts.at[i]->type->shape;
    if (own.at[dim] == 0) continue;
    VEC_PUSH(rw->scratch, kept, parts.at[i]);
    for (size_t k = 0; k < shape.count; k++) shape.at[k] = max_i64(shape.at[k], own.at[k]);
    total = total == IR_DYNAMIC || own.at[dim] == IR_DYNAMIC ? IR_DYNAMIC
                                                             : wrap_add(total, own.at[dim]);
  }
  if (kept.count <= 1) return kept.count ? kept.at[0] : parts.at[0];
  shape.at[dim] = total;
  const ir_type *type = ir_type_tensor(rw->ctx, shape, parts.at[0]->type->element);
  return ir_result(rewriter_build(
      rw, &(ir_op_state){IR_TENSOR_CONCAT, .operands = kept, .types = TYPES(type),
                         .attrs = ATTRS({"dim", ir_attr_i64(rw->ctx, (int64_t)dim)})}));
}

static bool are_all_zero(syms list) {
  for (size_t i = 0; i < list.count; i++)
    if (!sym_is(list.at[i], 0)) return false;
  return true;
}

static ir_value *spread(rewriter *rw, ir_value *value, ir_value *scalar, syms interior) {
  ir_context *ctx = rw->ctx;
  slice box = slice_all(ctx, value);
  syms shape = VEC_COPY(rw->scratch, box.sizes);
  for (size_t i = 0; i < shape.count; i++) {
    if (sym_is(interior.at[i], 0)) continue;
    const sym *gaps = sym_build_max(rw, sym_plus(ctx, shape.at[i], -1), sym_int(ctx, 0));
    shape.at[i] = sym_add(ctx, shape.at[i], sym_build_product(rw, gaps, interior.at[i]));
    box.strides.at[i] = sym_plus(ctx, interior.at[i], 1);
  }
  return slice_insert(rw, value, build_filled(rw, shape, scalar), box);
}

// Pads before it crops, since a crop may reach into the padding of the other side.
ir_value *build_pad(rewriter *rw, ir_value *value, ir_value *scalar, syms low, syms high,
                    syms interior) {
  ir_context *ctx = rw->ctx;
  if (!are_all_zero(interior)) value = spread(rw, value, scalar, interior);
  slice box = slice_all(ctx, value);
  syms before = VEC_NEW(rw->scratch, syms, low.count),
       after = VEC_NEW(rw->scratch, syms, low.count);
  for (size_t i = 0; i < low.count; i++) {
    before.at[i] = sym_build_max(rw, low.at[i], sym_int(ctx, 0));
    after.at[i] = sym_build_max(rw, high.at[i], sym_int(ctx, 0));
    box.offsets.at[i] = sym_sub(ctx, before.at[i], low.at[i]);
    box.sizes.at[i] = sym_add(ctx, box.sizes.at[i], sym_add(ctx, low.at[i], high.at[i]));
  }
  if (!are_all_zero(before) || !are_all_zero(after))
    value = tensor_pad(rw, value, before, after, scalar);
  return build_slice(rw, value, box);
}
