// quantization.c: linear quantization to integers and back: by tensor, by axis or by block.
#include "core/import/onnx/onnx.h"

// Each element of `blocks` `block` times along `axis`, cut to `shape`.
static ir_value *repeat_blocks(lowering *l, ir_value *blocks, syms shape, size_t axis,
                               int64_t block) {
  syms own = VEC_COPY(l->scratch, shape);
  own.at[axis] = sym_ceildiv(l->ctx, shape.at[axis], block);
  onnx_require_shape(l, blocks, own, "its scale and zero point");
  if (l->failed) return NULL;
  syms spread = SPAN_PART(own, 0, axis + 1);
  VEC_PUSH(l->scratch, spread, sym_int(l->ctx, block));
  VEC_APPEND(l->scratch, spread, SPAN_PART(own, axis + 1, own.count - axis - 1));
  blocks = build_broadcast(l->rw, blocks, spread,
                           dims_except(l->scratch, spread.count, INTS((int64_t)axis + 1)));
  own.at[axis] = sym_scale(l->ctx, own.at[axis], block);
  return build_slice(l->rw, build_reshape(l->rw, blocks, own), slice_from_origin(l->ctx, shape));
}

// The scale or the zero point, so that it broadcasts to the input.
static ir_value *parameter(lowering *l, size_t operand) {
  ir_value *value = l->operands.at[operand];
  syms shape = sym_shape(l->ctx, l->operands.at[0]);
  if (ir_shape_count(value->type->shape) == 1) return build_reshape(l->rw, value, (syms){0});
  size_t axis = source_axis(l, source_int(l, "axis", 1), shape.count);
  int64_t block = source_int(l, "block_size", 0);
  if (block < 0) (void)source_error(l, "has a negative block size");
  if (l->failed) return NULL;
  if (block) return repeat_blocks(l, value, shape, axis, block);
  onnx_require_shape(l, value, SYMS(shape.at[axis]), "its scale and zero point");
  return onnx_place(l, value, INTS((int64_t)axis), shape.count);
}

// Over the input, the scale and the zero point, which is 0 if there is none.
static kiln_status begin(lowering *l, const ir_type *element, open_nest *nest) {
  onnx_operand(l, 1, ONNX_FLOATS, ANY_RANK);
  ir_values inputs = VALUES(l->operands.at[0], parameter(l, 1));
  if (source_operand(l, 2)) VEC_PUSH(l->scratch, inputs, parameter(l, 2));
  return onnx_nest(l, inputs, element, nest);
}

// Rounds half to even, and saturates. `zero` may be NULL.
static ir_value *quantize(rewriter *rw, ir_value *quotient, ir_value *zero, const ir_type *element,
                          bool is_unsigned) {
  dtype type = element->scalar;
  const ir_type *real = ir_type_float(
      rw->ctx, type.width > 16 || quotient->type->scalar.width > 32 ? DTYPE_F64 : DTYPE_F32);
  double count = (double)scalar_extreme(type, true, true) + 1, first = is_unsigned ? 0 : -count / 2;
  ir_value *x = arith_convert(rw, quotient, real, false), *least = arith_float(rw, real, first);
  ir_value *most = arith_float(rw, real, first + count - 1);
  x = arith_unary(rw, IR_MATH_ROUNDEVEN, x);
  if (zero) x = arith_binary(rw, IR_ARITH_ADDF, x, arith_convert(rw, zero, real, is_unsigned));
  return arith_convert(rw, FORMULA(rw, "min(max(x, least), most)", x, least, most), element,
                       is_unsigned);
}

static kiln_status lower_quantize(lowering *l) {
  const ir_type *element = onnx_result_element(l, "output_dtype", ONNX_INTEGERS);
  ir_value *input = onnx_operand(l, 0, ONNX_NUMBERS, ANY_RANK), *zero = source_operand(l, 2);
  SOURCE_REQUIRE(l, !zero || zero->type->element == element,
                 "must give the elements of its zero point");
  open_nest nest;
  TRY(begin(l, element, &nest));
  const ir_type *real = ir_holds_floats(input->type) && input->type->scalar.width > 32
                            ? input->type->element
                            : working_type(l->ctx, nest.args.at[1]->type);
  ir_value *x = arith_convert(l->rw, nest.args.at[0], real, source_unsigned(l, 0));
  x = arith_binary(l->rw, IR_ARITH_DIVF, x, arith_convert(l->rw, nest.args.at[1], real, false));
  x = quantize(l->rw, x, zero ? nest.args.at[2] : NULL, element, source_unsigned_result(l, 0));
  return onnx_return(l, VALUES(nest_end(l->rw, nest, x)));
}

static kiln_status lower_dequantize(lowering *l) {
  const ir_type *element = onnx_result_element(l, "output_dtype", ONNX_FLOATS),
                *real = working_type(l->ctx, element);
  source_same_elements(l,
                       VALUES(onnx_operand(l, 0, ONNX_INTEGERS, ANY_RANK), source_operand(l, 2)));
  open_nest nest;
  TRY(begin(l, element, &nest));
  ir_values reals = nest.args;
  for (size_t i = 0; i < reals.count; i++)
    reals.at[i] = arith_convert(l->rw, reals.at[i], real, source_unsigned(l, 0));
  const char *text = reals.count > 2 ? "(x - zero) * scale" : "x * scale";
  ir_value *y = formula_build(l->rw, (formula){text, "x scale zero", reals});
  return onnx_return(l, VALUES(nest_end(l->rw, nest, arith_convert(l->rw, y, element, false))));
}

// The range always includes 0, and an input of only zeros has the scale 1.
static kiln_status lower_dynamic_quantize(lowering *l) {
  ir_value *x = onnx_operand(l, 0, ONNX_FLOATS, ANY_RANK);
  SOURCE_CHECK(l);
  const ir_type *real = ir_type_float(l->ctx, DTYPE_F32), *byte = ir_type_int(l->ctx, 8);
  int_span all = dims_from(l->scratch, 0, ir_rank(x));
  x = onnx_convert(l, x, real);
  ir_value *low = onnx_fold(l, FOLD_MIN, all, real, FORMULA_OF("x", x));
  ir_value *high = onnx_fold(l, FOLD_MAX, all, real, FORMULA_OF("x", x));
  ir_value *span = ONNX_MAP(l, real, "max(high, 0) - min(low, 0)", low, high);
  ir_value *scale = ONNX_MAP(l, real, "span == 0 ? 1 : span / 255", span);
  formula shift = FORMULA_OF("roundeven(min(-min(low, 0) / scale, 255))", low, scale);
  ir_value *zero = onnx_map(l, byte, formula_unsigned_if(true, shift));
  open_nest nest;
  TRY(onnx_nest(l, VALUES(x, scale, zero), byte, &nest));
  ir_value *quotient = arith_binary(l->rw, IR_ARITH_DIVF, nest.args.at[0], nest.args.at[1]);
  ir_value *y = nest_end(l->rw, nest, quantize(l->rw, quotient, nest.args.at[2], byte, true));
  return onnx_return(l, VALUES(y, scale, zero));
}

static const source_op ops[] = {
    {"onnx.DequantizeLinear", lower_dequantize, {2, 3}, "axis block_size output_dtype"},
    {"onnx.DynamicQuantizeLinear", lower_dynamic_quantize, {1, 1}, .results = {3, 3}},
    {"onnx.QuantizeLinear", lower_quantize, {2, 3}, "axis block_size output_dtype saturate"},
    {0},
};

const source_family onnx_quantization = {"Quantization", ops};
