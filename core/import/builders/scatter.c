// scatter.c: a loop over the windows, of which each trip updates one box of the operands in place.
// It costs the size of the updates, and one copy of an operand that is still needed elsewhere.
#include "core/import/builders/indexing.h"

// One trip.
typedef struct {
  slice target, source; // In the operands, and in the updates.
  ir_value *overlaps;   // Whether any of the window is in range; NULL if it always is.
} move;

static move unshifted_move(ir_context *ctx, const indexing *ix, size_t rank, ir_value *updates,
                           syms position) {
  arena *memory = ctx->scratch;
  int_span window = indexing_operand_window(memory, ix, rank);
  int_span listed = dims_except(memory, ir_rank(updates), ix->window_dims);
  int_span positions = indexing_positions(memory, ix);
  move m = {slice_of_point(ctx, syms_repeat(ctx, 0, rank)), slice_all(ctx, updates)};
  for (size_t i = 0; i < window.count; i++)
    m.target.sizes.at[window.at[i]] = m.source.sizes.at[ix->window_dims.at[i]];
  for (size_t i = 0; i < listed.count; i++) {
    m.source.offsets.at[listed.at[i]] = position.at[i];
    m.source.sizes.at[listed.at[i]] = sym_int(ctx, 1);
  }
  for (size_t i = 0; i < ix->operand_batch.count; i++)
    m.target.offsets.at[ix->operand_batch.at[i]] =
        position.at[int_span_find(positions, ix->index_batch.at[i])];
  return m;
}

static ir_value *read_number(rewriter *rw, const indexing *ix, syms position, size_t number) {
  syms at = VEC_NEW(rw->scratch, syms, ir_rank(ix->indices));
  for (size_t dim = 0, next = 0; dim < at.count; dim++)
    at.at[dim] = dim == ix->vector_dim ? sym_int(rw->ctx, (int64_t)number) : position.at[next++];
  return tensor_extract(rw, ix->indices, sym_build_all(rw, at));
}

static void add_condition(rewriter *rw, move *m, ir_value *holds) {
  m->overlaps = m->overlaps ? arith_binary(rw, IR_ARITH_ANDI, m->overlaps, holds) : holds;
}

// The clamp changes nothing that is used, but shows later steps that the box is in range.
static void shift_point(rewriter *rw, const indexing *ix, move *m, size_t dim, ir_value *start,
                        const sym *extent) {
  ir_value *size = sym_build(rw, extent);
  if (ix->is_strict)
    cf_assert_compare(
        rw, CMPI_ULT, start, size,
        arena_format(rw->scratch, "index {0} is out of range for dimension %zu of size {1}", dim));
  else
    add_condition(rw, m, arith_cmpi(rw, CMPI_ULT, start, size));
  m->target.offsets.at[dim] = build_clamped_index(rw, start, sym_plus(rw->ctx, extent, -1));
}

// Cuts off what lies before the operand or behind it.
static void shift_run(rewriter *rw, move *m, size_t dim, size_t source_dim, ir_value *start,
                      const sym *extent) {
  ir_context *ctx = rw->ctx;
  const sym *size = m->target.sizes.at[dim];
  ir_value *before = sym_build(rw, sym_scale(ctx, size, -1));
  start = arith_binary(rw, IR_ARITH_MAXSI, start, before);
  const sym *first = sym_of(ctx, arith_binary(rw, IR_ARITH_MINSI, start, sym_build(rw, extent)));
  const sym *inside = sym_build_max(rw, first, sym_int(ctx, 0));
  const sym *end = sym_build_min(rw, sym_add(ctx, first, size), extent);
  m->target.offsets.at[dim] = inside;
  m->source.offsets.at[source_dim] = sym_sub(ctx, inside, first);
  m->target.sizes.at[dim] = m->source.sizes.at[source_dim] = sym_sub(ctx, end, inside);
}

static move plan_move(rewriter *rw, const indexing *ix, syms shape, ir_value *updates,
                      syms position) {
  move m = unshifted_move(rw->ctx, ix, shape.count, updates, position);
  int_span window = indexing_operand_window(rw->scratch, ix, shape.count);
  for (size_t i = 0; i < ix->started.count; i++) {
    size_t dim = (size_t)ix->started.at[i];
    ir_value *start = indexing_start(rw, ix, read_number(rw, ix, position, i), shape.at[dim]);
    if (sym_is(m.target.sizes.at[dim], 1))
      shift_point(rw, ix, &m, dim, start, shape.at[dim]);
    else
      shift_run(rw, &m, dim, (size_t)ix->window_dims.at[int_span_find(window, (int64_t)dim)], start,
                shape.at[dim]);
  }
  return m;
}

ir_values build_scatter(rewriter *rw, ir_values operands, const indexing *ix, ir_values updates,
                        const scalar_fn *combine) {
  syms shape = sym_shape(rw->ctx, operands.at[0]);
  syms counts =
      syms_at(rw->scratch, sym_shape(rw->ctx, ix->indices), indexing_positions(rw->scratch, ix));
  open_loops windows = loops_begin(rw, counts, operands);
  move m = plan_move(rw, ix, shape, updates.at[0], windows.indices);
  open_loops inside = branch_begin(rw, m.overlaps, windows.carried);
  ir_values olds = parts_take(rw, inside.carried, m.target);
  ir_values news = parts_combine(rw, combine, olds, parts_take(rw, updates, m.source));
  ir_values updated = loops_end(rw, inside, parts_put(rw, news, inside.carried, m.target));
  return loops_end(rw, windows, updated);
}

ir_value *build_scatter_by_number(rewriter *rw, syms shape, ir_value *scalar, ir_value *numbers,
                                  bool is_strict, ir_value *updates, const scalar_fn *combine) {
  ir_value *flat = build_filled(rw, SYMS(build_product(rw, shape)), scalar);
  indexing ix = indexing_along(rw->scratch, 1, 0, numbers, 0);
  ix.is_strict = is_strict;
  flat = build_scatter(rw, VALUES(flat), &ix, VALUES(updates), combine).at[0];
  return build_reshape(rw, flat, shape);
}
