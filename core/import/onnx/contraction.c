// contraction.c: ONNX's matrix products. Half floats are summed in f32, as ONNX Runtime does.
#include "core/import/builders/matrices.h"
#include "core/import/onnx/quantized.h"
#include "core/import/source/products.h"

// Batch dimensions have negative labels, as those under an einsum's ellipsis do.
enum { ROWS, COLUMNS, DEPTH };

static syms batch_shape(lowering *l, factor f) {
  syms shape = {0};
  for (size_t dim = 0; dim < f.labels.count; dim++)
    if (f.labels.at[dim] < 0) VEC_PUSH(l->scratch, shape, sym_extent(l->ctx, f.value, dim));
  return shape;
}

static void broadcast_batches(lowering *l, factors list) {
  syms common = {0};
  for (size_t i = 0; i < list.count && !l->failed; i++)
    common = source_common_shape(l, common, batch_shape(l, list.at[i]));
  for (size_t i = 0; i < list.count && !l->failed; i++) {
    syms shape = sym_shape(l->ctx, list.at[i].value);
    for (size_t dim = 0; dim < shape.count; dim++) {
      int64_t label = list.at[i].labels.at[dim];
      if (label < 0) shape.at[dim] = common.at[(int64_t)common.count + label];
    }
    list.at[i].value = source_stretch(l, list.at[i].value, shape);
  }
}

static int_span batch_labels(arena *memory, size_t rank) {
  int_span labels = {0};
  for (int64_t label = 2 - (int64_t)rank; label < 0; label++) VEC_PUSH(memory, labels, label);
  return labels;
}

// As `numpy.matmul`: a vector lacks the rows or the columns, and so does the result.
static ir_value *matrix_product(lowering *l, factor a, factor b, const ir_type *accumulator) {
  source_size_is(l, sym_extent(l->ctx, b.value, ir_rank(b.value) - (ir_rank(b.value) > 1 ? 2 : 1)),
                 sym_extent(l->ctx, a.value, ir_rank(a.value) - 1),
                 "the rows of its second matrix");
  a.labels = batch_labels(l->scratch, ir_rank(a.value));
  b.labels = batch_labels(l->scratch, ir_rank(b.value));
  int_span result = VEC_COPY(l->scratch, a.labels.count > b.labels.count ? a.labels : b.labels);
  bool has_rows = ir_rank(a.value) > 1, has_columns = ir_rank(b.value) > 1;
  VEC_APPEND(l->scratch, a.labels, has_rows ? INTS(ROWS, DEPTH) : INTS(DEPTH));
  VEC_APPEND(l->scratch, b.labels, has_columns ? INTS(DEPTH, COLUMNS) : INTS(DEPTH));
  if (has_rows) VEC_PUSH(l->scratch, result, ROWS);
  if (has_columns) VEC_PUSH(l->scratch, result, COLUMNS);
  factors pair = FACTORS(a, b);
  broadcast_batches(l, pair);
  return l->failed ? NULL : build_einsum(l->rw, pair, result, accumulator);
}

static factor number_factor(lowering *l, size_t operand, count_range ranks) {
  return (factor){onnx_operand(l, operand, ONNX_NUMBERS, ranks), {0}, source_unsigned(l, operand)};
}

static kiln_status lower_matmul(lowering *l) {
  factor a = number_factor(l, 0, RANK_FROM(1)), b = number_factor(l, 1, RANK_FROM(1));
  source_same_elements(l, l->operands);
  SOURCE_CHECK(l);
  ir_value *sums = matrix_product(l, a, b, working_type(l->ctx, a.value->type));
  return onnx_return(l, VALUES(onnx_convert(l, sums, a.value->type->element)));
}

// 1 gives NULL.
static ir_value *coefficient(lowering *l, const char *name, const ir_type *type) {
  double value = source_float(l, name, 1);
  if (value == 1) return NULL;
  if (ir_holds_floats(type)) return arith_float(l->rw, type, value);
  if (value > INT32_MIN && value < INT32_MAX && value == (double)(int64_t)value)
    return arith_int(l->rw, type, (int64_t)value);
  (void)source_error(l, "on integers is supported only with a whole '%s'", name);
  return NULL;
}

static kiln_status lower_gemm(lowering *l) {
  factors pair = FACTORS(number_factor(l, 0, RANK(2)), number_factor(l, 1, RANK(2)));
  bool flips_a = source_int(l, "transA", 0), flips_b = source_int(l, "transB", 0);
  pair.at[0].labels = flips_a ? INTS(DEPTH, ROWS) : INTS(ROWS, DEPTH);
  pair.at[1].labels = flips_b ? INTS(COLUMNS, DEPTH) : INTS(DEPTH, COLUMNS);
  source_same_elements(l, l->operands);
  SOURCE_CHECK(l);
  source_extent_is(l, 1, flips_b, sym_extent(l->ctx, pair.at[0].value, !flips_a));
  const ir_type *element = pair.at[0].value->type->element,
                *working = working_type(l->ctx, element);
  ir_value *alpha = coefficient(l, "alpha", working), *beta = coefficient(l, "beta", working);
  SOURCE_CHECK(l);

  ir_value *x = build_einsum(l->rw, pair, INTS(ROWS, COLUMNS), working);
  ir_value *c = source_float(l, "beta", 1) != 0 ? source_operand(l, 2) : NULL;
  if (!alpha && !c) return onnx_return(l, VALUES(onnx_convert(l, x, element)));
  if (c) c = source_stretch(l, c, sym_shape(l->ctx, x));
  const char *text = arena_format(l->scratch, "%sx%s", alpha ? "alpha * " : "",
                                  !c     ? ""
                                  : beta ? " + beta * c"
                                         : " + c");
  return onnx_return(l, VALUES(ONNX_MAP(l, element, text, x, c, alpha, beta)));
}

static kiln_status lower_einsum(lowering *l) {
  int_span result = {0};
  factors list = source_equation(l, "equation", &result);
  source_same_elements(l, l->operands);
  broadcast_batches(l, list);
  return source_einsum(l, list, result);
}

// A list has an entry for each row of the first matrix, or for each column of the second.
static ir_value *matrix_parameter(lowering *l, size_t operand, unsigned holds, size_t rank,
                                  bool by_rows) {
  return onnx_parameter(l, operand, holds, rank - (by_rows && rank > 1 ? 2 : 1), rank);
}

static factor centered_matrix(lowering *l, size_t operand, size_t zero_point, bool by_rows) {
  size_t rank = ir_rank(onnx_operand(l, operand, ONNX_INTEGERS, RANK_FROM(1)));
  return onnx_centered(l, operand, matrix_parameter(l, zero_point, ONNX_INTEGERS, rank, by_rows));
}

static kiln_status lower_matmul_integer(lowering *l) {
  factor a = centered_matrix(l, 0, 2, true), b = centered_matrix(l, 1, 3, false);
  SOURCE_CHECK(l);
  return onnx_return(l, VALUES(matrix_product(l, a, b, ir_type_int(l->ctx, 32))));
}

static kiln_status lower_qlinear_matmul(lowering *l) {
  factor a = centered_matrix(l, 0, 2, true), b = centered_matrix(l, 3, 5, false);
  SOURCE_CHECK(l);
  ir_value *sums = matrix_product(l, a, b, ir_type_int(l->ctx, 32));
  SOURCE_CHECK(l);
  size_t rank = ir_rank(sums) ? ir_rank(sums) : 1;
  bool has_columns = ir_rank(b.value) > 1;
  ir_value *a_scale = matrix_parameter(l, 1, ONNX_FLOATS, rank, has_columns);
  ir_value *b_scale = matrix_parameter(l, 4, ONNX_FLOATS, rank, false);
  ir_value *scale = matrix_parameter(l, 6, ONNX_FLOATS, rank, has_columns);
  ir_value *zero_point = matrix_parameter(l, 7, ONNX_INTEGERS, rank, has_columns);
  SOURCE_CHECK(l);
  return onnx_return(l, VALUES(onnx_requantize(l, sums, a_scale, b_scale, scale, zero_point)));
}

static kiln_status lower_det(lowering *l) {
  ir_value *x = onnx_operand(l, 0, ONNX_FLOATS, RANK_FROM(2));
  source_square(l, 0);
  SOURCE_CHECK(l);
  ir_value *determinants =
      build_determinant(l->rw, onnx_convert(l, x, working_type(l->ctx, x->type)));
  return onnx_return(l, VALUES(onnx_convert(l, determinants, x->type->element)));
}

static const source_op ops[] = {
    {"onnx.Det", lower_det, {1, 1}},
    {"onnx.Einsum", lower_einsum, ONE_OR_MORE, "equation"},
    {"onnx.Gemm",
     lower_gemm,
     {2, 3},
     "alpha beta broadcast transA transB",
     .limits = "Integers with a fraction as `alpha` or `beta`"},
    {"onnx.MatMul", lower_matmul, {2, 2}},
    {"onnx.MatMulInteger", lower_matmul_integer, {2, 4}},
    {"onnx.QLinearMatMul", lower_qlinear_matmul, {8, 8}},
    {0},
};

const source_family onnx_contraction = {"Matrices", ops};
