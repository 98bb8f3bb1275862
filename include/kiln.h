// kiln.h: compiles tensor programs inside another program. Link with -lkiln.
// A context holds a model, a schedule and options, and compiles them to programs, which
// kiln/program.h calls. One thread may use a context at a time, and separate ones share nothing.
// No function prints, exits or installs a signal handler, or depends on the caller's locale,
// rounding mode or stack size. Strings are copied. After a failure the context remains usable.
#ifndef KILN_H
#define KILN_H

#include "kiln/program.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kiln_context kiln_context;

// Of the library, such as "0.1.0".
KILN_API const char *kiln_version(void);

// Fails only for lack of memory, and then gives NULL.
KILN_API kiln_status kiln_context_create(kiln_context **out);
// Takes NULL too. The context's programs live on.
KILN_API void kiln_context_destroy(kiln_context *context);

// What the last function that returns a status had to say, as the command line would show it:
// errors, warnings and what scripts printed. It lasts until the next such function. Takes NULL too.
KILN_API const char *kiln_context_message(const kiln_context *context);

// Options have the names and values of `kiln compile`'s flags. A NULL value restores the default.
//   "target"    "cpu" (default), "cuda" or "cuda-sim"
//   "arch"      for the last two: "sm_80" (default) or "sm_90"
//   "allow"     "tf32" lets tensor cores narrow f32 inputs
//   "cpu"       "host" (default), "x86-64-v3", ...
//   "exact"     "true" forbids FMA and steps that change rounding
//   "param"     "NAME=VALUE" sets one `kiln.param`; NULL forgets them all
//   "tuning"    the path of a file that `kiln tune` wrote
//   "jobs"      how many threads compile
//   "no-cache"  "true" ignores the compile cache
//   "name"      the prefix of a saved library's functions
KILN_API kiln_status kiln_context_set(kiln_context *context, const char *option, const char *value);

// Reads and checks a model in MLIR text, in place of any earlier one. Messages call it `name`.
KILN_API kiln_status kiln_context_parse(kiln_context *context, const char *name, const char *text,
                                        size_t length);
KILN_API kiln_status kiln_context_parse_file(kiln_context *context, const char *path);

// Chooses the Lua script, which runs when the model is compiled. At first it is the built-in one.
// Text can `require` only kiln's library; a file can also require from its own folder.
// The path "none" applies no schedule, and the path NULL restores the built-in one.
KILN_API kiln_status kiln_context_schedule(kiln_context *context, const char *name,
                                           const char *text, size_t length);
KILN_API kiln_status kiln_context_schedule_file(kiln_context *context, const char *path);

// Compiles every public function into this process. Gives NULL on failure.
KILN_API kiln_status kiln_context_compile(kiln_context *context, kiln_program **out);
// Compiles them to a `.so` or `.o` file with a header beside it, as `kiln compile` does.
KILN_API kiln_status kiln_context_save(kiln_context *context, const char *path);

#ifdef __cplusplus
}
#endif

#endif
