// elementary.c: exp, log, tanh, erf and their relatives, as range reductions and polynomials.
// Each polynomial is a minimax fit of the function's relative error, with its coefficients rounded
// to f32 one at a time, lowest first, and the rest fitted again. Errors are in units of 2^-24.
#include "backends/llvm/elementary.h"

#include <math.h>

enum { MANTISSA_BITS = 23, EXPONENT_BIAS = 127 };

// ln 2 in two parts. The first has so few digits that its product with an exponent is exact.
static const double ln2_high = 0x1.62e4p-1, ln2_low = 0x1.7f7d1cp-20;
// Adding this leaves a small number rounded to an integer, which is then in the low bits, with
// twice the bias of an exponent added.
static const double rounder = 0x1.8p23 + (2 * EXPONENT_BIAS);

// (e^r - 1 - r) / r^2 for |r| <= ln(2) / 2. Error 0.23.
static const float expm1_terms[] = {0x1.fffffep-2F, 0x1.5554b4p-3F, 0x1.5556f2p-5F, 0x1.122552p-7F,
                                    0x1.6b9c86p-10F};
// (log(1 + f) - f) / f^2 for 1 + f between the square roots of 1/2 and 2. Error 0.51.
static const float log1p_terms[] = {-0x1.fffffap-2F, 0x1.5556f2p-2F,  -0x1.0004acp-2F,
                                    0x1.98d32ap-3F,  -0x1.535b18p-3F, 0x1.317fa6p-3F,
                                    -0x1.250e42p-3F, 0x1.65f792p-4F};
// erf(x) / x - 1 in x^2, for |x| <= 1. Error 0.68.
static const float erf_terms[] = {0x1.06eba2p-3F,  -0x1.812674p-2F, 0x1.ce0936p-4F,
                                  -0x1.b5a302p-6F, 0x1.4245b0p-8F,  -0x1.273ce8p-11F};
// The eighth root of erfc(x) in x - 1, for 1 <= x <= 4. Error 0.35.
static const float erfc_root_terms[] = {0x1.965024p-1F, -0x1.0c0fd4p-2F, -0x1.4b5cb4p-5F,
                                        0x1.31a614p-6F, 0x1.6d8354p-9F,  -0x1.95c52ep-10F,
                                        0x1.2f7e7ep-13F};
// (x + 2) e^(x^2) erfc(x) in x / (x + 2), for 0 <= x <= 10.1. Error 0.36.
static const float erfc_terms[] = {
    0x1p+1F,         -0x1.41babep+1F, 0x1.f20d18p-1F, 0x1.b48ec4p-2F,  -0x1.be3fd2p-3F,
    -0x1.cfb00ep-4F, -0x1.52dae4p-3F, 0x1.c60d72p-3F, -0x1.586ddap-6F, -0x1.a2e7ccp-6F};

static LLVMValueRef multiply(emitter *e, LLVMValueRef a, LLVMValueRef b) {
  return row_binary(e, LLVMFMul, a, b);
}

static LLVMValueRef multiply_add(emitter *e, LLVMValueRef a, LLVMValueRef b, LLVMValueRef c) {
  if (e->target->has_fma) return row_intrinsic(e, "llvm.fma", LLVM_VALUES(a, b, c));
  return row_binary(e, LLVMFAdd, multiply(e, a, b), c);
}

static LLVMValueRef scale_add(emitter *e, LLVMValueRef a, double factor, LLVMValueRef c) {
  return multiply_add(e, a, row_float(e, a, factor), c);
}

static LLVMValueRef horner(emitter *e, LLVMValueRef x, const float *terms, size_t count) {
  LLVMValueRef sum = row_float(e, x, terms[count - 1]);
  for (size_t i = count - 1; i-- > 0;) sum = multiply_add(e, sum, x, row_float(e, x, terms[i]));
  return sum;
}
#define POLYNOMIAL(e, x, terms) horner((e), (x), (terms), COUNT_OF(terms))

// `bound` where `x predicate bound`, else `x`. With an ordered predicate a NaN stays.
static LLVMValueRef limit(emitter *e, LLVMValueRef x, LLVMRealPredicate predicate, double bound) {
  return row_select(e, row_test_float(e, predicate, x, bound), row_float(e, x, bound), x);
}

static LLVMValueRef clamp(emitter *e, LLVMValueRef x, double low, double high) {
  return limit(e, limit(e, x, LLVMRealOLT, low), LLVMRealOGT, high);
}

static LLVMValueRef magnitude(emitter *e, LLVMValueRef x) {
  return row_intrinsic(e, "llvm.fabs", LLVM_VALUES(x));
}

static LLVMValueRef with_sign_of(emitter *e, LLVMValueRef y, LLVMValueRef x) {
  return row_intrinsic(e, "llvm.copysign", LLVM_VALUES(y, x));
}

// `y`, or `x` itself where that is too small for `y` to differ. Keeps denormals and -0.
static LLVMValueRef unless_tiny(emitter *e, LLVMValueRef y, LLVMValueRef x) {
  return row_select(e, row_test_float(e, LLVMRealOLT, magnitude(e, x), 0x1p-25), x, y);
}

// Exponentials

// e^x is 2^n * e^r.
typedef struct {
  LLVMValueRef n, r;
  LLVMValueRef biased; // The bits of n + `rounder`.
} reduced;

static reduced from_rounded(emitter *e, LLVMValueRef sum, LLVMValueRef r) {
  LLVMValueRef biased = row_cast(e, LLVMBitCast, sum, e->i32);
  LLVMValueRef zero = row_cast(e, LLVMBitCast, row_float(e, sum, rounder), e->i32);
  return (reduced){row_binary(e, LLVMSub, biased, zero), r, biased};
}

static reduced reduce_exp(emitter *e, LLVMValueRef x) {
  LLVMValueRef sum = scale_add(e, x, M_LOG2E, row_float(e, x, rounder));
  LLVMValueRef n = row_binary_float(e, LLVMFSub, sum, rounder);
  return from_rounded(e, sum, scale_add(e, n, -ln2_low, scale_add(e, n, -ln2_high, x)));
}

static LLVMValueRef expm1_reduced(emitter *e, LLVMValueRef r) {
  LLVMValueRef square = multiply(e, r, r);
  return multiply_add(e, POLYNOMIAL(e, r, expm1_terms), square, r);
}

// For an `n` in the normal range.
static LLVMValueRef power_of_two(emitter *e, LLVMValueRef n) {
  LLVMValueRef biased = row_binary_int(e, LLVMAdd, n, EXPONENT_BIAS);
  return row_cast(e, LLVMBitCast, row_binary_int(e, LLVMShl, biased, MANTISSA_BITS), e->f32);
}

// Both ways round only once, into a denormal or infinity if need be. AVX-512 has an instruction.
static LLVMValueRef exp_reduced(emitter *e, reduced x) {
  LLVMValueRef one = row_float(e, x.r, 1);
  LLVMValueRef y = multiply_add(e, POLYNOMIAL(e, x.r, expm1_terms), x.r, one);
  y = multiply_add(e, y, x.r, one);
  if (e->target->has_masks && row_lanes(y) > 1)
    return row_intrinsic_of(e, "llvm.ldexp", LLVM_TYPES(LLVMTypeOf(y), LLVMTypeOf(x.n)),
                            LLVM_VALUES(y, x.n));
  // Two factors, whose exponent fields add up to n plus twice the bias.
  LLVMValueRef both = row_binary_int(e, LLVMShl, x.biased, MANTISSA_BITS - 1);
  LLVMValueRef first = row_binary_int(e, LLVMAnd, both, 0xff << MANTISSA_BITS);
  LLVMValueRef second = row_binary(e, LLVMSub, row_binary(e, LLVMAdd, both, both), first);
  y = multiply(e, y, row_cast(e, LLVMBitCast, first, e->f32));
  return multiply(e, y, row_cast(e, LLVMBitCast, second, e->f32));
}

static LLVMValueRef emit_exp(emitter *e, LLVMValueRef x) {
  return exp_reduced(e, reduce_exp(e, clamp(e, x, -105, 89)));
}

static LLVMValueRef emit_exp2(emitter *e, LLVMValueRef x) {
  x = clamp(e, x, -152, 129);
  LLVMValueRef sum = row_binary_float(e, LLVMFAdd, x, rounder);
  LLVMValueRef fraction = row_binary(e, LLVMFSub, x, row_binary_float(e, LLVMFSub, sum, rounder));
  LLVMValueRef r = row_binary_float(e, LLVMFMul, fraction, M_LN2);
  return exp_reduced(e, from_rounded(e, sum, r));
}

// (e^x - 1) / 2^shift
static LLVMValueRef scaled_expm1(emitter *e, LLVMValueRef x, int shift) {
  reduced parts = reduce_exp(e, x);
  LLVMValueRef scale = power_of_two(e, row_binary_int(e, LLVMSub, parts.n, shift));
  LLVMValueRef rest = row_binary_float(e, LLVMFSub, scale, ldexp(1, -shift));
  return multiply_add(e, scale, expm1_reduced(e, parts.r), rest);
}

// Works with half the value, since 2^n can overflow where the result does not.
static LLVMValueRef emit_expm1(emitter *e, LLVMValueRef x) {
  LLVMValueRef half = scaled_expm1(e, clamp(e, x, -20, 89), 1);
  return unless_tiny(e, row_binary(e, LLVMFAdd, half, half), x);
}

// t / (t + 2) with t = e^(2|x|) - 1, in which nothing cancels.
static LLVMValueRef emit_tanh(emitter *e, LLVMValueRef x) {
  LLVMValueRef a = limit(e, magnitude(e, x), LLVMRealOGT, 10);
  LLVMValueRef t = scaled_expm1(e, row_binary(e, LLVMFAdd, a, a), 0);
  return with_sign_of(e, row_binary(e, LLVMFDiv, t, row_binary_float(e, LLVMFAdd, t, 2)), x);
}

// Logarithms

// log x is n * ln 2 + f + tail.
typedef struct {
  LLVMValueRef n, f, tail;
} logarithm;

static logarithm split_log(emitter *e, LLVMValueRef x) {
  const int64_t root_half = 0x3f3504f3; // The bits of the square root of 1/2.
  LLVMValueRef denormal = row_test_float(e, LLVMRealOLT, x, 0x1p-126);
  x = row_select(e, denormal, row_binary_float(e, LLVMFMul, x, 0x1p23), x);
  LLVMValueRef bits = row_binary_int(e, LLVMSub, row_cast(e, LLVMBitCast, x, e->i32), root_half);
  LLVMValueRef n = row_binary_int(e, LLVMAShr, bits, MANTISSA_BITS);
  n = row_select(e, denormal, row_binary_int(e, LLVMSub, n, 23), n);
  LLVMValueRef mantissa = row_binary_int(e, LLVMAnd, bits, (1 << MANTISSA_BITS) - 1);
  mantissa = row_cast(e, LLVMBitCast, row_binary_int(e, LLVMAdd, mantissa, root_half), e->f32);
  LLVMValueRef f = row_binary_float(e, LLVMFSub, mantissa, 1), square = multiply(e, f, f);
  LLVMValueRef tail = multiply(e, POLYNOMIAL(e, f, log1p_terms), square);
  return (logarithm){row_cast(e, LLVMSIToFP, n, e->f32), f, tail};
}

// `y`, or the logarithm of an `x` that is not positive and finite.
static LLVMValueRef log_or_special(emitter *e, LLVMValueRef y, LLVMValueRef x) {
  y = row_select(e, row_test_float(e, LLVMRealOLT, x, INFINITY), y, x);
  y = row_select(e, row_test_float(e, LLVMRealOEQ, x, 0), row_float(e, x, -INFINITY), y);
  return row_select(e, row_test_float(e, LLVMRealOLT, x, 0), row_float(e, x, NAN), y);
}

static LLVMValueRef sum_log(emitter *e, logarithm l) {
  LLVMValueRef small = row_binary(e, LLVMFAdd, scale_add(e, l.n, ln2_low, l.tail), l.f);
  return scale_add(e, l.n, ln2_high, small);
}

static LLVMValueRef emit_log(emitter *e, LLVMValueRef x) {
  return log_or_special(e, sum_log(e, split_log(e, x)), x);
}

static LLVMValueRef emit_log2(emitter *e, LLVMValueRef x) {
  logarithm l = split_log(e, x);
  return log_or_special(e, scale_add(e, row_binary(e, LLVMFAdd, l.f, l.tail), M_LOG2E, l.n), x);
}

// log(1 + x), plus what rounding 1 + x lost, to first order.
static LLVMValueRef emit_log1p(emitter *e, LLVMValueRef x) {
  LLVMValueRef u = row_binary_float(e, LLVMFAdd, x, 1);
  LLVMValueRef lost = row_binary(e, LLVMFSub, x, row_binary_float(e, LLVMFSub, u, 1));
  logarithm l = split_log(e, u);
  l.tail = row_binary(e, LLVMFAdd, l.tail, row_binary(e, LLVMFDiv, lost, u));
  return unless_tiny(e, log_or_special(e, sum_log(e, l), u), x);
}

// The error function. A root of erfc is smooth enough for a short polynomial, so it needs no exp.
static LLVMValueRef emit_erf(emitter *e, LLVMValueRef x) {
  LLVMValueRef a = limit(e, magnitude(e, x), LLVMRealOGT, 4);
  LLVMValueRef near = multiply_add(e, POLYNOMIAL(e, multiply(e, a, a), erf_terms), a, a);
  LLVMValueRef root = POLYNOMIAL(e, row_binary_float(e, LLVMFSub, a, 1), erfc_root_terms);
  for (int i = 0; i < 2; i++) root = multiply(e, root, root);
  LLVMValueRef negated = LLVMBuildFNeg(e->builder, root, "");
  LLVMValueRef far = multiply_add(e, negated, root, row_float(e, x, 1));
  return with_sign_of(e, row_select(e, row_test_float(e, LLVMRealOLT, a, 1), near, far), x);
}

// e^(-a^2). The leading half of `a` has an exact square, and the rest joins after the reduction.
static LLVMValueRef gaussian(emitter *e, LLVMValueRef a) {
  LLVMValueRef high = row_binary_int(e, LLVMAnd, row_cast(e, LLVMBitCast, a, e->i32), -(1 << 12));
  high = row_cast(e, LLVMBitCast, high, e->f32);
  reduced parts = reduce_exp(e, multiply(e, LLVMBuildFNeg(e->builder, high, ""), high));
  parts.r =
      multiply_add(e, row_binary(e, LLVMFSub, high, a), row_binary(e, LLVMFAdd, high, a), parts.r);
  return exp_reduced(e, parts);
}

static LLVMValueRef emit_erfc(emitter *e, LLVMValueRef x) {
  LLVMValueRef a = magnitude(e, clamp(e, x, -4, 10.1));
  LLVMValueRef shifted = row_binary_float(e, LLVMFAdd, a, 2);
  LLVMValueRef scaled = POLYNOMIAL(e, row_binary(e, LLVMFDiv, a, shifted), erfc_terms);
  LLVMValueRef y = multiply(e, row_binary(e, LLVMFDiv, scaled, shifted), gaussian(e, a));
  return row_select(e, row_test_float(e, LLVMRealOLT, x, 0),
                    row_binary(e, LLVMFSub, row_float(e, x, 2), y), y);
}

LLVMValueRef elementary_power(emitter *e, LLVMValueRef x, LLVMValueRef exponent) {
  enum { LARGEST = 64 };
  LLVMValueRef first = row_lane(e, exponent, 0);
  if (!LLVMIsAConstantFP(first) || row_splat(e, first, row_lanes(exponent)) != exponent)
    return NULL;
  double n = LLVMConstRealGetDouble(first, &(LLVMBool){0});
  if (!(fabs(n) <= LARGEST) || n != trunc(n)) return NULL;
  LLVMValueRef one = row_float(e, x, 1), power = one;
  for (unsigned rest = (unsigned)fabs(n); rest; rest /= 2, x = multiply(e, x, x))
    if (rest % 2) power = multiply(e, power, x);
  return n < 0 ? row_binary(e, LLVMFDiv, one, power) : power;
}

elementary_function *elementary_lookup(ir_op_kind kind) {
  switch (kind) {
  case IR_MATH_EXP: return emit_exp;
  case IR_MATH_EXP2: return emit_exp2;
  case IR_MATH_EXPM1: return emit_expm1;
  case IR_MATH_LOG: return emit_log;
  case IR_MATH_LOG2: return emit_log2;
  case IR_MATH_LOG1P: return emit_log1p;
  case IR_MATH_TANH: return emit_tanh;
  case IR_MATH_ERF: return emit_erf;
  case IR_MATH_ERFC: return emit_erfc;
  default: return NULL;
  }
}
