// kernel.h: a compiled dispatch, as plain data that holds neither IR nor a location.
// So equal dispatches share one, any thread can make it, and a cache can keep it.
#pragma once

#include "backends/llvm/times.h"
#include "core/ir/attr.h"

// A place where the code fails, or makes a check. Its number is its position, plus one.
typedef struct {
  uint32_t op;     // The number of the op that it came from, counted from 1. 0: unknown.
  bool has_values; // `{0}` and `{1}` in the message stand for integers that the code stores.
  const char *message;
} kernel_site;
// The message of a check's site.
#define KERNEL_CHECK_MESSAGE "cannot copy the operands of this check"

// Elements that the code reads. It gets their addresses from the runtime, not from a linker.
typedef struct {
  const void *data;
  uint64_t size;   // Of `data`, in bytes.
  uint64_t copies; // 1, unless `data` is the one element of a splat.
} kernel_constant;

// Borrows the attribute's elements.
kernel_constant kernel_constant_of(const ir_attr *dense);

typedef struct {
  const char *symbol; // The one global that the object defines: a `runtime_entry`.
  // A relocatable ELF file. It refers only to the `kiln_runtime_` functions, the C and math
  // libraries and the compiler's built-ins.
  const void *object;
  size_t object_size;
  VEC(kernel_site) sites;
  VEC(kernel_constant) constants;
  llvm_times took; // To make it. No part of its bytes.
} kernel;
typedef VEC(kernel) kernel_list;
