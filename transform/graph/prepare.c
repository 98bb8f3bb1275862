// prepare.c: cuts the edges that would tie dispatches together although no element flows along
// them: questions about sizes, and inits that are overwritten. One pass each, linear in the ops.
#include "core/ops/arith.h"
#include "core/ops/tensor.h"
#include "transform/graph/partitioner.h"

static void bypass_dim(rewriter *rw, ir_op *op) {
  if (!ir_is(op, IR_TENSOR_DIM)) return;
  const sym *extent = sym_of(rw->ctx, ir_result(op));
  const ir_value *atom = extent->terms.count == 1 ? extent->terms.at[0].atom.value : NULL;
  if (atom != ir_operand(op, 0) && atom != ir_result(op))
    rewriter_replace_op(rw, op, VALUES(sym_build(rw, extent)));
}

static bool only_gives_shape(const ir_op *op, size_t operand) {
  if (ir_is(op, IR_LINALG_SOFTMAX)) return operand == 1;
  return linalg_is_structured(op) && operand >= linalg_inputs(op).count &&
         linalg_overwrites(op, operand);
}

// Constants that are not splats must be arguments, so none may hide in a region.
static void lift_constants(rewriter *rw, ir_op *op) {
  for (ir_op *inner = ir_walk_next(op, op), *next; inner; inner = next) {
    next = ir_walk_next(inner, op);
    if (ir_is(inner, IR_ARITH_CONSTANT) && ir_is_tensor(ir_result(inner)->type) &&
        !is_splat_constant(inner))
      rewriter_move(rw, inner);
  }
}

static void cut_false_edges(rewriter *rw, ir_op *op) {
  if (role_of(op) == ROLE_WORK) lift_constants(rw, op);
  for (size_t i = 0; i < op->operands.count; i++) {
    ir_value *init = ir_operand(op, i);
    if (ir_is_tensor(init->type) && !ir_is(init->op, IR_TENSOR_EMPTY) && only_gives_shape(op, i))
      rewriter_set_operand(rw, op, i, tensor_empty_of_same_type(rw, init));
  }
  ir_value *element = ir_is(op, IR_TENSOR_EXTRACT) ? extract_as_scalar(rw, op) : NULL;
  if (ir_is(op, IR_TENSOR_RANK))
    rewriter_replace_op(rw, op, VALUES(arith_index(rw, (int64_t)ir_rank(ir_operand(op, 0)))));
  else if (element)
    rewriter_replace_op(rw, op, VALUES(element));
  else
    bypass_dim(rw, op);
}

void partition_prepare(rewriter *rw, ir_op *func) {
  ir_ops ops = host_level_ops(rw->ctx, func);
  for (size_t i = 0; i < ops.count; i++) {
    arena_mark mark = arena_save(rw->scratch);
    rewriter_before(rw, ops.at[i]);
    cut_false_edges(rw, ops.at[i]);
    arena_restore(rw->scratch, mark);
  }
  ops = host_level_ops(rw->ctx, func);
  for (size_t i = ops.count; i-- > 0;) rewriter_erase_if_dead(rw, ops.at[i]);
}
