// loaded.h: a compiled library in this process, called through its public functions.
// Loading one runs its code, so it must be trusted as a program would be.
#pragma once

#include "core/ir/op.h"
#include "core/support/tensor.h"
#include "driver/ship/format.h"

typedef struct loaded_library loaded_library;

// The file has passed `library_note_read`. `threads` is 0 for all. `*out` is to be destroyed even
// if this fails.
kiln_status loaded_create(diag_engine *diag, const char *path, const library_note *note,
                          size_t threads, loaded_library **out);
void loaded_destroy(loaded_library *library);
// As `kiln_program_device_seconds`.
double loaded_device_seconds(const loaded_library *library);
// `func` is from the note's signatures. The results are borrowed until the next call.
kiln_status loaded_call(loaded_library *library, const ir_op *func, const host_tensor *arguments,
                        host_tensor *results);
