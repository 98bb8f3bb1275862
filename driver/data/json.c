// json.c: see json.h.
#include "driver/data/json.h"

#include <math.h>

json_t *json_of_bytes(const char *bytes, size_t length) {
  json_t *string = json_stringn(bytes, length);
  if (string) return string;
  strbuf escaped = {0};
  for (size_t i = 0; i < length; i++)
    strbuf_printf(&escaped, bytes[i] & 0x80 ? "\\x%02x" : "%c", (unsigned char)bytes[i]);
  string = json_stringn(strbuf_text(&escaped), escaped.length);
  strbuf_destroy(&escaped);
  return string;
}

json_t *json_of_text(const char *text) {
  return text ? json_of_bytes(text, strlen(text)) : json_null();
}

json_t *json_of_number(double number) { return isfinite(number) ? json_real(number) : json_null(); }

json_t *json_of_count(double count) {
  return isfinite(count) ? json_integer(llround(count)) : json_null();
}

static int append_text(const char *text, size_t length, void *out) {
  strbuf_append(out, text, length);
  return 0;
}

void json_finish(json_t *value, size_t flags, strbuf *out) {
  if (!value || json_dump_callback(value, append_text, out, flags) != 0) memory_exhausted();
  strbuf_putc(out, '\n');
  json_decref(value);
}
