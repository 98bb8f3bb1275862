// parallelize.c: makes an `scf.forall` of an `scf.for` whose trips keep to their own tiles.
#include "core/analysis/bounds.h"
#include "transform/loop/nest.h"
#include "transform/loop/partition.h"

enum { MAX_TILES = 256 };

// The form that unrolling leaves: along `dim`, the boxes lie in a band that the next trip leaves
// behind.
static bool keep_to_band(ir_context *ctx, const ir_op *loop, ir_ops slices, size_t dim) {
  ir_value *iv = loop_ivs(loop).at[0];
  const sym *start = slice_of(ctx, slices.at[0]).offsets.at[dim];
  const sym *next = sym_add(ctx, sym_of(ctx, iv), loop_range_of(ctx, loop, 0).step);
  const sym *end = sym_replace(ctx, start, iv, next);
  if (sym_varies_in(sym_replace(ctx, start, iv, sym_int(ctx, 0)), loop) ||
      sym_varies_in(sym_sub(ctx, end, start), loop))
    return false;
  for (size_t i = 0; i < slices.count; i++) {
    slice box = slice_of(ctx, slices.at[i]);
    if (!slice_has_unit_strides(box) || !bounds_prove_le(ctx, start, box.offsets.at[dim]) ||
        !bounds_prove_le(ctx, sym_add(ctx, box.offsets.at[dim], box.sizes.at[dim]), end))
      return false;
  }
  return true;
}

// Whether two trips whose boxes meet along `dim` must have the same offset there.
static bool is_on_grid(ir_context *ctx, const ir_op *loop, slice box, size_t dim) {
  const sym *offset = box.offsets.at[dim];
  int64_t width;
  if (!bounds_upper(ctx, box.sizes.at[dim], &width)) return false;
  int64_t pitch = 0;
  for (size_t i = 0; i < offset->terms.count; i++) {
    if (!sym_varies_in(sym_of_atom(ctx, offset->terms.at[i].atom), loop)) continue;
    for (int64_t other = offset->terms.at[i].coefficient, rest; other; other = rest) {
      if (other == INT64_MIN) return false;
      rest = pitch % other;
      pitch = other;
    }
  }
  return width <= max_i64(pitch, -pitch);
}

// Whether an atom has one value for all trips that agree on the atoms in `known`.
static bool is_known(ir_context *ctx, const ir_op *loop, syms known, const sym *atom) {
  for (size_t i = 0; i < known.count; i++)
    if (sym_equal(known.at[i], atom)) return true;
  if (!sym_varies_in(atom, loop)) return true;
  const ir_value *value = atom->terms.at[0].atom.value;
  if (!value || !ir_is(value->op, IR_ARITH_MULI)) return false;
  for (size_t i = 0; i < value->op->operands.count; i++) {
    const sym *factor = sym_of(ctx, ir_operand(value->op, i));
    bool is_same = !sym_varies_in(factor, loop);
    for (size_t j = 0; j < known.count; j++) is_same |= sym_equal(known.at[j], factor);
    if (!is_same) return false;
  }
  return true;
}

// The form that coalescing leaves: the offsets are the digits of the induction variable. An offset
// with one unknown atom tells that atom, and so on, until the variable itself is told.
static bool offsets_tell_trip(ir_context *ctx, const ir_op *loop, ir_ops slices) {
  slice box = slice_of(ctx, slices.at[0]);
  for (size_t i = 1; i < slices.count; i++)
    if (!slice_equal(box, slice_of(ctx, slices.at[i]))) return false;
  syms known = {0};
  size_t rank = box.offsets.count;
  for (size_t turn = 0; turn < rank * rank; turn++) {
    const sym *offset = box.offsets.at[turn % rank];
    syms unknown = {0};
    for (size_t i = 0; i < offset->terms.count; i++) {
      const sym *atom = sym_of_atom(ctx, offset->terms.at[i].atom);
      if (!is_known(ctx, loop, known, atom)) VEC_PUSH(ctx->scratch, unknown, atom);
    }
    if (unknown.count == 1 && is_on_grid(ctx, loop, box, turn % rank))
      VEC_APPEND(ctx->scratch, known, unknown);
  }
  return slice_has_unit_strides(box) &&
         is_known(ctx, loop, known, sym_of(ctx, loop_ivs(loop).at[0]));
}

// The insertions that lead from a carried tensor to its yield, in order. Empty unless they are all
// that does, are disjoint, and have no other reader.
static ir_ops find_insertions(ir_context *ctx, const ir_op *loop, size_t position) {
  ir_ops inserts = {0};
  const ir_value *value = ir_operand(ir_body(loop)->last, position);
  for (; value != loop_carried(loop).at[position]; value = slice_whole(value->op)) {
    if (!ir_is(value->op, IR_TENSOR_INSERT_SLICE) || !ir_has_one_use(value) ||
        inserts.count == MAX_TILES)
      return (ir_ops){0};
    for (size_t i = 0; i < inserts.count; i++)
      if (!slices_disjoint(ctx, slice_of(ctx, inserts.at[i]), slice_of(ctx, value->op)))
        return (ir_ops){0};
    VEC_PUSH(ctx->scratch, inserts, value->op);
  }
  ir_sort_in_program_order(inserts);
  return inserts;
}

static bool is_shared_out(ir_context *ctx, const ir_op *loop, size_t position) {
  if (loop_partition_of(ctx, loop, position).disjoint) return true;
  const ir_value *carried = loop_carried(loop).at[position];
  ir_ops slices = find_insertions(ctx, loop, position);
  if (!slices.count) return false;
  IR_FOR_USES (use, carried) {
    if (ir_is(use->user, IR_TENSOR_EXTRACT_SLICE))
      VEC_PUSH(ctx->scratch, slices, use->user);
    else if (!ir_is(use->user, IR_TENSOR_DIM) && (use->user != slices.at[0] || use->index != 1))
      return false;
  }
  for (size_t dim = 0; dim < ir_rank(carried); dim++)
    if (keep_to_band(ctx, loop, slices, dim)) return true;
  return offsets_tell_trip(ctx, loop, slices);
}

static kiln_status check_independent(entry_call *call, ir_op *loop) {
  const ir_op *effect = find_effect(loop);
  if (effect)
    return diag_error(call->diag, effect->loc,
                      "%s has an effect, which the trips must have in order; parallelize a loop "
                      "on tensors, before `bufferize`",
                      effect->def->name);
  nest_forward_slices(call->rw, ir_body(loop));
  for (size_t i = 0; i < loop->results.count; i++) {
    if (ir_operand(ir_body(loop)->last, i) == loop_carried(loop).at[i]) {
      rewriter_replace_uses(call->rw, loop->results.at[i], loop_inits(loop).at[i]);
      loop_remove_carried(call->rw, loop, i--);
    } else if (!is_shared_out(call->ctx, loop, i)) {
      return diag_error(call->diag, loop->loc,
                        "the trips cannot be shown to keep to their own tiles of result %zu, so "
                        "they could race; for a reduction use `split_reduction`",
                        i + 1);
    }
  }
  return KILN_OK;
}

static kiln_status apply_parallelize(entry_call *call) {
  ir_op *loop = call->op;
  TRY(require_loop(call, loop));
  if (ir_is(loop, IR_SCF_FORALL)) return KILN_OK;
  loop_count_in_indices(call->rw, loop);
  TRY(check_independent(call, loop));
  nest_make_parallel(call->rw, loop);
  return KILN_OK;
}

const registry_entry parallelize_entry = {
    .name = "parallelize",
    .kind = ENTRY_TRANSFORM,
    .group = "Loops",
    .doc = "Makes a sequential loop parallel. Each trip must read and write only its own tile of "
           "every tensor that the loop carries, so a reduction loop is refused. The handle holds "
           "the `scf.forall`; a loop that is parallel already stays as it is.",
    .example = "rows:parallelize()",
    .apply = apply_parallelize,
};
