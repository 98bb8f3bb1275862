// vector_body.c: builds the ops of a structured op's body for one vector step.
#include "core/analysis/bounds.h"
#include "core/ops/arith.h"
#include "transform/common.h"
#include "transform/vector/vectorizer.h"

static bool has_vector(ir_values values) {
  for (size_t i = 0; i < values.count; i++)
    if (ir_is_vector(values.at[i]->type)) return true;
  return false;
}

static ir_values widen_elementwise(const vectorizer *v, const ir_op *op, ir_values operands) {
  rewriter *rw = v->rw;
  for (size_t i = 0; i < operands.count; i++) operands.at[i] = vectorizer_splat(v, operands.at[i]);
  if (bounds_may_trap(rw->ctx, op)) operands.at[1] = vectorizer_or_one(v, operands.at[1]);
  ir_types types = ir_value_types(rw->ctx, op->results);
  for (size_t i = 0; i < types.count; i++)
    types.at[i] = ir_type_vector(rw->ctx, v->shape, types.at[i]);
  return rewriter_build(rw, &(ir_op_state){.def = op->def,
                                           .operands = operands,
                                           .types = types,
                                           .attrs = op->attrs->entries})
      ->results;
}

static ir_value *widen_affine(const vectorizer *v, const ir_op *op, ir_values operands) {
  const ir_map *map = ir_op_attr(op, "map")->map;
  ir_value *result = NULL;
  for (size_t i = 0; i < map->results.count; i++) {
    ir_value *choice =
        vectorizer_splat(v, vectorizer_affine(v, map->results.at[i], map->dims, operands));
    result = result
                 ? arith_binary(v->rw, ir_is(op, IR_AFFINE_MIN) ? IR_ARITH_MINSI : IR_ARITH_MAXSI,
                                result, choice)
                 : choice;
  }
  return result;
}

// Both branches run, each on its own lanes.
static kiln_status widen_if(vectorizer *v, const ir_op *op, ir_values *results) {
  rewriter *rw = v->rw;
  ir_value *outer = v->condition,
           *taken = vectorizer_splat(v, ir_mapped(&v->values, ir_operand(op, 0)));
  ir_value *mask = vectorizer_mask(v);
  ir_values sides[2] = {{0}};
  for (size_t side = 0; side < 2 && op->regions.at[side]->first; side++) {
    v->condition =
        side ? arith_binary(rw, IR_ARITH_XORI, taken, arith_int(rw, taken->type, 1)) : taken;
    if (mask) v->condition = arith_binary(rw, IR_ARITH_ANDI, mask, v->condition);
    TRY(vectorize_block(v, op->regions.at[side], &sides[side]));
  }
  v->condition = outer;
  *results = VEC_NEW(rw->scratch, ir_values, op->results.count);
  for (size_t i = 0; i < results->count && sides[0].at && sides[1].at; i++) {
    if (!op->results.at[i]->type->element || ir_is_shaped(op->results.at[i]->type))
      return diag_error(rw->diag, op->loc,
                        "this scf.if chooses between tensors, which has no vector form");
    ir_value *then = vectorizer_splat(v, sides[0].at[i]);
    results->at[i] = arith_select(rw, taken, then, vectorizer_splat(v, sides[1].at[i]));
  }
  return KILN_OK;
}

static bool works_on_scalars(const ir_op *op) {
  for (size_t i = 0; i < op->operands.count; i++)
    if (ir_is_vector(ir_operand(op, i)->type)) return false;
  return !op->results.count || !ir_is_vector(ir_result(op)->type);
}

static kiln_status vectorize_op(vectorizer *v, ir_op *op) {
  rewriter *rw = v->rw;
  if (!works_on_scalars(op))
    return diag_error(rw->diag, op->loc, "the body computes with vectors already");
  rw->loc = op->loc;
  ir_values operands = ir_mapped_all(rw->ctx, &v->values, op->operands),
            results = VEC_NEW(rw->scratch, ir_values, 1);
  bool varies = has_vector(
      op->regions.count ? ir_mapped_all(rw->ctx, &v->values, ir_op_inputs(rw->ctx, op)) : operands);
  if (ir_is(op, IR_LINALG_INDEX))
    results.at[0] = vectorizer_index(v, (size_t)ir_op_int(op, "dim"));
  else if (!varies && (!v->condition || (can_be_masked(op) && !bounds_may_trap(rw->ctx, op))))
    results = rewriter_clone_untracked(rw, op, &v->values)->results;
  else if (ir_has_trait(op, IR_TRAIT_ELEMENTWISE))
    results = widen_elementwise(v, op, operands);
  else if (ir_is(op, IR_AFFINE_APPLY) || ir_is(op, IR_AFFINE_MIN) || ir_is(op, IR_AFFINE_MAX))
    results.at[0] = widen_affine(v, op, operands);
  else if (ir_is(op, IR_TENSOR_EXTRACT))
    results.at[0] = vectorizer_extract(v, op);
  else if (ir_is(op, IR_SCF_IF))
    TRY(widen_if(v, op, &results));
  else if (ir_is(op, IR_CF_ASSERT))
    vectorizer_assert(v, operands.at[0], plain_assert_message(rw->scratch, op));
  else
    return diag_error(rw->diag, op->loc, "%s in the body has no vector form; leave this op scalar",
                      op->def->name);
  for (size_t i = 0; i < op->results.count; i++) {
    ir_map_value(rw->ctx, &v->values, op->results.at[i], results.at[i]);
    if (results.at[i]->op) rewriter_inherit(rw, op, results.at[i]->op);
  }
  return KILN_OK;
}

kiln_status vectorize_block(vectorizer *v, const ir_block *block, ir_values *yields) {
  for (ir_op *op = block->first; op != block->last; op = op->next) TRY(vectorize_op(v, op));
  v->rw->loc = v->op->loc;
  *yields = ir_mapped_all(v->rw->ctx, &v->values, block->last->operands);
  return KILN_OK;
}
