// watch.h: `--watch`, which runs a command again whenever its model, script or modules are saved.
// Each run is a process of its own, so no failure ends the watch, and a save cuts a long run short.
#pragma once

#include "driver/cli/session.h"

// Call with one thread. Returns KILN_OK once for each run, in a new process; in the one that called
// it, it returns only to refuse.
kiln_status watch_start(session *s);
// Tells the watcher, if there is one, which modules the session's scripts have looked for.
void watch_report_modules(const session *s);
