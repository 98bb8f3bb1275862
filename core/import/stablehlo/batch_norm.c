// batch_norm.c: batch normalization and its gradient, as the small ops that the specification
// defines them by, which fusion then joins. Elements narrower than f32 are computed as f32.
#include "core/import/stablehlo/hlo.h"

typedef struct {
  lowering *l;
  ir_values operands; // Widened.
  size_t feature;
  syms shape;
  int_span batch_dims;
  ir_value *epsilon, *count; // Scalars; the second is how many elements a feature has.
} batch;

// Each operand is a scalar, has one element for each feature, or has the whole shape.
static ir_value *apply(const batch *b, ir_op_kind kind, ir_values operands) {
  lowering *l = b->l;
  bool is_whole = false;
  for (size_t i = 0; i < operands.count; i++) is_whole |= ir_rank(operands.at[i]) > 1;
  syms shape = is_whole ? b->shape : SPAN_PART(b->shape, b->feature, 1);
  ir_maps maps = {0};
  for (size_t i = 0; i < operands.count; i++) {
    size_t rank = ir_rank(operands.at[i]);
    int_span dims = dims_from(l->scratch, is_whole && rank == 1 ? b->feature : 0, rank);
    VEC_PUSH(l->scratch, maps, ir_map_projection(l->ctx, shape.count, dims));
  }
  VEC_PUSH(l->scratch, maps, ir_map_identity(l->ctx, shape.count));
  const ir_type *element = b->epsilon->type;
  open_nest nest =
      nest_begin(l->rw, operands, VALUES(tensor_empty(l->rw, shape, element)), maps, 0);
  ir_values args = SPAN_PART(nest.args, 0, operands.count);
  return nest_end(l->rw, nest, rewriter_build_value(l->rw, kind, element, args));
}

static ir_value *sum(const batch *b, ir_value *x) {
  rewriter *rw = b->l->rw;
  ir_value *zero = arith_float(rw, x->type->element, 0);
  open_nest nest = nest_reduction(rw, VALUES(x), VALUES(zero), b->batch_dims);
  return nest_end(rw, nest, arith_binary(rw, IR_ARITH_ADDF, nest.args.at[1], nest.args.at[0]));
}

static ir_value *average(const batch *b, ir_value *total) {
  return apply(b, IR_ARITH_DIVF, VALUES(total, b->count));
}

// `whole_operand` is the other operand with the shape of the first, or else 0.
static kiln_status read_batch(lowering *l, size_t whole_operand, batch *b) {
  ir_value *x = l->operands.at[0];
  *b = (batch){l, .feature = hlo_dim(l, "feature_index", ir_rank(x))};
  double epsilon = source_float(l, "epsilon", (double)SOURCE_NEEDED);
  source_same_elements(l, l->operands);
  b->shape = hlo_common_shape(l, VALUES(x, l->operands.at[whole_operand]));
  SOURCE_REQUIRE(l, ir_holds_floats(x->type), "needs floats");
  const ir_type *wide = working_type(l->ctx, x->type);
  for (size_t i = 0; i < l->operands.count; i++) {
    const ir_type *type = l->operands.at[i]->type;
    SOURCE_REQUIRE(l,
                   i == 0 || i == whole_operand ||
                       ir_shapes_compatible(type->shape, SPAN_PART(x->type->shape, b->feature, 1)),
                   "needs one element for each feature as operand %zu, not %s", i,
                   text_of_type(l->ctx, type));
    VEC_PUSH(l->scratch, b->operands, build_with_element(l->rw, l->operands.at[i], wide, false));
  }
  b->batch_dims = dims_except(l->scratch, b->shape.count, INTS((int64_t)b->feature));
  const sym *count = build_product(l->rw, syms_at(l->scratch, b->shape, b->batch_dims));
  b->count = build_size_as(l->rw, count, wide);
  b->epsilon = arith_float(l->rw, wide, epsilon);
  return KILN_OK;
}

static kiln_status set_results(lowering *l, ir_values results) {
  for (size_t i = 0; i < results.count; i++)
    l->results.at[i] =
        build_with_element(l->rw, results.at[i], l->operands.at[0]->type->element, false);
  return KILN_OK;
}

static ir_value *deviation(const batch *b, ir_value *variance) {
  return apply(b, IR_MATH_SQRT, VALUES(apply(b, IR_ARITH_ADDF, VALUES(variance, b->epsilon))));
}

static ir_value *normalize(const batch *b, ir_value *centred, ir_value *variance) {
  ir_value *normal = apply(b, IR_ARITH_DIVF, VALUES(centred, deviation(b, variance)));
  ir_value *scaled = apply(b, IR_ARITH_MULF, VALUES(normal, b->operands.at[1]));
  return apply(b, IR_ARITH_ADDF, VALUES(scaled, b->operands.at[2]));
}

// Of `operand, scale, offset, mean, variance`.
static kiln_status lower_inference(lowering *l) {
  batch b;
  TRY(read_batch(l, 0, &b));
  ir_value *centred = apply(&b, IR_ARITH_SUBF, VALUES(b.operands.at[0], b.operands.at[3]));
  return set_results(l, VALUES(normalize(&b, centred, b.operands.at[4])));
}

// Of `operand, scale, offset`.
static kiln_status lower_training(lowering *l) {
  batch b;
  TRY(read_batch(l, 0, &b));
  ir_value *mean = average(&b, sum(&b, b.operands.at[0]));
  ir_value *centred = apply(&b, IR_ARITH_SUBF, VALUES(b.operands.at[0], mean));
  ir_value *variance = average(&b, sum(&b, apply(&b, IR_ARITH_MULF, VALUES(centred, centred))));
  return set_results(l, VALUES(normalize(&b, centred, variance), mean, variance));
}

// Of `operand, scale, mean, variance, grad_output`.
static kiln_status lower_gradient(lowering *l) {
  batch b;
  TRY(read_batch(l, 4, &b));
  ir_value *grad = b.operands.at[4], *spread = deviation(&b, b.operands.at[3]);
  ir_value *centred = apply(&b, IR_ARITH_SUBF, VALUES(b.operands.at[0], b.operands.at[2]));
  ir_value *normal = apply(&b, IR_ARITH_DIVF, VALUES(centred, spread));
  ir_value *grad_offset = sum(&b, grad);
  ir_value *grad_scale = sum(&b, apply(&b, IR_ARITH_MULF, VALUES(grad, normal)));
  ir_value *rest = apply(&b, IR_ARITH_SUBF, VALUES(grad, average(&b, grad_offset)));
  ir_value *along = apply(&b, IR_ARITH_MULF, VALUES(normal, average(&b, grad_scale)));
  rest = apply(&b, IR_ARITH_SUBF, VALUES(rest, along));
  ir_value *gain = apply(&b, IR_ARITH_DIVF, VALUES(b.operands.at[1], spread));
  return set_results(l,
                     VALUES(apply(&b, IR_ARITH_MULF, VALUES(rest, gain)), grad_scale, grad_offset));
}

#define ATTRIBUTES "epsilon feature_index"

static const source_op ops[] = {
    {"stablehlo.batch_norm_inference", lower_inference, {5, 5}, ATTRIBUTES},
    {"stablehlo.batch_norm_training", lower_training, {3, 3}, ATTRIBUTES, .results = {3, 3}},
    {"stablehlo.batch_norm_grad", lower_gradient, {5, 5}, ATTRIBUTES, .results = {3, 3}},
    {0},
};

const source_family stablehlo_batch_norm = {"Batch normalization", ops};
