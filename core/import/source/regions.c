// regions.c: see regions.h.
#include "core/import/source/regions.h"

typedef struct {
  scalar_fn fn;
  lowering *l;
  size_t region;
  ir_types results;
} region_fn;

static kiln_status inline_checked(const region_fn *r, ir_values args, ir_values *yielded) {
  lowering *l = r->l;
  SOURCE_CHECK(l);
  TRY(source_inline_scalars(l, r->region, args, yielded));
  SOURCE_REQUIRE(l, yielded->count == r->results.count,
                 "needs %zu result%s from region %zu, not %zu", r->results.count,
                 r->results.count == 1 ? "" : "s", r->region, yielded->count);
  for (size_t i = 0; i < yielded->count; i++)
    SOURCE_REQUIRE(l, yielded->at[i]->type == r->results.at[i],
                   "needs %s as result %zu of region %zu, not %s",
                   text_of_type(l->ctx, r->results.at[i]), i, r->region,
                   text_of_type(l->ctx, yielded->at[i]->type));
  return KILN_OK;
}

static ir_values apply_region(const scalar_fn *self, rewriter *rw, ir_values args) {
  const region_fn *r = self->data;
  ir_point point = rw->point;
  ir_values yielded;
  if (inline_checked(r, args, &yielded) == KILN_OK) return yielded;
  rw->point = point;
  yielded = VEC_NEW(rw->scratch, ir_values, r->results.count);
  for (size_t i = 0; i < yielded.count; i++) yielded.at[i] = arith_bits(rw, r->results.at[i], 0);
  return yielded;
}

const scalar_fn *source_region_fn(lowering *l, size_t region, ir_types results) {
  region_fn *r = ARENA_NEW(l->scratch, region_fn);
  *r = (region_fn){{apply_region, r}, l, region, VEC_COPY(l->scratch, results)};
  return &r->fn;
}

const scalar_fn *source_combiner(lowering *l, size_t region) {
  ir_types elements = VEC_COPY(l->scratch, l->types);
  for (size_t i = 0; i < elements.count; i++) elements.at[i] = elements.at[i]->element;
  return source_region_fn(l, region, elements);
}

const ir_op *source_only_op(lowering *l, size_t region, const ir_type *element) {
  const ir_block *block = l->op->regions.at[region];
  const ir_op *op = block->first;
  ir_types types = source_region_types(l, region);
  if (types.count != 2 || types.at[0] != types.at[1] || types.at[0]->element != element ||
      op->next != block->last || op->operands.count != 2 || op->results.count != 1 ||
      block->last->operands.count != 1 || ir_operand(block->last, 0) != ir_result(op))
    return NULL;
  const ir_value *a = ir_operand(op, 0), *b = ir_operand(op, 1);
  return a != b && a->block == block && b->block == block ? op : NULL;
}

ir_values source_promoted(lowering *l, size_t first, size_t count) {
  ir_values values = VEC_COPY(l->scratch, SPAN_PART(l->operands, first, count));
  for (size_t i = 0; i < count && !l->failed; i++) {
    const ir_type *from = values.at[i]->type->element, *to = l->types.at[i]->element;
    if (ir_holds_floats(from) != ir_holds_floats(to) || from->scalar.width > to->scalar.width)
      (void)source_error(l, "cannot widen the %s of operand %zu to %s", text_of_type(l->ctx, from),
                         first + i, text_of_type(l->ctx, to));
    values.at[i] = build_with_element(l->rw, values.at[i], to, source_unsigned(l, first + i));
  }
  return values;
}
