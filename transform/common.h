// common.h: the refusals and the tidying that many transforms share.
#pragma once

#include "core/interp/registry.h"
#include "matchers/combiner.h"

// The steps of the loops that kiln makes stop here, so that sums of a few cannot overflow.
#define LARGEST_STEP (INT64_C(1) << 40)

// Each refuses any other kind of op.
kiln_status require_structured(entry_call *call, const ir_op *op); // On tensors.
kiln_status require_loop(entry_call *call, const ir_op *op);       // `scf.for` or `scf.forall`.
kiln_status require_function(entry_call *call, const ir_op *op);
kiln_status require_sequential_loop(entry_call *call, const ir_op *op);

// Refuses a reduction whose combiners are not all known, and declares the step a reordering one if
// the result can round differently. `what` is a phrase such as "splitting the reduction".
kiln_status require_combiners(entry_call *call, const ir_op *op, const char *what, combiners *out);
// Refuses a declared combiner whose elements may not change places.
kiln_status require_commutative(entry_call *call, const ir_op *op, const char *what,
                                combiners found);
// Both, for a step that visits the elements in another order, which also moves ties.
kiln_status require_any_order(entry_call *call, const ir_op *op, const char *what);

// The first op, `op` or one nested in it, whose effect is more than a check or a prefetch; or NULL.
const ir_op *find_effect(const ir_op *op);

// `value` as it was before any `tensor.cast`.
ir_value *behind_casts(const ir_value *value);
// Whether an op only computes indices or names part of a tensor.
bool is_bookkeeping(const ir_op *op);
// Whether an op is part of what the name of a linalg op implies, and so must stay as it is.
bool is_in_named_body(const ir_op *op);
// Whether a check shows the operands of this comparison when it fails.
bool explains_an_assert(const ir_op *op);
// The message of a `cf.assert` for a check that cannot show those operands: a `?` stands for each
// that is no constant.
const char *plain_assert_message(arena *scratch, const ir_op *check);
// Whether an op of a body can run on made-up values once its divisors, indices and checks are
// masked. A loop may never end on them, and a slice may leave its tensor.
bool can_be_masked(const ir_op *op);
// Erases the bookkeeping ops that make `values` as far as they are unused, and so on upwards.
void erase_dead_bookkeeping(rewriter *rw, ir_values values);
// Erases the ops in front of `op`, in its block, that are dead or that only those use.
void erase_dead_before(rewriter *rw, const ir_op *op);
// Replaces `op` as `rewriter_dissolve_op` does, and tidies the bookkeeping that only it used.
void dissolve_and_tidy(rewriter *rw, ir_op *op, ir_values values);
// Erases `op` if nothing but questions about its sizes needs it. Returns whether it did.
bool erase_if_only_measured(rewriter *rw, ir_op *op);

// Moves the ops between two of one block that need the first behind the second. If one of them has
// an effect, or the second needs it, moves none and returns that one. Costs O(ops in between).
const ir_op *sink_dependents(rewriter *rw, ir_op *first, ir_op *second);

// Those of `ops` that are not erased, in program order.
ir_ops live_ops(arena *scratch, ir_ops ops);
