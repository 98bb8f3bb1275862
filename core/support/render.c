// render.c: see render.h. A message is shown with its source line and a caret.
#include "core/support/render.h"

#include "core/support/encoding.h"

enum { EXCERPT_WIDTH = 160 };

// Of the lines that have been scanned, and of the one after them. NULL once the file has ended.
typedef VEC(const char *) line_starts;

void renderer_destroy(renderer *r) {
  arena_destroy(&r->memory);
  *r = (renderer){0};
}

static const line_starts *scan_through(renderer *r, const source_file *file, size_t line) {
  const char *end = file->text + file->length;
  line_starts *starts = ptr_map_get(&r->lines, file);
  if (!starts) {
    starts = ARENA_NEW(&r->memory, line_starts);
    VEC_PUSH(&r->memory, *starts, encoding_skip_mark(file->text, end));
    ptr_map_put(&r->memory, &r->lines, file, starts);
  }
  for (const char *at = starts->at[starts->count - 1]; at && starts->count <= line;) {
    at = memchr(at, '\n', (size_t)(end - at));
    if (at) at++;
    VEC_PUSH(&r->memory, *starts, at);
  }
  return starts;
}

static bool find_line(renderer *r, const location *where, const char **start, size_t *length) {
  const source_file *file = where->file;
  if (!file->text || !where->line || encoding_fault(file)) return false;
  const line_starts *starts = scan_through(r, file, where->line);
  if (starts->count <= where->line) return false;
  const char *next = starts->at[where->line], *stop = next ? next - 1 : file->text + file->length;
  *start = starts->at[where->line - 1];
  if (stop > *start && stop[-1] == '\r') stop--;
  *length = (size_t)(stop - *start);
  return true;
}

static bool continues_character(char c) { return ((unsigned char)c & 0xC0) == 0x80; }

// A long line is cut to the part around the caret. Control characters become spaces.
static void render_excerpt(renderer *r, const location *where, strbuf *out) {
  const char *line;
  size_t length;
  if (!find_line(r, where, &line, &length)) return;
  size_t caret = where->column ? where->column - 1 : 0;
  while (!where->column && caret < length && (line[caret] == ' ' || line[caret] == '\t')) caret++;
  if (caret > length) caret = length;
  size_t first = caret > EXCERPT_WIDTH * 3 / 4 ? caret - EXCERPT_WIDTH / 2 : 0;
  size_t last = length - first > EXCERPT_WIDTH ? first + EXCERPT_WIDTH : length;
  while (first < caret && continues_character(line[first])) first++;
  while (last < length && last > caret && continues_character(line[last])) last--;

  if (first) strbuf_puts(out, "...");
  for (size_t i = first; i < last; i++)
    strbuf_append(out, (unsigned char)line[i] < ' ' || line[i] == 0x7F ? " " : &line[i], 1);
  strbuf_puts(out, last < length ? "...\n" : "\n");
  if (first) strbuf_puts(out, "   ");
  for (size_t i = first; i < caret; i++)
    if (!continues_character(line[i])) strbuf_putc(out, ' ');
  strbuf_puts(out, "^\n");
}

static void render_place(const location *where, strbuf *out) {
  strbuf_puts(out, where->file ? where->file->name : "kiln");
  if (where->file && where->line) strbuf_printf(out, ":%" PRIu32, where->line);
  if (where->file && where->column) strbuf_printf(out, ":%" PRIu32, where->column);
}

void render_message(renderer *r, const diagnostic *message, strbuf *out) {
  static const char *const names[] = {"error", "warning", "remark", "note"};
  const location *where = &message->where;
  render_place(where, out);
  strbuf_printf(out, ": %s: %s\n", names[message->severity], message->message);
  if (!where->file) return;
  render_excerpt(r, where, out);
  if (where->origin && where->origin->file) {
    render_place(where->origin, out);
    strbuf_puts(out, ": note: exported from here\n");
  }
}

void diag_render_one(const diagnostic *message, strbuf *out) {
  renderer r = {0};
  render_message(&r, message, out);
  renderer_destroy(&r);
}

void diag_flush(diag_engine *diag, strbuf *out) {
  renderer r = {0};
  for (size_t i = 0; i < diag->messages.count; i++) render_message(&r, &diag->messages.at[i], out);
  renderer_destroy(&r);
  diag->messages.count = 0;
}
