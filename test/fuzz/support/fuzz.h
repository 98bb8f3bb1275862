// fuzz.h: what a fuzz target is written with. Each file in test/fuzz is one program, which defines
// the two functions below. A finding ends the process, and libFuzzer keeps the input.
#pragma once

#include "core/support/diag.h"

#include <stdio.h>

typedef struct {
  source_file input; // Terminated.
  diag_engine diag;
  arena memory; // For this input alone.
} fuzz_case;

// For the mutator, which offers a word only to inputs that hold its `context`, if it has one.
typedef struct {
  const char *text, *context;
} fuzz_word;
typedef VEC(fuzz_word) fuzz_words;

void target_run(fuzz_case *c);
// Calls `fuzz_add_seed` and `fuzz_add_word`.
void target_prepare(arena *memory);

// harness.c

void fuzz_add_seed(const char *bytes, size_t length);
void fuzz_add_word(const char *text, const char *context);
// Whether seeds are wanted. They are not when libFuzzer only repeats an input.
bool fuzz_wants_seeds(void);

_Noreturn void fuzz_fail(fuzz_case *c, const char *format, ...) PRINTF_LIKE(2, 3);
// Whether `status` is KILN_OK. Anything else must be a refusal with an error message. Renders the
// messages and forgets them, so call it while what they point at is alive.
bool fuzz_accepted(fuzz_case *c, kiln_status status);
void fuzz_expect_same(fuzz_case *c, const char *what, const char *got, const char *wanted);

// parts.c: an input of several files has `#--- NAME` in a line before each.

typedef VEC(source_file) fuzz_parts;
// They are terminated. Those whose names are not plain file names are left out.
fuzz_parts fuzz_split(fuzz_case *c);
void fuzz_append_part(strbuf *out, const char *name, const char *bytes, size_t length);
// Leaves the parts as the only files of the process's own temporary folder, and returns its path.
const char *fuzz_write_parts(fuzz_case *c, fuzz_parts parts);
void fuzz_write_file(const char *path, const char *bytes, size_t length);

// mutate.c

// Changes a token, a bracket, an item of a list or a line of `text`, at times to one of `donor`'s.
void fuzz_mutate(strbuf *text, const char *donor, size_t donor_length, fuzz_words words,
                 uint64_t seed);
