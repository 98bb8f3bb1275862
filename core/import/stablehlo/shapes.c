// shapes.c: constants, and the ops that give a tensor another shape or order. An op and its dynamic
// version differ only in where their sizes come from.
#include "core/import/stablehlo/hlo.h"

static kiln_status lower_constant(lowering *l) {
  const ir_attr *value = source_dense(l, "value");
  SOURCE_REQUIRE(l, value, "needs the attribute 'value'");
  l->results.at[0] = arith_constant(l->rw, value);
  return KILN_OK;
}

static kiln_status lower_constant_like(lowering *l) {
  const ir_attr *value = ir_op_attr(l->op, "value");
  SOURCE_REQUIRE(l, value && value->kind == IR_ATTR_SCALAR, "needs a number as its 'value'");
  ir_value *scalar = arith_bits(l->rw, ir_type_scalar(l->ctx, value->type->scalar), value->bits);
  l->results.at[0] = build_filled(l->rw, sym_shape(l->ctx, l->operands.at[0]), scalar);
  return KILN_OK;
}

// What the operand at this position says, if the op is the dynamic version that has one.
static syms result_shape(lowering *l, size_t operand) {
  if (!source_operand(l, operand)) return hlo_static_result_shape(l);
  return hlo_shape(l, operand, l->types.at[0]->shape.count);
}

static kiln_status lower_zeros(lowering *l) {
  syms shape = hlo_static_result_shape(l);
  SOURCE_CHECK(l);
  l->results.at[0] = build_filled(l->rw, shape, arith_bits(l->rw, l->types.at[0]->element, 0));
  return KILN_OK;
}

static kiln_status lower_iota(lowering *l) {
  syms shape = result_shape(l, 0);
  size_t dim = hlo_dim(l, "iota_dimension", shape.count);
  SOURCE_CHECK(l);
  const ir_type *element = l->types.at[0]->element;
  open_nest nest = nest_elementwise(l->rw, (ir_values){0}, shape, element);
  ir_value *index = linalg_index(l->rw, dim);
  if (ir_holds_floats(element) && sym_is_constant(shape.at[dim]) &&
      shape.at[dim]->constant <= INT32_MAX) // Few CPUs convert vectors of i64 to floats.
    index = arith_convert(l->rw, index, ir_type_int(l->ctx, 32), false);
  l->results.at[0] = nest_end(l->rw, nest, hlo_convert(l->rw, index, false, element, false));
  return KILN_OK;
}

static kiln_status lower_dimension_size(lowering *l) {
  size_t dim = hlo_dim(l, "dimension", ir_rank(l->operands.at[0]));
  SOURCE_CHECK(l);
  const sym *size = sym_extent(l->ctx, l->operands.at[0], dim);
  if (l->types.at[0]->scalar.width < 64)
    source_size_at_most(
        l, size, sym_int(l->ctx, (int64_t)scalar_extreme(l->types.at[0]->scalar, true, false)),
        "the size");
  l->results.at[0] = source_tensor_of_sizes(l, SYMS(size), l->types.at[0]);
  return KILN_OK;
}

static kiln_status lower_broadcast(lowering *l) {
  ir_value *operand = l->operands.at[0];
  int_span sizes = source_ints(l, "broadcast_sizes");
  SOURCE_REQUIRE(l, sizes.count + ir_rank(operand) == l->types.at[0]->shape.count,
                 "needs one number in 'broadcast_sizes' for each dimension that it adds");
  for (size_t i = 0; i < sizes.count; i++)
    SOURCE_REQUIRE(l, sizes.at[i] >= 0, "has the negative size %" PRId64, sizes.at[i]);
  syms shape = sym_ints(l->ctx, sizes);
  VEC_APPEND(l->scratch, shape, sym_shape(l->ctx, operand));
  l->results.at[0] =
      build_broadcast(l->rw, operand, shape, dims_from(l->scratch, sizes.count, ir_rank(operand)));
  return KILN_OK;
}

// JAX broadcasts only along extents that it knows to be 1, and writes those into the type.
static int_span nonexpanding_dims(lowering *l, size_t rank) {
  if (hlo_module_attr(l, "jax.uses_shape_polymorphism")) return dims_from(l->scratch, 0, rank);
  return source_dims(l, "known_nonexpanding_dimensions", rank);
}

static kiln_status lower_broadcast_in_dim(lowering *l) {
  ir_value *operand = l->operands.at[0];
  syms shape = result_shape(l, 1);
  int_span dims = source_dims(l, "broadcast_dimensions", shape.count);
  int_span fixed = nonexpanding_dims(l, ir_rank(operand));
  SOURCE_REQUIRE(l, dims.count == ir_rank(operand),
                 "needs one number in 'broadcast_dimensions' for each dimension of its operand");
  syms sizes = syms_at(l->scratch, shape, dims);
  for (size_t dim = 0; dim < dims.count; dim++) {
    if (operand->type->shape.at[dim] != IR_DYNAMIC || int_span_find(fixed, (int64_t)dim) < 0)
      continue;
    source_extent_is(l, 0, dim, sizes.at[dim]);
    sizes.at[dim] = sym_extent(l->ctx, operand, dim);
  }
  operand = source_stretch(l, operand, sizes);
  SOURCE_CHECK(l);
  ir_value *scalar = hlo_uniform_element(l->rw, operand);
  l->results.at[0] =
      scalar ? build_filled(l->rw, shape, scalar) : build_broadcast(l->rw, operand, shape, dims);
  return KILN_OK;
}

// IR_DYNAMIC unless all the sizes are constant.
static int64_t element_count(lowering *l, syms shape) {
  int_span sizes = VEC_NEW(l->scratch, int_span, shape.count);
  for (size_t i = 0; i < sizes.count; i++) sizes.at[i] = sym_static(shape.at[i]);
  return ir_shape_count(sizes);
}

static kiln_status lower_reshape(lowering *l) {
  ir_value *operand = l->operands.at[0];
  syms shape = result_shape(l, 1);
  int64_t from = ir_shape_count(operand->type->shape), to = element_count(l, shape);
  SOURCE_REQUIRE(l, from == to || from == IR_DYNAMIC || to == IR_DYNAMIC,
                 "cannot put %" PRId64 " elements into a shape of %" PRId64, from, to);
  l->results.at[0] = build_reshape(l->rw, operand, shape);
  return KILN_OK;
}

static kiln_status lower_transpose(lowering *l) {
  ir_value *operand = l->operands.at[0];
  int_span permutation = source_dims(l, "permutation", ir_rank(operand));
  SOURCE_REQUIRE(l, permutation.count == ir_rank(operand), "needs a permutation of %zu dimensions",
                 ir_rank(operand));
  l->results.at[0] = build_transpose(l->rw, operand, permutation);
  return KILN_OK;
}

static kiln_status lower_reverse(lowering *l) {
  int_span dims = source_dims(l, "dimensions", ir_rank(l->operands.at[0]));
  SOURCE_CHECK(l);
  l->results.at[0] = build_reverse(l->rw, l->operands.at[0], dims);
  return KILN_OK;
}

static kiln_status lower_concatenate(lowering *l) {
  const ir_type *first = l->operands.at[0]->type;
  size_t dim = hlo_dim(l, "dimension", first->shape.count);
  source_same_elements(l, l->operands);
  SOURCE_CHECK(l);
  int_span others = VEC_COPY(l->scratch, first->shape);
  others.at[dim] = IR_DYNAMIC;
  for (size_t i = 1; i < l->operands.count; i++)
    SOURCE_REQUIRE(l, ir_shapes_compatible(others, l->operands.at[i]->type->shape),
                   "cannot join %s and %s along dimension %zu", text_of_type(l->ctx, first),
                   text_of_type(l->ctx, l->operands.at[i]->type), dim);
  l->results.at[0] = build_concat(l->rw, l->operands, dim);
  return KILN_OK;
}

#define EXPANSION_HINTS "known_expanding_dimensions known_nonexpanding_dimensions"

static const source_op ops[] = {
    {"stablehlo.constant", lower_constant, {0, 0}, "value"},
    {"chlo.constant", lower_constant, {0, 0}, "value"},
    {"sdy.constant", lower_constant, {0, 0}, "value"},
    {"chlo.constant_like", lower_constant_like, {1, 1}, "value"},
    {CUSTOM_CALL("AllocateBuffer"), lower_zeros},
    {"stablehlo.iota", lower_iota, {0, 0}, "iota_dimension"},
    {"stablehlo.dynamic_iota", lower_iota, {1, 1}, "iota_dimension"},
    {"stablehlo.get_dimension_size", lower_dimension_size, {1, 1}, "dimension"},
    {"stablehlo.broadcast", lower_broadcast, {1, 1}, "broadcast_sizes"},
    {"stablehlo.broadcast_in_dim", lower_broadcast_in_dim, {1, 1}, "broadcast_dimensions"},
    {"stablehlo.dynamic_broadcast_in_dim",
     lower_broadcast_in_dim,
     {2, 2},
     "broadcast_dimensions " EXPANSION_HINTS},
    {"stablehlo.reshape", lower_reshape, {1, 1}},
    {"stablehlo.dynamic_reshape", lower_reshape, {2, 2}},
    {"stablehlo.transpose", lower_transpose, {1, 1}, "permutation"},
    {"stablehlo.reverse", lower_reverse, {1, 1}, "dimensions"},
    {"stablehlo.concatenate", lower_concatenate, ONE_OR_MORE, "dimension"},
    {"mhlo.copy", hlo_lower_identity, {1, 1}, "cross_program_prefetch_index"},
    {0},
};

const source_family stablehlo_shapes = {"Constants and shapes", ops};
