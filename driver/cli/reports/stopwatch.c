// stopwatch.c: see stopwatch.h.
#include "driver/cli/reports/stopwatch.h"

#include "backends/runtime/cuda_device.h"
#include "core/ops/func.h"
#include "driver/cli/values.h"

#include <stdlib.h>

enum { MAX_SAMPLES = 1 << 16 };
static const double WARM_UP_SHARE = 0.2; // Of `--min-time`.

static void record(samples *s, double seconds) {
  s->total += seconds;
  if (s->calls++ % s->stride) return;
  s->seconds[s->count++] = seconds;
  if (s->count < MAX_SAMPLES) return;
  s->count /= 2;
  s->stride *= 2;
  for (size_t i = 0; i < s->count; i++) s->seconds[i] = s->seconds[2 * i];
}

static int compare_seconds(const void *a, const void *b) {
  double x = *(const double *)a, y = *(const double *)b;
  return (x > y) - (x < y);
}

static kiln_status time_call(call *c, timed_call *once, double *seconds, double *device_seconds) {
  values_drop_results(c);
  double start = clock_seconds();
  kiln_status status = once(c, device_seconds);
  *seconds = clock_seconds() - start;
  return status;
}

kiln_status stopwatch_run(session *s, call *c, timed_call *once, double began, call_times *out) {
  double seconds, device_seconds;
  while (clock_seconds() < began + WARM_UP_SHARE * s->flags.min_time)
    TRY(time_call(c, once, &seconds, &device_seconds));
  out->wall = (samples){ARENA_ARRAY(&s->files.memory, double, MAX_SAMPLES), .stride = 1};
  out->device = (samples){ARENA_ARRAY(&s->files.memory, double, MAX_SAMPLES), .stride = 1};
  double end = clock_seconds() + s->flags.min_time;
  do {
    TRY(time_call(c, once, &seconds, &device_seconds));
    record(&out->wall, seconds);
    record(&out->device, device_seconds);
  } while (clock_seconds() < end);
  qsort(out->wall.seconds, out->wall.count, sizeof seconds, compare_seconds);
  qsort(out->device.seconds, out->device.count, sizeof seconds, compare_seconds);
  return KILN_OK;
}

// Reports

static double quantile_ms(const samples *s, double share) {
  double place = share * (double)(s->count - 1);
  size_t below = (size_t)place, above = below + (below + 1 < s->count);
  double low = s->seconds[below], high = s->seconds[above];
  return 1e3 * (low + (high - low) * (place - (double)below));
}

// A library says only which processor it is for.
static engine_kind engine_of(const session *s) {
  return s->library.name && cuda_is_arch(s->library.cpu) ? ENGINE_CUDA
                                                         : (engine_kind)s->flags.engine;
}

json_t *stopwatch_json(const session *s, const call *c, const call_times *t,
                       double workspace_bytes) {
  const samples *times = &t->wall;
  json_t *threads = s->flags.threads ? json_integer(s->flags.threads) : NULL;
  // clang-format off
  json_t *report = json_pack("{s:o, s:s, s:s, s:o?, s:I, s:f, s:f, s:f, s:f, s:f, s:f}",
      "function", json_of_text(func_name(c->func)),
      "target", flags_engine_name(engine_of(s)),
      "cpu", s->target.cpu,
      "threads", threads,
      "calls", (json_int_t)times->calls,
      "median_ms", quantile_ms(times, 0.5),
      "min_ms", quantile_ms(times, 0),
      "p10_ms", quantile_ms(times, 0.1),
      "p90_ms", quantile_ms(times, 0.9),
      "mean_ms", 1e3 * times->total / (double)times->calls,
      "compile_ms", 1e3 * c->compile_seconds);
  // clang-format on
  json_object_set_new(report, "workspace_bytes",
                      workspace_bytes < 0 ? json_null()
                                          : json_integer((json_int_t)workspace_bytes));
  if (engine_is_gpu(engine_of(s)))
    json_object_set_new(report, "device_ms", json_real(quantile_ms(&t->device, 0.5)));
  return report;
}

void stopwatch_print(session *s, const call *c, const call_times *t, double workspace_bytes) {
  const samples *times = &t->wall;
  strbuf_printf(&s->text, "@%s: median %.4g ms (80%% within %.4g to %.4g) of %zu call%s",
                func_name(c->func), quantile_ms(times, 0.5), quantile_ms(times, 0.1),
                quantile_ms(times, 0.9), times->calls, times->calls == 1 ? "" : "s");
  if (engine_is_gpu(engine_of(s)))
    strbuf_printf(&s->text, ", %.4g ms of it in %s kernels", quantile_ms(&t->device, 0.5),
                  s->target.simulated ? "simulating" : "the GPU's");
  strbuf_printf(&s->text, "; %s in %.1f ms", s->library.name ? "loaded" : "compiled",
                1e3 * c->compile_seconds);
  if (workspace_bytes >= 0) strbuf_printf(&s->text, "; workspace %.3f MB", 1e-6 * workspace_bytes);
  strbuf_putc(&s->text, '\n');
}
