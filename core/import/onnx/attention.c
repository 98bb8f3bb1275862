// attention.c: scaled dot-product attention, rotary position embeddings, and the update of a
// cache of keys. The first two work on [batch, head, position, feature], with at least f32.
#include "core/import/builders/contraction.h"
#include "core/import/builders/indexing.h"
#include "core/import/onnx/onnx.h"

#include <math.h>

enum { BATCH, HEAD, POSITION, FEATURE };

// An operand of rank 3 has its heads, as many as `attr` says, in its last dimension.
static ir_value *with_heads(lowering *l, size_t operand, const char *attr) {
  ir_value *x = onnx_operand(l, operand, ONNX_FLOATS, (count_range){3, 4});
  if (l->failed || ir_rank(x) == 4) return x;
  int64_t heads = source_int(l, attr, SOURCE_NEEDED);
  if (heads < 1) (void)source_error(l, "needs at least one head");
  if (l->failed) return x;
  syms own = sym_shape(l->ctx, x);
  const sym *features = onnx_exact_quotient(l, own.at[2], heads, "features");
  x = tensor_expand_shape(l->rw, x, INTS(1, 1, 2),
                          SYMS(own.at[0], own.at[1], sym_int(l->ctx, heads), features));
  return build_transpose(l->rw, x, INTS(0, 2, 1, 3));
}

// In the layout of the first operand.
static ir_value *as_input(lowering *l, ir_value *y) {
  if (l->failed || ir_rank(l->operands.at[0]) == 4) return y;
  return tensor_collapse_shape(l->rw, build_transpose(l->rw, y, INTS(0, 2, 1, 3)), INTS(1, 1, 2));
}

// Attention

enum { QUERY, KEY, VALUE, MASK, PAST_KEY, PAST_VALUE, VALID_KEYS };

static ir_value *after_past(lowering *l, size_t operand, ir_value *x) {
  ir_value *past = onnx_operand(l, operand, ONNX_FLOATS, RANK(4));
  source_same_elements(l, VALUES(past, x));
  if (l->failed || !past) return x;
  syms shape = sym_shape(l->ctx, x);
  shape.at[POSITION] = sym_extent(l->ctx, past, POSITION);
  onnx_require_shape(l, past, shape, "its past");
  return l->failed ? x : build_concat(l->rw, VALUES(past, x), POSITION);
}

// `x` times `shared`, which has fewer heads if several queries share each. `over` is the dimension
// of `shared` that is summed over.
static ir_value *by_heads(lowering *l, ir_value *x, ir_value *shared, int64_t over) {
  enum { B, H, GROUP, ROW, SUMMED, COLUMN };
  const ir_type *real = working_type(l->ctx, x->type);
  factor right = {shared,
                  over == FEATURE ? INTS(B, H, COLUMN, SUMMED) : INTS(B, H, SUMMED, COLUMN)};
  syms own = sym_shape(l->ctx, x);
  const sym *heads = sym_extent(l->ctx, shared, HEAD);
  if (sym_equal(own.at[HEAD], heads))
    return build_einsum(l->rw, FACTORS({x, INTS(B, H, ROW, SUMMED)}, right),
                        INTS(B, H, ROW, COLUMN), real);
  const sym *group = build_missing_size(l->rw, SYMS(own.at[HEAD]), SYMS(heads));
  source_require_sizes(l, CMPI_EQ, own.at[HEAD], sym_build_product(l->rw, group, heads),
                       "has {0} query heads, which its key heads do not divide");
  x = tensor_expand_shape(l->rw, x, INTS(1, 2, 1, 1),
                          SYMS(own.at[BATCH], heads, group, own.at[2], own.at[3]));
  x = build_einsum(l->rw, FACTORS({x, INTS(B, H, GROUP, ROW, SUMMED)}, right),
                   INTS(B, H, GROUP, ROW, COLUMN), real);
  return tensor_collapse_shape(l->rw, x, INTS(1, 2, 1, 1));
}

// The mask as numbers to add to scores of this shape, or NULL. Keys that it lacks are masked.
static ir_value *given_bias(lowering *l, syms shape, const ir_type *real) {
  ir_value *mask = onnx_operand(l, MASK, ONNX_ANY, (count_range){1, 4});
  if (l->failed || !mask) return NULL;
  ir_value *never = arith_float(l->rw, real, -INFINITY);
  mask = ir_holds_bools(mask->type) ? ONNX_MAP(l, real, "mask ? 0 : never", mask, never)
                                    : onnx_convert(l, mask, real);
  size_t last = ir_rank(mask) - 1;
  syms low = syms_repeat(l->ctx, 0, last + 1), high = syms_repeat(l->ctx, 0, last + 1);
  high.at[last] = sym_sub(l->ctx, shape.at[3], sym_extent(l->ctx, mask, last));
  onnx_require_at_least(l, high.at[last], 0, "a number of keys beyond its mask");
  return l->failed ? NULL
                   : source_stretch(l, build_pad(l->rw, mask, never, low, high, (syms){0}), shape);
}

// Whether a key may be seen from a query, in a nest over the scores. `valid` may be NULL.
static ir_value *is_visible(lowering *l, ir_value *offset, ir_value *valid) {
  rewriter *rw = l->rw;
  ir_value *query = linalg_index(rw, 2), *key = linalg_index(rw, 3);
  ir_value *ahead = FORMULA(rw, "key - query - offset", key, query, offset);
  int64_t behind = source_int(l, "left_window_size", -1);
  int64_t most = source_int(l, "is_causal", 0) ? 0 : source_int(l, "right_window_size", -1);
  ir_value *low = arith_index(rw, behind < 0 ? -INT64_MAX : -behind),
           *high = arith_index(rw, most < 0 ? INT64_MAX : most);
  return FORMULA(
      rw, valid ? "ahead >= low & ahead <= high & key < valid" : "ahead >= low & ahead <= high",
      ahead, low, high, key, valid);
}

// What the positions alone mask, or NULL. A query stands behind the past, or at the end of the
// valid keys.
static ir_value *position_bias(lowering *l, syms scores, const ir_type *real) {
  rewriter *rw = l->rw;
  ir_value *counts = onnx_operand(l, VALID_KEYS, ONNX_INTEGERS, RANK(1)),
           *past = source_operand(l, PAST_KEY);
  onnx_require_shape(l, counts, SYMS(scores.at[BATCH]), "its numbers of keys");
  if (l->failed ||
      !(counts || source_int(l, "is_causal", 0) || source_int(l, "left_window_size", -1) >= 0 ||
        source_int(l, "right_window_size", -1) >= 0))
    return NULL;
  const sym *one = sym_int(l->ctx, 1);
  ir_value *offset = sym_build(rw, past ? sym_extent(l->ctx, past, POSITION) : sym_int(l->ctx, 0));
  ir_value *queries = sym_build(rw, scores.at[2]), *valid = NULL;
  ir_values inputs = {0};
  if (counts) VEC_PUSH(l->scratch, inputs, onnx_place(l, counts, INTS(BATCH), 4));
  open_nest nest = nest_elementwise(
      rw, inputs, SYMS(counts ? scores.at[BATCH] : one, one, scores.at[2], scores.at[3]), real);
  if (counts) valid = arith_convert(rw, nest.args.at[0], offset->type, false);
  if (counts && !past) offset = FORMULA(rw, "valid - queries", valid, queries);
  ir_value *seen = is_visible(l, offset, valid), *never = arith_float(rw, real, -INFINITY);
  return nest_end(rw, nest, FORMULA(rw, "seen ? 0 : never", seen, never));
}

static ir_value *attention_bias(lowering *l, ir_value *scores) {
  syms shape = sym_shape(l->ctx, scores);
  const ir_type *real = scores->type->element;
  ir_value *given = given_bias(l, shape, real), *placed = position_bias(l, shape, real);
  return given && placed ? ONNX_MAP(l, real, "placed + given", placed, given)
         : given         ? given
                         : placed;
}

static ir_value *scaled_scores(lowering *l, ir_value *query, ir_value *key) {
  ir_value *x = by_heads(l, query, key, FEATURE);
  const ir_type *real = x->type->element;
  ir_value *scale = onnx_float(l, "scale", 1);
  const sym *features = sym_extent(l->ctx, query, FEATURE);
  if (!ir_op_attr(l->op, "scale"))
    scale = sym_is_constant(features)
                ? arith_float(l->rw, real, 1 / sqrt((double)features->constant))
                : arith_unary(l->rw, IR_MATH_RSQRT, build_size_as(l->rw, features, real));
  return ONNX_MAP(l, real, "x * scale", x, scale);
}

// A query that sees no key has zeros.
static ir_value *unless_blind(lowering *l, ir_value *x, ir_value *bias) {
  if (l->failed || !bias ||
      !(source_operand(l, MASK) || source_operand(l, VALID_KEYS) ||
        ir_op_attr(l->op, "left_window_size")))
    return x;
  int_span keys = INTS((int64_t)ir_rank(bias) - 1);
  ir_value *top = onnx_keep_dims(
      l, onnx_fold(l, FOLD_MAX, keys, bias->type->element, FORMULA_OF("bias", bias)), keys);
  return ONNX_MAP(l, x->type->element, "top == -inf ? 0 : x", x, top);
}

static void check_attention_shapes(lowering *l, ir_value *query, ir_value *key, ir_value *value) {
  if (l->failed) return;
  syms shape = sym_shape(l->ctx, key);
  shape.at[BATCH] = sym_extent(l->ctx, query, BATCH);
  shape.at[FEATURE] = sym_extent(l->ctx, query, FEATURE);
  onnx_require_shape(l, key, shape, "its keys");
  shape.at[FEATURE] = sym_extent(l->ctx, value, FEATURE);
  onnx_require_shape(l, value, shape, "its values");
}

static kiln_status lower_attention(lowering *l) {
  enum { PRODUCT, CAPPED, BIASED, WEIGHTS, STAGES };
  ir_value *query = with_heads(l, QUERY, "q_num_heads"), *stages[STAGES];
  ir_value *key = after_past(l, PAST_KEY, with_heads(l, KEY, "kv_num_heads"));
  ir_value *value = after_past(l, PAST_VALUE, with_heads(l, VALUE, "kv_num_heads"));
  check_attention_shapes(l, query, key, value);
  int64_t shown = source_int(l, "qk_matmul_output_mode", PRODUCT);
  SOURCE_REQUIRE(l, shown >= 0 && shown < STAGES, "needs a 'qk_matmul_output_mode' from 0 to 3");

  ir_value *x = stages[PRODUCT] = scaled_scores(l, query, key), *cap = onnx_float(l, "softcap", 0);
  SOURCE_CHECK(l);
  const ir_type *real = x->type->element, *element = query->type->element;
  ir_value *bias = attention_bias(l, x);
  x = stages[CAPPED] =
      source_float(l, "softcap", 0) > 0 ? ONNX_MAP(l, real, "tanh(x / cap) * cap", x, cap) : x;
  x = stages[BIASED] = bias ? ONNX_MAP(l, real, "x + bias", x, bias) : x;
  SOURCE_CHECK(l);
  stages[WEIGHTS] = unless_blind(l, onnx_softmax(l, x, 3), bias);
  SOURCE_CHECK(l);
  ir_value *y =
      as_input(l, onnx_convert(l, by_heads(l, stages[WEIGHTS], value, POSITION), element));
  return onnx_return(l, VALUES(y, key, value, onnx_convert(l, stages[shown], element)));
}

// RotaryEmbedding

// A table of cosines or sines, for each batch, position and pair of `pairs`.
static ir_value *angles(lowering *l, size_t operand, syms pairs) {
  ir_value *positions = onnx_operand(l, 3, ONNX_INTEGERS, RANK(2));
  ir_value *table = onnx_operand(l, operand, ONNX_FLOATS, RANK(positions ? 2 : 3));
  if (l->failed) return NULL;
  if (positions) {
    indexing rows = indexing_along(l->scratch, 2, 0, positions, 0);
    onnx_require_all_below(l, positions, sym_extent(l->ctx, table, 0), "a position");
    table = build_gather(l->rw, table, &rows, indexing_whole_windows(l->ctx, &rows, table));
  }
  return source_stretch(l, onnx_place(l, table, INTS(BATCH, POSITION, FEATURE), 4), pairs);
}

static ir_value *features_of(lowering *l, ir_value *x, const sym *first, const sym *count,
                             int64_t stride) {
  slice box = slice_all(l->ctx, x);
  box.offsets.at[FEATURE] = first;
  box.sizes.at[FEATURE] = count;
  box.strides.at[FEATURE] = sym_int(l->ctx, stride);
  return build_slice(l->rw, x, box);
}

static ir_value *interleave(lowering *l, ir_values halves) {
  for (size_t i = 0; i < halves.count; i++) halves.at[i] = onnx_keep_dims(l, halves.at[i], INTS(4));
  return tensor_collapse_shape(l->rw, build_concat(l->rw, halves, 4), INTS(1, 1, 1, 2));
}

static kiln_status lower_rotary_embedding(lowering *l) {
  ir_context *ctx = l->ctx;
  ir_value *input = with_heads(l, 0, "num_heads");
  bool interleaved = source_int(l, "interleaved", 0);
  int64_t given = source_int(l, "rotary_embedding_dim", 0);
  SOURCE_REQUIRE(l, given >= 0, "cannot rotate a negative number of features");
  syms pairs = sym_shape(ctx, input);
  const sym *rotated = given ? sym_int(ctx, given) : pairs.at[FEATURE],
            *rest = sym_sub(ctx, pairs.at[FEATURE], rotated);
  const sym *half = pairs.at[FEATURE] = onnx_exact_quotient(l, rotated, 2, "features");
  onnx_require_at_least(l, rest, 0, "a number of unrotated features");
  ir_value *c = angles(l, 1, pairs), *s = angles(l, 2, pairs);
  SOURCE_CHECK(l);
  ir_value *x = features_of(l, input, sym_int(ctx, 0), half, interleaved ? 2 : 1);
  ir_value *y =
      features_of(l, input, interleaved ? sym_int(ctx, 1) : half, half, interleaved ? 2 : 1);
  ir_values parts = VEC_NEW(l->scratch, ir_values, 2);
  parts.at[0] = ONNX_MAP(l, input->type->element, "c * x - s * y", x, y, c, s);
  parts.at[1] = ONNX_MAP(l, input->type->element, "s * x + c * y", x, y, c, s);
  SOURCE_CHECK(l);
  if (interleaved) parts.at[0] = interleave(l, parts);
  parts.count = interleaved ? 1 : 2;
  VEC_PUSH(l->scratch, parts, features_of(l, input, rotated, rest, 1));
  return onnx_return(l, VALUES(as_input(l, build_concat(l->rw, parts, FEATURE))));
}

// TensorScatter

// Each batch has its update written along the axis, from its own start on.
static kiln_status lower_tensor_scatter(lowering *l) {
  rewriter *rw = l->rw;
  ir_value *cache = l->operands.at[0], *update = onnx_operand(l, 1, ONNX_ANY, RANK(ir_rank(cache)));
  ir_value *starts = onnx_operand(l, 2, ONNX_INTEGERS, RANK(1));
  size_t axis = source_axis(l, source_int(l, "axis", -2), ir_rank(cache));
  bool wraps = source_choice(l, "mode", "linear circular", 0);
  source_same_elements(l, VALUES(cache, update));
  SOURCE_REQUIRE(l, axis > 0, "cannot write along the batch");
  syms shape = sym_shape(l->ctx, cache), part = VEC_COPY(l->scratch, shape);
  part.at[axis] = sym_extent(l->ctx, update, axis);
  const sym *spare = sym_sub(l->ctx, shape.at[axis], part.at[axis]);
  onnx_require_shape(l, update, part, "its update");
  onnx_require_shape(l, starts, SYMS(shape.at[0]), "its starts");
  onnx_require_at_least(l, part.at[axis], 1, "an update length");
  onnx_require_at_least(l, spare, 0, "a spare length");
  if (starts && !wraps) onnx_require_all_below(l, starts, sym_plus(l->ctx, spare, 1), "a start");
  SOURCE_CHECK(l);

  ir_value *size = sym_build(rw, shape.at[axis]), *length = sym_build(rw, part.at[axis]);
  open_nest nest = nest_elementwise(rw, VALUES(cache), shape, cache->type->element);
  ir_values at = nest_indices(rw, nest);
  ir_value *i = at.at[axis], *old = nest.args.at[0];
  if (starts) {
    ir_value *start =
        arith_convert(rw, tensor_extract(rw, starts, VALUES(at.at[0])), i->type, false);
    i = FORMULA(rw, wraps ? "((i - start) % size + size) % size" : "i - start", i, start, size);
  }
  at.at[axis] = FORMULA(rw, "min(max(i, 0), length - 1)", i, length);
  ir_value *x = tensor_extract(rw, update, at);
  return onnx_return(
      l,
      VALUES(nest_end(rw, nest, FORMULA(rw, "i >= 0 & i < length ? x : old", i, length, x, old))));
}

static const source_op ops[] = {
    {"onnx.Attention",
     lower_attention,
     {3, 7},
     "is_causal kv_num_heads q_num_heads qk_matmul_output_mode scale softcap softmax_precision "
     "left_window_size right_window_size",
     .results = {1, 4}},
    {"onnx.RotaryEmbedding",
     lower_rotary_embedding,
     {3, 4},
     "interleaved num_heads rotary_embedding_dim"},
    {"onnx.TensorScatter", lower_tensor_scatter, {2, 3}, "axis mode"},
    {0},
};

const source_family onnx_attention = {"Attention", ops};
