// encoding.c: see encoding.h.
#include "core/support/encoding.h"

#define WIDE(name)                                                                                 \
  "this file is in " name ", and kiln reads UTF-8; convert it with `iconv -f " name " -t UTF-8`"

const char *encoding_skip_mark(const char *text, const char *end) {
  return end - text >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? text + 3 : text;
}

const char *encoding_fault(const source_file *file) {
  // Without a mark, the zeros give it away: each of these formats starts with ASCII.
  static const struct {
    const char *start; // `a` stands for any byte but zero.
    size_t length;
    const char *fault;
  } signs[] = {
      {"\xFF\xFE\0\0", 4, WIDE("UTF-32")}, {"\0\0\xFE\xFF", 4, WIDE("UTF-32")},
      {"\xFF\xFE", 2, WIDE("UTF-16")},     {"\xFE\xFF", 2, WIDE("UTF-16")},
      {"a\0a\0", 4, WIDE("UTF-16LE")},     {"\0a\0a", 4, WIDE("UTF-16BE")},
  };
  for (size_t i = 0; i < COUNT_OF(signs); i++) {
    bool fits = file->length >= signs[i].length;
    for (size_t k = 0; fits && k < signs[i].length; k++)
      fits = signs[i].start[k] == 'a' ? file->text[k] != 0 : file->text[k] == signs[i].start[k];
    if (fits) return signs[i].fault;
  }
  return NULL;
}

kiln_status encoding_check(diag_engine *diag, const source_file *file) {
  const char *fault = encoding_fault(file);
  return fault ? diag_invalid(diag, &(location){file, 1, 1}, "%s", fault) : KILN_OK;
}
