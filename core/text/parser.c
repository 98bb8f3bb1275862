// parser.c: the entry points of the parser, its errors, and its rules of a token or two.
// Only the first error is reported. From then on the next token is TOKEN_END, which ends every
// loop.
#include "core/text/parser.h"

#include "core/ir/verify.h"
#include "core/support/encoding.h"
#include "core/text/text.h"

ir_context *parse_context(parser *p) { return p->ctx; }
arena *parse_memory(parser *p) { return &p->memory; }
const ir_op_alias *parse_alias(parser *p) { return p->op.alias; }
bool parse_failed(const parser *p) { return p->failed; }

void parser_stop(parser *p) {
  p->failed = true;
  p->next = (token){TOKEN_END, p->end, 0};
}

PRINTF_LIKE(3, 0)
static void fail(parser *p, location where, const char *format, va_list arguments) {
  diag_vreport(p->ctx->diag, DIAG_ERROR, where.file ? &where : NULL, format, arguments);
  parser_stop(p);
}

#define FAIL_WITH_ARGUMENTS(p, where, format)                                                      \
  do {                                                                                             \
    if ((p)->failed) break;                                                                        \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    fail(p, where, format, arguments);                                                             \
    va_end(arguments);                                                                             \
  } while (0)

// The end of the file is shown right after its last token.
static const char *next_place(const parser *p) {
  return p->next.kind == TOKEN_END ? p->previous_end : p->next.start;
}

void parser_fail_at(parser *p, const char *at, const char *format, ...) {
  FAIL_WITH_ARGUMENTS(p, lex_locate(p, at), format);
}

void parser_fail_loc(parser *p, const location *where, const char *format, ...) {
  FAIL_WITH_ARGUMENTS(p, where ? *where : lex_locate(p, next_place(p)), format);
}

void parse_error(parser *p, const char *format, ...) {
  FAIL_WITH_ARGUMENTS(p, lex_locate(p, next_place(p)), format);
}

void parse_op_error(parser *p, const char *format, ...) {
  FAIL_WITH_ARGUMENTS(p, p->op.loc ? *p->op.loc : lex_locate(p, next_place(p)), format);
}

void parser_expected(parser *p, const char *what) {
  if (p->failed) return;
  if (p->next.kind == TOKEN_END) {
    parse_error(p, "expected %s, but the %s ends here", what, p->file ? "file" : "text");
    return;
  }
  // What is missing at the end of a line belongs to that line, not to the op that follows.
  const char *at = p->next.start;
  if (memchr(p->previous_end, '\n', (size_t)(at - p->previous_end))) at = p->previous_end;
  parser_fail_at(p, at, "expected %s, found '%.*s'", what, TOKEN_TEXT(p->next));
}

token parser_take(parser *p, token_kind kind, const char *what) {
  if (p->next.kind != kind) parser_expected(p, what);
  return lex_take(p);
}

static bool reach_depth(parser *p, unsigned depth) {
  if (depth > MAX_NESTING) parse_error(p, "nested more than %d levels deep", MAX_NESTING);
  if (depth > p->deepest) p->deepest = depth;
  return !p->failed;
}

bool parser_enter(parser *p) {
  if (!reach_depth(p, p->depth + 1)) return false;
  p->depth++;
  return true;
}

void parser_leave(parser *p) { p->depth--; }

bool parser_at_alias(const parser *p) {
  const char *end = token_end(p->next);
  return !memchr(p->next.start, '.', p->next.length) && (end == p->end || *end != '<');
}

const text_alias *parser_use_alias(parser *p, token name) {
  const text_alias *alias = byte_map_get(&p->aliases, name.start, name.length);
  if (alias && !alias->loc) {
    p->expanded += alias->size;
    reach_depth(p, p->depth + alias->depth);
  }
  return alias;
}

const char *parser_opaque_text(parser *p) {
  token name = lex_take(p);
  strbuf text = {0};
  strbuf_append(&text, name.start, name.length);
  if (parse_peek(p, "<")) lex_seek(p, lex_group(p, p->next.start, &text));
  return strbuf_finish(&text, &p->memory);
}

bool parse_peek(parser *p, const char *text) {
  // A lone sigil or quote stands for any token that starts with it.
  if (p->next.kind >= TOKEN_STRING) return p->next.start[0] == text[0] && !text[1];
  return token_is(p->next, text);
}

bool parse_accept(parser *p, const char *text) {
  if (!token_is(p->next, text)) return false;
  lex_take(p);
  return true;
}

void parse_expect(parser *p, const char *text) {
  if (!parse_accept(p, text) && !p->failed)
    parser_expected(p, arena_format(&p->memory, "'%s'", text));
}

bool parse_more(parser *p, size_t index, const char *close) {
  if (p->failed || parse_accept(p, close)) return false;
  if (index && !parse_accept(p, ","))
    parser_expected(p, arena_format(&p->memory, "',' or '%s'", close));
  return !p->failed;
}

void parse_skip_group(parser *p) {
  if (p->next.kind == TOKEN_PUNCTUATION && strchr("([{<", p->next.start[0]))
    lex_seek(p, lex_group(p, p->next.start, NULL));
  else
    parser_expected(p, "an opening bracket");
}

static const char *take_text(parser *p, token_kind kind, const char *what) {
  token t = parser_take(p, kind, what);
  size_t length;
  const char *text = lex_unquote(p, t, &length);
  if (strlen(text) != length) parser_fail_at(p, t.start, "a zero byte is not allowed here");
  return ir_intern(p->ctx, text, length);
}

bool parse_at_keyword(parser *p) { return p->next.kind == TOKEN_WORD; }
bool parse_at_integer(parser *p) { return p->next.kind == TOKEN_INTEGER || parse_peek(p, "-"); }
const char *parse_keyword(parser *p) { return take_text(p, TOKEN_WORD, "a keyword"); }
const char *parse_string(parser *p) { return take_text(p, TOKEN_STRING, "a string"); }
const char *parse_symbol(parser *p) { return take_text(p, TOKEN_SYMBOL, "a name such as '@main'"); }

uint64_t parser_magnitude(parser *p, token integer) {
  bool hex = integer.length > 2 && integer.start[1] == 'x';
  uint64_t value = 0;
  for (size_t i = hex ? 2 : 0; i < integer.length; i++) {
    if (__builtin_mul_overflow(value, hex ? 16 : 10, &value) ||
        __builtin_add_overflow(value, lex_hex_digit(integer.start[i]), &value)) {
      parser_fail_at(p, integer.start, "%.*s does not fit in 64 bits", TOKEN_TEXT(integer));
      return 0;
    }
  }
  return value;
}

int64_t parse_int(parser *p) { return (int64_t)parser_scalar(p, (dtype){DTYPE_INDEX, 64}); }

int_span parse_ints(parser *p) {
  int_span list = {0};
  parse_expect(p, "[");
  for (size_t i = 0; parse_more(p, i, "]"); i++) VEC_PUSH(&p->memory, list, parse_int(p));
  return list;
}

static kiln_status finish(parser *p) {
  if (p->next.kind != TOKEN_END) parse_error(p, "unexpected '%.*s'", TOKEN_TEXT(p->next));
  arena_destroy(&p->memory);
  return p->failed ? KILN_REFUSED : KILN_OK;
}

static bool starts_with(const source_file *file, const char *prefix) {
  size_t length = strlen(prefix);
  return file->length >= length && memcmp(file->text, prefix, length) == 0;
}

// Why a file is not text that the lexer can read, or NULL.
static const char *wrong_encoding(const source_file *file) {
  if (starts_with(file, "ML\xEFR"))
    return "this is MLIR bytecode, and kiln reads text; convert it with `mlir-opt FILE -o "
           "OUT.mlir`, or with the tool that has its dialects: `iree-opt`, `torch-mlir-opt` or "
           "`stablehlo-translate --deserialize`";
  // A serialized ModelProto starts with field 1, its small IR version.
  if (file->length > 2 && file->text[0] == '\x08' && file->text[1] > 0 && file->text[1] < ' ')
    return "this is a binary ONNX model, and kiln reads MLIR text; convert it with "
           "`iree-import-onnx FILE -o OUT.mlir`, which `pip install iree-base-compiler[onnx]` "
           "provides";
  return encoding_fault(file);
}

kiln_status text_parse(ir_context *ctx, const source_file *file, ir_op **out_module) {
  *out_module = NULL;
  const char *cause = wrong_encoding(file);
  if (cause) { // The message shows no line of a file that is not text.
    source_file *name_only = ARENA_NEW(ctx->memory, source_file);
    *name_only = (source_file){file->name, "", 0};
    return diag_error(ctx->diag, &(location){name_only, 1, 1}, "%s", cause);
  }

  const char *text = file->length ? file->text : "";
  parser p = {.ctx = ctx, .file = file, .end = text + file->length, .line = 1};
  p.begin = p.counted = p.line_start = encoding_skip_mark(text, p.end);
  lex_seek(&p, p.begin);
  // Text that is kept as it was written, such as another dialect's attribute, would end there.
  const char *zero = memchr(text, 0, file->length);
  if (zero)
    parser_fail_at(&p, zero, "a model's text cannot hold a zero byte; in a string, write \\00");
  ir_op *module = parser_file(&p);
  TRY(finish(&p));
  TRY(ir_verify(ctx, module));
  *out_module = module;
  return KILN_OK;
}

static void start_fragment(parser *p, ir_context *ctx, const char *text, const location *where) {
  *p = (parser){.ctx = ctx, .begin = text, .end = text + strlen(text), .fragment_loc = where};
  lex_seek(p, text);
}

void parse_fragment(parser *p, const char *text, void (*read)(parser *p, ir_op_state *state),
                    ir_op_state *state) {
  if (p->failed) return;
  parser inner;
  start_fragment(&inner, p->ctx, text, p->op.loc);
  inner.op = p->op;
  inner.memory = p->memory; // Lent, since the lists of `state` grow in it.
  read(&inner, state);
  if (inner.next.kind != TOKEN_END)
    parse_error(&inner, "unexpected '%.*s'", TOKEN_TEXT(inner.next));
  p->memory = inner.memory;
  if (inner.failed) parser_stop(p);
}

kiln_status text_complete_op(ir_context *ctx, ir_op_state *state) {
  const op_syntax *syntax = state->def->syntax;
  if (!syntax || !syntax->complete) return KILN_OK;
  parser p;
  start_fragment(&p, ctx, "", state->loc);
  p.op = (op_in_progress){.def = state->def, .loc = state->loc};
  syntax->complete(&p, state);
  state->operands = VEC_COPY(ctx->scratch, state->operands);
  state->types = VEC_COPY(ctx->scratch, state->types);
  state->regions = VEC_COPY(ctx->scratch, state->regions);
  state->attrs = ir_attr_dict(ctx, state->attrs)->entries;
  state->attrs.capacity = 0;
  return finish(&p);
}

kiln_status text_parse_type(ir_context *ctx, const char *text, const location *where,
                            const ir_type **out) {
  parser p;
  start_fragment(&p, ctx, text, where);
  *out = parse_type(&p);
  return finish(&p);
}

kiln_status text_parse_attr(ir_context *ctx, const char *text, const location *where,
                            const ir_attr **out) {
  parser p;
  start_fragment(&p, ctx, text, where);
  *out = parse_attr(&p);
  return finish(&p);
}

kiln_status text_parse_map(ir_context *ctx, const char *text, const location *where,
                           const ir_map **out) {
  parser p;
  start_fragment(&p, ctx, text, where);
  bool wrapped = parse_accept(&p, "affine_map");
  if (wrapped) parse_expect(&p, "<");
  *out = parser_map(&p);
  if (wrapped) parse_expect(&p, ">");
  return finish(&p);
}
