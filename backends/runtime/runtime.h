// runtime.h: all that compiled code needs while it runs: threads, buffers and an error record.
// It uses neither LLVM nor the rest of kiln. One call runs on a runtime at a time.
// Compiled code holds no location: a function returns 0, or the number of the place that failed.
#pragma once

#include "backends/runtime/workspace.h"

#include <stdbool.h>

typedef struct runtime runtime;
typedef struct cuda_device cuda_device;

// Arguments, results and the operands of checks travel as runs of these.
typedef union {
  void *pointer;
  int64_t integer;
} runtime_slot;

// One thread's part of a runtime, and the first argument of every compiled function.
typedef struct {
  // Compiled code that fails stores the integers of its message through the worker's address.
  _Alignas(BUFFER_ALIGNMENT) int64_t error_values[2];
  const runtime_slot *constants; // The addresses of the running kernel's, which it reads here.
  runtime *owner;
  workspace buffers;
} runtime_worker;

typedef struct {
  uint32_t number; // 0: none.
  int64_t values[2];
} runtime_error;

typedef uint32_t runtime_entry(runtime_worker *worker, runtime_slot *slots);
// Runs the trips from `begin` up to `end` in order, and stops at the first that fails.
typedef uint32_t runtime_loop_body(runtime_worker *worker, const void *closure, int64_t begin,
                                   int64_t end);

typedef struct {
  bool (*run)(void *user, uint32_t number, const runtime_slot *operands); // False: no memory.
  void *user;
} runtime_check_handler;

enum { RUNTIME_MAX_THREADS = 4096 };

// `threads` is 0 for one on each CPU allowed; they start when first needed. NULL without memory.
runtime *runtime_create(size_t threads);
void runtime_destroy(runtime *rt);
// Hands over the GPU that kernels launch on, before there is any program.
void runtime_set_device(runtime *rt, cuda_device *device);
// NULL without one.
cuda_device *runtime_device(const runtime *rt);
// First takes back every buffer of the previous call, whether it failed or returned some.
runtime_error runtime_call(runtime *rt, runtime_entry *entry, runtime_slot *slots,
                           runtime_check_handler checks);

typedef struct {
  uint64_t system_allocations; // Ever.
  size_t touched_bytes;
} runtime_usage;
// Of all its threads' workspaces.
runtime_usage runtime_usage_of(const runtime *rt);
// Where the calling thread's buffers are, and so the results.
const workspace *runtime_buffers(const runtime *rt);

// What compiled code calls.

// NULL on failure.
void *kiln_runtime_allocate(runtime_worker *worker, uint64_t bytes);
void kiln_runtime_release(runtime_worker *worker, void *buffer);
// Shares out the trips, and fails as running them in order would. A body does not call this.
uint32_t kiln_runtime_parallel(runtime_worker *worker, runtime_loop_body *body, const void *closure,
                               int64_t trips);
// Returns `number` if the check could not be made, else 0.
uint32_t kiln_runtime_check(runtime_worker *worker, uint32_t number, const runtime_slot *operands);
