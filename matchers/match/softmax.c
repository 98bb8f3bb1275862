// softmax.c: recognizes a softmax from its last op.
#include "matchers/match/softmax.h"

// Takes a maximum out of the exponent. One that is subtracted must be the right one: with another,
// the op would still be a softmax of the difference, but not the one that a reader takes it for.
static bool find_input(flow *f, softmax_parts *parts) {
  size_t mark = f->used.count;
  term *exponent = flow_operand(f, parts->exp, 0), *input = NULL, *shift = NULL;
  if (flow_difference(f, exponent, &input, &shift) && shift->kind == TERM_REDUCE &&
      shift->op == IR_ARITH_MAXIMUMF) {
    parts->input = input;
    parts->max = shift;
    element_pattern inputs = flow_element_is(input, parts->axes);
    return flow_reduces(f, shift, IR_ARITH_MAXIMUMF, &inputs);
  }
  f->used.count = mark;
  parts->input = exponent;
  return true;
}

bool softmax_recognize_quotient(flow *f, term *dividend, term *divisor, softmax_parts *out) {
  if (!term_applies(dividend, IR_MATH_EXP))
    return flow_fail(f, dividend->parent, "divides something other than an exponential");
  flow_use(f, dividend);
  *out = (softmax_parts){.exp = dividend, .sum = divisor};
  out->axes = flow_axes(f, dividend);
  out->axes &= ~flow_related(f, flow_axes(f, divisor));
  element_pattern exponentials = flow_element_is(dividend, out->axes);
  return flow_reduces(f, divisor, IR_ARITH_ADDF, &exponentials) && find_input(f, out);
}

bool softmax_recognize(flow *f, term *t, softmax_parts *out) {
  if (t->kind == TERM_SOFTMAX) {
    flow_use(f, t);
    *out = (softmax_parts){.input = flow_operand(f, t, 0),
                           .axes = axis_bit(t->at.at[ir_op_int(t->owner, "dimension")])};
    return true;
  }
  product p = flow_product(f, t);
  if (p.above.count != 1 || p.below.count != 1 || p.coefficient != 1)
    return flow_fail(f, t, "does not divide an exponential by a sum");
  return softmax_recognize_quotient(f, p.above.at[0], p.below.at[0], out);
}

void softmax_capture(match_state *state, const softmax_parts *parts) {
  flow_capture_op(state, "max", parts->max);
  flow_capture_op(state, "exp", parts->exp);
  flow_capture_op(state, "sum", parts->sum);
}

static bool test_softmax(const matcher *self, match_state *state, ir_op *op) {
  (void)self;
  flow f = {.ctx = state->ctx};
  term *root = flow_root(&f, op);
  softmax_parts parts = {0};
  if (!flow_conclude(&f, state, op, root && softmax_recognize(&f, root, &parts), "a softmax"))
    return false;
  softmax_capture(state, &parts);
  flow_capture_tensor(state, "input", parts.input);
  return true;
}

static kiln_status make_softmax(entry_call *call) {
  return matcher_return(call, test_softmax, NULL);
}

const registry_entry match_softmax_entry = {
    .name = "match.softmax",
    .kind = ENTRY_FUNCTION,
    .group = "Matchers",
    .doc = "Takes the last op of a softmax, however its arithmetic is divided among ops. It may be "
           "`linalg.softmax`, multiply by a reciprocal, run along any axes, and leave out the "
           "maximum. Captures, where present:\n\n"
           "| Name | Holds |\n|---|---|\n"
           "| `max`, `exp`, `sum` | the ops that compute these |\n"
           "| `input` | a value handle to the tensor that it starts from |\n"
           "| `ops` | all of its ops, with the fills, broadcasts and casts that feed them |",
    RETURNS_MATCHER,
    .example = "local last = func:find(kiln.match.softmax())\n"
               "local parts = last:match(kiln.match.softmax())",
    .apply = make_softmax,
};
