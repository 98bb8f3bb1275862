// matcher.c: runs matchers, and makes them from a script's names, predicates and calls.
#include "matchers/matcher.h"

#include "core/interp/lua_text.h"
#include "core/interp/visible.h"

enum { MAX_DEPTH = 128, MAX_SIZE = 1024, MAX_TESTS = 1 << 20, MAX_REASON_BYTES = 4096 };

const char *match_location(ir_context *ctx, const ir_op *op) {
  ctx->identity_read = true;
  if (!op->loc || !op->loc->file) return "unknown";
  return arena_format(ctx->scratch, "%s:%" PRIu32 ":%" PRIu32, op->loc->file->name, op->loc->line,
                      op->loc->column);
}

void match_explain(match_state *state, const ir_op *op, const char *reasons, const char *format,
                   ...) {
  strbuf text = {0};
  strbuf_printf(&text, "%s: %s ", match_location(state->ctx, op), op->def->name);
  va_list arguments;
  va_start(arguments, format);
  strbuf_vprintf(&text, format, arguments);
  va_end(arguments);
  if (reasons) strbuf_puts(&text, ":\n  ");
  for (const char *c = reasons; c && *c; c++) {
    strbuf_putc(&text, *c);
    if (*c == '\n') strbuf_puts(&text, "  ");
  }
  state->why = strbuf_finish(&text, state->ctx->scratch);
}

const char *match_add_reason(match_state *state, const char *reasons) {
  if (!state->explaining || state->status != KILN_OK) return NULL;
  if (!reasons) return state->why;
  if (strlen(reasons) > MAX_REASON_BYTES) return reasons;
  return arena_format(state->ctx->scratch, "%s\n%s", reasons, state->why);
}

void match_capture(match_state *state, const char *name, datum handle) {
  if (!state->capturing) return;
  if (handle.kind == DATUM_OPS ? handle.ops.count : handle.values.count)
    VEC_PUSH(state->ctx->scratch, state->captures, (datum_field){name, handle});
}

void match_capture_op(match_state *state, const char *name, ir_op *op) {
  if (op && visible_op(op)) match_capture(state, name, datum_op(state->ctx->scratch, op));
}

bool match_structured(match_state *state, const ir_op *op) {
  return ir_has_trait(op, IR_TRAIT_STRUCTURED) || MATCH_FAIL(state, op, "is not a structured op");
}

bool match_op(const matcher *m, match_state *state, ir_op *op) {
  if (state->status == KILN_OK && ++state->tests > MAX_TESTS)
    state->status = diag_invalid(state->ctx->diag, op->loc,
                                 "one match has tested over %d conditions; nest fewer producer and "
                                 "consumer patterns",
                                 MAX_TESTS);
  if (state->status != KILN_OK) return false;
  arena *scratch = state->ctx->scratch;
  arena_mark mark = arena_save(scratch);
  datum_fields captures = state->captures;
  bool matched = m->test(m, state, op) && state->status == KILN_OK;
  if (matched && state->captures.count > captures.count) return true;

  // Only captures and the reason outlive a test, so a long search needs little memory.
  strbuf why = {0};
  if (state->explaining && !matched && state->status == KILN_OK) strbuf_puts(&why, state->why);
  state->captures = captures;
  arena_restore(scratch, mark);
  state->why = why.length ? strbuf_finish(&why, scratch) : NULL;
  return matched;
}

kiln_status matcher_test(ir_context *ctx, const matcher *m, ir_op *op, bool *matched) {
  match_state state = {.ctx = ctx};
  *matched = match_op(m, &state, op);
  return state.status;
}

static bool test_name(const matcher *self, match_state *state, ir_op *op) {
  return op->def == self->data || MATCH_FAIL(state, op, "is not %s", self->description);
}

static bool test_predicate(const matcher *self, match_state *state, ir_op *op) {
  const datum_callback *predicate = self->data;
  datum handle = datum_op(state->ctx->scratch, op);
  datums results = {0};
  state->status = predicate->call(predicate, (datums){&handle, 1}, &results);
  if (state->status != KILN_OK) return false;
  datum answer = results.count ? results.at[0] : (datum){0};
  if (datum_given(answer) && (answer.kind != DATUM_BOOL || answer.boolean)) return true;
  if (results.count > 1 && results.at[1].kind == DATUM_STRING)
    return MATCH_FAIL(state, op, "fails a predicate: %s", results.at[1].string);
  return MATCH_FAIL(state, op, "fails a predicate");
}

static bool test_anything(const matcher *self, match_state *state, ir_op *op) {
  (void)self, (void)state, (void)op;
  return true;
}

// How a matcher or a predicate reads as an argument of another matcher.
static void describe_part(void *user, datum part, strbuf *out) {
  (void)user;
  strbuf_puts(out, part.kind == DATUM_MATCHER ? part.description : "<function>");
}

static kiln_status unknown_op(ir_context *ctx, const char *name) {
  const char *nearest = ir_suggest_op(ctx, name);
  if (!nearest) return diag_invalid(ctx->diag, NULL, "there is no op named '%s'", name);
  return diag_invalid(ctx->diag, NULL, "there is no op named '%s'; did you mean '%s'?", name,
                      nearest);
}

static kiln_status convert(ir_context *ctx, arena *memory, datum what, const matcher **out) {
  if (what.kind == DATUM_MATCHER) {
    *out = what.matcher;
    return KILN_OK;
  }
  matcher m = {.test = test_anything, .description = "any op", .size = 1, .depth = 1};
  if (what.kind == DATUM_CALLBACK) {
    m.test = test_predicate;
    m.description = "a predicate";
    m.data = what.callback;
  } else if (what.kind == DATUM_STRING) {
    const ir_op_def *def = ir_def_named(ctx, what.string, strlen(what.string), NULL);
    if (!def) return unknown_op(ctx, what.string);
    m.test = test_name;
    m.description = def->name;
    m.data = def;
  }
  *out = arena_copy(memory, &m, 1, sizeof m);
  return KILN_OK;
}

kiln_status matcher_from(ir_context *ctx, datum what, const matcher **out) {
  return convert(ctx, ctx->scratch, what, out);
}

static kiln_status add_part(ir_context *ctx, matcher *whole, datum what) {
  const matcher *part = NULL;
  TRY(convert(ctx, ctx->memory, what, &part));
  VEC_PUSH(ctx->memory, whole->parts, part);
  whole->size += part->size;
  if (part->depth >= whole->depth) whole->depth = part->depth + 1;
  if (whole->depth > MAX_DEPTH || whole->size > MAX_SIZE)
    return diag_invalid(ctx->diag, NULL,
                        "the matcher is too large: the limits are %d conditions, nested %d deep",
                        MAX_SIZE, MAX_DEPTH);
  return KILN_OK;
}

kiln_status matcher_return(entry_call *call, match_test *test, const void *data) {
  ir_context *ctx = call->ctx;
  matcher m = {.test = test, .data = data, .size = 1, .depth = 1};
  datums arguments = {0};
  for (size_t i = 0; i < ENTRY_MAX_PARAMS; i++) {
    if (!datum_given(call->args[i])) continue;
    const param_def *param = &call->entry->params[i];
    datums given = param->variadic ? call->args[i].items : (datums){&call->args[i], 1};
    VEC_APPEND(ctx->scratch, arguments, given);
    for (size_t j = 0; param->type == PARAM_MATCHER && j < given.count; j++)
      TRY(add_part(ctx, &m, given.at[j]));
  }

  strbuf text = {0};
  strbuf_printf(&text, "kiln.%s(", call->entry->name);
  lua_text_list((lua_text){&text, describe_part}, arguments);
  strbuf_putc(&text, ')');
  m.description = strbuf_finish(&text, ctx->memory);
  entry_return(call, (datum){.kind = DATUM_MATCHER,
                             .matcher = arena_copy(ctx->memory, &m, 1, sizeof m),
                             .description = m.description});
  return KILN_OK;
}
