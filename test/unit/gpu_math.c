// gpu_math.c: what a GPU has in place of the C library, against that library's `long double`
// functions. It runs in the simulator. KILN_MATH_BATCHES=N tries N times as many numbers, and
// prints the largest errors.
#include "driver/data/compare.h"
#include "test/unit/support/compiled.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { BATCH = 1 << 13 };

// One thread does it all. To be filled in: the type, the op and its operands.
static const char program_text[] =
    "!t = %s\n"
    "func.func @f(%%x: memref<?x!t>, %%y: memref<?x!t>) -> memref<?x!t> {\n"
    "  %%c0 = arith.constant 0 : index\n"
    "  %%c1 = arith.constant 1 : index\n"
    "  %%n = memref.dim %%x, %%c0 : memref<?x!t>\n"
    "  %%z = memref.alloc(%%n) : memref<?x!t>\n"
    "  scf.forall (%%only) in (1) {\n"
    "    scf.for %%i = %%c0 to %%n step %%c1 {\n"
    "      %%a = memref.load %%x[%%i] : memref<?x!t>\n"
    "      %%b = memref.load %%y[%%i] : memref<?x!t>\n"
    "      %%c = %s %s : !t\n"
    "      memref.store %%c, %%z[%%i] : memref<?x!t>\n"
    "    }\n"
    "  } {kiln.map = \"threads\"}\n"
    "  return %%z : memref<?x!t>\n"
    "}\n";

typedef struct {
  const char *op;
  double bound; // In f64.
  long double (*unary)(long double);
  long double (*binary)(long double, long double);
} function;

// Among them the f64 that is nearest to a multiple of pi/2, and the limits of `exp` and `erfc`.
static const double edges[] = {0,           DBL_TRUE_MIN,
                               DBL_MIN,     FLT_TRUE_MIN,
                               0x1p-54,     0.5,
                               1 - 0x1p-53, 1,
                               1 + 0x1p-52, 2,
                               3,           8,
                               10,          22,
                               27,          1000,
                               M_PI_4,      M_PI_2,
                               M_PI,        709.782712893384,
                               710.47586,   745.1332,
                               1024,        1074,
                               0x1p30,      0x1p53 - 1,
                               0x1p53,      0x1.6ac5b262ca1ffp849,
                               FLT_MAX,     DBL_MAX,
                               INFINITY,    NAN};
enum { EDGES = 2 * COUNT_OF(edges) };

static double edge(size_t i) { return i % 2 ? -edges[i / 2] : edges[i / 2]; }

static double uniform(uint64_t *state) { return (double)(int64_t)next_random(state) * 0x1p-63; }

// Of any size, near 1, whole, or of the sizes at which functions change the most.
static double draw(dtype type, uint64_t *state) {
  double u = uniform(state);
  uint64_t bits = next_random(state);
  switch (next_random(state) % 6) {
  case 0: return scalar_to_float(type, bits >> (64 - type.width));
  case 1: return 1 + ldexp(u, -(int)(bits % 50));
  case 2: return floor(40 * u);
  case 3: return u;
  default: return ldexp(u, (int)(bits % 20) - 8);
  }
}

// Every pair of edges comes first. Some later `y` bring a power near the ends of the range.
static void fill_batch(host_tensor *in, uint64_t *state, bool has_edges) {
  dtype type = in->type;
  for (size_t i = 0; i < BATCH; i++) {
    bool is_edge = has_edges && i < (size_t)EDGES * EDGES;
    double x = is_edge ? edge(i / EDGES) : draw(type, state);
    double y = is_edge ? edge(i % EDGES)
               : i % 4 ? draw(type, state)
                       : 750 * uniform(state) / log(fabs(x));
    scalar_store(type, in[0].data, i, scalar_from_float(type, x));
    scalar_store(type, in[1].data, i, scalar_from_float(type, y));
  }
}

static double error_in_ulps(dtype type, double got, long double exact) {
  bool is_wide = type.kind == DTYPE_F64;
  double rounded = is_wide ? (double)exact : (float)exact;
  if (isnan(got) || isnan(exact)) return isnan(got) && isnan(exact) ? 0 : INFINITY;
  if (!signbit(got) != !signbit(rounded)) return INFINITY;
  if (isinf(got) || isinf(rounded)) return got == rounded ? 0 : INFINITY;
  int exponent = ilogbl(fmaxl(fabsl(exact), is_wide ? DBL_MIN : FLT_MIN));
  return (double)ldexpl(fabsl(got - exact), (is_wide ? 52 : 23) - exponent);
}

static void check_in(dtype type, function fn, double bound) {
  char name[DTYPE_NAME_SIZE];
  fixture *f =
      fixture_parse(arena_format(&fixture_create()->memory, program_text, dtype_name(type, name),
                                 fn.op, fn.unary ? "%a" : "%a, %b"));
  cpu_program *program = compiled_simulated(f);
  const char *asked = getenv("KILN_MATH_BATCHES");
  host_tensor in[] = {guarded_tensor(type, INTS(BATCH)), guarded_tensor(type, INTS(BATCH))}, out;
  uint64_t state = 1;
  double worst = 0;
  for (long batch = 0; batch < (asked ? strtol(asked, NULL, 10) : 1); batch++) {
    fill_batch(in, &state, batch == 0);
    compiled_call(f, program, in, &out);
    for (size_t i = 0; i < BATCH; i++) {
      double x = tensor_float_at(&in[0], i), y = tensor_float_at(&in[1], i);
      double got = tensor_float_at(&out, i);
      worst = fmax(worst, error_in_ulps(type, got, fn.unary ? fn.unary(x) : fn.binary(x, y)));
      if (worst > bound)
        ck_abort_msg("%s(%a, %a) in %s is %a, off by %g ULP", fn.op, x, y, name, got, worst);
    }
  }
  if (asked) (void)fprintf(stderr, "%s in %s: %.3f ULP\n", fn.op, name, worst);
  for (size_t i = 0; i < COUNT_OF(in); i++) guarded_tensor_destroy(&in[i]);
  cpu_program_destroy(program);
}

// In f32 this function is inline, as on a CPU.
static void check_f64(function fn) { check_in((dtype){DTYPE_F64, 64}, fn, fn.bound); }

static void check(function fn) {
  check_f64(fn);
  check_in((dtype){DTYPE_F32, 32}, fn, fn.bound ? 0.501 : 0);
}

START_TEST(exponentials_are_within_their_bounds) {
  check_f64((function){"math.exp", 1, expl});
  check_f64((function){"math.exp2", 1, exp2l});
  check_f64((function){"math.expm1", 2, expm1l});
  check_f64((function){"math.tanh", 3, tanhl});
  check((function){"math.sinh", 3, sinhl});
  check((function){"math.cosh", 2, coshl});
}
END_TEST

START_TEST(logarithms_are_within_their_bounds) {
  check_f64((function){"math.log", 1, logl});
  check_f64((function){"math.log2", 1, log2l});
  check_f64((function){"math.log1p", 2, log1pl});
  check((function){"math.log10", 1, log10l});
  check((function){"math.asinh", 2, asinhl});
  check((function){"math.acosh", 3, acoshl});
  check((function){"math.atanh", 3, atanhl});
}
END_TEST

START_TEST(powers_are_within_their_bounds_and_remainders_exact) {
  check((function){"math.powf", 1.5, .binary = powl});
  check((function){"math.cbrt", 1, cbrtl});
  check((function){"arith.remf", 0, .binary = fmodl});
}
END_TEST

START_TEST(sines_are_within_their_bounds_for_any_angle) {
  check((function){"math.sin", 2, sinl});
  check((function){"math.cos", 2, cosl});
  check((function){"math.tan", 4, tanl});
}
END_TEST

START_TEST(angles_are_within_their_bounds) {
  check((function){"math.atan", 4, atanl});
  check((function){"math.atan2", 4, .binary = atan2l});
  check((function){"math.asin", 4, asinl});
  check((function){"math.acos", 4, acosl});
}
END_TEST

START_TEST(error_functions_are_within_their_bounds) {
  check_f64((function){"math.erf", 2, erfl});
  check_f64((function){"math.erfc", 5, erfcl});
}
END_TEST
