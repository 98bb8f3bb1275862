// format.h: the note by which a compiled library says what it is, and the check of such a file.
// The note's owner is "kiln". It holds a 32-bit format version, which decides what follows: in
// version 1, the strings of `library_note`, each terminated.
//
// Another note is the *seal*: the length and checksum that the file had when kiln wrote it. A file
// of another length has been through a tool such as `strip`, and is taken on trust.
#pragma once

#include "core/support/diag.h"

enum { LIBRARY_FORMAT = 1 };

typedef struct {
  const char *name;           // The prefix of its functions.
  const char *cpu, *features; // As LLVM spells them.
  const char *signatures;     // MLIR text: see signatures.h.
} library_note;

// Appends a blank seal and the note, as a note section holds them.
void library_note_write(const library_note *note, strbuf *out);
// Refuses all but a whole, undamaged shared library for `arch`, in a format that this kiln knows.
// Runs none of its code. `*out` points into the file.
kiln_status library_note_read(diag_engine *diag, const source_file *file, const char *arch,
                              library_note *out);
// Appends the start of a file that has passed that, with its seal filled in. The rest is unchanged.
void library_seal(const source_file *file, strbuf *out);
// Whether it starts as an ELF file does, or ends before it could.
bool library_is_likely(const source_file *file);
