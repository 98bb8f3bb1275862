// kinds.c: the ready-made matchers for kinds of structured op, whatever their names.
#include "matchers/contraction.h"
#include "matchers/convolution.h"
#include "matchers/copy.h"
#include "matchers/graph.h"
#include "matchers/matcher.h"
#include "matchers/narrow_product.h"

static bool test_structured(const matcher *self, match_state *state, ir_op *op) {
  (void)self;
  return match_structured(state, op);
}

static kiln_status make_structured(entry_call *call) {
  return matcher_return(call, test_structured, NULL);
}

const registry_entry match_structured_entry = {
    .name = "match.structured",
    .kind = ENTRY_FUNCTION,
    .group = "Matchers",
    .doc = "Takes an op that has loops, maps and a body: `linalg.generic` and the named linalg "
           "ops, but not `softmax`, `pack` or `unpack`.",
    RETURNS_MATCHER,
    .example = "local ops = func:find(kiln.match.structured())",
    .apply = make_structured,
};

// Whether each dimension is indexed by one loop or, as in a broadcast, by a constant.
static bool is_pointwise(const ir_map *map) {
  for (size_t i = 0; i < map->results.count; i++) {
    affine_kind kind = map->results.at[i]->kind;
    if (kind != AFFINE_DIM && kind != AFFINE_CONSTANT) return false;
  }
  return true;
}

// Why a structured op is not elementwise, as a clause, or NULL.
static const char *elementwise_obstacle(const ir_op *op) {
  if (linalg_reducing_loops(op)) return "has a reduction loop";
  for (size_t i = 0; i < op->operands.count; i++)
    if (!is_pointwise(linalg_map(op, i))) return "computes an index from its loops";
  return NULL;
}

static bool is_elementwise(const ir_op *op) {
  return linalg_is_structured(op) && !elementwise_obstacle(op);
}

static bool test_elementwise(const matcher *self, match_state *state, ir_op *op) {
  (void)self;
  if (!match_structured(state, op)) return false;
  const char *obstacle = elementwise_obstacle(op);
  return !obstacle || MATCH_FAIL(state, op, "is not elementwise: it %s", obstacle);
}

static kiln_status make_elementwise(entry_call *call) {
  return matcher_return(call, test_elementwise, NULL);
}

const registry_entry match_elementwise_entry = {
    .name = "match.elementwise",
    .kind = ENTRY_FUNCTION,
    .group = "Matchers",
    .doc = "Takes a structured op without reduction loops that indexes its operands by plain "
           "loops. So it takes fills, copies, broadcasts and transposes, but no stencil.",
    RETURNS_MATCHER,
    .example = "local epilogue = matmul:consumers(kiln.match.elementwise())",
    .apply = make_elementwise,
};

static bool test_copy(const matcher *self, match_state *state, ir_op *op) {
  (void)self;
  if (!match_structured(state, op)) return false;
  return copy_analyze(op) || MATCH_FAIL(state, op, "does not just move the elements of one input");
}

static kiln_status make_copy(entry_call *call) { return matcher_return(call, test_copy, NULL); }

const registry_entry match_copy_entry = {
    .name = "match.copy",
    .kind = ENTRY_FUNCTION,
    .group = "Matchers",
    .doc = "Takes an elementwise op that only moves the elements of its one input: a copy, "
           "transpose or broadcast, named or not.",
    RETURNS_MATCHER,
    .example = "matmul:fuse_elementwise({ only = kiln.match.copy() })",
    .apply = make_copy,
};

// Whether `op` writes one value everywhere, as `linalg.fill` does.
static bool is_fill(const ir_op *op) {
  if (!is_elementwise(op) || linalg_indexed_loops(op)) return false;
  for (size_t i = 0; i < op->operands.count; i++)
    if (linalg_reads(op, i) && loops_used_by(linalg_map(op, i))) return false;
  return true;
}

static bool is_elementwise_work(const ir_op *op) { return is_elementwise(op) && !is_fill(op); }

static void capture_if(match_state *state, const char *name, ir_ops ops,
                       bool (*wanted)(const ir_op *)) {
  for (size_t i = 0; i < ops.count; i++)
    if (wanted(ops.at[i])) match_capture_op(state, name, ops.at[i]);
}

// Has the value true, for the test that has just taken `op`.
static bool capture_neighbours(match_state *state, const ir_op *op) {
  if (!state->capturing) return true;
  ir_context *ctx = state->ctx;
  capture_if(state, "leading", graph_producers(ctx, linalg_inputs(op)), is_elementwise_work);
  capture_if(state, "fill", graph_producers(ctx, linalg_inits(op)), is_fill);
  capture_if(state, "trailing", graph_consumers(ctx, op->results), is_elementwise_work);
  return true;
}

#define CAPTURES_NEIGHBOURS " Captures `leading`, `fill` and `trailing`, as `match.reduction` does."

static bool test_reduction(const matcher *self, match_state *state, ir_op *op) {
  (void)self;
  if (!match_structured(state, op)) return false;
  if (!linalg_reducing_loops(op)) return MATCH_FAIL(state, op, "has no reduction loop");
  return capture_neighbours(state, op);
}

static kiln_status make_reduction(entry_call *call) {
  return matcher_return(call, test_reduction, NULL);
}

const registry_entry match_reduction_entry = {
    .name = "match.reduction",
    .kind = ENTRY_FUNCTION,
    .group = "Matchers",
    .doc = "Takes a structured op with a reduction loop, contractions and convolutions included. "
           "Whether its order may change is for `combiners` to say. Captures, where present:\n\n"
           "| Name | Ops |\n|---|---|\n"
           "| `leading` | the elementwise ops, other than fills, that compute its inputs |\n"
           "| `fill` | the fills, named or generic, that its results start from |\n"
           "| `trailing` | the elementwise ops that use its results |",
    RETURNS_MATCHER,
    .example = "local parts = op:match(kiln.match.reduction())\n"
               "local last = parts.trailing or parts.root",
    .apply = make_reduction,
};

static bool test_contraction(const matcher *self, match_state *state, ir_op *op) {
  (void)self;
  contraction roles;
  if (contraction_analyze(op, &roles)) return capture_neighbours(state, op);
  return match_structured(state, op) &&
         MATCH_FAIL(state, op, "is not a contraction: %s",
                    contraction_has_body(op)
                        ? "its maps must be plain loops, each in two or more operands, with one "
                          "in both inputs only"
                        : "it does not add the product of two inputs to one result");
}

static kiln_status make_contraction(entry_call *call) {
  return matcher_return(call, test_contraction, NULL);
}

const registry_entry match_contraction_entry = {
    .name = "match.contraction",
    .kind = ENTRY_FUNCTION,
    .group = "Matchers",
    .doc = "Takes an op that sums the products of two inputs: a matmul, matvec, dot product or "
           "einsum. It may be named or generic, convert its inputs, use `math.fma`, and work on "
           "floats, integers or booleans." CAPTURES_NEIGHBOURS,
    RETURNS_MATCHER,
    .example = "func:find(kiln.match.contraction()):tile({ m = 8, n = 32 })",
    .apply = make_contraction,
};

static bool test_quantized_product(const matcher *self, match_state *state, ir_op *op) {
  (void)self;
  return match_structured(state, op) &&
         (narrow_product_is_quantized(op) ||
          MATCH_FAIL(state, op, "does not sum products of two inputs with a zero point"));
}

static kiln_status make_quantized_product(entry_call *call) {
  return matcher_return(call, test_quantized_product, NULL);
}

const registry_entry match_quantized_product_entry = {
    .name = "match.quantized_product",
    .kind = ENTRY_FUNCTION,
    .group = "Matchers",
    .doc = "Takes a sum of products of two integer inputs, one or both less a zero point that is "
           "the same for all terms, as `linalg.quantized_matmul` is.",
    RETURNS_MATCHER,
    .example = "func:find(kiln.match.quantized_product()):use_dot_product()",
    .apply = make_quantized_product,
};

static bool match_window(match_state *state, ir_op *op, bool pooling) {
  const char *const names[] = {"convolution", "pooling"};
  convolution c;
  if (!convolution_analyze(op, &c))
    return match_structured(state, op) &&
           MATCH_FAIL(state, op,
                      "is not a %s: it does not reduce a sliding window of one of two inputs",
                      names[pooling]);
  if (c.pooling != pooling)
    return MATCH_FAIL(state, op, "is a %s, not a %s", names[c.pooling], names[pooling]);
  return capture_neighbours(state, op);
}

static bool test_convolution(const matcher *self, match_state *state, ir_op *op) {
  (void)self;
  return match_window(state, op, false);
}

static kiln_status make_convolution(entry_call *call) {
  return matcher_return(call, test_convolution, NULL);
}

const registry_entry match_convolution_entry = {
    .name = "match.convolution",
    .kind = ENTRY_FUNCTION,
    .group = "Matchers",
    .doc = "Takes an op that sums the products of a filter and a sliding window of an image. It "
           "may be named or generic, strided, dilated, grouped or depthwise, in any layout; "
           "`convolution` gives the roles of its loops." CAPTURES_NEIGHBOURS,
    RETURNS_MATCHER,
    .example = "local convolutions = func:find(kiln.match.convolution())",
    .apply = make_convolution,
};

static bool test_pooling(const matcher *self, match_state *state, ir_op *op) {
  (void)self;
  return match_window(state, op, true);
}

static kiln_status make_pooling(entry_call *call) {
  return matcher_return(call, test_pooling, NULL);
}

const registry_entry match_pooling_entry = {
    .name = "match.pooling",
    .kind = ENTRY_FUNCTION,
    .group = "Matchers",
    .doc = "Takes an op that reduces each sliding window of an image, where the other input only "
           "gives the window its shape." CAPTURES_NEIGHBOURS,
    RETURNS_MATCHER,
    .example = "local windows = func:find(kiln.match.convolution() | kiln.match.pooling())",
    .apply = make_pooling,
};
