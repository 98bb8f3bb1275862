// compile.c: `kiln compile`, which writes a library of every public function, or of the chosen one.
#include "driver/cli/commands/table.h"

#include "driver/cli/reports/timing.h"
#include "driver/ship/ship.h"

kiln_status command_compile(session *s) {
  TRY(session_open(s));
  if (s->flags.function) TRY(pipeline_choose(s->program, s->flags.function));
  double start = clock_seconds(), earlier = s->program->seconds;
  TRY(ship_to_file(s->program, s->flags.output_path, s->flags.library_name));
  timing_since(s, "link", start + (s->program->seconds - earlier)); // All but the phases.
  return KILN_OK;
}
