// routine.h: functions on f64 scalars, written as text and emitted once into the module that calls
// them. They stand in for the C library on a target that has none.
//
//   body       = { names "=" expression ";" } list
//   expression = C's, with `?: || && == != < <= > >= + - * /`, a prefix `-` and calls
//
// Every operation rounds by itself, as written. Only the chosen arm of `?:` runs, so a routine with
// one result may loop by calling itself last. A call may give several values. The primitives are
// listed in routine.c. Routines are kiln's own, so a faulty one is an assertion failure.
#pragma once

#include "backends/llvm/rows.h"

typedef struct {
  const char *name;
  const char *parameters; // With commas between them. NULL for a constant.
  const char *body;
  unsigned more_results; // Beyond the first.
} routine;

// Those of the C library's functions that ops need, under the same names, then `{NULL}`.
extern const routine math_routines[];

bool routine_exists(const char *name);
// Calls one of those, which has one result.
LLVMValueRef routine_call(emitter *e, const char *name, llvm_values arguments);
