// ring.c: sizes rings, and reads and writes their slots.
#include "transform/loop/ring.h"

#include "core/analysis/bounds.h"
#include "core/ops/tensor.h"

enum { MAX_ELEMENTS = 1 << 28 };

// A bound may be far above every size that occurs, and then allocating for it could fail.
static bool is_too_large(syms shape) {
  int64_t room = MAX_ELEMENTS;
  for (size_t dim = 0; dim < shape.count; dim++) room /= max_i64(sym_static(shape.at[dim]), 1);
  return room == 0;
}

// An upper bound of `size` that is the same on all trips, or NULL.
static const sym *invariant_bound(ir_context *ctx, const sym *size, const ir_op *loop) {
  int64_t bound;
  if (bounds_upper(ctx, size, &bound)) return sym_int(ctx, bound);
  if (!sym_varies_in(size, loop)) return size;
  const ir_value *atom = size->terms.at[0].atom.value;
  syms choices = atom && ir_is(atom->op, IR_AFFINE_MIN) ? sym_choices(ctx, atom->op) : (syms){0};
  for (size_t i = 0; i < choices.count; i++)
    if (!sym_varies_in(choices.at[i], loop) && bounds_prove_le(ctx, size, choices.at[i]))
      return choices.at[i];
  return NULL;
}

kiln_status ring_create(entry_call *call, const ir_op *loop, ir_value *tile, int64_t slots,
                        ir_value **ring) {
  ir_context *ctx = call->ctx;
  if (ir_rank(tile) >= MAX_RANK)
    return diag_error(call->diag, tile->op->loc,
                      "the buffers would have more than %d dimensions; drop unit dimensions first",
                      MAX_RANK);
  syms shape = {0};
  VEC_PUSH(call->scratch, shape, sym_int(ctx, slots));
  for (size_t dim = 0; dim < ir_rank(tile); dim++) {
    const sym *bound = invariant_bound(ctx, sym_extent(ctx, tile, dim), loop);
    if (!bound)
      return diag_error(call->diag, tile->op->loc,
                        "the size of this tensor has no bound that holds on all trips; tile it by "
                        "constant sizes");
    VEC_PUSH(call->scratch, shape, sym_build_max(call->rw, bound, sym_int(ctx, 0)));
  }
  if (is_too_large(shape))
    return diag_error(call->diag, tile->op->loc,
                      "the buffers would hold more than %d elements; use smaller tiles",
                      MAX_ELEMENTS);
  *ring = tensor_empty(call->rw, shape, tile->type->element);
  return KILN_OK;
}

static slice slot_box(ir_context *ctx, const ir_value *ring, const sym *trip, ir_value *tile) {
  syms sizes = {0};
  VEC_PUSH(ctx->scratch, sizes, sym_int(ctx, 1));
  VEC_APPEND(ctx->scratch, sizes, sym_shape(ctx, tile));
  slice box = slice_from_origin(ctx, sizes);
  box.offsets.at[0] = sym_mod(ctx, trip, ring->type->shape.at[0]);
  return box;
}

ir_value *ring_read(rewriter *rw, ir_value *ring, const sym *trip, ir_value *like) {
  int_span kept = VEC_NEW(rw->scratch, int_span, ir_rank(like));
  for (size_t dim = 0; dim < kept.count; dim++) kept.at[dim] = (int64_t)dim + 1;
  return tensor_cast(rw, slice_extract_dims(rw, ring, slot_box(rw->ctx, ring, trip, like), kept),
                     like->type);
}

ir_value *ring_write(rewriter *rw, ir_value *ring, const sym *trip, ir_value *tile) {
  slice box = slot_box(rw->ctx, ring, trip, tile);
  int_span shape = VEC_NEW(rw->scratch, int_span, ir_rank(tile));
  for (size_t dim = 0; dim < shape.count; dim++) shape.at[dim] = sym_static(box.sizes.at[dim + 1]);
  tile = tensor_cast(rw, tile, ir_type_tensor(rw->ctx, shape, tile->type->element));
  return slice_insert(rw, tile, ring, box);
}

static bool holds_temporaries(const ir_op *loop, size_t position) {
  const ir_op *ring = loop_inits(loop).at[position]->op;
  return ir_is(ring, IR_TENSOR_EMPTY) && ir_op_attr(ring, RING_OF_TEMPORARIES) &&
         !loop->results.at[position]->uses && loop_tile_insert(loop, position);
}

int64_t ring_dissolve_temporaries(rewriter *rw, ir_op *loop) {
  int64_t slots = 0;
  for (size_t i = loop->results.count; i--;) {
    if (!holds_temporaries(loop, i)) continue;
    ir_value *ring = loop_inits(loop).at[i];
    ir_op *insert = loop_tile_insert(loop, i);
    slots = max_i64(slots, ring->type->shape.at[0]);
    ir_ops users = ir_users(rw->ctx, loop_carried(loop).at[i]);
    for (size_t j = 0; j < users.count; j++) {
      if (!ir_is(users.at[j], IR_TENSOR_EXTRACT_SLICE)) continue;
      ir_value *slot = ir_result(users.at[j]);
      rewriter_before(rw, slot->op);
      ir_value *empty = tensor_empty_like(rw, slot, slot->type->element);
      dissolve_and_tidy(rw, slot->op, VALUES(tensor_cast(rw, empty, slot->type)));
    }
    loop_remove_carried(rw, loop, i);
    erase_if_only_measured(rw, insert);
    erase_dead_bookkeeping(rw, VALUES(ring));
  }
  return slots;
}
