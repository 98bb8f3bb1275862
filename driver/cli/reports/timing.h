// timing.h: what `--timing` shows, on standard error. Without the flag these do nothing.
#pragma once

#include "driver/cli/session.h"

// One line, for something that began at `start` and has just ended.
void timing_since(const session *s, const char *what, double start);
// The lines of the last phase that `p` has completed.
void timing_of_phase(const session *s, const pipeline *p);
// All about a compilation other than the session's own, under a heading.
void timing_of_variant(const session *s, const char *name, const pipeline *p);
// At the end of a command: how its dispatches were shared, the slowest of them, and the total.
void timing_conclude(const session *s);
