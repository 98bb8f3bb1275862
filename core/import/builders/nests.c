// nests.c: opens and closes `linalg.generic` ops.
#include "core/import/builders/builders.h"

open_nest nest_begin(rewriter *rw, ir_values inputs, ir_values inits, ir_maps maps,
                     loop_set reductions) {
  ir_op *op = linalg_generic(rw, inputs, inits, maps, reductions);
  open_nest nest = {op, ir_body(op)->args, rw->point};
  rewriter_at_end(rw, ir_body(op));
  return nest;
}

const ir_map *broadcast_map(ir_context *ctx, const ir_value *value, syms shape, int_span dims) {
  dims = VEC_COPY(ctx->scratch, dims);
  for (size_t i = 0; i < dims.count; i++)
    if (value->type->shape.at[i] == 1 && !sym_is(shape.at[dims.at[i]], 1)) dims.at[i] = -1;
  return ir_map_projection(ctx, shape.count, dims);
}

open_nest nest_elementwise(rewriter *rw, ir_values inputs, syms shape, const ir_type *element) {
  ir_maps maps = {0};
  for (size_t i = 0; i < inputs.count; i++) {
    size_t rank = ir_rank(inputs.at[i]);
    int_span dims = dims_from(rw->scratch, shape.count - rank, rank);
    VEC_PUSH(rw->scratch, maps, broadcast_map(rw->ctx, inputs.at[i], shape, dims));
  }
  VEC_PUSH(rw->scratch, maps, ir_map_identity(rw->ctx, shape.count));
  return nest_begin(rw, inputs, VALUES(tensor_empty(rw, shape, element)), maps, 0);
}

open_nest nest_reduction(rewriter *rw, ir_values inputs, ir_values inits, int_span dims) {
  syms shape = sym_shape(rw->ctx, inputs.at[0]);
  int_span kept = dims_except(rw->scratch, shape.count, dims);
  ir_maps maps = {0};
  for (size_t i = 0; i < inputs.count; i++)
    VEC_PUSH(rw->scratch, maps, ir_map_identity(rw->ctx, shape.count));
  ir_values filled = {0};
  for (size_t i = 0; i < inits.count; i++) {
    VEC_PUSH(rw->scratch, maps, ir_map_projection(rw->ctx, shape.count, kept));
    VEC_PUSH(rw->scratch, filled, build_filled(rw, syms_at(rw->scratch, shape, kept), inits.at[i]));
  }
  loop_set reductions = 0;
  for (size_t i = 0; i < dims.count; i++) reductions |= loop_bit((size_t)dims.at[i]);
  return nest_begin(rw, inputs, filled, maps, reductions);
}

ir_values nest_indices(rewriter *rw, open_nest nest) {
  ir_values indices = VEC_NEW(rw->scratch, ir_values, linalg_loop_count(nest.op));
  for (size_t i = 0; i < indices.count; i++) indices.at[i] = linalg_index(rw, i);
  return indices;
}

ir_values nest_end_all(rewriter *rw, open_nest nest, ir_values yielded) {
  linalg_yield(rw, yielded);
  rw->point = nest.outside;
  return nest.op->results;
}

ir_value *nest_end(rewriter *rw, open_nest nest, ir_value *yielded) {
  return nest_end_all(rw, nest, VALUES(yielded)).at[0];
}

ir_value *build_with_element(rewriter *rw, ir_value *value, const ir_type *element,
                             bool is_unsigned) {
  if (value->type->element == element) return value;
  open_nest nest = nest_elementwise(rw, VALUES(value), sym_shape(rw->ctx, value), element);
  return nest_end(rw, nest, arith_convert(rw, nest.args.at[0], element, is_unsigned));
}
