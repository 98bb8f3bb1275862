// program.h: runs a program image: the host's part of a function, which launches its kernels.
// The same code serves the JIT and a compiled library. One call runs on a runtime at a time.
#pragma once

#include "backends/runtime/runtime.h"

// All of it must outlive the program.
typedef struct {
  const void *image; // Aligned to 8.
  runtime_entry *const *kernels;
  const void *const *constants;
} program_code;

// In the order of `dtype_kind`.
typedef enum {
  PROGRAM_INT,
  PROGRAM_INDEX,
  PROGRAM_F16,
  PROGRAM_BF16,
  PROGRAM_F32,
  PROGRAM_F64,
} program_element;

enum { PROGRAM_MAX_RANK = 16, PROGRAM_DYNAMIC = -1 };

typedef struct {
  uint8_t element; // A `program_element`.
  uint8_t width;   // In bits. An element takes the next power of two of bytes.
  uint8_t is_scalar, rank;
  int64_t shape[PROGRAM_MAX_RANK];
} program_type;

typedef struct {
  const char *name;
  size_t argument_count, result_count;
  const program_type *arguments, *results;
} program_signature;

// Dense and row-major. A scalar is one element in memory, with no shape.
typedef struct {
  void *data;
  const int64_t *shape;
} program_tensor;

typedef struct {
  uint32_t site;              // Counted from 1; 0 for a GPU's failure between dispatches.
  uint32_t line;              // 0 if unknown.
  const char *file, *message; // A base name, or ""; and the text, with its numbers filled in.
} program_error;

// Either may be left out.
typedef struct {
  // Gets the number of a site of the image, and each operand's address, sizes and strides.
  runtime_check_handler checks;
  // Called before a dispatch with `done` false, and after one that succeeded. `dispatch` is its
  // position in the plan, and `slots` are its kernel's.
  void (*watch)(void *user, uint32_t dispatch, bool done, const runtime_slot *slots);
  void *user;
} program_hooks;

typedef struct program program;

// Points into the image.
program_signature program_signature_of(const void *image);

// Borrows `rt`, which several programs may share. NULL without memory.
program *program_create(runtime *rt, program_code code);
void program_destroy(program *p);

// `arguments` fit the signature, and are not written to. `results` are borrowed until the runtime's
// next call; one may be an argument, a constant or another result, and none may be written to or be
// an argument of the next call. `hooks` may be NULL. Returns NULL, or an error that lasts as long.
const program_error *program_call(program *p, const program_tensor *arguments,
                                  program_tensor *results, const program_hooks *hooks);
