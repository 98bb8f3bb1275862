// runtime.c: calls, and the sharing out of a parallel loop's trips.
// Each thread has its own workspace, so allocation inside a loop body takes no lock.
#include "backends/runtime/runtime.h"

#include "backends/runtime/cuda_device.h"
#include "backends/runtime/thread_pool.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

// One thread's part of a parallel loop. Others help with it once their own is done.
typedef struct {
  _Alignas(runtime_worker) _Atomic int64_t next; // The first trip that nobody has claimed.
  int64_t end;
} share;

struct runtime {
  size_t threads;
  runtime_worker *workers;
  share *shares;
  thread_pool *helpers; // NULL until the first parallel loop.
  runtime_check_handler checks;
  cuda_device *device;
};

runtime *runtime_create(size_t threads) {
  if (threads == 0) threads = thread_pool_available_cpus();
  if (threads > RUNTIME_MAX_THREADS) threads = RUNTIME_MAX_THREADS;
  runtime *rt = malloc(sizeof *rt);
  runtime_worker *workers = aligned_alloc(_Alignof(runtime_worker), threads * sizeof *workers);
  share *shares = aligned_alloc(_Alignof(share), threads * sizeof *shares);
  if (!rt || !workers || !shares) {
    free(rt);
    free(workers);
    free(shares);
    return NULL;
  }
  *rt = (runtime){.threads = threads, .workers = workers, .shares = shares};
  for (size_t i = 0; i < threads; i++) workers[i] = (runtime_worker){.owner = rt};
  return rt;
}

void runtime_destroy(runtime *rt) {
  if (!rt) return;
  cuda_device_close(rt->device);
  thread_pool_destroy(rt->helpers);
  for (size_t i = 0; i < rt->threads; i++) workspace_destroy(&rt->workers[i].buffers);
  free(rt->workers);
  free(rt->shares);
  free(rt);
}

void runtime_set_device(runtime *rt, cuda_device *device) { rt->device = device; }
cuda_device *runtime_device(const runtime *rt) { return rt->device; }

static runtime_error error_of(const runtime_worker *worker, uint32_t number) {
  return (runtime_error){number, {worker->error_values[0], worker->error_values[1]}};
}

runtime_error runtime_call(runtime *rt, runtime_entry *entry, runtime_slot *slots,
                           runtime_check_handler checks) {
  for (size_t i = 0; i < rt->threads; i++) workspace_reset(&rt->workers[i].buffers);
  rt->checks = checks;
  return error_of(rt->workers, entry(rt->workers, slots));
}

runtime_usage runtime_usage_of(const runtime *rt) {
  runtime_usage usage = {0};
  for (size_t i = 0; i < rt->threads; i++) {
    usage.system_allocations += rt->workers[i].buffers.system_allocations;
    usage.touched_bytes += workspace_touched(&rt->workers[i].buffers);
  }
  return usage;
}

const workspace *runtime_buffers(const runtime *rt) { return &rt->workers->buffers; }

void *kiln_runtime_allocate(runtime_worker *worker, uint64_t bytes) {
  return workspace_take(&worker->buffers, bytes);
}

void kiln_runtime_release(runtime_worker *worker, void *buffer) {
  workspace_release(&worker->buffers, buffer);
}

uint32_t kiln_runtime_check(runtime_worker *worker, uint32_t number, const runtime_slot *operands) {
  runtime_check_handler checks = worker->owner->checks;
  return !checks.run || checks.run(checks.user, number, operands) ? 0 : number;
}

typedef struct {
  const runtime *rt;
  size_t share_count;
  runtime_loop_body *body;
  const void *closure;
  const runtime_slot *constants;
  pthread_mutex_t mutex; // Guards writing the rest.
  _Atomic int64_t failed_chunk;
  runtime_error error;
} parallel_loop;

static void record_failure(parallel_loop *loop, int64_t chunk, runtime_error error) {
  pthread_mutex_lock(&loop->mutex);
  if (chunk < loop->failed_chunk) {
    loop->failed_chunk = chunk;
    loop->error = error;
  }
  pthread_mutex_unlock(&loop->mutex);
}

// Chunks shrink with what is left: there are few of them, and the threads finish together. Only
// those behind a failure are skipped, so the lowest that fails is found.
static void run_share(parallel_loop *loop, runtime_worker *worker, share *s) {
  int64_t begin = atomic_load_explicit(&s->next, memory_order_relaxed);
  while (begin < s->end && begin < loop->failed_chunk) {
    int64_t end = begin + 1 + (s->end - begin - 1) / 3;
    if (!atomic_compare_exchange_weak(&s->next, &begin, end)) continue;
    uint32_t number = loop->body(worker, loop->closure, begin, end);
    if (number) record_failure(loop, begin, error_of(worker, number));
    begin = end;
  }
}

// A thread starts on the same trips in each loop, and mostly goes on with the next one. So it finds
// in its cache what it wrote in the last loop, and what it has prefetched.
static void run_shares(void *user, size_t thread) {
  parallel_loop *loop = user;
  runtime_worker *worker = &loop->rt->workers[thread];
  worker->constants = loop->constants;
  for (size_t i = 0; i < loop->share_count; i++)
    run_share(loop, worker, &loop->rt->shares[(thread + i) % loop->share_count]);
}

uint32_t kiln_runtime_parallel(runtime_worker *worker, runtime_loop_body *body, const void *closure,
                               int64_t trips) {
  runtime *rt = worker->owner;
  bool shared = rt->threads > 1 && trips > 1;
  if (shared && !rt->helpers) rt->helpers = thread_pool_create(rt->threads);
  if (!shared || !rt->helpers) return body(worker, closure, 0, trips);

  int64_t count = trips < (int64_t)rt->threads ? trips : (int64_t)rt->threads;
  for (int64_t i = 0, begin = 0; i < count; begin = rt->shares[i++].end) {
    atomic_store_explicit(&rt->shares[i].next, begin, memory_order_relaxed);
    rt->shares[i].end = begin + trips / count + (i < trips % count);
  }
  parallel_loop loop = {
      rt, (size_t)count, body, closure, worker->constants, PTHREAD_MUTEX_INITIALIZER, trips};
  thread_pool_run(rt->helpers, run_shares, &loop);
  memcpy(worker->error_values, loop.error.values, sizeof loop.error.values);
  return loop.error.number;
}
