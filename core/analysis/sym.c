// sym.c: the algebra of symbolic sums. Arithmetic wraps, as it does on `index`.
#include "core/analysis/sym.h"

static int compare_syms(const sym *a, const sym *b);
static int compare_ints(int64_t a, int64_t b) { return (a > b) - (a < b); }

static int compare_atoms(const sym_atom *a, const sym_atom *b) {
  bool divides_a = a->kind == SYM_QUOTIENT, divides_b = b->kind == SYM_QUOTIENT;
  if (divides_a != divides_b) return divides_a - divides_b;
  int order = divides_a ? compare_syms(a->dividend, b->dividend)
                        : compare_ints((int64_t)a->value->id, (int64_t)b->value->id);
  return order ? order : compare_ints(a->number, b->number);
}

static int compare_syms(const sym *a, const sym *b) {
  if (a == b) return 0;
  int order = compare_ints((int64_t)a->terms.count, (int64_t)b->terms.count);
  for (size_t i = 0; !order && i < a->terms.count; i++) {
    order = compare_atoms(&a->terms.at[i].atom, &b->terms.at[i].atom);
    if (!order) order = compare_ints(a->terms.at[i].coefficient, b->terms.at[i].coefficient);
  }
  return order ? order : compare_ints(a->constant, b->constant);
}

bool sym_equal(const sym *a, const sym *b) { return compare_syms(a, b) == 0; }

bool syms_equal(syms a, syms b) {
  for (size_t i = 0; a.count == b.count && i < a.count; i++)
    if (!sym_equal(a.at[i], b.at[i])) return false;
  return a.count == b.count;
}

bool sym_coefficients_within(const sym *s, int64_t magnitude) {
  for (size_t i = 0; i < s->terms.count; i++)
    if (s->terms.at[i].coefficient > magnitude || s->terms.at[i].coefficient < -magnitude)
      return false;
  return true;
}

static sym *with_room(ir_context *ctx, int64_t constant, size_t terms) {
  sym *s = arena_allocate(ctx->scratch, 1, sizeof *s + terms * sizeof(sym_term));
  s->constant = constant;
  s->terms.at = (sym_term *)(s + 1);
  return s;
}

static void add_term(sym *s, int64_t coefficient, sym_atom atom) {
  if (coefficient) s->terms.at[s->terms.count++] = (sym_term){coefficient, atom};
}

const sym *sym_int(ir_context *ctx, int64_t value) { return with_room(ctx, value, 0); }

syms sym_ints(ir_context *ctx, int_span values) {
  syms list = VEC_NEW(ctx->scratch, syms, values.count);
  for (size_t i = 0; i < values.count; i++) list.at[i] = sym_int(ctx, values.at[i]);
  return list;
}

const sym *sym_of_atom(ir_context *ctx, sym_atom atom) {
  sym *s = with_room(ctx, 0, 1);
  add_term(s, 1, atom);
  return s;
}

// `a + factor * b`
static const sym *add_multiple(ir_context *ctx, const sym *a, const sym *b, int64_t factor) {
  sym *sum = with_room(ctx, wrap_add(a->constant, wrap_mul(factor, b->constant)),
                       a->terms.count + b->terms.count);
  for (size_t i = 0, j = 0; i < a->terms.count || j < b->terms.count;) {
    int order = i == a->terms.count   ? 1
                : j == b->terms.count ? -1
                                      : compare_atoms(&a->terms.at[i].atom, &b->terms.at[j].atom);
    sym_atom atom = order <= 0 ? a->terms.at[i].atom : b->terms.at[j].atom;
    int64_t left = order <= 0 ? a->terms.at[i++].coefficient : 0;
    int64_t right = order >= 0 ? b->terms.at[j++].coefficient : 0;
    add_term(sum, wrap_add(left, wrap_mul(factor, right)), atom);
  }
  return sum;
}

const sym *sym_add(ir_context *ctx, const sym *a, const sym *b) {
  return add_multiple(ctx, a, b, 1);
}
const sym *sym_sub(ir_context *ctx, const sym *a, const sym *b) {
  return add_multiple(ctx, a, b, -1);
}

const sym *sym_plus(ir_context *ctx, const sym *a, int64_t constant) {
  return constant ? add_multiple(ctx, a, &(sym){constant}, 1) : a;
}

const sym *sym_scale(ir_context *ctx, const sym *a, int64_t factor) {
  return factor == 1 ? a : add_multiple(ctx, &(sym){0}, a, factor);
}

// Whatever the divisor divides comes out of the quotient.
const sym *sym_floordiv(ir_context *ctx, const sym *a, int64_t divisor) {
  assert(divisor > 0);
  sym *whole = with_room(ctx, floor_div(a->constant, divisor), a->terms.count);
  sym *rest = with_room(ctx, floor_mod(a->constant, divisor), a->terms.count);
  for (size_t i = 0; i < a->terms.count; i++) {
    sym_term term = a->terms.at[i];
    if (term.coefficient % divisor == 0)
      add_term(whole, term.coefficient / divisor, term.atom);
    else
      add_term(rest, term.coefficient, term.atom);
  }
  if (sym_is_constant(rest)) return whole;
  return sym_add(ctx, whole, sym_of_atom(ctx, (sym_atom){SYM_QUOTIENT, NULL, divisor, rest}));
}

const sym *sym_ceildiv(ir_context *ctx, const sym *a, int64_t divisor) {
  if (sym_is_constant(a)) return sym_int(ctx, ceil_div(a->constant, divisor));
  return sym_floordiv(ctx, sym_plus(ctx, a, divisor - 1), divisor);
}

const sym *sym_mod(ir_context *ctx, const sym *a, int64_t divisor) {
  return add_multiple(ctx, a, sym_floordiv(ctx, a, divisor), -divisor);
}

const sym *sym_replace(ir_context *ctx, const sym *s, const ir_value *from, const sym *to) {
  const sym *sum = sym_int(ctx, s->constant);
  for (size_t i = 0; i < s->terms.count; i++) {
    sym_atom atom = s->terms.at[i].atom;
    const sym *part =
        atom.kind == SYM_QUOTIENT
            ? sym_floordiv(ctx, sym_replace(ctx, atom.dividend, from, to), atom.number)
        : atom.kind == SYM_VALUE && atom.value == from ? to
                                                       : sym_of_atom(ctx, atom);
    sum = add_multiple(ctx, sum, part, s->terms.at[i].coefficient);
  }
  return sum;
}

bool sym_varies_in(const sym *s, const ir_op *op) {
  for (size_t i = 0; i < s->terms.count; i++) {
    const sym_atom *atom = &s->terms.at[i].atom;
    if (atom->dividend ? sym_varies_in(atom->dividend, op) : ir_defined_inside(atom->value, op))
      return true;
  }
  return false;
}

const sym *sym_of_affine(ir_context *ctx, const affine_expr *expr, size_t dims, syms operands) {
  if (expr->kind == AFFINE_CONSTANT) return sym_int(ctx, expr->value);
  if (!expr->left) return operands.at[(size_t)expr->value + (expr->kind == AFFINE_DIM ? 0 : dims)];
  const sym *left = sym_of_affine(ctx, expr->left, dims, operands);
  const sym *right = sym_of_affine(ctx, expr->right, dims, operands);
  if (!left || !right) return NULL;
  if (expr->kind == AFFINE_ADD) return sym_add(ctx, left, right);
  if (expr->kind == AFFINE_MUL && sym_is_constant(left))
    return sym_scale(ctx, right, left->constant);
  if (!sym_is_constant(right)) return NULL;
  if (expr->kind == AFFINE_MUL) return sym_scale(ctx, left, right->constant);
  if (right->constant <= 0) return NULL;
  return (expr->kind == AFFINE_MOD        ? sym_mod
          : expr->kind == AFFINE_FLOORDIV ? sym_floordiv
                                          : sym_ceildiv)(ctx, left, right->constant);
}
