// vectorize_pad.c: a pad at the high end is a read that runs past its tensor, and a write.
#include "core/analysis/bounds.h"
#include "core/ops/arith.h"
#include "core/ops/tensor.h"
#include "transform/vector/vectorizer.h"

static uint32_t dims_that_fill(ir_context *ctx, ir_value *tensor, int_span shape) {
  uint32_t full = 0;
  for (size_t i = 0; i < shape.count; i++)
    if (bounds_prove_le(ctx, sym_int(ctx, shape.at[i]), sym_extent(ctx, tensor, i)))
      full |= 1U << i;
  return full;
}

kiln_status vectorize_pad(entry_call *call, ir_op *pad, int_span shape) {
  rewriter *rw = call->rw;
  ir_context *ctx = call->ctx;
  ir_value *source = ir_operand(pad, 0), *padding = tensor_uniform_padding(pad);
  syms origin = sym_ints(ctx, VEC_NEW(call->scratch, int_span, shape.count));
  if (!padding || !syms_equal(tensor_pad_low(ctx, pad), origin) || ir_holds_bools(source->type))
    return diag_error(call->diag, pad->loc,
                      "only a pad with one number, at the high end, is a vector; `decompose` it "
                      "and vectorize the pieces");
  rewriter_before(rw, pad);
  if (ir_defined_inside(padding, pad)) padding = ir_result(rewriter_clone(rw, padding->op, NULL));
  vector_transfer transfer = {source,
                              sym_build_all(rw, origin),
                              ir_map_identity(ctx, shape.count),
                              ir_type_vector(ctx, shape, padding->type),
                              dims_that_fill(ctx, source, shape),
                              padding};
  ir_value *vector = vector_read(rw, &transfer);
  transfer.base = tensor_empty_like(rw, ir_result(pad), padding->type);
  transfer.in_bounds = dims_that_fill(ctx, transfer.base, shape);
  ir_op *write = vector_write(rw, vector, &transfer);
  rewriter_inherit(rw, pad, write);
  dissolve_and_tidy(rw, pad, VALUES(tensor_cast(rw, ir_result(write), ir_result(pad)->type)));
  return KILN_OK;
}
