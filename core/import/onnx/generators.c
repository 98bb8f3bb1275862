// generators.c: the ops that make tensors from attributes, sizes and positions.
#include "core/import/onnx/onnx.h"

static kiln_status lower_constant(lowering *l) {
  const ir_type *f32 = ir_type_float(l->ctx, DTYPE_F32);
  ir_value *value;
  if (ir_op_attr(l->op, "value_int")) {
    value = build_integers(l->rw, (int_span){0}, INTS(source_int(l, "value_int", 0)));
  } else if (ir_op_attr(l->op, "value_ints")) {
    int_span numbers = source_ints(l, "value_ints");
    value = build_integers(l->rw, INTS((int64_t)numbers.count), numbers);
  } else if (ir_op_attr(l->op, "value_float")) {
    value = build_from_elements(l->rw, single_element_type(l->ctx, 0, f32),
                                VALUES(onnx_float(l, "value_float", 0)));
  } else if (ir_op_attr(l->op, "value_floats")) {
    ir_values numbers = onnx_floats(l, "value_floats", f32);
    value = build_from_elements(l->rw, ir_type_tensor(l->ctx, INTS((int64_t)numbers.count), f32),
                                numbers);
  } else {
    const ir_attr *dense = source_dense(l, "value");
    SOURCE_REQUIRE(l, dense, "needs the attribute 'value'");
    value = arith_constant(l->rw, dense);
  }
  return onnx_return(l, VALUES(value));
}

static kiln_status lower_none(lowering *l) { return onnx_return(l, (ir_values){0}); }

static kiln_status lower_constant_of_shape(lowering *l) {
  syms shape = onnx_settle(l, 0, onnx_shape(l, 0));
  const ir_attr *value = source_dense(l, "value");
  SOURCE_REQUIRE(l, !value || ir_shape_count(value->type->shape) == 1,
                 "needs one element as 'value'");
  ir_value *element = value ? arith_bits(l->rw, value->type->element, ir_dense_element(value, 0))
                            : arith_float(l->rw, ir_type_float(l->ctx, DTYPE_F32), 0);
  return onnx_return(l, VALUES(build_filled(l->rw, shape, element)));
}

static kiln_status return_sizes(lowering *l, syms sizes, int_span shape) {
  const ir_type *type = ir_type_tensor(l->ctx, shape, ir_type_int(l->ctx, 64));
  return onnx_return(l, VALUES(source_tensor_of_sizes(l, sizes, type)));
}

static int64_t clamped_dim(int64_t dim, int64_t rank) {
  return min_i64(max_i64(dim < 0 ? dim + rank : dim, 0), rank);
}

static kiln_status lower_shape(lowering *l) {
  syms shape = sym_shape(l->ctx, l->operands.at[0]);
  int64_t rank = (int64_t)shape.count, start = clamped_dim(source_int(l, "start", 0), rank);
  int64_t count = max_i64(clamped_dim(source_int(l, "end", rank), rank) - start, 0);
  return return_sizes(l, SPAN_PART(shape, start, (size_t)count), INTS(count));
}

static kiln_status lower_size(lowering *l) {
  return return_sizes(l, SYMS(build_product(l->rw, sym_shape(l->ctx, l->operands.at[0]))),
                      (int_span){0});
}

static const sym *float_range_count(lowering *l, ir_value *start, ir_value *delta) {
  ir_value *limit = onnx_scalar(l, 1, ONNX_FLOATS);
  if (l->failed) return sym_int(l->ctx, 0);
  limit = arith_convert(l->rw, limit, start->type, false);
  cf_assert(l->rw, FORMULA(l->rw, "delta != 0", delta), "'onnx.Range' has a step of 0");
  ir_value *count = FORMULA(l->rw, "ceil((limit - start) / delta)", start, limit, delta);
  count = arith_convert(l->rw, count, ir_type_index(l->ctx), false);
  return sym_build_max(l->rw, sym_of(l->ctx, count), sym_int(l->ctx, 0));
}

static const sym *integer_range_count(lowering *l) {
  const sym *start = onnx_size(l, 0, NULL), *limit = onnx_size(l, 1, NULL);
  return onnx_count_steps(l, start, limit, onnx_size(l, 2, NULL));
}

static kiln_status lower_range(lowering *l) {
  source_same_elements(l, l->operands);
  ir_value *start = onnx_scalar(l, 0, ONNX_NUMBERS), *delta = onnx_scalar(l, 2, ONNX_NUMBERS);
  SOURCE_CHECK(l);
  const ir_type *element = start->type, *type = working_type(l->ctx, element);
  start = arith_convert(l->rw, start, type, false);
  delta = arith_convert(l->rw, delta, type, false);
  const sym *count =
      ir_holds_floats(start->type) ? float_range_count(l, start, delta) : integer_range_count(l);
  syms shape = onnx_settle(l, 0, SYMS(count));
  SOURCE_CHECK(l);
  open_nest nest = nest_elementwise(l->rw, (ir_values){0}, shape, element);
  ir_value *i = arith_convert(l->rw, linalg_index(l->rw, 0), type, false);
  ir_value *x = FORMULA(l->rw, "start + i * delta", start, i, delta);
  return onnx_return(l, VALUES(nest_end(l->rw, nest, arith_convert(l->rw, x, element, false))));
}

// How far the current element of a nest lies above the main diagonal of its last two dimensions.
static ir_value *diagonal_of(rewriter *rw, size_t rank) {
  ir_value *row = linalg_index(rw, rank - 2), *column = linalg_index(rw, rank - 1);
  return FORMULA(rw, "column - row", column, row);
}

static kiln_status lower_eye_like(lowering *l) {
  ir_value *like = onnx_operand(l, 0, ONNX_ANY, RANK(2));
  const ir_type *element = onnx_result_element(l, "dtype", ONNX_ANY);
  ir_value *k = arith_index(l->rw, source_int(l, "k", 0));
  SOURCE_CHECK(l);
  open_nest nest = nest_elementwise(l->rw, (ir_values){0}, sym_shape(l->ctx, like), element);
  ir_value *is_on = arith_cmpi(l->rw, CMPI_EQ, diagonal_of(l->rw, 2), k);
  return onnx_return(l, VALUES(nest_end(l->rw, nest, arith_convert(l->rw, is_on, element, true))));
}

static kiln_status lower_trilu(lowering *l) {
  ir_value *input = onnx_operand(l, 0, ONNX_ANY, RANK_FROM(2));
  ir_value *k = sym_build(l->rw, onnx_size(l, 1, sym_int(l->ctx, 0)));
  const char *kept = source_int(l, "upper", 1) ? "diagonal >= k ? x : 0" : "diagonal <= k ? x : 0";
  open_nest nest;
  TRY(onnx_nest(l, VALUES(input), input->type->element, &nest));
  ir_value *x = nest.args.at[0], *diagonal = diagonal_of(l->rw, ir_rank(input));
  return onnx_return(l, VALUES(nest_end(l->rw, nest, FORMULA(l->rw, kept, x, diagonal, k))));
}

static const sym *one_hot_depth(lowering *l) {
  if (!ir_holds_floats(l->operands.at[1]->type)) return onnx_size(l, 1, NULL);
  ir_value *depth = onnx_scalar(l, 1, ONNX_FLOATS);
  uint64_t bits;
  if (!depth) return sym_int(l->ctx, 0);
  double known =
      arith_constant_bits(depth, &bits) ? scalar_to_float(depth->type->scalar, bits) : -1;
  if (known >= 0 && known <= INT32_MAX) return sym_int(l->ctx, (int64_t)known);
  return sym_of(l->ctx, arith_convert(l->rw, depth, ir_type_index(l->ctx), false));
}

// An index that is out of range turns no element on.
static kiln_status lower_one_hot(lowering *l) {
  rewriter *rw = l->rw;
  ir_value *indices = onnx_operand(l, 0, ONNX_NUMBERS, ANY_RANK), *values = l->operands.at[2];
  size_t rank = ir_rank(indices) + 1, axis = source_axis(l, source_int(l, "axis", -1), rank);
  onnx_require_shape(l, values, SYMS(sym_int(l->ctx, 2)), "its values");
  indices = onnx_keep_dims(l, indices, INTS((int64_t)axis));
  SOURCE_CHECK(l);
  syms shape = sym_shape(l->ctx, indices);
  shape.at[axis] = one_hot_depth(l);
  shape = onnx_settle(l, 0, shape);
  SOURCE_CHECK(l);
  ir_value *off = tensor_extract(rw, values, VALUES(arith_index(rw, 0)));
  ir_value *on = tensor_extract(rw, values, VALUES(arith_index(rw, 1)));
  ir_value *depth = sym_build(rw, shape.at[axis]);
  open_nest nest = nest_elementwise(rw, VALUES(indices), shape, on->type);
  ir_value *hot = arith_convert(rw, nest.args.at[0], depth->type, source_unsigned(l, 0));
  ir_value *i = linalg_index(rw, axis);
  ir_value *element =
      FORMULA(rw, "(hot < 0 ? hot + depth : hot) == i ? on : off", hot, depth, i, on, off);
  return onnx_return(l, VALUES(nest_end(rw, nest, element)));
}

// The matrix of each batch, applied to the places of a grid from -1 to 1, with x first.
static kiln_status lower_affine_grid(lowering *l) {
  rewriter *rw = l->rw;
  ir_value *theta = onnx_operand(l, 0, ONNX_FLOATS, RANK(3));
  const char *place =
      source_int(l, "align_corners", 0) ? "2 * i / max(n - 1, 1) - 1" : "(2 * i + 1) / n - 1";
  syms size = onnx_shape(l, 1), shape = SPAN_PART(size, 0, size.count > 0);
  SOURCE_REQUIRE(l, size.count == 4 || size.count == 5, "needs 4 or 5 sizes, not %zu", size.count);
  int64_t dims = (int64_t)size.count - 2;
  VEC_APPEND(l->scratch, shape, SPAN_PART(size, 2, (size_t)dims));
  VEC_PUSH(l->scratch, shape, sym_int(l->ctx, dims));
  shape = onnx_settle(l, 0, shape);
  onnx_require_shape(l, theta, SYMS(shape.at[0], sym_int(l->ctx, dims), sym_int(l->ctx, dims + 1)),
                     "its matrices");
  SOURCE_CHECK(l);

  const ir_type *real = working_type(l->ctx, theta->type);
  ir_values columns = VEC_NEW(l->scratch, ir_values, (size_t)dims + 1);
  for (size_t k = 0; k < columns.count; k++)
    columns.at[k] = onnx_place(l, onnx_take(l, theta, 2, sym_int(l->ctx, (int64_t)k)),
                               INTS(0, dims + 1), shape.count);
  open_nest nest = nest_elementwise(rw, columns, shape, theta->type->element);
  ir_value *sum = arith_convert(rw, nest.args.at[dims], real, false);
  for (int64_t k = 0; k < dims; k++) {
    ir_value *i = arith_convert(rw, linalg_index(rw, (size_t)(dims - k)), real, false);
    ir_value *n = build_size_as(rw, shape.at[dims - k], real);
    ir_value *x = FORMULA(rw, place, i, n),
             *weight = arith_convert(rw, nest.args.at[k], real, false);
    sum = FORMULA(rw, "sum + weight * x", sum, weight, x);
  }
  return onnx_return(
      l, VALUES(nest_end(rw, nest, arith_convert(rw, sum, theta->type->element, false))));
}

static const source_op ops[] = {
    {"onnx.AffineGrid", lower_affine_grid, {2, 2}, "align_corners"},
    {"onnx.Constant",
     lower_constant,
     {0, 0},
     "value value_int value_ints value_float value_floats"},
    {"onnx.ConstantOfShape", lower_constant_of_shape, {1, 1}, "value"},
    {"onnx.EyeLike", lower_eye_like, {1, 1}, "dtype k"},
    {"onnx.OneHot", lower_one_hot, {3, 3}, "axis"},
    {"onnx.Range", lower_range, {3, 3}, "stash_type"},
    {"onnx.Shape", lower_shape, {1, 1}, "start end"},
    {"onnx.Size", lower_size, {1, 1}},
    {"onnx.Trilu", lower_trilu, {1, 2}, "upper"},
    {"torch.constant.none", lower_none, .results = {0, 1}},
    {"torch.vtensor.literal", lower_constant, {0, 0}, "value"},
    {0},
};

const source_family onnx_generators = {"Constants and generators", ops};
