// narrow_search.c: finds the block that holds the winner of an argmax, and searches only that.
// The first pass keeps no positions, and takes no care over NaN or the sign of zero: it just adds
// up the elements to see whether one is NaN. Wherever such care could matter the whole row is
// searched, so however the first pass is ordered, the result is the same.
#include "core/analysis/bounds.h"
#include "core/ops/arith.h"
#include "core/ops/tensor.h"
#include "core/ops/vector.h"
#include "transform/reduction/accumulator.h"
#include "transform/reduction/partials.h"
#include "transform/structured/tiles.h"

enum { EXTREME, TOTAL };       // The results of the first pass on a block.
enum { BEST, START, HAS_NAN }; // What the loop over blocks carries.

typedef struct {
  rewriter *rw;
  ir_op *op;
  size_t loop;
  int64_t block;
  combiner value, position;
  const ir_type *type; // In which the first pass compares: half floats are widened.
  bool is_unsigned;
  ir_ops fills;
} search;

static ir_value *beats(const search *s, ir_value *a, ir_value *b, bool or_ties) {
  ir_value *high = s->value.kind == COMBINER_MAX ? a : b, *low = high == a ? b : a;
  if (ir_holds_floats(s->type)) return arith_cmpf(s->rw, or_ties ? CMPF_OGE : CMPF_OGT, high, low);
  if (s->is_unsigned) return arith_cmpi(s->rw, or_ties ? CMPI_UGE : CMPI_UGT, high, low);
  return arith_cmpi(s->rw, or_ties ? CMPI_SGE : CMPI_SGT, high, low);
}

static const ir_attr *identity_of(const search *s, size_t result) {
  uint64_t worst = scalar_extreme(s->type->scalar, s->value.kind == COMBINER_MIN, s->is_unsigned);
  return ir_attr_scalar(s->rw->ctx, s->type, result == EXTREME ? worst : 0);
}

// The total of integers is not needed, and stays as it is.
static ir_values accumulate(const search *s, ir_values so_far, ir_value *extreme, ir_value *total) {
  ir_value *wins = beats(s, extreme, so_far.at[EXTREME], false);
  ir_values next = VEC_COPY(s->rw->scratch, so_far);
  next.at[EXTREME] = arith_select(s->rw, wins, extreme, so_far.at[EXTREME]);
  if (ir_holds_floats(s->type))
    next.at[TOTAL] = arith_binary(s->rw, IR_ARITH_ADDF, so_far.at[TOTAL], total);
  return next;
}

static void declare_first_pass(const search *s, ir_op *pass) {
  rewriter *rw = s->rw;
  rewriter_mark mark = rewriter_begin(rw);
  rewriter_before(rw, pass);
  declaration d = {
      INTS(EXTREME, TOTAL),
      SPAN_OF(ir_attrs, const ir_attr *, identity_of(s, EXTREME), identity_of(s, TOTAL)),
      .commutes = true, .earlier = VALUES(ub_poison(rw, s->type), ub_poison(rw, s->type)),
      .later = VALUES(ub_poison(rw, s->type), ub_poison(rw, s->type))};
  d.merged = accumulate(s, d.earlier, d.later.at[EXTREME], d.later.at[TOTAL]);
  const ir_attr *attr = declaration_attr(rw->ctx, &d, &(const ir_value *){0});
  rewriter_rollback(rw, mark);
  rewriter_set_attr(rw, pass, DECLARATION_ATTR, attr);
}

// The op on all of its inputs, with the body and the results of the first pass.
static ir_op *build_first_pass(search *s) {
  rewriter *rw = s->rw;
  ir_values inits = {0}, inputs = linalg_inputs(s->op);
  for (size_t i = EXTREME; i <= TOTAL; i++) {
    ir_value *empty = tensor_empty_like(rw, linalg_inits(s->op).at[i], s->type);
    ir_op *fill = linalg_fill(rw, arith_constant(rw, identity_of(s, i)), empty);
    VEC_PUSH(rw->scratch, s->fills, fill);
    VEC_PUSH(rw->scratch, inits, ir_result(fill));
  }
  ir_op *pass =
      linalg_generic(rw, inputs, inits, linalg_maps(rw->ctx, s->op), linalg_reducing_loops(s->op));
  const ir_block *body = ir_body(s->op);
  ir_mapping mapping = {0};
  rewriter_at_end(rw, ir_body(pass));
  for (size_t i = 0; i < body->args.count; i++)
    ir_map_value(rw->ctx, &mapping, body->args.at[i],
                 i < inputs.count ? ir_body(pass)->args.at[i]
                                  : ub_poison(rw, body->args.at[i]->type));
  for (ir_op *inner = body->first; inner != body->last; inner = inner->next)
    rewriter_clone_untracked(rw, inner, &mapping);
  ir_value *element = arith_convert(rw, ir_mapped(&mapping, s->value.element), s->type, false);
  linalg_yield(rw,
               accumulate(s, SPAN_PART(ir_body(pass)->args, inputs.count, 2), element, element));
  declare_first_pass(s, pass);
  return accumulator_expose(rw, pass);
}

static ir_value *only_element(rewriter *rw, ir_value *tensor) {
  ir_values origin = VEC_NEW(rw->scratch, ir_values, ir_rank(tensor));
  for (size_t dim = 0; dim < origin.count; dim++) origin.at[dim] = arith_index(rw, 0);
  return tensor_extract(rw, tensor, origin);
}

static ir_value *or_nan(rewriter *rw, ir_value *flag, ir_value *value) {
  return arith_binary(rw, IR_ARITH_ORI, flag, arith_cmpf(rw, CMPF_UNO, value, value));
}

static void keep_best_block(const search *s, ir_op *blocks, const ir_op *pass) {
  rewriter *rw = s->rw;
  rewriter_at_end(rw, ir_body(blocks));
  ir_values so_far = loop_carried(blocks);
  ir_value *extreme = only_element(rw, pass->results.at[EXTREME]);
  ir_value *wins = beats(s, extreme, so_far.at[BEST], s->position.last_tie_wins);
  ir_value *best = arith_select(rw, wins, extreme, so_far.at[BEST]);
  ir_value *start = arith_select(rw, wins, loop_ivs(blocks).at[0], so_far.at[START]);
  ir_value *has_nan = so_far.at[HAS_NAN];
  if (ir_holds_floats(s->type))
    has_nan = or_nan(rw, has_nan, only_element(rw, pass->results.at[TOTAL]));
  rewriter_set_operands(rw, ir_body(blocks)->last, VALUES(best, start, has_nan));
}

static ir_op *build_blocks(search *s, ir_op **pass) {
  rewriter *rw = s->rw;
  ir_context *ctx = rw->ctx;
  loop_range range = {sym_int(ctx, 0), linalg_extent(ctx, s->op, s->loop), sym_int(ctx, s->block)};
  ir_value *worst = arith_constant(rw, identity_of(s, EXTREME)), *first = arith_index(rw, 0);
  ir_op *blocks = scf_for(rw, range, VALUES(worst, first, arith_int(rw, ir_type_int(ctx, 1), 0)));
  rewriter_at_end(rw, ir_body(blocks));
  tile_box box = {0};
  tile_box_from_loop(rw, &box, s->loop, range, loop_ivs(blocks).at[0]);
  ir_op *whole = build_first_pass(s);
  rewriter_before(rw, whole);
  *pass = tile_build(rw, whole, &box, (ir_values){0});
  dissolve_and_tidy(rw, whole, (*pass)->results);
  keep_best_block(s, blocks, *pass);
  return blocks;
}

// Whether the best block may not hold all that decides the result. With the worst value there may
// be no winner, and a zero may tie with one of the other sign.
static ir_value *needs_whole_row(const search *s, ir_values found) {
  rewriter *rw = s->rw;
  ir_value *best = found.at[BEST], *worst = arith_constant(rw, identity_of(s, EXTREME));
  ir_value *needs = arith_binary(rw, IR_ARITH_ORI, found.at[HAS_NAN], beats(s, worst, best, true));
  if (!ir_holds_floats(s->type)) return needs;
  needs = or_nan(rw, needs, only_element(rw, linalg_inits(s->op).at[s->position.partner]));
  ir_value *is_zero = arith_cmpf(rw, CMPF_OEQ, best, arith_float(rw, s->type, 0));
  return arith_binary(rw, IR_ARITH_ORI, needs, is_zero);
}

// The clamp changes nothing, but shows later steps that the run is within the row.
static const sym *clamped(rewriter *rw, ir_value *index, const sym *most) {
  return sym_build_max(rw, sym_build_min(rw, sym_of(rw->ctx, index), most), sym_int(rw->ctx, 0));
}

static void search_best_block(const search *s, ir_values found) {
  rewriter *rw = s->rw;
  const sym *extent = linalg_extent(rw->ctx, s->op, s->loop);
  ir_value *is_whole = needs_whole_row(s, found), *first = arith_index(rw, 0);
  const sym *offset = clamped(rw, arith_select(rw, is_whole, first, found.at[START]), extent);
  ir_value *all = sym_build(rw, extent);
  ir_value *size = arith_select(rw, is_whole, all, arith_index(rw, s->block));
  tile_box box = {0};
  tile_box_set(&box, s->loop, offset, clamped(rw, size, sym_sub(rw->ctx, extent, offset)));
  dissolve_and_tidy(rw, s->op, tile_build(rw, s->op, &box, (ir_values){0})->results);
}

static kiln_status check_search(entry_call *call, search *s) {
  ir_context *ctx = call->ctx;
  const ir_op *op = s->op;
  TRY(partials_check_loop(call, op, call->args[0].string, &s->loop));
  reduction_analysis analysis;
  bool is_pair = combiner_analyze(ctx, op, &analysis) && analysis.results.count == 2;
  size_t position = is_pair && combiner_tracks_position(&analysis.results.at[1]);
  if (!is_pair || !combiner_tracks_position(&analysis.results.at[position]))
    return diag_error(call->diag, op->loc, "it is no argmax or argmin with just these two results");
  s->position = analysis.results.at[position];
  s->value = analysis.results.at[!position];
  for (size_t loop = 0; loop < linalg_loop_count(op); loop++)
    if (loop != s->loop && !bounds_prove_equal(ctx, linalg_extent(ctx, op, loop), sym_int(ctx, 1)))
      return diag_error(call->diag, op->loc,
                        "each row has its own best block; tile the other loops by 1 first");
  return KILN_OK;
}

static kiln_status apply_narrow_search(entry_call *call) {
  search s = {call->rw, call->op, .block = call->args[1].integer};
  TRY(check_search(call, &s));
  s.type = s.value.element->type;
  s.is_unsigned =
      !ir_holds_floats(s.type) &&
      s.value.identity == scalar_extreme(s.type->scalar, s.value.kind == COMBINER_MIN, true);
  if (ir_holds_floats(s.type) && s.type->scalar.width < 32)
    s.type = ir_type_float(call->ctx, DTYPE_F32);
  rewriter_before(s.rw, s.op);
  ir_op *pass = NULL, *blocks = build_blocks(&s, &pass);
  rewriter_before(s.rw, s.op);
  search_best_block(&s, blocks->results);
  entry_return_op(call, pass);
  entry_return_op(call, blocks);
  entry_return_ops(call, s.fills);
  return KILN_OK;
}

const registry_entry narrow_search_entry = {
    .name = "narrow_search",
    .kind = ENTRY_TRANSFORM,
    .group = "Reductions",
    .doc =
        "Does the argmax or argmin of one row in two passes. The first finds the best block from "
        "the values alone, at a fraction of the cost. The handle follows the op, which then "
        "searches just that block; or the whole row, if there is a NaN, or the best value is a "
        "floating-point zero or the worst that there is. It is exact, and so is any split of the "
        "first pass.",
    .params = {{"loop", PARAM_LOOP, "The reduction loop. All others must have one trip."},
               {"block", PARAM_POSITIVE, "How many elements make a block."}},
    .returns =
        "the first pass on one block, the loop over blocks, and the fills that start a block.",
    .return_types = "kiln.Handle, kiln.Handle, kiln.Handle",
    .example = "argmax:tile({ 1 })\nlocal first_pass = argmax:narrow_search(\"d1\", 1024)",
    .apply = apply_narrow_search,
};
