// matcher.h: a condition on an op, which may name the ops that it finds on the way.
// Matchers never change once made, and never change the IR. A match that fails formats no text
// unless it was asked to explain itself. Size, depth and the work of one match are limited, so no
// script can make one overflow the stack or run for ever.
#pragma once

#include "core/interp/registry.h"

// Using matchers.

// From a PARAM_MATCHER, or nil for one that takes every op. Lasts for the call. A name that is no
// op is an error.
kiln_status matcher_from(ir_context *ctx, datum what, const matcher **out);
// Fails only if a Lua predicate does, or at the limit on work. Scratch is left as it was found.
kiln_status matcher_test(ir_context *ctx, const matcher *m, ir_op *op, bool *matched);

// Writing matchers.

typedef VEC(const matcher *) matchers;

// One attempt to match. Its lists and text are in scratch memory.
typedef struct {
  ir_context *ctx;
  bool capturing, explaining;
  datum_fields captures; // In the order made; a name may repeat.
  const char *why;       // If explaining: the latest failure, as lines of text.
  kiln_status status;    // Once this is not KILN_OK, every test fails.
  size_t tests;
} match_state;

typedef bool match_test(const matcher *self, match_state *state, ir_op *op);

struct matcher {
  match_test *test;
  const char *description; // The Lua that makes it.
  matchers parts;
  const void *data; // What `test` needs besides.
  size_t size, depth;
};

// Tests `op`. A failure leaves the captures as they were.
bool match_op(const matcher *m, match_state *state, ir_op *op);
// The condition that every matcher of loops, maps or a body starts with.
bool match_structured(match_state *state, const ir_op *op);
// These do nothing for an empty handle or NULL.
void match_capture(match_state *state, const char *name, datum handle);
void match_capture_op(match_state *state, const char *name, ir_op *op);

// Has the value false. The message is a clause about the op, and is evaluated only if explaining.
#define MATCH_FAIL(state, op, ...)                                                                 \
  ((state)->explaining && (match_explain((state), (op), NULL, __VA_ARGS__), false))
// The same, followed by the failures of parts, which `match_add_reason` has gathered.
#define MATCH_FAIL_BECAUSE(state, op, reasons, ...)                                                \
  ((state)->explaining && (match_explain((state), (op), (reasons), __VA_ARGS__), false))
void match_explain(match_state *state, const ir_op *op, const char *reasons, const char *format,
                   ...) PRINTF_LIKE(4, 5);
// `reasons`, which starts as NULL, and then the latest failure.
const char *match_add_reason(match_state *state, const char *reasons);

// Finishes a `kiln.match` function: returns a matcher in the context's memory, where `data` must be
// too. Its parts are the call's PARAM_MATCHER arguments, in order.
kiln_status matcher_return(entry_call *call, match_test *test, const void *data);
// For its entry.
#define PART_DOC "A matcher, an op name or a predicate."
#define RETURNS_MATCHER .returns = "a matcher", .return_types = "kiln.Matcher"

// `file:line:column`, in scratch memory.
const char *match_location(ir_context *ctx, const ir_op *op);
