// disk.c: a preloaded library that stands for a failing disk. It counts the calls that change
// files. DISK_FAULT=HOW:N makes call N fail `once`, makes it and all later ones fail as if `full`,
// or has the process group `killed` there. A write is first done in part. DISK_REPORT names a
// folder that is made when that happens. With DISK_IS_PLAIN, there are no unnamed files, links or
// exchanges. Renaming a file that was written and not synced ends the process, unless it is in the
// cache or for the linker.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static char how[16];
static _Atomic long calls;
static long first;
static bool is_plain;

__attribute__((constructor)) static void start(void) {
  sscanf(getenv("DISK_FAULT"), "%15[a-z]:%ld", how, &first);
  is_plain = getenv("DISK_IS_PLAIN");
  unsetenv("LD_PRELOAD"); // The linker has a sound disk.
}

static bool is_due(void) { return ++calls == first || (calls > first && !strcmp(how, "full")); }

static int refuse(int error) { return errno = error, -1; }

static int fail(void) {
  syscall(SYS_mkdirat, AT_FDCWD, getenv("DISK_REPORT"), 0700);
  if (!strcmp(how, "killed")) kill(0, SIGKILL);
  return refuse(ENOSPC);
}

// The counters of a coverage build are on a sound disk too.
static bool holds_counters(const char *path) { return strstr(path, ".profraw"); }

static bool is_written_file(int fd) {
  struct stat about;
  char link[32], path[4096] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
  return fstat(fd, &about) == 0 && S_ISREG(about.st_mode) &&
         (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY &&
         (readlink(link, path, sizeof path - 1) < 0 || !holds_counters(path));
}

// By inode, since a file gets its name late.
static ino_t unsynced[64];

static ino_t *find_unsynced(ino_t file) {
  for (size_t i = 0; i < sizeof unsynced / sizeof *unsynced; i++)
    if (unsynced[i] == file) return &unsynced[i];
  return NULL;
}

static void set_synced(int fd, bool is_synced) {
  struct stat about;
  fstat(fd, &about);
  ino_t *known = find_unsynced(about.st_ino);
  if (known && is_synced) *known = 0;
  if (!known && !is_synced) *find_unsynced(0) = about.st_ino;
}

static void require_synced(const char *from, const char *to) {
  struct stat about;
  bool is_kept = !strstr(to, "cache/kernels/") && !strstr(to, "/model.o");
  if (is_kept && stat(from, &about) == 0 && S_ISREG(about.st_mode) && find_unsynced(about.st_ino))
    abort();
}

int fdatasync(int fd) {
  if (is_due()) return fail();
  set_synced(fd, true);
  return 0;
}

ssize_t write(int fd, const void *bytes, size_t length) {
  if (is_written_file(fd)) set_synced(fd, false);
  if (!is_written_file(fd) || !is_due()) return syscall(SYS_write, fd, bytes, length);
  syscall(SYS_write, fd, bytes, length / 2);
  return fail();
}

int close(int fd) {
  bool fails = is_written_file(fd) && is_due();
  int result = syscall(SYS_close, fd);
  return fails ? fail() : result;
}

int open(const char *path, int flags, ...) {
  bool is_unnamed = (flags & O_TMPFILE) == O_TMPFILE, makes = is_unnamed || flags & O_CREAT;
  va_list rest;
  va_start(rest, flags);
  int mode = makes ? va_arg(rest, int) : 0;
  va_end(rest);
  if (is_unnamed && is_plain) return refuse(EOPNOTSUPP);
  if (makes && !holds_counters(path) && is_due()) return fail();
  return syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

int mkdir(const char *path, mode_t mode) {
  return access(path, F_OK) != 0 && is_due() ? fail() : syscall(SYS_mkdirat, AT_FDCWD, path, mode);
}

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags) {
  if (is_plain) return refuse(EPERM);
  return is_due() ? fail() : syscall(SYS_linkat, from_folder, from, to_folder, to, flags);
}

// Changing which file an existing name has takes no room, and so works on a full disk.
int renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags) {
  require_synced(from, to);
  if (flags && is_plain) return refuse(EINVAL);
  if (is_due() && (calls == first || access(to, F_OK) != 0)) return fail();
  return syscall(SYS_renameat2, from_folder, from, to_folder, to, flags);
}

int rename(const char *from, const char *to) { return renameat2(AT_FDCWD, from, AT_FDCWD, to, 0); }
