// apply.c: see apply.h. Takes time in proportion to the entries and the IR of distinct dispatches.
#include "driver/tune/apply.h"

#include "core/ops/func.h"
#include "driver/tune/keys.h"

enum { MAX_WARNINGS = 10 };

// The winners for one key of a dispatch.
typedef struct {
  VEC(const tuning_entry *) fitting; // Those for this script and target, oldest first.
  const tuning_entry *last;
  bool is_present; // Whether the program has such a dispatch.
} contest;

typedef struct {
  tuning_keys keys;
  arena *memory;
  byte_map by_key, served_names;
  VEC(contest *) contests; // In the file's order.
} application;

kiln_status tuning_read(arena *memory, diag_engine *diag, const source_file *file,
                        const tuning **out) {
  tuning *t = ARENA_NEW(memory, tuning);
  size_t length;
  t->file = file;
  *out = t;
  return entries_read(memory, diag, file, &t->entries, &length);
}

static void enter(application *a, const tuning_entry *e) {
  void **slot = byte_map_slot(a->memory, &a->by_key, e->dispatch, strlen(e->dispatch) + 1);
  if (!*slot) {
    *slot = ARENA_NEW(a->memory, contest);
    VEC_PUSH(a->memory, a->contests, *slot);
  }
  contest *c = *slot;
  c->last = e;
  if (!keys_mismatch(&a->keys, e)) VEC_PUSH(a->memory, c->fitting, e);
}

static double gain_of(const tuning_entry *e) {
  return e->seconds > 0 ? e->default_seconds / e->seconds : 1;
}

// The last stands. If it is a shard's, so does the last of each other shard, and the best is taken.
static const tuning_entry *decide(application *a, const contest *c) {
  const tuning_entry *best = c->fitting.at[c->fitting.count - 1];
  byte_map heard = {0};
  for (size_t i = c->fitting.count;
       i-- > 0 && c->fitting.at[i]->shard.count == best->shard.count;) {
    const tuning_entry *e = c->fitting.at[i];
    void **earlier = byte_map_slot(a->memory, &heard, &e->shard, sizeof e->shard);
    if (!*earlier && gain_of(e) > gain_of(best)) best = e;
    *earlier = a;
  }
  return best;
}

static void serve(application *a, dispatch *d, const char *key) {
  contest *c = byte_map_get(&a->by_key, key, strlen(key) + 1);
  if (c) c->is_present = true;
  if (!c || !c->fitting.count) return;
  const char *name = func_name(d->source.func);
  d->source.tuned = decide(a, c)->params;
  *byte_map_slot(a->memory, &a->served_names, name, strlen(name) + 1) = d;
}

// NULL if the contest has served, or another has in its place.
static const char *staleness(application *a, const contest *c) {
  const char *name = c->last->name;
  if ((c->is_present && c->fitting.count) || byte_map_get(&a->served_names, name, strlen(name) + 1))
    return NULL;
  return c->is_present ? keys_mismatch(&a->keys, c->last) : "the program has no such dispatch";
}

// The lines are long and for machines, so the messages name them without quoting them.
static void report_stale(application *a, diag_engine *diag, const source_file *file) {
  size_t stale = 0;
  const source_file *unquoted =
      arena_copy(&diag->memory, &(source_file){file->name}, 1, sizeof *file);
  for (size_t i = 0; i < a->contests.count; i++) {
    const tuning_entry *e = a->contests.at[i]->last;
    const char *why = staleness(a, a->contests.at[i]);
    if (why && stale++ < MAX_WARNINGS)
      diag_report(diag, DIAG_WARNING, &(location){unquoted, e->where.line},
                  "the entry for @%s is stale, and is not applied: %s", e->name, why);
  }
  if (stale > MAX_WARNINGS)
    diag_note(diag, NULL, "and %zu more stale entries", stale - MAX_WARNINGS);
}

void tuning_apply(const tuning *t, ir_context *ctx, batch *b) {
  arena memory = {0};
  application a = {{&memory, &b->recipe.script}, &memory};
  for (size_t i = 0; i < t->entries.count; i++)
    if (t->entries.at[i].is_winner) enter(&a, &t->entries.at[i]);
  if (!t->entries.count)
    diag_report(ctx->diag, DIAG_WARNING, NULL, "'%s' has no entries, so nothing is tuned",
                t->file->name);
  else if (!a.contests.count)
    diag_report(ctx->diag, DIAG_WARNING, NULL,
                "'%s' has trials but no winner; run 'kiln tune' on it again to finish",
                t->file->name);
  const char **keys = ARENA_ARRAY(&memory, const char *, b->dispatches.count);
  for (size_t i = 0; a.contests.count && i < b->dispatches.count; i++) {
    dispatch *d = b->dispatches.at[i];
    keys[i] =
        d->leader == d ? key_of_dispatch(&memory, ctx, &d->source) : keys[d->leader->position];
    serve(&a, d, keys[i]);
    serve(&a, d, key_with_name(&memory, keys[i], &d->source));
  }
  report_stale(&a, ctx->diag, t->file);
  arena_destroy(&memory);
}
