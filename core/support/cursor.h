// cursor.h: reads the small notations of kiln's own tables, such as formulas, from left to right.
// A cursor is a pointer into the text. Each call skips spaces first. The text is never a user's, so
// a fault in it is an assertion failure.
#pragma once

#include "core/support/base.h"

#include <ctype.h>
#include <stdlib.h>

typedef struct {
  const char *start;
  size_t length;
} cursor_word;

static inline char cursor_peek(const char **at) { return *(*at += strspn(*at, " ")); }

static inline bool cursor_accept(const char **at, const char *token) {
  cursor_peek(at);
  if (strncmp(*at, token, strlen(token)) != 0) return false;
  *at += strlen(token);
  return true;
}

static inline void cursor_expect(const char **at, const char *token) {
  bool is_found = cursor_accept(at, token);
  assert(is_found);
  (void)is_found;
}

// Letters, digits and underscores; perhaps none.
static inline cursor_word cursor_read_word(const char **at) {
  cursor_peek(at);
  const char *start = *at;
  while (isalnum((unsigned char)**at) || **at == '_') ++*at;
  return (cursor_word){start, (size_t)(*at - start)};
}

static inline bool cursor_word_is(cursor_word word, const char *text) {
  return strlen(text) == word.length && memcmp(word.start, text, word.length) == 0;
}

// Takes a number in C's notation, `inf` or `nan`, if one is next. It needs the C locale, which a
// guard provides.
static inline bool cursor_accept_number(const char **at, double *out_number) {
  if (!isdigit((unsigned char)cursor_peek(at))) {
    cursor_word word = cursor_read_word(&(const char *){*at});
    if (!cursor_word_is(word, "inf") && !cursor_word_is(word, "nan")) return false;
  }
  char *end;
  *out_number = strtod(*at, &end);
  *at = end;
  return true;
}
