// pooling.c: ONNX's poolings, and the ops that undo them. Half floats are summed in f32.
#include "core/import/builders/indexing.h"
#include "core/import/onnx/interpolate.h"
#include "core/import/onnx/window.h"

static syms kernel_shape(lowering *l, const ir_value *x) {
  return sym_ints(l->ctx, source_window_numbers(l, "kernel_shape", ir_rank(x) - FIRST_SPATIAL,
                                                SOURCE_NEEDED, 1));
}

// `ceil_mode` adds a window that hangs over the padding, unless it would start behind the input.
static window_axes with_ceil_mode(lowering *l, ir_value *x, window_axes axes) {
  ir_context *ctx = l->ctx;
  axes = VEC_COPY(l->scratch, axes);
  for (size_t i = 0; source_int(l, "ceil_mode", 0) && i < axes.count; i++) {
    window_axis *axis = &axes.at[i], longer = *axis;
    const sym *extent = sym_extent(ctx, x, FIRST_SPATIAL + i),
              *end = sym_add(ctx, extent, axis->low);
    longer.high = sym_plus(ctx, axis->high, axis->stride - 1);
    const sym *count = sym_build_min(l->rw, window_count(l->rw, longer, extent),
                                     sym_ceildiv(ctx, end, axis->stride));
    axis->high =
        sym_build_max(l->rw, axis->high, sym_sub(ctx, window_reach(l->rw, *axis, count), end));
  }
  return axes;
}

static window_axes pooling_window(lowering *l, ir_value *x) {
  return onnx_whole_window(l, with_ceil_mode(l, x, onnx_window(l, x, kernel_shape(l, x))));
}

static ir_value *sum_windows(lowering *l, window_axes axes, ir_value *x) {
  if (l->failed) return NULL;
  return build_pooling(l->rw, axes, x, arith_float(l->rw, x->type->element, 0),
                       arith_float(l->rw, working_type(l->ctx, x->type), 0), IR_ARITH_ADDF);
}

// How many elements of each window count: the same sum over ones, with or without the padding.
static ir_value *window_populations(lowering *l, ir_value *x, window_axes axes) {
  ir_context *ctx = l->ctx;
  const ir_type *type = working_type(l->ctx, x->type);
  syms extents = onnx_spatial(sym_shape(ctx, x));
  window_axes rest = with_ceil_mode(l, x, axes);
  for (size_t i = 0; source_int(l, "count_include_pad", 0) && i < axes.count; i++) {
    extents.at[i] = sym_add(ctx, extents.at[i], sym_add(ctx, axes.at[i].low, axes.at[i].high));
    rest.at[i].low = sym_int(ctx, 0);
    rest.at[i].high = sym_sub(ctx, rest.at[i].high, axes.at[i].high);
  }
  if (!window_has_padding(rest))
    return build_size_as(l->rw, build_product(l->rw, kernel_shape(l, x)), type);
  return sum_windows(l, rest, build_filled(l->rw, extents, arith_float(l->rw, type, 1)));
}

static kiln_status lower_average_pool(lowering *l) {
  ir_value *x = onnx_operand(l, 0, ONNX_FLOATS, IMAGE_RANKS);
  SOURCE_CHECK(l);
  window_axes axes = onnx_window(l, x, kernel_shape(l, x));
  ir_value *sums = sum_windows(l, onnx_whole_window(l, with_ceil_mode(l, x, axes)), x);
  ir_value *count = window_populations(l, x, axes);
  return onnx_return(l, VALUES(ONNX_MAP(l, x->type->element, "sums / count", sums, count)));
}

typedef struct {
  const char *power, *root;
  ir_value *p;
} norm;

static norm read_norm(lowering *l) {
  double p = source_float(l, "p", 2);
  if (p <= 0) (void)source_error(l, "needs a positive 'p'");
  ir_value *value = onnx_float(l, "p", 2);
  if (p == 1) return (norm){"abs(x)", "x", value};
  return p == 2 ? (norm){"x * x", "sqrt(x)", value}
                : (norm){"pow(abs(x), p)", "pow(x, 1 / p)", value};
}

static kiln_status lower_lp_pool(lowering *l) {
  ir_value *x = onnx_operand(l, 0, ONNX_FLOATS, IMAGE_RANKS);
  norm n = read_norm(l);
  SOURCE_CHECK(l);
  const ir_type *element = x->type->element;
  window_axes axes = pooling_window(l, x);
  ir_value *p = n.p;
  x = sum_windows(l, axes, ONNX_MAP(l, working_type(l->ctx, element), n.power, x, p));
  return onnx_return(l, VALUES(ONNX_MAP(l, element, n.root, x, p)));
}

// The first of equal elements stays, and so does a NaN.
static ir_values apply_keeps(const scalar_fn *self, rewriter *rw, ir_values args) {
  ir_value *a = args.at[0], *b = args.at[1];
  const bool *is_unsigned = self->data;
  formula keeps = formula_unsigned_if(*is_unsigned, FORMULA_OF("a >= b | a != a", a, b));
  ir_value *result = formula_build(rw, keeps);
  return VEC_COPY(rw->scratch, VALUES(result));
}

static ir_value *element_numbers(lowering *l, ir_value *x) {
  size_t rank = ir_rank(x);
  int_span order = dims_from(l->scratch, 0, rank);
  for (size_t dim = FIRST_SPATIAL; source_int(l, "storage_order", 0) && dim < rank; dim++)
    order.at[dim] = (int64_t)(rank - 1 - (dim - FIRST_SPATIAL));
  return build_numbering(l->rw, sym_shape(l->ctx, x), order);
}

static kiln_status lower_max_pool(lowering *l) {
  ir_value *x = onnx_operand(l, 0, ONNX_NUMBERS, IMAGE_RANKS);
  SOURCE_CHECK(l);
  window_axes axes = pooling_window(l, x);
  SOURCE_CHECK(l);
  bool is_unsigned = source_unsigned(l, 0);
  ir_value *least = fold_start(l->rw, FOLD_MAX, x->type->element, is_unsigned);
  if (onnx_wants(l, 1))
    return onnx_return(l, build_window_choice(l->rw, axes, x, element_numbers(l, x), least,
                                              &(scalar_fn){apply_keeps, &is_unsigned}));
  ir_op_kind kind = fold_op_kind(FOLD_MAX, x->type, is_unsigned);
  return onnx_return(l, VALUES(build_pooling(l->rw, axes, x, least, least, kind)));
}

typedef enum { GLOBAL_AVERAGE, GLOBAL_LP, GLOBAL_MAX } global_kind;

static kiln_status lower_global_pool(lowering *l) {
  global_kind kind = *(const global_kind *)l->row;
  ir_value *x = onnx_operand(l, 0, ONNX_FLOATS, RANK_FROM(FIRST_SPATIAL));
  norm n = kind == GLOBAL_LP ? read_norm(l) : (norm){"x", kind == GLOBAL_MAX ? "x" : "x / p"};
  SOURCE_CHECK(l);
  const ir_type *element = x->type->element, *working = working_type(l->ctx, element);
  int_span dims = dims_from(l->scratch, FIRST_SPATIAL, ir_rank(x) - FIRST_SPATIAL);
  ir_value *p = n.p ? n.p : onnx_count(l, x, dims, working);
  x = onnx_fold(l, kind == GLOBAL_MAX ? FOLD_MAX : FOLD_SUM, dims, working,
                FORMULA_OF(n.power, x, p));
  return onnx_return(l, VALUES(onnx_keep_dims(l, ONNX_MAP(l, element, n.root, x, p), dims)));
}

static kiln_status lower_lrn(lowering *l) {
  ir_value *x = onnx_operand(l, 0, ONNX_FLOATS, RANK_FROM(FIRST_SPATIAL));
  int64_t size = source_window_numbers(l, "size", 1, SOURCE_NEEDED, 1).at[0];
  SOURCE_CHECK(l);
  const ir_type *working = working_type(l->ctx, x->type);
  window_axes axes = unit_window(l->ctx, ir_rank(x));
  axes.at[1] = (window_axis){
      sym_int(l->ctx, size), sym_int(l->ctx, (size - 1) / 2), sym_int(l->ctx, size / 2), 1, 1, 1};
  ir_value *sums = sum_windows(l, axes, ONNX_MAP(l, working, "x * x", x));
  ir_value *scale = arith_float(l->rw, working, source_float(l, "alpha", 1e-4) / (double)size);
  ir_value *beta = onnx_float(l, "beta", 0.75), *bias = onnx_float(l, "bias", 1);
  return onnx_return(l, VALUES(ONNX_MAP(l, x->type->element, "x / pow(bias + scale * sums, beta)",
                                        x, sums, scale, beta, bias)));
}

// Undoing a pooling

// The indices count in the shape that the window implies; `output_shape` only adds zeros behind it.
static kiln_status lower_max_unpool(lowering *l) {
  ir_context *ctx = l->ctx;
  ir_value *x = onnx_operand(l, 0, ONNX_NUMBERS, IMAGE_RANKS);
  ir_value *numbers = onnx_operand(l, 1, ONNX_INTEGERS, ANY_RANK);
  syms shape = sym_shape(ctx, x), wanted = onnx_sizes(l, NULL, 2), extra = {0};
  onnx_require_shape(l, numbers, shape, "its indices");
  SOURCE_REQUIRE(l, !source_operand(l, 2) || wanted.count == shape.count,
                 "needs an output shape of rank %zu", shape.count);
  window_axes axes = onnx_whole_window(l, onnx_explicit_window(l, kernel_shape(l, x)));
  for (size_t dim = 0; dim < shape.count; dim++) {
    window_axis axis = axes.at[dim];
    shape.at[dim] =
        sym_sub(ctx, window_reach(l->rw, axis, shape.at[dim]), sym_add(ctx, axis.low, axis.high));
    onnx_require_at_least(l, shape.at[dim], 0, "a size");
    const sym *extent = wanted.count ? wanted.at[dim] : shape.at[dim];
    source_size_at_least(l, extent, shape.at[dim], "an extent of its output shape");
    VEC_PUSH(l->scratch, extra, sym_sub(ctx, extent, shape.at[dim]));
  }
  SOURCE_CHECK(l);
  ir_value *zero = arith_bits(l->rw, x->type->element, 0);
  scalar_fn replace = scalar_fn_of(IR_OTHER);
  x = build_scatter_by_number(l->rw, shape, zero, numbers, true, x, &replace);
  l->results.at[0] =
      build_pad(l->rw, x, zero, syms_repeat(l->ctx, 0, shape.count), extra, (syms){0});
  return KILN_OK;
}

static kiln_status lower_col2im(lowering *l) {
  rewriter *rw = l->rw;
  ir_value *x = onnx_operand(l, 0, ONNX_NUMBERS, RANK(3));
  syms image = onnx_sizes(l, NULL, 1), block = onnx_sizes(l, NULL, 2);
  SOURCE_REQUIRE(l, image.count == block.count && FIRST_SPATIAL + 2 * block.count <= MAX_RANK,
                 "needs an image shape and a block shape of one length, at most %d",
                 (MAX_RANK - FIRST_SPATIAL) / 2);
  for (size_t i = 0; i < block.count; i++) onnx_require_at_least(l, block.at[i], 1, "a block size");
  window_axes axes = onnx_whole_window(l, onnx_explicit_window(l, block));
  SOURCE_CHECK(l);
  syms shape = SYMS(sym_extent(l->ctx, x, 0),
                    sym_build_quotient(rw, sym_extent(l->ctx, x, 1), build_product(rw, block)));
  VEC_APPEND(l->scratch, shape, image);
  shape = onnx_settle(l, 0, shape);

  syms counts = {0};
  for (size_t dim = FIRST_SPATIAL; dim < shape.count; dim++)
    VEC_PUSH(l->scratch, counts, window_count(rw, axes.at[dim], shape.at[dim]));
  source_extent_is(l, 0, 1, sym_build_product(rw, shape.at[1], build_product(rw, block)));
  source_extent_is(l, 0, 2, build_product(rw, counts));
  SOURCE_CHECK(l);
  syms split = SPAN_PART(shape, 0, FIRST_SPATIAL);
  VEC_APPEND(l->scratch, split, block);
  VEC_APPEND(l->scratch, split, counts);
  l->results.at[0] = build_overlap_add(rw, axes, build_reshape(rw, x, split), FIRST_SPATIAL, shape);
  return KILN_OK;
}

#define POOL_ATTRS WINDOW_ATTRS " ceil_mode"

static const source_op ops[] = {
    {"onnx.AveragePool", lower_average_pool, {1, 1}, POOL_ATTRS " count_include_pad"},
    {"onnx.Col2Im", lower_col2im, {3, 3}, "dilations pads strides"},
    {"onnx.GlobalAveragePool",
     lower_global_pool,
     {1, 1},
     NULL,
     &(const global_kind){GLOBAL_AVERAGE}},
    {"onnx.GlobalLpPool", lower_global_pool, {1, 1}, "p", &(const global_kind){GLOBAL_LP}},
    {"onnx.GlobalMaxPool", lower_global_pool, {1, 1}, NULL, &(const global_kind){GLOBAL_MAX}},
    {"onnx.LRN", lower_lrn, {1, 1}, "alpha beta bias size"},
    {"onnx.LpPool", lower_lp_pool, {1, 1}, POOL_ATTRS " p"},
    {"onnx.MaxPool", lower_max_pool, {1, 1}, POOL_ATTRS " storage_order", .results = {1, 2}},
    {"onnx.MaxUnpool", lower_max_unpool, {2, 3}, "kernel_shape pads strides"},
    {0},
};

const source_family onnx_pooling = {"Pooling", ops};
