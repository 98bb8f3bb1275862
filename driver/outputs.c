// outputs.c: see outputs.h.
#include "driver/outputs.h"

#include "driver/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NO_DESCRIPTOR = -1, NEW_FILE_MODE = 0666, NEW_FOLDER_MODE = 0777, MAX_NAME_TRIES = 1000 };
enum { MAX_UNNAMED = 16 }; // Each holds a descriptor.
#define OPEN_FILES "/proc/self/fd"

// Where a path leads.
typedef struct {
  const char *path; // Past any symbolic links, so that they survive the renaming.
  int descriptor;   // Of this process's own stream that the path names, if it names one.
  bool exists, is_stream;
  mode_t mode;

  size_t number;                  // Among the files of its set.
  int unnamed;                    // The new file, until it gets its hidden name.
  const char *temporary, *backup; // The hidden names of the new and the old file, while they exist.
} destination;

static int own_stream(const struct stat *file) {
  for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
    struct stat stream;
    if (fstat(fd, &stream) == 0 && stream.st_dev == file->st_dev && stream.st_ino == file->st_ino)
      return fd;
  }
  return NO_DESCRIPTOR;
}

// The functions that return an `int` return an `errno` value, or 0.
static int locate(arena *a, const char *path, destination *to) {
  to->path = path;
  to->is_stream = str_equal(path, "-");
  to->descriptor = to->is_stream ? STDOUT_FILENO : NO_DESCRIPTOR;
  if (to->is_stream) return 0;
  struct stat info;
  if (stat(path, &info) != 0) {
    if (errno != ENOENT || !*path) return errno;
    char link[PATH_MAX] = "";
    if (readlink(path, link, sizeof link - 1) < 0) return 0;
    return locate(a, arena_format(a, "%s/%s", *link == '/' ? "" : path_folder(a, path), link), to);
  }
  if (S_ISDIR(info.st_mode)) return EISDIR;
  to->exists = true;
  to->mode = info.st_mode & ACCESSPERMS;
  to->descriptor = own_stream(&info);
  to->is_stream = to->descriptor != NO_DESCRIPTOR || !S_ISREG(info.st_mode);
  if (to->is_stream) return 0;
  char *real = realpath(path, NULL);
  if (!real) return errno;
  to->path = arena_format(a, "%s", real);
  free(real);
  return access(to->path, W_OK) == 0 ? 0 : errno;
}

static int write_span(int fd, byte_span span) {
  for (size_t done = 0; done < span.length;) {
    ssize_t written = write(fd, (const char *)span.bytes + done, span.length - done);
    if (written >= 0)
      done += (size_t)written;
    else if (errno == EAGAIN) // Another process has made the pipe or the terminal non-blocking.
      (void)poll(&(struct pollfd){fd, POLLOUT}, 1, -1);
    else if (errno != EINTR)
      return errno;
  }
  return 0;
}

// Some file systems cannot be synced, which is no reason to fail.
static int sync_file(int fd) {
  return fdatasync(fd) == 0 || errno == EINVAL || errno == ENOSYS || errno == EOPNOTSUPP ? 0
                                                                                         : errno;
}

static int write_parts(int fd, const output_file *file, const destination *to) {
  int failure = write_span(fd, file->head);
  if (!failure) failure = write_span(fd, file->body);
  return failure || to->is_stream || file->is_scratch ? failure : sync_file(fd);
}

static int write_and_close(int fd, const output_file *file, const destination *to) {
  int failure = write_parts(fd, file, to);
  return close(fd) != 0 && !failure ? errno : failure;
}

static int write_stream(const output_file *file, const destination *to) {
  if (to->descriptor != NO_DESCRIPTOR) return write_parts(to->descriptor, file, to);
  int fd = open(to->path, O_WRONLY | O_CLOEXEC);
  return fd < 0 ? errno : write_and_close(fd, file, to);
}

// Hidden files

static const char *hidden_name(arena *a, const destination *to, int attempt) {
  return arena_format(a, "%s/.kiln-%ld-%zu-%d.tmp", path_folder(a, to->path), (long)getpid(),
                      to->number, attempt);
}

static int link_hidden(arena *a, const char *file, const destination *to, const char **out) {
  for (int attempt = 0; attempt < MAX_NAME_TRIES; attempt++) {
    const char *name = hidden_name(a, to, attempt);
    if (linkat(AT_FDCWD, file, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0) return *out = name, 0;
    if (errno != EEXIST) break;
  }
  return errno;
}

static int name_temporary(arena *a, destination *to) {
  int fd = to->unnamed;
  if (fd == NO_DESCRIPTOR) return 0;
  to->unnamed = NO_DESCRIPTOR;
  int failure = link_hidden(a, arena_format(a, OPEN_FILES "/%d", fd), to, &to->temporary);
  return close(fd) != 0 && !failure ? errno : failure;
}

// Some file systems keep no modes, which is no reason to fail.
static void keep_mode(int fd, const destination *to) {
  if (to->exists) (void)fchmod(fd, to->mode);
}

static int write_named(arena *a, const output_file *file, destination *to) {
  for (int attempt = 0; attempt < MAX_NAME_TRIES; attempt++) {
    const char *name = hidden_name(a, to, attempt);
    int fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, NEW_FILE_MODE);
    if (fd < 0 && errno == EEXIST) continue;
    if (fd < 0) return errno;
    to->temporary = name;
    keep_mode(fd, to);
    return write_and_close(fd, file, to);
  }
  return EEXIST;
}

// A file without a name vanishes with the process. Not every file system has such files.
static int write_temporary(arena *a, const output_file *file, destination *to) {
  if (access(OPEN_FILES, X_OK) == 0)
    to->unnamed = open(path_folder(a, to->path), O_WRONLY | O_TMPFILE | O_CLOEXEC, NEW_FILE_MODE);
  if (to->unnamed == NO_DESCRIPTOR) return write_named(a, file, to);
  keep_mode(to->unnamed, to);
  int failure = write_parts(to->unnamed, file, to);
  return failure || to->number < MAX_UNNAMED ? failure : name_temporary(a, to);
}

// Replacing

static int put_in_place(arena *a, destination *to, bool is_last) {
  if (to->is_stream) return 0;
  int failure = to->exists && !is_last ? link_hidden(a, to->path, to, &to->backup) : 0;
  if (failure == ENOSPC || failure == EDQUOT) return failure; // Any other says: no links here.
  if (rename(to->temporary, to->path) != 0) return errno;
  to->temporary = NULL;
  return 0;
}

// If even this fails, the old file is left under its hidden name.
static void take_back(destination *to) {
  if (to->backup) (void)rename(to->backup, to->path);
  if (!to->exists && !to->is_stream) (void)unlink(to->path);
  to->backup = NULL;
}

static void clear_away(const destination *to) {
  if (to->unnamed != NO_DESCRIPTOR) close(to->unnamed);
  if (to->temporary) (void)unlink(to->temporary);
  if (to->backup) (void)unlink(to->backup);
}

static kiln_status report(diag_engine *diag, const location *where, const char *path, int failure) {
  if (!failure) return KILN_OK;
  if (str_equal(path, "-"))
    return diag_error(diag, where, "cannot write to standard output: %s", strerror(failure));
  return diag_error(diag, where, "cannot write '%s': %s", path, strerror(failure));
}

kiln_status output_check_path(diag_engine *diag, const char *path, const location *where) {
  arena memory = {0};
  destination to = {0};
  int failure = locate(&memory, path, &to);
  if (!failure && !to.is_stream && access(path_folder(&memory, to.path), W_OK | X_OK) != 0)
    failure = errno;
  arena_destroy(&memory);
  return report(diag, where, path, failure);
}

static kiln_status write_then_rename(diag_engine *diag, arena *a, output_files files,
                                     destination *to) {
  for (size_t i = 0; i < files.count; i++) {
    int failure = locate(a, files.at[i].path, &to[i]);
    if (!failure && !to[i].is_stream) failure = write_temporary(a, &files.at[i], &to[i]);
    TRY(report(diag, NULL, files.at[i].path, failure));
  }
  for (size_t i = 0; i < files.count; i++)
    if (to[i].is_stream)
      TRY(report(diag, NULL, files.at[i].path, write_stream(&files.at[i], &to[i])));
  for (size_t i = 0; i < files.count; i++)
    TRY(report(diag, NULL, files.at[i].path, name_temporary(a, &to[i])));
  for (size_t i = 0; i < files.count; i++) {
    int failure = put_in_place(a, &to[i], i + 1 == files.count);
    for (size_t placed = i; failure && placed-- > 0;) take_back(&to[placed]);
    TRY(report(diag, NULL, files.at[i].path, failure));
  }
  return KILN_OK;
}

kiln_status output_write_all(diag_engine *diag, output_files files) {
  arena memory = {0};
  destination *to = ARENA_ARRAY(&memory, destination, files.count);
  for (size_t i = 0; i < files.count; i++)
    to[i] = (destination){.number = i, .unnamed = NO_DESCRIPTOR};
  kiln_status status = write_then_rename(diag, &memory, files, to);
  for (size_t i = 0; i < files.count; i++) clear_away(&to[i]);
  arena_destroy(&memory);
  return status;
}

kiln_status output_write_text(diag_engine *diag, const char *path, const strbuf *text) {
  output_file file = {.path = path, .body = {strbuf_text(text), text->length}};
  return output_write_all(diag, (output_files){&file, 1});
}

static int make_folders(char *path) {
  for (char *end = path + 1;; end++) {
    char next = *end;
    if (next != '/' && next != '\0') continue;
    *end = '\0';
    if (mkdir(path, NEW_FOLDER_MODE) != 0 && errno != EEXIST) return errno;
    *end = next;
    if (!next) break;
  }
  struct stat info;
  return stat(path, &info) == 0 && S_ISDIR(info.st_mode) ? 0 : ENOTDIR;
}

kiln_status output_make_folder(diag_engine *diag, const char *path) {
  arena memory = {0};
  int failure = *path ? make_folders(arena_format(&memory, "%s", path)) : ENOENT;
  arena_destroy(&memory);
  if (failure)
    return diag_error(diag, NULL, "cannot make the folder '%s': %s", path, strerror(failure));
  return KILN_OK;
}
