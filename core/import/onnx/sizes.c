// sizes.c: checks of sizes, and lists of sizes that are indexed by axes. An axis that is known only
// at run time is compared with each dimension in turn, so that all ranks stay static.
#include "core/analysis/bounds.h"
#include "core/import/onnx/onnx.h"

enum { EXTENT_FUEL = 64 };

void onnx_require_at_least(lowering *l, const sym *size, int64_t least, const char *what) {
  source_require_sizes(l, CMPI_SGE, size, sym_int(l->ctx, least),
                       "has %s of {0}, but needs at least {1}", what);
}

void onnx_require_shape(lowering *l, ir_value *value, syms shape, const char *what) {
  if (!value) return;
  if (ir_rank(value) != shape.count)
    (void)source_error(l, "needs %s of rank %zu, not %s", what, shape.count,
                       text_of_type(l->ctx, value->type));
  for (size_t dim = 0; dim < shape.count && !l->failed; dim++)
    source_require_sizes(l, CMPI_EQ, sym_extent(l->ctx, value, dim), shape.at[dim],
                         "has size {0} in dimension %zu of %s, but needs {1}", dim, what);
}

ir_value *onnx_with_shape(lowering *l, ir_value *value, syms shape, const char *what) {
  onnx_require_shape(l, value, shape, what);
  if (l->failed || !value) return value;
  int_span extents = VEC_COPY(l->scratch, value->type->shape);
  for (size_t dim = 0; dim < shape.count; dim++)
    if (!sym_stays_operand(shape.at[dim])) extents.at[dim] = shape.at[dim]->constant;
  return tensor_cast(l->rw, value, ir_type_tensor(l->ctx, extents, value->type->element));
}

syms onnx_settle(lowering *l, size_t result, syms shape) {
  int_span declared = onnx_wants(l, result) ? l->types.at[result]->shape : (int_span){0};
  shape = VEC_COPY(l->scratch, shape);
  for (size_t dim = 0; dim < shape.count; dim++) {
    if (declared.count != shape.count || declared.at[dim] == IR_DYNAMIC) {
      onnx_require_at_least(l, shape.at[dim], 0, "a size");
      continue;
    }
    const sym *extent = sym_int(l->ctx, declared.at[dim]);
    source_require_sizes(l, CMPI_EQ, shape.at[dim], extent,
                         "gives dimension %zu the size {0}, but is declared to give it {1}", dim);
    shape.at[dim] = extent;
  }
  return shape;
}

static const sym *choose(lowering *l, cmpi_predicate predicate, syms compared, syms choices) {
  if (sym_equal(choices.at[0], choices.at[1])) return choices.at[0];
  ir_values sides = sym_build_all(l->rw, compared);
  ir_value *condition = arith_cmpi(l->rw, predicate, sides.at[0], sides.at[1]);
  ir_values values = sym_build_all(l->rw, choices);
  return sym_of(l->ctx, arith_select(l->rw, condition, values.at[0], values.at[1]));
}

const sym *onnx_if_less(lowering *l, const sym *a, const sym *b, const sym *then,
                        const sym *otherwise) {
  if (sym_is_constant(a) && sym_is_constant(b)) return a->constant < b->constant ? then : otherwise;
  if (bounds_prove_lt(l->ctx, a, b)) return then;
  if (bounds_prove_le(l->ctx, /*a=*/b, /*b=*/a)) return otherwise;
  return choose(l, CMPI_SLT, SYMS(a, b), SYMS(then, otherwise));
}

const sym *onnx_if_equal(lowering *l, const sym *a, const sym *b, const sym *then,
                         const sym *otherwise) {
  if (sym_equal(a, b)) return then;
  if ((sym_is_constant(a) && sym_is_constant(b)) || bounds_prove_lt(l->ctx, a, b) ||
      bounds_prove_lt(l->ctx, /*a=*/b, /*b=*/a))
    return otherwise;
  return choose(l, CMPI_EQ, SYMS(a, b), SYMS(then, otherwise));
}

syms onnx_axes(lowering *l, syms axes, size_t rank) {
  ir_context *ctx = l->ctx;
  const sym *zero = sym_int(ctx, 0), *one = sym_int(ctx, 1);
  if (axes.count > rank) (void)source_error(l, "has %zu axes, but a rank of %zu", axes.count, rank);
  syms checked = {0};
  for (size_t i = 0; i < axes.count && !l->failed; i++) {
    const sym *axis = axes.at[i];
    onnx_require_at_least(l, axis, -(int64_t)rank, "an axis");
    source_require_sizes(l, CMPI_SGE, sym_int(ctx, (int64_t)rank - 1), axis,
                         "has an axis of {1}, but the last is {0}");
    axis = onnx_if_less(l, axis, zero, sym_plus(ctx, axis, (int64_t)rank), axis);
    for (size_t j = 0; j < i; j++)
      source_require_sizes(l, CMPI_EQ, onnx_if_equal(l, axis, checked.at[j], one, zero), zero,
                           "names an axis twice");
    VEC_PUSH(l->scratch, checked, axis);
  }
  return l->failed ? (syms){0} : checked;
}

// The k-th other axis is the number of dimensions up to which there are no more than k of them.
syms onnx_other_axes(lowering *l, syms axes, size_t rank) {
  ir_context *ctx = l->ctx;
  syms is_other =
      onnx_put(l, syms_repeat(l->ctx, 1, rank), axes, syms_repeat(l->ctx, 0, axes.count));
  syms others = syms_repeat(l->ctx, 0, rank - axes.count);
  const sym *zero = sym_int(ctx, 0), *one = sym_int(ctx, 1), *seen = zero;
  for (size_t dim = 0; dim < rank; dim++) {
    seen = sym_add(ctx, seen, is_other.at[dim]);
    for (size_t k = 0; k < others.count; k++)
      others.at[k] =
          sym_add(ctx, others.at[k], onnx_if_less(l, sym_int(ctx, (int64_t)k), seen, zero, one));
  }
  return others;
}

syms onnx_pick(lowering *l, syms list, syms axes) {
  syms picked = VEC_NEW(l->scratch, syms, axes.count);
  for (size_t i = 0; i < axes.count; i++) {
    picked.at[i] = list.at[0];
    for (size_t dim = 1; dim < list.count; dim++)
      picked.at[i] =
          onnx_if_equal(l, axes.at[i], sym_int(l->ctx, (int64_t)dim), list.at[dim], picked.at[i]);
  }
  return picked;
}

syms onnx_put(lowering *l, syms list, syms axes, syms entries) {
  list = VEC_COPY(l->scratch, list);
  for (size_t dim = 0; dim < list.count; dim++)
    for (size_t i = 0; i < axes.count; i++)
      list.at[dim] =
          onnx_if_equal(l, axes.at[i], sym_int(l->ctx, (int64_t)dim), entries.at[i], list.at[dim]);
  return list;
}

syms onnx_around_axis(lowering *l, syms shape, const sym *axis) {
  syms before = syms_repeat(l->ctx, 1, shape.count), after = syms_repeat(l->ctx, 1, shape.count);
  for (size_t i = 0; i < shape.count; i++) {
    const sym *dim = sym_int(l->ctx, (int64_t)i);
    before.at[i] = onnx_if_less(l, dim, axis, shape.at[i], before.at[i]);
    after.at[i] = onnx_if_less(l, axis, dim, shape.at[i], after.at[i]);
  }
  const sym *outer = build_product(l->rw, before), *length = onnx_pick(l, shape, SYMS(axis)).at[0];
  const sym *inner = build_product(l->rw, after);
  return VEC_COPY(l->scratch, SYMS(outer, length, inner));
}

const sym *onnx_exact_quotient(lowering *l, const sym *size, int64_t divisor, const char *what) {
  const sym *quotient = sym_floordiv(l->ctx, size, divisor);
  source_require_sizes(l, CMPI_EQ, size, sym_scale(l->ctx, quotient, divisor),
                       "cannot divide {0} %s by %" PRId64, what, divisor);
  return quotient;
}

static bool is_extent(ir_context *ctx, const sym *size, int *fuel) {
  if (bounds_prove_le(ctx, sym_int(ctx, 0), size)) return true;
  for (size_t i = 0; i < size->terms.count; i++) {
    sym_term term = size->terms.at[i];
    if (term.coefficient < 0 || --*fuel < 0) return false;
    if (term.atom.kind == SYM_EXTENT) continue;
    const ir_op *op = term.atom.kind == SYM_VALUE ? term.atom.value->op : NULL;
    if (term.atom.kind == SYM_QUOTIENT
            ? !is_extent(ctx, term.atom.dividend, fuel)
            : !ir_is(op, IR_ARITH_MULI) || !is_extent(ctx, sym_of(ctx, ir_operand(op, 0)), fuel) ||
                  !is_extent(ctx, sym_of(ctx, ir_operand(op, 1)), fuel))
      return false;
  }
  return size->constant >= 0;
}

bool onnx_is_extent(lowering *l, const sym *size) {
  return is_extent(l->ctx, size, &(int){EXTENT_FUEL});
}

const sym *onnx_count_steps(lowering *l, const sym *start, const sym *end, const sym *step) {
  ir_context *ctx = l->ctx;
  const sym *zero = sym_int(ctx, 0), *distance = sym_sub(ctx, end, start);
  const sym *length = onnx_if_less(l, step, zero, sym_scale(ctx, step, -1), step);
  onnx_require_at_least(l, length, 1, "a step length");
  if (l->failed) return zero;
  distance = onnx_if_less(l, step, zero, sym_scale(ctx, distance, -1), distance);
  const sym *last = sym_plus(ctx, sym_build_max(l->rw, distance, zero), -1);
  return sym_plus(ctx, sym_build_quotient(l->rw, last, length), 1);
}
