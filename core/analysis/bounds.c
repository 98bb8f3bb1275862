// bounds.c: finds a constant lower bound of a sum by eliminating its atoms one at a time.
// The atom defined last goes first, replaced by its own bounds, which mention only earlier atoms.
// So relations survive: in `n - i`, with `i < n`, the `n` cancels before anything is asked of it.
#include "core/analysis/bounds.h"

#include "core/ops/arith.h"
#include "core/ops/linalg.h"
#include "core/ops/scf.h"

enum { QUERY_FUEL = 400 };
#define UNBOUNDED INT64_MIN
// Numbers stay small enough that no product of two of them wraps.
#define LARGEST_FACTOR (INT64_C(1) << 20)
#define LARGEST_CONSTANT (INT64_C(1) << 41)

typedef struct {
  ir_context *ctx;
  int fuel;
} prover;

// What is known of an atom on one side: `scale * atom` is bounded by each of `options`, or, if
// `one_of` is set, equal to one of them.
typedef struct {
  syms options;
  bool one_of;
  int64_t scale;
} limits;

static bool is_divisible(prover *p, const sym *s, int64_t divisor);
static int64_t lowest(prover *p, const sym *s);

static limits just(ir_context *ctx, const sym *bound) {
  return (limits){VEC_COPY(ctx->scratch, SYMS(bound)), false, 1};
}

static bool is_iv(const ir_value *value) {
  const ir_op *loop = value->block ? value->block->parent : NULL;
  return ir_has_trait(loop, IR_TRAIT_LOOP) && loop_counts_indices(loop) &&
         value->index < loop_ivs(loop).count;
}

static const sym *last_iv(prover *p, loop_range range) {
  ir_context *ctx = p->ctx;
  int64_t step = sym_static(range.step), trips;
  if (loop_constant_trips(ctx, range, &trips))
    return sym_plus(ctx, range.lower, (trips - 1) * step);
  bool lands = step > 1 && is_divisible(p, sym_sub(ctx, range.upper, range.lower), step);
  return sym_plus(ctx, range.upper, lands ? -step : -1);
}

// The operands from `first` on. One that may have wrapped is an atom.
static syms exact_operands(ir_context *ctx, const ir_op *op, size_t first) {
  syms list = {0};
  for (size_t i = first; i < op->operands.count; i++) {
    const sym *exact = sym_of_exact(ctx, ir_operand(op, i));
    VEC_PUSH(ctx->scratch, list,
             exact ? exact : sym_of_atom(ctx, (sym_atom){SYM_VALUE, ir_operand(op, i)}));
  }
  return list;
}

// The values that `op` chooses among, or none.
static syms choices_of(ir_context *ctx, const ir_op *op) {
  switch (op ? ir_kind(op) : IR_OTHER) {
  case IR_ARITH_MINSI:
  case IR_ARITH_MAXSI: return exact_operands(ctx, op, 0);
  case IR_ARITH_SELECT: return exact_operands(ctx, op, 1);
  case IR_AFFINE_APPLY:
  case IR_AFFINE_MIN:
  case IR_AFFINE_MAX:
    return sym_of_map(ctx, ir_op_attr(op, "map")->map, exact_operands(ctx, op, 0));
  default: return (syms){0};
  }
}

// Truncating and unsigned division of what is not negative are those of affine maps.
static const sym *as_affine_division(prover *p, const ir_op *op) {
  int64_t divisor;
  if (!arith_constant_int(ir_operand(op, 1), &divisor) || divisor <= 0) return NULL;
  const sym *dividend = sym_of_exact(p->ctx, ir_operand(op, 0));
  if (!dividend || lowest(p, dividend) < 0) return NULL;
  if (ir_is(op, IR_ARITH_CEILDIVUI)) return sym_ceildiv(p->ctx, dividend, divisor);
  bool is_quotient = ir_is(op, IR_ARITH_DIVSI) || ir_is(op, IR_ARITH_DIVUI);
  return (is_quotient ? sym_floordiv : sym_mod)(p->ctx, dividend, divisor);
}

// NULL if there is none.
static const sym *op_limit(prover *p, const ir_op *op, bool upper) {
  ir_context *ctx = p->ctx;
  int64_t constant;
  switch (ir_kind(op)) {
  case IR_LINALG_INDEX:
    if (!upper) return sym_int(ctx, 0);
    if (!linalg_is_structured(ir_parent(op))) return NULL;
    return sym_plus(ctx, linalg_extent(ctx, ir_parent(op), (size_t)ir_op_int(op, "dim")), -1);
  case IR_ARITH_REMUI:
    if (!arith_constant_int(ir_operand(op, 1), &constant) || constant <= 0) return NULL;
    return sym_int(ctx, upper ? constant - 1 : 0);
  case IR_ARITH_REMSI:
  case IR_ARITH_DIVSI:
  case IR_ARITH_DIVUI:
  case IR_ARITH_CEILDIVUI: return as_affine_division(p, op);
  case IR_ARITH_INDEX_CASTUI:
    return upper || ir_operand(op, 0)->type->scalar.width == 64 ? NULL : sym_int(ctx, 0);
  default: return NULL;
  }
}

static limits limits_of(prover *p, sym_atom atom, bool upper) {
  ir_context *ctx = p->ctx;
  if (atom.kind == SYM_EXTENT) return upper ? (limits){0} : just(ctx, sym_int(ctx, 0));
  if (atom.kind == SYM_QUOTIENT) {
    limits known = just(ctx, sym_plus(ctx, atom.dividend, upper ? 0 : 1 - atom.number));
    known.scale = atom.number;
    return known;
  }
  if (!ir_is_index(atom.value->type)) return (limits){0};
  if (is_iv(atom.value)) {
    loop_range range = loop_range_of(ctx, atom.value->block->parent, atom.value->index);
    int64_t trips;
    // With no trips any answer is true. This one gives empty tiles, and never a negative size.
    if (loop_constant_trips(ctx, range, &trips) && !trips) return just(ctx, range.upper);
    return just(ctx, upper ? last_iv(p, range) : range.lower);
  }
  const ir_op *op = atom.value->op;
  if (!op) return (limits){0};
  const sym *limit = op_limit(p, op, upper);
  if (limit) return just(ctx, limit);
  bool is_min = ir_is(op, IR_AFFINE_MIN) || ir_is(op, IR_ARITH_MINSI);
  return (limits){choices_of(ctx, op), ir_is(op, IR_ARITH_SELECT) || is_min != upper, 1};
}

static bool defined_before(const ir_value *a, const ir_value *b) {
  const ir_op *x = a->op ? a->op : a->block->parent, *y = b->op ? b->op : b->block->parent;
  return x != y && ir_precedes(x, y);
}

// The last value under an atom, and how many quotients are wrapped around it.
typedef struct {
  const ir_value *value;
  int depth;
} position;

static size_t last_term(const sym *s, position *out) {
  size_t last = 0;
  for (size_t i = 0; i < s->terms.count; i++) {
    const sym_atom *atom = &s->terms.at[i].atom;
    position here = {atom->value, 0};
    if (atom->dividend) {
      last_term(atom->dividend, &here);
      here.depth++;
    }
    if (i == 0 || defined_before(out->value, here.value) ||
        (!defined_before(here.value, out->value) && here.depth >= out->depth)) {
      *out = here;
      last = i;
    }
  }
  return last;
}

static bool is_tame(const sym *s) {
  return sym_coefficients_within(s, LARGEST_FACTOR) && s->constant <= LARGEST_CONSTANT &&
         s->constant >= -LARGEST_CONSTANT;
}

static int64_t common_factor(const sym *s) {
  int64_t factor = 0;
  for (size_t i = 0; i < s->terms.count; i++) {
    int64_t other = max_i64(s->terms.at[i].coefficient, -s->terms.at[i].coefficient);
    while (other) {
      int64_t rest = factor % other;
      factor = other;
      other = rest;
    }
  }
  return factor;
}

// `s` has no constant and no common factor.
static int64_t eliminate(prover *p, const sym *s) {
  ir_context *ctx = p->ctx;
  sym_term term = s->terms.at[last_term(s, &(position){0})];
  limits known = limits_of(p, term.atom, term.coefficient < 0);
  if (!known.options.count || known.scale > LARGEST_FACTOR) return UNBOUNDED;
  const sym *rest = sym_sub(ctx, s, sym_scale(ctx, sym_of_atom(ctx, term.atom), term.coefficient));
  rest = sym_scale(ctx, rest, known.scale);
  int64_t best = known.one_of ? INT64_MAX : UNBOUNDED;
  for (size_t i = 0; i < known.options.count && !(known.one_of && best == UNBOUNDED); i++) {
    const sym *option = known.options.at[i];
    int64_t bound = is_tame(option)
                        ? lowest(p, sym_add(ctx, rest, sym_scale(ctx, option, term.coefficient)))
                        : UNBOUNDED;
    best = known.one_of ? min_i64(best, bound) : max_i64(best, bound);
  }
  return best == UNBOUNDED ? best : ceil_div(best, known.scale);
}

static int64_t lowest(prover *p, const sym *s) {
  if (sym_is_constant(s)) return s->constant;
  if (p->fuel-- <= 0 || !is_tame(s)) return UNBOUNDED;
  // Dividing by the common factor rounds the bound up to a value that the sum can take.
  int64_t factor = common_factor(s);
  int64_t bound = eliminate(p, sym_floordiv(p->ctx, sym_plus(p->ctx, s, -s->constant), factor));
  if (bound < -LARGEST_CONSTANT || bound > LARGEST_CONSTANT) return UNBOUNDED;
  return bound * factor + s->constant;
}

static bool is_divisible(prover *p, const sym *s, int64_t divisor) {
  if (sym_is_constant(s)) return s->constant % divisor == 0;
  if (p->fuel-- <= 0 || !is_tame(s)) return false;
  ir_context *ctx = p->ctx;
  sym_term term = s->terms.at[last_term(s, &(position){0})];
  const sym *rest = sym_sub(ctx, s, sym_scale(ctx, sym_of_atom(ctx, term.atom), term.coefficient));
  if (term.coefficient % divisor == 0) return is_divisible(p, rest, divisor);
  if (term.atom.kind != SYM_VALUE || !ir_is_index(term.atom.value->type)) return false;

  syms choices = choices_of(ctx, term.atom.value->op);
  if (is_iv(term.atom.value)) {
    loop_range range = loop_range_of(ctx, term.atom.value->block->parent, term.atom.value->index);
    if (!is_divisible(p, sym_scale(ctx, range.step, term.coefficient), divisor)) return false;
    choices = just(ctx, range.lower).options;
  }
  for (size_t i = 0; i < choices.count; i++)
    if (!is_divisible(p, sym_add(ctx, rest, sym_scale(ctx, choices.at[i], term.coefficient)),
                      divisor))
      return false;
  return choices.count > 0;
}

// The lower bound of `a - b`, either of which may be NULL for zero.
static int64_t lowest_difference(ir_context *ctx, const sym *a, const sym *b) {
  static const sym zero = {0};
  if (!a) a = &zero;
  if (!b) b = &zero;
  int64_t bound;
  if (__builtin_sub_overflow(a->constant, b->constant, &bound)) return UNBOUNDED;
  arena_mark mark = arena_save(ctx->scratch);
  bound = lowest(&(prover){ctx, QUERY_FUEL}, sym_sub(ctx, a, b));
  arena_restore(ctx->scratch, mark);
  return bound;
}

bool bounds_prove_le(ir_context *ctx, const sym *a, const sym *b) {
  return lowest_difference(ctx, b, a) >= 0;
}

bool bounds_prove_lt(ir_context *ctx, const sym *a, const sym *b) {
  return lowest_difference(ctx, b, a) > 0;
}

bool bounds_prove_equal(ir_context *ctx, const sym *a, const sym *b) {
  return sym_equal(a, b) || (bounds_prove_le(ctx, a, b) && bounds_prove_le(ctx, b, a));
}

bool bounds_lower(ir_context *ctx, const sym *s, int64_t *out) {
  *out = lowest_difference(ctx, s, NULL);
  return *out != UNBOUNDED;
}

bool bounds_upper(ir_context *ctx, const sym *s, int64_t *out) {
  int64_t negated = lowest_difference(ctx, NULL, s);
  *out = negated == UNBOUNDED ? INT64_MAX : -negated;
  return negated != UNBOUNDED;
}

bool bounds_constant(ir_context *ctx, const sym *s, int64_t *out) {
  int64_t lower;
  return bounds_upper(ctx, s, out) && bounds_lower(ctx, s, &lower) && lower == *out;
}

bool bounds_divisible(ir_context *ctx, const sym *s, int64_t divisor) {
  arena_mark mark = arena_save(ctx->scratch);
  bool divisible = divisor > 0 && is_divisible(&(prover){ctx, QUERY_FUEL}, s, divisor);
  arena_restore(ctx->scratch, mark);
  return divisible;
}

static bool indices_fit(ir_context *ctx, const ir_op *op, size_t tensor) {
  ir_value *shaped = ir_operand(op, tensor);
  for (size_t i = 0; i < ir_rank(shaped); i++) {
    const sym *index = sym_of(ctx, ir_operand(op, tensor + 1 + i));
    if (lowest_difference(ctx, index, NULL) < 0 ||
        !bounds_prove_lt(ctx, index, sym_extent(ctx, shaped, i)))
      return false;
  }
  return true;
}

static bool divides_by_variable(affine_exprs exprs) {
  for (size_t i = 0; i < exprs.count; i++) {
    const affine_expr *expr = exprs.at[i];
    if (!expr->left) continue;
    if ((expr->kind >= AFFINE_MOD && expr->right->kind != AFFINE_CONSTANT) ||
        divides_by_variable(SPAN_OF(affine_exprs, const affine_expr *, expr->left, expr->right)))
      return true;
  }
  return false;
}

static bool may_trap_itself(ir_context *ctx, const ir_op *op) {
  if (ir_is(op, IR_CF_ASSERT)) return true;
  if (ir_is(op, IR_AFFINE_APPLY) || ir_is(op, IR_AFFINE_MIN) || ir_is(op, IR_AFFINE_MAX))
    return divides_by_variable(ir_op_attr(op, "map")->map->results);
  if (!ir_has_trait(op, IR_TRAIT_MAY_TRAP)) return false;
  if (ir_is(op, IR_TENSOR_EXTRACT)) return !indices_fit(ctx, op, 0);
  if (ir_is(op, IR_TENSOR_INSERT)) return !indices_fit(ctx, op, 1);
  uint64_t divisor;
  return !ir_has_trait(op, IR_TRAIT_ELEMENTWISE) ||
         !arith_constant_bits(ir_operand(op, 1), &divisor) || divisor == 0;
}

bool bounds_may_trap(ir_context *ctx, const ir_op *op) {
  arena_mark mark = arena_save(ctx->scratch);
  const ir_op *inner = op;
  while (inner && !may_trap_itself(ctx, inner)) inner = ir_walk_next(inner, op);
  arena_restore(ctx->scratch, mark);
  return inner != NULL;
}

bool bounds_always_fails(ir_context *ctx, const ir_op *op) {
  const ir_op *comparison = ir_is(op, IR_CF_ASSERT) ? ir_operand(op, 0)->op : NULL;
  if (!ir_is(comparison, IR_ARITH_CMPI) || !ir_is_index(ir_operand(comparison, 0)->type))
    return false;
  arena_mark mark = arena_save(ctx->scratch);
  int64_t a, b;
  bool is_constant = bounds_constant(ctx, sym_of(ctx, ir_operand(comparison, 0)), &a) &&
                     bounds_constant(ctx, sym_of(ctx, ir_operand(comparison, 1)), &b);
  arena_restore(ctx->scratch, mark);
  uint64_t holds;
  return is_constant &&
         comparison->def->evaluate(comparison, (uint64_t[]){(uint64_t)a, (uint64_t)b}, &holds) &&
         !holds;
}

const ir_op *bounds_failing_check(ir_context *ctx, const ir_op *op) {
  for (; op; op = op->previous ? op->previous : ir_parent(op))
    if (bounds_always_fails(ctx, op)) return op;
  return NULL;
}
