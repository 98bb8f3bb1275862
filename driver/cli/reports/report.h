// report.h: what the commands that report share: JSON, and tables of text.
#pragma once

#include "driver/data/json.h"

// Consumes `value`.
void report_append_json(json_t *value, strbuf *out);

// Set `alignment`, with an `l` or `r` for each column; the rest starts at zero.
typedef struct {
  const char *alignment;
  arena memory;
  VEC(const char *) cells;
} report_table;

// One that has its first row.
report_table report_begin_table(const char *alignment, const char *const *headings);
// Adds the next cell, row by row.
void report_cell(report_table *table, const char *format, ...) PRINTF_LIKE(2, 3);
// Destroys the table.
void report_append_table(report_table *table, strbuf *out);
