// scf.h: one view of `scf.for` and `scf.forall`, and building the scf ops.
#pragma once

#include "core/analysis/shapes.h"
#include "core/ops/slice.h"

// The lists of an `scf.forall`, in the order of its operands. An `scf.for` has one value for each
// of the first three.
enum { FORALL_LOWER, FORALL_UPPER, FORALL_STEP, LOOP_BOUNDS, FORALL_OUTS = LOOP_BOUNDS };
extern const char *const forall_lists[LOOP_BOUNDS]; // The attributes with their static parts.

// The spans are the op's own, so they go stale when it gains or loses a carried value.
ir_values loop_ivs(const ir_op *loop);
ir_values loop_inits(const ir_op *loop);
ir_values loop_carried(const ir_op *loop); // The block arguments that the inits become.
size_t loop_first_init(const ir_op *loop); // Its position among the operands.

typedef struct {
  const sym *lower, *upper, *step;
} loop_range;
typedef VEC(loop_range) loop_ranges;

// Of one induction variable, which must be an `index`: see `loop_counts_indices`.
loop_range loop_range_of(ir_context *ctx, const ir_op *loop, size_t iv);
// The same for a copy of the loop whose operands are mapped.
loop_range loop_range_mapped(ir_context *ctx, const ir_op *loop, size_t iv,
                             const ir_mapping *mapping);
// Builds in front of the loop, and leaves the insertion point there.
void loop_set_range(rewriter *rw, ir_op *loop, size_t iv, loop_range range);
bool loop_counts_indices(const ir_op *loop);
// Whether the number of trips is known. A loop that runs backwards has none.
bool loop_constant_trips(ir_context *ctx, loop_range range, int64_t *trips);

// The loop starts with a terminator that passes the carried values on unchanged. The insertion
// point stays outside.
ir_op *scf_for(rewriter *rw, loop_range range, ir_values inits);
ir_op *scf_forall(rewriter *rw, loop_ranges ranges, ir_values inits);
// Both regions are left empty, for the caller to fill and end with `scf_yield`.
ir_op *scf_if(rewriter *rw, ir_value *condition, ir_types results);
ir_op *scf_yield(rewriter *rw, ir_values values);

// Adds a carried value in place, passed on unchanged, and returns its position.
size_t loop_add_carried(rewriter *rw, ir_op *loop, ir_value *init);
// Removes a carried value. Its result must be unused; uses of its argument get the init.
void loop_remove_carried(rewriter *rw, ir_op *loop, size_t position);
// Makes each trip write `tile` into a box of a carried tensor.
void loop_yield_tile(rewriter *rw, ir_op *loop, size_t position, ir_value *tile, slice box);
// The one op by which each trip writes a box straight into a carried tensor, or NULL.
ir_op *loop_tile_insert(const ir_op *loop, size_t position);
