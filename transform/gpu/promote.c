// promote.c: gives an operand a tile of its own in shared memory, which all threads fill together.
// The tile starts from `tensor.empty` in a loop of blocks or warps, which makes it shared. A pad in
// front of the operand becomes a fill of the tile with a copy into its corner, and an elementwise
// op that makes the elements takes the place of that copy.
#include "core/ops/slice.h"
#include "core/ops/tensor.h"
#include "transform/gpu/distribute.h"
#include "transform/gpu/staging.h"
#include "transform/structured/fuse.h"
#include "transform/structured/padding.h"
#include "transform/structured/reindex.h"

enum { OPERAND, PADDING, SWIZZLE, ORDER };
enum { MOST_PADDING = 1024 };

typedef struct {
  entry_call *call;
  rewriter *rw;
  const ir_map *layout; // From the operand's dimensions to the tile's.
  ir_ops marked;
} promotion;

static kiln_status read_options(entry_call *call) {
  datum padding = call->args[PADDING];
  if (!datum_given(padding)) return KILN_OK;
  if (datum_true(call->args[SWIZZLE]))
    return diag_invalid(call->diag, NULL, "give `padding` or `swizzle`, not both");
  if (padding.integer < 0 || padding.integer > MOST_PADDING)
    return diag_invalid(call->diag, NULL, "`padding` is from 0 to %d elements", MOST_PADDING);
  return KILN_OK;
}

// What the operand takes of shared memory with its padding; 0 unless it is promoted.
static int64_t tile_bytes(ir_context *ctx, ir_value *operand) {
  const ir_op *maker = gpu_uncast(operand)->op;
  if (ir_is(maker, IR_TENSOR_INSERT_SLICE)) maker = slice_whole(maker)->op;
  int_span shape;
  if (!gpu_is_collective(maker, GPU_COPY) || !gpu_capacity(ctx, operand, &shape) || !shape.count)
    return 0;
  shape.at[gpu_row_dim(shape)] += gpu_padding(maker);
  int64_t count = ir_shape_count(shape), most = INT64_C(1) << 48;
  return (count == IR_DYNAMIC ? most : min_i64(count, most)) *
         (int64_t)dtype_size(operand->type->scalar);
}

// An op needs all its inputs' tiles at once. Its result may be in registers by then.
static kiln_status check_room(entry_call *call, const ir_op *op, size_t promoted) {
  size_t inputs = linalg_inputs(op).count;
  int64_t bytes = promoted < inputs ? 0 : tile_bytes(call->ctx, ir_operand(op, promoted));
  for (size_t i = 0; promoted < inputs && i < inputs; i++)
    bytes += tile_bytes(call->ctx, ir_operand(op, i));
  return gpu_check_shared(call->ctx, call->target, op, bytes);
}

// A pad in the same launch that the operand is a slice of would fill shared memory a second time.
static void bring_pad_along(entry_call *call, size_t operand) {
  ir_op *maker = ir_operand(call->op, operand)->op, *loop = ir_parent(call->op);
  while (ir_is(maker, IR_TENSOR_EXTRACT_SLICE) || ir_is(maker, IR_TENSOR_CAST))
    maker = ir_operand(maker, 0)->op;
  if (!ir_is(maker, IR_TENSOR_PAD) || !producer_is_composite(maker) || !gpu_launch_of(maker) ||
      !ir_has_trait(loop, IR_TRAIT_LOOP) || ir_contains(loop, maker))
    return;
  fuse_producer_slices(call->rw, maker, loop, &(ir_ops){0});
}

static syms in_layout(const promotion *p, syms list) {
  syms placed = VEC_NEW(p->rw->scratch, syms, list.count);
  for (size_t dim = 0; dim < list.count; dim++)
    placed.at[dim] = list.at[ir_map_dim_at(p->layout, dim)];
  return placed;
}

static ir_op *set_operand_in_layout(const promotion *p, ir_op *op, size_t operand, ir_value *tile) {
  rewriter *rw = p->rw;
  if (!ir_map_is_identity(p->layout)) {
    op = reindex_generalize(rw, op);
    ir_maps maps = linalg_maps(rw->ctx, op);
    maps.at[operand] = ir_map_compose(rw->ctx, p->layout, maps.at[operand]);
    rewriter_set_attr(rw, op, "indexing_maps", linalg_maps_attr(rw->ctx, maps));
  }
  rewriter_set_operand(rw, op, operand, tile);
  return op;
}

static ir_value *mark(promotion *p, ir_op *op) {
  datum padding = p->call->args[PADDING];
  gpu_set_collective(p->rw, op, GPU_COPY);
  rewriter_set_attr(p->rw, op, GPU_PADDING,
                    datum_given(padding) ? ir_attr_i64(p->rw->ctx, padding.integer) : NULL);
  rewriter_set_attr(p->rw, op, GPU_SWIZZLE,
                    datum_true(p->call->args[SWIZZLE]) ? ir_attr_unit(p->rw->ctx) : NULL);
  VEC_PUSH(p->rw->scratch, p->marked, op);
  return ir_result(op);
}

// Whether the op that makes `value` can write the tile itself, and no more often than it runs now.
static bool can_take_over(const promotion *p, const ir_value *value) {
  return value->op && value->op->block == p->call->op->block && ir_has_one_use(value) &&
         gpu_copy_fits(p->rw->ctx, value->op) && !ir_op_has_effects(value->op);
}

// Builds at the insertion point, and leaves it where it was.
static ir_value *write_into(promotion *p, ir_value *source, ir_value *place) {
  rewriter *rw = p->rw;
  ir_point point = rw->point;
  ir_op *writer = padding_can_refill(source) ? padding_refill(rw, source->op, place)
                  : can_take_over(p, source) ? rewriter_clone(rw, source->op, NULL)
                                             : linalg_copy(rw, source, place);
  writer = set_operand_in_layout(p, writer, writer->operands.count - 1, place);
  rewriter_set_type(rw, ir_result(writer), place->type);
  rw->point = point;
  return mark(p, writer);
}

// The value that `op` pads with, at the insertion point, if it is a pad at the high end; or NULL.
static ir_value *high_padding(rewriter *rw, const ir_op *op) {
  ir_value *padding = ir_is(op, IR_TENSOR_PAD) ? tensor_uniform_padding(op) : NULL;
  if (!padding) return NULL;
  syms low = tensor_pad_low(rw->ctx, op);
  for (size_t dim = 0; dim < low.count; dim++)
    if (!sym_is(low.at[dim], 0)) return NULL;
  return ir_defined_inside(padding, op) ? ir_result(rewriter_clone(rw, padding->op, NULL))
                                        : padding;
}

static bool is_filled_with(const ir_value *tensor, const ir_value *scalar) {
  const ir_value *own = padding_can_refill(tensor) ? ir_operand(tensor->op, 0) : NULL;
  return own && ir_is(own->op, IR_ARITH_CONSTANT) && ir_is(scalar->op, IR_ARITH_CONSTANT) &&
         own->op->attrs == scalar->op->attrs;
}

static ir_value *build_tile(promotion *p, ir_value *value) {
  rewriter *rw = p->rw;
  ir_context *ctx = rw->ctx;
  ir_value *tile = tensor_empty(rw, in_layout(p, sym_shape(ctx, value)), value->type->element);
  ir_value *padding = high_padding(rw, value->op);
  if (!padding) return write_into(p, value, tile);
  ir_value *source = gpu_uncast(ir_operand(value->op, 0));
  if (is_filled_with(source, padding)) return write_into(p, source, tile);
  tile = mark(p, linalg_fill(rw, padding, tile));
  rewriter_inherit(rw, value->op, tile->op);
  slice corner = slice_from_origin(ctx, in_layout(p, sym_shape(ctx, source)));
  return slice_insert(rw, write_into(p, source, slice_extract(rw, tile, corner)), tile, corner);
}

// Erases the casts and the pad behind an operand that was replaced, and the op that made it.
static void erase_unused_makers(rewriter *rw, ir_value *value) {
  for (bool goes_on = true; goes_on && value->op;) {
    ir_op *op = value->op;
    goes_on = ir_is(op, IR_TENSOR_CAST) || ir_is(op, IR_TENSOR_PAD);
    if (goes_on) value = ir_operand(op, 0);
    goes_on &= erase_if_only_measured(rw, op);
  }
}

// Returns the op, which a new layout generalizes.
static ir_op *use_tile(const promotion *p, size_t operand, ir_value *tile) {
  ir_op *op = p->call->op;
  if (ir_map_is_identity(p->layout)) tile = tensor_cast(p->rw, tile, ir_operand(op, operand)->type);
  return set_operand_in_layout(p, op, operand, tile);
}

static kiln_status apply_promote(entry_call *call) {
  ir_op *op = call->op;
  TRY(read_options(call));
  TRY(gpu_require_target(call));
  TRY(require_structured(call, op));
  size_t operand = (size_t)call->args[OPERAND].integer - 1;
  if (operand >= op->operands.count || !ir_rank(ir_operand(op, operand)))
    return diag_error(call->diag, op->loc,
                      "operand %zu is no tensor with dimensions; %s has %zu operands", operand + 1,
                      op->def->name, op->operands.count);
  if (gpu_group_of(op) != GPU_BLOCK && gpu_group_of(op) != GPU_WARP)
    return diag_error(call->diag, op->loc,
                      "only a block or a warp shares memory; promote after mapping a loop to "
                      "those, and before mapping one to threads");
  if (!gpu_capacity(call->ctx, ir_operand(op, operand), &(int_span){0}))
    return diag_error(call->diag, op->loc,
                      "the size of the operand has no known bound; tile its loops first");
  int_span order;
  TRY(reindex_operand_order(call, op, operand, call->args[ORDER], &order));
  promotion p = {call, call->rw, ir_map_projection(call->ctx, order.count, order)};
  if (operand >= linalg_inputs(op).count && !ir_map_is_identity(p.layout))
    return diag_error(call->diag, op->loc, "an init keeps its layout; leave out `order`");

  bring_pad_along(call, operand);
  ir_value *old = ir_operand(op, operand);
  rewriter_before(p.rw, op);
  op = use_tile(&p, operand, build_tile(&p, gpu_uncast(old)));
  erase_unused_makers(p.rw, old);
  entry_return_ops(call, p.marked);
  return check_room(call, op, operand);
}

const registry_entry promote_entry = {
    .name = "promote",
    .kind = ENTRY_TRANSFORM,
    .group = "GPU",
    .doc = "Gives an operand a tile in shared memory, which the threads of the block or warp fill "
           "together, right before the op. Each moves 16 bytes at a time, or as many as are known "
           "to be aligned, with `cp.async` where the tile is a plain copy. If the operand comes "
           "from a pad in the same launch, a fill, or an elementwise op in the same loop, that "
           "becomes part of the copy. `pipeline` on the loop around it keeps several tiles under "
           "way.",
    .params = {{"operand", PARAM_POSITIVE, "Counted from 1, inputs first."},
               {"padding", PARAM_INT,
                "Unused elements after each row, which move the rows to different banks.",
                .option = true},
               {"swizzle", PARAM_BOOL,
                "Permutes the 16-byte pieces of each row instead, which takes no room. A tile that "
                "anything but `mma` reads, or whose rows are not 32, 64 or a multiple of 128 "
                "bytes, is padded by 16 bytes.",
                .option = true},
               {"order", PARAM_LOOPS,
                "For an input: the loops that become the tile's last dimensions, in this order.",
                .option = true}},
    .returns = "The ops that fill the tile.",
    .example = "matmul:promote(1, { swizzle = true })",
    .apply = apply_promote,
};
