// compile.c: see compile.h. Each op of the copy gets a location of its own that carries its number.
// Steps pass locations on, so messages and failure sites can be traced back to numbers.
#include "driver/dispatch/compile.h"

#include "backends/cuda/cuda.h"
#include "core/ir/copy.h"
#include "core/ir/verify.h"
#include "core/ops/func.h"
#include "core/ops/linalg.h"
#include "driver/dispatch/buffer_uses.h"
#include "transform/gpu/mapping.h"
#include "transform/stages.h"

#include <stdlib.h>

static ir_ops globals_of(arena *memory, const ir_op *func, const byte_map *symbols) {
  ir_ops globals = {0};
  ptr_map seen = {0};
  IR_WALK (op, func) {
    const char *name = ir_is(op, IR_MEMREF_GET_GLOBAL) ? ir_op_text(op, "name") : NULL;
    ir_op *global = name ? byte_map_get(symbols, name, strlen(name)) : NULL;
    if (!ir_is(global, IR_MEMREF_GLOBAL) || ptr_map_get(&seen, global)) continue;
    ptr_map_put(memory, &seen, global, global);
    VEC_PUSH(memory, globals, global);
  }
  return globals;
}

dispatch_source dispatch_source_of(arena *memory, ir_op *func, const byte_map *symbols) {
  dispatch_source source = {func, globals_of(memory, func, symbols)};
  VEC_PUSH(memory, source.roots, func);
  for (size_t i = 0; i < source.roots.count; i++)
    for (ir_op *root = source.roots.at[i], *op = root; op; op = ir_walk_next(op, root))
      VEC_PUSH(memory, source.ops, op);
  strbuf record = {0};
  record_digest(&record, ir_fingerprint(source.roots));
  bool is_as_written = func_is_public(func) && !ir_op_attr(func, FUNC_DISPATCH);
  record_text(&record, is_as_written ? func_name(func) : NULL);
  source.fingerprint = digest_finish(&record);
  return source;
}

dispatch_source dispatch_source_in_module(arena *memory, ir_op *func) {
  byte_map symbols = {0};
  IR_FOR_OPS (op, ir_body(ir_parent(func))) {
    const char *name = ir_op_text(op, "sym_name");
    *byte_map_slot(memory, &symbols, name, strlen(name)) = op;
  }
  return dispatch_source_of(memory, func, &symbols);
}

const location *dispatch_place(const dispatch_source *source, const location *where) {
  return where && where->op_number ? source->ops.at[where->op_number - 1]->loc : where;
}

const void *dispatch_elements_of(const ir_op *op) {
  const ir_attr *value = ir_op_attr(op, ir_is(op, IR_MEMREF_GLOBAL) ? "initial_value" : "value");
  return value && value->kind == IR_ATTR_DENSE ? value->data : NULL;
}

dispatch_outcome *dispatch_outcome_create(const dispatch_recipe *recipe) {
  dispatch_outcome *o = memory_allocate(1, sizeof *o);
  const script_options *script = &recipe->script;
  o->diag.wants_remarks = recipe->wants_remarks;
  o->params = ARENA_ARRAY(&o->diag.memory, script_param, script->param_count);
  for (size_t i = 0; i < script->param_count; i++)
    o->params[i] = (script_param){script->params[i].name, script->params[i].value};
  return o;
}

void dispatch_outcome_destroy(dispatch_outcome *outcome) {
  if (!outcome) return;
  strbuf_destroy(&outcome->printed);
  diag_destroy(&outcome->diag);
  free(outcome);
}

typedef struct {
  location *places;
  uint32_t count;
} numbering;

static const location *number_op(void *user, const ir_op *original) {
  numbering *n = user;
  location *place = &n->places[n->count++];
  if (original->loc) *place = *original->loc;
  place->op_number = n->count;
  return place;
}

static uint32_t number_of(const ir_op *op) { return op->loc ? op->loc->op_number : 0; }

dispatch_work *dispatch_work_create(const dispatch_source *source, const dispatch_recipe *recipe,
                                    dispatch_outcome *outcome) {
  dispatch_work *w = memory_allocate(1, sizeof *w);
  ir_context *ctx = ir_context_create(&outcome->diag);
  *w = (dispatch_work){source, recipe, outcome, ctx, rewriter_create(ctx), ir_module_create(ctx)};
  w->phase = PHASE_DISPATCHES;
  numbering n = {ARENA_ARRAY(ctx->memory, location, source->ops.count)};
  ir_copier copier = {ctx, .borrows_data = true, number_op, &n};
  for (size_t i = 0; i < source->roots.count; i++)
    w->func = ir_copy_op(&copier, source->roots.at[i], ir_body(w->module));
  ir_copier_destroy(&copier);
  return w;
}

void dispatch_work_destroy(dispatch_work *work) {
  if (!work) return;
  rewriter_destroy(work->rw);
  ir_context_destroy(work->ctx);
  free(work);
}

// The script

static void keep_printed(void *user, const char *text, size_t length) {
  const dispatch_work *w = user;
  const script_options *script = &w->recipe->script;
  strbuf_append(&w->outcome->printed, text, length);
  if (!script->print) return;
  script->print(script->user, text, length);
  w->outcome->shown += length;
}

static void pass_step_on(void *user, const script_step *step, ir_context *ctx, const ir_op *func) {
  const script_options *script = &((const dispatch_work *)user)->recipe->script;
  script->after_step(script->user, step, ctx, func);
}

static void strike(const dispatch_work *w, const char *point) {
  fault_strike(w->recipe->faults, point, w->source->func, w->rw, w->func);
}

static void before_step(void *user, const script_call *call) {
  const dispatch_monitor *monitor = ((const dispatch_work *)user)->recipe->monitor;
  if (monitor && monitor->script.before_step)
    monitor->script.before_step(monitor->script.user, call);
  strike(user, call->name);
}

static void after_step(void *user) {
  const dispatch_monitor *monitor = ((const dispatch_work *)user)->recipe->monitor;
  if (monitor && monitor->script.after_step) monitor->script.after_step(monitor->script.user);
}

static void after_lookup(void *user, const script_lookup *module) {
  const dispatch_monitor *monitor = ((const dispatch_work *)user)->recipe->monitor;
  if (monitor && monitor->script.after_lookup)
    monitor->script.after_lookup(monitor->script.user, module);
}

// No rewrite knows to keep its launches and barriers in place.
static bool is_distributed(const dispatch_work *w) {
  return w->recipe->script.target->kind == TARGET_CUDA && ir_op_attr(w->func, GPU_DISTRIBUTED);
}

static kiln_status schedule(dispatch_work *w) {
  const dispatch_recipe *recipe = w->recipe;
  script_options script = recipe->script;
  if (!script.source) return KILN_OK;
  script.params = w->outcome->params;
  script.tuned = w->source->tuned;
  script.report = &w->outcome->report;
  script.print = keep_printed;
  if (script.after_step) script.after_step = pass_step_on;
  script.user = w;
  script_monitor relay = {before_step, after_step, after_lookup, w};
  if (recipe->monitor || recipe->faults.count) script.monitor = &relay;
  script_log log = {0};
  bool wants_log = recipe->after_script || is_distributed(w);
  kiln_status status = script_run(w->rw, &script, w->func, wants_log ? &log : NULL);
  if (recipe->after_script) recipe->after_script(recipe->script.user, w->func, &log);
  if (status == KILN_OK && log.steps.count && is_distributed(w))
    return diag_error(w->ctx->diag, w->func->loc,
                      "this function has its launches and barriers already; use --script=none");
  return status;
}

// What is left as scalar loops

static bool becomes_loops(ir_context *ctx, const ir_op *op) {
  // Scalar loops are what a GPU's thread is made for.
  if (!linalg_is_structured(op) || gpu_collective(op) || gpu_group_of(op) == GPU_THREAD)
    return false;
  bool repeats = false;
  for (size_t loop = 0; loop < linalg_loop_count(op); loop++) {
    int64_t extent = sym_static(linalg_extent(ctx, op, loop));
    if (extent == 0) return false;
    repeats |= extent != 1;
  }
  return repeats;
}

static void note_fallback(dispatch_work *w) {
  dispatch_outcome *o = w->outcome;
  IR_WALK (op, w->func) {
    if (!becomes_loops(w->ctx, op)) continue;
    o->scalar_op = number_of(op);
    if (o->report.fallback) return;
    o->report.fallback =
        w->recipe->script.source
            ? arena_format(&o->diag.memory, "the script did not vectorize %s", op->def->name)
            : "no script is applied";
    return;
  }
}

// Machine code

static const char *symbol_of(const dispatch_work *w) {
  strbuf record = {0};
  record_digest(&record, w->source->fingerprint);
  record_text(&record, w->outcome->identity_read ? func_name(w->source->func) : NULL);
  arena *memory = &w->outcome->diag.memory;
  return arena_format(memory, "kiln_kernel_%s", digest_hex(memory, digest_finish(&record)));
}

// Weights stay where they are in the source. Only what the compilation has made is copied.
static void keep_constants(dispatch_work *w) {
  dispatch_outcome *o = w->outcome;
  ir_ops ops = w->source->ops;
  ptr_map holders = {0};
  for (size_t i = 0; o->code.constants.count && i < ops.count; i++) {
    const void *elements = dispatch_elements_of(ops.at[i]);
    if (elements) ptr_map_put(w->ctx->scratch, &holders, elements, (const void *)&ops.at[i]);
  }
  for (size_t i = 0; i < o->code.constants.count; i++) {
    kernel_constant *constant = &o->code.constants.at[i];
    ir_op **holder = constant->data ? (ir_op **)ptr_map_get(&holders, constant->data) : NULL;
    VEC_PUSH(&o->diag.memory, o->constant_ops, holder ? holder - ops.at + 1 : 0);
    if (!holder) constant->data = arena_copy(&o->diag.memory, constant->data, constant->size, 1);
  }
}

static kiln_status generate_code(dispatch_work *w) {
  if (has_memrefs(w->source->func)) TRY(buffer_uses_check(w->ctx->diag, w->func));
  kernel *code = &w->outcome->code;
  ir_ops site_ops = {0};
  const target_info *target = w->recipe->script.target;
  TRY((target->kind == TARGET_CUDA ? cuda_compile : cpu_compile)(
      w->ctx, target, w->func, symbol_of(w), &w->outcome->diag.memory, code, &site_ops));
  for (size_t i = 0; i < code->sites.count; i++) {
    kernel_site *site = &code->sites.at[i];
    if (site->op) site->op = number_of(site_ops.at[site->op - 1]);
  }
  keep_constants(w);
  return KILN_OK;
}

static kiln_status run_phase(dispatch_work *w, pipeline_phase phase) {
  static const registry_entry *const stages[PHASE_COUNT] = {
      [PHASE_DECOMPOSED] = &decompose_all_stage,
      [PHASE_CLEANED] = &clean_up_stage,
      [PHASE_BUFFERS] = &bufferize_entry,
      [PHASE_LOOPS] = &lower_to_loops_stage,
  };
  const dispatch_monitor *monitor = w->recipe->monitor;
  if (monitor && monitor->before_phase) monitor->before_phase(monitor->script.user, w->ctx, phase);
  if (phase >= PHASE_CODE) {
    strike(w, pipeline_phase_name(phase));
    return generate_code(w);
  }
  if (!stages[phase])
    TRY(schedule(w));
  else if (!is_distributed(w))
    TRY(entry_run(stages[phase], w->rw, w->recipe->script.target, w->func));
  if (phase == PHASE_LOOPS)
    TRY(entry_run(&distribute_stage, w->rw, w->recipe->script.target, w->func));
  strike(w, pipeline_phase_name(phase));
  if (ir_verify(w->ctx, w->module) != KILN_OK)
    return diag_bug(w->ctx->diag, NULL, "the phase '%s' left invalid IR",
                    pipeline_phase_name(phase));
  if (phase == PHASE_CLEANED) note_fallback(w);
  return KILN_OK;
}

void dispatch_work_advance(dispatch_work *work, pipeline_phase last) {
  dispatch_outcome *o = work->outcome;
  while (o->status == KILN_OK && work->phase < last) {
    pipeline_phase phase = work->phase + 1;
    double start = clock_seconds();
    arena_mark mark = arena_save(work->ctx->scratch);
    o->status = run_phase(work, phase);
    arena_restore(work->ctx->scratch, mark);
    o->seconds[phase] = clock_seconds() - start;
    o->identity_read = work->ctx->identity_read;
    *(o->status == KILN_OK ? &work->phase : &o->failed_phase) = phase;
  }
}
