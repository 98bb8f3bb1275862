// files.h: reading whole files, and paths and folders.
// What is read lives as long as the store that it was read into.
#pragma once

#include "core/support/diag.h"

// `{0}` is ready for use.
typedef struct {
  arena memory;
  VEC(struct file_block) blocks;
  size_t streams; // No block after so many is a stream that is kept.
} file_store;

// Errors point at `where`, which may be NULL. The path `-` is standard input.
// The text is terminated.
kiln_status file_read(file_store *store, diag_engine *diag, const char *path, const location *where,
                      const source_file **out);
// Maps the file if it can be mapped, and reads it otherwise. The bytes are not terminated.
kiln_status file_map(file_store *store, diag_engine *diag, const char *path, const location *where,
                     const source_file **out);
// If `path` is standard input or a pipe, which can be read only once, reads it now and keeps it for
// the calls above, in this process and its children.
void file_keep_stream(file_store *store, const char *path);
// Gives back the memory of the mapped file that holds `part`, if any does. It stays readable.
void file_drop_pages(const file_store *store, const void *part);
// The store frees `block` when it is destroyed.
void file_store_adopt(file_store *store, void *block);
void file_store_destroy(file_store *store);

// The folder that holds `path`: `.` if the path names none.
const char *path_folder(arena *a, const char *path);
bool path_has_suffix(const char *path, const char *suffix);
// A copy without slashes at its end.
const char *path_trimmed(arena *a, const char *path);

typedef VEC(const char *) path_list;
// The names in a folder, sorted as people count: 9 before 10. None if it cannot be read.
path_list folder_list(arena *a, const char *folder);
// A new, private one under $TMPDIR. Its path does not look like a flag or a response file.
kiln_status folder_make_temporary(diag_engine *diag, arena *a, const char **out);
// Removes as much as it can of the folder and all that is in it. Follows no link.
void folder_remove(const char *folder);
