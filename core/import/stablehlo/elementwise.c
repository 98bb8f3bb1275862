// elementwise.c: what all elementwise ops have in common. Each becomes one `linalg.generic`, whose
// body its `element_op` gives. An operand that is the same everywhere enters the body as a scalar.
#include "core/import/stablehlo/hlo.h"

static unsigned class_of(const ir_type *element, bool is_unsigned) {
  if (ir_holds_floats(element)) return ON_FLOATS;
  if (ir_holds_bools(element)) return ON_BOOLS;
  return is_unsigned ? ON_UNSIGNED : ON_SIGNED;
}

ir_value *hlo_uniform_element(rewriter *rw, const ir_value *tensor) {
  bool is_filled =
      ir_is(tensor->op, IR_LINALG_FILL) && ir_operand(tensor->op, 0)->type == tensor->type->element;
  return is_filled ? ir_operand(tensor->op, 0) : uniform_element(rw, tensor);
}

static open_nest open_body(lowering *l, ir_values operands, syms shape, ir_values *args) {
  ir_values inputs = {0};
  *args = VEC_NEW(l->scratch, ir_values, operands.count);
  for (size_t i = 0; i < operands.count; i++) {
    args->at[i] = hlo_uniform_element(l->rw, operands.at[i]);
    if (!args->at[i]) VEC_PUSH(l->scratch, inputs, operands.at[i]);
  }
  open_nest nest = nest_elementwise(l->rw, inputs, shape, l->types.at[0]->element);
  for (size_t i = 0, next = 0; i < operands.count; i++)
    if (!args->at[i]) args->at[i] = nest.args.at[next++];
  return nest;
}

ir_value *hlo_formula(lowering *l, const char *text, ir_values args) {
  return formula_build(l->rw,
                       (formula){text, "x y z", args, source_unsigned(l, l->operands.count - 1)});
}

static kiln_status build_elementwise(lowering *l, ir_values operands, syms shape) {
  const element_op *row = l->row;
  size_t last = operands.count - 1;
  const ir_type *element = operands.at[last]->type->element;
  ir_op_kind kind = scalar_kind_for(&row->kinds, element, source_unsigned(l, last));
  source_same_elements(l, SPAN_PART(operands, row->selects, operands.count - row->selects));
  SOURCE_REQUIRE(l, !row->selects || ir_holds_bools(operands.at[0]->type),
                 "needs a condition of i1");
  SOURCE_REQUIRE(l, kind != IR_OTHER || row->on & class_of(element, source_unsigned(l, last)),
                 "takes no elements of type %s",
                 text_of_type(l->ctx, l->written_operands.at[last]->element));
  ir_values args;
  open_nest nest = open_body(l, operands, shape, &args);
  ir_value *result = kind != IR_OTHER ? rewriter_build_value(l->rw, kind, element, args)
                     : row->build     ? row->build(l, args)
                                      : hlo_formula(l, row->formula, args);
  SOURCE_REQUIRE(l, result->type == l->types.at[0]->element, "gives elements of type %s, not %s",
                 text_of_type(l->ctx, result->type), text_of_type(l->ctx, l->types.at[0]->element));
  l->results.at[0] = nest_end(l->rw, nest, result);
  return KILN_OK;
}

kiln_status hlo_lower_elementwise(lowering *l) {
  const element_op *row = l->row;
  ir_values whole = {0};
  for (size_t i = 0; i < l->operands.count; i++)
    if (ir_rank(l->operands.at[i]) || !(row->may_be_scalar >> i & 1))
      VEC_PUSH(l->scratch, whole, l->operands.at[i]);
  syms shape = hlo_common_shape(l, whole);
  SOURCE_CHECK(l);
  return build_elementwise(l, l->operands, shape);
}

// An operand of a lower rank than the result's gets dimensions of 1 wherever it is not placed.
static ir_value *placed(lowering *l, ir_value *operand, size_t rank) {
  if (ir_rank(operand) == rank || !ir_op_attr(l->op, "broadcast_dimensions")) return operand;
  int_span dims = source_dims(l, "broadcast_dimensions", rank);
  if (dims.count != ir_rank(operand))
    (void)source_error(l, "needs %zu numbers in 'broadcast_dimensions'", ir_rank(operand));
  if (l->failed) return operand;
  syms shape = VEC_NEW(l->scratch, syms, rank);
  for (size_t dim = 0; dim < rank; dim++) {
    int64_t own = int_span_find(dims, (int64_t)dim);
    shape.at[dim] = own < 0 ? sym_int(l->ctx, 1) : sym_extent(l->ctx, operand, (size_t)own);
  }
  return build_broadcast(l->rw, operand, shape, dims);
}

kiln_status hlo_lower_broadcasting(lowering *l) {
  size_t rank = 0;
  ir_values operands = VEC_COPY(l->scratch, l->operands);
  for (size_t i = 0; i < operands.count; i++)
    if (ir_rank(operands.at[i]) > rank) rank = ir_rank(operands.at[i]);
  syms shape = {0};
  for (size_t i = 0; i < operands.count; i++) {
    operands.at[i] = placed(l, operands.at[i], rank);
    shape = source_common_shape(l, shape, sym_shape(l->ctx, operands.at[i]));
  }
  for (size_t i = 0; i < operands.count; i++)
    operands.at[i] = source_stretch(l, operands.at[i], shape);
  SOURCE_CHECK(l);
  return build_elementwise(l, operands, shape);
}
