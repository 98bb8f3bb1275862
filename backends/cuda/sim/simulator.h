// simulator.h: a GPU made of the CPU, behind the driver's own interface.
// Its images are LLVM bitcode for NVPTX. A launch has run when the call returns, and the first
// fault that it finds is that call's error; later calls are not affected. The process has one such
// device, which any thread may use, one call at a time.
#pragma once

#include "backends/runtime/cuda_driver.h"
#include "core/support/arena.h"

const cuda_driver *cuda_simulator(void);

// A kernel or an instruction is known by its debug line; 0 is "unknown".
typedef struct {
  uint32_t kernel_line, line;
  uint32_t other_line; // Of the earlier access of a race, or where the other thread waits.
} sim_culprits;

// Gives, once, those of the calling thread's latest error, if that was a fault of a kernel.
bool cuda_simulator_take_culprits(sim_culprits *out);

// A request is one instruction, as the threads of one warp run it together.
typedef struct {
  uint64_t global_requests, sectors;
  uint64_t shared_requests, conflicts; // A conflict is a pass through the banks beyond the fewest.
} sim_traffic;

void sim_add_traffic(sim_traffic *total, sim_traffic more);

// The accesses that share a name, a line and a depth.
typedef struct {
  const char *name; // As "read" or "ldmatrix". It is never freed.
  uint32_t line;
  uint32_t depth; // How many of the kernel's loops are around them.
  sim_traffic traffic;
} sim_access_counts;

typedef struct {
  const char *kernel;
  uint32_t line;
  uint64_t blocks, threads, shared_bytes;
  uint64_t least_sectors; // The distinct ones that were read, plus those that were written.
  sim_traffic traffic;
  VEC(sim_access_counts) accesses;
} sim_launch_counts;

// `counts` lasts as long as the call, which must not use the simulator.
typedef void sim_observer(void *user, const sim_launch_counts *counts);

// Counts the calling thread's launches from now on, which slows them. NULL ends that.
void cuda_simulator_observe(sim_observer *observer, void *user);
