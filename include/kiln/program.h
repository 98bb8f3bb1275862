// kiln/program.h: calls compiled functions on DLPack tensors.
// A program holds the public functions of one model, with their threads and memory. One thread may
// use it at a time, and separate programs share nothing. It cannot be used on both sides of a fork.
#ifndef KILN_PROGRAM_H
#define KILN_PROGRAM_H

#include "status.h"

#include <dlpack/dlpack.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifndef KILN_API
#define KILN_API __attribute__((visibility("default")))

// The type code of `i1`, with 8 bits: `kDLBool`, which DLPack's header lacks before version 0.8.
enum { KILN_DL_BOOL = 6 };
// An extent that each call chooses.
enum { KILN_DYNAMIC = -1 };

typedef struct kiln_program kiln_program;

// Belongs to its program. Later versions may add fields at the end.
typedef struct kiln_function {
  const char *name;
  size_t argument_count, result_count;
  const DLTensor *arguments, *results; // Types and shapes, without data. A scalar has `ndim` 0.
} kiln_function;
#endif

// Takes NULL too.
KILN_API void kiln_program_destroy(kiln_program *program);

// Why the last function that returns a status failed, or "". It lasts until the next such function.
// Takes NULL too, which is what a lack of memory leaves in place of a program.
KILN_API const char *kiln_program_message(const kiln_program *program);

// The one option so far is "threads": how many run a call, or "0" for one on each CPU (default).
// Ends the life of borrowed results.
KILN_API kiln_status kiln_program_set(kiln_program *program, const char *option, const char *value);

// The functions in the order of the model, and NULL past the last.
KILN_API const kiln_function *kiln_program_function(const kiln_program *program, size_t index);

// Calls the function of this name; for NULL the only one, else `main`.
// Arguments are in CPU memory and are only read. One that is strided or misaligned, or a result of
// the previous call, is copied first. Signed and unsigned integers are interchangeable.
// Results are dense, row-major and borrowed: they may be read until the program's next call, and
// one may be an argument's own memory. After a failure they are unchanged and the program usable.
KILN_API kiln_status kiln_program_call(kiln_program *program, const char *function,
                                       const DLTensor *arguments, size_t argument_count,
                                       DLTensor *results, size_t result_count);

// How long a GPU spent on the last call's kernels, without the copies to and from it. 0 on a CPU.
KILN_API double kiln_program_device_seconds(const kiln_program *program);

// Makes a result of the last call the caller's own, to write to and to keep after the program has
// gone, and ends the life of the borrowed one. Its pages are moved; only a small result, or
// one that is also an argument, a constant or another result, is copied. Any thread may call the
// tensor's `deleter`, as long as this library is loaded.
KILN_API kiln_status kiln_program_take(kiln_program *program, size_t result, DLManagedTensor **out);

#ifdef __cplusplus
}
#endif

#endif
