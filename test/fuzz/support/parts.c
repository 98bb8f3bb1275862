// parts.c: inputs that stand for several files, and the folder that holds those.
#include "test/fuzz/support/fuzz.h"

#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

static const char MARK[] = "\n#--- ";
enum { MARK_LENGTH = sizeof MARK - 1, LONGEST_NAME = 64 };

void fuzz_append_part(strbuf *out, const char *name, const char *bytes, size_t length) {
  strbuf_printf(out, "%s%s\n", MARK, name);
  strbuf_append(out, bytes, length);
}

fuzz_parts fuzz_split(fuzz_case *c) {
  fuzz_parts parts = {0};
  const char *end = c->input.text + c->input.length;
  for (const char *at = memmem(c->input.text, c->input.length, MARK, MARK_LENGTH), *next; at;
       at = next) {
    at += MARK_LENGTH;
    next = memmem(at, (size_t)(end - at), MARK, MARK_LENGTH);
    size_t length = strspn(at, "abcdefghijklmnopqrstuvwxyz0123456789_.");
    const char *text = at + length + 1, *stop = next ? next : end;
    if (!length || length > LONGEST_NAME || *at == '.' || at[length] != '\n' || text > stop)
      continue;
    source_file part = {arena_string(&c->memory, at, length),
                        arena_string(&c->memory, text, (size_t)(stop - text)),
                        (size_t)(stop - text)};
    VEC_PUSH(&c->memory, parts, part);
  }
  return parts;
}

static _Noreturn void give_up(const char *path) {
  perror(path);
  abort();
}

void fuzz_write_file(const char *path, const char *bytes, size_t length) {
  FILE *file = fopen(path, "wb");
  if (!file || fwrite(bytes, 1, length, file) != length || fclose(file) != 0) give_up(path);
}

static char *own_folder;

static void remove_files(void) {
  DIR *folder = opendir(own_folder);
  int descriptor = folder ? dirfd(folder) : -1;
  if (descriptor < 0) give_up(own_folder);
  for (const struct dirent *file; (file = readdir(folder));)
    if (file->d_name[0] != '.') unlinkat(descriptor, file->d_name, 0);
  closedir(folder);
}

static void remove_folder(void) {
  remove_files();
  rmdir(own_folder);
}

static void make_folder(void) {
  const char *parent = getenv("TMPDIR");
  if (asprintf(&own_folder, "%s/kiln-fuzz-XXXXXX", parent && *parent == '/' ? parent : "/tmp") < 0)
    memory_exhausted();
  if (!mkdtemp(own_folder) || atexit(remove_folder) != 0) give_up(own_folder);
}

const char *fuzz_write_parts(fuzz_case *c, fuzz_parts parts) {
  if (!own_folder) make_folder();
  remove_files();
  for (size_t i = 0; i < parts.count; i++)
    fuzz_write_file(arena_format(&c->memory, "%s/%s", own_folder, parts.at[i].name),
                    parts.at[i].text, parts.at[i].length);
  return own_folder;
}
