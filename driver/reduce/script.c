// script.c: the passes that shorten the script. They edit its text, and Lua judges the result.
// The step log turns most scripts into straight lines, whose variables `h1`, `h2` and so on each
// have one definition. One that fails in its own logic, not in a step, stays as written and loses
// lines and blocks.
#include "driver/reduce/draft.h"

#include "core/ops/linalg.h"

#include <ctype.h>
#include <stdlib.h>

// Text

static script_texts lines_of(draft *d) {
  script_texts lines = {0};
  for (const char *at = d->bundle.script.text; *at;) {
    size_t length = strcspn(at, "\n");
    VEC_PUSH(d->memory, lines, arena_string(d->memory, at, length));
    at += length + (at[length] == '\n');
  }
  return lines;
}

static bool is_word_character(char c) { return c == '_' || isalnum((unsigned char)c); }

// The next place from `at` on where one of the log's variables starts, or NULL.
static const char *next_variable(const char *text, const char *at) {
  for (; (at = strchr(at, 'h')); at++) {
    size_t digits = strspn(at + 1, "0123456789");
    if (digits && !is_word_character(at[1 + digits]) && (at == text || !is_word_character(at[-1])))
      return at;
  }
  return NULL;
}

static size_t variable_length(const char *at) { return 1 + strspn(at + 1, "0123456789"); }

static bool mentions(const char *text, const char *variable) {
  size_t length = variable_length(variable);
  for (const char *at = text; (at = next_variable(text, at)); at++)
    if (variable_length(at) == length && strncmp(at, variable, length) == 0) return true;
  return false;
}

// For `local h1, h2 = ...`, what follows the sign. NULL for any other line.
static const char *definition_in(const char *line) {
  const char *at = line + strspn(line, " ");
  if (strncmp(at, "local ", strlen("local ")) == 0) at += strlen("local ");
  if (next_variable(line, at) != at) return NULL;
  at += strspn(at, "h0123456789, ");
  return strncmp(at, "= ", 2) == 0 ? at + 2 : NULL;
}

// Whether `text` uses a variable that `line` defines.
static bool depends_on(const char *text, const char *line) {
  const char *end = definition_in(line);
  for (const char *at = line; end && (at = next_variable(line, at)) && at < end; at++)
    if (mentions(text, at)) return true;
  return false;
}

static bool is_used(script_texts lines, size_t position) {
  for (size_t i = position + 1; i < lines.count; i++)
    if (depends_on(lines.at[i], lines.at[position])) return true;
  return false;
}

// The lines that are NULL are left out.
static void set_lines(draft *d, script_texts lines) {
  strbuf text = {0};
  for (size_t i = 0; i < lines.count; i++)
    if (lines.at[i]) strbuf_printf(&text, "%s\n", lines.at[i]);
  draft_set_script(d, strbuf_finish(&text, d->memory));
}

// Straightening

// No script at all; the straight one; and the script as it is, with a line for each statement.
static size_t count_straightenings(draft *d) {
  (void)d;
  return 3;
}

// NULL if the script does not get as far as its failure.
static const char *logged_script(draft *d) {
  bundle compiled = d->bundle;
  compiled.has_inputs = false;
  attempt_options options = d->running;
  options.last = PHASE_SCHEDULED;
  options.wants_script = !d->failing_step;
  options.ending_step = d->failing_step;
  attempt logged;
  if (attempt_run(d->rw->diag, d->memory, &compiled, &options, &logged) != KILN_OK) return NULL;
  return logged.script;
}

static bool starts_statement(const char *text) {
  static const char *const continuations[] = {"then", "do", "and", "or"};
  size_t length = 0;
  while (is_word_character(text[length])) length++;
  for (size_t i = 0; i < COUNT_OF(continuations); i++)
    if (length == strlen(continuations[i]) && strncmp(text, continuations[i], length) == 0)
      return false;
  return length;
}

// A break in the wrong place, such as a string, only costs the candidate.
static const char *broken_into_lines(draft *d) {
  strbuf text = {0};
  bool in_comment = false;
  for (const char *at = d->bundle.script.text; *at; at++) {
    in_comment = *at != '\n' && (in_comment || strncmp(at, "--", 2) == 0);
    strbuf_putc(&text, *at);
    if (in_comment || !strchr(");", *at) || at[1] != ' ' || !starts_statement(at + 2)) continue;
    strbuf_puts(&text, "\n ");
  }
  return strbuf_finish(&text, d->memory);
}

static bool straighten(draft *d, size_t site, size_t count) {
  (void)count;
  const char *script =
      site == 0 ? BUNDLE_EMPTY_SCRIPT : (site == 1 ? logged_script : broken_into_lines)(d);
  if (!script || str_equal(d->bundle.script.text, BUNDLE_EMPTY_SCRIPT)) return false;
  draft_set_script(d, script);
  return true;
}

const reduce_pass straighten_pass = {"script", count_straightenings, straighten};

// Lines and blocks

// Not the frame of a straight script, without which no run would do.
static bool is_frame(const char *line) {
  return str_equal(line, "return function(func)") || str_equal(line, "end");
}

static size_t count_lines(draft *d) { return lines_of(d).count; }

static bool drop_lines(draft *d, size_t first, size_t count) {
  script_texts lines = lines_of(d), dropped = {0};
  for (size_t i = first; i < lines.count; i++) {
    bool goes = i < first + count && !is_frame(lines.at[i]);
    for (size_t j = 0; !goes && j < dropped.count; j++)
      goes = depends_on(lines.at[i], dropped.at[j]);
    if (goes) VEC_PUSH(d->memory, dropped, lines.at[i]);
    if (goes) lines.at[i] = NULL;
  }
  set_lines(d, lines);
  return dropped.count;
}

const reduce_pass lines_pass = {"steps", count_lines, drop_lines, IN_RUNS};

static size_t indentation(const char *line) {
  size_t width = strspn(line, " \t\r");
  return line[width] ? width : SIZE_MAX;
}

static size_t count_blocks(draft *d) { return 2 * count_lines(d); }

// A block is a line, those indented below it and the one that closes it. It goes whole, or leaves
// what it holds.
static bool drop_block(draft *d, size_t site, size_t count) {
  (void)count;
  script_texts lines = lines_of(d);
  size_t open = site / 2, close = open + 1, outer = indentation(lines.at[open]);
  if (outer == SIZE_MAX) return false;
  while (close < lines.count &&
         (indentation(lines.at[close]) > outer ||
          strncmp(lines.at[close] + indentation(lines.at[close]), "else", 4) == 0))
    close++;
  if (close == lines.count) return false;
  for (size_t i = open; i <= close; i++) {
    size_t inner = indentation(lines.at[i]);
    bool stays = site % 2 && i != open && i != close;
    lines.at[i] = !stays ? NULL : lines.at[i] + (inner != SIZE_MAX && inner >= outer + 2 ? 2 : 0);
  }
  set_lines(d, lines);
  return true;
}

const reduce_pass blocks_pass = {"steps", count_blocks, drop_block};

// Handles

// A variable may stand for the subject of its own definition, which then goes, step or not; or be
// found by name, so that the queries which led to it can go.
enum { MAX_FOUND = 8, WAYS = 1 + MAX_FOUND };

static size_t count_handles(draft *d) { return WAYS * count_lines(d); }

static const char *substituted(draft *d, const char *line, const char *variable, const char *by) {
  strbuf text = {0};
  const char *rest = line;
  for (const char *at = line; (at = next_variable(line, at)); at++) {
    if (variable_length(at) != variable_length(variable) ||
        strncmp(at, variable, variable_length(at)) != 0)
      continue;
    strbuf_printf(&text, "%.*s%s", (int)(at - rest), rest, by);
    rest = at + variable_length(at);
  }
  strbuf_puts(&text, rest);
  return strbuf_finish(&text, d->memory);
}

static bool pass_subject_on(draft *d, script_texts lines, size_t position) {
  const char *line = lines.at[position], *definition = definition_in(line);
  bool is_on_func = strncmp(definition, "func", strlen("func")) == 0;
  if (!is_on_func && next_variable(line, definition) != definition) return false;
  const char *subject = arena_string(d->memory, definition, strcspn(definition, ":[ "));
  for (const char *at = line; (at = next_variable(line, at)) && at < definition; at++)
    for (size_t i = position + 1; i < lines.count; i++)
      lines.at[i] = substituted(d, lines.at[i], at, subject);
  lines.at[position] = NULL;
  return true;
}

// NULL if the function has fewer structured ops.
static const char *query_for(draft *d, size_t number) {
  const ir_op *wanted = NULL;
  size_t position = 0, namesakes = 0;
  IR_WALK (op, d->func)
    if (linalg_is_structured(op) && !number--) wanted = op;
  if (!wanted) return NULL;
  IR_WALK (op, d->func) {
    namesakes += op->def == wanted->def;
    if (op == wanted) position = namesakes;
  }
  return arena_format(d->memory, namesakes > 1 ? "func:find(\"%s\")[%zu]" : "func:find(\"%s\")",
                      wanted->def->name, position);
}

// Replaces a subject such as `h3.first`, or else a whole definition that rests on other variables.
static bool find_directly(draft *d, script_texts lines, size_t position, size_t number) {
  const char *line = lines.at[position], *definition = definition_in(line);
  const char *start = definition ? definition : line + strspn(line, " "),
             *query = query_for(d, number);
  if (!query || !next_variable(line, start)) return false;
  const char *colon = strchr(start, ':');
  bool has_path =
      colon && next_variable(line, start) == start && colon != start + variable_length(start);
  if (!has_path && (!is_used(lines, position) || memchr(line, ',', (size_t)(start - line))))
    return false;
  lines.at[position] =
      arena_format(d->memory, "%.*s%s%s", (int)(start - line), line, query, has_path ? colon : "");
  return true;
}

static bool rebind(draft *d, size_t site, size_t count) {
  (void)count;
  script_texts lines = lines_of(d);
  size_t position = lines.count - 1 - site / WAYS, way = site % WAYS;
  bool is_made = way ? find_directly(d, lines, position, way - 1)
                     : is_used(lines, position) && pass_subject_on(d, lines, position);
  if (is_made) set_lines(d, lines);
  return is_made;
}

const reduce_pass handles_pass = {"handles", count_handles, rebind};

// They become `v1`, `v2` and so on, which clash with none that is still to be renamed.
static void rename_results(draft *d, script_texts lines, size_t position, size_t *names) {
  const char *line = lines.at[position], *definition = definition_in(line);
  for (const char *at = line; (at = next_variable(line, at)) && at < definition; at++) {
    const char *name = arena_format(d->memory, "v%zu", ++*names);
    for (size_t i = position; i < lines.count; i++)
      lines.at[i] = substituted(d, lines.at[i], at, name);
  }
}

static bool tidy(draft *d, size_t site, size_t count) {
  (void)site, (void)count;
  script_texts lines = lines_of(d);
  size_t names = 0;
  for (size_t i = 0; i < lines.count; i++) {
    const char *definition = definition_in(lines.at[i]);
    if (definition && is_used(lines, i))
      rename_results(d, lines, i, &names);
    else if (definition)
      lines.at[i] = arena_format(d->memory, "  %s", definition);
  }
  set_lines(d, lines);
  return true;
}

const reduce_pass names_pass = {"names", draft_one_site, tidy};

// Numbers

typedef struct {
  const char *at;
  size_t length;
  long value;
} numeral;
typedef VEC(numeral) numerals;

// The integers above 1 that are in brackets, or those that are not.
static numerals numerals_in(arena *memory, const char *script, bool are_positions) {
  enum { MAX_DIGITS = 15 };
  numerals found = {0};
  for (const char *at = script; *at; at++) {
    size_t length = strspn(at, "0123456789");
    if (!length) continue;
    bool stands_alone = at > script && !is_word_character(at[-1]) && at[-1] != '.' &&
                        !is_word_character(at[length]) && at[length] != '.';
    numeral n = {at, length, length <= MAX_DIGITS ? strtol(at, NULL, 10) : 0};
    if (stands_alone && n.value > 1 && (at[-1] == '[') == are_positions) VEC_PUSH(memory, found, n);
    at += length - 1;
  }
  return found;
}

// `changed` has the new values, and is in the order of the script.
static const char *with_numerals(arena *memory, const char *script, numerals changed) {
  strbuf text = {0};
  for (size_t i = 0; i < changed.count; i++) {
    strbuf_printf(&text, "%.*s%ld", (int)(changed.at[i].at - script), script, changed.at[i].value);
    script = changed.at[i].at + changed.at[i].length;
  }
  strbuf_puts(&text, script);
  return strbuf_finish(&text, memory);
}

enum { SMALLER_VALUES = 3 };

static size_t count_numbers(draft *d) {
  return SMALLER_VALUES * numerals_in(d->memory, d->bundle.script.text, false).count;
}

static bool lower_number(draft *d, size_t site, size_t count) {
  (void)count;
  numeral n = numerals_in(d->memory, d->bundle.script.text, false).at[site / SMALLER_VALUES];
  long old = n.value, values[SMALLER_VALUES] = {1, 2, old / 2};
  n.value = values[site % SMALLER_VALUES];
  draft_set_script(d, with_numerals(d->memory, d->bundle.script.text, (numerals){&n, 1}));
  return n.value < old;
}

const reduce_pass numbers_pass = {"sizes", count_numbers, lower_number};

// All positions from one on move up, as in one list; or just that one, if the lists differ.
script_texts script_renumbered(arena *memory, const char *script, size_t removed) {
  enum { MAX_PIVOTS = 4 };
  numerals positions = numerals_in(memory, script, true);
  script_texts scripts = {0};
  for (size_t pivot = 0; pivot < positions.count && scripts.count / 2 < MAX_PIVOTS; pivot++) {
    numeral least = positions.at[pivot];
    if (least.value <= (long)removed) continue;
    numerals moved = VEC_COPY(memory, positions);
    for (size_t i = 0; i < moved.count; i++)
      if (moved.at[i].value >= least.value) moved.at[i].value -= (long)removed;
    VEC_PUSH(memory, scripts, with_numerals(memory, script, moved));
    VEC_PUSH(memory, scripts, with_numerals(memory, script, SPAN_PART(moved, pivot, 1)));
  }
  return scripts;
}

// Parameters

static size_t count_params(draft *d) { return d->bundle.params.count; }

static bool drop_params(draft *d, size_t first, size_t count) {
  __typeof__(d->bundle.params) rest = {0};
  for (size_t i = 0; i < d->bundle.params.count; i++)
    if (i < first || i >= first + count) VEC_PUSH(d->memory, rest, d->bundle.params.at[i]);
  d->bundle.params = rest;
  return true;
}

const reduce_pass params_pass = {"parameters", count_params, drop_params, IN_RUNS};
