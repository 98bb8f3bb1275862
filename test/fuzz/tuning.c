// tuning.c: tuning files. One that is read is applied to the model that the tests tuned.
#include "driver/files.h"
#include "driver/tune/apply.h"
#include "test/fuzz/support/compile.h"
#include "test/fuzz/support/seeds.h"

#define FOLDER "test/lit/tune/Inputs"

static fuzz_parts tuned; // The model and its script.

void target_run(fuzz_case *c) {
  pipeline_options options = {.model = &tuned.at[0],
                              .script = &tuned.at[1],
                              .script_folder = KILN_ROOT "/" FOLDER,
                              .target = compile_target(c, TARGET_CPU)};
  if (fuzz_accepted(c, tuning_read(&c->memory, &c->diag, &c->input, &options.tuning)))
    compile_check(c, options, PHASE_SCHEDULED);
}

void target_prepare(arena *memory) {
  tuned = seeds_files(memory, FOLDER "/{model.mlir,script.lua}");
  assert(tuned.count == 2);
  for (size_t i = 0; i < TRIAL_STATUS_COUNT; i++) fuzz_add_word(trial_status_names[i], NULL);
  fuzz_parts files = seeds_files(memory, FOLDER "/*.jsonl");
  for (size_t i = 0; i < files.count; i++) {
    const char *text = files.at[i].text;
    fuzz_add_seed(text, strlen(text));
    int open = (int)(strrchr(text, '}') - text);
    const char *sharded = arena_format(memory, "%s%.*s,\"shard\":[1,2]}\n", text, open, text);
    fuzz_add_seed(sharded, strlen(sharded));
  }
}
