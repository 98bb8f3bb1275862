// formula.c: reads a formula by precedence climbing, and builds its ops from left to right.
#include "core/import/builders/formula.h"

#include "core/support/cursor.h"

#include <math.h>

typedef struct {
  const char *name;
  int precedence; // Of an operator.
  scalar_kinds kinds;
  const char *definition; // Of a function of `x` that is no single op.
  cmpf_predicate on_floats;
  cmpi_predicate on_signed, on_unsigned;
} operation;

#define INTEGERS(kind) {IR_OTHER, kind, kind, kind}
#define COMPARISON(...)                                                                            \
  {IR_ARITH_CMPF, IR_ARITH_CMPI, IR_ARITH_CMPI, IR_ARITH_CMPI}, NULL, __VA_ARGS__

// A longer spelling comes before its prefix.
static const operation operators[] = {
    {"|", 1, INTEGERS(IR_ARITH_ORI)},
    {"^", 2, INTEGERS(IR_ARITH_XORI)},
    {"&", 3, INTEGERS(IR_ARITH_ANDI)},
    {"==", 4, COMPARISON(CMPF_OEQ, CMPI_EQ, CMPI_EQ)},
    {"!=", 4, COMPARISON(CMPF_UNE, CMPI_NE, CMPI_NE)},
    {"<<", 6, INTEGERS(IR_ARITH_SHLI)},
    {">>", 6, {IR_OTHER, IR_ARITH_SHRSI, IR_ARITH_SHRUI}},
    {"<=", 5, COMPARISON(CMPF_OLE, CMPI_SLE, CMPI_ULE)},
    {">=", 5, COMPARISON(CMPF_OGE, CMPI_SGE, CMPI_UGE)},
    {"<", 5, COMPARISON(CMPF_OLT, CMPI_SLT, CMPI_ULT)},
    {">", 5, COMPARISON(CMPF_OGT, CMPI_SGT, CMPI_UGT)},
    {"+", 7, {IR_ARITH_ADDF, IR_ARITH_ADDI, IR_ARITH_ADDI}},
    {"-", 7, {IR_ARITH_SUBF, IR_ARITH_SUBI, IR_ARITH_SUBI}},
    {"*", 8, {IR_ARITH_MULF, IR_ARITH_MULI, IR_ARITH_MULI}},
    {"/", 8, {IR_ARITH_DIVF, IR_ARITH_DIVSI, IR_ARITH_DIVUI}},
    {"%", 8, {IR_ARITH_REMF, IR_ARITH_REMSI, IR_ARITH_REMUI}},
    {0},
};

static const operation functions[] = {
    {"max", .kinds = {IR_ARITH_MAXIMUMF, IR_ARITH_MAXSI, IR_ARITH_MAXUI, IR_ARITH_ORI}},
    {"min", .kinds = {IR_ARITH_MINIMUMF, IR_ARITH_MINSI, IR_ARITH_MINUI, IR_ARITH_ANDI}},
    {"pow", .kinds = {IR_MATH_POWF, IR_MATH_IPOWI, IR_MATH_IPOWI}},
    {"copysign", .kinds = {IR_MATH_COPYSIGN}},
    {"abs", .kinds = {IR_MATH_ABSF, IR_MATH_ABSI}, "x"},
    {"ceil", .kinds = {IR_MATH_CEIL}, "x"},
    {"floor", .kinds = {IR_MATH_FLOOR}, "x"},
    {"roundeven", .kinds = {IR_MATH_ROUNDEVEN}, "x"},
    {"sqrt", .kinds = {IR_MATH_SQRT}},
    {"rsqrt", .kinds = {IR_MATH_RSQRT}},
    {"exp", .kinds = {IR_MATH_EXP}},
    {"expm1", .kinds = {IR_MATH_EXPM1}},
    {"log", .kinds = {IR_MATH_LOG}},
    {"log1p", .kinds = {IR_MATH_LOG1P}},
    {"erf", .kinds = {IR_MATH_ERF}},
    {"erfc", .kinds = {IR_MATH_ERFC}},
    {"sin", .kinds = {IR_MATH_SIN}},
    {"cos", .kinds = {IR_MATH_COS}},
    {"tan", .kinds = {IR_MATH_TAN}},
    {"asin", .kinds = {IR_MATH_ASIN}},
    {"acos", .kinds = {IR_MATH_ACOS}},
    {"atan", .kinds = {IR_MATH_ATAN}},
    {"sinh", .kinds = {IR_MATH_SINH}},
    {"cosh", .kinds = {IR_MATH_COSH}},
    {"tanh", .kinds = {IR_MATH_TANH}},
    {"asinh", .kinds = {IR_MATH_ASINH}},
    {"acosh", .kinds = {IR_MATH_ACOSH}},
    {"atanh", .kinds = {IR_MATH_ATANH}},
    {"square", .definition = "x * x"},
    {"sigmoid", .definition = "1 / (1 + exp(-x))"},
    {"softplus", .definition = "max(x, 0) + log1p(exp(-abs(x)))"},
    {0},
};

// A value, or with NULL a number that has no type yet.
typedef struct {
  ir_value *value;
  double number;
} term;

typedef struct {
  rewriter *rw;
  formula f;
  const char *at;
} reader;

// If both are numbers, they take the type of the formula's first value.
static ir_value *value_of(const reader *r, term t, term other) {
  if (t.value) return t.value;
  const ir_type *type = (other.value ? other.value : r->f.values.at[0])->type;
  return ir_holds_floats(type) ? arith_float(r->rw, type, t.number)
                               : arith_int(r->rw, type, (int64_t)t.number);
}

static term apply_binary(const reader *r, const operation *op, term left, term right) {
  ir_value *a = value_of(r, left, right), *b = value_of(r, right, left);
  ir_op_kind kind = scalar_kind_for(&op->kinds, a->type, r->f.is_unsigned);
  bool is_unsigned = r->f.is_unsigned || ir_holds_bools(a->type);
  assert(kind != IR_OTHER && a->type == b->type);
  if (kind == IR_ARITH_CMPF) return (term){arith_cmpf(r->rw, op->on_floats, a, b)};
  if (kind == IR_ARITH_CMPI)
    return (term){arith_cmpi(r->rw, is_unsigned ? op->on_unsigned : op->on_signed, a, b)};
  return (term){arith_binary(r->rw, kind, a, b)};
}

static term apply_unary(const reader *r, const operation *op, ir_value *x) {
  ir_op_kind kind = scalar_kind_for(&op->kinds, x->type, r->f.is_unsigned);
  if (kind != IR_OTHER) return (term){arith_unary(r->rw, kind, x)};
  assert(op->definition);
  return (term){FORMULA(r->rw, op->definition, x)};
}

static term read_choice(reader *r);

static term read_call(reader *r, cursor_word word) {
  const operation *op = functions;
  while (op->name && !cursor_word_is(word, op->name)) op++;
  assert(op->name);
  term first = read_choice(r);
  term result = cursor_accept(&r->at, ",") ? apply_binary(r, op, first, read_choice(r))
                                           : apply_unary(r, op, first.value);
  cursor_expect(&r->at, ")");
  return result;
}

static term read_word(reader *r) {
  cursor_word word = cursor_read_word(&r->at);
  if (cursor_accept(&r->at, "(")) return read_call(r, word);
  const char *names = r->f.names;
  for (size_t position = 0; *names; position++, cursor_accept(&names, ",")) {
    cursor_word name = cursor_read_word(&names);
    if (name.length == word.length && memcmp(name.start, word.start, word.length) == 0)
      return (term){r->f.values.at[position]};
  }
  assert(cursor_word_is(word, "pi"));
  return (term){NULL, acos(-1)};
}

static term negate(const reader *r, term t) {
  ir_value *x = t.value;
  if (!x) return (term){NULL, -t.number};
  return (term){ir_holds_floats(x->type) ? arith_unary(r->rw, IR_ARITH_NEGF, x)
                                         : FORMULA(r->rw, "0 - x", x)};
}

static term read_operand(reader *r) {
  if (cursor_accept(&r->at, "-")) return negate(r, read_operand(r));
  if (cursor_accept(&r->at, "!")) {
    ir_value *x = read_operand(r).value;
    return (term){FORMULA(r->rw, "x ^ -1", x)};
  }
  double number;
  if (cursor_accept_number(&r->at, &number)) return (term){NULL, number};
  if (!cursor_accept(&r->at, "(")) return read_word(r);
  term inner = read_choice(r);
  cursor_expect(&r->at, ")");
  return inner;
}

// Takes the next operator if it binds more tightly than `above`.
static const operation *read_operator(reader *r, int above) {
  const char *before = r->at;
  const operation *op = operators;
  while (op->name && !cursor_accept(&r->at, op->name)) op++;
  if (op->precedence > above) return op;
  r->at = before;
  return NULL;
}

static term read_operations(reader *r, int above) {
  term left = read_operand(r);
  for (const operation *op = read_operator(r, above); op; op = read_operator(r, above))
    left = apply_binary(r, op, left, read_operations(r, op->precedence));
  return left;
}

static term read_choice(reader *r) {
  term condition = read_operations(r, 0);
  if (!cursor_accept(&r->at, "?")) return condition;
  term then = read_choice(r);
  cursor_expect(&r->at, ":");
  term otherwise = read_choice(r);
  ir_value *first = value_of(r, then, otherwise);
  return (term){arith_select(r->rw, condition.value, first, value_of(r, otherwise, then))};
}

ir_value *formula_build(rewriter *rw, formula f) {
  reader r = {rw, f, f.text};
  term result = read_choice(&r);
  assert(!*r.at);
  return value_of(&r, result, result);
}
