// reduce.c: see reduce.h. The best bundle and its IR are replaced together, so memory stays
// bounded. No candidate is judged twice, which also keeps two passes from undoing each other for
// ever.
#include "driver/reduce/reduce.h"

#include "core/ops/func.h"
#include "core/text/text.h"
#include "driver/reduce/draft.h"

#include <math.h>
#include <stdlib.h>

// Of a candidate, without a limit from the user: it may be so many times slower than the start.
static const double SLOWDOWN = 10, LEAST_SECONDS = 5;
// At first, work on so many runs or single sites is put off, since another pass may well remove
// most of them for less.
enum { MAX_HASTY_RUNS = 32, MAX_HASTY_SITES = 2000 };

// Those that save the most time for later ones come first.
static const reduce_pass *const passes[] = {
    &symbols_pass, &extents_pass, &lines_pass,    &blocks_pass,    &handles_pass,
    &results_pass, &ops_pass,     &operands_pass, &arguments_pass, &bypass_pass,
    &numbers_pass, &params_pass,  &values_pass,   &elements_pass};

typedef struct {
  arena memory;
  bundle bundle;
  size_t steps;
  ir_context *ctx;
  rewriter *rw;
  ir_op *module, *func;
} version;

typedef struct {
  diag_engine *diag;
  diag_engine noise; // What is wrong with candidates.
  const reduce_options *options;
  attempt_options running;
  arena memory;
  const char *signature;
  version *best;
  byte_map seen;
  bool prints_locations, is_thorough;
  size_t candidates, kept;
} reducer;

// The best so far

static void version_destroy(version *v) {
  if (!v) return;
  rewriter_destroy(v->rw);
  ir_context_destroy(v->ctx);
  arena_destroy(&v->memory);
  free(v);
}

// The first public one, or else any. A test command's model may have several, and nested modules.
static ir_op *main_function(ir_op *module, const char *name) {
  ir_op *found = NULL;
  IR_WALK (op, module) {
    if (!ir_is(op, IR_FUNC_FUNC) || !ir_body(op)->first) continue;
    if (str_equal(func_name(op), name)) return op;
    if (!found || (func_is_public(op) && !func_is_public(found))) found = op;
  }
  return found;
}

// `*out` is to be destroyed even if this fails.
static kiln_status version_create(diag_engine *diag, const bundle *b, size_t steps, version **out) {
  version *v = *out = memory_allocate(1, sizeof *v);
  v->bundle = bundle_copy(&v->memory, b);
  v->steps = steps;
  v->ctx = ir_context_create(diag);
  v->rw = rewriter_create(v->ctx);
  TRY(text_parse(v->ctx, &v->bundle.dispatch, &v->module));
  v->func = main_function(v->module, b->name);
  return v->func ? KILN_OK : diag_invalid(diag, NULL, "%s has no function", b->dispatch.name);
}

static reduce_size size_of(const version *v) {
  reduce_size size = {.steps = v->steps};
  IR_WALK (op, v->module) {
    if (ir_has_trait(op, IR_TRAIT_TERMINATOR | IR_TRAIT_ISOLATED)) continue;
    size.ops++;
    size.linalg_ops +=
        strncmp(op->def->name, "linalg.", strlen("linalg.")) == 0 && !ir_is(op, IR_LINALG_INDEX);
  }
  ir_types types = func_type(v->func)->inputs;
  for (size_t i = 0; i < types.count; i++)
    size.elements += v->bundle.has_inputs ? tensor_count(&v->bundle.inputs.at[i])
                                          : (size_t)max_i64(ir_shape_count(types.at[i]->shape), 0);
  return size;
}

// Takes what the attempt has found out about the candidate.
static kiln_status keep(reducer *r, arena *memory, bundle b, const attempt *tried,
                        const char *pass) {
  b.failure = tried->failure;
  b.expected = tried->expected;
  if (!r->options->test) bundle_set_modules(memory, &b, &tried->report);
  version *next;
  kiln_status status = version_create(&r->noise, &b, tried->steps, &next);
  for (size_t i = 0; status != KILN_OK && i < diag_count(&r->noise); i++)
    diag_report(r->diag, r->noise.messages.at[i].severity, NULL, "%s",
                r->noise.messages.at[i].message);
  version_destroy(status == KILN_OK ? r->best : next);
  TRY(status);
  r->best = next;
  r->kept++;
  return r->options->keep(r->options->user, &next->bundle, size_of(next), pass);
}

// Judging

static bool is_interrupted(const reducer *r) {
  return r->options->limits.stop && *r->options->limits.stop;
}

static kiln_status run_test(reducer *r, arena *memory, const bundle *b, process_outcome *out) {
  const char *folder = arena_format(memory, "%s/candidate", r->options->scratch);
  *out = (process_outcome){0};
  TRY(bundle_write_scratch(r->diag, b, folder));
  const char *words[] = {"sh",
                         "-c",
                         arena_format(memory, "%s \"$1\"", r->options->test),
                         "kiln-reduce",
                         arena_format(memory, "%s/%s", folder, BUNDLE_DISPATCH),
                         NULL};
  return process_command(r->diag, words, r->running.limits, out);
}

static kiln_status judge(reducer *r, arena *memory, const bundle *b, attempt *tried, bool *fails) {
  r->candidates++;
  *tried = (attempt){0};
  if (r->options->test) {
    process_outcome ended;
    kiln_status status = run_test(r, memory, b, &ended);
    *fails = status == KILN_OK && process_succeeded(&ended);
    process_outcome_destroy(&ended);
    return status;
  }
  TRY(attempt_run(r->diag, memory, b, &r->running, tried));
  *fails = !tried->was_stopped &&
           str_equal(r->signature, replay_failure_signature(memory, &tried->failure));
  return KILN_OK;
}

// Also marks it as seen.
static bool is_new(reducer *r, const bundle *b) {
  digest key = bundle_digest(b);
  void **slot = byte_map_slot(&r->memory, &r->seen, &key, sizeof key);
  bool found = *slot;
  *slot = r;
  return !found;
}

static size_t count_named(const ir_op *root, const ir_op_def *def) {
  size_t count = 0;
  IR_WALK (op, root) count += op->def == def;
  return count;
}

// Searching

typedef struct {
  const ir_op_def *def;
  size_t count;
} op_tally;
typedef VEC(op_tally) op_tallies;

// Of the ops that the script may pick by position: those that it names, and all of linalg.
static op_tallies tally_ops(const draft *d) {
  op_tallies tallies = {0};
  ptr_map seen = {0};
  IR_WALK (op, d->func) {
    if (ptr_map_get(&seen, op->def)) continue;
    ptr_map_put(d->memory, &seen, op->def, op);
    if (ir_has_trait(op, IR_TRAIT_STRUCTURED) || strstr(d->bundle.script.text, op->def->name))
      VEC_PUSH(d->memory, tallies, (op_tally){op->def, count_named(d->func, op->def)});
  }
  return tallies;
}

// The script as it is, and then with its positions moved up by as many ops as have gone.
static script_texts scripts_for(const draft *d, op_tallies after) {
  script_texts scripts = {0};
  VEC_PUSH(d->memory, scripts, d->bundle.script.text);
  for (size_t i = 0; i < after.count; i++) {
    size_t before = count_named(d->func, after.at[i].def);
    if (before > after.at[i].count)
      VEC_APPEND(d->memory, scripts,
                 script_renumbered(d->memory, d->bundle.script.text, before - after.at[i].count));
  }
  return scripts;
}

static draft start_draft(const reducer *r, arena *memory) {
  const version *v = r->best;
  bool fails_in_a_step = v->bundle.failure.step &&
                         str_equal(v->bundle.failure.stage, pipeline_phase_name(PHASE_SCHEDULED));
  draft d = {v->rw,
             v->module,
             v->func,
             v->bundle,
             memory,
             r->running,
             fails_in_a_step ? v->steps : 0,
             r->prints_locations};
  d.bundle.expected = (host_tensors){0};
  return d;
}

// Makes the edit, and undoes it. No scripts come back if it gives no valid IR.
static script_texts edit(draft *d, const reduce_pass *pass, size_t first, size_t count) {
  arena_mark scratch = arena_save(d->rw->scratch);
  rewriter_mark mark = rewriter_begin(d->rw);
  bool is_made = pass->apply(d, first, count) && draft_print(d);
  op_tallies after = is_made ? tally_ops(d) : (op_tallies){0};
  rewriter_rollback(d->rw, mark);
  arena_restore(d->rw->scratch, scratch);
  diag_truncate(d->rw->diag, 0);
  return is_made ? scripts_for(d, after) : (script_texts){0};
}

static kiln_status try_in(reducer *r, arena *memory, const reduce_pass *pass, size_t first,
                          size_t count, bool *is_kept) {
  draft d = start_draft(r, memory);
  script_texts scripts = edit(&d, pass, first, count);
  for (size_t i = 0; i < scripts.count && !is_interrupted(r); i++) {
    draft_set_script(&d, scripts.at[i]);
    attempt tried;
    if (is_new(r, &d.bundle)) TRY(judge(r, memory, &d.bundle, &tried, is_kept));
    if (*is_kept) return keep(r, memory, d.bundle, &tried, pass->name);
  }
  return KILN_OK;
}

static kiln_status try_edit(reducer *r, const reduce_pass *pass, size_t first, size_t count,
                            bool *is_kept) {
  arena memory = {0};
  *is_kept = false;
  kiln_status status = try_in(r, &memory, pass, first, count, is_kept);
  arena_destroy(&memory);
  return status;
}

static size_t count_sites(const reducer *r, const reduce_pass *pass) {
  arena memory = {0};
  draft d = start_draft(r, &memory);
  arena_mark scratch = arena_save(d.rw->scratch);
  size_t count = pass->count(&d);
  arena_restore(d.rw->scratch, scratch);
  arena_destroy(&memory);
  return count;
}

// From the last sites to the first, since what comes later depends on what comes earlier.
static kiln_status try_runs(reducer *r, const reduce_pass *pass, size_t width) {
  for (size_t end = count_sites(r, pass); end && !is_interrupted(r);) {
    size_t first = end > width ? end - width : 0;
    bool is_kept;
    TRY(try_edit(r, pass, first, end - first, &is_kept));
    size_t left = is_kept ? count_sites(r, pass) : first;
    end = left < first ? left : first;
  }
  return KILN_OK;
}

static kiln_status run_pass(reducer *r, const reduce_pass *pass) {
  size_t count = count_sites(r, pass);
  if (pass->manner == IN_RUNS) {
    for (size_t width = count; width; width = width > 1 ? (width + 1) / 2 : 0)
      if (r->is_thorough || count_sites(r, pass) / width <= MAX_HASTY_RUNS)
        TRY(try_runs(r, pass, width));
    return KILN_OK;
  }
  if (!r->is_thorough && count > MAX_HASTY_SITES) return KILN_OK;
  for (size_t site = 0; site < count && !is_interrupted(r);) {
    bool is_kept;
    TRY(try_edit(r, pass, site, 1, &is_kept));
    if (is_kept) count = count_sites(r, pass);
    site += !is_kept;
  }
  return KILN_OK;
}

// For a pass that would only undo the work of others if it ran again.
static kiln_status try_until_kept(reducer *r, const reduce_pass *pass) {
  bool is_kept = false;
  for (size_t site = 0, count = count_sites(r, pass); site < count && !is_kept; site++)
    TRY(try_edit(r, pass, site, 1, &is_kept));
  return KILN_OK;
}

static kiln_status run_to_fixed_point(reducer *r) {
  for (size_t idle = 0, i = 0; idle < COUNT_OF(passes) && !is_interrupted(r); i++) {
    size_t kept = r->kept;
    TRY(run_pass(r, passes[i % COUNT_OF(passes)]));
    idle = r->kept == kept ? idle + 1 : 0;
  }
  return KILN_OK;
}

// Starting

// The command may well apply the script.
static kiln_status find_modules(reducer *r, bundle *b) {
  if (!b->module_folder || b->modules.count) return KILN_OK;
  bundle compiled = *b;
  compiled.has_inputs = false;
  attempt_options options = r->running;
  options.last = PHASE_SCHEDULED;
  attempt tried;
  TRY(attempt_run(r->diag, &r->memory, &compiled, &options, &tried));
  bundle_set_modules(&r->memory, b, &tried.report);
  return KILN_OK;
}

static kiln_status start_with_test(reducer *r, const bundle *b, attempt *out) {
  process_outcome ended;
  kiln_status status = run_test(r, &r->memory, b, &ended);
  *out = (attempt){.was_stopped = ended.ending == PROCESS_STOPPED, .seconds = ended.seconds};
  if (status == KILN_OK && !process_succeeded(&ended) && !out->was_stopped) {
    status = diag_error(r->diag, NULL,
                        "the test %s on what is to be reduced; it must exit with 0 for as long as "
                        "its argument is of interest",
                        process_describe(&r->memory, &ended, r->running.limits));
    while (ended.output.length && ended.output.data[ended.output.length - 1] == '\n')
      strbuf_truncate(&ended.output, ended.output.length - 1);
    if (ended.output.length) diag_note(r->diag, NULL, "it said:\n%.4000s", ended.output.data);
  }
  process_outcome_destroy(&ended);
  return status;
}

static kiln_status start_with_failure(reducer *r, const bundle *b, attempt *out) {
  TRY(attempt_run(r->diag, &r->memory, b, &r->running, out));
  if (out->was_stopped) return KILN_OK;
  r->signature = replay_failure_signature(&r->memory, &out->failure);
  const char *recorded = replay_failure_describe(&r->memory, &b->failure);
  if (out->failure.kind == FAILURE_NONE) {
    diag_report(r->diag, DIAG_ERROR, NULL, "@%s does not fail, so there is nothing to reduce",
                b->name);
    if (b->failure.kind != FAILURE_NONE)
      diag_note(r->diag, NULL, "the bundle records %s", recorded);
    return KILN_REFUSED;
  }
  if (b->failure.kind != FAILURE_NONE && !replay_failure_same(&b->failure, &out->failure))
    diag_report(r->diag, DIAG_WARNING, NULL, "the bundle records another failure: %s", recorded);
  return KILN_OK;
}

static bool change_nothing(draft *d, size_t first, size_t count) {
  (void)d, (void)first, (void)count;
  return true;
}

// Only a script that reads them needs them, and it may not once it is straight.
static kiln_status drop_locations(reducer *r) {
  static const reduce_pass locations_pass = {"locations", draft_one_site, change_nothing};
  bool is_kept;
  if (!r->prints_locations) return KILN_OK;
  r->prints_locations = false;
  TRY(try_edit(r, &locations_pass, 0, 1, &is_kept));
  r->prints_locations = !is_kept;
  return KILN_OK;
}

static kiln_status reduce(reducer *r, bundle b) {
  b.script.name = BUNDLE_SCRIPT;
  if (r->options->test) TRY(find_modules(r, &b));
  attempt first;
  r->candidates++;
  TRY((r->options->test ? start_with_test : start_with_failure)(r, &b, &first));
  if (first.was_stopped)
    return diag_error(r->diag, NULL, "interrupted before the first try had ended");
  if (r->running.limits.seconds <= 0)
    r->running.limits.seconds = fmax(LEAST_SECONDS, ceil(SLOWDOWN * first.seconds));
  is_new(r, &b);
  TRY(keep(r, &r->memory, b, &first, NULL));
  r->prints_locations = strstr(b.dispatch.text, " loc(") != NULL;
  TRY(try_until_kept(r, &straighten_pass));
  TRY(drop_locations(r));
  bool is_imported = ir_op_attr(r->best->func, FUNC_CHECKED); // Then there is no hurry.
  if (!is_imported) TRY(try_until_kept(r, &import_pass));
  TRY(run_to_fixed_point(r));
  if (is_imported) TRY(try_until_kept(r, &import_pass));
  r->is_thorough = true;
  TRY(run_to_fixed_point(r));
  return try_until_kept(r, &names_pass);
}

kiln_status reduce_bundle(diag_engine *diag, const bundle *start, const reduce_options *options,
                          size_t *candidates) {
  reducer r = {diag, .options = options, .running = {options->limits, .faults = options->faults}};
  kiln_status status = reduce(&r, *start);
  *candidates = r.candidates;
  version_destroy(r.best);
  diag_destroy(&r.noise);
  arena_destroy(&r.memory);
  return status;
}
