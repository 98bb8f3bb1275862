// control.c: loops, branches, and the ops that only pass values on.
// A loop carries only what changes, and a single number as a scalar, which the host computes with
// between dispatches. One that counts up by 1 to a fixed bound is an `scf.for`.
#include "core/import/stablehlo/hlo.h"
#include "core/ops/scf.h"

static bool carries_only_scalars(const lowering *l) {
  for (size_t i = 0; i < l->types.count; i++)
    if (l->types.at[i]->shape.count) return false;
  return true;
}

// How a value of this type enters and leaves an scf op. Beside tensors, a float stays one, so that
// its arithmetic fuses with theirs.
static const ir_type *carried_type(const lowering *l, const ir_type *type) {
  bool is_scalar = !type->shape.count && (!ir_holds_floats(type) || carries_only_scalars(l));
  return is_scalar ? type->element : type;
}

static ir_value *to_carried(lowering *l, ir_value *value, const ir_type *type) {
  value = source_cast(l, value, type);
  return carried_type(l, type) == type ? value : source_scalar(l, value);
}

static ir_value *from_carried(lowering *l, ir_value *value, const ir_type *type) {
  return ir_is_scalar(value->type) ? build_from_elements(l->rw, type, VALUES(value)) : value;
}

static kiln_status inline_for_results(lowering *l, size_t region, ir_values args, ir_values *out) {
  TRY(source_inline_region(l, region, args, out));
  SOURCE_REQUIRE(l, out->count == l->types.count, "needs %zu results from region %zu, not %zu",
                 l->types.count, region, out->count);
  return KILN_OK;
}

// Loops

enum { CONDITION, BODY };

// Those of the op's values, at these positions, as they are carried.
static ir_values carry(lowering *l, ir_values values, int_span positions) {
  ir_values carried = VEC_NEW(l->scratch, ir_values, positions.count);
  for (size_t i = 0; i < positions.count; i++)
    carried.at[i] = to_carried(l, values.at[positions.at[i]], l->types.at[positions.at[i]]);
  return carried;
}

// All of the op's values: the carried ones, and the operands for the rest.
static ir_values with_carried(lowering *l, ir_values carried, int_span positions) {
  ir_values values = VEC_COPY(l->scratch, l->operands);
  for (size_t i = 0; i < positions.count; i++)
    values.at[positions.at[i]] = from_carried(l, carried.at[i], l->types.at[positions.at[i]]);
  return values;
}

static bool is_passed_on(const ir_block *body, size_t arg) {
  return arg < body->args.count && arg < body->last->operands.count &&
         ir_operand(body->last, arg) == body->args.at[arg];
}

// Where a written value's first leaf is among the flattened ones.
static size_t leaf_position(ir_values written, size_t index) {
  size_t position = 0;
  for (size_t i = 0; i < index; i++) position += source_leaf_count(written.at[i]->type);
  return position;
}

// The positions of the values that the body may change, but for its argument `counter`.
static int_span changing_values(lowering *l, size_t counter) {
  const ir_block *body = l->op->regions.at[BODY];
  int_span positions = {0};
  for (size_t arg = 0, leaf = 0; arg < body->args.count; arg++) {
    size_t count = source_leaf_count(body->args.at[arg]->type);
    if (arg != counter && !is_passed_on(body, arg))
      VEC_APPEND(l->scratch, positions, dims_from(l->scratch, leaf, count));
    leaf += count;
  }
  return positions;
}

static kiln_status inline_condition(lowering *l, ir_values values, ir_value **holds) {
  ir_values yielded;
  TRY(source_inline_region(l, CONDITION, values, &yielded));
  SOURCE_REQUIRE(l, yielded.count == 1 && ir_holds_bools(yielded.at[0]->type),
                 "needs one i1 from its condition");
  *holds = source_scalar(l, yielded.at[0]);
  SOURCE_CHECK(l);
  return KILN_OK;
}

static ir_values enter_region(lowering *l, ir_block *block, ir_types types, int_span positions) {
  for (size_t i = 0; i < types.count; i++) ir_block_add_arg(l->ctx, block, types.at[i]);
  rewriter_at_end(l->rw, block);
  return with_carried(l, block->args, positions);
}

static kiln_status lower_general_loop(lowering *l) {
  int_span positions = changing_values(l, SIZE_MAX);
  ir_values inits = carry(l, l->operands, positions), next;
  SOURCE_CHECK(l);
  ir_types types = ir_value_types(l->ctx, inits);
  ir_op *loop =
      rewriter_build(l->rw, &(ir_op_state){IR_SCF_WHILE, .operands = inits, .types = types});
  ir_values forwarded = VEC_NEW(l->scratch, ir_values, 1);
  TRY(inline_condition(l, enter_region(l, ir_body(loop), types, positions), &forwarded.at[0]));
  VEC_APPEND(l->scratch, forwarded, ir_body(loop)->args);
  rewriter_build(l->rw, &(ir_op_state){IR_SCF_CONDITION, .operands = forwarded});
  TRY(inline_for_results(l, BODY, enter_region(l, loop->regions.at[1], types, positions), &next));
  scf_yield(l->rw, carry(l, next, positions));
  rewriter_after(l->rw, loop);
  l->results = with_carried(l, loop->results, positions);
  return KILN_OK;
}

static bool is_hlo(const ir_op *op, const char *name, size_t operands) {
  return ir_has_trait(op, IR_TRAIT_SOURCE) && str_equal(hlo_short_name(op->def), name) &&
         op->operands.count == operands;
}

static bool is_one(const ir_value *value) {
  const ir_attr *attr = is_hlo(value->op, "constant", 0) ? ir_op_attr(value->op, "value") : NULL;
  return attr && attr->kind == IR_ATTR_DENSE && attr->splat && ir_dense_element(attr, 0) == 1;
}

static bool counts_up(const ir_block *body, size_t arg) {
  if (arg >= body->args.count || arg >= body->last->operands.count) return false;
  const ir_value *counter = body->args.at[arg];
  const ir_op *add = ir_operand(body->last, arg)->op;
  const ir_type *type = counter->type;
  return ir_is_tensor(type) && !ir_rank(counter) && !ir_holds_floats(type) &&
         !ir_holds_bools(type) && type->sign != IR_UNSIGNED && is_hlo(add, "add", 2) &&
         ((ir_operand(add, 0) == counter && is_one(ir_operand(add, 1))) ||
          (ir_operand(add, 1) == counter && is_one(ir_operand(add, 0))));
}

// The comparison, if the condition is one of a counter with a bound that stays as it is; or NULL.
static const ir_op *counting_comparison(const ir_op *loop) {
  const ir_block *condition = loop->regions.at[CONDITION], *body = loop->regions.at[BODY];
  const ir_op *compare = condition->last->previous;
  if (!is_hlo(compare, "compare", 2) || compare->results.count != 1 ||
      !ir_is_tensor(ir_operand(compare, 1)->type) || condition->last->operands.count != 1 ||
      ir_operand(condition->last, 0) != ir_result(compare))
    return NULL;
  if (!source_is_choice(ir_op_attr(compare, "comparison_direction"), "LT") ||
      source_is_choice(ir_op_attr(compare, "compare_type"), "UNSIGNED"))
    return NULL;
  for (const ir_op *op = condition->first; op != compare; op = op->next)
    if (!is_hlo(op, "constant", 0)) return NULL;
  const ir_value *counter = ir_operand(compare, 0), *bound = ir_operand(compare, 1);
  bool is_fixed = bound->block != condition || is_passed_on(body, bound->index);
  return is_fixed && counter->block == condition && counts_up(body, counter->index) ? compare
                                                                                    : NULL;
}

static ir_value *counter_at(lowering *l, const sym *count, size_t position) {
  return source_tensor_of_sizes(l, SYMS(count), l->types.at[position]);
}

static kiln_status lower_counted_loop(lowering *l, const ir_op *compare) {
  size_t arg = ir_operand(compare, 0)->index;
  size_t counter = leaf_position(l->op->regions.at[BODY]->args, arg);
  ir_value *holds;
  TRY(inline_condition(l, l->operands, &holds)); // Checks it, and lowers the bound.
  ir_value *start = source_scalar(l, l->operands.at[counter]);
  ir_value *end = source_scalar(l, source_lowered(l, ir_operand(compare, 1)));
  int_span positions = changing_values(l, arg);
  ir_values inits = carry(l, l->operands, positions), next;
  SOURCE_CHECK(l);
  const sym *first = source_exact_integer(l, start), *bound = source_exact_integer(l, end);

  ir_op *loop = scf_for(l->rw, (loop_range){first, bound, sym_int(l->ctx, 1)}, inits);
  rewriter_at_end(l->rw, ir_body(loop));
  ir_values values = with_carried(l, loop_carried(loop), positions);
  values.at[counter] = counter_at(l, sym_of(l->ctx, loop_ivs(loop).at[0]), counter);
  TRY(inline_for_results(l, BODY, values, &next));
  rewriter_set_operands(l->rw, ir_body(loop)->last, carry(l, next, positions));
  rewriter_after(l->rw, loop);
  l->results = with_carried(l, loop->results, positions);
  l->results.at[counter] = counter_at(l, sym_build_max(l->rw, first, bound), counter);
  return KILN_OK;
}

static kiln_status lower_while(lowering *l) {
  SOURCE_REQUIRE(l,
                 l->operands.count == l->types.count &&
                     source_region_types(l, BODY).count == l->types.count,
                 "needs as many operands as results and arguments of its body");
  const ir_op *compare = counting_comparison(l->op);
  return compare ? lower_counted_loop(l, compare) : lower_general_loop(l);
}

// Branches

// In older MHLO each branch has an operand of its own.
static kiln_status inline_branch(lowering *l, size_t branch, ir_values *carried) {
  ir_values written = l->op->operands, args = {0};
  if (written.count == l->op->regions.count + 1)
    args = SPAN_PART(l->operands, leaf_position(written, branch + 1),
                     source_leaf_count(written.at[branch + 1]->type));
  else
    SOURCE_REQUIRE(l, written.count == 1, "needs one operand, or one more for each branch");
  TRY(inline_for_results(l, branch, args, carried));
  *carried = carry(l, *carried, dims_from(l->scratch, 0, carried->count));
  SOURCE_CHECK(l);
  return KILN_OK;
}

// Bisects the branches from `first` to before `end`. `selector` is a condition or an index; one out
// of range takes the last branch.
static kiln_status choose_branch(lowering *l, ir_value *selector, size_t first, size_t end,
                                 ir_values *carried) {
  if (end - first == 1) return inline_branch(l, first, carried);
  size_t middle = (first + end) / 2;
  bool is_condition = ir_holds_bools(selector->type);
  uint64_t known;
  if (arith_constant_bits(selector, &known)) {
    bool is_early = is_condition ? known != 0 : known < middle;
    return choose_branch(l, selector, is_early ? first : middle, is_early ? middle : end, carried);
  }
  ir_value *early = is_condition ? selector
                                 : arith_cmpi(l->rw, CMPI_ULT, selector,
                                              arith_bits(l->rw, selector->type, middle));
  ir_types types = VEC_NEW(l->scratch, ir_types, l->types.count);
  for (size_t i = 0; i < types.count; i++) types.at[i] = carried_type(l, l->types.at[i]);
  ir_op *branch = scf_if(l->rw, early, types);
  for (size_t side = 0; side < 2; side++) {
    rewriter_at_end(l->rw, branch->regions.at[side]);
    TRY(choose_branch(l, selector, side ? middle : first, side ? end : middle, carried));
    scf_yield(l->rw, *carried);
  }
  rewriter_after(l->rw, branch);
  *carried = branch->results;
  return KILN_OK;
}

static kiln_status lower_branches(lowering *l) {
  const ir_type *wanted = ir_type_int(l->ctx, *(const unsigned *)l->row);
  ir_value *selector = hlo_scalar(l, 0);
  SOURCE_REQUIRE(l, selector->type == wanted, "chooses by a tensor<%s>",
                 text_of_type(l->ctx, wanted));
  ir_values carried;
  TRY(choose_branch(l, selector, 0, l->op->regions.count, &carried));
  for (size_t i = 0; i < carried.count; i++)
    l->results.at[i] = from_carried(l, carried.at[i], l->types.at[i]);
  return KILN_OK;
}

// Passing values on

static kiln_status lower_tuple_element(lowering *l) {
  const ir_type *tuple = l->op->operands.count == 1 ? ir_operand(l->op, 0)->type : NULL;
  SOURCE_REQUIRE(l, tuple && tuple->kind == IR_TYPE_TUPLE, "needs one tuple as its operand");
  int_span index = source_ints_of(l, "index", 1, SOURCE_NEEDED);
  SOURCE_REQUIRE(l, index.at[0] >= 0 && index.at[0] < (int64_t)tuple->inputs.count,
                 "asks for element %" PRId64 " of a tuple of %zu", index.at[0],
                 tuple->inputs.count);
  size_t first = 0;
  for (int64_t i = 0; i < index.at[0]; i++) first += source_leaf_count(tuple->inputs.at[i]);
  l->results = SPAN_PART(l->operands, first, source_leaf_count(tuple->inputs.at[index.at[0]]));
  return KILN_OK;
}

static kiln_status lower_barrier(lowering *l) {
  l->results = VEC_COPY(l->scratch, l->operands);
  for (size_t i = 0; i < l->results.count; i++)
    l->results.at[i] = rewriter_build_value(l->rw, IR_UTIL_OPTIMIZATION_BARRIER,
                                            l->results.at[i]->type, VALUES(l->results.at[i]));
  return KILN_OK;
}

static const source_op ops[] = {
    {"stablehlo.while", lower_while, ANY_NUMBER, .results = ANY_NUMBER, .regions = {2, 2}},
    {"stablehlo.if", lower_branches, ONE_OR_MORE, NULL, &(const unsigned){1}, ANY_NUMBER, {2, 2}},
    {"stablehlo.case", lower_branches, ONE_OR_MORE, NULL, &(const unsigned){32}, ANY_NUMBER,
     ONE_OR_MORE},
    {"stablehlo.tuple", hlo_lower_identity, ANY_NUMBER, .results = ANY_NUMBER},
    {"stablehlo.get_tuple_element", lower_tuple_element, ANY_NUMBER, "index",
     .results = ANY_NUMBER},
    {"stablehlo.optimization_barrier", lower_barrier, ANY_NUMBER, .results = ANY_NUMBER},
    {"stablehlo.create_token", hlo_lower_identity, .results = NO_RESULTS},
    {"stablehlo.after_all", hlo_lower_identity, .results = NO_RESULTS},
    {"mhlo.add_dependency", hlo_lower_identity, ANY_NUMBER, .results = ANY_NUMBER},
    {0},
};

const source_family stablehlo_control = {"Control flow and tuples", ops};
