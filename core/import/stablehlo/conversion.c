// conversion.c: the ops that change the type or the precision of elements.
#include "core/import/stablehlo/hlo.h"

#include <math.h>

ir_value *hlo_widened(rewriter *rw, ir_value *x) {
  return arith_convert(rw, x, working_type(rw->ctx, x->type), false);
}

ir_value *hlo_from_bits(rewriter *rw, ir_value *bits, const ir_type *element) {
  return bits->type == element ? bits : arith_cast(rw, IR_ARITH_BITCAST, bits, element);
}

ir_value *hlo_bits(rewriter *rw, ir_value *x) {
  return hlo_from_bits(rw, x, ir_type_int(rw->ctx, x->type->scalar.width));
}

// The limits are powers of two, which an f32 holds exactly.
static ir_value *saturate(rewriter *rw, ir_value *x, const ir_type *element, bool is_unsigned) {
  x = hlo_widened(rw, x);
  double size = ldexp(1, (int)element->scalar.width - !is_unsigned);
  ir_value *low = arith_float(rw, x->type, is_unsigned ? 0 : -size),
           *end = arith_float(rw, x->type, size);
  ir_value *whole =
      arith_convert(rw, FORMULA(rw, "x == x ? max(x, low) : 0", x, low), element, is_unsigned);
  ir_value *greatest = arith_bits(rw, element, scalar_extreme(element->scalar, true, is_unsigned));
  return FORMULA(rw, "x >= end ? greatest : whole", x, end, greatest, whole);
}

ir_value *hlo_convert(rewriter *rw, ir_value *x, bool from_unsigned, const ir_type *element,
                      bool to_unsigned) {
  if (x->type == element) return x;
  if (ir_holds_bools(element)) return FORMULA(rw, "x != 0", x);
  if (ir_holds_floats(x->type) && !ir_holds_floats(element))
    return saturate(rw, x, element, to_unsigned);
  return arith_convert(rw, x, element, from_unsigned);
}

static ir_value *convert(lowering *l, ir_values args) {
  return hlo_convert(l->rw, args.at[0], source_unsigned(l, 0), l->types.at[0]->element,
                     source_unsigned_result(l, 0));
}

static kiln_status lower_convert(lowering *l) {
  if (l->operands.at[0]->type->element == l->types.at[0]->element) return hlo_lower_identity(l);
  return hlo_lower_elementwise(l);
}

static ir_value *reinterpret(lowering *l, ir_values args) {
  return hlo_from_bits(l->rw, args.at[0], l->types.at[0]->element);
}

// How far up the part that the last loop is at lies in the wide integer: the first is the lowest.
static ir_value *part_offset(rewriter *rw, open_nest nest, const ir_type *wide, unsigned width) {
  ir_value *part = arith_convert(rw, linalg_index(rw, linalg_loop_count(nest.op) - 1), wide, false);
  return arith_binary(rw, IR_ARITH_MULI, part, arith_int(rw, wide, width));
}

static ir_value *split_elements(rewriter *rw, ir_value *tensor, const ir_type *element) {
  ir_context *ctx = rw->ctx;
  unsigned width = element->scalar.width;
  syms shape = sym_shape(ctx, tensor);
  VEC_PUSH(rw->scratch, shape, sym_int(ctx, tensor->type->scalar.width / width));
  ir_maps maps =
      MAPS(ir_map_projection(ctx, shape.count, dims_from(rw->scratch, 0, ir_rank(tensor))),
           ir_map_identity(ctx, shape.count));
  open_nest nest =
      nest_begin(rw, VALUES(tensor), VALUES(tensor_empty(rw, shape, element)), maps, 0);
  ir_value *bits = hlo_bits(rw, nest.args.at[0]);
  bits = arith_binary(rw, IR_ARITH_SHRUI, bits, part_offset(rw, nest, bits->type, width));
  bits = arith_cast(rw, IR_ARITH_TRUNCI, bits, ir_type_int(ctx, width));
  return nest_end(rw, nest, hlo_from_bits(rw, bits, element));
}

static ir_value *join_elements(rewriter *rw, ir_value *tensor, const ir_type *element) {
  const ir_type *wide = ir_type_int(rw->ctx, element->scalar.width);
  open_nest nest = nest_reduction(rw, VALUES(tensor), VALUES(arith_bits(rw, wide, 0)),
                                  INTS((int64_t)ir_rank(tensor) - 1));
  ir_value *bits = arith_cast(rw, IR_ARITH_EXTUI, hlo_bits(rw, nest.args.at[0]), wide);
  bits = arith_binary(rw, IR_ARITH_SHLI, bits,
                      part_offset(rw, nest, wide, tensor->type->scalar.width));
  ir_value *joined = nest_end(rw, nest, arith_binary(rw, IR_ARITH_ORI, nest.args.at[1], bits));
  if (wide == element) return joined;
  nest = nest_elementwise(rw, VALUES(joined), sym_shape(rw->ctx, joined), element);
  return nest_end(rw, nest, hlo_from_bits(rw, nest.args.at[0], element));
}

static kiln_status lower_bitcast(lowering *l) {
  ir_value *operand = l->operands.at[0];
  const ir_type *element = l->types.at[0]->element;
  unsigned from = operand->type->scalar.width, to = element->scalar.width;
  SOURCE_REQUIRE(l, !ir_is_index(operand->type->element) && !ir_is_index(element),
                 "takes no elements of type index");
  if (from == to) return lower_convert(l);
  SOURCE_REQUIRE(l, (from > to ? from % to : to % from) == 0,
                 "cannot make elements of %u bits from those of %u", to, from);
  size_t rank = ir_rank(operand);
  SOURCE_REQUIRE(l, from > to || (rank && operand->type->shape.at[rank - 1] == to / from),
                 "needs an operand whose last dimension has size %u", to / from);
  l->results.at[0] = (from > to ? split_elements : join_elements)(l->rw, operand, element);
  return KILN_OK;
}

static int mantissa_bits_of(dtype type) {
  static const int bits[] = {
      [DTYPE_F16] = 10, [DTYPE_BF16] = 7, [DTYPE_F32] = 23, [DTYPE_F64] = 52};
  return bits[type.kind];
}

// To the nearest, and a tie to the even one. A carry moves on into the exponent.
static ir_value *round_off(rewriter *rw, ir_value *x, int dropped) {
  ir_value *bits = hlo_bits(rw, x), *count = arith_int(rw, bits->type, dropped);
  ir_value *bias = arith_int(rw, bits->type, (INT64_C(1) << (dropped - 1)) - 1);
  bits = FORMULA(rw, "(bits + bias + (bits >> count & 1)) >> count << count", bits, bias, count);
  return hlo_from_bits(rw, bits, x->type);
}

// The narrower format has no subnormal numbers.
static ir_value *limit_exponent(rewriter *rw, ir_value *x, int exponent_bits) {
  int bias = (1 << (exponent_bits - 1)) - 1;
  ir_value *size = FORMULA(rw, "abs(x)", x), *least = arith_float(rw, x->type, ldexp(1, 1 - bias));
  ir_value *end = arith_float(rw, x->type, ldexp(1, bias + 1));
  return FORMULA(rw, "copysign(size >= end ? inf : size < least ? 0 : size, x)", size, end, least,
                 x);
}

static ir_value *reduce_precision(lowering *l, ir_values args) {
  ir_value *x = args.at[0], *result = x;
  int64_t exponent = source_int(l, "exponent_bits", SOURCE_NEEDED);
  int64_t mantissa = source_int(l, "mantissa_bits", SOURCE_NEEDED);
  if (exponent < 1 || mantissa < 0) {
    (void)source_error(l, "needs an exponent of at least one bit, and a mantissa of at least none");
    return x;
  }
  int own_mantissa = mantissa_bits_of(x->type->scalar);
  if (mantissa < own_mantissa) result = round_off(l->rw, result, own_mantissa - (int)mantissa);
  if (exponent < (int)x->type->scalar.width - 1 - own_mantissa)
    result = limit_exponent(l->rw, result, (int)exponent);
  return result == x ? x : FORMULA(l->rw, "x == x ? result : x", x, result);
}

static const source_op ops[] = {
    {"stablehlo.convert", lower_convert, {1, 1}, NULL, &(const element_op){.on = ON_ANY, convert}},
    {"stablehlo.bitcast_convert",
     lower_bitcast,
     {1, 1},
     NULL,
     &(const element_op){.on = ON_ANY, reinterpret}},
    ELEMENTWISE_ROW("stablehlo.reduce_precision", 1, "exponent_bits mantissa_bits", .on = ON_FLOATS,
                    reduce_precision),
    {0},
};

const source_family stablehlo_conversions = {"Conversions", ops};
