// bench.c: `kiln bench`, which times whole calls.
// The first call is judged as `kiln run` would, so a wrong program reports no speed.
#include "driver/cli/commands/table.h"

#include "backends/runtime/cuda_device.h"
#include "driver/cli/reports/profile.h"
#include "driver/cli/reports/stopwatch.h"
#include "driver/cli/values.h"

static const cuda_device *device_of(const call *c) {
  return c->code.program ? cpu_program_device(c->code.program) : NULL;
}

static kiln_status call_once(call *c, double *device_seconds) {
  TRY(executable_call(&c->code, c->arguments.at, c->results.at, NULL));
  *device_seconds = c->code.library ? loaded_device_seconds(c->code.library)
                    : device_of(c)  ? cuda_device_usage(device_of(c)).seconds
                                    : 0;
  return KILN_OK;
}

// What the calls' results and temporaries have reached, on all threads, or all that a GPU holds.
// Negative if unknown.
static double workspace_bytes(const call *c) {
  if (device_of(c)) return (double)cuda_device_usage(device_of(c)).bytes;
  return c->code.program ? (double)cpu_program_usage(c->code.program).touched_bytes : -1;
}

static void report(session *s, const call *c, const call_times *times, const profile *each) {
  if (s->flags.json) {
    json_t *all = stopwatch_json(s, c, times, workspace_bytes(c));
    if (s->flags.profile) json_object_set_new(all, "dispatches", profile_json(each));
    report_append_json(all, &s->text);
  } else {
    stopwatch_print(s, c, times, workspace_bytes(c));
    if (s->flags.profile) profile_print(each, &s->text);
  }
}

static kiln_status bench(session *s, call *c) {
  TRY(call_prepare(s, c));
  TRY(values_own_arguments(s, c));
  double began = clock_seconds();
  TRY(call_and_judge(s, c));
  call_times times;
  TRY(stopwatch_run(s, c, call_once, began, &times));
  profile each = {0};
  if (s->flags.profile) TRY(profile_measure(s, c, &each));
  report(s, c, &times, &each);
  return session_write(s);
}

kiln_status command_bench(session *s) {
  call c = {0};
  kiln_status status = bench(s, &c);
  call_destroy(&c);
  return status;
}
