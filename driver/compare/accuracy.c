// accuracy.c: see accuracy.h.
#include "driver/compare/accuracy.h"

#include "core/ops/func.h"
#include "driver/check/widen.h"
#include "driver/data/compare.h"

#include <math.h>

static bool sums_in_f64(const ir_op *func) {
  IR_WALK (op, func)
    if (ir_is(op, IR_ARITH_ADDF) && ir_result(op)->type->scalar.kind == DTYPE_F64) return true;
  return false;
}

static bool make_wide(rewriter *rw, ir_op *func) {
  widen(rw, func);
  return true;
}

static kiln_status compensate(diag_engine *diag, const dispatch_source *source,
                              runner_options options, yardstick *y) {
  static const char text[] = "for _, op in ipairs(func:find(kiln.match.reduction())) do\n"
                             "  kiln.try(function() op:compensate() end)\n"
                             "end\n";
  static const source_file script = {"<compensate>", text, sizeof text - 1};
  options.script.source = &script;
  options.script.is_inline = true;
  options.edit = make_wide;
  const host_tensor *wide;
  TRY(reference_wide_arguments(y->references, diag, &wide));
  dispatch_runner *code = runner_create(source, &options);
  kiln_status status = runner_call(code, diag, true, wide, &y->compensated);
  runner_destroy(code);
  y->precise = y->compensated.at;
  return status;
}

kiln_status yardstick_create(diag_engine *diag, const dispatch_source *source,
                             const target_info *target, size_t threads,
                             const host_tensor *arguments, yardstick *out) {
  *out = (yardstick){.count = func_type(source->func)->results.count};
  reference_options options = {.engine = ENGINE_CPU, .threads = threads};
  TRY(reference_target(diag, &out->memory, ENGINE_CPU, target, &options.target));
  out->references = reference_create(source, options);
  reference_set_arguments(out->references, arguments);
  TRY(reference_get(out->references, diag, REFERENCE_IN_ORDER, &out->in_order));
  if (sums_in_f64(source->func)) {
    target_info free_order = *options.target;
    free_order.exact = false;
    runner_options compiling = {ENGINE_CPU, threads, reference_script(&free_order)};
    return compensate(diag, source, compiling, out);
  }
  TRY(reference_get(out->references, diag, REFERENCE_WIDE, &out->precise));
  if (out->precise) return KILN_OK;
  return diag_error(diag, source->func->loc, "@%s fails when it computes in f64",
                    func_name(source->func));
}

void yardstick_destroy(yardstick *y) {
  host_tensors_destroy(&y->compensated);
  reference_destroy(y->references);
  arena_destroy(&y->memory);
  *y = (yardstick){0};
}

// A result that has overflowed as it must is no error.
static double float_error(const host_tensor *got, const host_tensor *precise) {
  double worst = 0, largest = 0;
  for (size_t i = 0, count = tensor_count(got); i < count; i++) {
    double x = tensor_float_at(got, i), want = tensor_float_at(precise, i);
    double rounded = scalar_to_float(got->type, scalar_from_float(got->type, want));
    if (isnan(x) != isnan(want) || (isinf(x) ? x != rounded : isinf(want))) return INFINITY;
    if (!isfinite(x)) continue;
    worst = fmax(worst, fabs(x - want));
    largest = fmax(largest, fabs(want));
  }
  return worst ? worst / largest : 0;
}

static double integer_error(const host_tensor *got, const host_tensor *precise) {
  size_t count = tensor_count(got), differing = 0;
  for (size_t i = 0; i < count; i++)
    differing += tensor_bits_at(got, i) != tensor_bits_at(precise, i);
  return differing ? (double)differing / (double)count : 0;
}

double yardstick_error(const yardstick *y, const host_tensor *results) {
  double worst = 0;
  for (size_t i = 0; i < y->count; i++) {
    const host_tensor *got = &results[i];
    if (!tensor_same_shape(got, &y->precise[i])) return INFINITY;
    worst =
        fmax(worst, (dtype_is_float(got->type) ? float_error : integer_error)(got, &y->precise[i]));
  }
  return worst;
}

static bool same_bits(const host_tensor *a, const host_tensor *b) {
  if (!tensor_same_shape(a, b)) return false;
  for (size_t i = 0, count = tensor_count(a); i < count; i++) {
    if (tensor_bits_at(a, i) == tensor_bits_at(b, i)) continue;
    if (!dtype_is_float(a->type) || !isnan(tensor_float_at(a, i)) || !isnan(tensor_float_at(b, i)))
      return false;
  }
  return true;
}

bool yardstick_same_bits(const yardstick *y, const host_tensor *results) {
  for (size_t i = 0; i < y->count; i++)
    if (!same_bits(&results[i], &y->in_order[i])) return false;
  return true;
}
