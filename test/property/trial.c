// trial.c: schedules one payload, and compares the unscheduled program in the evaluator with the
// scheduled one in the evaluator and as compiled code. A sample of cases is checked further.
#include "test/property/trial.h"

#include "backends/cuda/cuda.h"
#include "core/ops/func.h"
#include "core/text/text.h"
#include "driver/data/compare.h"
#include "driver/data/value.h"
#include "driver/executable.h"
#include "driver/library.h"
#include "test/property/audit.h"
#include "test/property/payload.h"
#include "transform/stages.h"

#include <stdio.h>
#include <stdlib.h>

// One case in so many. They have no common factor, so every combination occurs.
enum {
  EXACT_EVERY = 4,
  PLAIN_CPU_EVERY = 7,
  SAMPLE_EVERY = 9,
  DEFAULT_EVERY = 5,
  GPU_EVERY = 13,
  LARGE_EVERY = 17,
  GPU_PROGRAM_EVERY = 5,
};

enum { SEVERAL_THREADS = 3, CACHE_DIVISOR = 32 };

struct trial_runner {
  bool verbose, programs;
  arena memory;
  target_info host, gpu, plain; // The last has the fewest features of the host's kind.
  payload_source *payloads;
};

typedef struct {
  payload_call drawn;
  host_tensors arguments, expected;
} call;

typedef struct {
  const trial_runner *runner;
  uint64_t seed;
  evidence *evidence;
  arena memory;
  diag_engine diag;
  file_store files;
  auditor audit;
  payload payload;
  pipeline *pipeline, *unscheduled; // The second is for what is too large for the evaluator.
  VEC(call) calls;
  script_log log;
  kiln_status watched; // The first failure that an observer saw.
} trial;

trial_runner *trial_runner_create(bool verbose, bool programs) {
  trial_runner *runner = memory_allocate(1, sizeof *runner);
  *runner = (trial_runner){verbose, programs, .payloads = payload_source_create()};
  diag_engine diag = {0};
  if (cpu_describe(&diag, &runner->memory, NULL, &runner->host) != KILN_OK) abort();
  const char *plain = str_equal(runner->host.arch, "x86_64") ? "x86-64-v2" : NULL;
  if (cpu_describe(&diag, &runner->memory, plain, &runner->plain) != KILN_OK) abort();
  if (cuda_describe(&diag, NULL, &runner->gpu) != KILN_OK) abort();
  runner->gpu.simulated = true;
  diag_destroy(&diag);
  return runner;
}

void trial_runner_destroy(trial_runner *runner) {
  payload_source_destroy(runner->payloads);
  arena_destroy(&runner->memory);
  free(runner);
}

static bool is_one_in(const trial *t, uint64_t n) { return t->seed % n == 0; }
static bool is_by_default(const trial *t) {
  return t->runner->programs || is_one_in(t, DEFAULT_EVERY);
}

static bool is_for_gpu(const trial *t) {
  return is_one_in(t, t->runner->programs ? GPU_PROGRAM_EVERY : GPU_EVERY);
}

static bool is_large(const trial *t) {
  if (t->runner->programs) return t->seed % 11 < 6;
  // The default script has most to decide on long rows.
  return is_one_in(t, LARGE_EVERY) || (is_by_default(t) && t->seed % 11 < 2);
}

static bool suits_evaluator(const trial *t) { return !t->runner->programs || !is_large(t); }
// So that moderate sizes need slabs and prefetches.
static bool has_small_caches(const trial *t) { return t->runner->programs && !is_one_in(t, 3); }
static ir_op *function_of(const pipeline *p) { return p->functions.at[0]; }
static const char *text_of(trial *t, const pipeline *p, const ir_op *op) {
  return audit_print(p->ctx, &t->memory, op);
}

static void keep(char place[EVIDENCE_SIZE], const char *text) {
  snprintf(place, EVIDENCE_SIZE, "%s", text);
}

static void destroy_all(host_tensors tensors) {
  for (size_t i = 0; i < tensors.count; i++) tensor_destroy(&tensors.at[i]);
}

// Comparing

static void describe_flags(trial *t, payload_call drawn) {
  strbuf flags = {0};
  double atol = 0;
  for (size_t i = 0; i < drawn.inputs.count; i++)
    strbuf_printf(&flags, "--input=%s\n", drawn.inputs.at[i]);
  for (size_t i = 0; i < drawn.errors.count; i++)
    if (drawn.errors.at[i] > atol) atol = drawn.errors.at[i];
  strbuf_printf(&flags, "--check-with=%s\n--atol=%.9g\n--rtol=0\n",
                suits_evaluator(t) ? "ref" : "cpu", atol);
  if (t->audit.target.exact) strbuf_puts(&flags, "--exact\n");
  if (is_for_gpu(t))
    strbuf_puts(&flags, "--target=cuda-sim\n");
  else if (is_one_in(t, PLAIN_CPU_EVERY))
    strbuf_printf(&flags, "--cpu=%s\n", t->audit.target.cpu);
  keep(t->evidence->flags, strbuf_finish(&flags, &t->memory));
}

static kiln_status compare_call(trial *t, const executable *e, const call *c, const char *what) {
  host_tensors got = VEC_NEW(&t->memory, host_tensors, c->expected.count);
  kiln_status status = executable_call(e, c->arguments.at, got.at, NULL);
  if (status != KILN_OK) diag_note(&t->diag, NULL, "in %s", what);
  strbuf why = {0};
  for (size_t i = 0; status == KILN_OK && i < got.count; i++)
    if (!tensors_agree(&got.at[i], &c->expected.at[i], TOLERANCES({c->drawn.errors.at[i]}), &why))
      status = diag_bug(&t->diag, NULL, "wrong result %zu from %s: %s", i, what, strbuf_text(&why));
  strbuf_destroy(&why);
  destroy_all(got);
  return status;
}

static kiln_status compare(trial *t, const executable *e, const char *what) {
  for (size_t i = 0; i < t->calls.count; i++) {
    kiln_status status = compare_call(t, e, &t->calls.at[i], what);
    if (status == KILN_OK) continue;
    describe_flags(t, t->calls.at[i].drawn);
    return status;
  }
  return KILN_OK;
}

static kiln_status evaluate(trial *t, const ir_op *func, const char *what) {
  return compare(t, &(executable){.ctx = t->pipeline->ctx, .func = func}, what);
}

static kiln_status run_compiled(trial *t, size_t threads) {
  executable e = {0};
  engine_kind engine = is_for_gpu(t) ? ENGINE_CUDA_SIM : ENGINE_CPU;
  kiln_status status =
      executable_create(t->pipeline, function_of(t->pipeline), engine, threads, &e);
  if (status == KILN_OK) status = compare(t, &e, "the compiled code");
  // On buffers that the first call has used, and on inputs that it must not have written to.
  if (status == KILN_OK)
    status = compare_call(t, &e, &t->calls.at[0], "a later call of the compiled code");
  executable_destroy(&e);
  return status;
}

// Scheduling

static void print_text(void *user, const char *text, size_t length) {
  (void)user;
  fwrite(text, 1, length, stderr);
}

static void after_step(void *user, const script_step *step, ir_context *ctx, const ir_op *func) {
  trial *t = user;
  t->audit.step = step->number;
  if (!t->runner->verbose || t->watched != KILN_OK) return;
  fprintf(stderr, "// %s%s\n", step->text, step->refused ? " is refused" : "");
  if (step->refused) return;
  fprintf(stderr, "%s\n", audit_print(ctx, &t->memory, func));
  t->watched = evaluate(t, func, step->text);
}

static kiln_status run_script(trial *t, pipeline *p, const char *text, bool is_inline,
                              script_log *log) {
  static const registry_table entries[] = {matcher_entries, transform_entries, audit_entries, NULL};
  source_file *source = ARENA_NEW(&t->memory, source_file);
  *source = (source_file){"script.lua", text, strlen(text)};
  script_options options = {.source = source,
                            .is_inline = is_inline,
                            .folder = PROPERTY_FOLDER,
                            .library = script_library,
                            .entries = entries,
                            .target = &t->audit.target,
                            .print = print_text,
                            .after_step = log ? after_step : NULL,
                            .user = t};
  return script_run(p->rw, &options, function_of(p), log);
}

static kiln_status schedule_at_random(trial *t) {
  t->audit.func = function_of(t->pipeline);
  const char *text = arena_format(&t->memory, "require('schedule')(func, target, %" PRIu64 ", %s)",
                                  t->seed, t->runner->verbose ? "true" : "false");
  kiln_status status = run_script(t, t->pipeline, text, true, &t->log);
  if (t->log.script) keep(t->evidence->script, t->log.script);
  return status == KILN_OK ? t->watched : status;
}

// Checks of a sample

static kiln_status open_pipeline(trial *t, const source_file *model, const source_file *script,
                                 pipeline **out) {
  pipeline_options options = {
      .model = model, .script = script, .target = &t->audit.target, .jobs = 1};
  return pipeline_create(&t->diag, &options, out);
}

static kiln_status expect_text(trial *t, const char *got, const char *wanted, const char *what) {
  if (str_equal(got, wanted)) return KILN_OK;
  return diag_bug(&t->diag, NULL, "%s gives\n%s\ninstead of\n%s", what, got, wanted);
}

static kiln_status check_log(trial *t) {
  pipeline *p = NULL;
  kiln_status status = open_pipeline(t, &t->payload.model, NULL, &p);
  if (status == KILN_OK) status = run_script(t, p, t->log.script, false, NULL);
  if (status == KILN_OK)
    status = expect_text(t, text_of(t, p, p->module), text_of(t, t->pipeline, t->pipeline->module),
                         "the step log's script");
  pipeline_destroy(p);
  return status;
}

static kiln_status check_round_trip(trial *t, const char *text) {
  source_file *file = ARENA_NEW(&t->memory, source_file);
  *file = (source_file){"printed.mlir", text, strlen(text)};
  ir_context *ctx = ir_context_create(&t->diag);
  ir_op *module;
  kiln_status status = text_parse(ctx, file, &module);
  if (status == KILN_OK)
    status = expect_text(t, audit_print(ctx, &t->memory, module), text, "parsing");
  ir_context_destroy(ctx);
  return status;
}

// The course of a case

static kiln_status open_reference(trial *t, executable *out) {
  *out = (executable){.ctx = t->pipeline->ctx, .func = function_of(t->pipeline)};
  if (suits_evaluator(t)) return KILN_OK;
  target_info *target = arena_copy(&t->memory, &t->runner->host, 1, sizeof *target);
  target->exact = true;
  pipeline_options options = {.model = &t->payload.model, .target = target, .jobs = 1};
  TRY(pipeline_create(&t->diag, &options, &t->unscheduled));
  TRY(pipeline_compile(t->unscheduled));
  return executable_create(t->unscheduled, function_of(t->unscheduled), ENGINE_CPU, 1, out);
}

static kiln_status prepare_call(trial *t, const executable *reference, payload_call drawn) {
  ir_types types = func_type(function_of(t->pipeline))->inputs;
  call c = {drawn, VEC_NEW(&t->memory, host_tensors, types.count),
            VEC_NEW(&t->memory, host_tensors, drawn.errors.count)};
  VEC_PUSH(&t->memory, t->calls, c);
  for (size_t i = 0; i < types.count; i++)
    TRY(value_load(&t->files, &t->diag, (value_spec){drawn.inputs.at[i]}, types.at[i],
                   &c.arguments.at[i]));
  TRY(executable_call(reference, c.arguments.at, c.expected.at, NULL));
  for (size_t i = 0; i < c.expected.count; i++) TRY(value_make_owned(&t->diag, &c.expected.at[i]));
  return KILN_OK;
}

static kiln_status prepare(trial *t) {
  payload_kind kind = {t->seed, t->runner->programs, is_large(t), t->audit.target.exact,
                       is_for_gpu(t)};
  TRY(payload_draw(t->runner->payloads, &t->diag, &t->memory, kind, &t->payload));
  keep(t->evidence->payload, t->payload.model.text);
  describe_flags(t, t->payload.calls.at[0]);
  if (t->runner->verbose)
    fprintf(stderr, "%s%s", suits_evaluator(t) ? t->evidence->flags : "", t->evidence->payload);
  const source_file *script = NULL;
  if (is_by_default(t)) TRY(pipeline_default_script(&t->diag, &script));
  keep(t->evidence->script, script ? "return require \"kiln.default\"\n" : "");
  TRY(open_pipeline(t, &t->payload.model, script, &t->pipeline));

  executable reference;
  kiln_status status = open_reference(t, &reference);
  for (size_t i = 0; status == KILN_OK && i < t->payload.calls.count; i++)
    status = prepare_call(t, &reference, t->payload.calls.at[i]);
  executable_destroy(&reference);
  return status;
}

static bool is_thorough(const trial *t) { return t->runner->verbose || is_one_in(t, SAMPLE_EVERY); }

static kiln_status check_phase(trial *t, pipeline_phase phase) {
  const char *name = t->evidence->stage = pipeline_phase_name(phase);
  ir_op *module;
  TRY(pipeline_advance(t->pipeline, phase));
  TRY(pipeline_module(t->pipeline, ASSEMBLE_INLINED, NULL, &module));
  if (is_thorough(t)) {
    const char *text = text_of(t, t->pipeline, module);
    if (t->runner->verbose) fprintf(stderr, "// %s\n%s", name, text);
    TRY(check_round_trip(t, text));
  }
  return evaluate(t, module_lookup(module, "main"),
                  arena_format(&t->memory, "the IR of the phase '%s'", name));
}

static kiln_status run_stages(trial *t) {
  t->evidence->stage = "payload";
  TRY(prepare(t));
  t->evidence->stage = "script";
  if (!is_by_default(t)) TRY(schedule_at_random(t));
  if (is_thorough(t) && t->log.script) TRY(check_log(t));
  pipeline_phase last =
      is_thorough(t) || (is_for_gpu(t) && !t->runner->programs) ? PHASE_LOOPS : PHASE_SCHEDULED;
  for (pipeline_phase phase = PHASE_SCHEDULED; suits_evaluator(t) && phase <= last; phase++)
    TRY(check_phase(t, phase));
  t->evidence->stage = "compiled";
  TRY(pipeline_compile(t->pipeline));
  TRY(run_compiled(t, 1));
  return t->runner->programs && !is_for_gpu(t) ? run_compiled(t, SEVERAL_THREADS) : KILN_OK;
}

static void count(const trial *t, trial_tally *tally) {
  bool exactly = true;
  payload_call first = t->calls.at[0].drawn;
  for (size_t i = 0; i < first.errors.count; i++) exactly &= first.errors.at[i] == 0;
  tally->compared++;
  tally->exactly += exactly;
  tally->by_default += is_by_default(t);
  tally->simulated += is_for_gpu(t);
  for (size_t i = 0; i < t->log.steps.count; i++) {
    const script_step *step = &t->log.steps.at[i];
    size_t entry = 0;
    while (transform_entries[entry] && !str_equal(transform_entries[entry]->name, step->name))
      entry++;
    assert(entry < MAX_TRANSFORMS);
    step_tally *steps = &tally->steps[entry];
    steps->refused += step->refused;
    steps->accepted += !step->refused;
    steps->kept += !step->undone && int_span_find(t->audit.effective, (int64_t)step->number) >= 0;
  }
}

bool trial_run(trial_runner *runner, uint64_t seed, evidence *out, trial_tally *tally,
               strbuf *why) {
  trial t = {runner, seed, out};
  t.audit = (auditor){is_one_in(&t, PLAIN_CPU_EVERY) ? runner->plain : runner->host, &t.memory};
  if (is_for_gpu(&t)) t.audit.target = runner->gpu;
  t.audit.target.exact = is_one_in(&t, EXACT_EVERY);
  if (has_small_caches(&t)) {
    t.audit.target.l1_bytes /= CACHE_DIVISOR / 4;
    t.audit.target.l2_bytes /= CACHE_DIVISOR;
    t.audit.target.l3_bytes /= CACHE_DIVISOR * 4;
  }
  bool passed = run_stages(&t) == KILN_OK;
  if (passed)
    count(&t, tally);
  else
    diag_flush(&t.diag, why);
  for (size_t i = 0; i < t.calls.count; i++) {
    destroy_all(t.calls.at[i].arguments);
    destroy_all(t.calls.at[i].expected);
  }
  pipeline_destroy(t.unscheduled);
  pipeline_destroy(t.pipeline);
  file_store_destroy(&t.files);
  diag_destroy(&t.diag);
  arena_destroy(&t.memory);
  return passed;
}
