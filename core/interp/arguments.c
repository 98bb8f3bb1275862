// arguments.c: the checks that every entry's arguments pass, so that no entry repeats them.
// Each failure is a script's bug, and names the parameter.
#include "core/interp/arguments.h"

#include "core/support/suggest.h"

#include <ctype.h>

static const param_type_names type_names[] = {
    [PARAM_BOOL] = {"true or false", "boolean"},
    [PARAM_INT] = {"an integer", "integer"},
    [PARAM_POSITIVE] = {"an integer above zero", "integer"},
    [PARAM_NUMBER] = {"a number or a boolean", "number|boolean"},
    [PARAM_STRING] = {"a string", "string"},
    [PARAM_INTS] = {"a list of integers", "integer[]"},
    [PARAM_STRINGS] = {"a list of strings", "string[]"},
    [PARAM_LOOP] = {"a loop's name, such as \"d0\" or \"k\"", "kiln.Loop"},
    [PARAM_LOOPS] = {"a list of loop names", "kiln.Loop[]"},
    [PARAM_LOOP_SIZES] = {"sizes from zero up, as a list in loop order or a table by loop name",
                          "kiln.Sizes"},
    [PARAM_HANDLE] = {"a handle", "kiln.Handle"},
    [PARAM_MATCHER] = {"an op name, a matcher or a predicate", "kiln.Pattern"},
    [PARAM_CALLBACK] = {"a function", "function"},
    [PARAM_TABLE] = {"a table", "table"},
    [PARAM_ANY] = {"any value", "any"},
};

param_type_names param_type_describe(param_type type) { return type_names[type]; }

size_t entry_param_count(const registry_entry *entry) {
  size_t count = 0;
  while (count < ENTRY_MAX_PARAMS && entry->params[count].name) count++;
  return count;
}

bool entry_has_options(const registry_entry *entry) {
  for (size_t i = 0; i < ENTRY_MAX_PARAMS; i++)
    if (entry->params[i].option) return true;
  return false;
}

void entry_write_usage(const registry_entry *entry, strbuf *out) {
  const char *owner = entry->kind == ENTRY_FUNCTION      ? "kiln."
                      : entry->kind == ENTRY_VALUE_QUERY ? "v:"
                      : entry->kind == ENTRY_BUILDER     ? "b:"
                                                         : "h:";
  strbuf_printf(out, "%s%s(", owner, entry->name);
  size_t positional = 0, options = 0;
  for (size_t i = 0; i < entry_param_count(entry); i++) {
    const param_def *p = &entry->params[i];
    const char *mark = p->variadic ? "..." : p->optional ? "?" : "";
    if (!p->option) strbuf_printf(out, "%s%s%s", positional++ ? ", " : "", p->name, mark);
  }
  for (size_t i = 0; i < entry_param_count(entry); i++) {
    if (!entry->params[i].option) continue;
    const char *before = options++ ? ", " : positional ? ", { " : "{ ";
    strbuf_printf(out, "%s%s =", before, entry->params[i].name);
  }
  strbuf_puts(out, options ? " })" : ")");
}

typedef struct {
  ir_context *ctx;
  const registry_entry *entry;
  const datum **bound;
} binder;

static const char *describe(binder *b, datum d) {
  arena *scratch = b->ctx->scratch;
  switch (d.kind) {
  case DATUM_NIL: return "nil";
  case DATUM_BOOL: return d.boolean ? "true" : "false";
  case DATUM_INT: return arena_format(scratch, "%" PRId64, d.integer);
  case DATUM_FLOAT: return arena_format(scratch, "%.14g", d.number);
  case DATUM_STRING: return arena_format(scratch, "the string \"%.60s\"", d.string);
  case DATUM_TABLE: return d.fields.count ? "a table with named fields" : "a list";
  case DATUM_OPS: return "a handle";
  case DATUM_VALUES: return "a value handle";
  case DATUM_MATCHER: return "a matcher";
  case DATUM_BUILDER: return "a builder";
  default: return "a function";
  }
}

// Adds how the entry is called to the error that was just reported.
static kiln_status with_usage(binder *b, kiln_status status) {
  strbuf usage = {0};
  entry_write_usage(b->entry, &usage);
  diag_note(b->ctx->diag, NULL, "usage: %s; see `kiln help %s`", strbuf_text(&usage),
            b->entry->name);
  strbuf_destroy(&usage);
  return status;
}

// `bad` is the argument itself, or if `inside` one of its items.
static kiln_status wrong_type(binder *b, const param_def *p, datum bad, bool inside) {
  return diag_invalid(b->ctx->diag, NULL, "`%s` must be %s, %s %s", p->name,
                      type_names[p->type].phrase, inside ? "but holds" : "not", describe(b, bad));
}

static const param_def *option_named(const registry_entry *entry, const char *name) {
  for (size_t i = 0; i < ENTRY_MAX_PARAMS; i++)
    if (entry->params[i].option && str_equal(entry->params[i].name, name)) return &entry->params[i];
  return NULL;
}

static const char *nearest_option(const registry_entry *entry, const char *name) {
  suggestion nearest = {.wanted = name};
  for (size_t i = 0; i < ENTRY_MAX_PARAMS; i++)
    if (entry->params[i].option) suggestion_offer(&nearest, entry->params[i].name);
  return nearest.best;
}

static const char *did_you_mean(binder *b, const char *name) {
  return name ? arena_format(b->ctx->scratch, "; did you mean `%s`?", name) : "";
}

static bool is_loop_name(const char *name) {
  if (name[0] && !name[1]) return strchr("bmnk", name[0]) != NULL;
  if (name[0] != 'd' || (name[1] == '0' && name[2])) return false;
  return strspn(name + 1, "0123456789") == strlen(name + 1);
}

// Loop names are too short for edit distance: `M` and `dim1` keep their letter or their number.
static const char *nearest_loop(binder *b, const char *name) {
  const char *digits = name + strcspn(name, "0123456789");
  while (digits[0] == '0' && digits[1]) digits++;
  const char *guess = *digits ? arena_format(b->ctx->scratch, "d%s", digits)
                              : arena_format(b->ctx->scratch, "%c", tolower((unsigned char)*name));
  return is_loop_name(guess) ? guess : NULL;
}

static kiln_status check_loop_name(binder *b, const param_def *p, const char *name) {
  if (is_loop_name(name)) return KILN_OK;
  const char *option = nearest_option(b->entry, name);
  if (option)
    return diag_invalid(b->ctx->diag, NULL,
                        "`%s` in `%s` is no loop; the option `%s` goes in a table of its own", name,
                        p->name, option);
  return diag_invalid(b->ctx->diag, NULL,
                      "`%s` in `%s` is no loop: loops are d0, d1, ..., and on a contraction also "
                      "b, m, n and k%s",
                      name, p->name, did_you_mean(b, nearest_loop(b, name)));
}

static kiln_status check_size(binder *b, const param_def *p, datum *size) {
  if (!datum_given(*size)) *size = datum_int(0);
  return datum_make_integer(size) && size->integer >= 0 ? KILN_OK : wrong_type(b, p, *size, true);
}

static kiln_status check_sizes(binder *b, const param_def *p, datum sizes) {
  for (size_t i = 0; i < sizes.items.count; i++) TRY(check_size(b, p, &sizes.items.at[i]));
  for (size_t i = 0; i < sizes.fields.count; i++) {
    TRY(check_loop_name(b, p, sizes.fields.at[i].name));
    TRY(check_size(b, p, &sizes.fields.at[i].value));
  }
  if (!sizes.items.count || !sizes.fields.count) return KILN_OK;
  return diag_invalid(b->ctx->diag, NULL,
                      "`%s` must be a list in loop order or a table by loop name, not both",
                      p->name);
}

static kiln_status check_list(binder *b, const param_def *p, datum list) {
  if (list.fields.count) return wrong_type(b, p, list, false);
  for (size_t i = 0; i < list.items.count; i++) {
    datum *item = &list.items.at[i];
    if (p->type == PARAM_INTS ? !datum_make_integer(item) : item->kind != DATUM_STRING)
      return wrong_type(b, p, *item, true);
    if (p->type == PARAM_LOOPS) TRY(check_loop_name(b, p, item->string));
  }
  return KILN_OK;
}

static bool takes_table(param_type type) {
  return type == PARAM_INTS || type == PARAM_STRINGS || type == PARAM_LOOPS ||
         type == PARAM_LOOP_SIZES || type == PARAM_TABLE || type == PARAM_ANY;
}

static bool has_right_kind(param_type type, datum *d) {
  switch (type) {
  case PARAM_BOOL: return d->kind == DATUM_BOOL;
  case PARAM_INT: return datum_make_integer(d);
  case PARAM_POSITIVE: return datum_make_integer(d) && d->integer > 0;
  case PARAM_NUMBER: return d->kind == DATUM_INT || d->kind == DATUM_FLOAT || d->kind == DATUM_BOOL;
  case PARAM_STRING:
  case PARAM_LOOP: return d->kind == DATUM_STRING;
  case PARAM_HANDLE: return d->kind == DATUM_OPS;
  case PARAM_MATCHER:
    return d->kind == DATUM_MATCHER || d->kind == DATUM_STRING || d->kind == DATUM_CALLBACK;
  case PARAM_CALLBACK: return d->kind == DATUM_CALLBACK;
  case PARAM_ANY: return true;
  default: return d->kind == DATUM_TABLE;
  }
}

static kiln_status check(binder *b, const param_def *p, datum *d) {
  if (!has_right_kind(p->type, d)) return wrong_type(b, p, *d, false);
  switch (p->type) {
  case PARAM_LOOP: return check_loop_name(b, p, d->string);
  case PARAM_LOOP_SIZES: return check_sizes(b, p, *d);
  case PARAM_INTS:
  case PARAM_STRINGS:
  case PARAM_LOOPS: return check_list(b, p, *d);
  default: return KILN_OK;
  }
}

static kiln_status bind(binder *b, const param_def *p, datum *d) {
  b->bound[p - b->entry->params] = d;
  return check(b, p, d);
}

static kiln_status bind_options(binder *b, datum options) {
  if (options.kind != DATUM_TABLE || options.items.count)
    return diag_invalid(b->ctx->diag, NULL, "the options must be a table with named fields, not %s",
                        describe(b, options));
  for (size_t i = 0; i < options.fields.count; i++) {
    datum_field *field = &options.fields.at[i];
    const param_def *p = option_named(b->entry, field->name);
    if (!p)
      return diag_invalid(b->ctx->diag, NULL, "there is no option `%s`%s", field->name,
                          did_you_mean(b, nearest_option(b->entry, field->name)));
    TRY(bind(b, p, &field->value));
  }
  return KILN_OK;
}

// Whether the last argument is the options, given that it stands where `p` belongs, if not NULL.
static bool are_options(const registry_entry *entry, const param_def *p, datum last) {
  if (!p) return true;
  if (last.kind != DATUM_TABLE || last.items.count || !(p->optional || p->variadic)) return false;
  for (size_t i = 0; i < last.fields.count; i++)
    if (option_named(entry, last.fields.at[i].name)) return true;
  return !takes_table(p->type);
}

static kiln_status bind_rest(binder *b, const param_def *p, datums rest) {
  for (size_t i = 0; i < rest.count; i++) TRY(check(b, p, &rest.at[i]));
  datum *table = ARENA_NEW(b->ctx->scratch, datum);
  *table = (datum){.kind = DATUM_TABLE, .items = rest};
  b->bound[p - b->entry->params] = table;
  return KILN_OK;
}

static kiln_status bind_all(binder *b, datums given) {
  const param_def *positional[ENTRY_MAX_PARAMS + 1] = {0};
  size_t count = 0;
  for (size_t i = 0; i < entry_param_count(b->entry); i++)
    if (!b->entry->params[i].option) positional[count++] = &b->entry->params[i];
  bool variadic = count && positional[count - 1]->variadic, options = entry_has_options(b->entry);

  while (!variadic && given.count && !datum_given(given.at[given.count - 1])) given.count--;
  if (!variadic && given.count > count + options)
    return diag_invalid(b->ctx->diag, NULL, "it takes at most %zu argument%s, not %zu",
                        count + options, count + options == 1 ? "" : "s", given.count);
  if (options && given.count) {
    size_t place = variadic && given.count > count ? count - 1 : given.count - 1;
    if (are_options(b->entry, positional[place], given.at[given.count - 1]))
      TRY(bind_options(b, given.at[--given.count]));
  }

  for (size_t i = 0; i < count; i++) {
    const param_def *p = positional[i];
    size_t left = i < given.count ? given.count - i : 0;
    if (p->variadic) return bind_rest(b, p, SPAN_PART(given, i, left));
    if (left && datum_given(given.at[i]))
      TRY(bind(b, p, &given.at[i]));
    else if (!p->optional)
      return diag_invalid(b->ctx->diag, NULL, "`%s` is missing or nil; it must be %s", p->name,
                          type_names[p->type].phrase);
  }
  return KILN_OK;
}

kiln_status arguments_bind(ir_context *ctx, const registry_entry *entry, datums given,
                           const datum *bound[ENTRY_MAX_PARAMS]) {
  binder b = {ctx, entry, bound};
  kiln_status status = bind_all(&b, given);
  return status == KILN_OK ? status : with_usage(&b, status);
}
