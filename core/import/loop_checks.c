// loop_checks.c: asserts that the operands of a structured op fit its loops.
// An operand dimension that is indexed by one loop must have that loop's extent. One indexed by any
// other expression must hold the expression's range, which is exact for linear expressions and
// their quotients, and for any expression over small static loops; otherwise it may be too wide.
#include "core/analysis/bounds.h"
#include "core/import/passes.h"
#include "core/ops/linalg.h"

enum { MAX_ENUMERATED_POINTS = 1 << 20, LARGEST_PLAIN_FACTOR = 1 << 12 };

typedef struct {
  const sym *least, *most;
} index_range;

static index_range range_of(importer *im, const affine_expr *expr, syms extents);

// A small factor cannot make an index into memory overflow, and its product stays provable.
static const sym *scaled(importer *im, const sym *index, int64_t factor) {
  if (factor >= -LARGEST_PLAIN_FACTOR && factor <= LARGEST_PLAIN_FACTOR)
    return sym_scale(im->ctx, index, factor);
  return require_product(im, index, sym_int(im->ctx, factor));
}

static index_range linear_range(importer *im, const int64_t *coefficients, int64_t constant,
                                syms extents) {
  ir_context *ctx = im->ctx;
  index_range range = {sym_int(ctx, constant), sym_int(ctx, constant)};
  for (size_t i = 0; i < extents.count; i++) {
    const sym **side = coefficients[i] < 0 ? &range.least : &range.most;
    *side = sym_add(ctx, *side, scaled(im, sym_plus(ctx, extents.at[i], -1), coefficients[i]));
  }
  return range;
}

static index_range remainder_range(importer *im, index_range dividend, int64_t divisor) {
  ir_context *ctx = im->ctx;
  // Counted from the multiple below the least dividend, no remainder exceeds the greatest one.
  const sym *base = sym_scale(ctx, sym_floordiv(ctx, dividend.least, divisor), divisor);
  return (index_range){sym_int(ctx, 0), sym_build_min(im->rw, sym_sub(ctx, dividend.most, base),
                                                      sym_int(ctx, divisor - 1))};
}

static index_range range_of(importer *im, const affine_expr *expr, syms extents) {
  ir_context *ctx = im->ctx;
  int64_t coefficients[MAX_LOOPS], constant;
  if (affine_as_linear(expr, extents.count, coefficients, &constant))
    return linear_range(im, coefficients, constant, extents);

  index_range left = range_of(im, expr->left, extents);
  if (expr->kind == AFFINE_ADD) {
    index_range right = range_of(im, expr->right, extents);
    return (index_range){sym_add(ctx, left.least, right.least),
                         sym_add(ctx, left.most, right.most)};
  }
  constant = expr->right->value; // Indexing maps have no symbols.
  if (expr->kind == AFFINE_MOD) return remainder_range(im, left, constant);
  if (expr->kind == AFFINE_FLOORDIV)
    return (index_range){sym_floordiv(ctx, left.least, constant),
                         sym_floordiv(ctx, left.most, constant)};
  if (expr->kind == AFFINE_CEILDIV)
    return (index_range){sym_ceildiv(ctx, left.least, constant),
                         sym_ceildiv(ctx, left.most, constant)};
  const sym *least = scaled(im, left.least, constant), *most = scaled(im, left.most, constant);
  return constant < 0 ? (index_range){most, least} : (index_range){least, most};
}

// The range found by trying every point, if the loops that `expr` uses are static and short.
static bool enumerate_range(ir_context *ctx, const affine_expr *expr, syms extents,
                            index_range *out) {
  int64_t sizes[MAX_LOOPS], point[MAX_LOOPS], points = 1, least = INT64_MAX, most = INT64_MIN;
  for (size_t i = 0; i < extents.count; i++) {
    sizes[i] = affine_uses_dim(expr, i) ? sym_static(extents.at[i]) : 1;
    if (sizes[i] <= 0 || sizes[i] > MAX_ENUMERATED_POINTS / points) return false;
    points *= sizes[i];
  }
  for (int64_t n = 0; n < points; n++) {
    int64_t rest = n, index;
    for (size_t i = 0; i < extents.count; rest /= sizes[i++]) point[i] = rest % sizes[i];
    if (!affine_evaluate(expr, point, NULL, &index)) return false;
    least = min_i64(least, index);
    most = max_i64(most, index);
  }
  *out = (index_range){sym_int(ctx, least), sym_int(ctx, most)};
  return true;
}

static void require_range(importer *im, const affine_expr *expr, syms extents, const sym *size,
                          const char *what) {
  ir_context *ctx = im->ctx;
  index_range range = range_of(im, expr, extents);
  if (bounds_prove_le(ctx, sym_int(ctx, 0), range.least) && bounds_prove_lt(ctx, range.most, size))
    return;
  int64_t coefficients[MAX_LOOPS], constant;
  if (!affine_as_linear(expr, extents.count, coefficients, &constant))
    enumerate_range(ctx, expr, extents, &range);
  require_within(im, range.least, range.most, size, extents, what);
}

void require_consistent_loops(importer *im, const ir_op *op) {
  ir_context *ctx = im->ctx;
  syms extents = VEC_NEW(ctx->scratch, syms, linalg_loop_count(op));
  for (size_t loop = 0; loop < extents.count; loop++) {
    size_t operand, dim;
    linalg_extent_source(op, loop, &operand, &dim);
    extents.at[loop] = import_extent(im, ir_operand(op, operand), dim);
  }
  for (size_t i = 0; i < op->operands.count; i++) {
    const ir_map *map = linalg_map(op, i);
    for (size_t dim = 0; dim < map->results.count; dim++) {
      const sym *size = import_extent(im, ir_operand(op, i), dim);
      int64_t loop = ir_map_dim_at(map, dim);
      if (loop >= 0)
        require(im, CMPI_EQ, size, extents.at[loop],
                "the operands of %s disagree: dimension %zu of operand %zu has size {0}, but loop "
                "d%" PRId64 " has the extent {1}",
                op->def->name, dim, i, loop);
      else
        require_range(im, map->results.at[dim], extents, size,
                      arena_format(ctx->scratch, "the access of %s to dimension %zu of operand %zu",
                                   op->def->name, dim, i));
    }
  }
}
