// attention.c: IREE's attention, as two contractions around a softmax. A row that the mask hides
// whole gives zeros, as it does in PyTorch.
#include "core/import/builders/contraction.h"
#include "core/import/builders/formula.h"
#include "core/import/source/regions.h"

#include <math.h>

enum { QUERY, KEY, VALUE, SCALE, MASK };

// The loop of each dimension of an operand.
static int_span loops_of(lowering *l, size_t operand) {
  const ir_attr *maps = ir_op_attr(l->op, "indexing_maps");
  bool listed = maps && maps->kind == IR_ATTR_ARRAY && maps->items.count == l->operands.count &&
                maps->items.at[operand]->kind == IR_ATTR_MAP;
  const ir_map *map = listed ? maps->items.at[operand]->map : NULL;
  int_span loops = VEC_NEW(l->scratch, int_span, ir_rank(l->operands.at[operand]));
  if (!map || !ir_map_is_projected_permutation(map) || map->results.count != loops.count ||
      map->dims > MAX_RANK)
    (void)source_error(l, "needs an indexing map for operand %zu that lists distinct loops",
                       operand);
  for (size_t i = 0; i < loops.count && !l->failed; i++) loops.at[i] = ir_map_dim_at(map, i);
  return loops;
}

// Those of `loops` that `others` has, or else lacks.
static int_span filtered(lowering *l, int_span loops, int_span others, bool has) {
  int_span kept = {0};
  for (size_t i = 0; i < loops.count; i++)
    if ((int_span_find(others, loops.at[i]) >= 0) == has) VEC_PUSH(l->scratch, kept, loops.at[i]);
  return kept;
}

// A nest over all of `whole`, which also reads `part`.
static open_nest begin_with(lowering *l, factor whole, factor part, const ir_type *element) {
  const ir_map *all = ir_map_identity(l->ctx, whole.labels.count);
  ir_value *init = tensor_empty_like(l->rw, whole.value, element);
  return nest_begin(l->rw, VALUES(whole.value, part.value), VALUES(init),
                    MAPS(all, map_of_labels(l->ctx, whole.labels, part.labels), all), 0);
}

static ir_value *scaled(lowering *l, ir_value *scores) {
  const ir_type *element = scores->type->element;
  const scalar_fn *modify =
      source_region_fn(l, 0, ir_value_types(l->ctx, l->op->regions.at[0]->args));
  open_nest nest = nest_elementwise(l->rw, VALUES(scores), sym_shape(l->ctx, scores), element);
  ir_value *scale = arith_convert(l->rw, l->operands.at[SCALE], element, false);
  ir_value *score = arith_binary(l->rw, IR_ARITH_MULF, nest.args.at[0], scale);
  score = arith_convert(l->rw, score, l->op->regions.at[0]->args.at[0]->type, false);
  score = modify->apply(modify, l->rw, VALUES(score)).at[0];
  return nest_end(l->rw, nest, arith_convert(l->rw, score, element, false));
}

static ir_value *masked(lowering *l, factor scores, factor mask) {
  open_nest nest = begin_with(l, scores, mask, scores.value->type->element);
  ir_value *score = nest.args.at[0], *given = nest.args.at[1];
  if (ir_holds_floats(given->type))
    return nest_end(
        l->rw, nest,
        arith_binary(l->rw, IR_ARITH_ADDF, score, arith_convert(l->rw, given, score->type, false)));
  ir_value *shown = ir_holds_bools(given->type) ? given : FORMULA(l->rw, "given != 0", given);
  return nest_end(l->rw, nest,
                  arith_select(l->rw, shown, score, arith_float(l->rw, score->type, -INFINITY)));
}

// The scores' first dimensions are the `rows`.
static factor reduce_rows(lowering *l, factor scores, int_span rows, ir_op_kind kind,
                          double start) {
  int_span keys = dims_from(l->scratch, rows.count, scores.labels.count - rows.count);
  ir_value *init = arith_float(l->rw, scores.value->type->element, start);
  open_nest nest = nest_reduction(l->rw, VALUES(scores.value), VALUES(init), keys);
  return (factor){
      nest_end(l->rw, nest, arith_binary(l->rw, kind, nest.args.at[1], nest.args.at[0])), rows};
}

static factor softmax(lowering *l, factor scores, factor max) {
  const ir_type *element = scores.value->type->element;
  open_nest nest = begin_with(l, scores, max, element);
  ir_value *x = nest.args.at[0], *most = nest.args.at[1];
  scores.value = nest_end(l->rw, nest, FORMULA(l->rw, "exp(x - most)", x, most));
  nest = begin_with(l, scores, reduce_rows(l, scores, max.labels, IR_ARITH_ADDF, 0), element);
  scores.value =
      nest_end(l->rw, nest, arith_binary(l->rw, IR_ARITH_DIVF, nest.args.at[0], nest.args.at[1]));
  return scores;
}

static ir_value *zero_hidden_rows(lowering *l, factor out, factor max) {
  open_nest nest = begin_with(l, out, max, out.value->type->element);
  ir_value *y = nest.args.at[0], *most = nest.args.at[1];
  ir_value *lowest = arith_float(l->rw, most->type, -INFINITY);
  return nest_end(l->rw, nest, FORMULA(l->rw, "most == lowest ? 0 : y", y, most, lowest));
}

static kiln_status check_operands(lowering *l) {
  for (size_t i = 0; i < l->operands.count; i++) {
    const ir_type *type = l->operands.at[i]->type;
    bool is_mask = i == MASK && l->operands.count > MASK + 1;
    SOURCE_REQUIRE(l, ir_is_tensor(type) != (i == SCALE) && (is_mask || ir_holds_floats(type)),
                   "cannot take %s as operand %zu", text_of_type(l->ctx, type), i);
  }
  ir_values args = l->op->regions.at[0]->args;
  SOURCE_REQUIRE(
      l, args.count == 1 && ir_is_scalar(args.at[0]->type) && ir_holds_floats(args.at[0]->type),
      "needs a region that takes one score");
  return KILN_OK;
}

static kiln_status lower_attention(lowering *l) {
  TRY(check_operands(l));
  factors given = VEC_NEW(l->scratch, factors, l->operands.count);
  for (size_t i = 0; i < given.count; i++)
    given.at[i] = (factor){l->operands.at[i], loops_of(l, i)};
  factor out = given.at[given.count - 1];
  const factor *mask = given.count > MASK + 1 ? &given.at[MASK] : NULL;
  int_span compared = labels_in_use(l->scratch, (int_span){0}, SPAN_PART(given, QUERY, 2));
  int_span rows = filtered(l, out.labels, compared, true), loops = rows;
  loops.capacity = 0;
  VEC_APPEND(l->scratch, loops, filtered(l, given.at[VALUE].labels, out.labels, false));
  int_span reached = labels_in_use(l->scratch, loops, SPAN_PART(given, VALUE, 1));
  SOURCE_REQUIRE(l,
                 !filtered(l, loops, compared, false).count &&
                     !filtered(l, out.labels, reached, false).count &&
                     (!mask || !filtered(l, mask->labels, loops, false).count),
                 "has indexing maps that are not those of an attention");

  const ir_type *wide =
      accumulator_type(l->ctx, SPAN_PART(given, QUERY, 3), out.value->type->element);
  factor scores = {scaled(l, build_einsum(l->rw, SPAN_PART(given, QUERY, 2), loops, wide)), loops};
  SOURCE_CHECK(l);
  if (mask) scores.value = masked(l, scores, *mask);
  factor max = reduce_rows(l, scores, rows, IR_ARITH_MAXIMUMF, -INFINITY);
  factor result = {
      build_einsum(l->rw, FACTORS(softmax(l, scores, max), given.at[VALUE]), out.labels, wide),
      out.labels};
  if (mask) result.value = zero_hidden_rows(l, result, max);
  l->results.at[0] = build_with_element(l->rw, result.value, out.value->type->element, false);
  return KILN_OK;
}

static const source_op ops[] = {
    {"iree_linalg_ext.attention",
     lower_attention,
     {5, 6},
     "indexing_maps decomposition_config lowering_config",
     .regions = {1, 1}},
    {0},
};

const source_family iree_attention = {"Attention", ops};
