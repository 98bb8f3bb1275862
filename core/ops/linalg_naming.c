// linalg_naming.c: tries each row of the linalg table that spells out its loops.
#include "core/ops/linalg_naming.h"

#include "core/ops/linalg_named.h"

// Whether renumbering the loops of `own` gives `named`.
static bool same_up_to_order(ir_context *ctx, ir_maps own, ir_maps named) {
  size_t loops = own.at[0]->dims;
  if (named.at[0]->dims != loops) return false;
  int_span numbers = VEC_NEW(ctx->scratch, int_span, loops);
  for (size_t i = 0; i < own.count; i++) {
    if (own.at[i]->results.count != named.at[i]->results.count) return false;
    for (size_t dim = 0; dim < own.at[i]->results.count; dim++) {
      int64_t loop = ir_map_dim_at(own.at[i], dim);
      if (loop >= 0) numbers.at[loop] = ir_map_dim_at(named.at[i], dim);
    }
  }
  if (!int_span_is_permutation(numbers)) return false;
  const ir_map *renumbering = ir_map_projection(ctx, loops, numbers);
  for (size_t i = 0; i < own.count; i++)
    if (ir_map_compose(ctx, own.at[i], renumbering) != named.at[i]) return false;
  return true;
}

static const ir_attr *steps_attr(ir_context *ctx, int_span steps) {
  if (!steps.count) return NULL;
  const ir_type *type = ir_type_tensor(ctx, INTS((int64_t)steps.count), ir_type_int(ctx, 64));
  return ir_attr_dense_copy(ctx, type, steps.at);
}

static bool fits_row(ir_context *ctx, const ir_op *op, const linalg_view *view,
                     linalg_loops *loops) {
  // Most rows fail on the number of their loops, before any map is built.
  return view->row->family == FAMILY_EINSUM &&
         strcspn(view->row->loops, ":") == linalg_loop_count(op) &&
         !linalg_derive_loops(ctx, view, loops) &&
         same_up_to_order(ctx, linalg_maps(ctx, op), loops->maps) &&
         !linalg_match_body(ctx, view, view->row->body, ir_body(op));
}

static ir_op *rebuild_as(rewriter *rw, ir_op *op, const ir_op_def *def, const linalg_view *view,
                         linalg_loops loops) {
  ir_context *ctx = rw->ctx;
  ir_op_state state = {.def = def, .operands = op->operands};
  state.types = ir_value_types(ctx, op->results);
  state.attrs = linalg_description(ctx, view->inputs, loops.maps, loops.reductions);
  VEC_APPEND(ctx->scratch, state.attrs, view->attrs->entries);
  ir_point point = rw->point;
  rewriter_before(rw, op);
  ir_op *named = rewriter_build(rw, &state);
  for (size_t i = 0; i < op->operands.count; i++)
    ir_block_add_arg(ctx, ir_body(named), ir_body(op)->args.at[i]->type);
  rewriter_at_end(rw, ir_body(named));
  linalg_yield(rw, rewriter_inline_body(rw, ir_body(op), ir_body(named)->args));
  rewriter_replace_op(rw, op, named->results);
  rw->point = point;
  return named;
}

ir_op *linalg_give_name(rewriter *rw, ir_op *generic, int_span strides, int_span dilations) {
  ir_context *ctx = rw->ctx;
  const ir_attr *none = ir_attr_dict(ctx, (ir_named_attrs){0});
  const ir_attr *steps = ir_attr_dict(
      ctx, ATTRS({"strides", steps_attr(ctx, strides)}, {"dilations", steps_attr(ctx, dilations)}));
  linalg_view view = linalg_view_of(generic);
  for (size_t i = 0; i < ctx->op_defs.count; i++) {
    const ir_op_def *def = ctx->op_defs.at[i];
    if (!(def->traits & IR_TRAIT_STRUCTURED)) continue;
    view.row = def->row;
    view.attrs = view.row->flags & ROW_STRIDES ? steps : none;
    linalg_loops loops;
    if (fits_row(ctx, generic, &view, &loops)) return rebuild_as(rw, generic, def, &view, loops);
  }
  return generic;
}
