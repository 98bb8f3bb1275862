// cuda_device.c: the context, the stream and its events, and launches.
// Launches are not waited for, unless a kernel can fail: what follows relies on its checks.
#include "backends/runtime/cuda_calls.h"
#include "backends/runtime/cuda_state.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
  MAX_GRID = INT32_MAX,
  SHARED_WITHOUT_ASKING = 48 << 10,
  HEAP_BYTES = 512 << 20,
  NON_BLOCKING_STREAM = 1,
};

// Failures

static bool explain(const cuda_driver *driver, int result, const char *lead, cuda_message *why) {
  const char *text = NULL;
  if (result == CUDA_OK) return true;
  if (driver->error_text(result, &text) != CUDA_OK || !text) text = "unknown error";
  (void)snprintf(why->text, sizeof why->text, "%s%s (CUDA error %d)", lead, text, result);
  return false;
}

bool cuda_succeeded(cuda_device *d, int result) {
  return *d->failure.text ? result == CUDA_OK : explain(d->driver, result, "", &d->failure);
}

bool cuda_lacks_host_memory(cuda_device *d) {
  if (!*d->failure.text) d->failure = (cuda_message){"the host is out of memory"};
  return false;
}

const char *cuda_device_failure(const cuda_device *d) { return d->failure.text; }

// Kernels

typedef struct loaded_function {
  struct loaded_function *next;
  const char *name;
  cuda_handle handle;
} loaded_function;

typedef struct {
  word_entry entry;
  cuda_handle handle;
  loaded_function *functions;
} loaded_module;

static void unload_module(void *device, word_entry *entry) {
  cuda_device *d = device;
  loaded_module *m = (loaded_module *)entry;
  for (loaded_function *f = m->functions, *next; f; f = next) {
    next = f->next;
    free(f);
  }
  if (m->handle) (void)cuda_succeeded(d, d->driver->unload_module(m->handle));
  free(m);
}

static bool find_module(cuda_device *d, const cuda_image *image, loaded_module **out) {
  loaded_module *m = *out = (loaded_module *)word_table_find(&d->modules, (uintptr_t)image);
  if (!m) {
    m = *out = calloc(1, sizeof *m);
    if (!m) return cuda_lacks_host_memory(d);
    m->entry.key = (uintptr_t)image;
    word_table_add(&d->modules, &m->entry);
  }
  cuda_handle handle = m->handle;
  if (!handle && !cuda_succeeded(d, d->driver->load_module(&handle, image->bytes))) return false;
  m->handle = handle;
  return true;
}

// The size is fixed once any kernel of the context, ours or not, has used the heap.
static bool size_heap(cuda_device *d) {
  if (d->has_sized_heap) return true;
  int result = d->driver->set_limit(CUDA_LIMIT_HEAP_SIZE, HEAP_BYTES);
  return d->has_sized_heap = result == CUDA_INVALID_VALUE || cuda_succeeded(d, result);
}

// A GPU of a later generation may have less of it than the one that the code is for.
static bool allow_shared(cuda_device *d, cuda_handle function, int bytes) {
  if (bytes <= SHARED_WITHOUT_ASKING) return true;
  char lead[64];
  (void)snprintf(lead, sizeof lead, "a block needs %d bytes of shared memory: ", bytes);
  int result = d->driver->set_attribute(function, CUDA_FUNCTION_MAX_DYNAMIC_SHARED, bytes);
  return explain(d->driver, result, lead, &d->failure);
}

static bool find_function(cuda_device *d, const cuda_launch *launch, cuda_handle *out) {
  loaded_module *m;
  if ((launch->uses_heap && !size_heap(d)) || !find_module(d, launch->image, &m)) return false;
  for (const loaded_function *f = m->functions; f; f = f->next) {
    *out = f->handle;
    if (f->name == launch->name) return true;
  }
  if (!cuda_succeeded(d, d->driver->get_function(out, m->handle, launch->name))) return false;
  if (!allow_shared(d, *out, (int)launch->shared_bytes)) return false;
  loaded_function *f = malloc(sizeof *f);
  if (!f) return cuda_lacks_host_memory(d);
  *f = (loaded_function){m->functions, launch->name, *out};
  m->functions = f;
  return true;
}

// Opening and closing

bool cuda_is_arch(const char *name) { return strncmp(name, "sm_", strlen("sm_")) == 0; }

bool cuda_find_device(const cuda_driver *driver, const char *arch, int *out, cuda_message *why) {
  int major = 0, minor = 0, result = driver->init(0);
  if (!result) result = driver->get_device(out, 0);
  if (!result) result = driver->get_attribute(&major, CUDA_ATTRIBUTE_CAPABILITY_MAJOR, *out);
  if (!result) result = driver->get_attribute(&minor, CUDA_ATTRIBUTE_CAPABILITY_MINOR, *out);
  if (!explain(driver, result, "there is no CUDA device: ", why)) return false;
  if (10 * major + minor >= strtol(arch + strlen("sm_"), NULL, 10)) return true;
  (void)snprintf(why->text, sizeof why->text,
                 "the code is for %s, but the GPU is an older one: sm_%d%d", arch, major, minor);
  return false;
}

static bool clear_failure_record(cuda_device *d) {
  static const cuda_failure none = {0};
  return cuda_succeeded(d, d->driver->upload(d->failure_record, &none, sizeof none, d->stream));
}

static bool leave_context(cuda_device *d) {
  cuda_handle context;
  return cuda_succeeded(d, d->driver->pop_context(&context));
}

static bool set_up(cuda_device *d) {
  const cuda_driver *driver = d->driver;
  if (!cuda_succeeded(d, driver->retain_context(&d->context, d->number)) || !cuda_begin_call(d))
    return false;
  bool is_ready = cuda_succeeded(d, driver->create_stream(&d->stream, NON_BLOCKING_STREAM)) &&
                  cuda_succeeded(d, driver->create_event(&d->started, 0)) &&
                  cuda_succeeded(d, driver->create_event(&d->ended, 0)) &&
                  cuda_succeeded(d, driver->allocate(&d->failure_record, sizeof(cuda_failure))) &&
                  clear_failure_record(d);
  return leave_context(d) && is_ready;
}

cuda_device *cuda_device_open(const cuda_driver *driver, const char *arch, cuda_message *why) {
  int number;
  if (!cuda_find_device(driver, arch, &number, why)) return NULL;
  cuda_device *d = malloc(sizeof *d);
  if (d) *d = (cuda_device){driver, number};
  if (d && set_up(d)) return d;
  (void)snprintf(why->text, sizeof why->text, "cannot set up the GPU: %.900s",
                 d ? d->failure.text : "the host is out of memory");
  cuda_device_close(d);
  return NULL;
}

// A failure here has nowhere to go, and stops nothing.
void cuda_device_close(cuda_device *d) {
  if (!d) return;
  const cuda_driver *driver = d->driver;
  bool is_current = d->context && cuda_begin_call(d);
  cuda_memory_destroy(d);
  word_table_each(&d->modules, unload_module, d);
  word_table_destroy(&d->modules);
  if (d->failure_record) (void)driver->release(d->failure_record);
  if (d->started) (void)driver->destroy_event(d->started);
  if (d->ended) (void)driver->destroy_event(d->ended);
  if (d->stream) (void)driver->destroy_stream(d->stream);
  if (is_current) (void)leave_context(d);
  if (d->context) (void)driver->release_context(d->number);
  free(d);
}

// Calls

bool cuda_begin_call(cuda_device *d) {
  d->failure.text[0] = '\0';
  d->seconds = 0;
  return cuda_succeeded(d, d->driver->push_context(d->context));
}

bool cuda_wait(cuda_device *d) {
  if (!d->is_busy) return true;
  d->is_busy = false;
  float ms;
  if (!cuda_succeeded(d, d->driver->record_event(d->ended, d->stream)) ||
      !cuda_succeeded(d, d->driver->synchronize(d->stream)) ||
      !cuda_succeeded(d, d->driver->elapsed_ms(&ms, d->started, d->ended)))
    return false;
  d->seconds += 1e-3 * ms;
  return true;
}

bool cuda_download(cuda_device *d, void *to, cuda_address from, uint64_t bytes) {
  return !bytes ||
         (cuda_wait(d) && cuda_succeeded(d, d->driver->download(to, from, bytes, d->stream)) &&
          cuda_succeeded(d, d->driver->synchronize(d->stream)));
}

// An upload may still be reading the caller's memory, if that is page-locked.
bool cuda_end_call(cuda_device *d) {
  bool is_done = cuda_wait(d) && cuda_succeeded(d, d->driver->synchronize(d->stream));
  cuda_memory_end_call(d);
  return leave_context(d) && is_done && !*d->failure.text;
}

cuda_usage cuda_device_usage(const cuda_device *d) {
  return (cuda_usage){d->seconds, d->memory.bytes};
}

// Launches

static bool enqueue(cuda_device *d, cuda_launch *launch) {
  cuda_handle function;
  if (!find_function(d, launch, &function)) return false;
  if (!d->is_busy && !cuda_succeeded(d, d->driver->record_event(d->started, d->stream)))
    return false;
  d->is_busy = true;
  void *addresses[CUDA_MAX_PARAMETERS];
  for (int64_t i = 0; i < launch->parameter_count; i++) addresses[i] = &launch->parameters[i];
  launch->parameters[CUDA_FAILURE].integer = (int64_t)d->failure_record;
  for (int64_t first = 0, count; first < launch->blocks; first += count) {
    count = launch->blocks - first < MAX_GRID ? launch->blocks - first : MAX_GRID;
    launch->parameters[CUDA_FIRST_BLOCK].integer = first;
    if (!cuda_succeeded(
            d, d->driver->launch(function, (unsigned)count, 1, 1, (unsigned)launch->threads, 1, 1,
                                 (unsigned)launch->shared_bytes, d->stream, addresses, NULL)))
      return false;
  }
  return true;
}

uint32_t kiln_cuda_launch(runtime_worker *worker, uint32_t site, cuda_launch *launch) {
  cuda_device *d = runtime_device(worker->owner);
  if (launch->blocks <= 0) return 0;
  if (!enqueue(d, launch)) return site;
  if (!launch->can_fail) return 0;
  cuda_failure record;
  if (!cuda_download(d, &record, d->failure_record, sizeof record)) return site;
  if (record.number && !clear_failure_record(d)) return site;
  memcpy(worker->error_values, record.values, sizeof record.values);
  return record.number;
}
