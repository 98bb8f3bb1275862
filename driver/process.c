// process.c: see process.h. The child leads a process group, so that one signal ends all that it
// has started and a Ctrl-C reaches only the parent, which decides.
#include "driver/process.h"

#include "core/support/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_OUTPUT_BYTES = 64 << 10, READ_BYTES = 64 << 10, EXIT_NOT_STARTED = 127 };
// How often the limits are looked at; and the child itself, on a system that does not tell its end.
enum { SLICE_MS = 20, BLIND_SLICE_MS = 1 };
enum { REPLY, OUTPUT, PIPES };
enum { READING, WRITING };

struct process_channel {
  int fd;
};

void process_send(process_channel *parent, const void *bytes, size_t length) {
  for (size_t done = 0; done < length;) {
    ssize_t written = write(parent->fd, (const char *)bytes + done, length - done);
    if (written < 0 && errno != EINTR) _exit(EXIT_NOT_STARTED); // Nobody listens any more.
    if (written > 0) done += (size_t)written;
  }
}

// The child

static void detach(pid_t parent, int output) {
  static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGCHLD};
  (void)setpgid(0, 0);
  (void)prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(EXIT_NOT_STARTED);
  (void)setrlimit(RLIMIT_CORE, &(struct rlimit){0}); // A search may crash a thousand times.
  for (size_t i = 0; i < COUNT_OF(signals); i++) (void)signal(signals[i], SIG_DFL);
  int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
  if (nothing < 0 || dup2(nothing, STDIN_FILENO) < 0 || dup2(output, STDOUT_FILENO) < 0 ||
      dup2(output, STDERR_FILENO) < 0)
    _exit(EXIT_NOT_STARTED);
}

static int run_command(void *user, process_channel *parent) {
  (void)parent;
  char *const *words = user;
  (void)signal(SIGPIPE, SIG_DFL); // Ignoring one is inherited.
  (void)signal(SIGXFSZ, SIG_DFL);
  execvp(words[0], words);
  (void)dprintf(STDERR_FILENO, "cannot run '%s': %s\n", words[0], strerror(errno));
  return EXIT_NOT_STARTED;
}

// The parent

// Reads what is there. Returns whether more may come at once.
static bool drain(struct pollfd *from, strbuf *to, size_t limit) {
  char bytes[READ_BYTES];
  ssize_t got = from->fd < 0 ? 0 : read(from->fd, bytes, sizeof bytes);
  if (got == 0) from->fd = -1;
  if (got <= 0) return false;
  size_t room = limit - to->length;
  strbuf_append(to, bytes, (size_t)got < room ? (size_t)got : room);
  return to->length < limit;
}

// The child is left a zombie, so that its group's number cannot pass to another.
static bool has_ended(pid_t child) {
  siginfo_t info = {0};
  return waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

static process_ending await(pid_t child, struct pollfd *watched, process_limits limits,
                            process_outcome *out) {
  double deadline = clock_seconds() + limits.seconds;
  while (!has_ended(child)) {
    if (limits.stop && *limits.stop) return PROCESS_STOPPED;
    if (limits.seconds > 0 && clock_seconds() >= deadline) return PROCESS_TIMED_OUT;
    (void)poll(watched, PIPES + 1, watched[PIPES].fd < 0 ? BLIND_SLICE_MS : SLICE_MS);
    drain(&watched[REPLY], &out->reply, SIZE_MAX);
    drain(&watched[OUTPUT], &out->output, MAX_OUTPUT_BYTES);
  }
  return PROCESS_EXITED;
}

static void follow(pid_t child, int reply, int output, process_limits limits,
                   process_outcome *out) {
  int end = (int)syscall(SYS_pidfd_open, child, 0), status = 0;
  struct pollfd watched[] = {{reply, POLLIN}, {output, POLLIN}, {end, POLLIN}};
  for (int i = 0; i < PIPES; i++) (void)fcntl(watched[i].fd, F_SETFL, O_NONBLOCK);
  (void)setpgid(child, child); // The child may not have got that far.
  process_ending ending = await(child, watched, limits, out);
  (void)kill(-child, SIGKILL);
  (void)kill(child, SIGKILL); // It may have left its group.
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  while (drain(&watched[REPLY], &out->reply, SIZE_MAX)) continue;
  while (drain(&watched[OUTPUT], &out->output, MAX_OUTPUT_BYTES)) continue;
  if (end >= 0) close(end);
  process_read_status(status, out);
  if (ending != PROCESS_EXITED) out->ending = ending;
}

static void close_ends(int pipes[PIPES][2], int end) {
  for (int i = 0; i < PIPES; i++)
    if (pipes[i][end] >= 0) close(pipes[i][end]);
}

kiln_status process_call(diag_engine *diag, process_work *work, void *user, process_limits limits,
                         process_outcome *out) {
  *out = (process_outcome){0};
  double start = clock_seconds();
  int pipes[PIPES][2] = {{-1, -1}, {-1, -1}};
  bool connected = pipe2(pipes[REPLY], O_CLOEXEC) == 0 && pipe2(pipes[OUTPUT], O_CLOEXEC) == 0;
  pid_t parent = getpid(), child = connected ? fork() : -1;
  int failure = errno;
  if (child == 0) {
    close_ends(pipes, READING);
    // A pipe has the number of a standard stream if the parent's is closed.
    process_channel channel = {fcntl(pipes[REPLY][WRITING], F_DUPFD_CLOEXEC, STDERR_FILENO + 1)};
    detach(parent, fcntl(pipes[OUTPUT][WRITING], F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
    _exit(work(user, &channel));
  }
  close_ends(pipes, WRITING);
  if (child > 0) follow(child, pipes[REPLY][READING], pipes[OUTPUT][READING], limits, out);
  close_ends(pipes, READING);
  out->seconds = clock_seconds() - start;
  if (child < 0) return diag_error(diag, NULL, "cannot start a process: %s", strerror(failure));
  return KILN_OK;
}

kiln_status process_command(diag_engine *diag, const char *const *words, process_limits limits,
                            process_outcome *out) {
  return process_call(diag, run_command, (void *)words, limits, out);
}

void process_outcome_destroy(process_outcome *outcome) {
  strbuf_destroy(&outcome->reply);
  strbuf_destroy(&outcome->output);
}

void process_read_status(int status, process_outcome *out) {
  out->ending = WIFSIGNALED(status) ? PROCESS_SIGNALLED : PROCESS_EXITED;
  out->code = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
}

const char *process_describe(arena *memory, const process_outcome *outcome, process_limits limits) {
  switch (outcome->ending) {
  case PROCESS_EXITED: return arena_format(memory, "exited with status %d", outcome->code);
  case PROCESS_TIMED_OUT: return arena_format(memory, "timed out after %g s", limits.seconds);
  case PROCESS_STOPPED: return "was interrupted";
  default: break;
  }
  const char *name = sigabbrev_np(outcome->code);
  if (!name) return arena_format(memory, "was ended by signal %d", outcome->code);
  return arena_format(memory, "%s SIG%s",
                      outcome->code == SIGKILL ? "was ended by" : "crashed with", name);
}
