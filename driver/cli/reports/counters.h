// counters.h: `kiln run --counters`, which reports the memory traffic of each simulated kernel.
#pragma once

#include "driver/cli/call.h"

// Makes a call of its own, and appends the table or its JSON to `out`.
kiln_status counters_report(session *s, call *c, strbuf *out);
