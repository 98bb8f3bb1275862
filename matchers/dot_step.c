// dot_step.c: builds and recognizes `accumulator + ((a0 * b0 + a1 * b1) + ...)`.
#include "matchers/dot_step.h"

#include "core/ops/arith.h"

#define DOT_MARK "kiln.dot"

static ir_op_kind sum_kind(const dot_form *form) {
  return form->kind == DOT_BF16 ? IR_ARITH_ADDF : IR_ARITH_ADDI;
}

static ir_op_kind product_kind(const dot_form *form) {
  return form->kind == DOT_BF16 ? IR_ARITH_MULF : IR_ARITH_MULI;
}

static ir_op_kind extension_kind(const dot_form *form, size_t side) {
  if (form->kind == DOT_BF16) return IR_ARITH_EXTF;
  return form->is_unsigned[side] ? IR_ARITH_EXTUI : IR_ARITH_EXTSI;
}

static ir_value *build_number(rewriter *rw, dot_step step, size_t side, int64_t position) {
  const dot_form *form = step.form;
  ir_value *x = step.words[side];
  if (position)
    x = arith_binary(rw, IR_ARITH_SHRUI, x, arith_int(rw, x->type, position * form->width));
  x = arith_cast(rw, IR_ARITH_TRUNCI, x, ir_type_int(rw->ctx, form->width));
  if (form->kind == DOT_BF16)
    x = arith_cast(rw, IR_ARITH_BITCAST, x, ir_type_float(rw->ctx, DTYPE_BF16));
  return arith_cast(rw, extension_kind(form, side), x, step.accumulator->type);
}

ir_value *dot_step_build(rewriter *rw, dot_step step) {
  ir_value *sum = NULL;
  for (int64_t i = 0; i < dot_form_depth(step.form); i++) {
    ir_value *a = build_number(rw, step, 0, i), *b = build_number(rw, step, 1, i);
    ir_value *product = arith_binary(rw, product_kind(step.form), a, b);
    sum = sum ? arith_binary(rw, sum_kind(step.form), sum, product) : product;
  }
  sum = arith_binary(rw, sum_kind(step.form), step.accumulator, sum);
  rewriter_set_attr(rw, sum->op, DOT_MARK, ir_attr_string(rw->ctx, step.form->name));
  return sum;
}

static ir_value *unsplatted(ir_value *value) {
  bool is_splat =
      ir_is(value->op, IR_VECTOR_BROADCAST) && ir_is_scalar(ir_operand(value->op, 0)->type);
  return is_splat ? ir_operand(value->op, 0) : value;
}

// An operand of the op that makes `value`; NULL if that is of another kind, or `value` is NULL.
static ir_value *operand_of(ir_value *value, ir_op_kind kind, size_t operand) {
  const ir_op *op = value ? unsplatted(value)->op : NULL;
  return ir_is(op, kind) ? unsplatted(ir_operand(op, operand)) : NULL;
}

// The word that `number` is taken from as `build_number` does it, or NULL.
static ir_value *word_of(const dot_form *form, ir_value *number, size_t side, int64_t position) {
  ir_value *x = operand_of(number, extension_kind(form, side), 0);
  if (!x || x->type->scalar.width != form->width) return NULL;
  if (form->kind == DOT_BF16)
    x = x->type->scalar.kind == DTYPE_BF16 ? operand_of(x, IR_ARITH_BITCAST, 0) : NULL;
  x = operand_of(x, IR_ARITH_TRUNCI, 0);
  if (!x || x->type->scalar.width != DOT_WORD_BITS) return NULL;
  if (!position) return x;
  ir_value *shift = operand_of(x, IR_ARITH_SHRUI, 1);
  int64_t bits;
  bool is_in_place = shift && arith_constant_int(shift, &bits) && bits == position * form->width;
  return is_in_place ? operand_of(x, IR_ARITH_SHRUI, 0) : NULL;
}

bool dot_step_analyze(const ir_op *op, dot_step *out) {
  const ir_attr *mark = ir_op_attr(op, DOT_MARK);
  const dot_form *form = mark && mark->kind == IR_ATTR_STRING ? dot_form_named(mark->text) : NULL;
  if (!form || !ir_is(op, sum_kind(form)) || ir_result(op)->type->scalar.width != DOT_WORD_BITS)
    return false;
  *out = (dot_step){form, ir_operand(op, 0)};
  ir_value *sum = ir_operand(op, 1);
  for (int64_t i = dot_form_depth(form); i-- > 0; sum = operand_of(sum, sum_kind(form), 0)) {
    ir_value *product = i ? operand_of(sum, sum_kind(form), 1) : sum;
    for (size_t side = 0; side < 2; side++) {
      ir_value *word = word_of(form, operand_of(product, product_kind(form), side), side, i);
      if (!word || (out->words[side] && out->words[side] != word)) return false;
      out->words[side] = word;
    }
  }
  return true;
}
