// step_log_internal.h: what the files of the step log share.
#pragma once

#include "core/interp/step_log.h"

// In a line's text, stands for its next input. No literal has it.
#define HOLE "\1"
#define UNREPEATABLE "error(\"the step log cannot rebuild this argument\")"

// Lua that finds these ops or values in the function as it is now. Costs a walk of the function.
void step_log_write_positions(const step_log *log, datum held, strbuf *out);
