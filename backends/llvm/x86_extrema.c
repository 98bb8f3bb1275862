// x86_extrema.c: no x86 instruction both keeps a NaN and orders the zeros, so each takes a few.
#include "backends/llvm/x86_extrema.h"

#include "backends/llvm/shuffle.h"
#include "core/support/features.h"

enum { ZMM_BYTES = 64, MAJORITY = 0xE8, MOST_SHUFFLES = 6 };

static unsigned zmm_lanes(emitter *e, LLVMValueRef row) {
  return (unsigned)(ZMM_BYTES / row_bytes(e, row_element(row)));
}

// Each bit that at least two of three rows have. LLVM would make two instructions of it.
static LLVMValueRef majority(emitter *e, LLVMValueRef a, LLVMValueRef b, LLVMValueRef c) {
  unsigned all = row_lanes(a), lanes = zmm_lanes(e, a);
  const char *name = row_element(a) == e->i32 ? "llvm.x86.avx512.pternlog.d.512"
                                              : "llvm.x86.avx512.pternlog.q.512";
  llvm_values registers = VEC_NEW(e->memory, llvm_values, all / lanes);
  for (unsigned i = 0; i < registers.count; i++) {
    llvm_values operands = LLVM_VALUES(a, b, c, LLVMConstInt(e->i32, MAJORITY, false));
    for (size_t j = 0; j < 3; j++)
      operands.at[j] = shuffle_lanes(e, operands.at[j], i * lanes, lanes);
    registers.at[i] = row_intrinsic_of(e, name, (llvm_types){0}, operands);
  }
  return shuffle_rearrange(e, registers, (shuffle_view){INTS(all), INTS(1)}, all).at[0];
}

// The negation of a row that is itself a negation, or some shuffles of such rows; else NULL.
static LLVMValueRef undo_negation(emitter *e, LLVMValueRef row, int shuffles) {
  if (LLVMIsPoison(row)) return row;
  if (LLVMIsAUnaryOperator(row)) return LLVMGetOperand(row, 0);
  if (!shuffles || !LLVMIsAShuffleVectorInst(row)) return NULL;
  LLVMValueRef sources[2];
  for (unsigned i = 0; i < 2; i++) {
    sources[i] = undo_negation(e, LLVMGetOperand(row, i), shuffles - 1);
    if (!sources[i]) return NULL;
  }
  LLVMValueRef shuffle = LLVMInstructionClone(row);
  for (unsigned i = 0; i < 2; i++) LLVMSetOperand(shuffle, i, sources[i]);
  LLVMInsertIntoBuilder(e->builder, shuffle);
  return shuffle;
}

static LLVMValueRef negate(emitter *e, LLVMValueRef row) {
  LLVMValueRef undone = undo_negation(e, row, MOST_SHUFFLES);
  return undone ? undone : LLVMBuildFNeg(e->builder, row, "");
}

// x86's instruction, which gives `b` for a NaN or a pair of zeros. The result is its bits.
static LLVMValueRef choose(emitter *e, LLVMRealPredicate wins, LLVMValueRef a, LLVMValueRef b) {
  unsigned width = 8 * (unsigned)row_bytes(e, row_element(a));
  LLVMValueRef chosen = row_select(e, LLVMBuildFCmp(e->builder, wins, a, b, ""), a, b);
  return row_cast(e, LLVMBitCast, chosen, LLVMIntTypeInContext(e->llvm, width));
}

// The or of the choices in both orders keeps a NaN and prefers -0.
static LLVMValueRef least(emitter *e, LLVMValueRef a, LLVMValueRef b) {
  LLVMValueRef first = choose(e, LLVMRealOLT, a, b), second = choose(e, LLVMRealOLT, b, a);
  return row_cast(e, LLVMBitCast, row_binary(e, LLVMOr, first, second), row_element(a));
}

// It needs the and of the signs instead, which only AVX-512 has in the same instruction. Elsewhere
// it is the least of the negations, which cancel inside a tree of maxima.
static LLVMValueRef greatest(emitter *e, LLVMValueRef a, LLVMValueRef b) {
  if (!features_have(e->target->features, "avx512f") || row_lanes(a) % zmm_lanes(e, a)) {
    LLVMValueRef first = negate(e, a), second = negate(e, b);
    return negate(e, least(e, first, second));
  }
  LLVMValueRef first = choose(e, LLVMRealOGT, a, b), second = choose(e, LLVMRealOGT, b, a);
  LLVMValueRef magnitude = row_int(e, first, row_element(first) == e->i32 ? INT32_MAX : INT64_MAX);
  return row_cast(e, LLVMBitCast, majority(e, first, second, magnitude), row_element(a));
}

static LLVMValueRef extremum(emitter *e, bool maximum, llvm_values x) {
  return (maximum ? greatest : least)(e, x.at[0], x.at[1]);
}

// LLVM 22's `maximumnum` returns the NaN if it can tell that the other operand, a variable, is
// none.
static LLVMValueRef extreme_number(emitter *e, bool maximum, llvm_values x) {
  LLVMValueRef numbers[2];
  for (size_t i = 0; i < 2; i++)
    numbers[i] = row_select(e, row_test_float(e, LLVMRealUNO, x.at[i], 0), x.at[!i], x.at[i]);
  return extremum(e, maximum, (llvm_values){numbers, 2});
}

LLVMValueRef x86_float_extremum(emitter *e, ir_op_kind kind, llvm_values x) {
  bool keeps_nan = kind == IR_ARITH_MAXIMUMF || kind == IR_ARITH_MINIMUMF;
  bool skips_nan = kind == IR_ARITH_MAXNUMF || kind == IR_ARITH_MINNUMF;
  if (!(keeps_nan || skips_nan) || LLVMIsConstant(x.at[0]) || LLVMIsConstant(x.at[1]) ||
      !str_equal(e->target->arch, "x86_64"))
    return NULL;
  if (skips_nan) return extreme_number(e, kind == IR_ARITH_MAXNUMF, x);
  return row_lanes(x.at[0]) > 1 ? extremum(e, kind == IR_ARITH_MAXIMUMF, x) : NULL;
}
