// host.c: host functions, translated and run with their kernels: values, memory, errors and hooks.
#include "backends/runtime/image.h"
#include "backends/runtime/program.h"
#include "core/import/import.h"
#include "test/unit/support/compiled.h"

#include <sys/resource.h>

enum { LARGE = 1 << 18, LARGE_BYTES = 4 * LARGE, MAX_RESULTS = 8 };
static const dtype i32 = {DTYPE_INT, 32}, index_type = {DTYPE_INDEX, 64};

// Each gives 3a + b. All but the first are marked as work on constants.
static const char *const mixers[] = {"mix", "once", "once_more"};
static const char mixer_body[] = "(%a: !t, %b: !t) -> !t attributes {ATTRIBUTE} {\n"
                                 "  %three = arith.constant 3 : i32\n"
                                 "  %r = linalg.map ins(%a, %b : !t, !t) outs(%a : !t)\n"
                                 "      (%x: i32, %y: i32, %old: i32) {\n"
                                 "    %p = arith.muli %x, %three : i32\n"
                                 "    %s = arith.addi %p, %y : i32\n"
                                 "    linalg.yield %s : i32\n"
                                 "  }\n"
                                 "  return %r : !t\n"
                                 "}\n";

// `@main` takes a tensor `%x` and an index `%n`. Its body starts on line 2.
static fixture *parse_main(const char *results, const char *body, const char *more) {
  fixture *f = fixture_create();
  strbuf text = {0};
  strbuf_printf(&text,
                "!t = tensor<?xi32> func.func @main(%%x: !t, %%n: index) -> (%s) {"
                " %%c0 = arith.constant 0 : index %%c1 = arith.constant 1 : index\n%s\n}\n%s\n",
                results, body, more);
  const char *hole = strstr(mixer_body, "ATTRIBUTE");
  for (size_t i = 0; i < COUNT_OF(mixers); i++)
    strbuf_printf(&text, "func.func private @%s%.*s%s%s", mixers[i], (int)(hole - mixer_body),
                  mixer_body, i ? "kiln.constant" : "", strchr(hole, '}'));
  return fixture_parse(strbuf_finish(&text, &f->memory));
}

typedef struct {
  host_tensor at[2];
} arguments;

static arguments make_arguments(fixture *f, int64_t size, int64_t n) {
  int32_t *x = ARENA_ARRAY(&f->memory, int32_t, (size_t)size + 1);
  for (int64_t i = 0; i < size; i++) x[i] = (int32_t)(7 * i + 1);
  return (arguments){
      {{i32, 1, {size}, x}, {index_type, .data = arena_copy(&f->memory, &n, 1, sizeof n)}}};
}

// Also checks that the argument is left as it was.
static void expect_same(fixture *f, cpu_program *p, int64_t size, int64_t n) {
  fixture *whole = fixture_parse(f->source.text);
  ck_assert_int_eq(import_module(whole->rw, whole->module), KILN_OK);
  host_tensor got[MAX_RESULTS], expected[MAX_RESULTS] = {0};
  arguments ours = make_arguments(f, size, n), theirs = make_arguments(f, size, n);
  compiled_call(f, p, ours.at, got);
  ck_assert_msg(eval_call(whole->ctx, whole->func, theirs.at, expected, NULL) == KILN_OK, "%s",
                fixture_error(whole));
  ck_assert_mem_eq(ours.at[0].data, theirs.at[0].data, 4 * (size_t)size);
  for (size_t i = 0; i < ir_body(f->func)->last->operands.count; i++) {
    ck_assert_mem_eq(got[i].shape, expected[i].shape, sizeof got[i].shape);
    ck_assert_mem_eq(got[i].data, expected[i].data, tensor_bytes(&expected[i]));
    tensor_destroy(&expected[i]);
  }
}

// How many large buffers a call needs room for.
static size_t peak_buffers(fixture *f, int64_t n) {
  cpu_program *p = compiled_partitioned(f, 1);
  host_tensor results[MAX_RESULTS];
  compiled_call(f, p, make_arguments(f, LARGE, n).at, results);
  size_t peak = cpu_program_usage(p).touched_bytes / LARGE_BYTES;
  cpu_program_destroy(p);
  return peak;
}

static const char *error_of(fixture *f, cpu_program *p, int64_t size, int64_t n) {
  host_tensor results[MAX_RESULTS];
  diag_truncate(&f->diag, 0);
  ck_assert_int_eq(cpu_program_call(p, make_arguments(f, size, n).at, results, NULL), KILN_REFUSED);
  return fixture_error(f);
}

// Values

START_TEST(views_sizes_and_elements_match_the_evaluator) {
  fixture *f = parse_main(
      "tensor<?x2xi32>, !t, !t, i32, index, index, tensor<3xi32>, tensor<5xi16>",
      "%y = call @mix(%x, %x) : (!t, !t) -> !t\n"
      "%size = tensor.dim %y, %c0 : !t\n"
      "%half = affine.apply affine_map<(d) -> (d floordiv 2)>(%size)\n"
      "%pairs = tensor.expand_shape %y [[0, 1]] output_shape [%half, 2] : !t into tensor<?x2xi32>\n"
      "%flat = tensor.collapse_shape %pairs [[0, 1]] : tensor<?x2xi32> into !t\n"
      "%row = affine.min affine_map<(d)[s] -> (d - 1, (s - 9) mod 4 + (s - 9) ceildiv 4 + 2)>"
      "(%half)[%n]\n"
      "%element = tensor.extract %pairs[%row, %n] : tensor<?x2xi32>\n"
      "%either = tensor.dim %pairs, %n : tensor<?x2xi32>\n"
      "%table = arith.constant dense<[1, 2, 3]> : tensor<3xi32>\n"
      "%sevens = arith.constant dense<7> : tensor<5xi16>\n"
      "return %pairs, %flat, %x, %element, %either, %n, %table, %sevens : tensor<?x2xi32>, !t, !t,"
      " i32, index, index, tensor<3xi32>, tensor<5xi16>",
      "");
  cpu_program *p = compiled_partitioned(f, 1);
  expect_same(f, p, 12, 0);
  expect_same(f, p, 6, 1);
  cpu_program_destroy(p);
}
END_TEST

START_TEST(a_narrow_counter_stops_before_it_overflows) {
  fixture *f = parse_main("i8, i8",
                          "%low = arith.constant -100 : i8 %high = arith.constant 127 : i8\n"
                          "%step = arith.index_cast %n : index to i8\n"
                          "%r:2 = scf.for %i = %low to %high step %step iter_args(%a = %low, "
                          "%b = %high) -> (i8, i8) : i8 {\n"
                          "  %s = arith.addi %a, %i : i8  scf.yield %b, %s : i8, i8 }\n"
                          "return %r#0, %r#1 : i8, i8",
                          "");
  cpu_program *p = compiled_partitioned(f, 1);
  expect_same(f, p, 0, 100);
  expect_same(f, p, 0, 1);
  ck_assert_pstr_eq(error_of(f, p, 0, -3),
                    "4:8: the step of 'scf.for' is -3, but must be positive");
  cpu_program_destroy(p);
}
END_TEST

// Random control flow. Values are called %v0, %v1 and so on; `visible` are those in scope.
typedef struct {
  fixture *f;
  strbuf text;
  uint64_t random;
  int next;
  VEC(int) visible;
} generator;

static int any_value(generator *g) {
  return g->visible.at[next_random(&g->random) % g->visible.count];
}

static void reveal(generator *g, int first, int count) {
  for (int i = 0; i < count; i++) VEC_PUSH(&g->f->memory, g->visible, first + i);
}

static void write_ops(generator *g, int depth);

// `arguments_at` is the first of two, or -1.
static void write_region(generator *g, int depth, int arguments_at, const char *terminator) {
  size_t visible = g->visible.count;
  reveal(g, arguments_at, arguments_at < 0 ? 0 : 2);
  write_ops(g, depth + 1);
  int a = any_value(g), b = any_value(g);
  strbuf_printf(&g->text, "%s %%v%d, %%v%d : !t, !t }\n", terminator, a, b);
  g->visible.count = visible;
}

// Makes two trips.
static void write_while(generator *g, int depth, int v, int a, int b) {
  strbuf_printf(&g->text,
                "%%v%d, %%v%d, %%k%d = scf.while (%%i%d = %%c0, %%v%d = %%v%d, %%v%d = %%v%d)"
                " : (index, !t, !t) -> (!t, !t, index) {\n"
                "%%go%d = arith.cmpi slt, %%i%d, %%c2 : index\n"
                "%%j%d = arith.addi %%i%d, %%c1 : index\n",
                v, v + 1, v, v, v + 2, a, v + 3, b, v, v, v, v);
  size_t visible = g->visible.count;
  reveal(g, v + 2, 2);
  write_ops(g, depth + 1);
  a = any_value(g);
  b = any_value(g);
  g->visible.count = visible;
  strbuf_printf(&g->text,
                "scf.condition(%%go%d) %%v%d, %%v%d, %%j%d : !t, !t, index } do {\n"
                "^bb0(%%v%d: !t, %%v%d: !t, %%m%d: index):\n",
                v, a, b, v, v + 4, v + 5, v);
  reveal(g, v + 4, 2);
  write_ops(g, depth + 1);
  a = any_value(g);
  b = any_value(g);
  g->visible.count = visible;
  strbuf_printf(&g->text, "scf.yield %%m%d, %%v%d, %%v%d : index, !t, !t }\n", v, a, b);
}

static void write_op(generator *g, int depth) {
  int v = g->next, a = any_value(g), b = any_value(g);
  uint64_t kind = next_random(&g->random) % (depth < 2 ? 7 : 4);
  g->next += 6;
  if (kind < 3) {
    strbuf_printf(&g->text, "%%v%d = func.call @mix(%%v%d, %%v%d) : (!t, !t) -> !t\n", v, a, b);
  } else if (kind == 3) {
    strbuf_printf(&g->text, "%%v%d = util.optimization_barrier %%v%d : !t\n", v, a);
  } else if (kind == 4) {
    strbuf_printf(&g->text, "%%v%d, %%v%d = scf.if %%odd -> (!t, !t) {\n", v, v + 1);
    write_region(g, depth, -1, "scf.yield");
    strbuf_puts(&g->text, "else {\n");
    write_region(g, depth, -1, "scf.yield");
  } else if (kind == 5) {
    strbuf_printf(&g->text,
                  "%%v%d, %%v%d = scf.for %%i%d = %%c0 to %%trips step %%c1"
                  " iter_args(%%v%d = %%v%d, %%v%d = %%v%d) -> (!t, !t) {\n",
                  v, v + 1, v, v + 2, a, v + 3, b);
    write_region(g, depth, v + 2, "scf.yield");
  } else {
    write_while(g, depth, v, a, b);
  }
  reveal(g, v, kind > 3 ? 2 : 1);
}

static void write_ops(generator *g, int depth) {
  for (uint64_t left = next_random(&g->random) % 6; left; left--) write_op(g, depth);
}

// Each trip of the outer loop would add to a leak.
START_TEST(random_control_flow_matches_the_evaluator_and_leaks_nothing) {
  enum { SIZE = 3, TRIPS = 3000, BLOCK_BYTES = 128 };
  for (uint64_t seed = 0; seed < 40; seed++) {
    generator g = {fixture_create(), .random = seed, .next = 3};
    strbuf_puts(&g.text, "%c2 = arith.constant 2 : index %c3 = arith.constant 3 : index\n"
                         "%v0 = call @mix(%x, %x) : (!t, !t) -> !t\n"
                         "%r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%v1 = %x, %v2 = %v0)"
                         " -> (!t, !t) {\n"
                         "%odd = arith.index_cast %i : index to i1\n"
                         "%trips = arith.remui %i, %c3 : index\n");
    reveal(&g, 0, 1);
    write_region(&g, -1, 1, "scf.yield");
    strbuf_puts(&g.text, "return %r#0, %r#1 : !t, !t");
    fixture *f = parse_main("!t, !t", strbuf_finish(&g.text, &g.f->memory), "");
    cpu_program *p = compiled_partitioned(f, 1);
    expect_same(f, p, 0, 2);
    expect_same(f, p, SIZE, 6);
    host_tensor results[2];
    compiled_call(f, p, make_arguments(f, SIZE, TRIPS).at, results);
    ck_assert_uint_lt(cpu_program_usage(p).touched_bytes, (size_t)40 * BLOCK_BYTES);
    cpu_program_destroy(p);
  }
}
END_TEST

// Memory

static const char chain[] = "%a = call @mix(%x, %x) : (!t, !t) -> !t\n"
                            "%view = util.optimization_barrier %a : !t\n"
                            "%b = call @mix(%view, %x) : (!t, !t) -> !t\n"
                            "%unused = call @mix(%b, %x) : (!t, !t) -> !t\n"
                            "%c = call @mix(%b, %x) : (!t, !t) -> !t\n"
                            "%size = tensor.dim %view, %c0 : !t\n"
                            "%last = arith.subi %size, %n : index\n"
                            "%e = tensor.extract %c[%last] : !t\n"
                            "return %c : !t";

START_TEST(a_chain_needs_two_buffers) {
  ck_assert_uint_eq(peak_buffers(parse_main("!t", chain, ""), 1), 2);
}
END_TEST

START_TEST(loops_and_branches_free_what_they_are_last_to_use) {
  fixture *f = parse_main("!t",
                          "%a = call @mix(%x, %x) : (!t, !t) -> !t\n"
                          "%b = scf.for %i = %c0 to %n step %c1 iter_args(%v = %a) -> !t {\n"
                          "  %w = func.call @mix(%v, %x) : (!t, !t) -> !t  scf.yield %w : !t }\n"
                          "%odd = arith.index_cast %n : index to i1\n"
                          "%c = scf.if %odd -> !t {\n"
                          "  %p = func.call @mix(%b, %x) : (!t, !t) -> !t\n"
                          "  %q = func.call @mix(%p, %x) : (!t, !t) -> !t  scf.yield %q : !t\n"
                          "} else {\n"
                          "  %p = func.call @mix(%x, %x) : (!t, !t) -> !t\n"
                          "  %q = func.call @mix(%p, %x) : (!t, !t) -> !t  scf.yield %q : !t }\n"
                          "return %c : !t",
                          "");
  ck_assert_uint_eq(peak_buffers(f, 4), 2);
  ck_assert_uint_eq(peak_buffers(f, 5), 2);
}
END_TEST

static long page_faults(void) {
  struct rusage usage;
  ck_assert_int_eq(getrusage(RUSAGE_SELF, &usage), 0);
  return usage.ru_minflt;
}

START_TEST(repeated_and_failing_calls_take_no_new_memory) {
  enum { CALLS = 40 };
  fixture *f = parse_main("!t", chain, "");
  cpu_program *p = compiled_partitioned(f, 1);
  arguments good = make_arguments(f, LARGE, 1), bad = make_arguments(f, LARGE, 0);
  host_tensor result;
  compiled_call(f, p, good.at, &result);
  runtime_usage first = cpu_program_usage(p);
  long faults = page_faults();
  for (int i = 0; i < CALLS; i++)
    ck_assert_int_eq(cpu_program_call(p, i % 2 ? good.at : bad.at, &result, NULL),
                     i % 2 ? KILN_OK : KILN_REFUSED);
  ck_assert_int_lt(page_faults() - faults, LARGE_BYTES / 4096); // The messages take a few.
  ck_assert_uint_eq(cpu_program_usage(p).system_allocations, first.system_allocations);
  ck_assert_uint_eq(cpu_program_usage(p).touched_bytes, first.touched_bytes);
  cpu_program_destroy(p);
}
END_TEST

// Constants and hooks

typedef struct {
  int before, runs[COUNT_OF(mixers)];
} tally;

static void count_before(void *user, size_t dispatch, const host_tensor *in) {
  ck_assert(dispatch < COUNT_OF(mixers) && in[1].shape[0] == 3);
  ((tally *)user)->before++;
}

static void count_after(void *user, size_t dispatch, const host_tensor *in, const host_tensor *out,
                        double seconds) {
  ck_assert(seconds >= 0 && seconds < 60 && out->shape[0] == 3);
  ck_assert_int_eq(*(int *)out->data, 3 * *(int *)in[0].data + *(int *)in[1].data);
  ((tally *)user)->runs[dispatch]++;
}

#define WEIGHTS                                                                                    \
  "%table = arith.constant dense<[5, 6, 7]> : tensor<3xi32>"                                       \
  " %w = tensor.cast %table : tensor<3xi32> to !t %a = call @once(%w, %w) : (!t, !t) -> !t\n"

START_TEST(work_on_constants_is_done_until_a_call_succeeds) {
  fixture *f = parse_main("!t, !t",
                          WEIGHTS "%e = tensor.extract %x[%n] : !t\n"
                                  "%b = call @once_more(%a, %w) : (!t, !t) -> !t\n"
                                  "%y = call @mix(%b, %x) : (!t, !t) -> !t\n"
                                  "return %y, %b : !t, !t",
                          "");
  cpu_program *p = compiled_partitioned(f, 1);
  tally t = {0};
  cpu_program_watch(p, (dispatch_hook){count_before, count_after, &t});
  ck_assert_pstr_eq(error_of(f, p, 3, 3), "3:6: index 3 is out of bounds for a size of 3");
  for (int i = 0; i < 4; i++) expect_same(f, p, 3, 0);
  cpu_program_watch(p, (dispatch_hook){0});
  expect_same(f, p, 3, 0);
  ck_assert_mem_eq(&t, &((tally){7, {4, 2, 1}}), sizeof t);
  cpu_program_destroy(p);
}
END_TEST

START_TEST(work_on_constants_in_a_loop_waits_for_its_first_trip) {
  fixture *f =
      parse_main("!t",
                 WEIGHTS "%r = scf.for %i = %c0 to %n step %c1 iter_args(%v = %x) -> !t {\n"
                         "  %b = func.call @once_more(%a, %w) : (!t, !t) -> !t\n"
                         "  %y = func.call @mix(%b, %v) : (!t, !t) -> !t\n"
                         "  scf.yield %y : !t }\n"
                         "return %r : !t",
                 "");
  cpu_program *p = compiled_partitioned(f, 1);
  tally t = {0};
  cpu_program_watch(p, (dispatch_hook){.after = count_after, .user = &t});
  expect_same(f, p, 3, 0);
  ck_assert_int_eq(t.runs[2], 0);
  expect_same(f, p, 3, 3);
  expect_same(f, p, 3, 2);
  ck_assert_mem_eq(&t, &((tally){0, {5, 1, 1}}), sizeof t);
  cpu_program_destroy(p);
}
END_TEST

START_TEST(a_constant_too_large_to_write_out_is_refused) {
  fixture *f =
      parse_main("", "%c = arith.constant dense<1> : tensor<100000000x100000000xi32> return", "");
  target_info target;
  host_plan plan = compiled_plan(f);
  cpu_program *p;
  ck_assert_int_eq(cpu_describe(&f->diag, &f->memory, NULL, &target), KILN_OK);
  ck_assert_int_eq(cpu_program_load(f->ctx, &target, &plan, 1, &p), KILN_REFUSED);
  ck_assert_pstr_eq(fixture_error(f),
                    "1:20: there is not enough memory for the constants of @main");
}
END_TEST

// Errors and checks

static const char look_up[] = "func.func private @look_up(%n: index) -> i8 {\n"
                              "  %table = arith.constant dense<[-1, -2, -3, -4]> : tensor<4xi8>\n"
                              "  %three = arith.constant 3 : index\n"
                              "  %i = arith.divui %three, %n : index\n"
                              "  %e = tensor.extract %table[%i] : tensor<4xi8>\n"
                              "  check.expect_true(%e) : i8\n"
                              "  return %e : i8\n"
                              "}";

static const char fallible[] = "%five = arith.constant 5 : index\n"
                               "%small = arith.cmpi slt, %n, %five : index\n"
                               "cf.assert %small, \"{0} is not below {1}\" {kiln.format}\n"
                               "%e = call @look_up(%n) : (index) -> i8\n"
                               "%size = tensor.dim %x, %c0 : !t\n"
                               "%q = arith.remsi %n, %size : index\n"
                               "check.expect_all_true(%x) : !t\n"
                               "%wide = arith.extui %e : i8 to i32\n"
                               "return %wide : i32";

START_TEST(errors_name_their_op_in_the_host_or_in_a_dispatch) {
  fixture *f = parse_main("i32", fallible, look_up);
  cpu_program *p = compiled_partitioned(f, 1);
  ck_assert_pstr_eq(error_of(f, p, 1, 9), "4:1: 9 is not below 5");
  ck_assert_pstr_eq(error_of(f, p, 1, 0), "15:8: division by zero in 'arith.divui'");
  ck_assert_pstr_eq(error_of(f, p, 0, 1), "7:6: division by zero in 'arith.remsi'");
  expect_same(f, p, 1, 1);
  cpu_program_destroy(p);
}
END_TEST

static void log_check(void *user, const ir_op *check, const host_tensor *operands, size_t count) {
  size_t last = tensor_count(operands) - 1;
  strbuf_printf(user, "line %u, %zu operand ends in %" PRId64 "; ", check->loc->line, count,
                scalar_to_int(operands->type, scalar_load(operands->type, operands->data, last)));
}

START_TEST(checks_reach_the_hook_from_dispatches_and_the_host) {
  fixture *f = parse_main("i32", fallible, look_up);
  cpu_program *p = compiled_partitioned(f, 1);
  strbuf log = {0};
  host_tensor result;
  ck_assert_int_eq(
      cpu_program_call(p, make_arguments(f, 3, 1).at, &result, &(check_hook){log_check, &log}),
      KILN_OK);
  ck_assert_pstr_eq(strbuf_finish(&log, &f->memory),
                    "line 17, 1 operand ends in -4; line 8, 1 operand ends in 15; ");
  cpu_program_destroy(p);
}
END_TEST

// The image

static kiln_status translate(fixture *f, host_image *out) {
  host_plan plan = compiled_plan(f);
  return host_translate(f->ctx, &plan, &f->memory, out);
}

START_TEST(what_belongs_in_a_dispatch_is_refused) {
  host_image image;
  fixture *f = parse_main("", "%e = tensor.empty(%n) : !t return", "");
  ck_assert_int_eq(translate(f, &image), KILN_REFUSED);
  ck_assert_pstr_eq(fixture_error(f), "2:6: cannot run 'tensor.empty' outside a dispatch");
  f = parse_main("", "%v = arith.constant dense<1> : vector<2xi8> return", "");
  ck_assert_int_eq(translate(f, &image), KILN_REFUSED);
  ck_assert_pstr_eq(fixture_error(f),
                    "2:6: cannot hold vector<2xi8> outside a dispatch: only scalars and tensors");
}
END_TEST

START_TEST(the_image_holds_no_folder_or_column) {
  fixture *here = parse_main("!t", chain, "");
  fixture *there = parse_main("!t", arena_format(&here->memory, "    %s", chain), "");
  there->source.name = "some/folder/test.mlir";
  host_image a, b;
  ck_assert(translate(here, &a) == KILN_OK && translate(there, &b) == KILN_OK);
  ck_assert_uint_eq(a.size, b.size);
  ck_assert_mem_eq(a.bytes, b.bytes, a.size);
}
END_TEST

START_TEST(an_image_runs_alone_and_reads_large_constants_in_place) {
  fixture *f = parse_main("tensor<3xi32>",
                          "%table = arith.constant dense<[5, 6, 7]> : tensor<3xi32>\n"
                          "%e = tensor.extract %table[%n] : tensor<3xi32>\n"
                          "return %table : tensor<3xi32>",
                          "");
  host_image image;
  ck_assert_int_eq(translate(f, &image), KILN_OK);
  const void *elements = ir_op_attr(fixture_find_after(f, "arith.constant", 2), "value")->data;
  ck_assert(image.constants.count == 1 && image.constants.at[0].data == elements);
  program_signature signature = program_signature_of(image.bytes);
  ck_assert(str_equal(signature.name, "main") && signature.arguments[1].is_scalar);
  ck_assert(signature.arguments[0].shape[0] == PROGRAM_DYNAMIC && signature.results->width == 32);

  runtime *rt = runtime_create(1);
  program *p = program_create(rt, (program_code){image.bytes, NULL, &elements});
  int64_t n = 0;
  program_tensor in[] = {{NULL, &n}, {&n}}, out;
  ck_assert_ptr_null(program_call(p, in, &out, NULL));
  ck_assert(out.data == elements && out.shape[0] == 3);
  n = INT64_MIN;
  const program_error *error = program_call(p, in, &out, NULL);
  ck_assert(str_equal(error->file, "test.mlir") && error->line == 3);
  ck_assert_str_eq(error->message, "index -9223372036854775808 is out of bounds for a size of 3");
  program_destroy(p);
  runtime_destroy(rt);
}
END_TEST
