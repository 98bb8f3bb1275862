// seeds.h: reads the project's tests, from which every target cuts its seeds. All that is returned
// lives in `memory`.
#pragma once

#include "test/fuzz/support/fuzz.h"

typedef VEC(const char *) text_list;

// The files that match a pattern, such as `test/lit/*/*.mlir`, which may be
// relative to the repository's root.
fuzz_parts seeds_files(arena *memory, const char *pattern);
// Small models without comments: each top-level op with the aliases that it may use, and for a
// test of `refuses-each`, each case.
text_list seeds_models(arena *memory, const source_file *file);
// Those of all tests and examples, and each file as a whole.
text_list seeds_all_models(arena *memory);

typedef VEC(text_list) test_commands;
// The words of every `RUN:` line, with `%s`, `%S`, `%root` and the test's own definitions put in.
test_commands seeds_commands(arena *memory);
