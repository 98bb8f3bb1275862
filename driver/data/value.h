// value.h: arguments and expected results, from the forms that `iree-run-module` takes: `@x.npy`,
// `3x4xf32=@x.bin`, `2x2xf32=1,2,3,4` and plain scalars.
#pragma once

#include "core/ir/type.h"
#include "driver/files.h"

typedef VEC(host_tensor) host_tensors;
// Destroys each tensor, and leaves it empty.
void host_tensors_clear(host_tensors tensors);
// A list on the heap, of empty tensors. The second frees it with its tensors, and leaves it empty.
host_tensors host_tensors_create(size_t count);
void host_tensors_destroy(host_tensors *tensors);

typedef struct {
  const char *text;
  const location *where; // In a flag file, or NULL.
  const char *folder;    // Searched for a file that the current folder lacks, or NULL.
} value_spec;

// `wanted` gives its type to a value that names none, and its element type to one whose own is
// interchangeable with it; any other value keeps its own. The result is aligned, and may borrow
// from `files`. The caller destroys it, also on failure.
kiln_status value_load(file_store *files, diag_engine *diag, value_spec spec, const ir_type *wanted,
                       host_tensor *out);
bool value_fits(const host_tensor *value, const ir_type *type);
// Gives a borrowed tensor a copy of its elements.
kiln_status value_make_owned(diag_engine *diag, host_tensor *value);
