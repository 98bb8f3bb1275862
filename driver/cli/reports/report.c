// report.c: see report.h.
#include "driver/cli/reports/report.h"

enum { JSON_DIGITS = 6 };

json_t *report_string(const char *text) {
  json_t *string = json_string(text);
  return string ? string : json_null();
}

json_t *report_number(double number) {
  json_t *real = json_real(number);
  return real ? real : json_null();
}

static int append_text(const char *text, size_t length, void *out) {
  strbuf_append(out, text, length);
  return 0;
}

void report_append_json(json_t *value, strbuf *out) {
  if (!value) memory_exhausted();
  json_dump_callback(value, append_text, out, JSON_INDENT(2) | JSON_REAL_PRECISION(JSON_DIGITS));
  strbuf_putc(out, '\n');
  json_decref(value);
}

void report_cell(report_table *table, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *text = arena_vformat(&table->memory, format, arguments);
  va_end(arguments);
  VEC_PUSH(&table->memory, table->cells, text);
}

void report_append_table(report_table *table, strbuf *out) {
  size_t columns = strlen(table->alignment);
  int *widths = ARENA_ARRAY(&table->memory, int, columns);
  for (size_t i = 0; i < table->cells.count; i++)
    widths[i % columns] = (int)max_i64(widths[i % columns], (int64_t)strlen(table->cells.at[i]));
  for (size_t i = 0; i < table->cells.count; i++) {
    size_t column = i % columns;
    int width = table->alignment[column] == 'r' ? widths[column] : -widths[column];
    strbuf_printf(out, "%*s  ", width, table->cells.at[i]);
    if (column + 1 < columns) continue;
    while (out->length && out->data[out->length - 1] == ' ') strbuf_truncate(out, out->length - 1);
    strbuf_putc(out, '\n');
  }
  arena_destroy(&table->memory);
}
