// report.h: what the commands that report share: JSON, and tables of text.
#pragma once

#include "core/support/diag.h"

#include <jansson.h>

// These two give null for what JSON cannot say: NULL or text that is not UTF-8, NaN and infinity.
json_t *report_string(const char *text);
json_t *report_number(double number);
// Consumes `value`.
void report_append_json(json_t *value, strbuf *out);

// Set `alignment`, with an `l` or `r` for each column; the rest starts at zero.
typedef struct {
  const char *alignment;
  arena memory;
  VEC(const char *) cells;
} report_table;

// Adds the next cell, row by row.
void report_cell(report_table *table, const char *format, ...) PRINTF_LIKE(2, 3);
// Destroys the table.
void report_append_table(report_table *table, strbuf *out);
