// report.c: see report.h.
#include "driver/cli/reports/report.h"

enum { JSON_DIGITS = 6 };

void report_append_json(json_t *value, strbuf *out) {
  json_finish(value, JSON_INDENT(2) | JSON_REAL_PRECISION(JSON_DIGITS), out);
}

report_table report_begin_table(const char *alignment, const char *const *headings) {
  report_table table = {alignment};
  for (size_t i = 0; alignment[i]; i++) VEC_PUSH(&table.memory, table.cells, headings[i]);
  return table;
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
