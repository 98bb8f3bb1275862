// lua_text.c: literals that read back exactly, and are plain ASCII.
#include "core/interp/lua_text.h"

#include <ctype.h>
#include <math.h>

static void write_string(strbuf *out, const char *text) {
  strbuf_putc(out, '"');
  for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
    if (*c < ' ' || *c > '~')
      strbuf_printf(out, "\\%03d", *c);
    else
      strbuf_printf(out, "%s%c", *c == '"' || *c == '\\' ? "\\" : "", *c);
  }
  strbuf_putc(out, '"');
}

static void write_float(strbuf *out, double number) {
  if (isnan(number)) {
    strbuf_puts(out, "0 / 0");
  } else if (isinf(number)) {
    strbuf_puts(out, number < 0 ? "-math.huge" : "math.huge");
  } else {
    size_t start = out->length;
    strbuf_printf(out, "%.17g", number);
    if (!strpbrk(strbuf_text(out) + start, ".e")) strbuf_puts(out, ".0");
  }
}

static bool is_identifier(const char *name) {
  static const char *const keywords[] = {"and",   "break", "do",       "else", "elseif", "end",
                                         "false", "for",   "function", "goto", "if",     "in",
                                         "local", "nil",   "not",      "or",   "repeat", "return",
                                         "then",  "true",  "until",    "while"};
  for (size_t i = 0; i < COUNT_OF(keywords); i++)
    if (str_equal(name, keywords[i])) return false;
  for (const char *c = name; *c; c++)
    if (*c != '_' && !isalnum((unsigned char)*c)) return false;
  return *name && !isdigit((unsigned char)*name);
}

void lua_text_key(strbuf *out, const char *prefix, const char *name) {
  if (is_identifier(name)) {
    strbuf_printf(out, "%s%s", prefix, name);
    return;
  }
  strbuf_putc(out, '[');
  write_string(out, name);
  strbuf_putc(out, ']');
}

void lua_text_list(lua_text text, datums values) {
  for (size_t i = 0; i < values.count; i++) {
    if (i) strbuf_puts(text.out, ", ");
    lua_text_value(text, values.at[i]);
  }
}

static void write_table(lua_text text, datum table) {
  bool empty = !table.items.count && !table.fields.count;
  strbuf_puts(text.out, empty ? "{" : "{ ");
  lua_text_list(text, table.items);
  for (size_t i = 0; i < table.fields.count; i++) {
    if (i || table.items.count) strbuf_puts(text.out, ", ");
    lua_text_key(text.out, "", table.fields.at[i].name);
    strbuf_puts(text.out, " = ");
    lua_text_value(text, table.fields.at[i].value);
  }
  strbuf_puts(text.out, empty ? "}" : " }");
}

void lua_text_value(lua_text text, datum value) {
  strbuf *out = text.out;
  switch (value.kind) {
  case DATUM_NIL: strbuf_puts(out, "nil"); break;
  case DATUM_BOOL: strbuf_puts(out, value.boolean ? "true" : "false"); break;
  case DATUM_INT:
    if (value.integer == INT64_MIN)
      strbuf_puts(out, "math.mininteger");
    else
      strbuf_printf(out, "%" PRId64, value.integer);
    break;
  case DATUM_FLOAT: write_float(out, value.number); break;
  case DATUM_STRING: write_string(out, value.string); break;
  case DATUM_TABLE: write_table(text, value); break;
  default: text.write_object(text.user, value, out); break;
  }
}
