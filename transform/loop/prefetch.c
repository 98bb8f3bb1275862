// prefetch.c: asks for the cache lines of the tile that an op will read some trips later.
// The requests stand beside the op's slices, which stay as they are. A request may point anywhere,
// so the last trips need no guard.
#include "core/analysis/bounds.h"
#include "core/ops/arith.h"
#include "transform/loop/cache_lines.h"
#include "transform/loop/later_trip.h"

enum { OPERAND, AT, DISTANCE, OVER, THROUGH };
enum { MAX_DISTANCE = 1 << 20, MAX_SHARES = 1 << 24 };

typedef struct {
  entry_call *call;
  later_trip later; // Through the loops of `at`,
  ir_op *innermost; // and the innermost of those.
  ir_op *over;
  ir_value *whole; // Made outside the loops.
  ir_op *slicer;   // The requests go behind this, whose result is `box` of `whole`.
  slice box;
} prefetching;

static kiln_status find_loops(prefetching *p) {
  entry_call *call = p->call;
  datum at = call->args[AT];
  for (ir_op *loop = ir_parent(call->op); loop; loop = ir_parent(loop)) {
    if (!(datum_given(at) ? ir_ops_contain(at.ops, loop)
                          : !p->later.loop && ir_has_trait(loop, IR_TRAIT_LOOP)))
      continue;
    if (!ir_is(loop, IR_SCF_FORALL)) TRY(require_sequential_loop(call, loop));
    loop_count_in_indices(call->rw, loop);
    for (size_t iv = loop_ivs(loop).count; iv--;)
      VEC_PUSH(call->scratch, p->later.counters,
               ((trip_counter){loop_ivs(loop).at[iv], loop_range_of(call->ctx, loop, iv)}));
    p->later.loop = loop;
    if (!p->innermost) p->innermost = loop;
  }
  if (p->later.loop) return KILN_OK;
  return diag_error(call->diag, call->op->loc, "%s",
                    datum_given(at) ? "`at` is not around the op; give a loop that `tile` made"
                                    : "the op is in no loop; `tile` it first");
}

static kiln_status find_over(prefetching *p) {
  entry_call *call = p->call;
  if (!datum_given(call->args[OVER])) return KILN_OK;
  for (p->over = ir_parent(call->op); p->over != p->innermost; p->over = ir_parent(p->over))
    if (ir_ops_contain(call->args[OVER].ops, p->over) && ir_has_trait(p->over, IR_TRAIT_LOOP))
      return KILN_OK;
  return diag_error(call->diag, call->op->loc, "`over` must be a loop around the op, inside `at`");
}

// The slices in the loop by which a tile is cut from `p->whole`, innermost first.
static kiln_status find_slices(prefetching *p, ir_value *tile, ir_ops *slices) {
  for (p->whole = tile; ir_defined_inside(p->whole, p->later.loop);) {
    ir_op *op = p->whole->op;
    if (ir_is(op, IR_TENSOR_PAD))
      slices->count = 0; // The copy that pads is what reads the memory.
    else if (ir_is(op, IR_TENSOR_EXTRACT_SLICE))
      VEC_PUSH(p->call->scratch, *slices, op);
    else if (!ir_is(op, IR_TENSOR_CAST))
      return diag_error(p->call->diag, p->call->op->loc,
                        "the operand is made inside the loop, so it is not in memory ahead of "
                        "time; prefetch an input of the op that makes it");
    p->whole = ir_operand(op, 0);
  }
  return KILN_OK;
}

// Takes the tile as the body of `level` sees it, or the first inside that which moves, so that
// inner loops do not repeat requests.
static kiln_status find_box(prefetching *p, ir_value *tile, const ir_op *level) {
  ir_context *ctx = p->call->ctx;
  ir_ops slices = {0};
  TRY(find_slices(p, tile, &slices));
  p->box = slice_all(ctx, p->whole);
  int_span dims = VEC_NEW(ctx->scratch, int_span, ir_rank(p->whole)); // In `whole`, of the part.
  for (size_t i = 0; i < dims.count; i++) dims.at[i] = (int64_t)i;
  for (size_t i = slices.count; i--;) {
    bool is_deeper = !ir_contains(ir_parent(slices.at[i]), level);
    if (later_trip_moves_box(&p->later, p->box) && is_deeper &&
        slices.at[i]->block != p->slicer->block)
      break;
    p->slicer = slices.at[i];
    slice part = slice_of(ctx, p->slicer);
    if (!slice_has_unit_strides(part))
      return diag_error(p->call->diag, p->slicer->loc,
                        "this slice skips elements; `pack_operand` outside the loop first");
    for (size_t j = 0; j < dims.count; j++) {
      const sym **offset = &p->box.offsets.at[dims.at[j]];
      *offset = sym_add(ctx, *offset, part.offsets.at[j]);
      p->box.sizes.at[dims.at[j]] = part.sizes.at[j];
    }
    int_span kept = slice_kept_dims(ctx, p->slicer);
    for (size_t j = 0; j < kept.count; j++) kept.at[j] = dims.at[kept.at[j]];
    dims = kept;
  }
  if (later_trip_moves_box(&p->later, p->box)) return KILN_OK;
  return diag_error(p->call->diag, p->call->op->loc,
                    "the tile of this operand cannot be shown to move from trip to trip; give "
                    "another loop as `at`");
}

// Moves the box from the result of an op to that op's first input.
static kiln_status look_through(prefetching *p) {
  entry_call *call = p->call;
  const ir_op *maker = p->whole->op;
  if (!maker || !ir_ops_contain(call->args[THROUGH].ops, maker))
    return diag_error(call->diag, call->op->loc, "`through` does not make the operand");
  bool is_plain =
      linalg_is_structured(maker) && linalg_inputs(maker).count &&
      ir_is_tensor(ir_operand(maker, 0)->type) &&
      ir_map_is_identity(linalg_map(maker, linalg_inputs(maker).count + p->whole->index));
  slice box = is_plain ? slice_all(call->ctx, ir_operand(maker, 0)) : (slice){0};
  for (size_t dim = 0; is_plain && dim < box.sizes.count; dim++) {
    const ir_map *map = linalg_map(maker, 0);
    int64_t factors[MAX_LOOPS], constant;
    is_plain = affine_as_linear(map->results.at[dim], map->dims, factors, &constant);
    box.offsets.at[dim] = sym_of_affine(call->ctx, map->results.at[dim], map->dims, p->box.offsets);
    const sym *size = sym_int(call->ctx, 0);
    for (size_t loop = 0; is_plain && loop < map->dims; loop++) {
      is_plain = factors[loop] >= 0;
      size = sym_add(call->ctx, size, sym_scale(call->ctx, p->box.sizes.at[loop], factors[loop]));
    }
    box.sizes.at[dim] = sym_is(size, 0) ? sym_int(call->ctx, 1) : size;
  }
  if (is_plain && later_trip_moves_box(&p->later, box)) {
    p->whole = ir_operand(maker, 0);
    p->box = box;
    return KILN_OK;
  }
  return diag_error(call->diag, maker->loc,
                    "this op's first input is no tensor that it reads forwards, tile by tile; "
                    "leave out `through`");
}

// Whether each trip of the loops from `over` out to `at` has a box of its own.
static bool streams(const prefetching *p) {
  if (p->slicer->block != ir_body(p->over)) return false;
  for (const ir_op *loop = p->over; loop != p->innermost; loop = ir_parent(loop)) {
    for (size_t iv = 0; ir_has_trait(loop, IR_TRAIT_LOOP) && iv < loop_ivs(loop).count; iv++) {
      later_trip alone = p->later;
      alone.counters.at = &(trip_counter){loop_ivs(loop).at[iv]};
      alone.counters.count = 1;
      if (!later_trip_moves_box(&alone, p->box)) return false;
    }
  }
  return true;
}

// Tiles that are narrower than a line leave it to the first of them to ask for it.
static void skip_repeated_lines(const prefetching *p, const cache_lines *lines) {
  rewriter *rw = p->call->rw;
  ir_context *ctx = rw->ctx;
  size_t moving = 0, count = 0;
  for (size_t dim = 0; dim < p->box.offsets.count; dim++) {
    if (!later_trip_moves(&p->later, p->box.offsets.at[dim])) continue;
    moving = dim;
    count++;
  }
  const sym *offset = p->box.offsets.at[moving];
  ir_value *iv = p->later.counters.at[0].iv;
  const sym *next = sym_add(ctx, sym_of(ctx, iv), p->later.counters.at[0].range.step);
  int64_t pace = sym_static(sym_sub(ctx, sym_replace(ctx, offset, iv, next), offset));
  if (count > 1 || pace <= 0 || pace >= lines->steps.at[moving]) return;
  ir_value *place = sym_build(rw, sym_mod(ctx, offset, lines->steps.at[moving]));
  ir_op *guard = scf_if(rw, arith_cmpi(rw, CMPI_SLT, place, arith_index(rw, pace)), (ir_types){0});
  rewriter_at_end(rw, guard->regions.at[0]);
  rewriter_before(rw, scf_yield(rw, (ir_values){0}));
}

// Numbers the trips of the loops between `start` and the body of `over`, and requests a share of
// the box on each.
static kiln_status spread(const prefetching *p, const cache_lines *lines, const ir_op *start) {
  entry_call *call = p->call;
  ir_context *ctx = call->ctx;
  ir_op *over = p->over;
  if (ir_contains(over, start))
    return diag_error(call->diag, over->loc, "`over` must be inside the loop that picks the tile");
  rewriter_before(call->rw, ir_body(over)->first);
  const sym *share = sym_int(ctx, 0);
  int64_t shares = 1, trips;
  for (ir_op *loop = over; loop != start; loop = ir_parent(loop)) {
    if (!ir_has_trait(loop, IR_TRAIT_LOOP)) continue;
    for (size_t iv = loop_ivs(loop).count; iv--;) {
      loop_range range = loop_counts_indices(loop) ? loop_range_of(ctx, loop, iv) : (loop_range){0};
      int64_t step = range.step ? sym_static(range.step) : 0;
      if (step <= 0 || !bounds_upper(ctx, sym_sub(ctx, range.upper, range.lower), &trips) ||
          (trips = max_i64(ceil_div(trips, step), 1)) > MAX_SHARES / shares)
        return diag_error(call->diag, loop->loc,
                          "this loop has too many trips, or no known bound on them, to share the "
                          "requests out; leave out `over`");
      const sym *trip = loop_build_trip_number(call->rw, range, sym_of(ctx, loop_ivs(loop).at[iv]));
      share = sym_add(ctx, share, sym_scale(ctx, trip, shares));
      shares *= trips;
    }
  }
  if (cache_lines_request_share(lines, p->box, share, shares)) return KILN_OK;
  return diag_error(call->diag, call->op->loc,
                    "the tile is too large, or has no known bound, to be shared out; leave out "
                    "`over`");
}

static kiln_status apply_prefetch(entry_call *call) {
  rewriter *rw = call->rw;
  ir_op *op = call->op;
  TRY(require_structured(call, op));
  ir_values inputs = linalg_inputs(op);
  size_t operand = (size_t)call->args[OPERAND].integer - 1;
  if (operand >= inputs.count || !ir_is_tensor(inputs.at[operand]->type))
    return diag_error(call->diag, op->loc, "operand %zu is not an input tensor; %s has %zu inputs",
                      operand + 1, op->def->name, inputs.count);
  int64_t distance = datum_given(call->args[DISTANCE]) ? call->args[DISTANCE].integer : 1;
  if (distance > MAX_DISTANCE)
    return diag_invalid(call->diag, NULL, "`distance` must be at most %d", MAX_DISTANCE);
  prefetching p = {call, {rw}};
  TRY(find_loops(&p));
  TRY(find_over(&p));
  TRY(find_box(&p, inputs.at[operand], p.over ? p.over : p.innermost));
  bool is_spread = p.over && !streams(&p);
  if (is_spread) TRY(find_box(&p, inputs.at[operand], p.innermost));
  if (datum_given(call->args[THROUGH])) TRY(look_through(&p));

  rewriter_before(rw, p.later.loop);
  cache_lines lines = cache_lines_of(rw, p.whole, call->target->cache_line);
  lines.is_distant = p.over;
  bool is_inside = ir_contains(p.innermost, p.slicer);
  if (is_inside)
    rewriter_after(rw, p.slicer);
  else
    rewriter_before(rw, ir_body(p.innermost)->first);
  later_trip_build(&p.later, distance);
  for (size_t dim = 0; dim < p.box.offsets.count; dim++)
    p.box.offsets.at[dim] = later_trip_value(&p.later, p.box.offsets.at[dim]);
  if (is_spread) return spread(&p, &lines, is_inside ? ir_parent(p.slicer) : p.innermost);
  if (!p.over) skip_repeated_lines(&p, &lines);
  cache_lines_request(&lines, p.box);
  return KILN_OK;
}

const registry_entry prefetch_entry = {
    .name = "prefetch",
    .kind = ENTRY_TRANSFORM,
    .group = "Data movement",
    .doc = "On each trip of a loop, prefetches the part of an input that the op will read "
           "`distance` trips later, with one request for each cache line. A request never faults. "
           "Call it after fusing and before `vectorize`. Before `pack_operand` it fetches what "
           "the copy will read, and after it the packed tiles.",
    .params = {{"operand", PARAM_POSITIVE, "The input, counted from 1."},
               {"at", PARAM_HANDLE,
                "A loop around the op, or several whose trips count as one sequence. Default: the "
                "innermost.",
                .option = true},
               {"distance", PARAM_POSITIVE, "How many trips ahead. Default: 1.", .option = true},
               {"over", PARAM_HANDLE,
                "A loop inside `at`. The requests are shared out among all its trips, so "
                "that a large tile arrives while the op computes.",
                .option = true},
               {"through", PARAM_HANDLE,
                "The op that makes the operand, and is yet to be fused into the loops. The "
                "requests are for what it will read of its first input.",
                .option = true}},
    .example = "matmul:prefetch(2, { at = depth, distance = 8 })",
    .apply = apply_prefetch,
};
