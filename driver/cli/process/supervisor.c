// supervisor.c: see supervisor.h. The parent forks before it has read or allocated anything large,
// and then only waits. It passes on the signals that are meant for the command.
#include "driver/cli/process/supervisor.h"

#include "driver/cli/process/blame.h"
#include "driver/cli/reports/timing.h"
#include "driver/llvm_failures.h"

#include <malloc.h>
#include <math.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const int requests[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static const double LONGEST_WAIT = 3600; // Seconds, so that any limit fits a `timespec`.

// The child

typedef struct {
  session *session;
  kiln_status (*command)(session *s);
  kiln_status status;
  bool is_supervised;
} job;

static void run_command(void *user) {
  job *j = user;
  j->status = j->command(j->session);
  timing_conclude(j->session);
}

// After abandoned work, even freeing is unsafe.
static void *run_guarded(void *user) {
  job *j = user;
  flight_record *flight = j->session->flight;
  llvm_failures_catch();
  flight->abandoned = guard_run(run_command, j);
  if (flight->abandoned.status != KILN_OK && j->is_supervised) _exit(0);
  if (flight->abandoned.status != KILN_OK)
    guard_abandon(flight->abandoned.status, flight->abandoned.reason);
  flight->started = 0;
  return NULL;
}

// glibc reserves 64 MiB for each thread's heap, and takes a page for every block if it cannot.
static void share_heap_if_confined(void) {
  struct rlimit space;
  if (getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY)
    (void)mallopt(M_ARENA_MAX, 1);
}

static kiln_status work(job *j) {
  share_heap_if_confined();
  if (!run_on_large_stack(run_guarded, j)) run_guarded(j);
  return j->status;
}

// The parent

static void keep_streams(session *s) {
  const settings *flags = &s->flags;
  if (flags->script) file_keep_stream(&s->files, flags->script);
  if (flags->tuning) file_keep_stream(&s->files, flags->tuning);
  if (flags->operand) file_keep_stream(&s->files, flags->operand);
  value_specs lists[] = {flags->inputs, flags->expected_outputs};
  for (size_t i = 0; i < COUNT_OF(lists); i++) {
    for (size_t j = 0; j < lists[i].count; j++) {
      const char *at = strchr(lists[i].at[j].text, '@');
      if (at) file_keep_stream(&s->files, at + 1);
    }
  }
}

static sigset_t awaited_signals(void) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGCHLD);
  for (size_t i = 0; i < COUNT_OF(requests); i++) sigaddset(&set, requests[i]);
  return set;
}

static process_outcome await(pid_t child, const flight_record *flight, double seconds) {
  sigset_t awaited = awaited_signals();
  bool is_late = false;
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    double started = flight->started, left = seconds > 0 && !is_late ? seconds : LONGEST_WAIT;
    if (seconds > 0 && !is_late && started > 0) left -= clock_seconds() - started;
    if (left <= 0) {
      is_late = true;
      (void)kill(child, SIGKILL);
      continue;
    }
    left = fmin(left, LONGEST_WAIT);
    siginfo_t sent;
    struct timespec wait = {(time_t)left, (long)(1e9 * fmod(left, 1))};
    int number = sigtimedwait(&awaited, &sent, &wait);
    // A terminal's signal has reached the child already.
    if (number > 0 && number != SIGCHLD && sent.si_code != SI_KERNEL) (void)kill(child, number);
  }
  process_outcome ended = {0};
  process_read_status(status, &ended);
  if (is_late && ended.ending == PROCESS_SIGNALLED) ended.ending = PROCESS_TIMED_OUT;
  return ended;
}

// Returns only if the child has died. An exit of its own accord, as a sanitizer makes, is no death.
static void follow_unless_dead(const flight_record *flight, const process_outcome *ended) {
  if (ended->ending == PROCESS_EXITED && flight->abandoned.status == KILN_OK) _exit(ended->code);
  for (size_t i = 0; ended->ending == PROCESS_SIGNALLED && i < COUNT_OF(requests); i++) {
    if (ended->code != requests[i]) continue;
    (void)signal(ended->code, SIG_DFL);
    (void)raise(ended->code);
  }
}

// True in the child, and also if there can be none: the work is then done without a net.
static bool fork_and_wait(job *j, double seconds, flight_loss *loss) {
  sigset_t awaited = awaited_signals(), usual;
  (void)sigprocmask(SIG_BLOCK, &awaited, &usual);
  pid_t parent = getpid(), child = fork();
  if (child > 0) loss->ending = await(child, j->session->flight, seconds);
  (void)sigprocmask(SIG_SETMASK, &usual, NULL);
  j->is_supervised = child == 0;
  if (child == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)) _exit(0);
  if (child <= 0) return true;
  follow_unless_dead(j->session->flight, &loss->ending);
  memcpy(&loss->record, j->session->flight, sizeof loss->record);
  memset(j->session->flight, 0, sizeof loss->record);
  return false;
}

kiln_status supervise(session *s, kiln_status (*command)(session *s), double seconds) {
  s->flight =
      mmap(NULL, sizeof *s->flight, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (s->flight == MAP_FAILED) memory_exhausted();
  (void)signal(SIGCHLD, SIG_DFL); // If it is ignored, no status comes back.
  keep_streams(s);
  job j = {s, command};
  s->flight->started = s->started = clock_seconds();
  for (;;) {
    flight_loss *loss = ARENA_NEW(&s->files.memory, flight_loss);
    if (fork_and_wait(&j, seconds, loss)) return work(&j);
    bool is_new = !s->loss || loss->record.calls > s->loss->record.calls;
    loss->earlier = s->loss;
    if (is_new) s->loss = loss;
    if (!is_new || loss->record.stage == FLIGHT_ELSEWHERE) return blame_nothing(s);
    s->is_muted = true;
  }
}
