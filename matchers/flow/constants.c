// constants.c: evaluates a term that is made of constants, or of those and sampled variables.
#include "core/ops/arith.h"
#include "matchers/flow/internal.h"

enum { FOLD_DEPTH = 6 };

// What some terms are taken to be.
typedef struct {
  terms variables;
  double number;
} sample;

static bool fold(flow *f, term *t, const sample *at, unsigned depth, uint64_t *bits);

static bool fold_number(flow *f, term *t, const sample *at, unsigned depth, double *out) {
  dtype type = t->value->type->scalar;
  uint64_t bits = 0;
  if (!fold(f, t, at, depth, &bits)) return false;
  *out = dtype_is_float(type) ? scalar_to_float(type, bits) : (double)scalar_to_int(type, bits);
  return true;
}

// Rounds the product by itself, which only a sample can afford.
static bool fold_fused(flow *f, term *t, const sample *at, unsigned depth, uint64_t *bits) {
  double a = 0, b = 0;
  if (!at || !fold_number(f, flow_written_operand(f, t, 0), at, depth, &a) ||
      !fold_number(f, flow_written_operand(f, t, 1), at, depth, &b))
    return false;
  *bits = scalar_from_float(t->value->type->scalar, t->op == IR_ARITH_ADDF ? a + b : a * b);
  return true;
}

static bool fold(flow *f, term *t, const sample *at, unsigned depth, uint64_t *bits) {
  for (size_t i = 0; at && i < at->variables.count; i++) {
    if (at->variables.at[i] != t) continue;
    *bits = scalar_from_float(t->value->type->scalar, at->number);
    return true;
  }
  if (t->kind != TERM_APPLY || !depth)
    return t->kind == TERM_CONSTANT && arith_constant_bits(t->value, bits);
  const ir_op *op = t->value->op;
  if (ir_is(op, IR_MATH_FMA)) return fold_fused(f, t, at, depth - 1, bits);
  uint64_t operands[COUNT_OF(t->operands)] = {0};
  for (size_t i = 0; i < op->operands.count; i++) {
    term *operand = flow_written_operand(f, t, i);
    // The two differ by the float conversions that terms leave out.
    dtype has = operand->value->type->scalar, wanted = ir_operand(op, i)->type->scalar;
    if (!fold(f, operand, at, depth - 1, &operands[i])) return false;
    if (dtype_is_float(wanted))
      operands[i] = scalar_from_float(wanted, scalar_to_float(has, operands[i]));
  }
  return op->def->evaluate(op, operands, bits);
}

bool flow_number(flow *f, term *t, double *out) { return fold_number(f, t, NULL, FOLD_DEPTH, out); }

bool flow_sample(flow *f, term *t, terms variables, double number, double *out) {
  return fold_number(f, t, &(sample){variables, number}, FLOW_SAMPLE_DEPTH, out);
}

bool flow_is_number(flow *f, term *t, double number) {
  double found = 0;
  return flow_number(f, t, &found) && found == number;
}
