// scf_build.c: reads, builds and extends loops.
#include "core/ops/scf.h"

static size_t carried_count(const ir_op *loop) { return loop->results.count; }
size_t loop_first_init(const ir_op *loop) { return loop->operands.count - carried_count(loop); }

ir_values loop_ivs(const ir_op *loop) {
  return SPAN_PART(ir_body(loop)->args, 0, ir_body(loop)->args.count - carried_count(loop));
}

ir_values loop_inits(const ir_op *loop) {
  return SPAN_PART(loop->operands, loop_first_init(loop), carried_count(loop));
}

ir_values loop_carried(const ir_op *loop) {
  return SPAN_PART(ir_body(loop)->args, loop_ivs(loop).count, carried_count(loop));
}

bool loop_counts_indices(const ir_op *loop) { return ir_is_index(ir_body(loop)->args.at[0]->type); }

loop_range loop_range_mapped(ir_context *ctx, const ir_op *loop, size_t iv,
                             const ir_mapping *mapping) {
  const sym *bounds[LOOP_BOUNDS];
  for (size_t i = 0; i < LOOP_BOUNDS; i++)
    bounds[i] = ir_is(loop, IR_SCF_FOR)
                    ? sym_of(ctx, ir_mapped(mapping, ir_operand(loop, i)))
                    : sym_mixed(ctx, ir_op_ints(loop, forall_lists[i]),
                                ir_mapped_all(ctx, mapping, ir_op_segment(loop, i)))
                          .at[iv];
  return (loop_range){bounds[0], bounds[1], bounds[2]};
}

loop_range loop_range_of(ir_context *ctx, const ir_op *loop, size_t iv) {
  return loop_range_mapped(ctx, loop, iv, &(ir_mapping){0});
}

bool loop_constant_trips(ir_context *ctx, loop_range range, int64_t *trips) {
  int64_t span, step = sym_static(range.step);
  if (step <= 0 || !sym_is_constant(sym_sub(ctx, range.upper, range.lower)) ||
      __builtin_sub_overflow(range.upper->constant, range.lower->constant, &span))
    return false;
  *trips = span > 0 ? ceil_div(span, step) : 0;
  return true;
}

static ir_op *build_loop(rewriter *rw, ir_op_state state, size_t ivs, ir_values inits) {
  ir_context *ctx = rw->ctx;
  VEC_APPEND(rw->scratch, state.operands, inits);
  state.types = ir_value_types(ctx, inits);
  ir_op *loop = rewriter_build(rw, &state);
  for (size_t i = 0; i < ivs; i++) ir_block_add_arg(ctx, ir_body(loop), ir_type_index(ctx));
  for (size_t i = 0; i < inits.count; i++) ir_block_add_arg(ctx, ir_body(loop), inits.at[i]->type);
  ir_point outside = rw->point;
  rewriter_at_end(rw, ir_body(loop));
  if (state.kind == IR_SCF_FOR)
    scf_yield(rw, loop_carried(loop));
  else
    rewriter_build(rw, &(ir_op_state){IR_SCF_IN_PARALLEL});
  rw->point = outside;
  return loop;
}

ir_op *scf_for(rewriter *rw, loop_range range, ir_values inits) {
  ir_values bounds = sym_build_all(rw, SYMS(range.lower, range.upper, range.step));
  return build_loop(rw, (ir_op_state){IR_SCF_FOR, .operands = bounds}, 1, inits);
}

// All of an `scf.forall` but its inits and results.
static ir_op_state build_forall_bounds(rewriter *rw, loop_ranges ranges, ir_values inits) {
  ir_op_state state = {IR_SCF_FORALL};
  int_span segments = INTS(0, 0, 0, (int64_t)inits.count);
  for (size_t i = 0; i < LOOP_BOUNDS; i++) {
    syms bounds = VEC_NEW(rw->scratch, syms, ranges.count);
    for (size_t j = 0; j < ranges.count; j++)
      bounds.at[j] = SYMS(ranges.at[j].lower, ranges.at[j].upper, ranges.at[j].step).at[i];
    size_t before = state.operands.count;
    int_span statics = sym_build_mixed(rw, bounds, &state.operands);
    segments.at[i] = (int64_t)(state.operands.count - before);
    VEC_PUSH(rw->scratch, state.attrs,
             (ir_named_attr){forall_lists[i], ir_attr_ints(rw->ctx, 64, statics)});
  }
  VEC_PUSH(rw->scratch, state.attrs,
           (ir_named_attr){IR_SEGMENTS, ir_attr_ints(rw->ctx, 32, segments)});
  return state;
}

ir_op *scf_forall(rewriter *rw, loop_ranges ranges, ir_values inits) {
  return build_loop(rw, build_forall_bounds(rw, ranges, inits), ranges.count, inits);
}

void loop_set_range(rewriter *rw, ir_op *loop, size_t iv, loop_range range) {
  loop_ranges ranges = VEC_NEW(rw->scratch, loop_ranges, loop_ivs(loop).count);
  for (size_t i = 0; i < ranges.count; i++)
    ranges.at[i] = i == iv ? range : loop_range_of(rw->ctx, loop, i);
  rewriter_before(rw, loop);
  ir_op_state state = {0};
  if (ir_is(loop, IR_SCF_FOR))
    state.operands = sym_build_all(rw, SYMS(range.lower, range.upper, range.step));
  else
    state = build_forall_bounds(rw, ranges, loop_inits(loop));
  VEC_APPEND(rw->scratch, state.operands, loop_inits(loop));
  rewriter_set_operands(rw, loop, state.operands);
  for (size_t i = 0; i < state.attrs.count; i++)
    rewriter_set_attr(rw, loop, state.attrs.at[i].name, state.attrs.at[i].value);
}

ir_op *scf_if(rewriter *rw, ir_value *condition, ir_types results) {
  return rewriter_build(rw,
                        &(ir_op_state){IR_SCF_IF, .operands = VALUES(condition), .types = results});
}

ir_op *scf_yield(rewriter *rw, ir_values values) {
  return rewriter_build(rw, &(ir_op_state){IR_SCF_YIELD, .operands = values});
}

// Gives `op` one more operand, or with NULL takes away the one at `index`.
static void change_operands(rewriter *rw, ir_op *op, size_t index, ir_value *added) {
  ir_values operands = {0};
  for (size_t i = 0; i < op->operands.count; i++)
    if (added || i != index) VEC_PUSH(rw->scratch, operands, ir_operand(op, i));
  if (added) VEC_PUSH(rw->scratch, operands, added);
  rewriter_set_operands(rw, op, operands);
  if (!ir_is(op, IR_SCF_FORALL)) return;
  int_span segments = VEC_COPY(rw->scratch, ir_op_ints(op, IR_SEGMENTS));
  segments.at[FORALL_OUTS] += added ? 1 : -1;
  rewriter_set_attr(rw, op, IR_SEGMENTS, ir_attr_ints(rw->ctx, 32, segments));
}

size_t loop_add_carried(rewriter *rw, ir_op *loop, ir_value *init) {
  change_operands(rw, loop, 0, init);
  ir_value *carried = rewriter_add_arg(rw, ir_body(loop), init->type);
  if (ir_is(loop, IR_SCF_FOR)) change_operands(rw, ir_body(loop)->last, 0, carried);
  return rewriter_add_result(rw, loop, init->type)->index;
}

void loop_remove_carried(rewriter *rw, ir_op *loop, size_t position) {
  ir_value *carried = loop_carried(loop).at[position];
  ir_op *terminator = ir_body(loop)->last;
  if (ir_is(loop, IR_SCF_FOR)) change_operands(rw, terminator, position, NULL);
  ir_ops users = ir_users(rw->ctx, carried);
  for (size_t i = 0; i < users.count; i++)
    if (ir_parent(users.at[i]) == terminator && slice_whole(users.at[i]) == carried)
      rewriter_erase_op(rw, users.at[i]);
  rewriter_replace_uses(rw, carried, loop_inits(loop).at[position]);
  change_operands(rw, loop, loop_first_init(loop) + position, NULL);
  rewriter_erase_value(rw, carried);
  rewriter_erase_value(rw, loop->results.at[position]);
}

void loop_yield_tile(rewriter *rw, ir_op *loop, size_t position, ir_value *tile, slice box) {
  ir_point point = rw->point;
  ir_op *terminator = ir_body(loop)->last;
  if (ir_is(loop, IR_SCF_FOR)) {
    rewriter_at_end(rw, ir_body(loop));
    ir_value *whole = ir_operand(terminator, position);
    rewriter_set_operand(rw, terminator, position, slice_insert(rw, tile, whole, box));
  } else {
    rewriter_at_end(rw, ir_body(terminator));
    slice_build_insert(rw, IR_TENSOR_PARALLEL_INSERT_SLICE, tile, loop_carried(loop).at[position],
                       box);
  }
  rw->point = point;
}

ir_op *loop_tile_insert(const ir_op *loop, size_t position) {
  const ir_op *terminator = ir_body(loop)->last;
  const ir_value *carried = loop_carried(loop).at[position];
  if (ir_is(loop, IR_SCF_FOR)) {
    ir_op *last = ir_operand(terminator, position)->op;
    return ir_is(last, IR_TENSOR_INSERT_SLICE) && slice_whole(last) == carried ? last : NULL;
  }
  ir_op *found = NULL;
  IR_FOR_OPS (insert, ir_body(terminator)) {
    if (slice_whole(insert) != carried) continue;
    if (found) return NULL;
    found = insert;
  }
  return found;
}
