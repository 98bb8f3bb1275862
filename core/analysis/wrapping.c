// wrapping.c: interval arithmetic in doubles, which have the range to show an overflow. Their
// rounding is covered by calling half of an index's range huge already.
#include "core/analysis/wrapping.h"

#include "core/ops/arith.h"
#include "core/ops/scf.h"

#include <math.h>

enum { FUEL = 64 };
#define HUGE_INDEX 0x1p62
#define LARGEST_COUNT 0x1p39

typedef struct {
  double low, high;
} interval;

static const interval anything = {-0x1p63, 0x1p63};

static double magnitude(interval x) { return fmax(-x.low, x.high); }
static interval around_zero(double radius) { return (interval){-radius, radius}; }
static interval unless_wrapped(interval x) { return magnitude(x) < HUGE_INDEX ? x : anything; }

static interval sum(interval a, interval b) {
  return unless_wrapped((interval){a.low + b.low, a.high + b.high});
}

static interval product(interval a, interval b) {
  return unless_wrapped(around_zero(magnitude(a) * magnitude(b)));
}

static interval quotient(interval a, interval divisor) {
  return around_zero(divisor.low > 1 ? magnitude(a) / divisor.low + 1 : magnitude(a));
}

static interval extremum(double (*pick)(double, double), interval a, interval b) {
  return (interval){pick(a.low, b.low), pick(a.high, b.high)};
}

static interval range_of(const ir_value *value, int *fuel);

static interval range_of_expr(const ir_op *op, const ir_map *map, const affine_expr *expr,
                              int *fuel) {
  if (expr->kind == AFFINE_CONSTANT) return (interval){(double)expr->value, (double)expr->value};
  if (!expr->left)
    return range_of(
        ir_operand(op, (size_t)expr->value + (expr->kind == AFFINE_DIM ? 0 : map->dims)), fuel);
  if (--*fuel < 0) return anything;
  interval right = range_of_expr(op, map, expr->right, fuel);
  if (expr->kind == AFFINE_MOD) return (interval){0, magnitude(right)};
  interval left = range_of_expr(op, map, expr->left, fuel);
  return (expr->kind == AFFINE_ADD   ? sum
          : expr->kind == AFFINE_MUL ? product
                                     : quotient)(left, right);
}

static interval range_of_affine(const ir_op *op, int *fuel) {
  const ir_map *map = ir_op_attr(op, "map")->map;
  interval range = range_of_expr(op, map, map->results.at[0], fuel);
  for (size_t i = 1; i < map->results.count; i++)
    range = extremum(ir_is(op, IR_AFFINE_MIN) ? fmin : fmax, range,
                     range_of_expr(op, map, map->results.at[i], fuel));
  return range;
}

// Of an elementwise op whose last two operands are indices.
static interval range_of_binary(const ir_op *op, int *fuel) {
  interval b = range_of(ir_operand(op, op->operands.count - 1), fuel);
  interval a = range_of(ir_operand(op, op->operands.count - 2), fuel);
  switch (ir_kind(op)) {
  case IR_ARITH_ADDI: return sum(a, b);
  case IR_ARITH_SUBI: return sum(a, (interval){-b.high, -b.low});
  case IR_ARITH_MULI: return product(a, b);
  case IR_ARITH_MINSI: return extremum(fmin, a, b);
  case IR_ARITH_MAXSI: return extremum(fmax, a, b);
  case IR_ARITH_SELECT: return (interval){fmin(a.low, b.low), fmax(a.high, b.high)};
  case IR_ARITH_DIVSI:
  case IR_ARITH_FLOORDIVSI:
  case IR_ARITH_CEILDIVSI: return quotient(a, b);
  case IR_ARITH_DIVUI:
  case IR_ARITH_CEILDIVUI: return a.low >= 0 ? (interval){0, a.high} : anything;
  case IR_ARITH_REMSI: return around_zero(magnitude(b));
  case IR_ARITH_REMUI:
  case IR_ARITH_MINUI:
  case IR_ARITH_ANDI: return b.low >= 0 ? (interval){0, b.high} : anything;
  default: return anything;
  }
}

static bool is_loop_counter(const ir_value *argument) {
  const ir_op *loop = argument->block->parent;
  return ir_has_trait(loop, IR_TRAIT_LOOP) && argument->index < loop_ivs(loop).count;
}

static interval range_of(const ir_value *value, int *fuel) {
  const ir_op *op = value->op;
  int64_t constant;
  if (arith_constant_int(value, &constant)) return (interval){(double)constant, (double)constant};
  if (!op) return is_loop_counter(value) ? around_zero(LARGEST_COUNT) : anything;
  if (--*fuel < 0) return anything;
  switch (ir_kind(op)) {
  case IR_TENSOR_DIM:
  case IR_MEMREF_DIM:
  case IR_LINALG_INDEX: return (interval){0, LARGEST_COUNT};
  case IR_ARITH_INDEX_CAST:
  case IR_ARITH_INDEX_CASTUI:
    return unless_wrapped(around_zero(ldexp(1, (int)ir_operand(op, 0)->type->scalar.width)));
  case IR_AFFINE_APPLY:
  case IR_AFFINE_MIN:
  case IR_AFFINE_MAX: return range_of_affine(op, fuel);
  default:
    return ir_has_trait(op, IR_TRAIT_ELEMENTWISE) && op->operands.count >= 2
               ? range_of_binary(op, fuel)
               : anything;
  }
}

bool index_may_be_huge(const ir_value *index) {
  return magnitude(range_of(index, &(int){FUEL})) >= HUGE_INDEX;
}
