// mutate.c: edits that leave MLIR, Lua, JSON or flags nearly well formed, and knows none of their
// grammars. Many are made at every place that reads the same, so that a type or an extent changes
// throughout a function, which then still gets past the parser.
#include "test/fuzz/support/fuzz.h"

#include "core/support/split_mix.h"

#include <ctype.h>

enum { TRIES = 64 };

// Only a token of the same class replaces a token. That of punctuation is its character.
enum { NUMBER = 256, ELEMENT_TYPE, WORD, DOTTED_WORD, METHOD, SIGIL };

typedef struct {
  const char *at;
  size_t length;
  int class;
} piece;
typedef VEC(piece) pieces;

typedef struct {
  arena memory;
  uint64_t random;
  const char *text; // As it was.
  pieces own, donor;
  fuzz_words words;
} mutator;

// clang-format off
static const char *const numbers[] = {
    "0", "0", "0", "1", "1", "2", "3", "4", "5", "7", "8", "16", "17", "64", "65", "-1", "-1", "-2",
    "-3", "?", "?", "255", "1000", "65536", "2147483647", "2147483648", "4294967296", "-2147483649",
    "4611686018427387904", "9223372036854775807", "9223372036854775807", "-9223372036854775807",
    "-9223372036854775808", "18446744073709551615", "0.0", "0.5", "-1.5", "1.0e30", "1.0e308",
    "1.0e-40", "0x7FC00000", "0x7F800000"};
static const char *const element_types[] = {
    "i1", "i4", "i8", "i16", "i32", "i64", "si8", "si32", "si64", "ui8", "ui32", "ui64", "index",
    "f16", "bf16", "f32", "f64"};
// clang-format on

static size_t below(mutator *m, size_t count) { return split_mix(&m->random) % count; }
static piece piece_of(const char *text) { return (piece){text, strlen(text)}; }
static piece between(const char *at, const char *end) { return (piece){at, (size_t)(end - at)}; }
static const char *end_of(piece p) { return p.at + p.length; }

static bool same(piece a, piece b) {
  return a.length == b.length && memcmp(a.at, b.at, a.length) == 0;
}

// Tokens

static bool is_digit(char c) { return isdigit((unsigned char)c); }
static bool is_in_word(char c) { return isalnum((unsigned char)c) || c == '_' || c == '.'; }

static const char *number_end(const char *at) {
  if (*at == '?') return at + 1;
  at += *at == '-';
  if (at[0] == '0' && at[1] == 'x' && strspn(at + 2, "0123456789ABCDEF") >= 4)
    return at + 2 + strspn(at + 2, "0123456789ABCDEF");
  while (is_digit(*at) || *at == '.' || *at == 'e' || (*at == '-' && at[-1] == 'e')) at++;
  return at;
}

static int word_class(piece word, char before) {
  for (size_t i = 0; i < COUNT_OF(element_types); i++)
    if (same(word, piece_of(element_types[i]))) return ELEMENT_TYPE;
  return memchr(word.at, '.', word.length) ? DOTTED_WORD : before == ':' ? METHOD : WORD;
}

// `at` is terminated.
static piece token_at(const char *at, char before) {
  const char *end = at + 1;
  int class = (unsigned char)*at;
  if (*at == '?' || is_digit(at[*at == '-'])) {
    end = number_end(at);
    class = NUMBER;
  } else if (*at == '-' && *end == '>') {
    end++;
  } else if (*at == 'x' && (is_digit(before) || before == '?')) {
    class = 'x';
  } else if (is_in_word(*at) || (*at && strchr("%@!#^", *at))) {
    while (is_in_word(*end)) end++;
    class = is_in_word(*at) ? word_class(between(at, end), before) : SIGIL + *at;
  }
  return (piece){at, (size_t)(end - at), class};
}

static pieces tokens_of(mutator *m, const char *text, size_t length) {
  pieces tokens = {0};
  text = arena_string(&m->memory, text, length);
  for (size_t i = 0; i < length; i += tokens.at[tokens.count - 1].length)
    VEC_PUSH(&m->memory, tokens, token_at(text + i, i ? text[i - 1] : 0));
  return tokens;
}

static bool is_among(piece token, const char *marks) {
  return token.class && token.class < NUMBER && strchr(marks, token.class);
}

static bool opens(piece token) { return is_among(token, "([{<"); }
static bool closes(piece token) { return is_among(token, ")]}>"); }

// A random token of this class, or a token that is no punctuation for 0; else any token.
static size_t find_token(mutator *m, pieces tokens, int class) {
  size_t i = 0;
  for (int try = 0; try < TRIES; try++) {
    i = below(m, tokens.count);
    if (class ? tokens.at[i].class == class : tokens.at[i].class >= NUMBER) break;
  }
  return i;
}

// From the token `first` up to one of `stops` or an unmatched bracket, and without that.
static piece run_from(pieces tokens, size_t first, const char *stops) {
  if (first == tokens.count) return (piece){end_of(tokens.at[first - 1])};
  const char *end = tokens.at[first].at;
  for (size_t i = first, depth = 0; i < tokens.count; end = end_of(tokens.at[i++])) {
    if (!depth && (closes(tokens.at[i]) || is_among(tokens.at[i], stops))) break;
    depth += opens(tokens.at[i]);
    depth -= closes(tokens.at[i]);
  }
  return between(tokens.at[first].at, end);
}

static piece run_after(mutator *m, pieces tokens, int mark, const char *stops) {
  return run_from(tokens, find_token(m, tokens, mark) + 1, stops);
}

// Replacements

static bool fits(const mutator *m, fuzz_word word, piece token) {
  int class = token_at(word.text, token.class == METHOD ? ':' : 0).class;
  if (class != token.class || (word.context && !strstr(m->text, word.context))) return false;
  return class != DOTTED_WORD || strncmp(word.text, token.at, 3) == 0; // Of the same dialect.
}

static piece other_token(mutator *m, piece token) {
  if (token.class == NUMBER && below(m, 4)) return piece_of(numbers[below(m, COUNT_OF(numbers))]);
  if (token.class == ELEMENT_TYPE)
    return piece_of(element_types[below(m, COUNT_OF(element_types))]);
  for (size_t i = 0, tries = below(m, 2) * m->words.count; i < tries; i++) {
    fuzz_word word = m->words.at[below(m, m->words.count)];
    if (fits(m, word, token)) return piece_of(word.text);
  }
  pieces from = token.class >= SIGIL ? m->own : m->donor;
  return from.at[find_token(m, from, token.class)];
}

static piece joined(mutator *m, piece a, piece b, piece c) {
  strbuf text = {0};
  strbuf_append(&text, a.at, a.length);
  strbuf_append(&text, b.at, b.length);
  strbuf_append(&text, c.at, c.length);
  size_t length = text.length;
  return (piece){strbuf_finish(&text, &m->memory), length};
}

static piece with_other_token(mutator *m, piece run) {
  if (!run.length) return run;
  pieces tokens = tokens_of(m, run.at, run.length);
  piece token = tokens.at[find_token(m, tokens, 0)];
  return joined(m, between(tokens.at[0].at, token.at), other_token(m, token),
                between(end_of(token), tokens.at[0].at + run.length));
}

typedef struct {
  piece old, new;
  bool everywhere;
} edit;

static edit edit_token(mutator *m) {
  piece token = m->own.at[find_token(m, m->own, below(m, 3) ? 0 : NUMBER)];
  return (edit){token, other_token(m, token), token.class < SIGIL && !below(m, 3)};
}

// What a bracket holds changes, gains or loses an item, or gives way to another bracket's.
static edit edit_bracket(mutator *m) {
  size_t first = find_token(m, m->own, "([[{<<"[below(m, 6)]);
  piece bracket = m->own.at[first], old = run_from(m->own, first + 1, ""), new;
  const char *comma = bracket.class == '<' ? "x" : ",";
  piece head = run_from(m->own, first + 1, comma);
  switch (below(m, 6)) {
  case 0: new = joined(m, head, piece_of(comma), old); break;
  case 1: new = joined(m, with_other_token(m, head), piece_of(comma), old); break;
  case 2: new = between(end_of(head) + (head.length < old.length), end_of(old)); break;
  case 3: new = run_after(m, m->donor, bracket.class, ""); break;
  default: new = with_other_token(m, old);
  }
  return (edit){between(bracket.at, end_of(old)), joined(m, bracket, new, piece_of("")),
                below(m, 3) != 0};
}

// For the items of a list, and for lines, which take their brackets' lines with them.
static edit edit_item(mutator *m, const char *separator) {
  size_t first = find_token(m, m->own, *separator);
  piece mark = m->own.at[first], item = run_from(m->own, first + 1, separator);
  piece old = between(mark.at, end_of(item)), other = run_after(m, m->donor, *separator, separator);
  switch (below(m, 4)) {
  case 0: return (edit){old, piece_of("")};
  case 1: return (edit){item, other};
  case 2: return (edit){old, joined(m, old, mark, other)};
  default: return (edit){old, joined(m, old, mark, with_other_token(m, item))};
  }
}

static edit choose_edit(mutator *m) {
  switch (below(m, 8)) {
  case 0: return edit_item(m, ",");
  case 1: return edit_item(m, "\n");
  case 2:
  case 3:
  case 4: return edit_bracket(m);
  default: return edit_token(m);
  }
}

// A match starts and ends where tokens do.
static void apply(const mutator *m, edit e, strbuf *out) {
  const char *done = m->text, *end = end_of(m->own.at[m->own.count - 1]);
  strbuf_truncate(out, 0);
  for (size_t i = 0; i < m->own.count; i++) {
    piece token = m->own.at[i];
    bool matches =
        e.everywhere && token.at >= done && (size_t)(end - token.at) >= e.old.length &&
        (e.old.class ? same(token, e.old) : same((piece){token.at, e.old.length}, e.old));
    if (!matches && (token.at != e.old.at || token.at < done)) continue;
    strbuf_append(out, done, (size_t)(token.at - done));
    strbuf_append(out, e.new.at, e.new.length);
    done = token.at + e.old.length;
  }
  strbuf_append(out, done, (size_t)(end - done));
}

void fuzz_mutate(strbuf *text, const char *donor, size_t donor_length, fuzz_words words,
                 uint64_t seed) {
  if (!text->length || !donor_length) return;
  mutator m = {.random = seed, .words = words};
  m.own = tokens_of(&m, text->data, text->length);
  m.donor = tokens_of(&m, donor, donor_length);
  m.text = m.own.at[0].at;
  apply(&m, choose_edit(&m), text);
  arena_destroy(&m.memory);
}
