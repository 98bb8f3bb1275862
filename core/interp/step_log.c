// step_log.c: the lines of the straight-line script, their names, and what an undo does to them.
// Invariant: a line reads only earlier lines, and a line that is not lost reads none that is.
#include "core/interp/lua_text.h"
#include "core/interp/step_log_internal.h"

enum { MAX_LOCALS = 190 }; // Lua allows a function 200.

typedef struct log_line {
  const char *text;
  log_origins inputs;
  const char *answers; // What its callbacks returned, or NULL.
  size_t results;
  size_t name;   // The number of its first result, or 0 until it is needed.
  bool timeless; // Builds a matcher without looking at the IR, so no undo affects it.
  bool lost;     // The script would not give the same objects here.
  bool is_step, is_func, needed;
} log_line;

static bool is_known(log_origin origin) { return origin.line && !origin.line->lost; }

static log_line *add_line(step_log *log, const char *text, log_origins inputs, size_t results) {
  log_line *line = ARENA_NEW(&log->memory, log_line);
  *line = (log_line){.text = text, .inputs = VEC_COPY(&log->memory, inputs), .results = results};
  for (size_t i = 0; i < inputs.count; i++) line->lost |= !is_known(inputs.at[i]);
  VEC_PUSH(&log->memory, log->lines, line);
  return line;
}

log_origin step_log_create(step_log *log, ir_context *ctx, const ir_op *func) {
  *log = (step_log){.enabled = true, .ctx = ctx, .func = func};
  log_line *line = ARENA_NEW(&log->memory, log_line);
  line->is_func = true;
  return (log_origin){line};
}

void step_log_destroy(step_log *log) {
  arena_destroy(&log->memory);
  strbuf_destroy(&log->answers);
}

static void write_input(void *user, datum object, strbuf *out) {
  (void)user;
  strbuf_puts(out, object.kind == DATUM_CALLBACK ? "recorded" : HOLE);
}

static log_line *add_call(step_log *log, log_call call, size_t results) {
  strbuf text = {0};
  size_t subjects = call.entry->kind != ENTRY_FUNCTION;
  strbuf_printf(&text, "%s%s(", subjects ? HOLE ":" : "kiln.", call.entry->name);
  lua_text_list((lua_text){&text, write_input},
                SPAN_PART(call.arguments, subjects, call.arguments.count - subjects));
  strbuf_putc(&text, ')');
  return add_line(log, strbuf_finish(&text, &log->memory), call.origins, results);
}

log_origin step_log_query(step_log *log, log_call call, size_t results) {
  if (!log->enabled) return (log_origin){0};
  log_line *line = add_call(log, call, results);
  line->timeless = call.entry->kind == ENTRY_FUNCTION && !line->lost;
  for (size_t i = 0; line->timeless && i < line->inputs.count; i++)
    line->timeless = line->inputs.at[i].line->timeless;
  return (log_origin){line};
}

log_origin step_log_index(step_log *log, log_origin handle, int64_t index) {
  if (!is_known(handle)) return (log_origin){0};
  const char *text = arena_format(&log->memory, HOLE "[%" PRId64 "]", index);
  return (log_origin){add_line(log, text, (log_origins){&handle, 1}, 1)};
}

log_origin step_log_operator(step_log *log, log_origin left, char symbol, log_origin right) {
  if (!is_known(left) || !is_known(right)) return (log_origin){0};
  const char *text = arena_format(&log->memory, HOLE " %c " HOLE, symbol);
  return (log_origin){add_line(log, text, SPAN_OF(log_origins, log_origin, left, right), 1)};
}

log_origin step_log_part(step_log *log, log_origin table, size_t index, const char *name) {
  if (!is_known(table)) return (log_origin){0};
  strbuf path = {0};
  if (table.path) strbuf_puts(&path, table.path);
  if (name)
    lua_text_key(&path, ".", name);
  else
    strbuf_printf(&path, "[%zu]", index);
  table.path = strbuf_finish(&path, &log->memory);
  return table;
}

void step_log_require(step_log *log, log_origin *origin, datum held) {
  if (!log->enabled || is_known(*origin) || held.kind == DATUM_MATCHER) return;
  strbuf text = {0};
  step_log_write_positions(log, held, &text);
  *origin = (log_origin){add_line(log, strbuf_finish(&text, &log->memory), (log_origins){0}, 1)};
}

static void name_results(step_log *log, log_line *line) {
  if (line->name || line->is_func) return;
  line->name = log->names + 1;
  log->names += line->results;
}

static void write_origin(step_log *log, log_origin origin, strbuf *out) {
  if (!is_known(origin)) {
    strbuf_puts(out, UNREPEATABLE);
  } else if (origin.line->is_func) {
    strbuf_puts(out, "func");
  } else {
    name_results(log, origin.line);
    strbuf_printf(out, "h%zu%s", origin.line->name + origin.result, origin.path ? origin.path : "");
  }
}

static void write_line(step_log *log, log_line *line, bool local, strbuf *out) {
  for (size_t i = 0; i < line->inputs.count; i++)
    if (is_known(line->inputs.at[i])) name_results(log, line->inputs.at[i].line);
  name_results(log, line);
  for (size_t i = 0; i < line->results; i++)
    strbuf_printf(out, "%sh%zu", i ? ", " : local ? "local " : "", line->name + i);
  if (line->results) strbuf_puts(out, " = ");
  size_t input = 0;
  for (const char *c = line->text; *c; c++) {
    if (*c == HOLE[0])
      write_origin(log, line->inputs.at[input++], out);
    else
      strbuf_putc(out, *c);
  }
}

log_origin step_log_step(step_log *log, log_call call, size_t results, script_step *step) {
  if (!log->enabled) return (log_origin){0};
  log_line *line = add_call(log, call, results);
  line->is_step = true;
  if (log->answers.length) line->answers = strbuf_finish(&log->answers, &log->memory);
  log->answers = (strbuf){0};
  if (step->refused) log->lines.count--;

  strbuf text = {0};
  write_line(log, line, true, &text);
  step->text = strbuf_finish(&text, log->ctx->memory);
  if (step->reason) step->reason = arena_format(log->ctx->memory, "%s", step->reason);
  step->number = log->steps.count + 1;
  VEC_PUSH(log->ctx->memory, log->steps, *step);
  return (log_origin){line};
}

log_mark step_log_save(const step_log *log) {
  return (log_mark){log->lines.count, log->steps.count, log->answers.length};
}

// The lines in front of the attempt's first step saw the IR as it is again now, so they stand.
void step_log_undo(step_log *log, log_mark mark, const char *reason) {
  if (log->answers.length) strbuf_truncate(&log->answers, mark.answers);
  if (mark.steps < log->steps.count) reason = arena_format(log->ctx->memory, "%s", reason);
  for (size_t i = mark.steps; i < log->steps.count; i++) {
    script_step *step = &log->steps.at[i];
    step->undone = !step->refused;
    if (!step->reason) step->reason = reason;
  }
  size_t kept = mark.lines;
  while (kept < log->lines.count && !log->lines.at[kept]->is_step) kept++;
  for (size_t i = kept; i < log->lines.count; i++) {
    log_line *line = log->lines.at[i];
    line->lost = !line->timeless;
    if (line->timeless) log->lines.at[kept++] = line;
  }
  log->lines.count = kept;
}

// Marks the steps and what they read. Returns how many variables that takes.
static size_t mark_needed(step_log *log, bool *answers) {
  size_t variables = 0;
  for (size_t i = log->lines.count; i-- > 0;) {
    log_line *line = log->lines.at[i];
    if (!(line->needed |= line->is_step)) continue;
    variables += line->results;
    *answers |= line->answers != NULL;
    for (size_t j = 0; j < line->inputs.count; j++)
      if (is_known(line->inputs.at[j])) line->inputs.at[j].line->needed = true;
  }
  return variables;
}

void step_log_finish(step_log *log, script_log *out) {
  bool answers = false;
  bool local = mark_needed(log, &answers) <= MAX_LOCALS;
  strbuf text = {0};
  strbuf_puts(&text, "local kiln = require \"kiln\"\n\n");
  if (answers)
    strbuf_puts(&text, "-- Stands for each Lua function that a step called: repeats its answers.\n"
                       "local answers\n"
                       "local function recorded(...)\n"
                       "  local answer = table.remove(answers, 1)\n"
                       "  if type(answer) == \"function\" then return answer(...) end\n"
                       "  return table.unpack(answer)\n"
                       "end\n\n");
  strbuf_puts(&text, "return function(func)\n");
  for (size_t i = 0; i < log->lines.count; i++) {
    log_line *line = log->lines.at[i];
    if (!line->needed) continue;
    if (line->answers) strbuf_printf(&text, "  answers = { %s }\n", line->answers);
    strbuf_puts(&text, "  ");
    write_line(log, line, local, &text);
    strbuf_putc(&text, '\n');
  }
  strbuf_puts(&text, "end\n");
  out->steps.at = log->steps.at;
  out->steps.count = log->steps.count;
  out->steps.capacity = 0;
  out->script = strbuf_finish(&text, log->ctx->memory);
}
