// tiles.c: slices operands for a box of the iteration space, and builds the op on them.
// A slice can stand for an access only if its index is a sum of loops with factors that are not
// negative. Any other input, such as `in[i floordiv 2]` or `in[7 - i]`, is read with
// `tensor.extract` at the index that the whole op would have used.
#include "transform/structured/tiles.h"

#include "core/analysis/bounds.h"
#include "core/ops/tensor.h"
#include "core/text/text.h"
#include "transform/structured/reindex.h"

void tile_box_set(tile_box *box, size_t loop, const sym *offset, const sym *size) {
  box->loops |= loop_bit(loop);
  box->offsets[loop] = offset;
  box->sizes[loop] = size;
}

static bool uses_any(const affine_expr *expr, loop_set loops) {
  for (; loops; loops &= loops - 1)
    if (affine_uses_dim(expr, (size_t)__builtin_ctz(loops))) return true;
  return false;
}

typedef struct {
  int64_t factors[MAX_LOOPS], constant;
} linear_index;

static bool as_increasing(const ir_map *map, size_t result, linear_index *out) {
  if (!affine_as_linear(map->results.at[result], map->dims, out->factors, &out->constant))
    return false;
  for (size_t loop = 0; loop < map->dims; loop++)
    if (out->factors[loop] < 0) return false;
  return out->constant >= 0;
}

static bool lacks_slice(const ir_map *map, size_t result, loop_set loops) {
  return uses_any(map->results.at[result], loops) &&
         !as_increasing(map, result, &(linear_index){0});
}

static bool map_lacks_slice(const ir_map *map, loop_set loops) {
  for (size_t i = 0; i < map->results.count; i++)
    if (lacks_slice(map, i, loops)) return true;
  return false;
}

kiln_status tile_check_inits(entry_call *call, const ir_op *op, loop_set loops) {
  for (size_t i = linalg_inputs(op).count; i < op->operands.count; i++)
    if (map_lacks_slice(linalg_map(op, i), loops))
      return diag_error(
          call->diag, op->loc,
          "a result is written through %s, so a tile of it is no slice; tile only the other loops",
          text_of_map(call->ctx, linalg_map(op, i)));
  return KILN_OK;
}

// The order is kept if the reducing loops that have more than one trip, those over tiles and then
// those within a tile, come in the op's own order.
kiln_status tile_check_order(entry_call *call, const ir_op *op, tile_levels levels) {
  ir_context *ctx = call->ctx;
  loop_set reducing = linalg_reducing_loops(op);
  syms within = linalg_extents(ctx, op);
  size_t latest = 0;
  bool kept = true;
  for (size_t i = 0; i < levels.count; i++) {
    tile_level level = levels.at[i];
    if (!loop_set_has(reducing, level.loop) ||
        bounds_prove_le(ctx, within.at[level.loop], level.size))
      continue;
    kept &= level.loop >= latest;
    latest = level.loop;
    within.at[level.loop] = level.size;
  }
  for (size_t loop = 0; loop < latest; loop++)
    kept &= !loop_set_has(reducing, loop) || bounds_prove_le(ctx, within.at[loop], sym_int(ctx, 1));
  return kept ? KILN_OK
              : require_any_order(call, op, "visiting the reduction loops in another order");
}

bool tile_slices_operand(const ir_op *op, size_t operand, loop_set loops) {
  const ir_map *map = linalg_map(op, operand);
  for (size_t i = 0; i < map->results.count; i++)
    if (uses_any(map->results.at[i], loops) && !lacks_slice(map, i, loops)) return true;
  return false;
}

// How many elements an index runs over, if the loops have these extents.
static const sym *reach_of(ir_context *ctx, const linear_index *index, syms extents) {
  const sym *reach = sym_int(ctx, index->constant + 1);
  for (size_t loop = 0; loop < extents.count; loop++)
    reach = sym_add(ctx, reach,
                    sym_scale(ctx, sym_plus(ctx, extents.at[loop], -1), index->factors[loop]));
  return reach;
}

// With no trips along any one loop, nothing has checked that the operand is as large as the window.
static void slice_dimension(rewriter *rw, const ir_op *op, const tile_box *box,
                            const linear_index *index, const sym **offset, const sym **size) {
  ir_context *ctx = rw->ctx;
  const sym *whole = *size, *one = sym_int(ctx, 1);
  syms extents = linalg_extents(ctx, op);
  bool has_room = bounds_prove_le(ctx, reach_of(ctx, index, extents), whole), is_inside = true;
  for (size_t loop = 0; loop < extents.count; loop++) {
    if (loop_set_has(box->loops, loop)) {
      extents.at[loop] = box->sizes[loop];
      *offset = sym_add(ctx, *offset, sym_scale(ctx, box->offsets[loop], index->factors[loop]));
    }
    if (index->factors[loop] || !has_room) is_inside &= bounds_prove_le(ctx, one, extents.at[loop]);
  }
  *size = reach_of(ctx, index, extents);
  if (is_inside) return;
  *offset = sym_build_min(rw, *offset, whole);
  *size =
      sym_build_max(rw, sym_build_min(rw, *size, sym_sub(ctx, whole, *offset)), sym_int(ctx, 0));
}

// Whether two inputs are taps of a stencil: they read one tensor, a constant distance apart. Taps
// share a slice, so that a producer is fused once for all of them.
static bool are_taps(const ir_op *op, size_t a, size_t b) {
  size_t inputs = linalg_inputs(op).count;
  if (a >= inputs || b >= inputs || ir_operand(op, a) != ir_operand(op, b)) return false;
  const ir_map *left = linalg_map(op, a), *right = linalg_map(op, b);
  for (size_t i = 0; i < left->results.count; i++) {
    linear_index x, y;
    if (left->results.at[i] == right->results.at[i]) continue;
    if (ir_map_dim_at(left, i) >= 0 || ir_map_dim_at(right, i) >= 0 ||
        !as_increasing(left, i, &x) || !as_increasing(right, i, &y) ||
        memcmp(x.factors, y.factors, left->dims * sizeof *x.factors) != 0)
      return false;
  }
  return left != right;
}

static void reach_last_tap(const ir_op *op, size_t operand, size_t result, linear_index *index) {
  linear_index tap;
  for (size_t i = 0; i < op->operands.count; i++)
    if (are_taps(op, operand, i) && as_increasing(linalg_map(op, i), result, &tap))
      index->constant = max_i64(index->constant, tap.constant);
}

slice tile_operand_box(rewriter *rw, const ir_op *op, size_t operand, const tile_box *box) {
  const ir_map *map = linalg_map(op, operand);
  slice part = slice_all(rw->ctx, ir_operand(op, operand));
  for (size_t i = 0; i < map->results.count; i++) {
    int64_t loop = ir_map_dim_at(map, i);
    linear_index index;
    if (!uses_any(map->results.at[i], box->loops)) continue;
    if (loop >= 0) {
      part.offsets.at[i] = box->offsets[loop];
      part.sizes.at[i] = box->sizes[loop];
    } else if (as_increasing(map, i, &index)) {
      reach_last_tap(op, operand, i, &index);
      slice_dimension(rw, op, box, &index, &part.offsets.at[i], &part.sizes.at[i]);
    }
  }
  return part;
}

ir_value *tile_operand(rewriter *rw, const ir_op *op, size_t operand, const tile_box *box,
                       ir_value *whole) {
  if (!tile_slices_operand(op, operand, box->loops)) return whole;
  slice part = tile_operand_box(rw, op, operand, box);
  if (ir_is(whole->op, IR_TENSOR_EMPTY)) return tensor_empty(rw, part.sizes, whole->type->element);
  return slice_extract(rw, whole, part);
}

// `tiles` holds those of the operands before this one.
static ir_value *tile_or_share(rewriter *rw, const ir_op *op, size_t operand, const tile_box *box,
                               ir_value *whole, ir_values tiles) {
  for (size_t i = 0; i < operand; i++)
    if (are_taps(op, i, operand)) return tiles.at[i];
  return tile_operand(rw, op, operand, box, whole);
}

// The operand stays, unread, since a loop may take its extent from another of its dimensions.
static void read_by_index(rewriter *rw, ir_op *tile, size_t operand, ir_value *whole,
                          loop_set loops) {
  ir_context *ctx = rw->ctx;
  ir_maps maps = linalg_maps(ctx, tile);
  const ir_map *map = maps.at[operand];
  rewriter_at_start(rw, ir_body(tile));
  syms position = VEC_NEW(rw->scratch, syms, map->dims);
  for (size_t loop = 0; loop < map->dims; loop++)
    position.at[loop] =
        ir_map_uses_dim(map, loop) ? sym_of(ctx, linalg_index(rw, loop)) : sym_int(ctx, 0);
  affine_exprs results = VEC_COPY(rw->scratch, map->results);
  ir_values indices = VEC_NEW(rw->scratch, ir_values, results.count);
  for (size_t i = 0; i < results.count; i++) {
    indices.at[i] = sym_build(rw, sym_of_affine(ctx, results.at[i], map->dims, position));
    if (lacks_slice(map, i, loops)) results.at[i] = affine_constant(ctx, 0);
  }
  rewriter_replace_uses(rw, ir_body(tile)->args.at[operand], tensor_extract(rw, whole, indices));
  maps.at[operand] = ir_map_create(ctx, map->dims, 0, results);
  rewriter_set_attr(rw, tile, "indexing_maps", linalg_maps_attr(ctx, maps));
}

static void offset_indices(rewriter *rw, ir_op *tile, const tile_box *box) {
  ir_context *ctx = rw->ctx;
  ir_ops indices = reindex_index_ops(ctx, tile);
  for (size_t i = 0; i < indices.count; i++) {
    ir_op *index = indices.at[i];
    size_t loop = (size_t)ir_op_int(index, "dim");
    if (!loop_set_has(box->loops, loop) || sym_is(box->offsets[loop], 0)) continue;
    rewriter_after(rw, index);
    ir_value *moved =
        sym_build(rw, sym_add(ctx, sym_of(ctx, ir_result(index)), box->offsets[loop]));
    rewriter_replace_uses_except(rw, ir_result(index), moved, moved->op);
  }
}

ir_op *tile_build(rewriter *rw, ir_op *op, const tile_box *box, ir_values operands) {
  ir_values tiles = VEC_NEW(rw->scratch, ir_values, op->operands.count);
  size_t inputs = linalg_inputs(op).count;
  for (size_t i = 0; i < tiles.count; i++)
    tiles.at[i] = operands.count && operands.at[i]
                      ? operands.at[i]
                      : tile_or_share(rw, op, i, box, ir_operand(op, i), tiles);
  ir_op *tile = rewriter_clone(rw, op, NULL);
  rewriter_set_operands(rw, tile, tiles);
  for (size_t i = 0; i < tile->results.count; i++)
    rewriter_set_type(rw, tile->results.at[i], tiles.at[inputs + i]->type);

  ir_point point = rw->point;
  const location *loc = rw->loc;
  for (size_t i = 0; i < inputs; i++) {
    if (!map_lacks_slice(linalg_map(op, i), box->loops)) continue;
    tile = linalg_generalize(rw, tile);
    read_by_index(rw, tile, i, ir_operand(op, i), box->loops);
  }
  if (linalg_indexed_loops(tile) & box->loops) {
    tile = linalg_generalize(rw, tile);
    offset_indices(rw, tile, box);
  }
  rw->point = point;
  rw->loc = loc;
  return tile;
}

void tile_yield(rewriter *rw, ir_op *loop, size_t position, ir_value *tile, const ir_op *op,
                size_t operand, const tile_box *box) {
  if (tile_slices_operand(op, operand, box->loops))
    loop_yield_tile(rw, loop, position, tile, tile_operand_box(rw, op, operand, box));
  else
    rewriter_set_operand(rw, ir_body(loop)->last, position, tile);
}

void tile_box_from_loop(rewriter *rw, tile_box *box, size_t loop, loop_range range, ir_value *iv) {
  ir_context *ctx = rw->ctx;
  const sym *offset = sym_of(ctx, iv);
  bool is_single = bounds_prove_lt(ctx, range.upper, range.step);
  tile_box_set(box, loop, offset,
               is_single ? range.upper
                         : sym_build_min(rw, range.step, sym_sub(ctx, range.upper, offset)));
}

ir_op *tile_build_loop(rewriter *rw, tile_levels levels, syms extents, ir_values inits,
                       bool parallel, tile_box *box) {
  loop_ranges ranges = VEC_NEW(rw->scratch, loop_ranges, levels.count);
  for (size_t i = 0; i < levels.count; i++)
    ranges.at[i] =
        (loop_range){sym_int(rw->ctx, 0), extents.at[levels.at[i].loop], levels.at[i].size};
  ir_op *loop = parallel ? scf_forall(rw, ranges, inits) : scf_for(rw, ranges.at[0], inits);
  rewriter_at_end(rw, ir_body(loop));
  for (size_t i = 0; i < levels.count; i++)
    tile_box_from_loop(rw, box, levels.at[i].loop, ranges.at[i], loop_ivs(loop).at[i]);
  return loop;
}

ir_op *tile_into_loop(rewriter *rw, ir_op **op, tile_levels levels, bool parallel) {
  ir_op *whole = *op;
  rewriter_before(rw, whole);
  ir_values inits = linalg_inits(whole);
  tile_box box = {0};
  ir_op *loop = tile_build_loop(rw, levels, linalg_extents(rw->ctx, whole), inits, parallel, &box);
  size_t inputs = linalg_inputs(whole).count;
  ir_values operands = VEC_NEW(rw->scratch, ir_values, whole->operands.count);
  for (size_t i = 0; i < operands.count; i++)
    operands.at[i] = tile_or_share(
        rw, whole, i, &box, i < inputs ? ir_operand(whole, i) : loop_carried(loop).at[i - inputs],
        operands);
  *op = tile_build(rw, whole, &box, operands);
  for (size_t i = 0; i < inits.count; i++)
    tile_yield(rw, loop, i, (*op)->results.at[i], whole, inputs + i, &box);
  dissolve_and_tidy(rw, whole, loop->results);
  return loop;
}
