// cuda_device.h: a GPU as a runtime holds it: one stream, pooled memory and the loaded kernels.
// The host knows a value on the device by its *stand-in*, a host buffer of the same size that is
// filled only when the host reads it. So values pass from one dispatch to the next without a copy.
//
// All but opening and closing happens between `cuda_begin_call` and `cuda_end_call`, unless it says
// otherwise. What returns false has left the reason in `cuda_device_failure`.
#pragma once

#include "backends/runtime/cuda_driver.h"
#include "backends/runtime/runtime.h"

enum { CUDA_MESSAGE_SIZE = 1024 };
typedef struct {
  char text[CUDA_MESSAGE_SIZE];
} cuda_message;

// Whether a processor's name, such as a library records, is a GPU's.
bool cuda_is_arch(const char *name);
// NVIDIA's driver, which is loaded on first use and then stays. NULL, with a reason, without one.
const cuda_driver *cuda_load_driver(cuda_message *why);
// Whether the driver has a device that runs code for `arch`, such as "sm_80". Takes no context.
bool cuda_find_device(const cuda_driver *driver, const char *arch, int *out, cuda_message *why);

// NULL, with a reason, on failure.
cuda_device *cuda_device_open(const cuda_driver *driver, const char *arch, cuda_message *why);
void cuda_device_close(cuda_device *d);
// What the driver said of the first failure in the latest call, or "".
const char *cuda_device_failure(const cuda_device *d);

// Makes the device's context this thread's. End the call only if this succeeds.
bool cuda_begin_call(cuda_device *d);
// Waits for the device, takes back all but the lasting buffers, and restores the thread's context.
bool cuda_end_call(cuda_device *d);
bool cuda_wait(cuda_device *d);

// Fills the stand-ins whose addresses are among the slots.
bool cuda_fetch(cuda_device *d, const runtime_slot *slots, size_t count);
// These two work outside a call too. The first promises that the memory never changes, so that one
// upload serves all calls. The second is for a stand-in, or such memory, that ceases to exist.
bool cuda_declare_constant(cuda_device *d, const void *host);
void cuda_forget(cuda_device *d, const void *host);
// Makes `to` a stand-in, lasting from call to call, for the same value as the stand-in `from`.
bool cuda_keep(cuda_device *d, const void *from, void *to);

typedef struct {
  // The time between the events around each run of launches, so without the copies. It is that of
  // the latest call, up to its latest wait.
  double seconds;
  uint64_t bytes; // Held now, in use or not.
} cuda_usage;
cuda_usage cuda_device_usage(const cuda_device *d);
