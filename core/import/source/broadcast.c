// broadcast.c: numpy's broadcasting, also of extents that are 1 only at run time.
// Two sizes that may differ meet in `select(a == 1, b, a)`, which absorbs both when it meets them
// again, so the layers of a model keep one size. An operand that may be smaller than its result
// goes through a branch, which copies it only if it is.

#include "core/analysis/bounds.h"
#include "core/import/builders/formula.h"
#include "core/import/source/constraints.h"
#include "core/import/source/translator.h"
#include "core/ops/scf.h"

enum { ABSORPTION_FUEL = 256 };

static const sym *unless_one(lowering *l, const sym *size, const sym *instead) {
  if (sym_equal(size, instead) || sym_is_constant(size) ||
      bounds_prove_lt(l->ctx, sym_int(l->ctx, 1), size))
    return sym_is(size, 1) ? instead : size;
  ir_value *own = sym_build(l->rw, size), *other = sym_build(l->rw, instead);
  return sym_of(l->ctx, FORMULA(l->rw, "own == 1 ? other : own", own, other));
}

// The two sizes that met in this one, or none.
static syms parts_of(ir_context *ctx, const sym *size) {
  if (size->constant || size->terms.count != 1) return (syms){0};
  sym_term term = size->terms.at[0];
  if (term.coefficient != 1 || term.atom.kind != SYM_VALUE) return (syms){0};
  const ir_op *choice = term.atom.value->op;
  const ir_op *test = ir_is(choice, IR_ARITH_SELECT) ? ir_operand(choice, 0)->op : NULL;
  if (!ir_is(test, IR_ARITH_CMPI) || ir_op_int(test, "predicate") != CMPI_EQ) return (syms){0};
  syms parts = sym_of_all(ctx, SPAN_PART(choice->operands, 1, 2));
  syms compared = sym_of_all(ctx, test->operands);
  return sym_equal(compared.at[0], parts.at[1]) && sym_is(compared.at[1], 1) ? parts : (syms){0};
}

// Whether `part` is 1 whenever `size` is, as far as broadcasting has shown.
static bool absorbs(ir_context *ctx, const sym *size, const sym *part, int *fuel) {
  if (sym_equal(size, part)) return true;
  if (--*fuel < 0) return false;
  syms own = parts_of(ctx, size);
  for (size_t i = 0; i < own.count; i++)
    if (absorbs(ctx, own.at[i], part, fuel)) return true;
  syms others = parts_of(ctx, part);
  return others.count && absorbs(ctx, size, others.at[0], fuel) &&
         absorbs(ctx, size, others.at[1], fuel);
}

bool source_absorbs(lowering *l, const sym *size, const sym *part) {
  return absorbs(l->ctx, size, part, &(int){ABSORPTION_FUEL});
}

static bool are_equal(lowering *l, const sym *a, const sym *b) {
  return import_knows(l->im, CMPI_EQ, a, b) || (source_absorbs(l, a, b) && source_absorbs(l, b, a));
}

// torch-mlir's promise that no dynamic size broadcasts.
static bool is_strict(const lowering *l) {
  return ir_op_attr(l->im->func, "torch.assume_strict_symbolic_shapes");
}

static const sym *common_size(lowering *l, const sym *a, const sym *b) {
  if (sym_is(a, 1) || sym_is(b, 1)) return sym_is(a, 1) ? b : a;
  if (sym_is_constant(a) || sym_is_constant(b)) return sym_is_constant(a) ? a : b;
  if (is_strict(l) || source_absorbs(l, a, b) || are_equal(l, a, b)) return a;
  if (source_absorbs(l, b, a)) return b;
  return unless_one(l, a, b);
}

static void require_fit(lowering *l, const sym *size, const sym *common, size_t dim) {
  if (sym_is(size, 1) || are_equal(l, size, common)) return;
  if (!is_strict(l)) size = unless_one(l, size, common);
  source_require_sizes(l, CMPI_EQ, size, common,
                       "cannot broadcast the size {0} to {1} in dimension %zu", dim);
}

syms source_common_shape(lowering *l, syms a, syms b) {
  syms shape = VEC_NEW(l->scratch, syms, a.count > b.count ? a.count : b.count);
  const sym *one = sym_int(l->ctx, 1);
  for (size_t dim = 0, left = shape.count; dim < shape.count; dim++, left--) {
    const sym *first = left <= a.count ? a.at[a.count - left] : one;
    const sym *second = left <= b.count ? b.at[b.count - left] : one;
    shape.at[dim] = common_size(l, first, second);
    require_fit(l, first, shape.at[dim], dim);
    require_fit(l, second, shape.at[dim], dim);
  }
  return shape;
}

static ir_value *build_stretched(lowering *l, ir_value *value, syms sizes, syms shape) {
  rewriter *rw = l->rw;
  open_nest nest = nest_elementwise(rw, (ir_values){0}, shape, value->type->element);
  ir_values indices = nest_indices(rw, nest);
  for (size_t dim = 0; dim < shape.count; dim++) {
    if (sym_equal(sizes.at[dim], shape.at[dim])) continue;
    ir_value *i = indices.at[dim], *size = sym_build(rw, sizes.at[dim]);
    indices.at[dim] = FORMULA(rw, "min(i, size - 1)", i, size);
  }
  return nest_end(rw, nest, tensor_extract(rw, value, indices));
}

static ir_value *stretch_unless(lowering *l, ir_value *fits, ir_value *value, syms shape,
                                const ir_type *type) {
  rewriter *rw = l->rw;
  syms sizes = sym_shape(l->ctx, value);
  ir_op *branch = scf_if(rw, fits, TYPES(type));
  VEC_PUSH(&l->im->memory, l->translator->broadcasts, branch);
  ir_point outside = rw->point;
  rewriter_at_end(rw, branch->regions.at[0]);
  scf_yield(rw, VALUES(tensor_cast(rw, value, type)));
  rewriter_at_end(rw, branch->regions.at[1]);
  scf_yield(rw, VALUES(tensor_cast(rw, build_stretched(l, value, sizes, shape), type)));
  rw->point = outside;
  return ir_result(branch);
}

ir_value *source_stretch(lowering *l, ir_value *value, syms shape) {
  if (ir_rank(value) > shape.count)
    (void)source_error(l, "cannot broadcast %s to rank %zu", text_of_type(l->ctx, value->type),
                       shape.count);
  if (l->failed) return value;
  size_t first = shape.count - ir_rank(value);
  syms sizes = sym_shape(l->ctx, value), needed = VEC_COPY(l->scratch, sizes);
  int_span extents = VEC_NEW(l->scratch, int_span, sizes.count);
  ir_value *fits = NULL;
  for (size_t dim = 0; dim < sizes.count; dim++) {
    const sym *size = sizes.at[dim], *common = shape.at[first + dim];
    require_fit(l, size, common, first + dim);
    if (!sym_is_constant(size)) needed.at[dim] = common;
    extents.at[dim] = sym_static(needed.at[dim]);
    if (is_strict(l) || sym_is(common, 1) || are_equal(l, size, needed.at[dim])) continue;
    ir_values sides = sym_build_all(l->rw, SYMS(size, common));
    ir_value *equal = arith_cmpi(l->rw, CMPI_EQ, sides.at[0], sides.at[1]);
    fits = fits ? FORMULA(l->rw, "fits & equal", fits, equal) : equal;
  }
  if (l->failed) return value;
  const ir_type *type = ir_type_tensor(l->ctx, extents, value->type->element);
  return fits ? stretch_unless(l, fits, value, needed, type) : tensor_cast(l->rw, value, type);
}
