// convert_inputs.c: moves the conversions of an op's inputs out of its body, into ops of their own.
// An element that the loops read many times is then converted once.
#include "core/ops/tensor.h"
#include "matchers/contraction.h"
#include "transform/structured/reindex.h"

// The conversions that all uses of an argument go through, first to last.
static ir_ops conversions_of(ir_context *ctx, const ir_op *op, size_t input) {
  ir_ops chain = {0};
  ir_value *arg = ir_body(op)->args.at[input];
  if (!ir_is_tensor(ir_operand(op, input)->type)) return chain;
  for (ir_value *value = arg; ir_has_one_use(value); value = ir_result(chain.at[chain.count - 1])) {
    ir_op *user = ir_users(ctx, value).at[0];
    if (user->results.count != 1 || contraction_unconverted(ir_result(user)) != arg) break;
    VEC_PUSH(ctx->scratch, chain, user);
  }
  return chain;
}

static ir_op *convert_input(rewriter *rw, ir_op *op, size_t input, ir_ops chain) {
  ir_context *ctx = rw->ctx;
  ir_value *tensor = ir_operand(op, input), *arg = ir_body(op)->args.at[input];
  ir_value *last = ir_result(chain.at[chain.count - 1]);
  const ir_map *identity = ir_map_identity(ctx, ir_rank(tensor));
  rewriter_before(rw, op);
  ir_value *init = tensor_cast(rw, tensor_empty_like(rw, tensor, last->type),
                               ir_type_tensor(ctx, tensor->type->shape, last->type));
  ir_op *producer = linalg_generic(rw, VALUES(tensor), VALUES(init), MAPS(identity, identity), 0);

  rewriter_replace_uses(rw, last, arg);
  rewriter_set_operand(rw, chain.at[0], 0, ir_body(producer)->args.at[0]);
  rewriter_at_end(rw, ir_body(producer));
  for (size_t i = 0; i < chain.count; i++) rewriter_move(rw, chain.at[i]);
  linalg_yield(rw, VALUES(last));
  rewriter_set_type(rw, arg, last->type);
  rewriter_set_operand(rw, op, input, ir_result(producer));
  return producer;
}

static kiln_status apply_convert_inputs(entry_call *call) {
  ir_op *op = call->op;
  TRY(require_structured(call, op));
  ir_ops producers = {0};
  for (size_t input = 0; input < linalg_inputs(op).count; input++) {
    if (!conversions_of(call->ctx, op, input).count) continue;
    op = reindex_generalize(call->rw, op);
    ir_op *producer = convert_input(call->rw, op, input, conversions_of(call->ctx, op, input));
    VEC_PUSH(call->scratch, producers, producer);
  }
  entry_return_ops(call, producers);
  return KILN_OK;
}

const registry_entry convert_inputs_entry = {
    .name = "convert_inputs",
    .kind = ENTRY_TRANSFORM,
    .group = "Structure",
    .doc = "Converts each input that the body uses only after a conversion ahead of time, in an "
           "elementwise op. A product of `f16` in `f32` becomes an `f32` product, for example, "
           "which no longer converts in its innermost loop. The handle follows the op.",
    .returns = "The new ops; none if the body converts no input.",
    .example = "local conversions = matmul:convert_inputs()",
    .apply = apply_convert_inputs,
};
