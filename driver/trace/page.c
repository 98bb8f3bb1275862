// page.c: see page.h.
#include "driver/trace/page.h"

#include "driver/ship/embedded.h"

enum { JSON_DIGITS = 4 };

static int append_json(const char *text, size_t length, void *out) {
  for (size_t i = 0; i < length; i++) {
    if (text[i] == '<')
      strbuf_puts(out, "\\u003c");
    else
      strbuf_putc(out, text[i]);
  }
  return 0;
}

// In the frame, `{{NAME}}` stands for the embedded file of that name, and `{{}}` for the data.
void page_write(const json_t *data, strbuf *out) {
  arena memory = {0};
  const char *rest = embedded_file("trace.html")->text;
  for (const char *hole; (hole = strstr(rest, "{{")); rest = strstr(hole, "}}") + 2) {
    strbuf_append(out, rest, (size_t)(hole - rest));
    const char *name = arena_string(&memory, hole + 2, strcspn(hole + 2, "}"));
    if (*name)
      strbuf_puts(out, embedded_file(name)->text);
    else
      json_dump_callback(data, append_json, out, JSON_COMPACT | JSON_REAL_PRECISION(JSON_DIGITS));
  }
  strbuf_puts(out, rest);
  arena_destroy(&memory);
}
