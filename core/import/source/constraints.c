// constraints.c: checks what an op was given, and says what it needs instead.
#include "core/import/source/constraints.h"

#include "core/import/builders/window.h"
#include "core/ops/shape_rules.h"

// Sizes

static bool holds(cmpi_predicate predicate, int64_t a, int64_t b) {
  if (predicate == CMPI_EQ) return a == b;
  return predicate == CMPI_SGE ? a >= b : (uint64_t)a <= (uint64_t)b;
}

static void refuse_sizes(lowering *l, const char *message, int64_t a, int64_t b) {
  strbuf text = {0};
  for (; *message; message++) {
    bool is_size = message[0] == '{' && message[1] && message[2] == '}';
    if (is_size)
      strbuf_printf(&text, "%" PRId64, message[1] == '0' ? a : b);
    else
      strbuf_append(&text, message, 1);
    message += is_size ? 2 : 0;
  }
  (void)source_error(l, "%.*s", (int)text.length, text.data);
  strbuf_destroy(&text);
}

void source_require_sizes(lowering *l, cmpi_predicate predicate, const sym *a, const sym *b,
                          const char *format, ...) {
  bool is_constant = sym_is_constant(a) && sym_is_constant(b);
  if (l->failed || (is_constant && holds(predicate, a->constant, b->constant))) return;
  va_list arguments;
  va_start(arguments, format);
  const char *message = arena_vformat(l->scratch, format, arguments);
  va_end(arguments);
  if (is_constant)
    refuse_sizes(l, message, a->constant, b->constant);
  else
    require(l->im, predicate, a, b, "'%s' %s", l->op->def->name, message);
}

void source_size_is(lowering *l, const sym *size, const sym *needed, const char *what) {
  source_require_sizes(l, CMPI_EQ, size, needed, "needs %s to be {1}, not {0}", what);
}

void source_size_at_least(lowering *l, const sym *size, const sym *least, const char *what) {
  source_require_sizes(l, CMPI_SGE, size, least, "needs %s to be at least {1}, not {0}", what);
}

void source_size_at_most(lowering *l, const sym *size, const sym *most, const char *what) {
  source_require_sizes(l, CMPI_SGE, most, size, "needs %s to be at most {0}, not {1}", what);
}

void source_extent_is(lowering *l, size_t operand, size_t dim, const sym *needed) {
  if (l->failed) return;
  source_size_is(l, sym_extent(l->ctx, l->operands.at[operand], dim), needed,
                 arena_format(l->scratch, "dimension %zu of operand %zu", dim, operand));
}

void source_same_shapes(lowering *l, size_t first, size_t count) {
  syms shape = sym_shape(l->ctx, l->operands.at[first]);
  for (size_t i = first + 1; i < first + count; i++) {
    source_rank_in(l, i, shape.count, shape.count);
    for (size_t dim = 0; dim < shape.count; dim++) source_extent_is(l, i, dim, shape.at[dim]);
  }
}

void source_square(lowering *l, size_t operand) {
  ir_value *matrices = l->operands.at[operand];
  source_rank_in(l, operand, 2, MAX_RANK);
  if (l->failed) return;
  size_t last = ir_rank(matrices) - 1;
  source_extent_is(l, operand, last, sym_extent(l->ctx, matrices, last - 1));
}

// Types

void source_rank_in(lowering *l, size_t operand, size_t least, size_t most) {
  const ir_value *value = l->operands.at[operand];
  if (!value) {
    (void)source_error(l, "needs a tensor as operand %zu", operand);
  } else if (ir_rank(value) < least || ir_rank(value) > most) {
    bool is_low = ir_rank(value) < least;
    const char *relation = least == most ? "" : is_low ? "at least " : "at most ";
    (void)source_error(l, "needs operand %zu to have rank %s%zu, not %zu", operand, relation,
                       is_low ? least : most, ir_rank(value));
  }
}

void source_holds_floats(lowering *l, size_t operand) {
  const ir_type *type = l->operands.at[operand]->type;
  if (!ir_holds_floats(type))
    (void)source_error(l, "needs floats as operand %zu, not %s", operand,
                       text_of_type(l->ctx, type));
}

void source_holds_integers(lowering *l, size_t operand) {
  const ir_type *type = l->operands.at[operand]->type;
  if (ir_holds_floats(type) || ir_holds_bools(type))
    (void)source_error(l, "needs integers as operand %zu, not %s", operand,
                       text_of_type(l->ctx, type));
}

// Attributes

int_span source_dims(lowering *l, const char *name, size_t rank) {
  int_span dims = source_ints(l, name);
  if (!are_distinct_positions(dims, rank))
    (void)source_error(l, "needs distinct dimensions below %zu in '%s'", rank, name);
  return l->failed ? (int_span){0} : dims;
}

int_span source_window_numbers(lowering *l, const char *name, size_t count, int64_t otherwise,
                               int64_t least) {
  int_span numbers = source_ints_of(l, name, count, otherwise);
  for (size_t i = 0; i < count; i++) {
    if (numbers.at[i] >= least && numbers.at[i] <= LARGEST_WINDOW_NUMBER) continue;
    (void)source_error(l, "needs numbers from %" PRId64 " to %d in '%s', not %" PRId64, least,
                       LARGEST_WINDOW_NUMBER, name, numbers.at[i]);
    numbers.at[i] = 1;
  }
  return numbers;
}
