// sizes.c: shape arithmetic. The elements of a small tensor are computed as scalars, and those are
// read as symbolic sums: a size that went into a tensor comes out as the same size. Sizes are taken
// to fit in any integer of 32 bits or more, as their exporters take them to. Arithmetic on data
// or on a loop's counter may wrap, so nothing is concluded from it unless it is shown not to.
#include "core/analysis/bounds.h"
#include "core/import/builders/builders.h"
#include "core/import/source/translator.h"

enum { READING_FUEL = 1024, LONGEST_LIST = 1 << 16, DEEPEST_SIZE = 64, TRACING_FUEL = 1024 };

static ir_value *element_at(lowering *l, ir_value *tensor, int64_t position) {
  l->translator->elements.fuel = READING_FUEL;
  return elements_read(&l->translator->elements, tensor, position);
}

static const sym *size_of(lowering *l, ir_value *integer, int depth);

static bool is_made_of_sizes(const ir_value *value, int *fuel) {
  const ir_op *op = value->op;
  if (!op || --*fuel < 0) return false;
  if (ir_is_index(value->type) || ir_is(op, IR_ARITH_CONSTANT)) return true;
  if (!ir_has_trait(op, IR_TRAIT_ELEMENTWISE)) return false;
  for (size_t i = 0; i < op->operands.count; i++)
    if (!is_made_of_sizes(ir_operand(op, i), fuel)) return false;
  return true;
}

// Whether the reading of the op's result may be right only up to a multiple of 2^width.
static bool may_wrap(const ir_op *op) {
  return ir_is(op, IR_ARITH_ADDI) || ir_is(op, IR_ARITH_SUBI) || ir_is(op, IR_ARITH_MULI) ||
         ir_is(op, IR_ARITH_TRUNCI) || ir_is(op, IR_ARITH_SELECT);
}

// Whether `size`, which was read off `integer`, can be relied on to be its value.
static bool is_exact(lowering *l, const ir_value *integer, const sym *size) {
  if (!may_wrap(integer->op) || is_made_of_sizes(integer, &(int){TRACING_FUEL})) return true;
  int64_t least, most, limit = (int64_t)scalar_extreme(integer->type->scalar, true, false);
  return bounds_lower(l->ctx, size, &least) && bounds_upper(l->ctx, size, &most) &&
         least >= -limit && most <= limit;
}

static const sym *exact_size_of(lowering *l, ir_value *integer, int depth) {
  const sym *size = size_of(l, integer, depth);
  if (is_exact(l, integer, size)) return size;
  return sym_of(l->ctx, build_index_of(l->rw, integer, false));
}

// 1 or 0 if it is known whether a comparison of sizes holds, otherwise -1.
static int decide(lowering *l, const ir_value *condition, int depth) {
  const ir_op *op = condition->op;
  if (!ir_is(op, IR_ARITH_CMPI) || ir_op_int(op, "predicate") > CMPI_SGE) return -1;
  const sym *a = exact_size_of(l, ir_operand(op, 0), depth);
  const sym *b = exact_size_of(l, ir_operand(op, 1), depth);
  bool less = bounds_prove_lt(l->ctx, a, b), at_most = bounds_prove_le(l->ctx, a, b);
  bool more = bounds_prove_lt(l->ctx, b, a), at_least = bounds_prove_le(l->ctx, b, a);
  const struct {
    bool holds, fails;
  } answers[] = {
      [CMPI_EQ] = {at_most && at_least, less || more},
      [CMPI_NE] = {less || more, at_most && at_least},
      [CMPI_SLT] = {less, at_least},
      [CMPI_SLE] = {at_most, more},
      [CMPI_SGT] = {more, at_most},
      [CMPI_SGE] = {at_least, less},
  };
  int64_t predicate = ir_op_int(op, "predicate");
  return answers[predicate].holds ? 1 : answers[predicate].fails ? 0 : -1;
}

// The ends of an open slice are the extreme integers, and sums with those must wrap as written.
static bool is_moderate(const sym *s) {
  return s->constant > -(INT64_C(1) << 30) && s->constant < INT64_C(1) << 30;
}

static const sym *read_binary(lowering *l, const ir_op *op, int depth) {
  const sym *(*read)(lowering *, ir_value *, int) = may_wrap(op) ? size_of : exact_size_of;
  const sym *a = read(l, ir_operand(op, 0), depth), *b = read(l, ir_operand(op, 1), depth);
  if (!is_moderate(a) || !is_moderate(b)) return NULL;
  bool divides = sym_static(b) > 0 && bounds_prove_le(l->ctx, sym_int(l->ctx, 0), a);
  switch (ir_kind(op)) {
  case IR_ARITH_ADDI: return sym_add(l->ctx, a, b);
  case IR_ARITH_SUBI: return sym_sub(l->ctx, a, b);
  case IR_ARITH_MULI: return sym_build_product(l->rw, a, b);
  case IR_ARITH_MINSI: return sym_build_min(l->rw, a, b);
  case IR_ARITH_MAXSI: return sym_build_max(l->rw, a, b);
  case IR_ARITH_DIVSI: return divides ? sym_floordiv(l->ctx, a, b->constant) : NULL;
  case IR_ARITH_REMSI: return divides ? sym_mod(l->ctx, a, b->constant) : NULL;
  default: return NULL;
  }
}

static const sym *read_through(lowering *l, const ir_op *op, int depth) {
  int holds;
  switch (ir_kind(op)) {
  case IR_ARITH_INDEX_CAST:
  case IR_ARITH_EXTSI: return exact_size_of(l, ir_operand(op, 0), depth);
  case IR_ARITH_TRUNCI: return size_of(l, ir_operand(op, 0), depth);
  case IR_ARITH_SELECT:
    holds = decide(l, ir_operand(op, 0), depth);
    return holds < 0 ? NULL : size_of(l, ir_operand(op, holds ? 1 : 2), depth);
  default:
    return op->operands.count == 2 && ir_has_trait(op, IR_TRAIT_ELEMENTWISE)
               ? read_binary(l, op, depth)
               : NULL;
  }
}

// Built once, and right after the integer, so that it serves wherever the integer does.
static ir_value *index_of(lowering *l, ir_value *integer, int depth) {
  rewriter *rw = l->rw;
  ir_point point = rw->point;
  if (integer->op)
    rewriter_after(rw, integer->op);
  else
    rewriter_at_start(rw, integer->block);
  bool is_wide = integer->type->scalar.width >= 32;
  const sym *size = integer->op && is_wide && depth < DEEPEST_SIZE
                        ? read_through(l, integer->op, depth + 1)
                        : NULL;
  ir_value *index =
      size ? sym_build(rw, size)
           : arith_convert(rw, integer, ir_type_index(l->ctx), ir_holds_bools(integer->type));
  rw->point = point;
  rw->loc = l->op->loc;
  return index;
}

static const sym *size_of(lowering *l, ir_value *integer, int depth) {
  int64_t constant;
  if (arith_constant_int(integer, &constant)) // The least of all would read as IR_DYNAMIC.
    return sym_int(l->ctx, max_i64(constant, -INT64_MAX));
  if (ir_is_index(integer->type)) return sym_of(l->ctx, integer);
  ir_value *index = ptr_map_get(&l->translator->indices, integer);
  if (!index || (index->op && index->op->erased)) {
    index = index_of(l, integer, depth);
    ptr_map_put(&l->im->memory, &l->translator->indices, integer, index);
  }
  return sym_of(l->ctx, index);
}

syms source_sizes(lowering *l, ir_value *tensor) {
  int64_t count = tensor ? ir_shape_count(tensor->type->shape) : IR_DYNAMIC;
  if (count < 0 || count > LONGEST_LIST || ir_holds_floats(tensor->type))
    (void)source_error(l, "needs a short list of integers whose length is static, not %s",
                       tensor ? text_of_type(l->ctx, tensor->type) : "none");
  syms sizes = VEC_NEW(l->scratch, syms, l->failed ? 0 : (size_t)count);
  for (size_t i = 0; i < sizes.count; i++)
    sizes.at[i] = size_of(l, element_at(l, tensor, (int64_t)i), 0);
  return sizes;
}

syms source_operand_sizes(lowering *l, size_t operand) {
  syms sizes = source_sizes(l, l->operands.at[operand]);
  unsigned width = l->operands.at[operand]->type->scalar.width;
  for (size_t i = 0; source_unsigned(l, operand) && width < 32 && i < sizes.count; i++)
    sizes.at[i] = sym_mod(l->ctx, sizes.at[i], INT64_C(1) << width);
  return sizes;
}

bool source_constant_sizes(lowering *l, ir_value *tensor, int_span *out) {
  syms sizes = source_sizes(l, tensor);
  *out = VEC_NEW(l->scratch, int_span, sizes.count);
  for (size_t i = 0; i < sizes.count; i++) out->at[i] = sym_static(sizes.at[i]);
  return !l->failed && ir_shape_is_static(*out);
}

ir_value *source_scalar(lowering *l, ir_value *tensor) {
  const ir_type *single = single_element_type(l->ctx, ir_rank(tensor), tensor->type->element);
  if (ir_shapes_compatible(tensor->type->shape, single->shape))
    return element_at(l, tensor_cast(l->rw, tensor, single), 0);
  (void)source_error(l, "needs a tensor of one element, not %s",
                     text_of_type(l->ctx, tensor->type));
  return arith_bits(l->rw, single->element, 0);
}

const sym *source_exact_integer(lowering *l, ir_value *integer) {
  return exact_size_of(l, integer, 0);
}

ir_value *source_tensor_of_sizes(lowering *l, syms sizes, const ir_type *type) {
  if (ir_shape_count(type->shape) != (int64_t)sizes.count || ir_holds_floats(type)) {
    (void)source_error(l, "gives %zu integers, which are no %s", sizes.count,
                       text_of_type(l->ctx, type));
    type = ir_type_tensor(l->ctx, INTS((int64_t)sizes.count), ir_type_int(l->ctx, 64));
  }
  ir_values elements = VEC_NEW(l->scratch, ir_values, sizes.count);
  for (size_t i = 0; i < sizes.count; i++)
    elements.at[i] = build_size_as(l->rw, sizes.at[i], type->element);
  return build_from_elements(l->rw, type, elements);
}

// Whether the operands are all small, and one is a list of scalars already.
static bool takes_scalars(const lowering *l) {
  bool found = false;
  for (size_t i = 0; i < l->operands.count; i++) {
    const ir_value *operand = l->operands.at[i];
    if (operand && !elements_are_few(operand->type)) return false;
    found |= operand && ir_is(operand->op, IR_TENSOR_FROM_ELEMENTS);
  }
  return found;
}

ir_value *source_as_scalars(lowering *l, ir_value *tensor) {
  if (!elements_are_few(tensor->type) || ir_holds_floats(tensor->type) || !takes_scalars(l) ||
      ir_is(tensor->op, IR_TENSOR_FROM_ELEMENTS))
    return tensor;
  ir_values elements = VEC_NEW(l->scratch, ir_values, (size_t)ir_shape_count(tensor->type->shape));
  for (size_t i = 0; i < elements.count; i++) {
    l->translator->elements.fuel = READING_FUEL;
    elements.at[i] = elements_compute(&l->translator->elements, tensor, (int64_t)i);
    if (!elements.at[i]) return tensor;
  }
  return build_from_elements(l->rw, tensor->type, elements);
}
