// use_dot_product.c: makes a sum of narrow products one over 32-bit words, a dot-product step each.
// Ops in front gather the numbers into words. The loops and maps stay, and the words are as large
// as the accumulators, so whatever schedules an f32 product schedules this one.
//
// An integer that the instruction would misread is stored with a bias, `a + ca`. With zero points
// `za` and `zb`, K terms and P terms with the padding, what the words' sum then lacks is
//   K za zb - P ca cb - (zb + cb) sum(a) - (za + ca) sum(b),
// which is added to the init. That is an identity of rings, so it holds when sums wrap around.
#include "core/analysis/bounds.h"
#include "core/ops/arith.h"
#include "core/ops/tensor.h"
#include "core/text/text.h"
#include "matchers/contraction.h"
#include "matchers/dot_step.h"
#include "matchers/loop_names.h"
#include "matchers/narrow_product.h"
#include "transform/structured/padding.h"
#include "transform/structured/reindex.h"

enum { FORM };
enum { BF16_SIGN = 0x8000, BF16_LEAST_NORMAL = 0x80 };
enum { TYPICAL_EXTENT = 1024 };

// How the factors go into an instruction.
typedef struct {
  const dot_form *form;
  bool swaps; // The first factor is the instruction's second operand.
  int64_t bias[2];
  double cost; // How many elements the correction adds up.
} encoding;

typedef struct {
  entry_call *call;
  rewriter *rw;
  ir_op *op;
  narrow_factor factors[2];
  size_t loop; // Along which the numbers are gathered.
  encoding how;
  syms extents;
  const sym *words; // The new extent of `loop`.
  ir_ops gathers, others;
} plan;

static ir_value *tensor_of(const plan *p, size_t side) {
  return ir_operand(p->op, p->factors[side].input);
}

static const ir_map *map_of(const plan *p, size_t side) {
  return linalg_map(p->op, p->factors[side].input);
}

static const ir_map *result_map(const plan *p) {
  return linalg_map(p->op, p->op->operands.count - 1);
}

// Choosing

static bool is_own_dimension(const ir_map *map, size_t loop) {
  size_t uses = 0;
  for (size_t dim = 0; dim < map->results.count; dim++)
    uses += affine_uses_dim(map->results.at[dim], loop);
  return uses == 1 && ir_map_find_dim(map, loop) >= 0;
}

// The last one that fills a word, or else the last one.
static kiln_status choose_loop(plan *p) {
  loop_set reducing = linalg_reducing_loops(p->op);
  int64_t best = 0;
  for (size_t loop = 0; loop < p->extents.count; loop++) {
    if (!loop_set_has(reducing, loop) || !is_own_dimension(map_of(p, 0), loop) ||
        !is_own_dimension(map_of(p, 1), loop))
      continue;
    int64_t extent = sym_static(p->extents.at[loop]), score = extent >= 0 && extent < 4 ? 1 : 2;
    if (score >= best) best = score, p->loop = loop;
  }
  if (best && ir_map_is_projected_permutation(result_map(p))) return KILN_OK;
  return diag_error(p->call->diag, p->op->loc,
                    "a dot product needs a reduction loop that is a dimension of both inputs, and "
                    "a result that is indexed by distinct loops; use `im2col` on a convolution");
}

static bool find_bias(narrow_factor f, const dot_form *form, size_t slot, int64_t *bias) {
  *bias = 0;
  if (form->kind == DOT_BF16) return f.type.kind == DTYPE_BF16;
  if (f.type.kind != DTYPE_INT || f.type.width > form->width) return false;
  int64_t half = INT64_C(1) << (form->width - 1);
  if (!f.is_unsigned && form->is_unsigned[slot]) *bias = half;
  if (f.is_unsigned && !form->is_unsigned[slot] && f.type.width == form->width) *bias = -half;
  return true;
}

static bool needs_sum(const plan *p, const encoding *how, size_t side) {
  return how->bias[!side] || p->factors[!side].zero_point;
}

static bool can_sum(const plan *p, size_t side) {
  return ir_map_is_projected_permutation(map_of(p, side)) &&
         !(linalg_reducing_loops(p->op) & ~loops_used_by(map_of(p, side)));
}

static double typical_count(const ir_value *tensor) {
  double count = 1;
  for (size_t dim = 0; dim < ir_rank(tensor); dim++) {
    int64_t extent = tensor->type->shape.at[dim];
    count *= (double)(extent == IR_DYNAMIC ? TYPICAL_EXTENT : extent);
  }
  return count;
}

// Takes an encoding if it fits, and is the first or needs less correction at the same width.
static void offer_encoding(plan *p, encoding how) {
  for (size_t side = 0; side < 2; side++)
    if (!find_bias(p->factors[side], how.form, side ^ how.swaps, &how.bias[side])) return;
  for (size_t side = 0; side < 2; side++) {
    if (!needs_sum(p, &how, side)) continue;
    if (!can_sum(p, side)) return;
    how.cost += typical_count(tensor_of(p, side));
  }
  if (!p->how.form || (how.form->width == p->how.form->width && how.cost < p->how.cost))
    p->how = how;
}

static kiln_status choose_encoding(plan *p, const dot_form *asked) {
  entry_call *call = p->call;
  bool accumulates = ir_result(p->op)->type->scalar.width == DOT_WORD_BITS;
  for (const dot_form *form = dot_forms; accumulates && form < dot_forms + DOT_KIND_COUNT; form++) {
    if (asked ? form != asked : !dot_form_is_native(form, call->target)) continue;
    offer_encoding(p, (encoding){form, .swaps = true});
    offer_encoding(p, (encoding){form, .swaps = false});
  }
  if (p->how.form) return KILN_OK;
  return diag_error(call->diag, p->op->loc,
                    "%s for this sum of %s times %s in %s; try `convert_inputs`",
                    asked ? arena_format(call->scratch, "'%s' is no dot product", asked->name)
                          : "the target has no dot product",
                    text_of_type(call->ctx, tensor_of(p, 0)->type->element),
                    text_of_type(call->ctx, tensor_of(p, 1)->type->element),
                    text_of_type(call->ctx, ir_result(p->op)->type->element));
}

// Words

// Padding is 0 times 0. For floats that is -0 times +0, which leaves an accumulator of -0 as it is.
static ir_value *pad_to_words(plan *p, size_t side, size_t dim) {
  rewriter *rw = p->rw;
  ir_value *tensor = tensor_of(p, side);
  int64_t depth = dot_form_depth(p->how.form);
  if (bounds_divisible(rw->ctx, p->extents.at[p->loop], depth)) return tensor;
  syms low = sym_ints(rw->ctx, VEC_NEW(rw->scratch, int_span, ir_rank(tensor)));
  syms high = VEC_COPY(rw->scratch, low);
  high.at[dim] =
      sym_sub(rw->ctx, sym_scale(rw->ctx, p->words, depth), sym_extent(rw->ctx, tensor, dim));
  uint64_t zero = p->how.form->kind == DOT_BF16 && side == 0 ? BF16_SIGN : 0;
  tensor = tensor_pad(rw, tensor, low, high, arith_bits(rw, tensor->type->element, zero));
  VEC_PUSH(rw->scratch, p->others, tensor->op);
  return tensor;
}

static ir_value *with_constant(rewriter *rw, ir_op_kind kind, ir_value *x, int64_t constant) {
  return arith_binary(rw, kind, x, arith_int(rw, x->type, constant));
}

// The instructions read a subnormal as 0, which times infinity would be NaN. The least normal
// number of its sign is as close, and keeps the infinity.
static ir_value *bf16_bits(rewriter *rw, ir_value *x) {
  x = arith_cast(rw, IR_ARITH_BITCAST, x, ir_type_int(rw->ctx, 16));
  x = arith_cast(rw, IR_ARITH_EXTUI, x, ir_type_int(rw->ctx, DOT_WORD_BITS));
  ir_value *size = with_constant(rw, IR_ARITH_ANDI, x, BF16_SIGN - 1);
  ir_value *least =
      with_constant(rw, IR_ARITH_MINUI, with_constant(rw, IR_ARITH_MULI, size, BF16_LEAST_NORMAL),
                    BF16_LEAST_NORMAL);
  size = arith_binary(rw, IR_ARITH_MAXUI, size, least);
  return arith_binary(rw, IR_ARITH_ORI, size, with_constant(rw, IR_ARITH_ANDI, x, BF16_SIGN));
}

static ir_value *build_word(const plan *p, size_t side, ir_values numbers) {
  rewriter *rw = p->rw;
  const dot_form *form = p->how.form;
  ir_value *word = NULL;
  int64_t top_bits = 0;
  for (size_t i = 0; i < dot_form_depth(form); i++) {
    ir_value *x = numbers.at[i];
    if (form->kind == DOT_BF16) {
      x = bf16_bits(rw, x);
    } else {
      x = arith_convert(rw, x, ir_type_int(rw->ctx, form->width), p->factors[side].is_unsigned);
      x = arith_convert(rw, x, ir_type_int(rw->ctx, DOT_WORD_BITS), true);
    }
    if (i) x = with_constant(rw, IR_ARITH_SHLI, x, (int64_t)i * form->width);
    word = word ? arith_binary(rw, IR_ARITH_ORI, word, x) : x;
    top_bits |= INT64_C(1) << ((i + 1) * form->width - 1);
  }
  // A bias is half the range, up or down, so it flips each number's top bit.
  return p->how.bias[side] ? with_constant(rw, IR_ARITH_XORI, word, top_bits) : word;
}

static ir_value *gather_words(plan *p, size_t side) {
  rewriter *rw = p->rw;
  ir_context *ctx = rw->ctx;
  size_t dim = (size_t)ir_map_find_dim(map_of(p, side), p->loop);
  int64_t depth = dot_form_depth(p->how.form);
  ir_value *source = pad_to_words(p, side, dim);
  syms shape = sym_shape(ctx, tensor_of(p, side));
  shape.at[dim] = p->words;
  const ir_map *identity = ir_map_identity(ctx, shape.count);
  const affine_expr *first =
      affine_binary(ctx, AFFINE_MUL, affine_dim(ctx, dim), affine_constant(ctx, depth));
  ir_values inputs = {0};
  ir_maps maps = {0};
  for (int64_t i = 0; i < depth; i++) {
    affine_exprs position = VEC_COPY(rw->scratch, identity->results);
    position.at[dim] = affine_binary(ctx, AFFINE_ADD, first, affine_constant(ctx, i));
    VEC_PUSH(rw->scratch, maps, ir_map_create(ctx, shape.count, 0, position));
    VEC_PUSH(rw->scratch, inputs, source);
  }
  VEC_PUSH(rw->scratch, maps, identity);
  ir_value *init = tensor_empty(rw, shape, ir_type_int(ctx, DOT_WORD_BITS));
  ir_op *gather = linalg_generic(rw, inputs, VALUES(init), maps, 0);
  rewriter_at_end(rw, ir_body(gather));
  linalg_yield(rw, VALUES(build_word(p, side, ir_body(gather)->args)));
  rewriter_before(rw, p->op);
  VEC_PUSH(rw->scratch, p->gathers, gather);
  return ir_result(gather);
}

// The correction

// Sums a factor's tensor along the reducing loops. `*map` leads from the op's loops to the sums.
static ir_value *sum_factor(plan *p, size_t side, const ir_map **map) {
  rewriter *rw = p->rw;
  ir_context *ctx = rw->ctx;
  ir_value *tensor = tensor_of(p, side);
  int_span dims = {0}, loops = {0};
  syms shape = {0};
  loop_set reductions = 0;
  for (size_t dim = 0; dim < ir_rank(tensor); dim++) {
    int64_t loop = ir_map_dim_at(map_of(p, side), dim);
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
static ir_value *count_terms(const plan *p, const sym *extent) {
  for (size_t loop = 0; loop < p->extents.count; loop++)
    if (loop != p->loop && loop_set_has(linalg_reducing_loops(p->op), loop))
      extent = sym_build_product(p->rw, extent, p->extents.at[loop]);
  return arith_convert(p->rw, sym_build(p->rw, extent), ir_result(p->op)->type->element, false);
}

// A map of the op that uses only the result's loops, as one of the result's dimensions.
static const ir_map *from_result(const plan *p, const ir_map *map) {
  ir_context *ctx = p->rw->ctx;
  int_span dims = VEC_NEW(ctx->scratch, int_span, p->extents.count);
  for (size_t loop = 0; loop < dims.count; loop++)
    dims.at[loop] = ir_map_find_dim(result_map(p), loop);
  return ir_map_compose(ctx, map, ir_map_projection(ctx, result_map(p)->results.count, dims));
}

// A zero point, computed anew from what its argument is mapped to.
static ir_value *copy_zero_point(const plan *p, ir_value *value, ir_mapping *mapping) {
  if (!value->op || !ir_defined_inside(value, p->op)) return ir_mapped(mapping, value);
  if (value->op->operands.count) copy_zero_point(p, ir_operand(value->op, 0), mapping);
  return ir_result(rewriter_clone_untracked(p->rw, value->op, mapping));
}

// `zero_points` and `sums` have NULL for those that there are not.
static ir_value *add_correction(const plan *p, ir_value *total, ir_value *const zero_points[2],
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
    total = arith_binary(rw, IR_ARITH_SUBI, total,
                         with_constant(rw, IR_ARITH_MULI, terms, bias[0] * bias[1]));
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

static ir_value *correct_init(plan *p) {
  rewriter *rw = p->rw;
  ir_value *init = linalg_inits(p->op).at[0];
  ir_values inputs = {0}, stands_for = {0};
  ir_maps maps = {0};
  for (size_t side = 0; side < 2; side++) {
    if (!needs_sum(p, &p->how, side)) continue;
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
    if (needs_sum(p, &p->how, side)) sums[side] = *arg++;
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

static void replace_by_words(plan *p) {
  rewriter *rw = p->rw;
  ir_op *op = p->op;
  rewriter_before(rw, op);
  p->words = padding_tile_count(rw->ctx, p->extents.at[p->loop], dot_form_depth(p->how.form));
  ir_value *left = gather_words(p, 0), *right = gather_words(p, 1), *init = correct_init(p);
  ir_op *heir =
      linalg_generic(rw, VALUES(left, right), VALUES(init),
                     MAPS(map_of(p, 0), map_of(p, 1), result_map(p)), linalg_reducing_loops(op));
  rewriter_set_attr(rw, heir, LOOP_ROLES, loop_roles_attr(rw->ctx, op));
  ir_value **args = ir_body(heir)->args.at;
  rewriter_at_end(rw, ir_body(heir));
  dot_step step = {p->how.form, args[2], {args[p->how.swaps], args[!p->how.swaps]}};
  linalg_yield(rw, VALUES(dot_step_build(rw, step)));
  rewriter_inherit(rw, op, heir);
  dissolve_and_tidy(rw, op, heir->results);
}

// Whether the operands that remain say how long each loop is.
static bool keeps_extents(const plan *p) {
  for (size_t loop = 0; loop < p->extents.count; loop++)
    if (ir_map_find_dim(map_of(p, 0), loop) < 0 && ir_map_find_dim(map_of(p, 1), loop) < 0 &&
        ir_map_find_dim(result_map(p), loop) < 0)
      return false;
  return true;
}

static kiln_status apply_use_dot_product(entry_call *call) {
  datum name = call->args[FORM];
  const dot_form *asked = datum_given(name) ? dot_form_named(name.string) : NULL;
  if (datum_given(name) && !asked)
    return diag_invalid(call->diag, NULL,
                        "unknown dot product '%s'; they are s8s8, u8u8, u8s8, s16s16 and bf16",
                        name.string);
  TRY(require_structured(call, call->op));
  plan p = {call, call->rw, call->op, .extents = linalg_extents(call->ctx, call->op)};
  if (!narrow_product_analyze(p.op, p.factors) || !keeps_extents(&p))
    return diag_error(call->diag, p.op->loc,
                      "%s does not just sum the products of two inputs, each extended to the "
                      "result's type and perhaps less a zero point",
                      p.op->def->name);
  TRY(choose_loop(&p));
  TRY(choose_encoding(&p, asked));
  if (p.how.form->kind == DOT_BF16)
    TRY(entry_reorders(call, p.op, "summing bf16 products in pairs"));
  replace_by_words(&p);
  entry_return_ops(call, p.gathers);
  entry_return_ops(call, p.others);
  return KILN_OK;
}

const registry_entry use_dot_product_entry = {
    .name = "use_dot_product",
    .kind = ENTRY_TRANSFORM,
    .group = "Vectors",
    .doc = "Makes a sum of products of narrow integers in `i32`, or of `bf16` in `f32`, use a "
           "dot-product instruction. Elementwise ops gather each input into `i32` words of 2 or 4 "
           "numbers along a reduction loop. The handle follows the op, whose loops keep their "
           "names; that one now counts words. Tile, pack and vectorize it like an `f32` product. "
           "Integers are exact: zero points, and signs that the instruction lacks, are made up "
           "for in the init. With `bf16` it is a reordering step.",
    .params = {{"form", PARAM_STRING,
                "`\"s8s8\"`, `\"u8u8\"`, `\"u8s8\"`, `\"s16s16\"` or `\"bf16\"`. One that the "
                "target lacks runs as plain arithmetic. Default: the best of "
                "`target.dot_products`.",
                .optional = true}},
    .returns = "The two ops that gather words; and the pads, sums and correction, if any.",
    .return_types = "kiln.Handle, kiln.Handle",
    .example =
        "matmul:use_dot_product()\nmatmul:tile({ m = 4, n = 16, k = 1 })\nmatmul:vectorize()",
    .apply = apply_use_dot_product,
};
