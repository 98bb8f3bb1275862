// reindex.h: giving a structured op other loops, maps and operands while its body keeps its
// meaning.
#pragma once

#include "transform/common.h"

// The op as a `linalg.generic` whose loops keep the roles that they have now, however it is edited.
ir_op *reindex_generalize(rewriter *rw, ir_op *op);
// The same for a copy in front of the op, which is its heir.
ir_op *reindex_copy(rewriter *rw, ir_op *op);
// Changes a generic in place; its results take the types of the inits. The body must have an
// argument for each operand.
void reindex_describe(rewriter *rw, ir_op *op, ir_values operands, size_t inputs, ir_maps maps,
                      loop_set reductions);

// `map` over `loops` new loops, where old loop `i` is `old_loops.at[i]`.
const ir_map *reindex_map(ir_context *ctx, const ir_map *map, affine_exprs old_loops, size_t loops);
// The value of an expression of `loops` loops, at the insertion point in a body.
ir_value *reindex_position(rewriter *rw, const affine_expr *expr, size_t loops);
// The `linalg.index` ops of the body.
ir_ops reindex_index_ops(ir_context *ctx, const ir_op *op);
// Makes each of them give the value of its old loop.
void reindex_body(rewriter *rw, ir_op *op, affine_exprs old_loops, size_t loops);

// New loop `i` takes the role, and whether it is declared a reduction, from old loop
// `origins.at[i]`; a negative origin gives neither. Call these before the op is described anew.
void reindex_roles(rewriter *rw, ir_op *op, int_span origins);
loop_set reindex_reductions(const ir_op *op, int_span origins);

// Refuses, or declares as reordering, running a reduction's loops in this order.
kiln_status reindex_check_order(entry_call *call, const ir_op *op, int_span order);
// `first`, then the other loops below `count`.
int_span reindex_complete_order(arena *a, int_span first, size_t count);
// An operand's dimensions, with those of the loops in a PARAM_LOOPS or nil last, in their order.
kiln_status reindex_operand_order(entry_call *call, const ir_op *op, size_t operand, datum names,
                                  int_span *order);

// The loop that `expr` equals once it is simplified as a sum, or -1.
int64_t reindex_bare_loop(const affine_expr *expr, size_t loops);
// Whether a loop is one result of a map, and in no other.
bool map_has_own_dim(const ir_map *map, size_t loop);
// Whether a map has each loop exactly once, and nothing else.
bool map_is_permutation(const ir_map *map);
