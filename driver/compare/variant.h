// variant.h: the ways to schedule one program that are compared: scripts, and values of their
// parameters. Each is compiled by a pipeline of its own.
#pragma once

#include "driver/executable.h"

// A parameter with the values to try; none stands for the choices that the script offers.
typedef struct {
  const char *name;
  VEC(const char *) values;
  bool is_optional; // If the script does not ask for it, there are no variants, and a note.
} sweep;
typedef VEC(sweep) sweeps;

typedef struct {
  const char *name;
  pipeline_options options; // Its script and parameters. It must stay where it is once compiled.

  diag_engine diag;
  pipeline *program;
  executable code;
  const char *refusal;  // Why there is no code, or NULL.
  const char *strategy; // As the script names that of its first dispatch that has one, or NULL.
} variant;
typedef VEC(variant *) variants;

enum { MAX_VARIANTS = 256 };

// The lists and texts that these two make are in `memory`.
variant *variant_create(arena *memory, const char *name, const pipeline_options *options);
// Appends a copy of `base` for each combination of values, the last sweep varying fastest.
// `function` is as for `pipeline_choose`.
kiln_status variant_sweep(diag_engine *diag, arena *memory, const variant *base,
                          const char *function, sweeps swept, variants *out);

// A refusal is no failure. The messages of any other go to `diag`, and point into the variant.
kiln_status variant_compile(diag_engine *diag, variant *v, const char *function, size_t threads);
// Whether its script has asked for the parameter.
bool variant_asks_for(const variant *v, const char *name);
// Passes on the messages of a variant that has failed, and returns `status`.
kiln_status variant_fail(diag_engine *diag, variant *v, kiln_status status);
void variant_destroy(variant *v);
