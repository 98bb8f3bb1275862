// attention.c: recognizes `softmax(query * key, scaled and masked) * value` from its last op.
// The division by the softmax's sum may also come last, after the second contraction.
#include "matchers/match/softmax.h"

// How many scales and masks may lie between the first contraction and the softmax.
enum { MAX_ADJUSTMENTS = 6 };

typedef struct {
  term *query, *key, *value;
  term *scores, *scale, *mask, *probabilities, *output;
  softmax_parts softmax;
  axis_set keys; // The axis that the softmax and the second contraction run along.
} attention;

static bool varies_along(flow *f, term *t, axis_set axes) {
  axis_set own = flow_axes(f, t);
  return (flow_related(f, own) & axes) != 0;
}

// An axis of extent 1 is the empty set, and everything spans it.
static bool spans(flow *f, term *t, axis_set axes) { return !axes || varies_along(f, t, axes); }

// The product that `t` sums along the new `*axes`, or NULL.
static term *summed_product(flow *f, term *t, axis_set *axes) {
  if (!flow_is_reduction(f, t, IR_ARITH_ADDF)) return NULL;
  *axes = flow_fresh_axes(f, t);
  term *element = flow_element(f, t, *axes, 0);
  if (!element || !term_applies(element, IR_ARITH_MULF)) {
    flow_fail(f, t, "does not sum products");
    return NULL;
  }
  flow_use(f, element);
  return element;
}

static bool is_dot_product(flow *f, term *t, attention *a) {
  axis_set depth = 0;
  term *element = summed_product(f, t, &depth);
  if (!element) return false;
  size_t key_side = varies_along(f, flow_operand(f, element, 0), a->keys) ? 0 : 1;
  a->scores = t;
  a->key = flow_operand(f, element, key_side);
  a->query = flow_operand(f, element, 1 - key_side);
  if (!spans(f, a->query, depth) || !spans(f, a->key, depth) || !spans(f, a->key, a->keys) ||
      varies_along(f, a->query, a->keys))
    return flow_fail(f, t, "does not multiply each query by each key");
  axis_set queries = flow_axes(f, a->query), of_key = flow_axes(f, a->key);
  return !varies_along(f, a->value, queries & ~flow_related(f, of_key)) ||
         flow_fail(f, a->output, "reads other values for each query");
}

// Where `a` keeps the role of `t` if that scales or masks its operand `i`, else NULL.
static term **adjustment(flow *f, term *t, size_t i, attention *a) {
  if (term_applies(t, IR_ARITH_MULF) || (term_applies(t, IR_ARITH_DIVF) && i == 0))
    return flow_axes(f, flow_operand(f, t, 1 - i)) ? NULL : &a->scale;
  if (term_applies(t, IR_ARITH_SELECT))
    return i > 0 && !flow_axes(f, flow_operand(f, t, 3 - i)) ? &a->mask : NULL;
  bool adds = term_applies(t, IR_ARITH_ADDF) || (term_applies(t, IR_ARITH_SUBF) && i == 0);
  return adds ? &a->mask : NULL;
}

static bool is_scores(flow *f, term *t, unsigned depth, attention *a) {
  if (t->kind == TERM_REDUCE) return is_dot_product(f, t, a);
  size_t mark = f->used.count;
  for (size_t i = 0; depth && t->kind == TERM_APPLY && i < flow_operand_count(t); i++) {
    term **role = adjustment(f, t, i, a);
    flow_use(f, t);
    if (role && is_scores(f, flow_operand(f, t, i), depth - 1, a)) {
      *role = t;
      return true;
    }
    f->used.count = mark;
  }
  return flow_fail(f, t, "does not give the softmax a scaled and masked contraction");
}

// Looks through a choice of zero, by which PyTorch clears the rows that are masked throughout.
static term *uncleared(flow *f, term *t) {
  for (size_t i = 1; term_applies(t, IR_ARITH_SELECT) && i <= 2; i++) {
    if (!flow_is_number(f, flow_operand(f, t, i), 0)) continue;
    flow_use(f, t);
    return flow_operand(f, t, 3 - i);
  }
  return t;
}

// `divisor` is NULL unless the division has been put off until after the contraction.
static bool is_weighted(flow *f, term *weight, term *divisor, attention *a) {
  weight = uncleared(f, weight);
  if (divisor ? !softmax_recognize_quotient(f, weight, divisor, &a->softmax)
              : !softmax_recognize(f, weight, &a->softmax))
    return false;
  a->probabilities = divisor ? NULL : weight;
  if (a->softmax.axes != a->keys || !spans(f, a->value, a->keys))
    return flow_fail(f, a->output, "does not contract along the axis of the softmax");
  return is_scores(f, a->softmax.input, MAX_ADJUSTMENTS, a);
}

static bool recognize(flow *f, term *t, attention *a) {
  product p = flow_product(f, t);
  if (p.above.count != 1 || p.below.count > 1 || p.coefficient != 1 ||
      p.above.at[0]->kind != TERM_REDUCE)
    return flow_fail(f, t, "is not a contraction");
  a->output = p.above.at[0];
  term *element = summed_product(f, a->output, &a->keys);
  size_t mark = f->used.count;
  for (size_t i = 0; element && i < 2; i++) {
    a->value = flow_operand(f, element, 1 - i);
    if (is_weighted(f, flow_operand(f, element, i), p.below.count ? p.below.at[0] : NULL, a))
      return true;
    f->used.count = mark;
  }
  return false;
}

static bool test_attention(const matcher *self, match_state *state, ir_op *op) {
  (void)self;
  flow f = {.ctx = state->ctx};
  term *root = flow_root(&f, op);
  attention a = {0};
  if (!flow_conclude(&f, state, op, root && recognize(&f, root, &a), "attention")) return false;
  softmax_capture(state, &a.softmax);
  flow_capture_op(state, "scores", a.scores);
  flow_capture_op(state, "scale", a.scale);
  flow_capture_op(state, "mask", a.mask);
  flow_capture_op(state, "softmax", a.probabilities);
  flow_capture_op(state, "output", a.output);
  flow_capture_tensor(state, "query", a.query);
  flow_capture_tensor(state, "key", a.key);
  flow_capture_tensor(state, "value", a.value);
  return true;
}

static kiln_status make_attention(entry_call *call) {
  return matcher_return(call, test_attention, NULL);
}

const registry_entry match_attention_entry = {
    .name = "match.attention",
    .kind = ENTRY_FUNCTION,
    .group = "Matchers",
    .doc = "Takes the last op of an attention: a contraction, a softmax in any spelling, and a "
           "contraction along the softmax's axis. The scores may be scaled, and masked by a sum or "
           "a `select`. A `select` may clear probabilities, and the division by the sum may come "
           "last. Captures, where present:\n\n"
           "| Name | Holds |\n|---|---|\n"
           "| `scores`, `output` | the two contractions |\n"
           "| `scale`, `mask` | the ops that apply these |\n"
           "| `max`, `exp`, `sum`, `softmax` | the parts of the softmax, and its last op |\n"
           "| `query`, `key`, `value` | value handles to these tensors |\n"
           "| `ops` | all of its ops, with the fills, transposes and casts that feed them |",
    RETURNS_MATCHER,
    .example = "local parts = op:match(kiln.match.attention())\n"
               "local head_size = parts.scores:loops().k.size",
    .apply = make_attention,
};
