// link.c: see link.h.
#include "driver/ship/link.h"

#include "driver/outputs.h"
#include "driver/ship/format.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_QUOTED_BYTES = 4000 };

typedef struct {
  file_store *files;
  diag_engine *diag;
  const char *arch, *linker;
  const char *folder, *object, *library, *log;
} link_job;

static const char *from_environment(const char *name, const char *otherwise) {
  const char *value = secure_getenv(name);
  return value && *value ? value : otherwise;
}

// Returns an `errno` value, or 0.
static int start(const link_job *job, pid_t *out) {
  // With -Bsymbolic the library calls its own functions, whatever else has their names.
  const char *words[] = {job->linker, "-shared", "-o",       job->library,  job->object,
                         "-lm",       "-ldl",    "-pthread", "-Wl,-z,defs", "-Wl,-Bsymbolic",
                         NULL};
  posix_spawn_file_actions_t streams;
  int failure = posix_spawn_file_actions_init(&streams);
  if (failure) return failure;
  failure = posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (!failure)
    failure = posix_spawn_file_actions_addopen(&streams, STDOUT_FILENO, job->log,
                                               O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
  if (!failure) failure = posix_spawn_file_actions_adddup2(&streams, STDOUT_FILENO, STDERR_FILENO);
  if (!failure) failure = posix_spawnp(out, job->linker, &streams, NULL, (char **)words, environ);
  posix_spawn_file_actions_destroy(&streams);
  return failure;
}

static kiln_status refuse_run(const link_job *job, int ending) {
  bool exited = WIFEXITED(ending);
  diag_report(job->diag, DIAG_ERROR, NULL, "the linker '%s' failed with %s %d", job->linker,
              exited ? "exit status" : "signal", exited ? WEXITSTATUS(ending) : WTERMSIG(ending));
  const source_file *log;
  TRY(file_read(job->files, job->diag, job->log, NULL, &log));
  int length = (int)min_i64((int64_t)log->length, MAX_QUOTED_BYTES);
  while (length && log->text[length - 1] == '\n') length--;
  if (length) diag_note(job->diag, NULL, "it said:\n%.*s", length, log->text);
  return KILN_REFUSED;
}

static kiln_status run_linker(const link_job *job) {
  pid_t child;
  int failure = start(job, &child), ending = 0;
  if (failure) {
    diag_report(job->diag, DIAG_ERROR, NULL, "cannot run the linker '%s': %s", job->linker,
                strerror(failure));
    diag_note(job->diag, NULL,
              "name a C compiler for %s in KILN_LINKER, or write a .o, which needs none",
              job->arch);
    return KILN_REFUSED;
  }
  // A host that ignores SIGCHLD gets no status. The check of the product then has the last word.
  while (waitpid(child, &ending, 0) < 0 && errno == EINTR) {
  }
  return ending ? refuse_run(job, ending) : KILN_OK;
}

static kiln_status link_in_folder(const link_job *job, const strbuf *object,
                                  const source_file **out) {
  output_file input = {job->object, .body = {object->data, object->length}, .is_scratch = true};
  TRY(output_write_all(job->diag, (output_files){&input, 1}));
  TRY(run_linker(job));
  size_t earlier = diag_count(job->diag);
  library_note note;
  if (file_map(job->files, job->diag, job->library, NULL, out) == KILN_OK &&
      library_note_read(job->diag, *out, job->arch, &note) == KILN_OK)
    return KILN_OK;
  diag_truncate(job->diag, earlier);
  return diag_error(job->diag, NULL, "the linker '%s' made no shared library for %s", job->linker,
                    job->arch);
}

kiln_status link_library(file_store *files, diag_engine *diag, const char *arch,
                         const strbuf *object, const source_file **out) {
  arena *memory = &files->memory;
  const char *folder;
  TRY(folder_make_temporary(diag, memory, &folder));
  const char *usual =
      str_equal(arch, HOST_ARCH) ? "cc" : arena_format(memory, "%s-linux-gnu-gcc", arch);
  link_job job = {files,
                  diag,
                  arch,
                  from_environment("KILN_LINKER", usual),
                  folder,
                  arena_format(memory, "%s/model.o", folder),
                  arena_format(memory, "%s/model.so", folder),
                  arena_format(memory, "%s/log", folder)};
  kiln_status status = link_in_folder(&job, object, out);
  folder_remove(folder);
  return status;
}
