// dot_step.h: what one dot-product instruction computes, as ops of the arith dialect.
// The ops say all of it, so every transform, the evaluator and any back end can take them as they
// are. A back end with the instruction recognizes them, on scalars or vectors, by a mark on the
// last one. The mark only permits: it can come from the payload's text, so the ops are checked.
#pragma once

#include "core/interp/dot_forms.h"
#include "core/ir/rewriter.h"

typedef struct {
  const dot_form *form;
  ir_value *accumulator;
  ir_value *words[2]; // Either may be a scalar that stands for all lanes.
} dot_step;

// On scalars. Returns the new accumulator.
ir_value *dot_step_build(rewriter *rw, dot_step step);
// Whether `op` ends such a step.
bool dot_step_analyze(const ir_op *op, dot_step *out);
