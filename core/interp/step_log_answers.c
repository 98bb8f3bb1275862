// step_log_answers.c: writes down what a step's callbacks answered, so that its line can repeat it.
// A predicate's answer is a list of constants. That of a function which builds ops is a function
// with the same calls to the builder, which keeps what they make in the slots of a table `v`.
#include "core/interp/lua_text.h"
#include "core/interp/step_log_internal.h"

// To the step, an object that a predicate returns is only true.
static void write_true(void *user, datum object, strbuf *out) {
  (void)user, (void)object;
  strbuf_puts(out, "true");
}

void step_log_answer(step_log *log, datums results) {
  if (!log->enabled) return;
  if (log->answers.length) strbuf_puts(&log->answers, ", ");
  lua_text_value((lua_text){&log->answers, write_true},
                 (datum){.kind = DATUM_TABLE, .items = results});
}

// Puts `values` in the next slot, and returns its number.
static size_t fill_slot(step_log *log, ir_values values) {
  size_t slot = ++log->slots;
  for (size_t i = 0; i < values.count; i++)
    ptr_map_put(&log->memory, &log->made, values.at[i],
                arena_format(&log->memory, "v[%zu][%zu]", slot, i + 1));
  return slot;
}

// Only a value that is neither made by the rewrite nor an operand of its op costs a walk.
static void write_value(step_log *log, ir_value *value, strbuf *out) {
  const char *name = ptr_map_get(&log->made, value);
  ir_values operands = log->rewritten ? log->rewritten->operands : (ir_values){0};
  size_t i = 0;
  while (i < operands.count && operands.at[i] != value) i++;
  if (name)
    strbuf_puts(out, name);
  else if (i < operands.count)
    strbuf_printf(out, "v[1]:operands()[%zu]", i + 1);
  else
    step_log_write_positions(log, datum_values(VALUES(value)), out);
}

static void write_values(step_log *log, ir_values values, strbuf *out) {
  if (values.count != 1) strbuf_putc(out, '{');
  for (size_t i = 0; i < values.count; i++) {
    if (values.count > 1) strbuf_puts(out, i ? ", " : " ");
    write_value(log, values.at[i], out);
  }
  if (values.count != 1) strbuf_puts(out, values.count ? " }" : "}");
}

// Names ops and values as they stand now, and leaves a hole for a function.
static void write_built(void *user, datum object, strbuf *out) {
  step_log *log = user;
  if (object.kind == DATUM_VALUES)
    write_values(log, object.values, out);
  else if (object.kind != DATUM_OPS)
    strbuf_puts(out, object.kind == DATUM_CALLBACK ? HOLE : UNREPEATABLE);
  else if (object.ops.count == 1 && object.ops.at[0] == log->rewritten)
    strbuf_puts(out, "v[1]");
  else
    step_log_write_positions(log, object, out);
}

static void start_built_line(step_log *log) {
  strbuf_printf(&log->answers, "\n%*s", (int)(2 * log->depth + 2), "");
}

// A step's own callback that takes lists of values, as the merge of a combiner does.
static void begin_on_values(step_log *log, datums lists) {
  strbuf_puts(&log->answers, "function(...)");
  log->depth++;
  start_built_line(log);
  strbuf_printf(&log->answers, "local v, b = { ... }, select(%zu, ...)", lists.count + 1);
  for (size_t i = 0; i < lists.count; i++) fill_slot(log, lists.at[i].values);
}

void step_log_begin_building(step_log *log, datums arguments) {
  if (!log->enabled) return;
  datum subject = arguments.at[0];
  if (log->depth) {
    VEC_PUSH(&log->memory, log->bodies, fill_slot(log, (ir_values){0}));
    start_built_line(log);
    strbuf_printf(&log->answers, "v[%zu] = ", log->slots);
  } else {
    if (log->answers.length) strbuf_puts(&log->answers, ", ");
    log->rewritten = subject.kind == DATUM_OPS ? subject.ops.at[0] : NULL;
    log->slots = 0;
    log->made = (ptr_map){0};
  }
  if (!log->depth && !log->rewritten) {
    begin_on_values(log, SPAN_PART(arguments, 0, arguments.count - 1));
    return;
  }
  strbuf_puts(&log->answers, log->depth++ ? "function(args)" : "function(op, b)");
  start_built_line(log);
  if (subject.kind == DATUM_VALUES)
    strbuf_printf(&log->answers, "v[%zu] = args", fill_slot(log, subject.values));
  else
    strbuf_printf(&log->answers, "local v = { [%zu] = op }", fill_slot(log, (ir_values){0}));
}

void step_log_end_building(step_log *log, datums results) {
  if (!log->enabled) return;
  start_built_line(log);
  strbuf_puts(&log->answers, results.count ? "return " : "return");
  lua_text_list((lua_text){&log->answers, write_built, log}, results);
  log->depth--;
  start_built_line(log);
  strbuf_puts(&log->answers, "end");
}

log_build step_log_begin_build(step_log *log, const registry_entry *entry, datums arguments) {
  if (!log->enabled) return (log_build){0};
  strbuf text = {0};
  strbuf_printf(&text, "b:%s(", entry->name);
  lua_text_list((lua_text){&text, write_built, log}, SPAN_PART(arguments, 1, arguments.count - 1));
  strbuf_putc(&text, ')');
  return (log_build){strbuf_finish(&text, log->ctx->scratch), log->answers.length,
                     log->bodies.count};
}

// An entry that succeeds has run each of its functions once, in the order of its arguments.
void step_log_end_build(step_log *log, log_build build, const ir_values *made) {
  if (!log->enabled) return;
  if (made) {
    start_built_line(log);
    strbuf_printf(&log->answers, "v[%zu] = ", fill_slot(log, *made));
    size_t body = build.bodies;
    for (const char *c = build.text; *c; c++) {
      if (*c == HOLE[0])
        strbuf_printf(&log->answers, "v[%zu]", log->bodies.at[body++]);
      else
        strbuf_putc(&log->answers, *c);
    }
  } else {
    strbuf_truncate(&log->answers, build.length);
  }
  log->bodies.count = build.bodies;
}
