// checks.c: the custom calls that check values: those of StableHLO's tests, and the assertions on
// shapes that `jax.export` writes.
#include "core/import/stablehlo/hlo.h"

#include <stdlib.h>

static kiln_status build_check(lowering *l, ir_op_kind kind, ir_named_attrs attrs) {
  SOURCE_REQUIRE(l, !l->types.count, "has no results");
  rewriter_build(l->rw, &(ir_op_state){kind, .operands = l->operands, .attrs = attrs});
  return KILN_OK;
}

static const ir_attr *tolerance(lowering *l, double value) {
  return ir_attr_float(l->ctx, ir_type_float(l->ctx, DTYPE_F64), value);
}

static kiln_status lower_expect_eq(lowering *l) {
  return build_check(l, IR_CHECK_EXPECT_EQ, (ir_named_attrs){0});
}

static kiln_status lower_expect_almost_eq(lowering *l) {
  return build_check(l, IR_CHECK_EXPECT_ALMOST_EQ,
                     ATTRS({"atol", tolerance(l, source_float(l, "tolerance", 1e-3))}));
}

static kiln_status lower_expect_close(lowering *l) {
  const ir_attr *ulps = ir_attr_i64(l->ctx, source_int(l, "max_ulp_difference", 3));
  return build_check(l, IR_CHECK_EXPECT_ALMOST_EQ,
                     ATTRS({"atol", tolerance(l, 0)}, {"ulps", ulps}));
}

// Assertions

// A run-time error carries two numbers, which are `shown`. The message has `{N}` for any of
// `values`; each becomes a constant, one of those two, or else `?`.
static const char *renumber(lowering *l, const char *message, syms values, syms shown) {
  strbuf text = {0};
  while (*message) {
    size_t digits = *message == '{' ? strspn(message + 1, "0123456789") : 0;
    if (!digits || message[digits + 1] != '}') {
      strbuf_putc(&text, *message++);
      continue;
    }
    size_t number = strtoull(message + 1, NULL, 10), slot = 0;
    const sym *value = number < values.count ? values.at[number] : NULL;
    while (value && slot < shown.count && !sym_equal(value, shown.at[slot])) slot++;
    if (value && sym_is_constant(value))
      strbuf_printf(&text, "%" PRId64, value->constant);
    else if (value && slot < shown.count)
      strbuf_printf(&text, "{%zu}", slot);
    else
      strbuf_putc(&text, '?');
    message += digits + 2;
  }
  return strbuf_finish(&text, l->scratch);
}

// For a condition that is no comparison of sizes. Where it fails, so does one of two opposite
// checks of the numbers to show.
static void assert_showing(lowering *l, ir_value *holds, const char *message, syms values) {
  rewriter *rw = l->rw;
  syms shown = {0};
  for (size_t i = 0; i < values.count && shown.count < 2; i++)
    if (!sym_is_constant(values.at[i])) VEC_PUSH(l->scratch, shown, values.at[i]);
  message = renumber(l, message, values, shown);
  if (!shown.count) {
    cf_assert(rw, holds, message);
    return;
  }
  ir_value *zero = arith_index(rw, 0), *one = arith_index(rw, 1);
  ir_value *a = arith_select(rw, holds, zero, sym_build(rw, shown.at[0]));
  ir_value *b = shown.count > 1 ? sym_build(rw, shown.at[1]) : zero;
  cf_assert_compare(rw, CMPI_EQ, a, arith_select(rw, holds, zero, b), message);
  cf_assert_compare(rw, CMPI_NE, a, arith_select(rw, holds, one, b), message);
}

// A comparison of sizes is made as the import's own are, which then need not repeat it.
static kiln_status lower_shape_assertion(lowering *l) {
  const char *message = source_string(l, "error_message", NULL);
  ir_value *holds = hlo_scalar(l, 0);
  syms values = {0};
  for (size_t i = 1; i < l->operands.count; i++)
    VEC_APPEND(l->scratch, values, source_sizes(l, l->operands.at[i]));
  SOURCE_REQUIRE(l, ir_holds_bools(holds->type) && !l->types.count,
                 "needs a condition of i1, and has no results");
  uint64_t known;
  if (arith_constant_bits(holds, &known) && known) return KILN_OK;
  int64_t predicate = ir_is(holds->op, IR_ARITH_CMPI) ? ir_op_int(holds->op, "predicate") : -1;
  if (predicate != CMPI_EQ && predicate != CMPI_SGE) {
    assert_showing(l, holds, message, values);
    return KILN_OK;
  }
  const sym *a = source_exact_integer(l, ir_operand(holds->op, 0));
  const sym *b = source_exact_integer(l, ir_operand(holds->op, 1));
  require(l->im, (cmpi_predicate)predicate, a, b, "%s", renumber(l, message, values, SYMS(a, b)));
  return KILN_OK;
}

static const source_op ops[] = {
    {CUSTOM_CALL("check.expect_eq"), lower_expect_eq, {2, 2}, .results = NO_RESULTS},
    {CUSTOM_CALL("check.expect_almost_eq"),
     lower_expect_almost_eq,
     {2, 2},
     "tolerance",
     .results = NO_RESULTS},
    {CUSTOM_CALL("check.expect_close"),
     lower_expect_close,
     {2, 2},
     "max_ulp_difference",
     .results = NO_RESULTS},
    {CUSTOM_CALL("shape_assertion"), lower_shape_assertion, ONE_OR_MORE, "error_message",
     .results = NO_RESULTS},
    {0},
};

const source_family stablehlo_checks = {"Checks", ops};
