// schedule.c: the default schedule, on models of every dialect. The length of an input chooses
// between a CPU and a GPU.
#include "test/fuzz/support/compile.h"
#include "test/fuzz/support/model.h"
#include "test/fuzz/support/seeds.h"

void target_run(fuzz_case *c) {
  target_kind kind = c->input.length % 2 ? TARGET_CUDA : TARGET_CPU;
  pipeline_options options = {.model = &c->input, .target = compile_target(c, kind)};
  if (fuzz_accepted(c, pipeline_default_script(&c->diag, &options.script)))
    compile_check(c, options, PHASE_LOOPS);
}

void target_prepare(arena *memory) {
  model_add_op_names();
  text_list models = fuzz_wants_seeds() ? seeds_all_models(memory) : (text_list){0};
  for (size_t i = 0; i < models.count; i++) fuzz_add_seed(models.at[i], strlen(models.at[i]));
}
