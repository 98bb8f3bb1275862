// collapse.c: builds an op with fewer loops on reshaped operands. No element moves.
#include "transform/structured/collapse.h"

#include "core/ops/arith.h"
#include "core/ops/tensor.h"

bool collapse_fits(const ir_map *map, int_span group) {
  int64_t first = ir_map_find_dim(map, (size_t)group.at[0]);
  if (first >= 0 && (size_t)first + group.count > map->results.count) return false;
  for (size_t i = 0; i < group.count; i++)
    for (size_t dim = 0; dim < map->results.count; dim++) {
      bool belongs = first >= 0 && dim == (size_t)first + i;
      if (belongs ? ir_map_dim_at(map, dim) != group.at[i]
                  : affine_uses_dim(map->results.at[dim], (size_t)group.at[i]))
        return false;
    }
  return true;
}

const sym *collapse_extent(rewriter *rw, syms extents, int_span group) {
  const sym *product = sym_int(rw->ctx, 1);
  for (size_t i = 0; i < group.count; i++)
    product = sym_build_product(rw, product, extents.at[group.at[i]]);
  return product;
}

// A divisor of zero means that the op has no trips, so any answer will do.
static const sym *divide(rewriter *rw, ir_op_kind kind, const sym *a, const sym *b) {
  if (sym_is_constant(b))
    return (kind == IR_ARITH_DIVUI ? sym_floordiv : sym_mod)(rw->ctx, a, max_i64(b->constant, 1));
  ir_value *dividend = sym_build(rw, a);
  return sym_of(rw->ctx, arith_binary(rw, kind, dividend, sym_build(rw, b)));
}

ir_value *collapse_position(rewriter *rw, size_t loop, int_span group, size_t member,
                            syms extents) {
  ir_point inside = rw->point;
  rewriter_before(rw, inside.block->parent);
  const sym *stride =
      collapse_extent(rw, extents, SPAN_PART(group, member + 1, group.count - member - 1));
  rw->point = inside;
  const sym *position = sym_of(rw->ctx, linalg_index(rw, loop));
  if (!sym_is(stride, 1)) position = divide(rw, IR_ARITH_DIVUI, position, stride);
  if (member) position = divide(rw, IR_ARITH_REMUI, position, extents.at[group.at[member]]);
  return sym_build(rw, position);
}

ir_value *collapse_undone(ir_context *ctx, const ir_value *tensor, int_span sizes) {
  tensor = behind_casts(tensor);
  return ir_is(tensor->op, IR_TENSOR_EXPAND_SHAPE) &&
                 int_span_equal(reshape_groups(ctx, tensor->op), sizes)
             ? ir_operand(tensor->op, 0)
             : NULL;
}

ir_value *collapse_tensor(rewriter *rw, ir_value *tensor, int_span sizes) {
  if (sizes.count == ir_rank(tensor)) return tensor;
  ir_value *collapsed = collapse_undone(rw->ctx, tensor, sizes);
  if (collapsed) return collapsed;
  if (!ir_is(tensor->op, IR_TENSOR_EMPTY)) return tensor_collapse_shape(rw, tensor, sizes);
  syms old = sym_shape(rw->ctx, tensor), shape = VEC_NEW(rw->scratch, syms, sizes.count);
  int_span dims = reindex_complete_order(rw->scratch, (int_span){0}, old.count);
  for (size_t i = 0, first = 0; i < sizes.count; first += (size_t)sizes.at[i++])
    shape.at[i] = collapse_extent(rw, old, SPAN_PART(dims, first, (size_t)sizes.at[i]));
  return tensor_empty(rw, shape, tensor->type->element);
}

ir_value *collapse_undo(rewriter *rw, ir_value *tensor, int_span sizes, ir_value *like) {
  if (sizes.count < ir_rank(like))
    tensor = tensor_expand_shape(rw, tensor, sizes, sym_shape(rw->ctx, like));
  return tensor_cast(rw, tensor, like->type);
}

// `leaders` has the leader of each group. `*sizes` are those of the groups of dimensions.
static const ir_map *collapse_map(ir_context *ctx, const ir_map *map, int_span leaders,
                                  int_span *sizes) {
  affine_exprs kept = {0}, old_loops = VEC_NEW(ctx->scratch, affine_exprs, map->dims);
  for (size_t loop = 0; loop < map->dims; loop++)
    old_loops.at[loop] = affine_dim(ctx, (size_t)max_i64(int_span_find(leaders, (int64_t)loop), 0));
  for (size_t dim = 0; dim < map->results.count; dim++) {
    int64_t loop = ir_map_dim_at(map, dim);
    if (loop >= 0 && sizes->count && int_span_find(leaders, loop) < 0) {
      sizes->at[sizes->count - 1]++;
      continue;
    }
    VEC_PUSH(ctx->scratch, kept, map->results.at[dim]);
    VEC_PUSH(ctx->scratch, *sizes, 1);
  }
  return reindex_map(ctx, ir_map_create(ctx, map->dims, 0, kept), old_loops, leaders.count);
}

static void collapse_body(rewriter *rw, ir_op *op, loop_groups groups, syms extents) {
  ir_ops indices = reindex_index_ops(rw->ctx, op);
  for (size_t i = 0; i < indices.count; i++)
    for (size_t loop = 0; loop < groups.count; loop++) {
      int64_t member = int_span_find(groups.at[loop], ir_op_int(indices.at[i], "dim"));
      if (member < 0) continue;
      rewriter_before(rw, indices.at[i]);
      ir_value *position = collapse_position(rw, loop, groups.at[loop], (size_t)member, extents);
      rewriter_replace_op(rw, indices.at[i], VALUES(position));
    }
}

ir_op *collapse_op(rewriter *rw, ir_op *op, loop_groups groups, ir_values operands, ir_maps maps,
                   ir_values *results) {
  ir_context *ctx = rw->ctx;
  int_span leaders = VEC_NEW(rw->scratch, int_span, groups.count);
  for (size_t i = 0; i < groups.count; i++) leaders.at[i] = groups.at[i].at[0];
  int_span *sizes = ARENA_ARRAY(rw->scratch, int_span, operands.count);
  ir_values collapsed = VEC_COPY(rw->scratch, operands);
  maps = VEC_COPY(rw->scratch, maps);
  rewriter_before(rw, op);
  for (size_t i = 0; i < operands.count; i++) {
    maps.at[i] = collapse_map(ctx, maps.at[i], leaders, &sizes[i]);
    collapsed.at[i] = collapse_tensor(rw, operands.at[i], sizes[i]);
  }
  size_t inputs = linalg_inputs(op).count;
  ir_op *heir = reindex_copy(rw, op);
  reindex_roles(rw, heir, leaders);
  reindex_describe(rw, heir, collapsed, inputs, maps, reindex_reductions(op, leaders));
  collapse_body(rw, heir, groups, linalg_extents(ctx, op));

  rewriter_before(rw, op);
  *results = VEC_COPY(rw->scratch, heir->results);
  for (size_t i = 0; i < results->count; i++)
    results->at[i] = collapse_undo(rw, results->at[i], sizes[inputs + i], operands.at[inputs + i]);
  return heir;
}
