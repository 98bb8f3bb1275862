// split_reduction.c: see split_reduction.h.
#include "transform/reduction/split_reduction.h"

#include "matchers/loop_names.h"
#include "transform/reduction/merge.h"
#include "transform/reduction/partials.h"
#include "transform/structured/tiles.h"

enum { LOOP, LANES, PARALLEL, BLOCKED, MULTIPLE };
enum { MAX_LANES = 1 << 20, BLOCK_MULTIPLE = 64 };

typedef struct {
  rewriter *rw;
  ir_op *op;
  size_t loop, inputs;
  int64_t lanes;
  combiners found;
} split;

static bool has_lanes(const split *s, size_t result) {
  return partials_needed(s->op, result, s->loop);
}

// Gives the results with lanes one more dimension, which the split loop runs along.
static ir_op *make_loop_parallel(const split *s, ir_op *partial) {
  ir_context *ctx = s->rw->ctx;
  const ir_attr *roles = loop_roles_attr(ctx, s->op);
  partial = linalg_generalize(s->rw, partial);
  ir_maps maps = linalg_maps(ctx, partial);
  for (size_t i = 0; i < partial->results.count; i++) {
    if (!has_lanes(s, i)) continue;
    const ir_map *map = maps.at[s->inputs + i];
    affine_exprs results = map->results;
    VEC_PUSH(ctx->scratch, results, affine_dim(ctx, s->loop));
    maps.at[s->inputs + i] = ir_map_create(ctx, map->dims, 0, results);
  }
  loop_set reductions = linalg_declared_reductions(partial) & ~loop_bit(s->loop);
  rewriter_set_attr(s->rw, partial, "indexing_maps", linalg_maps_attr(ctx, maps));
  rewriter_set_attr(s->rw, partial, "iterator_types",
                    linalg_iterators_attr(ctx, maps.at[0]->dims, reductions));
  rewriter_set_attr(s->rw, partial, LOOP_ROLES, roles);
  return partial;
}

// The lanes that a chunk of `size` elements fills.
static slice lanes_in_use(const split *s, ir_value *lanes, const sym *size) {
  slice box = slice_all(s->rw->ctx, lanes);
  box.sizes.at[box.sizes.count - 1] = size;
  return box;
}

static ir_op *build_chunk(const split *s, ir_op *chunks, loop_range range) {
  rewriter *rw = s->rw;
  rewriter_at_end(rw, ir_body(chunks));
  tile_box box = {0};
  tile_box_from_loop(rw, &box, s->loop, range, loop_ivs(chunks).at[0]);
  const sym *size = box.sizes[s->loop];
  ir_values carried = loop_carried(chunks),
            operands = VEC_NEW(rw->scratch, ir_values, s->op->operands.count);
  for (size_t i = 0; i < carried.count; i++)
    operands.at[s->inputs + i] =
        !has_lanes(s, i) ? tile_operand(rw, s->op, s->inputs + i, &box, carried.at[i])
        : sym_is(size, s->lanes)
            ? carried.at[i]
            : slice_extract(rw, carried.at[i], lanes_in_use(s, carried.at[i], size));
  ir_op *partial = make_loop_parallel(s, tile_build(rw, s->op, &box, operands));
  rewriter_at_end(rw, ir_body(chunks));
  for (size_t i = 0; i < carried.count; i++) {
    if (has_lanes(s, i) && !sym_is(size, s->lanes))
      loop_yield_tile(rw, chunks, i, partial->results.at[i], lanes_in_use(s, carried.at[i], size));
    else
      tile_yield(rw, chunks, i, partial->results.at[i], s->op, s->inputs + i, &box);
  }
  return partial;
}

// One of the lanes that are a tensor's first dimension.
static slice lane_box(ir_context *ctx, ir_value *lanes, const sym *lane) {
  slice box = slice_all(ctx, lanes);
  box.offsets.at[0] = lane;
  box.sizes.at[0] = sym_int(ctx, 1);
  return box;
}

static ir_value *extract_lane(rewriter *rw, ir_value *lanes, const sym *lane) {
  int_span kept = VEC_NEW(rw->scratch, int_span, ir_rank(lanes) - 1);
  for (size_t dim = 0; dim < kept.count; dim++) kept.at[dim] = (int64_t)dim + 1;
  return slice_extract_dims(rw, lanes, lane_box(rw->ctx, lanes, lane), kept);
}

// Cuts the box down to a lane's run of the split loop, which is empty if the box ends before it.
static void narrow_to_run(const split *s, tile_box *box, const sym *lane, const sym *run) {
  rewriter *rw = s->rw;
  const sym *size = box->sizes[s->loop];
  const sym *before = sym_build_min(rw, sym_build_product(rw, lane, run), size);
  tile_box_set(box, s->loop, sym_add(rw->ctx, box->offsets[s->loop], before),
               sym_build_min(rw, run, sym_sub(rw->ctx, size, before)));
}

// The loop over blocks, with the insertion point in it. Gives the block of a trip, and its lane.
static ir_op *begin_blocks(const split *s, const split_plan *plan, ir_values starts, tile_box *box,
                           const sym **lane) {
  rewriter *rw = s->rw;
  ir_context *ctx = rw->ctx;
  bool parallel = plan->form == SPLIT_PARALLEL;
  const sym *extent = linalg_extent(ctx, s->op, s->loop), *one = sym_int(ctx, 1);
  int64_t multiple = plan->run ? plan->run : parallel ? BLOCK_MULTIPLE : 1;
  const sym *size = sym_build_max(
      rw, sym_scale(ctx, sym_ceildiv(ctx, extent, s->lanes * multiple), multiple), one);
  loop_range range = {sym_int(ctx, 0), extent, size};
  if (plan->run) range = (loop_range){range.lower, sym_int(ctx, s->lanes), one};
  ir_op *blocks = parallel ? scf_forall(rw, SPAN_OF(loop_ranges, loop_range, range), starts)
                           : scf_for(rw, range, starts);
  rewriter_at_end(rw, ir_body(blocks));
  ir_value *iv = loop_ivs(blocks).at[0];
  if (plan->run) {
    *lane = sym_of(ctx, iv);
    tile_box_set(box, s->loop, range.lower, extent);
    narrow_to_run(s, box, *lane, size);
  } else {
    tile_box_from_loop(rw, box, s->loop, range, iv);
    *lane = sym_build_quotient(rw, sym_of(ctx, iv), size);
  }
  return blocks;
}

// One trip for each block, which it reduces into a lane of its own. Lanes past the last block stay
// at the identity.
static ir_op *build_blocks(const split *s, const split_plan *plan, ir_values starts,
                           ir_op **partial) {
  rewriter *rw = s->rw;
  ir_context *ctx = rw->ctx;
  tile_box box = {0};
  const sym *lane;
  ir_op *blocks = begin_blocks(s, plan, starts, &box, &lane);
  ir_values carried = loop_carried(blocks),
            operands = VEC_NEW(rw->scratch, ir_values, s->op->operands.count);
  slice *places = ARENA_ARRAY(rw->scratch, slice, carried.count);
  for (size_t i = 0; i < carried.count; i++) {
    bool is_split = has_lanes(s, i);
    places[i] = is_split ? lane_box(ctx, carried.at[i], lane)
                         : tile_operand_box(rw, s->op, s->inputs + i, &box);
    operands.at[s->inputs + i] = is_split ? extract_lane(rw, carried.at[i], lane)
                                          : slice_extract(rw, carried.at[i], places[i]);
  }
  *partial = tile_build(rw, s->op, &box, operands);
  for (size_t i = 0; i < carried.count; i++)
    loop_yield_tile(rw, blocks, i, (*partial)->results.at[i], places[i]);
  return blocks;
}

// One trip for each lane, which goes through the chunks and reduces its own run of each. In the
// last chunk that run may be empty.
static ir_op *build_runs(const split *s, ir_values starts, int64_t run, ir_op **partial) {
  rewriter *rw = s->rw;
  ir_context *ctx = rw->ctx;
  const sym *zero = sym_int(ctx, 0);
  loop_range each = {zero, sym_int(ctx, s->lanes), sym_int(ctx, 1)};
  ir_op *lanes = scf_forall(rw, SPAN_OF(loop_ranges, loop_range, each), starts);
  rewriter_at_end(rw, ir_body(lanes));
  const sym *lane = sym_of(ctx, loop_ivs(lanes).at[0]);
  ir_values own = VEC_COPY(rw->scratch, loop_carried(lanes));
  for (size_t i = 0; i < own.count; i++) own.at[i] = extract_lane(rw, own.at[i], lane);

  loop_range range = {zero, linalg_extent(ctx, s->op, s->loop), sym_int(ctx, s->lanes * run)};
  ir_op *chunks = scf_for(rw, range, own);
  rewriter_at_end(rw, ir_body(chunks));
  tile_box box = {0};
  tile_box_from_loop(rw, &box, s->loop, range, loop_ivs(chunks).at[0]);
  narrow_to_run(s, &box, lane, sym_int(ctx, run));
  ir_values operands = VEC_NEW(rw->scratch, ir_values, s->inputs);
  VEC_APPEND(rw->scratch, operands, loop_carried(chunks));
  *partial = tile_build(rw, s->op, &box, operands);
  rewriter_set_operands(rw, ir_body(chunks)->last, (*partial)->results);

  rewriter_after(rw, chunks);
  for (size_t i = 0; i < own.count; i++)
    loop_yield_tile(rw, lanes, i, chunks->results.at[i],
                    lane_box(ctx, loop_carried(lanes).at[i], lane));
  return lanes;
}

static kiln_status check_runs(entry_call *call, const split *s, const split_plan *plan) {
  for (size_t i = 0; i < s->op->results.count; i++)
    if (!has_lanes(s, i))
      return diag_error(call->diag, s->op->loc,
                        "result %zu runs along %s, so a thread's part of it would be no tile; "
                        "compute it in an op of its own",
                        i + 1, plan->loop);
  return KILN_OK;
}

static kiln_status check_split(entry_call *call, split *s, const split_plan *plan) {
  TRY(partials_check_loop(call, s->op, plan->loop, &s->loop));
  if (s->lanes > MAX_LANES)
    return diag_error(call->diag, s->op->loc, "%" PRId64 " lanes are too many; the limit is %d",
                      s->lanes, MAX_LANES);
  if (plan->run > MAX_LANES)
    return diag_error(call->diag, s->op->loc, "a run of %" PRId64 " is too long; the limit is %d",
                      plan->run, MAX_LANES);
  if (plan->form == SPLIT_RUNS) TRY(check_runs(call, s, plan));
  TRY(require_combiners(call, s->op, "splitting the reduction", &s->found));
  return plan->form == SPLIT_BLOCKED || plan->form == SPLIT_PARALLEL
             ? partials_check_runs(call, s->op, s->found, s->loop)
             : require_commutative(call, s->op, "a strided split", s->found);
}

static ir_op *build_loop(const split *s, const split_plan *plan, ir_values starts,
                         ir_op **partial) {
  ir_context *ctx = s->rw->ctx;
  if (plan->form == SPLIT_RUNS) return build_runs(s, starts, plan->run, partial);
  if (plan->form != SPLIT_STRIDED) return build_blocks(s, plan, starts, partial);
  loop_range range = {sym_int(ctx, 0), linalg_extent(ctx, s->op, s->loop), sym_int(ctx, s->lanes)};
  ir_op *chunks = scf_for(s->rw, range, starts);
  *partial = build_chunk(s, chunks, range);
  return chunks;
}

// So that on a GPU an init's fill can share the launch of the merge.
static void bring_fills_along(rewriter *rw, const ir_op *op) {
  ir_values inits = linalg_inits(op);
  for (size_t i = 0; i < inits.count; i++) {
    ir_op *fill = inits.at[i]->op;
    if (ir_is(fill, IR_LINALG_FILL) && fill->block == op->block && ir_has_one_use(inits.at[i]))
      rewriter_move(rw, fill);
  }
}

kiln_status split_reduction(entry_call *call, const split_plan *plan, split_parts *out) {
  ir_op *op = call->op;
  split s = {call->rw, op, .lanes = plan->lanes};
  TRY(check_split(call, &s, plan));
  s.inputs = linalg_inputs(op).count;
  lanes_dim lanes = {s.lanes, plan->form != SPLIT_STRIDED, plan->form == SPLIT_RUNS};

  rewriter_before(s.rw, op);
  ir_values starts = VEC_COPY(call->scratch, linalg_inits(op));
  ir_ops fills = {0};
  for (size_t i = 0; i < starts.count; i++) {
    if (!has_lanes(&s, i)) continue;
    ir_op *fill = partials_start(s.rw, op, s.found, i, lanes);
    VEC_PUSH(call->scratch, fills, fill);
    starts.at[i] = ir_result(fill);
  }
  ir_op *partial, *loop = build_loop(&s, plan, starts, &partial);

  rewriter_before(s.rw, op);
  if (plan->run) bring_fills_along(s.rw, op);
  ir_values results = VEC_COPY(call->scratch, loop->results),
            partials = VEC_COPY(call->scratch, results);
  for (size_t i = 0; i < partials.count; i++)
    if (!has_lanes(&s, i)) partials.at[i] = NULL;
  ir_op *merge = merge_partials(s.rw, op, s.found, partials, lanes, results);
  dissolve_and_tidy(s.rw, op, results);

  entry_return_op(call, partial);
  entry_return_op(call, merge);
  entry_return_op(call, loop);
  entry_return_ops(call, fills);
  *out = (split_parts){merge, loop};
  return KILN_OK;
}

static kiln_status apply_split_reduction(entry_call *call) {
  bool parallel = datum_true(call->args[PARALLEL]), blocked = datum_true(call->args[BLOCKED]);
  if (parallel && datum_given(call->args[BLOCKED]) && !blocked)
    return diag_invalid(call->diag, NULL, "a parallel split is always blocked");
  split_plan plan = {call->args[LOOP].string, call->args[LANES].integer, SPLIT_STRIDED};
  if (parallel || blocked) plan.form = parallel ? SPLIT_PARALLEL : SPLIT_BLOCKED;
  if (datum_given(call->args[MULTIPLE])) plan.run = call->args[MULTIPLE].integer;
  if (plan.run && plan.form == SPLIT_STRIDED)
    return diag_invalid(call->diag, NULL, "`multiple` is for a blocked or parallel split");
  return split_reduction(call, &plan, &(split_parts){0});
}

const registry_entry split_reduction_entry = {
    .name = "split_reduction",
    .kind = ENTRY_TRANSFORM,
    .group = "Reductions",
    .doc =
        "Accumulates `lanes` partial results in a loop over chunks, then merges them. The handle "
        "follows `partial`, which keeps the op's loop names, the split one now parallel. `merge` "
        "loops over the result's dimensions, then the lanes. Takes any size, init and number of "
        "results, and keeps an argmax's tie and NaN rules. It is a reordering step for a "
        "floating-point sum or product.",
    .params =
        {{"loop", PARAM_LOOP, "A reduction loop."},
         {"lanes", PARAM_POSITIVE, "How many partial results to keep."},
         {"parallel", PARAM_BOOL,
          "Split-k: a blocked split whose blocks, each a multiple of 64 long, are the trips of "
          "an `scf.forall`. They are merged in order, whichever threads ran them.",
          .option = true},
         {"blocked", PARAM_BOOL,
          "Gives each partial result one block of the loop, and not every `lanes`-th element. "
          "`partial` then still reduces along it.",
          .option = true},
         {"multiple", PARAM_POSITIVE,
          "For a blocked or parallel split: what the length of a block is a multiple of. The loop "
          "then has a trip for each lane, even one without elements, so the fills can be fused "
          "into it.",
          .option = true}},
    .returns = "`partial`, `merge`, the loop over chunks, and the fills that start the lanes.",
    .return_types = "kiln.Handle, kiln.Handle, kiln.Handle, kiln.Handle",
    .example = "local partial, merge, chunks, init = sum:split_reduction(\"d1\", 16)",
    .apply = apply_split_reduction,
};
