// survey.c: finds what a function uses that no front end supports, before anything is lowered, so
// that one run lists all of it. A message that repeats is shown at its first few places.
#include "core/import/source/translator.h"
#include "core/ir/verify.h"

enum { MAX_PLACES = 10 };

typedef struct {
  const location *places[MAX_PLACES];
  size_t count;
} sightings;

typedef struct {
  translator *t;
  ir_context *ctx;
  byte_map seen; // From a message to its `sightings`.
} survey;

PRINTF_LIKE(3, 4) static void refuse(survey *s, const ir_op *op, const char *format, ...) {
  arena *memory = &s->t->im->memory;
  ptr_map_put(memory, &s->t->refused, op, op);
  s->t->failed = true;
  va_list arguments;
  va_start(arguments, format);
  const char *message = arena_vformat(s->ctx->scratch, format, arguments);
  va_end(arguments);

  void **slot = byte_map_slot(memory, &s->seen, message, strlen(message));
  if (!*slot) *slot = ARENA_NEW(memory, sightings);
  sightings *seen = *slot;
  for (size_t i = 0; i < seen->count; i++)
    if (seen->places[i] == op->loc) return; // Its function was inlined twice.
  if (seen->count == MAX_PLACES) return;
  seen->places[seen->count++] = op->loc;
  diag_report(s->ctx->diag, DIAG_ERROR, op->loc, "%s%s", message,
              seen->count == MAX_PLACES ? " (any further places are not shown)" : "");
}

static void survey_types(survey *s, const ir_op *op, ir_values values) {
  for (size_t i = 0; i < values.count; i++) {
    const ir_type *type = values.at[i]->type;
    if (!source_type_is_supported(type))
      refuse(s, op, UNSUPPORTED_TYPE_MESSAGE,
             text_of_type(s->ctx, ir_is_tensor(type) ? type->element : type));
  }
}

static void survey_count(survey *s, const ir_op *op, const char *what, size_t count,
                         count_range range) {
  if (count >= range.least && count <= range.most) return;
  size_t bound = count < range.least ? range.least : range.most;
  const char *limit = range.least == range.most ? ""
                      : count < range.least     ? "at least "
                                                : "at most ";
  refuse(s, op, "'%s' takes %s%zu %s%s, not %zu", op->def->name, limit, bound, what,
         bound == 1 ? "" : "s", count);
}

static void survey_values(survey *s, const ir_op *op, const char *what, ir_values values,
                          count_range range) {
  ir_types leaves = source_flatten_all(s->ctx, values);
  survey_count(s, op, what, leaves.count, range);
  const front_end *f = front_end_of(op->def->name);
  for (size_t i = 0; i < leaves.count; i++) {
    const ir_type *type = leaves.at[i];
    bool fits =
        type ? !type->element || ir_is_tensor(type) || (f->takes_scalars && ir_is_scalar(type))
             : i >= range.least && f->takes_none;
    if (!fits) refuse(s, op, "'%s' needs a tensor as %s %zu", op->def->name, what, i);
  }
}

static void survey_source_op(survey *s, const ir_op *op) {
  const source_op *row = op->def->row;
  if (!row) {
    refuse(s, op, "'%s' is not supported; 'kiln help imports' lists the ops that are",
           op->def->name);
    return;
  }
  for (size_t i = 0; i < op->attrs->entries.count; i++) {
    const char *name = op->attrs->entries.at[i].name;
    if (!strchr(name, '.') && source_find_word(row->attrs, name, strlen(name)) < 0)
      refuse(s, op, "the attribute '%s' of '%s' is not supported", name, op->def->name);
  }
  survey_values(s, op, "operand", op->operands, row->operands);
  survey_values(s, op, "result", op->results,
                row->results.most ? row->results : (count_range){1, 1});
  survey_count(s, op, "region", op->regions.count, row->regions);
  for (size_t i = 0; i < op->regions.count; i++)
    if (!ir_has_trait(op->regions.at[i]->last, IR_TRAIT_TERMINATOR))
      refuse(s, op, "region %zu of '%s' must end by returning its results", i, op->def->name);
}

void source_survey(translator *t) {
  survey s = {t, t->im->ctx};
  for (const ir_op *op = t->im->func; op; op = ir_walk_next(op, t->im->func)) {
    arena_mark mark = arena_save(s.ctx->scratch);
    if (ir_has_trait(op, IR_TRAIT_SOURCE) && !ir_has_trait(op, IR_TRAIT_TERMINATOR))
      survey_source_op(&s, op);
    else if (ir_has_trait(op, IR_TRAIT_SOURCE) && !ir_has_trait(ir_parent(op), IR_TRAIT_SOURCE))
      refuse(&s, op, "'%s' cannot end a region of '%s'", op->def->name, ir_parent(op)->def->name);
    survey_types(&s, op, op->results);
    for (size_t i = 0; i < op->regions.count; i++) survey_types(&s, op, op->regions.at[i]->args);
    arena_restore(s.ctx->scratch, mark);
  }
}

static bool are_plain(ir_values values) {
  for (size_t i = 0; i < values.count; i++)
    if (!ir_holds_numbers(values.at[i]->type) || values.at[i]->type->sign) return false;
  return true;
}

bool source_is_needed(const ir_op *func) {
  for (const ir_op *op = func; op; op = ir_walk_next(op, func)) {
    if (ir_has_trait(op, IR_TRAIT_SOURCE) || !are_plain(op->results)) return true;
    for (size_t i = 0; i < op->regions.count; i++)
      if (!are_plain(op->regions.at[i]->args)) return true;
  }
  return false;
}
