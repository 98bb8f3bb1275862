// padding.c: what `pad` and `pack` share: room for whole tiles, and guards for the extra trips.
#include "transform/structured/padding.h"

#include "core/analysis/bounds.h"
#include "core/ops/arith.h"
#include "core/ops/scf.h"
#include "matchers/loop_names.h"
#include "transform/common.h"
#include "transform/structured/reindex.h"

enum { LARGEST_MULTIPLE = 1 << 20 };

kiln_status padding_read_multiples(entry_call *call, datum sizes, int_span *multiples) {
  TRY(loop_sizes_from(call->ctx, call->op, sizes, multiples));
  for (size_t i = 0; i < multiples->count; i++)
    if (multiples->at[i] > LARGEST_MULTIPLE)
      return diag_error(call->diag, call->op->loc,
                        "a multiple of %" PRId64 " is too large; the limit is %d", multiples->at[i],
                        LARGEST_MULTIPLE);
  return KILN_OK;
}

const sym *padding_tile_count(ir_context *ctx, const sym *extent, int64_t multiple) {
  const sym *count = sym_ceildiv(ctx, extent, multiple);
  int64_t constant;
  return bounds_constant(ctx, count, &constant) ? sym_int(ctx, constant) : count;
}

bool padding_can_forget(const ir_op *op, size_t operand) {
  return ir_is(ir_operand(op, operand)->op, IR_TENSOR_EMPTY) ||
         (operand >= linalg_inputs(op).count && linalg_overwrites(op, operand));
}

bool padding_can_refill(const ir_value *value) {
  return ir_is(value->op, IR_LINALG_FILL) && ir_operand(value->op, 0)->type == value->type->element;
}

ir_op *padding_refill(rewriter *rw, ir_op *fill, ir_value *init) {
  const location *loc = rw->loc;
  rw->loc = fill->loc;
  ir_op *again = linalg_fill(rw, ir_operand(fill, 0), init);
  rw->loc = loc;
  rewriter_inherit(rw, fill, again);
  return again;
}

typedef struct {
  rewriter *rw;
  ir_op *op;
  loop_set padded;
  syms extents;
  affine_exprs positions;
} guard;

// Whether the trip is a real one along each of `loops`; NULL if there are none.
static ir_value *build_is_real(const guard *p, loop_set loops) {
  ir_value *all = NULL;
  for (; loops; loops &= loops - 1) {
    size_t loop = (size_t)__builtin_ctz(loops);
    ir_value *index = reindex_position(p->rw, p->positions.at[loop], linalg_loop_count(p->op));
    ir_value *real = arith_cmpi(p->rw, CMPI_SLT, index, sym_build(p->rw, p->extents.at[loop]));
    all = all ? arith_binary(p->rw, IR_ARITH_ANDI, all, real) : real;
  }
  return all;
}

static void guard_operand(rewriter *rw, ir_op *op, size_t index, ir_value *real, int64_t harmless) {
  ir_value *operand = ir_operand(op, index);
  rewriter_before(rw, op);
  rewriter_set_operand(rw, op, index,
                       arith_select(rw, real, operand, arith_int(rw, operand->type, harmless)));
}

static void guard_traps(const guard *p) {
  ir_op *padded = p->op;
  rewriter *rw = p->rw;
  ir_ops body = ir_nested_ops(rw->ctx, padded);
  rewriter_at_start(rw, ir_body(padded));
  ir_value *real = build_is_real(p, p->padded);
  for (size_t i = 0; i < body.count; i++) {
    ir_op *op = body.at[i];
    if (op->regions.count || !bounds_may_trap(rw->ctx, op)) continue;
    if (ir_is(op, IR_CF_ASSERT)) {
      const char *message = plain_assert_message(rw->scratch, op);
      rewriter_set_attr(rw, op, "msg", ir_attr_string(rw->ctx, message));
      rewriter_set_attr(rw, op, ASSERT_FORMAT, NULL);
      guard_operand(rw, op, 0, real, 1);
    } else if (ir_has_trait(op, IR_TRAIT_ELEMENTWISE)) {
      guard_operand(rw, op, 1, real, 1);
    } else {
      for (size_t j = 1 + ir_is(op, IR_TENSOR_INSERT); j < op->operands.count; j++)
        guard_operand(rw, op, j, real, 0);
    }
  }
}

// An affine op may divide by any sum of its operands, and in a branch that no real trip takes even
// index 0 may be out of range.
static bool lacks_harmless_operands(const ir_op *op) {
  return ir_op_attr(op, "map") ||
         (ir_is(op, IR_TENSOR_EXTRACT) && !linalg_is_structured(ir_parent(op)) &&
          ir_shape_count(ir_operand(op, 0)->type->shape) <= 0);
}

static bool needs_branch(ir_context *ctx, const ir_op *padded) {
  IR_FOR_OPS (op, ir_body(padded))
    if (!can_be_masked(op)) return true;
  IR_WALK (op, padded)
    if (lacks_harmless_operands(op) && bounds_may_trap(ctx, op)) return true;
  return false;
}

// The extra trips skip the whole body, and yield zeros.
static void branch_around_body(const guard *p) {
  rewriter *rw = p->rw;
  ir_op *yield = ir_body(p->op)->last, *first = ir_body(p->op)->first;
  rewriter_before(rw, yield);
  ir_op *last = yield->previous;
  ir_op *branch = scf_if(rw, build_is_real(p, p->padded), ir_value_types(rw->ctx, yield->operands));
  rewriter_at_end(rw, branch->regions.at[0]);
  for (ir_op *op = first, *next, *end = last->next; op != end; op = next) {
    next = op->next;
    if (!ir_is(op, IR_LINALG_INDEX)) rewriter_move(rw, op);
  }
  scf_yield(rw, yield->operands);
  rewriter_at_end(rw, branch->regions.at[1]);
  ir_values zeros = VEC_COPY(rw->scratch, yield->operands);
  for (size_t i = 0; i < zeros.count; i++) zeros.at[i] = arith_bits(rw, zeros.at[i]->type, 0);
  scf_yield(rw, zeros);
  rewriter_set_operands(rw, yield, branch->results);
}

static void guard_accumulators(const guard *p) {
  ir_op *padded = p->op;
  ir_op *yield = ir_body(padded)->last;
  rewriter_before(p->rw, yield);
  for (size_t i = 0, operand = linalg_inputs(padded).count; i < yield->operands.count;
       i++, operand++) {
    loop_set along = p->padded;
    for (size_t loop = 0; loop < p->extents.count; loop++)
      if (ir_map_uses_dim(linalg_map(padded, operand), loop)) along &= ~loop_bit(loop);
    if (along)
      rewriter_set_operand(p->rw, yield, i,
                           arith_select(p->rw, build_is_real(p, along), ir_operand(yield, i),
                                        ir_body(padded)->args.at[operand]));
  }
}

ir_op *padding_guard(rewriter *rw, ir_op *op, loop_set padded, syms extents, affine_exprs positions,
                     bool is_neutral) {
  bool may_trap = bounds_may_trap(rw->ctx, op), branches = needs_branch(rw->ctx, op);
  if (!padded || (is_neutral && !may_trap && !branches)) return op;
  guard g = {rw, reindex_generalize(rw, op), padded, extents, positions};
  if (branches)
    branch_around_body(&g);
  else if (may_trap)
    guard_traps(&g);
  // Values that are neutral need not stay so once a divisor or an index is replaced.
  guard_accumulators(&g);
  return g.op;
}
