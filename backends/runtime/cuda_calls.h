// cuda_calls.h: what the host's part of a dispatch for a GPU calls, and how its kernels are called.
// Inside such a dispatch every memref holds device addresses; at its boundary they are the host's,
// as any other dispatch's are.
//
// A call that can fail takes the number of its site and returns 0, or what the dispatch is to
// return: its own number, to which the device adds the driver's reason, or that of the site in a
// kernel that failed.
#pragma once

#include "backends/runtime/runtime.h"

// The device code of one dispatch: terminated PTX, or LLVM bitcode for the simulator.
typedef struct {
  uint64_t size;
  char bytes[];
} cuda_image;

// Where the first thread that fails says why. It sets `number` from 0, atomically, and then the
// rest.
typedef struct {
  uint32_t number; // The site's.
  int64_t values[2];
} cuda_failure;

// Each parameter of a kernel is one `runtime_slot`. The runtime fills in the first ones.
enum {
  CUDA_FAILURE,     // The device address of a `cuda_failure`.
  CUDA_FIRST_BLOCK, // Added to `blockIdx.x`, for a grid that takes several launches.
  CUDA_OWN_PARAMETERS,
  CUDA_MAX_PARAMETERS = 4096 / sizeof(runtime_slot),
};

// Grids and blocks have one dimension, and all shared memory is dynamic. A run of `runtime_slot`.
typedef struct {
  const cuda_image *image;
  const char *name;
  int64_t blocks; // May be 0.
  int64_t threads, shared_bytes;
  int64_t uses_heap; // Whether it calls `malloc`.
  int64_t can_fail;  // Whether it may write to the `cuda_failure`.
  int64_t parameter_count;
  runtime_slot parameters[];
} cuda_launch;

// Of device buffers, whole ones. One of no bytes has the address 0.
enum { CUDA_BUFFER_ALIGNMENT = 256 };

// The device's copy of an argument or a constant, which is never written or released.
uint32_t kiln_cuda_import(runtime_worker *worker, uint32_t site, const void *host, uint64_t bytes,
                          void **device);
uint32_t kiln_cuda_allocate(runtime_worker *worker, uint32_t site, uint64_t bytes, void **device);
// Launches that are under way may still use the buffer.
void kiln_cuda_release(runtime_worker *worker, void *device);
// Makes a result of an allocated buffer. `*host` is a buffer of the workspace that stands for it.
uint32_t kiln_cuda_export(runtime_worker *worker, uint32_t site, void *device, uint64_t bytes,
                          void **host);
// Waits for the device, and gives a copy of part of a buffer that lasts until the second next read.
uint32_t kiln_cuda_read(runtime_worker *worker, uint32_t site, const void *device, uint64_t bytes,
                        void **host);
uint32_t kiln_cuda_launch(runtime_worker *worker, uint32_t site, cuda_launch *launch);
