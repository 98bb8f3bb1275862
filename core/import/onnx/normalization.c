// normalization.c: the ops that normalize by statistics of their input. A variance is the mean of
// the squared deviations, and statistics have at least the precision of f32.
#include "core/import/onnx/onnx.h"

#define DEFAULT_EPSILON 1e-5
enum { DATA_TYPE_F64 = 11 };

static const ir_type *statistics_type(lowering *l, const ir_value *x) {
  return source_int(l, "stash_type", 1) == DATA_TYPE_F64 ? ir_type_float(l->ctx, DTYPE_F64)
                                                         : working_type(l->ctx, x->type);
}

// Of a formula whose first value is the input. The result lacks `dims`.
static ir_value *mean_of(lowering *l, int_span dims, formula f) {
  const ir_type *type = statistics_type(l, f.values.at[0]);
  ir_value *total = onnx_fold(l, FOLD_SUM, dims, type, f);
  ir_value *count = onnx_count(l, f.values.at[0], dims, type);
  return ONNX_MAP(l, type, "total / count", total, count);
}

typedef struct {
  ir_value *mean, *variance;
} moments;

static moments moments_of(lowering *l, ir_value *x, int_span dims) {
  ir_value *mean = mean_of(l, dims, FORMULA_OF("x", x)), *centre = onnx_keep_dims(l, mean, dims);
  return (moments){mean, mean_of(l, dims, FORMULA_OF("square(x - centre)", x, centre))};
}

// The reciprocal of the deviation, with extent 1 at `dims`.
static ir_value *factor_of(lowering *l, ir_value *variance, int_span dims) {
  ir_value *epsilon = onnx_float(l, "epsilon", DEFAULT_EPSILON);
  const ir_type *type = statistics_type(l, l->operands.at[0]);
  return onnx_keep_dims(l, ONNX_MAP(l, type, "rsqrt(variance + epsilon)", variance, epsilon), dims);
}

static ir_value *normalize(lowering *l, ir_value *x, ir_value *mean, ir_value *factor,
                           ir_value *scale, ir_value *bias) {
  const char *text = bias ? "(x - mean) * factor * scale + bias" : "(x - mean) * factor * scale";
  return ONNX_MAP(l, x->type->element, text, x, mean, factor, scale, bias);
}

// Over the last dimensions

static int_span trailing_dims(lowering *l) {
  size_t rank = ir_rank(onnx_operand(l, 0, ONNX_FLOATS, RANK_FROM(1)));
  size_t axis = source_axis(l, source_int(l, "axis", -1), rank);
  return dims_from(l->scratch, axis, rank - axis);
}

// A scale or a bias that broadcasts to the input; NULL if it is absent.
static ir_value *trailing_weights(lowering *l, size_t operand) {
  ir_value *weights = onnx_operand(l, operand, ONNX_FLOATS, ANY_RANK);
  return weights ? source_stretch(l, weights, sym_shape(l->ctx, l->operands.at[0])) : NULL;
}

// A result that holds statistics, or NULL if the op lacks it.
static ir_value *as_result(lowering *l, size_t result, ir_value *statistics) {
  if (!onnx_wants(l, result) || !ir_holds_floats(l->types.at[result])) return NULL;
  return onnx_convert(l, statistics, l->types.at[result]->element);
}

static kiln_status lower_layer_normalization(lowering *l) {
  int_span dims = trailing_dims(l);
  ir_value *x = l->operands.at[0], *scale = trailing_weights(l, 1), *bias = trailing_weights(l, 2);
  SOURCE_CHECK(l);
  moments m = moments_of(l, x, dims);
  ir_value *mean = onnx_keep_dims(l, m.mean, dims), *factor = factor_of(l, m.variance, dims);
  ir_value *y = normalize(l, x, mean, factor, scale, bias);
  return onnx_return(l, VALUES(y, as_result(l, 1, mean), as_result(l, 2, factor)));
}

static kiln_status lower_rms_normalization(lowering *l) {
  int_span dims = trailing_dims(l);
  ir_value *x = l->operands.at[0], *scale = trailing_weights(l, 1);
  SOURCE_CHECK(l);
  ir_value *factor = factor_of(l, mean_of(l, dims, FORMULA_OF("x * x", x)), dims);
  return onnx_return(
      l, VALUES(ONNX_MAP(l, scale->type->element, "x * factor * scale", x, factor, scale)));
}

// By channel

// An operand with the given shape, as `dims` of a tensor of this rank.
static ir_value *placed_weights(lowering *l, size_t operand, syms shape, int_span dims) {
  ir_value *weights = onnx_operand(l, operand, ONNX_FLOATS, ANY_RANK);
  syms needed = syms_at(l->scratch, shape, dims);
  onnx_require_shape(l, weights, SYMS(build_product(l->rw, needed)),
                     arena_format(l->scratch, "operand %zu", operand));
  return l->failed ? NULL : onnx_place(l, build_reshape(l->rw, weights, needed), dims, shape.count);
}

// Normalizes `x` along its dimensions from the third on. The weights run along `channels`.
static ir_value *normalize_groups(lowering *l, ir_value *x, int_span channels) {
  syms shape = sym_shape(l->ctx, x);
  int_span dims = dims_from(l->scratch, 2, shape.count - 2);
  ir_value *scale = placed_weights(l, 1, shape, channels),
           *bias = placed_weights(l, 2, shape, channels);
  moments m = moments_of(l, x, dims);
  ir_value *mean = onnx_keep_dims(l, m.mean, dims);
  return normalize(l, x, mean, factor_of(l, m.variance, dims), scale, bias);
}

static kiln_status lower_instance_normalization(lowering *l) {
  ir_value *x = onnx_operand(l, 0, ONNX_FLOATS, RANK_FROM(2));
  SOURCE_CHECK(l);
  return onnx_return(l, VALUES(normalize_groups(l, x, INTS(1))));
}

// Opset 18 has a scale and a bias for each group, and opset 21 for each channel.
static kiln_status lower_group_normalization(lowering *l) {
  ir_value *x = onnx_operand(l, 0, ONNX_FLOATS, RANK_FROM(2));
  int64_t groups = source_int(l, "num_groups", SOURCE_NEEDED);
  int_span channels = onnx_opset(l) < 21 ? INTS(1) : INTS(1, 2);
  SOURCE_REQUIRE(l, groups > 0, "needs at least one group");
  syms own = sym_shape(l->ctx, x);
  syms shape = SYMS(own.at[0], sym_int(l->ctx, groups),
                    onnx_exact_quotient(l, own.at[1], groups, "channels"));
  VEC_APPEND(l->scratch, shape, SPAN_PART(own, 2, own.count - 2));
  SOURCE_CHECK(l);
  int_span splits = VEC_NEW(l->scratch, int_span, own.count);
  for (size_t dim = 0; dim < own.count; dim++) splits.at[dim] = dim == 1 ? 2 : 1;
  ir_value *y = normalize_groups(l, tensor_expand_shape(l->rw, x, splits, shape), channels);
  SOURCE_CHECK(l);
  return onnx_return(l, VALUES(tensor_collapse_shape(l->rw, y, splits)));
}

static ir_value *running(lowering *l, size_t operand, ir_value *current) {
  ir_value *old = l->operands.at[operand], *momentum = onnx_float(l, "momentum", 0.9);
  return ONNX_MAP(l, old->type->element, "old * momentum + current * (1 - momentum)", old, current,
                  momentum);
}

// Without `spatial`, which only opset 7 has, each position has statistics of its own.
static kiln_status lower_batch_normalization(lowering *l) {
  ir_value *x = onnx_operand(l, 0, ONNX_FLOATS, RANK_FROM(2));
  bool trains = source_int(l, "training_mode", 0);
  SOURCE_REQUIRE(l, trains || !(onnx_wants(l, 1) || onnx_wants(l, 2)),
                 "with more than one result needs 'training_mode'");
  syms shape = sym_shape(l->ctx, x);
  int_span channels = dims_from(l->scratch, 1, source_int(l, "spatial", 1) ? 1 : shape.count - 1);
  int_span dims = dims_except(l->scratch, shape.count, channels);
  for (size_t i = 1; i < l->operands.count; i++)
    onnx_require_shape(l, onnx_operand(l, i, ONNX_FLOATS, ANY_RANK),
                       syms_at(l->scratch, shape, channels),
                       arena_format(l->scratch, "operand %zu", i));
  SOURCE_CHECK(l);
  moments m = trains ? moments_of(l, x, dims) : (moments){l->operands.at[3], l->operands.at[4]};
  ir_values placed = VALUES(m.mean, l->operands.at[1], l->operands.at[2]);
  for (size_t i = 0; i < placed.count; i++) placed.at[i] = onnx_keep_dims(l, placed.at[i], dims);
  ir_value *y =
      normalize(l, x, placed.at[0], factor_of(l, m.variance, dims), placed.at[1], placed.at[2]);
  if (!trains) return onnx_return(l, VALUES(y));
  ir_value *mean = running(l, 3, m.mean);
  return onnx_return(l, VALUES(y, mean, running(l, 4, m.variance)));
}

// Without weights

static kiln_status lower_mean_variance_normalization(lowering *l) {
  ir_value *x = onnx_operand(l, 0, ONNX_FLOATS, ANY_RANK);
  int_span dims = source_axes(l, ir_op_attr(l->op, "axes") ? source_ints(l, "axes") : INTS(0, 2, 3),
                              ir_rank(x));
  SOURCE_CHECK(l);
  moments m = moments_of(l, x, dims);
  ir_value *mean = onnx_keep_dims(l, m.mean, dims), *variance = onnx_keep_dims(l, m.variance, dims);
  ir_value *epsilon = onnx_float(l, "epsilon", 1e-9);
  return onnx_return(l,
                     VALUES(ONNX_MAP(l, x->type->element, "(x - mean) / (sqrt(variance) + epsilon)",
                                     x, mean, variance, epsilon)));
}

// A line of zeros stays one.
static kiln_status lower_lp_normalization(lowering *l) {
  ir_value *x = onnx_operand(l, 0, ONNX_FLOATS, RANK_FROM(1));
  int_span dims = source_axes(l, INTS(source_int(l, "axis", -1)), ir_rank(x));
  int64_t p = source_int(l, "p", 2);
  SOURCE_REQUIRE(l, p == 1 || p == 2, "needs a 'p' of 1 or 2");
  const ir_type *type = working_type(l->ctx, x->type);
  ir_value *norm = onnx_fold(l, FOLD_SUM, dims, type, FORMULA_OF(p == 1 ? "abs(x)" : "x * x", x));
  norm = onnx_keep_dims(l, p == 1 ? norm : ONNX_MAP(l, type, "sqrt(norm)", norm), dims);
  return onnx_return(l, VALUES(ONNX_MAP(l, x->type->element, "norm == 0 ? 0 : x / norm", x, norm)));
}

static const source_op ops[] = {
    {"onnx.BatchNormalization",
     lower_batch_normalization,
     {5, 5},
     "epsilon momentum spatial training_mode",
     .results = {1, 3},
     .limits = "training before opset 14"},
    {"onnx.GroupNormalization", lower_group_normalization, {3, 3}, "epsilon num_groups stash_type"},
    {"onnx.InstanceNormalization", lower_instance_normalization, {3, 3}, "epsilon"},
    {"onnx.LayerNormalization",
     lower_layer_normalization,
     {2, 3},
     "axis epsilon stash_type",
     .results = {1, 3}},
    {"onnx.LpNormalization", lower_lp_normalization, {1, 1}, "axis p"},
    {"onnx.MeanVarianceNormalization", lower_mean_variance_normalization, {1, 1}, "axes epsilon"},
    {"onnx.RMSNormalization", lower_rms_normalization, {2, 2}, "axis epsilon stash_type"},
    {0},
};

const source_family onnx_normalizations = {"Normalizations", ops};
