// timing.c: see timing.h. A phase's line comes as soon as it ends, so a run that hangs has some.
#include "driver/cli/reports/timing.h"

#include "core/ops/func.h"
#include "driver/cli/reports/report.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_SLOWEST = 5 };

static bool is_wanted(const session *s) { return s->flags.timing && !s->is_muted; }

static void show_time(const char *what, double seconds) {
  (void)fprintf(stderr, "timing: %-16s%10.3f ms\n", what, seconds * 1e3);
}

void timing_since(const session *s, const char *what, double start) {
  if (is_wanted(s)) show_time(what, clock_seconds() - start);
}

static void show_code_times(const batch *b, double seconds) {
  llvm_times sum = {0};
  for (size_t i = 0; i < b->kernels.count; i++) {
    sum.passes += b->kernels.at[i].took.passes;
    sum.generation += b->kernels.at[i].took.generation;
  }
  show_time("LLVM emission", seconds - sum.passes - sum.generation);
  show_time("LLVM passes", sum.passes);
  show_time("code generation", sum.generation);
}

static void show_phase(const pipeline *p, pipeline_phase phase) {
  static const char *const work[PHASE_CODE] = {
      [PHASE_PARSED] = "read",          [PHASE_LINALG] = "import",
      [PHASE_DISPATCHES] = "partition", [PHASE_SCHEDULED] = "script",
      [PHASE_DECOMPOSED] = "decompose", [PHASE_CLEANED] = "clean-up",
      [PHASE_BUFFERS] = "bufferize",    [PHASE_LOOPS] = "loops",
  };
  if (phase < PHASE_CODE)
    show_time(work[phase], p->phase_seconds[phase]);
  else
    show_code_times(&p->batch, p->phase_seconds[phase]);
}

void timing_of_phase(const session *s, const pipeline *p) {
  if (is_wanted(s)) show_phase(p, p->phase);
}

// Dispatches

static double seconds_between(const dispatch *d, pipeline_phase first, pipeline_phase last) {
  double seconds = 0;
  for (pipeline_phase phase = first; phase <= last; phase++) seconds += d->outcome->seconds[phase];
  return seconds;
}

static double seconds_of(const dispatch *d) {
  return seconds_between(d, PHASE_SCHEDULED, PHASE_CODE);
}

static int slowest_first(const void *left, const void *right) {
  double a = seconds_of(*(dispatch *const *)left), b = seconds_of(*(dispatch *const *)right);
  return (a < b) - (a > b);
}

static void show_slowest(dispatch_list compiled) {
  static const char *const headings[] = {"timing:", "slowest",   "strategy", "ms",
                                         "script",  "finishing", "LLVM"};
  report_table table = report_begin_table("lllrrrr", headings);
  qsort((void *)compiled.at, compiled.count, sizeof *compiled.at, slowest_first);
  for (size_t i = 0; i < compiled.count && i < MAX_SLOWEST; i++) {
    const dispatch *d = compiled.at[i];
    const char *strategy = d->outcome->report.strategy;
    report_cell(&table, "%s", headings[0]);
    report_cell(&table, "%s", func_name(d->source.func));
    report_cell(&table, "%s", strategy ? strategy : "-");
    report_cell(&table, "%.1f", 1e3 * seconds_of(d));
    report_cell(&table, "%.1f", 1e3 * d->outcome->seconds[PHASE_SCHEDULED]);
    report_cell(&table, "%.1f", 1e3 * seconds_between(d, PHASE_DECOMPOSED, PHASE_LOOPS));
    report_cell(&table, "%.1f", 1e3 * d->outcome->seconds[PHASE_CODE]);
  }
  strbuf text = {0};
  report_append_table(&table, &text);
  (void)fputs(strbuf_text(&text), stderr);
  strbuf_destroy(&text);
}

static void show_dispatches(const batch *b) {
  arena memory = {0};
  dispatch_list compiled = {0};
  size_t cached = 0;
  for (size_t i = 0; i < b->dispatches.count; i++) {
    dispatch *d = b->dispatches.at[i];
    if (d->outcome && d->outcome->from_cache)
      cached++;
    else if (d->outcome)
      VEC_PUSH(&memory, compiled, d);
  }
  if (compiled.count || cached)
    (void)fprintf(stderr, "timing: dispatches: %zu in all, %zu compiled, %zu from the cache\n",
                  b->dispatches.count, compiled.count, cached);
  if (compiled.count > 1) show_slowest(compiled);
  arena_destroy(&memory);
}

void timing_of_variant(const session *s, const char *name, const pipeline *p) {
  if (!is_wanted(s) || !p) return;
  (void)fprintf(stderr, "timing: variant '%s':\n", name);
  for (pipeline_phase phase = PHASE_PARSED; phase <= p->phase; phase++) show_phase(p, phase);
  show_dispatches(&p->batch);
}

void timing_conclude(const session *s) {
  if (is_wanted(s) && s->program) show_dispatches(&s->program->batch);
  timing_since(s, "whole command", s->started);
}
