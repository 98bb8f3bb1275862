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

void diag_truncate(diag_engine *diag, size_t count) {
  if (count < diag->messages.count) diag->messages.count = count;
}
