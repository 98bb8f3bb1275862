// shape_rules.h: what the verifiers of the linalg, tensor, memref and vector ops share, on top of
// rules.h. Every `rule_` function reports its fault at the op.
#pragma once

#include "core/ops/rules.h"

// `what` names the thing that has the type.
kiln_status rule_type(ir_context *ctx, const ir_op *op, const char *what, const ir_type *found,
                      const ir_type *wanted);
kiln_status rule_same_element(ir_context *ctx, const ir_op *op, const ir_type *a, const ir_type *b);
// That `type` has this shape, wherever both know the extent.
kiln_status rule_shape(ir_context *ctx, const ir_op *op, const ir_type *type, int_span shape);
// That there is one of `values` for each IR_DYNAMIC in `statics`.
kiln_status rule_dynamics(ir_context *ctx, const ir_op *op, const char *what, int_span statics,
                          ir_values values);
// The same for the attribute `name`, which must also have `count` entries.
kiln_status rule_mixed(ir_context *ctx, const ir_op *op, const char *name, size_t count,
                       ir_values values);
// That no known entry of the attribute `name` is negative.
kiln_status rule_not_negative(ir_context *ctx, const ir_op *op, const char *name);
// That the region takes arguments of these types, and ends by passing values of the types
// `yielded` to a `terminator`.
kiln_status rule_body(ir_context *ctx, const ir_op *op, ir_types args, ir_op_kind terminator,
                      ir_types yielded);

// These accept NULL.
bool attr_is_int(const ir_attr *attr, unsigned width);
bool attr_is_ints(const ir_attr *attr, unsigned width);     // `array<i64: 1, 2>`
bool attr_is_int_list(const ir_attr *attr, unsigned width); // `[1, 2]`
// For `prefix<case>`, the text from the case on; otherwise NULL.
const char *attr_enum_case(const ir_attr *attr, const char *prefix);
bool attr_is_enum(const ir_attr *attr, const char *prefix, const char *name);

// Arithmetic on extents, strides and offsets: unknown if an operand is, or on overflow.
int64_t extent_add(int64_t a, int64_t b);
int64_t extent_mul(int64_t a, int64_t b);
static inline bool extents_compatible(int64_t a, int64_t b) {
  return a == b || a == IR_DYNAMIC || b == IR_DYNAMIC;
}
// `[2, ?]`, in scratch memory.
const char *text_of_extents(ir_context *ctx, int_span extents);
// Whether each is a position below `count`, and none repeats. `count` is at most 64.
bool are_distinct_positions(int_span positions, size_t count);
