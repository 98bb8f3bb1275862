// hard_data.c: see hard_data.h. Cancelling data come in pairs along the summed dimension, far apart
// and shuffled, with one positive remainder. In a product, one factor's pairs are opposite and the
// other's equal.
#include "driver/compare/hard_data.h"

#include "core/ops/func.h"
#include "driver/data/random.h"
#include "matchers/combiner.h"

#include <math.h>

enum { MAX_OPS_BEFORE_SUM = 8 };

// How a sum reads an argument.
typedef struct {
  const ir_op *sum;
  size_t dim;
} summed;

static bool is_float_sum(ir_context *ctx, const ir_op *op) {
  reduction_analysis analysis;
  if (!combiner_analyze(ctx, op, &analysis)) return false;
  for (size_t i = 0; i < analysis.results.count; i++)
    if (analysis.results.at[i].merge == IR_ARITH_ADDF) return true;
  return false;
}

// The first sum that runs along this dimension of the value, also behind elementwise ops.
static const ir_op *sum_along(ir_context *ctx, const ir_value *value, size_t dim, int depth) {
  ir_ops users = ir_users(ctx, value);
  for (size_t i = 0; depth < MAX_OPS_BEFORE_SUM && i < users.count; i++) {
    const ir_op *op = users.at[i], *found = NULL;
    if (ir_is(op, IR_TENSOR_CAST)) found = sum_along(ctx, ir_result(op), dim, depth + 1);
    size_t inputs = linalg_is_structured(op) && op->results.count ? linalg_inputs(op).count : 0;
    for (size_t j = 0; j < inputs && !found; j++) {
      int64_t loop = ir_operand(op, j) == value ? ir_map_dim_at(linalg_map(op, j), dim) : -1;
      if (loop < 0) continue;
      int64_t next = ir_map_find_dim(linalg_map(op, inputs), (size_t)loop);
      if (next < 0 && is_float_sum(ctx, op)) found = op;
      if (!linalg_reducing_loops(op))
        found = sum_along(ctx, ir_result(op), (size_t)next, depth + 1);
    }
    if (found) return found;
  }
  return NULL;
}

// Of several dimensions it takes the longest.
static summed find_sum(ir_context *ctx, const ir_value *argument, const host_tensor *given) {
  summed best = {0};
  for (size_t dim = 0; ir_holds_floats(argument->type) && dim < given->rank; dim++) {
    if (given->shape[dim] < 3 || (best.sum && given->shape[dim] < given->shape[best.dim])) continue;
    const ir_op *sum = sum_along(ctx, argument, dim, 0);
    if (sum) best = (summed){sum, dim};
  }
  return best;
}

// The elements along one dimension.
typedef struct {
  host_tensor *tensor;
  size_t first, stride, count;
} line;

static void set_element(const line *l, size_t i, double value) {
  dtype type = l->tensor->type;
  scalar_store(type, l->tensor->data, l->first + i * l->stride, scalar_from_float(type, value));
}

static size_t common_divisor(size_t a, size_t b) { return b ? common_divisor(b, a % b) : a; }

// `sign` is what the second of each pair is of the first.
static void fill_in_pairs(const line *l, double sign, double condition, uint64_t *state) {
  size_t pairs = (l->count - 1) / 2, shuffle = pairs * 5 / 8 + 1;
  while (common_divisor(shuffle, pairs) != 1) shuffle++;
  double magnitudes = 0;
  for (size_t i = 0, partner = 0; i < pairs; i++, partner = (partner + shuffle) % pairs) {
    double value = random_fraction(state);
    set_element(l, i, value);
    set_element(l, l->count - pairs + partner, sign * value);
    magnitudes += 2 * fabs(value);
  }
  size_t rest = l->count - 2 * pairs;
  for (size_t i = 0; i < rest; i++)
    set_element(l, pairs + i, sign < 0 ? magnitudes / condition / (double)rest : 0.5);
}

static void fill_with_offset(const line *l, double condition, uint64_t *state) {
  for (size_t i = 0; i < l->count; i++)
    set_element(l, i, sqrt(condition / 3) + random_fraction(state));
}

static void fill(host_tensor *t, size_t dim, double sign, hard_data_options *options) {
  size_t count = (size_t)t->shape[dim], stride = 1;
  for (size_t i = dim + 1; i < t->rank; i++) stride *= (size_t)t->shape[i];
  for (size_t i = 0, lines = tensor_count(t) / count; i < lines; i++) {
    line l = {t, i / stride * stride * count + i % stride, stride, count};
    if (options->kind == HARD_DATA_OFFSET)
      fill_with_offset(&l, options->condition, &options->seed);
    else
      fill_in_pairs(&l, sign, options->condition, &options->seed);
  }
}

kiln_status hard_data_create(ir_context *ctx, const ir_op *func, const host_tensor *given,
                             hard_data_options options, host_tensors *out) {
  ir_values arguments = ir_body(func)->args;
  *out = host_tensors_create(arguments.count);
  ir_ops sums = {0};
  for (size_t i = 0; i < arguments.count; i++) {
    out->at[i] = given[i];
    out->at[i].owned = NULL;
    summed way = find_sum(ctx, arguments.at[i], &given[i]);
    if (!way.sum || options.kind == HARD_DATA_NONE) continue;
    TRY(value_make_owned(ctx->diag, &out->at[i]));
    fill(&out->at[i], way.dim, ir_ops_contain(sums, way.sum) ? 1 : -1, &options);
    VEC_PUSH(ctx->scratch, sums, (ir_op *)way.sum);
  }
  if (!sums.count) host_tensors_destroy(out);
  return KILN_OK;
}
