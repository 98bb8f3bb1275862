// contraction.c: recognizes a contraction by its maps and body, never by its name.
// Allocates nothing, and costs O(size of the body).
#include "matchers/contraction.h"

static bool is_conversion(const ir_op *op) {
  switch (op ? ir_kind(op) : IR_OTHER) {
  case IR_ARITH_EXTF:
  case IR_ARITH_TRUNCF:
  case IR_ARITH_EXTSI:
  case IR_ARITH_EXTUI:
  case IR_ARITH_TRUNCI:
  case IR_ARITH_SITOFP:
  case IR_ARITH_UITOFP:
  case IR_ARITH_FPTOSI:
  case IR_ARITH_FPTOUI:
  case IR_ARITH_INDEX_CAST:
  case IR_ARITH_INDEX_CASTUI: return true;
  default: return false;
  }
}

ir_value *contraction_unconverted(ir_value *value) {
  while (is_conversion(value->op)) value = ir_operand(value->op, 0);
  return value;
}

// Whether `op` is one of the three spellings of an operation: on floats, integers or booleans.
static bool is_one_of(const ir_op *op, ir_op_kind floats, ir_op_kind integers, ir_op_kind bools) {
  return ir_is(op, floats) || ir_is(op, integers) ||
         (ir_is(op, bools) && ir_holds_bools(ir_result(op)->type));
}

const ir_op *contraction_added_product(const ir_op *op) {
  const ir_block *body = ir_body(op);
  const ir_value *accumulator = body->args.at[body->args.count - 1];
  const ir_op *sum = ir_operand(body->last, 0)->op;
  if (ir_is(sum, IR_MATH_FMA)) return ir_operand(sum, 2) == accumulator ? sum : NULL;
  if (!is_one_of(sum, IR_ARITH_ADDF, IR_ARITH_ADDI, IR_ARITH_ORI)) return NULL;
  size_t side = ir_operand(sum, 0) == accumulator ? 0 : 1;
  if (ir_operand(sum, side) != accumulator) return NULL;
  const ir_op *product = contraction_unconverted(ir_operand(sum, 1 - side))->op;
  return is_one_of(product, IR_ARITH_MULF, IR_ARITH_MULI, IR_ARITH_ANDI) ? product : NULL;
}

bool contraction_has_body(const ir_op *op) {
  if (!linalg_is_structured(op) || op->operands.count != 3 || linalg_inits(op).count != 1)
    return false;
  const ir_block *body = ir_body(op);
  const ir_op *product = contraction_added_product(op);
  if (!product) return false;
  IR_FOR_OPS (inner, body)
    if (ir_op_has_effects(inner)) return false;
  const ir_value *a = contraction_unconverted(ir_operand(product, 0));
  const ir_value *b = contraction_unconverted(ir_operand(product, 1));
  ir_value *const *args = body->args.at;
  return (a == args[0] && b == args[1]) || (a == args[1] && b == args[0]);
}

loop_set loops_used_by(const ir_map *map) {
  loop_set loops = 0;
  for (size_t loop = 0; loop < map->dims; loop++)
    if (ir_map_uses_dim(map, loop)) loops |= loop_bit(loop);
  return loops;
}

bool contraction_analyze(const ir_op *op, contraction *out) {
  if (!contraction_has_body(op)) return false;
  loop_set used[3];
  for (size_t i = 0; i < COUNT_OF(used); i++) {
    if (!ir_map_is_projected_permutation(linalg_map(op, i))) return false;
    used[i] = loops_used_by(linalg_map(op, i));
  }
  loop_set a = used[0], b = used[1], c = used[2];
  contraction roles = {.batch = a & b & c, .m = a & ~b & c, .n = ~a & b & c, .k = a & b & ~c};
  // A loop that only one operand has would have no role.
  if (!roles.k || (roles.batch | roles.m | roles.n | roles.k) != (a | b | c)) return false;
  *out = roles;
  return true;
}
