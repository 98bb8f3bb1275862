// run.c: `kiln run`, which calls the function once.
#include "driver/cli/commands/table.h"

#include "driver/cli/call.h"
#include "driver/cli/reports/counters.h"
#include "driver/cli/values.h"

// The counters take the place of the results, unless a flag asks for those.
static kiln_status run_counting(session *s, call *c) {
  TRY(counters_report(s, c, &s->text));
  TRY(session_write(s));
  const settings *flags = &s->flags;
  bool needs_results = flags->outputs.count || flags->expected_outputs.count ||
                       flags_check_mode(flags) != CHECK_NOTHING;
  return needs_results ? call_and_judge(s, c) : KILN_OK;
}

static kiln_status run(session *s, call *c) {
  TRY(call_prepare_quickly(s, c));
  if (s->flags.counters) return run_counting(s, c);
  TRY(call_and_judge(s, c));
  values_show(s, c);
  return session_write(s);
}

kiln_status command_run(session *s) {
  call c = {0};
  kiln_status status = run(s, &c);
  call_destroy(&c);
  return status;
}
