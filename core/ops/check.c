// check.c: the test ops of IREE and StableHLO. The importer splits each `_const` op into a constant
// and the plain op. After bufferization the operands are memrefs, whose layouts may differ.
#include "core/ops/rules.h"

enum { CLOSE_ULPS = 3 }; // What `check.expect_close` allows.

typedef enum { EXPECT_ONE, EXPECT_PAIR, EXPECT_CONSTANT } expectation;

static expectation expectation_of(const ir_op_def *def) { return *(const expectation *)def->row; }

// `atol 1.0e-3`, which is an f32 unless it says otherwise.
static void parse_tolerance(parser *p, ir_op_state *state) {
  ir_context *ctx = parse_context(p);
  if (!parse_peek(p, "atol") && !parse_peek(p, "rtol")) parse_expect(p, "atol");
  const char *name = parse_keyword(p);
  const ir_attr *value = parse_attr(p);
  if (value->kind == IR_ATTR_SCALAR && ir_holds_floats(value->type))
    value = ir_attr_float(ctx, ir_type_float(ctx, DTYPE_F32),
                          scalar_to_float(value->type->scalar, value->bits));
  parse_add_attr(p, state, name, value);
}

// `, tolerance = 0.1` or `, max_ulp_difference = 2`
static void parse_stablehlo_limit(parser *p, ir_op_state *state) {
  if (!parse_accept(p, ",")) return;
  bool is_count = parse_accept(p, "max_ulp_difference");
  if (!is_count) parse_expect(p, "tolerance");
  parse_expect(p, "=");
  parse_add_attr(p, state, is_count ? "max_ulp_difference" : "tolerance",
                 is_count ? ir_attr_i64(parse_context(p), parse_int(p)) : parse_attr(p));
}

// StableHLO's tests write `%x, dense<1> : T`, `%x, %y : T` or `%x, %y : T, T`.
static void parse_stablehlo_check(parser *p, ir_op_state *state) {
  VEC_PUSH(parse_memory(p), state->operands, parse_value(p));
  parse_expect(p, ",");
  bool is_pair = expectation_of(state->def) == EXPECT_PAIR;
  if (is_pair)
    VEC_PUSH(parse_memory(p), state->operands, parse_value(p));
  else
    parse_add_attr(p, state, "value", parse_attr(p));
  parse_stablehlo_limit(p, state);
  parse_attr_dict(p, state);
  if (!is_pair) return;
  parse_expect(p, ":");
  ir_types types = parse_types(p);
  for (size_t i = 0; i < 2 && !parse_failed(p); i++)
    parse_check_type(p, state->operands.at[i], types.at[i % types.count]);
  parse_attr_dict(p, state);
}

static void complete_check(parser *p, ir_op_state *state) {
  ir_context *ctx = parse_context(p);
  if (parse_alias(p)) {
    parse_add_attr(p, state, "atol", ir_attr_float(ctx, ir_type_float(ctx, DTYPE_F32), 0));
    parse_add_attr(p, state, "ulps", ir_attr_i64(ctx, CLOSE_ULPS));
  }
  parse_rename_attr(p, state, "tolerance", "atol");
  parse_rename_attr(p, state, "max_ulp_difference", "ulps");
}

static void parse_check(parser *p, ir_op_state *state) {
  expectation kind = expectation_of(state->def);
  if (kind != EXPECT_ONE && parse_at_value(p)) {
    parse_stablehlo_check(p, state);
    return;
  }
  parse_expect(p, "(");
  VEC_PUSH(parse_memory(p), state->operands, parse_value(p));
  if (kind != EXPECT_ONE) parse_expect(p, ",");
  if (kind == EXPECT_PAIR) VEC_PUSH(parse_memory(p), state->operands, parse_value(p));
  if (kind == EXPECT_CONSTANT) parse_add_attr(p, state, "value", parse_attr(p));
  while (parse_more(p, 1, ")")) parse_tolerance(p, state);
  parse_attr_dict(p, state);
  parse_expect(p, ":");
  const ir_type *type = parse_type(p);
  for (size_t i = 0; i < state->operands.count; i++)
    parse_check_type(p, state->operands.at[i], type);
}

static kiln_status verify_tolerance(ir_context *ctx, const ir_op *op, const char *name) {
  const ir_attr *attr = ir_op_attr(op, name);
  if (!attr || (attr->kind == IR_ATTR_SCALAR && ir_holds_floats(attr->type) &&
                scalar_to_float(attr->type->scalar, attr->bits) >= 0))
    return KILN_OK;
  return rule_error(ctx, op, "needs an '%s' that is a float from 0.0 up", name);
}

static kiln_status verify_check(ir_context *ctx, const ir_op *op) {
  expectation kind = expectation_of(op->def);
  TRY(rule_counts(ctx, op, kind == EXPECT_PAIR ? 2 : 1, 0));
  TRY(verify_tolerance(ctx, op, "atol"));
  TRY(verify_tolerance(ctx, op, "rtol"));
  if (ir_op_attr(op, "ulps")) TRY(rule_natural_attr(ctx, op, "ulps"));
  if (kind == EXPECT_CONSTANT) TRY(rule_constant_attr(ctx, op, "value"));
  const ir_type *got = ir_operand(op, 0)->type, *wanted = got;
  if (kind == EXPECT_PAIR) wanted = ir_operand(op, 1)->type;
  if (kind == EXPECT_CONSTANT) wanted = ir_op_attr(op, "value")->type;
  if (!got->element || ir_is_vector(got))
    return rule_error(ctx, op, "takes scalars, tensors or memrefs, not %s", text_of_type(ctx, got));
  if (got->kind == wanted->kind && got->element == wanted->element &&
      ir_shapes_compatible(got->shape, wanted->shape))
    return KILN_OK;
  return rule_error(ctx, op, "cannot compare %s with %s", text_of_type(ctx, got),
                    text_of_type(ctx, wanted));
}

static const op_syntax check_syntax = {.parse = parse_check, .complete = complete_check};

#define CHECK_OP(op_name, op_kind, op_expectation)                                                 \
  {                                                                                                \
    .name = (op_name), .kind = (op_kind), .traits = IR_TRAIT_EFFECT | IR_TRAIT_GENERIC_FORM,       \
    .syntax = &check_syntax, .verify = verify_check, .row = &(const expectation) {                 \
      op_expectation                                                                               \
    }                                                                                              \
  }

static const ir_op_def ops[] = {
    CHECK_OP("check.expect_true", IR_CHECK_EXPECT_TRUE, EXPECT_ONE),
    CHECK_OP("check.expect_false", IR_CHECK_EXPECT_FALSE, EXPECT_ONE),
    CHECK_OP("check.expect_all_true", IR_CHECK_EXPECT_ALL_TRUE, EXPECT_ONE),
    CHECK_OP("check.expect_eq", IR_CHECK_EXPECT_EQ, EXPECT_PAIR),
    CHECK_OP("check.expect_almost_eq", IR_CHECK_EXPECT_ALMOST_EQ, EXPECT_PAIR),
    CHECK_OP("check.expect_eq_const", IR_OTHER, EXPECT_CONSTANT),
    CHECK_OP("check.expect_almost_eq_const", IR_OTHER, EXPECT_CONSTANT),
    {0},
};

static const ir_op_alias aliases[] = {
    {"check.expect_close", "check.expect_almost_eq"},
    {0},
};

const ir_dialect check_dialect = {ops, aliases};
