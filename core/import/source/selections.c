// selections.c: see selections.h.
#include "core/import/source/selections.h"

#include "core/analysis/elements.h"

enum { MOST_SLICED_INDICES = 1 << 12 };

kiln_status source_top_k(lowering *l, size_t dim, const sym *k, top_k_order order) {
  SOURCE_CHECK(l);
  source_size_at_least(l, k, sym_int(l->ctx, 0), "k");
  source_size_at_most(l, k, sym_extent(l->ctx, l->operands.at[0], dim), "k");
  SOURCE_REQUIRE(l, l->types.count == 2 && !ir_holds_floats(l->types.at[1]),
                 "needs two results, the second of integers");
  l->results = build_top_k(l->rw, l->operands.at[0], dim, k, order, l->types.at[1]->element);
  return KILN_OK;
}

ir_value *source_gather(lowering *l, ir_value *operand, const indexing *ix, syms sizes) {
  int64_t count = ir_shape_count(ix->indices->type->shape);
  bool is_short = elements_are_few(ix->indices->type) ||
                  (ir_is(ix->indices->op, IR_ARITH_CONSTANT) && count <= MOST_SLICED_INDICES);
  int_span constants;
  ir_value *part = is_short && source_constant_sizes(l, ix->indices, &constants)
                       ? build_gather_as_slice(l->rw, operand, ix, sizes, constants)
                       : NULL;
  return part ? part : build_gather(l->rw, operand, ix, sizes);
}
