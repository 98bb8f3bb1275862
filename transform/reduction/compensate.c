// compensate.c: Kahan-Neumaier summation. Each sum gets a second result, which adds up what its
// additions round off; the two meet at the end. The sum itself is never corrected on the way, so an
// infinity or NaN in it is the plain sum's. The pairs are declared as a combiner, so that they can
// be split and vectorized like any other.
#include "core/ops/arith.h"
#include "core/ops/tensor.h"
#include "core/ops/vector.h"
#include "transform/graph/marks.h"
#include "transform/reduction/accumulator.h"
#include "transform/structured/reindex.h"

#include <math.h>

static ir_value *add(rewriter *rw, ir_value *a, ir_value *b) {
  return arith_binary(rw, IR_ARITH_ADDF, a, b);
}
static ir_value *subtract(rewriter *rw, ir_value *a, ir_value *b) {
  return arith_binary(rw, IR_ARITH_SUBF, a, b);
}

// Exactly `a + b - sum`, where `sum` is their rounded sum. Knuth's form gives the same number as
// Neumaier's, without asking which operand is larger.
static ir_value *rounded_off(rewriter *rw, ir_value *a, ir_value *b, ir_value *sum) {
  ir_value *from_b = subtract(rw, sum, a), *from_a = subtract(rw, sum, from_b);
  ir_value *lost_of_a = subtract(rw, a, from_a);
  return add(rw, lost_of_a, subtract(rw, b, from_b));
}

// What an FMA would have kept of a term that is a product, or NULL.
static ir_value *product_error(const entry_call *call, const ir_op *op, ir_value *term) {
  const ir_op *product = term->op;
  if (!ir_is(product, IR_ARITH_MULF) || ir_parent(product) != op || !ir_has_one_use(term) ||
      !call->target->has_fma || term->type->scalar.width < 32)
    return NULL;
  ir_value *negated = arith_unary(call->rw, IR_ARITH_NEGF, term);
  return rewriter_build_value(call->rw, IR_MATH_FMA, term->type,
                              VALUES(ir_operand(product, 0), ir_operand(product, 1), negated));
}

// The errors so far, after an op of the chain. `errors` has them for each partial sum before it.
static ir_value *follow_link(const entry_call *call, const ir_op *op, ir_op *link,
                             const ir_mapping *errors) {
  rewriter *rw = call->rw;
  rewriter_after(rw, link);
  if (ir_is(link, IR_ARITH_SELECT))
    return arith_select(rw, ir_operand(link, 0), ir_mapped(errors, ir_operand(link, 1)),
                        ir_mapped(errors, ir_operand(link, 2)));
  bool is_first = ptr_map_get(errors, ir_operand(link, 0)) != NULL;
  ir_value *sum = ir_operand(link, !is_first), *term = ir_operand(link, is_first);
  ir_value *of_product = product_error(call, op, term);
  if (ir_is(link, IR_ARITH_SUBF)) term = arith_unary(rw, IR_ARITH_NEGF, term);
  ir_value *error = rounded_off(rw, sum, term, ir_result(link));
  if (of_product) error = arith_binary(rw, ir_kind(link), error, of_product);
  return add(rw, ir_mapped(errors, sum), error);
}

static ir_op *unfuse(rewriter *rw, ir_op *fma) {
  rewriter_before(rw, fma);
  ir_value *product = arith_binary(rw, IR_ARITH_MULF, ir_operand(fma, 0), ir_operand(fma, 1));
  ir_value *sum = add(rw, ir_operand(fma, 2), product);
  rewriter_replace_op(rw, fma, VALUES(sum));
  return sum->op;
}

// Returns the value to yield for `error`, the accumulator of the errors of a result.
static ir_value *track_errors(const entry_call *call, ir_op *op, size_t result, ir_value *error) {
  ir_block *body = ir_body(op);
  ir_mapping errors = {0};
  ir_map_value(call->ctx, &errors, body->args.at[linalg_inputs(op).count + result], error);
  for (ir_op *link = body->first, *next; link != body->last; link = next) {
    next = link->next;
    bool is_link = false;
    for (size_t i = 0; i < link->operands.count; i++)
      is_link |= ptr_map_get(&errors, ir_operand(link, i)) != NULL;
    if (!is_link) continue;
    if (ir_is(link, IR_MATH_FMA)) link = unfuse(call->rw, link);
    ir_map_value(call->ctx, &errors, ir_result(link), follow_link(call, op, link, &errors));
  }
  return ir_mapped(&errors, ir_operand(body->last, result));
}

// Appends the result that holds the errors of another, and returns the fill that starts it.
static ir_op *add_errors(const entry_call *call, ir_op *op, size_t result) {
  rewriter *rw = call->rw;
  size_t inputs = linalg_inputs(op).count;
  ir_value *init = linalg_inits(op).at[result];
  const ir_type *element = init->type->element;
  rewriter_before(rw, op);
  ir_value *empty = tensor_empty_like(rw, init, element);
  ir_op *fill = linalg_fill(rw, arith_float(rw, element, 0), empty);

  ir_values operands = VEC_COPY(rw->scratch, op->operands);
  ir_maps maps = linalg_maps(rw->ctx, op);
  VEC_PUSH(rw->scratch, operands, ir_result(fill));
  VEC_PUSH(rw->scratch, maps, linalg_map(op, inputs + result));
  ir_value *error = track_errors(call, op, result, rewriter_add_arg(rw, ir_body(op), element));
  ir_values yields = VEC_COPY(rw->scratch, ir_body(op)->last->operands);
  VEC_PUSH(rw->scratch, yields, error);
  rewriter_set_operands(rw, ir_body(op)->last, yields);
  rewriter_add_result(rw, op, ir_result(fill)->type);
  reindex_describe(rw, op, operands, inputs, maps, linalg_declared_reductions(op));
  return fill;
}

// Errors that are not finite come from a sum that is not, or nearly so. Adding a zero could change
// the sign of another.
static ir_op *correct(rewriter *rw, ir_op *op, ir_value *sums, ir_value *errors) {
  rewriter_after(rw, op);
  ir_op *map = accumulator_begin_map(rw, VALUES(errors), sums);
  ir_value *error = ir_body(map)->args.at[0], *sum = ir_body(map)->args.at[1];
  ir_value *size = arith_unary(rw, IR_MATH_ABSF, error);
  ir_value *is_finite = arith_cmpf(rw, CMPF_OLT, size, arith_float(rw, size->type, INFINITY));
  ir_value *counts = arith_cmpf(rw, CMPF_OGT, size, arith_float(rw, size->type, 0));
  counts = arith_binary(rw, IR_ARITH_ANDI, is_finite, counts);
  ir_value *corrected =
      accumulator_end_map(rw, map, arith_select(rw, counts, add(rw, sum, error), sum));
  rewriter_replace_uses_except(rw, sums, corrected, map);
  marks_inherit(rw, op, map);
  return map;
}

// `pairs` lists each sum, followed by its errors. The merge is built only to be written down.
static kiln_status declare_pairs(entry_call *call, ir_op *op, int_span pairs) {
  rewriter *rw = call->rw;
  declaration d = {pairs, .commutes = true, .reorders = true};
  rewriter_mark mark = rewriter_begin(rw);
  rewriter_before(rw, op);
  for (size_t i = 0; i < pairs.count; i++) {
    const ir_type *element = op->results.at[pairs.at[i]]->type->element;
    VEC_PUSH(rw->scratch, d.identity, ir_attr_float(rw->ctx, element, -0.0));
    VEC_PUSH(rw->scratch, d.earlier, ub_poison(rw, element));
    VEC_PUSH(rw->scratch, d.later, ub_poison(rw, element));
  }
  for (size_t i = 0; i < pairs.count; i += 2) {
    ir_value *sum = add(rw, d.earlier.at[i], d.later.at[i]);
    ir_value *errors = add(rw, d.earlier.at[i + 1], d.later.at[i + 1]);
    errors = add(rw, errors, rounded_off(rw, d.earlier.at[i], d.later.at[i], sum));
    VEC_APPEND(rw->scratch, d.merged, VALUES(sum, errors));
  }
  const ir_attr *attr = declaration_attr(rw->ctx, &d, &(const ir_value *){0});
  rewriter_rollback(rw, mark);
  if (!attr) return diag_error(call->diag, op->loc, "it has too many sums");
  rewriter_set_attr(rw, op, DECLARATION_ATTR, attr);
  return KILN_OK;
}

static kiln_status apply_compensate(entry_call *call) {
  combiners found;
  TRY(require_structured(call, call->op));
  if (ir_op_attr(call->op, DECLARATION_ATTR))
    return diag_error(call->diag, call->op->loc,
                      "it is compensated already, or has a declared combiner");
  TRY(require_combiners(call, call->op, "compensating a sum", &found));
  ir_op *op = accumulator_expose(call->rw, call->op);
  ir_ops fills = {0}, corrections = {0};
  int_span pairs = {0};
  for (size_t i = 0; i < found.count; i++) {
    if (found.at[i].merge != IR_ARITH_ADDF) continue;
    size_t errors = op->results.count;
    VEC_PUSH(call->scratch, fills, add_errors(call, op, i));
    VEC_PUSH(call->scratch, corrections,
             correct(call->rw, op, op->results.at[i], op->results.at[errors]));
    VEC_APPEND(call->scratch, pairs, INTS((int64_t)i, (int64_t)errors));
  }
  if (!pairs.count) return diag_error(call->diag, op->loc, "it has no floating-point sum");
  TRY(declare_pairs(call, op, pairs));
  entry_return_ops(call, fills);
  entry_return_ops(call, live_ops(call->scratch, corrections));
  return KILN_OK;
}

const registry_entry compensate_entry = {
    .name = "compensate",
    .kind = ENTRY_TRANSFORM,
    .group = "Reductions",
    .doc = "Makes the op's floating-point sums compensated (Kahan-Neumaier), which is about as "
           "accurate as adding in twice the precision. Each gets a further result for its rounding "
           "errors, which is added at the end. Where the target has an FMA, the errors of products "
           "in the body count too. Infinities and NaN come out as from the plain sum. Call it "
           "before the steps that cut up the reduction loop; all of them carry the errors along. "
           "It is a reordering step.",
    .returns = "the fills that start the errors, and the elementwise ops that add them.",
    .return_types = "kiln.Handle, kiln.Handle",
    .example = "local fill, correct = sum:compensate()\nsum:split_reduction(\"d0\", 32)",
    .apply = apply_compensate,
};
