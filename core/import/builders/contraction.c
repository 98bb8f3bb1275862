// contraction.c: multiplies factors two at a time, from the left. Each is first rid of what would
// keep the product from being a contraction: repeating dimensions, diagonals, and labels of its
// own.
#include "core/import/builders/contraction.h"

#include "core/ops/linalg_naming.h"

const ir_type *accumulator_type(ir_context *ctx, factors list, const ir_type *element) {
  if (!ir_holds_floats(element) || element->scalar.kind == DTYPE_F64) return element;
  for (size_t i = 0; i < list.count; i++)
    if (list.at[i].value->type->scalar.kind == DTYPE_F64) return ir_type_float(ctx, DTYPE_F64);
  return ir_type_float(ctx, DTYPE_F32);
}

static ir_value *combine(rewriter *rw, fold_kind kind, ir_value *a, ir_value *b) {
  return arith_binary(rw, fold_op_kind(kind, a->type, false), a, b);
}

// Without a reduction loop nothing is added, not even to zero, which would lose the sign of one.
ir_op *build_sum_of_products(rewriter *rw, factors list, syms shape, const ir_type *accumulator,
                             ir_maps maps) {
  const ir_map *written = maps.at[list.count];
  loop_set reductions = 0;
  for (size_t loop = 0; loop < written->dims; loop++)
    if (!ir_map_uses_dim(written, loop)) reductions |= loop_bit(loop);
  ir_value *init = reductions ? build_filled(rw, shape, arith_bits(rw, accumulator, 0))
                              : tensor_empty(rw, shape, accumulator);
  ir_values inputs = {0};
  for (size_t i = 0; i < list.count; i++) VEC_PUSH(rw->scratch, inputs, list.at[i].value);

  open_nest nest = nest_begin(rw, inputs, VALUES(init), maps, reductions);
  ir_value *term = NULL;
  for (size_t i = 0; i < list.count; i++) {
    ir_value *element = arith_convert(rw, nest.args.at[i], accumulator, list.at[i].is_unsigned);
    term = term ? combine(rw, FOLD_PRODUCT, term, element) : element;
  }
  nest_end(rw, nest, reductions ? combine(rw, FOLD_SUM, nest.args.at[list.count], term) : term);
  return nest.op;
}

// Labels

static void add_labels(arena *memory, int_span *set, int_span labels) {
  for (size_t i = 0; i < labels.count; i++)
    if (int_span_find(*set, labels.at[i]) < 0) VEC_PUSH(memory, *set, labels.at[i]);
}

int_span labels_in_use(arena *memory, int_span first, factors list) {
  int_span set = VEC_COPY(memory, first);
  for (size_t i = 0; i < list.count; i++) add_labels(memory, &set, list.at[i].labels);
  return set;
}

static int_span common_labels(arena *memory, int_span labels, int_span wanted) {
  int_span set = {0};
  for (size_t i = 0; i < labels.count; i++)
    if (int_span_find(wanted, labels.at[i]) >= 0) add_labels(memory, &set, SPAN_PART(labels, i, 1));
  return set;
}

// A static one if there is any, but 1 only if there is no other.
static const sym *extent_of(ir_context *ctx, factors list, int64_t label) {
  const sym *best = sym_int(ctx, 1);
  for (size_t i = 0; i < list.count; i++) {
    for (size_t dim = 0; dim < list.at[i].labels.count; dim++) {
      int64_t extent = list.at[i].value->type->shape.at[dim];
      if (list.at[i].labels.at[dim] != label || extent == 1) continue;
      if (extent != IR_DYNAMIC) return sym_int(ctx, extent);
      if (sym_is(best, 1)) best = sym_extent(ctx, list.at[i].value, dim);
    }
  }
  return best;
}

const ir_map *map_of_labels(ir_context *ctx, int_span loops, int_span labels) {
  int_span positions = VEC_NEW(ctx->scratch, int_span, labels.count);
  for (size_t i = 0; i < labels.count; i++) positions.at[i] = int_span_find(loops, labels.at[i]);
  return ir_map_projection(ctx, loops.count, positions);
}

// Steps

static factor sum_to(rewriter *rw, factors list, int_span result, const ir_type *accumulator) {
  int_span loops = labels_in_use(rw->scratch, result, list);
  ir_maps maps = {0};
  for (size_t i = 0; i < list.count; i++)
    VEC_PUSH(rw->scratch, maps, map_of_labels(rw->ctx, loops, list.at[i].labels));
  VEC_PUSH(rw->scratch, maps, map_of_labels(rw->ctx, loops, result));
  syms shape = VEC_NEW(rw->scratch, syms, result.count);
  for (size_t i = 0; i < shape.count; i++) shape.at[i] = extent_of(rw->ctx, list, result.at[i]);
  ir_op *op = build_sum_of_products(rw, list, shape, accumulator, maps);
  return (factor){ir_result(linalg_give_name(rw, op, (int_span){0}, (int_span){0})), result};
}

static factor without_repeating_dims(rewriter *rw, factors list, factor f) {
  int_span labels = {0};
  syms shape = {0};
  for (size_t dim = 0; dim < f.labels.count; dim++) {
    int64_t label = f.labels.at[dim];
    if (f.value->type->shape.at[dim] == 1 && !sym_is(extent_of(rw->ctx, list, label), 1)) continue;
    VEC_PUSH(rw->scratch, labels, label);
    VEC_PUSH(rw->scratch, shape, sym_extent(rw->ctx, f.value, dim));
  }
  if (labels.count < f.labels.count) f.value = build_reshape(rw, f.value, shape);
  return (factor){f.value, labels, f.is_unsigned};
}

// With each label once, and only those that `later` or the other factor has.
static factor prepared(rewriter *rw, factor f, factor other, int_span later,
                       const ir_type *accumulator) {
  int_span kept =
      common_labels(rw->scratch, f.labels, labels_in_use(rw->scratch, later, FACTORS(other)));
  return kept.count == f.labels.count ? f : sum_to(rw, FACTORS(f), kept, accumulator);
}

ir_value *build_einsum(rewriter *rw, factors list, int_span result, const ir_type *accumulator) {
  factors plain = VEC_NEW(rw->scratch, factors, list.count);
  for (size_t i = 0; i < list.count; i++)
    plain.at[i] = without_repeating_dims(rw, list, list.at[i]);
  if (plain.count == 1) return sum_to(rw, plain, result, accumulator).value;

  factor product = plain.at[0];
  for (size_t i = 1; i < plain.count; i++) {
    factors rest = SPAN_PART(plain, i + 1, plain.count - i - 1);
    int_span later = labels_in_use(rw->scratch, result, rest);
    factor left = prepared(rw, product, plain.at[i], later, accumulator);
    factors pair = FACTORS(left, prepared(rw, plain.at[i], left, later, accumulator));
    int_span kept =
        common_labels(rw->scratch, later, labels_in_use(rw->scratch, (int_span){0}, pair));
    product = sum_to(rw, pair, kept, accumulator);
  }
  return product.value;
}
