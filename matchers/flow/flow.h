// flow.h: one element of a tensor as a scalar expression, read across the ops that compute it.
// How the work is divided among ops does not show: fills, broadcasts, transposes, reshapes and
// float conversions vanish, and only arithmetic and reductions are left. Indices are named axes, so
// two terms are the same only if they read the same tensors at the same places.
// Terms are made on demand, in scratch memory, so a pattern that fails early costs little. Each
// flow has a fixed budget; past it, terms are opaque and patterns fail.
#pragma once

#include "core/ops/linalg.h"
#include "matchers/matcher.h"

// Bit `i` is the axis `i`. The axis 0 is the index zero, as along an extent of 1, and in no set.
typedef uint64_t axis_set;

typedef enum {
  TERM_OPAQUE, // An element of an argument, or of anything else that is not looked into.
  TERM_CONSTANT,
  TERM_INDEX,   // `linalg.index`
  TERM_APPLY,   // A scalar op. `math.fma` reads as a product and a sum.
  TERM_REDUCE,  // A sum or a maximum of floats.
  TERM_SOFTMAX, // An element of `linalg.softmax`; its one operand is that of the input.
} term_kind;

typedef struct term {
  term_kind kind;
  ir_op_kind op;    // APPLY; REDUCE, where it is IR_ARITH_ADDF or IR_ARITH_MAXIMUMF.
  ir_value *value;  // A scalar, or a tensor of which this is an element.
  int_span at;      // The axis of each loop of `owner` or, for a tensor, of each dimension.
  ir_op *owner;     // The linalg op that computes the term, if any does.
  ir_value *tensor; // The tensor that holds it, unless it stays within one body.
  int_span loops;   // REDUCE: the axis of each loop of `owner` for the latest `flow_element`.

  struct term *parent, *operands[3];
  ir_ops via;            // The ops that only pass it on to its parent.
  bool used, is_neutral; // Part of the pattern; an op that changes nothing, as `max(-inf, x)`.
} term;
typedef VEC(term *) terms;

typedef struct {
  ir_context *ctx;
  bool keeps_roundings; // `arith.truncf` is a term like any other, and types tell terms apart.
  bool keeps_branches;  // A broadcast that depends on sizes at run time is opaque.
  terms all;
  terms used; // What the pattern has taken so far. To backtrack, restore the count.
  VEC(struct axis_group) groups;
  int64_t last_axis;
  size_t steps;
  axis_set shared; // Along which `flow_same` has found both its terms to read one value.
  // The failure that came with the most terms in use, which is likely the one of interest.
  const ir_op *failed_op;
  const char *failure;
  size_t failed_after;
} flow;

// Reading. A flow starts as `{.ctx = ctx}`.

// An element of a tensor, with a new axis for each dimension.
term *flow_tensor(flow *f, ir_value *tensor);
// An element of the op's first result, or NULL unless the op itself computes it, as floats.
term *flow_root(flow *f, ir_op *op);
term *flow_operand(flow *f, term *t, size_t i);
size_t flow_operand_count(const term *t);
static inline bool term_applies(const term *t, ir_op_kind op) {
  return t->kind == TERM_APPLY && t->op == op;
}
static inline bool term_is_maximum(const term *t) {
  return term_applies(t, IR_ARITH_MAXIMUMF) || term_applies(t, IR_ARITH_MAXNUMF);
}
// Folds arithmetic on constants. Integers are converted.
bool flow_number(flow *f, term *t, double *out);
bool flow_is_number(flow *f, term *t, double number);
// The same where each of `variables`, which are floats, is `number`. Goes this deep, and costs the
// size of the expression.
enum { FLOW_SAMPLE_DEPTH = 48 };
bool flow_sample(flow *f, term *t, terms variables, double number, double *out);

// The axes along which the term can vary, or perhaps more.
axis_set flow_axes(flow *f, term *t);
// With the axes that reshapes have made from them, or them from.
axis_set flow_related(const flow *f, axis_set axes);
// The same elements along `count` axes, or as near to that as the reshapes so far allow.
axis_set flow_regrouped(const flow *f, axis_set axes, size_t count);
static inline axis_set axis_bit(int64_t axis) { return axis ? (axis_set)1 << axis : 0; }
axis_set axis_set_of(int_span axes);

// The extents of a reduction's loops, leaving out those of 1.
syms flow_extents(flow *f, const term *reduce);
// New axes for those loops.
axis_set flow_fresh_axes(flow *f, const term *reduce);
// What the reduction starts from.
term *flow_init(flow *f, term *reduce);
// What it accumulates, with its loops along `axes` in the `order`th of their orders. NULL if there
// is no such order, as when the number of axes is wrong.
term *flow_element(flow *f, term *reduce, axis_set axes, size_t order);

// Charges the budget, and returns whether any is left.
bool flow_take_step(flow *f);
bool flow_is_spent(const flow *f);

// Matching: patterns.c.

// Makes the term, and so its owner, part of the match.
void flow_use(flow *f, term *t);
// Has the value false. `clause` is about the op that computes `t`, and is not copied.
bool flow_fail(flow *f, const term *t, const char *clause);

// Whether two terms always have one value, even if each is computed apart.
bool flow_same(flow *f, term *a, term *b);
// Whether `t` is `*a - *b`. If so, uses it.
bool flow_difference(flow *f, term *t, term **a, term **b);

// `coefficient * above... / below...`, however that is bracketed.
typedef struct {
  double coefficient;
  double tolerance; // How far, relatively, rounding its constants can have moved the coefficient.
  terms above, below;
} product;
// Uses the multiplications and divisions. Any other term is a product of one factor.
product flow_product(flow *f, term *t);

// Twice the most that rounding to the type can change a number by, relatively.
double flow_rounding(dtype type);

// Whether `t` is a reduction by `op` that starts from its identity. If so, uses it.
bool flow_is_reduction(flow *f, term *t, ir_op_kind op);
// What a reduction must accumulate.
typedef struct element_pattern {
  bool (*test)(flow *f, term *element, const struct element_pattern *self);
  term *input;
  axis_set axes; // Along which it must run.
} element_pattern;
// Whether `t` is such a reduction of such elements.
bool flow_reduces(flow *f, term *t, ir_op_kind op, const element_pattern *pattern);
// The pattern of `input` itself.
element_pattern flow_element_is(term *input, axis_set axes);

// Ends a matcher's test. After a match it captures `ops`: the owners of the used terms, and the
// ops that pass values on to them. Else it explains that `op` is not `noun`.
bool flow_conclude(flow *f, match_state *state, ir_op *op, bool matched, const char *noun);
// Captures the op that computes a term, or the tensor that holds it. Each accepts NULL.
void flow_capture_op(match_state *state, const char *name, const term *t);
void flow_capture_tensor(match_state *state, const char *name, const term *t);
