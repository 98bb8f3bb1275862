// fiber.h: functions that run on stacks of their own, and take turns with whoever resumes them.
// A switch saves the registers that a call must keep, and makes no system call. The sanitizers are
// told of each.
#pragma once

#include <stddef.h>

typedef struct fiber fiber;

// `work` starts at the first `fiber_resume`, and must not return. NULL without memory.
fiber *fiber_create(size_t stack_bytes, void (*work)(void *user), void *user);
// Wherever it has stopped.
void fiber_destroy(fiber *f);
// Returns when the fiber yields.
void fiber_resume(fiber *f);
void fiber_yield(fiber *self);
