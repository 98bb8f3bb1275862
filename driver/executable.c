// executable.c: see executable.h.
#include "driver/executable.h"

#include "core/ops/func.h"

pipeline_phase engine_phase(engine_kind engine) {
  return engine == ENGINE_REF ? PHASE_SCHEDULED : PHASE_CODE;
}

kiln_status executable_create(pipeline *p, const ir_op *func, engine_kind engine, size_t threads,
                              executable *out) {
  assert(p->phase == engine_phase(engine));
  *out = (executable){.ctx = p->ctx, .func = func};
  if (engine != ENGINE_REF) {
    host_plan plan = pipeline_plan(p, func);
    return cpu_program_load(p->ctx, p->options.target,
                            arena_copy(p->ctx->memory, &plan, 1, sizeof plan), threads,
                            &out->program);
  }
  ir_op *module;
  TRY(pipeline_module(p, ASSEMBLE_INLINED, func, &module));
  out->func = module_lookup(module, func_name(func));
  return KILN_OK;
}

void executable_destroy(executable *e) {
  if (e->program) cpu_program_destroy(e->program);
  loaded_destroy(e->library);
  *e = (executable){0};
}

kiln_status executable_call(const executable *e, const host_tensor *arguments, host_tensor *results,
                            const check_hook *checks) {
  kiln_status status = e->program   ? cpu_program_call(e->program, arguments, results, checks)
                       : e->library ? loaded_call(e->library, e->func, arguments, results)
                                    : eval_call(e->ctx, e->func, arguments, results, checks);
  // So that the caller may destroy the results either way.
  for (size_t i = 0; status != KILN_OK && i < func_type(e->func)->results.count; i++)
    results[i] = (host_tensor){0};
  return status;
}
