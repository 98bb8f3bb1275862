// judge.c: see judge.h. An element is a suspect if it is not the one as written. A suspect must lie
// within the bounds, which hold for any order and so are loose for a long sum, a short float or a
// deep function. There the schedule is also run in `f64`: rounding shrinks with that, and a mistake
// does not.
#include "driver/check/judge.h"

#include "core/ops/func.h"
#include "driver/check/widen.h"

#include <math.h>
#include <stdlib.h>

// Bounds that are wider than this share of a result's largest element are loose.
static const double LOOSE = 0x1p-6;
// Where there are no bounds, or only loose ones, an element may leave the wide one by this multiple
// of the worst error as written, plus this share of the largest element.
static const double ERROR_MULTIPLE = 16, LARGEST_SHARE = 0x1p-13;
// At most this share of an error remains in `f64`, if it comes from rounding.
static const double REMAINING_SHARE = 0x1p-8;
// Where tensor cores narrow their inputs to 11 bits, this share of the largest element is added.
static const double NARROWED_SHARE = 0x1p-8;

kiln_status judge_create(diag_engine *diag, const dispatch_source *source,
                         const judge_options *options, dispatch_judge *out) {
  *out = (dispatch_judge){diag, source, *options};
  reference_options own = {.engine = options->reference, .threads = options->threads};
  TRY(reference_target(diag, &out->memory, options->engine, options->target, &own.target));
  out->references = reference_create(source, own);
  return KILN_OK;
}

void judge_destroy(dispatch_judge *j) {
  reference_destroy(j->references);
  arena_destroy(&j->memory);
  *j = (dispatch_judge){0};
}

// Elements

static bool same_element(const host_tensor *a, const host_tensor *b, size_t i) {
  if (!dtype_is_float(a->type)) return tensor_bits_at(a, i) == tensor_bits_at(b, i);
  double x = tensor_float_at(a, i), y = tensor_float_at(b, i);
  return x == y || (isnan(x) && isnan(y));
}

// Of the finite differences; from zero if `b` is NULL.
static double largest_distance(const host_tensor *a, const host_tensor *b) {
  double largest = 0;
  for (size_t i = 0, count = tensor_count(a); dtype_is_float(a->type) && i < count; i++) {
    double distance = fabs(tensor_float_at(a, i) - (b ? tensor_float_at(b, i) : 0));
    if (distance > largest && isfinite(distance)) largest = distance;
  }
  return largest;
}

// Where an element may be. Each part may be left out.
typedef struct {
  const host_tensor *ends; // The lower bounds, then the upper.
  const host_tensor *centre;
  double radius;
} range;

static bool within_bounds(const host_tensor *ends, const host_tensor *t, size_t i) {
  if (!dtype_is_float(t->type)) {
    int64_t x = scalar_to_int(t->type, tensor_bits_at(t, i));
    int64_t a = scalar_to_int(t->type, tensor_bits_at(&ends[0], i));
    int64_t b = scalar_to_int(t->type, tensor_bits_at(&ends[1], i));
    return min_i64(a, b) <= x && x <= max_i64(a, b); // A true `i1` is -1.
  }
  double x = tensor_float_at(t, i), low = tensor_float_at(&ends[0], i),
         high = tensor_float_at(&ends[1], i);
  if (isnan(low) || isnan(high) || (low <= x && x <= high)) return true;
  if (isnan(x)) return low == -INFINITY && high == INFINITY;
  // A sum overflows with its last addition.
  return isinf(x) && tensor_bits_at(t, i) == scalar_from_float(t->type, x < 0 ? low : high);
}

static bool within(const range *r, const host_tensor *t, size_t i) {
  if (r->ends && !within_bounds(r->ends, t, i)) return false;
  if (!r->centre) return true;
  if (!dtype_is_float(t->type))
    return r->ends || tensor_bits_at(t, i) == tensor_bits_at(r->centre, i);
  double x = tensor_float_at(t, i), centre = tensor_float_at(r->centre, i);
  return x == centre || fabs(x - centre) <= r->radius || (isnan(x) && isnan(centre));
}

// One result

typedef struct {
  dispatch_judge *judge;
  size_t index;
  const host_tensor *got, *in_order;
  bool *suspects;
  size_t count, suspect_count;
  strbuf *why;
} trial;

// This result's part of a reference, or NULL.
static kiln_status reference_for(const trial *t, reference_kind kind, const host_tensor **out) {
  TRY(reference_get(t->judge->references, t->judge->diag, kind, out));
  if (*out) *out += t->index * (kind >= REFERENCE_BOUNDS ? 2 : 1);
  if (*out && !tensor_same_shape(*out, t->got)) *out = NULL;
  return KILN_OK;
}

// Describes the elements of `got` that `wrong` marks, or all that differ if it is NULL.
static kiln_status convict(const trial *t, const host_tensor *got, const host_tensor *want,
                           const bool *wrong, const char *how) {
  host_tensor shown = *want;
  shown.owned = NULL;
  if (wrong) TRY(value_make_owned(t->judge->diag, &shown));
  for (size_t i = 0; wrong && i < t->count; i++)
    if (!wrong[i]) scalar_store(shown.type, shown.data, i, tensor_bits_at(got, i));
  strbuf_printf(t->why, "result %zu of @%s differs from the unscheduled program's%s: ", t->index,
                func_name(t->judge->source->func), how);
  tensors_agree(got, &shown, (tolerances){0}, t->why);
  tensor_destroy(&shown);
  return KILN_MISMATCH;
}

// Convicts if the value of a suspect in `got` is out of range. Only those then stay suspects.
static kiln_status require_within(trial *t, const range *r, const host_tensor *got,
                                  const host_tensor *want, const char *how) {
  size_t first = 0;
  while (first < t->count && (!t->suspects[first] || within(r, got, first))) first++;
  if (first == t->count) return KILN_OK;
  for (size_t i = 0; i < t->count; i++) t->suspects[i] = t->suspects[i] && !within(r, got, i);
  return convict(t, got, want, t->suspects, how);
}

static bool is_tolerated(const trial *t, size_t i) {
  tolerance allowed = t->judge->options.allowed;
  if (!dtype_is_float(t->got->type) || (allowed.atol <= 0 && allowed.rtol <= 0)) return false;
  double want = tensor_float_at(t->in_order, i);
  return isfinite(want) && fabs(tensor_float_at(t->got, i) - want) <=
                               fmax(allowed.atol, 0) + fmax(allowed.rtol, 0) * fabs(want);
}

static kiln_status find_suspects(trial *t) {
  const host_tensor *blanked;
  TRY(reference_for(t, REFERENCE_BLANKED, &blanked));
  for (size_t i = 0; i < t->count; i++) {
    if (same_element(t->got, t->in_order, i)) continue;
    if (blanked && !same_element(blanked, t->in_order, i)) continue;
    t->judge->has_differed = true;
    t->suspects[i] = !is_tolerated(t, i);
    t->suspect_count += t->suspects[i];
  }
  return KILN_OK;
}

// Whether anything gives the results leave to round in another way.
static bool may_round(const dispatch_judge *j, const schedule_prefix *schedule) {
  const judge_options *o = &j->options;
  if (o->allowed.atol == 0 && o->allowed.rtol == 0) return false;
  if (!o->target->exact && (!schedule || schedule->may_reorder)) return true;
  bool has_other_math = o->engine != o->reference || o->target->kind == TARGET_CUDA;
  IR_WALK (op, j->source->func) {
    bool approximates = ir_has_trait(op, IR_TRAIT_INEXACT) || ir_is(op, IR_LINALG_SOFTMAX);
    if (approximates && (!schedule || has_other_math)) return true;
    if (ir_is(op, IR_ARITH_MULF) && ir_result(op)->type->scalar.width >= 32 && !o->target->exact)
      return true;
  }
  return false;
}

static bool is_loose(const trial *t, const host_tensor *ends) {
  double limit = LOOSE * largest_distance(t->in_order, NULL);
  for (size_t i = 0; i < t->count; i++) {
    if (!t->suspects[i]) continue;
    if (dtype_is_float(t->got->type)
            ? !(tensor_float_at(&ends[1], i) - tensor_float_at(&ends[0], i) <= limit)
            : !same_element(&ends[0], &ends[1], i))
      return true;
  }
  return false;
}

static double estimate_radius(const trial *t, const host_tensor *wide) {
  return ERROR_MULTIPLE * largest_distance(t->in_order, wide) +
         LARGEST_SHARE * largest_distance(wide, NULL);
}

// Bounds that are NaN allow anything, but a NaN that is one in `f64` too comes from no rounding.
static kiln_status require_nans(trial *t, const host_tensor *ends, const host_tensor *wide) {
  bool *wrong = memory_allocate(t->count, sizeof *wrong), any = false;
  for (size_t i = 0; dtype_is_float(wide->type) && i < t->count; i++) {
    wrong[i] = t->suspects[i] && isnan(tensor_float_at(t->in_order, i)) &&
               isnan(tensor_float_at(wide, i)) && isnan(tensor_float_at(&ends[0], i)) &&
               isnan(tensor_float_at(&ends[1], i));
    any |= wrong[i];
  }
  kiln_status status = any ? convict(t, t->got, t->in_order, wrong, "") : KILN_OK;
  free(wrong);
  return status;
}

static kiln_status require_near(trial *t, const host_tensor *wide, double radius) {
  return require_within(t, &(range){NULL, wide, radius}, t->got, t->in_order, "");
}

// `is_sole_test` if nothing else has looked at the suspects. They then do not pass just because the
// schedule cannot run in `f64`.
static kiln_status judge_widened(trial *t, schedule_prefix *schedule, const host_tensor *wide,
                                 bool is_sole_test) {
  dispatch_judge *j = t->judge;
  range r = {.centre = wide};
  TRY(reference_for(t, REFERENCE_WIDE_BOUNDS, &r.ends));
  r.radius = estimate_radius(t, wide) + REMAINING_SHARE * largest_distance(t->got, wide);
  host_tensors results;
  TRY(reference_call_widened(j->references, j->diag, &schedule->scheduled, &schedule->widened,
                             &results));
  kiln_status status = KILN_OK;
  if (results.count && tensor_same_shape(&results.at[t->index], wide))
    status = require_within(t, &r, &results.at[t->index], wide, " even if both compute in f64");
  else if (is_sole_test)
    status = require_near(t, wide, estimate_radius(t, wide));
  host_tensors_destroy(&results);
  return status;
}

static bool may_narrow(const trial *t, const schedule_prefix *schedule) {
  return t->judge->options.target->allows_tf32 && (!schedule || schedule->may_reorder);
}

// The bounds know nothing of narrowed inputs. A mistake that hides in the radius shows in `f64`.
static kiln_status judge_narrowed(trial *t, schedule_prefix *schedule) {
  const host_tensor *wide;
  TRY(reference_for(t, REFERENCE_WIDE, &wide));
  if (!wide) return convict(t, t->got, t->in_order, t->suspects, "");
  double radius = estimate_radius(t, wide) + NARROWED_SHARE * largest_distance(wide, NULL);
  TRY(require_near(t, wide, radius));
  bool can_widen = schedule && widen_matters(t->judge->source->func);
  return can_widen ? judge_widened(t, schedule, wide, false) : KILN_OK;
}

static kiln_status judge_rounding(trial *t, schedule_prefix *schedule) {
  if (may_narrow(t, schedule)) return judge_narrowed(t, schedule);
  const host_tensor *ends, *wide;
  TRY(reference_for(t, REFERENCE_BOUNDS, &ends));
  if (ends) TRY(require_within(t, &(range){ends}, t->got, t->in_order, ""));
  bool reorders = schedule && schedule->may_reorder;
  if (ends && !reorders && !is_loose(t, ends)) return KILN_OK;

  TRY(reference_for(t, REFERENCE_WIDE, &wide));
  if (!wide) return ends ? KILN_OK : convict(t, t->got, t->in_order, t->suspects, "");
  bool can_widen = schedule && widen_matters(t->judge->source->func);
  if (ends) TRY(require_nans(t, ends, wide));
  // Without bounds, the error as written says little about that of another order.
  bool is_sole_test = !ends && reorders && can_widen;
  if (!ends && !is_sole_test) TRY(require_near(t, wide, estimate_radius(t, wide)));
  return can_widen ? judge_widened(t, schedule, wide, is_sole_test) : KILN_OK;
}

static kiln_status judge_elements(trial *t, schedule_prefix *schedule) {
  TRY(find_suspects(t));
  if (!t->suspect_count) return KILN_OK;
  if (schedule) TRY(prefix_apply(schedule, t->judge->diag));
  if (may_round(t->judge, schedule)) return judge_rounding(t, schedule);
  return convict(t, t->got, t->in_order, t->suspects, "");
}

static kiln_status judge_result(trial *t, schedule_prefix *schedule) {
  if (!tensor_same_shape(t->got, t->in_order)) return convict(t, t->got, t->in_order, NULL, "");
  t->count = tensor_count(t->got);
  if (!t->count || memcmp(t->got->data, t->in_order->data, tensor_bytes(t->got)) == 0)
    return KILN_OK;
  t->suspects = memory_allocate(t->count, sizeof *t->suspects);
  kiln_status status = judge_elements(t, schedule);
  free(t->suspects);
  return status;
}

kiln_status judge_results(dispatch_judge *j, schedule_prefix *schedule, const host_tensor *results,
                          strbuf *why) {
  const host_tensor *in_order;
  TRY(reference_get(j->references, j->diag, REFERENCE_IN_ORDER, &in_order));
  for (size_t i = 0; i < func_type(j->source->func)->results.count; i++)
    TRY(judge_result(&(trial){j, i, &results[i], &in_order[i], .why = why}, schedule));
  return KILN_OK;
}
