// later_trip.c: steps the counters ahead, and follows indices through quotients and extrema.
#include "transform/loop/later_trip.h"

static const trip_counter *counter_of(const later_trip *t, sym_atom atom) {
  for (size_t i = 0; atom.kind == SYM_VALUE && i < t->counters.count; i++)
    if (t->counters.at[i].iv == atom.value) return &t->counters.at[i];
  return NULL;
}

// Adds `distance` to the counters, as to the digits of a number.
void later_trip_build(const later_trip *t, int64_t distance) {
  rewriter *rw = t->rw;
  ir_context *ctx = rw->ctx;
  const sym *carry = sym_int(ctx, distance);
  for (size_t i = 0; i < t->counters.count; i++) {
    trip_counter *c = &t->counters.at[i];
    const sym *now = sym_of(ctx, c->iv), *forward = carry;
    if (i + 1 < t->counters.count) {
      const sym *trips = sym_build_max(rw, loop_build_trip_count(rw, c->range), sym_int(ctx, 1));
      const sym *later = sym_add(ctx, loop_build_trip_number(rw, c->range, now), carry);
      carry = sym_build_quotient(rw, later, trips);
      forward = sym_sub(ctx, forward, sym_build_product(rw, carry, trips));
    }
    c->ahead = sym_add(ctx, now, sym_build_product(rw, forward, c->range.step));
  }
}

const sym *later_trip_value(const later_trip *t, const sym *s) {
  ir_context *ctx = t->rw->ctx;
  const sym *sum = sym_int(ctx, s->constant);
  for (size_t i = 0; i < s->terms.count; i++) {
    sym_atom atom = s->terms.at[i].atom;
    const sym *part = sym_of_atom(ctx, atom);
    const ir_op *op =
        atom.kind == SYM_VALUE && sym_varies_in(part, t->loop) ? atom.value->op : NULL;
    if (atom.kind == SYM_QUOTIENT) {
      part = sym_floordiv(ctx, later_trip_value(t, atom.dividend), atom.number);
    } else if (counter_of(t, atom)) {
      part = counter_of(t, atom)->ahead;
    } else if (ir_is(op, IR_AFFINE_MIN) || ir_is(op, IR_AFFINE_MAX)) {
      syms choices = sym_choices(ctx, op);
      for (size_t j = 0; j < choices.count; j++) choices.at[j] = later_trip_value(t, choices.at[j]);
      if (choices.count) part = sym_of(ctx, sym_build_extremum(t->rw, ir_kind(op), choices));
    }
    sum = sym_add(ctx, sum, sym_scale(ctx, part, s->terms.at[i].coefficient));
  }
  return sum;
}

bool later_trip_moves(const later_trip *t, const sym *s) {
  for (size_t i = 0; i < s->terms.count; i++) {
    sym_atom atom = s->terms.at[i].atom;
    if (atom.dividend ? later_trip_moves(t, atom.dividend) : counter_of(t, atom) != NULL)
      return true;
    const ir_op *op = atom.kind == SYM_VALUE ? atom.value->op : NULL;
    if ((!ir_is(op, IR_AFFINE_MIN) && !ir_is(op, IR_AFFINE_MAX)) || !ir_contains(t->loop, op))
      continue;
    syms choices = sym_choices(t->rw->ctx, op);
    for (size_t j = 0; j < choices.count; j++)
      if (later_trip_moves(t, choices.at[j])) return true;
  }
  return false;
}

bool later_trip_moves_box(const later_trip *t, slice box) {
  for (size_t dim = 0; dim < box.offsets.count; dim++)
    if (later_trip_moves(t, box.offsets.at[dim])) return true;
  return false;
}
