// parser.h: the parser's state, and what its files share. Op syntaxes use core/text/syntax.h.
// There is one token of lookahead and no token list: a token is a span of the source, so any part
// of the grammar may go back to an earlier place or read characters itself.
#pragma once

#include "core/text/syntax.h"

enum {
  MAX_NESTING = 200,             // Of regions, types, attributes and brackets together.
  MAX_ALIAS_EXPANSION = 1 << 20, // Bytes of other aliases that one alias may stand for.
};

typedef enum {
  TOKEN_END, // Also every token after an error.
  TOKEN_PUNCTUATION,
  TOKEN_WORD,
  TOKEN_INTEGER,
  TOKEN_FLOAT,
  TOKEN_STRING,
  TOKEN_VALUE,  // `%x`
  TOKEN_SYMBOL, // `@x`, `@"x"`
  TOKEN_HASH,   // `#x`
  TOKEN_BANG,   // `!x`
  TOKEN_LABEL,  // `^x`
} token_kind;

typedef struct {
  token_kind kind;
  const char *start;
  size_t length;
} token;

// What `#name = ...` or `!name = ...` defines. One of the first three fields is set.
typedef struct {
  const ir_attr *attr;
  const ir_type *type;
  const location *loc;
  size_t size;    // Of its text, with the aliases in it written out.
  unsigned depth; // Of its nesting, likewise.
} text_alias;

// A `loc(#name)` that came before the definition of `#name`.
typedef struct {
  token name;
  location *into;
  bool first; // No file location came before it in the same `loc(...)`.
} forward_location;

// The op whose syntax is being read.
typedef struct {
  const ir_op_def *def;
  const ir_op_alias *alias;
  const location *loc;
} op_in_progress;

struct parser {
  ir_context *ctx;
  arena memory;
  const char *begin, *end;
  const source_file *file; // NULL for a fragment, whose errors all point at `fragment_loc`.
  const location *fragment_loc;
  token next;
  const char *previous_end; // Of the token before `next`.
  bool failed;
  unsigned depth, deepest;

  const char *counted, *line_start; // Lines have been counted up to `counted`.
  size_t line;

  byte_map aliases;
  size_t expanded; // The sum of the sizes of the aliases used so far.
  VEC(forward_location) forward_locations;
  byte_map origin_files;
  byte_map resources;
  bool resources_indexed;

  size_t skipped_transforms; // Ops of the Transform dialect, so far.

  op_in_progress op;
  ir_block *block; // That the op goes into; NULL at the top of the file.
  byte_map names;
  VEC(struct binding *) bindings; // Those in scope, innermost last.
  size_t first_visible;           // An isolated region cannot see the bindings before this one.
};

// lexer.c
// Makes the token at or after `at` the next one.
void lex_seek(parser *p, const char *at);
// Returns the next token and moves past it.
token lex_take(parser *p);
const char *lex_skip_blanks(const parser *p, const char *at);
// The end of the bracketed group that opens at `at`. If `text` is given, the group is appended to
// it with its blanks tidied and its aliases written out.
const char *lex_group(parser *p, const char *at, strbuf *text);
// The contents of a string or the name of a symbol, terminated, in the parser's memory.
const char *lex_unquote(parser *p, token t, size_t *length);
location lex_locate(parser *p, const char *at);
// -1 if `c` is no hexadecimal digit.
static inline int lex_hex_digit(char c) {
  // No branch depends on which digit it is, since weights look random to the predictor.
  unsigned byte = (unsigned char)c;
  unsigned valid = (unsigned)(byte - '0' < 10) | (unsigned)((byte | 0x20) - 'a' < 6);
  return valid ? (int)((byte & 15) + 9 * (byte >> 6)) : -1;
}
static inline const char *token_end(token t) { return t.start + t.length; }
static inline bool token_is(token t, const char *text) {
  return t.kind != TOKEN_END && t.start[0] == text[0] && t.length == strlen(text) &&
         memcmp(t.start, text, t.length) == 0;
}
// For `%.*s`; a long token is cut short.
#define TOKEN_TEXT(t) (int)((t).length < 100 ? (t).length : 100), (t).start

// parser.c
void parser_fail_at(parser *p, const char *at, const char *format, ...) PRINTF_LIKE(3, 4);
void parser_fail_loc(parser *p, const location *where, const char *format, ...) PRINTF_LIKE(3, 4);
// Fails without a message, because one has been reported already.
void parser_stop(parser *p);
// Reports "expected WHAT, found ...".
void parser_expected(parser *p, const char *what);
// Takes the next token if it is of this kind, and fails otherwise.
token parser_take(parser *p, token_kind kind, const char *what);
// Around each recursive rule. If `parser_enter` is false the parse has failed; do not leave.
bool parser_enter(parser *p);
void parser_leave(parser *p);
// Whether the next `#name` or `!name` has neither a dialect's dot nor a `<...>`.
bool parser_at_alias(const parser *p);
// The alias that a `#name` or `!name` stands for, or NULL.
const text_alias *parser_use_alias(parser *p, token name);
// Reads a name with its `<...>`, if it has one, as `lex_group` does; in the parser's memory.
const char *parser_opaque_text(parser *p);
// The value of an integer token; fails beyond 64 bits.
uint64_t parser_magnitude(parser *p, token integer);

// parse_type.c
bool parser_at_type(parser *p);

// parse_affine.c
const ir_map *parser_map(parser *p); // `(d0)[s0] -> (d0 + s0)`

// parse_attr.c
// `{...}`. Appends to `*entries`.
void parser_dict_entries(parser *p, ir_named_attrs *entries);
// `loc(...)`. Its first file location becomes the origin of `into`.
void parser_location(parser *p, location *into);
void parser_resolve_locations(parser *p);

// parse_constant.c
#define ELIDED_CONSTANT_MESSAGE                                                                    \
  "the data of this constant was elided when the IR was printed; print it again in full"
// A number, `true` or `false`, as the bits of an element of this type.
uint64_t parser_scalar(parser *p, dtype type);
// Without a `type`, these two read one after the data. Of a constant whose elements kiln does not
// compute with, they give just the type.
const ir_attr *parser_dense(parser *p, const ir_type *type);
const ir_attr *parser_dense_resource(parser *p, const ir_type *type);
void parser_file_metadata(parser *p); // `{-# ... #-}`

// parse_transform.c
// If the next op is one of the Transform dialect, moves past it and all that it holds.
bool parser_skip_transform(parser *p);
// Of a module in which such ops were skipped. False if nothing is left of it.
bool parser_keep_module(parser *p, ir_op_state *module);

// parse_op.c
ir_op *parser_file(parser *p);
