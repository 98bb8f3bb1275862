// query.c: checks the subject of a query, and puts its answer in order.
#include "matchers/query/query.h"

#include "matchers/graph.h"

enum { TEST_WORK = 2 }; // For each condition of a matcher, on each op.

static kiln_status needs_one(entry_call *call, size_t count, const char *noun) {
  if (count == 1) return KILN_OK;
  if (count == 0)
    return diag_invalid(call->diag, NULL, "`%s` needs one %s, but the handle is empty",
                        call->entry->name, noun);
  return diag_invalid(call->diag, NULL,
                      "`%s` needs one %s, but the handle holds %zu; pick one with `[i]`",
                      call->entry->name, noun, count);
}

kiln_status query_one_op(entry_call *call, ir_op **op) {
  TRY(needs_one(call, call->subject.count, "op"));
  *op = call->subject.at[0];
  return KILN_OK;
}

kiln_status query_one_value(entry_call *call, ir_value **value) {
  TRY(needs_one(call, call->values.count, "value"));
  *value = call->values.at[0];
  return KILN_OK;
}

kiln_status query_structured_op(entry_call *call, ir_op **op) {
  TRY(query_one_op(call, op));
  if (ir_has_trait(*op, IR_TRAIT_STRUCTURED)) return KILN_OK;
  return diag_error(call->diag, (*op)->loc,
                    "%s has no %s, as it is not a structured op; test for one with "
                    "`:is(kiln.match.structured())`",
                    (*op)->def->name, call->entry->name);
}

ptr_map query_subject_set(entry_call *call) {
  ptr_map held = {0};
  for (size_t i = 0; i < call->subject.count; i++)
    ptr_map_put(call->scratch, &held, call->subject.at[i], call->subject.at[i]);
  return held;
}

kiln_status query_filter(entry_call *call, datum what, ir_ops ops, ir_ops *out) {
  const matcher *m = NULL;
  TRY(matcher_from(call->ctx, what, &m));
  *out = (ir_ops){0};
  for (size_t i = 0; i < ops.count; i++) {
    match_state state = {.ctx = call->ctx};
    if (match_op(m, &state, ops.at[i])) VEC_PUSH(call->scratch, *out, ops.at[i]);
    call->work += state.tests * TEST_WORK;
    TRY(state.status);
  }
  return KILN_OK;
}

kiln_status query_return_matching(entry_call *call, ir_ops ops, datum what) {
  ir_ops matching;
  TRY(query_filter(call, what, graph_in_order(call->ctx, ops), &matching));
  entry_return_ops(call, matching);
  return KILN_OK;
}
