// runner.c: see runner.h.
#include "driver/check/runner.h"

#include "core/ir/verify.h"
#include "core/ops/func.h"

#include <stdlib.h>

static kiln_status apply_edit(dispatch_work *w, bool (*edit)(rewriter *rw, ir_op *func)) {
  arena_mark mark = arena_save(w->ctx->scratch);
  bool applies = edit(w->rw, w->func);
  arena_restore(w->ctx->scratch, mark);
  if (!applies) return KILN_REFUSED;
  if (ir_verify(w->ctx, w->module) == KILN_OK) return KILN_OK;
  return diag_bug(w->ctx->diag, NULL, "a reference for --check does not verify");
}

static kiln_status build(dispatch_runner *r, const runner_options *options) {
  dispatch_work *w = r->work;
  if (options->edit) TRY(apply_edit(w, options->edit));
  dispatch_work_advance(w, engine_phase(options->engine));
  TRY(r->outcome->status);
  r->code = (executable){w->ctx, w->func};
  if (options->engine == ENGINE_REF) return KILN_OK;
  r->launched = (host_dispatch){w->func, .ops = r->source->ops};
  host_plan plan = {NULL, {&r->launched, 1}, {&r->outcome->code, 1}};
  return cpu_program_load(w->ctx, r->recipe.script.target,
                          arena_copy(w->ctx->memory, &plan, 1, sizeof plan), options->threads,
                          &r->code.program);
}

dispatch_runner *runner_create(const dispatch_source *source, const runner_options *options) {
  dispatch_runner *r = memory_allocate(1, sizeof *r);
  *r = (dispatch_runner){source, {options->script}};
  r->outcome = dispatch_outcome_create(&r->recipe);
  r->work = dispatch_work_create(source, &r->recipe, r->outcome);
  r->status = build(r, options);
  return r;
}

void runner_destroy(dispatch_runner *r) {
  if (!r) return;
  executable_destroy(&r->code);
  dispatch_work_destroy(r->work);
  dispatch_outcome_destroy(r->outcome);
  free(r);
}

static kiln_status call(dispatch_runner *r, const host_tensor *arguments, host_tensors *out) {
  TRY(r->status);
  diag_truncate(&r->outcome->diag, 0);
  size_t count = func_type(r->work->func)->results.count;
  *out = host_tensors_create(count);
  TRY(executable_call(&r->code, arguments, out->at, NULL));
  for (size_t i = 0; i < count; i++) TRY(value_make_owned(&r->outcome->diag, &out->at[i]));
  return KILN_OK;
}

kiln_status runner_call(dispatch_runner *r, diag_engine *diag, bool required,
                        const host_tensor *arguments, host_tensors *out) {
  *out = (host_tensors){0};
  kiln_status status = call(r, arguments, out);
  if (status == KILN_OK) return KILN_OK;
  host_tensors_destroy(out);
  if (required || status == KILN_BUG) diag_copy_all(diag, &r->outcome->diag);
  return status;
}
