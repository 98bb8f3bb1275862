// dot.c: cuts the rows of a dot-product step into registers, and calls an intrinsic on each.
#include "backends/llvm/dot.h"

#include "backends/llvm/shuffle.h"
#include "core/support/features.h"
#include "matchers/dot_step.h"

enum { FEWEST_LANES = 4 };

// An intrinsic for each register of 4, 8 and 16 lanes.
static const char *const x86_names[DOT_KIND_COUNT][3] = {
    [DOT_S8S8] = {"llvm.x86.avx2.vpdpbssd.128", "llvm.x86.avx2.vpdpbssd.256"},
    [DOT_U8U8] = {"llvm.x86.avx2.vpdpbuud.128", "llvm.x86.avx2.vpdpbuud.256"},
    [DOT_U8S8] = {"llvm.x86.avx512.vpdpbusd.128", "llvm.x86.avx512.vpdpbusd.256",
                  "llvm.x86.avx512.vpdpbusd.512"},
    [DOT_S16S16] = {"llvm.x86.sse2.pmadd.wd", "llvm.x86.avx2.pmadd.wd",
                    "llvm.x86.avx512.pmaddw.d.512"},
    [DOT_BF16] = {"llvm.x86.avx512bf16.dpbf16ps.128", "llvm.x86.avx512bf16.dpbf16ps.256",
                  "llvm.x86.avx512bf16.dpbf16ps.512"},
};

static const char *const arm_names[DOT_KIND_COUNT] = {
    [DOT_S8S8] = "llvm.aarch64.neon.sdot",
    [DOT_U8U8] = "llvm.aarch64.neon.udot",
    [DOT_U8S8] = "llvm.aarch64.neon.usdot",
    [DOT_BF16] = "llvm.aarch64.neon.bfdot",
};

static unsigned register_lanes(const target_info *target) {
  return features_have(target->features, "avx2") ? (unsigned)target->vector_bytes / 4
                                                 : FEWEST_LANES;
}

static LLVMValueRef emit_register(emitter *e, const dot_form *form, LLVMValueRef sum,
                                  LLVMValueRef a, LLVMValueRef b) {
  unsigned lanes = row_lanes(sum);
  LLVMTypeRef number = form->kind == DOT_BF16 ? LLVMBFloatTypeInContext(e->llvm)
                                              : LLVMIntTypeInContext(e->llvm, form->width);
  LLVMTypeRef numbers = row_type(number, lanes * dot_form_depth(form));
  a = LLVMBuildBitCast(e->builder, a, numbers, "");
  b = LLVMBuildBitCast(e->builder, b, numbers, "");
  if (!str_equal(e->target->arch, "x86_64"))
    return row_intrinsic_of(e, arm_names[form->kind], LLVM_TYPES(LLVMTypeOf(sum), numbers),
                            LLVM_VALUES(sum, a, b));
  const char *name = x86_names[form->kind][lanes / 8];
  if (form->kind != DOT_S16S16)
    return row_intrinsic_of(e, name, (llvm_types){0}, LLVM_VALUES(sum, a, b));
  // LLVM makes one `vpdpwssd` of the two where that is faster.
  return row_binary(e, LLVMAdd, sum, row_intrinsic_of(e, name, (llvm_types){0}, LLVM_VALUES(a, b)));
}

// `count` lanes from `first` on, in a register of `lanes`. A scalar stands for all lanes.
static LLVMValueRef piece_of(emitter *e, LLVMValueRef row, unsigned first, unsigned count,
                             unsigned lanes) {
  if (row_lanes(row) == 1) return row_splat(e, row, lanes);
  shuffle_pick picks[16];
  for (unsigned i = 0; i < lanes; i++) picks[i] = (shuffle_pick){row, first + i % count};
  return shuffle_collect(e, picks, lanes, lanes).at[0];
}

static LLVMValueRef emit_row(emitter *e, const dot_form *form, LLVMValueRef sum, LLVMValueRef a,
                             LLVMValueRef b) {
  unsigned total = row_lanes(sum), most = register_lanes(e->target);
  shuffle_pick *picks = ARENA_ARRAY(e->memory, shuffle_pick, total);
  for (unsigned first = 0; first < total; first += most) {
    unsigned count = (unsigned)min_i64(total - first, most);
    unsigned lanes = shuffle_padded_lanes((unsigned)max_i64(count, FEWEST_LANES));
    LLVMValueRef old = piece_of(e, sum, first, count, lanes);
    LLVMValueRef left = piece_of(e, a, first, count, lanes);
    LLVMValueRef piece = emit_register(e, form, old, left, piece_of(e, b, first, count, lanes));
    for (unsigned i = 0; i < count; i++) picks[first + i] = (shuffle_pick){piece, i};
  }
  return shuffle_collect(e, picks, total, total).at[0];
}

bool emit_dot_step(emitter *e, const ir_op *op) {
  dot_step step;
  if (!dot_step_analyze(op, &step) || !dot_form_is_native(step.form, e->target) ||
      (step.form->kind == DOT_BF16 && e->target->exact))
    return false;
  // Hoisting can leave a word outside the parallel loop whose body is being outlined.
  for (size_t side = 0; side < 2; side++)
    if (!ptr_map_get(&e->frame->values, step.words[side])) return false;
  llvm_values rows = VEC_COPY(e->memory, emit_rows(e, step.accumulator));
  llvm_values a = emit_rows(e, step.words[0]), b = emit_rows(e, step.words[1]);
  for (size_t i = 0; i < rows.count; i++)
    rows.at[i] = emit_row(e, step.form, rows.at[i], a.at[i % a.count], b.at[i % b.count]);
  emit_bind_rows(e, ir_result(op), rows);
  return true;
}
