// context.c: kiln.h, over the pipeline that the command line uses.
// Each function does its work on a thread of its own, which has a large stack, inside a guard. A
// context keeps only texts and options; a change to one is made whole or not at all, so that the
// context is still sound when its work has been abandoned.
#include "include/kiln.h"

#include "backends/cuda/cuda.h"
#include "core/support/guard.h"
#include "core/support/render.h"
#include "core/support/suggest.h"
#include "driver/files.h"
#include "driver/llvm_failures.h"
#include "driver/ship/header.h"
#include "driver/ship/ship.h"
#include "driver/tune/apply.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_JOBS = 1024 };

typedef struct {
  file_store files;
  const source_file *source; // NULL if there is none.
  const char *folder;
} text_input;

struct kiln_context {
  text_input model, script;
  bool has_own_script;
  arena memory; // Of the options.
  const char *cpu, *arch, *name, *tuning;
  bool is_gpu, simulated, allows_tf32, exact, no_cache;
  size_t jobs;
  VEC(script_param) params;

  diag_engine diag;
  pipeline *parsed; // The model, until a compile uses it up.
  strbuf message;
  char last_words[GUARD_REASON_SIZE + 32]; // The message of abandoned work.
};

// One call of a public function.
typedef struct request {
  kiln_context *context;
  kiln_status (*run)(kiln_context *c, struct request *r);
  const char *name, *text; // An option and its value; a file's name and text; or a path.
  size_t length;
  bool is_file;
  kiln_program **out;

  text_input input; // What is being read, and then what it has replaced.
  pipeline *pipeline;
  target_info target;
  arena memory;
  kiln_status status;
} request;

// Running a request

static void run_request(void *user) {
  request *r = user;
  kiln_context *c = r->context;
  r->status = r->run(c, r);
  renderer shown = {0};
  for (size_t i = 0; i < diag_count(&c->diag); i++)
    if (c->diag.messages.at[i].severity != DIAG_REMARK)
      render_message(&shown, &c->diag.messages.at[i], &c->message);
  renderer_destroy(&shown);
}

static kiln_status give_up(kiln_context *c, kiln_status status, const char *reason) {
  (void)snprintf(c->last_words, sizeof c->last_words, "kiln: error: %s\n", reason);
  return status;
}

static void *guard_request(void *user) {
  request *r = user;
  // A closed pipe or a file size limit then fails the write, and the signal dies with this thread.
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &signals, NULL);
  guard_outcome outcome = guard_run(run_request, r);
  if (outcome.status != KILN_OK) r->status = give_up(r->context, outcome.status, outcome.reason);
  diag_destroy(&r->context->diag);
  pipeline_destroy(r->pipeline);
  file_store_destroy(&r->input.files);
  arena_destroy(&r->memory);
  return NULL;
}

static kiln_status serve(request r) {
  kiln_context *c = r.context;
  if (!c) return KILN_INVALID;
  // An argument may be the previous message.
  strbuf previous = c->message;
  c->message = (strbuf){0};
  c->last_words[0] = '\0';
  if (!run_on_large_stack(guard_request, &r))
    r.status = give_up(c, KILN_NO_MEMORY, "out of memory: cannot start a thread");
  strbuf_destroy(&previous);
  return r.status;
}

const char *kiln_version(void) { return KILN_VERSION; }

kiln_status kiln_context_create(kiln_context **out) {
  if (!out) return KILN_INVALID;
  llvm_failures_catch();
  *out = calloc(1, sizeof **out);
  return *out ? KILN_OK : KILN_NO_MEMORY;
}

void kiln_context_destroy(kiln_context *context) {
  if (!context) return;
  pipeline_destroy(context->parsed);
  file_store_destroy(&context->model.files);
  file_store_destroy(&context->script.files);
  arena_destroy(&context->memory);
  strbuf_destroy(&context->message);
  free(context);
}

const char *kiln_context_message(const kiln_context *context) {
  if (!context) return kiln_program_message(NULL);
  return *context->last_words ? context->last_words : strbuf_text(&context->message);
}

// Options

static const char *kept(kiln_context *c, const char *text) {
  return text ? arena_string(&c->memory, text, strlen(text)) : NULL;
}

static kiln_status refuse_value(kiln_context *c, const request *r, const char *expected) {
  return diag_invalid(&c->diag, NULL, "%s takes %s, not '%s'", r->name, expected, r->text);
}

static kiln_status set_switch(kiln_context *c, const request *r, bool *field) {
  const char *value = r->text ? r->text : "false";
  bool on = str_equal(value, "true") || str_equal(value, "1");
  if (!on && !str_equal(value, "false") && !str_equal(value, "0"))
    return refuse_value(c, r, "true or false");
  *field = on;
  return KILN_OK;
}

static kiln_status set_exact(kiln_context *c, request *r) { return set_switch(c, r, &c->exact); }

static kiln_status set_no_cache(kiln_context *c, request *r) {
  return set_switch(c, r, &c->no_cache);
}

static kiln_status set_cpu(kiln_context *c, request *r) {
  TRY(cpu_describe(&c->diag, &r->memory, r->text, &r->target));
  c->cpu = kept(c, r->text);
  return KILN_OK;
}

static kiln_status set_target(kiln_context *c, request *r) {
  const char *name = r->text ? r->text : "cpu";
  bool simulated = str_equal(name, "cuda-sim"), is_gpu = simulated || str_equal(name, "cuda");
  if (!is_gpu && !str_equal(name, "cpu") && !str_equal(name, "llvm-cpu"))
    return refuse_value(c, r, "cpu, cuda or cuda-sim");
  c->is_gpu = is_gpu;
  c->simulated = simulated;
  return KILN_OK;
}

static kiln_status set_arch(kiln_context *c, request *r) {
  TRY(cuda_describe(&c->diag, r->text, &r->target));
  c->arch = kept(c, r->text);
  return KILN_OK;
}

static kiln_status set_allow(kiln_context *c, request *r) {
  if (r->text && !str_equal(r->text, "tf32")) return refuse_value(c, r, "tf32");
  c->allows_tf32 = r->text != NULL;
  return KILN_OK;
}

static kiln_status set_name(kiln_context *c, request *r) {
  if (r->text) TRY(header_check_name(&c->diag, r->text));
  c->name = kept(c, r->text);
  return KILN_OK;
}

static kiln_status set_jobs(kiln_context *c, request *r) {
  char *end = NULL;
  long jobs = r->text ? strtol(r->text, &end, 10) : 0;
  if (r->text && (*end || jobs < 1 || jobs > MAX_JOBS))
    return refuse_value(c, r, "an integer from 1 to 1024");
  c->jobs = (size_t)jobs;
  return KILN_OK;
}

static kiln_status set_param(kiln_context *c, request *r) {
  if (!r->text) {
    c->params.count = 0;
    return KILN_OK;
  }
  size_t length = strcspn(r->text, "="), i = 0;
  if (!length || !r->text[length]) return refuse_value(c, r, "NAME=VALUE");
  script_param param = {arena_string(&c->memory, r->text, length), kept(c, r->text + length + 1)};
  while (i < c->params.count && !str_equal(c->params.at[i].name, param.name)) i++;
  if (i < c->params.count) {
    c->params.at[i] = param;
    return KILN_OK;
  }
  __typeof__(c->params) longer = c->params;
  VEC_PUSH(&c->memory, longer, param);
  c->params = longer;
  return KILN_OK;
}

static kiln_status read_tuning(kiln_context *c, request *r, const char *path, const tuning **out) {
  const source_file *file;
  TRY(file_read(&r->input.files, &c->diag, path, NULL, &file));
  return tuning_read(&r->memory, &c->diag, file, out);
}

// Each compilation reads the file again.
static kiln_status set_tuning(kiln_context *c, request *r) {
  const tuning *unused;
  if (r->text) TRY(read_tuning(c, r, r->text, &unused));
  c->tuning = kept(c, r->text);
  return KILN_OK;
}

static kiln_status set_option(kiln_context *c, request *r) {
  static const struct {
    const char *name;
    kiln_status (*set)(kiln_context *c, request *r);
  } options[] = {{"cpu", set_cpu},       {"exact", set_exact},       {"param", set_param},
                 {"jobs", set_jobs},     {"no-cache", set_no_cache}, {"name", set_name},
                 {"tuning", set_tuning}, {"target", set_target},     {"arch", set_arch},
                 {"allow", set_allow}};
  suggestion nearest = {.wanted = r->name ? r->name : ""};
  for (size_t i = 0; i < COUNT_OF(options); i++) {
    if (str_equal(options[i].name, nearest.wanted)) return options[i].set(c, r);
    suggestion_offer(&nearest, options[i].name);
  }
  if (!nearest.best) return diag_invalid(&c->diag, NULL, "unknown option '%s'", nearest.wanted);
  return diag_invalid(&c->diag, NULL, "unknown option '%s'; did you mean '%s'?", r->name,
                      nearest.best);
}

kiln_status kiln_context_set(kiln_context *context, const char *option, const char *value) {
  return serve((request){context, set_option, option, value});
}

// The model and the script

static kiln_status read_input(kiln_context *c, request *r) {
  arena *memory = &r->input.files.memory;
  if (!r->name || (!r->text && r->length))
    return diag_invalid(&c->diag, NULL, "a name, a path or a text is NULL");
  if (r->is_file) {
    r->input.folder = path_folder(memory, r->name);
    return file_read(&r->input.files, &c->diag, r->name, NULL, &r->input.source);
  }
  source_file file = {arena_format(memory, "%s", r->name), arena_string(memory, r->text, r->length),
                      r->length};
  r->input.source = arena_copy(memory, &file, 1, sizeof file);
  return KILN_OK;
}

static void exchange(text_input *a, text_input *b) {
  text_input held = *a;
  *a = *b;
  *b = held;
}

// The phases up to here look at no option but the model.
static kiln_status open_model(kiln_context *c, request *r, const source_file *model) {
  return pipeline_create(&c->diag, &(pipeline_options){.model = model}, &r->pipeline);
}

static kiln_status parse(kiln_context *c, request *r) {
  TRY(read_input(c, r));
  TRY(open_model(c, r, r->input.source));
  pipeline *older = c->parsed;
  c->parsed = r->pipeline;
  r->pipeline = older;
  exchange(&c->model, &r->input);
  return KILN_OK;
}

kiln_status kiln_context_parse(kiln_context *context, const char *name, const char *text,
                               size_t length) {
  return serve((request){context, parse, name, text, length});
}

kiln_status kiln_context_parse_file(kiln_context *context, const char *path) {
  return serve((request){context, parse, path, .is_file = true});
}

static kiln_status schedule(kiln_context *c, request *r) {
  bool is_default = r->is_file && !r->name;
  if (!is_default && !(r->is_file && str_equal(r->name, "none"))) TRY(read_input(c, r));
  exchange(&c->script, &r->input);
  c->has_own_script = !is_default;
  return KILN_OK;
}

kiln_status kiln_context_schedule(kiln_context *context, const char *name, const char *text,
                                  size_t length) {
  return serve((request){context, schedule, name, text, length});
}

kiln_status kiln_context_schedule_file(kiln_context *context, const char *path) {
  return serve((request){context, schedule, path, .is_file = true});
}

// Compiling

static void keep_print(void *user, const char *text, size_t length) {
  strbuf_append(&((kiln_context *)user)->message, text, length);
}

static kiln_status describe_target(kiln_context *c, request *r) {
  if (c->is_gpu ? c->cpu : c->arch)
    return diag_invalid(&c->diag, NULL, "the option '%s' is not for this target",
                        c->is_gpu ? "cpu" : "arch");
  TRY(c->is_gpu ? cuda_describe(&c->diag, c->arch, &r->target)
                : cpu_describe(&c->diag, &r->memory, c->cpu, &r->target));
  r->target.simulated = c->simulated;
  r->target.allows_tf32 = c->allows_tf32;
  r->target.exact = c->exact;
  return KILN_OK;
}

static kiln_status start_pipeline(kiln_context *c, request *r) {
  if (!c->model.source) return diag_invalid(&c->diag, NULL, "no model has been parsed");
  TRY(describe_target(c, r));
  pipeline_options options = {.model = c->model.source,
                              .script = c->script.source,
                              .script_folder = c->script.folder,
                              .params = VEC_COPY(&r->memory, c->params).at,
                              .param_count = c->params.count,
                              .target = &r->target,
                              .jobs = c->jobs,
                              .use_cache = !c->no_cache,
                              .observer = {.script_print = keep_print, .user = c}};
  if (c->tuning) TRY(read_tuning(c, r, c->tuning, &options.tuning));
  if (!c->has_own_script) TRY(pipeline_default_script(&c->diag, &options.script));
  r->pipeline = c->parsed;
  c->parsed = NULL;
  if (!r->pipeline) TRY(open_model(c, r, options.model));
  r->pipeline->options = options;
  return KILN_OK;
}

static kiln_status compile(kiln_context *c, request *r) {
  if (!r->out) return diag_invalid(&c->diag, NULL, "there is no place for the program");
  TRY(start_pipeline(c, r));
  return ship_to_process(r->pipeline, r->out);
}

kiln_status kiln_context_compile(kiln_context *context, kiln_program **out) {
  kiln_program *program = NULL;
  kiln_status status = serve((request){context, compile, .out = out ? &program : NULL});
  if (status != KILN_OK) kiln_program_destroy(program);
  if (out) *out = status == KILN_OK ? program : NULL;
  return status;
}

static kiln_status save(kiln_context *c, request *r) {
  if (!r->name) return diag_invalid(&c->diag, NULL, "the path is NULL");
  TRY(start_pipeline(c, r));
  return ship_to_file(r->pipeline, r->name, c->name);
}

kiln_status kiln_context_save(kiln_context *context, const char *path) {
  return serve((request){context, save, path});
}
