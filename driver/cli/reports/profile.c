// profile.c: see profile.h. Work is counted at each launch, from the sizes that it had.
#include "driver/cli/reports/profile.h"

#include "core/ops/func.h"
#include "driver/cli/values.h"

#include <math.h>
#include <stdlib.h>

static void count_launch(void *user, size_t position, const host_tensor *arguments,
                         const host_tensor *results, double seconds) {
  profile *p = user;
  profile_row *row = &p->rows.at[position];
  row->launches++;
  row->seconds += seconds;
  row->operations += cost_operations(&row->cost, arguments);
  row->bytes += cost_bytes(&row->cost, arguments, results);
  p->seconds += seconds;
}

kiln_status profile_measure(session *s, call *c, profile *out) {
  dispatch_list dispatches = pipeline_dispatches(s->program, c->func);
  for (size_t i = 0; i < dispatches.count; i++) {
    const dispatch *d = dispatches.at[i];
    VEC_PUSH(&s->files.memory, out->rows,
             (profile_row){d, cost_of(s->program->ctx, d->source.func)});
  }
  cpu_program_watch(c->code.program, (dispatch_hook){.after = count_launch, .user = out});
  kiln_status status;
  double end = clock_seconds() + s->flags.min_time;
  do {
    values_drop_results(c);
    status = executable_call(&c->code, c->arguments.at, c->results.at, NULL);
    out->calls++;
  } while (status == KILN_OK && clock_seconds() < end);
  cpu_program_watch(c->code.program, (dispatch_hook){0});
  return status;
}

// For one call of the function. What is not known is not finite.
typedef struct {
  double launches, ms, share, gflops, gbps;
} figures;

static figures figures_of(const profile *p, const profile_row *row) {
  return (figures){row->launches / p->calls, 1e3 * row->seconds / p->calls,
                   p->seconds > 0 ? row->seconds / p->seconds : 0,
                   1e-9 * row->operations / row->seconds, 1e-9 * row->bytes / row->seconds};
}

static int slowest_first(const void *left, const void *right) {
  const profile_row *a = *(const profile_row *const *)left, *b = *(const profile_row *const *)right;
  if (a->seconds != b->seconds) return a->seconds < b->seconds ? 1 : -1;
  return (a > b) - (a < b);
}

static void add_rate(report_table *table, double rate) {
  if (isfinite(rate) && rate > 0)
    report_cell(table, "%.2f", rate);
  else
    report_cell(table, "-");
}

void profile_print(const profile *p, strbuf *out) {
  static const char *const headings[] = {"dispatch", "strategy", "runs", "ms",
                                         "share",    "GFLOP/s",  "GB/s"};
  report_table table = report_begin_table("llrrrrr", headings);
  const profile_row **rows = ARENA_ARRAY(&table.memory, const profile_row *, p->rows.count);
  for (size_t i = 0; i < p->rows.count; i++) rows[i] = &p->rows.at[i];
  qsort((void *)rows, p->rows.count, sizeof *rows, slowest_first);
  for (size_t i = 0; i < p->rows.count; i++) {
    const dispatch *d = rows[i]->dispatch;
    const char *strategy = d->leader->outcome->report.strategy;
    figures f = figures_of(p, rows[i]);
    report_cell(&table, "%s", func_name(d->source.func));
    report_cell(&table, "%s", strategy ? strategy : "-");
    report_cell(&table, "%.0f", f.launches);
    report_cell(&table, "%.4f", f.ms);
    report_cell(&table, "%.1f%%", 100 * f.share);
    add_rate(&table, f.gflops);
    add_rate(&table, f.gbps);
  }
  report_append_table(&table, out);
}

json_t *profile_json(const profile *p) {
  json_t *list = json_array();
  for (size_t i = 0; i < p->rows.count; i++) {
    const profile_row *row = &p->rows.at[i];
    figures f = figures_of(p, row);
    // clang-format off
    json_array_append_new(list, json_pack("{s:o, s:o, s:I, s:f, s:f, s:o, s:I, s:o, s:o}",
        "name", json_of_text(func_name(row->dispatch->source.func)),
        "strategy", json_of_text(row->dispatch->leader->outcome->report.strategy),
        "runs", (json_int_t)f.launches,
        "time_ms", f.ms,
        "share", f.share,
        "flops", json_of_count(row->operations / p->calls),
        "bytes", (json_int_t)llround(row->bytes / p->calls),
        "gflop_per_s", json_of_number(f.gflops),
        "gb_per_s", json_of_number(f.gbps)));
    // clang-format on
  }
  return list;
}
