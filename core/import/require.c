// require.c: turns a condition on sizes into a `cf.assert`, unless it needs none.
// A comparison that an earlier assertion has made is not repeated, so a chain of ops on the same
// dynamic sizes costs one check.
#include "core/analysis/bounds.h"
#include "core/import/passes.h"
#include "core/ir/verify.h"

static void append_number(strbuf *key, int64_t number) {
  strbuf_append(key, &number, sizeof number);
}

static void append_sym(strbuf *key, const sym *s) {
  append_number(key, s->constant);
  append_number(key, (int64_t)s->terms.count);
  for (size_t i = 0; i < s->terms.count; i++) {
    const sym_atom *atom = &s->terms.at[i].atom;
    append_number(key, s->terms.at[i].coefficient);
    append_number(key, atom->kind);
    append_number(key, atom->number);
    if (atom->kind == SYM_QUOTIENT)
      append_sym(key, atom->dividend);
    else
      append_number(key, (int64_t)atom->value->id);
  }
}

static void **assertion_of(importer *im, cmpi_predicate predicate, const sym *a, const sym *b) {
  strbuf key = {0};
  append_number(&key, predicate);
  append_sym(&key, a);
  append_sym(&key, b);
  void **slot = byte_map_slot(&im->memory, &im->asserted, key.data, key.length);
  strbuf_destroy(&key);
  return slot;
}

static bool is_asserted(importer *im, cmpi_predicate predicate, const sym *a, const sym *b) {
  const ir_op *known = *assertion_of(im, predicate, a, b);
  if (!known || known->erased) return false;
  ir_point here = im->rw->point;
  while (here.block && here.block != known->block)
    here = (ir_point){here.block->parent->block, here.block->parent};
  return here.block && (!here.before || ir_precedes(known, here.before));
}

// Of a sum of numbers that are not negative: whether its constant has passed 2^63.
static bool has_wrapped(const sym *sum) {
  return sum->constant < (sym_is_constant(sum) ? 0 : -IR_MAX_ELEMENTS);
}

bool import_knows(importer *im, cmpi_predicate predicate, const sym *a, const sym *b) {
  switch (predicate) {
  case CMPI_EQ:
    if (bounds_prove_equal(im->ctx, a, b) || is_asserted(im, predicate, /*a=*/b, /*b=*/a))
      return true;
    break;
  case CMPI_SGE:
    if (bounds_prove_le(im->ctx, /*a=*/b, /*b=*/a)) return true;
    break;
  default:
    if (!has_wrapped(a) && bounds_prove_le(im->ctx, a, b)) return true;
  }
  return is_asserted(im, predicate, a, b);
}

void require(importer *im, cmpi_predicate predicate, const sym *a, const sym *b, const char *format,
             ...) {
  if (import_knows(im, predicate, a, b)) return;
  va_list arguments;
  va_start(arguments, format);
  const char *message = arena_vformat(im->ctx->scratch, format, arguments);
  va_end(arguments);
  ir_value *left = sym_build(im->rw, a);
  cf_assert_compare(im->rw, predicate, left, sym_build(im->rw, b), message);
  *assertion_of(im, predicate, a, b) = ir_point_previous(im->rw->point);
}

void require_declared_sizes(importer *im, ir_value *tensor, const ir_type *type, ir_values sizes,
                            const char *what) {
  syms declared = sym_mixed(im->ctx, type->shape, sizes);
  for (size_t i = 0; i < declared.count; i++)
    require(im, CMPI_EQ, sym_extent(im->ctx, tensor, i), declared.at[i],
            "dimension %zu of %s has size {0}, but is declared to have {1}", i, what);
}

// `s`, or 0 where `fewest` is 0. A NULL `fewest` never is.
static const sym *unless_empty(importer *im, const sym *fewest, const sym *s) {
  if (!fewest) return s;
  rewriter *rw = im->rw;
  ir_value *zero = arith_index(rw, 0);
  ir_value *empty = arith_cmpi(rw, CMPI_EQ, sym_build(rw, fewest), zero);
  return sym_of(im->ctx, arith_select(rw, empty, zero, sym_build(rw, s)));
}

void require_within(importer *im, const sym *first, const sym *last, const sym *extent, syms counts,
                    const char *what) {
  ir_context *ctx = im->ctx;
  const sym *zero = sym_int(ctx, 0), *end = sym_plus(ctx, last, 1), *fewest = NULL;
  bool starts_inside = import_knows(im, CMPI_SGE, first, zero),
       ends_inside = import_knows(im, CMPI_ULE, end, extent);
  if (starts_inside && ends_inside) return;
  syms may_be_zero = {0};
  for (size_t i = 0; i < counts.count; i++) {
    if (sym_is(counts.at[i], 0)) return;
    if (!bounds_prove_lt(ctx, zero, counts.at[i]))
      VEC_PUSH(ctx->scratch, may_be_zero, counts.at[i]);
  }
  if (may_be_zero.count)
    fewest = sym_of(ctx, sym_build_extremum(im->rw, IR_AFFINE_MIN, may_be_zero));

  if (!starts_inside)
    require(im, CMPI_SGE, unless_empty(im, fewest, first), zero,
            "%s is out of range: it reaches the index {0}", what);
  if (!ends_inside)
    require(im, CMPI_ULE, unless_empty(im, fewest, end), extent,
            "%s is out of range: it needs a size of {0}, and the size is {1}", what);
}

const sym *require_product(importer *im, const sym *a, const sym *b) {
  const int64_t far = INT64_C(1) << 62;
  rewriter *rw = im->rw;
  if (sym_static(b) >= -1 && sym_static(b) <= 1) return sym_scale(im->ctx, a, b->constant);
  if (sym_is(a, 0) || sym_is(a, 1)) return sym_scale(im->ctx, b, a->constant);
  // The least `a` whose product is `far` or more from zero stands in for all above it.
  const sym *most;
  if (sym_static(b) != IR_DYNAMIC) {
    most = sym_int(im->ctx, far / max_i64(b->constant, -b->constant) + 1);
  } else {
    ir_value *factor = sym_build(rw, b), *negated = sym_build(rw, sym_scale(im->ctx, b, -1));
    ir_value *magnitude = arith_binary(rw, IR_ARITH_MAXSI, factor, negated);
    ir_value *divisor = arith_binary(rw, IR_ARITH_MAXUI, magnitude, arith_index(rw, 1));
    most = sym_plus(
        im->ctx, sym_of(im->ctx, arith_binary(rw, IR_ARITH_DIVUI, arith_index(rw, far), divisor)),
        1);
  }
  int64_t upper;
  bool is_small = bounds_upper(im->ctx, a, &upper) && upper <= sym_static(most);
  return sym_build_product(rw, is_small ? a : sym_build_min(rw, a, most), b);
}
