// graph.h: which ops compute a value, and which ops compute with it.
// Both directions look through casts, slices, reshapes, `insert_slice`, and the values that enter
// and leave `scf.for`, `scf.forall` and `scf.if`, so tiling an op does not change its neighbours.
// Neither goes from one trip of a loop to the next. Constants, `tensor.empty`, size queries and
// terminators do not compute, and an operand that a body never reads is not computed with. Lists
// are in scratch memory, in program order, and cost O(uses looked at).
#pragma once

#include "core/ir/op.h"

ir_ops graph_producers(ir_context *ctx, ir_values values);
ir_ops graph_consumers(ir_context *ctx, ir_values values);
// The data that `op` works on, in its regions too. The sizes of a tensor op are not data.
ir_values graph_data(ir_context *ctx, const ir_op *op);
// The operands that the results of `op` are written into, or all the others.
ir_values graph_operands(ir_context *ctx, const ir_op *op, bool inits);
// Each op that has one of `values` as an operand, looking through nothing.
ir_ops graph_users(ir_context *ctx, ir_values values);
// Each of `ops` once, in program order.
ir_ops graph_in_order(ir_context *ctx, ir_ops ops);
// `tensor.dim` and its like.
bool graph_is_size_query(const ir_op *op);
