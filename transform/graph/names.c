// names.c: describes a dispatch by its main op, that op's loops or shape, and its element type.
#include "core/text/text.h"
#include "matchers/contraction.h"
#include "matchers/narrow_product.h"
#include "transform/graph/partitioner.h"

#include <ctype.h>

static int weight_of(const ir_op *op) {
  if (ir_has_trait(op, IR_TRAIT_TERMINATOR)) return -1;
  op_role role = role_of(op);
  if (role == ROLE_COPIED) return 1 + !ir_is(op, IR_TENSOR_EMPTY);
  if (role == ROLE_HOST || role == ROLE_VIEW) return 0;
  return 3 + (int)(ir_is(op, IR_LINALG_SOFTMAX) ? WORK_REDUCTION : work_of(op));
}

const ir_op *main_op_of(ir_ops ops) {
  const ir_op *main = ops.at[0];
  for (size_t i = 1; i < ops.count; i++)
    if (weight_of(ops.at[i]) > weight_of(main)) main = ops.at[i];
  return main;
}

static const char *kind_name(const ir_op *op) {
  if (!ir_is(op, IR_LINALG_GENERIC)) return strchr(op->def->name, '.') + 1;
  contraction product;
  switch (work_of(op)) {
  case WORK_ELEMENTWISE: return "elementwise";
  case WORK_REDUCTION: return "reduction";
  case WORK_PRODUCT:
    if (narrow_product_is_quantized(op)) return "quantized_product";
    return !contraction_analyze(op, &product) ? "conv" : product.batch ? "batch_matmul" : "matmul";
  default: return "generic";
  }
}

static int_span shape_of(ir_context *ctx, const ir_op *op) {
  if (!linalg_is_structured(op))
    return op->results.count ? ir_result(op)->type->shape : (int_span){0};
  int_span extents = VEC_NEW(ctx->scratch, int_span, linalg_loop_count(op));
  for (size_t loop = 0; loop < extents.count; loop++) extents.at[loop] = static_extent(op, loop);
  return extents;
}

const char *describe_dispatch(ir_context *ctx, const ir_op *dispatch, const ir_attr *group_name) {
  const char *given = group_name && group_name->kind == IR_ATTR_STRING ? group_name->text : "";
  size_t length = 0;
  while (isalnum((unsigned char)given[length]) || given[length] == '_') length++;
  if (length) return arena_string(ctx->scratch, given, length);
  ir_ops ops = {0};
  IR_FOR_OPS (op, ir_body(dispatch)) VEC_PUSH(ctx->scratch, ops, op);
  const ir_op *main = main_op_of(ops);
  strbuf text = {0};
  strbuf_puts(&text, kind_name(main));
  int_span shape = shape_of(ctx, main);
  for (size_t i = 0; i < shape.count; i++) {
    strbuf_putc(&text, i ? 'x' : '_');
    if (shape.at[i] == IR_DYNAMIC)
      strbuf_putc(&text, 'D');
    else
      strbuf_printf(&text, "%" PRId64, shape.at[i]);
  }
  if (main->results.count)
    strbuf_printf(&text, "_%s", text_of_type(ctx, ir_result(main)->type->element));
  return strbuf_finish(&text, ctx->scratch);
}
