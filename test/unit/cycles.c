// cycles.c: compiling, running, saving and destroying through kiln.h leaks nothing, whether or not
// it fails. A round is one cycle of each kind. The C library keeps a few stacks, and LLVM a few
// tables, so a round may add something; a leak is what every round adds, or what many add up to.
#include "test/unit/support/main.h"

#include <kiln.h>

#include <dirent.h>
#include <malloc.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// What is in use

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
size_t __sanitizer_get_current_allocated_bytes(void);
static long heap_bytes(void) { return (long)__sanitizer_get_current_allocated_bytes(); }
static long mapped_bytes(void) { return 0; } // A sanitizer maps what it likes.
#else
static long heap_bytes(void) {
  struct mallinfo2 heap = mallinfo2();
  return (long)(heap.uordblks + heap.hblkhd);
}

static long mapped_bytes(void) {
  FILE *maps = fopen("/proc/self/maps", "re");
  if (!maps) abort();
  long total = 0;
  for (char line[4096], *dash; fgets(line, sizeof line, maps);) {
    unsigned long start = strtoul(line, &dash, 16);
    if (!strstr(line, "[heap]")) total += (long)(strtoul(dash + 1, NULL, 16) - start);
  }
  (void)fclose(maps);
  return total;
}
#endif

static long entries_of(const char *path) {
  DIR *folder = opendir(path);
  if (!folder) abort();
  long count = 0;
  while (readdir(folder)) count++;
  closedir(folder);
  return count;
}

static long threads(void) { return entries_of("/proc/self/task"); }
static long descriptors(void) { return entries_of("/proc/self/fd"); }

static const struct {
  const char *name;
  long (*measure)(void);
  long slack; // For all rounds together.
} resources[] = {{"heap bytes", heap_bytes, 16 << 10},
                 {"mapped bytes", mapped_bytes, 0},
                 {"threads", threads, 2}, // One that has been joined is listed a little longer.
                 {"descriptors", descriptors, 0}};
enum { RESOURCES = sizeof resources / sizeof *resources };

// Cycles

static const char model[] = "func.func @f(%a: tensor<?xi32>) -> tensor<?xi32> {\n"
                            "  %b = arith.divsi %a, %a : tensor<?xi32>\n"
                            "  return %b : tensor<?xi32>\n"
                            "}";
#define SCRIPT(step) "return function(func) func:find('linalg.generic'):" step " end"
#define TASKS SCRIPT("tile({ 64 }, { parallel = true })")

typedef struct {
  const char *model, *script, *option, *value;
  int32_t element;
  int64_t length;
  kiln_status expected;
  const char *saved; // The name of a library that is written, in place of a run.
} cycle;

enum { LONG = 1 << 17 }; // So that a result is given away by its pages.

static const cycle cycles[] = {
    {model, TASKS, "no-cache", "true", 1, LONG, KILN_OK},
    {model, NULL, "jobs", "2", 1, 5, KILN_OK},
    {model, TASKS, "jobs", "1", 0, LONG, KILN_REFUSED},
    {model, TASKS, "target", "cuda-sim", 1, 5, KILN_OK},
    {model, TASKS, "target", "cuda-sim", 0, 5, KILN_REFUSED},
    {model, TASKS, "param", "unasked=1", 1, 5, KILN_INVALID},
    {"func.func @f() { %x = arith.addi %y", TASKS, "jobs", "1", 1, 5, KILN_REFUSED},
    {model, "return function(", "jobs", "1", 1, 5, KILN_INVALID},
    {model, SCRIPT("tile({ 4 }):tlie()"), "jobs", "1", 1, 5, KILN_INVALID},
    {model, SCRIPT("split_reduction('d0', 4)"), "jobs", "1", 1, 5, KILN_REFUSED},
    {model, TASKS, "name", "saved", .expected = KILN_OK, "m.o"},
    {model, TASKS, "name", "linked", .expected = KILN_OK, "m.so"},
    {model, TASKS, "name", "lost", .expected = KILN_REFUSED, "missing/m.o"},
};
enum { KINDS = sizeof cycles / sizeof *cycles };

static kiln_status compile(const cycle *c, kiln_program **out) {
  kiln_context *context;
  kiln_status status = kiln_context_create(&context);
  if (!status) status = kiln_context_set(context, c->option, c->value);
  if (!status) status = kiln_context_parse(context, "m.mlir", c->model, strlen(c->model));
  if (!status && c->script)
    status = kiln_context_schedule(context, "s.lua", c->script, strlen(c->script));
  if (!status)
    status = c->saved ? kiln_context_save(context, c->saved) : kiln_context_compile(context, out);
  kiln_context_destroy(context);
  return status;
}

static kiln_status run(const cycle *c) {
  static int32_t data[LONG];
  for (int64_t i = 0; i < c->length; i++) data[i] = c->element;
  DLTensor x = {data, {kDLCPU, 0}, 1, {kDLInt, 32, 1}, (int64_t[]){c->length}};
  kiln_program *program = NULL;
  DLManagedTensor *taken = NULL;
  kiln_status status = compile(c, &program);
  if (!status) status = kiln_program_set(program, "threads", "2");
  if (!status) status = kiln_program_call(program, "f", &x, 1, &x, 1);
  if (!status) status = kiln_program_take(program, 0, &taken);
  kiln_program_destroy(program);
  if (taken) taken->deleter(taken);
  return status;
}

static void *run_each(void *unused) {
  for (int i = 0; i < KINDS; i++) {
    kiln_status status = cycles[i].saved ? compile(&cycles[i], NULL) : run(&cycles[i]);
    ck_assert_msg(status == cycles[i].expected, "cycle %d has the status %d", i, status);
  }
  return unused;
}

// On a thread that ends, since the blocks that `malloc` keeps for a thread count as used.
static void run_round(long *usage) {
  pthread_t thread;
  ck_assert(!pthread_create(&thread, NULL, run_each, NULL) && !pthread_join(thread, NULL));
  for (int i = 0; i < RESOURCES; i++) usage[i] = resources[i].measure();
}

START_TEST(cycles_leak_nothing) {
  enum { WARM_UP_ROUNDS = 3, USUAL_ROUNDS = 5 };
  const char *wanted = getenv("CYCLES");
  long rounds = wanted ? strtol(wanted, NULL, 10) / KINDS : USUAL_ROUNDS;
  (void)mallopt(M_ARENA_MAX, 1); // Each arena is a mapping.
  (void)mallopt(M_MMAP_THRESHOLD, 32 << 20);
  char folder[] = "/tmp/kiln-cycles-XXXXXX";
  ck_assert(mkdtemp(folder) && chdir(folder) == 0);
  long first[RESOURCES], last[RESOURCES], now[RESOURCES];
  bool has_paused[RESOURCES] = {false};
  for (int i = 0; i < WARM_UP_ROUNDS; i++) run_round(first);
  memcpy(last, first, sizeof last);
  for (long round = 0; round < rounds; round++) {
    run_round(now);
    for (int i = 0; i < RESOURCES; i++) has_paused[i] |= now[i] <= last[i];
    memcpy(last, now, sizeof last);
  }
  ck_assert(!unlink("m.o") && !unlink("m.so") && !unlink("m.h") && !rmdir(folder));
  for (int i = 0; i < RESOURCES; i++)
    ck_assert_msg(has_paused[i] && last[i] - first[i] <= resources[i].slack,
                  "%ld %s have become %ld", first[i], resources[i].name, last[i]);
}
END_TEST
