// encoding.h: the one encoding of every text that kiln reads, UTF-8 with an optional byte-order
// mark.
#pragma once

#include "core/support/diag.h"

// Past the byte-order mark, if the text starts with one.
const char *encoding_skip_mark(const char *text, const char *end);
// Why the file cannot be read as UTF-8 and what to do about it, or NULL. Looks only at its start.
const char *encoding_fault(const source_file *file);
// Refuses a file that has such a fault.
kiln_status encoding_check(diag_engine *diag, const source_file *file);
