// cpu_elementwise.c: every elementwise op in the op table, compiled for a CPU or a GPU or run by
// the host, against the evaluator.
// The ops and their types are found by asking the verifier, so a new op is tested by itself.
#include "backends/cuda/cuda.h"
#include "test/unit/support/compiled.h"
#include "transform/host_ops.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SPECIALS = 30, SAMPLES = 1200, MAX_ULPS = 4 };

static const dtype i1 = {DTYPE_INT, 1}, i64 = {DTYPE_INT, 64};
static const dtype types[] = {
    {DTYPE_INT, 1},   {DTYPE_INT, 5},  {DTYPE_INT, 8},    {DTYPE_INT, 16},
    {DTYPE_INT, 32},  {DTYPE_INT, 64}, {DTYPE_INDEX, 64}, {DTYPE_F16, 16},
    {DTYPE_BF16, 16}, {DTYPE_F32, 32}, {DTYPE_F64, 64},
};

// One use of an op. Its results are rows of the function's, as bits.
typedef struct {
  const ir_op_def *def;
  int predicate; // Or -1.
  size_t operand_count, result_count;
  dtype operands[3], results[2];
  bool on_host;
} use;
typedef VEC(use) uses;

typedef struct {
  fixture *f;
  strbuf text;
  int lanes; // 0 for scalars.
  int next_value;
} writer;

static const char *spell(writer *w, dtype type) {
  char buffer[DTYPE_NAME_SIZE];
  const char *name = dtype_name(type, buffer);
  return w->lanes ? arena_format(&w->f->memory, "vector<%dx%s>", w->lanes, name)
                  : arena_format(&w->f->memory, "%s", name);
}

// Appends `%N:results = op(%operands...)` in generic form, and returns N.
static int write_use(writer *w, const use *u, const int *operands) {
  strbuf_printf(&w->text, "%%%d:%zu = \"%s\"(", w->next_value, u->result_count, u->def->name);
  for (size_t i = 0; i < u->operand_count; i++)
    strbuf_printf(&w->text, "%s%%%d", i ? ", " : "", operands[i]);
  strbuf_puts(&w->text, ")");
  if (u->predicate >= 0) strbuf_printf(&w->text, " {predicate = %d : i64}", u->predicate);
  for (size_t i = 0; i < u->operand_count; i++)
    strbuf_printf(&w->text, "%s%s", i ? ", " : " : (", spell(w, u->operands[i]));
  for (size_t i = 0; i < u->result_count; i++)
    strbuf_printf(&w->text, "%s%s", i ? ", " : ") -> (", spell(w, u->results[i]));
  strbuf_puts(&w->text, ")\n");
  return w->next_value++;
}

static bool is_valid(fixture *f, use *u) {
  ir_block *block = ir_block_create(f->ctx);
  ir_op_state state = {.def = u->def};
  for (size_t i = 0; i < u->operand_count; i++)
    ir_block_add_arg(f->ctx, block, ir_type_scalar(f->ctx, u->operands[i]));
  state.operands = block->args;
  for (size_t i = 0; i < u->result_count; i++)
    VEC_PUSH(&f->memory, state.types, ir_type_scalar(f->ctx, u->results[i]));
  ir_named_attr predicate = {"predicate", ir_attr_i64(f->ctx, u->predicate)};
  state.attrs = (ir_named_attrs){&predicate, u->predicate >= 0};
  const ir_op *op = ir_op_create(f->ctx, &state);
  bool valid = u->def->verify(f->ctx, op) == KILN_OK;
  u->on_host = host_can_compute(op);
  diag_truncate(&f->diag, 0);
  return valid;
}

static void offer(fixture *f, uses *found, use u) {
  if (is_valid(f, &u)) VEC_PUSH(&f->memory, *found, u);
}

static uses find_uses(fixture *f, dtype t) {
  uses found = {0};
  for (size_t i = 0; i < f->ctx->op_defs.count; i++) {
    const ir_op_def *def = f->ctx->op_defs.at[i];
    if (!(def->traits & IR_TRAIT_ELEMENTWISE)) continue;
    for (size_t j = 0; j < COUNT_OF(types); j++)
      offer(f, &found, (use){def, -1, 1, 1, {t}, {types[j]}});
    offer(f, &found, (use){def, -1, 2, 1, {t, t}, {t}});
    offer(f, &found, (use){def, -1, 2, 2, {t, t}, {t, t}});
    offer(f, &found, (use){def, -1, 3, 1, {t, t, t}, {t}});
    if (def->kind == IR_ARITH_SELECT) offer(f, &found, (use){def, -1, 3, 1, {i1, t, t}, {t}});
    if (def->kind == IR_MATH_FPOWI) offer(f, &found, (use){def, -1, 2, 1, {t, types[1]}, {t}});
    if (def->kind == IR_ARITH_ADDUI_EXTENDED)
      offer(f, &found, (use){def, -1, 2, 2, {t, t}, {t, i1}});
    for (int p = 0; p < 16 && (def->kind == IR_ARITH_CMPI || def->kind == IR_ARITH_CMPF); p++)
      offer(f, &found, (use){def, p, 2, 1, {t, t}, {i1}});
  }
  return found;
}

// Between a type and i64, keeping the bits.
static int write_cast(writer *w, int value, size_t result, dtype from, dtype to) {
  bool floats = dtype_is_float(from) || dtype_is_float(to);
  if (floats && from.width != to.width) {
    dtype bits = {DTYPE_INT, (unsigned)min_i64(from.width, to.width)};
    return write_cast(w, write_cast(w, value, result, from, bits), 0, bits, to);
  }
  const char *name = from.width < to.width ? "extui" : "trunci";
  if (from.width == to.width) name = "bitcast";
  if (from.kind == DTYPE_INDEX || to.kind == DTYPE_INDEX) name = "index_cast";
  strbuf_printf(&w->text, "%%%d = arith.%s %%%d#%zu : %s to %s\n", w->next_value, name, value,
                result, spell(w, from), spell(w, to));
  return w->next_value++;
}

static int write_row_number(writer *w, size_t row) {
  strbuf_printf(&w->text, "%%%d = arith.constant %zu : index\n", w->next_value, row);
  return w->next_value++;
}

static int write_load(writer *w, size_t row, dtype type) {
  int number = write_row_number(w, row);
  strbuf_printf(&w->text,
                w->lanes ? "%%%d = vector.transfer_read %%in[%%%d, %%i], %%pad {in_bounds = [true]}"
                         : "%%%d = memref.load %%in[%%%d, %%i]",
                w->next_value, number);
  strbuf_printf(&w->text, " : memref<4x%dxi64>%s%s\n", SAMPLES, w->lanes ? ", " : "",
                w->lanes ? spell(w, i64) : "");
  return write_cast(w, w->next_value++, 0, i64, type);
}

static void write_store(writer *w, int value, size_t row) {
  int number = write_row_number(w, row);
  if (w->lanes)
    strbuf_printf(&w->text,
                  "vector.transfer_write %%%d, %%out[%%%d, %%i] {in_bounds = [true]} : %s, ", value,
                  number, spell(w, i64));
  else
    strbuf_printf(&w->text, "memref.store %%%d, %%out[%%%d, %%i] : ", value, number);
  strbuf_puts(&w->text, "!out\n");
}

// The input's last row is its second without zeros, for divisors.
static size_t input_row(const use *u, size_t operand) {
  return operand == 1 && u->def->traits & IR_TRAIT_MAY_TRAP ? 3 : operand;
}

static fixture *write_loop(fixture *f, uses list, int lanes, const char *attributes) {
  writer w = {f, .lanes = lanes};
  size_t rows = 0;
  for (size_t i = 0; i < list.count; i++) rows += list.at[i].result_count;
  strbuf_printf(&w.text,
                "!out = memref<%zux%dxi64>\n"
                "func.func @f(%%in: memref<4x%dxi64>) -> !out {\n"
                "%%out = memref.alloc() : !out\n %%pad = arith.constant 0 : i64\n"
                "scf.forall (%%i) = (0) to (%d) step (%d) {\n",
                rows, SAMPLES, SAMPLES, SAMPLES, lanes ? lanes : 1);
  for (size_t i = 0, row = 0; i < list.count; i++) {
    const use *u = &list.at[i];
    int operands[3];
    for (size_t j = 0; j < u->operand_count; j++)
      operands[j] = write_load(&w, input_row(u, j), u->operands[j]);
    int value = write_use(&w, u, operands);
    for (size_t j = 0; j < u->result_count; j++)
      write_store(&w, write_cast(&w, value, j, u->results[j], i64), row++);
  }
  strbuf_printf(&w.text, "} %s\nreturn %%out : !out\n}\n", attributes);
  return fixture_parse(strbuf_finish(&w.text, &f->memory));
}

static fixture *write_function(fixture *f, uses list, int lanes) {
  return write_loop(f, list, lanes, "");
}

static fixture *write_launch(fixture *f, uses list, int lanes) {
  return write_loop(f, list, lanes, "{kiln.map = \"threads\"}");
}

// Takes a sample's four inputs, and returns a result for each use.
static fixture *write_host_function(fixture *f, uses list) {
  writer w = {f, .next_value = 4};
  strbuf names = {0}, results = {0};
  for (size_t i = 0; i < list.count; i++) {
    const use *u = &list.at[i];
    int operands[3];
    for (size_t j = 0; j < u->operand_count; j++)
      operands[j] = write_cast(&w, (int)input_row(u, j), 0, i64, u->operands[j]);
    int value = write_cast(&w, write_use(&w, u, operands), 0, u->results[0], i64);
    strbuf_printf(&names, "%s%%%d", i ? ", " : "", value);
    strbuf_puts(&results, i ? ", i64" : "i64");
  }
  const char *type = strbuf_finish(&results, &f->memory);
  return fixture_parse(arena_format(
      &f->memory,
      "func.func @f(%%0: i64, %%1: i64, %%2: i64, %%3: i64) -> (%s) {%s return %s : %s}", type,
      strbuf_finish(&w.text, &f->memory), strbuf_finish(&names, &f->memory), type));
}

static uint64_t special_value(dtype type, size_t i) {
  static const double floats[SPECIALS] = {0,
                                          -0.0,
                                          1,
                                          -1,
                                          0.5,
                                          -2.5,
                                          3,
                                          127.5,
                                          -128.5,
                                          255,
                                          256,
                                          65504,
                                          65520,
                                          0x1p31,
                                          -0x1p31,
                                          0x1p63,
                                          -0x1p63,
                                          0x1p64,
                                          0x1p-14,
                                          0x1.8p-24,
                                          0x1p-126,
                                          -0x1p-133,
                                          0x1p-1074,
                                          3.4e38,
                                          1e300,
                                          0x1.0020000001p0,
                                          0x1.0100000001p0,
                                          INFINITY,
                                          -INFINITY,
                                          NAN};
  static const int64_t ints[SPECIALS - 2] = {0,
                                             1,
                                             -1,
                                             2,
                                             -2,
                                             3,
                                             -7,
                                             4,
                                             5,
                                             7,
                                             8,
                                             15,
                                             16,
                                             31,
                                             32,
                                             63,
                                             64,
                                             65,
                                             255,
                                             2049,
                                             65519,
                                             65520,
                                             0x1000001,
                                             0x10100001,
                                             -0x10100001,
                                             0x1010000000000001,
                                             -0x1010000000000001,
                                             0x20000020000001};
  if (dtype_is_float(type)) return scalar_from_float(type, floats[i]);
  if (i < COUNT_OF(ints)) return scalar_from_int(type, ints[i]);
  return (UINT64_C(1) << (type.width - 1)) - i % 2;
}

// Every pair of special values, then random bits and random moderate numbers.
static void fill_input(dtype type, uint64_t (*in)[SAMPLES]) {
  uint64_t state = 1;
  for (size_t i = 0; i < SAMPLES; i++) {
    for (size_t row = 0; row < 3; row++) {
      uint64_t bits = next_random(&state);
      if (i % 2 && dtype_is_float(type)) bits = scalar_from_float(type, (int16_t)bits / 4000.0);
      if (i < (size_t)SPECIALS * SPECIALS)
        bits = special_value(type, (size_t[]){i, i / SPECIALS, bits}[row] % SPECIALS);
      in[row][i] = bits & (UINT64_MAX >> (64 - type.width));
    }
    in[3][i] = in[1][i] ? in[1][i] : 1;
  }
}

static bool agree(const use *u, dtype type, uint64_t got, uint64_t expected) {
  if (got == expected || !dtype_is_float(type)) return got == expected;
  if (isnan(scalar_to_float(type, got)) || isnan(scalar_to_float(type, expected)))
    return isnan(scalar_to_float(type, got)) && isnan(scalar_to_float(type, expected));
  uint64_t ulps = got > expected ? got - expected : expected - got;
  return u->def->traits & IR_TRAIT_INEXACT && ulps <= (type.width == 16 ? 1 : MAX_ULPS);
}

static void compare(uses list, uint64_t (*in)[SAMPLES], const uint64_t *got,
                    const uint64_t *expected, const char *where) {
  for (const use *u = list.at; u < list.at + list.count; u++)
    for (size_t n = 0; n < u->result_count * SAMPLES; n++, got++, expected++) {
      dtype type = u->results[n / SAMPLES];
      if (agree(u, type, *got, *expected)) continue;
      char from[DTYPE_NAME_SIZE], to[DTYPE_NAME_SIZE];
      ck_abort_msg("%s from %s to %s of %#" PRIx64 ", %#" PRIx64 " gives %#" PRIx64
                   ", not %#" PRIx64 " (%s)",
                   u->def->name, dtype_name(u->operands[0], from), dtype_name(type, to),
                   in[0][n % SAMPLES], in[input_row(u, 1)][n % SAMPLES], *got, *expected, where);
    }
}

static void check_type(dtype type) {
  fixture *f = fixture_create();
  uses list = find_uses(f, type);
  ck_assert_uint_gt(list.count, 40);
  host_tensor in = guarded_tensor(i64, INTS(4, SAMPLES));
  fill_input(type, in.data);
  host_tensor expected = compiled_reference(write_function(f, list, 0), &in);
  for (size_t cpu = 0; cpu < COUNT_OF(compiled_cpus); cpu++) {
    const int widths[] = {0, (int[]){20, 8, 3}[cpu]};
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
      fixture *function = write_function(f, list, widths[i]);
      cpu_program *program = compiled_create(function, compiled_cpus[cpu], false, 1);
      if (!program) continue;
      host_tensor got;
      compiled_call(function, program, &in, &got);
      compare(list, in.data, got.data, expected.data,
              arena_format(&f->memory, "CPU %zu, %d lanes", cpu, widths[i]));
      cpu_program_destroy(program);
    }
  }
  tensor_destroy(&expected);
  guarded_tensor_destroy(&in);
}

static void check_type_on_gpu(dtype type) {
  fixture *f = fixture_create();
  uses list = find_uses(f, type);
  host_tensor in = guarded_tensor(i64, INTS(4, SAMPLES)), got;
  fill_input(type, in.data);
  host_tensor expected = compiled_reference(write_function(f, list, 0), &in);
  fixture *function = write_launch(f, list, 2);
  cpu_program *program = compiled_simulated(function);
  compiled_call(function, program, &in, &got);
  compare(list, in.data, got.data, expected.data, "simulator");
  cpu_program_destroy(program);
  tensor_destroy(&expected);
  guarded_tensor_destroy(&in);
}

// Without ptxas, it shows only that LLVM has instructions for each op.
static void assemble_type(dtype type, const char *arch, int lanes) {
  fixture *f = fixture_create(), *function = write_launch(f, find_uses(f, type), lanes);
  target_info target;
  strbuf ptx = {0};
  ck_assert_int_eq(cuda_describe(&f->diag, arch, &target), KILN_OK);
  kiln_status status = cuda_emit(function->ctx, &target, function->module, CPU_EMIT_ASSEMBLY, &ptx);
  ck_assert_msg(status == KILN_OK, "%.2000s", fixture_error(function));
  ck_assert_ptr_null(strstr(strbuf_text(&ptx), ".extern .func"));
  const char *command = "if command -v ptxas > /dev/null; then ptxas -O0 -arch=%s -o /dev/null -; "
                        "else cat > /dev/null; fi";
  // NOLINTNEXTLINE(bugprone-command-processor): the command is a constant.
  FILE *assembler = popen(arena_format(&f->memory, command, arch), "w");
  if (!assembler) abort();
  size_t written = fwrite(ptx.data, 1, ptx.length, assembler);
  ck_assert_int_eq(pclose(assembler), 0);
  ck_assert_uint_eq(written, ptx.length);
  strbuf_destroy(&ptx);
}

static void check_type_on_host(dtype type) {
  fixture *f = fixture_create();
  uses all = find_uses(f, type), list = {0};
  for (size_t i = 0; i < all.count; i++)
    if (all.at[i].on_host) VEC_PUSH(&f->memory, list, all.at[i]);
  ck_assert_uint_gt(list.count, type.width == 16 && dtype_is_float(type) ? 2 : 30);
  host_tensor in = guarded_tensor(i64, INTS(4, SAMPLES)), arguments[4];
  fill_input(type, in.data);
  host_tensor expected = compiled_reference(write_function(f, list, 0), &in);
  host_tensor *results = ARENA_ARRAY(&f->memory, host_tensor, list.count);
  uint64_t *got = ARENA_ARRAY(&f->memory, uint64_t, list.count *SAMPLES);
  fixture *function = write_host_function(f, list);
  cpu_program *program = compiled_partitioned(function, 1);
  for (size_t n = 0; n < SAMPLES; n++) {
    for (size_t i = 0; i < 4; i++)
      arguments[i] = (host_tensor){i64, .data = (uint64_t *)in.data + i * SAMPLES + n};
    compiled_call(function, program, arguments, results);
    for (size_t i = 0; i < list.count; i++) got[i * SAMPLES + n] = *(uint64_t *)results[i].data;
  }
  compare(list, in.data, got, expected.data, "host");
  cpu_program_destroy(program);
  tensor_destroy(&expected);
  guarded_tensor_destroy(&in);
}

START_TEST(the_ops_that_the_host_computes_match_the_evaluator) {
  for (size_t i = 0; i < COUNT_OF(types); i++) check_type_on_host(types[i]);
}
END_TEST

START_TEST(ops_in_the_simulator_match_the_evaluator) {
  for (size_t i = 0; i < COUNT_OF(types); i++) check_type_on_gpu(types[i]);
}
END_TEST

START_TEST(ptxas_takes_every_op) {
  for (size_t i = 0; i < COUNT_OF(types); i++) {
    assemble_type(types[i], "sm_80", 0);
    assemble_type(types[i], "sm_90", 2);
  }
}
END_TEST

START_TEST(integer_ops_match_the_evaluator) {
  for (size_t i = 0; i < COUNT_OF(types); i++)
    if (!dtype_is_float(types[i])) check_type(types[i]);
}
END_TEST

START_TEST(float_ops_match_the_evaluator) {
  for (size_t i = 0; i < COUNT_OF(types); i++)
    if (dtype_is_float(types[i])) check_type(types[i]);
}
END_TEST
