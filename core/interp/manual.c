// manual.c: `kiln help`, the reference page and the LuaLS annotations, all from the entries.
// Groups come in a fixed order, with unknown ones after them by name; entries come by name.
#include "core/interp/manual.h"

#include "core/interp/arguments.h"
#include "core/interp/builtins.h"
#include "core/interp/target_fields.h"
#include "core/support/suggest.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

enum { TEXT_WIDTH = 96, INDEX_COLUMN = 28 };

typedef VEC(const registry_entry *) entry_list;

typedef struct {
  arena memory;
  entry_list entries;
  strbuf *out;
} manual;

static const char *group_of(const registry_entry *e) { return e->group ? e->group : "Other"; }

static size_t group_rank(const char *group) {
  static const char *const first[] = {
      "Handles", "Tiling",   "Fusion",  "Reductions", "Structure", "Data movement", "Loops",
      "Vectors", "Clean-up", "Buffers", "Rewrites",   "Control",   "Navigation"};
  size_t rank = 0;
  while (rank < COUNT_OF(first) && !str_equal(first[rank], group)) rank++;
  return rank;
}

static int compare_entries(const void *left, const void *right) {
  const registry_entry *a = *(const registry_entry *const *)left;
  const registry_entry *b = *(const registry_entry *const *)right;
  int order = (int)group_rank(group_of(a)) - (int)group_rank(group_of(b));
  if (!order) order = strcmp(group_of(a), group_of(b));
  if (!order) order = strcmp(a->name, b->name);
  return order ? order : (int)a->kind - (int)b->kind;
}

static manual manual_create(const registry_table *tables, strbuf *out) {
  manual m = {.out = out};
  for (registry_table e = builtin_entries; *e; e++) VEC_PUSH(&m.memory, m.entries, *e);
  for (; *tables; tables++)
    for (registry_table e = *tables; *e; e++) VEC_PUSH(&m.memory, m.entries, *e);
  if (m.entries.count) qsort(m.entries.at, m.entries.count, sizeof *m.entries.at, compare_entries);
  return m;
}

static bool starts_group(const manual *m, size_t i) {
  return i == 0 || !str_equal(group_of(m->entries.at[i - 1]), group_of(m->entries.at[i]));
}

static const char *usage_of(manual *m, const registry_entry *e) {
  strbuf usage = {0};
  entry_write_usage(e, &usage);
  return strbuf_finish(&usage, &m->memory);
}

// `h:tile`, `v:type` or `kiln.try`.
static const char *title_of(manual *m, const registry_entry *e) {
  const char *usage = usage_of(m, e);
  return arena_string(&m->memory, usage, strcspn(usage, "("));
}

static const char *first_sentence(manual *m, const char *doc) {
  const char *end = doc;
  for (bool code = false; *end && (code || end[0] != '.' || !strchr(" \n", end[1])); end++)
    code ^= *end == '`';
  return arena_string(&m->memory, doc, (size_t)(end - doc) + (*end != '\0'));
}

static const char *param_summary(manual *m, const param_def *p) {
  const char *how = p->option     ? "option: "
                    : p->variadic ? "any number, each "
                    : p->optional ? "optional: "
                                  : "";
  return arena_format(&m->memory, "%s%s", how, param_type_describe(p->type).phrase);
}

// An entry may give a phrase or a sentence.
static const char *returns_of(manual *m, const registry_entry *e) {
  const char *text = e->returns;
  return arena_format(&m->memory, "Returns %c%s%s", tolower((unsigned char)*text), text + 1,
                      text[strlen(text) - 1] == '.' ? "" : ".");
}

static const char *doc_of(const param_def *p) { return p->doc ? p->doc : ""; }

// Goes on from `column`, and starts each further line with `indent`. Line breaks are kept.
static void write_wrapped(strbuf *out, const char *text, const char *indent, size_t column) {
  for (bool fresh = true; *text;) {
    size_t spaces = strspn(text, " "), length = spaces + strcspn(text + spaces, " \n");
    if (*text == '\n' || (!fresh && column + length > TEXT_WIDTH)) {
      text += *text == '\n' ? 1 : spaces;
      strbuf_printf(out, "\n%s", *text == '\n' && *indent == ' ' ? "" : indent);
      column = strlen(indent);
      fresh = true;
    } else {
      strbuf_append(out, text, length);
      text += length;
      column += length;
      fresh = false;
    }
  }
  strbuf_putc(out, '\n');
}

static void write_paragraph(strbuf *out, const char *indent, const char *text) {
  strbuf_puts(out, indent);
  write_wrapped(out, text, indent, strlen(indent));
}

// Code keeps its lines.
static void write_code(strbuf *out, const char *indent, const char *text) {
  while (*text) {
    size_t length = strcspn(text, "\n");
    strbuf_printf(out, "%s%.*s\n", indent, (int)length, text);
    text += length + (text[length] == '\n');
  }
}

static void write_row(manual *m, const char *name, const char *text) {
  const char *indent = arena_format(&m->memory, "%*s", INDEX_COLUMN, "");
  strbuf_printf(m->out, "  %-*s ", INDEX_COLUMN - 3, name);
  write_wrapped(m->out, text, indent, (size_t)max_i64(INDEX_COLUMN, (int64_t)strlen(name) + 3));
}

// Only `group`, if it is given.
static void write_index(manual *m, const char *group) {
  for (size_t i = 0; i < m->entries.count; i++) {
    const registry_entry *e = m->entries.at[i];
    if (group && !str_equal(group, group_of(e))) continue;
    if (starts_group(m, i)) strbuf_printf(m->out, "%s%s\n", i && !group ? "\n" : "", group_of(e));
    write_row(m, title_of(m, e), first_sentence(m, e->doc));
  }
}

void manual_index(const registry_table *tables, strbuf *out) {
  manual m = manual_create(tables, out);
  write_index(&m, NULL);
  strbuf_puts(out,
              "\n`h` is a handle to ops, `v` one to values, and `b` the builder of a rewrite.\n"
              "`kiln help NAME` explains a call, and `kiln help target` what a script knows of the "
              "machine.\n");
  arena_destroy(&m.memory);
}

static void write_topic(manual *m, const registry_entry *e) {
  strbuf_printf(m->out, "%s\n\n", usage_of(m, e));
  write_paragraph(m->out, "  ", e->doc);
  for (size_t i = 0; i < entry_param_count(e); i++) {
    const param_def *p = &e->params[i];
    strbuf_printf(m->out, "%s  %s (%s)\n", i ? "" : "\n", p->name, param_summary(m, p));
    if (p->doc) write_paragraph(m->out, "      ", p->doc);
  }
  if (e->returns) {
    strbuf_putc(m->out, '\n');
    write_paragraph(m->out, "  ", returns_of(m, e));
  }
  if (e->example) {
    strbuf_puts(m->out, "\n  Example:\n");
    write_code(m->out, "      ", e->example);
  }
}

static target_fields all_target_fields(manual *m) {
  return target_describe(&m->memory, &(target_info){0});
}

static void write_target_topic(manual *m) {
  target_fields fields = all_target_fields(m);
  strbuf_puts(m->out, "target: the machine that the script compiles for\n");
  for (size_t i = 0; i < fields.count; i++) write_row(m, fields.at[i].name, fields.at[i].doc);
}

static bool is_called(manual *m, const registry_entry *e, const char *name) {
  const char *colon = strchr(name, ':');
  return str_equal(name, e->name) || str_equal(name, title_of(m, e)) ||
         (colon && e->kind != ENTRY_FUNCTION && str_equal(colon + 1, e->name));
}

static kiln_status write_named(manual *m, const char *name, diag_engine *diag) {
  size_t start = m->out->length;
  suggestion nearest = {.wanted = name};
  const char *group = NULL;
  if (str_equal(name, "target")) write_target_topic(m);
  for (size_t i = 0; i < m->entries.count; i++) {
    const registry_entry *e = m->entries.at[i];
    suggestion_offer(&nearest, e->name);
    suggestion_offer(&nearest, title_of(m, e));
    if (strcasecmp(name, group_of(e)) == 0) group = group_of(e);
    if (!is_called(m, e, name)) continue;
    if (m->out->length > start) strbuf_putc(m->out, '\n');
    write_topic(m, e);
  }
  if (group && m->out->length > start) strbuf_putc(m->out, '\n');
  if (group) write_index(m, group);
  if (m->out->length > start) return KILN_OK;
  if (!nearest.best)
    return diag_invalid(diag, NULL, "there is no help on `%s`; `kiln help` lists the topics", name);
  return diag_invalid(diag, NULL, "there is no help on `%s`; did you mean `%s`?", name,
                      nearest.best);
}

kiln_status manual_topic(const registry_table *tables, const char *name, diag_engine *diag,
                         strbuf *out) {
  manual m = manual_create(tables, out);
  kiln_status status = write_named(&m, name, diag);
  arena_destroy(&m.memory);
  return status;
}

static void write_section(manual *m, const registry_entry *e) {
  strbuf_printf(m->out, "\n### `%s`\n\n%s\n", usage_of(m, e), e->doc);
  for (size_t i = 0; i < entry_param_count(e); i++) {
    const param_def *p = &e->params[i];
    strbuf_printf(m->out, "%s- `%s` (%s)%s%s\n", i ? "" : "\n", p->name, param_summary(m, p),
                  p->doc ? ": " : "", doc_of(p));
  }
  if (e->returns) strbuf_printf(m->out, "\n%s\n", returns_of(m, e));
  if (!e->example) return;
  strbuf_puts(m->out, "\n```lua\n");
  write_code(m->out, "", e->example);
  strbuf_puts(m->out, "```\n");
}

void manual_reference(const registry_table *tables, strbuf *out) {
  manual m = manual_create(tables, out);
  strbuf_puts(
      out, "# Script reference\n\n"
           "Every call that a script can make, generated from kiln's registry. `h` is a handle to "
           "ops, `v` one to\n"
           "values, `b` the builder of a rewrite, and `?` marks an argument that may be left out.\n"
           "[Scripts](scripts.md) explains handles, tracking and the sandbox.\n");
  for (size_t i = 0; i < m.entries.count; i++) {
    if (starts_group(&m, i)) strbuf_printf(out, "\n## %s\n", group_of(m.entries.at[i]));
    write_section(&m, m.entries.at[i]);
  }
  strbuf_puts(out, "\n## Target\n\n| Field of `target` | Meaning |\n|---|---|\n");
  target_fields fields = all_target_fields(&m);
  for (size_t i = 0; i < fields.count; i++)
    strbuf_printf(out, "| `%s` | %s |\n", fields.at[i].name, fields.at[i].doc);
  arena_destroy(&m.memory);
}

static const char annotation_classes[] =
    "---@meta kiln\n"
    "-- Generated from kiln's registry.\n"
    "-- luacheck: ignore\n\n"
    "---A loop's name: `d0`, `d1`, ..., or on a contraction `b`, `m`, `n` or `k`.\n"
    "---@alias kiln.Loop string\n\n"
    "---A size for each loop: a list in loop order, or a table by loop name.\n"
    "---@alias kiln.Sizes integer[]|table<string, integer>\n\n"
    "---An op name, a matcher or a predicate.\n"
    "---@alias kiln.Pattern string|kiln.Matcher|fun(op: kiln.Handle): any\n\n"
    "---An ordered set of ops, which follows them through every rewrite.\n"
    "---@class kiln.Handle\n"
    "---@field [integer] kiln.Handle\n"
    "---@operator len: integer\n"
    "---@operator add(kiln.Handle): kiln.Handle\n"
    "---@operator sub(kiln.Handle): kiln.Handle\n"
    "local Handle = {}\n\n"
    "---A list of values.\n"
    "---@class kiln.Values\n"
    "---@field [integer] kiln.Values\n"
    "---@operator len: integer\n"
    "---@operator add(kiln.Values): kiln.Values\n"
    "---@operator sub(kiln.Values): kiln.Values\n"
    "local Values = {}\n\n"
    "---Makes the ops of a rewrite.\n"
    "---@class kiln.Builder\n"
    "local Builder = {}\n\n"
    "---A condition on an op.\n"
    "---@class kiln.Matcher\n"
    "---@operator band(kiln.Pattern): kiln.Matcher\n"
    "---@operator bor(kiln.Pattern): kiln.Matcher\n"
    "---@operator bnot: kiln.Matcher\n\n"
    "---Why `kiln.try` undid an attempt.\n"
    "---@class kiln.Refusal\n"
    "---@field message string # The reason.\n"
    "---@field transform string # The call that was refused.\n"
    "---@field file string # The script or module that made the call.\n"
    "---@field line integer # Its line.\n\n"
    "---What `dispatch` is told about its dispatch.\n"
    "---@class kiln.Info\n"
    "---@field name string\n\n"
    "---@class kiln\n"
    "local kiln = {}\n\n"
    "---The machine that a script compiles for.\n"
    "---@class kiln.Target\n";

// `match.by_name` has `kiln.MatchByNameOptions`.
static const char *options_class(manual *m, const registry_entry *e) {
  strbuf name = {0};
  strbuf_puts(&name, e->kind == ENTRY_VALUE_QUERY ? "kiln.Values" : "kiln.");
  for (const char *c = e->name; *c; c++) {
    bool starts_word = c == e->name || strchr("._", c[-1]);
    if (!strchr("._", *c)) strbuf_putc(&name, starts_word ? (char)toupper((unsigned char)*c) : *c);
  }
  strbuf_puts(&name, "Options");
  return strbuf_finish(&name, &m->memory);
}

static void annotate(manual *m, const char *tag, const char *name, const param_def *p) {
  strbuf_printf(m->out, "---@%s %s%s %s%s%s\n", tag, name, p->optional || p->option ? "?" : "",
                param_type_describe(p->type).lua_type, p->doc ? " # " : "", doc_of(p));
}

static void annotate_entry(manual *m, const registry_entry *e) {
  bool options = entry_has_options(e), variadic = false;
  if (options) strbuf_printf(m->out, "\n---@class %s\n", options_class(m, e));
  for (size_t i = 0; i < entry_param_count(e); i++)
    if (e->params[i].option) annotate(m, "field", e->params[i].name, &e->params[i]);

  strbuf_putc(m->out, '\n');
  write_paragraph(m->out, "---", e->doc);
  if (e->returns) write_paragraph(m->out, "---", returns_of(m, e));
  const char *names = "";
  for (size_t i = 0; i < entry_param_count(e); i++) {
    const param_def *p = &e->params[i];
    if (p->option) continue;
    variadic |= p->variadic;
    const char *name = p->variadic ? "..." : p->name;
    annotate(m, "param", name, p);
    names = arena_format(&m->memory, "%s%s%s", names, *names ? ", " : "", name);
  }
  if (options && !variadic) {
    strbuf_printf(m->out, "---@param options? %s\n", options_class(m, e));
    names = arena_format(&m->memory, "%s%soptions", names, *names ? ", " : "");
  }
  if (e->returns)
    strbuf_printf(m->out, "---@return %s\n", e->return_types ? e->return_types : "kiln.Handle");
  const char *owner = e->kind == ENTRY_FUNCTION      ? "kiln."
                      : e->kind == ENTRY_VALUE_QUERY ? "Values:"
                      : e->kind == ENTRY_BUILDER     ? "Builder:"
                                                     : "Handle:";
  strbuf_printf(m->out, "function %s%s(%s) end\n", owner, e->name, names);
}

void manual_annotations(const registry_table *tables, strbuf *out) {
  manual m = manual_create(tables, out);
  strbuf_puts(out, annotation_classes);
  target_fields fields = all_target_fields(&m);
  for (size_t i = 0; i < fields.count; i++) {
    datum_kind kind = fields.at[i].value.kind;
    strbuf_printf(out, "---@field %s %s # %s\n", fields.at[i].name,
                  kind == DATUM_INT     ? "integer"
                  : kind == DATUM_BOOL  ? "boolean"
                  : kind == DATUM_TABLE ? "string[]"
                                        : "string",
                  fields.at[i].doc);
  }
  byte_map modules = {0};
  for (size_t i = 0; i < m.entries.count; i++) {
    const registry_entry *e = m.entries.at[i];
    size_t length = strcspn(e->name, ".");
    if (e->name[length] && !byte_map_get(&modules, e->name, length)) {
      *byte_map_slot(&m.memory, &modules, e->name, length) = &m;
      strbuf_printf(out, "\nkiln.%.*s = {}\n", (int)length, e->name);
    }
    annotate_entry(&m, e);
  }
  strbuf_puts(out, "\nreturn kiln\n");
  arena_destroy(&m.memory);
}
