// call.h: one function with its arguments, as `run` and `bench` call it.
#pragma once

#include "driver/cli/session.h"
#include "driver/data/random.h"
#include "driver/dispatch/samples.h"

// `{0}` may be destroyed.
typedef struct {
  ir_context *ctx;
  const ir_op *func;
  executable code;
  double compile_seconds; // From text to code, without reading the files.
  host_tensors arguments, expected, results;
  random_filling *filling; // Of the arguments, until they are ready.
} call;

// Opens the session, and checks every value and output path against the function.
kiln_status call_open(session *s, call *c);
// The same, and only then compiles the function.
kiln_status call_prepare(session *s, call *c);
// Likewise, but makes random arguments while it compiles, which disturbs `compile_seconds`.
kiln_status call_prepare_quickly(session *s, call *c);
// What `--check` asks for. A dispatch that fails it leaves a bundle.
check_options call_checking(session *s);
// Calls the function, writes the results where `--output` says, and makes every comparison that
// the flags or the function's `check` ops ask for.
kiln_status call_and_judge(session *s, call *c);
// Compiles an open call's function, and calls it to see what its dispatches get. No thread
// of it is left, so the caller may fork.
kiln_status call_sample(session *s, call *c, dispatch_samples *out);
void call_destroy(call *c);
