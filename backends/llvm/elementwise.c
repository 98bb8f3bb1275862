// elementwise.c: the arith and math ops, row by row, with the results that the evaluator defines.
// No instruction gets a fast-math flag. The only liberty is the FMA, which is chosen here from the
// IR alone, so a row of any width gets the same.
#include "backends/llvm/elementwise.h"

#include "backends/llvm/control.h"
#include "backends/llvm/elementary.h"
#include "backends/llvm/floats.h"
#include "backends/llvm/routine.h"
#include "backends/llvm/x86_extrema.h"
#include "core/ops/arith.h"
#include "core/ops/elementwise.h"

#include <math.h>

// Ops that LLVM has with the same meaning.
static const LLVMOpcode instructions[IR_KIND_COUNT] = {
    [IR_ARITH_ADDI] = LLVMAdd,  [IR_ARITH_SUBI] = LLVMSub,  [IR_ARITH_MULI] = LLVMMul,
    [IR_ARITH_ANDI] = LLVMAnd,  [IR_ARITH_ORI] = LLVMOr,    [IR_ARITH_XORI] = LLVMXor,
    [IR_ARITH_ADDF] = LLVMFAdd, [IR_ARITH_SUBF] = LLVMFSub, [IR_ARITH_MULF] = LLVMFMul,
    [IR_ARITH_DIVF] = LLVMFDiv,
};

static const char *const intrinsics[IR_KIND_COUNT] = {
    [IR_ARITH_MAXSI] = "llvm.smax",         [IR_ARITH_MAXUI] = "llvm.umax",
    [IR_ARITH_MINSI] = "llvm.smin",         [IR_ARITH_MINUI] = "llvm.umin",
    [IR_ARITH_MAXIMUMF] = "llvm.maximum",   [IR_ARITH_MINIMUMF] = "llvm.minimum",
    [IR_ARITH_MAXNUMF] = "llvm.maximumnum", [IR_ARITH_MINNUMF] = "llvm.minimumnum",
    [IR_MATH_ABSF] = "llvm.fabs",           [IR_MATH_CEIL] = "llvm.ceil",
    [IR_MATH_FLOOR] = "llvm.floor",         [IR_MATH_ROUND] = "llvm.round",
    [IR_MATH_ROUNDEVEN] = "llvm.nearbyint", [IR_MATH_TRUNC] = "llvm.trunc",
    [IR_MATH_COPYSIGN] = "llvm.copysign",   [IR_MATH_FMA] = "llvm.fma",
    [IR_MATH_SQRT] = "llvm.sqrt",           [IR_MATH_CTPOP] = "llvm.ctpop",
};

static const LLVMIntPredicate int_predicates[] = {
    [CMPI_EQ] = LLVMIntEQ,   [CMPI_NE] = LLVMIntNE,   [CMPI_SLT] = LLVMIntSLT,
    [CMPI_SLE] = LLVMIntSLE, [CMPI_SGT] = LLVMIntSGT, [CMPI_SGE] = LLVMIntSGE,
    [CMPI_ULT] = LLVMIntULT, [CMPI_ULE] = LLVMIntULE, [CMPI_UGT] = LLVMIntUGT,
    [CMPI_UGE] = LLVMIntUGE,
};

static const LLVMRealPredicate float_predicates[] = {
    [CMPF_FALSE] = LLVMRealPredicateFalse,
    [CMPF_OEQ] = LLVMRealOEQ,
    [CMPF_OGT] = LLVMRealOGT,
    [CMPF_OGE] = LLVMRealOGE,
    [CMPF_OLT] = LLVMRealOLT,
    [CMPF_OLE] = LLVMRealOLE,
    [CMPF_ONE] = LLVMRealONE,
    [CMPF_ORD] = LLVMRealORD,
    [CMPF_UEQ] = LLVMRealUEQ,
    [CMPF_UGT] = LLVMRealUGT,
    [CMPF_UGE] = LLVMRealUGE,
    [CMPF_ULT] = LLVMRealULT,
    [CMPF_ULE] = LLVMRealULE,
    [CMPF_UNE] = LLVMRealUNE,
    [CMPF_UNO] = LLVMRealUNO,
    [CMPF_TRUE] = LLVMRealPredicateTrue,
};

// The C library

static const char *library_function(const ir_op_def *def) {
  return ((const elementwise_row *)def->row)->function;
}

bool elementwise_is_known(const emitter *e, const ir_op *op) {
  if (!ir_is(op, IR_OTHER)) return true;
  const char *name = library_function(op->def);
  return name && (e->target->kind != TARGET_CUDA || routine_exists(name));
}

// LLVM may drop, merge and move the call, but not fold it: that could give other bits.
static LLVMValueRef call_scalar(emitter *e, const char *name, llvm_values arguments) {
  bool known = LLVMGetNamedFunction(e->module, name) != NULL;
  LLVMValueRef call = emit_call(e, name, LLVMTypeOf(arguments.at[0]), arguments);
  if (known) return call;
  emit_add_attribute(e, LLVMGetCalledValue(call), LLVMAttributeFunctionIndex, "memory", 0);
  emit_add_attribute(e, LLVMGetCalledValue(call), LLVMAttributeFunctionIndex, "nobuiltin", 0);
  return call;
}

// A GPU has no such library, and would keep a stack in memory.
static LLVMValueRef call_routine(emitter *e, const char *name, llvm_values rows) {
  LLVMValueRef result = LLVMGetPoison(LLVMTypeOf(rows.at[0]));
  llvm_values wide = VEC_COPY(e->memory, rows);
  for (unsigned lane = 0; lane < row_lanes(result); lane++) {
    for (size_t i = 0; i < rows.count; i++)
      wide.at[i] = LLVMBuildFPCast(e->builder, row_lane(e, rows.at[i], lane), e->f64, "");
    LLVMValueRef own =
        LLVMBuildFPCast(e->builder, routine_call(e, name, wide), row_element(result), "");
    if (row_lanes(result) == 1) return own;
    result = LLVMBuildInsertElement(e->builder, result, own, index_constant(e, lane), "");
  }
  return result;
}

// A loop over the lanes, on the stack, so that the code does not grow with the row.
static LLVMValueRef call_library(emitter *e, const char *name, llvm_values rows) {
  if (e->target->kind == TARGET_CUDA) return call_routine(e, name, rows);
  LLVMTypeRef element = row_element(rows.at[0]), type = LLVMTypeOf(rows.at[0]);
  if (element == e->f32) name = arena_format(e->memory, "%sf", name);
  if (element == type) return call_scalar(e, name, rows);
  llvm_values slots = VEC_COPY(e->memory, rows), lanes = VEC_COPY(e->memory, rows);
  for (size_t i = 0; i < rows.count; i++) {
    slots.at[i] = emit_scratch_slot(e, (int64_t)i, row_bytes(e, type));
    row_store(e, rows.at[i], slots.at[i]);
  }
  control_range range = control_count(e, index_constant(e, row_lanes(rows.at[0])));
  control_loop loop = control_begin_loop(e, range, (llvm_values){0});
  for (size_t i = 0; i < rows.count; i++)
    lanes.at[i] = row_load(e, element, row_address(e, element, slots.at[i], loop.iv));
  LLVMValueRef result = call_scalar(e, name, lanes);
  row_store(e, result, row_address(e, element, slots.at[0], loop.iv));
  control_end_loop(e, &loop, (llvm_values){0});
  return row_load(e, type, slots.at[0]);
}

// Floats

// Works in f64, so that an exponent gives the same result whether or not it is a constant.
static LLVMValueRef narrow_power(emitter *e, LLVMValueRef base, LLVMValueRef exponent) {
  base = row_cast(e, LLVMFPExt, base, e->f64);
  LLVMValueRef power = elementary_power(e, base, exponent);
  if (!power)
    power = call_library(e, "pow", LLVM_VALUES(base, row_cast(e, LLVMFPExt, exponent, e->f64)));
  return row_cast(e, LLVMFPTrunc, power, e->f32);
}

static LLVMValueRef compute_float(emitter *e, ir_op_kind kind, llvm_values x) {
  LLVMValueRef extremum = x86_float_extremum(e, kind, x);
  if (extremum) return extremum;
  if (instructions[kind]) return row_binary(e, instructions[kind], x.at[0], x.at[1]);
  if (intrinsics[kind]) return row_intrinsic(e, intrinsics[kind], x);
  elementary_function *own = row_element(x.at[0]) == e->f32 ? elementary_lookup(kind) : NULL;
  if (own) return own(e, x.at[0]);
  if (kind == IR_MATH_POWF && row_element(x.at[0]) == e->f32)
    return narrow_power(e, x.at[0], x.at[1]);
  const char *name = kind == IR_ARITH_REMF ? "fmod" : library_function(ir_def_of(e->ctx, kind));
  if (name) return call_library(e, name, x);
  if (kind == IR_ARITH_NEGF) return LLVMBuildFNeg(e->builder, x.at[0], "");
  if (kind == IR_MATH_RSQRT) {
    LLVMValueRef root = compute_float(e, IR_MATH_SQRT, x);
    return row_binary(e, LLVMFDiv, row_float(e, root, 1), root);
  }
  assert(kind == IR_MATH_CLAMPF);
  LLVMValueRef capped = compute_float(e, IR_ARITH_MINIMUMF, LLVM_VALUES(x.at[0], x.at[2]));
  return compute_float(e, IR_ARITH_MAXIMUMF, LLVM_VALUES(capped, x.at[1]));
}

static llvm_values widen_all(emitter *e, dtype type, llvm_values x) {
  llvm_values wide = VEC_COPY(e->memory, x);
  for (size_t i = 0; i < x.count; i++) wide.at[i] = float_widen(e, type, x.at[i]);
  return wide;
}

static LLVMValueRef float_op(emitter *e, ir_op_kind kind, dtype type, llvm_values x) {
  if (!float_is_narrow(type)) return compute_float(e, kind, x);
  // The sign ops change one bit, even of a NaN.
  if (kind == IR_ARITH_NEGF) return row_binary_int(e, LLVMXor, x.at[0], INT16_MIN);
  if (kind == IR_MATH_ABSF) return row_binary_int(e, LLVMAnd, x.at[0], INT16_MAX);
  if (kind == IR_MATH_COPYSIGN) {
    LLVMValueRef sign = row_binary_int(e, LLVMAnd, x.at[1], INT16_MIN);
    return row_binary(e, LLVMOr, row_binary_int(e, LLVMAnd, x.at[0], INT16_MAX), sign);
  }
  return float_round(e, type, compute_float(e, kind, widen_all(e, type, x)));
}

// A large exponent loses its parity as a double, so the sign is put back by hand.
static LLVMValueRef float_power(emitter *e, LLVMValueRef base, LLVMValueRef exponent) {
  bool is_narrow = row_element(base) == e->f32;
  base = float_round(e, (dtype){DTYPE_F64, 64}, base);
  LLVMValueRef wide = row_cast(e, LLVMSIToFP, exponent, e->f64);
  LLVMValueRef power = is_narrow ? elementary_power(e, base, wide) : NULL;
  if (power) return power;
  LLVMValueRef size = compute_float(e, IR_MATH_ABSF, LLVM_VALUES(base));
  size = call_library(e, "pow", LLVM_VALUES(size, wide));
  LLVMValueRef with_sign = compute_float(e, IR_MATH_COPYSIGN, LLVM_VALUES(size, base));
  return row_select(e, row_resize(e, exponent, e->i1, false), with_sign, size);
}

static LLVMValueRef classify(emitter *e, ir_op_kind kind, dtype type, LLVMValueRef x) {
  if (kind == IR_MATH_ISNAN) return row_test_float(e, LLVMRealUNO, x, 0);
  LLVMValueRef size = compute_float(e, IR_MATH_ABSF, LLVM_VALUES(x));
  if (kind == IR_MATH_ISINF) return row_test_float(e, LLVMRealOEQ, size, INFINITY);
  LLVMValueRef finite = row_test_float(e, LLVMRealOLT, size, INFINITY);
  if (kind == IR_MATH_ISFINITE) return finite;
  double smallest = type.kind == DTYPE_F64 ? 0x1p-1022 : 0x1p-126;
  if (type.kind == DTYPE_F16) smallest = 0x1p-14;
  return row_binary(e, LLVMAnd, finite, row_test_float(e, LLVMRealOGE, size, smallest));
}

// Integers

static LLVMValueRef shift(emitter *e, ir_op_kind kind, dtype type, LLVMValueRef a, LLVMValueRef b) {
  LLVMValueRef last = row_int(e, b, type.width - 1);
  if (kind == IR_ARITH_SHRSI) return row_binary(e, LLVMAShr, a, row_pick(e, LLVMIntULT, b, last));
  LLVMValueRef shifted = row_binary(e, kind == IR_ARITH_SHLI ? LLVMShl : LLVMLShr, a, b);
  return row_select(e, row_compare(e, LLVMIntULE, b, last), shifted, row_int(e, a, 0));
}

// By squaring, for as long as any lane has digits left.
static LLVMValueRef int_power(emitter *e, LLVMValueRef base, LLVMValueRef exponent) {
  LLVMValueRef longest = row_resize(e, row_any(e, exponent), e->i64, false);
  LLVMValueRef spare = row_intrinsic(e, "llvm.ctlz", LLVM_VALUES(longest, LLVMConstNull(e->i1)));
  LLVMValueRef digits = row_binary(e, LLVMSub, index_constant(e, 64), spare);
  // Of the reciprocals, only those of 1 and -1 are integers, and they are their own.
  LLVMValueRef whole = row_test_int(e, LLVMIntSGE, exponent, 0);
  whole = row_binary(e, LLVMOr, whole, row_test_int(e, LLVMIntEQ, base, 1));
  whole = row_binary(e, LLVMOr, whole, row_test_int(e, LLVMIntEQ, base, -1));
  LLVMValueRef start = row_resize(e, whole, row_element(base), false);

  control_loop loop =
      control_begin_loop(e, control_count(e, digits), LLVM_VALUES(start, base, exponent));
  LLVMValueRef power = loop.carried.at[0], square = loop.carried.at[1], rest = loop.carried.at[2];
  LLVMValueRef odd = row_resize(e, rest, e->i1, false);
  power = row_select(e, odd, row_binary(e, LLVMMul, power, square), power);
  square = row_binary(e, LLVMMul, square, square);
  if (row_element(rest) != e->i1) rest = row_binary_int(e, LLVMLShr, rest, 1);
  return control_end_loop(e, &loop, LLVM_VALUES(power, square, rest)).at[0];
}

static LLVMValueRef int_op(emitter *e, ir_op_kind kind, dtype type, llvm_values x) {
  if (instructions[kind]) return row_binary(e, instructions[kind], x.at[0], x.at[1]);
  if (intrinsics[kind]) return row_intrinsic(e, intrinsics[kind], x);
  llvm_values never_poison = LLVM_VALUES(x.at[0], LLVMConstNull(e->i1));
  switch (kind) {
  case IR_MATH_ABSI: return row_intrinsic(e, "llvm.abs", never_poison);
  case IR_MATH_CTLZ: return row_intrinsic(e, "llvm.ctlz", never_poison);
  case IR_MATH_CTTZ: return row_intrinsic(e, "llvm.cttz", never_poison);
  case IR_MATH_IPOWI: return int_power(e, x.at[0], x.at[1]);
  default: return shift(e, kind, type, x.at[0], x.at[1]);
  }
}

LLVMValueRef elementwise_row_op(emitter *e, ir_op_kind kind, dtype type, llvm_values operands) {
  return dtype_is_float(type) ? float_op(e, kind, type, operands) : int_op(e, kind, type, operands);
}

static LLVMValueRef divide_unsigned(emitter *e, ir_op_kind kind, LLVMValueRef a, LLVMValueRef b) {
  LLVMValueRef quotient = row_binary(e, LLVMUDiv, a, b), rest = row_binary(e, LLVMURem, a, b);
  if (kind != IR_ARITH_CEILDIVUI) return kind == IR_ARITH_DIVUI ? quotient : rest;
  LLVMValueRef inexact = row_test_int(e, LLVMIntNE, rest, 0);
  return row_binary(e, LLVMAdd, quotient, row_resize(e, inexact, row_element(a), false));
}

static LLVMValueRef divide_signed(emitter *e, ir_op_kind kind, LLVMValueRef a, LLVMValueRef b) {
  if (row_element(a) == e->i1) // The divisor is -1, and negating changes nothing.
    return kind == IR_ARITH_REMSI ? row_int(e, a, 0) : a;
  // The smallest number over -1 would trap.
  LLVMValueRef negates = row_test_int(e, LLVMIntEQ, b, -1);
  b = row_select(e, negates, row_int(e, b, 1), b);
  LLVMValueRef rest = row_binary(e, LLVMSRem, a, b);
  if (kind == IR_ARITH_REMSI) return rest;
  LLVMValueRef quotient = row_binary(e, LLVMSDiv, a, b);
  quotient = row_select(e, negates, LLVMBuildNeg(e->builder, a, ""), quotient);
  if (kind == IR_ARITH_DIVSI) return quotient;
  bool up = kind == IR_ARITH_CEILDIVSI;
  LLVMValueRef signs = row_binary(e, LLVMXor, a, b);
  LLVMValueRef wrong_way = row_test_int(e, up ? LLVMIntSGE : LLVMIntSLT, signs, 0);
  wrong_way = row_binary(e, LLVMAnd, wrong_way, row_test_int(e, LLVMIntNE, rest, 0));
  return row_binary(e, LLVMAdd, quotient, row_resize(e, wrong_way, row_element(a), !up));
}

static void check_divisor(emitter *e, const ir_op *op) {
  llvm_values rows = emit_rows(e, ir_operand(op, 1));
  LLVMValueRef zero = row_test_int(e, LLVMIntEQ, rows.at[0], 0);
  for (size_t i = 1; i < rows.count; i++)
    zero = row_binary(e, LLVMOr, zero, row_test_int(e, LLVMIntEQ, rows.at[i], 0));
  emit_fail_if(e, row_any(e, zero), op,
               arena_format(e->memory, "division by zero in '%s'", op->def->name));
}

// One result of an op that gives the low and high halves of a sum or product.
static LLVMValueRef extended(emitter *e, ir_op_kind kind, dtype type, llvm_values x, bool high) {
  if (kind == IR_ARITH_ADDUI_EXTENDED) {
    LLVMValueRef sum = row_binary(e, LLVMAdd, x.at[0], x.at[1]);
    return high ? row_compare(e, LLVMIntULT, sum, x.at[0]) : sum;
  }
  if (!high) return row_binary(e, LLVMMul, x.at[0], x.at[1]);
  bool is_signed = kind == IR_ARITH_MULSI_EXTENDED;
  LLVMTypeRef wide = LLVMIntTypeInContext(e->llvm, 2 * type.width);
  LLVMValueRef a = row_resize(e, x.at[0], wide, is_signed);
  LLVMValueRef product = row_binary(e, LLVMMul, a, row_resize(e, x.at[1], wide, is_signed));
  return row_resize(e, row_binary_int(e, LLVMLShr, product, type.width), row_element(x.at[0]),
                    false);
}

// Dispatch

static LLVMValueRef compare_floats(emitter *e, const ir_op *op, dtype type, llvm_values x) {
  LLVMValueRef a = float_widen(e, type, x.at[0]), b = float_widen(e, type, x.at[1]);
  return LLVMBuildFCmp(e->builder, float_predicates[ir_op_int(op, "predicate")], a, b, "");
}

static LLVMValueRef compute_row(emitter *e, const ir_op *op, size_t result, llvm_values x) {
  ir_op_kind kind = ir_kind(op);
  dtype from = ir_operand(op, 0)->type->scalar, to = op->results.at[result]->type->scalar;
  LLVMValueRef a = x.at[0];
  switch (kind) {
  case IR_OTHER:
    return float_round(e, to, call_library(e, library_function(op->def), widen_all(e, from, x)));
  case IR_ARITH_SELECT: return row_select(e, a, x.at[1], x.at[2]);
  case IR_ARITH_CMPI: return row_compare(e, int_predicates[ir_op_int(op, "predicate")], a, x.at[1]);
  case IR_ARITH_CMPF: return compare_floats(e, op, from, x);
  case IR_ARITH_DIVSI:
  case IR_ARITH_CEILDIVSI:
  case IR_ARITH_FLOORDIVSI:
  case IR_ARITH_REMSI: return divide_signed(e, kind, a, x.at[1]);
  case IR_ARITH_DIVUI:
  case IR_ARITH_CEILDIVUI:
  case IR_ARITH_REMUI: return divide_unsigned(e, kind, a, x.at[1]);
  case IR_ARITH_ADDUI_EXTENDED:
  case IR_ARITH_MULSI_EXTENDED:
  case IR_ARITH_MULUI_EXTENDED: return extended(e, kind, from, x, result == 1);
  case IR_ARITH_EXTSI:
  case IR_ARITH_INDEX_CAST: return row_resize(e, a, row_element_type(e, to), true);
  case IR_ARITH_EXTUI:
  case IR_ARITH_TRUNCI:
  case IR_ARITH_INDEX_CASTUI: return row_resize(e, a, row_element_type(e, to), false);
  case IR_ARITH_BITCAST: return row_cast(e, LLVMBitCast, a, row_element_type(e, to));
  case IR_ARITH_EXTF:
  case IR_ARITH_TRUNCF: return float_round(e, to, float_widen(e, from, a));
  case IR_ARITH_SITOFP:
  case IR_ARITH_UITOFP: return float_from_int(e, to, a, kind == IR_ARITH_SITOFP);
  case IR_ARITH_FPTOSI:
  case IR_ARITH_FPTOUI:
    return float_to_int(e, to, float_widen(e, from, a), kind == IR_ARITH_FPTOSI);
  case IR_MATH_FPOWI: return float_round(e, to, float_power(e, float_widen(e, from, a), x.at[1]));
  case IR_MATH_ISNAN:
  case IR_MATH_ISINF:
  case IR_MATH_ISFINITE:
  case IR_MATH_ISNORMAL: return classify(e, kind, from, float_widen(e, from, a));
  default: return elementwise_row_op(e, kind, from, x);
  }
}

// The operand of an add or subtract that is a multiply to fuse with it, or -1. A product with other
// users stays rounded, so that `p - max(p)` is still 0.
static int fused_operand(const emitter *e, const ir_op *op) {
  if (!ir_is(op, IR_ARITH_ADDF) && !ir_is(op, IR_ARITH_SUBF)) return -1;
  if (e->target->exact || !e->target->has_fma || float_is_narrow(ir_result(op)->type->scalar))
    return -1;
  for (int i = 0; i < 2; i++) {
    const ir_value *value = ir_operand(op, (size_t)i);
    if (ir_is(value->op, IR_ARITH_MULF) && value->op->block == op->block && ir_has_one_use(value))
      return i;
  }
  return -1;
}

static LLVMValueRef fused_row(emitter *e, const ir_op *op, int product, size_t row) {
  const ir_op *multiply = ir_operand(op, (size_t)product)->op;
  LLVMValueRef x[] = {emit_rows(e, ir_operand(multiply, 0)).at[row],
                      emit_rows(e, ir_operand(multiply, 1)).at[row],
                      emit_rows(e, ir_operand(op, (size_t)!product)).at[row]};
  size_t subtracted = product == 0 ? 2 : 0;
  if (ir_is(op, IR_ARITH_SUBF)) x[subtracted] = LLVMBuildFNeg(e->builder, x[subtracted], "");
  return row_intrinsic(e, "llvm.fma", (llvm_values){x, COUNT_OF(x)});
}

void emit_elementwise(emitter *e, const ir_op *op) {
  if (ir_has_trait(op, IR_TRAIT_MAY_TRAP)) check_divisor(e, op);
  int product = fused_operand(e, op);
  llvm_values x = VEC_NEW(e->memory, llvm_values, op->operands.count);
  for (size_t result = 0; result < op->results.count; result++) {
    llvm_values rows = VEC_NEW(e->memory, llvm_values, rows_count(ir_result(op)->type->shape));
    for (size_t row = 0; row < rows.count; row++) {
      for (size_t i = 0; i < x.count; i++) {
        llvm_values operand = emit_rows(e, ir_operand(op, i));
        x.at[i] = operand.at[row % operand.count]; // The condition of a select may be a scalar.
      }
      rows.at[row] = product < 0 ? compute_row(e, op, result, x) : fused_row(e, op, product, row);
    }
    emit_bind_rows(e, op->results.at[result], rows);
  }
}
