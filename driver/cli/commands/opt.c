// opt.c: `kiln opt`, which prints the program at the phase that `--emit` names.
#include "driver/cli/commands/table.h"

#include "driver/cli/process/blame.h"
#include "driver/cli/reports/timing.h"

static pipeline_phase phase_to_emit(emit_kind emit) {
  switch (emit) {
  case EMIT_LINALG: return PHASE_LINALG;
  case EMIT_DISPATCHES: return PHASE_DISPATCHES;
  case EMIT_SCHEDULED: return PHASE_SCHEDULED;
  case EMIT_BUFFERS: return PHASE_BUFFERS;
  default: return PHASE_LOOPS;
  }
}

// Importing inlines dispatches. Where nothing is left to do to them, they are printed as they came.
static bool is_done_already(const session *s, pipeline_phase phase) {
  const pipeline *p = s->program;
  return !p->options.script && !s->flags.function && phase >= PHASE_DISPATCHES &&
         phase <= p->printed_at;
}

kiln_status command_opt(session *s) {
  emit_kind emit = (emit_kind)s->flags.emit;
  TRY(session_open(s));
  pipeline *p = s->program;
  if (s->flags.function) TRY(pipeline_choose(p, s->flags.function));
  TRY(pipeline_advance(p, phase_to_emit(emit)));

  double start = clock_seconds();
  bool is_code = emit == EMIT_LLVM || emit == EMIT_ASSEMBLY; // A host has none.
  ir_op *module;
  if (is_done_already(s, phase_to_emit(emit)))
    TRY(text_parse(p->ctx, p->options.model, &module));
  else
    TRY(pipeline_module(p, is_code ? ASSEMBLE_DISTINCT : ASSEMBLE_ALL, NULL, &module));
  if (is_code) {
    cpu_emit_format format = emit == EMIT_LLVM ? CPU_EMIT_LLVM : CPU_EMIT_ASSEMBLY;
    TRY(blame_emit(s, module, format));
  } else {
    text_options options = session_text_options(s);
    text_print(p->ctx, module, &options, &s->text);
  }
  timing_since(s, is_code ? "LLVM, printing" : "printing", start);
  return session_write(s);
}
