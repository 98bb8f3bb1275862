// files.c: see files.h. Reading a regular file takes one allocation of its size.
#include "driver/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct file_block {
  char *bytes;
  size_t length;
  bool mapped;
  const char *stream; // The path of one that is kept, or NULL.
  int failure;        // Of reading that.
} file_block;

enum { STREAM_FIRST_CAPACITY = 1 << 16 };

// Of what is read rather than mapped. A pipe or a device tells no size, and may never end.
enum { MAX_FILE_GIB = 64, MAX_STREAM_GIB = 4, GIB_BITS = 30 };

// These three return an `errno` value, or 0.
static int read_to_end(int fd, size_t known_size, file_block *block) {
  if (known_size > (size_t)MAX_FILE_GIB << GIB_BITS) return EFBIG;
  size_t capacity = known_size + STREAM_FIRST_CAPACITY;
  block->bytes = memory_resize(NULL, capacity, 1);
  for (;;) {
    if (block->length + 1 == capacity) {
      if (capacity >= known_size + ((size_t)MAX_STREAM_GIB << GIB_BITS)) return EFBIG;
      capacity *= 2;
      block->bytes = memory_resize(block->bytes, capacity, 1);
    }
    ssize_t got = read(fd, block->bytes + block->length, capacity - 1 - block->length);
    if (got == 0) break;
    if (got > 0)
      block->length += (size_t)got;
    else if (errno != EINTR)
      return errno;
  }
  block->bytes[block->length] = '\0';
  return 0;
}

static int load_open_file(int fd, bool may_map, file_block *block) {
  struct stat info;
  if (fstat(fd, &info) != 0) return errno;
  size_t size = S_ISREG(info.st_mode) ? (size_t)info.st_size : 0;
  void *mapping = may_map && size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;
  if (mapping == MAP_FAILED) return read_to_end(fd, size, block);
  *block = (file_block){mapping, size, true};
  return 0;
}

static int load_path(const char *path, bool may_map, file_block *block) {
  if (str_equal(path, "-")) return load_open_file(STDIN_FILENO, false, block);
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return errno;
  int failure = load_open_file(fd, may_map, block);
  close(fd);
  return failure;
}

static const file_block *kept_stream(const file_store *store, const char *path) {
  for (size_t i = 0; i < store->streams; i++)
    if (store->blocks.at[i].stream && str_equal(store->blocks.at[i].stream, path))
      return &store->blocks.at[i];
  return NULL;
}

void file_keep_stream(file_store *store, const char *path) {
  struct stat info;
  bool is_stream = str_equal(path, "-") || (stat(path, &info) == 0 && S_ISFIFO(info.st_mode));
  if (!is_stream || kept_stream(store, path)) return;
  file_block block = {0};
  block.failure = load_path(path, false, &block);
  block.stream = arena_format(&store->memory, "%s", path);
  VEC_PUSH(&store->memory, store->blocks, block);
  store->streams = store->blocks.count;
}

void file_drop_pages(const file_store *store, const void *part) {
  for (size_t i = 0; i < store->blocks.count; i++) {
    file_block block = store->blocks.at[i];
    if (block.mapped && (uintptr_t)part - (uintptr_t)block.bytes < block.length)
      (void)madvise(block.bytes, block.length, MADV_DONTNEED);
  }
}

void file_store_adopt(file_store *store, void *block) {
  VEC_PUSH(&store->memory, store->blocks, (file_block){block});
}

static kiln_status load(file_store *store, diag_engine *diag, const char *path,
                        const location *where, bool may_map, const source_file **out) {
  const char *name = str_equal(path, "-") ? "<stdin>" : path;
  const file_block *kept = kept_stream(store, path);
  file_block block = kept ? *kept : (file_block){0};
  int failure = kept ? kept->failure : load_path(path, may_map, &block);
  if (!kept) VEC_PUSH(&store->memory, store->blocks, block);
  if (failure == EFBIG)
    return diag_invalid(diag, where,
                        "'%s' is too large: the limit is %d GiB for a file, and %d GiB for a pipe",
                        name, MAX_FILE_GIB, MAX_STREAM_GIB);
  if (failure) return diag_invalid(diag, where, "cannot read '%s': %s", name, strerror(failure));
  source_file *file = ARENA_NEW(&store->memory, source_file);
  *file = (source_file){arena_format(&store->memory, "%s", name), block.bytes, block.length};
  *out = file;
  return KILN_OK;
}

kiln_status file_read(file_store *store, diag_engine *diag, const char *path, const location *where,
                      const source_file **out) {
  return load(store, diag, path, where, false, out);
}

kiln_status file_map(file_store *store, diag_engine *diag, const char *path, const location *where,
                     const source_file **out) {
  return load(store, diag, path, where, true, out);
}

void file_store_destroy(file_store *store) {
  for (size_t i = 0; i < store->blocks.count; i++) {
    file_block block = store->blocks.at[i];
    if (block.mapped)
      munmap(block.bytes, block.length);
    else
      free(block.bytes);
  }
  arena_destroy(&store->memory);
  *store = (file_store){0};
}

const char *path_folder(arena *a, const char *path) {
  const char *slash = strrchr(path, '/');
  if (!slash) return ".";
  return arena_string(a, path, slash == path ? 1 : (size_t)(slash - path));
}

bool path_has_suffix(const char *path, const char *suffix) {
  size_t length = strlen(path), tail = strlen(suffix);
  return length >= tail && strcasecmp(path + length - tail, suffix) == 0;
}

const char *path_trimmed(arena *a, const char *path) {
  size_t length = strlen(path);
  while (length > 1 && path[length - 1] == '/') length--;
  return arena_string(a, path, length);
}

path_list folder_list(arena *a, const char *folder) {
  path_list names = {0};
  struct dirent **entries;
  int count = scandir(folder, &entries, NULL, versionsort);
  for (int i = 0; i < count; i++) {
    const char *name = entries[i]->d_name;
    if (!str_equal(name, ".") && !str_equal(name, ".."))
      VEC_PUSH(a, names, arena_format(a, "%s", name));
    free(entries[i]);
  }
  if (count >= 0) free((void *)entries);
  return names;
}

kiln_status folder_make_temporary(diag_engine *diag, arena *a, const char **out) {
  const char *parent = secure_getenv("TMPDIR");
  if (!parent || !*parent) parent = "/tmp";
  *out = mkdtemp(arena_format(a, "%s%s/kiln-XXXXXX", *parent == '/' ? "" : "./", parent));
  if (*out) return KILN_OK;
  return diag_error(diag, NULL, "cannot make a temporary folder in '%s': %s", parent,
                    strerror(errno));
}

static int remove_entry(const char *path, const struct stat *about, int type, struct FTW *place) {
  (void)about, (void)type, (void)place;
  (void)remove(path);
  return 0;
}

void folder_remove(const char *folder) {
  enum { MAX_OPEN_FOLDERS = 16 };
  (void)nftw(folder, remove_entry, MAX_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
