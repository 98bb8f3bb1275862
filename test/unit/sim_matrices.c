// sim_matrices.c: the simulator's `ldmatrix` and `mma.sync`, on kernels that are written by hand
// after the figures of the PTX ISA manual. The products are of small integers, and so exact.
#include "core/support/dtype.h"
#include "core/support/strbuf.h"
#include "test/unit/support/main.h"
#include "test/unit/support/simulated.h"

#include <math.h>

static const dtype f16 = {DTYPE_F16, 16}, bf16 = {DTYPE_BF16, 16}, f32 = {DTYPE_F32, 32};

static int a_at(int m, int k) { return (m * 7 + k * k + m * k) % 9 - 4; }
static int b_at(int k, int n) { return (k * 3 + n * n + k * n) % 7 - 3; }
static int c_at(int m, int n) { return m * 8 + n; }

static int product_at(int m, int n, int depth) {
  int sum = c_at(m, n);
  for (int k = 0; k < depth; k++) sum += a_at(m, k) * b_at(k, n);
  return sum;
}

// Words 0 to 127 are A by rows, 128 to 191 are B, and C follows by rows.
enum { B_WORD = 128, C_WORD = 192 };

static void fill(uint32_t *in, dtype type, dtype sums, bool b_by_columns) {
  int depth = type.width == 32 ? 8 : 16;
  for (int k = 0; k < depth; k++) {
    for (int m = 0; m < 16; m++)
      scalar_store(type, in, m * depth + k, scalar_from_float(type, a_at(m, k)));
    for (int n = 0; n < 8; n++)
      scalar_store(type, in + B_WORD, b_by_columns ? n * depth + k : k * 8 + n,
                   scalar_from_float(type, b_at(k, n)));
  }
  for (int i = 0; i < 128; i++)
    scalar_store(sums, in + C_WORD, i, scalar_from_float(sums, c_at(i / 8, i % 8)));
}

static int count_wrong(const simulated_run *run, dtype sums, int depth) {
  ck_assert_str_eq(run->error, "");
  int wrong = 0;
  for (int i = 0; i < 128; i++)
    wrong +=
        scalar_to_float(sums, scalar_load(sums, run->out, i)) != product_at(i / 8, i % 8, depth);
  return wrong;
}

static void load_word(strbuf *body, const char *name, const char *type, const char *base,
                      int word) {
  strbuf_printf(body, "%%p%s = getelementptr i32, ptr %%%s, i32 %d %%%s = load %s, ptr %%p%s\n",
                name, base, word, name, type, name);
}

// With f32 sums, a lane has two neighbours in row t / 4, and the two that lie 8 rows below.
static void multiply_f32(strbuf *body, const char *instruction, const char *type) {
  strbuf_puts(body,
              "%c = getelementptr i64, ptr %in, i32 %t %d = getelementptr i64, ptr %out, i32 %t");
  const int words[] = {0, 1, 64, 65};
  for (int i = 0; i < 4; i++)
    load_word(body, (char[]){'c', (char)('0' + i), 0}, "float", "c", C_WORD + words[i]);
  strbuf_printf(body,
                "%%r = call {float, float, float, float} $mma.%s(%s %%a0, %s %%a1, %s %%a2, "
                "%s %%a3, %s %%b0, %s %%b1, float %%c0, float %%c1, float %%c2, float %%c3)\n",
                instruction, type, type, type, type, type, type);
  for (int i = 0; i < 4; i++)
    strbuf_printf(body,
                  "%%d%d = extractvalue {float, float, float, float} %%r, %d "
                  "%%q%d = getelementptr i32, ptr %%d, i32 %d store float %%d%d, ptr %%q%d\n",
                  i, i, i, words[i], i, i);
}

// A row of A and a column of B are 8 words in all three types. A lane starts at word t % 4 of the
// one numbered t / 4; `words` are the distances of its six registers from there.
static void load_operands(strbuf *body, const char *type, const int *words) {
  strbuf_puts(body, "%g = lshr i32 %t, 2 %m = and i32 %t, 3 "
                    "%own = getelementptr [8 x i32], ptr %in, i32 %g, i32 %m\n");
  const char *names[] = {"a0", "a1", "a2", "a3", "b0", "b1"};
  for (int i = 0; i < 6; i++) load_word(body, names[i], type, "own", words[i]);
}

static const int right_words[] = {0, 64, 4, 68, B_WORD, B_WORD + 4};

static int wrong_with(dtype type, const int *words, uint32_t noise) {
  static uint32_t in[SIMULATED_WORDS];
  fill(in, type, f32, true);
  for (int i = 0; i < C_WORD; i++) in[i] |= in[i] ? noise : 0;
  strbuf body = {0};
  const char *held = type.kind == DTYPE_F16 ? "<2 x half>" : "i32";
  load_operands(&body, held, words);
  multiply_f32(&body,
               type.kind == DTYPE_F16    ? "m16n8k16.row.col.f32.f32"
               : type.kind == DTYPE_BF16 ? "m16n8k16.row.col.bf16"
                                         : "m16n8k8.row.col.tf32",
               held);
  int wrong = count_wrong(SIMULATE(strbuf_text(&body), .in = in), f32, type.width == 32 ? 8 : 16);
  strbuf_destroy(&body);
  return wrong;
}

START_TEST(the_manuals_layout_gives_the_exact_product) {
  ck_assert_int_eq(wrong_with(f16, right_words, 0), 0);
  ck_assert_int_eq(wrong_with(bf16, right_words, 0), 0);
  ck_assert_int_eq(wrong_with(f32, right_words, 0), 0);
}
END_TEST

START_TEST(a_wrong_fragment_layout_gives_a_wrong_product) {
  const int a_by_rows[] = {0, 4, 64, 68, B_WORD, B_WORD + 4};
  const int b_exchanged[] = {0, 64, 4, 68, B_WORD + 4, B_WORD};
  const dtype types[] = {f16, bf16, f32};
  for (size_t i = 0; i < COUNT_OF(types); i++) {
    ck_assert_int_gt(wrong_with(types[i], a_by_rows, 0), 64);
    ck_assert_int_gt(wrong_with(types[i], b_exchanged, 0), 64);
  }
}
END_TEST

START_TEST(tf32_ignores_exactly_thirteen_bits) {
  ck_assert_int_eq(wrong_with(f32, right_words, 0x1fff), 0);
  ck_assert_int_gt(wrong_with(f32, right_words, 0x2000), 64);
}
END_TEST

// All of A is one value, and B is all ones, so each sum is 16 times that value.
static float sum_of_sixteen(uint16_t bits) {
  static uint32_t in[SIMULATED_WORDS];
  for (int i = 0; i < C_WORD; i++) in[i] = (i < B_WORD ? bits : 0x3c00U) * 0x10001;
  strbuf body = {0};
  load_operands(&body, "<2 x half>", right_words);
  multiply_f32(&body, "m16n8k16.row.col.f32.f32", "<2 x half>");
  uint32_t sum = SIMULATE(strbuf_text(&body), .in = in)->out[0];
  strbuf_destroy(&body);
  return (float)scalar_to_float(f32, sum);
}

START_TEST(f16_inputs_keep_their_whole_range) {
  ck_assert(sum_of_sixteen(0x8001) == -0x1p-20F);
  ck_assert(sum_of_sixteen(0x7bff) == 16 * 65504);
  ck_assert(sum_of_sixteen(0xfc00) == -INFINITY);
  ck_assert(isnan(sum_of_sixteen(0x7e00)));
}
END_TEST

START_TEST(sums_may_be_f16) {
  static uint32_t in[SIMULATED_WORDS];
  fill(in, f16, f16, true);
  strbuf body = {0};
  load_operands(&body, "<2 x half>", right_words);
  strbuf_puts(&body, "%c = getelementptr i32, ptr %in, i32 %t");
  load_word(&body, "c0", "<2 x half>", "c", C_WORD);
  load_word(&body, "c1", "<2 x half>", "c", C_WORD + 32);
  strbuf_puts(&body,
              "%r = call {<2 x half>, <2 x half>} $mma.m16n8k16.row.col.f16.f16(<2 x half> %a0, "
              "<2 x half> %a1, <2 x half> %a2, <2 x half> %a3, <2 x half> %b0, <2 x half> %b1, "
              "<2 x half> %c0, <2 x half> %c1) "
              "%d0 = extractvalue {<2 x half>, <2 x half>} %r, 0 "
              "%d1 = extractvalue {<2 x half>, <2 x half>} %r, 1 "
              "%q0 = getelementptr i32, ptr %out, i32 %t %q1 = getelementptr i32, ptr %q0, i32 32 "
              "store <2 x half> %d0, ptr %q0 store <2 x half> %d1, ptr %q1");
  ck_assert_int_eq(count_wrong(SIMULATE(strbuf_text(&body), .in = in), f16, 16), 0);
  strbuf_destroy(&body);
}
END_TEST

// Each thread copies 32 bytes of the input to shared memory.
#define STAGE                                                                                      \
  "%from = getelementptr <8 x i32>, ptr %in, i32 %t %v = load <8 x i32>, ptr %from "               \
  "%to = getelementptr <8 x i32>, ptr addrspace(3) %s, i32 %t "                                    \
  "store <8 x i32> %v, ptr addrspace(3) %to BAR "

static int wrong_through_ldmatrix(const char *b_suffix) {
  static uint32_t in[SIMULATED_WORDS];
  fill(in, bf16, f32, false);
  strbuf body = {0};
  strbuf_printf(&body,
                "%s %%row = and i32 %%t, 15 %%half = lshr i32 %%t, 4 %%k = add i32 %%row, 32 "
                "%%pa = getelementptr [2 x i128], ptr addrspace(3) %%s, i32 %%row, i32 %%half "
                "%%pb = getelementptr i128, ptr addrspace(3) %%s, i32 %%k "
                "%%fa = call {i32, i32, i32, i32} "
                "$ldmatrix.sync.aligned.m8n8.x4.b16.p3(ptr addrspace(3) %%pa) "
                "%%fb = call {i32, i32} "
                "$ldmatrix.sync.aligned.m8n8.x2%s.b16.p3(ptr addrspace(3) %%pb) ",
                STAGE, b_suffix);
  for (int i = 0; i < 4; i++)
    strbuf_printf(&body, "%%a%d = extractvalue {i32, i32, i32, i32} %%fa, %d ", i, i);
  for (int i = 0; i < 2; i++)
    strbuf_printf(&body, "%%b%d = extractvalue {i32, i32} %%fb, %d ", i, i);
  multiply_f32(&body, "m16n8k16.row.col.bf16", "i32");
  int wrong = count_wrong(SIMULATE(strbuf_text(&body), .in = in), f32, 16);
  strbuf_destroy(&body);
  return wrong;
}

START_TEST(a_row_major_b_needs_a_transposing_load) {
  ck_assert_int_eq(wrong_through_ldmatrix(".trans"), 0);
  ck_assert_int_gt(wrong_through_ldmatrix(""), 64);
}
END_TEST

#define LOAD_ONE(stride)                                                                           \
  STAGE "%o = mul i32 %t, " #stride " %p = getelementptr i8, ptr addrspace(3) %s, i32 %o "         \
        "%r = call i32 $ldmatrix.sync.aligned.m8n8.x1.b16.p3(ptr addrspace(3) %p) "                \
        "%q = getelementptr i32, ptr %out, i32 %t store i32 %r, ptr %q"

START_TEST(one_matrix_takes_the_addresses_of_eight_lanes) {
  const simulated_run *run = SIMULATE(LOAD_ONE(144), .shared_bytes = 1024);
  ck_assert_str_eq(run->error, "");
  for (unsigned t = 0; t < 32; t++) ck_assert_uint_eq(run->out[t], t / 4 * 36 + t % 4);
}
END_TEST

START_TEST(rows_in_the_same_banks_conflict) {
  uint64_t of_staging = SIMULATE(STAGE)->counts.traffic.conflicts;
  ck_assert_uint_eq(SIMULATE(LOAD_ONE(16))->counts.traffic.conflicts - of_staging, 0);
  ck_assert_uint_eq(SIMULATE(LOAD_ONE(144))->counts.traffic.conflicts - of_staging, 0);
  ck_assert_uint_eq(SIMULATE(LOAD_ONE(64))->counts.traffic.conflicts - of_staging, 3);
  ck_assert_uint_eq(SIMULATE(LOAD_ONE(128))->counts.traffic.conflicts - of_staging, 7);
}
END_TEST

START_TEST(ldmatrix_needs_aligned_rows_and_a_whole_warp) {
  ck_assert_str_eq(
      SIMULATE(LOAD_ONE(24))->error,
      "misaligned: ldmatrix of 16 bytes at offset 24 of the 4096 bytes of shared memory "
      "needs a multiple of 16 (kernel k, block 0, thread 1)");
  ck_assert_str_eq(SIMULATE(LOAD_ONE(16), 48)->error,
                   "ldmatrix needs a warp of 32 threads, not 16 (kernel k, block 0, thread 32)");
}
END_TEST

START_TEST(tf32_rounds_ties_away_from_zero) {
  static const uint32_t in[SIMULATED_WORDS] = {0x3f800fff, 0x3f801000, 0xbf801000,
                                               0x7f7fffff, 0xff800000, 0x7f800001};
  const uint32_t rounded[] = {0x3f800000, 0x3f802000, 0xbf802000,
                              0x7f800000, 0xff800000, 0x7fffe000};
  const simulated_run *run =
      SIMULATE("%p = getelementptr i32, ptr %in, i32 %t %x = load float, ptr %p "
               "%r = call i32 $f2tf32.rna(float %x) "
               "%q = getelementptr i32, ptr %out, i32 %t store i32 %r, ptr %q",
               .in = in);
  ck_assert_mem_eq(run->out, rounded, sizeof rounded);
}
END_TEST
