// session.c: see session.h. Here the debugging flags become the pipeline's observer.
#include "driver/cli/session.h"

#include "backends/cuda/cuda.h"
#include "core/ops/func.h"
#include "driver/cli/process/blame.h"
#include "driver/cli/process/watch.h"
#include "driver/cli/reports/timing.h"
#include "driver/outputs.h"
#include "driver/ship/link.h"
#include "driver/tune/apply.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void session_destroy(session *s) {
  watch_report_modules(s);
  shelf_close(&s->shelf, &s->diag);
  session_show_messages(s);
  pipeline_destroy(s->program);
  strbuf_destroy(&s->text);
  diag_destroy(&s->diag);
  file_store_destroy(&s->files);
}

// A tolerance that is not given adds nothing to a check's own.
check_judge session_judge(session *s) {
  return (check_judge){&s->diag, {fmax(s->flags.atol, 0), fmax(s->flags.rtol, 0)}};
}

text_options session_text_options(const session *s) {
  return (text_options){.generic = s->flags.print_generic,
                        .locations = s->flags.print_locations,
                        .elide_constants = s->flags.elide_constants};
}

static void show_script_print(void *user, const char *text, size_t length) {
  (void)user;
  (void)fwrite(text, 1, length, stderr);
}

// Up to the end of the line, so that what follows `//` stays a comment.
static void append_line(strbuf *out, const char *text, const char *end) {
  while (text < end && (*text == ' ' || *text == '\t')) text++;
  for (; text < end && *text != '\n' && *text != '\r'; text++) strbuf_putc(out, *text);
}

static void append_place(strbuf *out, const location *where) {
  strbuf_printf(out, "%s:%u: ", where->file ? where->file->name : "?", where->line);
}

static void append_source_line(strbuf *out, const location *where) {
  if (!where->file || !where->file->text) return;
  const char *at = where->file->text, *end = at + where->file->length;
  for (uint32_t line = 1; line < where->line && at < end; at++) line += *at == '\n';
  append_line(out, at, end);
}

// Ends the heading in `text`, and shows the IR under it.
static void show_ir(const session *s, ir_context *ctx, const ir_op *op, strbuf *text) {
  text_options options = session_text_options(s);
  strbuf_putc(text, '\n');
  text_print(ctx, op, &options, text);
  strbuf_puts(text, text->data[text->length - 1] == '\n' ? "\n" : "\n\n");
  session_show(text);
}

static void show_ir_after_step(void *user, const script_step *step, ir_context *ctx,
                               const ir_op *func) {
  if (step->refused) return;
  strbuf text = {0};
  strbuf_puts(&text, "// === after ");
  append_place(&text, &step->where);
  append_source_line(&text, &step->where);
  strbuf_printf(&text, "\n// step %zu: ", step->number);
  append_line(&text, step->text, step->text + strlen(step->text));
  show_ir(user, ctx, func, &text);
}

static const char *step_mark(const script_step *step) {
  if (step->refused) return "refused";
  if (step->trusted) return step->reordering ? "trusted, reordering" : "trusted";
  return step->reordering ? "reordering" : "exact";
}

static void show_steps(void *user, const ir_op *func, const script_log *log) {
  (void)user;
  strbuf text = {0};
  strbuf_printf(&text, "steps of @%s:%s\n", func_name(func), log->steps.count ? "" : " none");
  for (size_t i = 0; i < log->steps.count; i++) {
    const script_step *step = &log->steps.at[i];
    strbuf_printf(&text, "%4zu  ", step->number);
    append_place(&text, &step->where);
    strbuf_printf(&text, "%s  [%s%s]\n", step->text, step_mark(step),
                  step->undone && !step->refused ? ", undone" : "");
  }
  session_show(&text);
}

static kiln_status dump_phase(session *s, const pipeline *p, const ir_op *module) {
  text_options options = session_text_options(s);
  options.elide_constants = 0; // Or the file would not load.
  strbuf text = {0};
  text_print(p->ctx, module, &options, &text);
  const char *path = arena_format(&s->files.memory, "%s/%d-%s.mlir", s->flags.dump_phases,
                                  (int)p->phase, pipeline_phase_name(p->phase));
  kiln_status status = output_write_text(&s->diag, path, &text);
  strbuf_destroy(&text);
  return status;
}

static kiln_status after_phase(void *user, pipeline *p) {
  session *s = user;
  const char *name = pipeline_phase_name(p->phase);
  timing_of_phase(s, p);
  if (p->phase == PHASE_SCHEDULED) watch_report_modules(s); // The rest may take long.
  if (p->phase == PHASE_PARSED || p->phase == PHASE_CODE || !p->options.observer.reads_ir)
    return KILN_OK;
  ir_op *module;
  TRY(pipeline_module(p, ASSEMBLE_ALL, NULL, &module));
  if (s->flags.print_ir_after_all) {
    strbuf text = {0};
    strbuf_printf(&text, "// === after phase %d: %s", (int)p->phase, name);
    show_ir(s, p->ctx, module, &text);
  }
  return s->flags.dump_phases ? dump_phase(s, p, module) : KILN_OK;
}

// In seconds. A compilation that is over at once shows no bar.
static const double PROGRESS_DELAY = 0.2, PROGRESS_INTERVAL = 0.05;

static void show_progress(void *user, size_t done, size_t total) {
  static const char full[] = "##############################";
  const int width = (int)strlen(full);
  session *s = user;
  double now = clock_seconds();
  if (done == total && s->shows_progress) (void)fputs("\r\033[K", stderr);
  if (done == total) s->shows_progress = false;
  if (done == total || now < s->next_progress) return;
  s->shows_progress = true;
  s->next_progress = now + PROGRESS_INTERVAL;
  (void)fprintf(stderr, "\rcompiling [%-*.*s] %zu of %zu dispatches", width,
                (int)(done * (size_t)width / total), full, done, total);
}

kiln_status session_load_script(session *s, const char *path, const char *code,
                                pipeline_options *options) {
  arena *memory = &s->files.memory;
  if (code) {
    source_file source = {"<inline>", code, strlen(code)};
    options->script = arena_copy(memory, &source, 1, sizeof source);
    options->script_is_inline = true;
    return KILN_OK;
  }
  if (!path && s->replayed) {
    options->script = &s->replayed->script;
    options->script_folder = s->replayed->module_folder;
    return KILN_OK;
  }
  if (!path || str_equal(path, "default"))
    return pipeline_default_script(&s->diag, &options->script);
  if (str_equal(path, "none")) return KILN_OK;
  options->script_folder = str_equal(path, "-") ? NULL : path_folder(memory, path);
  return file_read(&s->files, &s->diag, path, NULL, &options->script);
}

// A flag that needs the model, or NULL.
static const char *compiling_flag(const settings *flags) {
  if (flags->script || flags->inline_script) return flags->script ? "--script" : "-e";
  if (flags->params.count) return "--param";
  if (flags->tuning) return "--tuning";
  if (flags->cpu) return "--cpu";
  if (flags->exact) return "--exact";
  if (flags->allows_tf32) return "--allow";
  if (flags->print_steps) return "--print-steps";
  if (flags->print_ir_after_all) return "--print-ir-after-all";
  if (flags->dump_phases) return "--dump-phases";
  if (flags->engine != ENGINE_CPU) return "--target";
  if (flags->check || flags->check_engine != NOT_GIVEN) return "--check";
  return flags->profile ? "--profile" : NULL;
}

static kiln_status load_model(session *s, const source_file **out) {
  const char *path = s->flags.operand, *flag = compiling_flag(&s->flags);
  if (s->replayed) {
    *out = &s->replayed->dispatch;
    return KILN_OK;
  }
  if (bundle_is_at(path))
    return diag_invalid(&s->diag, NULL, "'%s' is a bundle, not a model; try 'kiln replay'", path);
  TRY((path_has_suffix(path, ".so") ? file_map : file_read)(&s->files, &s->diag, path, NULL, out));
  if (!library_is_likely(*out)) return KILN_OK;
  TRY(library_note_read(&s->diag, *out, HOST_ARCH, &s->library));
  file_drop_pages(&s->files, (*out)->text); // Or its weights would be in memory twice.
  if (!s->takes_library || str_equal(path, "-"))
    return diag_invalid(&s->diag, NULL,
                        "'%s' is a compiled library, which only 'kiln run' and 'kiln bench' take, "
                        "and from a file",
                        (*out)->name);
  if (flag)
    return diag_invalid(&s->diag, NULL, "%s needs the model, but '%s' is compiled already", flag,
                        path);
  s->target.cpu = s->library.cpu;
  source_file signatures = {path, s->library.signatures, strlen(s->library.signatures)};
  *out = arena_copy(&s->files.memory, &signatures, 1, sizeof signatures);
  return KILN_OK;
}

static kiln_status load_tuning(session *s, pipeline_options *options) {
  const source_file *file;
  TRY(file_read(&s->files, &s->diag, s->flags.tuning, NULL, &file));
  return tuning_read(&s->files.memory, &s->diag, file, &options->tuning);
}

static kiln_status describe_target(session *s) {
  const target_info *recorded = s->replayed ? &s->replayed->target : NULL;
  bool is_gpu = engine_is_gpu((engine_kind)s->flags.engine);
  if (recorded && (recorded->kind == TARGET_CUDA) == is_gpu &&
      !(is_gpu ? s->flags.arch : s->flags.cpu))
    s->target = *recorded;
  else if (is_gpu)
    TRY(cuda_describe(&s->diag, s->flags.arch, &s->target));
  else
    TRY(cpu_describe(&s->diag, &s->files.memory, s->flags.cpu, &s->target));
  s->target.simulated = s->flags.engine == ENGINE_CUDA_SIM;
  s->target.allows_tf32 = s->flags.allows_tf32 || (recorded && recorded->allows_tf32);
  s->target.exact = s->flags.exact || (recorded && recorded->exact);
  return KILN_OK;
}

kiln_status session_faults(session *s, fault_list *out) {
  return fault_parse(&s->diag, &s->files.memory, secure_getenv("KILN_FAULT"), out);
}

kiln_status session_open(session *s) {
  const settings *flags = &s->flags;
  TRY(describe_target(s));
  s->diag.wants_remarks = flags->remarks;
  s->next_progress = clock_seconds() + PROGRESS_DELAY;
  pipeline_options options = {
      .params = flags->params.at,
      .param_count = flags->params.count,
      .target = &s->target,
      .jobs = (size_t)flags->jobs,
      .use_cache = !flags->no_cache,
      .is_excerpt = s->replayed,
      .last_step = (size_t)flags->stop_after,
      .stops = flags->stop_after != NOT_GIVEN,
      .observer = {.script_print = show_script_print,
                   .after_step = flags->print_ir_after_all ? show_ir_after_step : NULL,
                   .after_script = flags->print_steps ? show_steps : NULL,
                   .viewer = s->viewer,
                   .after_phase = after_phase,
                   .reads_ir = flags->print_ir_after_all || flags->dump_phases,
                   .progress = isatty(STDERR_FILENO) && !flags->quiet ? show_progress : NULL,
                   .user = s}};
  blame_observe(s, &options.observer);
  TRY(session_faults(s, &options.faults));
  TRY(session_load_script(s, flags->script, flags->inline_script, &options));
  TRY(load_model(s, &options.model));
  if (flags->tuning) TRY(load_tuning(s, &options));
  if (flags->dump_phases) TRY(output_make_folder(&s->diag, flags->dump_phases));
  return pipeline_create(&s->diag, &options, &s->program);
}

kiln_status session_advance_to_run(session *s) {
  TRY(cuda_check_device(&s->diag, &s->target));
  return pipeline_advance(s->program, engine_phase((engine_kind)s->flags.engine));
}

kiln_status session_compile(session *s, const ir_op *func, executable *out) {
  if (s->library.name) {
    *out = (executable){s->program->ctx, func};
    return loaded_create(&s->diag, s->flags.operand, &s->library, (size_t)s->flags.threads,
                         &out->library);
  }
  engine_kind engine = (engine_kind)s->flags.engine;
  TRY(session_advance_to_run(s));
  double start = clock_seconds();
  TRY(executable_create(s->program, func, engine, (size_t)s->flags.threads, out));
  if (engine != ENGINE_REF) timing_since(s, "link", start);
  return KILN_OK;
}
