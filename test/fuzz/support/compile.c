// compile.c: see compile.h.
#include "test/fuzz/support/compile.h"

#include "backends/cuda/cuda.h"

const target_info *compile_target(fuzz_case *c, target_kind kind) {
  target_info *target = ARENA_NEW(&c->memory, target_info);
  kiln_status status = kind == TARGET_CUDA ? cuda_describe(&c->diag, NULL, target)
                                           : cpu_describe(&c->diag, &c->memory, "x86-64", target);
  if (status != KILN_OK) fuzz_fail(c, "the target is unknown");
  return target;
}

void compile_check(fuzz_case *c, pipeline_options options, pipeline_phase last) {
  options.jobs = 1;
  pipeline *p;
  kiln_status status = pipeline_create(&c->diag, &options, &p);
  if (status == KILN_OK) status = pipeline_advance(p, last);
  fuzz_accepted(c, status);
  pipeline_destroy(p);
}
