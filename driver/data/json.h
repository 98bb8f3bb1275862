// json.h: what every writer of JSON needs beyond Jansson, which gives NULL for what JSON cannot
// say.
#pragma once

#include "core/support/strbuf.h"

#include <jansson.h>

// Any bytes as a string. If they are not UTF-8, those beyond ASCII are written as `\xNN`.
json_t *json_of_bytes(const char *bytes, size_t length);
// The same, or null for NULL.
json_t *json_of_text(const char *text);
// Null for a NaN or an infinity. The second rounds to an integer.
json_t *json_of_number(double number);
json_t *json_of_count(double count);

// Appends the value and a newline, and consumes it. `flags` are Jansson's.
void json_finish(json_t *value, size_t flags, strbuf *out);
