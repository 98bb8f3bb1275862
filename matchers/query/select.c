// select.c: the methods that pick ops out of a handle, combine handles and apply matchers.
#include "core/interp/visible.h"
#include "matchers/graph.h"
#include "matchers/query/query.h"

#define WHAT_DOC "An op name, a matcher, or a function that takes a handle to one op."

static kiln_status find(entry_call *call) {
  ir_ops nested = {0}, found;
  for (size_t i = 0; i < call->subject.count; i++)
    VEC_APPEND(call->scratch, nested, visible_ops(call->ctx, call->subject.at[i]));
  if (call->subject.count > 1) return query_return_matching(call, nested, call->args[0]);
  TRY(query_filter(call, call->args[0], nested, &found));
  entry_return_ops(call, found);
  return KILN_OK;
}

const registry_entry query_find_entry = {
    .name = "find",
    .kind = ENTRY_QUERY,
    .group = "Handles",
    .doc = "Finds the ops nested in the handle's ops. No match gives an empty handle, but a name "
           "that is no op is an error. An old spelling stands for the op that it is read as. The "
           "body that a named linalg op implies is not searched.",
    .params = {{"what", PARAM_MATCHER, WHAT_DOC " Left out: every op.", .optional = true}},
    .returns = "the matching ops, in program order",
    .example = "local matmuls = func:find(\"linalg.matmul\")",
    .apply = find,
};

static kiln_status filter(entry_call *call) {
  ir_ops kept;
  TRY(query_filter(call, call->args[0], call->subject, &kept));
  entry_return_ops(call, kept);
  return KILN_OK;
}

const registry_entry query_filter_entry = {
    .name = "filter",
    .kind = ENTRY_QUERY,
    .group = "Handles",
    .doc = "Keeps the handle's ops that match.",
    .params = {{"what", PARAM_MATCHER, WHAT_DOC}},
    .returns = "the matching ops, in the handle's order",
    .example = "local sums = func:find(\"linalg.generic\"):filter(kiln.match.reduction())",
    .apply = filter,
};

static kiln_status is(entry_call *call) {
  ir_ops kept;
  TRY(query_filter(call, call->args[0], call->subject, &kept));
  entry_return(call, datum_bool(kept.count && kept.count == call->subject.count));
  return KILN_OK;
}

const registry_entry query_is_entry = {
    .name = "is",
    .kind = ENTRY_QUERY,
    .group = "Handles",
    .doc = "Tests that the handle is not empty and that all of its ops match.",
    .params = {{"what", PARAM_MATCHER, WHAT_DOC}},
    .returns = "whether they do",
    .return_types = "boolean",
    .example = "if op:producer(3):is(\"linalg.fill\") then print(\"starts from a constant\") end",
    .apply = is,
};

static kiln_status unite(entry_call *call) {
  ir_ops all = call->subject;
  all.capacity = 0;
  for (size_t i = 0; i < call->args[0].items.count; i++)
    VEC_APPEND(call->scratch, all, call->args[0].items.at[i].ops);
  entry_return_ops(call, all);
  return KILN_OK;
}

const registry_entry query_union_entry = {
    .name = "union",
    .kind = ENTRY_QUERY,
    .group = "Handles",
    .doc = "Joins handles into one.",
    .params = {{"others", PARAM_HANDLE, "Any number of handles.", .variadic = true}},
    .returns = "each op once, in the order given",
    .example = "local group = op:union(op:producers(), op:consumers())",
    .apply = unite,
};

static kiln_status contains(entry_call *call) {
  ptr_map held = query_subject_set(call);
  ir_ops others = call->args[0].ops;
  bool all = others.count > 0;
  for (size_t i = 0; all && i < others.count; i++) {
    const ir_op *op = others.at[i];
    while (op && !ptr_map_get(&held, op)) op = ir_parent(op);
    all = op != NULL;
  }
  entry_return(call, datum_bool(all));
  return KILN_OK;
}

const registry_entry query_contains_entry = {
    .name = "contains",
    .kind = ENTRY_QUERY,
    .group = "Handles",
    .doc = "Tests that `other` is not empty, and that each of its ops is one of the handle's or is "
           "nested in one.",
    .params = {{"other", PARAM_HANDLE, "The ops to look for."}},
    .returns = "whether it is so",
    .return_types = "boolean",
    .example = "if not rows:contains(fill) then fill:fuse_into(rows) end",
    .apply = contains,
};

// Matches the call's one op against its first argument.
static kiln_status match_subject(entry_call *call, match_state *state, bool *matched) {
  ir_op *op = NULL;
  const matcher *m = NULL;
  TRY(query_one_op(call, &op));
  TRY(matcher_from(call->ctx, call->args[0], &m));
  *matched = match_op(m, state, op);
  return state->status;
}

// Ops captured under one name are united; of values, the last counts.
static datum capture_table(ir_context *ctx, datum_fields captures) {
  datum table = datum_table();
  for (size_t i = 0; i < captures.count; i++) {
    datum handle = captures.at[i].value, earlier = datum_get(table, captures.at[i].name);
    if (handle.kind == DATUM_OPS && earlier.kind == DATUM_OPS) {
      VEC_APPEND(ctx->scratch, earlier.ops, handle.ops);
      handle = earlier;
    }
    datum_set(ctx->scratch, &table, captures.at[i].name, handle);
  }
  for (size_t i = 0; i < table.fields.count; i++) {
    datum *handle = &table.fields.at[i].value;
    if (handle->kind == DATUM_OPS) handle->ops = graph_in_order(ctx, handle->ops);
  }
  return table;
}

static kiln_status match(entry_call *call) {
  match_state state = {.ctx = call->ctx, .capturing = true};
  bool matched = false;
  TRY(match_subject(call, &state, &matched));
  match_capture_op(&state, "root", call->subject.at[0]);
  entry_return(call, matched ? capture_table(call->ctx, state.captures) : (datum){0});
  return KILN_OK;
}

const registry_entry query_match_entry = {
    .name = "match",
    .kind = ENTRY_QUERY,
    .group = "Matchers",
    .doc = "Matches one op, and gives the parts that the matcher captured. `root` is the op "
           "itself. A part that is absent is `nil`.",
    .params = {{"what", PARAM_MATCHER, WHAT_DOC}},
    .returns = "a table of handles by name, or `nil` if the op does not match",
    .return_types = "table<string, kiln.Handle>?",
    .example = "local parts = op:match(kiln.match.reduction())\n"
               "if parts and parts.fill then parts.fill:fuse_into(rows) end",
    .apply = match,
};

static kiln_status explain(entry_call *call) {
  match_state state = {.ctx = call->ctx, .explaining = true};
  bool matched = false;
  TRY(match_subject(call, &state, &matched));
  entry_return(call, matched ? (datum){0} : datum_string(state.why));
  return KILN_OK;
}

const registry_entry query_explain_entry = {
    .name = "explain",
    .kind = ENTRY_QUERY,
    .group = "Matchers",
    .doc = "Says why one op does not match: which condition failed, on which op, and where that op "
           "is. A predicate can give its own reason as a second result.",
    .params = {{"what", PARAM_MATCHER, WHAT_DOC}},
    .returns = "the reason, or `nil` if the op matches",
    .return_types = "string?",
    .example = "print(op:explain(kiln.match.softmax()))",
    .apply = explain,
};
