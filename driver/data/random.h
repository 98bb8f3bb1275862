// random.h: made-up arguments that a function is likely to accept.
// They depend on the seed and the unscheduled function alone, so they are the same on every machine
// and under every schedule.
#pragma once

#include "core/ir/op.h"

// On a function that stands for another: that one's `random_recipe`.
#define RANDOM_RECIPE "kiln.random"
// All that the arguments take from the function's body: for each, its least and greatest integer
// and then its extents. In scratch memory.
int_span random_recipe(ir_context *ctx, const ir_op *func);

// Uniform in [-1, 1). It moves the state on.
double random_fraction(uint64_t *state);

// Arguments whose elements are being written, by other threads if they are large.
typedef struct random_filling random_filling;

// Creates one tensor for each argument. The caller ends the filling and then destroys the tensors,
// also on failure. `threads` counts the caller, is 0 for one for each CPU, and changes no value.
kiln_status random_begin(ir_context *ctx, const ir_op *func, uint64_t seed, size_t threads,
                         host_tensor *arguments, random_filling **out);
// These two end a filling, and take NULL. The first helps with the elements that are left.
void random_finish(random_filling *f);
void random_cancel(random_filling *f);
