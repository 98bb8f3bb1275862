// target.h: the machine that a dispatch is compiled for, as scripts see it.
// It holds no thread count: results must not depend on one.
#pragma once

#include "core/support/base.h"

typedef enum { TARGET_CPU, TARGET_CUDA } target_kind;

typedef struct {
  target_kind kind;
  const char *triple, *cpu, *features; // As LLVM spells them.
  const char *arch;                    // "x86_64", "aarch64", or a GPU's, such as "sm_80".
  int64_t vector_bytes, vector_registers;
  bool has_fma, has_masks;
  int64_t cache_line, l1_bytes, l2_bytes, l3_bytes;
  int64_t warp_size, max_threads, shared_bytes; // Of a GPU; the last two are for one block.
  int64_t multiprocessors;                      // Of the flagship of a GPU's architecture.
  bool simulated;   // A GPU's code is for the simulator. Scripts cannot tell.
  bool allows_tf32; // `--allow=tf32`
  bool exact;       // `--exact`: no reordering step and no FMA.
} target_info;
