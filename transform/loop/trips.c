// trips.c: trip counts and numbers, and loops that count from zero where their range is extreme.
#include "transform/loop/trips.h"

#include "core/analysis/bounds.h"
#include "core/ops/arith.h"
#include "transform/simplify/simplify.h"

// A few numbers of this size add up without overflow, and no loop lives to make so many trips.
#define ROOMY (INT64_C(1) << 60)

static bool is_at_least(ir_context *ctx, const sym *s, int64_t least) {
  int64_t bound;
  return bounds_lower(ctx, s, &bound) && bound >= least;
}

static bool is_at_most(ir_context *ctx, const sym *s, int64_t most) {
  int64_t bound = sym_static(s);
  return (sym_is_constant(s) || bounds_upper(ctx, s, &bound)) && bound <= most;
}

// Whether the distance between the bounds fits in an index. The remainder of another loop may start
// anywhere in that one's range, but is short.
static bool has_exact_span(ir_context *ctx, loop_range range) {
  if (!is_at_least(ctx, range.lower, -ROOMY) || range.upper->constant < -ROOMY ||
      range.upper->constant > ROOMY)
    return false;
  return is_at_most(ctx, range.lower, ROOMY) ||
         is_at_most(ctx, sym_sub(ctx, range.upper, range.lower), LARGEST_STEP);
}

// The divisor is kept positive, since this may run where the check of the step does not.
static const sym *build_divisor(rewriter *rw, loop_range range) {
  return sym_build_max(rw, range.step, sym_int(rw->ctx, 1));
}

// Built of arith ops, which the bounds analysis does not take for exact sums.
static const sym *build_unsigned_trip_count(rewriter *rw, loop_range range) {
  ir_value *lower = sym_build(rw, range.lower), *upper = sym_build(rw, range.upper);
  ir_value *one = arith_index(rw, 1), *step = sym_build(rw, build_divisor(rw, range));
  ir_value *distance = arith_binary(rw, IR_ARITH_SUBI, upper, lower);
  distance = arith_binary(rw, IR_ARITH_SUBI, distance, one);
  ir_value *last = arith_binary(rw, IR_ARITH_DIVUI, distance, step);
  last = arith_binary(rw, IR_ARITH_MINUI, last, arith_index(rw, ROOMY));
  ir_value *count = arith_binary(rw, IR_ARITH_ADDI, last, one);
  ir_value *runs = arith_cmpi(rw, CMPI_SLT, lower, upper);
  return sym_of(rw->ctx, arith_select(rw, runs, count, arith_index(rw, 0)));
}

const sym *loop_build_trip_number(rewriter *rw, loop_range range, const sym *iv) {
  return sym_build_quotient(rw, sym_sub(rw->ctx, iv, range.lower), build_divisor(rw, range));
}

const sym *loop_build_trip_count(rewriter *rw, loop_range range) {
  ir_context *ctx = rw->ctx;
  int64_t trips;
  if (loop_constant_trips(ctx, range, &trips)) return sym_int(ctx, trips);
  if (!has_exact_span(ctx, range)) return build_unsigned_trip_count(rw, range);
  const sym *last = loop_build_trip_number(rw, range, sym_plus(ctx, range.upper, -1));
  return sym_build_max(rw, sym_plus(ctx, last, 1), sym_int(ctx, 0));
}

const sym *loop_build_whole_end(rewriter *rw, loop_range range) {
  ir_context *ctx = rw->ctx;
  if (is_at_most(ctx, range.step, LARGEST_STEP)) {
    const sym *steps = sym_build_quotient(rw, sym_sub(ctx, range.upper, range.lower), range.step);
    return sym_add(ctx, range.lower, sym_build_product(rw, steps, range.step));
  }
  ir_value *lower = sym_build(rw, range.lower);
  ir_value *upper = arith_binary(rw, IR_ARITH_MAXSI, lower, sym_build(rw, range.upper));
  ir_value *distance = arith_binary(rw, IR_ARITH_SUBI, upper, lower);
  ir_value *rest = arith_binary(rw, IR_ARITH_REMUI, distance, sym_build(rw, range.step));
  return sym_of(ctx, arith_binary(rw, IR_ARITH_SUBI, upper, rest));
}

void loop_count_in_indices(rewriter *rw, ir_op *loop) {
  if (loop_counts_indices(loop)) return;
  ir_value *iv = loop_ivs(loop).at[0];
  const ir_type *type = iv->type, *index = ir_type_index(rw->ctx);
  rewriter_before(rw, loop);
  for (size_t i = 0; i < loop_first_init(loop); i++) {
    ir_value *bound = ir_operand(loop, i);
    int64_t constant;
    bound = arith_constant_int(bound, &constant) ? arith_index(rw, constant)
                                                 : arith_convert(rw, bound, index, false);
    rewriter_set_operand(rw, loop, i, bound);
  }
  rewriter_set_type(rw, iv, index);
  rewriter_at_start(rw, ir_body(loop));
  ir_value *narrow = arith_convert(rw, iv, type, false);
  rewriter_replace_uses_except(rw, iv, narrow, narrow->op);
}

void loop_make_room(rewriter *rw, ir_op *loop, int64_t trips) {
  ir_context *ctx = rw->ctx;
  loop_range range = loop_range_of(ctx, loop, 0);
  int64_t largest_step = min_i64(LARGEST_STEP, ROOMY / trips);
  if (has_exact_span(ctx, range) && is_at_most(ctx, range.step, largest_step)) return;
  simplify_nested(rw, loop, SIMPLIFY_INDICES); // While the range still proves something.
  ir_values old_bounds = VEC_COPY(rw->scratch, loop->operands);
  rewriter_before(rw, loop);
  int64_t known;
  const sym *count = loop_constant_trips(ctx, range, &known) ? sym_int(ctx, min_i64(known, ROOMY))
                                                             : build_unsigned_trip_count(rw, range);
  loop_set_range(rw, loop, 0, (loop_range){sym_int(ctx, 0), count, sym_int(ctx, 1)});

  ir_value *trip = loop_ivs(loop).at[0];
  ir_ops users = ir_users(ctx, trip);
  rewriter_at_start(rw, ir_body(loop));
  const sym *distance = sym_build_product(rw, sym_of(ctx, trip), range.step);
  ir_value *iv = sym_build(rw, sym_add(ctx, range.lower, distance));
  for (size_t i = 0; i < users.count; i++) rewriter_replace_uses_in(rw, trip, iv, users.at[i]);
  erase_dead_bookkeeping(rw, old_bounds);
}
