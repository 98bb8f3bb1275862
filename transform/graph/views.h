// views.h: reshapes between any two shapes that have a common refinement, and giving an op the
// loops that suit one. Dynamic sizes take part as far as they are multiples of each other by form,
// so nothing here relies on a run-time check that might come later.
#pragma once

#include "transform/graph/roles.h"

// The value behind a chain of `expand_shape` and `collapse_shape`.
ir_value *behind_reshapes(ir_value *value);
// The shape without unit dimensions that both collapse from, if there is one.
bool refine_shapes(ir_context *ctx, syms a, syms b, syms *fine);
// Replaces the chain that ends in `op` by the shortest that does the same.
void shorten_reshapes(rewriter *rw, ir_op *op);

// New loops for a structured op.
typedef struct {
  syms old_extents, extents;
  // For each old loop, the new ones that stand in its place in each operand. A unit loop may have
  // none. Of loops that are collapsed into one, only the first has any.
  int_span parts[MAX_LOOPS];
} loop_reshaping;

// The loops with which an operand has the shape `fine`, a refinement of its own, and with which
// there are no unit loops. False if the op cannot have them.
bool plan_split(ir_context *ctx, const ir_op *op, size_t operand, syms fine, loop_reshaping *out);
// The same for a shape `coarse` of which the operand's is a refinement.
bool plan_collapse(ir_context *ctx, const ir_op *op, size_t operand, syms coarse,
                   loop_reshaping *out);
// Returns the op, now a generic between reshapes. Each element is computed as it was before.
ir_op *reshape_loops(rewriter *rw, ir_op *op, const loop_reshaping *plan);
