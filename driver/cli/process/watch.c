// watch.c: see watch.h. Files are polled by path. Unlike notifications, that follows a save by
// rename, a link that is bent elsewhere, a module that does not exist yet, and a network's folders.
#include "driver/cli/process/watch.h"

#include "driver/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_MICROSECONDS = 50000, MAX_MODULE_PATH = 256 };

// Small enough to pass through a pipe in one piece.
typedef struct {
  char path[MAX_MODULE_PATH]; // Under the script's folder.
  digest content;
} module_notice;

typedef struct {
  const char *path;
  digest stamp;
} watched_file;

typedef struct {
  session *session;
  arena *memory;
  const char *script; // NULL unless it is a file.
  VEC(watched_file) files;
  int notices;         // The end of the pipe that is read.
  pid_t run;           // 0 while there is none.
  const char *changed; // The first file that has, since the last run began.
} watcher;

// In a run

static digest content_of(const script_lookup *module) {
  return module->file ? digest_of(module->file->text, module->file->length) : (digest){0};
}

static void report_lookups(int fd, const script_report *report, arena *memory, byte_map *told) {
  for (size_t i = 0; i < report->lookups.count; i++) {
    const script_lookup *module = &report->lookups.at[i];
    void **known = byte_map_slot(memory, told, module->path, strlen(module->path));
    if (*known) continue;
    *known = told;
    module_notice notice = {.content = content_of(module)};
    (void)snprintf(notice.path, sizeof notice.path, "%s", module->path);
    if (write(fd, &notice, sizeof notice) < 0) return;
  }
}

void watch_report_modules(const session *s) {
  if (!s->flags.watch || !s->program) return;
  arena memory = {0};
  byte_map told = {0};
  dispatch_list all = s->program->batch.dispatches;
  report_lookups(s->watcher, &s->program->report, &memory, &told);
  for (size_t i = 0; i < all.count; i++)
    if (all.at[i]->outcome) report_lookups(s->watcher, &all.at[i]->outcome->report, &memory, &told);
  arena_destroy(&memory);
}

// In the watcher

static digest stamp_of(const char *path) {
  struct stat s;
  if (stat(path, &s) != 0) return (digest){0};
  int64_t fields[] = {(int64_t)s.st_dev, (int64_t)s.st_ino, s.st_size,        s.st_mtim.tv_sec,
                      s.st_mtim.tv_nsec, s.st_ctim.tv_sec,  s.st_ctim.tv_nsec};
  return digest_of(fields, sizeof fields);
}

static bool is_same_file(const char *a, const char *b) {
  return stamp_of(a).high && digest_equal(stamp_of(a), stamp_of(b));
}

static kiln_status add_given(watcher *w, const char *path) {
  session *s = w->session;
  struct stat about;
  if (str_equal(path, "-") || (stat(path, &about) == 0 && !S_ISREG(about.st_mode)))
    return diag_invalid(&s->diag, NULL, "--watch needs files that can be saved, and '%s' is none",
                        path);
  if (is_same_file(path, s->flags.output_path))
    return diag_invalid(&s->diag, NULL, "--watch would never rest, since -o writes to '%s'", path);
  VEC_PUSH(w->memory, w->files, (watched_file){path, stamp_of(path)});
  return KILN_OK;
}

// It may have been saved again since the run read it.
static void add_module(watcher *w, const module_notice *notice) {
  const char *folder = path_folder(w->memory, w->script);
  const char *path = arena_format(w->memory, "%s/%s", folder, notice->path);
  for (size_t i = 0; i < w->files.count; i++)
    if (str_equal(w->files.at[i].path, path)) return;
  VEC_PUSH(w->memory, w->files, (watched_file){path, stamp_of(path)});
  script_lookup now = script_look_up(w->memory, folder, notice->path);
  if (!digest_equal(content_of(&now), notice->content)) w->changed = path;
}

// Returns whether a file has changed since the last look.
static bool look(watcher *w) {
  module_notice notice;
  while (read(w->notices, &notice, sizeof notice) == sizeof notice)
    if (w->script) add_module(w, &notice);
  bool any = false;
  for (size_t i = 0; i < w->files.count; i++) {
    watched_file *file = &w->files.at[i];
    digest now = stamp_of(file->path);
    if (digest_equal(now, file->stamp)) continue;
    file->stamp = now;
    any = true;
    if (!w->changed) w->changed = file->path;
  }
  return any;
}

static void report_end(watcher *w, int status) {
  process_outcome ended = {0};
  process_read_status(status, &ended);
  w->run = 0;
  look(w);
  (void)fprintf(stderr, "-- %s; waiting for a save (Ctrl-C ends)\n",
                process_succeeded(&ended)
                    ? "done"
                    : process_describe(w->memory, &ended, (process_limits){0}));
}

// An editor may take several steps to save, so the files must have come to rest.
static void await_save(watcher *w) {
  for (bool is_restless = false; !w->changed || is_restless; is_restless = look(w)) {
    int status;
    if (w->run && waitpid(w->run, &status, WNOHANG) > 0) report_end(w, status);
    (void)usleep(POLL_MICROSECONDS);
  }
  if (w->run && kill(w->run, SIGKILL) == 0) (void)waitpid(w->run, NULL, 0);
  (void)fprintf(stderr, "\n-- %s has changed\n", w->changed);
  w->changed = NULL;
}

kiln_status watch_start(session *s) {
  const char *script = s->flags.script;
  bool is_file = script && !str_equal(script, "none") && !str_equal(script, "default");
  watcher w = {s, &s->files.memory, is_file ? script : NULL};
  TRY(add_given(&w, s->flags.operand));
  if (is_file) TRY(add_given(&w, script));
  if (s->flags.tuning) TRY(add_given(&w, s->flags.tuning));
  int ends[2];
  bool is_ready = pipe2(ends, O_CLOEXEC) == 0 && fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0;
  (void)signal(SIGCHLD, SIG_DFL); // If it is ignored, no status comes back.
  for (pid_t self = getpid(); is_ready && (w.run = fork()) >= 0; await_save(&w)) {
    w.notices = ends[0];
    s->watcher = ends[1];
    if (w.run) continue;
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != self) _exit(0);
    return KILN_OK;
  }
  return diag_error(&s->diag, NULL, "--watch cannot start a process: %s", strerror(errno));
}
