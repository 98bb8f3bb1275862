// share_reciprocal.c: turns the divisions by one number into multiplications by its reciprocal.
// The reciprocal of a very large or small number is no normal number, so both sides are first
// scaled by a power of two. That overflows or underflows only where the quotient does, too.
// The reciprocal stays in the body; vectorizing and hoisting take it out of the loop.
#include "core/ops/arith.h"
#include "matchers/loop_names.h"
#include "transform/structured/reindex.h"

#include <math.h>

// The values of the body that change along the loop.
static ptr_map find_varying(ir_context *ctx, const ir_op *op, size_t loop) {
  ptr_map varying = {0};
  ir_values args = ir_body(op)->args;
  for (size_t i = 0; i < args.count; i++)
    if (i >= linalg_inputs(op).count || ir_map_uses_dim(linalg_map(op, i), loop))
      ptr_map_put(ctx->scratch, &varying, args.at[i], args.at[i]);
  IR_FOR_OPS (inner, ir_body(op)) {
    bool varies = inner->regions.count ||
                  (ir_is(inner, IR_LINALG_INDEX) && ir_op_int(inner, "dim") == (int64_t)loop);
    for (size_t i = 0; i < inner->operands.count; i++)
      varies |= ptr_map_get(&varying, ir_operand(inner, i)) != NULL;
    for (size_t i = 0; varies && i < inner->results.count; i++)
      ptr_map_put(ctx->scratch, &varying, inner->results.at[i], inner);
  }
  return varying;
}

static ir_ops find_divisions(ir_context *ctx, const ir_op *op, size_t loop) {
  ptr_map varying = find_varying(ctx, op, loop);
  ir_ops found = {0};
  IR_FOR_OPS (inner, ir_body(op))
    if (ir_is(inner, IR_ARITH_DIVF) && ir_result(inner)->type->scalar.width >= 32 &&
        ptr_map_get(&varying, ir_operand(inner, 0)) && !ptr_map_get(&varying, ir_operand(inner, 1)))
      VEC_PUSH(ctx->scratch, found, inner);
  return found;
}

static void multiply_instead(rewriter *rw, ir_op *division) {
  ir_value *divisor = ir_operand(division, 1);
  const ir_type *type = divisor->type;
  int half_range = type->scalar.width == 32 ? 64 : 512;
  rewriter_before(rw, division);
  ir_value *one = arith_float(rw, type, 1), *size = arith_unary(rw, IR_MATH_ABSF, divisor);
  ir_value *large = arith_float(rw, type, ldexp(1, half_range));
  ir_value *small = arith_float(rw, type, ldexp(1, -half_range));
  ir_value *scale = arith_select(rw, arith_cmpf(rw, CMPF_OGT, size, large), small, one);
  scale = arith_select(rw, arith_cmpf(rw, CMPF_OLT, size, small), large, scale);
  ir_value *reciprocal =
      arith_binary(rw, IR_ARITH_DIVF, one, arith_binary(rw, IR_ARITH_MULF, divisor, scale));
  ir_value *dividend = arith_binary(rw, IR_ARITH_MULF, ir_operand(division, 0), scale);
  rewriter_replace_op(rw, division, VALUES(arith_binary(rw, IR_ARITH_MULF, dividend, reciprocal)));
}

static kiln_status apply_share_reciprocal(entry_call *call) {
  ir_op *op = call->op;
  size_t loop;
  TRY(require_structured(call, op));
  TRY(loop_from_name(call->ctx, op, call->args[0].string, &loop));
  if (!find_divisions(call->ctx, op, loop).count)
    return diag_error(call->diag, op->loc,
                      "its body has no division of f32 or f64 by a number that stays the same "
                      "along %s",
                      call->args[0].string);
  TRY(entry_reorders(call, op, "multiplying by a reciprocal"));
  ir_ops divisions = find_divisions(call->ctx, reindex_generalize(call->rw, op), loop);
  for (size_t i = 0; i < divisions.count; i++) multiply_instead(call->rw, divisions.at[i]);
  return KILN_OK;
}

const registry_entry share_reciprocal_entry = {
    .name = "share_reciprocal",
    .kind = ENTRY_TRANSFORM,
    .group = "Reductions",
    .doc = "Where the op divides by a number that stays the same along a loop, multiplies by its "
           "reciprocal instead. A normal quotient stays within 2 ULP for any divisor, and zeros, "
           "infinities and NaNs behave as before. It is a reordering step.",
    .params = {{"loop", PARAM_LOOP, "The loop, which should be the innermost."}},
    .example = "divide:share_reciprocal(\"d1\")",
    .apply = apply_share_reciprocal,
};
