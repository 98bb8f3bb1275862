// floats.c: branch-free conversions, by instruction where the target has one and else on the bits.
#include "backends/llvm/floats.h"

#include "core/support/features.h"

#include <math.h>

enum {
  F16_SHIFT = 13, // Between the last digits of an f16 and an f32.
  F16_MAGNITUDE = 0x7fff,
  F16_SIGN = 0x8000,
  F16_INFINITY = 0x7c00,
  F16_NAN = 0x7e00,
  BF16_QUIET = 0x40,
  F32_INFINITY = 0x7f800000,
  F32_ONE_HALF = 0x3f000000,
  BIAS_DIFFERENCE = (127 - 15) << 23,
};

static bool converts_f16(const emitter *e) {
  return !str_equal(e->target->arch, "x86_64") || features_have(e->target->features, "f16c");
}

static LLVMValueRef widen_f16(emitter *e, LLVMValueRef row) {
  if (converts_f16(e))
    return row_cast(e, LLVMFPExt, row_cast(e, LLVMBitCast, row, LLVMHalfTypeInContext(e->llvm)),
                    e->f32);
  LLVMValueRef bits = row_resize(e, row, e->i32, false);
  LLVMValueRef magnitude = row_binary_int(e, LLVMAnd, bits, F16_MAGNITUDE);
  LLVMValueRef moved = row_binary_int(e, LLVMShl, magnitude, F16_SHIFT);
  // Multiplying corrects the bias and normalizes a denormal.
  LLVMValueRef finite =
      row_binary_float(e, LLVMFMul, row_cast(e, LLVMBitCast, moved, e->f32), 0x1p112);
  LLVMValueRef wide = row_select(e, row_test_int(e, LLVMIntSLT, magnitude, F16_INFINITY),
                                 row_cast(e, LLVMBitCast, finite, e->i32),
                                 row_binary_int(e, LLVMOr, moved, F32_INFINITY));
  LLVMValueRef sign = row_binary_int(e, LLVMShl, row_binary_int(e, LLVMAnd, bits, F16_SIGN), 16);
  return row_cast(e, LLVMBitCast, row_binary(e, LLVMOr, wide, sign), e->f32);
}

LLVMValueRef float_widen(emitter *e, dtype type, LLVMValueRef row) {
  if (type.kind == DTYPE_F16) return widen_f16(e, row);
  if (type.kind != DTYPE_BF16) return row;
  LLVMValueRef bits = row_binary_int(e, LLVMShl, row_resize(e, row, e->i32, false), 16);
  return row_cast(e, LLVMBitCast, bits, e->f32);
}

// Shifts right, rounding to nearest even.
static LLVMValueRef drop_digits(emitter *e, LLVMValueRef bits, int digits) {
  LLVMValueRef odd = row_binary_int(e, LLVMAnd, row_binary_int(e, LLVMLShr, bits, digits), 1);
  LLVMValueRef bias = row_binary_int(e, LLVMAdd, odd, (1 << (digits - 1)) - 1);
  return row_binary_int(e, LLVMLShr, row_binary(e, LLVMAdd, bits, bias), digits);
}

static LLVMValueRef round_to_f16(emitter *e, LLVMValueRef x) {
  if (converts_f16(e))
    return row_cast(e, LLVMBitCast, row_cast(e, LLVMFPTrunc, x, LLVMHalfTypeInContext(e->llvm)),
                    e->i16);
  LLVMValueRef magnitude = row_intrinsic(e, "llvm.fabs", LLVM_VALUES(x));
  LLVMValueRef bits = row_cast(e, LLVMBitCast, magnitude, e->i32);
  LLVMValueRef normal =
      drop_digits(e, row_binary_int(e, LLVMSub, bits, BIAS_DIFFERENCE), F16_SHIFT);
  normal = row_pick(e, LLVMIntSLT, normal, row_int(e, normal, F16_INFINITY));
  // The last digit of 0.5 is worth the smallest f16, so the addition does the rounding.
  LLVMValueRef tiny =
      row_cast(e, LLVMBitCast, row_binary_float(e, LLVMFAdd, magnitude, 0.5), e->i32);
  LLVMValueRef half = row_select(e, row_test_float(e, LLVMRealOLT, magnitude, 0x1p-14),
                                 row_binary_int(e, LLVMSub, tiny, F32_ONE_HALF), normal);
  half = row_select(e, row_test_float(e, LLVMRealUNO, x, 0), row_int(e, half, F16_NAN), half);
  LLVMValueRef top = row_binary_int(e, LLVMLShr, row_cast(e, LLVMBitCast, x, e->i32), 16);
  half = row_binary(e, LLVMOr, half, row_binary_int(e, LLVMAnd, top, F16_SIGN));
  return row_resize(e, half, e->i16, false);
}

static LLVMValueRef round_to_bf16(emitter *e, LLVMValueRef x) {
  LLVMValueRef bits = row_cast(e, LLVMBitCast, x, e->i32);
  LLVMValueRef quiet = row_binary_int(e, LLVMOr, row_binary_int(e, LLVMLShr, bits, 16), BF16_QUIET);
  LLVMValueRef rounded = drop_digits(e, bits, 16);
  rounded = row_select(e, row_test_float(e, LLVMRealUNO, x, 0), quiet, rounded);
  return row_resize(e, rounded, e->i16, false);
}

// From f64 to f32, truncating and setting the last digit if anything was lost. Rounding that to a
// narrower type is the same as rounding the f64.
static LLVMValueRef round_to_odd(emitter *e, LLVMValueRef x) {
  LLVMValueRef nearest = row_cast(e, LLVMFPTrunc, x, e->f32);
  LLVMValueRef got =
      row_intrinsic(e, "llvm.fabs", LLVM_VALUES(row_cast(e, LLVMFPExt, nearest, e->f64)));
  LLVMValueRef wanted = row_intrinsic(e, "llvm.fabs", LLVM_VALUES(x));
  LLVMValueRef above = LLVMBuildFCmp(e->builder, LLVMRealOGT, got, wanted, "");
  LLVMValueRef inexact = LLVMBuildFCmp(e->builder, LLVMRealONE, got, wanted, "");
  LLVMValueRef bits = row_cast(e, LLVMBitCast, nearest, e->i32);
  bits = row_binary(e, LLVMSub, bits, row_resize(e, above, e->i32, false));
  bits = row_binary(e, LLVMOr, bits, row_resize(e, inexact, e->i32, false));
  return row_cast(e, LLVMBitCast, bits, e->f32);
}

LLVMValueRef float_round(emitter *e, dtype type, LLVMValueRef row) {
  if (!float_is_narrow(type))
    return LLVMBuildFPCast(e->builder, row, row_type(row_element_type(e, type), row_lanes(row)),
                           "");
  if (row_element(row) == e->f64) row = round_to_odd(e, row);
  return type.kind == DTYPE_F16 ? round_to_f16(e, row) : round_to_bf16(e, row);
}

// Gathers the digits that an f64 cannot hold in one that it can, far below the last of a bf16.
static LLVMValueRef fit_in_f64(emitter *e, LLVMValueRef row, bool is_signed) {
  const int64_t low = 0x7ff, limit = INT64_C(1) << 53;
  row = row_resize(e, row, e->i64, is_signed);
  LLVMValueRef carry = row_binary_int(e, LLVMAdd, row_binary_int(e, LLVMAnd, row, low), low);
  LLVMValueRef sticky = row_binary_int(e, LLVMAnd, row_binary(e, LLVMOr, row, carry), ~low);
  LLVMValueRef fits =
      is_signed ? row_test_int(e, LLVMIntULT, row_binary_int(e, LLVMAdd, row, limit), 2 * limit)
                : row_test_int(e, LLVMIntULT, row, limit);
  return row_select(e, fits, row, sticky);
}

LLVMValueRef float_from_int(emitter *e, dtype type, LLVMValueRef row, bool is_signed) {
  // An integer that f32 would round is infinite as an f16, so only bf16 could be rounded twice.
  unsigned width = LLVMGetIntTypeWidth(row_element(row));
  bool through_f64 = type.kind == DTYPE_BF16 && width > 24;
  if (through_f64 && width > 53) row = fit_in_f64(e, row, is_signed);
  LLVMTypeRef wide = through_f64 || type.kind == DTYPE_F64 ? e->f64 : e->f32;
  return float_round(e, type, row_cast(e, is_signed ? LLVMSIToFP : LLVMUIToFP, row, wide));
}

// LLVM's saturating intrinsics go lane by lane on x86. The plain cast is poison only where one of
// the selects replaces it.
LLVMValueRef float_to_int(emitter *e, dtype type, LLVMValueRef row, bool is_signed) {
  LLVMValueRef result =
      row_cast(e, is_signed ? LLVMFPToSI : LLVMFPToUI, row, row_element_type(e, type));
  double limit = ldexp(1, (int)type.width - is_signed);
  int64_t highest = is_signed ? INT64_MAX >> (64 - type.width) : -1;
  result = row_select(e, row_test_float(e, LLVMRealOGE, row, limit), row_int(e, result, highest),
                      result);
  if (is_signed)
    result = row_select(e, row_test_float(e, LLVMRealOLE, row, -limit),
                        row_int(e, result, ~highest), result);
  LLVMValueRef is_zero = row_test_float(e, is_signed ? LLVMRealUNO : LLVMRealULE, row, 0);
  return row_select(e, is_zero, row_int(e, result, 0), result);
}
