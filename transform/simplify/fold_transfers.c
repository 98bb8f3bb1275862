// fold_transfers.c: drops masks that are not needed, and keeps vectors from going through memory.
#include "core/analysis/bounds.h"
#include "core/ops/arith.h"
#include "transform/simplify/simplify.h"
#include "transform/vector/transfers.h"

enum { LONGEST_SEARCH = 64 };

bool simplify_transfer_bounds(rewriter *rw, ir_op *op) {
  if (!ir_is(op, IR_VECTOR_TRANSFER_READ) && !ir_is(op, IR_VECTOR_TRANSFER_WRITE)) return false;
  ir_context *ctx = rw->ctx;
  vector_transfer t = vector_transfer_of(op);
  uint32_t in_bounds = t.in_bounds;
  for (size_t i = 0; i < t.type->shape.count; i++) {
    int64_t dim = ir_map_dim_at(t.map, i);
    if (in_bounds >> i & 1 || dim < 0) continue;
    const sym *end = sym_plus(ctx, sym_of(ctx, t.indices.at[dim]), t.type->shape.at[i]);
    if (bounds_prove_le(ctx, end, sym_extent(ctx, t.base, (size_t)dim))) in_bounds |= 1U << i;
  }
  rewriter_set_attr(rw, op, "in_bounds",
                    vector_in_bounds_attr(ctx, t.type->shape.count, in_bounds));
  return in_bounds != t.in_bounds;
}

// The scalar or splat constant that every element of `tensor` equals, or NULL.
static ir_value *uniform_source(ir_context *ctx, ir_value *tensor) {
  uint64_t bits;
  while (ir_has_trait(tensor->op, IR_TRAIT_VIEW)) tensor = ir_operand(tensor->op, 0);
  if (arith_constant_bits(tensor, &bits)) return tensor;
  if (ir_is(tensor->op, IR_LINALG_FILL))
    return ir_operand(tensor->op, 0)->type == tensor->type->element ? ir_operand(tensor->op, 0)
                                                                    : NULL;
  if (!ir_is(tensor->op, IR_VECTOR_TRANSFER_WRITE)) return NULL;
  vector_transfer write = vector_transfer_of(tensor->op);
  ir_value *vector = ir_operand(tensor->op, 0);
  if (ir_is(vector->op, IR_VECTOR_BROADCAST)) vector = ir_operand(vector->op, 0);
  return (ir_is_scalar(vector->type) || arith_constant_bits(vector, &bits)) &&
                 transfer_covers(ctx, &write)
             ? vector
             : NULL;
}

static ir_value *forward_read(rewriter *rw, const vector_transfer *read) {
  ir_context *ctx = rw->ctx;
  ir_value *source = transfer_ignores_padding(read) ? uniform_source(ctx, read->base) : NULL;
  uint64_t bits;
  if (source && arith_constant_bits(source, &bits)) return arith_bits(rw, read->type, bits);
  if (source)
    return vector_broadcast(rw, arith_convert(rw, source, read->type->element, true),
                            read->type->shape);

  const ir_op *earlier = read->base->op;
  for (int i = 0; i < LONGEST_SEARCH && ir_is(earlier, IR_VECTOR_TRANSFER_WRITE); i++) {
    vector_transfer write = vector_transfer_of(earlier);
    if (transfers_match(ctx, read, &write)) return ir_operand(earlier, 0);
    if (!slices_disjoint(ctx, transfer_box(ctx, read), transfer_box(ctx, &write))) break;
    earlier = write.base->op;
  }
  return NULL;
}

static bool simplify_write(rewriter *rw, ir_op *op, const vector_transfer *write) {
  ir_context *ctx = rw->ctx;
  const ir_op *source = ir_operand(op, 0)->op, *earlier = write->base->op;
  if (ir_is(source, IR_VECTOR_TRANSFER_READ) && ir_operand(source, 0) == write->base) {
    vector_transfer read = vector_transfer_of(source);
    if (transfers_match(ctx, &read, write)) {
      rewriter_dissolve_op(rw, op, VALUES(write->base));
      return true;
    }
  }
  if (!ir_is(earlier, IR_VECTOR_TRANSFER_WRITE) && !ir_is(earlier, IR_LINALG_FILL)) return false;
  bool hides_it = transfer_covers(ctx, write);
  if (!hides_it && ir_is(earlier, IR_VECTOR_TRANSFER_WRITE) && ir_has_one_use(write->base)) {
    vector_transfer before = vector_transfer_of(earlier);
    hides_it = transfers_match(ctx, &before, write);
  }
  if (hides_it) rewriter_set_operand(rw, op, 1, ir_operand(earlier, 1));
  return hides_it;
}

// Whether the transfer goes to the start of a tensor of the shape `whole`, and would just fill it.
static bool would_fill(ir_context *ctx, const vector_transfer *t, int_span whole) {
  return ir_map_is_projected_permutation(t->map) && transfer_ignores_padding(t) &&
         slice_equal(transfer_box(ctx, t), slice_from_origin(ctx, sym_ints(ctx, whole)));
}

static vector_transfer on_whole(vector_transfer t, ir_value *whole) {
  t.base = whole;
  t.in_bounds = (1U << t.type->shape.count) - 1;
  return t;
}

static void read_whole_instead(rewriter *rw, const ir_value *corner, ir_value *whole) {
  ir_ops users = ir_users(rw->ctx, corner);
  for (size_t i = 0; i < users.count; i++) {
    if (!ir_is(users.at[i], IR_VECTOR_TRANSFER_READ)) continue;
    vector_transfer read = on_whole(vector_transfer_of(users.at[i]), whole);
    if (!would_fill(rw->ctx, &read, whole->type->shape) || !ir_is(read.padding->op, IR_UB_POISON))
      continue;
    rewriter_before(rw, users.at[i]);
    rewriter_replace_op(rw, users.at[i], VALUES(vector_read(rw, &read)));
  }
}

// Whether `insert` puts back the corner of a tensor that `write`, which has the tensor's shape,
// fills.
static bool updates_corner(ir_context *ctx, const ir_op *insert, const vector_transfer *write) {
  ir_value *whole = slice_whole(insert);
  const ir_op *corner = write->base->op;
  if (!ir_is(corner, IR_TENSOR_EXTRACT_SLICE) || slice_whole(corner) != whole ||
      !ir_shape_is_static(whole->type->shape) || ir_rank(write->base) != ir_rank(whole))
    return false;
  slice box = slice_of(ctx, insert);
  for (size_t dim = 0; dim < box.sizes.count; dim++)
    if (ir_map_find_dim(write->map, dim) < 0 && !sym_is(box.sizes.at[dim], 1)) return false;
  return would_fill(ctx, write, whole->type->shape) && slice_equal(box, slice_of(ctx, corner)) &&
         slice_equal(box, slice_from_origin(ctx, box.sizes));
}

// A tensor that is one vector, such as the lanes of a split reduction, may be updated only in a
// corner. A select does that on the whole vector, which then need not go through memory.
static bool simplify_corner_update(rewriter *rw, ir_op *insert) {
  ir_op *update = slice_part(insert)->op;
  ir_value *whole = slice_whole(insert);
  if (!ir_is(update, IR_VECTOR_TRANSFER_WRITE) || !ir_has_one_use(slice_part(insert))) return false;
  vector_transfer write = vector_transfer_of(update), all = on_whole(write, whole);
  if (!updates_corner(rw->ctx, insert, &write)) return false;
  syms sizes = slice_of(rw->ctx, insert).sizes, extents = {0};
  for (size_t i = 0; i < write.type->shape.count; i++)
    VEC_PUSH(rw->scratch, extents, sizes.at[ir_map_dim_at(write.map, i)]);
  ir_value *mask = vector_create_mask(rw, write.type->shape, extents);
  ir_value *updated = arith_select(rw, mask, ir_operand(update, 0), vector_read(rw, &all));
  ir_op *replacement = vector_write(rw, updated, &all);
  rewriter_inherit(rw, update, replacement);
  rewriter_replace_op(rw, insert, replacement->results);
  read_whole_instead(rw, write.base, whole);
  return true;
}

bool simplify_transfers(rewriter *rw, ir_op *op) {
  if (ir_is(op, IR_TENSOR_INSERT_SLICE)) return simplify_corner_update(rw, op);
  if (!ir_is(op, IR_VECTOR_TRANSFER_READ) && !ir_is(op, IR_VECTOR_TRANSFER_WRITE)) return false;
  vector_transfer t = vector_transfer_of(op);
  if (!ir_is_tensor(t.base->type)) return false;
  if (ir_is(op, IR_VECTOR_TRANSFER_WRITE)) return simplify_write(rw, op, &t);
  ir_value *known = forward_read(rw, &t);
  if (known) rewriter_replace_op(rw, op, VALUES(known));
  return known != NULL;
}
