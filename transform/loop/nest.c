// nest.c: composes and forwards the slices between the levels of a nest.
#include "transform/loop/nest.h"

#include "core/ops/tensor.h"
#include "transform/gpu/mapping.h"

// How far back a slice looks for insertions, and an extremum for its equal.
enum { LONGEST_SEARCH = 1024 };

bool nest_is_plain_slice(ir_context *ctx, const ir_op *op) {
  return ir_rank(slice_part(op)) == ir_rank(slice_whole(op)) &&
         slice_has_unit_strides(slice_of(ctx, op));
}

static void redirect_dims(rewriter *rw, ir_op *extract, ir_value *whole, slice box, int_span kept) {
  rewriter_before(rw, extract);
  bool is_all = kept.count == ir_rank(whole) && slice_covers(rw->ctx, box, whole) &&
                ir_shapes_compatible(whole->type->shape, ir_result(extract)->type->shape);
  ir_value *part = is_all ? whole : slice_extract_dims(rw, whole, box, kept);
  if (!is_all) rewriter_inherit(rw, extract, part->op);
  dissolve_and_tidy(rw, extract, VALUES(tensor_cast(rw, part, ir_result(extract)->type)));
}

void nest_redirect_slice(rewriter *rw, ir_op *extract, ir_value *whole, slice box) {
  redirect_dims(rw, extract, whole, box, slice_kept_dims(rw->ctx, extract));
}

// The box of `inner` in the whole of `outer`, which has unit strides and may drop dimensions.
static slice box_through(ir_context *ctx, const ir_op *outer, const ir_op *inner) {
  slice box = slice_of(ctx, outer), part = slice_of(ctx, inner);
  int_span kept = slice_kept_dims(ctx, outer);
  for (size_t i = 0; i < kept.count; i++) {
    box.offsets.at[kept.at[i]] = sym_add(ctx, box.offsets.at[kept.at[i]], part.offsets.at[i]);
    box.sizes.at[kept.at[i]] = part.sizes.at[i];
    box.strides.at[kept.at[i]] = part.strides.at[i];
  }
  return box;
}

// The op of this kind that makes `value`, perhaps behind casts; or NULL.
static ir_op *made_by(const ir_value *value, ir_op_kind kind) {
  ir_op *op = behind_casts(value)->op;
  return ir_is(op, kind) ? op : NULL;
}

static void compose_extract(rewriter *rw, ir_op *op) {
  ir_context *ctx = rw->ctx;
  const ir_op *outer = made_by(slice_whole(op), IR_TENSOR_EXTRACT_SLICE);
  if (!outer || outer->block != op->block || !slice_has_unit_strides(slice_of(ctx, outer))) return;
  int_span kept = slice_kept_dims(ctx, op), outer_kept = slice_kept_dims(ctx, outer);
  for (size_t i = 0; i < kept.count; i++) kept.at[i] = outer_kept.at[kept.at[i]];
  redirect_dims(rw, op, slice_whole(outer), box_through(ctx, outer, op), kept);
}

static void compose_insert(rewriter *rw, ir_op *op) {
  ir_context *ctx = rw->ctx;
  ir_op *inner = made_by(slice_part(op), IR_TENSOR_INSERT_SLICE);
  const ir_op *tile = inner ? made_by(slice_whole(inner), IR_TENSOR_EXTRACT_SLICE) : NULL;
  if (!tile || slice_whole(tile) != slice_whole(op) || !slice_has_unit_strides(slice_of(ctx, op)) ||
      !int_span_equal(slice_kept_dims(ctx, tile), slice_kept_dims(ctx, op)) ||
      !slice_equal(slice_of(ctx, tile), slice_of(ctx, op)) ||
      ir_rank(slice_part(inner)) != ir_rank(slice_whole(inner)))
    return;
  rewriter_before(rw, op);
  // The new box may show more of the part's sizes than the old one did.
  int_span shape = VEC_NEW(rw->scratch, int_span, ir_rank(slice_part(inner)));
  syms sizes = slice_of(ctx, inner).sizes;
  for (size_t i = 0; i < shape.count; i++)
    shape.at[i] = sym_stays_operand(sizes.at[i]) ? IR_DYNAMIC : sym_static(sizes.at[i]);
  ir_value *part = slice_part(inner);
  part = tensor_cast(rw, part, ir_type_tensor(ctx, shape, part->type->element));
  ir_value *whole = slice_insert(rw, part, slice_whole(op), box_through(ctx, op, inner));
  rewriter_inherit(rw, op, whole->op);
  rewriter_inherit(rw, inner, whole->op);
  dissolve_and_tidy(rw, op, VALUES(whole));
  erase_if_only_measured(rw, inner);
}

static ir_ops ops_of_kind(arena *scratch, const ir_block *block, ir_op_kind kind) {
  ir_ops ops = {0};
  IR_FOR_OPS (op, block)
    if (ir_is(op, kind)) VEC_PUSH(scratch, ops, op);
  return ops;
}

// Insertions go first and from the inside out, while each still sees the extraction of its level.
void nest_compose_slices(rewriter *rw, ir_block *block) {
  ir_ops ops = ops_of_kind(rw->scratch, block, IR_TENSOR_INSERT_SLICE);
  for (size_t i = 0; i < ops.count; i++)
    if (!ops.at[i]->erased) compose_insert(rw, ops.at[i]);
  ops = ops_of_kind(rw->scratch, block, IR_TENSOR_EXTRACT_SLICE);
  for (size_t i = 0; i < ops.count; i++)
    if (!ops.at[i]->erased) compose_extract(rw, ops.at[i]);
}

static void forward_extract(rewriter *rw, ir_op *op) {
  ir_context *ctx = rw->ctx;
  slice box = slice_of(ctx, op);
  ir_value *whole = slice_whole(op);
  for (int i = 0; i < LONGEST_SEARCH && ir_is(whole->op, IR_TENSOR_INSERT_SLICE); i++) {
    slice written = slice_of(ctx, whole->op);
    if (slice_equal(box, written) && slice_part(whole->op)->type == ir_result(op)->type) {
      dissolve_and_tidy(rw, op, VALUES(slice_part(whole->op)));
      return;
    }
    if (!slices_disjoint(ctx, box, written)) break;
    whole = slice_whole(whole->op);
  }
  rewriter_set_operand(rw, op, 0, whole);
}

void nest_forward_slices(rewriter *rw, ir_block *block) {
  ir_ops ops = ops_of_kind(rw->scratch, block, IR_TENSOR_EXTRACT_SLICE);
  for (size_t i = 0; i < ops.count; i++)
    if (!ops.at[i]->erased) forward_extract(rw, ops.at[i]);
}

void nest_merge_extrema(rewriter *rw, ir_block *block) {
  ir_ops kept = {0};
  VEC(syms) choices = {0};
  for (ir_op *op = block->first, *next; op; op = next) {
    next = op->next;
    if (!ir_is(op, IR_AFFINE_MIN) && !ir_is(op, IR_AFFINE_MAX)) continue;
    syms own = sym_choices(rw->ctx, op);
    size_t i = kept.count > LONGEST_SEARCH ? kept.count - LONGEST_SEARCH : 0;
    while (i < kept.count && (kept.at[i]->def != op->def || !syms_equal(choices.at[i], own))) i++;
    if (i < kept.count) {
      rewriter_replace_op(rw, op, kept.at[i]->results);
    } else if (own.count) {
      VEC_PUSH(rw->scratch, kept, op);
      VEC_PUSH(rw->scratch, choices, own);
    }
  }
}

static const char *const mapping_attrs[] = {GPU_MAP, GPU_BLOCK_THREADS, GPU_BAND};

bool nest_mapped_alike(const ir_op *a, const ir_op *b) {
  for (size_t i = 0; i < COUNT_OF(mapping_attrs); i++)
    if (ir_op_attr(a, mapping_attrs[i]) != ir_op_attr(b, mapping_attrs[i])) return false;
  return true;
}

void nest_copy_mapping(rewriter *rw, const ir_op *from, ir_op *to) {
  for (size_t i = 0; i < COUNT_OF(mapping_attrs); i++)
    rewriter_set_attr(rw, to, mapping_attrs[i], ir_op_attr(from, mapping_attrs[i]));
}

static void share_out(rewriter *rw, ir_op *forall, size_t position, ir_value *next) {
  ir_value *carried = loop_carried(forall).at[position];
  while (next != carried) {
    ir_op *insert = next->op;
    assert(ir_is(insert, IR_TENSOR_INSERT_SLICE));
    ir_values operands = VEC_COPY(rw->scratch, insert->operands);
    next = operands.at[1];
    operands.at[1] = carried;
    rewriter_at_start(rw, ir_body(ir_body(forall)->last));
    ir_op_state state = {IR_TENSOR_PARALLEL_INSERT_SLICE, .loc = insert->loc, .operands = operands,
                         .attrs = insert->attrs->entries};
    rewriter_inherit(rw, insert, rewriter_build(rw, &state));
    rewriter_erase_if_dead(rw, insert);
  }
}

ir_op *nest_make_parallel(rewriter *rw, ir_op *loop) {
  rewriter_before(rw, loop);
  loop_range range = loop_range_of(rw->ctx, loop, 0);
  ir_op *forall = scf_forall(rw, (loop_ranges){&range, 1}, loop_inits(loop));
  rewriter_at_end(rw, ir_body(forall));
  ir_values next = loop_inline_trip(rw, loop, loop_ivs(forall), loop_carried(forall));
  rewriter_inherit(rw, loop, forall);
  dissolve_and_tidy(rw, loop, forall->results);
  for (size_t i = 0; i < next.count; i++) share_out(rw, forall, i, next.at[i]);
  return forall;
}
