// blame.h: ties a command's failure to its dispatch, and leaves the bundle that repeats it.
// A session with a `loss` is an *inquest*: the command has died once, and is run again, without
// output, up to that point. There each dispatch gets a process of its own, which may die.
// Then the command goes on as after any failure.
#pragma once

#include "driver/cli/session.h"

// Adds what is needed to the observer of the session's program.
void blame_observe(session *s, pipeline_observer *observer);
// How a dispatch has failed to compile.
replay_failure blame_failure_of(const session *s, const dispatch *d);
// As `cpu_emit` or `cuda_emit`, into the session's text, for a module of the program's dispatches.
kiln_status blame_emit(session *s, const ir_op *module, cpu_emit_format format);
// As `check_call`, for one of the program's functions.
kiln_status blame_call(session *s, const ir_op *func, const executable *code,
                       const check_options *checking, const host_tensor *arguments,
                       host_tensor *results, const check_hook *checks);
// Reports the loss, for which no dispatch is to blame.
kiln_status blame_nothing(session *s);
