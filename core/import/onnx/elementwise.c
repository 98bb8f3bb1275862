// elementwise.c: arithmetic, comparisons, logic and casts, with numpy's broadcasting.
#include "core/import/onnx/onnx.h"

typedef struct {
  const char *formula; // Of `x` and `y`.
  unsigned holds;
  bool is_test; // Gives booleans.
} arithmetic;

static kiln_status finish(lowering *l, open_nest nest, ir_value *element) {
  l->results.at[0] = nest_end(l->rw, nest, element);
  return KILN_OK;
}

// Of operands that must all be there and have one element type.
static kiln_status begin_uniform(lowering *l, unsigned holds, bool is_test, open_nest *nest) {
  for (size_t i = 0; i < l->operands.count; i++)
    SOURCE_REQUIRE(l, onnx_operand(l, i, holds, ANY_RANK), "needs a tensor as operand %zu", i);
  source_same_elements(l, l->operands);
  const ir_type *element = is_test ? ir_type_int(l->ctx, 1) : l->operands.at[0]->type->element;
  return onnx_nest(l, l->operands, element, nest);
}

static ir_value *apply(lowering *l, const char *text, ir_values values) {
  return formula_build(l->rw, (formula){text, "x y z", values, source_unsigned(l, 0)});
}

// More than two operands are combined from the left.
static ir_value *combine(lowering *l, const char *text, ir_values args) {
  ir_value *x = args.at[0];
  for (size_t i = 1; i < args.count; i++) x = apply(l, text, VALUES(x, args.at[i]));
  return x;
}

static kiln_status lower_formula(lowering *l, arithmetic row) {
  open_nest nest = {0};
  TRY(begin_uniform(l, row.holds, row.is_test, &nest));
  return finish(l, nest, apply(l, row.formula, nest.args));
}

static kiln_status lower_arithmetic(lowering *l) {
  return lower_formula(l, *(const arithmetic *)l->row);
}

static kiln_status lower_variadic(lowering *l) {
  const arithmetic *row = l->row;
  open_nest nest;
  TRY(begin_uniform(l, row->holds, false, &nest));
  return finish(l, nest, combine(l, row->formula, nest.args));
}

static kiln_status lower_mean(lowering *l) {
  open_nest nest;
  TRY(begin_uniform(l, ONNX_FLOATS, false, &nest));
  ir_value *sum = combine(l, "x + y", nest.args);
  ir_value *count = arith_float(l->rw, sum->type, (double)nest.args.count);
  return finish(l, nest, FORMULA(l->rw, "sum / count", sum, count));
}

// Without `fmod`, the remainder, even a zero, has the sign of the divisor.
static kiln_status lower_mod(lowering *l) {
  bool truncates = source_int(l, "fmod", 0) || source_unsigned(l, 0);
  open_nest nest;
  TRY(begin_uniform(l, ONNX_NUMBERS, false, &nest));
  ir_value *rest = apply(l, "x % y", nest.args), *y = nest.args.at[1];
  if (truncates) return finish(l, nest, rest);
  rest = FORMULA(l->rw, "rest != 0 & (rest < 0) != (y < 0) ? rest + y : rest", rest, y);
  return finish(l, nest,
                ir_holds_floats(y->type) ? FORMULA(l->rw, "copysign(rest, y)", rest, y) : rest);
}

static kiln_status lower_bit_shift(lowering *l) {
  bool is_left = source_choice(l, "direction", "RIGHT LEFT", SOURCE_NEEDED);
  return lower_formula(l, (arithmetic){is_left ? "x << y" : "x >> y", ONNX_INTEGERS});
}

static kiln_status lower_is_inf(lowering *l) {
  static const char *const tests[2][2] = {{"x < -inf", "x == inf"}, {"x == -inf", "abs(x) == inf"}};
  bool negative = source_int(l, "detect_negative", 1),
       positive = source_int(l, "detect_positive", 1);
  return lower_formula(l, (arithmetic){tests[negative][positive], ONNX_FLOATS, true});
}

static kiln_status lower_where(lowering *l) {
  onnx_operand(l, 0, ONNX_BOOLS, ANY_RANK);
  source_same_elements(l, SPAN_PART(l->operands, 1, 2));
  open_nest nest;
  TRY(onnx_nest(l, l->operands, l->operands.at[1]->type->element, &nest));
  return finish(l, nest, apply(l, "x ? y : z", nest.args));
}

// The product that a constant exponent stands for, or NULL.
static const char *small_power(lowering *l, ir_value *exponent) {
  uint64_t bits;
  dtype type = exponent->type->scalar;
  if (ir_shape_count(exponent->type->shape) != 1 ||
      !arith_constant_bits(source_scalar(l, exponent), &bits))
    return NULL;
  double value = dtype_is_float(type) ? scalar_to_float(type, bits) : (double)bits;
  return value == 2 ? "x * x" : value == 3 ? "x * x * x" : NULL;
}

static const ir_type *power_type(lowering *l, const ir_type *base, const ir_type *exponent) {
  if (ir_holds_floats(base))
    return exponent->scalar.kind == DTYPE_F64 ? exponent->element : working_type(l->ctx, base);
  return ir_holds_floats(exponent) ? ir_type_float(l->ctx, DTYPE_F64) : ir_type_int(l->ctx, 64);
}

static kiln_status lower_pow(lowering *l) {
  ir_value *base = onnx_operand(l, 0, ONNX_NUMBERS, ANY_RANK);
  ir_value *exponent = onnx_operand(l, 1, ONNX_NUMBERS, ANY_RANK);
  SOURCE_CHECK(l);
  const char *product = ir_rank(exponent) <= ir_rank(base) ? small_power(l, exponent) : NULL;
  const ir_type *element = base->type->element;
  const ir_type *type =
      product ? working_type(l->ctx, element) : power_type(l, element, exponent->type);
  open_nest nest;
  TRY(onnx_nest(l, product ? VALUES(base) : l->operands, element, &nest));
  for (size_t i = 0; i < nest.args.count; i++)
    nest.args.at[i] = arith_convert(l->rw, nest.args.at[i], type, source_unsigned(l, i));
  ir_value *power = apply(l, product ? product : "pow(x, y)", nest.args);
  return finish(l, nest, arith_convert(l->rw, power, element, source_unsigned(l, 0)));
}

// NULL if there is none.
static ir_value *clip_bound(lowering *l, const char *attr, size_t operand) {
  const ir_type *type = l->operands.at[0]->type->element;
  if (!ir_op_attr(l->op, attr)) return onnx_scalar(l, operand, ONNX_NUMBERS);
  onnx_operand(l, 0, ONNX_FLOATS, ANY_RANK);
  return l->failed ? NULL : arith_float(l->rw, type, source_float(l, attr, 0));
}

static kiln_status lower_clip(lowering *l) {
  ir_value *input = onnx_operand(l, 0, ONNX_NUMBERS, ANY_RANK);
  source_same_elements(l, l->operands);
  ir_value *low = clip_bound(l, "min", 1), *high = clip_bound(l, "max", 2);
  open_nest nest;
  TRY(onnx_nest(l, VALUES(input), input->type->element, &nest));
  ir_value *x = nest.args.at[0];
  if (low) x = apply(l, "max(x, y)", VALUES(x, low));
  return finish(l, nest, high ? apply(l, "min(x, y)", VALUES(x, high)) : x);
}

static kiln_status lower_cast(lowering *l) {
  ir_value *input = l->operands.at[0], *like = source_operand(l, 1);
  const ir_type *element = onnx_result_element(l, "to", ONNX_ANY);
  SOURCE_REQUIRE(l, !like || like->type->element == element, "must give the elements of operand 1");
  if (input->type->element == element) return onnx_return(l, VALUES(input));
  open_nest nest;
  TRY(onnx_nest(l, VALUES(input), element, &nest));
  if (ir_holds_bools(element)) return finish(l, nest, apply(l, "x != 0", nest.args));
  bool is_unsigned =
      ir_holds_floats(input->type) ? source_unsigned_result(l, 0) : source_unsigned(l, 0);
  return finish(l, nest, arith_convert(l->rw, nest.args.at[0], element, is_unsigned));
}

static kiln_status lower_bit_cast(lowering *l) {
  const ir_type *from = l->operands.at[0]->type, *element = onnx_result_element(l, "to", ONNX_ANY);
  SOURCE_REQUIRE(l, dtype_size(from->scalar) == dtype_size(element->scalar),
                 "needs elements of one size");
  if (from->scalar.width != element->scalar.width || from->element == element) return lower_cast(l);
  open_nest nest;
  TRY(onnx_nest(l, l->operands, element, &nest));
  return finish(l, nest, arith_cast(l->rw, IR_ARITH_BITCAST, nest.args.at[0], element));
}

static kiln_status lower_identity(lowering *l) { return onnx_return(l, l->operands); }

// An optional value is a tensor or `none`, so whether it is there is known.
static kiln_status lower_has_element(lowering *l) {
  const ir_type *type = ir_type_tensor(l->ctx, (int_span){0}, ir_type_int(l->ctx, 1));
  return onnx_return(l, VALUES(arith_int(l->rw, type, source_operand(l, 0) != NULL)));
}

// Nothing is dropped at inference, nor at a ratio of 0.
static kiln_status lower_dropout(lowering *l) {
  ir_value *data = l->operands.at[0], *training = onnx_scalar(l, 2, ONNX_BOOLS);
  ir_value *ratio = onnx_scalar(l, 1, ONNX_FLOATS);
  SOURCE_CHECK(l);
  uint64_t trains = training != NULL;
  if (training) arith_constant_bits(training, &trains);
  if (trains)
    cf_assert(l->rw,
              FORMULA(l->rw, ratio ? "!training | ratio == 0" : "!training", training, ratio),
              "'onnx.Dropout' in training mode is random, which is not supported");
  if (!onnx_wants(l, 1)) return onnx_return(l, VALUES(data));
  ir_value *kept = arith_convert(l->rw, arith_int(l->rw, ir_type_int(l->ctx, 1), 1),
                                 l->types.at[1]->element, true);
  return onnx_return(l, VALUES(data, build_filled(l->rw, sym_shape(l->ctx, data), kept)));
}

#define UNARY(name, ...)                                                                           \
  {                                                                                                \
    "onnx." name, lower_arithmetic, {1, 1}, NULL, &(const arithmetic) { __VA_ARGS__ }              \
  }
#define BINARY(name, ...)                                                                          \
  {                                                                                                \
    "onnx." name, lower_arithmetic, {2, 2}, NULL, &(const arithmetic) { __VA_ARGS__ }              \
  }
#define VARIADIC(name, ...)                                                                        \
  {                                                                                                \
    "onnx." name, lower_variadic, ONE_OR_MORE, NULL, &(const arithmetic) { __VA_ARGS__ }           \
  }

static const source_op ops[] = {
    UNARY("Abs", "abs(x)", ONNX_NUMBERS),
    UNARY("Acos", "acos(x)", ONNX_FLOATS),
    UNARY("Acosh", "acosh(x)", ONNX_FLOATS),
    BINARY("Add", "x + y", ONNX_NUMBERS),
    BINARY("And", "x & y", ONNX_BOOLS),
    UNARY("Asin", "asin(x)", ONNX_FLOATS),
    UNARY("Asinh", "asinh(x)", ONNX_FLOATS),
    UNARY("Atan", "atan(x)", ONNX_FLOATS),
    UNARY("Atanh", "atanh(x)", ONNX_FLOATS),
    {"onnx.BitCast", lower_bit_cast, {1, 1}, "to"},
    {"onnx.BitShift", lower_bit_shift, {2, 2}, "direction"},
    BINARY("BitwiseAnd", "x & y", ONNX_INTEGERS),
    UNARY("BitwiseNot", "!x", ONNX_INTEGERS),
    BINARY("BitwiseOr", "x | y", ONNX_INTEGERS),
    BINARY("BitwiseXor", "x ^ y", ONNX_INTEGERS),
    {"onnx.Cast", lower_cast, {1, 1}, "to saturate round_mode"},
    {"onnx.CastLike", lower_cast, {2, 2}, "saturate round_mode"},
    UNARY("Ceil", "ceil(x)", ONNX_FLOATS),
    {"onnx.Clip", lower_clip, {1, 3}, "min max"},
    UNARY("Cos", "cos(x)", ONNX_FLOATS),
    UNARY("Cosh", "cosh(x)", ONNX_FLOATS),
    BINARY("Div", "x / y", ONNX_NUMBERS),
    {"onnx.Dropout",
     lower_dropout,
     {1, 3},
     "ratio seed",
     .results = {1, 2},
     .limits = "training with a ratio above 0"},
    BINARY("Equal", "x == y", ONNX_ANY, true),
    UNARY("Erf", "erf(x)", ONNX_FLOATS),
    UNARY("Exp", "exp(x)", ONNX_FLOATS),
    UNARY("Expm1", "expm1(x)", ONNX_FLOATS),
    UNARY("Floor", "floor(x)", ONNX_FLOATS),
    BINARY("Greater", "x > y", ONNX_NUMBERS, true),
    BINARY("GreaterOrEqual", "x >= y", ONNX_NUMBERS, true),
    {"onnx.Identity", lower_identity, {1, 1}},
    {"onnx.IsInf", lower_is_inf, {1, 1}, "detect_negative detect_positive"},
    UNARY("IsNaN", "x != x", ONNX_FLOATS, true),
    BINARY("Less", "x < y", ONNX_NUMBERS, true),
    BINARY("LessOrEqual", "x <= y", ONNX_NUMBERS, true),
    UNARY("Log", "log(x)", ONNX_FLOATS),
    UNARY("Log1p", "log1p(x)", ONNX_FLOATS),
    VARIADIC("Max", "max(x, y)", ONNX_NUMBERS),
    {"onnx.Mean", lower_mean, ONE_OR_MORE},
    VARIADIC("Min", "min(x, y)", ONNX_NUMBERS),
    {"onnx.Mod", lower_mod, {2, 2}, "fmod"},
    BINARY("Mul", "x * y", ONNX_NUMBERS),
    UNARY("Neg", "-x", ONNX_NUMBERS),
    UNARY("Not", "!x", ONNX_BOOLS),
    {"onnx.OptionalGetElement", lower_identity, {1, 1}, .limits = "`!torch.optional`"},
    {"onnx.OptionalHasElement", lower_has_element, {0, 1}, .limits = "`!torch.optional`"},
    BINARY("Or", "x | y", ONNX_BOOLS),
    {"onnx.Pow", lower_pow, {2, 2}},
    UNARY("Reciprocal", "1 / x", ONNX_FLOATS),
    UNARY("Round", "roundeven(x)", ONNX_FLOATS),
    UNARY("Sign", "x > 0 ? 1 : x < 0 ? -1 : x", ONNX_NUMBERS),
    UNARY("Sin", "sin(x)", ONNX_FLOATS),
    UNARY("Sinh", "sinh(x)", ONNX_FLOATS),
    UNARY("Sqrt", "sqrt(x)", ONNX_FLOATS),
    BINARY("Sub", "x - y", ONNX_NUMBERS),
    VARIADIC("Sum", "x + y", ONNX_NUMBERS),
    UNARY("Tan", "tan(x)", ONNX_FLOATS),
    UNARY("Tanh", "tanh(x)", ONNX_FLOATS),
    {"onnx.Where", lower_where, {3, 3}},
    BINARY("Xor", "x ^ y", ONNX_BOOLS),
    {0},
};

const source_family onnx_elementwise = {"Elementwise", ops};
