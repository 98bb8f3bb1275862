// dot_correction.c: makes up, in the init, for zero points and for signs that an instruction lacks.
// An integer that the instruction would misread is stored with a bias, `a + ca`. With zero points
// `za` and `zb`, K terms and P terms with the padding, what the words' sum then lacks is
//   K za zb - P ca cb - (zb + cb) sum(a) - (za + ca) sum(b),
// which is added to the init. That is an identity of rings, so it holds when sums wrap around.
#include "core/ops/arith.h"
#include "core/ops/tensor.h"
#include "matchers/contraction.h"
#include "transform/structured/dot_plan.h"

// Sums a factor's tensor along the reducing loops. `*map` leads from the op's loops to the sums.
static ir_value *sum_factor(dot_plan *p, size_t side, const ir_map **map) {
  rewriter *rw = p->rw;
  ir_context *ctx = rw->ctx;
  ir_value *tensor = dot_tensor(p, side);
  int_span dims = {0}, loops = {0};
  syms shape = {0};
  loop_set reductions = 0;
  for (size_t dim = 0; dim < ir_rank(tensor); dim++) {
    int64_t loop = ir_map_dim_at(dot_map(p, side), dim);
    if (loop_set_has(linalg_reducing_loops(p->op), (size_t)loop)) {
      reductions |= loop_bit(dim);
      continue;
    }
    VEC_PUSH(rw->scratch, dims, (int64_t)dim);
    VEC_PUSH(rw->scratch, loops, loop);
    VEC_PUSH(rw->scratch, shape, sym_extent(ctx, tensor, dim));
  }
  *map = ir_map_projection(ctx, p->extents.count, loops);
  const ir_type *i32 = ir_result(p->op)->type->element;
  ir_value *zero = arith_int(rw, i32, 0);
  ir_op *fill = linalg_fill(rw, zero, tensor_empty(rw, shape, i32));
  ir_op *sum = linalg_generic(
      rw, VALUES(tensor), VALUES(ir_result(fill)),
      MAPS(ir_map_identity(ctx, ir_rank(tensor)), ir_map_projection(ctx, ir_rank(tensor), dims)),
      reductions);
  ir_values args = ir_body(sum)->args;
  rewriter_at_end(rw, ir_body(sum));
  ir_value *term = arith_convert(rw, args.at[0], i32, p->factors[side].is_unsigned);
  linalg_yield(rw, VALUES(arith_binary(rw, IR_ARITH_ADDI, args.at[1], term)));
  rewriter_before(rw, p->op);
  VEC_APPEND(rw->scratch, p->others, SPAN_OF(ir_ops, ir_op *, fill, sum));
  return ir_result(sum);
}

// How many terms each result has, if the gathered loop has `extent` trips.
static ir_value *count_terms(const dot_plan *p, const sym *extent) {
  for (size_t loop = 0; loop < p->extents.count; loop++)
    if (loop != p->loop && loop_set_has(linalg_reducing_loops(p->op), loop))
      extent = sym_build_product(p->rw, extent, p->extents.at[loop]);
  return arith_convert(p->rw, sym_build(p->rw, extent), ir_result(p->op)->type->element, false);
}

// A map of the op that uses only the result's loops, as one of the result's dimensions.
static const ir_map *from_result(const dot_plan *p, const ir_map *map) {
  ir_context *ctx = p->rw->ctx;
  int_span dims = VEC_NEW(ctx->scratch, int_span, p->extents.count);
  for (size_t loop = 0; loop < dims.count; loop++)
    dims.at[loop] = ir_map_find_dim(dot_result_map(p), loop);
  return ir_map_compose(ctx, map, ir_map_projection(ctx, dot_result_map(p)->results.count, dims));
}

// A zero point, computed anew from what its argument is mapped to.
static ir_value *copy_zero_point(const dot_plan *p, ir_value *value, ir_mapping *mapping) {
  if (!value->op || !ir_defined_inside(value, p->op)) return ir_mapped(mapping, value);
  if (value->op->operands.count) copy_zero_point(p, ir_operand(value->op, 0), mapping);
  return ir_result(rewriter_clone_untracked(p->rw, value->op, mapping));
}

// `zero_points` and `sums` have NULL for those that there are not.
static ir_value *add_correction(const dot_plan *p, ir_value *total, ir_value *const zero_points[2],
                                ir_value *const sums[2]) {
  rewriter *rw = p->rw;
  const int64_t *bias = p->how.bias;
  if (zero_points[0] && zero_points[1]) {
    ir_value *both = arith_binary(rw, IR_ARITH_MULI, zero_points[0], zero_points[1]);
    both = arith_binary(rw, IR_ARITH_MULI, both, count_terms(p, p->extents.at[p->loop]));
    total = arith_binary(rw, IR_ARITH_ADDI, total, both);
  }
  if (bias[0] && bias[1]) {
    ir_value *terms = count_terms(p, sym_scale(rw->ctx, p->words, dot_form_depth(p->how.form)));
    terms = arith_binary(rw, IR_ARITH_MULI, terms, arith_int(rw, terms->type, bias[0] * bias[1]));
    total = arith_binary(rw, IR_ARITH_SUBI, total, terms);
  }
  for (size_t side = 0; side < 2; side++) {
    if (!sums[!side]) continue;
    ir_value *offset = arith_int(rw, total->type, bias[side]);
    if (zero_points[side]) offset = arith_binary(rw, IR_ARITH_ADDI, zero_points[side], offset);
    total = arith_binary(rw, IR_ARITH_SUBI, total,
                         arith_binary(rw, IR_ARITH_MULI, sums[!side], offset));
  }
  return total;
}

ir_value *dot_correct_init(dot_plan *p) {
  rewriter *rw = p->rw;
  ir_value *init = linalg_inits(p->op).at[0];
  ir_values inputs = {0}, stands_for = {0};
  ir_maps maps = {0};
  for (size_t side = 0; side < 2; side++) {
    if (!dot_needs_sum(p, &p->how, side)) continue;
    const ir_map *map;
    ir_value *sum = sum_factor(p, side, &map);
    VEC_PUSH(rw->scratch, inputs, sum);
    VEC_PUSH(rw->scratch, maps, from_result(p, map));
  }
  if (!inputs.count) return init;
  for (size_t side = 0; side < 2; side++) {
    ir_value *zero = p->factors[side].zero_point;
    if (!zero || (zero = contraction_unconverted(zero))->op || zero->block != ir_body(p->op))
      continue;
    VEC_PUSH(rw->scratch, stands_for, zero);
    VEC_PUSH(rw->scratch, inputs, ir_operand(p->op, zero->index));
    VEC_PUSH(rw->scratch, maps, from_result(p, linalg_map(p->op, zero->index)));
  }
  VEC_PUSH(rw->scratch, maps, ir_map_identity(rw->ctx, ir_rank(init)));
  ir_op *correction = linalg_generic(rw, inputs, VALUES(init), maps, 0);
  ir_value **arg = ir_body(correction)->args.at, *sums[2] = {0}, *zero_points[2] = {0};
  ir_mapping mapping = {0};
  for (size_t side = 0; side < 2; side++)
    if (dot_needs_sum(p, &p->how, side)) sums[side] = *arg++;
  for (size_t i = 0; i < stands_for.count; i++)
    ir_map_value(rw->ctx, &mapping, stands_for.at[i], *arg++);
  rewriter_at_end(rw, ir_body(correction));
  for (size_t side = 0; side < 2; side++)
    if (p->factors[side].zero_point)
      zero_points[side] =
          arith_convert(rw, copy_zero_point(p, p->factors[side].zero_point, &mapping),
                        init->type->element, false);
  linalg_yield(rw, VALUES(add_correction(p, *arg, zero_points, sums)));
  rewriter_before(rw, p->op);
  VEC_PUSH(rw->scratch, p->others, correction);
  return ir_result(correction);
}
