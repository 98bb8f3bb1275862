// steps.c: builds sequential loops, and the reads and writes of their trips.
#include "core/import/builders/steps.h"

static void enter_loop(rewriter *rw, open_loops *nest, loop_range range) {
  ir_op *loop = scf_for(rw, range, nest->carried);
  VEC_PUSH(rw->scratch, nest->loops, loop);
  VEC_PUSH(rw->scratch, nest->indices, sym_of(rw->ctx, loop_ivs(loop).at[0]));
  nest->carried = VEC_COPY(rw->scratch, loop_carried(loop));
  rewriter_at_end(rw, ir_body(loop));
}

static open_loops no_loops(rewriter *rw, ir_values inits) {
  return (open_loops){.carried = VEC_COPY(rw->scratch, inits), .outside = rw->point};
}

open_loops loops_begin(rewriter *rw, syms extents, ir_values inits) {
  const sym *zero = sym_int(rw->ctx, 0), *one = sym_int(rw->ctx, 1);
  open_loops nest = no_loops(rw, inits);
  for (size_t i = 0; i < extents.count; i++) {
    if (sym_is(extents.at[i], 1))
      VEC_PUSH(rw->scratch, nest.indices, zero);
    else
      enter_loop(rw, &nest, (loop_range){zero, extents.at[i], one});
  }
  return nest;
}

open_loops loops_begin_range(rewriter *rw, loop_range range, ir_values inits) {
  open_loops nest = no_loops(rw, inits);
  enter_loop(rw, &nest, range);
  return nest;
}

open_loops branch_begin(rewriter *rw, ir_value *condition, ir_values otherwise) {
  open_loops nest = no_loops(rw, otherwise);
  if (!condition) return nest;
  ir_op *branch = scf_if(rw, condition, ir_value_types(rw->ctx, otherwise));
  VEC_PUSH(rw->scratch, nest.loops, branch);
  for (size_t side = 0; side < branch->regions.count; side++) {
    rewriter_at_end(rw, branch->regions.at[side]);
    scf_yield(rw, otherwise);
  }
  rewriter_at_end(rw, ir_body(branch));
  return nest;
}

ir_values loops_end(rewriter *rw, open_loops nest, ir_values yielded) {
  for (size_t i = nest.loops.count; i-- > 0;) {
    rewriter_set_operands(rw, ir_body(nest.loops.at[i])->last, yielded);
    yielded = nest.loops.at[i]->results;
  }
  rw->point = nest.outside;
  return VEC_COPY(rw->scratch, yielded);
}

// Tasks

open_tasks tasks_begin(rewriter *rw, ir_values results, int_span whole_dims) {
  ir_context *ctx = rw->ctx;
  const sym *zero = sym_int(ctx, 0), *one = sym_int(ctx, 1);
  open_tasks tasks = {NULL, slice_all(ctx, results.at[0]), VEC_COPY(rw->scratch, whole_dims),
                      rw->point};
  int_span dims = dims_except(rw->scratch, tasks.box.sizes.count, whole_dims);
  loop_ranges ranges = {0};
  for (size_t i = 0; i < dims.count; i++)
    VEC_PUSH(rw->scratch, ranges, (loop_range){zero, tasks.box.sizes.at[dims.at[i]], one});
  // Even a single part gets a loop, which keeps its steps in one dispatch.
  if (!dims.count) VEC_PUSH(rw->scratch, ranges, (loop_range){zero, one, one});
  tasks.loop = scf_forall(rw, ranges, results);
  for (size_t i = 0; i < dims.count; i++) {
    tasks.box.offsets.at[dims.at[i]] = sym_of(ctx, loop_ivs(tasks.loop).at[i]);
    tasks.box.sizes.at[dims.at[i]] = one;
  }
  rewriter_at_end(rw, ir_body(tasks.loop));
  return tasks;
}

ir_value *tasks_part(rewriter *rw, open_tasks tasks, ir_value *whole) {
  tasks.box.sizes = VEC_COPY(rw->scratch, tasks.box.sizes);
  for (size_t i = 0; i < tasks.whole_dims.count; i++) {
    size_t dim = (size_t)tasks.whole_dims.at[i];
    tasks.box.sizes.at[dim] = sym_extent(rw->ctx, whole, dim);
  }
  return slice_extract_dims(rw, whole, tasks.box, tasks.whole_dims);
}

ir_values tasks_end(rewriter *rw, open_tasks tasks, ir_values parts) {
  for (size_t i = 0; i < parts.count; i++)
    loop_yield_tile(rw, tasks.loop, i, parts.at[i], tasks.box);
  rw->point = tasks.outside;
  return VEC_COPY(rw->scratch, tasks.loop->results);
}

// Parts

static int_span long_dims(ir_context *ctx, slice box) {
  int_span dims = {0};
  for (size_t dim = 0; dim < box.sizes.count; dim++)
    if (!sym_is(box.sizes.at[dim], 1)) VEC_PUSH(ctx->scratch, dims, (int64_t)dim);
  return dims;
}

ir_values parts_take(rewriter *rw, ir_values wholes, slice box) {
  int_span kept = long_dims(rw->ctx, box);
  ir_values parts = VEC_NEW(rw->scratch, ir_values, wholes.count);
  for (size_t i = 0; i < parts.count; i++)
    parts.at[i] = kept.count ? slice_extract_dims(rw, wholes.at[i], box, kept)
                             : tensor_extract(rw, wholes.at[i], sym_build_all(rw, box.offsets));
  return parts;
}

ir_values parts_put(rewriter *rw, ir_values parts, ir_values wholes, slice box) {
  ir_values updated = VEC_NEW(rw->scratch, ir_values, wholes.count);
  for (size_t i = 0; i < updated.count; i++)
    updated.at[i] =
        ir_is_tensor(parts.at[i]->type)
            ? slice_insert(rw, parts.at[i], wholes.at[i], box)
            : tensor_insert(rw, parts.at[i], wholes.at[i], sym_build_all(rw, box.offsets));
  return updated;
}

ir_values parts_combine(rewriter *rw, const scalar_fn *fn, ir_values olds, ir_values news) {
  if (!ir_is_tensor(olds.at[0]->type)) return scalar_fn_call(rw, fn, olds, news);
  ir_maps maps = VEC_NEW(rw->scratch, ir_maps, news.count + olds.count);
  for (size_t i = 0; i < maps.count; i++)
    maps.at[i] = ir_map_identity(rw->ctx, ir_rank(olds.at[0]));
  open_nest nest = nest_begin(rw, news, olds, maps, 0);
  return nest_end_all(rw, nest,
                      scalar_fn_call(rw, fn, SPAN_PART(nest.args, news.count, olds.count),
                                     SPAN_PART(nest.args, 0, news.count)));
}

slice slice_of_point(ir_context *ctx, syms indices) {
  slice box = slice_from_origin(ctx, indices);
  box.offsets = VEC_COPY(ctx->scratch, indices);
  box.sizes = VEC_COPY(ctx->scratch, box.strides);
  return box;
}
