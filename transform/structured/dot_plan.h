// dot_plan.h: what `use_dot_product` has decided, for the two files that carry it out.
#pragma once

#include "matchers/dot_step.h"
#include "matchers/narrow_product.h"
#include "transform/common.h"

// How the factors go into an instruction.
typedef struct {
  const dot_form *form;
  bool swaps; // The first factor is the instruction's second operand.
  int64_t bias[2];
  double cost; // How many elements the correction adds up.
} dot_encoding;

typedef struct {
  entry_call *call;
  rewriter *rw;
  ir_op *op;
  narrow_factor factors[2];
  size_t loop; // Along which the numbers are gathered.
  dot_encoding how;
  syms extents;
  const sym *words; // The new extent of `loop`.
  ir_ops gathers, others;
} dot_plan;

static inline ir_value *dot_tensor(const dot_plan *p, size_t side) {
  return ir_operand(p->op, p->factors[side].input);
}

static inline const ir_map *dot_map(const dot_plan *p, size_t side) {
  return linalg_map(p->op, p->factors[side].input);
}

static inline const ir_map *dot_result_map(const dot_plan *p) {
  return linalg_map(p->op, p->op->operands.count - 1);
}

// Whether the correction needs the sums of a factor.
static inline bool dot_needs_sum(const dot_plan *p, const dot_encoding *how, size_t side) {
  return how->bias[!side] || p->factors[!side].zero_point;
}

// Builds in front of the op, and returns its init plus whatever the sum of the words lacks.
ir_value *dot_correct_init(dot_plan *p);
