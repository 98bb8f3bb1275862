// neighbours.c: the matchers that go from an op to other ops: producers, consumers and the body.
// Where several ops qualify, one match is enough, and all that match give their captures.
#include "core/ops/linalg.h"
#include "matchers/graph.h"
#include "matchers/matcher.h"

// `noun` says what the candidates are to `op`.
static bool match_some(const matcher *self, match_state *state, ir_op *op, ir_ops candidates,
                       const char *noun) {
  bool found = false;
  const char *reasons = NULL;
  for (size_t i = 0; i < candidates.count && (!found || state->capturing); i++) {
    if (match_op(self->parts.at[0], state, candidates.at[i]))
      found = true;
    else
      reasons = match_add_reason(state, reasons);
  }
  return found || MATCH_FAIL_BECAUSE(state, op, reasons, "has no %s%s", noun,
                                     candidates.count ? " that matches" : "");
}

static bool test_producer(const matcher *self, match_state *state, ir_op *op) {
  ir_ops producers = graph_producers(state->ctx, graph_data(state->ctx, op));
  return match_some(self, state, op, producers, "producer");
}

static kiln_status make_producer(entry_call *call) {
  return matcher_return(call, test_producer, NULL);
}

const registry_entry match_producer_entry = {
    .name = "match.producer",
    .kind = ENTRY_FUNCTION,
    .group = "Matchers",
    .doc = "Takes an op if one of its `producers` matches. Each that does gives its captures.",
    .params = {{"part", PARAM_MATCHER, PART_DOC}},
    RETURNS_MATCHER,
    .example = "local epilogues = func:find(kiln.match.producer(kiln.match.contraction()))",
    .apply = make_producer,
};

static bool test_consumer(const matcher *self, match_state *state, ir_op *op) {
  return match_some(self, state, op, graph_consumers(state->ctx, op->results), "consumer");
}

static kiln_status make_consumer(entry_call *call) {
  return matcher_return(call, test_consumer, NULL);
}

const registry_entry match_consumer_entry = {
    .name = "match.consumer",
    .kind = ENTRY_FUNCTION,
    .group = "Matchers",
    .doc = "Takes an op if one of its `consumers` matches. Each that does gives its captures.",
    .params = {{"part", PARAM_MATCHER, PART_DOC}},
    RETURNS_MATCHER,
    .example = "local zeros = func:find(\"linalg.fill\" & kiln.match.consumer(\"linalg.matmul\"))",
    .apply = make_consumer,
};

static bool match_operand(const matcher *self, match_state *state, ir_op *op, bool is_init) {
  const char *noun = is_init ? "init" : "input";
  ir_values operands = graph_operands(state->ctx, op, is_init);
  int64_t position = *(const int64_t *)self->data;
  if ((uint64_t)position > operands.count)
    return MATCH_FAIL(state, op, "has no %s %" PRId64, noun, position);
  if (state->explaining)
    noun = arena_format(state->ctx->scratch, "producer of %s %" PRId64, noun, position);
  return match_some(self, state, op, graph_producers(state->ctx, VALUES(operands.at[position - 1])),
                    noun);
}

static kiln_status return_positioned(entry_call *call, match_test *test) {
  const int64_t *position = &call->args[0].integer;
  return matcher_return(call, test, arena_copy(call->ctx->memory, position, 1, sizeof *position));
}

static bool test_input(const matcher *self, match_state *state, ir_op *op) {
  return match_operand(self, state, op, false);
}

static kiln_status make_input(entry_call *call) { return return_positioned(call, test_input); }

const registry_entry match_input_entry = {
    .name = "match.input",
    .kind = ENTRY_FUNCTION,
    .group = "Matchers",
    .doc = "Takes an op if what computes one of its inputs matches.",
    .params = {{"position", PARAM_POSITIVE, "Among the inputs, from 1."},
               {"part", PARAM_MATCHER, PART_DOC}},
    RETURNS_MATCHER,
    .example = "local transposed = kiln.match.input(2, \"linalg.transpose\")",
    .apply = make_input,
};

static bool test_init(const matcher *self, match_state *state, ir_op *op) {
  return match_operand(self, state, op, true);
}

static kiln_status make_init(entry_call *call) { return return_positioned(call, test_init); }

const registry_entry match_init_entry = {
    .name = "match.init",
    .kind = ENTRY_FUNCTION,
    .group = "Matchers",
    .doc = "Takes an op if what computes one of its inits matches.",
    .params = {{"position", PARAM_POSITIVE, "Among the inits, from 1."},
               {"part", PARAM_MATCHER, PART_DOC}},
    RETURNS_MATCHER,
    .example = "local filled = kiln.match.contraction() & kiln.match.init(1, \"linalg.fill\")",
    .apply = make_init,
};

static bool test_contains(const matcher *self, match_state *state, ir_op *op) {
  ir_ops nested = ir_nested_ops(state->ctx, op);
  return match_some(self, state, op, nested, "nested op");
}

static kiln_status make_contains(entry_call *call) {
  return matcher_return(call, test_contains, NULL);
}

const registry_entry match_contains_entry = {
    .name = "match.contains",
    .kind = ENTRY_FUNCTION,
    .group = "Matchers",
    .doc = "Takes an op if one that is nested in it matches. The body that a named linalg op "
           "implies counts, but nothing in it is captured.",
    .params = {{"part", PARAM_MATCHER, PART_DOC}},
    RETURNS_MATCHER,
    .example = "local costly = kiln.match.structured() & kiln.match.contains(\"math.exp\")",
    .apply = make_contains,
};

static bool test_body(const matcher *self, match_state *state, ir_op *op) {
  if (!match_structured(state, op)) return false;
  size_t count = 0;
  IR_FOR_OPS (inner, ir_body(op)) {
    if (ir_has_trait(inner, IR_TRAIT_CONSTANT | IR_TRAIT_TERMINATOR)) continue;
    if (count < self->parts.count && !match_op(self->parts.at[count], state, inner))
      return MATCH_FAIL_BECAUSE(state, op, match_add_reason(state, NULL),
                                "differs at op %zu of its body", count + 1);
    count++;
  }
  return count == self->parts.count || MATCH_FAIL(state, op, "has a body of %zu op%s, not %zu",
                                                  count, count == 1 ? "" : "s", self->parts.count);
}

static kiln_status make_body(entry_call *call) { return matcher_return(call, test_body, NULL); }

const registry_entry match_body_entry = {
    .name = "match.body",
    .kind = ENTRY_FUNCTION,
    .group = "Matchers",
    .doc = "Takes a structured op whose body is exactly these ops, in order, leaving constants and "
           "the `yield` aside. A named op has the body that it implies.",
    .params = {{"ops", PARAM_MATCHER, "Op names, matchers or predicates.", .variadic = true}},
    RETURNS_MATCHER,
    .example = "local shifted_exp = kiln.match.body(\"arith.subf\", \"math.exp\")",
    .apply = make_body,
};
