// parse_attr.c: reads attributes and locations. Dense constants are in parse_constant.c.
// An attribute that kiln has no use for is kept as text. Of a location only the first place in a
// file is kept.
#include "core/text/parser.h"

#include "core/text/text.h"

static const ir_attr *opaque(parser *p, const char *text) {
  return ir_attr_text(p->ctx, IR_ATTR_OPAQUE, text, strlen(text));
}

static const ir_attr *typed_opaque(parser *p, const char *text, const ir_type *type) {
  return opaque(p, arena_format(&p->memory, "%s : %s", text, text_of_type(p->ctx, type)));
}

// The type comes after the number, and says how to read it.
static const ir_attr *parse_number(parser *p) {
  const char *start = p->next.start;
  bool negative = parse_accept(p, "-");
  token number = p->next;
  parser_take(p, number.kind == TOKEN_FLOAT ? TOKEN_FLOAT : TOKEN_INTEGER, "a number");
  const ir_type *type = parse_accept(p, ":")         ? parse_type(p)
                        : number.kind == TOKEN_FLOAT ? ir_type_float(p->ctx, DTYPE_F64)
                                                     : ir_type_int(p->ctx, 64);
  if (type->kind == IR_TYPE_OPAQUE) {
    const char *digits = arena_string(&p->memory, number.start, number.length);
    return typed_opaque(p, arena_format(&p->memory, "%s%s", negative ? "-" : "", digits), type);
  }
  if (!ir_is_scalar(type)) {
    parser_fail_at(p, start, "a number cannot have the type %s; a splat is written `dense<...>`",
                   text_of_type(p->ctx, type));
    return NULL;
  }
  const char *end = p->previous_end;
  lex_seek(p, start);
  uint64_t bits = parser_scalar(p, type->scalar);
  lex_seek(p, end);
  return ir_attr_scalar(p->ctx, type, bits);
}

static const ir_attr *parse_list(parser *p) {
  ir_attrs items = {0};
  lex_take(p);
  for (size_t i = 0; parse_more(p, i, "]"); i++) VEC_PUSH(&p->memory, items, parse_attr(p));
  return ir_attr_array(p->ctx, items);
}

// `array<i64: 1, 2>`
static const ir_attr *parse_dense_array(parser *p) {
  const char *start = lex_take(p).start;
  parse_expect(p, "<");
  const ir_type *element = parse_type(p);
  if (!ir_is_scalar(element) || element->scalar.kind != DTYPE_INT) {
    lex_seek(p, start);
    return opaque(p, parser_opaque_text(p));
  }
  int_span values = {0};
  for (bool more = parse_accept(p, ":"); more; more = parse_accept(p, ",")) {
    uint64_t bits = parser_scalar(p, element->scalar);
    VEC_PUSH(&p->memory, values,
             ir_holds_bools(element) ? (int64_t)bits : scalar_to_int(element->scalar, bits));
  }
  parse_expect(p, ">");
  return ir_attr_ints(p->ctx, element->scalar.width, values);
}

static const ir_attr *parse_symbol_reference(parser *p) {
  strbuf path = {0};
  strbuf_puts(&path, parse_symbol(p));
  while (parse_peek(p, ":") && token_end(p->next) < p->end && *token_end(p->next) == ':') {
    lex_seek(p, token_end(p->next) + 1);
    strbuf_printf(&path, "::@%s", parse_symbol(p));
  }
  const ir_attr *attr = ir_attr_text(p->ctx, IR_ATTR_SYMBOL, strbuf_text(&path), path.length);
  strbuf_destroy(&path);
  return attr;
}

static const ir_attr *parse_alias_or_dialect_attr(parser *p) {
  if (!parser_at_alias(p)) {
    const char *text = parser_opaque_text(p);
    return parse_accept(p, ":") ? typed_opaque(p, text, parse_type(p)) : opaque(p, text);
  }
  token name = lex_take(p);
  const text_alias *alias = parser_use_alias(p, name);
  if (alias) return alias->loc ? opaque(p, "loc(unknown)") : alias->attr;
  parser_fail_at(p, name.start, "the alias '%.*s' is not defined", TOKEN_TEXT(name));
  return NULL;
}

static const ir_attr *parse_keyword_attr(parser *p) {
  ir_context *ctx = p->ctx;
  if (parse_accept(p, "true")) return ir_attr_bool(ctx, true);
  if (parse_accept(p, "false")) return ir_attr_bool(ctx, false);
  if (parse_accept(p, "unit")) return ir_attr_unit(ctx);
  if (parse_peek(p, "dense")) return parser_dense(p, NULL);
  if (parse_peek(p, "dense_resource")) return parser_dense_resource(p, NULL);
  if (parse_peek(p, "array")) return parse_dense_array(p);
  if (parse_peek(p, "strided") || parse_peek(p, "affine_set"))
    return opaque(p, parser_opaque_text(p));
  if (parse_accept(p, "affine_map")) {
    parse_expect(p, "<");
    const ir_map *map = parser_map(p);
    parse_expect(p, ">");
    return ir_attr_map(ctx, map);
  }
  if (parse_peek(p, "loc")) {
    parse_optional_location(p);
    return opaque(p, "loc(unknown)");
  }
  if (parser_at_type(p)) return ir_attr_type(ctx, parse_type(p));

  if (parse_peek(p, "sparse")) parse_error(p, "sparse constants are not supported");
  if (parse_peek(p, "opaque")) parse_error(p, ELIDED_CONSTANT_MESSAGE);
  parser_expected(p, "an attribute");
  return NULL;
}

static const ir_attr *parse_any_attr(parser *p) {
  switch (p->next.kind) {
  case TOKEN_INTEGER:
  case TOKEN_FLOAT: return parse_number(p);
  case TOKEN_SYMBOL: return parse_symbol_reference(p);
  case TOKEN_HASH: return parse_alias_or_dialect_attr(p);
  case TOKEN_STRING: {
    size_t length;
    const char *text = lex_unquote(p, lex_take(p), &length);
    return ir_attr_text(p->ctx, IR_ATTR_STRING, text, length);
  }
  default: break;
  }
  if (parse_peek(p, "-")) return parse_number(p);
  if (parse_peek(p, "[")) return parse_list(p);
  if (!parse_peek(p, "{")) return parse_keyword_attr(p);
  ir_named_attrs entries = {0};
  parser_dict_entries(p, &entries);
  return ir_attr_dict(p->ctx, entries);
}

const ir_attr *parse_attr(parser *p) {
  const ir_attr *attr = NULL;
  if (parser_enter(p)) {
    attr = parse_any_attr(p);
    parser_leave(p);
  }
  return attr && !p->failed ? attr : ir_attr_unit(p->ctx);
}

const ir_attr *parse_attr_body(parser *p, const char *name) {
  strbuf text = {0};
  strbuf_puts(&text, name);
  if (parse_peek(p, "<"))
    lex_seek(p, lex_group(p, p->next.start, &text));
  else
    parser_expected(p, "'<'");
  return opaque(p, strbuf_finish(&text, &p->memory));
}

void parser_dict_entries(parser *p, ir_named_attrs *entries) {
  arena *scratch = p->ctx->scratch;
  ptr_map seen = {0};
  parse_expect(p, "{");
  for (size_t i = 0; parse_more(p, i, "}"); i++) {
    const char *at = p->next.start;
    if (p->next.kind != TOKEN_STRING && p->next.kind != TOKEN_WORD)
      parser_expected(p, "the name of an attribute");
    const char *name = p->next.kind == TOKEN_STRING ? parse_string(p) : parse_keyword(p);
    if (!name[0]) parser_fail_at(p, at, "the name of an attribute cannot be empty");
    if (ptr_map_get(&seen, name)) parser_fail_at(p, at, "the attribute '%s' is given twice", name);
    ptr_map_put(scratch, &seen, name, name);
    const ir_attr *value = parse_accept(p, "=") ? parse_attr(p) : ir_attr_unit(p->ctx);
    VEC_PUSH(&p->memory, *entries, (ir_named_attr){name, value});
  }
}

void parse_attr_dict(parser *p, ir_op_state *state) {
  if (parse_peek(p, "{")) parser_dict_entries(p, &state->attrs);
}

void parse_add_attr(parser *p, ir_op_state *state, const char *name, const ir_attr *value) {
  VEC_PUSH(&p->memory, state->attrs, (ir_named_attr){name, value});
}

const ir_attr *parse_find_attr(const ir_op_state *state, const char *name) {
  for (size_t i = state->attrs.count; i-- > 0;)
    if (str_equal(state->attrs.at[i].name, name)) return state->attrs.at[i].value;
  return NULL;
}

void parse_rename_attr(parser *p, ir_op_state *state, const char *from, const char *to) {
  const ir_attr *attr = parse_find_attr(state, from);
  if (!attr) return;
  parse_add_attr(p, state, from, NULL);
  parse_add_attr(p, state, to, attr);
}

// The file that an exporter names. Its text is not at hand.
static const source_file *origin_file(parser *p, token quoted) {
  void **slot = byte_map_slot(&p->memory, &p->origin_files, quoted.start, quoted.length);
  if (*slot) return *slot;
  size_t length;
  const char *name = lex_unquote(p, quoted, &length);
  source_file *file = ARENA_NEW(p->ctx->memory, source_file);
  *file = (source_file){ir_intern(p->ctx, name, length), "", 0};
  return *slot = file;
}

static uint32_t parse_coordinate(parser *p) {
  uint64_t number = parser_magnitude(p, parser_take(p, TOKEN_INTEGER, "a line or column number"));
  return number > UINT32_MAX ? 0 : (uint32_t)number;
}

// What follows `"file":`, up to the end of a range such as `20:1 to 21:9` or `20:1 to :9`.
static void parse_file_location(parser *p, token name, location *into) {
  location place = {origin_file(p, name), parse_coordinate(p)};
  if (parse_accept(p, ":")) place.column = parse_coordinate(p);
  if (parse_accept(p, "to")) {
    if (p->next.kind == TOKEN_INTEGER) lex_take(p);
    parse_expect(p, ":");
    parse_coordinate(p);
  }
  if (!into->origin) into->origin = arena_copy(p->ctx->memory, &place, 1, sizeof place);
}

static void use_location_alias(parser *p, const text_alias *alias, forward_location use) {
  if (!alias || !alias->loc)
    parser_fail_at(p, use.name.start, "'%.*s' is %s", TOKEN_TEXT(use.name),
                   alias ? "not a location" : "never defined");
  else if (alias->loc->origin && (use.first || !use.into->origin))
    use.into->origin = alias->loc->origin;
}

static void parse_location_body(parser *p, location *into) {
  if (!parser_enter(p)) return;
  if (p->next.kind == TOKEN_HASH) {
    forward_location use = {lex_take(p), into, !into->origin};
    const text_alias *alias = parser_use_alias(p, use.name);
    if (alias)
      use_location_alias(p, alias, use);
    else
      VEC_PUSH(&p->memory, p->forward_locations, use);
  } else if (p->next.kind == TOKEN_STRING) {
    token name = lex_take(p);
    if (parse_accept(p, ":")) {
      parse_file_location(p, name, into);
    } else if (parse_accept(p, "(")) {
      parse_location_body(p, into);
      parse_expect(p, ")");
    }
  } else if (parse_accept(p, "callsite")) {
    parse_expect(p, "(");
    parse_location_body(p, into);
    parse_expect(p, "at");
    parse_location_body(p, into);
    parse_expect(p, ")");
  } else if (parse_accept(p, "fused")) {
    if (parse_peek(p, "<")) parse_skip_group(p);
    parse_expect(p, "[");
    for (size_t i = 0; parse_more(p, i, "]"); i++) parse_location_body(p, into);
  } else if (!parse_accept(p, "unknown")) {
    parser_expected(p, "a location");
  }
  parser_leave(p);
}

void parser_location(parser *p, location *into) {
  parse_expect(p, "loc");
  parse_expect(p, "(");
  parse_location_body(p, into);
  parse_expect(p, ")");
}

void parse_optional_location(parser *p) {
  if (parse_peek(p, "loc")) parser_location(p, ARENA_NEW(&p->memory, location));
}

void parser_resolve_locations(parser *p) {
  for (size_t i = 0; i < p->forward_locations.count; i++) {
    forward_location use = p->forward_locations.at[i];
    use_location_alias(p, parser_use_alias(p, use.name), use);
  }
}
