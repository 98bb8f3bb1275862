// tune.c: `kiln tune`, which searches the script's parameters and adds what it finds to a file.
#include "driver/cli/commands/table.h"

#include "driver/cli/call.h"
#include "driver/cli/process/interrupt.h"
#include "driver/cli/reports/report.h"
#include "driver/tune/tuner.h"

#include <math.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

// Seconds between two reports of progress: on a terminal, which redraws one line, and in a log.
static const double REDRAW_INTERVAL = 0.1, LOG_INTERVAL = 5;

typedef struct {
  session *session;
  double start, next_progress;
  tuning_entries history;
  const source_file *earlier; // The output as it was, or NULL.
  size_t earlier_length;
  call call;
  dispatch_samples samples;
  tuning_writer writer;
  tuner *tuner;
} tuning_run;

static kiln_status check_output(session *s) {
  const settings *flags = &s->flags;
  struct stat about;
  if (str_equal(flags->output_path, "-") ||
      (stat(flags->output_path, &about) == 0 && !S_ISREG(about.st_mode)))
    return diag_invalid(&s->diag, NULL,
                        "'kiln tune' needs -o FILE, which it adds to and resumes from");
  return KILN_OK;
}

static kiln_status read_earlier(tuning_run *t, const char *path) {
  session *s = t->session;
  TRY(file_read(&s->files, &s->diag, path, NULL, &t->earlier));
  return entries_read(&s->files.memory, &s->diag, t->earlier, &t->history, &t->earlier_length);
}

// `--tuning` is more history. Winners are measured against the script's own defaults.
static kiln_status read_history(tuning_run *t) {
  settings *flags = &t->session->flags;
  if (flags->tuning) TRY(read_earlier(t, flags->tuning));
  flags->tuning = NULL;
  t->earlier = NULL;
  return access(flags->output_path, F_OK) == 0 ? read_earlier(t, flags->output_path) : KILN_OK;
}

// Reports

static size_t trials_of(const study *s) {
  size_t count = 0;
  for (size_t i = 0; i < TRIAL_STATUS_COUNT; i++) count += s->trials[i];
  return count;
}

static void show_progress(tuning_run *t) {
  const settings *flags = &t->session->flags;
  double now = clock_seconds(), remaining = 1;
  if (flags->quiet || now < t->next_progress) return;
  size_t trials = 0, resumed = 0;
  for (size_t i = 0; i < t->tuner->studies.count; i++) {
    const study *s = t->tuner->studies.at[i];
    trials += trials_of(s);
    resumed += s->resumed;
    remaining -= s->share * (1 - study_remaining_share(s));
  }
  bool redraws = isatty(STDERR_FILENO);
  (void)fprintf(stderr, "%stuning: %.0f of %g s, %zu trial%s, %.2f times as fast so far%s",
                redraws ? "\r\033[K" : "", now - t->start, flags->budget, trials + resumed,
                trials + resumed == 1 ? "" : "s", 1 / remaining, redraws ? "" : "\n");
  t->next_progress = now + (redraws ? REDRAW_INTERVAL : LOG_INTERVAL);
}

static void end_progress(const tuning_run *t) {
  if (t->next_progress > 0 && isatty(STDERR_FILENO)) (void)fputs("\r\033[K", stderr);
}

static const char *describe_trials(arena *memory, const study *s) {
  strbuf text = {0};
  strbuf_printf(&text, "%zu", trials_of(s));
  if (s->resumed) strbuf_printf(&text, " after %zu", s->resumed);
  for (size_t i = TRIAL_OK + 1; i < TRIAL_STATUS_COUNT; i++)
    if (s->trials[i]) strbuf_printf(&text, ", %zu %s", s->trials[i], trial_status_names[i]);
  if (s->state == STUDY_EXHAUSTED) strbuf_puts(&text, ", none left");
  return strbuf_finish(&text, memory);
}

static void add_row(report_table *table, const study *s) {
  const tuning_entry *w = &s->winner;
  strbuf values = {0};
  for (size_t i = 0; i < w->params.count; i++)
    strbuf_printf(&values, "%s%s=%s", i ? " " : "", w->params.at[i].name, w->params.at[i].value);
  report_cell(table, "%s", s->name);
  report_cell(table, "%.1f%%", 100 * s->share);
  report_cell(table, "%s", describe_trials(&table->memory, s));
  report_cell(table, "%.4g", 1e3 * w->default_seconds);
  report_cell(table, "%.4g", 1e3 * w->seconds);
  report_cell(table, "%s", values.length ? values.data : "the defaults");
  strbuf_destroy(&values);
}

static void report(tuning_run *t) {
  static const char *const headings[] = {"dispatch",   "share",    "trials",
                                         "default ms", "tuned ms", "winner"};
  session *s = t->session;
  report_table table = report_begin_table("lrlrrl", headings);
  size_t unopened = 0, winners = 0;
  double remaining = 1;
  for (size_t i = 0; i < t->tuner->studies.count; i++) {
    const study *each = t->tuner->studies.at[i];
    unopened += each->state == STUDY_UNOPENED;
    if (!each->winner.is_winner) continue;
    add_row(&table, each);
    winners++;
    remaining -= each->share * (1 - each->winner.seconds / each->winner.default_seconds);
  }
  report_append_table(&table, &s->text);
  if (winners)
    strbuf_printf(&s->text, "with --tuning=%s the dispatches are %.2f times as fast\n",
                  t->writer.path, 1 / remaining);
  if (unopened)
    diag_report(&s->diag, winners ? DIAG_NOTE : DIAG_WARNING, NULL,
                "the budget did not reach %zu of %zu distinct dispatches", unopened,
                t->tuner->studies.count);
}

// Searching

static kiln_status check_something_is_asked(const tuning_run *t) {
  for (size_t i = 0; i < t->tuner->studies.count; i++)
    if (t->tuner->studies.at[i]->state != STUDY_NO_PARAMETERS) return KILN_OK;
  return diag_invalid(&t->session->diag, NULL,
                      "there is nothing to tune: no dispatch that runs asks for a kiln.param%s",
                      t->session->flags.params.count ? " that --param leaves open" : "");
}

static study_options options_of(tuning_run *t) {
  const settings *flags = &t->session->flags;
  return (study_options){
      .diag = &t->session->diag,
      .writer = &t->writer,
      .search = {(search_method)flags->search, (uint64_t)flags->seed, flags->params, flags->shard},
      .allowed = {flags->atol, flags->rtol},
      .duration = flags->min_time,
      .timeout = flags->timeout,
      .stop = interrupt_catch()};
}

static kiln_status spend_budget(tuning_run *t) {
  double deadline = t->start + t->session->flags.budget;
  for (bool goes_on = true; goes_on; show_progress(t))
    TRY(tuner_step(t->tuner, deadline, &goes_on));
  TRY(check_something_is_asked(t));
  return tuner_conclude(t->tuner, deadline);
}

static kiln_status tune(tuning_run *t) {
  session *s = t->session;
  TRY(check_output(s));
  TRY(read_history(t));
  TRY(call_open(s, &t->call));
  TRY(call_sample(s, &t->call, &t->samples));
  TRY(writer_open(&s->diag, s->flags.output_path, t->earlier, t->earlier_length, &t->writer));
  s->flags.output_path = "-";
  TRY(session_write(s));
  t->tuner =
      tuner_create(s->program, &t->samples, options_of(t), t->history, (size_t)s->flags.threads);
  kiln_status status = spend_budget(t);
  end_progress(t);
  TRY(status);
  report(t);
  return session_write(s);
}

kiln_status command_tune(session *s) {
  tuning_run t = {s, clock_seconds()};
  kiln_status status = tune(&t);
  tuner_destroy(t.tuner);
  kiln_status closed = writer_close(&t.writer, &s->diag);
  samples_destroy(&t.samples);
  call_destroy(&t.call);
  return status == KILN_OK ? closed : status;
}
