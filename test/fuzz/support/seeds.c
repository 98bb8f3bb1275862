// seeds.c: see seeds.h. It knows only as much of lit, the shell and MLIR as the tests' layout
// needs; what it gets wrong is just a poor seed.
#include "test/fuzz/support/seeds.h"

#include <glob.h>
#include <stdlib.h>

static source_file read_file(arena *memory, const char *path) {
  strbuf text = {0};
  FILE *file = fopen(path, "rb");
  char block[BUFSIZ];
  while (file && !feof(file) && !ferror(file))
    strbuf_append(&text, block, fread(block, 1, sizeof block, file));
  if (file) (void)fclose(file);
  size_t length = text.length;
  return (source_file){arena_format(memory, "%s", path), strbuf_finish(&text, memory), length};
}

fuzz_parts seeds_files(arena *memory, const char *pattern) {
  fuzz_parts files = {0};
  glob_t found;
  if (*pattern != '/') pattern = arena_format(memory, "%s/%s", KILN_ROOT, pattern);
  if (glob(pattern, GLOB_BRACE, NULL, &found) != 0) return files;
  for (size_t i = 0; i < found.gl_pathc; i++)
    VEC_PUSH(memory, files, read_file(memory, found.gl_pathv[i]));
  globfree(&found);
  return files;
}

static text_list lines_of(arena *memory, const char *text) {
  text_list lines = {0};
  for (size_t length; *text; text += length + (text[length] != 0)) {
    length = strcspn(text, "\n");
    VEC_PUSH(memory, lines, arena_string(memory, text, length));
  }
  return lines;
}

// Models

static bool starts_with(const char *line, const char *start) {
  return strncmp(line + strspn(line, " "), start, strlen(start)) == 0;
}

static bool is_code(const char *line) { return *line && !starts_with(line, "//"); }
static bool is_alias(const char *line) { return *line == '#' || *line == '!'; }

static bool is_case(text_list lines, size_t i, bool has_cases) {
  return has_cases && i && starts_with(lines.at[i - 1], "// CHECK");
}

static const char *with_aliases(arena *memory, text_list lines, const char *text) {
  for (size_t i = lines.count; i-- > 0;)
    if (is_alias(lines.at[i]) &&
        strstr(text, arena_string(memory, lines.at[i], strcspn(lines.at[i], " "))))
      text = arena_format(memory, "%s\n%s", lines.at[i], text);
  return text;
}

// Of the cases between `first` and `last`, it keeps only the one in line `kept`.
static const char *excerpt(arena *memory, text_list lines, size_t first, size_t last,
                           bool has_cases, size_t kept) {
  strbuf text = {0};
  for (size_t i = first; i <= last; i++)
    if (is_code(lines.at[i]) && !is_alias(lines.at[i]) &&
        (i == kept || !is_case(lines, i, has_cases)))
      strbuf_printf(&text, "%s\n", lines.at[i]);
  return with_aliases(memory, lines, strbuf_finish(&text, memory));
}

text_list seeds_models(arena *memory, const source_file *file) {
  text_list lines = lines_of(memory, file->text), models = {0};
  bool has_cases = strstr(file->text, "refuses-each");
  for (size_t first = 0, last; first < lines.count; first = last + 1) {
    last = first;
    if (!is_code(lines.at[first]) || is_alias(lines.at[first])) continue;
    while (last + 1 < lines.count && strchr(" }^", *lines.at[last + 1])) last++;
    for (size_t i = first; i <= last; i++)
      if (i == first || is_case(lines, i, has_cases))
        VEC_PUSH(memory, models, excerpt(memory, lines, first, last, has_cases, i));
  }
  return models;
}

text_list seeds_all_models(arena *memory) {
  text_list models = {0};
  fuzz_parts files = seeds_files(memory, "{examples,test/lit/*,test/lit/*/*}/*.mlir");
  for (size_t i = 0; i < files.count; i++) {
    VEC_APPEND(memory, models, seeds_models(memory, &files.at[i]));
    text_list lines = lines_of(memory, files.at[i].text);
    if (lines.count) VEC_PUSH(memory, models, excerpt(memory, lines, 0, lines.count - 1, false, 0));
  }
  return models;
}

// Commands

typedef struct {
  const char *name, *text;
} definition;
typedef VEC(definition) definitions;

// As in lit, a definition may use those before it, and the last of a name stands.
static const char *expanded(arena *memory, const char *line, definitions known) {
  for (size_t i = known.count; i-- > 0;) {
    definition d = known.at[i];
    strbuf text = {0};
    for (const char *use; (use = strstr(line, d.name)); line = use + strlen(d.name))
      strbuf_printf(&text, "%.*s%s", (int)(use - line), line, d.text);
    if (!text.length) continue;
    strbuf_puts(&text, line);
    line = strbuf_finish(&text, memory);
  }
  return line;
}

static text_list words_of(arena *memory, const char *line) {
  text_list words = {0};
  while (*(line += strspn(line, " "))) {
    strbuf word = {0};
    for (char quote = 0; *line && (quote || *line != ' '); line++) {
      if (quote ? *line == quote : *line == '\'' || *line == '"')
        quote = quote ? 0 : *line;
      else
        strbuf_putc(&word, *line);
    }
    VEC_PUSH(memory, words, strbuf_finish(&word, memory));
  }
  return words;
}

static void add_commands(arena *memory, const source_file *test, test_commands *out) {
  const char *folder = arena_string(memory, test->name, strrchr(test->name, '/') - test->name);
  definitions known = SPAN_OF(definitions, definition, {"%root", KILN_ROOT}, {"%S", folder},
                              {"%s", test->name}, {"%same", "kiln run"});
  text_list lines = lines_of(memory, test->text);
  const char *command = "";
  for (size_t i = 0; i < lines.count; i++) {
    const char *name = strstr(lines.at[i], "DEFINE: "), *run = strstr(lines.at[i], "RUN:");
    const char *equals = name ? strstr(name, " = ") : NULL;
    if (equals) {
      name += strlen("DEFINE: ");
      VEC_PUSH(memory, known, (definition){arena_string(memory, name, equals - name), equals + 3});
    }
    if (!run) continue;
    run += strlen("RUN:");
    bool goes_on = *run && run[strlen(run) - 1] == '\\';
    command = arena_format(memory, "%s%.*s", command, (int)strlen(run) - goes_on, run);
    if (goes_on) continue;
    VEC_PUSH(memory, *out, words_of(memory, expanded(memory, command, known)));
    command = "";
  }
}

test_commands seeds_commands(arena *memory) {
  test_commands commands = {0};
  fuzz_parts tests = seeds_files(memory, "test/lit/*/*.{mlir,lua,test}");
  for (size_t i = 0; i < tests.count; i++) add_commands(memory, &tests.at[i], &commands);
  return commands;
}
