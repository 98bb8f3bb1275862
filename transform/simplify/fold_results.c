// fold_results.c: drops a result of a `linalg.generic` that nothing needs, such as the position
// that PyTorch computes with every maximum. Costs O(the body) for each unused result.
#include "matchers/declaration.h"
#include "transform/simplify/simplify.h"
#include "transform/structured/reindex.h"

static void mark_all(ir_context *ctx, ptr_map *needed, ir_values values) {
  for (size_t i = 0; i < values.count; i++)
    ptr_map_put(ctx->scratch, needed, values.at[i], values.at[i]);
}

// Whether another result or a check looks at the element of this result's init.
static bool feeds_others(ir_context *ctx, const ir_op *op, size_t result) {
  const ir_block *body = ir_body(op);
  ptr_map needed = {0};
  for (size_t i = 0; i < op->results.count; i++)
    if (i != result) mark_all(ctx, &needed, SPAN_PART(body->last->operands, i, 1));
  for (const ir_op *inner = body->last->previous; inner; inner = inner->previous) {
    bool stays = ir_op_has_effects(inner);
    for (size_t i = 0; i < inner->results.count; i++)
      stays |= ptr_map_get(&needed, inner->results.at[i]) != NULL;
    if (stays) mark_all(ctx, &needed, ir_op_inputs(ctx, inner));
  }
  return ptr_map_get(&needed, body->args.at[linalg_inputs(op).count + result]);
}

static bool gives_only_extent(const ir_op *op, size_t operand) {
  for (size_t loop = 0; loop < linalg_loop_count(op); loop++) {
    bool has_other = false;
    for (size_t i = 0; i < op->operands.count; i++)
      has_other |= i != operand && ir_map_find_dim(linalg_map(op, i), loop) >= 0;
    if (!has_other) return true;
  }
  return false;
}

static ir_values values_without(arena *scratch, ir_values values, size_t place) {
  ir_values rest = VEC_COPY(scratch, SPAN_PART(values, 0, place));
  VEC_APPEND(scratch, rest, SPAN_PART(values, place + 1, values.count - place - 1));
  return rest;
}

static void drop_result(rewriter *rw, ir_op *op, size_t result) {
  ir_block *body = ir_body(op);
  size_t inputs = linalg_inputs(op).count, operand = inputs + result;
  rewriter_set_operands(rw, body->last, values_without(rw->scratch, body->last->operands, result));
  erase_dead_before(rw, body->last);
  ir_maps maps = {0};
  for (size_t i = 0; i < op->operands.count; i++)
    if (i != operand) VEC_PUSH(rw->scratch, maps, linalg_map(op, i));
  rewriter_erase_value(rw, body->args.at[operand]);
  rewriter_erase_value(rw, op->results.at[result]);
  reindex_describe(rw, op, values_without(rw->scratch, op->operands, operand), inputs, maps,
                   linalg_declared_reductions(op));
}

bool simplify_unused_results(rewriter *rw, ir_op *op) {
  if (!ir_is(op, IR_LINALG_GENERIC) || op->results.count < 2 || ir_op_attr(op, DECLARATION_ATTR))
    return false;
  for (size_t i = 0; i < op->results.count; i++) {
    if (op->results.at[i]->uses || gives_only_extent(op, linalg_inputs(op).count + i) ||
        feeds_others(rw->ctx, op, i))
      continue;
    drop_result(rw, op, i);
    return true;
  }
  return false;
}
