// scalar.c: constants, poison, affine ops, and the elementwise ops on values of every shape.
// What an elementwise op computes is in its table entry; this file adds how undefinedness spreads.
#include "core/eval/machine.h"

#include "core/ops/elementwise.h"

enum { MAX_OPERANDS = 3, MAX_RESULTS = 2 };

static bool is_defined_as(eval_scalar x, uint64_t bits) { return !x.undefined && x.bits == bits; }

// For operands of which some are undefined: the origin of the result, or 0 if it does not depend on
// them. Vector code relies on these three ops to keep its spare lanes from mattering.
static eval_origin spread(const ir_op *op, const eval_scalar *in, eval_origin any) {
  switch (ir_kind(op)) {
  case IR_ARITH_SELECT: return in[0].undefined ? in[0].undefined : in[in[0].bits ? 1 : 2].undefined;
  case IR_ARITH_ANDI: return is_defined_as(in[0], 0) || is_defined_as(in[1], 0) ? 0 : any;
  case IR_ARITH_ORI: {
    uint64_t ones = dtype_mask(elementwise_operand_type(op));
    return is_defined_as(in[0], ones) || is_defined_as(in[1], ones) ? 0 : any;
  }
  default: return any;
  }
}

eval_scalar eval_combine(const ir_op *op, eval_scalar a, eval_scalar b) {
  eval_scalar result = {
      .undefined =
          spread(op, (eval_scalar[MAX_OPERANDS]){a, b}, a.undefined ? a.undefined : b.undefined),
  };
  op->def->evaluate(op, (uint64_t[]){a.bits, b.bits}, &result.bits);
  return result;
}

static inline kiln_status compute(const eval_step *step, const eval_scalar *in, eval_scalar *out) {
  const ir_op *op = step->op;
  uint64_t operands[MAX_OPERANDS], results[MAX_RESULTS] = {0};
  eval_origin undefined = 0;
  for (size_t i = 0; i < step->operands.count; i++) {
    operands[i] = in[i].bits;
    if (in[i].undefined) undefined = in[i].undefined;
  }
  if (undefined) {
    if (ir_has_trait(op, IR_TRAIT_MAY_TRAP) && in[1].undefined)
      return eval_report_undefined(step, in[1].undefined, "the divisor");
    undefined = spread(op, in, undefined);
  }
  if (!op->def->evaluate(op, operands, results))
    return eval_error(step, "division by zero in '%s'", op->def->name);
  for (size_t i = 0; i < MAX_RESULTS; i++) out[i] = (eval_scalar){results[i], undefined};
  return KILN_OK;
}

static kiln_status compute_lanes(const eval_step *step) {
  // Only the first operand can be a scalar among arrays: the condition of a select.
  const eval_array *last = eval_operand(step, step->operands.count - 1);
  for (size_t i = 0; i < step->operands.count; i++)
    if (eval_operand(step, i))
      TRY(eval_check_same_shape(step, eval_shape(eval_operand(step, i)), eval_shape(last)));
  for (size_t i = 0; i < step->results.count; i++) {
    const eval_value *result = step->results.at[i];
    TRY(eval_allocate(step, result->type->scalar, eval_shape(last), 0, result->array));
  }
  eval_scalar in[MAX_OPERANDS] = {0}, out[MAX_RESULTS] = {0};
  for (int64_t lane = 0; lane < last->storage->count; lane++) {
    for (size_t i = 0; i < step->operands.count; i++) {
      const eval_value *operand = step->operands.at[i];
      in[i] = operand->array ? eval_load(step, operand->array->storage, lane) : operand->scalar;
    }
    TRY(compute(step, in, out));
    for (size_t i = 0; i < step->results.count; i++)
      eval_store(step, step->results.at[i]->array->storage, lane, out[i]);
  }
  return KILN_OK;
}

kiln_status eval_elementwise(eval_step *step) {
  assert(step->operands.count <= MAX_OPERANDS && step->results.count <= MAX_RESULTS);
  if (step->touches_arrays) return compute_lanes(step);
  eval_scalar in[MAX_OPERANDS] = {0}, out[MAX_RESULTS] = {0};
  for (size_t i = 0; i < step->operands.count; i++) in[i] = step->operands.at[i]->scalar;
  TRY(compute(step, in, out));
  for (size_t i = 0; i < step->results.count; i++) step->results.at[i]->scalar = out[i];
  return KILN_OK;
}

static kiln_status run_constant(eval_step *step) {
  eval_value *result = eval_result(step);
  if (result->array) return eval_dense(step, step->attr, result->array);
  result->scalar.bits = step->attr->bits;
  return KILN_OK;
}

static kiln_status run_poison(eval_step *step) {
  eval_value *result = eval_result(step);
  result->scalar.undefined = step->number;
  if (!result->array) return KILN_OK;
  return eval_allocate(step, result->type->scalar, result->type->shape, step->number,
                       result->array);
}

// `affine.apply` has one expression, so it is a minimum too.
static kiln_status run_affine(eval_step *step) {
  const ir_map *map = step->attr->map;
  if (!step->plan)
    step->plan = ARENA_ARRAY(&step->machine->memory, int64_t, step->operands.count + 1);
  int64_t *inputs = step->plan, best = 0;
  eval_origin undefined = 0;
  for (size_t i = 0; i < step->operands.count; i++) {
    eval_scalar operand = step->operands.at[i]->scalar;
    inputs[i] = (int64_t)operand.bits;
    if (operand.undefined) undefined = operand.undefined;
  }
  for (size_t i = 0; i < map->results.count; i++) {
    int64_t value = 0;
    if (!affine_evaluate(map->results.at[i], inputs, inputs + map->dims, &value))
      return undefined ? eval_report_undefined(step, undefined, "the divisor")
                       : eval_error(step, "division by zero or a negative number in '%s'",
                                    step->op->def->name);
    if (i == 0 || (ir_is(step->op, IR_AFFINE_MAX) ? value > best : value < best)) best = value;
  }
  eval_result(step)->scalar = (eval_scalar){(uint64_t)best, undefined};
  return KILN_OK;
}

const eval_rule eval_scalar_rules[IR_KIND_COUNT] = {
    [IR_ARITH_CONSTANT] = {run_constant, "value"}, [IR_UB_POISON] = {run_poison},
    [IR_AFFINE_APPLY] = {run_affine, "map"},       [IR_AFFINE_MIN] = {run_affine, "map"},
    [IR_AFFINE_MAX] = {run_affine, "map"},
};
