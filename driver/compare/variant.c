// variant.c: see variant.h.
#include "driver/compare/variant.h"

#include "core/support/suggest.h"

#include <ctype.h>

variant *variant_create(arena *memory, const char *name, const pipeline_options *options) {
  variant *v = ARENA_NEW(memory, variant);
  *v = (variant){name, *options};
  v->options.use_cache = false; // It does not keep what a script asked for.
  v->options.lists_params = true;
  v->options.params = ARENA_ARRAY(memory, script_param, options->param_count);
  // Another variant may be the one that asks for it.
  for (size_t i = 0; i < options->param_count; i++)
    v->options.params[i] = (script_param){options->params[i].name, options->params[i].value, true};
  return v;
}

void variant_destroy(variant *v) {
  executable_destroy(&v->code);
  pipeline_destroy(v->program);
  v->program = NULL;
  diag_destroy(&v->diag);
}

kiln_status variant_fail(diag_engine *diag, variant *v, kiln_status status) {
  diag_copy_all(diag, &v->diag);
  diag_truncate(&v->diag, 0);
  if (*v->name) diag_note(diag, NULL, "in the variant '%s'", v->name);
  return status;
}

static kiln_status advance(variant *v, const char *function, pipeline_phase last) {
  TRY(pipeline_create(&v->diag, &v->options, &v->program));
  TRY(pipeline_choose(v->program, function));
  diag_truncate(&v->diag, 0); // Every variant has the model's warnings.
  return pipeline_advance(v->program, last);
}

static const char *reason_in(const diag_engine *diag) {
  size_t i = diag_find_error(diag, 0);
  return i < diag_count(diag) ? diag->messages.at[i].message : "no reason is given";
}

static bool has_message(const diag_engine *diag, const char *text) {
  for (size_t i = 0; i < diag_count(diag); i++)
    if (str_equal(diag->messages.at[i].message, text)) return true;
  return false;
}

// Variants that share a script share its warnings.
static void pass_warnings_on(diag_engine *diag, variant *v) {
  for (size_t i = 0; i < diag_count(&v->diag); i++) {
    const diagnostic *m = &v->diag.messages.at[i];
    if (m->severity == DIAG_WARNING && !has_message(diag, m->message))
      diag_report(diag, DIAG_WARNING, &m->where, "%s", m->message);
  }
  diag_truncate(&v->diag, 0);
}

kiln_status variant_compile(diag_engine *diag, variant *v, const char *function, size_t threads) {
  kiln_status status = advance(v, function, PHASE_CODE);
  if (status == KILN_REFUSED) {
    v->refusal = reason_in(&v->diag);
    return KILN_OK;
  }
  pipeline *p = v->program;
  if (status == KILN_OK)
    status = executable_create(p, p->functions.at[0], ENGINE_CPU, threads, &v->code);
  if (status != KILN_OK) return variant_fail(diag, v, status);
  for (size_t i = 0; i < p->batch.dispatches.count && !v->strategy; i++)
    v->strategy = p->batch.dispatches.at[i]->leader->outcome->report.strategy;
  pass_warnings_on(diag, v);
  return KILN_OK;
}

// What `graph` and each dispatch asked for, in the context's scratch memory.
static script_asks asks_of(const pipeline *p) {
  script_asks asks = {0};
  VEC_APPEND(p->ctx->scratch, asks, p->report.asks);
  for (size_t i = 0; i < p->batch.dispatches.count; i++) {
    const dispatch_outcome *outcome = p->batch.dispatches.at[i]->outcome;
    if (outcome) VEC_APPEND(p->ctx->scratch, asks, outcome->report.asks);
  }
  return asks;
}

bool variant_asks_for(const variant *v, const char *name) {
  script_asks asks = asks_of(v->program);
  for (size_t i = 0; i < asks.count; i++)
    if (str_equal(asks.at[i].name, name)) return true;
  return false;
}

// Sweeps

static void note_what_is_asked(diag_engine *diag, arena *memory, script_asks asks) {
  byte_map seen = {0};
  strbuf names = {0};
  for (size_t i = 0; i < asks.count; i++) {
    void **earlier = byte_map_slot(memory, &seen, asks.at[i].name, strlen(asks.at[i].name));
    if (!*earlier) strbuf_printf(&names, "%s%s", names.length ? ", " : "", asks.at[i].name);
    *earlier = memory;
  }
  diag_note(diag, NULL, "give scripts to compare with -s%s%s",
            names.length ? ", or --sweep one of: " : "; this one asks for no parameter",
            strbuf_text(&names));
  strbuf_destroy(&names);
}

static kiln_status refuse_unasked(diag_engine *diag, arena *memory, script_asks asks,
                                  const char *name) {
  suggestion nearest = {.wanted = name};
  for (size_t i = 0; i < asks.count; i++) suggestion_offer(&nearest, asks.at[i].name);
  kiln_status status =
      diag_invalid(diag, NULL, "the script asks for no parameter '%s' on this program", name);
  if (nearest.best)
    diag_note(diag, NULL, "did you mean --sweep=%s?", nearest.best);
  else
    note_what_is_asked(diag, memory, asks);
  return status;
}

// Dispatches may offer different ones.
static kiln_status take_choices(diag_engine *diag, arena *memory, script_asks asks, sweep *s) {
  byte_map seen = {0};
  for (size_t i = 0; i < asks.count; i++) {
    for (size_t j = 0; str_equal(asks.at[i].name, s->name) && j < asks.at[i].choices.count; j++) {
      const char *choice = asks.at[i].choices.at[j];
      void **earlier = byte_map_slot(memory, &seen, choice, strlen(choice));
      if (!*earlier) VEC_PUSH(memory, s->values, arena_string(memory, choice, strlen(choice)));
      *earlier = memory;
    }
  }
  if (s->values.count) return KILN_OK;
  if (!s->is_optional) return refuse_unasked(diag, memory, asks, s->name);
  note_what_is_asked(diag, memory, asks);
  return KILN_OK;
}

// The script is tried once for them. One that is refused has asked up to there.
static kiln_status find_values(diag_engine *diag, arena *memory, variant *trial,
                               const char *function, sweeps swept) {
  for (size_t i = 0; i < swept.count; i++) {
    if (swept.at[i].values.count) continue;
    kiln_status status = trial->program ? KILN_OK : advance(trial, function, PHASE_SCHEDULED);
    if (status != KILN_OK && status != KILN_REFUSED) return variant_fail(diag, trial, status);
    TRY(take_choices(diag, memory, asks_of(trial->program), &swept.at[i]));
  }
  return KILN_OK;
}

static variant *combine(arena *memory, const variant *base, sweeps swept, size_t number,
                        size_t count) {
  VEC(script_param) params = {base->options.params, base->options.param_count};
  strbuf name = {0};
  strbuf_puts(&name, base->name);
  for (size_t i = 0; i < swept.count; i++) {
    const sweep *s = &swept.at[i];
    count /= s->values.count;
    script_param param = {s->name, s->values.at[number / count % s->values.count]};
    VEC_PUSH(memory, params, param);
    // A word speaks for itself.
    bool is_bare = swept.count == 1 && isalpha((unsigned char)*param.value) &&
                   !str_equal(param.value, "true") && !str_equal(param.value, "false");
    strbuf_printf(&name, "%s%s%s%s", name.length ? " " : "", is_bare ? "" : s->name,
                  is_bare ? "" : "=", param.value);
  }
  pipeline_options options = base->options;
  options.params = params.at;
  options.param_count = params.count;
  return variant_create(memory, strbuf_finish(&name, memory), &options);
}

kiln_status variant_sweep(diag_engine *diag, arena *memory, const variant *base,
                          const char *function, sweeps swept, variants *out) {
  swept = VEC_COPY(memory, swept);
  variant *trial = variant_create(memory, base->name, &base->options);
  kiln_status status = find_values(diag, memory, trial, function, swept);
  if (status != KILN_OK) VEC_PUSH(memory, *out, trial); // The messages point into it.
  TRY(status);
  variant_destroy(trial);
  size_t count = 1;
  for (size_t i = 0; i < swept.count && count <= MAX_VARIANTS; i++)
    count *= swept.at[i].values.count;
  if (out->count + count > MAX_VARIANTS)
    return diag_invalid(
        diag, NULL, "that makes more than %d variants; 'kiln tune' searches so many", MAX_VARIANTS);
  for (size_t i = 0; i < count; i++) {
    variant *v = combine(memory, base, swept, i, count);
    VEC_PUSH(memory, *out, v);
  }
  return KILN_OK;
}
