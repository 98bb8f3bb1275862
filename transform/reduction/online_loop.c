// online_loop.c: builds the loop in which dependent reductions advance together.
// A trip runs a tile of the first reduction, corrects the sums (online_laws.h), and adds a tile of
// each. The ops between are the program's own: they are copied whole, with the stand-in for the
// first result and ones for any sum that divides, and then cut down as producer fusion does it.
// The loop carries the first reduction's results, then the stand-in, then the sums.
#include "transform/reduction/online_loop.h"

#include "core/analysis/bounds.h"
#include "core/ops/arith.h"
#include "core/ops/tensor.h"
#include "matchers/copy.h"
#include "transform/graph/marks.h"
#include "transform/graph/views.h"
#include "transform/reduction/online_laws.h"
#include "transform/simplify/simplify.h"
#include "transform/structured/elementwise.h"
#include "transform/structured/fuse.h"

typedef struct {
  rewriter *rw;
  const dependent_reductions *found;
  const online_law *law;
  const sym *extent, *offset, *size; // The last two are the block's.
  size_t first_sum;                  // Its place among the carried values.
  ir_value *correction;
  ir_mapping provisional; // From the results of `found->ops` to what a trip has in their place.
  ir_ops copies;          // The whole copies, and the fills of ones.
  ir_values yields;
  online_loop built;
} builder;

static ir_value *filled_like(rewriter *rw, ir_value *shaped, double number) {
  const ir_type *element = shaped->type->element;
  ir_value *empty = tensor_empty_of_same_type(rw, shaped);
  return ir_result(linalg_fill(rw, arith_float(rw, element, number), empty));
}

// Only an init that corrections leave as it is can be accumulated onto.
static bool adds_init_last(const builder *b, const dependent_sum *sum) {
  return !sum->starts_at_zero && b->law->corrects_by != IR_ARITH_ADDF;
}

static ir_value *init_of(const dependent_sum *sum) {
  return linalg_inits(sum->result->op).at[sum->result->index];
}

static ir_values build_starts(builder *b) {
  rewriter *rw = b->rw;
  ir_values starts = VEC_COPY(rw->scratch, linalg_inits(b->found->first));
  ir_value *first = b->found->sums.at[0].first.tensor;
  VEC_PUSH(rw->scratch, starts, filled_like(rw, starts.at[first->index], 0));
  b->first_sum = starts.count;
  for (size_t i = 0; i < b->found->sums.count; i++) {
    const dependent_sum *sum = &b->found->sums.at[i];
    VEC_PUSH(rw->scratch, starts,
             adds_init_last(b, sum) ? filled_like(rw, init_of(sum), 0) : init_of(sum));
  }
  return starts;
}

// The trip

// Adds the block along `loop` to `accumulators`, and passes the results on to the next trip.
static ir_op *accumulate(builder *b, ir_op *op, size_t loop, ir_values accumulators) {
  rewriter *rw = b->rw;
  tile_box box = {0};
  tile_box_set(&box, loop, b->offset, b->size);
  ir_values operands = VEC_NEW(rw->scratch, ir_values, linalg_inputs(op).count);
  VEC_APPEND(rw->scratch, operands, accumulators);
  rw->loc = op->loc;
  ir_op *whole = rewriter_clone(rw, op, &b->provisional);
  ir_op *tile = tile_build(rw, whole, &box, operands);
  rewriter_erase_op(rw, whole);
  VEC_APPEND(rw->scratch, b->yields, tile->results);
  return tile;
}

static const ir_type *widest_sum_type(const dependent_reductions *found) {
  const ir_type *widest = found->sums.at[0].first.tensor->type->element;
  for (size_t i = 0; i < found->sums.count; i++) {
    const ir_type *type = found->sums.at[i].result->type->element;
    if (type->scalar.width > widest->scalar.width) widest = type;
  }
  return widest;
}

static online_progress progress_of(const builder *b) {
  ir_context *ctx = b->rw->ctx;
  const dependent_sum *sum = &b->found->sums.at[0];
  const ir_op *first = b->found->first;
  const ir_map *kept = linalg_map(first, linalg_inputs(first).count + sum->first.tensor->index);
  online_progress progress = {b->offset, sym_add(ctx, b->offset, b->size), b->extent};
  for (size_t loop = 0; loop < kept->dims; loop++)
    if (loop != sum->first_loop && !ir_map_uses_dim(kept, loop))
      VEC_PUSH(ctx->scratch, progress.across, linalg_extent(ctx, first, loop));
  return progress;
}

// Returns the new stand-in, and sets the correction.
static ir_value *build_update(builder *b, ir_value *running, ir_value *stand_in) {
  rewriter *rw = b->rw;
  const ir_type *type = widest_sum_type(b->found);
  const ir_map *all = ir_map_identity(rw->ctx, ir_rank(running));
  ir_value *room = tensor_empty_like(rw, running, type);
  ir_op *op = linalg_generic(rw, VALUES(running), VALUES(stand_in, room), MAPS(all, all, all), 0);
  rewriter_at_end(rw, ir_body(op));
  online_progress progress = progress_of(b);
  ir_value *next = b->law->stand_in(rw, ir_body(op)->args.at[0], progress);
  ir_value *old = arith_convert(rw, ir_body(op)->args.at[1], type, false);
  ir_value *change = b->law->correction(rw, old, arith_convert(rw, next, type, false), progress);
  linalg_yield(rw, VALUES(next, change));
  rewriter_after(rw, op);
  VEC_PUSH(rw->scratch, b->built.updates, op);
  VEC_PUSH(rw->scratch, b->yields, op->results.at[0]);
  b->correction = op->results.at[1];
  return op->results.at[0];
}

static ir_value *build_corrected(builder *b, const dependent_sum *sum, ir_value *accumulator) {
  rewriter *rw = b->rw;
  const ir_map *all = ir_map_identity(rw->ctx, ir_rank(accumulator));
  ir_op *op =
      linalg_generic(rw, VALUES(b->correction), VALUES(accumulator), MAPS(sum->first.map, all), 0);
  rewriter_at_end(rw, ir_body(op));
  ir_values args = ir_body(op)->args;
  ir_value *correction = arith_convert(rw, args.at[0], args.at[1]->type, false);
  linalg_yield(rw, VALUES(arith_binary(rw, b->law->corrects_by, args.at[1], correction)));
  rewriter_after(rw, op);
  VEC_PUSH(rw->scratch, b->built.updates, op);
  return ir_result(op);
}

static void advance_first(builder *b, ir_values carried) {
  ir_op *first = b->found->first;
  const dependent_sum *sum = &b->found->sums.at[0];
  ir_op *tile = accumulate(b, first, sum->first_loop, SPAN_PART(carried, 0, first->results.count));
  ir_map_values(b->rw->ctx, &b->provisional, first->results, tile->results);
  ir_value *stand_in =
      build_update(b, tile->results.at[sum->first.tensor->index], carried.at[b->first_sum - 1]);
  ir_map_value(b->rw->ctx, &b->provisional, sum->first.tensor, stand_in);
}

// The results of `op` are the next sums, since those are in program order.
static void advance_sums(builder *b, ir_op *op, ir_values carried) {
  rewriter *rw = b->rw;
  size_t place = b->yields.count;
  const dependent_sum *sums = &b->found->sums.at[place - b->first_sum];
  ir_values corrected = VEC_NEW(rw->scratch, ir_values, op->results.count);
  rw->loc = op->loc;
  for (size_t i = 0; i < corrected.count; i++)
    corrected.at[i] = build_corrected(b, &sums[i], carried.at[place + i]);
  accumulate(b, op, sums->loop, corrected);
  for (size_t i = 0; i < corrected.count; i++) {
    ir_value *ones = filled_like(rw, carried.at[place + i], 1);
    ir_map_value(rw->ctx, &b->provisional, op->results.at[i], ones);
    VEC_PUSH(rw->scratch, b->copies, ones->op);
  }
}

static void build_trip(builder *b) {
  ir_values carried = loop_carried(b->built.loop);
  advance_first(b, carried);
  for (size_t i = 1; i < b->found->ops.count; i++) {
    ir_op *op = b->found->ops.at[i];
    if (dependent_is_sum(b->found, op))
      advance_sums(b, op, carried);
    else
      VEC_PUSH(b->rw->scratch, b->copies, rewriter_clone(b->rw, op, &b->provisional));
  }
  rewriter_set_operands(b->rw, ir_body(b->built.loop)->last, b->yields);
}

// Tidying the trip

// The last first, so that each has been sliced by all its readers. Equal slices merge beforehand,
// or each would get a copy.
static void cut_copies_down(builder *b) {
  for (size_t i = b->copies.count; i--;) {
    ir_op *copy = b->copies.at[i];
    merge_equal_ops(b->rw, b->built.loop);
    if (copy->erased || erase_if_only_measured(b->rw, copy) || !producer_is_tileable(copy))
      continue;
    fuse_producer_slices(b->rw, copy, b->built.loop, &(ir_ops){0});
  }
  merge_equal_ops(b->rw, b->built.loop);
}

// An input that is a fill in the op's own block, or -1.
static int64_t filled_input(ir_context *ctx, const ir_op *op) {
  for (size_t i = 0; i < linalg_inputs(op).count; i++) {
    const ir_op *fill = ir_operand(op, i)->op;
    if (ir_is(fill, IR_LINALG_FILL) && fill->block == op->block &&
        !elementwise_obstacle(ctx, op, i))
      return (int64_t)i;
  }
  return -1;
}

// What an elementwise op amounts to if it has no arithmetic left, or NULL.
static ir_value *without_arithmetic(rewriter *rw, ir_op *op) {
  if (op->results.count != 1 || !linalg_overwrites(op, linalg_inputs(op).count)) return NULL;
  ir_value *element = ir_operand(ir_body(op)->last, 0);
  uint64_t bits;
  rewriter_before(rw, op);
  if (arith_constant_bits(element, &bits))
    return ir_result(linalg_fill(rw, arith_bits(rw, element->type, bits), linalg_inits(op).at[0]));
  bool is_same = copy_analyze(op) && linalg_map(op, 0) == linalg_map(op, 1);
  return is_same ? tensor_cast(rw, ir_operand(op, 0), ir_result(op)->type) : NULL;
}

// Passes the ones on to where they divide, which then costs nothing.
static void fold_ones(rewriter *rw, ir_op *op) {
  if (is_reshape(op)) shorten_reshapes(rw, op);
  if (!linalg_is_structured(op) || filled_input(rw->ctx, op) < 0) return;
  for (int64_t i; (i = filled_input(rw->ctx, op)) >= 0;) op = elementwise_merge(rw, op, (size_t)i);
  simplify_nested(rw, op, SIMPLIFY_ALL);
  ir_value *same = without_arithmetic(rw, op);
  if (same) dissolve_and_tidy(rw, op, VALUES(same));
}

static void tidy_trip(builder *b) {
  cut_copies_down(b);
  ir_ops ops = {0};
  IR_FOR_OPS (op, ir_body(b->built.loop)) VEC_PUSH(b->rw->scratch, ops, op);
  for (size_t i = 0; i < ops.count; i++)
    if (!ops.at[i]->erased) fold_ones(b->rw, ops.at[i]);
  erase_dead_before(b->rw, ir_body(b->built.loop)->last);
}

// After the loop

// With no elements there was no division, so the zero is not divided by a zero.
static ir_value *build_quotient(const builder *b, ir_value *total, ir_value *divisor) {
  rewriter *rw = b->rw;
  divisor = arith_convert(rw, divisor, total->type, false);
  ir_value *quotient = arith_binary(rw, IR_ARITH_DIVF, total, divisor);
  if (bounds_prove_lt(rw->ctx, sym_int(rw->ctx, 0), b->extent)) return quotient;
  ir_value *extent = sym_build(rw, b->extent);
  return arith_select(rw, arith_cmpi(rw, CMPI_SGT, extent, arith_index(rw, 0)), quotient, total);
}

// `divisor` is NULL unless the sum has one.
static ir_value *build_finish(builder *b, const dependent_sum *sum, ir_value *total,
                              ir_value *divisor) {
  rewriter *rw = b->rw;
  bool adds_init = adds_init_last(b, sum);
  if (!divisor && !adds_init) return total;
  rewriter_before(rw, sum->result->op);
  const ir_map *all = ir_map_identity(rw->ctx, ir_rank(total));
  ir_value *init = adds_init ? init_of(sum) : tensor_empty_of_same_type(rw, total);
  ir_op *op = divisor ? linalg_generic(rw, VALUES(total, divisor), VALUES(init),
                                       MAPS(all, sum->divisor.map, all), 0)
                      : linalg_generic(rw, VALUES(total), VALUES(init), MAPS(all, all), 0);
  rewriter_at_end(rw, ir_body(op));
  ir_values args = ir_body(op)->args;
  ir_value *value = divisor ? build_quotient(b, args.at[0], args.at[1]) : args.at[0];
  if (adds_init) value = arith_binary(rw, IR_ARITH_ADDF, args.at[args.count - 1], value);
  linalg_yield(rw, VALUES(value));
  marks_inherit(rw, sum->result->op, op);
  if (sum->division && !dependent_is_sum(b->found, sum->division))
    rewriter_inherit(rw, sum->division, op);
  VEC_PUSH(rw->scratch, b->built.finishes, op);
  return ir_result(op);
}

static void replace_originals(builder *b) {
  rewriter *rw = b->rw;
  const dependent_reductions *found = b->found;
  ir_values totals = b->built.loop->results;
  ir_mapping final = {0};
  ir_map_values(rw->ctx, &final, found->first->results, SPAN_PART(totals, 0, b->first_sum - 1));
  for (size_t i = 0; i < found->sums.count; i++) {
    const dependent_sum *sum = &found->sums.at[i];
    ir_value *divisor = sum->divisor.tensor ? ir_mapped(&final, sum->divisor.tensor) : NULL;
    ir_map_value(rw->ctx, &final, sum->result,
                 build_finish(b, sum, totals.at[b->first_sum + i], divisor));
  }
  for (size_t i = found->ops.count; i--;) {
    ir_op *op = found->ops.at[i];
    if (op == found->first || dependent_is_sum(found, op))
      dissolve_and_tidy(rw, op, ir_mapped_all(rw->ctx, &final, op->results));
    else if (!op->erased)
      erase_if_only_measured(rw, op);
  }
}

online_loop online_build(rewriter *rw, const dependent_reductions *found, int64_t size) {
  ir_context *ctx = rw->ctx;
  ir_op *last = found->ops.at[found->ops.count - 1];
  builder b = {rw, found, online_law_of(found->sums.at[0].kind),
               linalg_extent(ctx, found->first, found->sums.at[0].first_loop)};
  rewriter_before(rw, last);
  loop_range range = {sym_int(ctx, 0), b.extent, sym_int(ctx, size)};
  b.built.loop = scf_for(rw, range, build_starts(&b));
  marks_inherit(rw, last, b.built.loop);
  rewriter_at_end(rw, ir_body(b.built.loop));
  tile_box block = {0};
  tile_box_from_loop(rw, &block, 0, range, loop_ivs(b.built.loop).at[0]);
  b.offset = block.offsets[0];
  b.size = block.sizes[0];
  build_trip(&b);
  tidy_trip(&b);
  replace_originals(&b);
  return b.built;
}
