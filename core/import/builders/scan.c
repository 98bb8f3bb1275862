// scan.c: a loop along the dimension, of which each trip does a whole layer of the later ones.
#include "core/import/builders/scan.h"

// The loop carries the last layer, and then the results.
static ir_values first_state(rewriter *rw, ir_values inits, syms shape, ir_values results) {
  syms layer = {0};
  for (size_t dim = 1; dim < shape.count; dim++)
    if (!sym_is(shape.at[dim], 1)) VEC_PUSH(rw->scratch, layer, shape.at[dim]);
  ir_values state = VEC_COPY(rw->scratch, inits);
  for (size_t i = 0; layer.count && i < state.count; i++)
    state.at[i] = build_filled(rw, layer, inits.at[i]);
  VEC_APPEND(rw->scratch, state, results);
  return state;
}

static ir_values scan_first_dim(rewriter *rw, ir_values operands, ir_values inits,
                                ir_values results, bool backwards, const scalar_fn *combine) {
  ir_context *ctx = rw->ctx;
  size_t count = inits.count;
  slice box = slice_all(ctx, operands.at[0]);
  const sym *length = box.sizes.at[0];
  open_loops loop = loops_begin(rw, SYMS(length), first_state(rw, inits, box.sizes, results));
  const sym *trip = loop.indices.at[0];
  box.offsets.at[0] = backwards ? sym_sub(ctx, sym_plus(ctx, length, -1), trip) : trip;
  box.sizes.at[0] = sym_int(ctx, 1);
  scalar_fn swapped = scalar_fn_swapped(combine);
  ir_values state = parts_combine(rw, backwards ? &swapped : combine,
                                  SPAN_PART(loop.carried, 0, count), parts_take(rw, operands, box));
  ir_values updated = parts_put(rw, state, SPAN_PART(loop.carried, count, count), box);
  state = VEC_COPY(rw->scratch, state);
  VEC_APPEND(rw->scratch, state, updated);
  state = loops_end(rw, loop, state);
  return SPAN_PART(state, count, count);
}

ir_values build_scan(rewriter *rw, ir_values operands, ir_values inits, size_t dim, bool backwards,
                     const scalar_fn *combine) {
  syms shape = sym_shape(rw->ctx, operands.at[0]);
  ir_values results = VEC_NEW(rw->scratch, ir_values, inits.count);
  for (size_t i = 0; i < results.count; i++)
    results.at[i] = tensor_empty(rw, shape, inits.at[i]->type);
  open_tasks tasks = tasks_begin(rw, results, dims_from(rw->scratch, dim, shape.count - dim));
  ir_values parts = VEC_COPY(rw->scratch, operands);
  for (size_t i = 0; i < parts.count; i++) {
    parts.at[i] = tasks_part(rw, tasks, operands.at[i]);
    results.at[i] = tasks_part(rw, tasks, loop_carried(tasks.loop).at[i]);
  }
  return tasks_end(rw, tasks, scan_first_dim(rw, parts, inits, results, backwards, combine));
}
