// library.c: kiln/program.h, for libkiln and for compiled libraries alike.
// Threads and memory are taken at the first call. A call with dense arguments of the shapes that it
// had before allocates nothing, and costs O(arguments x results) beside the function's own work.
#include "backends/runtime/library.h"

#include "backends/runtime/cpu_features.h"
#include "backends/runtime/cuda_device.h"
#include "backends/runtime/dl_tensor.h"
#include "backends/runtime/own_stack.h"
#include "backends/runtime/owned_tensor.h"

#include <fenv.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MESSAGE_SIZE = 2048, MAX_THREADS = 1024 };

typedef struct {
  kiln_function public;
  program_signature signature;
  program *running; // NULL until it is called.
} function_entry;

typedef struct {
  DLTensor tensor;
  dl_extents extents;
  size_t bytes;
  bool is_callers; // It lies in an argument that was not copied.
  bool taken;
} result_view;

typedef struct {
  int64_t shape[PROGRAM_MAX_RANK];
  size_t borrowed_bytes; // 0 if it was copied.
} argument_view;

struct kiln_program {
  const library_code *code;
  library_owner owner;
  const cuda_driver *driver; // NULL unless the code is for a GPU.
  function_entry *functions;
  size_t threads;
  runtime *rt;
  own_stack *stack;
  // Copies of arguments. Calls take turns, since a result may be such a copy and come back.
  workspace copies[2];
  unsigned turn;

  // These have room for any function's.
  program_tensor *arguments, *results;
  argument_view *argument_views;
  result_view *result_views;
  size_t live_results;

  char message[MESSAGE_SIZE];
};

// Messages

static __attribute__((format(printf, 2, 3))) void say(kiln_program *p, const char *format, ...) {
  size_t used = strlen(p->message);
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(p->message + used, MESSAGE_SIZE - used, format, arguments);
  va_end(arguments);
}

#define FAIL(p, status, ...) (say((p), "kiln: error: " __VA_ARGS__), say((p), "\n"), (status))

static kiln_status out_of_memory(kiln_program *p) {
  return FAIL(p, KILN_NO_MEMORY, "out of memory");
}

const char *kiln_program_message(const kiln_program *p) {
  return p ? p->message : "kiln: error: out of memory\n";
}

// How each function that returns a status starts. A program without functions keeps its message.
static kiln_status begin(kiln_program *p) {
  if (!p) return KILN_INVALID;
  if (!p->functions) return KILN_REFUSED;
  p->message[0] = '\0';
  return KILN_OK;
}

// Opening and closing

static kiln_status check_cpu(kiln_program *p) {
  for (const char *at = strchr(p->code->features, '+'); at; at = strchr(at, '+')) {
    size_t length = strcspn(++at, ",");
    if (cpu_feature_state(at, length) != FEATURE_ABSENT) continue;
    if (*p->message)
      say(p, ", ");
    else
      say(p, "kiln: error: cannot run code for '%s': this machine lacks ", p->code->cpu);
    say(p, "%.*s", (int)length, at);
  }
  if (!*p->message) return KILN_OK;
  say(p, "\nkiln: note: compile the model again, with a --cpu that this machine matches\n");
  return KILN_REFUSED;
}

static kiln_status check_gpu(kiln_program *p, const cuda_driver *driver) {
  cuda_message why;
  int number;
  p->driver = driver ? driver : cuda_load_driver(&why);
  if (p->driver && cuda_find_device(p->driver, p->code->cpu, &number, &why)) return KILN_OK;
  return FAIL(p, KILN_REFUSED, "%s", why.text);
}

static bool describe_function(const program_code *code, function_entry *out) {
  program_signature s = out->signature = program_signature_of(code->image);
  DLTensor *types = calloc(s.argument_count + s.result_count + 1, sizeof *types);
  if (!types) return false;
  DLTensor *results = types + s.argument_count;
  for (size_t i = 0; i < s.argument_count; i++) types[i] = dl_describe(&s.arguments[i]);
  for (size_t i = 0; i < s.result_count; i++) results[i] = dl_describe(&s.results[i]);
  out->public = (kiln_function){s.name, s.argument_count, s.result_count, types, results};
  return true;
}

static bool describe_functions(kiln_program *p) {
  size_t arguments = 1, results = 1;
  p->functions = calloc(p->code->function_count + 1, sizeof *p->functions);
  if (!p->functions) return false;
  for (size_t i = 0; i < p->code->function_count; i++) {
    if (!describe_function(&p->code->functions[i], &p->functions[i])) return false;
    const kiln_function *f = &p->functions[i].public;
    if (f->argument_count > arguments) arguments = f->argument_count;
    if (f->result_count > results) results = f->result_count;
  }
  p->arguments = calloc(arguments, sizeof *p->arguments);
  p->argument_views = calloc(arguments, sizeof *p->argument_views);
  p->results = calloc(results, sizeof *p->results);
  p->result_views = calloc(results, sizeof *p->result_views);
  return p->arguments && p->argument_views && p->results && p->result_views;
}

kiln_status library_open(const library_code *code, library_owner owner, const cuda_driver *driver,
                         kiln_program **out) {
  kiln_program *p = *out = calloc(1, sizeof *p);
  if (!p) return KILN_NO_MEMORY;
  p->code = code;
  kiln_status status = cuda_is_arch(code->cpu) ? check_gpu(p, driver) : check_cpu(p);
  if (status == KILN_OK && !describe_functions(p)) {
    kiln_program_destroy(p);
    *out = NULL;
    return KILN_NO_MEMORY;
  }
  p->owner = owner;
  return status;
}

static size_t function_count(const kiln_program *p) {
  return p && p->functions ? p->code->function_count : 0;
}

static void stop_running(kiln_program *p) {
  for (size_t i = 0; i < function_count(p); i++) {
    program_destroy(p->functions[i].running);
    p->functions[i].running = NULL;
  }
  runtime_destroy(p->rt);
  p->rt = NULL;
  p->live_results = 0;
}

void kiln_program_destroy(kiln_program *p) {
  if (!p) return;
  stop_running(p);
  for (size_t i = 0; i < function_count(p); i++) free((void *)p->functions[i].public.arguments);
  workspace_destroy(&p->copies[0]);
  workspace_destroy(&p->copies[1]);
  own_stack_destroy(p->stack);
  free(p->functions);
  free(p->arguments);
  free(p->argument_views);
  free(p->results);
  free(p->result_views);
  if (p->owner.release) p->owner.release(p->owner.user);
  free(p);
}

kiln_status kiln_program_set(kiln_program *p, const char *option, const char *value) {
  kiln_status status = begin(p);
  if (status != KILN_OK) return status;
  if (!option || strcmp(option, "threads") != 0)
    return FAIL(p, KILN_INVALID, "unknown option '%s'; a program has: threads",
                option ? option : "");
  if (!value) value = "0";
  unsigned long threads = strtoul(value, NULL, 10);
  if (!*value || value[strspn(value, "0123456789")] || threads > MAX_THREADS)
    return FAIL(p, KILN_INVALID, "threads takes an integer from 0 to %d, not '%s'", MAX_THREADS,
                value);
  stop_running(p);
  p->threads = threads;
  return KILN_OK;
}

const kiln_function *kiln_program_function(const kiln_program *p, size_t index) {
  return index < function_count(p) ? &p->functions[index].public : NULL;
}

double kiln_program_device_seconds(const kiln_program *p) {
  const cuda_device *device = p && p->rt ? runtime_device(p->rt) : NULL;
  return device ? cuda_device_usage(device).seconds : 0;
}

// Calling

static kiln_status find_function(kiln_program *p, const char *name, function_entry **out) {
  for (size_t i = 0; i < function_count(p); i++) {
    *out = &p->functions[i];
    if (!name && function_count(p) == 1) return KILN_OK;
    if (strcmp((*out)->public.name, name ? name : "main") == 0) return KILN_OK;
  }
  say(p, "kiln: error: there is no public function '%s'; there are: ", name ? name : "main");
  for (size_t i = 0; i < function_count(p); i++)
    say(p, "%s%s", i ? ", " : "", p->functions[i].public.name);
  say(p, "\n");
  return KILN_INVALID;
}

static kiln_status check_count(kiln_program *p, const char *function, const char *noun,
                               size_t wanted, const DLTensor *given, size_t count) {
  if (!given) count = 0;
  if (count == wanted) return KILN_OK;
  return FAIL(p, KILN_INVALID, "@%s has %zu %s%s, but the call has %zu", function, wanted, noun,
              wanted == 1 ? "" : "s", count);
}

static kiln_status check_arguments(kiln_program *p, const function_entry *f,
                                   const DLTensor *given) {
  for (size_t i = 0; i < f->public.argument_count; i++) {
    const char *defect = dl_defect(&given[i]);
    if (defect) return FAIL(p, KILN_INVALID, "argument %zu of @%s %s", i, f->public.name, defect);
    if (dl_fits(&given[i], &f->signature.arguments[i])) continue;
    char wanted[DL_TYPE_TEXT_SIZE], found[DL_TYPE_TEXT_SIZE];
    return FAIL(p, KILN_INVALID, "argument %zu of @%s is %s, but the call has %s", i,
                f->public.name, dl_type_text(&f->public.arguments[i], wanted),
                dl_type_text(&given[i], found));
  }
  return KILN_OK;
}

static bool lies_in(const void *address, const void *start, size_t bytes) {
  return (uintptr_t)address - (uintptr_t)start < bytes;
}

// The call may reuse such memory while it still reads the argument.
static bool is_borrowed_result(const kiln_program *p, const void *address) {
  for (const result_view *r = p->result_views; r < p->result_views + p->live_results; r++)
    if (!r->is_callers && !r->taken && lies_in(address, r->tensor.data, r->bytes)) return true;
  return false;
}

static bool pass_arguments(kiln_program *p, const function_entry *f, const DLTensor *given) {
  workspace *copies = &p->copies[!p->turn];
  workspace_reset(copies);
  for (size_t i = 0; i < f->public.argument_count; i++) {
    argument_view *view = &p->argument_views[i];
    for (int dim = 0; dim < given[i].ndim; dim++) view->shape[dim] = given[i].shape[dim];
    unsigned width = f->signature.arguments[i].width;
    void *data = dl_start(&given[i]);
    size_t bytes = view->borrowed_bytes = dl_bytes(&given[i]);
    if (!bytes || !dl_is_ready(&given[i], width) || is_borrowed_result(p, data)) {
      view->borrowed_bytes = 0;
      data = workspace_take(copies, bytes);
      if (!data) return false;
      dl_copy(&given[i], width, data);
    }
    p->arguments[i] = (program_tensor){data, view->shape};
  }
  p->turn = !p->turn;
  return true;
}

static kiln_status start_running(kiln_program *p, function_entry *f) {
  if (!p->stack) p->stack = own_stack_create();
  if (!p->rt) p->rt = runtime_create(p->threads);
  if (!p->stack || !p->rt) return out_of_memory(p);
  if (p->driver && !runtime_device(p->rt)) {
    cuda_message why;
    runtime_set_device(p->rt, cuda_device_open(p->driver, p->code->cpu, &why));
    if (!runtime_device(p->rt)) return FAIL(p, KILN_REFUSED, "%s", why.text);
  }
  if (!f->running) f->running = program_create(p->rt, p->code->functions[f - p->functions]);
  return f->running ? KILN_OK : out_of_memory(p);
}

typedef struct {
  kiln_program *p;
  program *running;
  const program_error *error;
} pending_call;

// Helper threads start in here, so they inherit the default rounding too.
static void run_call(void *user) {
  pending_call *call = user;
  fenv_t callers;
  (void)fegetenv(&callers);
  (void)fesetenv(FE_DFL_ENV);
  call->error = program_call(call->running, call->p->arguments, call->p->results, NULL);
  (void)fesetenv(&callers);
}

static kiln_status report(kiln_program *p, const program_error *error) {
  say(p, "%s", *error->file ? error->file : "kiln");
  if (error->line) say(p, ":%u", error->line);
  say(p, ": error: %s\n", error->message);
  return KILN_REFUSED;
}

static DLTensor lend_result(kiln_program *p, const kiln_function *f, size_t i) {
  result_view *view = &p->result_views[i];
  view->tensor = f->results[i];
  view->tensor.data = p->results[i].data;
  dl_set_extents(&view->tensor, p->results[i].shape, &view->extents);
  view->bytes = dl_bytes(&view->tensor);
  view->taken = view->is_callers = false;
  for (size_t k = 0; k < f->argument_count; k++)
    view->is_callers |=
        lies_in(view->tensor.data, p->arguments[k].data, p->argument_views[k].borrowed_bytes);
  return view->tensor;
}

kiln_status kiln_program_call(kiln_program *p, const char *function, const DLTensor *arguments,
                              size_t argument_count, DLTensor *results, size_t result_count) {
  function_entry *entry = NULL;
  kiln_status status = begin(p);
  if (status == KILN_OK) status = find_function(p, function, &entry);
  if (status != KILN_OK) return status;
  const kiln_function *f = &entry->public;
  status = check_count(p, f->name, "argument", f->argument_count, arguments, argument_count);
  if (status == KILN_OK)
    status = check_count(p, f->name, "result", f->result_count, results, result_count);
  if (status == KILN_OK) status = check_arguments(p, entry, arguments);
  if (status == KILN_OK) status = start_running(p, entry);
  if (status != KILN_OK) return status;
  if (!pass_arguments(p, entry, arguments)) return out_of_memory(p);

  p->live_results = 0;
  pending_call call = {p, entry->running};
  own_stack_run(p->stack, run_call, &call);
  if (call.error) return report(p, call.error);
  p->live_results = f->result_count;
  for (size_t i = 0; i < f->result_count; i++) results[i] = lend_result(p, f, i);
  return KILN_OK;
}

// Giving results away

static bool is_shared(const kiln_program *p, const result_view *view) {
  for (const result_view *r = p->result_views; r < p->result_views + p->live_results; r++)
    if (r != view && !r->taken && r->tensor.data == view->tensor.data) return true;
  return false;
}

kiln_status kiln_program_take(kiln_program *p, size_t result, DLManagedTensor **out) {
  if (out) *out = NULL;
  kiln_status status = begin(p);
  if (status != KILN_OK) return status;
  if (!out) return FAIL(p, KILN_INVALID, "there is no place for the tensor");
  if (result >= p->live_results)
    return FAIL(p, KILN_INVALID, "the last call left no result %zu", result);
  result_view *view = &p->result_views[result];
  if (view->taken) return FAIL(p, KILN_INVALID, "result %zu has been taken already", result);

  *out = owned_tensor_create(&view->tensor, is_shared(p, view) ? NULL : runtime_buffers(p->rt));
  if (!*out) return out_of_memory(p);
  view->taken = true;
  return KILN_OK;
}
