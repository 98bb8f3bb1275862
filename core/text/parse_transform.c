// parse_transform.c: passes over the schedule that a payload may carry for MLIR's Transform
// dialect. Its ops are not parsed, so any of them may be there: one ends where the next thing in a
// module begins. A file gets one note, however many it has.
#include "core/text/parser.h"

#define DIALECT "transform."

static bool names_transform(token t) {
  size_t quote = t.kind == TOKEN_STRING;
  return (quote || t.kind == TOKEN_WORD) && t.length > quote + strlen(DIALECT) &&
         memcmp(t.start + quote, DIALECT, strlen(DIALECT)) == 0;
}

// Outside its brackets an op has keywords, symbols, values and types, but no string or dotted word.
static bool at_next_member(parser *p) {
  token t = p->next;
  const char *after = lex_skip_blanks(p, token_end(t));
  switch (t.kind) {
  case TOKEN_END:
  case TOKEN_STRING: return true;
  case TOKEN_WORD: return memchr(t.start, '.', t.length) || token_is(t, "module");
  case TOKEN_VALUE:
  case TOKEN_HASH:
  case TOKEN_BANG: return after < p->end && *after == '=';
  default: return token_is(t, "}") || token_is(t, "{-#");
  }
}

bool parser_skip_transform(parser *p) {
  if (!names_transform(p->next)) return false;
  if (!p->skipped_transforms++) {
    location where = lex_locate(p, p->next.start);
    diag_note(p->ctx->diag, &where,
              "the Transform dialect module is ignored; kiln's schedules are Lua scripts, given "
              "with -s");
  }
  for (lex_take(p); !at_next_member(p);) {
    if (p->next.kind == TOKEN_PUNCTUATION && strchr("([{<", p->next.start[0]))
      parse_skip_group(p);
    else
      lex_take(p);
  }
  return true;
}

bool parser_keep_module(parser *p, ir_op_state *module) {
  ir_named_attrs kept = {0};
  for (size_t i = 0; i < module->attrs.count; i++)
    if (strncmp(module->attrs.at[i].name, DIALECT, strlen(DIALECT)) != 0)
      VEC_PUSH(&p->memory, kept, module->attrs.at[i]);
  module->attrs = kept;
  return module->regions.at[0]->first != NULL;
}
