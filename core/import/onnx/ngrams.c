// ngrams.c: TfIdfVectorizer, on integers. Each n-gram of the pool is compared with each place of
// each row, so the time is their product.
#include "core/import/builders/steps.h"
#include "core/import/onnx/onnx.h"

// The pool's n-grams of one length.
typedef struct {
  int64_t length;
  int_span items, columns;
} grams;

static ir_value *element_at(lowering *l, ir_value *tensor, syms indices) {
  return tensor_extract(l->rw, tensor, sym_build_all(l->rw, indices));
}

// Adds to `counts` how often each n-gram occurs with its items `distance` apart.
static ir_value *count_grams(lowering *l, ir_value *rows, grams g, const sym *distance,
                             ir_value *counts) {
  rewriter *rw = l->rw;
  ir_context *ctx = l->ctx;
  ir_value *items = build_integers(rw, INTS((int64_t)g.items.count), g.items);
  ir_value *columns = build_integers(rw, INTS((int64_t)g.columns.count), g.columns);
  syms shape = sym_shape(ctx, rows);
  const sym *places = sym_build_max(
      rw, sym_sub(ctx, shape.at[1], sym_scale(ctx, distance, g.length - 1)), sym_int(ctx, 0));
  open_loops loops = loops_begin(
      rw, SYMS(shape.at[0], sym_int(ctx, (int64_t)g.columns.count), places), VALUES(counts));
  const sym *row = loops.indices.at[0], *gram = loops.indices.at[1];
  ir_value *hit = arith_float(rw, counts->type->element, 1);
  for (int64_t k = 0; k < g.length; k++) {
    ir_value *x = element_at(
        l, rows, SYMS(row, sym_add(ctx, loops.indices.at[2], sym_scale(ctx, distance, k))));
    ir_value *item = element_at(l, items, SYMS(sym_plus(ctx, sym_scale(ctx, gram, g.length), k)));
    hit = FORMULA(rw, "x == item ? hit : 0", x, item, hit);
  }
  ir_value *column =
      arith_convert(rw, element_at(l, columns, SYMS(gram)), ir_type_index(ctx), false);
  ir_values at = VALUES(sym_build(rw, row), column);
  ir_value *total =
      arith_binary(rw, IR_ARITH_ADDF, tensor_extract(rw, loops.carried.at[0], at), hit);
  return loops_end(rw, loops, VALUES(tensor_insert(rw, total, loops.carried.at[0], at))).at[0];
}

static kiln_status count_all(lowering *l, ir_value *rows, int_span columns, ir_value **counts) {
  int_span pool = source_ints(l, "pool_int64s"), starts = source_ints(l, "ngram_counts");
  int64_t shortest = source_int(l, "min_gram_length", SOURCE_NEEDED),
          longest = source_int(l, "max_gram_length", SOURCE_NEEDED);
  int64_t skips = source_int(l, "max_skip_count", SOURCE_NEEDED);
  SOURCE_REQUIRE(l, skips >= 0 && skips < INT32_MAX, "cannot skip %" PRId64 " items", skips);
  for (size_t n = 1, seen = 0; n <= starts.count; n++) {
    int64_t start = starts.at[n - 1], end = n < starts.count ? starts.at[n] : (int64_t)pool.count;
    SOURCE_REQUIRE(l,
                   start >= 0 && start <= end && end <= (int64_t)pool.count &&
                       seen + ((size_t)(end - start) / n) <= columns.count,
                   "needs 'ngram_counts' to divide the pool, and an index for each n-gram");
    size_t count = (size_t)(end - start) / n;
    grams g = {(int64_t)n, SPAN_PART(pool, start, (size_t)(end - start)),
               SPAN_PART(columns, seen, count)};
    seen += count;
    if (!count || g.length < shortest || g.length > longest) continue;
    open_loops gaps =
        loops_begin(l->rw, SYMS(sym_int(l->ctx, n > 1 ? skips + 1 : 1)), VALUES(*counts));
    ir_value *more =
        count_grams(l, rows, g, sym_plus(l->ctx, gaps.indices.at[0], 1), gaps.carried.at[0]);
    *counts = loops_end(l->rw, gaps, VALUES(more)).at[0];
  }
  return KILN_OK;
}

static kiln_status lower_vectorizer(lowering *l) {
  static const char *const weightings[] = {"count", "min(count, 1) * weight", "count * weight"};
  const char *weighting = weightings[source_choice(l, "mode", "TF IDF TFIDF", SOURCE_NEEDED)];
  const ir_type *real = ir_type_float(l->ctx, DTYPE_F32);
  ir_value *rows = onnx_convert(l, onnx_operand(l, 0, ONNX_INTEGERS, (count_range){1, 2}),
                                ir_type_int(l->ctx, 64));
  int_span columns = source_ints(l, "ngram_indexes");
  int64_t width = 0;
  for (size_t i = 0; i < columns.count; i++) {
    SOURCE_REQUIRE(l, columns.at[i] >= 0 && columns.at[i] < INT32_MAX,
                   "has an n-gram index of %" PRId64, columns.at[i]);
    width = max_i64(width, columns.at[i] + 1);
  }
  ir_values weights = onnx_floats(l, "weights", real);
  SOURCE_REQUIRE(l, !weights.count || (int64_t)weights.count == width,
                 "needs a weight for each column");
  bool is_batch = ir_rank(rows) == 2;
  if (!is_batch) rows = onnx_keep_dims(l, rows, INTS(0));
  syms shape = SYMS(sym_extent(l->ctx, rows, 0), sym_int(l->ctx, width));
  ir_value *count = build_filled(l->rw, shape, arith_float(l->rw, real, 0));
  TRY(count_all(l, rows, columns, &count));
  ir_value *weight =
      weights.count ? build_from_elements(l->rw, ir_type_tensor(l->ctx, INTS(width), real), weights)
                    : arith_float(l->rw, real, 1);
  count = ONNX_MAP(l, real, weighting, count, weight);
  return onnx_return(l, VALUES(is_batch ? count : build_reshape(l->rw, count, SYMS(shape.at[1]))));
}

static const source_op ops[] = {
    {"onnx.TfIdfVectorizer",
     lower_vectorizer,
     {1, 1},
     "max_gram_length max_skip_count min_gram_length mode ngram_counts ngram_indexes pool_int64s "
     "weights"},
    {0},
};

const source_family onnx_ngrams = {"N-grams", ops};
