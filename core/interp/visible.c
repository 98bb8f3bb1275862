// visible.c: of the structured ops, three have their body in their text.
#include "core/interp/visible.h"

bool visible_op(const ir_op *op) {
  const ir_op *parent = ir_parent(op);
  return !ir_has_trait(parent, IR_TRAIT_STRUCTURED) || ir_is(parent, IR_LINALG_GENERIC) ||
         str_equal(parent->def->name, "linalg.map") ||
         str_equal(parent->def->name, "linalg.reduce");
}

ir_ops visible_ops(ir_context *ctx, const ir_op *root) {
  ir_ops ops = {0};
  IR_WALK (op, root)
    if (visible_op(op)) VEC_PUSH(ctx->scratch, ops, op);
  return ops;
}
