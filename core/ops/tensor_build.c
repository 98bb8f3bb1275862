// tensor_build.c: builds and reads tensor ops.
#include "core/ops/tensor.h"

#include "core/ops/arith.h"

ir_value *tensor_empty(rewriter *rw, syms shape, const ir_type *element) {
  ir_values sizes = {0};
  const ir_type *type = ir_type_tensor(rw->ctx, sym_build_mixed(rw, shape, &sizes), element);
  return rewriter_build_value(rw, IR_TENSOR_EMPTY, type, sizes);
}

ir_value *tensor_empty_like(rewriter *rw, ir_value *shaped, const ir_type *element) {
  return tensor_empty(rw, sym_shape(rw->ctx, shaped), element);
}

ir_value *tensor_empty_of_same_type(rewriter *rw, ir_value *tensor) {
  ir_values sizes = {0};
  for (size_t dim = 0; dim < ir_rank(tensor); dim++)
    if (tensor->type->shape.at[dim] == IR_DYNAMIC)
      VEC_PUSH(rw->scratch, sizes, sym_build(rw, sym_extent(rw->ctx, tensor, dim)));
  return rewriter_build_value(rw, IR_TENSOR_EMPTY, tensor->type, sizes);
}

ir_value *memref_allocate(rewriter *rw, ir_op_kind kind, int_span shape, const ir_type *element,
                          ir_values sizes) {
  ir_context *ctx = rw->ctx;
  const ir_attr *segments = ir_attr_ints(ctx, 32, INTS((int64_t)sizes.count, 0));
  return ir_result(rewriter_build(
      rw,
      &(ir_op_state){kind, .operands = sizes, .types = TYPES(ir_type_memref(ctx, shape, element)),
                     .attrs = ATTRS({IR_SEGMENTS, segments},
                                    {"alignment", ir_attr_i64(ctx, TENSOR_ALIGNMENT)})}));
}

ir_value *tensor_dim(rewriter *rw, ir_value *shaped, size_t dim) {
  return rewriter_build_value(rw, ir_is_memref(shaped->type) ? IR_MEMREF_DIM : IR_TENSOR_DIM,
                              ir_type_index(rw->ctx),
                              VALUES(shaped, arith_index(rw, (int64_t)dim)));
}

ir_value *tensor_cast(rewriter *rw, ir_value *value, const ir_type *type) {
  if (value->type == type) return value;
  return rewriter_build_value(rw, ir_is_memref(type) ? IR_MEMREF_CAST : IR_TENSOR_CAST, type,
                              VALUES(value));
}

ir_value *tensor_extract(rewriter *rw, ir_value *shaped, ir_values indices) {
  ir_values operands = VALUES(shaped);
  VEC_APPEND(rw->scratch, operands, indices);
  return rewriter_build_value(rw, ir_is_memref(shaped->type) ? IR_MEMREF_LOAD : IR_TENSOR_EXTRACT,
                              shaped->type->element, operands);
}

ir_value *tensor_insert(rewriter *rw, ir_value *element, ir_value *tensor, ir_values indices) {
  ir_values operands = VALUES(element, tensor);
  VEC_APPEND(rw->scratch, operands, indices);
  return rewriter_build_value(rw, IR_TENSOR_INSERT, tensor->type, operands);
}

ir_value *tensor_pad(rewriter *rw, ir_value *source, syms low, syms high, ir_value *padding) {
  ir_context *ctx = rw->ctx;
  ir_values operands = VALUES(source);
  int_span lows = sym_build_mixed(rw, low, &operands);
  size_t first_high = operands.count;
  int_span highs = sym_build_mixed(rw, high, &operands);
  int_span segments = INTS(1, (int64_t)first_high - 1, (int64_t)(operands.count - first_high));

  // The result is static wherever the sum is, as when a partial tile is padded to a whole one.
  int_span shape = VEC_NEW(rw->scratch, int_span, low.count);
  for (size_t i = 0; i < shape.count; i++)
    shape.at[i] =
        sym_static(sym_add(ctx, sym_extent(ctx, source, i), sym_add(ctx, low.at[i], high.at[i])));
  ir_op *pad = rewriter_build(
      rw, &(ir_op_state){IR_TENSOR_PAD, .operands = operands,
                         .types = TYPES(ir_type_tensor(ctx, shape, source->type->element)),
                         .attrs = ATTRS({IR_SEGMENTS, ir_attr_ints(ctx, 32, segments)},
                                        {"static_low", ir_attr_ints(ctx, 64, lows)},
                                        {"static_high", ir_attr_ints(ctx, 64, highs)})});
  for (size_t i = 0; i < shape.count; i++) ir_block_add_arg(ctx, ir_body(pad), ir_type_index(ctx));
  ir_point outside = rw->point;
  rewriter_at_end(rw, ir_body(pad));
  rewriter_build(rw, &(ir_op_state){IR_TENSOR_YIELD, .operands = VALUES(padding)});
  rw->point = outside;
  return ir_result(pad);
}

syms tensor_pad_low(ir_context *ctx, const ir_op *pad) {
  return sym_mixed(ctx, ir_op_ints(pad, "static_low"), ir_op_segment(pad, 1));
}

syms tensor_pad_high(ir_context *ctx, const ir_op *pad) {
  return sym_mixed(ctx, ir_op_ints(pad, "static_high"), ir_op_segment(pad, 2));
}

ir_value *tensor_uniform_padding(const ir_op *pad) {
  ir_value *padding = ir_operand(ir_body(pad)->last, 0);
  if (ir_op_has_effects(pad)) return NULL;
  return !ir_defined_inside(padding, pad) || ir_has_trait(padding->op, IR_TRAIT_CONSTANT) ? padding
                                                                                          : NULL;
}

int_span reshape_groups(ir_context *ctx, const ir_op *reshape) {
  ir_attrs lists = ir_op_attr(reshape, "reassociation")->items;
  int_span groups = VEC_NEW(ctx->scratch, int_span, lists.count);
  for (size_t i = 0; i < groups.count; i++) groups.at[i] = (int64_t)lists.at[i]->items.count;
  return groups;
}

static const ir_attr *reshape_groups_attr(ir_context *ctx, int_span groups) {
  ir_attrs lists = VEC_NEW(ctx->scratch, ir_attrs, groups.count);
  int64_t dim = 0;
  for (size_t i = 0; i < groups.count; i++) {
    ir_attrs dims = VEC_NEW(ctx->scratch, ir_attrs, (size_t)groups.at[i]);
    for (size_t j = 0; j < dims.count; j++) dims.at[j] = ir_attr_i64(ctx, dim++);
    lists.at[i] = ir_attr_array(ctx, dims);
  }
  return ir_attr_array(ctx, lists);
}

ir_value *tensor_collapse_shape(rewriter *rw, ir_value *tensor, int_span groups) {
  if (!groups.count) { // Only a type that shows its extents to be 1 collapses to rank 0.
    int_span ones = VEC_NEW(rw->scratch, int_span, ir_rank(tensor));
    for (size_t i = 0; i < ones.count; i++) ones.at[i] = 1;
    tensor = tensor_cast(rw, tensor, ir_type_tensor(rw->ctx, ones, tensor->type->element));
  }
  int_span shape = VEC_NEW(rw->scratch, int_span, groups.count);
  for (size_t i = 0, first = 0; i < groups.count; first += (size_t)groups.at[i++])
    shape.at[i] = ir_shape_count(SPAN_PART(tensor->type->shape, first, (size_t)groups.at[i]));
  return ir_result(rewriter_build(
      rw, &(ir_op_state){IR_TENSOR_COLLAPSE_SHAPE, .operands = VALUES(tensor),
                         .types = TYPES(ir_type_tensor(rw->ctx, shape, tensor->type->element)),
                         .attrs = ATTRS({"reassociation", reshape_groups_attr(rw->ctx, groups)})}));
}

ir_value *tensor_expand_shape(rewriter *rw, ir_value *tensor, int_span groups, syms shape) {
  ir_context *ctx = rw->ctx;
  ir_values operands = VALUES(tensor);
  int_span statics = sym_build_mixed(rw, shape, &operands);
  // A dimension must be dynamic exactly when one of its group is.
  int_span source = VEC_NEW(rw->scratch, int_span, groups.count);
  for (size_t i = 0, first = 0; i < groups.count; first += (size_t)groups.at[i++])
    source.at[i] = ir_shape_count(SPAN_PART(statics, first, (size_t)groups.at[i]));
  operands.at[0] = tensor_cast(rw, tensor, ir_type_tensor(ctx, source, tensor->type->element));
  return ir_result(rewriter_build(
      rw, &(ir_op_state){IR_TENSOR_EXPAND_SHAPE, .operands = operands,
                         .types = TYPES(ir_type_tensor(ctx, statics, tensor->type->element)),
                         .attrs = ATTRS({"reassociation", reshape_groups_attr(ctx, groups)},
                                        {"static_output_shape", ir_attr_ints(ctx, 64, statics)})}));
}

void tensor_bypass_dims(rewriter *rw, ir_value *value) {
  ir_point point = rw->point;
  const location *loc = rw->loc;
  ir_ops users = ir_users(rw->ctx, value);
  for (size_t i = 0; i < users.count; i++) {
    ir_op *dim = users.at[i];
    if (!ir_is(dim, IR_TENSOR_DIM)) continue;
    const sym *extent = sym_of(rw->ctx, ir_result(dim));
    const ir_value *atom = extent->terms.count == 1 ? extent->terms.at[0].atom.value : NULL;
    if (atom == value || atom == ir_result(dim)) continue;
    if (point.before == dim) point.before = dim->next;
    rewriter_before(rw, dim);
    rewriter_replace_op(rw, dim, VALUES(sym_build(rw, extent)));
  }
  rw->point = point;
  rw->loc = loc;
}
