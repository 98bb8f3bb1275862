// reindex.c: the edits that the transforms which change an op's loops have in common.
// Each costs O(operands), or O(ops in the body) where it touches the body.
#include "transform/structured/reindex.h"

#include "matchers/loop_names.h"
#include "transform/structured/tiles.h"

ir_op *reindex_generalize(rewriter *rw, ir_op *op) {
  const ir_attr *roles = loop_roles_attr(rw->ctx, op);
  op = linalg_generalize(rw, op);
  if (roles) rewriter_set_attr(rw, op, LOOP_ROLES, roles);
  return op;
}

ir_op *reindex_copy(rewriter *rw, ir_op *op) {
  rewriter_before(rw, op);
  return reindex_generalize(rw, rewriter_clone(rw, op, NULL));
}

void reindex_describe(rewriter *rw, ir_op *op, ir_values operands, size_t inputs, ir_maps maps,
                      loop_set reductions) {
  rewriter_set_operands(rw, op, operands);
  ir_named_attrs description = linalg_description(rw->ctx, inputs, maps, reductions);
  for (size_t i = 0; i < description.count; i++)
    rewriter_set_attr(rw, op, description.at[i].name, description.at[i].value);
  for (size_t i = 0; i < op->results.count; i++)
    if (op->results.at[i]->type != operands.at[inputs + i]->type)
      rewriter_set_type(rw, op->results.at[i], operands.at[inputs + i]->type);
}

const ir_map *reindex_map(ir_context *ctx, const ir_map *map, affine_exprs old_loops,
                          size_t loops) {
  return ir_map_compose(ctx, map, ir_map_create(ctx, loops, 0, old_loops));
}

ir_value *reindex_position(rewriter *rw, const affine_expr *expr, size_t loops) {
  ir_context *ctx = rw->ctx;
  syms position = VEC_NEW(rw->scratch, syms, loops);
  for (size_t loop = 0; loop < loops; loop++)
    position.at[loop] =
        affine_uses_dim(expr, loop) ? sym_of(ctx, linalg_index(rw, loop)) : sym_int(ctx, 0);
  return sym_build(rw, sym_of_affine(ctx, expr, loops, position));
}

ir_ops reindex_index_ops(ir_context *ctx, const ir_op *op) {
  ir_ops found = {0};
  IR_FOR_OPS (inner, ir_body(op))
    if (ir_is(inner, IR_LINALG_INDEX)) VEC_PUSH(ctx->scratch, found, inner);
  return found;
}

void reindex_body(rewriter *rw, ir_op *op, affine_exprs old_loops, size_t loops) {
  ir_ops indices = reindex_index_ops(rw->ctx, op);
  for (size_t i = 0; i < indices.count; i++) {
    const affine_expr *expr = old_loops.at[ir_op_int(indices.at[i], "dim")];
    rewriter_before(rw, indices.at[i]);
    rewriter_replace_op(rw, indices.at[i], VALUES(reindex_position(rw, expr, loops)));
  }
}

void reindex_roles(rewriter *rw, ir_op *op, int_span origins) {
  ir_attrs names = VEC_NEW(rw->scratch, ir_attrs, origins.count);
  bool any = false;
  for (size_t i = 0; i < names.count; i++) {
    const char *role = origins.at[i] < 0 ? NULL : loop_role(op, (size_t)origins.at[i]);
    names.at[i] = ir_attr_string(rw->ctx, role ? role : "");
    any |= role != NULL;
  }
  rewriter_set_attr(rw, op, LOOP_ROLES, any ? ir_attr_array(rw->ctx, names) : NULL);
}

loop_set reindex_reductions(const ir_op *op, int_span origins) {
  loop_set old = linalg_declared_reductions(op), reductions = 0;
  for (size_t i = 0; i < origins.count; i++)
    if (origins.at[i] >= 0 && loop_set_has(old, (size_t)origins.at[i])) reductions |= loop_bit(i);
  return reductions;
}

kiln_status reindex_check_order(entry_call *call, const ir_op *op, int_span order) {
  tile_levels levels = VEC_NEW(call->scratch, tile_levels, order.count);
  for (size_t i = 0; i < order.count; i++)
    levels.at[i] = (tile_level){(size_t)order.at[i], sym_int(call->ctx, 1)};
  return tile_check_order(call, op, levels);
}

int_span reindex_complete_order(arena *a, int_span first, size_t count) {
  int_span order = VEC_COPY(a, first);
  for (int64_t loop = 0; loop < (int64_t)count; loop++)
    if (int_span_find(first, loop) < 0) VEC_PUSH(a, order, loop);
  return order;
}

kiln_status reindex_operand_order(entry_call *call, const ir_op *op, size_t operand, datum names,
                                  int_span *order) {
  const ir_map *map = linalg_map(op, operand);
  int_span loops = {0}, last = {0};
  if (datum_given(names)) TRY(loops_from_names(call->ctx, op, names, &loops));
  for (size_t i = 0; i < loops.count; i++) {
    int64_t dim = ir_map_find_dim(map, (size_t)loops.at[i]);
    if (dim < 0)
      return diag_error(call->diag, op->loc, "%s is not a dimension of the operand",
                        names.items.at[i].string);
    VEC_PUSH(call->scratch, last, dim);
  }
  *order = (int_span){0};
  for (int64_t dim = 0; dim < (int64_t)map->results.count; dim++)
    if (int_span_find(last, dim) < 0) VEC_PUSH(call->scratch, *order, dim);
  VEC_APPEND(call->scratch, *order, last);
  return KILN_OK;
}

int64_t reindex_bare_loop(const affine_expr *expr, size_t loops) {
  int64_t factors[MAX_LOOPS], constant, found = -1;
  if (!affine_as_linear(expr, loops, factors, &constant) || constant) return -1;
  for (size_t loop = 0; loop < loops; loop++) {
    if (!factors[loop]) continue;
    if (factors[loop] != 1 || found >= 0) return -1;
    found = (int64_t)loop;
  }
  return found;
}

bool map_has_own_dim(const ir_map *map, size_t loop) {
  size_t uses = 0;
  for (size_t dim = 0; dim < map->results.count; dim++)
    uses += affine_uses_dim(map->results.at[dim], loop);
  return uses == 1 && ir_map_find_dim(map, loop) >= 0;
}

bool map_is_permutation(const ir_map *map) {
  return map->results.count == map->dims && ir_map_is_projected_permutation(map);
}
