// verify.c: the rules that hold for every op. An op's own rules are in its table entry.
// Checking an op costs O(operands x nesting depth), and leaves scratch memory as it was found.
#include "core/ir/verify.h"

#include "core/text/text.h"

static bool is_live(const ir_value *value) {
  const ir_op *owner = value->op ? value->op : value->block->parent;
  ir_values siblings = value->op ? value->op->results : value->block->args;
  return !(owner && owner->erased) && value->index < siblings.count &&
         siblings.at[value->index] == value;
}

static bool crosses_isolation(const ir_value *value, const ir_op *user) {
  const ir_block *home = ir_value_block(value);
  for (const ir_op *op = user; op && op->block != home; op = ir_parent(op))
    if (ir_has_trait(ir_parent(op), IR_TRAIT_ISOLATED)) return true;
  return false;
}

static kiln_status verify_operands(ir_context *ctx, const ir_op *op) {
  for (size_t i = 0; i < op->operands.count; i++) {
    const ir_value *value = ir_operand(op, i);
    const char *fault = !value || !is_live(value)      ? "has been erased"
                        : !ir_dominates(value, op)     ? "is not defined before this use"
                        : crosses_isolation(value, op) ? "is defined outside the function"
                                                       : NULL;
    if (fault)
      return diag_error(ctx->diag, op->loc, "operand %zu of '%s' %s", i, op->def->name, fault);
  }
  return KILN_OK;
}

static kiln_status verify_segments(ir_context *ctx, const ir_op *op) {
  const ir_attr *segments = ir_op_attr(op, IR_SEGMENTS);
  if (!segments) return KILN_OK;
  int64_t left = (int64_t)op->operands.count;
  if (segments->kind != IR_ATTR_INTS || segments->type->scalar.width != 32)
    return diag_error(ctx->diag, op->loc, "'%s' of '%s' must be an `array<i32: ...>`", IR_SEGMENTS,
                      op->def->name);
  bool fits = true;
  for (size_t i = 0; fits && i < segments->ints.count; i++) {
    fits = segments->ints.at[i] >= 0 && segments->ints.at[i] <= left;
    if (fits) left -= segments->ints.at[i];
  }
  if (fits && left == 0) return KILN_OK;
  return diag_error(ctx->diag, op->loc, "'%s' of '%s' must divide its %zu operands into groups",
                    IR_SEGMENTS, op->def->name, op->operands.count);
}

// The import refuses or removes another dialect's type wherever it stands, and takes the signs off
// the integers that an op merely moves. Only source ops and calls can take the other foreign types.
static bool can_take(const ir_op *op, const ir_type *type) {
  if (ir_holds_numbers(type) && !type->sign) return true;
  if (type->kind == IR_TYPE_FUNCTION) return false;
  if (ir_has_trait(op, IR_TRAIT_SOURCE) || ir_is(op, IR_FUNC_FUNC) || ir_is(op, IR_FUNC_CALL) ||
      ir_is(op, IR_FUNC_RETURN))
    return true;
  if (type->sign) return !ir_has_trait(op, IR_TRAIT_ELEMENTWISE | IR_TRAIT_STRUCTURED);
  return type->kind == IR_TYPE_OPAQUE && type->text[0] == '!';
}

static kiln_status verify_supported(ir_context *ctx, const ir_op *op, ir_values values) {
  for (size_t i = 0; i < values.count; i++)
    if (!can_take(op, values.at[i]->type))
      return diag_error(ctx->diag, op->loc, UNSUPPORTED_TYPE_MESSAGE,
                        text_of_type(ctx, values.at[i]->type));
  return KILN_OK;
}

static kiln_status verify_arguments_supported(ir_context *ctx, const ir_op *op) {
  for (size_t i = 0; i < op->regions.count; i++)
    TRY(verify_supported(ctx, op, op->regions.at[i]->args));
  return KILN_OK;
}

const char *ir_shape_fault(int_span shape) {
  _Static_assert(MAX_RANK == 16 && IR_MAX_ELEMENTS >> 56 == 1, "the messages name them");
  if (shape.count > MAX_RANK) return "a rank above 16 is not supported";
  int64_t product = 1;
  for (size_t i = 0; i < shape.count; i++)
    if (shape.at[i] > 0 &&
        (__builtin_mul_overflow(product, shape.at[i], &product) || product > IR_MAX_ELEMENTS))
      return "this shape has more than 2^56 elements";
  return NULL;
}

kiln_status ir_verify_limits(ir_context *ctx, const ir_op *op) {
  for (size_t i = 0; i < op->results.count; i++) {
    const ir_type *type = op->results.at[i]->type;
    const char *fault = ir_shape_fault(type->shape);
    if (fault)
      return diag_error(ctx->diag, op->loc, "this needs a %s, but %s", text_of_type(ctx, type),
                        fault);
  }
  return KILN_OK;
}

static kiln_status verify_rules(ir_context *ctx, const ir_op *op) {
  const char *name = op->def->name;
  if (op->erased) return diag_error(ctx->diag, op->loc, "this '%s' has been erased", name);
  if (op->regions.count != op->def->regions && !ir_has_trait(op, IR_TRAIT_SOURCE))
    return diag_error(ctx->diag, op->loc, "'%s' has the wrong number of regions", name);
  if (ir_has_trait(op, IR_TRAIT_TERMINATOR) && op->next)
    return diag_error(ctx->diag, op->loc, "'%s' must be the last op of its block", name);
  TRY(verify_operands(ctx, op));
  TRY(verify_segments(ctx, op));
  TRY(ir_verify_limits(ctx, op));
  TRY(verify_supported(ctx, op, op->operands));
  TRY(verify_supported(ctx, op, op->results));
  TRY(verify_arguments_supported(ctx, op));
  return op->def->verify ? op->def->verify(ctx, op) : KILN_OK;
}

static kiln_status verify_one(ir_context *ctx, const ir_op *op) {
  arena_mark mark = arena_save(ctx->scratch);
  kiln_status status = verify_rules(ctx, op);
  arena_restore(ctx->scratch, mark);
  return status;
}

kiln_status ir_verify_op(ir_context *ctx, const ir_op *op) {
  TRY(verify_one(ctx, op));
  // What a terminator may pass on is a rule of the op around it.
  if (ir_has_trait(op, IR_TRAIT_TERMINATOR) && ir_parent(op)) return verify_one(ctx, ir_parent(op));
  return KILN_OK;
}

kiln_status ir_verify(ir_context *ctx, const ir_op *root) {
  TRY(verify_arguments_supported(ctx, root)); // Before their users make it an obscure fault.
  for (size_t i = 0; i < root->regions.count; i++)
    IR_FOR_OPS (op, root->regions.at[i]) TRY(ir_verify(ctx, op));
  return verify_one(ctx, root);
}

static bool has_dimension(const affine_expr *expr) {
  if (expr->kind < AFFINE_ADD) return expr->kind == AFFINE_DIM;
  return has_dimension(expr->right) || has_dimension(expr->left);
}

const char *ir_affine_fault(affine_kind kind, const affine_expr *left, const affine_expr *right) {
  if (kind == AFFINE_ADD) return NULL;
  if (kind == AFFINE_MUL)
    return has_dimension(right) && has_dimension(left)
               ? "a product of two dimensions is not an affine expression"
               : NULL;
  if (has_dimension(right)) return "dividing by a dimension is not an affine expression";
  return right->kind == AFFINE_CONSTANT && right->value <= 0
             ? "the divisor in an affine expression must be positive"
             : NULL;
}
