// tile.c: wraps an op in loops over its tiles.
// The loops of a softmax, pad, pack or unpack are the dimensions of its result.
#include "core/ops/tensor.h"
#include "matchers/loop_names.h"
#include "transform/structured/fuse.h"
#include "transform/structured/reindex.h"

static const sym *extent_of(ir_context *ctx, const ir_op *op, size_t loop) {
  return linalg_is_structured(op) ? linalg_extent(ctx, op, loop)
                                  : sym_extent(ctx, ir_result(op), loop);
}

static kiln_status read_levels(entry_call *call, ir_op *op, tile_levels *levels) {
  ir_context *ctx = call->ctx;
  int_span sizes, order = {0};
  TRY(loop_sizes_from(ctx, op, call->args[TILE_SIZES], &sizes));
  if (datum_given(call->args[TILE_ORDER]))
    TRY(loops_from_names(ctx, op, call->args[TILE_ORDER], &order));
  order = reindex_complete_order(call->scratch, order, sizes.count);

  rewriter_before(call->rw, op);
  for (size_t i = 0; i < order.count; i++) {
    size_t loop = (size_t)order.at[i];
    int64_t number = min_i64(sizes.at[loop], LARGEST_STEP);
    if (!number) continue;
    const sym *size = sym_int(ctx, number);
    if (datum_true(call->args[TILE_COUNT]))
      size = sym_build_max(call->rw, sym_ceildiv(ctx, extent_of(ctx, op, loop), number),
                           sym_int(ctx, 1));
    VEC_PUSH(call->scratch, *levels, (tile_level){loop, size});
  }
  return KILN_OK;
}

static kiln_status check_structured(entry_call *call, const ir_op *op, tile_levels levels,
                                    bool parallel) {
  loop_set tiled = 0;
  for (size_t i = 0; i < levels.count; i++) tiled |= loop_bit(levels.at[i].loop);
  loop_set racing =
      parallel ? tiled & (linalg_reducing_loops(op) | linalg_declared_reductions(op)) : 0;
  if (racing)
    return diag_error(call->diag, op->loc,
                      "%s is a reduction loop, so parallel tiles of it would race; tile it without "
                      "`parallel`, or use `split_reduction`",
                      loop_name(call->ctx, op, (size_t)__builtin_ctz(racing)));
  TRY(tile_check_inits(call, op, tiled));
  return tile_check_order(call, op, levels);
}

static kiln_status check_composite(entry_call *call, const ir_op *op, tile_levels levels) {
  for (size_t i = 0; i < levels.count; i++) {
    size_t loop = levels.at[i].loop;
    if (ir_is(op, IR_LINALG_SOFTMAX) ? (int64_t)loop == ir_op_int(op, "dimension")
                                     : loop >= ir_rank(ir_operand(op, 0)))
      return diag_error(call->diag, op->loc,
                        "each tile of %s needs all of d%zu; `decompose` it to tile that",
                        op->def->name, loop);
  }
  return KILN_OK;
}

static ir_op *composite_into_loop(rewriter *rw, ir_op **op, tile_levels levels, bool parallel) {
  ir_context *ctx = rw->ctx;
  ir_value *result = ir_result(*op);
  slice part = slice_all(ctx, result);
  rewriter_before(rw, *op);
  ir_value *init = tensor_empty(rw, part.sizes, result->type->element);
  tile_box box = {0};
  ir_op *loop = tile_build_loop(rw, levels, part.sizes, VALUES(init), parallel, &box);
  for (size_t i = 0; i < levels.count; i++) {
    part.offsets.at[levels.at[i].loop] = box.offsets[levels.at[i].loop];
    part.sizes.at[levels.at[i].loop] = box.sizes[levels.at[i].loop];
  }
  loop_yield_tile(rw, loop, 0, producer_tile(rw, result, part, NULL, op), part);
  rewriter_after(rw, loop);
  dissolve_and_tidy(rw, result->op, VALUES(tensor_cast(rw, ir_result(loop), result->type)));
  return loop;
}

kiln_status tile_by_arguments(entry_call *call, ir_op **op, ir_ops *loops) {
  bool is_composite = producer_is_composite(*op), parallel = datum_true(call->args[TILE_PARALLEL]);
  if (!is_composite) TRY(require_structured(call, *op));
  tile_levels levels = {0};
  TRY(read_levels(call, *op, &levels));
  TRY(is_composite ? check_composite(call, *op, levels)
                   : check_structured(call, *op, levels, parallel));
  size_t per_loop = parallel ? levels.count : 1;
  for (size_t i = 0; i < levels.count; i += per_loop)
    VEC_PUSH(call->scratch, *loops,
             (is_composite ? composite_into_loop : tile_into_loop)(
                 call->rw, op, SPAN_PART(levels, i, per_loop), parallel));
  return KILN_OK;
}

static kiln_status apply_tile(entry_call *call) {
  ir_op *op = call->op;
  ir_ops loops = {0};
  TRY(tile_by_arguments(call, &op, &loops));
  for (size_t i = 0; i < loops.count; i++) entry_return_op(call, loops.at[i]);
  return KILN_OK;
}

const registry_entry tile_entry = {
    .name = "tile",
    .kind = ENTRY_TRANSFORM,
    .group = "Tiling",
    .doc =
        "Wraps the op in loops over tiles. The handle follows the tile. Sizes need not divide: "
        "the last tile is smaller. Any size but 0 makes a loop, even of one trip. Tiling keeps "
        "the order of a reduction unless it interleaves two reduction loops, which makes it a "
        "reordering step. A softmax, pad, pack or unpack is tiled by the dimensions of its result.",
    .params = {TILE_PARAM_DEFS},
    .returns = "One handle per new loop, outermost first; one `scf.forall` if parallel.",
    .return_types = "kiln.Handle ...",
    .example = "local rows, columns = matmul:tile({ m = 4, n = 64 })",
    .apply = apply_tile,
};
