// library.h: a whole compiled model, as driver/ship lays it out in an object file.
// libkiln loads that file into its process, and `kiln compile` adds this runtime to it.
#pragma once

#include "backends/runtime/cuda_driver.h"
#include "backends/runtime/program.h"
#include "include/kiln/program.h"

// Every field is 8 bytes, here and in `program_code`.
typedef struct {
  const char *cpu, *features; // As LLVM spells them. The first may name a GPU.
  uint64_t function_count;
  const program_code *functions;
} library_code;

// What the object file calls its `library_code`.
#define LIBRARY_SYMBOL "kiln_library"

// Keeps the code in memory. `{0}` if there is no need.
typedef struct {
  void (*release)(void *user);
  void *user;
} library_owner;

// `*out` is NULL without memory. Otherwise it takes over `owner`, also if it is only there to say
// that the CPU lacks a feature, or the machine a GPU. `driver` is NULL for NVIDIA's.
kiln_status library_open(const library_code *code, library_owner owner, const cuda_driver *driver,
                         kiln_program **out);
