// guard.c: see guard.h. The one variable here belongs to its thread.
#include "core/support/guard.h"

#include <fenv.h>
#include <locale.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

// Nested regions, Lua, LLVM and compiled code all use the stack, and the user's limit may be small.
// Only the pages that are touched cost anything.
enum { STACK_BYTES = 256 << 20, LEAST_STACK_BYTES = 8 << 20, STACKS_IN_ADDRESS_SPACE = 64 };
enum { EXIT_REFUSED = 2, EXIT_BUG = 70 };

typedef struct {
  jmp_buf way_out;
  guard_outcome outcome;
} guard;

static _Thread_local guard *innermost;

// Apart from its caller, so that the jump lands where no variable has changed.
static __attribute__((noinline)) void enter(guard *g, void (*work)(void *user), void *user) {
  if (setjmp(g->way_out) == 0) work(user);
}

guard_outcome guard_run(void (*work)(void *user), void *user) {
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  if (!plain) return (guard_outcome){KILN_NO_MEMORY, "out of memory"};
  locale_t callers_locale = uselocale(plain);
  fenv_t callers_rounding;
  (void)fegetenv(&callers_rounding);
  (void)fesetenv(FE_DFL_ENV);

  guard g = {0}, *outer = innermost;
  innermost = &g;
  enter(&g, work, user);
  innermost = outer;

  (void)fesetenv(&callers_rounding);
  uselocale(callers_locale);
  freelocale(plain);
  return g.outcome;
}

_Noreturn void guard_abandon(kiln_status status, const char *reason) {
  if (!innermost) {
    (void)fprintf(stderr, "kiln: error: %s\n", reason);
    _Exit(status == KILN_BUG ? EXIT_BUG : EXIT_REFUSED);
  }
  innermost->outcome.status = status;
  (void)snprintf(innermost->outcome.reason, GUARD_REASON_SIZE, "%s", reason);
  longjmp(innermost->way_out, 1);
}

bool guard_is_active(void) { return innermost != NULL; }

size_t large_stack_bytes(void) {
  struct rlimit space;
  if (getrlimit(RLIMIT_AS, &space) != 0) return STACK_BYTES;
  int64_t share = (int64_t)(space.rlim_cur / STACKS_IN_ADDRESS_SPACE);
  return (size_t)max_i64(min_i64(share, STACK_BYTES), LEAST_STACK_BYTES);
}

static bool run_on_stack_of(size_t bytes, void *(*work)(void *user), void *user) {
  pthread_attr_t attributes;
  pthread_t thread;
  if (pthread_attr_init(&attributes) != 0) return false;
  bool started = pthread_attr_setstacksize(&attributes, bytes) == 0 &&
                 pthread_create(&thread, &attributes, work, user) == 0;
  pthread_attr_destroy(&attributes);
  if (started) pthread_join(thread, NULL);
  return started;
}

bool run_on_large_stack(void *(*work)(void *user), void *user) {
  return run_on_stack_of(large_stack_bytes(), work, user) ||
         run_on_stack_of(LEAST_STACK_BYTES, work, user);
}
