// trips.h: gives each trip of each loop of a function a number, computed as it runs.
// Two threads have the same number in a block if they are in the same trip of every loop around
// it, and almost surely not otherwise. Costs O(blocks * depth of the loops).
#pragma once

#include "core/support/map.h"

#include <llvm-c/Core.h>

typedef struct {
  LLVMValueRef trip; // An i64 that is known throughout the block.
  uint32_t depth;    // How many loops are around it.
} block_trip;

// From each block to its `block_trip`. All blocks must be reachable. Moves the builder.
ptr_map trips_number(arena *memory, LLVMBuilderRef builder, LLVMValueRef function);
