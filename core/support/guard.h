// guard.h: runs work that may have to be abandoned, whatever the thread was doing before.
// Lack of memory and LLVM's fatal errors come from places that cannot return a status. Inside a
// guard they end the guarded work, whose own allocations leak; outside they end the process.
// Every thread that compiles works inside a guard. Work that has started other threads must not be
// abandoned while they run: it guards its own share, joins them, and then passes the failure on.
#pragma once

#include "core/support/base.h"

enum { GUARD_REASON_SIZE = 256 };

typedef struct {
  kiln_status status; // KILN_OK if the work ran to its end.
  char reason[GUARD_REASON_SIZE];
} guard_outcome;

// Guards nest. The work sees the C locale and the default floating-point environment.
guard_outcome guard_run(void (*work)(void *user), void *user);
// `status` is KILN_NO_MEMORY or KILN_BUG.
_Noreturn void guard_abandon(kiln_status status, const char *reason);
bool guard_is_active(void);

// For a thread that compiles. Smaller under a limit on the address space, to leave room for data.
size_t large_stack_bytes(void);
// Runs the work on a new thread with a large stack, and waits. False if none could be started.
bool run_on_large_stack(void *(*work)(void *user), void *user);
