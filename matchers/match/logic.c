// logic.c: the matchers that combine other matchers at one op, and name what they find.
#include "matchers/matcher.h"

#define PARTS_DOC "Matchers, op names or predicates."

static bool test_all(const matcher *self, match_state *state, ir_op *op) {
  for (size_t i = 0; i < self->parts.count; i++)
    if (!match_op(self->parts.at[i], state, op)) return false;
  return true;
}

static kiln_status make_all(entry_call *call) { return matcher_return(call, test_all, NULL); }

const registry_entry match_all_entry = {
    .name = "match.all",
    .kind = ENTRY_FUNCTION,
    .group = "Matchers",
    .doc = "Takes an op that meets every condition; also written `a & b`. The conditions are "
           "tested in order, up to the first that fails.",
    .params = {{"parts", PARAM_MATCHER, PARTS_DOC, .variadic = true}},
    RETURNS_MATCHER,
    .example = "local row_sum = kiln.match.all(\"linalg.generic\", kiln.match.loops(\"pr\"))",
    .apply = make_all,
};

static bool test_any(const matcher *self, match_state *state, ir_op *op) {
  const char *reasons = NULL;
  for (size_t i = 0; i < self->parts.count; i++) {
    if (match_op(self->parts.at[i], state, op)) return true;
    reasons = match_add_reason(state, reasons);
  }
  return MATCH_FAIL_BECAUSE(state, op, reasons, "matches no alternative");
}

static kiln_status make_any(entry_call *call) { return matcher_return(call, test_any, NULL); }

const registry_entry match_any_entry = {
    .name = "match.any",
    .kind = ENTRY_FUNCTION,
    .group = "Matchers",
    .doc = "Takes an op that meets one of the conditions; also written `a | b`. The first that "
           "holds gives the captures.",
    .params = {{"parts", PARAM_MATCHER, PARTS_DOC, .variadic = true}},
    RETURNS_MATCHER,
    .example = "local loops = func:find(kiln.match.any(\"scf.for\", \"scf.forall\"))",
    .apply = make_any,
};

static bool test_none(const matcher *self, match_state *state, ir_op *op) {
  for (size_t i = 0; i < self->parts.count; i++)
    if (match_op(self->parts.at[i], state, op))
      return MATCH_FAIL(state, op, "matches %s, which is excluded", self->parts.at[i]->description);
  return true;
}

static kiln_status make_none(entry_call *call) { return matcher_return(call, test_none, NULL); }

const registry_entry match_none_entry = {
    .name = "match.none",
    .kind = ENTRY_FUNCTION,
    .group = "Matchers",
    .doc = "Takes an op that meets none of the conditions; for one, also written `~a`. Captures "
           "nothing.",
    .params = {{"parts", PARAM_MATCHER, PARTS_DOC, .variadic = true}},
    RETURNS_MATCHER,
    .example = "local plain = kiln.match.reduction() & kiln.match.none(kiln.match.contraction())",
    .apply = make_none,
};

static bool test_optional(const matcher *self, match_state *state, ir_op *op) {
  if (state->capturing) match_op(self->parts.at[0], state, op);
  return true;
}

static kiln_status make_optional(entry_call *call) {
  return matcher_return(call, test_optional, NULL);
}

const registry_entry match_optional_entry = {
    .name = "match.optional",
    .kind = ENTRY_FUNCTION,
    .group = "Matchers",
    .doc = "Takes every op, and keeps the captures of `part` if that matches.",
    .params = {{"part", PARAM_MATCHER, PART_DOC}},
    RETURNS_MATCHER,
    .example = "local match = kiln.match\n"
               "local maybe_fill = match.optional(match.init(1, match.capture(\"fill\", "
               "\"linalg.fill\")))",
    .apply = make_optional,
};

static bool test_capture(const matcher *self, match_state *state, ir_op *op) {
  if (!test_all(self, state, op)) return false;
  match_capture_op(state, self->data, op);
  return true;
}

static kiln_status make_capture(entry_call *call) {
  const char *name = call->args[0].string;
  if (str_equal(name, "root"))
    return diag_invalid(call->diag, NULL,
                        "the capture 'root' is always the matched op; choose another name");
  return matcher_return(call, test_capture, ir_intern(call->ctx, name, strlen(name)));
}

const registry_entry match_capture_entry = {
    .name = "match.capture",
    .kind = ENTRY_FUNCTION,
    .group = "Matchers",
    .doc = "Takes what `part` takes, and names the op in the table that `match` returns. All ops "
           "captured under one name are in one handle.",
    .params = {{"name", PARAM_STRING, "Anything but `root`."},
               {"part", PARAM_MATCHER, PART_DOC " Left out: every op.", .optional = true}},
    RETURNS_MATCHER,
    .example = "local parts = op:match(kiln.match.input(1, kiln.match.capture(\"source\")))",
    .apply = make_capture,
};
