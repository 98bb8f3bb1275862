// accumulator.c: prepares a body for editing, and builds the ops that go around it.
#include "transform/reduction/accumulator.h"

#include "transform/structured/reindex.h"

ir_op *accumulator_expose(rewriter *rw, ir_op *op) {
  op = reindex_generalize(rw, op);
  erase_dead_before(rw, ir_body(op)->last);
  return op;
}

ir_op *accumulator_begin_map(rewriter *rw, ir_values inputs, ir_value *init) {
  ir_maps maps = VEC_NEW(rw->scratch, ir_maps, inputs.count + 1);
  for (size_t i = 0; i < maps.count; i++) maps.at[i] = ir_map_identity(rw->ctx, ir_rank(init));
  ir_op *map = linalg_generic(rw, inputs, VALUES(init), maps, 0);
  rewriter_at_end(rw, ir_body(map));
  return map;
}

ir_value *accumulator_end_map(rewriter *rw, ir_op *map, ir_value *element) {
  linalg_yield(rw, VALUES(element));
  rewriter_after(rw, map);
  return ir_result(map);
}
