// nests.c: `linalg.generic` ops whose indexing maps follow from the shapes of their inputs, and
// whose bodies are formulas.
#include "core/import/onnx/onnx.h"

ir_value *onnx_place(lowering *l, ir_value *value, int_span dims, size_t rank) {
  if (l->failed || !value || dims.count == rank) return value;
  syms shape =
      onnx_put(l, syms_repeat(l->ctx, 1, rank), sym_ints(l->ctx, dims), sym_shape(l->ctx, value));
  int_span groups = VEC_NEW(l->scratch, int_span, dims.count);
  for (size_t i = 0; i < dims.count; i++)
    groups.at[i] = (i + 1 < dims.count ? dims.at[i + 1] : (int64_t)rank) - (i ? dims.at[i] : 0);
  return tensor_expand_shape(l->rw, value, groups, shape);
}

ir_value *onnx_keep_dims(lowering *l, ir_value *folded, int_span dims) {
  if (l->failed) return folded;
  size_t rank = ir_rank(folded) + dims.count;
  return onnx_place(l, folded, dims_except(l->scratch, rank, dims), rank);
}

ir_value *onnx_take(lowering *l, ir_value *value, size_t axis, const sym *position) {
  slice box = slice_all(l->ctx, value);
  box.offsets.at[axis] = position;
  box.sizes.at[axis] = sym_int(l->ctx, 1);
  return slice_extract_dims(l->rw, value, box,
                            dims_except(l->scratch, ir_rank(value), INTS((int64_t)axis)));
}

// Looks through an expansion that only adds extents of 1. `dims` are the loops of `*value`.
static int_span unplace(lowering *l, ir_value **value, int_span dims) {
  const ir_op *op = (*value)->op;
  if (!ir_is(op, IR_TENSOR_EXPAND_SHAPE)) return dims;
  int_span groups = reshape_groups(l->ctx, op), shape = (*value)->type->shape, inner = {0};
  for (size_t g = 0, dim = 0; g < groups.count; g++) {
    size_t kept = dim;
    for (size_t end = dim + (size_t)groups.at[g]; dim < end; dim++) {
      if (shape.at[dim] == 1) continue;
      if (dim != kept && shape.at[kept] != 1) return dims;
      kept = dim;
    }
    if (shape.at[kept] != ir_operand(op, 0)->type->shape.at[g]) return dims;
    VEC_PUSH(l->scratch, inner, dims.at[kept]);
  }
  *value = ir_operand(op, 0);
  return inner;
}

static bool is_tensor(const ir_value *value) { return value && ir_is_tensor(value->type); }

static syms loop_extents(lowering *l, ir_values inputs) {
  size_t rank = 0;
  for (size_t i = 0; i < inputs.count; i++)
    if (is_tensor(inputs.at[i]) && ir_rank(inputs.at[i]) > rank) rank = ir_rank(inputs.at[i]);
  syms shape = syms_repeat(l->ctx, 1, rank);
  for (size_t i = 0; i < inputs.count; i++) {
    int_span own = is_tensor(inputs.at[i]) ? inputs.at[i]->type->shape : (int_span){0};
    for (size_t dim = 0, loop = rank - own.count; dim < own.count; dim++, loop++) {
      if (own.at[dim] == 1) continue;
      const sym *size = sym_extent(l->ctx, inputs.at[i], dim), *known = shape.at[loop];
      if (!sym_is(known, 1))
        source_require_sizes(l, CMPI_EQ, known, size,
                             "has the sizes {0} and {1} for one dimension");
      if (sym_is(known, 1) || sym_is_constant(size)) shape.at[loop] = size;
    }
  }
  return shape;
}

// The arguments of the nest are one for each input, then the init's.
static open_nest begin(lowering *l, ir_values inputs, syms shape, ir_value *init,
                       int_span reduced) {
  ir_values args = VEC_COPY(l->scratch, inputs), operands = {0};
  ir_maps maps = {0};
  int_span read = {0};
  // A reduced loop takes its extent from an input, so the first must keep one that is 1.
  bool reduces_unit = false;
  for (size_t i = 0; i < reduced.count; i++) reduces_unit |= sym_is(shape.at[reduced.at[i]], 1);
  for (size_t i = 0; i < inputs.count; i++) {
    ir_value *input = inputs.at[i];
    if (!is_tensor(input)) continue;
    int_span dims = dims_from(l->scratch, shape.count - ir_rank(input), ir_rank(input));
    if (!reduces_unit || operands.count) dims = unplace(l, &input, dims);
    args.at[i] =
        reduced.count ? NULL : uniform_element(l->rw, input); // It may give a loop its extent.
    if (args.at[i]) continue;
    VEC_PUSH(l->scratch, read, (int64_t)i);
    VEC_PUSH(l->scratch, operands, input);
    VEC_PUSH(l->scratch, maps, broadcast_map(l->ctx, input, shape, dims));
  }
  VEC_PUSH(l->scratch, maps,
           ir_map_projection(l->ctx, shape.count, dims_except(l->scratch, shape.count, reduced)));
  loop_set reductions = 0;
  for (size_t i = 0; i < reduced.count; i++) reductions |= loop_bit((size_t)reduced.at[i]);
  open_nest nest = nest_begin(l->rw, operands, VALUES(init), maps, reductions);
  for (size_t i = 0; i < read.count; i++) args.at[read.at[i]] = nest.args.at[i];
  VEC_PUSH(l->scratch, args, nest.args.at[read.count]);
  nest.args = args;
  return nest;
}

kiln_status onnx_nest(lowering *l, ir_values inputs, const ir_type *element, open_nest *out) {
  SOURCE_CHECK(l);
  syms shape = {0};
  for (size_t i = 0; i < inputs.count; i++)
    shape = source_common_shape(l, shape, sym_shape(l->ctx, inputs.at[i]));
  inputs = VEC_COPY(l->scratch, inputs);
  for (size_t i = 0; i < inputs.count; i++) inputs.at[i] = source_stretch(l, inputs.at[i], shape);
  SOURCE_CHECK(l);
  *out = begin(l, inputs, shape, tensor_empty(l->rw, shape, element), (int_span){0});
  out->args.count--;
  return KILN_OK;
}

static ir_value *evaluate(lowering *l, formula f, ir_values args, const ir_type *element) {
  const ir_type *widest = ir_type_float(l->ctx, DTYPE_F32);
  f.values = VEC_COPY(l->scratch, SPAN_PART(args, 0, f.values.count));
  for (size_t i = 0; i < f.values.count; i++)
    if (args.at[i] && args.at[i]->type->scalar.kind == DTYPE_F64) widest = args.at[i]->type;
  for (size_t i = 0; i < f.values.count; i++)
    if (args.at[i] && ir_holds_floats(args.at[i]->type))
      f.values.at[i] = arith_convert(l->rw, args.at[i], widest, false);
  ir_value *value = formula_build(l->rw, f);
  return arith_convert(l->rw, value, element, f.is_unsigned || ir_holds_bools(value->type));
}

ir_value *onnx_map(lowering *l, const ir_type *element, formula f) {
  syms shape = l->failed ? (syms){0} : loop_extents(l, f.values);
  if (l->failed) return NULL;
  open_nest nest = begin(l, f.values, shape, tensor_empty(l->rw, shape, element), (int_span){0});
  return nest_end(l->rw, nest, evaluate(l, f, nest.args, element));
}

ir_value *onnx_fold(lowering *l, fold_kind kind, int_span dims, const ir_type *element, formula f) {
  syms shape = l->failed ? (syms){0} : loop_extents(l, f.values);
  if (l->failed) return NULL;
  syms kept = syms_at(l->scratch, shape, dims_except(l->scratch, shape.count, dims));
  ir_value *init = build_filled(l->rw, kept, fold_start(l->rw, kind, element, f.is_unsigned));
  open_nest nest = begin(l, f.values, shape, init, dims);
  ir_value *total = nest.args.at[f.values.count], *x = evaluate(l, f, nest.args, element);
  ir_op_kind combiner = fold_op_kind(kind, element, f.is_unsigned);
  return nest_end(l->rw, nest, arith_binary(l->rw, combiner, total, x));
}

ir_value *onnx_count(lowering *l, ir_value *x, int_span dims, const ir_type *type) {
  if (l->failed) return NULL;
  const sym *count = build_product(l->rw, syms_at(l->scratch, sym_shape(l->ctx, x), dims));
  return build_size_as(l->rw, count, type);
}

// Taken as unsigned, a negative integer is the greatest.
void onnx_require_all_below(lowering *l, ir_value *integers, const sym *limit, const char *what) {
  const ir_type *i64 = ir_type_int(l->ctx, 64);
  ir_value *x = onnx_convert(l, integers, i64);
  if (l->failed) return;
  ir_value *top = onnx_fold(l, FOLD_MAX, dims_from(l->scratch, 0, ir_rank(x)), i64,
                            formula_unsigned_if(true, FORMULA_OF("x", x)));
  top = arith_convert(l->rw, tensor_extract(l->rw, top, (ir_values){0}), ir_type_index(l->ctx),
                      false);
  cf_assert_compare(l->rw, CMPI_ULT, top, sym_build(l->rw, limit),
                    arena_format(l->scratch,
                                 "'%s' has %s of {0}, but needs one from 0 to below {1}",
                                 l->op->def->name, what));
}

ir_value *onnx_convert(lowering *l, ir_value *value, const ir_type *element) {
  return l->failed ? value : build_with_element(l->rw, value, element, false);
}
