// conditions.c: the matchers that look at one op alone: its type, loops, maps and users.
// Each checks its arguments when it is made, so a misspelling is an error and not a failed match.
#include "core/ops/linalg.h"
#include "core/support/suggest.h"
#include "core/text/text.h"
#include "matchers/graph.h"
#include "matchers/matcher.h"

// Of the first result or, for an op on memrefs, of the first init. NULL if it has neither.
static const ir_type *output_type(const ir_op *op) {
  ir_values outputs = linalg_is_structured(op) ? linalg_inits(op) : op->results;
  return outputs.count ? outputs.at[0]->type : NULL;
}

// The call's string arguments, in the context's memory.
static const datums *keep_strings(entry_call *call) {
  datums kept = VEC_COPY(call->ctx->memory, call->args[0].items);
  for (size_t i = 0; i < kept.count; i++)
    kept.at[i].string = ir_intern(call->ctx, kept.at[i].string, strlen(kept.at[i].string));
  return arena_copy(call->ctx->memory, &kept, 1, sizeof kept);
}

static kiln_status unknown_word(entry_call *call, const char *what, const char *word,
                                const char *const *known, size_t count) {
  suggestion nearest = {.wanted = word};
  strbuf all = {0};
  for (size_t i = 0; i < count; i++) {
    suggestion_offer(&nearest, known[i]);
    strbuf_printf(&all, "%s%s", i ? ", " : "", known[i]);
  }
  const char *list = strbuf_finish(&all, call->scratch);
  if (nearest.best)
    return diag_invalid(call->diag, NULL, "'%s' is not %s; did you mean '%s'?", word, what,
                        nearest.best);
  return diag_invalid(call->diag, NULL, "'%s' is not %s; there are %s", word, what, list);
}

static const char *const element_names[] = {"float", "integer", "f16", "bf16", "f32", "f64",
                                            "i1",    "i8",      "i16", "i32",  "i64", "index"};

static bool test_element(const matcher *self, match_state *state, ir_op *op) {
  const ir_type *type = output_type(op);
  if (!type || !type->element) return MATCH_FAIL(state, op, "computes no numbers");
  char buffer[DTYPE_NAME_SIZE];
  const char *name = dtype_name(type->scalar, buffer);
  const char *family = ir_holds_floats(type) ? "float" : "integer";
  const datums *wanted = self->data;
  for (size_t i = 0; i < wanted->count; i++)
    if (str_equal(wanted->at[i].string, name) || str_equal(wanted->at[i].string, family))
      return true;
  return MATCH_FAIL(state, op, "computes %s elements, which fails %s", name, self->description);
}

static bool is_element_name(const char *name) {
  for (size_t i = 0; i < COUNT_OF(element_names); i++)
    if (str_equal(name, element_names[i])) return true;
  char buffer[DTYPE_NAME_SIZE];
  for (unsigned width = 1; width <= 64; width++)
    if (str_equal(name, dtype_name((dtype){DTYPE_INT, width}, buffer))) return true;
  return false;
}

static kiln_status make_element(entry_call *call) {
  const datums *names = keep_strings(call);
  for (size_t i = 0; i < names->count; i++)
    if (!is_element_name(names->at[i].string))
      return unknown_word(call, "an element type", names->at[i].string, element_names,
                          COUNT_OF(element_names));
  return matcher_return(call, test_element, names);
}

const registry_entry match_element_entry = {
    .name = "match.element",
    .kind = ENTRY_FUNCTION,
    .group = "Matchers",
    .doc = "Takes an op whose first result has one of these element types.",
    .params = {{"types", PARAM_STRING,
                "Such as `\"f32\"` or `\"i8\"`; `\"float\"` and `\"integer\"` stand for all of a "
                "kind.",
                .variadic = true}},
    RETURNS_MATCHER,
    .example = "local halves = func:find(kiln.match.element(\"f16\", \"bf16\"))",
    .apply = make_element,
};

typedef struct {
  int64_t least, most;
} count_range;

static bool is_within(const count_range *range, size_t count) {
  return (int64_t)count >= range->least && (int64_t)count <= range->most;
}

static kiln_status return_range(entry_call *call, match_test *test) {
  count_range *range = ARENA_NEW(call->ctx->memory, count_range);
  range->least = call->args[0].integer;
  range->most = datum_given(call->args[1]) ? call->args[1].integer : range->least;
  if (range->least < 0 || range->most < range->least)
    return diag_invalid(call->diag, NULL, "`%s` needs 0 <= count <= most", call->entry->name);
  return matcher_return(call, test, range);
}

#define RANGE_PARAMS                                                                               \
  {                                                                                                \
    {"count", PARAM_INT, "The exact number or, with `most`, the least."}, {                        \
      "most", PARAM_INT, "The greatest number.", .optional = true                                  \
    }                                                                                              \
  }

static bool test_rank(const matcher *self, match_state *state, ir_op *op) {
  const ir_type *type = output_type(op);
  if (!type) return MATCH_FAIL(state, op, "has no result");
  return is_within(self->data, type->shape.count) ||
         MATCH_FAIL(state, op, "has rank %zu, which fails %s", type->shape.count,
                    self->description);
}

static kiln_status make_rank(entry_call *call) { return return_range(call, test_rank); }

const registry_entry match_rank_entry = {
    .name = "match.rank",
    .kind = ENTRY_FUNCTION,
    .group = "Matchers",
    .doc = "Takes an op whose first result has this many dimensions.",
    .params = RANGE_PARAMS,
    RETURNS_MATCHER,
    .example = "local matrices = func:find(kiln.match.elementwise() & kiln.match.rank(2))",
    .apply = make_rank,
};

static bool test_users(const matcher *self, match_state *state, ir_op *op) {
  ir_ops users = graph_users(state->ctx, op->results);
  size_t count = 0;
  for (size_t i = 0; i < users.count; i++) count += !graph_is_size_query(users.at[i]);
  return is_within(self->data, count) ||
         MATCH_FAIL(state, op, "has %zu user%s, which fails %s", count, count == 1 ? "" : "s",
                    self->description);
}

static kiln_status make_users(entry_call *call) { return return_range(call, test_users); }

const registry_entry match_users_entry = {
    .name = "match.users",
    .kind = ENTRY_FUNCTION,
    .group = "Matchers",
    .doc = "Takes an op whose results this many ops use directly. A `return` counts, and a "
           "`tensor.dim` does not.",
    .params = RANGE_PARAMS,
    RETURNS_MATCHER,
    .example = "local private = op:producers(kiln.match.users(1))",
    .apply = make_users,
};

static bool is_repeat(char c) { return c == '*' || c == '+' || c == '?'; }

// Tracks every place in `kinds` that the pattern so far can reach, so it never backtracks.
static bool fits_pattern(const char *pattern, const char *kinds) {
  uint64_t reached = 1;
  for (const char *p = pattern; *p; p += is_repeat(p[1]) ? 2 : 1) {
    bool repeats = p[1] == '*' || p[1] == '+', may_skip = p[1] == '*' || p[1] == '?';
    uint64_t next = 0;
    for (size_t i = 0; kinds[i]; i++) {
      bool is_here = (reached | (repeats ? next : 0)) >> i & 1;
      if (is_here && (*p == '.' || *p == kinds[i])) next |= (uint64_t)2 << i;
    }
    reached = may_skip ? reached | next : next;
  }
  return reached >> strlen(kinds) & 1;
}

static bool test_loops(const matcher *self, match_state *state, ir_op *op) {
  if (!match_structured(state, op)) return false;
  char kinds[MAX_LOOPS + 1] = {0};
  loop_set reducing = linalg_reducing_loops(op);
  for (size_t i = 0; i < linalg_loop_count(op); i++)
    kinds[i] = loop_set_has(reducing, i) ? 'r' : 'p';
  return fits_pattern(self->data, kinds) ||
         MATCH_FAIL(state, op, "has the loops \"%s\", which fails %s", kinds, self->description);
}

static kiln_status make_loops(entry_call *call) {
  const char *pattern = call->args[0].string;
  for (const char *p = pattern; *p; p += is_repeat(p[1]) ? 2 : 1)
    if (!strchr("pr.", *p))
      return diag_invalid(call->diag, NULL,
                          "'%s' is not a pattern of loops; write `p`, `r` or `.` for each loop, "
                          "perhaps followed by `*`, `+` or `?`",
                          pattern);
  return matcher_return(call, test_loops, ir_intern(call->ctx, pattern, strlen(pattern)));
}

const registry_entry match_loops_entry = {
    .name = "match.loops",
    .kind = ENTRY_FUNCTION,
    .group = "Matchers",
    .doc = "Takes a structured op whose loops are of these kinds, in loop order.",
    .params = {{"pattern", PARAM_STRING,
                "`p` is a parallel loop, `r` a reduction and `.` either. After one of these, `*` "
                "means any number, `+` at least one and `?` at most one."}},
    RETURNS_MATCHER,
    .example = "local innermost_reduces = kiln.match.loops(\"p*r\")",
    .apply = make_loops,
};

typedef enum { MAP_ANY, MAP_IDENTITY, MAP_PERMUTATION, MAP_PROJECTION, MAP_EXACT } map_class;
static const char *const map_classes[] = {"any", "identity", "permutation", "projection"};

typedef struct {
  map_class class;
  const ir_map *exact;
  const char *text;
} map_pattern;
typedef VEC(map_pattern) map_patterns;

static bool fits_map(const map_pattern *pattern, const ir_map *map) {
  switch (pattern->class) {
  case MAP_ANY: return true;
  case MAP_IDENTITY: return ir_map_is_identity(map);
  case MAP_PERMUTATION:
    return ir_map_is_projected_permutation(map) && map->results.count == map->dims;
  case MAP_PROJECTION: return ir_map_is_projected_permutation(map);
  default: return map == pattern->exact;
  }
}

static bool test_maps(const matcher *self, match_state *state, ir_op *op) {
  if (!match_structured(state, op)) return false;
  const map_patterns *patterns = self->data;
  if (patterns->count != 1 && patterns->count != op->operands.count)
    return MATCH_FAIL(state, op, "has %zu maps, not %zu", op->operands.count, patterns->count);
  for (size_t i = 0; i < op->operands.count; i++) {
    const map_pattern *pattern = &patterns->at[patterns->count == 1 ? 0 : i];
    if (!fits_map(pattern, linalg_map(op, i)))
      return MATCH_FAIL(state, op, "indexes operand %zu by %s, which is not \"%s\"", i + 1,
                        text_of_map(state->ctx, linalg_map(op, i)), pattern->text);
  }
  return true;
}

static kiln_status read_map_pattern(entry_call *call, const char *text, map_pattern *out) {
  *out = (map_pattern){.class = MAP_ANY, .text = text};
  while (out->class < MAP_EXACT && !str_equal(text, map_classes[out->class])) out->class++;
  if (out->class != MAP_EXACT) return KILN_OK;
  if (!strchr(text, '('))
    return unknown_word(call, "a map or a kind of map", text, map_classes, COUNT_OF(map_classes));
  // The parser refuses, but here the script is at fault.
  return text_parse_map(call->ctx, text, NULL, &out->exact) == KILN_OK ? KILN_OK : KILN_INVALID;
}

static kiln_status make_maps(entry_call *call) {
  const datums *texts = keep_strings(call);
  map_patterns *patterns = ARENA_NEW(call->ctx->memory, map_patterns);
  *patterns = VEC_NEW(call->ctx->memory, map_patterns, texts->count);
  for (size_t i = 0; i < texts->count; i++)
    TRY(read_map_pattern(call, texts->at[i].string, &patterns->at[i]));
  return matcher_return(call, test_maps, patterns);
}

const registry_entry match_maps_entry = {
    .name = "match.maps",
    .kind = ENTRY_FUNCTION,
    .group = "Matchers",
    .doc = "Takes a structured op with these indexing maps.",
    .params = {{"maps", PARAM_STRING,
                "One for each operand, inputs first, or one for all. Each is a map such as "
                "`\"(i, j) -> (j)\"`, or `\"identity\"`, `\"permutation\"`, `\"projection\"` "
                "(loops in any order, some left out) or `\"any\"`.",
                .variadic = true}},
    RETURNS_MATCHER,
    .example = "local adds_row = kiln.match.maps(\"identity\", \"(i, j) -> (j)\", \"identity\")",
    .apply = make_maps,
};
