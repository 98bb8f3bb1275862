// diag.h: source locations and the messages that point at them.
// Messages are collected, not printed, so that `kiln.try` can take a refusal back. A message holds
// only text and a location, so it outlives the ops that it speaks of. It does not outlive the
// location's file, and the file and location of an `origin` belong to the context that read them.
#pragma once

#include "core/support/strbuf.h"

// A payload file or a script. It outlives every location in it.
typedef struct {
  const char *name;
  const char *text;
  size_t length;
} source_file;

// Lines and columns count from 1; a column of 0 means the whole line. NULL is "unknown".
typedef struct location {
  const source_file *file;
  uint32_t line, column;
  // What the text's own `loc(...)` names: the place in the program that it was exported from.
  const struct location *origin;
  // In a dispatch that is being compiled: which of its ops this stands for, from 1. Otherwise 0.
  uint32_t op_number;
} location;

typedef enum { DIAG_ERROR, DIAG_WARNING, DIAG_REMARK, DIAG_NOTE } diag_severity;

typedef struct {
  diag_severity severity;
  location where; // `file` is NULL if there is none.
  const char *message;
} diagnostic;

// `{0}` is ready for use.
typedef struct {
  arena memory;
  VEC(diagnostic) messages;
  bool wants_remarks; // Whether they will be shown, and so are worth making.
} diag_engine;

void diag_destroy(diag_engine *diag);
void diag_vreport(diag_engine *diag, diag_severity severity, const location *where,
                  const char *format, va_list arguments) PRINTF_LIKE(4, 0);
void diag_report(diag_engine *diag, diag_severity severity, const location *where,
                 const char *format, ...) PRINTF_LIKE(4, 5);

// Each reports an error, and has the value of the status that goes with it.
#define diag_error(diag, ...) (diag_report((diag), DIAG_ERROR, __VA_ARGS__), KILN_REFUSED)
#define diag_invalid(diag, ...) (diag_report((diag), DIAG_ERROR, __VA_ARGS__), KILN_INVALID)
#define diag_bug(diag, ...) (diag_report((diag), DIAG_ERROR, __VA_ARGS__), KILN_BUG)
#define diag_note(diag, ...) diag_report((diag), DIAG_NOTE, __VA_ARGS__)

static inline size_t diag_count(const diag_engine *diag) { return diag->messages.count; }
// The position of the first error from `first` on, or `diag_count` if there is none.
size_t diag_find_error(const diag_engine *diag, size_t first);
void diag_copy_all(diag_engine *to, const diag_engine *from);
// Takes back all but the first `count` messages. Their text stays readable.
void diag_truncate(diag_engine *diag, size_t count);

// Appends `file:line:col: error: message`, the source line and a caret.
void diag_render_one(const diagnostic *message, strbuf *out);
// Renders every message and forgets them.
void diag_flush(diag_engine *diag, strbuf *out);
