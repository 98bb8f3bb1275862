// simulated.h: runs kernels that are written in LLVM's text on the simulator, through its driver.
#pragma once

#include "backends/cuda/sim/simulator.h"

enum { SIMULATED_WORDS = 2048 };

// The body of a kernel `@k(ptr %out, ptr readonly %in)`. It starts in the block `%entry`, with
// `%t` and `%b` as the numbers of the thread and the block, and `%s` as shared memory. `ret void`
// follows it. `BAR` is a block barrier, and `$` stands for `@llvm.nvvm.`.
typedef struct {
  const char *body;
  unsigned threads, blocks, shared_bytes; // 0 for 32, 1 and 4096.
  const char *globals;
  const uint32_t *in; // SIMULATED_WORDS of them; without it, word i is i.
} simulated_kernel;

typedef struct {
  int code;
  const char *error; // "" if there is none.
  uint32_t out[SIMULATED_WORDS];
  sim_launch_counts counts; // But for its name and its accesses.
} simulated_run;

// The result lasts until the next run.
const simulated_run *simulate(simulated_kernel k);
#define SIMULATE(...) simulate((simulated_kernel){__VA_ARGS__})

// For tests that call the driver themselves. Between the first two the context is current.
const cuda_driver *simulated_begin(void);
void simulated_end(void);
// Loads the module as a whole, and gives the driver's code.
int simulated_load(const char *text, cuda_handle *module);
const char *simulated_error(int code);
