// arithmetic.c: the elementwise ops that compute, compare and select. Where the specification
// leaves an integer case open, the result is XLA's, and is spelled out so that it holds on any
// target.
#include "core/import/builders/sort.h"
#include "core/import/stablehlo/hlo.h"

static ir_value *zero(lowering *l, ir_values args) {
  return arith_bits(l->rw, args.at[0]->type, 0);
}

static ir_value *sign(lowering *l, ir_values args) {
  if (ir_holds_floats(args.at[0]->type))
    return hlo_formula(l, "abs(x) > 0 ? copysign(1, x) : x", args);
  return hlo_formula(l, source_unsigned(l, 0) ? "min(x, 1)" : "min(max(x, -1), 1)", args);
}

static ir_value *logistic(lowering *l, ir_values args) {
  ir_value *x = hlo_widened(l->rw, args.at[0]);
  return arith_convert(l->rw, FORMULA(l->rw, "sigmoid(x)", x), args.at[0]->type, false);
}

// 1 in place of a divisor of 0, and of the -1 whose quotient overflows. NULL if it can be neither.
static ir_value *safe_divisor(lowering *l, ir_value *x, ir_value *y) {
  int64_t known;
  if (arith_constant_int(y, &known) && known != 0 && known != -1) return NULL;
  if (source_unsigned(l, 0)) return FORMULA(l->rw, "y == 0 ? 1 : y", y);
  ir_value *least = arith_bits(l->rw, x->type, scalar_extreme(x->type->scalar, false, false));
  return FORMULA(l->rw, "y == 0 | x == least & y == -1 ? 1 : y", x, y, least);
}

static ir_value *quotient(lowering *l, ir_values args) {
  ir_value *x = args.at[0], *y = args.at[1], *safe = safe_divisor(l, x, y);
  return hlo_formula(l, safe ? "y == 0 ? -1 : x / z" : "x / y", VALUES(x, y, safe));
}

static ir_value *modulus(lowering *l, ir_values args) {
  ir_value *x = args.at[0], *y = args.at[1], *safe = safe_divisor(l, x, y);
  return hlo_formula(l, safe ? "y == 0 ? x : x % z" : "x % y", VALUES(x, y, safe));
}

static ir_value *high_product(lowering *l, ir_values args) {
  ir_op_kind kind = source_unsigned(l, 0) ? IR_ARITH_MULUI_EXTENDED : IR_ARITH_MULSI_EXTENDED;
  const ir_type *type = args.at[0]->type;
  ir_op_state product = {kind, .operands = args, .types = TYPES(type, type)};
  return rewriter_build(l->rw, &product)->results.at[1];
}

// An amount of the width or more shifts every bit out.
static ir_value *shift(rewriter *rw, ir_op_kind kind, ir_value *x, ir_value *amount) {
  uint64_t known, width = x->type->scalar.width;
  if (arith_constant_bits(amount, &known) && known < width)
    return arith_binary(rw, kind, x, amount);
  ir_value *most = arith_bits(rw, x->type, width - 1);
  if (kind == IR_ARITH_SHRSI)
    return arith_binary(rw, kind, x, arith_binary(rw, IR_ARITH_MINUI, amount, most));
  ir_value *fits = arith_cmpi(rw, CMPI_ULE, amount, most),
           *shifted = arith_binary(rw, kind, x, amount);
  return FORMULA(rw, "fits ? shifted : 0", fits, shifted);
}

static ir_value *shift_left(lowering *l, ir_values args) {
  return shift(l->rw, IR_ARITH_SHLI, args.at[0], args.at[1]);
}

static ir_value *shift_in_zeros(lowering *l, ir_values args) {
  return shift(l->rw, IR_ARITH_SHRUI, args.at[0], args.at[1]);
}

static ir_value *shift_in_signs(lowering *l, ir_values args) {
  return shift(l->rw, IR_ARITH_SHRSI, args.at[0], args.at[1]);
}

static ir_value *compare(lowering *l, ir_values args) {
  static const char *const tests[] = {"x == y", "x != y", "x >= y", "x > y", "x <= y", "x < y"};
  enum { AS_TYPED, AS_FLOAT, AS_TOTAL_ORDER, AS_SIGNED, AS_UNSIGNED };
  int64_t direction = source_choice(l, "comparison_direction", "EQ NE GE GT LE LT", SOURCE_NEEDED);
  int64_t as =
      source_choice(l, "compare_type", "NOTYPE FLOAT TOTALORDER SIGNED UNSIGNED", AS_TYPED);
  ir_value *x = args.at[0], *y = args.at[1];
  if (ir_holds_floats(x->type) && as == AS_TOTAL_ORDER) {
    x = total_order_key(l->rw, x);
    y = total_order_key(l->rw, y);
  }
  bool is_unsigned = source_unsigned(l, 0) || as == AS_UNSIGNED;
  return formula_build(l->rw, formula_unsigned_if(is_unsigned, FORMULA_OF(tests[direction], x, y)));
}

// The neighbours of a float are those of its bits, but for a zero's.
static ir_value *next_after(lowering *l, ir_values args) {
  rewriter *rw = l->rw;
  ir_value *x = args.at[0], *y = args.at[1], *bits = hlo_bits(rw, x),
           *tiniest = arith_bits(rw, x->type, 1);
  ir_value *next =
      hlo_from_bits(rw, FORMULA(rw, "bits + ((x < y) == (x > 0) ? 1 : -1)", bits, x, y), x->type);
  return FORMULA(rw, "x != x | y != y ? nan : x == y ? y : x == 0 ? copysign(tiniest, y) : next", x,
                 y, tiniest, next);
}

// `math.ipowi` would take a large exponent for a negative one, so it gets half of it.
#define UNSIGNED_POWER "square(pow(x, y >> 1)) * ((y & 1) == 1 ? x : 1)"
#define BITWISE(kind) {IR_OTHER, (kind), (kind), (kind)}
#define COMPARISON "comparison_direction compare_type"

static const source_op ops[] = {
    BINARY_ROWS("stablehlo.", "add", {IR_ARITH_ADDF, IR_ARITH_ADDI, IR_ARITH_ADDI, IR_ARITH_ORI}),
    BINARY_ROWS("stablehlo.", "subtract", {IR_ARITH_SUBF, IR_ARITH_SUBI, IR_ARITH_SUBI}),
    BINARY_ROWS("stablehlo.", "multiply",
                {IR_ARITH_MULF, IR_ARITH_MULI, IR_ARITH_MULI, IR_ARITH_ANDI}),
    BINARY_ROWS("stablehlo.", "divide", {IR_ARITH_DIVF}, ON_INTEGERS, quotient),
    BINARY_ROWS("stablehlo.", "remainder", {IR_ARITH_REMF}, ON_INTEGERS, modulus),
    BINARY_ROWS("stablehlo.", "power", {IR_MATH_POWF, IR_MATH_IPOWI}, ON_UNSIGNED,
                .formula = UNSIGNED_POWER),
    BINARY_ROWS("stablehlo.", "maximum",
                {IR_ARITH_MAXIMUMF, IR_ARITH_MAXSI, IR_ARITH_MAXUI, IR_ARITH_ORI}),
    BINARY_ROWS("stablehlo.", "minimum",
                {IR_ARITH_MINIMUMF, IR_ARITH_MINSI, IR_ARITH_MINUI, IR_ARITH_ANDI}),
    BINARY_ROWS("stablehlo.", "atan2", {IR_MATH_ATAN2}),
    BINARY_ROWS("stablehlo.", "and", BITWISE(IR_ARITH_ANDI)),
    BINARY_ROWS("stablehlo.", "or", BITWISE(IR_ARITH_ORI)),
    BINARY_ROWS("stablehlo.", "xor", BITWISE(IR_ARITH_XORI)),
    BINARY_ROWS("stablehlo.", "shift_left", .on = ON_INTEGERS, shift_left),
    BINARY_ROWS("stablehlo.", "shift_right_logical", .on = ON_INTEGERS, shift_in_zeros),
    BINARY_ROWS("stablehlo.", "shift_right_arithmetic", .on = ON_INTEGERS, shift_in_signs),
    BINARY_ROWS("chlo.", "next_after", .on = ON_FLOATS, next_after),
    ELEMENTWISE_ROW("chlo.mulhi", 2, NULL, .on = ON_INTEGERS, high_product),
    ELEMENTWISE_ROW("stablehlo.compare", 2, COMPARISON, .on = ON_ANY, compare),
    {"chlo.broadcast_compare",
     hlo_lower_broadcasting,
     {2, 2},
     "broadcast_dimensions " COMPARISON,
     &(const element_op){.on = ON_ANY, compare}},
    ELEMENTWISE_ROW("stablehlo.select", 3, NULL, .on = ON_ANY, .formula = "x ? y : z",
                    .may_be_scalar = 1, .selects = true),
    {"chlo.broadcast_select",
     hlo_lower_broadcasting,
     {3, 3},
     NULL,
     &(const element_op){.on = ON_ANY, .formula = "x ? y : z", .selects = true}},
    ELEMENTWISE_ROW("stablehlo.clamp", 3, NULL, .on = ON_ANY, .formula = "min(max(y, x), z)",
                    .may_be_scalar = 1 | 4),

    UNARY_ROW("stablehlo.abs", {IR_MATH_ABSF, IR_MATH_ABSI}, ON_UNSIGNED, .formula = "x"),
    UNARY_ROW("stablehlo.negate", {IR_ARITH_NEGF}, ON_INTEGERS, .formula = "-x"),
    UNARY_ROW("stablehlo.sign", .on = ON_NUMBERS, sign),
    UNARY_ROW("stablehlo.not", .on = ON_INTEGERS | ON_BOOLS, .formula = "!x"),
    UNARY_ROW("stablehlo.popcnt", {IR_OTHER, IR_MATH_CTPOP, IR_MATH_CTPOP}),
    UNARY_ROW("stablehlo.count_leading_zeros", {IR_OTHER, IR_MATH_CTLZ, IR_MATH_CTLZ}),
    UNARY_ROW("chlo.square", .on = ON_NUMBERS, .formula = "x * x"),
    UNARY_ROW("stablehlo.real", .on = ON_FLOATS, .formula = "x"),
    UNARY_ROW("stablehlo.imag", .on = ON_FLOATS, zero),
    UNARY_ROW("chlo.conj", .on = ON_FLOATS, .formula = "x"),
    UNARY_ROW("stablehlo.is_finite", .on = ON_FLOATS, .formula = "abs(x) < inf"),
    UNARY_ROW("chlo.is_inf", .on = ON_FLOATS, .formula = "abs(x) == inf"),
    UNARY_ROW("chlo.is_pos_inf", .on = ON_FLOATS, .formula = "x == inf"),
    UNARY_ROW("chlo.is_neg_inf", .on = ON_FLOATS, .formula = "x == -inf"),

    UNARY_ROW("stablehlo.ceil", {IR_MATH_CEIL}),
    UNARY_ROW("stablehlo.floor", {IR_MATH_FLOOR}),
    UNARY_ROW("stablehlo.round_nearest_afz", {IR_MATH_ROUND}),
    UNARY_ROW("stablehlo.round_nearest_even", {IR_MATH_ROUNDEVEN}),
    UNARY_ROW("stablehlo.sqrt", {IR_MATH_SQRT}),
    UNARY_ROW("stablehlo.rsqrt", {IR_MATH_RSQRT}),
    UNARY_ROW("stablehlo.cbrt", {IR_MATH_CBRT}),
    UNARY_ROW("stablehlo.exponential", {IR_MATH_EXP}),
    UNARY_ROW("stablehlo.exponential_minus_one", {IR_MATH_EXPM1}),
    UNARY_ROW("stablehlo.log", {IR_MATH_LOG}),
    UNARY_ROW("stablehlo.log_plus_one", {IR_MATH_LOG1P}),
    UNARY_ROW("stablehlo.logistic", .on = ON_FLOATS, logistic),
    UNARY_ROW("stablehlo.sine", {IR_MATH_SIN}),
    UNARY_ROW("stablehlo.cosine", {IR_MATH_COS}),
    UNARY_ROW("stablehlo.tan", {IR_MATH_TAN}),
    UNARY_ROW("stablehlo.tanh", {IR_MATH_TANH}),
    UNARY_ROW("chlo.tan", {IR_MATH_TAN}),
    UNARY_ROW("chlo.asin", {IR_MATH_ASIN}),
    UNARY_ROW("chlo.acos", {IR_MATH_ACOS}),
    UNARY_ROW("chlo.atan", {IR_MATH_ATAN}),
    UNARY_ROW("chlo.sinh", {IR_MATH_SINH}),
    UNARY_ROW("chlo.cosh", {IR_MATH_COSH}),
    UNARY_ROW("chlo.asinh", {IR_MATH_ASINH}),
    UNARY_ROW("chlo.acosh", {IR_MATH_ACOSH}),
    UNARY_ROW("chlo.atanh", {IR_MATH_ATANH}),
    UNARY_ROW("chlo.erf", {IR_MATH_ERF}),
    UNARY_ROW("chlo.erfc", {IR_MATH_ERFC}),
    {0},
};

const source_family stablehlo_arithmetic = {"Arithmetic", ops};
