// pipeline.c: see pipeline.h. The early phases work on the module; the batch does the rest.
#include "driver/pipeline.h"

#include "core/import/import.h"
#include "core/ir/verify.h"
#include "core/ops/func.h"
#include "core/support/suggest.h"
#include "core/text/text.h"
#include "driver/choose.h"
#include "driver/dispatch/buffer_uses.h"
#include "driver/library.h"
#include "driver/tune/apply.h"
#include "transform/stages.h"

#include <stdlib.h>

const registry_table pipeline_entries[] = {matcher_entries, transform_entries, NULL};

static kiln_status find_in_library(diag_engine *diag, const char *name, const source_file **out) {
  for (const script_module *module = script_library; module->name; module++) {
    *out = &module->source;
    if (str_equal(module->name, name)) return KILN_OK;
  }
  return diag_bug(diag, NULL, "this kiln was built without the module %s", name);
}

kiln_status pipeline_default_script(diag_engine *diag, const source_file **out) {
  return find_in_library(diag, "kiln.default", out);
}

static kiln_status parse(pipeline *p) {
  TRY(text_parse(p->ctx, p->options.model, &p->module));
  for (ir_op *op = p->module; p->options.is_excerpt && op; op = ir_walk_next(op, p->module))
    if (op->loc && op->loc->origin) op->loc = op->loc->origin;
  IR_FOR_OPS (op, ir_body(p->module))
    if (ir_is(op, IR_FUNC_FUNC) && ir_op_attr(op, FUNC_DISPATCH) && p->printed_at < PHASE_BUFFERS)
      p->printed_at = has_memrefs(op) ? PHASE_BUFFERS : PHASE_SCHEDULED;
  return KILN_OK;
}

static kiln_status import(pipeline *p) {
  TRY(import_module(p->rw, p->module));
  IR_FOR_OPS (op, ir_body(p->module))
    if (ir_is(op, IR_FUNC_FUNC) && func_is_public(op)) VEC_PUSH(p->ctx->memory, p->functions, op);
  return KILN_OK;
}

// Partitioning

static script_options script_of(pipeline *p) {
  const pipeline_options *options = &p->options;
  return (script_options){.source = options->script,
                          .is_inline = options->script_is_inline,
                          .folder = options->script_folder,
                          .library = script_library,
                          .entries = pipeline_entries,
                          .target = options->target,
                          .params = options->params,
                          .param_count = options->param_count,
                          .print = options->observer.script_print,
                          .after_step = options->observer.after_step,
                          .user = options->observer.user,
                          .report = &p->report,
                          .viewer = options->observer.viewer,
                          .lists_params = options->lists_params || options->param_count};
}

static kiln_status partition_function(pipeline *p, const script_options *graph, ir_op *func) {
  const pipeline_observer *observer = &p->options.observer;
  script_log log = {0};
  kiln_status status = script_run(p->rw, graph, func, observer->after_script ? &log : NULL);
  if (observer->after_script) observer->after_script(observer->user, func, &log);
  TRY(status);
  return entry_run(&partition_stage, p->rw, p->options.target, func);
}

// It is one already if it comes from a bundle. Buffers fix the order of what uses them.
static bool is_one_dispatch(const ir_op *func) {
  return ir_op_attr(func, FUNC_DISPATCH) || has_memrefs(func);
}

// A table takes from the library whichever of `graph` and `dispatch` it lacks.
static kiln_status partition(pipeline *p, bool *partitioned) {
  script_options *script = &p->batch.recipe.script, graph = *script;
  const source_file *library;
  TRY(pipeline_default_script(p->ctx->diag, &library));
  script_hooks hooks = {.has_dispatch = script->source == library};
  if (script->source && script->source != library && p->functions.count)
    hooks = script_probe(p->rw, script, p->functions.at[0]);
  if (!hooks.has_graph && !hooks.has_dispatch) return KILN_OK;
  // It is the default's `graph`, and loads sooner without the strategies.
  if (!hooks.has_graph) TRY(find_in_library(p->ctx->diag, "kiln.graph", &graph.source));
  if (!hooks.has_dispatch) script->source = library;
  graph.graph = true;
  if (p->options.observer.monitor) graph.monitor = &p->options.observer.monitor->script;
  for (size_t i = 0; i < p->functions.count; i++) {
    partitioned[i] = !is_one_dispatch(p->functions.at[i]);
    if (partitioned[i]) TRY(partition_function(p, &graph, p->functions.at[i]));
  }
  return KILN_OK;
}

static void list_dispatches(pipeline *p, ir_op *func, bool partitioned, const byte_map *symbols) {
  batch *b = &p->batch;
  size_t first = b->dispatches.count;
  if (!partitioned) batch_add(b, func, func, symbols);
  for (ir_op *op = func; partitioned && op; op = ir_walk_next(op, func)) {
    const char *name = ir_is(op, IR_FUNC_CALL) ? ir_op_text(op, "callee") : NULL;
    if (name) batch_add(b, byte_map_get(symbols, name, strlen(name)), func, symbols);
  }
  dispatch_list part = SPAN_PART(b->dispatches, first, b->dispatches.count - first);
  ptr_map_put(&b->memory, &p->parts, func, arena_copy(&b->memory, &part, 1, sizeof part));
}

static kiln_status make_dispatches(pipeline *p) {
  const pipeline_observer *observer = &p->options.observer;
  if (p->options.use_cache && !p->options.stops && !p->options.faults.count)
    TRY(cache_open(p->ctx->diag, p->ctx->memory, &p->cache));
  p->batch = (batch){.recipe = {script_of(p), p->ctx->diag->wants_remarks, observer->after_script},
                     .cache = p->cache.folder ? &p->cache : NULL,
                     .jobs = p->options.jobs,
                     .progress = observer->progress,
                     .hooks = observer->dispatches,
                     .user = observer->user};
  bool *partitioned = ARENA_ARRAY(p->ctx->memory, bool, p->functions.count);
  TRY(partition(p, partitioned));
  dispatch_recipe *recipe = &p->batch.recipe;
  recipe->script.stops = p->options.stops;
  recipe->script.last_step = p->options.last_step;
  recipe->monitor = observer->monitor;
  recipe->faults = p->options.faults;
  byte_map symbols = {0};
  IR_FOR_OPS (op, ir_body(p->module)) {
    const char *name = ir_op_text(op, "sym_name");
    *byte_map_slot(p->ctx->scratch, &symbols, name, strlen(name)) = op;
  }
  for (size_t i = 0; i < p->functions.count; i++)
    list_dispatches(p, p->functions.at[i], partitioned[i], &symbols);
  if (p->options.tuning && p->options.script) tuning_apply(p->options.tuning, p->ctx, &p->batch);
  return KILN_OK;
}

// Phases

static kiln_status end_phase(pipeline *p, pipeline_phase phase, double seconds) {
  const pipeline_observer *observer = &p->options.observer;
  p->phase = phase;
  p->phase_seconds[phase] = seconds;
  return observer->after_phase ? observer->after_phase(observer->user, p) : KILN_OK;
}

static kiln_status run_phase(pipeline *p, pipeline_phase phase) {
  static kiln_status (*const phases[])(pipeline *p) = {
      [PHASE_PARSED] = parse, [PHASE_LINALG] = import, [PHASE_DISPATCHES] = make_dispatches};
  double start = clock_seconds();
  arena_mark mark = arena_save(p->ctx->scratch);
  kiln_status status = phases[phase](p);
  // The parser has verified what it read, and what it finds is the user's fault.
  if (status == KILN_OK && phase != PHASE_PARSED && ir_verify(p->ctx, p->module) != KILN_OK)
    status =
        diag_bug(p->ctx->diag, NULL, "the phase '%s' left invalid IR", pipeline_phase_name(phase));
  arena_restore(p->ctx->scratch, mark);
  TRY(status);
  double seconds = clock_seconds() - start;
  p->seconds += seconds;
  return end_phase(p, phase, seconds);
}

static void offer_asks(suggestion *nearest, script_asks asks) {
  for (size_t i = 0; i < asks.count; i++) suggestion_offer(nearest, asks.at[i].name);
}

static kiln_status refuse_param(const pipeline *p, const char *name) {
  suggestion nearest = {.wanted = name};
  offer_asks(&nearest, p->report.asks);
  for (size_t i = 0; i < p->batch.dispatches.count; i++) {
    const dispatch_outcome *outcome = p->batch.dispatches.at[i]->outcome;
    if (outcome) offer_asks(&nearest, outcome->report.asks);
  }
  const char *hint =
      nearest.best ? arena_format(p->ctx->memory, "; did you mean '%s'?", nearest.best) : "";
  return diag_invalid(p->ctx->diag, NULL,
                      "--param sets '%s', but no script asked for it with kiln.param%s", name,
                      hint);
}

static kiln_status check_params(const pipeline *p) {
  for (size_t i = 0; i < p->options.param_count; i++)
    if (!p->options.params[i].used) return refuse_param(p, p->options.params[i].name);
  return KILN_OK;
}

static double seconds_in(const batch *b, pipeline_phase phase) {
  double seconds = 0;
  for (size_t i = 0; i < b->dispatches.count; i++)
    if (b->dispatches.at[i]->outcome) seconds += b->dispatches.at[i]->outcome->seconds[phase];
  return seconds;
}

static kiln_status run_batch(pipeline *p, pipeline_phase last) {
  double start = clock_seconds();
  const pipeline_observer *observer = &p->options.observer;
  if (observer->before_batch) TRY(observer->before_batch(observer->user, last));
  TRY(batch_advance(&p->batch, p->ctx->diag, last));
  if (observer->after_batch) TRY(observer->after_batch(observer->user, last));
  TRY(check_params(p));
  p->seconds += clock_seconds() - start;
  while (p->phase < last) TRY(end_phase(p, p->phase + 1, seconds_in(&p->batch, p->phase + 1)));
  return KILN_OK;
}

kiln_status pipeline_advance(pipeline *p, pipeline_phase last) {
  while (p->phase < last)
    TRY(p->phase < PHASE_DISPATCHES
            ? run_phase(p, p->phase + 1)
            : run_batch(p, p->options.observer.reads_ir ? p->phase + 1 : last));
  return KILN_OK;
}

kiln_status pipeline_compile(pipeline *p) { return pipeline_advance(p, PHASE_CODE); }

kiln_status pipeline_module(pipeline *p, assemble_form form, const ir_op *only, ir_op **out) {
  assert(p->phase < PHASE_CODE);
  *out = p->module;
  if (p->phase <= PHASE_DISPATCHES) return KILN_OK;
  return dispatch_assemble(p->rw, &p->batch, p->module, p->phase, form, only, out);
}

dispatch_list pipeline_dispatches(const pipeline *p, const ir_op *func) {
  return *(const dispatch_list *)ptr_map_get(&p->parts, func);
}

host_plan pipeline_plan(const pipeline *p, const ir_op *func) {
  assert(p->phase == PHASE_CODE);
  dispatch_list part = pipeline_dispatches(p, func);
  host_plan plan = {func, VEC_NEW(p->ctx->memory, host_dispatches, part.count), p->batch.kernels};
  for (size_t i = 0; i < part.count; i++) {
    const dispatch *d = part.at[i];
    plan.dispatches.at[i] = (host_dispatch){d->source.func, d->leader->kernel, d->source.ops};
    if (d->source.func == func) plan.host = NULL;
  }
  return plan;
}

kiln_status pipeline_create(diag_engine *diag, const pipeline_options *options, pipeline **out) {
  pipeline *p = memory_allocate(1, sizeof *p);
  p->options = *options;
  p->ctx = ir_context_create(diag);
  p->rw = rewriter_create(p->ctx);
  *out = p;
  TRY(run_phase(p, PHASE_PARSED));
  return run_phase(p, PHASE_LINALG);
}

void pipeline_destroy(pipeline *p) {
  if (!p) return;
  batch_destroy(&p->batch);
  rewriter_destroy(p->rw);
  ir_context_destroy(p->ctx);
  free(p);
}

void pipeline_keep(pipeline *p, ir_ops functions) {
  arena memory = {0};
  ptr_map kept = {0};
  for (size_t i = 0; i < functions.count; i++) ptr_map_put(&memory, &kept, functions.at[i], p);
  for (size_t i = 0; i < p->functions.count; i++)
    if (!ptr_map_get(&kept, p->functions.at[i])) rewriter_erase_op(p->rw, p->functions.at[i]);
  p->functions = VEC_COPY(p->ctx->memory, functions);
  arena_destroy(&memory);
}

kiln_status pipeline_choose(pipeline *p, const char *name) {
  ir_op *func;
  TRY(choose_function(p->ctx, p->options.model->name, p->functions, name, &func));
  pipeline_keep(p, (ir_ops){&func, 1});
  return KILN_OK;
}
