// collapse.h: making one loop of several, and one dimension of those that they index.
#pragma once

#include "transform/structured/reindex.h"

// Each group becomes one loop, in which its last member runs fastest. The first is its leader.
typedef VEC(int_span) loop_groups;

// Whether the map has the group as consecutive dimensions and nowhere else, or not at all.
bool collapse_fits(const ir_map *map, int_span group);
const sym *collapse_extent(rewriter *rw, syms extents, int_span group);
// The value of one member of the group that `loop` runs over, at the insertion point in a body.
ir_value *collapse_position(rewriter *rw, size_t loop, int_span group, size_t member, syms extents);

// A `tensor.collapse_shape` of groups of these sizes, unless none is needed; and the way back.
ir_value *collapse_tensor(rewriter *rw, ir_value *tensor, int_span sizes);
// What `tensor` was expanded from by these very groups, or NULL.
ir_value *collapse_undone(ir_context *ctx, const ir_value *tensor, int_span sizes);
ir_value *collapse_undo(rewriter *rw, ir_value *tensor, int_span sizes, ir_value *like);

// Builds, in front of `op`, its heir with a loop for each group; every loop is in one. It works on
// `operands` through `maps`, which are over the old loops, and name a group whole or, where the
// operand is collapsed already, by its leader. `*results` have the types of those inits.
ir_op *collapse_op(rewriter *rw, ir_op *op, loop_groups groups, ir_values operands, ir_maps maps,
                   ir_values *results);
