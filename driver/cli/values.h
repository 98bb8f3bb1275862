// values.h: a call's arguments and results, as the flags give, judge and keep them.
// Nothing here compiles or runs, so `kiln-run` shares it.
#pragma once

#include "driver/cli/call.h"

// Checks every value and output path against the call's function. Random arguments are ready once
// the caller has finished `filling`.
kiln_status values_bind(session *s, call *c);
// For timing.
kiln_status values_own_arguments(session *s, call *c);
// Compares the results with the expected ones, and writes them where `--output` says.
kiln_status values_judge(session *s, call *c);
// Appends what a run prints.
void values_show(session *s, const call *c);
void values_drop_results(call *c);
void values_destroy(call *c);
