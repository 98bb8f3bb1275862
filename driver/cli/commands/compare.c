// compare.c: `kiln compare`, which times variants of a schedule and measures their errors.
#include "driver/cli/commands/table.h"

#include "backends/cuda/cuda.h"
#include "core/ops/func.h"
#include "driver/cli/call.h"
#include "driver/cli/reports/report.h"
#include "driver/cli/reports/timing.h"
#include "driver/cli/values.h"
#include "driver/compare/plot.h"
#include "driver/outputs.h"

#include <math.h>

enum { JSON_VERSION = 1 };
// The parameter whose choices are the default script's strategies.
#define STRATEGY_PARAM "reduction"

typedef struct {
  session *session;
  settings asked; // The flags as they were given. The session's own program has no script.
  call call;
  sweeps swept;
  variants compared;
} comparing;

// Variants

// Commas part the values, unless semicolons do, as between lists.
static kiln_status read_sweep(comparing *c, value_spec spec) {
  session *s = c->session;
  arena *memory = &s->files.memory;
  size_t length = strcspn(spec.text, "=");
  sweep new = {arena_string(memory, spec.text, length)};
  const char *at = spec.text + length, *separator = strchr(at, ';') ? ";" : ",";
  for (; *at && (length = strcspn(at + 1, separator)); at += 1 + length)
    VEC_PUSH(memory, new.values, arena_string(memory, at + 1, length));
  if (!*new.name || *at)
    return diag_invalid(&s->diag, spec.where, "--sweep takes NAME or NAME=VALUE,VALUE, not '%s'",
                        spec.text);
  bool is_repeated = script_param_value(c->asked.params, new.name) != NULL;
  for (size_t i = 0; i < c->swept.count; i++)
    is_repeated |= str_equal(c->swept.at[i].name, new.name);
  if (is_repeated)
    return diag_invalid(&s->diag, spec.where, "'%s' is swept, so nothing else may set it",
                        new.name);
  VEC_PUSH(memory, c->swept, new);
  return KILN_OK;
}

static kiln_status check_flags(comparing *c) {
  session *s = c->session;
  const settings *flags = &c->asked;
  for (size_t i = 0; i < flags->sweeps.count; i++) TRY(read_sweep(c, flags->sweeps.at[i]));
  return flags->plot ? output_check_path(&s->diag, flags->plot, NULL) : KILN_OK;
}

// `path` is NULL for the inline script, or else the default.
static kiln_status load_variant(comparing *c, const char *name, const char *path, variant **out) {
  session *s = c->session;
  const pipeline_options *own = &s->program->options;
  pipeline_options options = {.model = own->model,
                              .params = c->asked.params.at,
                              .param_count = c->asked.params.count,
                              .tuning = own->tuning,
                              .target = own->target,
                              .jobs = own->jobs};
  TRY(session_load_script(s, path, c->asked.inline_script, &options));
  *out = variant_create(&s->files.memory, name, &options);
  return KILN_OK;
}

static kiln_status add_script(comparing *c, const char *name, const char *path) {
  session *s = c->session;
  variant *base;
  TRY(load_variant(c, name, path, &base));
  sweeps swept = base->options.script ? c->swept : (sweeps){0};
  return variant_sweep(&s->diag, &s->files.memory, base, func_name(c->call.func), swept,
                       &c->compared);
}

static kiln_status list_variants(comparing *c) {
  const settings *flags = &c->asked;
  for (size_t i = 0; i < flags->scripts.count; i++) {
    const char *path = flags->scripts.at[i];
    bool needs_name = flags->scripts.count > 1 || !c->swept.count || str_equal(path, "none");
    TRY(add_script(c, needs_name ? path : "", path));
  }
  if (flags->scripts.count) return KILN_OK;
  if (c->swept.count) return add_script(c, "", NULL);
  TRY(add_script(c, flags->inline_script ? "inline" : "default", NULL));
  if (flags->inline_script) return KILN_OK;
  if (script_param_value(flags->params, STRATEGY_PARAM)) return KILN_OK;
  VEC_PUSH(&c->session->files.memory, c->swept, (sweep){STRATEGY_PARAM, .is_optional = true});
  return add_script(c, "", NULL);
}

// A variant that was refused may not have got as far as asking.
static kiln_status require_asked(comparing *c, const char *name) {
  for (size_t i = 0; i < c->compared.count; i++)
    if (variant_asks_for(c->compared.at[i], name)) return KILN_OK;
  return diag_invalid(&c->session->diag, NULL, "no script asked for '%s' with kiln.param", name);
}

static kiln_status compile_variants(comparing *c) {
  session *s = c->session;
  bool any = false;
  for (size_t i = 0; i < c->compared.count; i++) {
    TRY(variant_compile(&s->diag, c->compared.at[i], func_name(c->call.func),
                        (size_t)c->asked.threads));
    timing_of_variant(s, c->compared.at[i]->name, c->compared.at[i]->program);
    any |= !c->compared.at[i]->refusal;
  }
  if (!any) {
    if (c->compared.count > 1) diag_note(&s->diag, NULL, "every variant is refused");
    return variant_fail(&s->diag, c->compared.at[0], KILN_REFUSED);
  }
  for (size_t i = 0; i < c->swept.count; i++)
    if (!c->swept.at[i].is_optional) TRY(require_asked(c, c->swept.at[i].name));
  for (size_t i = 0; i < c->asked.params.count; i++)
    TRY(require_asked(c, c->asked.params.at[i].name));
  return KILN_OK;
}

// Reports

static void print_heading(const comparison *c, strbuf *out) {
  strbuf_printf(out, "@%s moves %.4g MB", c->function, 1e-6 * c->bytes);
  if (comparison_is_compute_bound(c))
    strbuf_printf(out, " and does %.4g MFLOP", 1e-6 * c->operations);
  double limit = comparison_limit_seconds(c);
  strbuf_puts(out, "; ");
  comparison_print_machine(c, out);
  strbuf_printf(out, "%s %s takes %.4g ms (%.1f %s)\n\n",
                c->target->simulated ? ", whose times are not a GPU's," : "",
                comparison_limit_name(c), 1e3 * limit,
                limit > 0 ? comparison_giga_amount(c) / limit : 0, comparison_rate_unit(c));
}

static void add_error(report_table *table, double error) {
  if (error == 0)
    report_cell(table, "0");
  else
    report_cell(table, "%.1e", error);
}

static void add_row(const comparison *c, const comparison_row *row, report_table *table) {
  report_cell(table, "%s", row->variant->name);
  report_cell(table, "%.4f", 1e3 * row->seconds);
  report_cell(table, "%.1f", 1e-9 * c->bytes / row->seconds);
  if (comparison_is_compute_bound(c))
    report_cell(table, "%.1f", 1e-9 * c->operations / row->seconds);
  report_cell(table, "%.0f%%", 100 * comparison_limit_seconds(c) / row->seconds);
  add_error(table, row->error);
  if (c->hard_data.kind != HARD_DATA_NONE) add_error(table, row->hard_error);
  report_cell(table, "%s", row->fails_check ? "WRONG" : row->same_bits ? "same" : "other");
}

static void print_table(const comparison *c, strbuf *out) {
  report_table table = {0};
  report_cell(&table, "variant");
  report_cell(&table, "ms");
  report_cell(&table, "GB/s");
  if (comparison_is_compute_bound(c)) report_cell(&table, "GFLOP/s");
  report_cell(&table, "of limit");
  report_cell(&table, "error");
  if (c->hard_data.kind != HARD_DATA_NONE) report_cell(&table, "%s", comparison_hard_data_name(c));
  table.alignment = arena_format(&table.memory, "l%.*sl", (int)table.cells.count - 1, "rrrrrr");
  report_cell(&table, "bits");
  for (size_t i = 0; i < c->rows.count; i++)
    if (!c->rows.at[i].variant->refusal) add_row(c, &c->rows.at[i], &table);
  report_append_table(&table, out);
}

static void print_comparison(const comparison *c, strbuf *out) {
  print_heading(c, out);
  print_table(c, out);
  const char *gap = "\n";
  for (size_t i = 0; i < c->rows.count; i++) {
    const variant *v = c->rows.at[i].variant;
    bool picks = str_equal(v->name, "default") && v->strategy;
    if (v->refusal) strbuf_printf(out, "%s%s is refused: %s\n", gap, v->name, v->refusal);
    if (picks) strbuf_printf(out, "%sdefault picks %s\n", gap, v->strategy);
    if (v->refusal || picks) gap = "";
  }
}

static json_t *row_json(const comparison *c, const comparison_row *row) {
  const variant *v = row->variant;
  json_t *params = json_object();
  for (size_t i = 0; i < v->options.param_count; i++)
    json_object_set_new(params, v->options.params[i].name,
                        json_of_text(v->options.params[i].value));
  double seconds = v->refusal ? NAN : row->seconds;
  bool has_hard_data = !v->refusal && c->hard_data.kind != HARD_DATA_NONE;
  // clang-format off
  return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:b}",
      "name", json_of_text(v->name),
      "script", json_of_text(v->options.script ? v->options.script->name : NULL),
      "params", params,
      "strategy", json_of_text(v->strategy),
      "refusal", json_of_text(v->refusal),
      "median_ms", json_of_number(1e3 * seconds),
      "gb_per_s", json_of_number(1e-9 * c->bytes / seconds),
      "gflop_per_s", json_of_number(1e-9 * c->operations / seconds),
      "share_of_limit", json_of_number(comparison_limit_seconds(c) / seconds),
      "error", json_of_number(v->refusal ? NAN : row->error),
      "hard_error", json_of_number(has_hard_data ? row->hard_error : NAN),
      "same_bits", v->refusal ? json_null() : json_boolean(row->same_bits),
      "fails_check", row->fails_check);
  // clang-format on
}

static json_t *comparison_json(const comparison *c) {
  json_t *rows = json_array();
  for (size_t i = 0; i < c->rows.count; i++)
    json_array_append_new(rows, row_json(c, &c->rows.at[i]));
  json_t *hard_data = c->hard_data.kind == HARD_DATA_NONE
                          ? json_null()
                          : json_pack("{s:s, s:f}", "kind", comparison_hard_data_name(c),
                                      "condition", c->hard_data.condition);
  // clang-format off
  return json_pack("{s:i, s:o, s:s, s:I, s:I, s:o, s:{s:s, s:o, s:o, s:o}, s:o, s:o}",
      "version", JSON_VERSION,
      "function", json_of_text(c->function),
      "cpu", c->target->cpu,
      "threads", (json_int_t)c->threads,
      "bytes", (json_int_t)c->bytes,
      "flops", json_of_count(c->operations),
      "limit",
          "bound", comparison_is_compute_bound(c) ? "compute" : "memory",
          "ms", json_of_number(1e3 * comparison_limit_seconds(c)),
          "gb_per_s", json_of_number(1e-9 * c->byte_rate),
          "gflop_per_s", json_of_number(1e-9 * c->operation_rate),
      "hard_data", hard_data,
      "variants", rows);
  // clang-format on
}

static kiln_status write_plot(session *s, const comparison *c) {
  strbuf table = {0}, plot = {0};
  print_comparison(c, &table);
  if (path_has_suffix(s->flags.plot, ".svg"))
    plot_svg(c, &plot);
  else
    plot_html(c, strbuf_text(&table), &plot);
  kiln_status status = output_write_text(&s->diag, s->flags.plot, &plot);
  strbuf_destroy(&table);
  strbuf_destroy(&plot);
  return status;
}

// The command

static kiln_status open_unscheduled(session *s, call *c) {
  s->flags.script = "none";
  s->flags.inline_script = NULL;
  TRY(call_open(s, c));
  return values_own_arguments(s, c);
}

static kiln_status compare(comparing *c) {
  session *s = c->session;
  const settings *flags = &c->asked;
  TRY(check_flags(c));
  TRY(open_unscheduled(s, &c->call));
  TRY(cuda_check_device(&s->diag, &s->target));
  TRY(list_variants(c));
  TRY(compile_variants(c));
  dispatch_source whole = dispatch_source_in_module(&s->files.memory, s->program->functions.at[0]);
  comparison_options options = {
      &whole,
      s->program->ctx,
      c->call.arguments.at,
      &s->target,
      (size_t)flags->threads,
      flags->min_time,
      {(hard_data_kind)flags->hard_data, flags->condition, (uint64_t)flags->seed},
      (check_mode)flags->check};
  comparison found;
  TRY(comparison_run(&options, c->compared, &found));
  if (flags->json)
    report_append_json(comparison_json(&found), &s->text);
  else
    print_comparison(&found, &s->text);
  TRY(session_write(s));
  if (flags->plot) TRY(write_plot(s, &found));
  for (size_t i = 0; i < found.rows.count; i++)
    if (found.rows.at[i].fails_check) return KILN_MISMATCH;
  return KILN_OK;
}

kiln_status command_compare(session *s) {
  comparing c = {s, s->flags};
  kiln_status status = compare(&c);
  session_show_messages(s); // They may point into the variants.
  for (size_t i = 0; i < c.compared.count; i++) variant_destroy(c.compared.at[i]);
  call_destroy(&c.call);
  return status;
}
