// dependent_sum.c: the matcher of the sums that `reduce_online` takes.
#include "matchers/dependent.h"
#include "matchers/matcher.h"

static bool test_dependent_sum(const matcher *self, match_state *state, ir_op *op) {
  (void)self;
  dependent_reductions found;
  if (!dependent_analyze(state->ctx, op, &found)) {
    if (found.obstacle == op) return MATCH_FAIL(state, op, "%s", found.reason);
    if (state->explaining) match_explain(state, found.obstacle, NULL, "%s", found.reason);
    return MATCH_FAIL_BECAUSE(state, op, state->why, "is no dependent sum");
  }
  match_capture_op(state, "first", found.first);
  for (size_t i = 0; i < found.ops.count; i++) {
    if (dependent_is_sum(&found, found.ops.at[i])) match_capture_op(state, "sums", found.ops.at[i]);
    if (linalg_is_structured(found.ops.at[i])) match_capture_op(state, "ops", found.ops.at[i]);
  }
  return true;
}

static kiln_status make_dependent_sum(entry_call *call) {
  return matcher_return(call, test_dependent_sum, NULL);
}

const registry_entry match_dependent_sum_entry = {
    .name = "match.dependent_sum",
    .kind = ENTRY_FUNCTION,
    .group = "Matchers",
    .doc = "Takes a sum that needs an earlier reduction along the same axis, and that "
           "`reduce_online` can compute in one pass with it: the sum of a softmax or a "
           "log-sum-exp, the second contraction of an attention, or a variance. Captures:\n\n"
           "| Name | Holds |\n|---|---|\n"
           "| `first` | the maximum, or the sum behind the mean |\n"
           "| `sums` | the op, and the sums in front of it that depend on `first` too |\n"
           "| `ops` | all of these, and the linalg ops between them |",
    RETURNS_MATCHER,
    .example = "local sums = func:find(kiln.match.dependent_sum())\n"
               "sums[#sums]:reduce_online(256)",
    .apply = make_dependent_sum,
};
