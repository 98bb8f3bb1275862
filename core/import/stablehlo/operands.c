// operands.c: reads and checks the operands and dimension numbers that many families have.
#include "core/analysis/bounds.h"
#include "core/import/stablehlo/hlo.h"

syms hlo_common_shape(lowering *l, ir_values values) {
  syms shape = sym_shape(l->ctx, values.at[0]);
  const ir_type *first = values.at[0]->type;
  for (size_t i = 1; i < values.count && !l->failed; i++) {
    const ir_type *type = values.at[i]->type;
    if (!ir_shapes_compatible(first->shape, type->shape))
      (void)source_error(l, "needs operands of one shape, but has %s and %s",
                         text_of_type(l->ctx, first), text_of_type(l->ctx, type));
    for (size_t dim = 0; dim < shape.count && !l->failed; dim++) {
      const sym *size = sym_extent(l->ctx, values.at[i], dim);
      require(l->im, CMPI_EQ, shape.at[dim], size,
              "the operands of %s disagree in dimension %zu: {0} and {1}", l->op->def->name, dim);
      if (sym_is_constant(size)) shape.at[dim] = size;
    }
  }
  return shape;
}

syms hlo_static_result_shape(lowering *l) {
  const ir_type *type = l->types.at[0];
  if (ir_shape_is_static(type->shape)) return sym_ints(l->ctx, type->shape);
  (void)source_error(l, "needs a result with a static shape, not %s", text_of_type(l->ctx, type));
  return syms_repeat(l->ctx, 0, type->shape.count);
}

syms hlo_sizes(lowering *l, size_t operand, size_t count) {
  const ir_type *type = l->operands.at[operand]->type;
  if (type->shape.count != 1 || type->shape.at[0] != (int64_t)count || ir_holds_floats(type))
    (void)source_error(l, "needs a list of %zu integers as operand %zu, not %s", count, operand,
                       text_of_type(l->ctx, type));
  syms sizes = source_operand_sizes(l, operand);
  return l->failed ? syms_repeat(l->ctx, 0, count) : sizes;
}

const sym *hlo_size(lowering *l, size_t operand) {
  source_rank_in(l, operand, 0, 0);
  syms sizes = source_operand_sizes(l, operand);
  return l->failed ? sym_int(l->ctx, 0) : sizes.at[0];
}

syms hlo_shape(lowering *l, size_t operand, size_t rank) {
  syms shape = hlo_sizes(l, operand, rank);
  for (size_t dim = 0; dim < rank; dim++)
    source_size_at_least(l, shape.at[dim], sym_int(l->ctx, 0), "each size in its shape");
  return shape;
}

ir_value *hlo_scalar(lowering *l, size_t operand) {
  source_rank_in(l, operand, 0, 0);
  return source_scalar(l, l->operands.at[operand]);
}

// Sizes are read as if nothing overflowed, which an index that depends on data may well do. So that
// reading is used only where it shows the index to be in range, as a loop's counter is.
const sym *hlo_clamped_index(lowering *l, size_t operand, const sym *most) {
  const sym *zero = sym_int(l->ctx, 0);
  ir_value *index = hlo_scalar(l, operand);
  source_holds_integers(l, operand);
  if (l->failed) return zero;
  const sym *size = source_sizes(l, l->operands.at[operand]).at[0];
  if (bounds_prove_le(l->ctx, zero, size) && bounds_prove_le(l->ctx, size, most)) return size;

  bool is_unsigned = source_unsigned(l, operand);
  uint64_t bits;
  if (is_unsigned && arith_constant_bits(index, &bits))
    size = sym_int(l->ctx, bits > INT64_MAX ? INT64_MAX : (int64_t)bits);
  else if (is_unsigned || !sym_is_constant(size))
    size = sym_of(l->ctx, build_index_of(l->rw, index, is_unsigned));
  return sym_build_min(l->rw, sym_build_max(l->rw, size, zero), most);
}

size_t hlo_dim(lowering *l, const char *name, size_t rank) {
  int64_t dim = source_int(l, name, SOURCE_NEEDED);
  if (dim < 0) (void)source_error(l, "needs a '%s' that is not negative", name);
  return source_axis(l, dim, rank);
}

const ir_attr *hlo_module_attr(const lowering *l, const char *name) {
  return ir_op_attr(ir_enclosing(l->op, IR_MODULE), name);
}

kiln_status hlo_lower_identity(lowering *l) {
  l->results = l->operands;
  return KILN_OK;
}
