// layer_norm.c: recognizes `(x - mean(x)) / sqrt(variance(x) + epsilon) * weight + bias` from its
// last op. The epsilon, the weight and the bias may each be absent.
#include "matchers/flow/moments.h"
#include "matchers/graph.h"

// How many ops that only move or convert the result are looked through for a weight or a bias.
enum { MAX_MOVES = 4 };

typedef struct {
  term *input, *centred, *weight, *bias;
  term *sum, *squares; // The reductions behind the mean and the variance.
  axis_set axes;
} layer_norm;

static bool is_mean_of_input(flow *f, term *t, const element_pattern *of) {
  element_pattern inputs = flow_element_is(of->input, of->axes);
  return t && moments_find_mean(f, t, &inputs);
}

static bool is_squared_deviation(flow *f, term *element, const element_pattern *self) {
  term *deviation = moments_squared(f, element), *input = NULL, *mean = NULL;
  return deviation && flow_difference(f, deviation, &input, &mean) &&
         flow_same(f, input, self->input) && is_mean_of_input(f, mean, self);
}

static bool is_squared_input(flow *f, term *element, const element_pattern *self) {
  term *base = moments_squared(f, element);
  return base && flow_same(f, base, self->input);
}

// Looks through `max(t, 0)`, which keeps a variance that cancels from turning negative.
static term *unclamped(flow *f, term *t) {
  for (size_t i = 0; term_is_maximum(t) && i < 2; i++) {
    if (!flow_is_number(f, flow_operand(f, t, i), 0)) continue;
    flow_use(f, t);
    return flow_operand(f, t, 1 - i);
  }
  return t;
}

// The mean of the squared deviations, or the mean of the squares less the squared mean.
static bool is_variance(flow *f, term *t, layer_norm *n) {
  t = unclamped(f, t);
  element_pattern elements = {is_squared_deviation, n->input, n->axes};
  term *mean_square = t, *squared_mean = NULL;
  if (flow_difference(f, t, &mean_square, &squared_mean)) elements.test = is_squared_input;
  n->squares = moments_find_mean(f, mean_square, &elements);
  if (!n->squares) return false;
  return !squared_mean || is_mean_of_input(f, moments_squared(f, squared_mean), &elements) ||
         flow_fail(f, t, "subtracts something other than the squared mean");
}

// Whether `t` is the square root, or above the line the reciprocal root, of the variance.
static bool is_deviation(flow *f, term *t, bool is_below, layer_norm *n) {
  bool is_root = term_applies(t, is_below ? IR_MATH_SQRT : IR_MATH_RSQRT) ||
                 (term_applies(t, IR_MATH_POWF) &&
                  flow_is_number(f, flow_operand(f, t, 1), is_below ? 0.5 : -0.5));
  if (!is_root) return flow_fail(f, t->parent, "does not divide by a square root");
  flow_use(f, t);
  term *radicand = flow_operand(f, t, 0);
  for (size_t i = 0; term_applies(radicand, IR_ARITH_ADDF) && i < 2; i++) {
    size_t mark = f->used.count;
    flow_use(f, radicand);
    if (!flow_axes(f, flow_operand(f, radicand, 1 - i)) &&
        is_variance(f, flow_operand(f, radicand, i), n))
      return true;
    f->used.count = mark;
  }
  return is_variance(f, radicand, n);
}

static bool is_centred(flow *f, term *t, layer_norm *n) {
  term *mean = NULL;
  if (!flow_difference(f, t, &n->input, &mean)) return false;
  n->centred = t;
  n->axes = flow_axes(f, n->input);
  n->axes &= ~flow_related(f, flow_axes(f, mean));
  element_pattern inputs = flow_element_is(n->input, n->axes);
  n->sum = moments_find_mean(f, mean, &inputs);
  return n->sum != NULL;
}

// A weight or a bias is the same for every row.
static bool is_parameter(flow *f, term *t, const layer_norm *n) {
  axis_set axes = flow_axes(f, t);
  return !(axes & ~flow_related(f, n->axes));
}

// Whether, beside the centred input, `p` has one deviation and otherwise only weights.
static bool has_other_factors(flow *f, const product *p, layer_norm *n) {
  bool has_deviation = false;
  n->weight = NULL;
  for (size_t i = 0; i < p->below.count + p->above.count; i++) {
    bool is_below = i < p->below.count;
    term *factor = is_below ? p->below.at[i] : p->above.at[i - p->below.count];
    size_t mark = f->used.count;
    if (factor == n->centred) continue;
    if (!has_deviation && is_deviation(f, factor, is_below, n)) {
      has_deviation = true;
      continue;
    }
    f->used.count = mark;
    if (!is_parameter(f, factor, n))
      return flow_fail(f, factor->parent, "scales by something that differs from row to row");
    n->weight = factor;
  }
  return has_deviation || flow_fail(f, n->centred->parent, "does not divide by a square root");
}

static bool is_scaled(flow *f, term *t, layer_norm *n) {
  product p = flow_product(f, t);
  size_t mark = f->used.count;
  for (size_t i = 0; p.above.count + p.below.count > 1 && i < p.above.count; i++) {
    if (is_centred(f, p.above.at[i], n) && has_other_factors(f, &p, n)) return true;
    f->used.count = mark;
  }
  return flow_fail(f, t, "does not scale a difference from a mean");
}

static bool recognize(flow *f, term *t, layer_norm *n) {
  if (!term_applies(t, IR_ARITH_ADDF)) return is_scaled(f, t, n);
  flow_use(f, t);
  size_t mark = f->used.count;
  for (size_t i = 0; i < 2; i++) {
    n->bias = flow_operand(f, t, 1 - i);
    if (is_scaled(f, flow_operand(f, t, i), n) &&
        (is_parameter(f, n->bias, n) ||
         flow_fail(f, t, "adds something that differs from row to row")))
      return true;
    f->used.count = mark;
  }
  return false;
}

// The later op that applies a weight or a bias to the result of `op`, or NULL.
static ir_op *continuation(ir_context *ctx, ir_op *op, const layer_norm *n, unsigned moves) {
  ir_ops consumers = graph_consumers(ctx, op->results);
  for (size_t i = 0; i < consumers.count; i++) {
    ir_op *consumer = consumers.at[i], *last = NULL;
    flow f = {.ctx = ctx};
    layer_norm longer = {0};
    term *root = flow_root(&f, consumer);
    if (root && recognize(&f, root, &longer) && longer.squares->value == n->squares->value)
      last = consumer;
    else if (!root && moves && linalg_is_structured(consumer))
      last = continuation(ctx, consumer, n, moves - 1);
    if (last) return last;
  }
  return NULL;
}

static bool test_layer_norm(const matcher *self, match_state *state, ir_op *op) {
  (void)self;
  flow f = {.ctx = state->ctx};
  term *root = flow_root(&f, op);
  layer_norm n = {0};
  bool matched = root && recognize(&f, root, &n);
  if (!flow_conclude(&f, state, op, matched, "a layer norm") || !matched) return false;
  ir_op *later = continuation(state->ctx, op, &n, MAX_MOVES);
  if (later)
    return MATCH_FAIL(state, op, "is not the last op of its layer norm, which goes on at %s",
                      match_location(state->ctx, later));
  flow_capture_op(state, "mean", n.sum);
  flow_capture_op(state, "variance", n.squares);
  flow_capture_op(state, "centred", n.centred);
  flow_capture_tensor(state, "input", n.input);
  flow_capture_tensor(state, "weight", n.weight);
  flow_capture_tensor(state, "bias", n.bias);
  return true;
}

static kiln_status make_layer_norm(entry_call *call) {
  return matcher_return(call, test_layer_norm, NULL);
}

const registry_entry match_layer_norm_entry = {
    .name = "match.layer_norm",
    .kind = ENTRY_FUNCTION,
    .group = "Matchers",
    .doc = "Takes the last op of a layer norm, however its arithmetic is divided among ops. The "
           "variance may be the mean of the squared deviations, or the mean of the squares less "
           "the squared mean. The epsilon, the weight and the bias are optional; the last two "
           "vary only along the normalized axes. Captures, where present:\n\n"
           "| Name | Holds |\n|---|---|\n"
           "| `mean`, `variance` | the reductions behind these |\n"
           "| `centred` | the op that subtracts the mean |\n"
           "| `input`, `weight`, `bias` | value handles to these tensors |\n"
           "| `ops` | all of its ops, with the fills, broadcasts and casts that feed them |",
    RETURNS_MATCHER,
    .example = "local parts = op:match(kiln.match.layer_norm())\n"
               "local sums = parts.mean:union(parts.variance)",
    .apply = make_layer_norm,
};
