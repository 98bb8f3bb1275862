// pack.c: data tiling. Each packed loop runs over tiles, a new inner loop runs within them, and the
// operands are laid out so that a tile is contiguous. The last tile is padded as in pad.c.
#include "core/analysis/bounds.h"
#include "core/ops/arith.h"
#include "core/ops/tensor.h"
#include "core/text/text.h"
#include "matchers/loop_names.h"
#include "transform/structured/neutral.h"
#include "transform/structured/padding.h"
#include "transform/structured/reindex.h"
#include "transform/structured/tiles.h"

enum { SIZES, OUTER, INNER };
enum { LARGEST_TILE = 1 << 24 };

typedef struct {
  entry_call *call;
  ir_op *op;
  int_span sizes; // For each loop; 0 if it is not packed.
  int_span outer; // The loops whose order in the operands is given.
  int_span inner; // The packed loops, in the order of their inner loops.
  syms extents;
  loop_set padded;
  uint64_t *values; // What each operand is padded with.
  ir_ops packs, unpacks;
} data_tiling;

// Of one operand, as `linalg.pack` states it.
typedef struct {
  int_span tiled, tiles, order;
  const ir_map *map;
  bool is_padded;
} layout;

static size_t new_loop_count(const data_tiling *t) { return t->sizes.count + t->inner.count; }

static kiln_status read_arguments(data_tiling *t) {
  entry_call *call = t->call;
  int_span order;
  TRY(padding_read_multiples(call, call->args[SIZES], &t->sizes));
  TRY(loops_from_names(call->ctx, t->op, call->args[OUTER], &t->outer));
  TRY(loops_from_names(call->ctx, t->op, call->args[INNER], &order));
  order = reindex_complete_order(call->scratch, order, t->sizes.count);
  for (size_t i = 0; i < order.count; i++) {
    int64_t loop = order.at[i], size = t->sizes.at[loop];
    if (size) VEC_PUSH(call->scratch, t->inner, loop);
    if (size > 1 && !bounds_divisible(call->ctx, t->extents.at[loop], size))
      t->padded |= loop_bit((size_t)loop);
  }
  if (new_loop_count(t) <= MAX_LOOPS) return KILN_OK;
  return diag_error(call->diag, t->op->loc, "the op would have more than %d loops; pack fewer",
                    MAX_LOOPS);
}

static kiln_status check_operand(const data_tiling *t, size_t operand) {
  entry_call *call = t->call;
  const ir_map *map = linalg_map(t->op, operand);
  size_t rank = map->results.count;
  int64_t elements = 1;
  for (size_t i = 0; i < t->inner.count; i++) {
    size_t loop = (size_t)t->inner.at[i];
    if (!ir_map_uses_dim(map, loop)) continue;
    if (!map_has_own_dim(map, loop))
      return diag_error(call->diag, t->op->loc,
                        "operand %zu is indexed by %s, so %s is not just one of its dimensions; "
                        "pack only the other loops, or use `im2col` on a convolution",
                        operand + 1, text_of_map(call->ctx, map),
                        loop_name(call->ctx, t->op, loop));
    elements *= t->sizes.at[loop];
    if (++rank > MAX_RANK || elements > LARGEST_TILE)
      return diag_error(call->diag, t->op->loc,
                        "operand %zu would have more than %d dimensions, or tiles of more than %d "
                        "elements; pack fewer loops",
                        operand + 1, MAX_RANK, LARGEST_TILE);
  }
  return KILN_OK;
}

static kiln_status check_order(const data_tiling *t) {
  ir_context *ctx = t->call->ctx;
  tile_levels levels = {0};
  for (size_t loop = 0; loop < t->sizes.count; loop++)
    VEC_PUSH(ctx->scratch, levels, (tile_level){loop, sym_int(ctx, max_i64(t->sizes.at[loop], 1))});
  for (size_t i = 0; i < t->inner.count; i++)
    VEC_PUSH(ctx->scratch, levels, (tile_level){(size_t)t->inner.at[i], sym_int(ctx, 1)});
  return tile_check_order(t->call, t->op, levels);
}

// The dimensions of the loops in `outer` trade places until they are in that order.
static int_span outer_order(const data_tiling *t, const ir_map *map) {
  int_span moving = {0}, order = VEC_NEW(t->call->scratch, int_span, map->results.count);
  for (size_t i = 0; i < t->outer.count; i++) {
    int64_t dim = ir_map_find_dim(map, (size_t)t->outer.at[i]);
    if (dim >= 0) VEC_PUSH(t->call->scratch, moving, dim);
  }
  for (size_t dim = 0, next = 0; dim < order.count; dim++)
    order.at[dim] = int_span_find(moving, (int64_t)dim) < 0 ? (int64_t)dim : moving.at[next++];
  return order;
}

// An operand without a packed loop stays as it is.
static layout layout_of(const data_tiling *t, size_t operand) {
  ir_context *ctx = t->call->ctx;
  const ir_map *map = linalg_map(t->op, operand);
  layout l = {.order = outer_order(t, map)};
  affine_exprs results = {0};
  for (size_t i = 0; i < l.order.count; i++)
    VEC_PUSH(ctx->scratch, results, map->results.at[l.order.at[i]]);
  for (size_t i = 0; i < t->inner.count; i++) {
    int64_t dim = ir_map_find_dim(map, (size_t)t->inner.at[i]);
    if (dim < 0) continue;
    VEC_PUSH(ctx->scratch, l.tiled, dim);
    VEC_PUSH(ctx->scratch, l.tiles, t->sizes.at[t->inner.at[i]]);
    VEC_PUSH(ctx->scratch, results, affine_dim(ctx, t->sizes.count + i));
    l.is_padded |= loop_set_has(t->padded, (size_t)t->inner.at[i]);
  }
  l.map = ir_map_create(ctx, new_loop_count(t), 0, l.tiled.count ? results : map->results);
  return l;
}

static ir_value *empty_packed(const data_tiling *t, size_t operand, layout l) {
  ir_context *ctx = t->call->ctx;
  ir_value *plain = ir_operand(t->op, operand);
  syms shape = {0};
  for (size_t i = 0; i < l.order.count; i++) {
    int64_t tile = int_span_find(l.tiled, l.order.at[i]);
    VEC_PUSH(ctx->scratch, shape,
             tile < 0 ? sym_extent(ctx, plain, (size_t)l.order.at[i])
                      : padding_tile_count(ctx, t->extents.at[ir_map_dim_at(l.map, i)],
                                           l.tiles.at[tile]));
  }
  VEC_APPEND(ctx->scratch, shape, sym_ints(ctx, l.tiles));
  return tensor_empty(t->call->rw, shape, plain->type->element);
}

// `operands` are the source, the destination and perhaps the padding value.
static ir_op *build_conversion(rewriter *rw, ir_op_kind kind, layout l, ir_values operands) {
  ir_context *ctx = rw->ctx;
  ir_named_attrs attrs = ATTRS({"inner_dims_pos", ir_attr_ints(ctx, 64, l.tiled)},
                               {"static_inner_tiles", ir_attr_ints(ctx, 64, l.tiles)});
  if (!ir_map_is_identity(ir_map_projection(ctx, l.order.count, l.order)))
    VEC_PUSH(rw->scratch, attrs,
             (ir_named_attr){"outer_dims_perm", ir_attr_ints(ctx, 64, l.order)});
  if (kind == IR_LINALG_PACK)
    VEC_PUSH(rw->scratch, attrs,
             (ir_named_attr){IR_SEGMENTS,
                             ir_attr_ints(ctx, 32, INTS(1, 1, (int64_t)operands.count - 2, 0))});
  return rewriter_build(rw, &(ir_op_state){kind, .operands = operands,
                                           .types = TYPES(operands.at[1]->type), .attrs = attrs});
}

static ir_value *pack_operand(data_tiling *t, size_t operand, layout l) {
  rewriter *rw = t->call->rw;
  ir_value *plain = ir_operand(t->op, operand);
  if (!l.tiled.count) return plain;
  ir_value *packed = empty_packed(t, operand, l);
  if (padding_can_forget(t->op, operand)) return packed;
  // What an init is padded with never reaches a result.
  if (operand >= linalg_inputs(t->op).count && padding_can_refill(plain))
    return ir_result(padding_refill(rw, plain->op, packed));
  ir_values operands = VALUES(plain, packed);
  if (l.is_padded)
    VEC_PUSH(rw->scratch, operands, arith_bits(rw, plain->type->element, t->values[operand]));
  ir_op *pack = build_conversion(rw, IR_LINALG_PACK, l, operands);
  VEC_PUSH(rw->scratch, t->packs, pack);
  return ir_result(pack);
}

static ir_value *unpack_result(data_tiling *t, ir_value *packed, size_t operand) {
  layout l = layout_of(t, operand);
  if (!l.tiled.count) return packed;
  ir_value *home = ir_operand(t->op, operand);
  if (padding_can_refill(home)) home = ir_operand(home->op, 1);
  ir_op *unpack = build_conversion(t->call->rw, IR_LINALG_UNPACK, l, VALUES(packed, home));
  VEC_PUSH(t->call->scratch, t->unpacks, unpack);
  return ir_result(unpack);
}

static ir_op *build_packed(const data_tiling *t, ir_values operands, ir_maps maps,
                           bool is_neutral) {
  rewriter *rw = t->call->rw;
  ir_context *ctx = rw->ctx;
  int_span origins = reindex_complete_order(rw->scratch, (int_span){0}, t->sizes.count);
  int_span named = VEC_COPY(rw->scratch, origins);
  affine_exprs old_loops = VEC_COPY(rw->scratch, ir_map_identity(ctx, t->sizes.count)->results);
  for (size_t i = 0; i < t->inner.count; i++) {
    int64_t loop = t->inner.at[i];
    const affine_expr *start =
        affine_binary(ctx, AFFINE_MUL, old_loops.at[loop], affine_constant(ctx, t->sizes.at[loop]));
    old_loops.at[loop] = affine_binary(ctx, AFFINE_ADD, start, affine_dim(ctx, origins.count));
    VEC_PUSH(rw->scratch, origins, loop);
    VEC_PUSH(rw->scratch, named, -1);
  }
  ir_op *heir = reindex_copy(rw, t->op);
  reindex_roles(rw, heir, named);
  reindex_describe(rw, heir, operands, linalg_inputs(t->op).count, maps,
                   reindex_reductions(t->op, origins));
  reindex_body(rw, heir, old_loops, origins.count);
  return padding_guard(rw, heir, t->padded, t->extents, old_loops, is_neutral);
}

static void replace_by_packed(data_tiling *t) {
  rewriter *rw = t->call->rw;
  ir_op *op = t->op;
  bool is_neutral = padding_find_neutral(rw->ctx, op, t->padded, t->values);
  if (!is_neutral) memset(t->values, 0, op->operands.count * sizeof *t->values);
  ir_values operands = VEC_COPY(rw->scratch, op->operands),
            inits = VEC_COPY(rw->scratch, linalg_inits(op));
  ir_maps maps = linalg_maps(rw->ctx, op);
  rewriter_before(rw, op);
  for (size_t i = 0; i < operands.count; i++) {
    layout l = layout_of(t, i);
    operands.at[i] = pack_operand(t, i, l);
    maps.at[i] = l.map;
  }
  ir_values results = build_packed(t, operands, maps, is_neutral)->results;
  results = VEC_COPY(rw->scratch, results);
  rewriter_before(rw, op);
  for (size_t i = 0; i < results.count; i++)
    results.at[i] = unpack_result(t, results.at[i], linalg_inputs(op).count + i);
  dissolve_and_tidy(rw, op, results);
  for (size_t i = 0; i < inits.count; i++)
    if (padding_can_refill(inits.at[i])) erase_if_only_measured(rw, inits.at[i]->op);
}

static kiln_status apply_pack(entry_call *call) {
  ir_op *op = call->op;
  TRY(require_structured(call, op));
  data_tiling t = {call, op, .extents = linalg_extents(call->ctx, op),
                   .values = ARENA_ARRAY(call->scratch, uint64_t, op->operands.count)};
  TRY(read_arguments(&t));
  for (size_t i = 0; i < op->operands.count; i++) TRY(check_operand(&t, i));
  TRY(check_order(&t));
  if (t.inner.count) replace_by_packed(&t);
  entry_return_ops(call, t.packs);
  entry_return_ops(call, t.unpacks);
  return KILN_OK;
}

const registry_entry pack_entry = {
    .name = "pack",
    .kind = ENTRY_TRANSFORM,
    .group = "Data movement",
    .doc =
        "Lays the operands out as tiles with `linalg.pack`, and the results back with "
        "`linalg.unpack`. The handle follows the op, whose packed loops keep their names and now "
        "count tiles; the loops within a tile come after all others. Partial tiles are padded as "
        "by `pad`. An init that is a fill is filled in the new layout. Packs and unpacks can be "
        "tiled, fused and decomposed; `canonicalize` cancels a pair that undo each other.",
    .params =
        {{"sizes", PARAM_LOOP_SIZES, "A tile size for each loop; 0 or absent leaves it alone."},
         {"outer", PARAM_LOOPS,
          "The order of these loops' dimensions in each packed operand. Default: as they are.",
          .option = true},
         {"inner", PARAM_LOOPS,
          "The order of the loops and dimensions within a tile; those left out follow.",
          .option = true}},
    .returns = "The packs and the unpacks.",
    .return_types = "kiln.Handle, kiln.Handle",
    .example = "matmul:pack({ m = 4, n = 16, k = 1 }, { outer = { \"n\", \"k\" } })",
    .apply = apply_pack,
};
