// vector.h: building and reading the vector ops.
// Partial tiles need no mask operand: a transfer whose dimension is not `in_bounds` stops at the
// end of its tensor. Reads pad with `ub.poison`, so spare lanes hold anything, and vector code
// keeps them from mattering. Transfers move `i1` memory as `i8` lanes that hold 0 or 1.
#pragma once

#include "core/analysis/sym.h"

// `vector.transfer_read` or `transfer_write`.
typedef struct {
  ir_value *base; // A tensor or memref.
  ir_values indices;
  // From the base's dimensions to the vector's; a result of 0 broadcasts.
  const ir_map *map;
  const ir_type *type; // Of the vector.
  uint32_t in_bounds;  // Bit `i`: the vector's dimension `i` is known to fit in the base.
  ir_value *padding;   // Reads. NULL asks `vector_read` for poison.
  ir_value *mask;      // Optional.
} vector_transfer;

vector_transfer vector_transfer_of(const ir_op *op);
ir_value *vector_read(rewriter *rw, const vector_transfer *transfer);
ir_op *vector_write(rewriter *rw, ir_value *vector, const vector_transfer *transfer);
const ir_attr *vector_in_bounds_attr(ir_context *ctx, size_t rank, uint32_t in_bounds);

ir_value *ub_poison(rewriter *rw, const ir_type *type);
// These two return `value` itself where they would change nothing.
ir_value *vector_broadcast(rewriter *rw, ir_value *value, int_span shape);
ir_value *vector_shape_cast(rewriter *rw, ir_value *value, int_span shape);
ir_value *vector_extract(rewriter *rw, ir_value *vector, int_span position);
ir_value *vector_slice(rewriter *rw, ir_value *vector, int_span offsets, int_span sizes);
// 0, 1, 2 and so on, as indices.
ir_value *vector_step(rewriter *rw, int64_t lanes);
ir_value *vector_create_mask(rewriter *rw, int_span shape, syms extents);
// Of a vector of rank 1. `kind` is as MLIR spells it: "add", "and", "maximumf".
ir_value *vector_reduction(rewriter *rw, const char *kind, ir_value *vector);
// The arith op that a `vector.reduction` applies; IR_OTHER if its kind does not fit its type.
ir_op_kind vector_reduction_combiner(const ir_op *op);
// Lane `i` is `base[indices..., last index + offsets[i]]`, counted in row-major order.
ir_value *vector_gather(rewriter *rw, ir_value *base, ir_values indices, ir_value *offsets,
                        ir_value *mask, ir_value *passthrough);
