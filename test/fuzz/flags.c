// flags.c: the command line and flag files, and the values that they give. No command runs.
// An input is read as a flag file, and again as a command line with a word in each line.
#include "driver/cli/flags/flags.h"
#include "test/fuzz/support/array.h"
#include "test/fuzz/support/seeds.h"

#include <ctype.h>
#include <fcntl.h>
#include <unistd.h>

// The paths in an input are followed, so they must stay in its folder. `--shard` takes `1/2`.
static bool may_name_other_folder(const source_file *input) {
  for (size_t i = 0; i < input->length; i++)
    if (input->text[i] == '/' && !(i && isdigit((unsigned char)input->text[i - 1]))) return true;
  return false;
}

static void check_words(fuzz_case *c, command_kind command, char *const *words) {
  file_store files = {0};
  settings s;
  if (fuzz_accepted(c, flags_parse(&files, &c->diag, command, "kiln", words, &s))) {
    VEC_APPEND(&c->memory, s.inputs, s.expected_outputs);
    for (size_t i = 0; i < s.inputs.count; i++) array_check(c, s.inputs.at[i]);
  }
  file_store_destroy(&files);
}

void target_run(fuzz_case *c) {
  if (may_name_other_folder(&c->input)) return;
  source_file file = {"flags", c->input.text, c->input.length};
  int before = open(".", O_RDONLY | O_DIRECTORY);
  if (before < 0 || chdir(fuzz_write_parts(c, (fuzz_parts){&file, 1})) != 0)
    fuzz_fail(c, "cannot enter the temporary folder");
  check_words(c, COMMAND_RUN, (char *[]){"model", "--flagfile=flags", NULL});

  VEC(char *) words = {0};
  for (char *rest = arena_format(&c->memory, "model\n%s", file.text); rest;)
    VEC_PUSH(&c->memory, words, strsep(&rest, "\n"));
  VEC_PUSH(&c->memory, words, NULL);
  command_kind command = 1 << file.length % (__builtin_ctz(COMMAND_RUNNER) + 1);
  check_words(c, command, words.at);
  if (fchdir(before) != 0 || close(before) != 0) fuzz_fail(c, "cannot leave the temporary folder");
}

static void add_seed(text_list words) {
  strbuf seed = {0};
  for (size_t i = 0; i < words.count && !str_equal(words.at[i], "|"); i++)
    if (strstr(words.at[i], "--") == words.at[i] && !strchr(words.at[i], '/'))
      strbuf_printf(&seed, "%s%s", seed.length ? "\n" : "", words.at[i]);
  if (seed.length) fuzz_add_seed(seed.data, seed.length);
  strbuf_destroy(&seed);
}

void target_prepare(arena *memory) {
  flag_summaries all = flags_summarize(memory);
  for (size_t i = 0; i < all.count; i++) {
    const char *name = strstr(all.at[i].usage, "--");
    if (name) fuzz_add_word(arena_string(memory, name + 2, strcspn(name + 2, "=")), NULL);
  }
  test_commands commands = fuzz_wants_seeds() ? seeds_commands(memory) : (test_commands){0};
  for (size_t i = 0; i < commands.count; i++) add_seed(commands.at[i]);
}
