// compile.h: what the targets that go through the pipeline share.
#pragma once

#include "driver/pipeline.h"
#include "test/fuzz/support/fuzz.h"

// The same on every machine, so that a finding repeats elsewhere.
const target_info *compile_target(fuzz_case *c, target_kind kind);
// Takes the model up to `last` on this thread, which verifies it after each step and phase. Runs no
// code.
void compile_check(fuzz_case *c, pipeline_options options, pipeline_phase last);
