// interrupt.c: see interrupt.h. A handler can reach no state but globals.
#include "driver/cli/process/interrupt.h"

#include "driver/phase.h"

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>

// A signal to the process group comes twice: directly, and through the supervisor.
static const double ECHO_SECONDS = 1;

static atomic_bool is_interrupted;
static _Atomic double interrupted_at;

static void note_interrupt(int number) {
  if (!is_interrupted) interrupted_at = clock_seconds();
  is_interrupted = true;
  if (clock_seconds() - interrupted_at < ECHO_SECONDS) return;
  (void)signal(number, SIG_DFL);
  (void)raise(number);
}

const atomic_bool *interrupt_catch(void) {
  struct sigaction action = {.sa_handler = note_interrupt, .sa_flags = SA_RESTART};
  (void)sigaction(SIGINT, &action, NULL);
  (void)sigaction(SIGTERM, &action, NULL);
  return &is_interrupted;
}
