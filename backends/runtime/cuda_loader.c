// cuda_loader.c: fills a `cuda_driver` from libcuda, which nothing links.
#include "backends/runtime/cuda_device.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define FIELD(name) offsetof(cuda_driver, name)
static const struct {
  size_t offset;
  const char *symbol;
} functions[] = {
    {FIELD(init), "cuInit"},
    {FIELD(get_device), "cuDeviceGet"},
    {FIELD(get_attribute), "cuDeviceGetAttribute"},
    {FIELD(retain_context), "cuDevicePrimaryCtxRetain"},
    {FIELD(release_context), "cuDevicePrimaryCtxRelease_v2"},
    {FIELD(push_context), "cuCtxPushCurrent_v2"},
    {FIELD(pop_context), "cuCtxPopCurrent_v2"},
    {FIELD(set_limit), "cuCtxSetLimit"},
    {FIELD(create_stream), "cuStreamCreate"},
    {FIELD(destroy_stream), "cuStreamDestroy_v2"},
    {FIELD(synchronize), "cuStreamSynchronize"},
    {FIELD(allocate), "cuMemAlloc_v2"},
    {FIELD(release), "cuMemFree_v2"},
    {FIELD(upload), "cuMemcpyHtoDAsync_v2"},
    {FIELD(download), "cuMemcpyDtoHAsync_v2"},
    {FIELD(load_module), "cuModuleLoadData"},
    {FIELD(unload_module), "cuModuleUnload"},
    {FIELD(get_function), "cuModuleGetFunction"},
    {FIELD(set_attribute), "cuFuncSetAttribute"},
    {FIELD(launch), "cuLaunchKernel"},
    {FIELD(create_event), "cuEventCreate"},
    {FIELD(destroy_event), "cuEventDestroy_v2"},
    {FIELD(record_event), "cuEventRecord"},
    {FIELD(elapsed_ms), "cuEventElapsedTime"},
    {FIELD(error_text), "cuGetErrorString"},
};
enum { FUNCTION_COUNT = sizeof functions / sizeof *functions };
_Static_assert(FUNCTION_COUNT * sizeof(void *) == sizeof(cuda_driver), "a row for each field");

// The driver belongs to the process.
static cuda_driver driver;
static cuda_message failure;

static void load(void) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    (void)snprintf(failure.text, sizeof failure.text, "there is no CUDA driver (%s)", dlerror());
    return;
  }
  for (size_t i = 0; i < FUNCTION_COUNT && !*failure.text; i++) {
    void *address = dlsym(library, functions[i].symbol);
    memcpy((char *)&driver + functions[i].offset, (void *)&address, sizeof address);
    if (!address)
      (void)snprintf(failure.text, sizeof failure.text, "the CUDA driver is too old: it lacks %s",
                     functions[i].symbol);
  }
}

const cuda_driver *cuda_load_driver(cuda_message *why) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  (void)pthread_once(&once, load);
  *why = failure;
  return *failure.text ? NULL : &driver;
}
