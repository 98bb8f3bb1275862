// products.c: see products.h.
#include "core/import/source/products.h"

factor source_factor(lowering *l, size_t operand, int_span labels) {
  source_rank_in(l, operand, 0, MAX_RANK);
  ir_value *value = l->operands.at[operand];
  const ir_type *result = l->types.at[0];
  if (value && ((ir_holds_floats(value->type) && !ir_holds_floats(result)) ||
                (ir_holds_bools(result) && !ir_holds_bools(value->type))))
    (void)source_error(l, "cannot sum products of %s as %s",
                       text_of_type(l->ctx, value->type->element),
                       text_of_type(l->ctx, result->element));
  return (factor){value, VEC_COPY(l->scratch, labels), source_unsigned(l, operand)};
}

kiln_status source_einsum(lowering *l, factors list, int_span result) {
  const ir_type *type = l->types.at[0];
  SOURCE_REQUIRE(l, result.count <= MAX_RANK, "gives a result of too high a rank");
  const ir_type *accumulator = accumulator_type(l->ctx, list, type->element);
  ir_value *sums = build_einsum(l->rw, list, result, accumulator);
  l->results.at[0] = build_with_element(l->rw, sums, type->element, false);
  return KILN_OK;
}

factors source_equation(lowering *l, const char *name, int_span *result) {
  const char *equation = source_string(l, name, NULL);
  factors list = VEC_NEW(l->scratch, factors, l->operands.count);
  for (size_t i = 0; i < list.count; i++) list.at[i] = source_factor(l, i, (int_span){0});
  const char *fault = l->failed ? NULL : einsum_read(l->scratch, equation, list, result);
  if (fault) (void)source_error(l, "has the equation \"%.100s\", which %s", equation, fault);
  return list;
}

static void check_multiple(lowering *l, const sym *size, int64_t groups, const char *what) {
  source_size_is(
      l, sym_mod(l->ctx, size, groups), sym_int(l->ctx, 0),
      arena_format(l->scratch, "the remainder of %s by %" PRId64 " groups", what, groups));
}

void source_check_features(lowering *l, ir_value *input, ir_value *kernel,
                           const convolution_form *form) {
  syms image = sym_shape(l->ctx, input), filter = sym_shape(l->ctx, kernel);
  int64_t groups = form->feature_groups;
  source_size_is(
      l, image.at[form->input.feature],
      sym_scale(l->ctx, filter.at[form->kernel.feature], form->is_transposed ? 1 : groups),
      "the number of input features");
  check_multiple(l, image.at[form->input.batch], form->batch_groups, "the batch");
  if (form->is_transposed)
    check_multiple(l, filter.at[form->kernel.feature], groups, "the input features");
  else
    check_multiple(l, filter.at[form->kernel.batch], groups * form->batch_groups,
                   "the output features");
}
