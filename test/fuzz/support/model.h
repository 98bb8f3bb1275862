// model.h: what the targets that take MLIR text share.
#pragma once

#include "core/import/source/source.h"
#include "test/fuzz/support/fuzz.h"

// Parses and imports the input. What is accepted must verify and read back, before and after, and
// importing it again must change nothing.
void model_check(fuzz_case *c);

// Adds the tests' models that are for the front end of ops with this prefix, or for none if it is
// NULL, in both forms; and the names of its ops and attributes.
void model_prepare(arena *memory, const char *prefix);
// Adds the names of the ops that scripts see.
void model_add_op_names(void);
