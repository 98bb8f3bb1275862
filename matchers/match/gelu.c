// gelu.c: recognizes `x * (1 + erf(x / sqrt(2))) / 2`, and its approximation by tanh.
// Exporters bracket these in many ways, and some spell the erf out as polynomials. So it goes by
// values: the expression must be a function of one term, and agree with a GELU on samples.
#include "matchers/flow/flow.h"

#include <math.h>

enum { INPUT_DEPTH = 3 };

// Constants are often written with five digits. The two forms are up to 5e-4 apart.
static const double WRITTEN_TOLERANCE = 5e-5;
// Each is tried with both signs.
static const double samples[] = {0, 0.125, 0.5, 0.75, 1, 1.5, 2, 2.5, 3, 4, 6, 12, 100};

typedef struct {
  term *input, *function; // The second is an erf, erfc or tanh, if there is one.
  terms variables;        // Where the input is read.
  double tolerance;
} gelu;

static double with_erf(double x) { return x * (1 + erf(x * M_SQRT1_2)) / 2; }

static double with_tanh(double x) {
  return x * (1 + tanh(M_2_SQRTPI * M_SQRT1_2 * (x + (0.044715 * x * x * x)))) / 2;
}

// Whether `t` needs nothing but the input and constants.
static bool is_function_of_input(flow *f, term *t, unsigned depth, gelu *g) {
  if (flow_same(f, t, g->input)) {
    VEC_PUSH(f->ctx->scratch, g->variables, t);
    return true;
  }
  g->tolerance = fmax(g->tolerance, 2 * flow_rounding(t->value->type->scalar));
  if (t->kind != TERM_APPLY || !depth || !flow_take_step(f)) return t->kind == TERM_CONSTANT;
  flow_use(f, t);
  if (t->op == IR_MATH_ERF || t->op == IR_MATH_ERFC || t->op == IR_MATH_TANH) g->function = t;
  for (size_t i = 0; i < flow_operand_count(t); i++)
    if (!is_function_of_input(f, flow_operand(f, t, i), depth - 1, g)) return false;
  return true;
}

static bool agrees(flow *f, term *root, const gelu *g, double (*form)(double)) {
  for (size_t i = 0; i < 2 * COUNT_OF(samples); i++) {
    double x = i % 2 ? -samples[i / 2] : samples[i / 2], y = 0;
    if (!flow_sample(f, root, g->variables, x, &y) ||
        !(fabs(y - form(x)) <= g->tolerance * fmax(fabs(x), 1)))
      return false;
  }
  return true;
}

static bool is_gelu_of(flow *f, term *root, term *input, gelu *out) {
  *out = (gelu){input, .tolerance = WRITTEN_TOLERANCE};
  f->used.count = 0;
  if (!ir_holds_floats(input->value->type) ||
      !is_function_of_input(f, root, FLOW_SAMPLE_DEPTH, out))
    return false;
  return agrees(f, root, out, with_erf) || agrees(f, root, out, with_tanh) ||
         flow_fail(f, root, "computes another function of its input");
}

// Tries each term below `t` as the input, which may be a sum or a product itself.
static bool find_input(flow *f, term *root, term *t, unsigned depth, gelu *out) {
  for (size_t i = 0; depth && t->kind == TERM_APPLY && i < flow_operand_count(t); i++) {
    term *operand = flow_operand(f, t, i);
    if (is_gelu_of(f, root, operand, out) || find_input(f, root, operand, depth - 1, out))
      return true;
  }
  return false;
}

static bool test_gelu(const matcher *self, match_state *state, ir_op *op) {
  (void)self;
  flow f = {.ctx = state->ctx};
  term *root = flow_root(&f, op);
  gelu g = {0};
  bool matched = root && find_input(&f, root, root, INPUT_DEPTH, &g);
  if (root && !matched && !f.failure) flow_fail(&f, root, "is no function of one input");
  if (!flow_conclude(&f, state, op, matched, "a GELU") || !matched) return false;
  if (g.function)
    flow_capture_op(state, g.function->op == IR_MATH_TANH ? "tanh" : "erf", g.function);
  flow_capture_tensor(state, "input", g.input);
  return true;
}

static kiln_status make_gelu(entry_call *call) { return matcher_return(call, test_gelu, NULL); }

const registry_entry match_gelu_entry = {
    .name = "match.gelu",
    .kind = ENTRY_FUNCTION,
    .group = "Matchers",
    .doc = "Takes the last op of a GELU, exact or approximated by tanh, however its arithmetic is "
           "divided among ops. It goes by the values on 25 samples, so the erf may also be spelled "
           "out as polynomials. Captures, where present:\n\n"
           "| Name | Holds |\n|---|---|\n"
           "| `erf` or `tanh` | the op that applies this function; `erfc` counts as the first |\n"
           "| `input` | a value handle to the tensor that it starts from |\n"
           "| `ops` | all of its ops, with the fills, broadcasts and casts that feed them |",
    RETURNS_MATCHER,
    .example = "local is_approximate = op:match(kiln.match.gelu()).tanh ~= nil",
    .apply = make_gelu,
};
