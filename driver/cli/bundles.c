// bundles.c: see bundles.h.
#include "driver/cli/bundles.h"

#include "driver/cli/process/blame.h"
#include "driver/replay/launch.h"

// In place of a model

static bool is_given(double number) { return number != NOT_GIVEN; }

static void adopt(session *s, const bundle *b) {
  settings *flags = &s->flags;
  s->replayed = b;
  if (!flags->has_engine) flags->engine = b->engine;
  if (!flags->threads) flags->threads = (int64_t)b->threads;
  if (!is_given(flags->timeout)) flags->timeout = b->timeout;
  if (!is_given(flags->atol)) flags->atol = b->allowed.atol;
  if (!is_given(flags->rtol)) flags->rtol = b->allowed.rtol;
  if (flags->check == NOT_GIVEN) flags->check = b->check;
  if (flags->check != CHECK_NOTHING && flags->check_engine == NOT_GIVEN &&
      b->reference != b->engine)
    flags->check_engine = b->reference;
  for (size_t i = 0; i < b->params.count; i++) {
    script_param param = {b->params.at[i].name, b->params.at[i].value, .used = true};
    if (!script_param_value(flags->params, param.name))
      VEC_PUSH(&s->files.memory, flags->params, param);
  }
}

kiln_status bundles_open(session *s) {
  bundle *b = ARENA_NEW(&s->files.memory, bundle);
  TRY(bundle_read(&s->files, &s->diag, s->flags.operand, b));
  adopt(s, b);
  return KILN_OK;
}

void bundles_compare(session *s, const replay_failure *now) {
  const replay_failure *recorded = &s->replayed->failure;
  if (recorded->kind == FAILURE_NONE || s->flags.quiet) return;
  if (replay_failure_same(recorded, now))
    diag_note(&s->diag, NULL, "this is the failure that the bundle records");
  else
    diag_note(&s->diag, NULL, "%s: %s",
              now->kind == FAILURE_NONE ? "the bundle's failure did not recur"
                                        : "the bundle records another failure",
              replay_failure_describe(&s->files.memory, recorded));
}

// As a product

bool bundles_are_wanted(session *s) {
  s->shelf.folder = s->flags.replay_folder;
  return s->replayed || shelf_wants(&s->shelf);
}

void bundles_complete(const session *s, bundle *b) {
  const settings *flags = &s->flags;
  b->engine = (engine_kind)flags->engine;
  b->reference = flags_reference_engine(flags);
  b->check = b->has_inputs ? flags_check_mode(flags) : CHECK_NOTHING;
  b->allowed = (tolerance){flags->atol, flags->rtol};
  b->threads = (size_t)flags->threads;
  b->timeout = b->failure.kind == FAILURE_TIMEOUT ? flags->timeout : 0;
  if (s->replayed) b->origin = s->replayed->origin;
}

// A replay has its bundle already.
void bundles_leave(session *s, bundle b) {
  bundles_complete(s, &b);
  if (s->replayed) bundles_compare(s, &b.failure);
  if (bundles_are_wanted(s) && (!s->replayed || s->shelf.folder))
    shelf_leave(&s->shelf, &s->diag, &b);
}

static kiln_status dump_one(session *s, const dispatch *d, const launch *first) {
  arena memory = {0};
  bundle b = bundle_of(&memory, s->program, d);
  if (d->leader->outcome->status != KILN_OK) b.failure = blame_failure_of(s, d);
  bundles_complete(s, &b);
  b.has_inputs = first && first->dispatch;
  if (b.has_inputs) b.inputs = first->arguments;
  kiln_status status = bundle_write(
      &s->diag, &b, arena_format(&memory, "%s/%s", s->flags.dump, shelf_name(&memory, b.name)));
  arena_destroy(&memory);
  return status;
}

kiln_status bundles_dump(session *s, const call *run) {
  dispatch_list all = s->program->batch.dispatches;
  launches firsts = {0};
  if (run) {
    program_run whole = {s->program, run->func, run->arguments.at, ENGINE_CPU,
                         (size_t)s->flags.threads};
    TRY(launch_find_all(&s->diag, &s->files.memory, &whole, &firsts));
  }
  for (size_t i = 0; i < all.count; i++)
    TRY(dump_one(s, all.at[i], i < firsts.count ? &firsts.at[i] : NULL));
  return KILN_OK;
}
