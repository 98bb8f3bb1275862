// cache_lines.c: one request for each line, written out or in loops.
#include "transform/loop/cache_lines.h"

#include "core/analysis/bounds.h"
#include "core/ops/scf.h"

enum { MAX_UNROLLED = 32, LONGEST_RUN = 16, MAX_LINES = 1 << 24 };
enum { KEEP_IN_OUTER_CACHES = 2, KEEP_IN_ALL_CACHES = 3 };

static ir_value *build_buffer(rewriter *rw, ir_value *tensor) {
  int_span strides = VEC_NEW(rw->scratch, int_span, ir_rank(tensor));
  for (size_t dim = 0; dim < strides.count; dim++) strides.at[dim] = IR_DYNAMIC;
  const ir_type *type = ir_type_strided_memref(rw->ctx, tensor->type->shape, tensor->type->element,
                                               strides, IR_DYNAMIC);
  return ir_result(
      rewriter_build(rw, &(ir_op_state){IR_BUFFERIZATION_TO_BUFFER, .operands = VALUES(tensor),
                                        .types = TYPES(type),
                                        .attrs = ATTRS({"read_only", ir_attr_unit(rw->ctx)})}));
}

// Rows that are shorter than a line share one, as far as their length in memory is known.
cache_lines cache_lines_of(rewriter *rw, ir_value *tensor, int64_t line_bytes) {
  size_t rank = ir_rank(tensor);
  const ir_value *memory = tensor;
  while (ir_is(memory->op, IR_TENSOR_EXTRACT_SLICE) || ir_is(memory->op, IR_TENSOR_CAST))
    memory = ir_operand(memory->op, 0);
  const int64_t *extents = memory->type->shape.at + (ir_rank(memory) - rank);
  cache_lines lines = {rw, build_buffer(rw, tensor), VEC_NEW(rw->scratch, int_span, rank),
                       rank ? extents[rank - 1] : 1};
  int64_t room = max_i64(line_bytes / (int64_t)dtype_size(tensor->type->scalar), 1);
  for (size_t dim = rank; dim--;) {
    lines.steps.at[dim] = room;
    room = extents[dim] > 0 ? max_i64(room / extents[dim], 1) : 1;
  }
  return lines;
}

static void request_line(const cache_lines *lines, syms position) {
  int locality = lines->is_distant ? KEEP_IN_OUTER_CACHES : KEEP_IN_ALL_CACHES;
  rewriter *rw = lines->rw;
  ir_context *ctx = rw->ctx;
  ir_values operands = VEC_COPY(rw->scratch, VALUES(lines->buffer));
  VEC_APPEND(rw->scratch, operands, sym_build_all(rw, position));
  ir_named_attrs attrs =
      ATTRS({"isWrite", ir_attr_bool(ctx, false)}, {"isDataCache", ir_attr_bool(ctx, true)},
            {"localityHint", ir_attr_int(ctx, ir_type_int(ctx, 32), locality)});
  rewriter_build(rw, &(ir_op_state){IR_MEMREF_PREFETCH, .operands = operands, .attrs = attrs});
}

// Leaves the insertion point in the new loop.
static ir_op *enter_loop(rewriter *rw, const sym *size, int64_t step) {
  loop_range range = {sym_int(rw->ctx, 0), size, sym_int(rw->ctx, step)};
  ir_op *loop = scf_for(rw, range, (ir_values){0});
  rewriter_at_end(rw, ir_body(loop));
  return loop;
}

// Whole rows lie end to end, so their lines need not start anew with each.
static bool request_whole_rows(const cache_lines *lines, slice box, syms position, size_t dim,
                               int64_t budget) {
  ir_context *ctx = lines->rw->ctx;
  int64_t rows, length = lines->row_length, step = lines->steps.at[position.count - 1];
  if (dim + 2 != position.count || length <= 0 || !sym_is(box.sizes.at[dim + 1], length) ||
      !bounds_upper(ctx, box.sizes.at[dim], &rows) || rows > budget * step / length)
    return false;
  for (int64_t i = 0; i < rows * length; i += step) {
    position.at[dim] = sym_plus(ctx, box.offsets.at[dim], i / length);
    position.at[dim + 1] = sym_plus(ctx, box.offsets.at[dim + 1], i % length);
    request_line(lines, position);
  }
  return true;
}

// Goes through the dimensions from `dim` on, with at most `budget` requests written out.
static void request_from(const cache_lines *lines, slice box, syms position, size_t dim,
                         int64_t budget) {
  rewriter *rw = lines->rw;
  ir_context *ctx = rw->ctx;
  if (dim == position.count) {
    request_line(lines, position);
    return;
  }
  if (request_whole_rows(lines, box, position, dim, budget)) return;
  const sym *offset = box.offsets.at[dim], *size = box.sizes.at[dim];
  int64_t step = lines->steps.at[dim], most;
  if (bounds_upper(ctx, size, &most) && ceil_div(most, step) <= budget) {
    for (int64_t i = 0; i < most; i += step) {
      position.at[dim] = sym_plus(ctx, offset, i);
      request_from(lines, box, position, dim + 1, budget / ceil_div(most, step));
    }
    return;
  }
  ir_op *loop = enter_loop(rw, size, step);
  position.at[dim] = sym_add(ctx, offset, sym_of(ctx, loop_ivs(loop).at[0]));
  request_from(lines, box, position, dim + 1, budget);
  rewriter_after(rw, loop);
}

void cache_lines_request(const cache_lines *lines, slice box) {
  request_from(lines, box, VEC_COPY(lines->rw->scratch, box.offsets), 0, MAX_UNROLLED);
}

// How many neighbouring lines of a row go together: as few as leave a run for each share.
static int64_t run_length(int64_t rows, int64_t row_lines, int64_t shares) {
  int64_t runs = max_i64(shares / rows, ceil_div(row_lines, LONGEST_RUN));
  return ceil_div(row_lines, runs);
}

// Neighbouring shares may both ask for a run, which costs less than a branch.
bool cache_lines_request_share(const cache_lines *lines, slice box, const sym *share,
                               int64_t shares) {
  rewriter *rw = lines->rw;
  ir_context *ctx = rw->ctx;
  int_span counts = VEC_NEW(rw->scratch, int_span, box.sizes.count);
  int_span steps = VEC_COPY(rw->scratch, lines->steps);
  int64_t total = 1, most;
  for (size_t dim = 0; dim < counts.count; dim++) {
    if (!bounds_upper(ctx, box.sizes.at[dim], &most)) return false;
    counts.at[dim] = max_i64(ceil_div(most, steps.at[dim]), 1);
    if (counts.at[dim] > MAX_LINES / total) return false;
    total *= counts.at[dim];
  }
  size_t last = counts.count - 1;
  int64_t rows = total / counts.at[last], length = run_length(rows, counts.at[last], shares);
  counts.at[last] = ceil_div(counts.at[last], length);
  steps.at[last] *= length;
  int64_t runs = rows * counts.at[last];

  const sym *run = sym_floordiv(ctx, sym_scale(ctx, share, runs), shares);
  ir_op *loop = runs > shares ? enter_loop(rw, sym_int(ctx, ceil_div(runs, shares)), 1) : NULL;
  if (loop) run = sym_add(ctx, run, sym_of(ctx, loop_ivs(loop).at[0]));
  syms position = VEC_COPY(rw->scratch, box.offsets);
  for (size_t dim = counts.count; dim--;) {
    const sym *index = dim ? sym_mod(ctx, run, counts.at[dim]) : run;
    position.at[dim] = sym_add(ctx, position.at[dim], sym_scale(ctx, index, steps.at[dim]));
    run = sym_floordiv(ctx, run, counts.at[dim]);
  }
  for (int64_t i = 0; i < length; i++) {
    request_line(lines, position);
    position.at[last] = sym_plus(ctx, position.at[last], lines->steps.at[last]);
  }
  if (loop) rewriter_after(rw, loop);
  return true;
}
