// calls.h: the instructions that launch a plan's dispatches.
// A dispatch that works on constants alone runs only once, and the program keeps its results.
#pragma once

#include "backends/host/lifetimes.h"
#include "backends/host/places.h"

typedef struct call_table call_table;

// It lives in the assembler's memory. `views` has found those of the plan's host, if there is one.
call_table *calls_create(assembler *a, const host_plan *plan, const lifetimes *views);
// NULL unless the op calls one of the plan's dispatches.
const host_dispatch *calls_callee(const call_table *t, const ir_op *op);
// Returns the places of the results. `site` is the call, or the function if it has no host.
places calls_launch(call_table *t, const host_dispatch *d, const ir_op *site, places arguments);
// Call where the host function has succeeded.
void calls_finish(call_table *t);
