// counters.c: see counters.h. The launches of one kernel of one dispatch are added up.
#include "driver/cli/reports/counters.h"

#include "backends/cuda/sim/simulator.h"
#include "core/ops/func.h"
#include "driver/cli/reports/report.h"
#include "driver/cli/values.h"

typedef struct {
  const char *name;
  const location *where; // May be NULL.
  uint32_t depth;
  sim_traffic traffic;
} access_row;

typedef struct {
  const char *dispatch;
  const location *where;
  uint64_t launches;
  sim_launch_counts sum; // Of its blocks, sectors and traffic.
  VEC(access_row) accesses;
} kernel_row;

typedef struct {
  arena *memory;
  host_plan plan;
  const host_dispatch *running;
  VEC(kernel_row *) rows; // In the order of their first launches.
  byte_map by_launch;
} tally;

// Counting

static void enter_dispatch(void *user, size_t position, const host_tensor *arguments) {
  (void)arguments;
  tally *t = user;
  t->running = &t->plan.dispatches.at[position];
}

static const location *location_of(const tally *t, uint32_t line) {
  uint32_t op = line ? t->plan.kernels.at[t->running->kernel].sites.at[line - 1].op : 0;
  return op && op <= t->running->ops.count ? t->running->ops.at[op - 1]->loc : NULL;
}

static uint32_t line_of(const location *where) { return where ? where->line : 0; }

static void add_access(tally *t, kernel_row *row, const sim_access_counts *access) {
  access_row key = {access->name, location_of(t, access->line), access->depth};
  size_t i = 0;
  for (const access_row *a = row->accesses.at; i < row->accesses.count; i++)
    if (str_equal(a[i].name, key.name) && line_of(a[i].where) == line_of(key.where) &&
        a[i].depth == key.depth)
      break;
  if (i == row->accesses.count) VEC_PUSH(t->memory, row->accesses, key);
  sim_add_traffic(&row->accesses.at[i].traffic, access->traffic);
}

static void add_launch(void *user, const sim_launch_counts *counts) {
  tally *t = user;
  const uintptr_t key[] = {(uintptr_t)t->running, counts->line};
  void **slot = byte_map_slot(t->memory, &t->by_launch, key, sizeof key);
  if (!*slot) {
    kernel_row first = {func_name(t->running->func), location_of(t, counts->line)};
    first.sum.kernel = arena_format(t->memory, "%s", counts->kernel);
    first.sum.threads = counts->threads;
    first.sum.shared_bytes = counts->shared_bytes;
    *slot = arena_copy(t->memory, &first, 1, sizeof first);
    VEC_PUSH(t->memory, t->rows, *slot);
  }
  kernel_row *row = *slot;
  row->launches++;
  row->sum.blocks += counts->blocks;
  row->sum.least_sectors += counts->least_sectors;
  sim_add_traffic(&row->sum.traffic, counts->traffic);
  for (size_t i = 0; i < counts->accesses.count; i++) add_access(t, row, &counts->accesses.at[i]);
}

// The table

static void add_number(report_table *table, bool applies, uint64_t number) {
  if (applies)
    report_cell(table, "%" PRIu64, number);
  else
    report_cell(table, "-");
}

static void add_traffic(report_table *table, sim_traffic traffic, uint64_t least_sectors) {
  add_number(table, traffic.global_requests, traffic.global_requests);
  add_number(table, traffic.global_requests, traffic.sectors);
  add_number(table, least_sectors, least_sectors);
  if (least_sectors)
    report_cell(table, "%.2f", (double)traffic.sectors / (double)least_sectors);
  else
    report_cell(table, "-");
  add_number(table, traffic.shared_requests, traffic.shared_requests);
  add_number(table, traffic.shared_requests, traffic.conflicts);
}

static void print_table(const tally *t, strbuf *out) {
  static const char *const headings[] = {"kernel, access", "line",  "loops",  "global",   "sectors",
                                         "least",          "ratio", "shared", "conflicts"};
  report_table table = report_begin_table("lrrrrrrrr", headings);
  for (size_t i = 0; i < t->rows.count; i++) {
    const kernel_row *row = t->rows.at[i];
    report_cell(&table, "%s %s (%" PRIu64 " x %" PRIu64 ")", row->dispatch, row->sum.kernel,
                row->sum.blocks, row->sum.threads);
    add_number(&table, line_of(row->where), line_of(row->where));
    report_cell(&table, "-");
    add_traffic(&table, row->sum.traffic, row->sum.least_sectors);
    for (size_t k = 0; k < row->accesses.count; k++) {
      const access_row *access = &row->accesses.at[k];
      report_cell(&table, "  %s", access->name);
      add_number(&table, line_of(access->where), line_of(access->where));
      report_cell(&table, "%u", access->depth);
      add_traffic(&table, access->traffic, 0);
    }
  }
  report_append_table(&table, out);
}

// JSON

static void set_number(json_t *object, const char *key, uint64_t number) {
  json_object_set_new(object, key, json_integer((json_int_t)number));
}

static json_t *begin_json(const char *name, const location *where, sim_traffic traffic) {
  json_t *object = json_pack("{s:o, s:o}", "name", json_of_text(name), "line",
                             line_of(where) ? json_integer(where->line) : json_null());
  set_number(object, "global_requests", traffic.global_requests);
  set_number(object, "sectors", traffic.sectors);
  set_number(object, "shared_requests", traffic.shared_requests);
  set_number(object, "conflicts", traffic.conflicts);
  return object;
}

static json_t *kernel_json(const kernel_row *row) {
  json_t *object = begin_json(row->sum.kernel, row->where, row->sum.traffic), *list = json_array();
  json_object_set_new(object, "dispatch", json_of_text(row->dispatch));
  set_number(object, "launches", row->launches);
  set_number(object, "blocks", row->sum.blocks);
  set_number(object, "threads", row->sum.threads);
  set_number(object, "shared_bytes", row->sum.shared_bytes);
  set_number(object, "least_sectors", row->sum.least_sectors);
  for (size_t i = 0; i < row->accesses.count; i++) {
    const access_row *access = &row->accesses.at[i];
    json_t *item = begin_json(access->name, access->where, access->traffic);
    set_number(item, "loops", access->depth);
    json_array_append_new(list, item);
  }
  json_object_set_new(object, "accesses", list);
  return object;
}

static void print_json(const tally *t, strbuf *out) {
  json_t *kernels = json_array();
  for (size_t i = 0; i < t->rows.count; i++)
    json_array_append_new(kernels, kernel_json(t->rows.at[i]));
  report_append_json(json_pack("{s:o}", "kernels", kernels), out);
}

kiln_status counters_report(session *s, call *c, strbuf *out) {
  tally t = {&s->files.memory, pipeline_plan(s->program, c->func)};
  cpu_program_watch(c->code.program, (dispatch_hook){.before = enter_dispatch, .user = &t});
  cuda_simulator_observe(add_launch, &t);
  kiln_status status = executable_call(&c->code, c->arguments.at, c->results.at, NULL);
  cuda_simulator_observe(NULL, NULL);
  cpu_program_watch(c->code.program, (dispatch_hook){0});
  values_drop_results(c);
  if (status == KILN_OK) (s->flags.json ? print_json : print_table)(&t, out);
  return status;
}
