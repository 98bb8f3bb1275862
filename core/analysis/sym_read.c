// sym_read.c: reads index values and extents off the IR.
// Each reading may look through a fixed number of ops; past that, a value is its own atom. So no
// reading costs more than a constant, however long the chain behind it.
#include "core/analysis/shapes.h"
#include "core/analysis/sym.h"
#include "core/analysis/wrapping.h"
#include "core/ops/arith.h"
#include "core/ops/scf.h"
#include "core/ops/tensor.h"

enum { ARITHMETIC_FUEL = 64, LONGEST_SHAPE_CHAIN = 1024 };
// A remainder is written out as `a - a floordiv d * d`. So a chain of them doubles in size with
// each link, and a later division may part the two terms, which are far larger than their sum.
enum { MAX_NESTED_TERMS = 256, MAX_NESTED_COEFFICIENT = 1 << 23 };

typedef struct {
  ir_context *ctx;
  int fuel;
  bool exact;   // Whether the reading must be the value itself, not only equal to it modulo 2^64,
  bool wrapped; // and whether it has then looked through an op that may wrap.
} reader;

static const sym *read_value(reader *r, ir_value *value);

// NULL if the sum may differ from the value.
static const sym *read_exactly(reader *r, ir_value *value) {
  reader inner = {r->ctx, r->fuel, .exact = true};
  const sym *s = read_value(&inner, value);
  r->fuel = inner.fuel;
  return inner.wrapped && !sym_is_constant(s) ? NULL : s;
}

static const sym *read_size(reader *r, ir_value *size) {
  reader inner = {r->ctx, r->fuel};
  const sym *s = read_value(&inner, size);
  r->fuel = inner.fuel;
  return s;
}

// Entry `i` of a list in split form. Its static part is an attribute, or for NULL the result shape.
static const sym *read_mixed(reader *r, const ir_op *op, const char *statics, ir_values dynamics,
                             size_t i) {
  int_span list = statics ? ir_op_ints(op, statics) : ir_result(op)->type->shape;
  if (list.at[i] != IR_DYNAMIC) return sym_int(r->ctx, list.at[i]);
  return read_size(r, dynamics.at[ir_dynamic_count(SPAN_PART(list, 0, i))]);
}

static const sym *read_extent(reader *r, ir_value *shaped, size_t dim);

static const sym *read_collapsed_extent(reader *r, const ir_op *op, size_t dim) {
  int_span groups = reshape_groups(r->ctx, op);
  size_t first = 0;
  for (size_t g = 0; g < dim; g++) first += (size_t)groups.at[g];
  const sym *product = sym_int(r->ctx, 1);
  for (size_t i = first; i < first + (size_t)groups.at[dim]; i++) {
    const sym *factor = read_extent(r, ir_operand(op, 0), i);
    if (!sym_is_constant(product) && !sym_is_constant(factor)) return NULL;
    product = sym_is_constant(factor) ? sym_scale(r->ctx, product, factor->constant)
                                      : sym_scale(r->ctx, factor, product->constant);
  }
  return product;
}

// What the op that made a shaped value says of one extent, or NULL.
static const sym *read_made_extent(reader *r, const ir_op *op, size_t dim) {
  ir_context *ctx = r->ctx;
  const sym *sum;
  switch (ir_kind(op)) {
  case IR_TENSOR_EMPTY:
  case IR_TENSOR_GENERATE:
  case IR_MEMREF_ALLOC:
  case IR_MEMREF_ALLOCA: return read_mixed(r, op, NULL, op->operands, dim);
  case IR_TENSOR_SPLAT:
    return read_mixed(r, op, NULL, SPAN_PART(op->operands, 1, op->operands.count - 1), dim);
  case IR_TENSOR_EXTRACT_SLICE:
  case IR_MEMREF_SUBVIEW:
    sum = read_mixed(r, op, "static_sizes", ir_op_segment(op, 2),
                     (size_t)slice_kept_dims(ctx, op).at[dim]);
    // Code that never runs may have a negative size, which must not end up in a type.
    return sym_is_constant(sum) && sum->constant < 0 ? NULL : sum;
  case IR_TENSOR_EXPAND_SHAPE:
  case IR_MEMREF_EXPAND_SHAPE:
    return read_mixed(r, op, "static_output_shape",
                      SPAN_PART(op->operands, 1, op->operands.count - 1), dim);
  case IR_TENSOR_COLLAPSE_SHAPE:
  case IR_MEMREF_COLLAPSE_SHAPE: return read_collapsed_extent(r, op, dim);
  case IR_TENSOR_PAD:
    sum = read_extent(r, ir_operand(op, 0), dim);
    sum = sym_add(ctx, sum, read_mixed(r, op, "static_low", ir_op_segment(op, 1), dim));
    return sym_add(ctx, sum, read_mixed(r, op, "static_high", ir_op_segment(op, 2), dim));
  case IR_TENSOR_CONCAT:
    sum = read_extent(r, ir_operand(op, 0), dim);
    for (size_t i = 1; (int64_t)dim == ir_op_int(op, "dim") && i < op->operands.count; i++)
      sum = sym_add(ctx, sum, read_extent(r, ir_operand(op, i), dim));
    return sum;
  default: return NULL;
  }
}

static const sym *read_extent(reader *r, ir_value *shaped, size_t dim) {
  for (int i = 0; shaped->type->shape.at[dim] == IR_DYNAMIC && i < LONGEST_SHAPE_CHAIN; i++) {
    ir_value *source = same_shape_source(shaped);
    if (!source) break;
    shaped = source;
  }
  int64_t extent = shaped->type->shape.at[dim];
  if (extent != IR_DYNAMIC) return sym_int(r->ctx, extent);
  const sym *made = shaped->op && r->fuel-- > 0 ? read_made_extent(r, shaped->op, dim) : NULL;
  return made ? made : sym_of_atom(r->ctx, (sym_atom){SYM_EXTENT, shaped, (int64_t)dim});
}

static const sym *read_linear(reader *r, const ir_op *op) {
  ir_context *ctx = r->ctx;
  bool wrapped = r->wrapped;
  const sym *a = read_value(r, ir_operand(op, 0)), *b = read_value(r, ir_operand(op, 1));
  if (ir_is(op, IR_ARITH_MULI) && !sym_is_constant(a) && !sym_is_constant(b)) {
    r->wrapped = wrapped; // The product is an atom, whatever its factors are.
    return NULL;
  }
  if (r->exact && !r->wrapped) r->wrapped = index_may_be_huge(ir_result(op));
  if (ir_is(op, IR_ARITH_ADDI)) return sym_add(ctx, a, b);
  if (ir_is(op, IR_ARITH_SUBI)) return sym_sub(ctx, a, b);
  return sym_is_constant(b) ? sym_scale(ctx, a, b->constant) : sym_scale(ctx, b, a->constant);
}

static const sym *read_division(reader *r, const ir_op *op) {
  const sym *a = read_exactly(r, ir_operand(op, 0)), *b = read_exactly(r, ir_operand(op, 1));
  if (!a || !b || sym_static(b) <= 0) return NULL;
  if (ir_is(op, IR_ARITH_FLOORDIVSI)) return sym_floordiv(r->ctx, a, b->constant);
  // Rounding up adds to the dividend.
  if (!sym_is_constant(a) && index_may_be_huge(ir_operand(op, 0))) return NULL;
  return sym_ceildiv(r->ctx, a, b->constant);
}

static bool contains(const affine_expr *expr, affine_kind kind) {
  return expr->kind == kind ||
         (expr->left && (contains(expr->left, kind) || contains(expr->right, kind)));
}

static const sym *read_application(reader *r, const ir_op *op) {
  const ir_map *map = ir_op_attr(op, "map")->map;
  const affine_expr *expr = map->results.at[0];
  bool has_remainder = contains(expr, AFFINE_MOD);
  bool needs_exact =
      has_remainder || contains(expr, AFFINE_FLOORDIV) || contains(expr, AFFINE_CEILDIV);
  syms operands = VEC_NEW(r->ctx->scratch, syms, op->operands.count);
  for (size_t i = 0; i < operands.count; i++) {
    operands.at[i] = (needs_exact ? read_exactly : read_value)(r, ir_operand(op, i));
    if (!operands.at[i]) return NULL;
    if (has_remainder && !sym_is_constant(operands.at[i]) && index_may_be_huge(ir_operand(op, i)))
      return NULL;
  }
  return sym_of_affine(r->ctx, expr, map->dims, operands);
}

// Whether the dividends in `s` have small coefficients, and no more terms than `*budget`.
static bool quotients_fit(const sym *s, int64_t *budget) {
  for (size_t i = 0; i < s->terms.count; i++) {
    const sym *dividend = s->terms.at[i].atom.dividend;
    if (!dividend) continue;
    *budget -= (int64_t)dividend->terms.count;
    if (*budget < 0 || !sym_coefficients_within(dividend, MAX_NESTED_COEFFICIENT) ||
        !quotients_fit(dividend, budget))
      return false;
  }
  return true;
}

static bool is_small(const sym *s) { return quotients_fit(s, &(int64_t){MAX_NESTED_TERMS}); }

static const sym *read_op(reader *r, const ir_op *op) {
  int64_t dim;
  switch (ir_kind(op)) {
  case IR_ARITH_ADDI:
  case IR_ARITH_SUBI:
  case IR_ARITH_MULI: return read_linear(r, op);
  case IR_ARITH_FLOORDIVSI:
  case IR_ARITH_CEILDIVSI: return read_division(r, op);
  case IR_AFFINE_APPLY: return read_application(r, op);
  case IR_TENSOR_DIM:
  case IR_MEMREF_DIM:
    if (!arith_constant_int(ir_operand(op, 1), &dim) || (uint64_t)dim >= ir_rank(ir_operand(op, 0)))
      return NULL;
    return read_extent(r, ir_operand(op, 0), (size_t)dim);
  default: return NULL;
  }
}

static const sym *read_value(reader *r, ir_value *value) {
  int64_t constant;
  // IR_DYNAMIC cannot be told from "dynamic" in a static list, so it stays a value.
  if (arith_constant_int(value, &constant) && constant != IR_DYNAMIC)
    return sym_int(r->ctx, constant);
  const sym *s =
      value->op && ir_is_index(value->type) && r->fuel-- > 0 ? read_op(r, value->op) : NULL;
  if (s && !sym_is(s, IR_DYNAMIC) && is_small(s)) return s;
  return sym_of_atom(r->ctx, (sym_atom){SYM_VALUE, value});
}

const sym *sym_of(ir_context *ctx, ir_value *index) {
  return read_value(&(reader){ctx, ARITHMETIC_FUEL}, index);
}

const sym *sym_of_exact(ir_context *ctx, ir_value *index) {
  return read_exactly(&(reader){ctx, ARITHMETIC_FUEL}, index);
}

const sym *sym_extent(ir_context *ctx, ir_value *shaped, size_t dim) {
  return read_extent(&(reader){ctx, ARITHMETIC_FUEL}, shaped, dim);
}

syms sym_of_all(ir_context *ctx, ir_values indices) {
  syms list = VEC_NEW(ctx->scratch, syms, indices.count);
  for (size_t i = 0; i < list.count; i++) list.at[i] = sym_of(ctx, indices.at[i]);
  return list;
}

syms sym_mixed(ir_context *ctx, int_span statics, ir_values dynamics) {
  syms list = VEC_NEW(ctx->scratch, syms, statics.count);
  for (size_t i = 0, next = 0; i < list.count; i++)
    list.at[i] = statics.at[i] == IR_DYNAMIC ? sym_of(ctx, dynamics.at[next++])
                                             : sym_int(ctx, statics.at[i]);
  return list;
}

syms sym_shape(ir_context *ctx, ir_value *shaped) {
  syms shape = VEC_NEW(ctx->scratch, syms, ir_rank(shaped));
  for (size_t i = 0; i < shape.count; i++) shape.at[i] = sym_extent(ctx, shaped, i);
  return shape;
}

syms sym_of_map(ir_context *ctx, const ir_map *map, syms operands) {
  syms results = VEC_NEW(ctx->scratch, syms, map->results.count);
  for (size_t i = 0; i < results.count; i++) {
    results.at[i] = sym_of_affine(ctx, map->results.at[i], map->dims, operands);
    if (!results.at[i] || !is_small(results.at[i])) return (syms){0};
  }
  return results;
}

syms sym_choices(ir_context *ctx, const ir_op *op) {
  syms operands = VEC_NEW(ctx->scratch, syms, op->operands.count);
  for (size_t i = 0; i < operands.count; i++) {
    operands.at[i] = sym_of_exact(ctx, ir_operand(op, i));
    if (!operands.at[i]) return (syms){0};
  }
  return sym_of_map(ctx, ir_op_attr(op, "map")->map, operands);
}
