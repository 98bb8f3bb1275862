// bundle_write.c: fills a hidden folder beside the bundle's place, and then renames it.
// The folder that it replaces is not touched before that, so a kill finds one or the other whole.
#include "driver/replay/manifest.h"

#include "driver/data/npy.h"
#include "driver/outputs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define MODULE_FOLDER "modules"

typedef struct {
  diag_engine *diag;
  arena memory;
  const char *staging; // Holds `fresh`, and `stale` while the two change places.
  const char *fresh, *stale;
  output_files files;
  bool is_scratch;
} writer;

// Filling

static void add_file(writer *w, const char *name, byte_span head, byte_span body) {
  const char *path = arena_format(&w->memory, "%s/%s", w->fresh, name);
  VEC_PUSH(&w->memory, w->files, (output_file){path, head, body, w->is_scratch});
}

static void add_text(writer *w, const char *name, const source_file *file) {
  add_file(w, name, (byte_span){0}, (byte_span){file->text, file->length});
}

static byte_span finish(writer *w, strbuf *text) {
  size_t length = text->length;
  return (byte_span){strbuf_finish(text, &w->memory), length};
}

static path_list add_tensors(writer *w, const char *stem, host_tensors tensors) {
  path_list paths = {0};
  for (size_t i = 0; i < tensors.count; i++) {
    strbuf head = {0};
    npy_write_header(&tensors.at[i], &head);
    VEC_PUSH(&w->memory, paths, arena_format(&w->memory, "%s_%zu.npy", stem, i));
    add_file(w, paths.at[i], finish(w, &head),
             (byte_span){tensors.at[i].data, tensor_bytes(&tensors.at[i])});
  }
  return paths;
}

// Modules lie beside the script, as they did, unless one has the name that the script takes.
static kiln_status add_modules(writer *w, const bundle *b, bundle_layout *layout) {
  layout->module_folder = ".";
  for (size_t i = 0; i < b->modules.count; i++)
    if (str_equal(b->modules.at[i].path, BUNDLE_SCRIPT)) layout->module_folder = MODULE_FOLDER;
  for (size_t i = 0; i < b->modules.count; i++) {
    script_lookup module = b->modules.at[i];
    VEC_PUSH(&w->memory, layout->modules, module.path);
    add_text(w, arena_format(&w->memory, "%s/%s", layout->module_folder, module.path), module.file);
    TRY(output_make_folder(w->diag, path_folder(&w->memory, w->files.at[w->files.count - 1].path)));
  }
  return KILN_OK;
}

static kiln_status fill(writer *w, const bundle *b) {
  TRY(output_make_folder(w->diag, w->fresh));
  bundle_layout layout = {0};
  add_text(w, BUNDLE_DISPATCH, &b->dispatch);
  add_text(w, BUNDLE_SCRIPT, &b->script);
  TRY(add_modules(w, b, &layout));
  layout.inputs = add_tensors(w, "input", b->inputs);
  layout.expected = add_tensors(w, "expected", b->expected);
  strbuf manifest = {0};
  manifest_write(b, &layout, &manifest);
  add_file(w, BUNDLE_MANIFEST, (byte_span){0}, finish(w, &manifest));
  return output_write_all(w->diag, w->files);
}

kiln_status bundle_write_scratch(diag_engine *diag, const bundle *b, const char *folder) {
  writer w = {diag, .fresh = folder, .is_scratch = true};
  folder_remove(folder);
  kiln_status status = fill(&w, b);
  arena_destroy(&w.memory);
  return status;
}

// Replacing

// The functions that return an `int` return an `errno` value, or 0.

// For a file system without links.
static int copy_file(const char *from, const char *to, mode_t mode) {
  file_store files = {0};
  diag_engine ignored = {0};
  const source_file *file;
  kiln_status status = file_map(&files, &ignored, from, NULL, &file);
  if (status == KILN_OK)
    status = output_write_all(
        &ignored, (output_files){&(output_file){to, .body = {file->text, file->length}}, 1});
  if (status == KILN_OK) (void)chmod(to, mode & ACCESSPERMS);
  diag_destroy(&ignored);
  file_store_destroy(&files);
  return status == KILN_OK ? 0 : EIO;
}

// The list's paths have a `/./` where the modules lie in the bundle's own folder.
static bool is_listed(arena *memory, path_list paths, const char *path) {
  for (size_t i = 0; i < paths.count; i++) {
    const char *listed = paths.at[i], *dot = strstr(listed, "/./");
    if (dot) listed = arena_format(memory, "%.*s%s", (int)(dot - listed), listed, dot + 2);
    if (str_equal(listed, path)) return true;
  }
  return false;
}

// Gives `to` what it lacks of `from`, such as a user's notes, but none of the files in `except`.
static int carry_over(writer *w, const char *from, const char *to, path_list except) {
  struct stat was, is;
  if (lstat(from, &was) != 0) return errno;
  bool is_taken = lstat(to, &is) == 0;
  if (is_taken && S_ISDIR(is.st_mode) != S_ISDIR(was.st_mode)) return EEXIST;
  if (!S_ISDIR(was.st_mode)) {
    if (is_taken || is_listed(&w->memory, except, from)) return 0;
    if (linkat(AT_FDCWD, from, AT_FDCWD, to, 0) == 0) return 0;
    return errno != ENOSPC && S_ISREG(was.st_mode) ? copy_file(from, to, was.st_mode) : errno;
  }
  if (access(from, R_OK) != 0 || (!is_taken && mkdir(to, was.st_mode | S_IRWXU) != 0)) return errno;
  path_list names = folder_list(&w->memory, from);
  int failure = 0;
  for (size_t i = 0; i < names.count && !failure; i++)
    failure = carry_over(w, arena_format(&w->memory, "%s/%s", from, names.at[i]),
                         arena_format(&w->memory, "%s/%s", to, names.at[i]), except);
  return failure;
}

// The modules and data that the old bundle lists would mislead in the new one.
static int keep_users_files(writer *w, const char *folder) {
  file_store files = {0};
  diag_engine ignored = {0};
  int failure = carry_over(w, folder, w->fresh, bundle_files(&files, &ignored, folder));
  diag_destroy(&ignored);
  file_store_destroy(&files);
  return failure;
}

static int put_in_place(writer *w, const char *folder) {
  if (rename(w->fresh, folder) == 0) return 0;
  if ((errno != ENOTEMPTY && errno != EEXIST) || !bundle_is_at(folder)) return errno;
  int failure = keep_users_files(w, folder);
  if (failure || renameat2(AT_FDCWD, w->fresh, AT_FDCWD, folder, RENAME_EXCHANGE) == 0)
    return failure;
  // Not every file system can exchange.
  if ((errno != EINVAL && errno != ENOSYS) || rename(folder, w->stale) != 0) return errno;
  failure = rename(w->fresh, folder) == 0 ? 0 : errno;
  if (failure && rename(w->stale, folder) != 0) w->staging = NULL; // It has the only copy.
  return failure;
}

static kiln_status refuse(diag_engine *diag, const char *folder, int failure) {
  return diag_error(diag, NULL, "cannot write the bundle '%s': %s", folder, strerror(failure));
}

// Past links, which the renaming must not replace, and past a last part such as `.`.
static const char *real_place(arena *memory, const char *folder) {
  char *real = realpath(folder, NULL);
  const char *place = path_trimmed(memory, real ? real : folder);
  free(real);
  return place;
}

kiln_status bundle_check_place(diag_engine *diag, const char *folder) {
  arena memory = {0};
  struct stat about;
  const char *place = real_place(&memory, folder);
  bool exists = lstat(place, &about) == 0;
  int failure = exists && !S_ISDIR(about.st_mode)                       ? ENOTDIR
                : access(path_folder(&memory, place), W_OK | X_OK) != 0 ? errno
                                                                        : 0;
  bool is_taken = exists && folder_list(&memory, place).count && !bundle_is_at(place);
  arena_destroy(&memory);
  if (failure) return refuse(diag, folder, failure);
  if (!is_taken) return KILN_OK;
  return diag_error(diag, NULL, "'%s' is neither empty nor a bundle; name another folder", folder);
}

static kiln_status write_staged(writer *w, const bundle *b, const char *folder) {
  const char *place = real_place(&w->memory, folder);
  char *staging = arena_format(&w->memory, "%s/.kiln-XXXXXX", path_folder(&w->memory, place));
  if (!mkdtemp(staging)) return refuse(w->diag, folder, errno);
  w->staging = staging;
  w->fresh = arena_format(&w->memory, "%s/new", staging);
  w->stale = arena_format(&w->memory, "%s/old", staging);
  TRY(fill(w, b));
  int failure = put_in_place(w, place);
  return failure ? refuse(w->diag, folder, failure) : KILN_OK;
}

kiln_status bundle_write(diag_engine *diag, const bundle *b, const char *folder) {
  TRY(bundle_check_place(diag, folder));
  writer w = {diag};
  kiln_status status = write_staged(&w, b, folder);
  if (w.staging) folder_remove(w.staging);
  arena_destroy(&w.memory);
  return status;
}
