// softmax.c: softmax and its kin, and the losses of a classifier. 16-bit floats compute in f32.
#include "core/import/onnx/onnx.h"

ir_value *onnx_softmax(lowering *l, ir_value *input, size_t axis) {
  ir_value *x = onnx_convert(l, input, working_type(l->ctx, input->type));
  ir_value *init = tensor_empty_like(l->rw, x, x->type->element);
  ir_op *softmax = rewriter_build(
      l->rw,
      &(ir_op_state){IR_LINALG_SOFTMAX, .operands = VALUES(tensor_cast(l->rw, x, init->type), init),
                     .types = TYPES(init->type),
                     .attrs = ATTRS({"dimension", ir_attr_i64(l->ctx, (int64_t)axis)})});
  return onnx_convert(l, ir_result(softmax), input->type->element);
}

static ir_value *log_softmax(lowering *l, ir_value *x, size_t axis) {
  const ir_type *type = working_type(l->ctx, x->type);
  int_span dims = INTS((int64_t)axis);
  ir_value *top = onnx_keep_dims(l, onnx_fold(l, FOLD_MAX, dims, type, FORMULA_OF("x", x)), dims);
  ir_value *total = onnx_fold(l, FOLD_SUM, dims, type, FORMULA_OF("exp(x - top)", x, top));
  ir_value *shift = onnx_keep_dims(l, ONNX_MAP(l, type, "log(total)", total), dims);
  return ONNX_MAP(l, x->type->element, "x - top - shift", x, top, shift);
}

static ir_value *hardmax(lowering *l, ir_value *x, size_t axis) {
  ir_value *best =
      onnx_keep_dims(l, onnx_arg_extreme(l, x, axis, (extreme_choice){0}), INTS((int64_t)axis));
  open_nest nest = nest_elementwise(l->rw, VALUES(best), sym_shape(l->ctx, x), x->type->element);
  ir_value *position = arith_convert(l->rw, linalg_index(l->rw, axis), best->type->element, false);
  ir_value *is_best = arith_cmpi(l->rw, CMPI_EQ, position, nest.args.at[0]);
  return nest_end(l->rw, nest, arith_convert(l->rw, is_best, x->type->element, true));
}

typedef struct {
  ir_value *(*build)(lowering *l, ir_value *x, size_t axis);
} along_axis;

// Before opset 13 a line is all dimensions from the axis on.
static kiln_status lower_along_axis(lowering *l) {
  ir_value *x = onnx_operand(l, 0, ONNX_FLOATS, RANK_FROM(1));
  syms shape = sym_shape(l->ctx, x);
  bool flattens = onnx_opset(l) < 13;
  size_t axis = source_axis(l, source_int(l, "axis", flattens ? 1 : -1), shape.count);
  SOURCE_CHECK(l);
  if (flattens) {
    syms lines = SPAN_PART(shape, 0, axis);
    VEC_PUSH(l->scratch, lines, build_product(l->rw, SPAN_PART(shape, axis, shape.count - axis)));
    x = build_reshape(l->rw, x, lines);
  }
  ir_value *y = ((const along_axis *)l->row)->build(l, x, axis);
  SOURCE_CHECK(l);
  return onnx_return(l, VALUES(build_reshape(l->rw, y, shape)));
}

// Losses

typedef struct {
  ir_value *classes; // In range, also where the target is ignored.
  ir_value *counts;  // Whether the target counts; NULL if all do.
} targets;

static targets read_targets(lowering *l, syms shape) {
  ir_value *target = onnx_operand(l, 1, ONNX_INTEGERS, ANY_RANK), *counts = NULL;
  onnx_require_shape(l, target,
                     syms_at(l->scratch, shape, dims_except(l->scratch, shape.count, INTS(1))),
                     "its targets");
  const ir_type *i64 = ir_type_int(l->ctx, 64);
  target = onnx_convert(l, target, i64);
  if (ir_op_attr(l->op, "ignore_index")) {
    ir_value *ignored = arith_int(l->rw, i64, source_int(l, "ignore_index", 0));
    counts = ONNX_MAP(l, ir_type_int(l->ctx, 1), "target != ignored", target, ignored);
    target = ONNX_MAP(l, i64, "counts ? target : 0", counts, target);
  }
  onnx_require_all_below(l, target, shape.at[1], "a target");
  return (targets){target, counts};
}

// The element of each target's class: of the scores, or of a list with one for each class.
static ir_value *of_class(lowering *l, ir_value *source, ir_value *classes) {
  rewriter *rw = l->rw;
  open_nest nest =
      nest_elementwise(rw, VALUES(classes), sym_shape(l->ctx, classes), source->type->element);
  ir_values others = nest_indices(rw, nest), indices = SPAN_PART(others, 0, ir_rank(source) > 1);
  VEC_PUSH(l->scratch, indices, arith_convert(rw, nest.args.at[0], ir_type_index(l->ctx), false));
  if (ir_rank(source) > 1) VEC_APPEND(l->scratch, indices, SPAN_PART(others, 1, others.count - 1));
  return nest_end(rw, nest, tensor_extract(rw, source, indices));
}

static ir_value *negative_log_likelihood(lowering *l, ir_value *scores) {
  enum { NONE, SUM, MEAN };
  int64_t reduction = source_choice(l, "reduction", "none sum mean", MEAN);
  syms shape = sym_shape(l->ctx, scores);
  ir_value *weights = source_operand(l, 2);
  source_same_elements(l, VALUES(scores, weights));
  onnx_require_shape(l, weights, SYMS(shape.at[1]), "its weights");
  targets t = read_targets(l, shape);
  if (l->failed) return NULL;

  const ir_type *element = scores->type->element, *type = working_type(l->ctx, element);
  ir_value *score = of_class(l, scores, t.classes), *counts = t.counts;
  ir_value *weight = weights ? of_class(l, weights, t.classes) : arith_float(l->rw, type, 1);
  formula losses = FORMULA_OF(counts ? "counts ? -score * weight : 0" : "-score * weight", score,
                              weight, counts);
  if (reduction == NONE) return onnx_map(l, element, losses);
  int_span all = dims_from(l->scratch, 0, ir_rank(score));
  ir_value *loss = onnx_fold(l, FOLD_SUM, all, type, losses);
  if (reduction == SUM) return onnx_convert(l, loss, element);
  ir_value *total =
      !counts && !weights
          ? onnx_count(l, score, all, type)
          : onnx_fold(l, FOLD_SUM, all, type,
                      FORMULA_OF(counts ? "counts ? weight : 0" : "weight", weight, counts));
  return ONNX_MAP(l, element, "loss / total", loss, total);
}

static kiln_status lower_likelihood_loss(lowering *l) {
  ir_value *scores = onnx_operand(l, 0, ONNX_FLOATS, RANK_FROM(2));
  SOURCE_CHECK(l);
  return onnx_return(l, VALUES(negative_log_likelihood(l, scores)));
}

static kiln_status lower_cross_entropy_loss(lowering *l) {
  ir_value *scores = onnx_operand(l, 0, ONNX_FLOATS, RANK_FROM(2));
  SOURCE_CHECK(l);
  scores = log_softmax(l, scores, 1);
  SOURCE_CHECK(l);
  return onnx_return(l, VALUES(negative_log_likelihood(l, scores), scores));
}

static const source_op ops[] = {
    {"onnx.Hardmax", lower_along_axis, {1, 1}, "axis", &(const along_axis){hardmax}},
    {"onnx.LogSoftmax", lower_along_axis, {1, 1}, "axis", &(const along_axis){log_softmax}},
    {"onnx.NegativeLogLikelihoodLoss", lower_likelihood_loss, {2, 3}, "ignore_index reduction"},
    {"onnx.Softmax", lower_along_axis, {1, 1}, "axis", &(const along_axis){onnx_softmax}},
    {"onnx.SoftmaxCrossEntropyLoss",
     lower_cross_entropy_loss,
     {2, 3},
     "ignore_index reduction",
     .results = {1, 2}},
    {0},
};

const source_family onnx_softmaxes = {"Softmaxes and losses", ops};
