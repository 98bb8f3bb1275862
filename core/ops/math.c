// math.c: the math dialect's table, and what each op computes on bit patterns.
// An inexact function is computed in double by the C library and then rounded, which makes it the
// value that the back ends' error bounds are measured from. The row of such a function is all that
// it needs; with the kind IR_OTHER, nothing else knows of it.
#include "core/ops/elementwise.h"

#include <math.h>

static double reciprocal_sqrt(double x) { return 1 / sqrt(x); }

static bool evaluate_function(const ir_op *op, const uint64_t *in, uint64_t *out) {
  const elementwise_row *row = op->def->row;
  dtype type = elementwise_operand_type(op);
  double x = elementwise_widen(type, in[0]);
  double y = row->unary ? row->unary(x) : row->binary(x, elementwise_widen(type, in[1]));
  *out = elementwise_round(type, y);
  return true;
}

// Only the sign bit changes, even of a NaN.
static bool evaluate_sign(const ir_op *op, const uint64_t *in, uint64_t *out) {
  uint64_t sign = elementwise_sign_bit(elementwise_operand_type(op));
  *out = (in[0] & ~sign) | (ir_is(op, IR_MATH_COPYSIGN) ? in[1] & sign : 0);
  return true;
}

static bool evaluate_ternary(const ir_op *op, const uint64_t *in, uint64_t *out) {
  dtype type = elementwise_operand_type(op);
  double a = elementwise_widen(type, in[0]), b = elementwise_widen(type, in[1]);
  double c = elementwise_widen(type, in[2]), result;
  if (ir_is(op, IR_MATH_CLAMPF))
    result = elementwise_maximum(elementwise_minimum(a, c), b);
  else
    result = type.kind == DTYPE_F64 ? fma(a, b, c) : fmaf((float)a, (float)b, (float)c);
  *out = elementwise_round(type, result);
  return true;
}

static bool evaluate_fpowi(const ir_op *op, const uint64_t *in, uint64_t *out) {
  dtype type = elementwise_operand_type(op);
  double base = elementwise_widen(type, in[0]);
  int64_t exponent = scalar_to_int(ir_operand(op, 1)->type->scalar, in[1]);
  // A large exponent loses its parity as a double, so the sign is put back by hand.
  double magnitude = pow(fabs(base), (double)exponent);
  *out = elementwise_round(type, exponent % 2 ? copysign(magnitude, base) : magnitude);
  return true;
}

static bool evaluate_ipowi(const ir_op *op, const uint64_t *in, uint64_t *out) {
  dtype type = elementwise_operand_type(op);
  uint64_t ones = dtype_mask(type), base = in[0], power = 1;
  // Of the reciprocals, only those of 1 and -1 are integers, and they are their own.
  if (scalar_to_int(type, in[1]) < 0 && base != 1 && base != ones) power = 0;
  for (uint64_t exponent = in[1]; exponent; exponent >>= 1, base *= base)
    if (exponent & 1) power *= base;
  *out = power & ones;
  return true;
}

static uint64_t compute_int(ir_op_kind kind, dtype type, uint64_t a) {
  switch (kind) {
  case IR_MATH_ABSI: return a & elementwise_sign_bit(type) ? -a : a;
  case IR_MATH_CTLZ: return a ? (unsigned)__builtin_clzll(a) - (64 - type.width) : type.width;
  case IR_MATH_CTTZ: return a ? (unsigned)__builtin_ctzll(a) : type.width;
  default: assert(kind == IR_MATH_CTPOP); return (unsigned)__builtin_popcountll(a);
  }
}

static bool evaluate_int(const ir_op *op, const uint64_t *in, uint64_t *out) {
  dtype type = elementwise_operand_type(op);
  *out = compute_int(ir_kind(op), type, in[0]) & dtype_mask(type);
  return true;
}

static double smallest_normal(dtype type) {
  if (type.kind == DTYPE_F16) return 0x1p-14;
  return type.kind == DTYPE_F64 ? 0x1p-1022 : 0x1p-126;
}

static bool evaluate_test(const ir_op *op, const uint64_t *in, uint64_t *out) {
  dtype type = elementwise_operand_type(op);
  double x = elementwise_widen(type, in[0]);
  switch (ir_kind(op)) {
  case IR_MATH_ISNAN: *out = isnan(x) != 0; break;
  case IR_MATH_ISINF: *out = isinf(x) != 0; break;
  case IR_MATH_ISFINITE: *out = isfinite(x) != 0; break;
  default: *out = isfinite(x) && fabs(x) >= smallest_normal(type); break;
  }
  return true;
}

// math.clampf %x to [%low, %high] : f32
static void parse_clamp(parser *p, ir_op_state *state) {
  VEC_PUSH(parse_memory(p), state->operands, parse_value(p));
  parse_expect(p, "to");
  parse_expect(p, "[");
  VEC_APPEND(parse_memory(p), state->operands, parse_values(p));
  parse_expect(p, "]");
  elementwise_parse_tail(p, state);
}

static void print_clamp(printer *p, const ir_op *op) {
  print(p, " %v to [%v, %v]", ir_operand(op, 0), ir_operand(op, 1), ir_operand(op, 2));
  print_attr_dict(p, op, "");
  print(p, " : %t", ir_result(op)->type);
}

static const op_syntax clamp_syntax = {
    .parse = parse_clamp,
    .complete = elementwise_drop_flags,
    .print = print_clamp,
};

#define EXACT(kind, name, function)                                                                \
  ELEMENTWISE_OP(kind, name, 0, evaluate_function, 1, ELEMENT_FLOAT, .unary = (function))
#define INEXACT(kind, name, callee)                                                                \
  ELEMENTWISE_OP(kind, name, IR_TRAIT_INEXACT, evaluate_function, 1, ELEMENT_FLOAT,                \
                 .unary = (callee), .function = #callee)
#define INEXACT_BINARY(kind, name, callee)                                                         \
  ELEMENTWISE_OP(kind, name, IR_TRAIT_INEXACT, evaluate_function, 2, ELEMENT_FLOAT,                \
                 .binary = (callee), .function = #callee)
#define INT_OP(kind, name, evaluate, operands)                                                     \
  ELEMENTWISE_OP(kind, name, 0, evaluate, operands, ELEMENT_INT | ELEMENT_INDEX)
#define TEST(kind, name) ELEMENTWISE_OP(kind, name, 0, evaluate_test, 1, ELEMENT_FLOAT, TYPING_TEST)

static const ir_op_def math_ops[] = {
    ELEMENTWISE_OP(IR_MATH_ABSF, "math.absf", 0, evaluate_sign, 1, ELEMENT_FLOAT),
    ELEMENTWISE_OP(IR_MATH_COPYSIGN, "math.copysign", 0, evaluate_sign, 2, ELEMENT_FLOAT),
    ELEMENTWISE_OP(IR_MATH_FMA, "math.fma", 0, evaluate_ternary, 3, ELEMENT_FLOAT),
    {
        .name = "math.clampf",
        .kind = IR_MATH_CLAMPF,
        .traits = IR_TRAIT_ELEMENTWISE,
        .syntax = &clamp_syntax,
        .verify = elementwise_verify,
        .evaluate = evaluate_ternary,
        .row = &(const elementwise_row){3, ELEMENT_FLOAT},
    },
    EXACT(IR_MATH_CEIL, "math.ceil", ceil),
    EXACT(IR_MATH_FLOOR, "math.floor", floor),
    EXACT(IR_MATH_ROUND, "math.round", round),
    EXACT(IR_MATH_ROUNDEVEN, "math.roundeven", nearbyint),
    EXACT(IR_MATH_TRUNC, "math.trunc", trunc),
    EXACT(IR_MATH_SQRT, "math.sqrt", sqrt),

    ELEMENTWISE_OP(IR_MATH_RSQRT, "math.rsqrt", IR_TRAIT_INEXACT, evaluate_function, 1,
                   ELEMENT_FLOAT, .unary = reciprocal_sqrt),
    INEXACT(IR_MATH_CBRT, "math.cbrt", cbrt),
    INEXACT(IR_MATH_EXP, "math.exp", exp),
    INEXACT(IR_MATH_EXP2, "math.exp2", exp2),
    INEXACT(IR_MATH_EXPM1, "math.expm1", expm1),
    INEXACT(IR_MATH_LOG, "math.log", log),
    INEXACT(IR_MATH_LOG2, "math.log2", log2),
    INEXACT(IR_MATH_LOG10, "math.log10", log10),
    INEXACT(IR_MATH_LOG1P, "math.log1p", log1p),
    INEXACT(IR_MATH_SIN, "math.sin", sin),
    INEXACT(IR_MATH_COS, "math.cos", cos),
    INEXACT(IR_MATH_TAN, "math.tan", tan),
    INEXACT(IR_MATH_ASIN, "math.asin", asin),
    INEXACT(IR_MATH_ACOS, "math.acos", acos),
    INEXACT(IR_MATH_ATAN, "math.atan", atan),
    INEXACT(IR_MATH_SINH, "math.sinh", sinh),
    INEXACT(IR_MATH_COSH, "math.cosh", cosh),
    INEXACT(IR_MATH_TANH, "math.tanh", tanh),
    INEXACT(IR_MATH_ASINH, "math.asinh", asinh),
    INEXACT(IR_MATH_ACOSH, "math.acosh", acosh),
    INEXACT(IR_MATH_ATANH, "math.atanh", atanh),
    INEXACT(IR_MATH_ERF, "math.erf", erf),
    INEXACT(IR_MATH_ERFC, "math.erfc", erfc),
    INEXACT_BINARY(IR_MATH_ATAN2, "math.atan2", atan2),
    INEXACT_BINARY(IR_MATH_POWF, "math.powf", pow),
    ELEMENTWISE_OP(IR_MATH_FPOWI, "math.fpowi", IR_TRAIT_INEXACT, evaluate_fpowi, 2, ELEMENT_FLOAT,
                   TYPING_POWER),

    INT_OP(IR_MATH_ABSI, "math.absi", evaluate_int, 1),
    INT_OP(IR_MATH_CTLZ, "math.ctlz", evaluate_int, 1),
    INT_OP(IR_MATH_CTTZ, "math.cttz", evaluate_int, 1),
    INT_OP(IR_MATH_CTPOP, "math.ctpop", evaluate_int, 1),
    INT_OP(IR_MATH_IPOWI, "math.ipowi", evaluate_ipowi, 2),

    TEST(IR_MATH_ISNAN, "math.isnan"),
    TEST(IR_MATH_ISINF, "math.isinf"),
    TEST(IR_MATH_ISFINITE, "math.isfinite"),
    TEST(IR_MATH_ISNORMAL, "math.isnormal"),
    {0},
};

static const ir_op_alias math_aliases[] = {
    {"math.abs", "math.absf"},
    {0},
};

const ir_dialect math_dialect = {math_ops, math_aliases};
