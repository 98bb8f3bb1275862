// dispatches.c: `kiln dispatches`, which compiles the program and lists what became of each part.
#include "driver/cli/commands/table.h"

#include "core/ops/func.h"
#include "driver/cli/bundles.h"
#include "driver/cli/reports/report.h"
#include "driver/outputs.h"

enum { MAX_LISTED_OPS = 8 };

// A line of the listing. Any text may be NULL.
typedef struct {
  const char *name, *place, *equals, *strategy, *fallback, *fallback_place;
  const char *code; // A hash of its object file.
  bool constant;
  ir_ops ops;
} entry;

static const char *place_of(arena *memory, const location *where) {
  if (!where || !where->file) return NULL;
  return arena_format(memory, "%s:%u:%u", where->file->name, where->line, where->column);
}

static bool has_tensor(ir_values values) {
  for (size_t i = 0; i < values.count; i++)
    if (ir_is_shaped(values.at[i]->type)) return true;
  return false;
}

static bool works_on_elements(const ir_op *op) {
  if (ir_has_trait(op, IR_TRAIT_TERMINATOR | IR_TRAIT_CONSTANT) || ir_is(op, IR_TENSOR_EMPTY) ||
      ir_is(op, IR_TENSOR_DIM))
    return false;
  return has_tensor(op->operands) || has_tensor(op->results);
}

static entry describe(arena *memory, const dispatch *d) {
  const ir_op *func = d->source.func;
  const dispatch_outcome *o = d->leader->outcome;
  entry e = {.name = func_name(func),
             .place = place_of(memory, func->loc),
             .equals = d->leader == d ? NULL : func_name(d->leader->source.func),
             .strategy = o->report.strategy,
             .fallback = o->report.fallback,
             .constant = ir_op_attr(func, FUNC_CONSTANT) != NULL};
  digest code = digest_of(o->code.object, o->code.object_size);
  e.code = digest_hex(memory, code);
  if (o->scalar_op) e.fallback_place = place_of(memory, d->source.ops.at[o->scalar_op - 1]->loc);
  IR_FOR_OPS (op, ir_body(func))
    if (works_on_elements(op)) VEC_PUSH(memory, e.ops, op);
  return e;
}

static json_t *entry_json(const dispatch *d, const entry *e) {
  json_t *ops = json_array();
  for (size_t i = 0; i < e->ops.count; i++)
    json_array_append_new(ops, json_string(e->ops.at[i]->def->name));
  // clang-format off
  return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:s, s:b, s:o, s:o}",
      "name", json_of_text(e->name),
      "function", json_of_text(func_name(d->owner)),
      "location", json_of_text(e->place),
      "ops", ops,
      "strategy", json_of_text(e->strategy),
      "same_as", json_of_text(e->equals),
      "code", e->code,
      "constant", e->constant,
      "fallback", json_of_text(e->fallback),
      "fallback_location", json_of_text(e->fallback_place));
  // clang-format on
}

static void print_entry(const entry *e, strbuf *out) {
  strbuf_printf(out, "%s%s%s\n  ops:", e->name, e->place ? " at " : "", e->place ? e->place : "");
  for (size_t i = 0; i < e->ops.count && i < MAX_LISTED_OPS; i++)
    strbuf_printf(out, "%s %s", i ? "," : "", e->ops.at[i]->def->name);
  if (e->ops.count > MAX_LISTED_OPS)
    strbuf_printf(out, " and %zu more", e->ops.count - MAX_LISTED_OPS);
  strbuf_puts(out, e->ops.count ? "\n" : " only on scalars\n");
  if (e->strategy) strbuf_printf(out, "  strategy: %s\n", e->strategy);
  if (e->equals) strbuf_printf(out, "  same as: %s\n", e->equals);
  if (e->constant) strbuf_puts(out, "  runs once, on constants\n");
  if (e->fallback)
    strbuf_printf(out, "  scalar loops%s%s: %s\n", e->fallback_place ? " at " : "",
                  e->fallback_place ? e->fallback_place : "", e->fallback);
}

// Those that fail are dumped too.
static kiln_status compile_and_dump(session *s, call *c) {
  bool runs = s->flags.inputs.count || s->flags.has_seed;
  TRY(runs ? call_open(s, c) : session_open(s));
  if (s->flags.dump) TRY(output_make_folder(&s->diag, s->flags.dump));
  pipeline *p = s->program;
  if (!runs && s->flags.function) TRY(pipeline_choose(p, s->flags.function));
  TRY(pipeline_advance(p, PHASE_DISPATCHES));
  kiln_status status = pipeline_compile(p);
  if (s->flags.dump) TRY(bundles_dump(s, runs && status == KILN_OK ? c : NULL));
  return status;
}

kiln_status command_dispatches(session *s) {
  call c = {0};
  kiln_status status = compile_and_dump(s, &c);
  call_destroy(&c);
  TRY(status);

  const pipeline *p = s->program;
  dispatch_list all = p->batch.dispatches;
  json_t *list = s->flags.json ? json_array() : NULL;
  for (size_t i = 0; i < all.count; i++) {
    entry e = describe(&s->files.memory, all.at[i]);
    if (s->flags.json)
      json_array_append_new(list, entry_json(all.at[i], &e));
    else
      print_entry(&e, &s->text);
  }
  if (s->flags.json)
    report_append_json(list, &s->text);
  else
    strbuf_printf(&s->text, "%zu dispatch%s, %zu distinct\n", all.count, all.count == 1 ? "" : "es",
                  p->batch.kernels.count);
  return session_write(s);
}
