// vector_build.c: builds and reads vector ops.
#include "core/ops/vector.h"

#include "core/ops/shape_rules.h"

vector_transfer vector_transfer_of(const ir_op *op) {
  bool reads = ir_is(op, IR_VECTOR_TRANSFER_READ);
  ir_values mask = ir_op_segment(op, 3);
  vector_transfer transfer = {.base = ir_operand(op, reads ? 0 : 1),
                              .indices = ir_op_segment(op, reads ? 1 : 2),
                              .map = ir_op_attr(op, "permutation_map")->map,
                              .type = (reads ? ir_result(op) : ir_operand(op, 0))->type,
                              .padding = reads ? ir_op_segment(op, 2).at[0] : NULL,
                              .mask = mask.count ? mask.at[0] : NULL};
  ir_attrs flags = ir_op_attr(op, "in_bounds")->items;
  for (size_t i = 0; i < flags.count; i++) transfer.in_bounds |= (uint32_t)flags.at[i]->bits << i;
  return transfer;
}

const ir_attr *vector_in_bounds_attr(ir_context *ctx, size_t rank, uint32_t in_bounds) {
  ir_attrs flags = VEC_NEW(ctx->scratch, ir_attrs, rank);
  for (size_t i = 0; i < rank; i++) flags.at[i] = ir_attr_bool(ctx, in_bounds >> i & 1);
  return ir_attr_array(ctx, flags);
}

// `vector` is NULL for a read.
static ir_op *build_transfer(rewriter *rw, ir_value *vector, const vector_transfer *transfer) {
  ir_context *ctx = rw->ctx;
  ir_op_state state = {vector ? IR_VECTOR_TRANSFER_WRITE : IR_VECTOR_TRANSFER_READ};
  const ir_type *base = transfer->base->type;
  if (vector) VEC_PUSH(rw->scratch, state.operands, vector);
  VEC_PUSH(rw->scratch, state.operands, transfer->base);
  VEC_APPEND(rw->scratch, state.operands, transfer->indices);
  if (!vector)
    VEC_PUSH(rw->scratch, state.operands,
             transfer->padding ? transfer->padding : ub_poison(rw, base->element));
  if (transfer->mask) VEC_PUSH(rw->scratch, state.operands, transfer->mask);
  if (!vector || ir_is_tensor(base))
    VEC_PUSH(rw->scratch, state.types, vector ? base : transfer->type);

  int64_t rank = (int64_t)transfer->indices.count, masks = transfer->mask != NULL;
  int_span segments = INTS(1, vector ? 1 : rank, vector ? rank : 1, masks);
  state.attrs = ATTRS(
      {IR_SEGMENTS, ir_attr_ints(ctx, 32, segments)},
      {"permutation_map", ir_attr_map(ctx, transfer->map)},
      {"in_bounds", vector_in_bounds_attr(ctx, transfer->map->results.count, transfer->in_bounds)});
  return rewriter_build(rw, &state);
}

ir_value *vector_read(rewriter *rw, const vector_transfer *transfer) {
  return ir_result(build_transfer(rw, NULL, transfer));
}

ir_op *vector_write(rewriter *rw, ir_value *vector, const vector_transfer *transfer) {
  return build_transfer(rw, vector, transfer);
}

ir_value *ub_poison(rewriter *rw, const ir_type *type) {
  return rewriter_build_value(rw, IR_UB_POISON, type, (ir_values){0});
}

static ir_value *reshape(rewriter *rw, ir_op_kind kind, ir_value *value, int_span shape) {
  const ir_type *type = ir_type_vector(rw->ctx, shape, value->type->element);
  return type == value->type ? value : rewriter_build_value(rw, kind, type, VALUES(value));
}

ir_value *vector_broadcast(rewriter *rw, ir_value *value, int_span shape) {
  return reshape(rw, IR_VECTOR_BROADCAST, value, shape);
}

ir_value *vector_shape_cast(rewriter *rw, ir_value *value, int_span shape) {
  return reshape(rw, IR_VECTOR_SHAPE_CAST, value, shape);
}

static ir_value *build_unary(rewriter *rw, ir_op_kind kind, ir_value *vector, const ir_type *type,
                             ir_named_attrs attrs) {
  return ir_result(rewriter_build(
      rw, &(ir_op_state){kind, .operands = VALUES(vector), .types = TYPES(type), .attrs = attrs}));
}

ir_value *vector_extract(rewriter *rw, ir_value *vector, int_span position) {
  int_span rest = SPAN_PART(vector->type->shape, position.count, ir_rank(vector) - position.count);
  const ir_type *element = vector->type->element;
  return build_unary(rw, IR_VECTOR_EXTRACT, vector,
                     rest.count ? ir_type_vector(rw->ctx, rest, element) : element,
                     ATTRS({"static_position", ir_attr_ints(rw->ctx, 64, position)}));
}

static const ir_attr *int_array(ir_context *ctx, int_span values) {
  ir_attrs items = VEC_NEW(ctx->scratch, ir_attrs, values.count);
  for (size_t i = 0; i < items.count; i++) items.at[i] = ir_attr_i64(ctx, values.at[i]);
  return ir_attr_array(ctx, items);
}

ir_value *vector_slice(rewriter *rw, ir_value *vector, int_span offsets, int_span sizes) {
  ir_context *ctx = rw->ctx;
  int_span shape = VEC_COPY(rw->scratch, vector->type->shape), ones = VEC_COPY(rw->scratch, sizes);
  for (size_t i = 0; i < sizes.count; i++) {
    shape.at[i] = sizes.at[i];
    ones.at[i] = 1;
  }
  return build_unary(rw, IR_VECTOR_EXTRACT_STRIDED_SLICE, vector,
                     ir_type_vector(ctx, shape, vector->type->element),
                     ATTRS({"offsets", int_array(ctx, offsets)}, {"sizes", int_array(ctx, sizes)},
                           {"strides", int_array(ctx, ones)}));
}

ir_value *vector_step(rewriter *rw, int64_t lanes) {
  const ir_type *type = ir_type_vector(rw->ctx, INTS(lanes), ir_type_index(rw->ctx));
  return rewriter_build_value(rw, IR_VECTOR_STEP, type, (ir_values){0});
}

ir_value *vector_create_mask(rewriter *rw, int_span shape, syms extents) {
  const ir_type *type = ir_type_vector(rw->ctx, shape, ir_type_int(rw->ctx, 1));
  return rewriter_build_value(rw, IR_VECTOR_CREATE_MASK, type, sym_build_all(rw, extents));
}

ir_value *vector_reduction(rewriter *rw, const char *kind, ir_value *vector) {
  const char *text = arena_format(rw->scratch, "#vector.kind<%s>", kind);
  return build_unary(rw, IR_VECTOR_REDUCTION, vector, vector->type->element,
                     ATTRS({"kind", ir_attr_text(rw->ctx, IR_ATTR_OPAQUE, text, strlen(text))}));
}

ir_op_kind vector_reduction_combiner(const ir_op *op) {
  static const struct {
    const char *name;
    ir_op_kind on_ints, on_floats;
  } kinds[] = {
      {"add", IR_ARITH_ADDI, IR_ARITH_ADDF},
      {"mul", IR_ARITH_MULI, IR_ARITH_MULF},
      {"and", IR_ARITH_ANDI},
      {"or", IR_ARITH_ORI},
      {"xor", IR_ARITH_XORI},
      {"minui", IR_ARITH_MINUI},
      {"minsi", IR_ARITH_MINSI},
      {"maxui", IR_ARITH_MAXUI},
      {"maxsi", IR_ARITH_MAXSI},
      {"minnumf", .on_floats = IR_ARITH_MINNUMF},
      {"maxnumf", .on_floats = IR_ARITH_MAXNUMF},
      {"minimumf", .on_floats = IR_ARITH_MINIMUMF},
      {"maximumf", .on_floats = IR_ARITH_MAXIMUMF},
  };
  for (size_t i = 0; i < COUNT_OF(kinds); i++)
    if (attr_is_enum(ir_op_attr(op, "kind"), "#vector.kind", kinds[i].name))
      return ir_holds_floats(ir_result(op)->type) ? kinds[i].on_floats : kinds[i].on_ints;
  return IR_OTHER;
}

ir_value *vector_gather(rewriter *rw, ir_value *base, ir_values indices, ir_value *offsets,
                        ir_value *mask, ir_value *passthrough) {
  ir_values operands = VALUES(base), last = VALUES(offsets, mask, passthrough);
  VEC_APPEND(rw->scratch, operands, indices);
  VEC_APPEND(rw->scratch, operands, last);
  return rewriter_build_value(rw, IR_VECTOR_GATHER, passthrough->type, operands);
}
