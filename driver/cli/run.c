// run.c: `kiln run`, which calls the function once.
#include "driver/cli/call.h"

#include "driver/cli/counters.h"
#include "driver/data/literal.h"

// For results that nobody asked for; `--output=-` prints all.
enum { MAX_PRINTED_ELEMENTS = 1024 };

// The counters take the place of the results, unless a flag asks for those.
static kiln_status run_counting(session *s, call *c) {
  TRY(counters_report(s, c, &s->text));
  TRY(session_write(s));
  return call_is_compared(&s->flags) || s->flags.outputs.count ? call_and_judge(s, c) : KILN_OK;
}

static kiln_status run(session *s, call *c) {
  TRY(call_prepare_quickly(s, c));
  if (s->flags.counters) return run_counting(s, c);
  TRY(call_and_judge(s, c));
  if (call_is_compared(&s->flags)) {
    // Where results go to standard output, nothing else does.
    if (!s->flags.quiet && !s->flags.outputs.count) strbuf_puts(&s->text, "the results match\n");
  } else if (!s->flags.outputs.count) {
    for (size_t i = 0; i < c->results.count; i++) {
      literal_print(&c->results.at[i], MAX_PRINTED_ELEMENTS, &s->text);
      strbuf_putc(&s->text, '\n');
    }
  }
  return session_write(s);
}

kiln_status command_run(session *s) {
  call c = {0};
  kiln_status status = run(s, &c);
  call_destroy(&c);
  return status;
}
