// mlir.c: the parser, the verifier, the printer, and the import of linalg and IREE's dialects.
#include "test/fuzz/support/model.h"

void target_prepare(arena *memory) { model_prepare(memory, NULL); }

void target_run(fuzz_case *c) { model_check(c); }
