// reshape.c: reshapes as a collapse and an expansion of the fewest dimensions. Sizes are compared
// as products of factors, so `batch * length` is recognised however it was computed.
#include "core/import/builders/builders.h"

enum { FACTORING_FUEL = 256 };

typedef struct {
  int64_t constant;
  syms factors; // None is constant.
} product;

static void multiply(ir_context *ctx, product *p, const sym *size, int *fuel);

// False if the atom is no product itself.
static bool multiply_by_parts(ir_context *ctx, product *p, sym_atom atom, int *fuel) {
  const ir_op *op = atom.kind == SYM_QUOTIENT ? NULL : atom.value->op;
  if (atom.kind == SYM_VALUE && ir_is(op, IR_ARITH_MULI)) {
    multiply(ctx, p, sym_of(ctx, ir_operand(op, 0)), fuel);
    multiply(ctx, p, sym_of(ctx, ir_operand(op, 1)), fuel);
    return true;
  }
  if (atom.kind != SYM_EXTENT || !ir_is(op, IR_TENSOR_COLLAPSE_SHAPE)) return false;
  ir_attrs dims = ir_op_attr(op, "reassociation")->items.at[atom.number]->items;
  for (size_t i = 0; i < dims.count; i++)
    multiply(ctx, p, sym_extent(ctx, ir_operand(op, 0), (size_t)ir_attr_int_value(dims.at[i])),
             fuel);
  return true;
}

static void multiply(ir_context *ctx, product *p, const sym *size, int *fuel) {
  if (sym_is_constant(size)) {
    p->constant = wrap_mul(p->constant, size->constant);
  } else if (size->constant || size->terms.count > 1) {
    VEC_PUSH(ctx->scratch, p->factors, size);
  } else {
    sym_term term = size->terms.at[0];
    p->constant = wrap_mul(p->constant, term.coefficient);
    if ((*fuel)-- <= 0 || !multiply_by_parts(ctx, p, term.atom, fuel))
      VEC_PUSH(ctx->scratch, p->factors, sym_of_atom(ctx, term.atom));
  }
}

static product product_of(ir_context *ctx, syms sizes, size_t first, size_t end) {
  product p = {1};
  int fuel = FACTORING_FUEL;
  for (size_t i = first; i < end; i++) multiply(ctx, &p, sizes.at[i], &fuel);
  return p;
}

// Takes the factors that both have out of both.
static void cancel(product *a, product *b) {
  for (size_t i = a->factors.count; i--;) {
    size_t k = 0;
    while (k < b->factors.count && !sym_equal(a->factors.at[i], b->factors.at[k])) k++;
    if (k == b->factors.count) continue;
    a->factors.at[i] = a->factors.at[--a->factors.count];
    b->factors.at[k] = b->factors.at[--b->factors.count];
  }
}

static bool are_equal(product a, product b) {
  cancel(&a, &b);
  return a.constant == b.constant && !a.factors.count && !b.factors.count;
}

bool products_are_equal(ir_context *ctx, syms a, syms b) {
  return are_equal(product_of(ctx, a, 0, a.count), product_of(ctx, b, 0, b.count));
}

const sym *build_product(rewriter *rw, syms factors) {
  const sym *total = sym_int(rw->ctx, 1);
  for (size_t i = 0; i < factors.count; i++) total = sym_build_product(rw, total, factors.at[i]);
  return total;
}

static const sym *build_whole(rewriter *rw, product p) {
  return sym_scale(rw->ctx, build_product(rw, p.factors), p.constant);
}

const sym *build_missing_size(rewriter *rw, syms shape, syms others) {
  ir_context *ctx = rw->ctx;
  product whole = product_of(ctx, shape, 0, shape.count);
  product part = product_of(ctx, others, 0, others.count);
  cancel(&whole, &part);
  if (part.constant == 0 || (part.constant < 0 && !part.factors.count)) return sym_int(ctx, 0);
  if (part.constant > 0 && whole.constant % part.constant == 0) {
    whole.constant /= part.constant;
    part.constant = 1;
  }
  const sym *divisor = sym_build_max(rw, build_whole(rw, part), sym_int(ctx, 1));
  return sym_build_quotient(rw, build_whole(rw, whole), divisor);
}

// How many dimensions of each shape are in each group that keeps its elements to itself.
typedef struct {
  int_span from, to;
} grouping;

static bool can_cut(ir_context *ctx, syms from, size_t i, syms to, size_t k) {
  return are_equal(product_of(ctx, from, 0, i), product_of(ctx, to, 0, k)) ||
         are_equal(product_of(ctx, from, i, from.count), product_of(ctx, to, k, to.count));
}

static grouping group(ir_context *ctx, syms from, syms to) {
  grouping groups = {0};
  size_t from_cut = 0, to_cut = 0;
  for (size_t i = 1; i <= from.count && to.count; i++) {
    size_t k = i == from.count ? to.count : to_cut + 1;
    while (k < to.count && !can_cut(ctx, from, i, to, k)) k++;
    if (k == to.count && i < from.count) continue;
    VEC_PUSH(ctx->scratch, groups.from, (int64_t)(i - from_cut));
    VEC_PUSH(ctx->scratch, groups.to, (int64_t)(k - to_cut));
    from_cut = i;
    to_cut = k;
  }
  return groups;
}

// For a value that has the rank already, and so no expansion to check its sizes.
static ir_value *assume_shape(rewriter *rw, ir_value *value, syms shape) {
  ir_context *ctx = rw->ctx;
  syms own = sym_shape(ctx, value);
  int_span known = VEC_COPY(rw->scratch, value->type->shape);
  for (size_t i = 0; i < shape.count; i++) {
    if (!sym_stays_operand(shape.at[i])) known.at[i] = shape.at[i]->constant;
    if (are_equal(product_of(ctx, own, i, i + 1), product_of(ctx, shape, i, i + 1))) continue;
    ir_value *size = sym_build(rw, own.at[i]);
    cf_assert_compare(rw, CMPI_EQ, size, sym_build(rw, shape.at[i]),
                      "a reshape cannot put {0} elements into a dimension of size {1}");
  }
  return tensor_cast(rw, value, ir_type_tensor(ctx, known, value->type->element));
}

ir_value *build_reshape(rewriter *rw, ir_value *value, syms shape) {
  ir_context *ctx = rw->ctx;
  syms own = sym_shape(ctx, value);
  if (!product_of(ctx, own, 0, own.count).constant &&
      !product_of(ctx, shape, 0, shape.count).constant)
    return tensor_empty(rw, shape, value->type->element);
  if (!own.count && shape.count) {
    syms ones = syms_repeat(ctx, 1, shape.count);
    return assume_shape(rw, tensor_expand_shape(rw, value, (int_span){0}, ones), shape);
  }
  grouping groups = group(ctx, own, shape);
  if (groups.from.count < own.count) value = tensor_collapse_shape(rw, value, groups.from);
  if (groups.to.count < shape.count) return tensor_expand_shape(rw, value, groups.to, shape);
  return assume_shape(rw, value, shape);
}
