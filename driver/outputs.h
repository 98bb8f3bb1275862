// outputs.h: writes a set of files, all or none.
// Each is written beside its place without a name, and all are renamed once the last byte of the
// last one is out; if one cannot be, the earlier ones are taken back. A pipe or a device cannot be,
// so those come after the files have been written and before they are renamed. A kill leaves each
// file old or new. So does a loss of power, since a file is synced before it is renamed.
#pragma once

#include "core/support/diag.h"

typedef struct {
  const void *bytes;
  size_t length;
} byte_span;

typedef struct {
  const char *path;     // `-` is standard output.
  byte_span head, body; // Two parts, so that a tensor need not be copied behind its header.
  bool is_scratch;      // Nobody keeps it, so it is not synced.
} output_file;
typedef VEC(output_file) output_files;

// Tells before any work is done whether writing to `path` stands a chance.
kiln_status output_check_path(diag_engine *diag, const char *path, const location *where);
kiln_status output_write_all(diag_engine *diag, output_files files);
kiln_status output_write_text(diag_engine *diag, const char *path, const strbuf *text);
// Makes the folder and those above it, where they are missing.
kiln_status output_make_folder(diag_engine *diag, const char *path);
