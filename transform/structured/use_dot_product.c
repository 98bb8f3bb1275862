// use_dot_product.c: makes a sum of narrow products one over 32-bit words, a dot-product step each.
// Ops in front gather the numbers into words. The loops and maps stay, and the words are as large
// as the accumulators, so whatever schedules an f32 product schedules this one.
#include "core/analysis/bounds.h"
#include "core/ops/arith.h"
#include "core/ops/tensor.h"
#include "core/text/text.h"
#include "matchers/contraction.h"
#include "matchers/loop_names.h"
#include "transform/structured/dot_plan.h"
#include "transform/structured/padding.h"
#include "transform/structured/reindex.h"

enum { FORM };
enum { BF16_SIGN = 0x8000, BF16_LEAST_NORMAL = 0x80 };
enum { TYPICAL_EXTENT = 1024 };

// Choosing

// The last one that fills a word, or else the last one.
static kiln_status choose_loop(dot_plan *p) {
  loop_set reducing = linalg_reducing_loops(p->op);
  int64_t best = 0;
  for (size_t loop = 0; loop < p->extents.count; loop++) {
    if (!loop_set_has(reducing, loop) || !map_has_own_dim(dot_map(p, 0), loop) ||
        !map_has_own_dim(dot_map(p, 1), loop))
      continue;
    int64_t extent = sym_static(p->extents.at[loop]), score = extent >= 0 && extent < 4 ? 1 : 2;
    if (score >= best) best = score, p->loop = loop;
  }
  if (best && ir_map_is_projected_permutation(dot_result_map(p))) return KILN_OK;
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

static bool can_sum(const dot_plan *p, size_t side) {
  return ir_map_is_projected_permutation(dot_map(p, side)) &&
         !(linalg_reducing_loops(p->op) & ~loops_used_by(dot_map(p, side)));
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
static void offer_encoding(dot_plan *p, dot_encoding how) {
  for (size_t side = 0; side < 2; side++)
    if (!find_bias(p->factors[side], how.form, side ^ how.swaps, &how.bias[side])) return;
  for (size_t side = 0; side < 2; side++) {
    if (!dot_needs_sum(p, &how, side)) continue;
    if (!can_sum(p, side)) return;
    how.cost += typical_count(dot_tensor(p, side));
  }
  if (!p->how.form || (how.form->width == p->how.form->width && how.cost < p->how.cost))
    p->how = how;
}

static kiln_status choose_encoding(dot_plan *p, const dot_form *asked) {
  entry_call *call = p->call;
  bool accumulates = ir_result(p->op)->type->scalar.width == DOT_WORD_BITS;
  for (const dot_form *form = dot_forms; accumulates && form < dot_forms + DOT_KIND_COUNT; form++) {
    if (asked ? form != asked : !dot_form_is_native(form, call->target)) continue;
    offer_encoding(p, (dot_encoding){form, .swaps = true});
    offer_encoding(p, (dot_encoding){form, .swaps = false});
  }
  if (p->how.form) return KILN_OK;
  return diag_error(call->diag, p->op->loc,
                    "%s for this sum of %s times %s in %s; try `convert_inputs`",
                    asked ? arena_format(call->scratch, "'%s' is no dot product", asked->name)
                          : "the target has no dot product",
                    text_of_type(call->ctx, dot_tensor(p, 0)->type->element),
                    text_of_type(call->ctx, dot_tensor(p, 1)->type->element),
                    text_of_type(call->ctx, ir_result(p->op)->type->element));
}

// Words

// Padding is 0 times 0. For floats that is -0 times +0, which leaves an accumulator of -0 as it is.
static ir_value *pad_to_words(dot_plan *p, size_t side, size_t dim) {
  rewriter *rw = p->rw;
  ir_value *tensor = dot_tensor(p, side);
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

static ir_value *build_word(const dot_plan *p, size_t side, ir_values numbers) {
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

static ir_value *gather_words(dot_plan *p, size_t side) {
  rewriter *rw = p->rw;
  ir_context *ctx = rw->ctx;
  size_t dim = (size_t)ir_map_find_dim(dot_map(p, side), p->loop);
  int64_t depth = dot_form_depth(p->how.form);
  ir_value *source = pad_to_words(p, side, dim);
  syms shape = sym_shape(ctx, dot_tensor(p, side));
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

// The step

static void replace_by_words(dot_plan *p) {
  rewriter *rw = p->rw;
  ir_op *op = p->op;
  rewriter_before(rw, op);
  p->words = padding_tile_count(rw->ctx, p->extents.at[p->loop], dot_form_depth(p->how.form));
  ir_value *left = gather_words(p, 0), *right = gather_words(p, 1), *init = dot_correct_init(p);
  ir_op *heir = linalg_generic(rw, VALUES(left, right), VALUES(init),
                               MAPS(dot_map(p, 0), dot_map(p, 1), dot_result_map(p)),
                               linalg_reducing_loops(op));
  rewriter_set_attr(rw, heir, LOOP_ROLES, loop_roles_attr(rw->ctx, op));
  ir_value **args = ir_body(heir)->args.at;
  rewriter_at_end(rw, ir_body(heir));
  dot_step step = {p->how.form, args[2], {args[p->how.swaps], args[!p->how.swaps]}};
  linalg_yield(rw, VALUES(dot_step_build(rw, step)));
  rewriter_inherit(rw, op, heir);
  dissolve_and_tidy(rw, op, heir->results);
}

// Whether the operands that remain say how long each loop is.
static bool keeps_extents(const dot_plan *p) {
  for (size_t loop = 0; loop < p->extents.count; loop++)
    if (ir_map_find_dim(dot_map(p, 0), loop) < 0 && ir_map_find_dim(dot_map(p, 1), loop) < 0 &&
        ir_map_find_dim(dot_result_map(p), loop) < 0)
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
  dot_plan p = {call, call->rw, call->op, .extents = linalg_extents(call->ctx, call->op)};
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
