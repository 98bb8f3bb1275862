// libcuda.c: a stand-in for NVIDIA's driver, for testing how kiln loads and calls the real one.
// It cannot run PTX: every kernel copies its first buffer to its second. It ends the process if it
// is called without a context or with a bad address, or if something is left unreleased.
//
// MOCK_LOG prints each call. MOCK_FAIL=N fails the Nth. MOCK_MAJOR is the device's generation, or 0
// for no device. MOCK_BYTES is its memory, and MOCK_SHARED a block's. MOCK_OLD, at compile time,
// leaves a function out.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_BUFFERS = 256, OUT_OF_MEMORY = 2, NO_DEVICE = 100, UNKNOWN = 999 };

static struct {
  char *start;
  size_t bytes;
} buffers[MAX_BUFFERS];
static size_t bytes_in_use;
static long calls, depth, handles;

static long setting(const char *name, long otherwise) {
  return getenv(name) ? strtol(getenv(name), NULL, 10) : otherwise;
}

static void require(int condition, const char *what) {
  if (condition) return;
  fprintf(stderr, "mock: MISUSE: %s\n", what);
  _Exit(99);
}

static int fails(const char *name, size_t bytes) {
  if (getenv("MOCK_LOG")) fprintf(stderr, bytes ? "%s %zu\n" : "%s\n", name, bytes);
  if (++calls != setting("MOCK_FAIL", 0)) return 0;
  fprintf(stderr, "mock: %s fails\n", name);
  return 1;
}

#define ENTER(bytes)                                                                               \
  if (fails(__func__, (bytes))) return UNKNOWN
#define ENTER_CONTEXT(bytes)                                                                       \
  require(depth > 0 || getenv("MOCK_FAIL"), "no context is current");                              \
  ENTER(bytes)

static size_t buffer_holding(const char *address, size_t bytes) {
  size_t i = 0;
  while (i < MAX_BUFFERS && (uintptr_t)address - (uintptr_t)buffers[i].start >= buffers[i].bytes)
    i++;
  require(i < MAX_BUFFERS && address + bytes <= buffers[i].start + buffers[i].bytes, "bad address");
  return i;
}

static int create(void **out) {
  *out = &handles;
  handles++;
  return 0;
}

static int destroy(const void *handle) {
  require(handle == &handles && handles-- > 0, "bad handle");
  return 0;
}

__attribute__((destructor)) static void check_released(void) {
  require(getenv("MOCK_FAIL") || (!handles && !bytes_in_use && !depth), "something has leaked");
}

// clang-format off
int cuInit(unsigned flags) { ENTER(0); return setting("MOCK_MAJOR", 9) ? (int)flags : NO_DEVICE; }
int cuDeviceGet(int *device, int ordinal) { ENTER(0); *device = ordinal; return 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { ENTER(0); return create(context) + device; }
int cuDevicePrimaryCtxRelease_v2(int device) { ENTER(0); return destroy(&handles) + device; }
int cuCtxPushCurrent_v2(void *context) { ENTER(0); depth++; return context != &handles; }
int cuCtxPopCurrent_v2(void **context) { ENTER_CONTEXT(0); depth--; *context = &handles; return 0; }
int cuCtxSetLimit(int limit, size_t value) { ENTER_CONTEXT(value); return limit != 2; }
int cuStreamCreate(void **stream, unsigned flags) { ENTER_CONTEXT(0); return create(stream) + (flags > 1); }
int cuStreamDestroy_v2(void *stream) { ENTER_CONTEXT(0); return destroy(stream); }
int cuStreamSynchronize(void *stream) { ENTER_CONTEXT(0); return stream != &handles; }
int cuModuleUnload(void *module) { ENTER_CONTEXT(0); return destroy(module); }
int cuFuncSetAttribute(void *f, int attribute, int value) { ENTER_CONTEXT((size_t)value); return !f || attribute != 8 || value > setting("MOCK_SHARED", value); }
int cuEventCreate(void **event, unsigned flags) { ENTER_CONTEXT(0); return create(event) + (int)flags; }
int cuEventDestroy_v2(void *event) { ENTER_CONTEXT(0); return destroy(event); }
int cuEventRecord(void *event, void *stream) { ENTER_CONTEXT(0); return !event || !stream; }
#ifndef MOCK_OLD
int cuEventElapsedTime(float *ms, void *start, void *end) { ENTER_CONTEXT(0); *ms = 0.25F; return !start || !end; }
#endif
// clang-format on

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  ENTER(0);
  *value = attribute == 75 ? (int)setting("MOCK_MAJOR", 9) : 0;
  return device;
}

int cuGetErrorString(int error, const char **text) {
  *text = error == OUT_OF_MEMORY ? "out of memory" : error == NO_DEVICE ? "none" : "mock failure";
  return 0;
}

int cuMemAlloc_v2(char **address, size_t bytes) {
  ENTER_CONTEXT(bytes);
  if (bytes_in_use + bytes > (size_t)setting("MOCK_BYTES", 1L << 30)) return OUT_OF_MEMORY;
  size_t i = 0;
  while (i < MAX_BUFFERS && buffers[i].start) i++;
  require(bytes && i < MAX_BUFFERS, "no bytes, or too many buffers");
  *address = buffers[i].start = memset(malloc(bytes), 0xff, bytes);
  bytes_in_use += buffers[i].bytes = bytes;
  return 0;
}

int cuMemFree_v2(char *address) {
  size_t i = buffer_holding(address, 0);
  ENTER_CONTEXT(buffers[i].bytes);
  free(address);
  bytes_in_use -= buffers[i].bytes;
  memset(&buffers[i], 0, sizeof buffers[i]);
  return 0;
}

int cuMemcpyHtoDAsync_v2(char *to, const void *from, size_t bytes, void *stream) {
  ENTER_CONTEXT(bytes);
  buffer_holding(to, bytes);
  memcpy(to, from, bytes);
  return !stream;
}

int cuMemcpyDtoHAsync_v2(void *to, const char *from, size_t bytes, void *stream) {
  ENTER_CONTEXT(bytes);
  buffer_holding(from, bytes);
  memcpy(to, from, bytes);
  return !stream;
}

static const char *loaded;

int cuModuleLoadData(void **module, const char *image) {
  ENTER_CONTEXT(0);
  require(strstr(image, "\n.target sm_") != NULL, "the image is no PTX");
  loaded = image;
  return create(module);
}

int cuModuleGetFunction(void **function, void *module, const char *name) {
  ENTER_CONTEXT(0);
  *function = strstr(loaded, name);
  return !module || !*function;
}

int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   void *stream, char ***parameters, void **extra) {
  ENTER_CONTEXT(shared_bytes);
  require(function && grid_x && grid_y && grid_z && block_x && block_y && block_z && stream &&
              !extra,
          "bad launch");
  char *from = *parameters[2], *to = *parameters[3];
  size_t bytes = buffers[buffer_holding(to, 0)].bytes;
  buffer_holding(from, bytes);
  memcpy(to, from, bytes);
  return 0;
}
