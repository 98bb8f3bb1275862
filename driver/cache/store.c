// store.c: one file for each record, written under a temporary name and then renamed. Its header
// has the key and a checksum, so nothing needs to be synced. A file's time is that of its last use.
//
// So that a write need not list the folder, the file `tally` grows by one byte for each block
// written; appending needs no lock. Only when that passes the limit is the folder listed and
// trimmed, by enough that the next time is far off.
#include "driver/cache/store.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK_BYTES = 4096, KEY_DIGITS = 32, TRIMMED_PERCENT = 80 };
static const uint64_t DEFAULT_LIMIT = 512 << 20;
enum { FORMAT_VERSION = 1 };
static const char MAGIC[] = {'k', 'i', 'l', 'n', 0, 0, 0, FORMAT_VERSION};

typedef struct {
  char magic[sizeof MAGIC];
  digest key, checksum;
} header;

// Opening

static size_t padded(size_t size) { return (size + 3) & ~(size_t)3; }

static bool append_build_id(const struct dl_phdr_info *object, const ElfW(Phdr) * notes,
                            strbuf *ids) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers.
  const char *at = (const char *)(object->dlpi_addr + notes->p_vaddr), *end = at + notes->p_memsz;
  while (at + sizeof(ElfW(Nhdr)) <= end) {
    const ElfW(Nhdr) *note = (const void *)at;
    const char *content = at + sizeof *note + padded(note->n_namesz);
    at = content + padded(note->n_descsz);
    if (note->n_type != NT_GNU_BUILD_ID || at > end) continue;
    record_bytes(ids, content, note->n_descsz);
    return true;
  }
  return false;
}

static bool holds_kiln(const struct dl_phdr_info *object) {
  for (size_t i = 0; i < object->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
    if ((uintptr_t)MAGIC - (object->dlpi_addr + segment->p_vaddr) < segment->p_memsz) return true;
  }
  return false;
}

// Ends the search, with 1, if kiln itself has no build id.
static int collect_build_id(struct dl_phdr_info *object, size_t size, void *ids) {
  (void)size;
  bool own = holds_kiln(object);
  if (!own && !strstr(object->dlpi_name, "libLLVM") && !strstr(object->dlpi_name, "liblua"))
    return 0;
  for (size_t i = 0; i < object->dlpi_phnum; i++)
    if (object->dlpi_phdr[i].p_type == PT_NOTE &&
        append_build_id(object, &object->dlpi_phdr[i], ids))
      return 0;
  return own;
}

static const char *setting(const char *name) {
  const char *value = secure_getenv(name);
  return value && *value ? value : NULL;
}

const char *cache_home(arena *memory) {
  const char *own = setting("KILN_CACHE_DIR"), *shared = setting("XDG_CACHE_HOME");
  const char *home = setting("HOME");
  if (own) return own;
  if (shared && *shared == '/') return arena_format(memory, "%s/kiln", shared);
  struct stat about;
  if (!home || *home != '/' || stat(home, &about) != 0) return NULL;
  return arena_format(memory, "%s/.cache/kiln", home);
}

static kiln_status read_limit(diag_engine *diag, uint64_t *out) {
  static const char units[] = "KMG";
  const char *text = setting("KILN_CACHE_SIZE");
  *out = DEFAULT_LIMIT;
  if (!text) return KILN_OK;
  char *end;
  uint64_t number = strtoull(text, &end, 10);
  const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
  uint64_t scale = (uint64_t)1 << (unit ? 10 * (unit - units + 1) : 0);
  if (!isdigit((unsigned char)*text) || end[unit != NULL] || number > INT64_MAX / 100 / scale)
    return diag_invalid(diag, NULL,
                        "KILN_CACHE_SIZE must be a number of bytes, such as 500M or 2G, not '%s'",
                        text);
  *out = number * scale;
  return KILN_OK;
}

kiln_status cache_open(diag_engine *diag, arena *memory, cache_store *out) {
  *out = (cache_store){0};
  TRY(read_limit(diag, &out->limit));
  strbuf ids = {0};
  bool known = dl_iterate_phdr(collect_build_id, &ids) == 0 && ids.length;
  out->build = digest_finish(&ids);
  const char *home = known && out->limit ? cache_home(memory) : NULL;
  if (home) out->folder = arena_format(memory, "%s/kernels", home);
  return KILN_OK;
}

// Reading

static char *path_of(const cache_store *cache, digest key, arena *memory) {
  return arena_format(memory, "%s/%s", cache->folder, digest_hex(memory, key));
}

static bool read_record(const cache_store *cache, int fd, digest key, arena *memory,
                        record_reader *out) {
  struct stat about;
  header h;
  if (fstat(fd, &about) != 0 || !S_ISREG(about.st_mode) || (uint64_t)about.st_size > cache->limit ||
      (size_t)about.st_size < sizeof h || read(fd, &h, sizeof h) != sizeof h ||
      memcmp(h.magic, MAGIC, sizeof MAGIC) != 0 || !digest_equal(h.key, key))
    return false;
  size_t length = (size_t)about.st_size - sizeof h;
  char *bytes = ARENA_ARRAY(memory, char, length);
  *out = (record_reader){bytes, bytes + length};
  return read(fd, bytes, length) == (ssize_t)length &&
         digest_equal(h.checksum, digest_of(bytes, length));
}

bool cache_get(const cache_store *cache, digest key, arena *memory, record_reader *out) {
  int fd = open(path_of(cache, key, memory), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (fd < 0) return false;
  bool found = read_record(cache, fd, key, memory, out);
  if (found) (void)futimens(fd, NULL);
  close(fd);
  return found;
}

// Trimming

typedef struct {
  const char *name;
  struct timespec used;
  int64_t blocks;
} listed_file;
typedef VEC(listed_file) listing;

static int newest_first(const void *left, const void *right) {
  struct timespec a = ((const listed_file *)left)->used, b = ((const listed_file *)right)->used;
  if (a.tv_sec != b.tv_sec) return a.tv_sec < b.tv_sec ? 1 : -1;
  return (a.tv_nsec < b.tv_nsec) - (a.tv_nsec > b.tv_nsec);
}

// The records, and the temporary files that a killed process has left.
static listing list_records(DIR *folder, int fd, arena *memory) {
  listing files = {0};
  for (const struct dirent *entry; (entry = readdir(folder));) {
    struct stat about;
    if (strspn(entry->d_name, "0123456789abcdef") != KEY_DIGITS ||
        fstatat(fd, entry->d_name, &about, AT_SYMLINK_NOFOLLOW) != 0)
      continue;
    VEC_PUSH(memory, files,
             (listed_file){arena_format(memory, "%s", entry->d_name), about.st_mtim,
                           ceil_div(about.st_size, BLOCK_BYTES)});
  }
  if (files.count) qsort(files.at, files.count, sizeof *files.at, newest_first);
  return files;
}

// Returns the blocks that are left.
static int64_t trim(const cache_store *cache, arena *memory) {
  int fd = open(cache->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (fd < 0) return 0;
  DIR *folder = fdopendir(fd);
  if (!folder) {
    close(fd);
    return 0;
  }
  listing files = list_records(folder, fd, memory);
  int64_t blocks = 0, wanted = (int64_t)cache->limit * TRIMMED_PERCENT / 100 / BLOCK_BYTES;
  for (size_t i = 0; i < files.count; i++) blocks += files.at[i].blocks;
  while (blocks > wanted) {
    listed_file oldest = files.at[--files.count];
    (void)unlinkat(fd, oldest.name, 0);
    blocks -= oldest.blocks;
  }
  closedir(folder);
  return blocks;
}

// Counts a file that is about to be written, and makes room for it.
static void account(const cache_store *cache, int64_t blocks, arena *memory) {
  int fd = open(arena_format(memory, "%s/tally", cache->folder),
                O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600);
  // An empty tally may be a lost one.
  int64_t before = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
  if (before <= 0 || before + blocks > (int64_t)(cache->limit / BLOCK_BYTES)) {
    int64_t left = trim(cache, memory);
    if (fd < 0) return;
    int64_t meanwhile = max_i64(lseek(fd, 0, SEEK_END) - before, 0);
    if (ftruncate(fd, left + meanwhile) != 0) blocks = 0;
  }
  if (write(fd, ARENA_ARRAY(memory, char, (size_t)blocks), (size_t)blocks) != blocks)
    (void)trim(cache, memory);
  close(fd);
}

// Writing

void cache_make_folders(const char *folder, arena *memory) {
  char *path = arena_format(memory, "%s/", folder);
  for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    (void)mkdir(path, 0700);
    *slash = '/';
  }
}

static void write_record(const cache_store *cache, digest key, const strbuf *record,
                         arena *memory) {
  header h = {.key = key, .checksum = digest_of(strbuf_text(record), record->length)};
  memcpy(h.magic, MAGIC, sizeof MAGIC);
  if (access(cache->folder, W_OK) != 0 && errno == ENOENT)
    cache_make_folders(cache->folder, memory);
  if (access(cache->folder, W_OK) != 0) return;
  account(cache, ceil_div((int64_t)(sizeof h + record->length), BLOCK_BYTES), memory);

  const char *path = path_of(cache, key, memory);
  char *temporary = arena_format(memory, "%s.XXXXXX", path);
  int fd = mkostemp(temporary, O_CLOEXEC);
  if (fd < 0) return;
  bool written = write(fd, &h, sizeof h) == sizeof h &&
                 write(fd, strbuf_text(record), record->length) == (ssize_t)record->length;
  if (close(fd) != 0 || !written || rename(temporary, path) != 0) (void)unlink(temporary);
}

void cache_put(const cache_store *cache, digest key, const strbuf *record) {
  // Trimming leaves this much room.
  if (sizeof(header) + record->length > cache->limit * (100 - TRIMMED_PERCENT) / 100) return;
  arena memory = {0};
  write_record(cache, key, record, &memory);
  arena_destroy(&memory);
}
