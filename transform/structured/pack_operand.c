// pack_operand.c: copies the tiles that an op will read into one contiguous buffer, ahead of time.
// The buffer has a dimension for each loop that picks the tile, then the tile's own. A nest of just
// those loops fills it, so the tiles lie in the order in which they are read. For an init the tile
// is all that the loops update, and it is copied back after them.
#include "core/analysis/bounds.h"
#include "core/ops/scf.h"
#include "core/ops/tensor.h"
#include "transform/structured/padding.h"
#include "transform/structured/reindex.h"

enum { OPERAND, AT, ORDER, FIRST };

// An induction variable that picks the tile, and the buffer's dimension for it.
typedef struct {
  const ir_op *loop;
  size_t iv, dim;
} picker;

typedef struct {
  entry_call *call;
  ir_op *op;
  ir_op *outermost; // The buffer is filled in front of this: a loop around `op`, or `op`.
  ir_value *tile;
  int_span order;      // Of the tile's dimensions in the buffer.
  ptr_map needed;      // The values inside `outermost` that the tile is made from.
  ir_ops picking;      // The loops whose induction variables are among them, outermost first.
  VEC(picker) pickers; // Those variables, in the order of the loops that fill the buffer.
  ir_ops filling;      // These loops.
  ir_op *copy;
  bool refills; // The tile is a fill, which the buffer gets instead of a copy.
  ir_mapping mapping;
} packing;

static kiln_status find_outermost(packing *p) {
  entry_call *call = p->call;
  p->outermost = p->op;
  if (!datum_given(call->args[AT])) return KILN_OK;
  for (ir_op *parent; !ir_ops_contain(call->args[AT].ops, parent = ir_parent(p->outermost));
       p->outermost = parent) {
    if (ir_is(parent, IR_FUNC_FUNC))
      return diag_error(call->diag, p->op->loc, "`at` is not around the op");
    if (!ir_has_trait(parent, IR_TRAIT_LOOP) || !loop_counts_indices(parent))
      return diag_error(call->diag, parent->loc,
                        "%s stands between the op and `at`, and may keep the tile from being read",
                        parent->def->name);
    for (const ir_op *earlier = p->outermost; earlier; earlier = earlier->previous)
      if (ir_is(earlier, IR_CF_ASSERT))
        return diag_error(call->diag, earlier->loc,
                          "the copy would run before this check; pack at a loop inside it");
  }
  return KILN_OK;
}

// The induction variables of the loops that run once or not at all. Such a variable may have been
// folded into the tile's offsets, which are in bounds only if the loop runs, so it picks the tile.
static ir_values find_guards(const packing *p) {
  ir_context *ctx = p->call->ctx;
  ir_values guards = {0};
  for (const ir_op *loop = p->op; loop != p->outermost;) {
    loop = ir_parent(loop);
    for (size_t iv = 0; iv < loop_ivs(loop).count; iv++) {
      loop_range range = loop_range_of(ctx, loop, iv);
      if (sym_static(range.step) > 0 && !bounds_prove_lt(ctx, range.lower, range.upper) &&
          bounds_prove_le(ctx, range.upper, sym_add(ctx, range.lower, range.step)))
        VEC_PUSH(ctx->scratch, guards, loop_ivs(loop).at[iv]);
    }
  }
  return guards;
}

static kiln_status find_needed(packing *p) {
  entry_call *call = p->call;
  ir_values work = find_guards(p);
  VEC_PUSH(call->scratch, work, p->tile);
  while (work.count) {
    ir_value *value = work.at[--work.count];
    if (!ir_defined_inside(value, p->outermost) || ptr_map_get(&p->needed, value)) continue;
    ptr_map_put(call->scratch, &p->needed, value, value);
    ir_op *source = value->op ? value->op : value->block->parent;
    if (!value->op && value->index < loop_ivs(source).count) {
      VEC_APPEND(call->scratch, work, SPAN_PART(source->operands, 0, loop_first_init(source)));
      if (!ir_ops_contain(p->picking, source)) VEC_PUSH(call->scratch, p->picking, source);
    } else if (is_bookkeeping(value->op) || ir_is(value->op, IR_TENSOR_PAD) ||
               ir_has_trait(value->op, IR_TRAIT_CONSTANT)) {
      VEC_APPEND(call->scratch, work, ir_op_inputs(call->ctx, source));
    } else {
      return diag_error(call->diag, p->op->loc,
                        "the operand is computed by %s inside the loops, so it is not there to "
                        "copy yet; pack at an inner loop",
                        source->def->name);
    }
  }
  ir_sort_in_program_order(p->picking);
  return KILN_OK;
}

// An extent that is enough for `size` on every trip.
static kiln_status reserve(packing *p, const sym *size, syms *shape) {
  ir_context *ctx = p->call->ctx;
  int64_t bound;
  if (bounds_upper(ctx, size, &bound))
    size = sym_int(ctx, max_i64(bound, 0));
  else if (sym_varies_in(size, p->outermost))
    return diag_error(
        ctx->diag, p->op->loc,
        "the tiles have no known bound on their size or number; pack at an inner loop");
  VEC_PUSH(ctx->scratch, *shape, sym_build_max(p->call->rw, size, sym_int(ctx, 0)));
  return KILN_OK;
}

static bool picks(const packing *p, const ir_op *loop, size_t iv) {
  return ptr_map_get(&p->needed, loop_ivs(loop).at[iv]);
}

static const sym *trip_number(ir_context *ctx, const ir_op *loop, size_t iv) {
  loop_range range = loop_range_of(ctx, loop, iv);
  return sym_floordiv(ctx, sym_sub(ctx, sym_of(ctx, loop_ivs(loop).at[iv]), range.lower),
                      range.step->constant);
}

static kiln_status buffer_shape(packing *p, syms *shape, syms *trips) {
  ir_context *ctx = p->call->ctx;
  for (size_t i = 0; i < p->picking.count; i++) {
    const ir_op *loop = p->picking.at[i];
    for (size_t iv = 0; iv < loop_ivs(loop).count; iv++) {
      if (!picks(p, loop, iv)) continue;
      loop_range range = loop_range_of(ctx, loop, iv);
      if (sym_static(range.step) <= 0)
        return diag_error(
            ctx->diag, loop->loc,
            "the step of a loop around the op is not constant; pack inside that loop");
      TRY(reserve(p, sym_ceildiv(ctx, sym_sub(ctx, range.upper, range.lower), range.step->constant),
                  shape));
      VEC_PUSH(ctx->scratch, p->pickers, ((picker){loop, iv, trips->count}));
      VEC_PUSH(ctx->scratch, *trips, trip_number(ctx, loop, iv));
    }
  }
  for (size_t i = 0; i < p->order.count; i++)
    TRY(reserve(p, sym_extent(ctx, p->tile, (size_t)p->order.at[i]), shape));
  if (shape->count > MAX_RANK)
    return diag_error(ctx->diag, p->op->loc, "the buffer would have more than %d dimensions",
                      MAX_RANK);
  return KILN_OK;
}

// The place of one tile in `buffer`, whose leading dimensions `trips` picks from.
static slice tile_place(const packing *p, ir_value *buffer, syms trips, ir_value *tile,
                        int_span *kept) {
  ir_context *ctx = p->call->ctx;
  slice place = slice_all(ctx, buffer);
  for (size_t i = 0; i < trips.count; i++) {
    place.offsets.at[i] = trips.at[i];
    place.sizes.at[i] = sym_int(ctx, 1);
  }
  for (size_t i = 0; i < p->order.count; i++) {
    place.sizes.at[trips.count + i] = sym_extent(ctx, tile, (size_t)p->order.at[i]);
    VEC_PUSH(ctx->scratch, *kept, (int64_t)(trips.count + i));
  }
  return place;
}

// Copies those ops between `outermost` and `op` that are needed, on first use.
static ir_value *recompute(packing *p, ir_value *value) {
  if (!ptr_map_get(&p->needed, value) || ptr_map_get(&p->mapping, value))
    return ir_mapped(&p->mapping, value);
  ir_values inputs = ir_op_inputs(p->call->ctx, value->op);
  for (size_t i = 0; i < inputs.count; i++) recompute(p, inputs.at[i]);
  return ir_result(rewriter_clone_untracked(p->call->rw, value->op, &p->mapping));
}

static bool is_transposed(const packing *p) {
  return !ir_map_is_identity(ir_map_projection(p->call->ctx, p->order.count, p->order));
}

static ir_value *copy_tile(packing *p, ir_value *buffer, size_t levels) {
  rewriter *rw = p->call->rw;
  ir_value *tile = recompute(p, p->tile);
  int_span kept = {0};
  slice place =
      tile_place(p, buffer, sym_ints(rw->ctx, VEC_NEW(rw->scratch, int_span, levels)), tile, &kept);
  bool is_whole = !levels && slice_covers(rw->ctx, place, buffer);
  ir_value *room = is_whole ? buffer : slice_extract_dims(rw, buffer, place, kept);
  p->copy = p->refills         ? padding_refill(rw, tile->op, room)
            : is_transposed(p) ? linalg_transpose(rw, tile, room, p->order)
                               : linalg_copy(rw, tile, room);
  return is_whole ? ir_result(p->copy) : slice_insert(rw, ir_result(p->copy), buffer, place);
}

static loop_range copy_range(packing *p, const ir_op *loop, size_t iv) {
  ir_context *ctx = p->call->ctx;
  ir_values bounds = SPAN_PART(loop->operands, 0, loop_first_init(loop));
  for (size_t i = 0; i < bounds.count; i++) recompute(p, bounds.at[i]);
  return loop_range_mapped(ctx, loop, iv, &p->mapping);
}

// Moves the variables of the loop `first` to the front.
static kiln_status order_pickers(packing *p) {
  entry_call *call = p->call;
  size_t moved = 0;
  for (size_t i = 0; i < p->pickers.count; i++) {
    picker it = p->pickers.at[i];
    if (!ir_ops_contain(call->args[FIRST].ops, it.loop)) continue;
    loop_range range = loop_range_of(call->ctx, it.loop, it.iv);
    if (sym_varies_in(range.lower, p->outermost) || sym_varies_in(range.upper, p->outermost))
      return diag_error(call->diag, it.loop->loc,
                        "this loop's range depends on a loop around it, so it cannot come first");
    memmove(&p->pickers.at[moved + 1], &p->pickers.at[moved], (i - moved) * sizeof it);
    p->pickers.at[moved++] = it;
  }
  if (moved) return KILN_OK;
  return diag_error(call->diag, p->op->loc, "`first` is no loop inside `at` that picks the tile");
}

// Fills `buffer` with the loops for the pickers from `level` on.
static ir_value *fill(packing *p, ir_value *buffer, size_t level) {
  if (level == p->pickers.count) return copy_tile(p, buffer, level);
  rewriter *rw = p->call->rw;
  picker it = p->pickers.at[level];
  ir_op *loop = scf_for(rw, copy_range(p, it.loop, it.iv), VALUES(buffer));
  VEC_PUSH(rw->scratch, p->filling, loop);
  ir_map_value(rw->ctx, &p->mapping, loop_ivs(it.loop).at[it.iv], loop_ivs(loop).at[0]);
  rewriter_at_end(rw, ir_body(loop));
  slice row = slice_all(rw->ctx, buffer);
  row.offsets.at[it.dim] = trip_number(rw->ctx, loop, 0);
  row.sizes.at[it.dim] = sym_int(rw->ctx, 1);
  ir_value *filled = fill(p, slice_extract(rw, loop_carried(loop).at[0], row), level + 1);
  loop_yield_tile(rw, loop, 0, filled, row);
  rewriter_after(rw, loop);
  return ir_result(loop);
}

// Makes `user`, which is the op or `outermost`, take an operand from the buffer.
static ir_op *use_buffer(packing *p, ir_op *user, size_t operand, ir_value *buffer, syms trips) {
  rewriter *rw = p->call->rw;
  int_span kept = {0};
  slice place = tile_place(p, buffer, trips, p->tile, &kept);
  rewriter_before(rw, user);
  bool is_whole = !trips.count && slice_covers(rw->ctx, place, buffer);
  ir_value *packed = is_whole ? buffer : slice_extract_dims(rw, buffer, place, kept);
  if (is_transposed(p)) {
    user = linalg_generalize(rw, user);
    ir_maps maps = linalg_maps(rw->ctx, user);
    maps.at[operand] = ir_map_compose(rw->ctx, ir_map_projection(rw->ctx, p->order.count, p->order),
                                      maps.at[operand]);
    rewriter_set_attr(rw, user, "indexing_maps", linalg_maps_attr(rw->ctx, maps));
  } else if (user != p->op) {
    packed = tensor_cast(rw, packed, p->tile->type);
  }
  rewriter_set_operand(rw, user, operand, packed);
  return user;
}

// Follows an init of the op up to the operand of `outermost` that it is a part of.
static kiln_status find_accumulator(packing *p, size_t *operand) {
  for (ir_value *value = p->tile; p->outermost != p->op;) {
    const ir_op *source = value->op ? value->op : value->block->parent;
    int64_t from = -1;
    if (!ir_defined_inside(value, p->outermost)) source = NULL;
    if (ir_has_trait(source, IR_TRAIT_LOOP)) {
      size_t position = value->index - (value->op ? 0 : loop_ivs(source).count);
      if (loop_keeps_shape(source, position)) from = (int64_t)(loop_first_init(source) + position);
    } else if (source && value->op) {
      from = ir_has_trait(source, IR_TRAIT_VIEW) ? 0 : ir_tied_operand(source, value->index);
    }
    if (from < 0)
      return diag_error(p->call->diag, p->op->loc,
                        "the init is no part of a tensor that the loops inside `at` update; pack "
                        "at an inner loop");
    value = ir_operand(source, (size_t)from);
    if (source != p->outermost) continue;
    p->tile = value;
    *operand = (size_t)from;
    break;
  }
  return KILN_OK;
}

static ir_op *copy_back(packing *p, ir_op *user, size_t operand) {
  rewriter *rw = p->call->rw;
  ir_value *home = p->refills ? ir_operand(p->tile->op, 1) : p->tile;
  ir_value *result = ir_has_trait(user, IR_TRAIT_LOOP)
                         ? user->results.at[operand - loop_first_init(user)]
                         : ir_tied_result(user, operand);
  rewriter_set_type(rw, result, ir_operand(user, operand)->type);
  rewriter_after(rw, user);
  int_span inverse = VEC_NEW(rw->scratch, int_span, p->order.count);
  for (size_t i = 0; i < inverse.count; i++) inverse.at[p->order.at[i]] = (int64_t)i;
  ir_op *back = is_transposed(p) ? linalg_transpose(rw, result, home, inverse)
                                 : linalg_copy(rw, result, home);
  rewriter_replace_uses_except(rw, result, ir_result(back), back);
  return back;
}

static kiln_status promote(packing *p, size_t operand) {
  entry_call *call = p->call;
  if (p->outermost != p->op && is_transposed(p))
    return diag_error(
        call->diag, p->op->loc,
        "an init that loops update keeps its layout; leave out `order`, or pack it before tiling");
  if (datum_given(call->args[FIRST]))
    return diag_error(call->diag, p->op->loc, "no loops copy an init, so none can come `first`");
  ir_value *own = p->tile;
  TRY(find_accumulator(p, &operand));
  if (ir_rank(p->tile) != ir_rank(own))
    p->order = reindex_complete_order(call->scratch, (int_span){0}, ir_rank(p->tile));
  p->refills = padding_can_refill(p->tile);
  syms shape = {0};
  TRY(buffer_shape(p, &shape, &(syms){0}));
  ir_value *buffer = copy_tile(p, tensor_empty(call->rw, shape, p->tile->type->element), 0);
  ir_op *back = copy_back(p, use_buffer(p, p->outermost, operand, buffer, (syms){0}), operand);
  if (p->refills) erase_if_only_measured(call->rw, p->tile->op);
  entry_return_ops(call, VEC_COPY(call->scratch, SPAN_OF(ir_ops, ir_op *, p->copy, back)));
  entry_return_ops(call, (ir_ops){0});
  return KILN_OK;
}

static kiln_status apply_pack_operand(entry_call *call) {
  packing p = {call, call->op};
  TRY(require_structured(call, p.op));
  size_t operand = (size_t)call->args[OPERAND].integer - 1;
  if (operand >= p.op->operands.count || !ir_is_tensor(ir_operand(p.op, operand)->type))
    return diag_error(call->diag, p.op->loc, "operand %zu is not a tensor; %s has %zu operands",
                      operand + 1, p.op->def->name, p.op->operands.count);
  p.tile = ir_operand(p.op, operand);
  TRY(find_outermost(&p));
  TRY(reindex_operand_order(call, p.op, operand, call->args[ORDER], &p.order));
  rewriter_before(call->rw, p.outermost);
  if (operand >= linalg_inputs(p.op).count) return promote(&p, operand);
  TRY(find_needed(&p));
  syms shape = {0}, trips = {0};
  TRY(buffer_shape(&p, &shape, &trips));
  if (datum_given(call->args[FIRST])) TRY(order_pickers(&p));
  ir_value *buffer = fill(&p, tensor_empty(call->rw, shape, p.tile->type->element), 0);
  use_buffer(&p, p.op, operand, buffer, trips);
  erase_dead_bookkeeping(call->rw, VALUES(p.tile));
  entry_return_op(call, p.copy);
  entry_return_ops(call, p.filling);
  return KILN_OK;
}

const registry_entry pack_operand_entry = {
    .name = "pack_operand",
    .kind = ENTRY_TRANSFORM,
    .group = "Data movement",
    .doc = "Copies an operand into a contiguous buffer, and makes the op use that. With `at`, one "
           "buffer takes all the tiles that the op reads during a trip of that loop, in the order "
           "in which it reads them. For an init it takes all that is updated during a trip, and is "
           "copied back afterwards; a fill goes straight to the buffer. A copy is an op like any "
           "other: tile and vectorize it.",
    .params = {{"operand", PARAM_POSITIVE, "Counted from 1, inputs first."},
               {"at", PARAM_HANDLE,
                "A loop around the op, or the function. Default: right before the op.",
                .option = true},
               {"order", PARAM_LOOPS,
                "The loops that become the tile's last dimensions, in this order.", .option = true},
               {"first", PARAM_HANDLE,
                "A loop that picks the tile, to be the outermost of those that copy. The layout "
                "stays the same, but tiles that lie side by side can be read row by row.",
                .option = true}},
    .returns = "The copy, for an init also the one back; and the loops around it as one handle.",
    .return_types = "kiln.Handle, kiln.Handle",
    .example = "local copy = matmul:pack_operand(2, { at = columns })",
    .apply = apply_pack_operand,
};
