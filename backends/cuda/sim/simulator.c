// simulator.c: the driver's functions, with the checks that the real ones make.
// Like a real device, this one belongs to the process, and so is the one global here. Streams have
// nothing to do, since all work is done when it is asked for.
#include "backends/cuda/sim/gpu.h"
#include "backends/runtime/cuda_calls.h"
#include "core/support/guard.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { INVALID_DEVICE = 101, INVALID_CONTEXT = 201, INVALID_HANDLE = 400 };
enum { DEFAULT_HEAP_BYTES = 8 << 20 };

static struct {
  pthread_mutex_t mutex;
  size_t users; // Of the context.
  sim_gpu gpu;
} device = {PTHREAD_MUTEX_INITIALIZER};

static _Thread_local struct {
  size_t contexts; // How many it has pushed.
  sim_error error;
  sim_observer *observer;
  void *user;
} caller;

// Calls

PRINTF_LIKE(2, 3) static int fail(int code, const char *format, ...) {
  caller.error = (sim_error){code};
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(caller.error.text, sizeof caller.error.text, format, arguments);
  va_end(arguments);
  return code;
}

// Whatever the calls that take the device need, and give.
typedef struct call call;
struct call {
  int (*work)(sim_gpu *g, call *c);
  cuda_address address;
  size_t bytes;
  const void *from;
  void *to;
  int code;
};

static void do_call(void *user) {
  call *c = user;
  c->code = c->work(&device.gpu, c);
}

static int with_device(call *c) {
  if (!caller.contexts) return fail(INVALID_CONTEXT, "the thread has no current context");
  pthread_mutex_lock(&device.mutex);
  guard_outcome outcome = guard_run(do_call, c);
  if (outcome.status != KILN_OK)
    device.gpu.error.code = c->code =
        fail(outcome.status == KILN_NO_MEMORY ? CUDA_OUT_OF_MEMORY : CUDA_LAUNCH_FAILED, "%s",
             outcome.reason);
  if (device.gpu.launch.kernel) sim_end_run(&device.gpu);
  device.gpu.error.code = CUDA_OK;
  pthread_mutex_unlock(&device.mutex);
  return c->code;
}

static int error_text(int error, const char **text) {
  *text = error == caller.error.code && error ? caller.error.text : "no further details";
  return CUDA_OK;
}

bool cuda_simulator_take_culprits(sim_culprits *out) {
  bool is_fault = caller.error.is_fault;
  caller.error.is_fault = false;
  *out = caller.error.culprits;
  return is_fault;
}

void cuda_simulator_observe(sim_observer *observer, void *user) {
  caller.observer = observer;
  caller.user = user;
}

// The device and its context

static int init(unsigned flags) {
  return flags ? fail(CUDA_INVALID_VALUE, "the flags of cuInit must be 0") : CUDA_OK;
}

static int get_device(int *out, int ordinal) {
  *out = 0;
  return ordinal ? fail(INVALID_DEVICE, "the simulator has one device") : CUDA_OK;
}

// It is as new as any architecture that kiln compiles for.
static int get_attribute(int *value, int attribute, int which) {
  (void)which;
  if (attribute != CUDA_ATTRIBUTE_CAPABILITY_MAJOR && attribute != CUDA_ATTRIBUTE_CAPABILITY_MINOR)
    return fail(CUDA_INVALID_VALUE, "the simulator does not model device attribute %d", attribute);
  *value = attribute == CUDA_ATTRIBUTE_CAPABILITY_MAJOR ? 9 : 0;
  return CUDA_OK;
}

static int retain_context(cuda_handle *context, int which) {
  (void)which;
  pthread_mutex_lock(&device.mutex);
  if (!device.users++) device.gpu.memory.heap_limit = DEFAULT_HEAP_BYTES;
  pthread_mutex_unlock(&device.mutex);
  *context = &device;
  return CUDA_OK;
}

static void drop_module(sim_gpu *g, sim_module **link) {
  sim_module *module = *link;
  *link = module->next;
  sim_module_destroy(g, module);
  free(module);
}

static int release_context(int which) {
  (void)which;
  sim_gpu *g = &device.gpu;
  pthread_mutex_lock(&device.mutex);
  bool is_retained = device.users;
  if (is_retained && !--device.users) {
    while (g->modules) drop_module(g, &g->modules);
    sim_release_workers(g);
    sim_memory_destroy(&g->memory);
    *g = (sim_gpu){0};
  }
  pthread_mutex_unlock(&device.mutex);
  return is_retained ? CUDA_OK : fail(INVALID_CONTEXT, "the context is not retained");
}

static int push_context(cuda_handle context) {
  if (context != &device) return fail(INVALID_CONTEXT, "this is not the simulator's context");
  caller.contexts++;
  return CUDA_OK;
}

static int pop_context(cuda_handle *context) {
  if (!caller.contexts) return fail(INVALID_CONTEXT, "the thread has no current context");
  caller.contexts--;
  if (context) *context = &device;
  return CUDA_OK;
}

static int do_set_heap(sim_gpu *g, call *c) {
  g->memory.heap_limit = c->bytes;
  return CUDA_OK;
}

static int set_limit(int limit, size_t value) {
  if (limit != CUDA_LIMIT_HEAP_SIZE)
    return fail(CUDA_INVALID_VALUE, "the simulator does not model limit %d", limit);
  return with_device(&(call){do_set_heap, .bytes = value});
}

// Streams and events

static int use_stream(cuda_handle stream) {
  if (!caller.contexts) return fail(INVALID_CONTEXT, "the thread has no current context");
  return !stream || stream == &device.gpu ? CUDA_OK : fail(INVALID_HANDLE, "this is no stream");
}

static int create_stream(cuda_handle *stream, unsigned flags) {
  (void)flags;
  return use_stream(*stream = &device.gpu);
}

static int create_event(cuda_handle *event, unsigned flags) {
  (void)flags;
  *event = calloc(1, sizeof(struct timespec));
  return *event ? CUDA_OK : fail(CUDA_OUT_OF_MEMORY, "there is no memory for an event");
}

static int destroy_event(cuda_handle event) {
  free(event);
  return CUDA_OK;
}

static int record_event(cuda_handle event, cuda_handle stream) {
  clock_gettime(CLOCK_MONOTONIC, event);
  return use_stream(stream);
}

static int elapsed_ms(float *ms, cuda_handle start, cuda_handle end) {
  const struct timespec *from = start, *to = end;
  if (!(from->tv_sec | from->tv_nsec) || !(to->tv_sec | to->tv_nsec))
    return fail(INVALID_HANDLE, "an event has not been recorded");
  *ms = (float)((double)(to->tv_sec - from->tv_sec) * 1e3 +
                (double)(to->tv_nsec - from->tv_nsec) * 1e-6);
  return CUDA_OK;
}

// Memory

static int do_allocate(sim_gpu *g, call *c) {
  if (!c->bytes) return fail(CUDA_INVALID_VALUE, "a buffer cannot be empty");
  c->address = sim_allocate(&g->memory, c->bytes, BUFFER_OF_HOST);
  return c->address ? CUDA_OK
                    : fail(CUDA_OUT_OF_MEMORY, "there is no room for %zu bytes", c->bytes);
}

static int allocate(cuda_address *address, size_t bytes) {
  call c = {do_allocate, .bytes = bytes};
  int code = with_device(&c);
  *address = c.address;
  return code;
}

static int do_release(sim_gpu *g, call *c) {
  if (!c->address || sim_release(&g->memory, c->address, BUFFER_OF_HOST)) return CUDA_OK;
  return fail(CUDA_INVALID_VALUE, "what is released is not the start of a live buffer");
}

static int release(cuda_address address) { return with_device(&(call){do_release, address}); }

static int do_copy(sim_gpu *g, call *c) {
  if (!c->bytes) return CUDA_OK;
  const sim_buffer *buffer = sim_buffer_of(&g->memory, c->address);
  if (!buffer || buffer->owner != BUFFER_OF_HOST)
    return fail(CUDA_INVALID_VALUE, "the device's side of a copy is no live buffer");
  size_t offset = c->address - buffer->start;
  if (offset > buffer->bytes || c->bytes > buffer->bytes - offset)
    return fail(CUDA_INVALID_VALUE, "a copy of %zu bytes at offset %td leaves its %zu-byte buffer",
                c->bytes, (ptrdiff_t)offset, buffer->bytes);
  memcpy(c->to ? c->to : buffer->data + offset, c->to ? buffer->data + offset : c->from, c->bytes);
  return CUDA_OK;
}

static int upload(cuda_address to, const void *from, size_t bytes, cuda_handle stream) {
  int code = use_stream(stream);
  return code ? code : with_device(&(call){do_copy, to, bytes, .from = from});
}

static int download(void *to, cuda_address from, size_t bytes, cuda_handle stream) {
  int code = use_stream(stream);
  return code ? code : with_device(&(call){do_copy, from, bytes, .to = to});
}

// Modules

static int do_load(sim_gpu *g, call *c) {
  sim_module *module = memory_allocate(1, sizeof *module);
  module->next = g->modules;
  g->modules = c->to = module;
  diag_engine diag = {0};
  int code = CUDA_OK;
  if (sim_translate(g, &diag, c->from, c->bytes, module) != KILN_OK) {
    code = fail(CUDA_INVALID_IMAGE, "%s", diag.messages.at[0].message);
    drop_module(g, &g->modules);
  }
  diag_destroy(&diag);
  return code;
}

static int load_module(cuda_handle *module, const void *image) {
  uint64_t size;
  memcpy(&size, (const char *)image - offsetof(cuda_image, bytes), sizeof size);
  call c = {do_load, .bytes = size, .from = image};
  int code = with_device(&c);
  *module = code ? NULL : c.to;
  return code;
}

static int do_unload(sim_gpu *g, call *c) {
  sim_module **link = &g->modules;
  while (*link && *link != c->to) link = &(*link)->next;
  if (!*link) return fail(INVALID_HANDLE, "this is no loaded module");
  drop_module(g, link);
  return CUDA_OK;
}

static int unload_module(cuda_handle module) {
  return with_device(&(call){do_unload, .to = module});
}

static int get_function(cuda_handle *function, cuda_handle handle, const char *name) {
  sim_module *module = handle;
  for (size_t i = 0; i < module->kernels.count; i++) {
    *function = &module->kernels.at[i];
    if (str_equal(module->kernels.at[i].name, name)) return CUDA_OK;
  }
  *function = NULL;
  return fail(CUDA_NOT_FOUND, "the module has no kernel %s", name);
}

static int set_attribute(cuda_handle function, int attribute, int value) {
  sim_kernel *k = function;
  if (attribute != CUDA_FUNCTION_MAX_DYNAMIC_SHARED)
    return fail(CUDA_INVALID_VALUE, "the simulator does not model kernel attribute %d", attribute);
  if (value < 0 || (uint32_t)value > k->shared_possible)
    return fail(CUDA_INVALID_VALUE,
                "kernel %s asks for %d bytes of shared memory, but its GPU allows %u", k->name,
                value, k->shared_possible);
  k->shared_allowed = (uint32_t)value;
  return CUDA_OK;
}

// Launches

static cuda_address parameter_address(const sim_launch *l, size_t i) {
  cuda_address address = 0;
  if (l->kernel->parameters.at[i].is_pointer) memcpy(&address, l->parameters[i], sizeof address);
  return address;
}

static int check_launch(const sim_launch *l) {
  const sim_kernel *k = l->kernel;
  if (!l->blocks || l->blocks > INT32_MAX)
    return fail(CUDA_INVALID_VALUE, "kernel %s has %u blocks, but a grid has 1 to %d", k->name,
                l->blocks, INT32_MAX);
  if (!l->thread_count || l->thread_count > MAX_THREADS)
    return fail(CUDA_INVALID_VALUE, "kernel %s has %u threads, but a block has 1 to %d", k->name,
                l->thread_count, MAX_THREADS);
  if (k->required_threads && l->thread_count != k->required_threads)
    return fail(CUDA_INVALID_VALUE, "kernel %s has %u threads, but was compiled for %u", k->name,
                l->thread_count, k->required_threads);
  if (l->shared_bytes > k->shared_allowed)
    return fail(CUDA_INVALID_VALUE,
                "kernel %s has %u bytes of shared memory, but has not opted in to more than %u",
                k->name, l->shared_bytes, k->shared_allowed);
  for (size_t i = 0; i < k->parameters.count; i++)
    if (parameter_address(l, i) % k->parameters.at[i].alignment)
      return fail(CUDA_MISALIGNED_ADDRESS,
                  "misaligned: parameter %zu of kernel %s needs a multiple of %" PRIu64, i, k->name,
                  k->parameters.at[i].alignment);
  return CUDA_OK;
}

// A buffer is read-only if all the parameters that point into it say so.
static void mark_read_only(sim_gpu *g) {
  const sim_launch *l = &g->launch;
  for (int writable = 0; writable < 2; writable++)
    for (size_t i = 0; i < l->kernel->parameters.count; i++) {
      sim_buffer *buffer = sim_buffer_of(&g->memory, parameter_address(l, i));
      if (!buffer || l->kernel->parameters.at[i].may_write != writable) continue;
      sim_touch(&g->memory, buffer);
      buffer->is_read_only = !writable || buffer->is_constant;
    }
}

static int do_launch(sim_gpu *g, call *c) {
  g->launch = *(const sim_launch *)c->from;
  mark_read_only(g);
  if (caller.observer) g->launch.counters = sim_counters_create(&g->launch);
  sim_run(g);
  if (g->error.code) return (caller.error = g->error).code;
  if (caller.observer) {
    sim_launch_counts counts = sim_counts_of(&g->launch);
    caller.observer(caller.user, &counts);
  }
  return CUDA_OK;
}

static int launch(cuda_handle function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                  unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                  cuda_handle stream, void **parameters, void **extra) {
  if (grid_y != 1 || grid_z != 1 || block_y != 1 || block_z != 1 || extra)
    return fail(CUDA_INVALID_VALUE,
                "the simulator models launches of one dimension, without extra options");
  sim_launch l = {function, grid_x, block_x, shared_bytes, parameters};
  int code = use_stream(stream);
  if (!code) code = check_launch(&l);
  return code ? code : with_device(&(call){do_launch, .from = &l});
}

const cuda_driver *cuda_simulator(void) {
  static const cuda_driver table = {
      .init = init,
      .get_device = get_device,
      .get_attribute = get_attribute,
      .retain_context = retain_context,
      .release_context = release_context,
      .push_context = push_context,
      .pop_context = pop_context,
      .set_limit = set_limit,
      .create_stream = create_stream,
      .destroy_stream = use_stream,
      .synchronize = use_stream,
      .allocate = allocate,
      .release = release,
      .upload = upload,
      .download = download,
      .load_module = load_module,
      .unload_module = unload_module,
      .get_function = get_function,
      .set_attribute = set_attribute,
      .launch = launch,
      .create_event = create_event,
      .destroy_event = destroy_event,
      .record_event = record_event,
      .elapsed_ms = elapsed_ms,
      .error_text = error_text,
  };
  return &table;
}
