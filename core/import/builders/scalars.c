// scalars.c: see scalars.h.
#include "core/import/builders/scalars.h"

const ir_type *working_type(ir_context *ctx, const ir_type *type) {
  return ir_holds_floats(type) && type->scalar.width < 32 ? ir_type_float(ctx, DTYPE_F32)
                                                          : type->element;
}

ir_value *build_size_as(rewriter *rw, const sym *size, const ir_type *type) {
  if (!sym_is_constant(size)) return arith_convert(rw, sym_build(rw, size), type, false);
  return ir_holds_floats(type) ? arith_float(rw, type, (double)size->constant)
                               : arith_int(rw, type, size->constant);
}

ir_value *build_index_of(rewriter *rw, ir_value *integer, bool is_unsigned) {
  if (is_unsigned && integer->type->scalar.width == 64)
    integer = arith_binary(rw, IR_ARITH_MINUI, integer, arith_int(rw, integer->type, INT64_MAX));
  return arith_convert(rw, integer, ir_type_index(rw->ctx), is_unsigned);
}

const sym *build_row_major(rewriter *rw, syms indices, syms shape) {
  const sym *position = sym_int(rw->ctx, 0);
  for (size_t dim = 0; dim < shape.count; dim++)
    position = sym_add(rw->ctx, sym_build_product(rw, position, shape.at[dim]), indices.at[dim]);
  return position;
}

ir_value *uniform_element(rewriter *rw, const ir_value *tensor) {
  if (ir_is(tensor->op, IR_TENSOR_FROM_ELEMENTS) && tensor->op->operands.count == 1)
    return ir_operand(tensor->op, 0);
  uint64_t bits;
  return arith_constant_bits(tensor, &bits) ? arith_bits(rw, tensor->type->element, bits) : NULL;
}

// Kinds of op

ir_op_kind scalar_kind_for(const scalar_kinds *kinds, const ir_type *type, bool is_unsigned) {
  if (ir_holds_floats(type)) return kinds->on_floats;
  if (ir_holds_bools(type)) return kinds->on_bools;
  return is_unsigned ? kinds->on_unsigned : kinds->on_signed;
}

ir_op_kind fold_op_kind(fold_kind kind, const ir_type *type, bool is_unsigned) {
  static const scalar_kinds kinds[] = {
      [FOLD_SUM] = {IR_ARITH_ADDF, IR_ARITH_ADDI, IR_ARITH_ADDI, IR_ARITH_ORI},
      [FOLD_PRODUCT] = {IR_ARITH_MULF, IR_ARITH_MULI, IR_ARITH_MULI, IR_ARITH_ANDI},
      [FOLD_MAX] = {IR_ARITH_MAXIMUMF, IR_ARITH_MAXSI, IR_ARITH_MAXUI, IR_ARITH_ORI},
      [FOLD_MIN] = {IR_ARITH_MINIMUMF, IR_ARITH_MINSI, IR_ARITH_MINUI, IR_ARITH_ANDI},
  };
  return scalar_kind_for(&kinds[kind], type, is_unsigned);
}

ir_value *fold_start(rewriter *rw, fold_kind kind, const ir_type *type, bool is_unsigned) {
  if (kind == FOLD_SUM || kind == FOLD_PRODUCT)
    return build_size_as(rw, sym_int(rw->ctx, kind == FOLD_PRODUCT), type);
  is_unsigned |= ir_holds_bools(type);
  return arith_bits(rw, type, scalar_extreme(type->scalar, kind == FOLD_MIN, is_unsigned));
}

// Functions of scalars

static ir_values apply_binary(const scalar_fn *self, rewriter *rw, ir_values args) {
  ir_value *result =
      self->kind == IR_OTHER ? args.at[1] : arith_binary(rw, self->kind, args.at[0], args.at[1]);
  return VEC_COPY(rw->scratch, VALUES(result));
}

scalar_fn scalar_fn_of(ir_op_kind kind) { return (scalar_fn){apply_binary, .kind = kind}; }

ir_values scalar_fn_call(rewriter *rw, const scalar_fn *fn, ir_values first, ir_values second) {
  ir_values args = VEC_COPY(rw->scratch, first);
  VEC_APPEND(rw->scratch, args, second);
  return fn->apply(fn, rw, args);
}

static ir_values apply_swapped(const scalar_fn *self, rewriter *rw, ir_values args) {
  size_t half = args.count / 2;
  return scalar_fn_call(rw, self->data, SPAN_PART(args, half, half), SPAN_PART(args, 0, half));
}

scalar_fn scalar_fn_swapped(const scalar_fn *fn) { return (scalar_fn){apply_swapped, fn}; }

ir_values select_each(rewriter *rw, ir_value *condition, ir_values then, ir_values otherwise) {
  ir_values chosen = VEC_NEW(rw->scratch, ir_values, then.count);
  for (size_t i = 0; i < chosen.count; i++)
    chosen.at[i] = arith_select(rw, condition, then.at[i], otherwise.at[i]);
  return chosen;
}
