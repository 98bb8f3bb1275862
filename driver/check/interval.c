// interval.c: see interval.h. Most functions of floats are monotone on each side of zero, so one
// rule serves them all: evaluate at the corners. An op without a rule is known where its operands
// are, and anything elsewhere.
#include "driver/check/interval.h"

#include "core/ops/arith.h"

#include <float.h>
#include <math.h>

enum { MAX_OPERANDS = 3 };

static const struct {
  double unit, underflow, greatest;
} formats[] = {
    [DTYPE_F16] = {0x1p-11, 0x1p-24, 65504},
    [DTYPE_BF16] = {0x1p-8, 0x1p-133, 0x1.fep127},
    [DTYPE_F32] = {0x1p-24, 0x1p-149, FLT_MAX},
    [DTYPE_F64] = {0x1p-52, 0x1p-1074, DBL_MAX}, // Twice the unit: the ends round as much again.
};

double interval_unit(dtype type) { return formats[type.kind].unit; }
double interval_underflow(dtype type) { return formats[type.kind].underflow; }

const ir_type *interval_type(ir_context *ctx, const ir_type *type) {
  if (!ir_holds_floats(type)) return type;
  return ir_type_with_element(ctx, type, ir_type_float(ctx, DTYPE_F64));
}

bool interval_op_rounds(const ir_op *op) {
  switch (ir_kind(op)) {
  case IR_ARITH_ADDF:
  case IR_ARITH_SUBF:
  case IR_ARITH_MULF:
  case IR_ARITH_DIVF:
  case IR_ARITH_TRUNCF:
  case IR_ARITH_SITOFP:
  case IR_ARITH_UITOFP:
  case IR_MATH_FMA:
  case IR_MATH_SQRT: return true;
  case IR_VECTOR_REDUCTION: return ir_holds_floats(ir_result(op)->type);
  default: return ir_has_trait(op, IR_TRAIT_INEXACT);
  }
}

// Pieces

static ir_value *number(rewriter *rw, double value) {
  return arith_float(rw, ir_type_float(rw->ctx, DTYPE_F64), value);
}

static ir_value *either(rewriter *rw, ir_value *a, ir_value *b) {
  return arith_binary(rw, IR_ARITH_ORI, a, b);
}

static ir_value *both(rewriter *rw, ir_value *a, ir_value *b) {
  return arith_binary(rw, IR_ARITH_ANDI, a, b);
}

static ir_value *truth(rewriter *rw, bool value) {
  return arith_bits(rw, ir_type_int(rw->ctx, 1), value);
}

static ir_value *opposite(rewriter *rw, ir_value *a) {
  return arith_binary(rw, IR_ARITH_XORI, a, truth(rw, true));
}

static bool is_point(interval x) { return x.low == x.high; }

interval interval_point(rewriter *rw, ir_value *scalar) {
  const ir_type *type = interval_type(rw->ctx, scalar->type);
  if (type != scalar->type) scalar = arith_cast(rw, IR_ARITH_EXTF, scalar, type);
  return (interval){scalar, scalar};
}

static interval end_by_end(rewriter *rw, ir_op_kind kind, interval a, interval b) {
  return (interval){arith_binary(rw, kind, a.low, b.low), arith_binary(rw, kind, a.high, b.high)};
}

static interval choose(rewriter *rw, ir_value *condition, interval a, interval b) {
  return (interval){arith_select(rw, condition, a.low, b.low),
                    arith_select(rw, condition, a.high, b.high)};
}

static interval hull(rewriter *rw, interval a, interval b) {
  const ir_type *type = a.low->type;
  if (ir_holds_bools(type)) return (interval){both(rw, a.low, b.low), either(rw, a.high, b.high)};
  bool floats = ir_holds_floats(type);
  return (interval){arith_binary(rw, floats ? IR_ARITH_MINIMUMF : IR_ARITH_MINSI, a.low, b.low),
                    arith_binary(rw, floats ? IR_ARITH_MAXIMUMF : IR_ARITH_MAXSI, a.high, b.high)};
}

static interval anything(rewriter *rw, const ir_type *type) {
  if (ir_holds_floats(type)) return (interval){number(rw, NAN), number(rw, NAN)};
  if (ir_holds_bools(type)) return (interval){truth(rw, false), truth(rw, true)};
  return (interval){arith_bits(rw, type, scalar_extreme(type->scalar, false, false)),
                    arith_bits(rw, type, scalar_extreme(type->scalar, true, false))};
}

static ir_value *holds_one_value(rewriter *rw, interval x) {
  return ir_holds_floats(x.low->type) ? arith_cmpf(rw, CMPF_OEQ, x.low, x.high)
                                      : arith_cmpi(rw, CMPI_EQ, x.low, x.high);
}

interval interval_if_known(rewriter *rw, interval x, const interval *given, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (!is_point(given[i]))
      x = choose(rw, holds_one_value(rw, given[i]), x, anything(rw, x.low->type));
  return x;
}

// Rounding

// It multiplies, so that an infinity stays one.
interval interval_stretch(rewriter *rw, interval x, ir_value *share) {
  ir_value *one = number(rw, 1), *zero = number(rw, 0);
  ir_value *more = arith_binary(rw, IR_ARITH_ADDF, one, share);
  ir_value *less = arith_binary(rw, IR_ARITH_SUBF, one, share);
  interval factors = {arith_select(rw, arith_cmpf(rw, CMPF_OLT, x.low, zero), more, less),
                      arith_select(rw, arith_cmpf(rw, CMPF_OLT, x.high, zero), less, more)};
  return end_by_end(rw, IR_ARITH_MULF, x, factors);
}

interval interval_pad(rewriter *rw, interval x, ir_value *margin) {
  return (interval){arith_binary(rw, IR_ARITH_SUBF, x.low, margin),
                    arith_binary(rw, IR_ARITH_ADDF, x.high, margin)};
}

// In units, with room to spare: a function of `f32` is within 4 ULP, and a division may become a
// reciprocal and a product.
static double roundings_of(const ir_op *op) {
  if (ir_has_trait(op, IR_TRAIT_INEXACT) && ir_result(op)->type->scalar.width >= 32) return 10;
  return ir_is(op, IR_ARITH_DIVF) ? 4 : 2;
}

static ir_value *overflow(rewriter *rw, ir_value *end, cmpf_predicate beyond, double limit) {
  return arith_select(rw, arith_cmpf(rw, beyond, end, number(rw, limit)),
                      number(rw, copysign(INFINITY, limit)), end);
}

interval interval_round(rewriter *rw, interval x, const ir_op *op, double unit) {
  dtype type = ir_result(op)->type->scalar;
  x = interval_stretch(rw, x, number(rw, roundings_of(op) * unit));
  if (!ir_is(op, IR_ARITH_ADDF) && !ir_is(op, IR_ARITH_SUBF))
    x = interval_pad(rw, x, number(rw, roundings_of(op) * interval_underflow(type)));
  double greatest = formats[type.kind].greatest;
  return (interval){overflow(rw, x.low, CMPF_OLT, -greatest),
                    overflow(rw, x.high, CMPF_OGT, greatest)};
}

// Functions of floats

typedef struct {
  rewriter *rw;
  ir_op_kind kind;
  const interval *operands;
  size_t count;
  bool turns_at_zero; // In its first operand.
  ir_value *chosen[MAX_OPERANDS];
} corner_search;

static ir_value *nearest_to_zero(rewriter *rw, interval x) {
  ir_value *at_least = arith_binary(rw, IR_ARITH_MAXIMUMF, x.low, number(rw, 0));
  return arith_binary(rw, IR_ARITH_MINIMUMF, at_least, x.high);
}

// The hull of the function's values at each choice of ends for the operands from `next` on.
static interval search_corners(corner_search *s, size_t next) {
  rewriter *rw = s->rw;
  if (next == s->count) {
    ir_value *value =
        rewriter_build_value(rw, s->kind, s->chosen[0]->type, (ir_values){s->chosen, s->count});
    return (interval){value, value};
  }
  interval x = s->operands[next];
  s->chosen[next] = x.low;
  interval found = search_corners(s, next + 1);
  if (is_point(x)) return found;
  s->chosen[next] = x.high;
  found = hull(rw, found, search_corners(s, next + 1));
  if (next || !s->turns_at_zero) return found;
  s->chosen[next] = nearest_to_zero(rw, x);
  return hull(rw, found, search_corners(s, next + 1));
}

static interval at_corners(rewriter *rw, ir_op_kind kind, const interval *operands, size_t count) {
  bool turns = kind == IR_MATH_ABSF || kind == IR_MATH_COSH || kind == IR_MATH_POWF ||
               kind == IR_MATH_FPOWI || kind == IR_MATH_COPYSIGN;
  return search_corners(&(corner_search){rw, kind, operands, count, turns}, 0);
}

static interval add(rewriter *rw, interval a, interval b) {
  return end_by_end(rw, IR_ARITH_ADDF, a, b);
}

static interval multiply(rewriter *rw, interval a, interval b) {
  if (is_point(a) || a.low != b.low || a.high != b.high)
    return at_corners(rw, IR_ARITH_MULF, (interval[]){a, b}, 2);
  interval magnitude = at_corners(rw, IR_MATH_ABSF, &a, 1);
  return end_by_end(rw, IR_ARITH_MULF, magnitude, magnitude);
}

// `x`, but anything where `condition` holds.
static interval except_if(rewriter *rw, ir_value *condition, interval x) {
  return choose(rw, condition, anything(rw, x.low->type), x);
}

static ir_value *spans_zero(rewriter *rw, interval x) {
  return both(rw, arith_cmpf(rw, CMPF_OLT, x.low, number(rw, 0)),
              arith_cmpf(rw, CMPF_OGE, x.high, number(rw, 0)));
}

static interval divide(rewriter *rw, const interval *x) {
  interval quotient = at_corners(rw, IR_ARITH_DIVF, x, 2);
  return is_point(x[1]) ? quotient : except_if(rw, spans_zero(rw, x[1]), quotient);
}

// An infinite end where the base spans zero is a pole, whose other side no corner shows.
static interval power(rewriter *rw, ir_op_kind kind, const interval *x) {
  interval y = at_corners(rw, kind, x, 2);
  ir_value *is_unbounded = arith_cmpf(rw, CMPF_OEQ, y.high, number(rw, INFINITY));
  return except_if(rw, both(rw, spans_zero(rw, x[0]), is_unbounded), y);
}

// A sine or cosine leaves its chord by at most an eighth of the width's square.
static interval wave(rewriter *rw, ir_op_kind kind, interval x) {
  ir_value *width = arith_binary(rw, IR_ARITH_SUBF, x.high, x.low);
  ir_value *square = arith_binary(rw, IR_ARITH_MULF, width, width);
  return interval_pad(rw, at_corners(rw, kind, &x, 1),
                      arith_binary(rw, IR_ARITH_DIVF, square, number(rw, 8)));
}

// These three jump, and are monotone in each operand between the jumps.

static interval tangent(rewriter *rw, interval x) {
  ir_value *width = arith_binary(rw, IR_ARITH_SUBF, x.high, x.low);
  interval y = {arith_unary(rw, IR_MATH_TAN, x.low), arith_unary(rw, IR_MATH_TAN, x.high)};
  return except_if(rw,
                   either(rw, arith_cmpf(rw, CMPF_UGT, width, number(rw, 1)),
                          arith_cmpf(rw, CMPF_UGT, y.low, y.high)),
                   y);
}

static interval angle(rewriter *rw, const interval *x) {
  ir_value *crosses_cut =
      both(rw, spans_zero(rw, x[0]), arith_cmpf(rw, CMPF_OLE, x[1].low, number(rw, 0)));
  return except_if(rw, crosses_cut, at_corners(rw, IR_MATH_ATAN2, x, 2));
}

static interval float_remainder(rewriter *rw, const interval *x) {
  interval quotient = divide(rw, x), times = at_corners(rw, IR_MATH_TRUNC, &quotient, 1);
  return interval_if_known(rw, at_corners(rw, IR_ARITH_REMF, x, 2), &times, 1);
}

static interval float_function(rewriter *rw, const ir_op *op, const interval *x) {
  switch (ir_kind(op)) {
  case IR_ARITH_EXTF:
  case IR_ARITH_TRUNCF: return x[0];
  case IR_ARITH_ADDF: return add(rw, x[0], x[1]);
  case IR_ARITH_SUBF: return end_by_end(rw, IR_ARITH_SUBF, x[0], (interval){x[1].high, x[1].low});
  case IR_ARITH_MULF: return multiply(rw, x[0], x[1]);
  case IR_MATH_FMA: return add(rw, multiply(rw, x[0], x[1]), x[2]);
  case IR_ARITH_DIVF: return divide(rw, x);
  // An end that is NaN must not be passed over.
  case IR_ARITH_MAXIMUMF:
  case IR_ARITH_MAXNUMF: return end_by_end(rw, IR_ARITH_MAXIMUMF, x[0], x[1]);
  case IR_ARITH_MINIMUMF:
  case IR_ARITH_MINNUMF: return end_by_end(rw, IR_ARITH_MINIMUMF, x[0], x[1]);
  case IR_MATH_SIN:
  case IR_MATH_COS: return wave(rw, ir_kind(op), x[0]);
  case IR_MATH_TAN: return tangent(rw, x[0]);
  case IR_MATH_ATAN2: return angle(rw, x);
  case IR_ARITH_REMF: return float_remainder(rw, x);
  case IR_MATH_POWF: return power(rw, IR_MATH_POWF, x);
  case IR_MATH_FPOWI: return interval_if_known(rw, power(rw, IR_MATH_FPOWI, x), x + 1, 1);
  default: return at_corners(rw, ir_kind(op), x, op->operands.count);
  }
}

// Decisions

static ir_value *is_anything(rewriter *rw, interval x) {
  return arith_cmpf(rw, CMPF_UNO, x.low, x.high);
}

// Whether comparing the op's operands can have one of these outcomes.
static ir_value *may_compare(rewriter *rw, const ir_op *op, const interval *x, unsigned outcomes) {
  if (ir_operand(op, 0) == ir_operand(op, 1)) outcomes &= OUTCOME_EQUAL;
  ir_value *may = either(rw, is_anything(rw, x[0]), is_anything(rw, x[1]));
  if (outcomes & OUTCOME_LESS) may = either(rw, may, arith_cmpf(rw, CMPF_OLT, x[0].low, x[1].high));
  if (outcomes & OUTCOME_GREATER)
    may = either(rw, may, arith_cmpf(rw, CMPF_OGT, x[0].high, x[1].low));
  if (!(outcomes & OUTCOME_EQUAL)) return may;
  return either(rw, may,
                both(rw, arith_cmpf(rw, CMPF_OLE, x[0].low, x[1].high),
                     arith_cmpf(rw, CMPF_OGE, x[0].high, x[1].low)));
}

static interval compare_floats(rewriter *rw, const ir_op *op, const interval *x) {
  unsigned outcomes = arith_cmpf_outcomes(op);
  return (interval){opposite(rw, may_compare(rw, op, x, ~outcomes)),
                    may_compare(rw, op, x, outcomes)};
}

static interval select_either(rewriter *rw, const interval *x) {
  if (is_point(x[0])) return choose(rw, x[0].low, x[1], x[2]);
  return choose(rw, x[0].low, x[1], choose(rw, x[0].high, hull(rw, x[1], x[2]), x[2]));
}

// An integer that a float is converted to or classified by is known if both ends give the same.
static interval float_to_integer(rewriter *rw, const ir_op *op, interval x) {
  const ir_type *type = ir_result(op)->type;
  interval ends = {rewriter_build_value(rw, ir_kind(op), type, VALUES(x.low)),
                   rewriter_build_value(rw, ir_kind(op), type, VALUES(x.high))};
  ir_value *known = both(rw, holds_one_value(rw, ends), opposite(rw, is_anything(rw, x)));
  return choose(rw, known, ends, anything(rw, type));
}

interval interval_of_result(rewriter *rw, ir_value *result, const interval *operands) {
  const ir_op *op = result->op;
  switch (ir_kind(op)) {
  case IR_ARITH_SELECT: return select_either(rw, operands);
  case IR_ARITH_CMPF: return compare_floats(rw, op, operands);
  case IR_ARITH_FPTOSI:
  case IR_ARITH_FPTOUI:
  case IR_MATH_ISNAN:
  case IR_MATH_ISINF:
  case IR_MATH_ISFINITE: return float_to_integer(rw, op, operands[0]);
  case IR_ARITH_ANDI:
  case IR_ARITH_ORI:
    if (ir_holds_bools(result->type)) return end_by_end(rw, ir_kind(op), operands[0], operands[1]);
    break;
  case IR_OTHER: // Nothing says where it turns.
  case IR_ARITH_BITCAST: break;
  default:
    if (ir_holds_floats(result->type) && ir_holds_floats(ir_operand(op, 0)->type))
      return float_function(rw, op, operands);
  }
  return interval_if_known(rw, interval_point(rw, result), operands, op->operands.count);
}
