// roles.h: what becomes of each op when a function is partitioned, and what kind of work it does.
#pragma once

#include "core/ops/linalg.h"

typedef enum {
  ROLE_HOST,    // Stays in the host function.
  ROLE_CONTROL, // The same, and its regions are partitioned.
  ROLE_VIEW,    // A cast or reshape: free on the host, and copied into a dispatch where it must be.
  ROLE_COPIED,  // A slice, fill or empty tensor: each dispatch that uses it has its own.
  ROLE_WORK,    // Moves into one dispatch.
} op_role;

// Costs O(ops nested in it), and disregards marks.
op_role role_of(const ir_op *op);
// Whether all that passes between the ops of these regions could pass through the host.
bool regions_can_be_partitioned(const ir_op *op);

// The ops in the regions of `root` and of the ROLE_CONTROL ops in those, in program order.
ir_ops host_level_ops(ir_context *ctx, const ir_op *root);

// A dispatch is named after its op of the latest kind.
typedef enum {
  WORK_OTHER,
  WORK_PLACEMENT, // Puts its operands into a larger tensor.
  WORK_ELEMENTWISE,
  WORK_REDUCTION, // Also a product that reads its larger operand once, such as a matvec.
  WORK_PRODUCT,   // A contraction or convolution.
} work_kind;

work_kind work_of(const ir_op *op);
// Whether the op reads each element of this operand exactly once, unit loops aside.
bool reads_once(const ir_op *op, size_t operand);
// The static extent of a loop, or IR_DYNAMIC.
int64_t static_extent(const ir_op *op, size_t loop);
bool is_reshape(const ir_op *op);
// A tensor constant whose elements are all equal.
bool is_splat_constant(const ir_op *op);
// Builds the fill that equals such a constant.
ir_value *fill_like_splat(rewriter *rw, const ir_op *constant);

// How many elements the values have in all; infinite if that is dynamic.
double count_elements(ir_values values);
// Whether a result that was made from constants takes little enough memory to be kept.
static inline bool is_worth_keeping(double source_elements, double result_elements) {
  return result_elements <= 4 * source_elements;
}
