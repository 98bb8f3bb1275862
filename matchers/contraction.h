// contraction.h: recognizes `out += a * b` in any spelling, and gives each loop its role.
#pragma once

#include "core/ops/linalg.h"

typedef struct {
  // In both inputs and the result; in the first and the result; in the second and the result; and
  // in both inputs only.
  loop_set batch, m, n, k;
} contraction;

// Whether `op` has two inputs and a result, all read through projected permutations, and adds the
// product of its inputs, perhaps converted, to its result along at least one loop.
bool contraction_analyze(const ir_op *op, contraction *out);
// The part of that which concerns the body, whatever the maps are.
bool contraction_has_body(const ir_op *op);
// The op whose first two operands are the factors of what the body adds to its one result, or NULL.
const ir_op *contraction_added_product(const ir_op *op);
// `value` of a body, before any conversions between number types.
ir_value *contraction_unconverted(ir_value *value);
// The loops that a map uses, in any way.
loop_set loops_used_by(const ir_map *map);
