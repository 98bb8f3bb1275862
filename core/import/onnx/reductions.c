// reductions.c: reductions, the positions of extremes, and running sums. Sums of 16-bit floats are
// taken in f32.
#include "core/import/builders/scan.h"
#include "core/import/onnx/onnx.h"

// The input as a reduction sees it, and the shape of its result.
typedef struct {
  ir_value *x;
  int_span dims;
  syms shape;
} lines;

// With axes that are known only at run time, each dimension is split into one that stays and one
// that is reduced. One of the two has extent 1.
static lines split_dimensions(lowering *l, lines in, syms axes, syms kept) {
  syms own = sym_shape(l->ctx, in.x), shape = {0};
  syms reduced = onnx_put(l, syms_repeat(l->ctx, 1, own.count), axes, onnx_pick(l, own, axes));
  int_span groups = {0};
  in.dims = (int_span){0};
  for (size_t dim = 0; dim < own.count; dim++) {
    VEC_APPEND(l->scratch, shape, SYMS(kept.at[dim], reduced.at[dim]));
    VEC_PUSH(l->scratch, groups, 2);
    VEC_PUSH(l->scratch, in.dims, (int64_t)shape.count - 1);
  }
  in.x = tensor_expand_shape(l->rw, in.x, groups, shape);
  return in;
}

static lines lines_along(lowering *l, syms axes) {
  lines in = {l->operands.at[0]};
  syms own = sym_shape(l->ctx, in.x);
  axes = onnx_axes(l, axes, own.count);
  syms kept = onnx_put(l, own, axes, syms_repeat(l->ctx, 1, axes.count));
  in.shape = onnx_settle(
      l, 0,
      source_int(l, "keepdims", 1) ? kept : onnx_pick(l, own, onnx_other_axes(l, axes, own.count)));
  for (size_t i = 0; i < axes.count; i++) VEC_PUSH(l->scratch, in.dims, sym_static(axes.at[i]));
  return l->failed || ir_shape_is_static(in.dims) ? in : split_dimensions(l, in, axes, kept);
}

static lines reduced_lines(lowering *l) {
  syms axes = onnx_sizes(l, "axes", 1);
  if (!axes.count && !source_int(l, "noop_with_empty_axes", 0))
    axes = sym_ints(l->ctx, dims_from(l->scratch, 0, ir_rank(l->operands.at[0])));
  return lines_along(l, axes);
}

static kiln_status return_lines(lowering *l, lines in, ir_value *result) {
  SOURCE_CHECK(l);
  return onnx_return(l, VALUES(build_reshape(l->rw, result, in.shape)));
}

// For the functions that only floats have.
static ir_value *as_floats(lowering *l, ir_value *x) {
  if (ir_holds_floats(x->type)) return x;
  return onnx_map(l, ir_type_float(l->ctx, DTYPE_F64),
                  formula_unsigned_if(source_unsigned(l, 0), FORMULA_OF("x", x)));
}

static ir_value *finish(lowering *l, formula f) {
  return onnx_map(l, l->operands.at[0]->type->element,
                  formula_unsigned_if(source_unsigned(l, 0), f));
}

typedef struct {
  fold_kind kind;
  const char *term;   // Of `x`.
  const char *result; // Of the `total` and the `count`; NULL for the total itself.
  bool needs_floats;
} reduction;

static kiln_status lower_reduction(lowering *l) {
  const reduction *row = l->row;
  bool selects = row->kind == FOLD_MAX || row->kind == FOLD_MIN;
  const ir_type *element =
      onnx_operand(l, 0, selects ? ONNX_ANY : ONNX_NUMBERS, ANY_RANK)->type->element;
  lines in = reduced_lines(l);
  ir_value *x = row->needs_floats ? as_floats(l, in.x) : in.x;
  SOURCE_CHECK(l);
  const ir_type *type = selects ? element : working_type(l->ctx, x->type);
  formula term = formula_unsigned_if(source_unsigned(l, 0), FORMULA_OF(row->term, x));
  ir_value *total = onnx_fold(l, row->kind, in.dims, type, term);
  if (!row->result) return return_lines(l, in, onnx_convert(l, total, element));
  ir_value *count = onnx_count(l, x, in.dims, type);
  return return_lines(l, in, finish(l, FORMULA_OF(row->result, total, count)));
}

// An infinite maximum is not subtracted, since that would give NaN.
static kiln_status lower_log_sum_exp(lowering *l) {
  onnx_operand(l, 0, ONNX_NUMBERS, ANY_RANK);
  lines in = reduced_lines(l);
  ir_value *x = as_floats(l, in.x);
  SOURCE_CHECK(l);
  const ir_type *type = working_type(l->ctx, x->type);
  ir_value *top = onnx_fold(l, FOLD_MAX, in.dims, type, FORMULA_OF("x", x));
  top = ONNX_MAP(l, type, "abs(top) == inf ? 0 : top", top);
  ir_value *shift = onnx_keep_dims(l, top, in.dims);
  ir_value *total = onnx_fold(l, FOLD_SUM, in.dims, type, FORMULA_OF("exp(x - shift)", x, shift));
  return return_lines(l, in, finish(l, FORMULA_OF("log(total) + top", total, top)));
}

// As in numpy, a NaN is the extreme.
ir_value *onnx_arg_extreme(lowering *l, ir_value *input, size_t axis, extreme_choice choice) {
  static const char *const tests[2][2] = {
      {"x > best | x != x & best == best", "x >= best | x != x"},
      {"x < best | x != x & best == best", "x <= best | x != x"},
  };
  static const char *const integer_tests[2][2] = {{"x > best", "x >= best"},
                                                  {"x < best", "x <= best"}};
  rewriter *rw = l->rw;
  const ir_type *element = input->type->element, *i64 = ir_type_int(l->ctx, 64);
  ir_value *worst = fold_start(rw, choice.least ? FOLD_MIN : FOLD_MAX, element, choice.is_unsigned);
  open_nest nest =
      nest_reduction(rw, VALUES(input), VALUES(worst, arith_int(rw, i64, 0)), INTS((int64_t)axis));
  ir_value *x = nest.args.at[0], *best = nest.args.at[1];
  ir_value *position = arith_convert(rw, linalg_index(rw, axis), i64, false);
  const char *test = (ir_holds_floats(element) ? tests : integer_tests)[choice.least][choice.last];
  ir_value *wins =
      formula_build(rw, formula_unsigned_if(choice.is_unsigned, FORMULA_OF(test, x, best)));
  best = arith_select(rw, wins, x, best);
  return nest_end_all(rw, nest, VALUES(best, arith_select(rw, wins, position, nest.args.at[2])))
      .at[1];
}

static kiln_status lower_arg_extreme(lowering *l, bool least) {
  ir_value *x = onnx_operand(l, 0, ONNX_NUMBERS, RANK_FROM(1));
  extreme_choice choice = {least, source_int(l, "select_last_index", 0), source_unsigned(l, 0)};
  lines in = lines_along(
      l, SYMS(sym_int(l->ctx, (int64_t)source_axis(l, source_int(l, "axis", 0), ir_rank(x)))));
  SOURCE_CHECK(l);
  onnx_require_at_least(l, sym_extent(l->ctx, x, (size_t)in.dims.at[0]), 1,
                        "a size along its axis");
  return return_lines(l, in, onnx_arg_extreme(l, x, (size_t)in.dims.at[0], choice));
}

static kiln_status lower_arg_max(lowering *l) { return lower_arg_extreme(l, false); }
static kiln_status lower_arg_min(lowering *l) { return lower_arg_extreme(l, true); }

// Moves the elements one place along `dim`, with `first` coming in.
static ir_value *shift(lowering *l, ir_value *x, ir_value *first, size_t dim, bool backwards) {
  syms low = syms_repeat(l->ctx, 0, ir_rank(x)), high = syms_repeat(l->ctx, 0, ir_rank(x));
  low.at[dim] = sym_int(l->ctx, backwards ? -1 : 1);
  high.at[dim] = sym_int(l->ctx, backwards ? 1 : -1);
  return build_pad(l->rw, x, first, low, high, (syms){0});
}

static kiln_status lower_cumulative(lowering *l) {
  fold_kind kind = *(const fold_kind *)l->row;
  ir_value *input = onnx_operand(l, 0, ONNX_NUMBERS, RANK_FROM(1));
  syms shape = sym_shape(l->ctx, input),
       axis = onnx_axes(l, SYMS(onnx_size(l, 1, NULL)), shape.count);
  bool backwards = source_int(l, "reverse", 0), excludes = source_int(l, "exclusive", 0);
  SOURCE_CHECK(l);
  ir_value *x = onnx_convert(l, input, working_type(l->ctx, input->type));
  size_t dim = sym_is_constant(axis.at[0]) ? (size_t)axis.at[0]->constant : 1;
  if (!sym_is_constant(axis.at[0]))
    x = build_reshape(l->rw, x, onnx_around_axis(l, shape, axis.at[0]));
  ir_value *first = fold_start(l->rw, kind, x->type->element, false);
  if (excludes) x = shift(l, x, first, dim, backwards);
  scalar_fn combine = scalar_fn_of(fold_op_kind(kind, x->type, false));
  x = build_scan(l->rw, VALUES(x), VALUES(first), dim, backwards, &combine).at[0];
  return onnx_return(l,
                     VALUES(onnx_convert(l, build_reshape(l->rw, x, shape), input->type->element)));
}

#define REDUCTION_ATTRS "axes keepdims noop_with_empty_axes"
#define REDUCTION(name, ...)                                                                       \
  {                                                                                                \
    "onnx.Reduce" name, lower_reduction, {1, 2}, REDUCTION_ATTRS, &(const reduction) {             \
      __VA_ARGS__                                                                                  \
    }                                                                                              \
  }

static const source_op ops[] = {
    {"onnx.ArgMax", lower_arg_max, {1, 1}, "axis keepdims select_last_index"},
    {"onnx.ArgMin", lower_arg_min, {1, 1}, "axis keepdims select_last_index"},
    {"onnx.CumProd",
     lower_cumulative,
     {2, 2},
     "exclusive reverse",
     &(const fold_kind){FOLD_PRODUCT}},
    {"onnx.CumSum", lower_cumulative, {2, 2}, "exclusive reverse", &(const fold_kind){FOLD_SUM}},
    REDUCTION("L1", FOLD_SUM, "abs(x)"),
    REDUCTION("L2", FOLD_SUM, "x * x", "sqrt(total)", true),
    REDUCTION("LogSum", FOLD_SUM, "x", "log(total)", true),
    {"onnx.ReduceLogSumExp", lower_log_sum_exp, {1, 2}, REDUCTION_ATTRS},
    REDUCTION("Max", FOLD_MAX, "x"),
    REDUCTION("Mean", FOLD_SUM, "x", "total / count"),
    REDUCTION("Min", FOLD_MIN, "x"),
    REDUCTION("Prod", FOLD_PRODUCT, "x"),
    REDUCTION("Sum", FOLD_SUM, "x"),
    REDUCTION("SumSquare", FOLD_SUM, "x * x"),
    {0},
};

const source_family onnx_reductions = {"Reductions", ops};
