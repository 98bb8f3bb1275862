// coalesce.c: makes one loop of a nest, or of the dimensions of a parallel loop.
// What stands between two levels runs again on each trip of the merged loop. That is right if it
// only computes indices, takes each tile out of a carried tensor, and puts it back in its place.
#include "core/analysis/bounds.h"
#include "core/ops/arith.h"
#include "core/ops/tensor.h"
#include "transform/gpu/mapping.h"
#include "transform/loop/nest.h"
#include "transform/simplify/simplify.h"

// One induction variable of the nest. Together they are the digits of the merged one.
typedef struct {
  ir_op *loop;
  size_t iv;
  const sym *trips; // The base of the digit; NULL if it is counted along with `tiled`.
  bool guarded;     // `trips` is only a bound, so some trips must be skipped.
  size_t tiled;     // The digit whose tiles this variable walks through,
  int64_t per_tile; // and its trips in a whole one.
  const sym *number;
} digit;

typedef struct {
  entry_call *call;
  ir_ops loops; // Outermost first.
  VEC(digit) digits;
} nest;

// Whether all uses of `value`, behind casts, are by one of the two ops or ask for a size.
static bool is_used_only_by(const ir_value *value, const ir_op *a, const ir_op *b, int *uses) {
  IR_FOR_USES (use, value) {
    const ir_op *user = use->user;
    if (ir_is(user, IR_TENSOR_DIM)) continue;
    if (ir_is(user, IR_TENSOR_CAST) ? !is_used_only_by(ir_result(user), a, b, uses)
                                    : (user != a && user != b) || --*uses < 0)
      return false;
  }
  return true;
}

static bool has_uses(const ir_value *value, const ir_op *a, const ir_op *b) {
  return is_used_only_by(value, a, b, &(int){b ? 2 : 1});
}

// A parallel trip must write nothing but its own tile, so the two insertions have to become one.
static bool has_plain_tiles(ir_context *ctx, const ir_op *insert, const ir_op *inner,
                            size_t position) {
  const ir_op *own = loop_tile_insert(inner, position);
  return own && slice_has_unit_strides(slice_of(ctx, insert)) && nest_is_plain_slice(ctx, own);
}

// Whether a value that `outer` carries goes to `inner`, whole or as a tile, and straight back.
static bool is_handed_down(ir_context *ctx, const ir_op *outer, size_t position, ir_op *inner) {
  const ir_op *terminator = ir_body(outer)->last, *insert = loop_tile_insert(outer, position);
  if (!insert && ir_is(outer, IR_SCF_FORALL)) return false;
  ir_value *carried = loop_carried(outer).at[position];
  ir_value *result = behind_casts(insert ? slice_part(insert) : ir_operand(terminator, position));
  if (result->op != inner || !loop_keeps_shape(inner, result->index) ||
      !has_uses(result, insert ? insert : terminator, NULL))
    return false;
  ir_value *init = loop_inits(inner).at[result->index];
  if (!insert) return behind_casts(init) == carried && has_uses(carried, inner, NULL);

  if (ir_is(outer, IR_SCF_FORALL) && !has_plain_tiles(ctx, insert, inner, result->index))
    return false;
  const ir_op *tile = behind_casts(init)->op;
  return ir_is(tile, IR_TENSOR_EXTRACT_SLICE) && slice_whole(tile) == carried &&
         slice_equal(slice_of(ctx, tile), slice_of(ctx, insert)) &&
         int_span_equal(slice_kept_dims(ctx, tile), slice_kept_dims(ctx, insert)) &&
         has_uses(carried, tile, insert) && has_uses(ir_result(tile), inner, NULL) &&
         (!insert->results.count || ir_has_one_use(ir_result(insert)));
}

static bool is_cheap(const ir_op *op) {
  if (ir_has_trait(op, IR_TRAIT_TERMINATOR | IR_TRAIT_CONSTANT | IR_TRAIT_SLICE)) return true;
  return is_bookkeeping(op) ||
         (ir_has_trait(op, IR_TRAIT_ELEMENTWISE) && !ir_is_tensor(ir_result(op)->type));
}

static kiln_status find_inner(entry_call *call, const ir_op *outer, ir_op **inner) {
  *inner = NULL;
  IR_FOR_OPS (op, ir_body(outer))
    if (op->def == outer->def) *inner = op;
  if (!*inner)
    return diag_error(call->diag, outer->loc,
                      "there is no %s directly inside this one; coalesce loops of one kind, and no "
                      "more than the nest has",
                      outer->def->name);
  if (!nest_mapped_alike(outer, *inner))
    return diag_error(call->diag, (*inner)->loc,
                      "different groups run the two loops; coalesce them before `map`");
  IR_FOR_OPS (op, ir_body(outer))
    if (op != *inner && !is_cheap(op))
      return diag_error(call->diag, op->loc,
                        "%s stands between the loops; fuse it into the inner one, or hoist it",
                        op->def->name);
  loop_count_in_indices(call->rw, *inner);
  bool is_linked = (*inner)->results.count == outer->results.count;
  for (size_t i = 0; is_linked && i < outer->results.count; i++)
    is_linked = is_handed_down(call->ctx, outer, i, *inner);
  if (is_linked) return KILN_OK;
  return diag_error(call->diag, (*inner)->loc,
                    "the inner loop does not just continue what the outer one carries; coalesce "
                    "the loops that one `tile` made");
}

// Whether `range` goes from zero through the tile of `outer`: `min(step, upper - iv)`.
static bool walks_tile(ir_context *ctx, loop_range range, const digit *outer) {
  loop_range tiles = loop_range_of(ctx, outer->loop, outer->iv);
  const sym *iv = sym_of(ctx, loop_ivs(outer->loop).at[outer->iv]);
  const ir_value *size = range.upper->terms.count ? range.upper->terms.at[0].atom.value : NULL;
  return size && ir_is(size->op, IR_AFFINE_MIN) && sym_is(range.lower, 0) &&
         sym_equal(range.upper, sym_of(ctx, ir_result(size->op))) && sym_static(range.step) > 0 &&
         sym_static(tiles.step) > 0 &&
         syms_equal(sym_choices(ctx, size->op), SYMS(tiles.step, sym_sub(ctx, tiles.upper, iv)));
}

// Parallel trips have no order, so a variable that walks the tiles of another can share its digit,
// which then counts exactly: whole tiles, and what is left.
static bool share_digit(nest *n, digit *inner, loop_range range) {
  ir_context *ctx = n->call->ctx;
  for (size_t i = 0; i < n->digits.count; i++) {
    digit *outer = &n->digits.at[i];
    if (!outer->trips || outer->per_tile || !walks_tile(ctx, range, outer)) continue;
    loop_range tiles = loop_range_of(ctx, outer->loop, outer->iv);
    int64_t size = tiles.step->constant, step = range.step->constant;
    const sym *span =
        sym_build_max(n->call->rw, sym_sub(ctx, tiles.upper, tiles.lower), sym_int(ctx, 0));
    inner->tiled = i;
    outer->per_tile = inner->per_tile = ceil_div(size, step);
    outer->trips = sym_add(ctx, sym_scale(ctx, sym_floordiv(ctx, span, size), inner->per_tile),
                           sym_ceildiv(ctx, sym_mod(ctx, span, size), step));
    return true;
  }
  return false;
}

static kiln_status add_digit(nest *n, ir_op *loop, size_t iv) {
  entry_call *call = n->call;
  ir_context *ctx = call->ctx;
  const ir_op *outermost = call->op;
  loop_range range = loop_range_of(ctx, loop, iv);
  const sym *span = sym_sub(ctx, range.upper, range.lower);
  digit d = {loop, iv, .guarded = sym_varies_in(span, outermost)};
  bool is_counted = !sym_varies_in(range.step, outermost);
  int64_t bound = 0;
  rewriter_before(call->rw, call->op);
  if (d.guarded && is_counted)
    is_counted =
        ir_is(loop, IR_SCF_FOR) ? bounds_upper(ctx, span, &bound) : share_digit(n, &d, range);
  if (!is_counted)
    return diag_error(call->diag, loop->loc,
                      "the number of trips of the inner loop changes from one outer trip to the "
                      "next; `peel` the outer loop first");
  if (d.guarded || sym_varies_in(range.lower, outermost))
    range = (loop_range){sym_int(ctx, 0), d.guarded ? sym_int(ctx, bound) : span, range.step};
  if (!d.per_tile) d.trips = loop_build_trip_count(call->rw, range);
  d.guarded &= !d.per_tile;
  VEC_PUSH(call->scratch, n->digits, d);
  return KILN_OK;
}

static kiln_status add_level(nest *n) {
  ir_op *loop = n->call->op;
  if (n->loops.count) TRY(find_inner(n->call, n->loops.at[n->loops.count - 1], &loop));
  for (size_t iv = 0; iv < loop_ivs(loop).count; iv++) TRY(add_digit(n, loop, iv));
  VEC_PUSH(n->call->scratch, n->loops, loop);
  return KILN_OK;
}

// Without a depth, the nest ends at the first level that cannot be merged.
static kiln_status find_nest(nest *n) {
  entry_call *call = n->call;
  bool is_given = datum_given(call->args[0]);
  while (!is_given || (int64_t)n->loops.count < call->args[0].integer) {
    if (is_given || n->digits.count < 2) {
      TRY(add_level(n));
      continue;
    }
    nest deeper = *n;
    deeper.digits = VEC_COPY(call->scratch, n->digits);
    size_t messages = diag_count(call->diag);
    rewriter_mark mark = rewriter_begin(call->rw);
    bool fits = add_level(&deeper) == KILN_OK;
    (fits ? rewriter_commit : rewriter_rollback)(call->rw, mark);
    diag_truncate(call->diag, messages);
    if (!fits) break;
    *n = deeper;
  }
  return KILN_OK;
}

static void split_into_digits(nest *n, const sym *rest) {
  rewriter *rw = n->call->rw;
  ir_context *ctx = rw->ctx;
  for (size_t i = n->digits.count; --i;) {
    digit *d = &n->digits.at[i];
    if (!d->trips) continue;
    const sym *above =
        loop_build_trip_number(rw, (loop_range){sym_int(ctx, 0), NULL, d->trips}, rest);
    d->number = sym_sub(ctx, rest, sym_build_product(rw, above, d->trips));
    rest = above;
  }
  n->digits.at[0].number = rest;
  for (size_t i = 0; i < n->digits.count; i++) {
    digit *d = &n->digits.at[i], *outer = &n->digits.at[d->tiled];
    if (d->trips) continue;
    d->number = sym_mod(ctx, outer->number, d->per_tile);
    outer->number = sym_floordiv(ctx, outer->number, d->per_tile);
  }
}

// One trip of `loop` at the insertion point, for the values that its digits have.
static ir_values build_trip(rewriter *rw, ir_op *loop, const digit *digits, ir_values carried) {
  ir_context *ctx = rw->ctx;
  ir_values ivs = VEC_NEW(rw->scratch, ir_values, loop_ivs(loop).count);
  for (size_t i = 0; i < ivs.count; i++) {
    loop_range range = loop_range_of(ctx, loop, i);
    ivs.at[i] = sym_build(
        rw, sym_add(ctx, range.lower, sym_build_product(rw, digits[i].number, range.step)));
  }
  if (!digits->guarded) return loop_inline_trip(rw, loop, ivs, carried);
  ir_value *runs = arith_cmpi(rw, CMPI_SLT, ivs.at[0], ir_operand(loop, 1));
  ir_op *guard = scf_if(rw, runs, ir_value_types(ctx, carried));
  rewriter_at_end(rw, guard->regions.at[0]);
  scf_yield(rw, loop_inline_trip(rw, loop, ivs, carried));
  rewriter_at_end(rw, guard->regions.at[1]);
  scf_yield(rw, carried);
  return guard->results;
}

// The nest is merged into an `scf.for`, whose yield holds on to the tiles while they are composed.
static ir_op *merge_levels(nest *n, loop_range range) {
  rewriter *rw = n->call->rw;
  ir_op *merged = scf_for(rw, range, loop_inits(n->loops.at[0]));
  rewriter_at_end(rw, ir_body(merged));
  split_into_digits(n, sym_of(rw->ctx, loop_ivs(merged).at[0]));
  const digit *digits = n->digits.at;
  for (size_t i = 0; i < n->loops.count; i++) {
    ir_op *loop = n->loops.at[i];
    rewriter_before(rw, i ? loop : ir_body(merged)->last);
    ir_values next = build_trip(rw, loop, digits, i ? loop_inits(loop) : loop_carried(merged));
    if (!i) rewriter_set_operands(rw, ir_body(merged)->last, next);
    digits += loop_ivs(loop).count;
    rewriter_inherit(rw, loop, merged);
    rewriter_dissolve_op(rw, loop, i ? next : merged->results);
  }
  nest_compose_slices(rw, ir_body(merged));
  return merged;
}

static kiln_status apply_coalesce(entry_call *call) {
  rewriter *rw = call->rw;
  nest n = {call};
  TRY(require_loop(call, call->op));
  loop_count_in_indices(call->rw, call->op);
  TRY(find_nest(&n));
  rewriter_before(rw, call->op);
  loop_range range = {sym_int(call->ctx, 0), sym_int(call->ctx, 1), sym_int(call->ctx, 1)};
  for (size_t i = 0; i < n.digits.count; i++)
    if (n.digits.at[i].trips)
      range.upper = sym_build_product(rw, range.upper, n.digits.at[i].trips);
  ir_values inputs = ir_op_inputs(call->ctx, call->op);
  ir_op *merged = merge_levels(&n, range);
  if (ir_is(call->op, IR_SCF_FORALL)) merged = nest_make_parallel(rw, merged);
  nest_copy_mapping(rw, call->op, merged);
  rewriter_set_attr(rw, merged, GPU_BAND, NULL); // It takes two dimensions.
  simplify_nested(rw, merged, SIMPLIFY_INDICES);
  erase_dead_bookkeeping(rw, inputs);
  return KILN_OK;
}

const registry_entry coalesce_entry = {
    .name = "coalesce",
    .kind = ENTRY_TRANSFORM,
    .group = "Loops",
    .doc = "Makes one loop over all trips of a nest, in their order. Handles to each loop of the "
           "nest then hold it. The loops are all sequential or all parallel, with only slices and "
           "index arithmetic between them. The dimensions of a parallel loop become one, too.",
    .params = {{"depth", PARAM_POSITIVE,
                "How many loops to merge, this one included. Default: as many as can be.",
                .option = true}},
    .example = "rows:coalesce({ depth = 2 })",
    .apply = apply_coalesce,
};
