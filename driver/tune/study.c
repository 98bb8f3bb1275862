// study.c: see study.h. Most candidates give the same bits as an earlier one, so results are judged
// by their digest, and each distinct one only once.
#include "driver/tune/study.h"

#include "driver/replay/shelf.h"

#include <math.h>

enum { MAX_FINALISTS = 8, TRIALS_PER_FINALIST = 4, MAX_WARNINGS = 3 };
// A candidate may take this multiple of the defaults' compile time and of the best call, plus these
// seconds.
static const double PATIENCE = 10, COMPILE_GRACE = 2, CALL_GRACE = 0.1;
static const double LOAD_ALLOWANCE = 5; // Wall time for each second of the processor's.
// Noise may have cost a candidate this much, so it can still reach the finals.
static const double FINALIST_MARGIN = 1.1;
// The share of the search's time that the finals take, and their shortest turn as one of a trial's.
static const double FINALS_SHARE = 0.07, LEAST_SLICE = 0.125;
static const double FINALS_GRACE = 60; // Seconds.

// For a shell: `--param=a=1 --param=b=2`.
static const char *params_as_flags(arena *memory, script_params values) {
  strbuf text = {0};
  for (size_t i = 0; i < values.count; i++) {
    const char *flag = arena_format(memory, "--param=%s=%s", values.at[i].name, values.at[i].value);
    strbuf_printf(&text, "%s%s", i ? " " : "", shell_quoted(memory, flag));
  }
  return strbuf_finish(&text, memory);
}

static double best_seconds(const study *s) {
  search_results ranking = search_ranking(s->search);
  return ranking.count ? ranking.at[0].seconds : INFINITY;
}

double study_remaining_share(const study *s) {
  return s->state == STUDY_UNOPENED ? 1 : best_seconds(s) / s->by_default.seconds;
}

static tuning_entry entry_of(study *s, script_params values, const trial_report *report) {
  tuning_entry e = keys_entry(s->options->keys, &report->script);
  e.dispatch = s->key;
  e.name = s->name;
  e.threads = (int64_t)s->subject.threads;
  e.params = VEC_COPY(&s->memory, values);
  VEC_APPEND(&s->memory, e.params, s->options->search.pinned);
  e.status = report->status;
  e.message = report->message;
  e.seconds = report->seconds;
  return e;
}

// Judging

// What a child computes is lost with it. That suits the defaults, which may be all that is judged.
// For the others the references are computed here, on one thread, so that children inherit them.
static kiln_status prepare_judge(study *s) {
  const tuning_subject *subject = &s->subject;
  bool is_first = !s->verdicts.count;
  if (s->has_references) return KILN_OK;
  judge_destroy(&s->judge);
  judge_options options = {subject->recipe.script.target, ENGINE_CPU, ENGINE_CPU,
                           is_first ? subject->threads : 1, s->options->allowed};
  TRY(judge_create(s->options->diag, &subject->source, &options, &s->judge));
  reference_set_arguments(s->judge.references, subject->arguments);
  const host_tensor *unused;
  for (reference_kind kind = 0; !is_first && kind < REFERENCE_KIND_COUNT; kind++)
    TRY(reference_get(s->judge.references, s->options->diag, kind, &unused));
  s->has_references = !is_first;
  return KILN_OK;
}

static void keep_verdict(study *s, digest results, const char *why) {
  *byte_map_slot(&s->memory, &s->verdicts, &results, sizeof results) =
      arena_format(&s->memory, "%s", why);
}

// Changes the report's status unless the results are right.
static kiln_status verify(study *s, const trial_setting *setting, script_params values,
                          trial_report *report) {
  const char *why = byte_map_get(&s->verdicts, &report->results, sizeof report->results);
  if (report->status != TRIAL_OK || (why && !*why)) return KILN_OK;
  trial_report judged = {TRIAL_WRONG, why};
  if (!why) {
    TRY(prepare_judge(s));
    TRY(trial_judge(setting, &s->judge, values, &judged));
    if (judged.status == TRIAL_OK || judged.status == TRIAL_WRONG)
      keep_verdict(s, judged.results, judged.message ? judged.message : "");
  }
  report->status = judged.status;
  report->message = judged.message;
  report->is_cut_short = judged.is_cut_short;
  return KILN_OK;
}

// Trials

static trial_setting setting_until(study *s, arena *memory, double deadline) {
  return (trial_setting){s->options->diag,
                         memory,
                         &s->subject,
                         {fmax(deadline - clock_seconds(), 1e-3), s->options->stop}};
}

static bool never(void *user, script_params values, script_asks asks) {
  (void)user, (void)values, (void)asks;
  return false;
}

// The child asks its own copy of the search, and the parent then gets the same answer from its.
static bool is_admitted(void *user, script_params values, script_asks asks) {
  script_params taken;
  return search_admit(user, values, asks, &taken);
}

static kiln_status log_trial(study *s, script_params values, const trial_report *report) {
  bool is_alarming = report->status == TRIAL_WRONG || report->status == TRIAL_CRASHED;
  if (is_alarming && s->trials[TRIAL_WRONG] + s->trials[TRIAL_CRASHED] < MAX_WARNINGS)
    diag_report(s->options->diag, DIAG_WARNING, NULL, "left out for @%s: %s: %s", s->name,
                params_as_flags(&s->memory, values), report->message);
  s->trials[report->status]++;
  tuning_entry e = entry_of(s, values, report);
  return writer_add(s->options->writer, s->options->diag, &e);
}

// A wall clock is needed too, for a candidate that hangs without using the processor.
static double set_limits(const study *s, trial_plan *plan) {
  plan->call_limit = CALL_GRACE + PATIENCE * plan->best;
  if (s->options->timeout > 0) return s->options->timeout;
  plan->compile_limit = COMPILE_GRACE + PATIENCE * s->by_default.compile_seconds;
  return LOAD_ALLOWANCE * (plan->compile_limit + plan->call_limit + plan->duration);
}

// Only the end of the whole search cuts it short.
static kiln_status time_candidate(study *s, trial_setting setting, script_params values,
                                  trial_report *out) {
  trial_plan plan = {values, is_admitted, s->search, s->options->duration, best_seconds(s)};
  double limit = set_limits(s, &plan);
  bool has_own_limit = limit < setting.limits.seconds;
  if (has_own_limit) setting.limits.seconds = limit;
  TRY(trial_time(&setting, &plan, out));
  if (has_own_limit && !*s->options->stop) out->is_cut_short = false;
  return KILN_OK;
}

static kiln_status try_next(study *s, arena *memory, double deadline) {
  script_params given, taken;
  if (!search_propose(s->search, &given)) {
    s->state = STUDY_EXHAUSTED;
    return KILN_OK;
  }
  trial_report report;
  TRY(time_candidate(s, setting_until(s, memory, deadline), given, &report));
  if (report.is_cut_short || !search_admit(s->search, given, report.script.asks, &taken))
    return KILN_OK;
  trial_setting setting = setting_until(s, memory, deadline);
  TRY(verify(s, &setting, taken, &report));
  if (report.is_cut_short) return KILN_OK;
  search_record(s->search, taken, report.status == TRIAL_OK ? report.seconds : INFINITY);
  return log_trial(s, taken, &report);
}

// Opening

static bool agrees_with_pins(const study *s, script_params values) {
  for (size_t i = 0; i < values.count; i++) {
    const char *pinned = script_param_value(s->options->search.pinned, values.at[i].name);
    if (pinned && !str_equal(pinned, values.at[i].value)) return false;
  }
  return true;
}

// The file has no choices, so the script is run again where a trial has a value that is new.
static kiln_status resume_trial(study *s, const trial_setting *setting, const tuning_entry *e) {
  if (e->is_winner || e->threads != (int64_t)s->subject.threads || !agrees_with_pins(s, e->params))
    return KILN_OK;
  double seconds = e->status == TRIAL_OK ? e->seconds : INFINITY;
  s->resumed++;
  if (search_record(s->search, e->params, seconds)) return KILN_OK;
  trial_report report;
  script_params taken;
  TRY(trial_time(setting, &(trial_plan){e->params, never}, &report));
  if (report.status != TRIAL_OK) return KILN_OK;
  search_admit(s->search, e->params, report.script.asks, &taken);
  search_record(s->search, taken, seconds);
  return KILN_OK;
}

static bool has_axes(void *user, script_params values, script_asks asks) {
  return is_admitted(user, values, asks) && search_axis_count(user);
}

static kiln_status refuse_defaults(const study *s) {
  const trial_report *report = &s->by_default;
  diag_report(s->options->diag, DIAG_ERROR, s->subject.source.func->loc,
              "@%s fails under the script's defaults, so nothing can be measured against them: %s",
              s->name, report->message);
  if (report->status == TRIAL_WRONG)
    diag_note(s->options->diag, NULL, "'kiln run --check' finds the step");
  return report->status == TRIAL_WRONG     ? KILN_MISMATCH
         : report->status == TRIAL_CRASHED ? KILN_BUG
                                           : KILN_REFUSED;
}

static kiln_status open_study(study *s, double deadline) {
  search_options options = s->options->search;
  options.salt = digest_of(s->key, strlen(s->key)).low;
  search_destroy(s->search);
  s->search = search_create(options);
  trial_report *report = &s->by_default;
  trial_setting setting = setting_until(s, &s->memory, deadline);
  TRY(trial_time(&setting, &(trial_plan){{0}, has_axes, s->search, s->options->duration, INFINITY},
                 report));
  search_admit(s->search, (script_params){0}, report->script.asks, &s->defaults);
  if (report->status == TRIAL_OK && !search_axis_count(s->search)) {
    s->state = STUDY_NO_PARAMETERS;
    return KILN_OK;
  }
  setting = setting_until(s, &s->memory, deadline);
  TRY(verify(s, &setting, (script_params){0}, report));
  if (report->is_cut_short) return KILN_OK;
  if (report->status != TRIAL_OK) return refuse_defaults(s);
  s->state = STUDY_OPEN;
  search_record(s->search, s->defaults, report->seconds);
  for (size_t i = 0; i < s->history.count; i++) TRY(resume_trial(s, &setting, s->history.at[i]));
  return s->resumed ? KILN_OK : log_trial(s, s->defaults, report);
}

kiln_status study_step(study *s, double deadline) {
  arena memory = {0};
  double start = clock_seconds();
  kiln_status status =
      s->state == STUDY_UNOPENED ? open_study(s, deadline) : try_next(s, &memory, deadline);
  s->spent += clock_seconds() - start;
  arena_destroy(&memory);
  return status;
}

// The finals

static bool has_values(script_params all, script_params some) {
  for (size_t i = 0; i < some.count; i++) {
    const char *value = script_param_value(all, some.at[i].name);
    if (!value || !str_equal(value, some.at[i].value)) return false;
  }
  return true;
}

static void add_finalist(const study *s, arena *memory, finalists *all, script_params values) {
  script_params own = {0};
  for (size_t i = 0; i < values.count; i++)
    if (!script_param_value(s->options->search.pinned, values.at[i].name))
      VEC_PUSH(memory, own, values.at[i]);
  bool is_known = has_values(s->defaults, own);
  for (size_t i = 0; i < all->count; i++) is_known |= has_values(all->at[i], own);
  if (!is_known) VEC_PUSH(memory, *all, own);
}

// The fastest trials, and the latest earlier winners, which defend their place.
static finalists choose_finalists(const study *s, arena *memory) {
  search_results ranking = search_ranking(s->search);
  size_t room = (size_t)min_i64(1 + (int64_t)ranking.count / TRIALS_PER_FINALIST, MAX_FINALISTS);
  finalists all = {0};
  for (size_t i = 0; i < ranking.count && all.count < room; i++)
    if (ranking.at[i].seconds < FINALIST_MARGIN * s->by_default.seconds)
      add_finalist(s, memory, &all, ranking.at[i].values);
  for (size_t i = s->history.count; i-- > 0 && all.count < 2 * MAX_FINALISTS;)
    if (s->history.at[i]->is_winner && agrees_with_pins(s, s->history.at[i]->params))
      add_finalist(s, memory, &all, s->history.at[i]->params);
  return all;
}

static double finals_slice(const study *s, size_t count) {
  double turns = (double)(FINALS_HEATS * count) + 2 * FINALS_DUELS;
  return fmax(FINALS_SHARE * s->spent / turns, LEAST_SLICE * s->options->duration);
}

static bool has_finals(const study *s) {
  return s->state == STUDY_OPEN || s->state == STUDY_EXHAUSTED;
}

double study_time_to_conclude(const study *s) {
  arena memory = {0};
  size_t count = has_finals(s) ? choose_finalists(s, &memory).count : 0;
  arena_destroy(&memory);
  if (!count) return 0;
  double slice = finals_slice(s, count), best = best_seconds(s), usual = s->by_default.seconds;
  double duels = usual > 4 * best ? FINALS_CLEAR_DUELS : FINALS_DUELS;
  double heats = count > 1 ? FINALS_HEATS * (double)count : 0;
  return (double)(count + 1) * (s->by_default.compile_seconds + best) +
         (heats + duels) * (slice + best) + (duels + 1) * (slice + usual);
}

kiln_status study_conclude(study *s, double leisure) {
  if (!has_finals(s)) return KILN_OK;
  finalists all = choose_finalists(s, &s->memory);
  trial_setting setting = {s->options->diag,
                           &s->memory,
                           &s->subject,
                           {FINALS_GRACE + PATIENCE * leisure * study_time_to_conclude(s)}};
  trial_report report = s->by_default;
  report.default_seconds = report.seconds;
  if (all.count) TRY(trial_finals(&setting, all, leisure * finals_slice(s, all.count), &report));
  script_params values = report.winner < 0 ? (script_params){0} : all.at[report.winner];
  if (values.count) TRY(verify(s, &setting, values, &report));
  if (report.status != TRIAL_OK) {
    diag_report(s->options->diag, DIAG_WARNING, NULL,
                "@%s gets no winner, since a finalist failed: %s", s->name, report.message);
    return KILN_OK;
  }
  s->winner = entry_of(s, values, &report);
  s->winner.is_winner = true;
  s->winner.default_seconds = report.default_seconds;
  s->winner.shard = s->options->search.shard;
  return writer_add(s->options->writer, s->options->diag, &s->winner);
}

void study_destroy(study *s) {
  judge_destroy(&s->judge);
  search_destroy(s->search);
  arena_destroy(&s->memory);
}
