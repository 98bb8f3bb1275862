// parse_op.c: reads files, regions, ops and the names of values.
// Every region is one block, so a value is defined before it is used and a name is looked up at
// once. Looking up, defining and forgetting a name each take constant time.
#include "core/text/parser.h"

#include "core/import/source/source.h"
#include "core/support/suggest.h"
#include "core/text/text.h"

enum { LONG_MNEMONIC = 6 };

// The one or more values that a name stands for.
typedef struct binding {
  token name;
  ir_values values;
  size_t position; // In the parser's `bindings`.
  struct binding *shadowed;
} binding;

static binding *visible_binding(const parser *p, token name) {
  binding *b = byte_map_get(&p->names, name.start, name.length);
  return b && b->position >= p->first_visible ? b : NULL;
}

static void bind(parser *p, token name, ir_values values, const location *where) {
  if (visible_binding(p, name))
    parser_fail_loc(p, where, "'%.*s' is defined twice", TOKEN_TEXT(name));
  void **slot = byte_map_slot(&p->memory, &p->names, name.start, name.length);
  binding *b = ARENA_NEW(&p->memory, binding);
  *b = (binding){name, VEC_COPY(&p->memory, values), p->bindings.count, *slot};
  *slot = b;
  VEC_PUSH(&p->memory, p->bindings, b);
}

static void unbind_down_to(parser *p, size_t count) {
  while (p->bindings.count > count) {
    const binding *b = p->bindings.at[--p->bindings.count];
    *byte_map_slot(&p->memory, &p->names, b->name.start, b->name.length) = b->shadowed;
  }
}

bool parse_at_value(parser *p) { return p->next.kind == TOKEN_VALUE; }

ir_value *parse_value(parser *p) {
  token name = parser_take(p, TOKEN_VALUE, "a value such as '%0'");
  uint64_t index = 0;
  if (p->next.kind == TOKEN_HASH && p->next.start == token_end(name)) {
    lex_seek(p, p->next.start + 1);
    index = parser_magnitude(p, parser_take(p, TOKEN_INTEGER, "the number of a result"));
  }
  const binding *b = p->failed ? NULL : visible_binding(p, name);
  if (b && index < b->values.count) return b->values.at[index];

  if (b)
    parser_fail_at(p, name.start, "'%.*s' has no result #%" PRIu64 "; the last is #%zu",
                   TOKEN_TEXT(name), index, b->values.count - 1);
  else
    parser_fail_at(p, name.start,
                   "'%.*s' is not defined here; a value must be defined before its use, in the "
                   "same region or one around it",
                   TOKEN_TEXT(name));
  return ir_block_add_arg(p->ctx, ir_block_create(p->ctx), ir_type_index(p->ctx));
}

// In `linalg.yield` newline `%0 = ...`, the name belongs to the next op.
static bool at_result_names(parser *p) {
  const char *after = lex_skip_blanks(p, token_end(p->next));
  return after < p->end && *after == '=';
}

ir_values parse_values(parser *p) {
  ir_values values = {0};
  if (!parse_at_value(p) || at_result_names(p)) return values;
  do VEC_PUSH(&p->memory, values, parse_value(p));
  while (parse_accept(p, ","));
  return values;
}

int_span parse_mixed(parser *p, const char *open, const char *close, ir_values *dynamics) {
  int_span statics = {0};
  parse_expect(p, open);
  for (size_t i = 0; parse_more(p, i, close); i++) {
    int64_t number = IR_DYNAMIC;
    if (parse_at_value(p)) {
      VEC_PUSH(&p->memory, *dynamics, parse_value(p));
    } else {
      number = parse_int(p);
      if (number == IR_DYNAMIC) parse_error(p, "%" PRId64 " is out of range here", number);
    }
    VEC_PUSH(&p->memory, statics, number);
  }
  return statics;
}

// For a message: costs a look at every name in scope.
static const char *name_of(parser *p, const ir_value *value) {
  for (size_t i = p->bindings.count; i-- > 0;) {
    const binding *b = p->bindings.at[i];
    for (size_t k = 0; k < b->values.count; k++) {
      if (b->values.at[k] != value) continue;
      if (b->values.count == 1) return arena_format(&p->memory, "'%.*s'", TOKEN_TEXT(b->name));
      return arena_format(&p->memory, "'%.*s#%zu'", TOKEN_TEXT(b->name), k);
    }
  }
  return "an operand";
}

void parse_check_type(parser *p, const ir_value *value, const ir_type *type) {
  if (value->type != type && !p->failed)
    parse_op_error(p, "%s has the type %s, but is used as %s", name_of(p, value),
                   text_of_type(p->ctx, value->type), text_of_type(p->ctx, type));
}

void parse_check_types(parser *p, ir_values values, ir_types types) {
  if (values.count != types.count)
    parse_op_error(p, "the number of operands (%zu) is not the number of their types (%zu)",
                   values.count, types.count);
  for (size_t i = 0; i < values.count && !p->failed; i++)
    parse_check_type(p, values.at[i], types.at[i]);
}

void parse_signature(parser *p, ir_op_state *state) {
  const char *start = p->next.start;
  const ir_type *type = parse_type(p);
  if (type->kind != IR_TYPE_FUNCTION)
    parser_fail_at(p, start, "expected the op's type, as in `(f32, f32) -> f32`");
  parse_check_types(p, state->operands, type->inputs);
  VEC_APPEND(&p->memory, state->types, type->results);
}

static location *location_of_next(parser *p, arena *memory) {
  location *loc = ARENA_NEW(memory, location);
  if (!p->failed) *loc = lex_locate(p, p->next.start);
  return loc;
}

parse_arg parse_arg_name(parser *p) {
  const location *loc = location_of_next(p, &p->memory);
  token name = parser_take(p, TOKEN_VALUE, "a name such as '%arg0'");
  return (parse_arg){arena_string(&p->memory, name.start, name.length), ir_type_index(p->ctx), loc};
}

parse_arg parse_typed_arg(parser *p) {
  parse_arg arg = parse_arg_name(p);
  parse_expect(p, ":");
  arg.type = parse_type(p);
  parse_optional_location(p);
  return arg;
}

// `^bb0(%x: f32):`
static parse_args parse_block_label(parser *p) {
  parse_args args = {0};
  lex_take(p);
  if (parse_accept(p, "("))
    for (size_t i = 0; parse_more(p, i, ")"); i++) VEC_PUSH(&p->memory, args, parse_typed_arg(p));
  parse_expect(p, ":");
  return args;
}

#define MANY_BLOCKS_MESSAGE                                                                        \
  "regions with several blocks are not supported; raise branches to scf ops first, with "          \
  "`mlir-opt --lift-cf-to-scf`"

static ir_op *parse_op(parser *p);

static void parse_block(parser *p, ir_block *block, parse_args args) {
  if (p->next.kind == TOKEN_LABEL) {
    if (args.count) parse_error(p, "the op has named the arguments of this block already");
    args = parse_block_label(p);
  }
  for (size_t i = 0; i < args.count && !p->failed; i++) {
    parse_arg arg = args.at[i];
    ir_value *value = ir_block_add_arg(p->ctx, block, arg.type);
    if (arg.name) bind(p, (token){TOKEN_VALUE, arg.name, strlen(arg.name)}, VALUES(value), arg.loc);
  }
  while (!p->failed && !parse_accept(p, "}")) {
    if (p->next.kind == TOKEN_LABEL) parse_error(p, MANY_BLOCKS_MESSAGE);
    if (p->next.kind == TOKEN_END) parser_expected(p, "an op or '}'");
    ir_op *op = parse_op(p);
    if (op) ir_block_insert(block, NULL, op);
  }
}

ir_block *parse_region(parser *p, ir_op_state *state, parse_args args) {
  ir_block *block = ir_block_create(p->ctx);
  VEC_PUSH(&p->memory, state->regions, block);
  parse_expect(p, "{");
  if (!parser_enter(p)) return block;
  size_t outer_bindings = p->bindings.count, outer_visible = p->first_visible;
  if (p->op.def->traits & IR_TRAIT_ISOLATED) p->first_visible = outer_bindings;
  ir_block *outer_block = p->block;
  p->block = block;
  parse_block(p, block, args);
  p->block = outer_block;
  unbind_down_to(p, outer_bindings);
  p->first_visible = outer_visible;
  parser_leave(p);
  return block;
}

ir_op *parse_insert_op(parser *p, const ir_op_state *state) {
  ir_op_state located = *state;
  located.loc = p->op.loc;
  ir_op *op = ir_op_create(p->ctx, &located);
  if (p->block)
    ir_block_insert(p->block, NULL, op);
  else
    parse_op_error(p, "'%s' must be inside a function", p->op.def->name);
  return op;
}

// What follows the quoted name: `(operands) <{properties}> (regions) {attributes} : type`.
static void parse_generic_form(parser *p, ir_op_state *state) {
  parse_expect(p, "(");
  state->operands = parse_values(p);
  parse_expect(p, ")");
  if (parse_peek(p, "[")) parse_error(p, MANY_BLOCKS_MESSAGE);
  if (parse_accept(p, "<")) {
    parser_dict_entries(p, &state->attrs);
    parse_expect(p, ">");
  }
  if (parse_accept(p, "("))
    for (size_t i = 0; parse_more(p, i, ")"); i++) parse_region(p, state, (parse_args){0});
  parse_attr_dict(p, state);
  if (!(state->def->traits & IR_TRAIT_SOURCE))
    parse_rename_attr(p, state, "operand_segment_sizes", IR_SEGMENTS);
  parse_expect(p, ":");
  parse_signature(p, state);
}

// The op that `name` is a slip for, or NULL. Most names that kiln lacks are real ops, so only a
// missing dialect or a letter or two count.
static const char *misspelt_op(ir_context *ctx, const char *name) {
  const char *nearest = ir_suggest_op(ctx, name), *dot = strchr(name, '.');
  if (!nearest || !dot) return nearest;
  suggestion slip = {.wanted = name};
  suggestion_offer(&slip, nearest);
  return slip.distance <= (strlen(dot + 1) < LONG_MNEMONIC ? 1 : 2) ? nearest : NULL;
}

// `length` includes the dot.
static bool knows_dialect(const ir_context *ctx, const char *name, size_t length) {
  for (size_t i = 0; i < ctx->op_defs.count; i++)
    if (strncmp(ctx->op_defs.at[i]->name, name, length) == 0) return true;
  return false;
}

static void refuse_unknown_op(parser *p, const char *at, const char *name) {
  const char *nearest = misspelt_op(p->ctx, name);
  int dialect = (int)min_i64((int64_t)strcspn(name, "."), 100);
  if (str_equal(name, "cf.br") || str_equal(name, "cf.cond_br") || str_equal(name, "cf.switch"))
    parser_fail_at(p, at, "'%s': " MANY_BLOCKS_MESSAGE, name);
  else if (nearest)
    parser_fail_at(p, at, "unknown op '%s'; did you mean '%s'?", name, nearest);
  else if (name[dialect] != '.')
    parser_fail_at(p, at, "unknown op '%.100s'", name);
  else
    parser_fail_at(p, at,
                   "unknown op '%.100s'; kiln reads %s of the dialect '%.*s', so lower it first to "
                   "the linalg, tensor, scf, arith and math ops that the manual lists",
                   name,
                   knows_dialect(p->ctx, name, (size_t)dialect + 1) ? "only some ops" : "no op",
                   dialect, name);
}

// A name without a dialect is one of func's or builtin's, as `return` and `module` are.
static void parse_op_name(parser *p) {
  token written = p->next;
  if (written.kind != TOKEN_WORD && written.kind != TOKEN_STRING) {
    if (written.kind == TOKEN_END) parser_expected(p, "an op");
    parse_error(p, "expected an op, found '%.*s'", TOKEN_TEXT(written));
    return;
  }
  size_t length;
  const char *name = lex_unquote(p, written, &length);
  p->op.def = ir_def_named(p->ctx, name, length, &p->op.alias);
  if (!p->op.def) p->op.def = source_def(p->ctx, name);
  static const char *const default_dialects[] = {"func", "builtin"};
  for (size_t i = 0; i < COUNT_OF(default_dialects) && !p->op.def; i++) {
    const char *full = arena_format(p->ctx->scratch, "%s.%s", default_dialects[i], name);
    p->op.def = ir_def_named(p->ctx, full, strlen(full), &p->op.alias);
  }
  if (!p->op.def) refuse_unknown_op(p, written.start, name);
  lex_take(p);
}

typedef struct {
  token name;
  size_t count;
} result_name;
typedef VEC(result_name) result_names;

// `%a, %b:2 =`, if it is there.
static result_names parse_result_names(parser *p) {
  result_names names = {0};
  if (!parse_at_value(p)) return names;
  do {
    result_name result = {parser_take(p, TOKEN_VALUE, "the name of a result"), 1};
    if (parse_accept(p, ":")) {
      int64_t count = parse_int(p);
      if (count < 1 || count > INT32_MAX)
        parser_fail_at(p, result.name.start, "a name cannot stand for %" PRId64 " results", count);
      result.count = (size_t)count;
    }
    VEC_PUSH(p->ctx->scratch, names, result);
  } while (parse_accept(p, ","));
  parse_expect(p, "=");
  return names;
}

static void bind_results(parser *p, result_names names, const ir_op *op) {
  size_t named = 0;
  for (size_t i = 0; i < names.count; i++) named += names.at[i].count;
  if (names.count && named != op->results.count)
    parse_op_error(p, "'%s' has %zu result%s here, but %zu named", op->def->name, op->results.count,
                   op->results.count == 1 ? "" : "s", named);
  for (size_t i = 0, first = 0; i < names.count && !p->failed; first += names.at[i++].count)
    bind(p, names.at[i].name, SPAN_PART(op->results, first, names.at[i].count), op->loc);
}

// NULL after a failure, and for an op that is ignored.
static ir_op *parse_op_at(parser *p) {
  result_names names = parse_result_names(p);
  if ((!p->op.def || p->op.def->kind == IR_MODULE) && parser_skip_transform(p)) return NULL;
  size_t skipped = p->skipped_transforms;
  location *loc = location_of_next(p, p->ctx->memory);
  bool generic = p->next.kind == TOKEN_STRING;
  p->op = (op_in_progress){.loc = loc};
  parse_op_name(p);
  const ir_op_def *def = p->op.def;
  if (!def || p->failed) return NULL;

  ir_op_state state = {.def = def, .loc = loc};
  if (generic)
    parse_generic_form(p, &state);
  else if (def->syntax && def->syntax->parse)
    def->syntax->parse(p, &state);
  else
    parse_op_error(p, "'%s' can only be written in the generic, quoted form", def->name);
  if (parse_peek(p, "loc")) parser_location(p, loc);
  if (!p->failed && def->syntax && def->syntax->complete) def->syntax->complete(p, &state);
  if (state.regions.count > state.def->regions && !(state.def->traits & IR_TRAIT_SOURCE))
    parse_op_error(p, "'%s' takes %u region%s, not %zu", def->name, state.def->regions,
                   state.def->regions == 1 ? "" : "s", state.regions.count);
  if (p->failed) return NULL;
  if (def->kind == IR_MODULE && p->skipped_transforms != skipped && !parser_keep_module(p, &state))
    return NULL;

  ir_op *op = ir_op_create(p->ctx, &state);
  bind_results(p, names, op);
  return op;
}

static ir_op *parse_op(parser *p) {
  op_in_progress outer = p->op;
  arena_mark mark = arena_save(p->ctx->scratch);
  ir_op *op = parse_op_at(p);
  arena_restore(p->ctx->scratch, mark);
  p->op = outer;
  return op;
}

// A later definition replaces an earlier one, as in the parts of a file split by `// -----`.
static void parse_alias_definition(parser *p) {
  if (!parser_at_alias(p)) parse_error(p, "the name of an alias cannot have a dot");
  token name = lex_take(p);
  parse_expect(p, "=");
  text_alias *alias = ARENA_NEW(&p->memory, text_alias);
  p->expanded = p->deepest = 0;
  if (name.kind == TOKEN_BANG) {
    alias->type = parse_type(p);
  } else if (parse_peek(p, "loc")) {
    location *holder = ARENA_NEW(&p->memory, location);
    parser_location(p, holder);
    alias->loc = holder;
  } else {
    alias->attr = parse_attr(p);
  }
  if (p->expanded > MAX_ALIAS_EXPANSION)
    parser_fail_at(p, name.start, "the aliases in '%.*s' stand for more than %d bytes",
                   TOKEN_TEXT(name), MAX_ALIAS_EXPANSION);
  if (p->failed) return;
  alias->size = p->expanded + (size_t)(p->previous_end - name.start);
  alias->depth = p->deepest;
  *byte_map_slot(&p->memory, &p->aliases, name.start, name.length) = alias;
}

ir_op *parser_file(parser *p) {
  ir_op_state module = {.kind = IR_MODULE, .loc = location_of_next(p, p->ctx->memory)};
  arena_mark mark = arena_save(p->ctx->scratch);
  ir_ops ops = {0};
  while (p->next.kind != TOKEN_END) {
    if (p->next.kind == TOKEN_HASH || p->next.kind == TOKEN_BANG) {
      parse_alias_definition(p);
    } else if (parse_peek(p, "{-#")) {
      parser_file_metadata(p);
    } else {
      ir_op *op = parse_op(p);
      if (op) VEC_PUSH(&p->memory, ops, op);
    }
  }
  arena_restore(p->ctx->scratch, mark);
  parser_resolve_locations(p);
  if (p->failed) return NULL;
  if (ops.count == 1 && ir_is(ops.at[0], IR_MODULE)) return ops.at[0];

  ir_op *implicit = ir_op_create(p->ctx, &module);
  for (size_t i = 0; i < ops.count; i++) ir_block_insert(ir_body(implicit), NULL, ops.at[i]);
  return implicit;
}
