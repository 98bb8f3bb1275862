// lua.c: the script API, and the transforms and finishing stages behind it.
// An input is a script and then a payload. The script's name says how it is taken: one that starts
// with `gpu` is for a GPU, and one that does not end in `.lua` is what `-e` takes.
#include "core/interp/builtins.h"
#include "driver/files.h"
#include "test/fuzz/support/compile.h"
#include "test/fuzz/support/model.h"
#include "test/fuzz/support/seeds.h"

enum { PAYLOADS_PER_SCRIPT = 3 };

void target_run(fuzz_case *c) {
  fuzz_parts parts = fuzz_split(c);
  if (parts.count != 2) return;
  const source_file *script = &parts.at[0];
  target_kind kind = strstr(script->name, "gpu") == script->name ? TARGET_CUDA : TARGET_CPU;
  pipeline_options options = {.model = &parts.at[1],
                              .script = script,
                              .script_is_inline = !path_has_suffix(script->name, ".lua"),
                              .target = compile_target(c, kind)};
  compile_check(c, options, PHASE_LOOPS);
}

typedef struct {
  const char *code, *script, *model, *function;
  bool for_gpu;
} invocation;

static invocation invocation_of(arena *memory, text_list words) {
  invocation call = {0};
  for (size_t i = 0; i < words.count && !str_equal(words.at[i], "|"); i++) {
    const char *word = words.at[i], *value = strchr(word, '=');
    if (i && str_equal(words.at[i - 1], "-e"))
      call.code = arena_format(memory, "%s%s\n", call.code ? call.code : "", word);
    else if (*word == '/' && path_has_suffix(word, ".lua"))
      call.script = word;
    else if (*word == '/' && path_has_suffix(word, ".mlir"))
      call.model = word;
    else if (strstr(word, "--function=") == word)
      call.function = arena_format(memory, "@%s(", value + 1);
    call.for_gpu |= strstr(word, "--target=cuda") == word;
  }
  return call;
}

static source_file test_file(arena *memory, const char *path) {
  fuzz_parts found = seeds_files(memory, path);
  return found.count ? found.at[0] : (source_file){path, ""};
}

static void add_seeds(arena *memory, invocation call) {
  if (!call.model || (!call.code && !call.script)) return;
  const char *name =
      arena_format(memory, "%s%s", call.for_gpu ? "gpu" : "cpu", call.code ? "" : ".lua");
  const char *script = call.code ? call.code : test_file(memory, call.script).text;
  source_file model = test_file(memory, call.model);
  text_list payloads = seeds_models(memory, &model);
  for (size_t i = 0, taken = 0; i < payloads.count && taken < PAYLOADS_PER_SCRIPT; i++) {
    if (call.function && !strstr(payloads.at[i], call.function)) continue;
    strbuf seed = {0};
    fuzz_append_part(&seed, name, script, strlen(script));
    fuzz_append_part(&seed, "payload.mlir", payloads.at[i], strlen(payloads.at[i]));
    fuzz_add_seed(seed.data, seed.length);
    strbuf_destroy(&seed);
    taken++;
  }
}

static void add_words(arena *memory, registry_table entries) {
  for (; *entries; entries++) {
    const registry_entry *entry = *entries;
    bool is_method = entry->kind != ENTRY_FUNCTION;
    fuzz_add_word(is_method ? entry->name : arena_format(memory, "kiln.%s", entry->name), NULL);
    for (size_t i = 0; i < ENTRY_MAX_PARAMS; i++)
      if (entry->params[i].option) fuzz_add_word(entry->params[i].name, entry->name);
  }
}

void target_prepare(arena *memory) {
  model_add_op_names();
  add_words(memory, builtin_entries);
  for (const registry_table *table = pipeline_entries; *table; table++) add_words(memory, *table);
  test_commands commands = fuzz_wants_seeds() ? seeds_commands(memory) : (test_commands){0};
  for (size_t i = 0; i < commands.count; i++)
    add_seeds(memory, invocation_of(memory, commands.at[i]));
}
