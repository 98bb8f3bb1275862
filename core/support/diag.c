// diag.c: collects messages. render.c turns them into text.
#include "core/support/diag.h"

void diag_destroy(diag_engine *diag) {
  arena_destroy(&diag->memory);
  *diag = (diag_engine){0};
}

void diag_vreport(diag_engine *diag, diag_severity severity, const location *where,
                  const char *format, va_list arguments) {
  diagnostic message = {severity, where ? *where : (location){0},
                        arena_vformat(&diag->memory, format, arguments)};
  VEC_PUSH(&diag->memory, diag->messages, message);
}

void diag_report(diag_engine *diag, diag_severity severity, const location *where,
                 const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  diag_vreport(diag, severity, where, format, arguments);
  va_end(arguments);
}

size_t diag_find_error(const diag_engine *diag, size_t first) {
  while (first < diag_count(diag) && diag->messages.at[first].severity != DIAG_ERROR) first++;
  return first;
}

void diag_copy_all(diag_engine *to, const diag_engine *from) {
  for (size_t i = 0; i < diag_count(from); i++) {
    const diagnostic *m = &from->messages.at[i];
    diag_report(to, m->severity, &m->where, "%s", m->message);
  }
}

void diag_truncate(diag_engine *diag, size_t count) {
  if (count < diag->messages.count) diag->messages.count = count;
}
