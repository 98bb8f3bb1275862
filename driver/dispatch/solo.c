// solo.c: see solo.h.
#include "driver/dispatch/solo.h"

#include "backends/runtime/cuda_device.h"
#include "core/ops/func.h"

#include <stdlib.h>

enum { MAX_SAMPLES = 1024 };

kiln_status solo_load(diag_engine *diag, const dispatch_source *source, const kernel *code,
                      const target_info *target, size_t threads, const host_tensor *arguments,
                      solo *out) {
  *out = (solo){ir_context_create(diag), .arguments = arguments};
  arena *memory = out->ctx->memory;
  out->results = ARENA_ARRAY(memory, host_tensor, func_type(source->func)->results.count);
  host_plan *plan = ARENA_NEW(memory, host_plan);
  VEC_PUSH(memory, plan->dispatches, (host_dispatch){source->func, 0, source->ops});
  VEC_PUSH(memory, plan->kernels, *code);
  return cpu_program_load(out->ctx, target, plan, threads, &out->program);
}

kiln_status solo_call(solo *s, double *seconds) {
  double start = clock_seconds();
  kiln_status status = cpu_program_call(s->program, s->arguments, s->results, NULL);
  *seconds = clock_seconds() - start;
  const cuda_device *device = cpu_program_device(s->program);
  if (device && cuda_device_usage(device).seconds > 0) *seconds = cuda_device_usage(device).seconds;
  return status;
}

static int compare_numbers(const void *a, const void *b) {
  double x = *(const double *)a, y = *(const double *)b;
  return (x > y) - (x < y);
}

// Calls that are too short to fill the time are averaged in batches, which also hides the clock.
kiln_status solo_time(solo *s, double duration, double *seconds) {
  double samples[MAX_SAMPLES], end = clock_seconds() + duration;
  size_t count = 0;
  do {
    double total = 0, calls = 0, one;
    do {
      TRY(solo_call(s, &one));
      total += one;
      calls++;
    } while (total < duration / MAX_SAMPLES);
    samples[count++] = total / calls;
  } while (count < MAX_SAMPLES && clock_seconds() < end);
  qsort(samples, count, sizeof *samples, compare_numbers);
  *seconds = samples[(count - 1) / 4];
  return KILN_OK;
}

double median_of(double *numbers, size_t count) {
  qsort(numbers, count, sizeof *numbers, compare_numbers);
  return (numbers[(count - 1) / 2] + numbers[count / 2]) / 2;
}
