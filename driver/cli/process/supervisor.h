// supervisor.h: runs a command in a child process, so that a crash or a hang can be explained.
// If the child dies in a dispatch, a second one runs the command again as an inquest: see blame.h.
#pragma once

#include "driver/cli/session.h"

// Call with one thread. Returns in the child that gets the command done, whose parent then exits as
// that child does; or in the parent, to report a death that no dispatch explains.
// `seconds` is 0 for no limit.
kiln_status supervise(session *s, kiln_status (*command)(session *s), double seconds);
