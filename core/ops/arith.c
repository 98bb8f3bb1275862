// arith.c: the arith dialect's table, and what each op computes on bit patterns.
// Where MLIR leaves a result undefined, these functions fix the one value that every target gives;
// docs/numbers.md lists them.
#include "core/ops/arith.h"

#include "core/ops/elementwise.h"
#include "core/text/text.h"

#include <math.h>

// Integers

static uint64_t compute_int(ir_op_kind kind, dtype type, uint64_t a, uint64_t b) {
  // Flipping the sign bit turns signed order into unsigned order.
  uint64_t sign = elementwise_sign_bit(type);
  switch (kind) {
  case IR_ARITH_ADDI: return a + b;
  case IR_ARITH_SUBI: return a - b;
  case IR_ARITH_MULI: return a * b;
  case IR_ARITH_ANDI: return a & b;
  case IR_ARITH_ORI: return a | b;
  case IR_ARITH_XORI: return a ^ b;
  case IR_ARITH_SHLI: return b < type.width ? a << b : 0;
  case IR_ARITH_SHRUI: return b < type.width ? a >> b : 0;
  case IR_ARITH_SHRSI: return (uint64_t)(scalar_to_int(type, a) >> (b < 63 ? b : 63));
  case IR_ARITH_MAXSI: return (a ^ sign) > (b ^ sign) ? a : b;
  case IR_ARITH_MINSI: return (a ^ sign) < (b ^ sign) ? a : b;
  case IR_ARITH_MAXUI: return a > b ? a : b;
  default: assert(kind == IR_ARITH_MINUI); return a < b ? a : b;
  }
}

static bool evaluate_int(const ir_op *op, const uint64_t *in, uint64_t *out) {
  dtype type = elementwise_operand_type(op);
  *out = compute_int(ir_kind(op), type, in[0], in[1]) & dtype_mask(type);
  return true;
}

static bool evaluate_unsigned_division(const ir_op *op, const uint64_t *in, uint64_t *out) {
  if (in[1] == 0) return false;
  uint64_t quotient = in[0] / in[1], remainder = in[0] % in[1];
  if (ir_is(op, IR_ARITH_CEILDIVUI) && remainder) quotient++;
  *out = ir_is(op, IR_ARITH_REMUI) ? remainder : quotient;
  return true;
}

static bool evaluate_signed_division(const ir_op *op, const uint64_t *in, uint64_t *out) {
  dtype type = elementwise_operand_type(op);
  int64_t a = scalar_to_int(type, in[0]), b = scalar_to_int(type, in[1]);
  if (b == 0) return false;
  int64_t quotient = b == -1 ? wrap_mul(a, -1) : a / b, remainder = b == -1 ? 0 : a % b;
  bool positive = (a < 0) == (b < 0);
  if (ir_is(op, IR_ARITH_CEILDIVSI) && remainder && positive) quotient++;
  if (ir_is(op, IR_ARITH_FLOORDIVSI) && remainder && !positive) quotient--;
  *out = scalar_from_int(type, ir_is(op, IR_ARITH_REMSI) ? remainder : quotient);
  return true;
}

static bool evaluate_extended(const ir_op *op, const uint64_t *in, uint64_t *out) {
  dtype type = elementwise_operand_type(op);
  __uint128_t a = in[0], b = in[1];
  if (ir_is(op, IR_ARITH_MULSI_EXTENDED)) {
    a = (__uint128_t)scalar_to_int(type, in[0]);
    b = (__uint128_t)scalar_to_int(type, in[1]);
  }
  __uint128_t whole = ir_is(op, IR_ARITH_ADDUI_EXTENDED) ? a + b : a * b;
  out[0] = (uint64_t)whole & dtype_mask(type);
  out[1] = (uint64_t)(whole >> type.width) & dtype_mask(type);
  return true;
}

// Floats

static double compute_float(ir_op_kind kind, double a, double b) {
  switch (kind) {
  case IR_ARITH_ADDF: return a + b;
  case IR_ARITH_SUBF: return a - b;
  case IR_ARITH_MULF: return a * b;
  case IR_ARITH_DIVF: return a / b;
  case IR_ARITH_REMF: return fmod(a, b);
  case IR_ARITH_MAXIMUMF: return elementwise_maximum(a, b);
  case IR_ARITH_MINIMUMF: return elementwise_minimum(a, b);
  case IR_ARITH_MAXNUMF: return elementwise_maximum(isnan(a) ? b : a, isnan(b) ? a : b);
  default:
    assert(kind == IR_ARITH_MINNUMF);
    return elementwise_minimum(isnan(a) ? b : a, isnan(b) ? a : b);
  }
}

static bool evaluate_float(const ir_op *op, const uint64_t *in, uint64_t *out) {
  dtype type = elementwise_operand_type(op);
  double a = elementwise_widen(type, in[0]), b = elementwise_widen(type, in[1]);
  *out = elementwise_round(type, compute_float(ir_kind(op), a, b));
  return true;
}

static bool evaluate_negf(const ir_op *op, const uint64_t *in, uint64_t *out) {
  *out = in[0] ^ elementwise_sign_bit(elementwise_operand_type(op));
  return true;
}

// Comparisons. A predicate is the set of outcomes for which it holds.

enum {
  LESS = OUTCOME_LESS,
  EQUAL = OUTCOME_EQUAL,
  GREATER = OUTCOME_GREATER,
  UNORDERED = OUTCOME_UNORDERED,
  SIGNED = 2 * UNORDERED
};

static const char *const cmpi_names[] = {"eq",  "ne",  "slt", "sle", "sgt", "sge",
                                         "ult", "ule", "ugt", "uge", NULL};
static const unsigned cmpi_outcomes[] = {
    [CMPI_EQ] = EQUAL,
    [CMPI_NE] = LESS | GREATER,
    [CMPI_SLT] = SIGNED | LESS,
    [CMPI_SLE] = SIGNED | LESS | EQUAL,
    [CMPI_SGT] = SIGNED | GREATER,
    [CMPI_SGE] = SIGNED | GREATER | EQUAL,
    [CMPI_ULT] = LESS,
    [CMPI_ULE] = LESS | EQUAL,
    [CMPI_UGT] = GREATER,
    [CMPI_UGE] = GREATER | EQUAL,
};

static const char *const cmpf_names[] = {"false", "oeq", "ogt", "oge",  "olt", "ole",
                                         "one",   "ord", "ueq", "ugt",  "uge", "ult",
                                         "ule",   "une", "uno", "true", NULL};
static const unsigned cmpf_outcomes[] = {
    [CMPF_FALSE] = 0,
    [CMPF_OEQ] = EQUAL,
    [CMPF_OGT] = GREATER,
    [CMPF_OGE] = GREATER | EQUAL,
    [CMPF_OLT] = LESS,
    [CMPF_OLE] = LESS | EQUAL,
    [CMPF_ONE] = LESS | GREATER,
    [CMPF_ORD] = LESS | EQUAL | GREATER,
    [CMPF_UEQ] = UNORDERED | EQUAL,
    [CMPF_UGT] = UNORDERED | GREATER,
    [CMPF_UGE] = UNORDERED | GREATER | EQUAL,
    [CMPF_ULT] = UNORDERED | LESS,
    [CMPF_ULE] = UNORDERED | LESS | EQUAL,
    [CMPF_UNE] = UNORDERED | LESS | GREATER,
    [CMPF_UNO] = UNORDERED,
    [CMPF_TRUE] = UNORDERED | LESS | EQUAL | GREATER,
};

unsigned arith_cmpf_outcomes(const ir_op *op) { return cmpf_outcomes[ir_op_int(op, "predicate")]; }

static bool evaluate_cmpi(const ir_op *op, const uint64_t *in, uint64_t *out) {
  unsigned holds = cmpi_outcomes[ir_op_int(op, "predicate")];
  uint64_t sign = holds & SIGNED ? elementwise_sign_bit(elementwise_operand_type(op)) : 0;
  uint64_t a = in[0] ^ sign, b = in[1] ^ sign;
  *out = (holds & ((a < b) * LESS | (a == b) * EQUAL | (a > b) * GREATER)) != 0;
  return true;
}

static bool evaluate_cmpf(const ir_op *op, const uint64_t *in, uint64_t *out) {
  dtype type = elementwise_operand_type(op);
  double a = elementwise_widen(type, in[0]), b = elementwise_widen(type, in[1]);
  unsigned outcome = (a < b) * LESS | (a == b) * EQUAL | (a > b) * GREATER;
  *out = (arith_cmpf_outcomes(op) & (outcome ? outcome : UNORDERED)) != 0;
  return true;
}

// Casts

static uint64_t int_to_float(dtype to, bool negative, uint64_t magnitude) {
  // Going through a double must not round a first time: the bits that it cannot hold are gathered
  // in a sticky one, far below the last digit of any narrower type.
  const uint64_t low_bits = 0x7ff;
  if (to.kind != DTYPE_F64 && magnitude >> 53 && magnitude & low_bits)
    magnitude = (magnitude & ~low_bits) | (low_bits + 1);
  return scalar_from_float(to, negative ? -(double)magnitude : (double)magnitude);
}

static uint64_t float_to_signed(dtype to, double value) {
  uint64_t lowest = elementwise_sign_bit(to);
  if (isnan(value)) return 0;
  if (value >= (double)lowest) return lowest - 1;
  if (value <= -(double)lowest) return lowest;
  return scalar_from_int(to, (int64_t)value);
}

static uint64_t float_to_unsigned(dtype to, double value) {
  if (isnan(value) || value <= 0) return 0;
  return value >= ldexp(1, (int)to.width) ? dtype_mask(to) : (uint64_t)value;
}

static uint64_t compute_cast(ir_op_kind kind, dtype from, dtype to, uint64_t bits) {
  switch (kind) {
  case IR_ARITH_EXTSI:
  case IR_ARITH_INDEX_CAST: return scalar_from_int(to, scalar_to_int(from, bits));
  case IR_ARITH_EXTF:
  case IR_ARITH_TRUNCF: return scalar_from_float(to, scalar_to_float(from, bits));
  case IR_ARITH_SITOFP: {
    int64_t value = scalar_to_int(from, bits);
    return int_to_float(to, value < 0, value < 0 ? -(uint64_t)value : (uint64_t)value);
  }
  case IR_ARITH_UITOFP: return int_to_float(to, false, bits);
  case IR_ARITH_FPTOSI: return float_to_signed(to, scalar_to_float(from, bits));
  case IR_ARITH_FPTOUI: return float_to_unsigned(to, scalar_to_float(from, bits));
  default: return bits & dtype_mask(to); // The rest keep the low bits.
  }
}

static bool evaluate_cast(const ir_op *op, const uint64_t *in, uint64_t *out) {
  *out = compute_cast(ir_kind(op), elementwise_operand_type(op), ir_result(op)->type->scalar, *in);
  return true;
}

// arith.constant

static bool is_constant_value(const ir_attr *value) {
  if (!value) return false;
  return value->kind == IR_ATTR_SCALAR ||
         (value->kind == IR_ATTR_DENSE && !ir_is_memref(value->type));
}

static void parse_constant(parser *p, ir_op_state *state) {
  parse_attr_dict(p, state);
  const ir_attr *value = parse_attr(p);
  if (!is_constant_value(value)) {
    parse_op_error(p, "'arith.constant' takes a number, or a dense tensor or vector");
    return;
  }
  parse_add_attr(p, state, "value", value);
  VEC_PUSH(parse_memory(p), state->types, value->type);
}

static void print_constant(printer *p, const ir_op *op) {
  print_attr_dict(p, op, "value");
  print(p, " %a", ir_op_attr(op, "value"));
}

static const op_syntax constant_syntax = {.parse = parse_constant, .print = print_constant};

static kiln_status verify_constant(ir_context *ctx, const ir_op *op) {
  if (op->operands.count != 0 || op->results.count != 1)
    return diag_error(ctx->diag, op->loc, "'arith.constant' takes no operands and has one result");
  const ir_attr *value = ir_op_attr(op, "value");
  if (!is_constant_value(value))
    return diag_error(ctx->diag, op->loc,
                      "'arith.constant' needs a 'value': a number, or a dense tensor or vector");
  if (value->type != ir_result(op)->type)
    return diag_error(ctx->diag, op->loc, "'arith.constant' of type %s has a value of type %s",
                      text_of_type(ctx, ir_result(op)->type), text_of_type(ctx, value->type));
  return KILN_OK;
}

// arith.select

static void parse_select(parser *p, ir_op_state *state) {
  state->operands = parse_values(p);
  parse_attr_dict(p, state);
  parse_expect(p, ":");
  const ir_type *condition = ir_type_int(parse_context(p), 1), *type = parse_type(p);
  if (parse_accept(p, ",")) {
    condition = type;
    type = parse_type(p);
  }
  parse_check_types(p, state->operands, TYPES(condition, type, type));
  VEC_PUSH(parse_memory(p), state->types, type);
}

static void print_select(printer *p, const ir_op *op) {
  const ir_type *condition = ir_operand(op, 0)->type;
  print(p, " %V", op->operands);
  print_attr_dict(p, op, "");
  print(p, " : ");
  if (!ir_is_scalar(condition)) print(p, "%t, ", condition);
  print(p, "%t", ir_result(op)->type);
}

static const op_syntax select_syntax = {.parse = parse_select, .print = print_select};

static kiln_status verify_select(ir_context *ctx, const ir_op *op) {
  if (op->operands.count != 3 || op->results.count != 1)
    return diag_error(ctx->diag, op->loc, "'arith.select' takes 3 operands and has one result");
  const ir_type *type = ir_result(op)->type, *condition = ir_operand(op, 0)->type;
  if (!type->element || ir_is_memref(type))
    return diag_error(ctx->diag, op->loc,
                      "'arith.select' takes scalars, vectors or tensors, not type %s",
                      text_of_type(ctx, type));
  if (ir_operand(op, 1)->type != type || ir_operand(op, 2)->type != type)
    return diag_error(ctx->diag, op->loc, "both sides of 'arith.select' must have its type, %s",
                      text_of_type(ctx, type));
  const ir_type *i1 = ir_type_int(ctx, 1);
  if (condition != i1 && condition != ir_type_with_element(ctx, type, i1))
    return diag_error(ctx->diag, op->loc,
                      "the condition of 'arith.select' has type %s, but must be an i1, or hold "
                      "one for each element",
                      text_of_type(ctx, condition));
  return KILN_OK;
}

static bool evaluate_select(const ir_op *op, const uint64_t *in, uint64_t *out) {
  (void)op;
  *out = in[0] ? in[1] : in[2];
  return true;
}

// The table

enum { INT = ELEMENT_INT, INTEGRAL = ELEMENT_INT | ELEMENT_INDEX, FLOAT = ELEMENT_FLOAT };

#define INT_OP(kind, name, traits) ELEMENTWISE_OP(kind, name, traits, evaluate_int, 2, INTEGRAL)
#define DIVISION(kind, name, evaluate)                                                             \
  ELEMENTWISE_OP(kind, name, IR_TRAIT_MAY_TRAP, evaluate, 2, INTEGRAL)
#define EXTENDED(kind, name, typing)                                                               \
  ELEMENTWISE_OP(kind, name, IR_TRAIT_COMMUTATIVE, evaluate_extended, 2, INTEGRAL, typing)
#define FLOAT_OP(kind, name, traits) ELEMENTWISE_OP(kind, name, traits, evaluate_float, 2, FLOAT)
#define COMPARISON(kind, name, evaluate, from, names)                                              \
  ELEMENTWISE_OP(kind, name, 0, evaluate, 2, from, TYPING_TEST, .predicates = (names))
#define CAST(kind, name, from, typing, to)                                                         \
  ELEMENTWISE_OP(kind, name, 0, evaluate_cast, 1, from, typing, to)

static const ir_op_def arith_ops[] = {
    {
        .name = "arith.constant",
        .kind = IR_ARITH_CONSTANT,
        .traits = IR_TRAIT_CONSTANT,
        .syntax = &constant_syntax,
        .verify = verify_constant,
    },
    {
        .name = "arith.select",
        .kind = IR_ARITH_SELECT,
        .traits = IR_TRAIT_ELEMENTWISE,
        .syntax = &select_syntax,
        .verify = verify_select,
        .evaluate = evaluate_select,
    },

    INT_OP(IR_ARITH_ADDI, "arith.addi", IR_TRAIT_COMMUTATIVE),
    INT_OP(IR_ARITH_SUBI, "arith.subi", 0),
    INT_OP(IR_ARITH_MULI, "arith.muli", IR_TRAIT_COMMUTATIVE),
    INT_OP(IR_ARITH_ANDI, "arith.andi", IR_TRAIT_COMMUTATIVE),
    INT_OP(IR_ARITH_ORI, "arith.ori", IR_TRAIT_COMMUTATIVE),
    INT_OP(IR_ARITH_XORI, "arith.xori", IR_TRAIT_COMMUTATIVE),
    INT_OP(IR_ARITH_SHLI, "arith.shli", 0),
    INT_OP(IR_ARITH_SHRSI, "arith.shrsi", 0),
    INT_OP(IR_ARITH_SHRUI, "arith.shrui", 0),
    INT_OP(IR_ARITH_MAXSI, "arith.maxsi", IR_TRAIT_COMMUTATIVE),
    INT_OP(IR_ARITH_MAXUI, "arith.maxui", IR_TRAIT_COMMUTATIVE),
    INT_OP(IR_ARITH_MINSI, "arith.minsi", IR_TRAIT_COMMUTATIVE),
    INT_OP(IR_ARITH_MINUI, "arith.minui", IR_TRAIT_COMMUTATIVE),
    DIVISION(IR_ARITH_DIVSI, "arith.divsi", evaluate_signed_division),
    DIVISION(IR_ARITH_CEILDIVSI, "arith.ceildivsi", evaluate_signed_division),
    DIVISION(IR_ARITH_FLOORDIVSI, "arith.floordivsi", evaluate_signed_division),
    DIVISION(IR_ARITH_REMSI, "arith.remsi", evaluate_signed_division),
    DIVISION(IR_ARITH_DIVUI, "arith.divui", evaluate_unsigned_division),
    DIVISION(IR_ARITH_CEILDIVUI, "arith.ceildivui", evaluate_unsigned_division),
    DIVISION(IR_ARITH_REMUI, "arith.remui", evaluate_unsigned_division),
    EXTENDED(IR_ARITH_ADDUI_EXTENDED, "arith.addui_extended", TYPING_CARRY),
    EXTENDED(IR_ARITH_MULSI_EXTENDED, "arith.mulsi_extended", TYPING_PAIR),
    EXTENDED(IR_ARITH_MULUI_EXTENDED, "arith.mului_extended", TYPING_PAIR),

    FLOAT_OP(IR_ARITH_ADDF, "arith.addf", IR_TRAIT_COMMUTATIVE),
    FLOAT_OP(IR_ARITH_SUBF, "arith.subf", 0),
    FLOAT_OP(IR_ARITH_MULF, "arith.mulf", IR_TRAIT_COMMUTATIVE),
    FLOAT_OP(IR_ARITH_DIVF, "arith.divf", 0),
    FLOAT_OP(IR_ARITH_REMF, "arith.remf", 0),
    FLOAT_OP(IR_ARITH_MAXIMUMF, "arith.maximumf", IR_TRAIT_COMMUTATIVE),
    FLOAT_OP(IR_ARITH_MINIMUMF, "arith.minimumf", IR_TRAIT_COMMUTATIVE),
    FLOAT_OP(IR_ARITH_MAXNUMF, "arith.maxnumf", IR_TRAIT_COMMUTATIVE),
    FLOAT_OP(IR_ARITH_MINNUMF, "arith.minnumf", IR_TRAIT_COMMUTATIVE),
    ELEMENTWISE_OP(IR_ARITH_NEGF, "arith.negf", 0, evaluate_negf, 1, FLOAT),

    COMPARISON(IR_ARITH_CMPI, "arith.cmpi", evaluate_cmpi, INTEGRAL, cmpi_names),
    COMPARISON(IR_ARITH_CMPF, "arith.cmpf", evaluate_cmpf, FLOAT, cmpf_names),

    CAST(IR_ARITH_EXTSI, "arith.extsi", INT, TYPING_WIDEN, INT),
    CAST(IR_ARITH_EXTUI, "arith.extui", INT, TYPING_WIDEN, INT),
    CAST(IR_ARITH_TRUNCI, "arith.trunci", INT, TYPING_NARROW, INT),
    CAST(IR_ARITH_EXTF, "arith.extf", FLOAT, TYPING_WIDEN, FLOAT),
    CAST(IR_ARITH_TRUNCF, "arith.truncf", FLOAT, TYPING_NARROW, FLOAT),
    CAST(IR_ARITH_SITOFP, "arith.sitofp", INT, TYPING_CONVERT, FLOAT),
    CAST(IR_ARITH_UITOFP, "arith.uitofp", INT, TYPING_CONVERT, FLOAT),
    CAST(IR_ARITH_FPTOSI, "arith.fptosi", FLOAT, TYPING_CONVERT, INT),
    CAST(IR_ARITH_FPTOUI, "arith.fptoui", FLOAT, TYPING_CONVERT, INT),
    CAST(IR_ARITH_INDEX_CAST, "arith.index_cast", INTEGRAL, TYPING_INDEX_CAST, INTEGRAL),
    CAST(IR_ARITH_INDEX_CASTUI, "arith.index_castui", INTEGRAL, TYPING_INDEX_CAST, INTEGRAL),
    CAST(IR_ARITH_BITCAST, "arith.bitcast", INT | FLOAT, TYPING_BITCAST, INT | FLOAT),
    {0},
};

static const ir_op_alias arith_aliases[] = {
    {"arith.maxf", "arith.maximumf"},
    {"arith.minf", "arith.minimumf"},
    {0},
};

const ir_dialect arith_dialect = {arith_ops, arith_aliases};
