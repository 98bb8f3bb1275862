// api.c: libkiln, as a program that links it sees it.
#include "test/unit/support/main.h"

#include <kiln.h>

#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED
#endif

static const char model[] =
    "func.func @add(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>) -> tensor<?x?xf32> {\n"
    "  %c = arith.addf %a, %b : tensor<?x?xf32>\n"
    "  return %c : tensor<?x?xf32>\n"
    "}\n"
    "func.func @flip(%a: tensor<2x2xf32>) -> tensor<2x2xf32> {\n"
    "  %e = tensor.empty() : tensor<2x2xf32>\n"
    "  %t = linalg.transpose ins(%a : tensor<2x2xf32>) outs(%e : tensor<2x2xf32>)\n"
    "       permutation = [1, 0]\n"
    "  return %t : tensor<2x2xf32>\n"
    "}\n"
    "func.func @narrow(%p: tensor<2xi1>, %h: bf16, %n: i4) -> (tensor<2xi1>, bf16, i32) {\n"
    "  %true = arith.constant dense<true> : tensor<2xi1>\n"
    "  %q = arith.xori %p, %true : tensor<2xi1>\n"
    "  %twice = arith.addf %h, %h : bf16\n"
    "  %wide = arith.extui %n : i4 to i32\n"
    "  return %q, %twice, %wide : tensor<2xi1>, bf16, i32\n"
    "}\n"
    "func.func @shared(%a: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) {\n"
    "  %n = arith.negf %a : tensor<?xf32>\n"
    "  return %a, %n, %n : tensor<?xf32>, tensor<?xf32>, tensor<?xf32>\n"
    "}\n"
    "func.func @large_frame(%x: f32, %i: index, %j: index) -> f32 {\n"
    "  %m = memref.alloca() : memref<100000xf32>\n"
    "  memref.store %x, %m[%i] : memref<100000xf32>\n"
    "  %y = memref.load %m[%j] : memref<100000xf32>\n"
    "  return %y : f32\n"
    "}\n";

#define OK(status) ck_assert_int_eq((status), KILN_OK)
#define CONTAINS(text, part) ck_assert_msg(strstr((text), (part)), "no '%s' in: %s", (part), (text))
#define SHAPE(...) ((int64_t[]){__VA_ARGS__})
#define FLOATS(...) ((float[]){__VA_ARGS__})

static kiln_context *context_of(const char *text) {
  kiln_context *context;
  OK(kiln_context_create(&context));
  OK(kiln_context_parse(context, "folder/m.mlir", text, strlen(text)));
  return context;
}

static kiln_program *finish(kiln_context *context) {
  kiln_program *program;
  ck_assert_msg(!kiln_context_compile(context, &program), "%s", kiln_context_message(context));
  kiln_context_destroy(context);
  return program;
}

static DLTensor floats(float *data, int rank, int64_t *shape) {
  return (DLTensor){data, {kDLCPU, 0}, rank, {kDLFloat, 32, 1}, shape};
}

static DLTensor add(kiln_program *program, DLTensor a, DLTensor b) {
  DLTensor sum;
  ck_assert_msg(!kiln_program_call(program, "add", (DLTensor[]){a, b}, 2, &sum, 1), "%s",
                kiln_program_message(program));
  return sum;
}

static void expect_four(DLTensor tensor, const float wanted[4]) {
  for (int i = 0; i < 4; i++) ck_assert_float_eq(((float *)tensor.data)[i], wanted[i]);
}

START_TEST(signatures_give_names_types_and_shapes) {
  kiln_program *program = finish(context_of(model));
  const kiln_function *first = kiln_program_function(program, 0);
  ck_assert_str_eq(first->name, "add");
  ck_assert(first->argument_count == 2 && first->result_count == 1);
  ck_assert(first->arguments[1].ndim == 2 && first->arguments[1].shape[0] == KILN_DYNAMIC);
  const kiln_function *narrow = kiln_program_function(program, 2);
  ck_assert(narrow->results[0].dtype.code == KILN_DL_BOOL && narrow->results[0].shape[0] == 2);
  ck_assert(narrow->results[1].dtype.code == kDLBfloat && narrow->results[1].ndim == 0);
  ck_assert(narrow->arguments[2].dtype.code == kDLInt && narrow->arguments[2].dtype.bits == 8);
  ck_assert_ptr_null(kiln_program_function(program, 5));
  kiln_program_destroy(program);
}
END_TEST

START_TEST(offsets_strides_and_misalignment_are_honoured) {
  kiln_program *program = finish(context_of(model));
  float data[] = {1, 2, 3, 4, 5, 6};
  DLTensor zeros = floats(FLOATS(0), 2, SHAPE(2, 2)), x = floats(data, 2, SHAPE(2, 2));
  zeros.strides = SHAPE(0, 0);
  x.byte_offset = 2 * sizeof(float);
  expect_four(add(program, x, zeros), FLOATS(3, 4, 5, 6));
  x.strides = SHAPE(-2, 1);
  expect_four(add(program, x, zeros), FLOATS(3, 4, 1, 2));
  x.strides = SHAPE(1, 2);
  expect_four(add(program, x, zeros), FLOATS(3, 5, 4, 6));

  _Alignas(float) char bytes[1 + sizeof data];
  memcpy(bytes + 1, data, sizeof data);
  x = (DLTensor){bytes, x.device, 2, x.dtype, x.shape, .byte_offset = 1};
  expect_four(add(program, x, x), FLOATS(2, 4, 6, 8));

  DLTensor none = floats(NULL, 2, SHAPE(0, 3)), sum = add(program, none, none);
  ck_assert(sum.shape[0] == 0 && sum.shape[1] == 3);
  kiln_program_destroy(program);
}
END_TEST

START_TEST(narrow_types_travel_in_whole_bytes) {
  kiln_program *program = finish(context_of(model));
  DLTensor results[3], arguments[] = {
                           {(uint8_t[]){0, 2}, {kDLCPU}, 1, {KILN_DL_BOOL, 8, 1}, SHAPE(2)},
                           {&(uint16_t){0x3fc0}, {kDLCPU}, 0, {kDLBfloat, 16, 1}},
                           {&(int8_t){-1}, {kDLCPU}, 0, {kDLUInt, 8, 1}},
                       };
  OK(kiln_program_call(program, "narrow", arguments, 3, results, 3));
  ck_assert_mem_eq(results[0].data, "\1\0", 2);
  ck_assert_uint_eq(*(uint16_t *)results[1].data, 0x4040);
  ck_assert_int_eq(*(int32_t *)results[2].data, 15);
  kiln_program_destroy(program);
}
END_TEST

START_TEST(a_borrowed_result_can_be_the_next_argument) {
  kiln_program *program = finish(context_of(model));
  DLTensor x = floats(FLOATS(1, 2, 3, 4), 2, SHAPE(2, 2));
  for (int i = 0; i < 5; i++) {
    x = add(program, x, x);
    OK(kiln_program_call(program, "flip", &x, 1, &x, 1));
  }
  expect_four(x, FLOATS(32, 96, 64, 128));
  kiln_program_destroy(program);
}
END_TEST

static void check_taken_results(int64_t count) {
  kiln_program *program = finish(context_of(model));
  float *data = malloc((size_t)count * sizeof *data);
  for (int64_t i = 0; i < count; i++) data[i] = (float)i;
  DLTensor x = floats(data, 1, &count), results[3];
  DLManagedTensor *owned[6];
  for (size_t i = 0; i < 6; i++) {
    if (i % 3 == 0) OK(kiln_program_call(program, "shared", &x, 1, results, 3));
    OK(kiln_program_take(program, i % 3, &owned[i]));
  }
  ck_assert_int_eq(kiln_program_take(program, 1, &(DLManagedTensor *){0}), KILN_INVALID);
  CONTAINS(kiln_program_message(program), "result 1 has been taken already");
  ck_assert_int_eq(kiln_program_take(program, 3, &(DLManagedTensor *){0}), KILN_INVALID);
  ck_assert_float_eq(data[count / 2], count >> 1);
  free(data);
  kiln_program_destroy(program);
  for (size_t i = 0; i < 6; i++) {
    float *elements = owned[i]->dl_tensor.data;
    bool right = owned[i]->dl_tensor.shape[0] == count;
    for (int64_t k = 0; k < count; k++) right &= elements[k] == (float)(i % 3 ? -k : k);
    ck_assert(right);
    memset(elements, 0, (size_t)count * sizeof *elements);
    owned[i]->deleter(owned[i]);
  }
}

START_TEST(taken_results_are_separate_and_outlive_the_program) {
  check_taken_results(5);
  check_taken_results(1200003);
}
END_TEST

static void expect_refusal(kiln_program *program, DLTensor x, const char *message) {
  ck_assert_int_eq(kiln_program_call(program, "flip", &x, 1, &x, 1), KILN_INVALID);
  CONTAINS(kiln_program_message(program), message);
}

START_TEST(bad_calls_are_refused_and_leave_the_program_usable) {
  kiln_program *program = finish(context_of(model));
  DLTensor good = floats(FLOATS(1, 2, 3, 4), 2, SHAPE(2, 2)), x = good;
  expect_refusal(program, floats(x.data, 1, SHAPE(4)), "is 2x2xf32, but the call has 4xf32");
  expect_refusal(program, floats(NULL, 2, x.shape), "argument 0 of @flip has no data");
  expect_refusal(program, floats(x.data, 2, NULL), "has no shape");
  expect_refusal(program, floats(x.data, 99, x.shape), "has an ndim outside");
  expect_refusal(program, floats(x.data, 2, SHAPE(2, -1)), "has a negative extent");
  expect_refusal(program, floats(x.data, 2, SHAPE(INT64_MAX, 2)), "is too large");
  x.dtype.code = kDLInt;
  expect_refusal(program, x, "but the call has 2x2xi32");
  x.dtype = (DLDataType){KILN_DL_BOOL, 8, 1};
  expect_refusal(program, x, "but the call has 2x2xi1");
  x.dtype.code = 99;
  expect_refusal(program, x, "but the call has 2x2x(type code 99)");
  x.dtype.lanes = 4;
  expect_refusal(program, x, "lanes are not 1");
  x.device.device_type = kDLCUDA;
  expect_refusal(program, x, "is not in CPU memory");

  ck_assert_int_eq(kiln_program_call(program, NULL, NULL, 0, NULL, 0), KILN_INVALID);
  CONTAINS(kiln_program_message(program), "no public function 'main'; there are: add, flip");
  ck_assert_int_eq(kiln_program_call(program, "add", &good, 1, &x, 1), KILN_INVALID);
  CONTAINS(kiln_program_message(program), "@add has 2 arguments, but the call has 1");
  ck_assert_int_eq(kiln_program_call(program, "flip", &good, 1, NULL, 1), KILN_INVALID);
  ck_assert_int_eq(kiln_program_set(program, "threads", "-1"), KILN_INVALID);
  ck_assert_int_eq(kiln_program_set(program, "thread", "1"), KILN_INVALID);

  DLTensor unlike[] = {good, floats(good.data, 2, SHAPE(1, 4))};
  ck_assert_int_eq(kiln_program_call(program, "add", unlike, 2, &x, 1), KILN_REFUSED);
  CONTAINS(kiln_program_message(program), "m.mlir:2: error: ");
  OK(kiln_program_set(program, "threads", "3"));
  expect_four(add(program, good, good), FLOATS(2, 4, 6, 8));
  ck_assert_str_eq(kiln_program_message(program), "");
  kiln_program_destroy(program);
}
END_TEST

static void expect_failed_compile(kiln_context *context, kiln_status status, const char *message) {
  kiln_program *program = (kiln_program *)context;
  ck_assert_int_eq(kiln_context_compile(context, &program), status);
  ck_assert_ptr_null(program);
  CONTAINS(kiln_context_message(context), message);
}

START_TEST(errors_are_rendered_and_leave_the_context_usable) {
  kiln_context *context;
  OK(kiln_context_create(&context));
  expect_failed_compile(context, KILN_INVALID, "no model has been parsed");
  OK(kiln_context_parse(context, "m.mlir", model, strlen(model)));
  ck_assert_int_ne(kiln_context_parse(context, "bad.mlir", "  what is not read", 6), KILN_OK);
  CONTAINS(kiln_context_message(context), "bad.mlir:1:3: error: ");
  CONTAINS(kiln_context_message(context), "\n  what\n  ^\n");
  ck_assert_int_eq(kiln_context_parse_file(context, "/no/such.mlir"), KILN_INVALID);
  ck_assert_int_eq(kiln_context_parse_file(context, NULL), KILN_INVALID);

  const char *script = "return function(f) print('seen') error('stop') end";
  OK(kiln_context_schedule(context, "s.lua", script, strlen(script)));
  expect_failed_compile(context, KILN_INVALID, "s.lua:1: error: ");
  CONTAINS(kiln_context_message(context), "seen\n");
  OK(kiln_context_schedule_file(context, "none"));
  OK(kiln_context_set(context, "param", "unknown=1"));
  expect_failed_compile(context, KILN_INVALID, "no script asked for it");
  OK(kiln_context_set(context, "param", NULL));

  static const char *const bad[][3] = {{"cpus", "host", "did you mean 'cpu'"},
                                       {"cpu", "z80", "unknown CPU"},
                                       {"target", "ref", "cpu, cuda or cuda-sim"},
                                       {"arch", "sm_70", "unknown GPU"},
                                       {"allow", "fp8", "takes tf32"},
                                       {"exact", "maybe", "true or false"},
                                       {"jobs", "0", "from 1 to"},
                                       {"param", "=1", "NAME=VALUE"},
                                       {"name", "a b", "cannot be called"},
                                       {"tuning", "/no/such.jsonl", "cannot read"}};
  for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
    ck_assert_int_eq(kiln_context_set(context, bad[i][0], bad[i][1]), KILN_INVALID);
    CONTAINS(kiln_context_message(context), bad[i][2]);
  }
  kiln_program_destroy(finish(context));
}
END_TEST

START_TEST(null_is_refused_or_ignored) {
  kiln_program *program = NULL;
  ck_assert_int_eq(kiln_context_create(NULL), KILN_INVALID);
  ck_assert_int_eq(kiln_context_compile(NULL, &program), KILN_INVALID);
  ck_assert_int_eq(kiln_program_call(NULL, "f", NULL, 0, NULL, 0), KILN_INVALID);
  ck_assert_int_eq(kiln_program_set(NULL, "threads", "1"), KILN_INVALID);
  ck_assert_int_eq(kiln_program_take(NULL, 0, NULL), KILN_INVALID);
  CONTAINS(kiln_context_message(NULL), "out of memory");
  kiln_context_destroy(NULL);

  kiln_context *context = context_of(model);
  ck_assert_int_eq(kiln_context_set(context, NULL, "1"), KILN_INVALID);
  ck_assert_int_eq(kiln_context_compile(context, NULL), KILN_INVALID);
  ck_assert_int_eq(kiln_context_save(context, NULL), KILN_INVALID);
  kiln_context_destroy(context);
}
END_TEST

START_TEST(an_option_can_be_changed_and_restored) {
  static const char *const options[][2] = {{"cpu", "aarch64"}, {"target", "cuda"}, {"jobs", "2"},
                                           {"allow", "tf32"},  {"exact", "true"},  {"name", "m"}};
  kiln_context *context = context_of("func.func @only(%x: i12) -> i12 { return %x : i12 }");
  for (size_t i = 0; i < sizeof options / sizeof *options; i++) {
    OK(kiln_context_set(context, options[i][0], options[i][1]));
    OK(kiln_context_set(context, options[i][0], NULL));
  }
  const char *script =
      "return function(_, target) print(require('kiln').param('n', { 1 }), target.exact) end";
  OK(kiln_context_schedule(context, "s.lua", script, strlen(script)));
  OK(kiln_context_set(context, "param", "n=2"));
  OK(kiln_context_set(context, "param", "n=3"));
  kiln_program *program;
  OK(kiln_context_compile(context, &program));
  ck_assert_str_eq(kiln_context_message(context), "3\tfalse\n");
  kiln_context_destroy(context);

  OK(kiln_program_set(program, "threads", NULL));
  DLTensor x = {&(uint16_t){0xf123}, {kDLCPU, 0}, 0, {kDLInt, 16, 1}};
  OK(kiln_program_call(program, NULL, &x, 1, &x, 1));
  ck_assert_int_eq(*(uint16_t *)x.data, 0x123);
  kiln_program_destroy(program);
}
END_TEST

START_TEST(a_context_compiles_for_the_simulator) {
  kiln_context *context = context_of(model);
  kiln_program *program;
  OK(kiln_context_set(context, "arch", "sm_90"));
  ck_assert_int_eq(kiln_context_compile(context, &program), KILN_INVALID);
  CONTAINS(kiln_context_message(context), "'arch' is not for this target");
  OK(kiln_context_set(context, "target", "cuda-sim"));
  program = finish(context);
  ck_assert(kiln_program_device_seconds(program) == 0);
  float *numbers = FLOATS(0, 1, 2, 3);
  DLTensor x = floats(numbers, 2, SHAPE(2, 2));
  expect_four(add(program, x, x), FLOATS(0, 2, 4, 6));
  ck_assert(kiln_program_device_seconds(program) > 0);
  // The device's copy of an argument does not outlast its call.
  numbers[0] = 5;
  expect_four(add(program, add(program, x, x), x), FLOATS(15, 3, 6, 9));
  kiln_program_destroy(program);
}
END_TEST

START_TEST(a_context_reads_a_tuning_file) {
  char path[] = "/tmp/kiln-test-XXXXXX";
  int fd = mkstemp(path);
  ck_assert(
      dprintf(
          fd,
          "{\"version\":1,\"kind\":\"winner\",\"params\":{},\"dispatch\":\"0\",\"script\":\"0\","
          "\"target\":{\"kind\":\"cpu\",\"cpu\":\"x\",\"exact\":false}}\n") > 0);
  close(fd);
  kiln_context *context = context_of(model);
  kiln_program *program;
  OK(kiln_context_set(context, "tuning", path));
  OK(kiln_context_compile(context, &program));
  CONTAINS(kiln_context_message(context), "is stale");
  ck_assert(unlink(path) == 0);
  kiln_program_destroy(program);
  kiln_context_destroy(context);
}
END_TEST

START_TEST(a_context_saves_a_library_and_its_header) {
  char folder[] = "/tmp/kiln-test-XXXXXX";
  ck_assert(mkdtemp(folder) && chdir(folder) == 0);
  kiln_context *context = context_of(model);
  OK(kiln_context_save(context, "saved.o"));
  ck_assert(unlink("saved.o") == 0 && unlink("saved.h") == 0 && rmdir(folder) == 0);
  kiln_program_destroy(finish(context));
}
END_TEST

static void *compile_and_add(void *offset) {
  kiln_context *context = context_of(model);
  OK(kiln_context_set(context, "no-cache", "true"));
  kiln_program *program = finish(context);
  float k = *(float *)offset;
  DLTensor x = floats(FLOATS(k, 1, 2, 3), 2, SHAPE(2, 2));
  for (int i = 0; i < 20; i++) expect_four(add(program, x, x), FLOATS(2 * k, 2, 4, 6));
  DLTensor place = {SHAPE(7), {kDLCPU}, 0, {kDLInt, 64, 1}};
  DLTensor arguments[] = {floats(&k, 0, NULL), place, place};
  OK(kiln_program_call(program, "large_frame", arguments, 3, &x, 1));
  ck_assert_float_eq(*(float *)x.data, k);
  kiln_program_destroy(program);
  return NULL;
}

START_TEST(contexts_work_at_once_on_threads_with_small_stacks) {
  pthread_attr_t small;
  pthread_attr_init(&small);
#ifndef SANITIZED
  pthread_attr_setstacksize(&small, 128 << 10);
#endif
  pthread_t threads[3];
  float offsets[] = {10, 20, 30};
  for (int i = 0; i < 3; i++)
    ck_assert(pthread_create(&threads[i], &small, compile_and_add, &offsets[i]) == 0);
  for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
  pthread_attr_destroy(&small);
}
END_TEST

START_TEST(the_callers_rounding_and_signals_are_left_alone) {
  struct sigaction before, after;
  sigaction(SIGSEGV, NULL, &before);
  ck_assert(fesetround(FE_UPWARD) == 0);
  kiln_program *program = finish(context_of(model));
  DLTensor sum =
      add(program, floats(FLOATS(1), 2, SHAPE(1, 1)), floats(FLOATS(0x1p-40F), 2, SHAPE(1, 1)));
  ck_assert_float_eq(*(float *)sum.data, 1);
  ck_assert_int_eq(fegetround(), FE_UPWARD);
  sigaction(SIGSEGV, NULL, &after);
  ck_assert(before.sa_handler == after.sa_handler);
  kiln_program_destroy(program);
}
END_TEST

#ifndef SANITIZED // Sanitizers need all the address space.
static rlim_t address_space(void) {
  char text[64] = "";
  FILE *file = fopen("/proc/self/statm", "re");
  ck_assert(file && fgets(text, sizeof text, file) && fclose(file) == 0);
  return strtoul(text, NULL, 10) * (rlim_t)sysconf(_SC_PAGESIZE);
}

START_TEST(lack_of_memory_is_an_error) {
  kiln_context *context = context_of(model);
  size_t length = 1 << 30;
  char *huge = calloc(length, 1);
  struct rlimit usual;
  getrlimit(RLIMIT_AS, &usual);
  // Enough for a thread, but not for a copy of the text.
  ck_assert(!setrlimit(RLIMIT_AS, &(struct rlimit){address_space() + length / 2, usual.rlim_max}));
  ck_assert_int_eq(kiln_context_parse(context, "huge.mlir", huge, length), KILN_NO_MEMORY);
  ck_assert_str_eq(kiln_context_message(context), "kiln: error: out of memory\n");
  setrlimit(RLIMIT_AS, &usual);
  free(huge);
  kiln_program_destroy(finish(context));
}
END_TEST
#endif
