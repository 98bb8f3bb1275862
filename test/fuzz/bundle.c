// bundle.c: replay bundles. An input is a folder's files; one that is read is compiled to code.
#include "driver/replay/bundle.h"
#include "driver/llvm_failures.h"
#include "test/fuzz/support/compile.h"
#include "test/fuzz/support/seeds.h"

void target_run(fuzz_case *c) {
  file_store files = {0};
  bundle b;
  if (fuzz_accepted(c, bundle_read(&files, &c->diag, fuzz_write_parts(c, fuzz_split(c)), &b))) {
    bundle copy = bundle_copy(&c->memory, &b);
    digest before = bundle_digest(&b), after = bundle_digest(&copy);
    if (memcmp(&before, &after, sizeof before) != 0) fuzz_fail(c, "a copy has another digest");
    compile_check(c, bundle_options(&c->memory, &copy), PHASE_CODE);
  }
  file_store_destroy(&files);
}

void target_prepare(arena *memory) {
  static const char *const words[] = {"cuda",   "ref",  "sm_80",  "sm_90",   "aarch64",
                                      "znver3", "avx2", "nan",    "nothing", "allows_tf32",
                                      "null",   "true", "avx512f"};
  for (size_t i = 0; i < COUNT_OF(words); i++) fuzz_add_word(words[i], NULL);
  llvm_failures_catch();
  fuzz_parts files = seeds_files(memory, "test/lit/replay/Inputs/version-1/*");
  strbuf seed = {0};
  for (size_t i = 0; i < files.count; i++)
    fuzz_append_part(&seed, strrchr(files.at[i].name, '/') + 1, files.at[i].text,
                     files.at[i].length);
  if (files.count) fuzz_add_seed(seed.data, seed.length);
  strbuf_destroy(&seed);
}
