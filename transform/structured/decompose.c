// decompose.c: the step `decompose`, the stage that applies it everywhere, and the decompositions
// of ops that compute their elements. Those that only move elements are in decompose_layout.c.
// All of them keep every bit of the result.
#include "transform/structured/decompose.h"

#include "core/ops/arith.h"
#include "core/ops/linalg.h"
#include "core/ops/tensor.h"
#include "transform/graph/marks.h"
#include "transform/stages.h"

#include <math.h>

// Starts the body of a new `linalg.generic`; `end_body` finishes it.
static ir_values begin_body(rewriter *rw, ir_op *generic) {
  rewriter_at_end(rw, ir_body(generic));
  return ir_body(generic)->args;
}

static ir_value *end_body(rewriter *rw, ir_op *generic, ir_values yielded) {
  linalg_yield(rw, yielded);
  rewriter_after(rw, generic);
  return ir_result(generic);
}

// Softmax

typedef struct {
  rewriter *rw;
  const ir_map *all, *lines; // To an element, and to the line that it is on.
  syms line_shape;
  size_t dim;
} softmax_loops;

static ir_value *reduce_lines(const softmax_loops *s, ir_value *x, ir_op_kind kind, double start) {
  rewriter *rw = s->rw;
  ir_value *empty = tensor_empty(rw, s->line_shape, x->type->element);
  ir_op *fill = linalg_fill(rw, arith_float(rw, x->type->element, start), empty);
  ir_op *op =
      linalg_generic(rw, VALUES(x), fill->results, MAPS(s->all, s->lines), loop_bit(s->dim));
  ir_values args = begin_body(rw, op);
  return end_body(rw, op, VALUES(arith_binary(rw, kind, args.at[1], args.at[0])));
}

// `x kind line`, then `finish` of that unless it is IR_OTHER.
static ir_value *map_lines(const softmax_loops *s, ir_value *x, ir_value *line, ir_value *init,
                           ir_op_kind kind, ir_op_kind finish) {
  rewriter *rw = s->rw;
  ir_op *op = linalg_generic(rw, VALUES(x, line), VALUES(init), MAPS(s->all, s->lines, s->all), 0);
  ir_values args = begin_body(rw, op);
  ir_value *y = arith_binary(rw, kind, args.at[0], args.at[1]);
  return end_body(rw, op, VALUES(finish == IR_OTHER ? y : arith_unary(rw, finish, y)));
}

static ir_value *decompose_softmax(const decomposer *d, ir_op *op) {
  rewriter *rw = d->rw;
  ir_context *ctx = rw->ctx;
  ir_value *x = ir_operand(op, 0);
  softmax_loops s = {rw, ir_map_identity(ctx, ir_rank(x)),
                     .dim = (size_t)ir_op_int(op, "dimension")};
  int_span others = {0};
  for (size_t i = 0; i < ir_rank(x); i++) {
    if (i == s.dim) continue;
    VEC_PUSH(rw->scratch, others, (int64_t)i);
    VEC_PUSH(rw->scratch, s.line_shape, sym_extent(ctx, x, i));
  }
  s.lines = ir_map_projection(ctx, ir_rank(x), others);
  ir_value *max = reduce_lines(&s, x, IR_ARITH_MAXIMUMF, -INFINITY);
  ir_value *exp =
      map_lines(&s, x, max, tensor_empty_like(rw, x, x->type->element), IR_ARITH_SUBF, IR_MATH_EXP);
  ir_value *sum = reduce_lines(&s, exp, IR_ARITH_ADDF, 0);
  return map_lines(&s, exp, sum, ir_operand(op, 1), IR_ARITH_DIVF, IR_OTHER);
}

// Ops that make elements

ir_value *decompose_region(rewriter *rw, ir_block *body, ir_value *init, syms offsets) {
  ir_context *ctx = rw->ctx;
  ir_op *op = linalg_generic(rw, (ir_values){0}, VALUES(init),
                             MAPS(ir_map_identity(ctx, offsets.count)), 0);
  begin_body(rw, op);
  ir_values position = VEC_NEW(rw->scratch, ir_values, offsets.count);
  for (size_t i = 0; i < position.count; i++)
    position.at[i] = sym_build(rw, sym_add(ctx, sym_of(ctx, linalg_index(rw, i)), offsets.at[i]));
  return end_body(rw, op, rewriter_clone_body(rw, body, position, NULL));
}

static ir_value *decompose_generate(const decomposer *d, ir_op *op) {
  ir_value *init = rewriter_build_value(d->rw, IR_TENSOR_EMPTY, ir_result(op)->type, op->operands);
  return decompose_region(d->rw, ir_body(op), init, slice_all(d->rw->ctx, init).offsets);
}

static ir_value *decompose_splat(const decomposer *d, ir_op *op) {
  ir_value *init = rewriter_build_value(d->rw, IR_TENSOR_EMPTY, ir_result(op)->type,
                                        SPAN_PART(op->operands, 1, op->operands.count - 1));
  return ir_result(linalg_fill(d->rw, ir_operand(op, 0), init));
}

static ir_value *decompose_from_elements(const decomposer *d, ir_op *op) {
  rewriter *rw = d->rw;
  const ir_type *type = ir_result(op)->type;
  ir_value *tensor = rewriter_build_value(rw, IR_TENSOR_EMPTY, type, (ir_values){0});
  ir_values position = VEC_NEW(rw->scratch, ir_values, type->shape.count);
  for (size_t i = 0; i < op->operands.count; i++) {
    int64_t rest = (int64_t)i;
    for (size_t dim = position.count; dim-- > 0; rest /= type->shape.at[dim])
      position.at[dim] = arith_index(rw, rest % type->shape.at[dim]);
    tensor = tensor_insert(rw, ir_operand(op, i), tensor, position);
  }
  return tensor;
}

static ir_value *decompose_bitcast(const decomposer *d, ir_op *op) {
  rewriter *rw = d->rw;
  ir_value *source = ir_operand(op, 0);
  const ir_type *element = ir_result(op)->type->element;
  if (source->type->element == element) return source;
  const ir_map *all = ir_map_identity(rw->ctx, ir_rank(source));
  ir_op *generic = linalg_generic(
      rw, VALUES(source), VALUES(tensor_empty_like(rw, source, element)), MAPS(all, all), 0);
  ir_values args = begin_body(rw, generic);
  return end_body(rw, generic, VALUES(arith_cast(rw, IR_ARITH_BITCAST, args.at[0], element)));
}

// The step and the stage

typedef ir_value *(*decomposition)(const decomposer *d, ir_op *op);

static const decomposition decompositions[IR_KIND_COUNT] = {
    [IR_LINALG_SOFTMAX] = decompose_softmax, [IR_LINALG_PACK] = decompose_pack,
    [IR_LINALG_UNPACK] = decompose_unpack,   [IR_TENSOR_PAD] = decompose_pad,
    [IR_TENSOR_CONCAT] = decompose_concat,   [IR_TENSOR_GENERATE] = decompose_generate,
    [IR_TENSOR_SPLAT] = decompose_splat,     [IR_TENSOR_FROM_ELEMENTS] = decompose_from_elements,
    [IR_TENSOR_RESHAPE] = decompose_reshape, [IR_TENSOR_BITCAST] = decompose_bitcast,
};

static bool can_decompose(const ir_op *op) {
  return decompositions[ir_kind(op)] && op->results.count;
}

static ir_value *decompose(const decomposer *d, ir_op *op) {
  rewriter *rw = d->rw;
  tensor_bypass_dims(rw, ir_result(op));
  rewriter_before(rw, op);
  const ir_op *before = op->previous;
  ir_value *value = tensor_cast(rw, decompositions[ir_kind(op)](d, op), ir_result(op)->type);

  // The pieces are the structured ops, so that the handle can be tiled or vectorized as it is.
  bool has_pieces = false;
  for (ir_op *piece = before ? before->next : op->block->first; piece != op; piece = piece->next) {
    if (linalg_is_structured(piece) || ir_op_attr(op, MARK_GROUP)) marks_inherit(rw, op, piece);
    if (!linalg_is_structured(piece)) continue;
    rewriter_inherit(rw, op, piece);
    has_pieces = true;
  }
  ir_op *last = op->previous == before ? NULL : op->previous;
  if (!has_pieces && last) rewriter_inherit(rw, op, last);
  rewriter_dissolve_op(rw, op, VALUES(value));
  return value;
}

ir_value *decompose_op(rewriter *rw, ir_op *op) {
  return decompose(&(decomposer){rw, .for_script = true}, op);
}

void decompose_all(rewriter *rw, ir_op *func) {
  // Backwards, so that a region is done before it is copied.
  ir_ops ops = ir_nested_ops(rw->ctx, func);
  for (size_t i = ops.count; i-- > 0;)
    if (!ops.at[i]->erased && can_decompose(ops.at[i])) decompose(&(decomposer){rw}, ops.at[i]);
}

static kiln_status apply_decompose_all(entry_call *call) {
  decompose_all(call->rw, call->op);
  return KILN_OK;
}

const registry_entry decompose_all_stage = {
    .name = "decompose_all",
    .kind = ENTRY_TRANSFORM,
    .doc = "Rewrites the tensor ops that have no buffer form as structured ops and slices.",
    .apply = apply_decompose_all,
};

static kiln_status apply_decompose(entry_call *call) {
  if (!can_decompose(call->op))
    return diag_error(call->diag, call->op->loc,
                      "cannot decompose '%s': only a softmax, pack, unpack, pad, concat, generate, "
                      "splat, from_elements, reshape or bitcast of tensors has pieces",
                      call->op->def->name);
  decompose_op(call->rw, call->op);
  return KILN_OK;
}

const registry_entry decompose_entry = {
    .name = "decompose",
    .kind = ENTRY_TRANSFORM,
    .group = "Structure",
    .doc =
        "Rewrites a softmax, pad, pack, unpack, concat or the like as structured ops. The handle "
        "then holds those, in program order: for a softmax a fill, the maximum, the "
        "exponential, a fill, the sum and the division; for a pad a fill and a copy.",
    .example = "local pieces = func:find(\"linalg.softmax\")\npieces:decompose()",
    .apply = apply_decompose,
};
