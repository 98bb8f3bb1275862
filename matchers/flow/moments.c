// moments.c: recognizes a sum divided by its count, which may be dynamic, and a square.
#include "matchers/flow/moments.h"

#include "core/analysis/bounds.h"

#include <math.h>

// The index that a float was converted from, or NULL.
static const sym *counted(flow *f, term *t) {
  while (term_applies(t, IR_ARITH_SITOFP) || term_applies(t, IR_ARITH_UITOFP) ||
         term_applies(t, IR_ARITH_INDEX_CAST) || term_applies(t, IR_ARITH_INDEX_CASTUI)) {
    flow_use(f, t);
    t = flow_operand(f, t, 0);
  }
  return ir_is_index(t->value->type) ? sym_of(f->ctx, t->value) : NULL;
}

// Whether `p` divides its one factor, a sum, by the number of elements in it.
static bool divides_by_count(flow *f, const product *p) {
  syms extents = flow_extents(f, p->above.at[0]);
  const sym *dynamic = NULL;
  int64_t fixed = 1;
  for (size_t i = 0; i < extents.count; i++) {
    if (sym_is_constant(extents.at[i]))
      fixed = wrap_mul(fixed, extents.at[i]->constant);
    else if (dynamic)
      return false;
    else
      dynamic = extents.at[i];
  }
  bool divides_by_fixed = fabs((p->coefficient * (double)fixed) - 1) <= p->tolerance;
  if (!p->below.count) return !dynamic && divides_by_fixed;
  const sym *divisor = p->below.count == 1 ? counted(f, p->below.at[0]) : NULL;
  const sym *rest =
      sym_scale(f->ctx, dynamic ? dynamic : sym_int(f->ctx, 1), divides_by_fixed ? 1 : fixed);
  return divisor && (divides_by_fixed || p->coefficient == 1) &&
         bounds_prove_equal(f->ctx, divisor, rest);
}

term *moments_find_mean(flow *f, term *t, const element_pattern *elements) {
  product p = flow_product(f, t);
  if (p.above.count != 1) {
    flow_fail(f, t, "has no mean where one is needed");
    return NULL;
  }
  if (!flow_reduces(f, p.above.at[0], IR_ARITH_ADDF, elements)) return NULL;
  if (divides_by_count(f, &p)) return p.above.at[0];
  flow_fail(f, t, "does not divide a sum by the number of its elements");
  return NULL;
}

term *moments_squared(flow *f, term *t) {
  bool is_power = term_applies(t, IR_MATH_POWF) || term_applies(t, IR_MATH_FPOWI);
  if (!is_power && !term_applies(t, IR_ARITH_MULF)) return NULL;
  term *base = flow_operand(f, t, 0), *other = flow_operand(f, t, 1);
  if (is_power ? !flow_is_number(f, other, 2) : !flow_same(f, base, other)) return NULL;
  flow_use(f, t);
  return base;
}
