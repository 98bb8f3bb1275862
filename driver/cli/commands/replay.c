// replay.c: `kiln replay`. A bundle only supplies what the flags leave out. The rest is
// `kiln run`, `bench` or `opt`.
#include "driver/cli/commands/table.h"

#include "driver/cli/bundles.h"

static bool is_to_run(const session *s) {
  const settings *flags = &s->flags;
  return s->replayed->has_inputs || flags->inputs.count || flags->outputs.count ||
         flags->expected_outputs.count || flags_check_mode(flags) != CHECK_NOTHING ||
         flags->has_seed;
}

static kiln_status compile_only(session *s) {
  TRY(session_open(s));
  TRY(pipeline_advance(s->program, engine_phase((engine_kind)s->flags.engine)));
  if (!s->flags.quiet)
    diag_note(&s->diag, NULL, "@%s compiles; the bundle has no inputs to run it on",
              s->replayed->name);
  return KILN_OK;
}

kiln_status command_replay(session *s) {
  const settings *flags = &s->flags;
  TRY(bundles_open(s));
  bool shows_stop = flags->stop_after != NOT_GIVEN && !flags->bench && !is_to_run(s);
  if (shows_stop && flags->emit == NOT_GIVEN) s->flags.emit = EMIT_SCHEDULED;
  if (flags->emit != NOT_GIVEN) return command_opt(s);
  TRY(flags->bench ? command_bench(s) : is_to_run(s) ? command_run(s) : compile_only(s));
  bundles_compare(s, &(replay_failure){FAILURE_NONE});
  return KILN_OK;
}
