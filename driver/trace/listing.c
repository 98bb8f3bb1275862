// listing.c: see listing.h. A line belongs to the innermost op that printed its start, and is the
// same line as before if it has that op, its place among the op's lines, and its text.
#include "driver/trace/listing.h"

#include "driver/data/json.h"

typedef struct {
  size_t number;
  size_t printing, unmatched; // The last that listed it, and its next line there.
  size_t first;               // Its first line in the printing that is under way.
} listed_op;

typedef struct listed_line {
  size_t start, indent, length; // The last two split the line.
  listed_op *op;
  size_t next; // The op's next line, or NO_LINE.
} line;

static const size_t NO_LINE = SIZE_MAX;

typedef struct {
  listing *listing;
  listing_text now;
  size_t scanned;
} printing;

static listed_op *record_of(listing *l, const ir_op *op) {
  listed_op *record = ptr_map_get(&l->ops, op);
  if (record) return record;
  ptr_map_put(&l->memory, &l->ops, op, record = ARENA_NEW(&l->memory, listed_op));
  *record = (listed_op){l->op_names.count, .unmatched = NO_LINE};
  VEC_PUSH(&l->memory, l->op_names, op->def->name);
  return record;
}

size_t listing_op_number(listing *l, const ir_op *op) { return record_of(l, op)->number; }

static const char *lasting_name(void *user, const ir_value *value, const char *stem) {
  listing *l = ((printing *)user)->listing;
  const char *name = ptr_map_get(&l->names, value);
  if (name) return name;
  void **slot = byte_map_slot(&l->memory, &l->stems, stem, strlen(stem) + 1);
  if (!*slot) *slot = ARENA_NEW(&l->memory, size_t);
  size_t number = (*(size_t *)*slot)++;
  name = !*stem   ? arena_format(&l->memory, "%zu", number)
         : number ? arena_format(&l->memory, "%s_%zu", stem, number)
                  : arena_format(&l->memory, "%s", stem);
  ptr_map_put(&l->memory, &l->names, value, name);
  return name;
}

static void find_new_lines(printing *p) {
  const strbuf *text = &p->now.text;
  while (p->scanned < text->length) {
    const char *at = text->data + p->scanned;
    if (!p->scanned || at[-1] == '\n')
      VEC_PUSH(&p->now.memory, p->now.lines, (line){p->scanned, strspn(at, " ")});
    p->scanned += *at == '\n' ? 1 : (size_t)(strchrnul(at, '\n') - at);
  }
}

// Inner ops end first, so the lines that have no op yet are this one's.
static void claim_lines(void *user, const ir_op *op, size_t start) {
  printing *p = user;
  listed_op *record = record_of(p->listing, op);
  find_new_lines(p);
  record->first = NO_LINE;
  for (size_t i = p->now.lines.count; i-- > 0;) {
    line *ln = &p->now.lines.at[i];
    if (ln->start + ln->indent < start) break;
    if (ln->op) continue;
    ln->op = record;
    ln->next = record->first;
    record->first = i;
  }
}

static const char *words_of(const listing_text *t, const line *ln) {
  return t->text.data + ln->start + ln->indent;
}

// The line that this one was in the last listing, or NULL. Call for each line, in order.
static const line *take_old_line(listing *l, const listing_text *now, const line *ln) {
  listed_op *op = ln->op;
  const line *old = NULL;
  if (op->printing == l->printings && op->unmatched != NO_LINE) {
    old = &l->last.lines.at[op->unmatched];
    op->unmatched = old->next;
  }
  if (ln->next == NO_LINE) *op = (listed_op){op->number, l->printings + 1, op->first};
  bool is_same = old && old->length == ln->length &&
                 memcmp(words_of(&l->last, old), words_of(now, ln), ln->length) == 0;
  return is_same ? old : NULL;
}

typedef struct {
  json_int_t first, count, shift;
} line_run;

static void end_run(json_t *changes, line_run *run) {
  if (run->count)
    json_array_append_new(changes, json_pack("[III]", run->first, run->count, run->shift));
  run->count = 0;
}

static void keep_line(json_t *changes, line_run *run, json_int_t position, json_int_t shift) {
  if (position != run->first + run->count || shift != run->shift) end_run(changes, run);
  if (!run->count) *run = (line_run){position, 0, shift};
  run->count++;
}

static json_t *compare_lines(listing *l, listing_text *now) {
  json_t *changes = json_array();
  line_run run = {0};
  for (line *ln = now->lines.at; ln < now->lines.at + now->lines.count; ln++) {
    ln->length = strcspn(words_of(now, ln), "\n");
    const line *old = take_old_line(l, now, ln);
    if (old) {
      keep_line(changes, &run, old - l->last.lines.at,
                (json_int_t)ln->indent - (json_int_t)old->indent);
      continue;
    }
    end_run(changes, &run);
    json_t *text = json_of_bytes(now->text.data + ln->start, ln->indent + ln->length);
    json_array_append_new(changes, json_pack("[Io]", (json_int_t)ln->op->number, text));
  }
  if (!json_array_size(changes) && (size_t)run.count == l->last.lines.count) {
    json_decref(changes);
    return NULL;
  }
  end_run(changes, &run);
  return changes;
}

static void destroy_text(listing_text *t) {
  strbuf_destroy(&t->text);
  arena_destroy(&t->memory);
}

json_t *listing_next(listing *l) {
  printing p = {l};
  text_options options = l->options;
  options.hooks = &(text_hooks){lasting_name, claim_lines, &p};
  text_print(l->ctx, l->func, &options, &p.now.text);
  json_t *changes = compare_lines(l, &p.now);
  destroy_text(&l->last);
  l->last = p.now;
  l->printings++;
  return changes;
}

void listing_destroy(listing *l) {
  arena_destroy(&l->memory);
  destroy_text(&l->last);
}
