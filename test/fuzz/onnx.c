// onnx.c: the ONNX importer.
#include "test/fuzz/support/model.h"

void target_prepare(arena *memory) { model_prepare(memory, "onnx."); }

void target_run(fuzz_case *c) { model_check(c); }
