// cuda_state.h: what cuda_device.c and cuda_memory.c share.
#pragma once

#include "backends/runtime/cuda_device.h"
#include "backends/runtime/word_table.h"

typedef struct {
  word_table buffers; // All of them, by address.
  word_table idle;    // By size.
  word_table mirrors; // By host address.
  uint64_t bytes, calls;
  void *reads[2]; // What the latest two `kiln_cuda_read` gave, the older first.
} cuda_memory;

struct cuda_device {
  const cuda_driver *driver;
  int number;
  cuda_handle context, stream;
  cuda_handle started, ended; // Events.
  bool is_busy;               // `started` is recorded, and launches have followed it.
  bool has_sized_heap;
  double seconds;
  cuda_address failure_record;
  word_table modules; // By image.
  cuda_memory memory;
  cuda_message failure;
};

// Takes what a function of the driver returned.
bool cuda_succeeded(cuda_device *d, int result);
bool cuda_lacks_host_memory(cuda_device *d);
// Waits for the device, and then for the copy.
bool cuda_download(cuda_device *d, void *to, cuda_address from, uint64_t bytes);

void cuda_memory_end_call(cuda_device *d);
void cuda_memory_destroy(cuda_device *d);
