// windows.c: StableHLO's convolutions and its other ops on windows. As in XLA, a fold starts from
// its init once and never sees the padding.
#include "core/analysis/bounds.h"
#include "core/import/builders/indexing.h"
#include "core/import/builders/scan.h"
#include "core/import/source/products.h"
#include "core/import/stablehlo/hlo.h"

// `padding` has the low and the high amount of each dimension in turn.
static window_axes read_window(lowering *l, syms sizes, syms padding, const char *input_dilations,
                               const char *dilations) {
  int_span strides = source_window_numbers(l, "window_strides", sizes.count, 1, 1);
  int_span gaps = source_window_numbers(l, dilations, sizes.count, 1, 1);
  int_span input_gaps = source_window_numbers(l, input_dilations, sizes.count, 1, 1);
  window_axes axes = VEC_NEW(l->scratch, window_axes, sizes.count);
  for (size_t i = 0; i < axes.count; i++)
    axes.at[i] = (window_axis){sizes.at[i],   padding.at[2 * i], padding.at[2 * i + 1],
                               strides.at[i], gaps.at[i],        input_gaps.at[i]};
  return axes;
}

static syms given_padding(lowering *l, size_t operand, size_t rank) {
  ir_value *pairs = source_operand(l, operand);
  if (!pairs) {
    int_span amounts = source_table(l, "padding", 2);
    return amounts.count ? sym_ints(l->ctx, amounts) : syms_repeat(l->ctx, 0, 2 * rank);
  }
  source_rank_in(l, operand, 1, 2);
  if (ir_rank(pairs) == 2) source_extent_is(l, operand, 1, sym_int(l->ctx, 2));
  return source_operand_sizes(l, operand);
}

// From this operand if the op has it, or else from the attribute.
static syms read_padding(lowering *l, size_t operand, size_t rank) {
  syms padding = given_padding(l, operand, rank);
  if (padding.count != 2 * rank)
    (void)source_error(l, "needs %zu amounts of padding, not %zu", 2 * rank, padding.count);
  for (size_t i = 0; i < padding.count; i++) {
    int64_t amount = padding.at[i]->constant;
    if (amount < -LARGEST_WINDOW_NUMBER || amount > LARGEST_WINDOW_NUMBER)
      (void)source_error(l, "needs a padding from %d to %d, not %" PRId64, -LARGEST_WINDOW_NUMBER,
                         LARGEST_WINDOW_NUMBER, amount);
  }
  return l->failed ? syms_repeat(l->ctx, 0, 2 * rank) : padding;
}

// Convolutions

static convolution_layout read_layout(lowering *l, const char *batch, const char *feature,
                                      const char *spatial) {
  size_t rank = ir_rank(l->operands.at[0]);
  convolution_layout layout = {(size_t)source_int(l, batch, 0), (size_t)source_int(l, feature, 0),
                               source_ints(l, spatial)};
  int_span all = INTS((int64_t)layout.batch, (int64_t)layout.feature);
  VEC_APPEND(l->scratch, all, layout.spatial);
  if (all.count != rank || !int_span_is_permutation(all))
    (void)source_error(l, "needs '%s', '%s' and '%s' to name each of %zu dimensions once", batch,
                       feature, spatial, rank);
  return layout;
}

static kiln_status read_form(lowering *l, convolution_form *form) {
  size_t rank = ir_rank(l->operands.at[0]);
  source_rank_in(l, 0, 2, MAX_RANK - 1);
  source_rank_in(l, 1, rank, rank);
  *form = (convolution_form){0};
  form->input = read_layout(l, "input_batch_dimension", "input_feature_dimension",
                            "input_spatial_dimensions");
  form->kernel = read_layout(l, "kernel_output_feature_dimension", "kernel_input_feature_dimension",
                             "kernel_spatial_dimensions");
  form->output = read_layout(l, "output_batch_dimension", "output_feature_dimension",
                             "output_spatial_dimensions");
  form->feature_groups = source_window_numbers(l, "feature_group_count", 1, 1, 1).at[0];
  form->batch_groups = source_window_numbers(l, "batch_group_count", 1, 1, 1).at[0];
  SOURCE_REQUIRE(l, form->feature_groups == 1 || form->batch_groups == 1,
                 "cannot have groups of both its features and its batch");
  return KILN_OK;
}

static ir_value *reversed_kernel(lowering *l, ir_value *kernel, int_span spatial) {
  int_span flags = source_ints_of(l, "window_reversal", spatial.count, 0), dims = {0};
  for (size_t i = 0; i < flags.count; i++)
    if (flags.at[i]) VEC_PUSH(l->scratch, dims, spatial.at[i]);
  return build_reverse(l->rw, kernel, dims);
}

static kiln_status lower_convolution(lowering *l) {
  convolution_form form;
  TRY(read_form(l, &form));
  factor input = source_factor(l, 0, (int_span){0}), kernel = source_factor(l, 1, (int_span){0});
  syms sizes = syms_at(l->scratch, sym_shape(l->ctx, kernel.value), form.kernel.spatial);
  syms padding = read_padding(l, 2, sizes.count);
  form.window = read_window(l, sizes, padding, "lhs_dilation", "rhs_dilation");
  source_check_features(l, input.value, kernel.value, &form);
  kernel.value = reversed_kernel(l, kernel.value, form.kernel.spatial);
  SOURCE_CHECK(l);
  const ir_type *element = l->types.at[0]->element;
  ir_value *sums = build_convolution(l->rw, input, kernel, &form,
                                     accumulator_type(l->ctx, FACTORS(input, kernel), element));
  l->results.at[0] = build_with_element(l->rw, sums, element, false);
  return KILN_OK;
}

// Folds

static window_axes read_fold_window(lowering *l) {
  size_t rank = ir_rank(l->operands.at[0]);
  int_span sizes = source_window_numbers(l, "window_dimensions", rank, SOURCE_NEEDED, 1);
  return read_window(l, sym_ints(l->ctx, sizes), read_padding(l, l->operands.count, rank),
                     "base_dilations", "window_dilations");
}

// The dimension along which each window holds all up to its own place, or from there on; or -1.
static int64_t running_dim(ir_context *ctx, window_axes axes, ir_value *input, bool *backwards) {
  int64_t found = -1;
  for (size_t dim = 0; dim < axes.count; dim++) {
    window_axis axis = axes.at[dim];
    const sym *reach = sym_plus(ctx, axis.size, -1);
    bool is_backwards = sym_is(axis.low, 0);
    if (axis.stride > 1 || axis.dilation > 1 || axis.input_dilation > 1 ||
        !sym_equal(is_backwards ? axis.high : axis.low, reach) ||
        !sym_is(is_backwards ? axis.low : axis.high, 0))
      return -1;
    if (sym_is(reach, 0)) continue;
    if (found >= 0 || !bounds_prove_le(ctx, sym_extent(ctx, input, dim), axis.size)) return -1;
    found = (int64_t)dim;
    *backwards = is_backwards;
  }
  return found;
}

// What changes no result of such a fold. Zero would change the sum -0.
static ir_value *neutral_padding(rewriter *rw, fold_kind kind, ir_value *init) {
  if (kind == FOLD_MAX || kind == FOLD_MIN) return init;
  if (kind == FOLD_SUM && ir_holds_floats(init->type)) return arith_float(rw, init->type, -0.0);
  return fold_start(rw, kind, init->type, false);
}

// NULL unless the region is one op for which there is such padding.
static ir_value *as_pooling(lowering *l, window_axes axes, ir_value *input, ir_value *init) {
  static const char *const names[] = {[FOLD_SUM] = "add",
                                      [FOLD_PRODUCT] = "multiply",
                                      [FOLD_MAX] = "maximum",
                                      [FOLD_MIN] = "minimum"};
  const ir_op *op = source_only_op(l, 0, init->type);
  for (fold_kind kind = 0; op && kind < COUNT_OF(names); kind++)
    if (ir_has_trait(op, IR_TRAIT_SOURCE) && str_equal(hlo_short_name(op->def), names[kind]))
      return build_pooling(l->rw, axes, input, neutral_padding(l->rw, kind, init), init,
                           fold_op_kind(kind, init->type, source_unsigned_result(l, 0)));
  return NULL;
}

static kiln_status fold_windows(lowering *l, window_axes axes) {
  size_t count = l->types.count;
  source_same_shapes(l, 0, count);
  ir_values inputs = source_promoted(l, 0, count), inits = source_promoted(l, count, count);
  for (size_t i = 0; i < count; i++) inits.at[i] = source_scalar(l, inits.at[i]);
  SOURCE_CHECK(l);

  bool backwards = false;
  int64_t dim = running_dim(l->ctx, axes, inputs.at[0], &backwards);
  if (dim >= 0) {
    l->results = build_scan(l->rw, inputs, inits, (size_t)dim, backwards, source_combiner(l, 0));
    return KILN_OK;
  }
  if (count == 1) l->results.at[0] = as_pooling(l, axes, inputs.at[0], inits.at[0]);
  if (!l->results.at[0])
    l->results = build_window_fold(l->rw, axes, inputs, inits, source_combiner(l, 0));
  return KILN_OK;
}

static kiln_status lower_reduce_window(lowering *l) {
  SOURCE_REQUIRE(l, l->operands.count == 2 * l->types.count,
                 "needs an input and an init for each result");
  return fold_windows(l, read_fold_window(l));
}

static int64_t constant_step(lowering *l, const sym *step) {
  if (sym_static(step) >= 1 && sym_static(step) <= LARGEST_WINDOW_NUMBER) return step->constant;
  (void)source_error(l, "needs strides and dilations that are constants from 1 to %d",
                     LARGEST_WINDOW_NUMBER);
  return 1;
}

// The last operands are the window's sizes, strides, base and window dilations, and padding.
static kiln_status lower_dynamic_reduce_window(lowering *l) {
  size_t first = 2 * l->types.count, rank = ir_rank(l->operands.at[0]);
  SOURCE_REQUIRE(l, l->operands.count == first + 5,
                 "needs an input and an init for each result, and five lists");
  syms lists[4], padding = read_padding(l, first + 4, rank);
  for (size_t i = 0; i < COUNT_OF(lists); i++) lists[i] = hlo_sizes(l, first + i, rank);
  SOURCE_CHECK(l);
  window_axes axes = VEC_NEW(l->scratch, window_axes, rank);
  for (size_t dim = 0; dim < rank; dim++) {
    source_size_at_least(l, lists[0].at[dim], sym_int(l->ctx, 1), "the size of a window");
    axes.at[dim] = (window_axis){lists[0].at[dim],
                                 padding.at[2 * dim],
                                 padding.at[2 * dim + 1],
                                 constant_step(l, lists[1].at[dim]),
                                 constant_step(l, lists[3].at[dim]),
                                 constant_step(l, lists[2].at[dim])};
  }
  return fold_windows(l, axes);
}

static kiln_status lower_select_and_scatter(lowering *l) {
  rewriter *rw = l->rw;
  ir_value *operand = l->operands.at[0];
  window_axes axes = read_fold_window(l);
  source_rank_in(l, 1, axes.count, axes.count);
  SOURCE_CHECK(l);
  syms counts = window_counts(rw, axes, operand), shape = sym_shape(l->ctx, operand);
  for (size_t dim = 0; dim < counts.count; dim++) source_extent_is(l, 1, dim, counts.at[dim]);
  ir_value *source = source_promoted(l, 1, 1).at[0];
  ir_value *init = source_scalar(l, source_promoted(l, 2, 1).at[0]);
  SOURCE_CHECK(l);

  ir_value *numbers = build_numbering(rw, shape, dims_from(l->scratch, 0, shape.count));
  ir_value *chosen =
      build_window_choice(rw, axes, operand, numbers, arith_bits(rw, operand->type->element, 0),
                          source_region_fn(l, 0, TYPES(ir_type_int(l->ctx, 1))))
          .at[1];
  l->results.at[0] =
      build_scatter_by_number(rw, shape, init, chosen, false, source, source_combiner(l, 1));
  return KILN_OK;
}

#define CONVOLUTION_ATTRS                                                                          \
  "input_batch_dimension input_feature_dimension input_spatial_dimensions "                        \
  "kernel_input_feature_dimension kernel_output_feature_dimension kernel_spatial_dimensions "      \
  "output_batch_dimension output_feature_dimension output_spatial_dimensions window_strides "      \
  "padding lhs_dilation rhs_dilation window_reversal feature_group_count batch_group_count "       \
  "precision_config"
#define WINDOW_ATTRS "window_dimensions window_strides padding"

static const source_op ops[] = {
    {"stablehlo.convolution", lower_convolution, {2, 2}, CONVOLUTION_ATTRS},
    {"stablehlo.dynamic_conv", lower_convolution, {3, 3}, CONVOLUTION_ATTRS},
    {"stablehlo.reduce_window",
     lower_reduce_window,
     {2, ANY_COUNT},
     WINDOW_ATTRS " base_dilations window_dilations",
     .results = ONE_OR_MORE,
     .regions = {1, 1}},
    {CUSTOM_CALL("stablehlo.dynamic_reduce_window"),
     lower_dynamic_reduce_window,
     {7, ANY_COUNT},
     .results = ONE_OR_MORE,
     .regions = {1, 1},
     .limits = "Strides and dilations that are not constant"},
    {"stablehlo.select_and_scatter",
     lower_select_and_scatter,
     {3, 3},
     WINDOW_ATTRS,
     .regions = {2, 2}},
    {0},
};

const source_family stablehlo_windows = {"Convolutions and windows", ops};
