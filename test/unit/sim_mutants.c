// sim_mutants.c: breaks the LLVM IR of the default tensor-core matmul, in the ways in which its
// lowering could be wrong, and shows that the simulator tells each from the original.
#include "backends/cuda/cuda.h"
#include "core/support/dtype.h"
#include "driver/pipeline.h"
#include "test/unit/support/main.h"
#include "test/unit/support/simulated.h"

#include <stdlib.h>

enum { M = 32, N = 32, K = 640, SHARED_BYTES = 96 << 10 };

static const char model[] =
    "func.func @main(%a: tensor<32x640xf16>, %b: tensor<640x32xf16>) -> tensor<32x32xf32> {\n"
    "  %zero = arith.constant 0.0 : f32\n"
    "  %empty = tensor.empty() : tensor<32x32xf32>\n"
    "  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<32x32xf32>) -> "
    "tensor<32x32xf32>\n"
    "  %c = linalg.matmul ins(%a, %b : tensor<32x640xf16>, tensor<640x32xf16>)\n"
    "      outs(%zeros : tensor<32x32xf32>) -> tensor<32x32xf32>\n"
    "  return %c : tensor<32x32xf32>\n"
    "}\n";

static const char *lower(arena *memory) {
  diag_engine diag = {0};
  target_info target;
  source_file source = {"model.mlir", model, strlen(model)};
  pipeline_options options = {.model = &source, .target = &target, .jobs = 1};
  pipeline *p;
  ir_op *module;
  strbuf text = {0};
  ck_assert_int_eq(cuda_describe(&diag, NULL, &target), KILN_OK);
  ck_assert_int_eq(pipeline_default_script(&diag, &options.script), KILN_OK);
  ck_assert_int_eq(pipeline_create(&diag, &options, &p), KILN_OK);
  ck_assert_int_eq(pipeline_advance(p, PHASE_LOOPS), KILN_OK);
  ck_assert_int_eq(pipeline_module(p, ASSEMBLE_INLINED, NULL, &module), KILN_OK);
  ck_assert_int_eq(cuda_emit(p->ctx, &target, module, CPU_EMIT_LLVM, &text), KILN_OK);
  pipeline_destroy(p);
  diag_destroy(&diag);
  return strbuf_finish(&text, memory);
}

// Running

static int a_at(int m, int k) { return (m * 7 + k * k + m * k) % 9 - 4; }
static int b_at(int k, int n) { return (k * 3 + n * n + k * n) % 7 - 3; }

static cuda_address upload(const cuda_driver *driver, int rows, int columns, int (*at)(int, int)) {
  static uint16_t elements[M * K];
  for (int i = 0; i < rows * columns; i++)
    elements[i] = scalar_from_float((dtype){DTYPE_F16, 16}, at(i / columns, i % columns));
  cuda_address address;
  ck_assert_int_eq(driver->allocate(&address, sizeof elements), CUDA_OK);
  ck_assert_int_eq(driver->upload(address, elements, sizeof elements, NULL), CUDA_OK);
  return address;
}

static bool is_the_product(const float *c) {
  for (int i = 0; i < M * N; i++) {
    int sum = 0;
    for (int k = 0; k < K; k++) sum += a_at(i / N, k) * b_at(k, i % N);
    if (c[i] != (float)sum) return false;
  }
  return true;
}

// "right", "wrong", or the finding. Blocks beyond those that the kernel needs do nothing.
static const char *outcome_of(const char *text) {
  static float c[M * N];
  const cuda_driver *driver = simulated_begin();
  cuda_handle module, f;
  ck_assert_str_eq(simulated_error(simulated_load(text, &module)), "");
  ck_assert_int_eq(driver->get_function(&f, module, "kiln_main_0"), CUDA_OK);
  ck_assert_int_eq(driver->set_attribute(f, CUDA_FUNCTION_MAX_DYNAMIC_SHARED, SHARED_BYTES),
                   CUDA_OK);
  cuda_address none = 0, a = upload(driver, M, K, a_at), b = upload(driver, K, N, b_at), out;
  ck_assert_int_eq(driver->allocate(&out, sizeof c), CUDA_OK);
  const char *key = "\"nvvm.reqntid\"=\"";
  unsigned threads = strtoul(strstr(text, key) + strlen(key), NULL, 10);
  int code = driver->launch(f, 32, 1, 1, threads, 1, 1, SHARED_BYTES, NULL,
                            (void *[]){&none, &none, &a, &b, &out}, NULL);
  ck_assert_int_eq(driver->download(c, out, sizeof c, NULL), CUDA_OK);
  simulated_end();
  return code ? simulated_error(code) : is_the_product(c) ? "right" : "wrong";
}

// Mutations

// Gives the line that takes the place of one, which it may write to.
typedef const char *line_edit(arena *memory, char *line);

// Of the original, with each call of an intrinsic whose name starts so edited.
static const char *outcome_with(const char *intrinsic, line_edit *edit) {
  arena memory = {0};
  strbuf text = {0};
  const char *name = arena_format(&memory, "@llvm.nvvm.%s", intrinsic);
  size_t edits = 0;
  for (const char *at = lower(&memory), *end; (end = strchr(at, '\n')); at = end + 1) {
    char *line = arena_string(&memory, at, (size_t)(end - at));
    bool is_chosen = strstr(line, " call ") && strstr(line, name);
    edits += is_chosen;
    strbuf_printf(&text, "%s\n", is_chosen ? edit(&memory, line) : line);
  }
  ck_assert_uint_gt(edits, 0);
  const char *outcome = outcome_of(strbuf_finish(&text, &memory));
  arena_destroy(&memory);
  return outcome;
}

static const char *keep(arena *memory, char *line) { return (void)memory, line; }
static const char *drop(arena *memory, char *line) { return (void)memory, (void)line, ""; }

static const char *exchange_second_and_third(arena *memory, char *line) {
  char *second = strchr(strchr(line, '('), ','), *third = strchr(second + 1, ',');
  char *rest = strchr(third + 1, ',');
  *second++ = *third++ = *rest++ = '\0';
  return arena_format(memory, "%s,%s,%s,%s", line, third, second, rest);
}

static const char *forget_to_transpose(arena *memory, char *line) {
  char *word = strstr(line, ".trans");
  return word ? arena_format(memory, "%.*s%s", (int)(word - line), line, word + strlen(".trans"))
              : line;
}

static const char *leave_one_more(arena *memory, char *line) {
  char *count = strstr(line, "(i32 ") + strlen("(i32 ");
  return arena_format(memory, "%.*s%ld)", (int)(count - line), line, strtol(count, NULL, 10) + 1);
}

#define EXPECT_FINDING(outcome, start)                                                             \
  do {                                                                                             \
    const char *got = outcome;                                                                     \
    ck_assert_msg(strstr(got, start) == got, "the outcome is '%s'", got);                          \
  } while (0)

START_TEST(the_original_is_exact) { ck_assert_str_eq(outcome_with("mma", keep), "right"); }
END_TEST

START_TEST(a_wrong_fragment_layout_gives_a_wrong_product) {
  ck_assert_str_eq(outcome_with("mma", exchange_second_and_third), "wrong");
  ck_assert_str_eq(outcome_with("ldmatrix", forget_to_transpose), "wrong");
}
END_TEST

START_TEST(a_missing_barrier_is_found) { EXPECT_FINDING(outcome_with("barrier", drop), "race: "); }
END_TEST

START_TEST(a_wait_for_too_little_is_found) {
  EXPECT_FINDING(outcome_with("cp.async.wait.group", leave_one_more), "copy in flight: ldmatrix");
  EXPECT_FINDING(outcome_with("cp.async.commit.group", drop), "copy in flight: ldmatrix");
}
END_TEST
