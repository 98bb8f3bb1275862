// comparison.c: see comparison.h.
#include "driver/compare/comparison.h"

#include "backends/runtime/thread_pool.h"
#include "core/ops/func.h"
#include "driver/compare/accuracy.h"
#include "driver/compare/limit.h"
#include "driver/dispatch/cost.h"
#include "driver/dispatch/solo.h"

#include <math.h>

enum { ROUNDS = 16 };

// Which way of reading is the fastest depends on the prefetchers.
static const int64_t READ_STREAMS[] = {1, 2, 4, 8};
enum { READ_PROBES = COUNT_OF(READ_STREAMS) };

typedef struct {
  solo code;
  double seconds; // Of its fastest turn, since noise only ever slows a call. 0 at first.
  double spent;
} contender;

typedef struct {
  const comparison_options *options;
  diag_engine *diag;
  arena *memory;
  comparison *out;
  host_tensor *results; // Borrowed from whichever variant was called last.
  host_tensors hard_arguments;
  yardstick yardstick;
  limit_probe reads[READ_PROBES], products;
} comparer;

// Accuracy

static kiln_status call_first(const comparer *c, variant *v, comparison_row *row) {
  const comparison_options *o = c->options;
  check_options checking = {o->check, {o->target, ENGINE_CPU, ENGINE_CPU, o->threads, {-1, -1}}};
  kiln_status status = check_call(v->program, v->program->functions.at[0], &v->code, &checking,
                                  o->arguments, c->results, NULL);
  if (status != KILN_OK) status = variant_fail(c->diag, v, status);
  row->fails_check = status == KILN_MISMATCH;
  return row->fails_check ? KILN_OK : status;
}

static kiln_status score_given_data(comparer *c, variants compared) {
  const comparison_options *o = c->options;
  TRY(yardstick_create(c->diag, o->source, o->target, o->threads, o->arguments, &c->yardstick));
  dispatch_cost cost = cost_of(o->ctx, o->source->func);
  c->out->bytes = cost_bytes(&cost, o->arguments, c->yardstick.in_order);
  c->out->operations = cost_operations(&cost, o->arguments);
  for (size_t i = 0; i < compared.count; i++) {
    comparison_row *row = &c->out->rows.at[i];
    row->variant = compared.at[i];
    if (row->variant->refusal) continue;
    TRY(call_first(c, compared.at[i], row));
    row->error = yardstick_error(&c->yardstick, c->results);
    row->same_bits = yardstick_same_bits(&c->yardstick, c->results);
  }
  yardstick_destroy(&c->yardstick);
  return KILN_OK;
}

static kiln_status score_on(comparer *c, variants compared, const host_tensor *arguments) {
  const comparison_options *o = c->options;
  TRY(yardstick_create(c->diag, o->source, o->target, o->threads, arguments, &c->yardstick));
  for (size_t i = 0; i < compared.count; i++) {
    variant *v = compared.at[i];
    comparison_row *row = &c->out->rows.at[i];
    if (v->refusal) continue;
    kiln_status status = executable_call(&v->code, arguments, c->results, NULL);
    if (status != KILN_OK) return variant_fail(c->diag, v, status);
    row->hard_error = yardstick_error(&c->yardstick, c->results);
    row->same_bits &= yardstick_same_bits(&c->yardstick, c->results);
  }
  return KILN_OK;
}

static kiln_status score_hard_data(comparer *c, variants compared) {
  const comparison_options *o = c->options;
  TRY(hard_data_create(o->ctx, o->source->func, o->arguments, o->hard_data, &c->hard_arguments));
  if (!c->hard_arguments.count) return KILN_OK;
  c->out->hard_data = o->hard_data;
  kiln_status status = score_on(c, compared, c->hard_arguments.at);
  if (status != KILN_OK) diag_note(c->diag, NULL, "on made-up data, which --data=none leaves out");
  yardstick_destroy(&c->yardstick);
  host_tensors_destroy(&c->hard_arguments);
  return status;
}

// Speed

// The widest that the function multiplies or adds in; short floats compute as `f32`. Else width 0.
static dtype arithmetic_type(const ir_op *func) {
  dtype widest = {0};
  IR_WALK (op, func) {
    if (!ir_is(op, IR_ARITH_MULF) && !ir_is(op, IR_ARITH_ADDF) && !ir_is(op, IR_MATH_FMA)) continue;
    if (ir_result(op)->type->scalar.kind == DTYPE_F64) return ir_result(op)->type->scalar;
    widest = (dtype){DTYPE_F32, 32};
  }
  return widest;
}

static kiln_status create_probes(comparer *c) {
  const comparison_options *o = c->options;
  if (o->target->kind == TARGET_CUDA)
    return limit_probe_copies(c->diag, o->target, c->out->bytes, c->reads);
  for (size_t i = 0; i < READ_PROBES; i++) {
    TRY(limit_probe_reads(c->diag, o->target, c->out->threads, c->out->bytes, READ_STREAMS[i],
                          i ? &c->reads[0] : NULL, &c->reads[i]));
  }
  dtype type = arithmetic_type(o->source->func);
  if (!type.width || isnan(c->out->operations)) return KILN_OK;
  return limit_probe_products(c->diag, o->target, c->out->threads, type, &c->products);
}

// The first call of a turn brings the data back and wakes the threads. It counts only if it is
// long.
static kiln_status take_turn(contender *t, double duration) {
  if (!t->code.program || t->spent > 2 * duration) return KILN_OK;
  double start = clock_seconds(), seconds;
  TRY(solo_call(&t->code, &seconds));
  if (seconds < duration / 2) TRY(solo_time(&t->code, duration / ROUNDS, &seconds));
  if (!t->seconds || seconds < t->seconds) t->seconds = seconds;
  t->spent += clock_seconds() - start;
  return KILN_OK;
}

static double seconds_of(const contender *t) { return t->code.program ? t->seconds : NAN; }

static contender contender_of(limit_probe *probe) {
  return (contender){{NULL, probe->code.program, &probe->argument, &probe->result}};
}

static kiln_status time_all(comparer *c) {
  comparison *out = c->out;
  size_t rows = out->rows.count, count = rows + READ_PROBES + 1;
  contender *all = ARENA_ARRAY(c->memory, contender, count), *reads = all + rows;
  for (size_t i = 0; i < rows; i++)
    all[i].code =
        (solo){NULL, out->rows.at[i].variant->code.program, c->options->arguments, c->results};
  for (size_t i = 0; i < READ_PROBES; i++) reads[i] = contender_of(&c->reads[i]);
  all[count - 1] = contender_of(&c->products);
  // Back and forth, since what has just run leaves its mark on the caches and the clock rate.
  for (size_t round = 0; round < ROUNDS; round++)
    for (size_t i = 0; i < count; i++)
      TRY(take_turn(&all[round % 2 ? count - 1 - i : i], c->options->duration));

  for (size_t i = 0; i < rows; i++) out->rows.at[i].seconds = seconds_of(&all[i]);
  for (size_t i = 0; i < READ_PROBES; i++)
    out->byte_rate = fmax(out->byte_rate, c->reads[i].amount / seconds_of(&reads[i]));
  out->operation_rate = c->products.amount / seconds_of(&all[count - 1]);
  return KILN_OK;
}

static kiln_status compare(comparer *c, variants compared) {
  TRY(score_given_data(c, compared));
  TRY(score_hard_data(c, compared));
  TRY(create_probes(c));
  return time_all(c);
}

kiln_status comparison_run(const comparison_options *options, variants compared, comparison *out) {
  const ir_op *func = options->source->func;
  comparer c = {options, options->ctx->diag, options->ctx->memory, out};
  *out = (comparison){func_name(func), options->target,
                      options->threads ? options->threads : thread_pool_available_cpus()};
  out->rows = VEC_NEW(c.memory, __typeof__(out->rows), compared.count);
  c.results = ARENA_ARRAY(c.memory, host_tensor, func_type(func)->results.count);
  kiln_status status = compare(&c, compared);
  yardstick_destroy(&c.yardstick);
  host_tensors_destroy(&c.hard_arguments);
  for (size_t i = 0; i < READ_PROBES; i++) limit_probe_destroy(&c.reads[i]);
  limit_probe_destroy(&c.products);
  return status;
}

bool comparison_is_compute_bound(const comparison *c) {
  return c->operations / c->operation_rate > c->bytes / c->byte_rate;
}

double comparison_limit_seconds(const comparison *c) {
  return comparison_is_compute_bound(c) ? c->operations / c->operation_rate
                                        : c->bytes / c->byte_rate;
}

double comparison_giga_amount(const comparison *c) {
  return 1e-9 * (comparison_is_compute_bound(c) ? c->operations : c->bytes);
}

const char *comparison_rate_unit(const comparison *c) {
  return comparison_is_compute_bound(c) ? "GFLOP/s" : "GB/s";
}

const char *comparison_limit_name(const comparison *c) {
  if (c->target->kind == TARGET_CUDA) return "a plain copy";
  return comparison_is_compute_bound(c) ? "peak arithmetic" : "a plain read";
}

void comparison_print_machine(const comparison *c, strbuf *out) {
  if (c->target->kind == TARGET_CUDA)
    strbuf_puts(out, c->target->simulated ? "in the simulator" : "on the GPU");
  else
    strbuf_printf(out, "on %zu thread%s", c->threads, c->threads == 1 ? "" : "s");
}

const char *comparison_hard_data_name(const comparison *c) {
  return c->hard_data.kind == HARD_DATA_OFFSET ? "offset" : "cancelling";
}
