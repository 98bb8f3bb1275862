// widen_accumulator.c: accumulates sums and products in a wider float, and rounds once at the end.
// Only the chain from the accumulator to its yield is widened, so each term is rounded as before.
#include "core/ops/arith.h"
#include "core/ops/tensor.h"
#include "core/text/text.h"
#include "transform/graph/marks.h"
#include "transform/reduction/accumulator.h"

static void widen_chain(rewriter *rw, ir_op *op, ir_value *accumulator, const ir_type *wide) {
  ptr_map chain = {0};
  ptr_map_put(rw->scratch, &chain, accumulator, accumulator);
  rewriter_set_type(rw, accumulator, wide);
  for (ir_op *link = ir_body(op)->first; link != ir_body(op)->last; link = link->next) {
    bool is_link = false;
    for (size_t i = 0; i < link->operands.count; i++)
      is_link |= ptr_map_get(&chain, ir_operand(link, i)) != NULL;
    if (!is_link) continue;
    rewriter_before(rw, link);
    for (size_t i = 0; i < link->operands.count; i++)
      if (ir_holds_floats(ir_operand(link, i)->type))
        rewriter_set_operand(rw, link, i, arith_convert(rw, ir_operand(link, i), wide, false));
    rewriter_set_type(rw, ir_result(link), wide);
    ptr_map_put(rw->scratch, &chain, ir_result(link), link);
  }
}

// Built beside `op`, and in its group.
static ir_op *convert(rewriter *rw, const ir_op *op, ir_value *from, const ir_type *element) {
  ir_op *map = accumulator_begin_map(rw, VALUES(from), tensor_empty_like(rw, from, element));
  accumulator_end_map(rw, map, arith_convert(rw, ir_body(map)->args.at[0], element, false));
  marks_inherit(rw, op, map);
  return map;
}

static void widen_result(rewriter *rw, ir_op *op, size_t result, const ir_type *wide,
                         ir_ops *widens, ir_ops *narrows) {
  size_t operand = linalg_inputs(op).count + result;
  ir_value *value = op->results.at[result];
  const ir_type *narrow = value->type;
  rewriter_before(rw, op);
  ir_op *before = convert(rw, op, ir_operand(op, operand), wide);
  rewriter_set_operand(rw, op, operand, ir_result(before));
  rewriter_set_type(rw, value, ir_result(before)->type);
  widen_chain(rw, op, ir_body(op)->args.at[operand], wide);

  rewriter_after(rw, op);
  ir_op *after = convert(rw, op, value, narrow->element);
  rewriter_replace_uses_except(rw, value, tensor_cast(rw, ir_result(after), narrow), after);
  VEC_PUSH(rw->scratch, *widens, before);
  VEC_PUSH(rw->scratch, *narrows, after);
}

static kiln_status read_type(entry_call *call, const ir_type **type) {
  if (!datum_given(call->args[0])) return KILN_OK;
  const char *name = call->args[0].string;
  if (!str_equal(name, "f32") && !str_equal(name, "f64"))
    return diag_invalid(call->diag, NULL, "`type` must be \"f32\" or \"f64\"");
  return text_parse_type(call->ctx, name, NULL, type);
}

// NULL if the result gains nothing.
static const ir_type *wider_type(ir_context *ctx, const combiner *c, dtype own,
                                 const ir_type *given) {
  if (!given) given = ir_type_float(ctx, own.width < 32 ? DTYPE_F32 : DTYPE_F64);
  bool rounds = c->merge == IR_ARITH_ADDF || c->merge == IR_ARITH_MULF;
  return rounds && own.width < given->scalar.width ? given : NULL;
}

static kiln_status apply_widen_accumulator(entry_call *call) {
  const ir_type *given = NULL;
  combiners found;
  TRY(read_type(call, &given));
  TRY(require_structured(call, call->op));
  TRY(require_combiners(call, call->op, "widening the accumulator", &found));
  ir_op *op = accumulator_expose(call->rw, call->op);
  ir_ops widens = {0}, narrows = {0};
  for (size_t i = 0; i < found.count; i++) {
    const ir_type *wide =
        wider_type(call->ctx, &found.at[i], op->results.at[i]->type->scalar, given);
    if (wide) widen_result(call->rw, op, i, wide, &widens, &narrows);
  }
  if (!widens.count)
    return diag_error(call->diag, op->loc,
                      "it has no floating-point sum or product narrower than %s",
                      given ? text_of_type(call->ctx, given) : "f64");
  entry_return_ops(call, widens);
  entry_return_ops(call, live_ops(call->scratch, narrows));
  return KILN_OK;
}

const registry_entry widen_accumulator_entry = {
    .name = "widen_accumulator",
    .kind = ENTRY_TRANSFORM,
    .group = "Reductions",
    .doc = "Accumulates the op's floating-point sums and products in a wider type, and rounds once "
           "at the end. The terms are computed as before. Call it before the steps that cut up the "
           "reduction loop. It is a reordering step.",
    .params = {{"type", PARAM_STRING,
                "`\"f32\"` or `\"f64\"`. Default: `f32` for 16-bit floats, and `f64` for `f32`.",
                .optional = true}},
    .returns = "the elementwise ops that widen the inits, and those that round the results.",
    .return_types = "kiln.Handle, kiln.Handle",
    .example = "local widen, round = sum:widen_accumulator(\"f64\")",
    .apply = apply_widen_accumulator,
};
