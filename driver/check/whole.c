// whole.c: see whole.h. Partitioning has changed the function, so the model is read again.
#include "driver/check/whole.h"

#include "core/ops/func.h"

// LLVM's time grows faster than a function's length, so a longer one is first compared with its own
// ops, partitioned without a `graph`.
enum { LONG_FUNCTION_OPS = 2000 };

static kiln_status compile_kernel(diag_engine *diag, const dispatch *d,
                                  const script_options *script, unscheduled_host *host,
                                  kernel_list *kernels) {
  dispatch_runner *r = runner_create(&d->source, &(runner_options){ENGINE_CPU, 1, *script});
  VEC_PUSH(&host->memory, host->kernels, r);
  if (r->status != KILN_OK) return runner_call(r, diag, true, NULL, &(host_tensors){0});
  VEC_PUSH(&host->memory, *kernels, r->outcome->code);
  return KILN_OK;
}

kiln_status unscheduled_host_create(pipeline *p, const ir_op *func, const judge_options *options,
                                    double operations, unscheduled_host *out) {
  *out = (unscheduled_host){.code = {p->ctx, func}};
  const target_info *target;
  TRY(reference_target(p->ctx->diag, &out->memory, options->engine, options->target, &target));
  script_options script = reference_script(target);
  if (!reference_needs_script(operations)) script.source = NULL;
  dispatch_list dispatches = pipeline_dispatches(p, func);
  host_plan *plan = ARENA_NEW(&out->memory, host_plan);
  plan->host = func;
  byte_map positions = {0};
  for (size_t i = 0; i < dispatches.count; i++) {
    const dispatch *d = dispatches.at[i];
    void **position =
        byte_map_slot(&out->memory, &positions, &d->source.fingerprint, sizeof(digest));
    if (!*position) {
      *position = arena_copy(&out->memory, &plan->kernels.count, 1, sizeof(size_t));
      TRY(compile_kernel(p->ctx->diag, d, &script, out, &plan->kernels));
    }
    VEC_PUSH(&out->memory, plan->dispatches,
             (host_dispatch){d->source.func, *(size_t *)*position, d->source.ops});
  }
  return cpu_program_load(p->ctx, target, plan, options->threads, &out->code.program);
}

void unscheduled_host_destroy(unscheduled_host *host) {
  executable_destroy(&host->code);
  for (size_t i = 0; i < host->kernels.count; i++) runner_destroy(host->kernels.at[i]);
  arena_destroy(&host->memory);
}

// A second reading of the model. Its warnings have been given, and its remarks mislead.
typedef struct {
  diag_engine diag;
  arena memory;
  pipeline *program;
} rereading;

static kiln_status reread(const pipeline *p, const ir_op *func, const judge_options *options,
                          bool partitions, rereading *out) {
  pipeline_options own = {.model = p->options.model,
                          .is_excerpt = p->options.is_excerpt,
                          .jobs = p->options.jobs,
                          .use_cache = p->options.use_cache};
  TRY(reference_target(&out->diag, &out->memory, options->engine, options->target, &own.target));
  if (partitions) own.script = reference_script(own.target).source;
  TRY(pipeline_create(&out->diag, &own, &out->program));
  TRY(pipeline_choose(out->program, func_name(func)));
  return pipeline_advance(out->program, partitions ? PHASE_CODE : PHASE_DISPATCHES);
}

static void rereading_destroy(rereading *r) {
  pipeline_destroy(r->program);
  arena_destroy(&r->memory);
  diag_destroy(&r->diag);
}

static bool equals_without_graph(const pipeline *p, const ir_op *func, const judge_options *options,
                                 const whole_call *call) {
  rereading r = {0};
  executable code = {0};
  strbuf why = {0};
  size_t count = func_type(func)->results.count;
  host_tensor *results = ARENA_ARRAY(&r.memory, host_tensor, count);
  bool equal = reread(p, func, options, true, &r) == KILN_OK &&
               executable_create(r.program, r.program->functions.at[0], ENGINE_CPU,
                                 options->threads, &code) == KILN_OK &&
               executable_call(&code, call->arguments, results, NULL) == KILN_OK;
  for (size_t i = 0; i < count; i++) {
    equal = equal && tensors_agree(&call->partitioned[i], &results[i], (tolerances){0}, &why);
    tensor_destroy(&results[i]);
  }
  strbuf_destroy(&why);
  executable_destroy(&code);
  rereading_destroy(&r);
  return equal;
}

// The `graph` that the pipeline ran, as a script for the whole function.
static script_options graph_script(const pipeline *p, const pipeline *written) {
  static const char text[] = "return require \"kiln.graph\"\n";
  static const source_file library = {"<graph>", text, sizeof text - 1};
  script_options script = p->batch.recipe.script;
  script.source = p->options.script;
  script.after_step = NULL;
  script.viewer = NULL;
  script.report = NULL;
  if (!script_probe(written->rw, &script, written->functions.at[0]).has_graph)
    script.source = &library;
  script.graph = true;
  return script;
}

static kiln_status judge_graph(dispatch_judge *j, const script_options *script,
                               const whole_call *call, strbuf *why, bisection *culprit) {
  reference_set_arguments(j->references, call->arguments);
  schedule_prefix *graph = prefix_create(j->source, script, PREFIX_ALL_STEPS);
  kiln_status status = judge_results(j, graph, call->partitioned, why);
  if (status == KILN_MISMATCH) {
    kiln_status search = bisect_schedule(j, graph, call->arguments, judge_results, culprit);
    if (search != KILN_OK) status = search;
  }
  prefix_destroy(graph);
  if (status != KILN_OK || !call->scheduled) return status;
  return judge_results(j, NULL, call->scheduled, why);
}

static size_t count_ops(const pipeline *p, const ir_op *func) {
  dispatch_list dispatches = pipeline_dispatches(p, func);
  size_t count = 0;
  for (size_t i = 0; i < dispatches.count; i++) count += dispatches.at[i]->source.ops.count;
  return count;
}

// The unscheduled host is compiled for this machine, whatever the program's engine.
static kiln_status create_judge(const pipeline *p, const ir_op *func, const judge_options *options,
                                rereading *r, dispatch_judge *out) {
  diag_engine *diag = p->ctx->diag;
  if (reread(p, func, options, false, r) != KILN_OK)
    return diag_bug(diag, func->loc, "the model could not be read a second time");
  target_info *target = arena_copy(&r->memory, r->program->options.target, 1, sizeof *target);
  target->exact = options->target->exact;
  target->allows_tf32 = options->target->allows_tf32;
  judge_options own = *options;
  own.engine = ENGINE_CPU;
  own.target = target;
  return judge_create(diag, &r->program->batch.dispatches.at[0]->source, &own, out);
}

kiln_status whole_judge(pipeline *p, const ir_op *func, const judge_options *options,
                        const whole_call *call, strbuf *why, bisection *culprit) {
  *culprit = (bisection){0};
  if (count_ops(p, func) > LONG_FUNCTION_OPS && equals_without_graph(p, func, options, call))
    return KILN_OK;
  rereading r = {0};
  dispatch_judge j = {0};
  size_t earlier = diag_count(p->ctx->diag);
  kiln_status status = create_judge(p, func, options, &r, &j);
  if (status == KILN_OK) {
    script_options script = graph_script(p, r.program);
    status = judge_graph(&j, &script, call, why, culprit);
  }
  // An origin would point into the second reading.
  for (size_t i = earlier; i < diag_count(p->ctx->diag); i++)
    p->ctx->diag->messages.at[i].where.origin = NULL;
  judge_destroy(&j);
  rereading_destroy(&r);
  return status;
}
