// main.c: runs the cases of a range of seeds in worker processes, and reports on them.
// A worker takes one seed after another from a shared counter. If it dies, the parent reports the
// seed that it had, and starts another.
#include "test/property/audit.h"
#include "test/property/trial.h"
#include "transform/stages.h"

#include <getopt.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

// Under ThreadSanitizer a process grows by some 40 MB with each case, so workers are replaced.
enum { MAX_JOBS = 64, WORKER_CASES = 100 };

// When a case counts as hung. ThreadSanitizer makes each switch between simulated threads cost as
// much as there are threads.
#ifdef __SANITIZE_THREAD__
enum { CASE_SECONDS = 300 };
#else
enum { CASE_SECONDS = 30 };
#endif

static const char usage[] = "usage: property [--programs] [--seed=S] [--count=N] [--step=N] "
                            "[--jobs=N] [--at-least=N] [--failures=DIR] "
                            "[--verbose]\n";

typedef struct {
  uint64_t seed, count, step, jobs, at_least;
  const char *failures;
  bool verbose, programs;
} options;

typedef struct {
  pid_t process;
  uint64_t seed;
  evidence evidence;
  trial_tally tally;
} worker;

// In memory that all processes share.
typedef struct {
  _Atomic uint64_t taken, failed;
  worker workers[];
} board;

static void write_file(const char *stem, const char *suffix, const char *text) {
  arena memory = {0};
  const char *path = arena_format(&memory, "%s.%s", stem, suffix);
  FILE *file = fopen(path, "w");
  if (!file || (fputs(text, file) < 0) | fclose(file)) perror(path);
  arena_destroy(&memory);
}

static void report_failure(const options *o, board *b, const worker *w, const char *why) {
  arena memory = {0};
  const char *stem = arena_format(&memory, "%s/%" PRIu64, o->failures, w->seed);
  mkdir(o->failures, 0777);
  write_file(stem, "mlir", w->evidence.payload);
  write_file(stem, "flags", w->evidence.flags);
  write_file(stem, "lua", w->evidence.script);
  printf("FAIL: seed %" PRIu64 " (%s): %s", w->seed, w->evidence.stage, why);
  printf("  property%s --seed=%" PRIu64 "\n", o->programs ? " --programs" : "", w->seed);
  printf("  kiln run %s.mlir -s %s.lua --flagfile=%s.flags\n", stem, stem, stem);
  fflush(stdout);
  b->failed++;
  arena_destroy(&memory);
}

static void work(const options *o, board *b, worker *w) {
  trial_runner *runner = trial_runner_create(o->verbose, o->programs);
  for (uint64_t i, done = 0; done < WORKER_CASES && (i = b->taken++) < o->count; done++) {
    w->seed = o->seed + i * o->step;
    // Processor time, so that a busy machine is not taken for a hang.
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = CASE_SECONDS}, NULL);
    strbuf why = {0};
    if (!trial_run(runner, w->seed, &w->evidence, &w->tally, &why))
      report_failure(o, b, w, strbuf_text(&why));
    strbuf_destroy(&why);
  }
  trial_runner_destroy(runner);
}

static void start(const options *o, board *b, worker *w) {
  pid_t process = fork();
  if (process < 0) {
    perror("fork");
    exit(2);
  }
  if (process == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    work(o, b, w);
    exit(0);
  }
  w->process = process;
}

static void supervise(const options *o, board *b) {
  for (size_t i = 0; i < o->jobs; i++) start(o, b, &b->workers[i]);
  int status;
  for (pid_t ended; (ended = wait(&status)) > 0;) {
    worker *w = b->workers;
    while (w->process != ended) w++;
    char why[80];
    snprintf(why, sizeof why, "%s\n",
             !WIFSIGNALED(status)          ? "the worker exited with an error"
             : WTERMSIG(status) == SIGPROF ? "the case hangs"
                                           : strsignal(WTERMSIG(status)));
    if (status != 0) report_failure(o, b, w, why);
    if (b->taken < o->count) start(o, b, w);
  }
}

static trial_tally sum_tallies(const options *o, const board *b) {
  trial_tally sum = {0};
  for (const worker *w = b->workers; w < b->workers + o->jobs; w++) {
    sum.compared += w->tally.compared;
    sum.by_default += w->tally.by_default;
    sum.simulated += w->tally.simulated;
    sum.exactly += w->tally.exactly;
    for (size_t i = 0; i < MAX_TRANSFORMS; i++) {
      sum.steps[i].kept += w->tally.steps[i].kept;
      sum.steps[i].accepted += w->tally.steps[i].accepted;
      sum.steps[i].refused += w->tally.steps[i].refused;
    }
  }
  return sum;
}

// Returns whether the run passes.
static bool summarize(const options *o, const board *b) {
  trial_tally sum = sum_tallies(o, b);
  bool enough = true;
  if (!o->programs) printf("%-20s %9s %9s %9s\n", "transform", "accepted", "kept", "refused");
  for (size_t i = 0; !o->programs && transform_entries[i]; i++) {
    if (!is_transform(transform_entries[i])) continue;
    step_tally steps = sum.steps[i];
    enough &= steps.kept >= o->at_least;
    printf("%-20s %9" PRIu64 " %9" PRIu64 " %9" PRIu64 "%s\n", transform_entries[i]->name,
           steps.accepted, steps.kept, steps.refused, steps.kept < o->at_least ? "  too few" : "");
  }
  printf("%" PRIu64 " passed (%" PRIu64 " with the default script, %" PRIu64
         " in the simulator, %" PRIu64 " without any tolerance), %" PRIu64 " failed\n",
         sum.compared, sum.by_default, sum.simulated, sum.exactly, (uint64_t)b->failed);
  return enough && !b->failed;
}

static bool read_number(const char *text, uint64_t *out) {
  char *end;
  *out = strtoull(text, &end, 10);
  return end != text && !*end && *out <= INT64_MAX;
}

static bool read_options(int argc, char **argv, options *o) {
  static const struct option known[] = {{"seed", required_argument, NULL, 's'},
                                        {"count", required_argument, NULL, 'c'},
                                        {"step", required_argument, NULL, 't'},
                                        {"jobs", required_argument, NULL, 'j'},
                                        {"at-least", required_argument, NULL, 'a'},
                                        {"failures", required_argument, NULL, 'f'},
                                        {"verbose", no_argument, NULL, 'v'},
                                        {"programs", no_argument, NULL, 'p'},
                                        {0}};
  bool ok = true;
  for (int flag; ok && (flag = getopt_long(argc, argv, "", known, NULL)) != -1;) {
    switch (flag) {
    case 's': ok = read_number(optarg, &o->seed); break;
    case 't': ok = read_number(optarg, &o->step); break;
    case 'c': ok = read_number(optarg, &o->count); break;
    case 'j': ok = read_number(optarg, &o->jobs) && o->jobs >= 1 && o->jobs <= MAX_JOBS; break;
    case 'a': ok = read_number(optarg, &o->at_least); break;
    case 'f': o->failures = optarg; break;
    case 'p': o->programs = true; break;
    case 'v': o->verbose = true; break;
    default: ok = false;
    }
  }
  return ok && optind == argc;
}

int main(int argc, char **argv) {
  options o = {.seed = 1, .count = 1, .step = 1, .jobs = 1, .failures = PROPERTY_FAILURES};
  if (!read_options(argc, argv, &o)) {
    fputs(usage, stderr);
    return 2;
  }
  board *b = mmap(NULL, sizeof *b + o.jobs * sizeof(worker), PROT_READ | PROT_WRITE,
                  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (b == MAP_FAILED) memory_exhausted();
  supervise(&o, b);
  return summarize(&o, b) ? 0 : 1;
}
