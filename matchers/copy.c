// copy.c: a copy has plain maps, and a body that only yields its input.
#include "matchers/copy.h"

bool copy_analyze(const ir_op *op) {
  if (!linalg_is_structured(op) || op->operands.count != 2 || linalg_inputs(op).count != 1 ||
      !ir_is_shaped(ir_operand(op, 0)->type) || linalg_reducing_loops(op))
    return false;
  const ir_map *read = linalg_map(op, 0);
  for (size_t dim = 0; dim < read->results.count; dim++)
    if (read->results.at[dim]->left) return false;
  const ir_block *body = ir_body(op);
  return body->first == body->last && ir_operand(body->last, 0) == body->args.at[0];
}
