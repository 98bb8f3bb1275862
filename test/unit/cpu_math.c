// cpu_math.c: the inline f32 functions against the C library's f64 ones, over the whole range.
// KILN_MATH_STRIDE=1 tries every f32, and prints the largest errors.
#include "test/unit/support/compiled.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { BATCH = 1 << 16, DEFAULT_STRIDE = 8191 };

static const char program_text[] =
    "func.func @f(%%x: memref<?xf32>) -> (memref<?xf32>, memref<?xf32>) {\n"
    "  %%c0 = arith.constant 0 : index\n"
    "  %%pad = ub.poison : f32\n"
    "  %%n = memref.dim %%x, %%c0 : memref<?xf32>\n"
    "  %%scalars = memref.alloc(%%n) : memref<?xf32>\n"
    "  %%vectors = memref.alloc(%%n) : memref<?xf32>\n"
    "  scf.forall (%%i) in (%%n) {\n"
    "    %%a = memref.load %%x[%%i] : memref<?xf32>\n"
    "    %%b = math.%s %%a : f32\n"
    "    memref.store %%b, %%scalars[%%i] : memref<?xf32>\n"
    "  }\n"
    "  scf.forall (%%i) = (0) to (%%n) step (24) {\n"
    "    %%a = vector.transfer_read %%x[%%i], %%pad : memref<?xf32>, vector<24xf32>\n"
    "    %%b = math.%s %%a : vector<24xf32>\n"
    "    vector.transfer_write %%b, %%vectors[%%i] : vector<24xf32>, memref<?xf32>\n"
    "  }\n"
    "  return %%scalars, %%vectors : memref<?xf32>, memref<?xf32>\n"
    "}\n";

static double error_in_ulps(float got, double exact) {
  if (isnan(got) || isnan(exact)) return isnan(got) && isnan(exact) ? 0 : INFINITY;
  if (!signbit(got) != !signbit(exact)) return INFINITY;
  if (isinf(got) || isinf((float)exact)) return got == (float)exact ? 0 : INFINITY;
  return fabs(got - exact) / ldexp(1, ilogb(fmax(fabs(exact), FLT_MIN)) - 23);
}

// The first few of each batch are the values at which a function changes its ways.
static void fill_batch(float *x, uint64_t *bits, uint64_t stride) {
  static const float edges[] = {0,   FLT_TRUE_MIN, FLT_MIN,   0x1p-25F,   1,          4,
                                10,  88.72283F,    88.72284F, 103.97207F, 103.97208F, 128,
                                149, 150,          FLT_MAX,   INFINITY,   NAN};
  size_t i = 0;
  for (; i < 2 * COUNT_OF(edges); i++) x[i] = i % 2 ? -edges[i / 2] : edges[i / 2];
  for (; i < BATCH; i++, *bits += stride) memcpy(&x[i], &(uint32_t){(uint32_t)*bits}, sizeof *x);
}

static bool same_bits(float a, float b) {
  return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

static void check_on(const char *cpu, const char *name, double (*exact)(double), double bound) {
  fixture *f = fixture_parse(arena_format(&fixture_create()->memory, program_text, name, name));
  cpu_program *program = compiled_create(f, cpu, false, 1),
              *strict = compiled_create(f, cpu, true, 1);
  if (!program) return;
  const char *asked = getenv("KILN_MATH_STRIDE");
  uint64_t stride = asked ? strtoull(asked, NULL, 10) : DEFAULT_STRIDE;
  host_tensor in = guarded_tensor((dtype){DTYPE_F32, 32}, INTS(BATCH)), out[4];
  double worst = 0;
  for (uint64_t bits = 0; bits <= UINT32_MAX;) {
    fill_batch(in.data, &bits, stride);
    compiled_call(f, program, &in, out);
    compiled_call(f, strict, &in, out + 2);
    for (size_t i = 0; i < BATCH; i++) {
      float x = ((float *)in.data)[i], y = ((float *)out->data)[i];
      worst = fmax(worst, error_in_ulps(y, exact(x)));
      if (worst > bound) ck_abort_msg("%s(%a) is %a, off by %g ULP", name, x, y, worst);
      for (size_t j = 1; j < COUNT_OF(out); j++)
        if (!same_bits(y, ((float *)out[j].data)[i]))
          ck_abort_msg("%s(%a) depends on the vector width or on --exact", name, x);
    }
  }
  if (asked) (void)fprintf(stderr, "%s on %s: %.3f ULP\n", name, cpu ? cpu : "the host", worst);
  guarded_tensor_destroy(&in);
  cpu_program_destroy(program);
  cpu_program_destroy(strict);
}

static void check(const char *name, double (*exact)(double), double bound) {
  for (size_t i = 0; i < COUNT_OF(compiled_cpus); i++)
    check_on(compiled_cpus[i], name, exact, bound);
}

static double reciprocal_root(double x) { return 1 / sqrt(x); }

START_TEST(exponentials_are_within_their_bounds) {
  check("exp", exp, 1.5);
  check("exp2", exp2, 1.5);
  check("expm1", expm1, 2);
}
END_TEST

START_TEST(logarithms_are_within_their_bounds) {
  check("log", log, 1.5);
  check("log2", log2, 2.5);
  check("log1p", log1p, 1.5);
}
END_TEST

START_TEST(tanh_rsqrt_and_the_error_functions_are_within_their_bounds) {
  check("tanh", tanh, 3);
  check("erf", erf, 2.5);
  check("erfc", erfc, 6);
  check("rsqrt", reciprocal_root, 1.5);
}
END_TEST
