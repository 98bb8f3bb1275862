// parse.c: finds the flags and their values in the words of a command line, and in flag files.
#include "driver/cli/flags/table.h"

#include "core/support/encoding.h"
#include "core/support/suggest.h"

#include <ctype.h>

enum { MAX_FLAG_FILE_DEPTH = 8 };

static bool names_match(const char *name, const char *given) {
  for (; *name && *given; name++, given++)
    if (*name != *given && !(strchr("-_", *name) && strchr("-_", *given))) return false;
  return *name == *given;
}

// `word` is a flag without its value, such as `--input` or `-s`.
static kiln_status find_flag(flag_parser *p, const char *word, const flag_def **out) {
  bool is_long = word[1] == '-';
  const char *name = word + 1 + is_long;
  suggestion nearest = {.wanted = name};
  for (const flag_def *flag = flag_table; flag->read; flag++) {
    bool applies = flag->commands & p->command;
    if (flag->name && applies) suggestion_offer(&nearest, flag->name);
    if (is_long ? !flag->name || !names_match(flag->name, name)
                : !*name || name[0] != flag->letter || name[1])
      continue;
    *out = flag;
    if (applies) return KILN_OK;
    return diag_invalid(p->diag, p->where, "'%s' does not take %s; see '%s --help'",
                        p->command_name, word, p->command_name);
  }
  if (nearest.best)
    return diag_invalid(p->diag, p->where, "unknown flag '%s'; did you mean '--%s'?", word,
                        nearest.best);
  return diag_invalid(p->diag, p->where, "unknown flag '%s'; see '%s --help'", word,
                      p->command_name);
}

// `value` may be NULL.
static kiln_status apply_flag(flag_parser *p, const flag_def *flag, const char *value) {
  if (!value && flag->value_name)
    return diag_invalid(p->diag, p->where, "%s needs a value: %s", flag_spelling(p->memory, flag),
                        flag->value_name);
  return flag->read(p, flag, value ? value : "true", (char *)p->out + flag->offset);
}

static bool is_flag(const char *word) { return word[0] == '-' && word[1]; }

// Flag files

static const char *trimmed(arena *a, const char *text, const char *end) {
  while (text < end && isspace((unsigned char)*text)) text++;
  while (text < end && isspace((unsigned char)end[-1])) end--;
  return arena_string(a, text, (size_t)(end - text));
}

// People copy lines over from a shell script, with their quotes, comments and backslashes.

static bool is_quoted(const char *text) {
  size_t length = strlen(text);
  return length >= 2 && strchr("\"'", text[0]) && text[length - 1] == text[0];
}

static const char *unquoted(arena *a, const char *text) {
  return is_quoted(text) ? arena_string(a, text + 1, strlen(text) - 2) : text;
}

// Takes a comment or a backslash off what follows a flag's name, unless that is in quotes. Left in,
// it would become part of a value such as an output's path, and so would a second flag.
static kiln_status drop_line_end(const flag_parser *p, const char **rest) {
  const char *at = *rest, *value = at + strspn(at, "= \t");
  if (*value && strchr("\"'", *value) && strchr(value + 1, *value)) at = strchr(value + 1, *value);
  for (; *at; at++) {
    if (!isblank((unsigned char)*at)) continue;
    if (at[1] == '#' || str_equal(at + 1, "\\")) break;
    if (strncmp(at + 1, "--", 2) == 0)
      return diag_invalid(p->diag, p->where,
                          "a flag file has one flag a line; move '%s' to the next", at + 1);
  }
  *rest = trimmed(p->memory, *rest, at);
  return KILN_OK;
}

static kiln_status parse_flag_line(flag_parser *p, const char *written) {
  if (!*written || *written == '#' || strncmp(written, "//", 2) == 0) return KILN_OK;
  const char *line = unquoted(p->memory, written);
  if (!is_flag(line))
    return diag_invalid(p->diag, p->where,
                        "expected a flag, such as --input=@x.npy, or a # comment");
  size_t length = strcspn(line, "= \t");
  const flag_def *flag;
  TRY(find_flag(p, arena_string(p->memory, line, length), &flag));
  const char *value = line + length;
  if (!flag->takes_code && !is_quoted(written)) TRY(drop_line_end(p, &value));
  if (!*value) return apply_flag(p, flag, NULL);
  value += strspn(value, " \t");
  if (*value == '=') value += 1 + strspn(value + 1, " \t");
  return apply_flag(p, flag, unquoted(p->memory, value));
}

kiln_status flags_parse_file(const flag_parser *p, const char *path) {
  if (p->depth == MAX_FLAG_FILE_DEPTH)
    return diag_invalid(p->diag, p->where, "flag files are nested more than %d deep", p->depth);
  const source_file *file;
  TRY(file_read(p->files, p->diag, path, p->where, &file));
  TRY(encoding_check(p->diag, file));
  if (strlen(file->text) != file->length)
    return diag_invalid(p->diag, p->where, "'%s' holds zero bytes, so it is no flag file", path);
  flag_parser inner = *p;
  inner.folder = path_folder(p->memory, path);
  inner.depth++;
  const char *at = encoding_skip_mark(file->text, file->text + file->length);
  for (uint32_t line = 1; *at; line++) {
    const char *end = at + strcspn(at, "\r\n");
    location where = {file, line, 1 + (uint32_t)strspn(at, " \t")};
    inner.where = arena_copy(p->memory, &where, 1, sizeof where);
    TRY(parse_flag_line(&inner, trimmed(p->memory, at, end)));
    at = end + (end[0] == '\r');
    at += *at == '\n';
  }
  return KILN_OK;
}

// The command line

// Moves `*words` past the flag, and past its value if that is a word of its own.
static kiln_status parse_flag_word(flag_parser *p, char *const **words) {
  const char *word = *(*words)++;
  size_t length = strcspn(word, "=");
  const flag_def *flag;
  TRY(find_flag(p, arena_string(p->memory, word, length), &flag));
  if (word[length]) return apply_flag(p, flag, word + length + 1);
  // A flag is no value, but Lua code may start with a comment.
  const char *next = **words;
  bool follows = flag->value_name && next && (strncmp(next, "--", 2) != 0 || flag->takes_code);
  return apply_flag(p, flag, follows ? *(*words)++ : NULL);
}

static kiln_status take_operand(const flag_parser *p, const char *word) {
  if (path_has_suffix(word, ".lua") && !(p->command & (COMMAND_HELP | COMMAND_RUNNER)))
    return diag_invalid(p->diag, NULL, "a script is given with -s in front: -s %s", word);
  if (p->out->operand)
    return diag_invalid(p->diag, NULL, "unexpected '%s' after '%s'; see '%s --help'", word,
                        p->out->operand, p->command_name);
  p->out->operand = word;
  return KILN_OK;
}

kiln_status flags_parse(file_store *files, diag_engine *diag, command_kind command,
                        const char *command_name, char *const *words, settings *out) {
  *out = flags_defaults(command);
  flag_parser p = {files, &files->memory, diag, command, command_name, out};
  for (bool flags_ended = false; *words;) {
    if (!flags_ended && str_equal(*words, "--")) {
      flags_ended = true;
      words++;
    } else if (!flags_ended && is_flag(*words)) {
      TRY(parse_flag_word(&p, &words));
    } else {
      TRY(take_operand(&p, *words++));
    }
  }
  return flags_settle(&p);
}
