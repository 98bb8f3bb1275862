// fuse_consumer.c: moves a consumer into the loop that computes its operand, one level at a time.
// The loop must write each element of that operand in exactly one trip, so that a tile is final
// when the consumer reads it. The loop moves down to the consumer, never the consumer up, which
// would take it above the run-time checks of its sizes.
#include "core/analysis/bounds.h"
#include "core/ops/tensor.h"
#include "matchers/loop_names.h"
#include "transform/loop/partition.h"
#include "transform/structured/fuse.h"

// The result of `loop` that `value` is, perhaps behind casts, or NULL.
static ir_value *result_behind(ir_value *value, const ir_op *loop) {
  value = behind_casts(value);
  return value->op == loop ? value : NULL;
}

bool consumer_follows(ir_context *ctx, const ir_op *op, const ir_op *loop) {
  const ir_op *outer = ir_ancestor_in(loop, op->block);
  ir_values inputs = ir_op_inputs(ctx, op);
  for (size_t i = 0; outer && i < inputs.count; i++)
    if (result_behind(inputs.at[i], outer)) return true;
  return false;
}

static bool depends_on(ir_context *ctx, const ir_op *op, const ptr_map *ops) {
  ir_values inputs = ir_op_inputs(ctx, op);
  for (size_t i = 0; i < inputs.count; i++)
    if (inputs.at[i]->op && ptr_map_get(ops, inputs.at[i]->op)) return true;
  return false;
}

// Whatever stands between the two and needs the loop goes behind the consumer.
static kiln_status move_loop_down(entry_call *call, ir_op *loop, ir_op *consumer) {
  rewriter *rw = call->rw;
  for (size_t i = 0; i < loop->results.count; i++) tensor_bypass_dims(rw, loop->results.at[i]);
  ptr_map dependent = {0};
  ir_ops moving = {0};
  ptr_map_put(call->scratch, &dependent, loop, loop);
  bool moves_effect = find_effect(loop);
  for (ir_op *op = loop->next; op != consumer; op = op->next) {
    bool stays = !depends_on(call->ctx, op, &dependent);
    if (stays && moves_effect && find_effect(op))
      return diag_error(call->diag, op->loc,
                        "%s has an effect, which would come before one that it follows; move it "
                        "behind the consumer",
                        op->def->name);
    if (stays) continue;
    moves_effect = moves_effect || find_effect(op);
    if (ir_is(op, IR_CF_ASSERT))
      return diag_error(call->diag, op->loc,
                        "this check needs the loop's result before the consumer may run");
    ptr_map_put(call->scratch, &dependent, op, op);
    VEC_PUSH(call->scratch, moving, op);
  }
  ir_values inputs = ir_op_inputs(call->ctx, consumer);
  for (size_t i = 0; i < inputs.count; i++) {
    const ir_op *source = inputs.at[i]->op;
    if (source && ptr_map_get(&dependent, source) && !result_behind(inputs.at[i], loop))
      return diag_error(
          call->diag, consumer->loc,
          "%s also reads the result of %s, which needs the whole loop first; fuse that op first",
          consumer->def->name, source->def->name);
  }
  IR_WALK (op, consumer) {
    for (size_t i = 0; i < op->operands.count; i++)
      if (result_behind(ir_operand(op, i), loop))
        return diag_error(call->diag, op->loc,
                          "the body may read any element of the loop's result, not just a tile");
  }
  rewriter_before(rw, consumer);
  rewriter_move(rw, loop);
  rewriter_after(rw, consumer);
  for (size_t i = 0; i < moving.count; i++) rewriter_move(rw, moving.at[i]);
  return KILN_OK;
}

static kiln_status final_tile(entry_call *call, const ir_op *consumer, const ir_value *result,
                              loop_partition *p) {
  *p = loop_partition_of(call->ctx, result->op, result->index);
  if (!p->disjoint)
    return diag_error(
        call->diag, consumer->loc,
        "the loop accumulates into the operand of %s, as a reduction loop does, so inside it would "
        "see partial results; fuse it into a loop around that one",
        consumer->def->name);
  if (!p->covers)
    return diag_error(
        call->diag, consumer->loc,
        "the loop may compute only part of the operand of %s; fuse before peeling or splitting it",
        consumer->def->name);
  return KILN_OK;
}

static kiln_status refuse_access(entry_call *call, const ir_op *consumer) {
  return diag_error(
      call->diag, consumer->loc,
      "a tile of %s needs elements that other trips of the loop compute; tile it and fuse its "
      "producer instead",
      consumer->def->name);
}

// Finds the consumer's tile from the boxes of the loop's results, and gives it those as operands.
static kiln_status find_tile(entry_call *call, ir_op *loop, const ir_op *consumer, tile_box *box,
                             ir_values operands) {
  ir_context *ctx = call->ctx;
  loop_partition *parts = ARENA_ARRAY(call->scratch, loop_partition, operands.count);
  for (size_t i = 0; i < operands.count; i++) {
    ir_value *result = result_behind(ir_operand(consumer, i), loop);
    if (!result) continue;
    TRY(final_tile(call, consumer, result, &parts[i]));
    for (size_t dim = 0; dim < ir_rank(result); dim++) {
      int64_t along = ir_map_dim_at(linalg_map(consumer, i), dim);
      if (!sym_varies_in(parts[i].box.offsets.at[dim], loop)) continue;
      if (along < 0) return refuse_access(call, consumer);
      tile_box_set(box, (size_t)along, parts[i].box.offsets.at[dim], parts[i].box.sizes.at[dim]);
    }
  }
  for (size_t i = 0; i < operands.count; i++) {
    if (!parts[i].insert) continue;
    const ir_map *map = linalg_map(consumer, i);
    // Along a loop that another operand cuts, this one would meet only the tile of its own trip.
    for (size_t l = 0; l < map->dims; l++)
      if (loop_set_has(box->loops, l) && !ir_map_uses_dim(map, l))
        return refuse_access(call, consumer);
    for (size_t dim = 0; dim < map->results.count; dim++) {
      int64_t along = ir_map_dim_at(map, dim);
      bool is_cut = sym_varies_in(parts[i].box.offsets.at[dim], loop);
      if (is_cut && !(sym_equal(box->offsets[along], parts[i].box.offsets.at[dim]) &&
                      sym_equal(box->sizes[along], parts[i].box.sizes.at[dim])))
        return refuse_access(call, consumer);
      for (size_t l = 0; !is_cut && l < map->dims; l++)
        if (loop_set_has(box->loops, l) && affine_uses_dim(map->results.at[dim], l))
          return refuse_access(call, consumer);
    }
    operands.at[i] = slice_part(parts[i].insert);
    if (ir_rank(operands.at[i]) < map->results.count) {
      ir_value *unit_dims =
          tensor_empty(call->rw, parts[i].box.sizes, operands.at[i]->type->element);
      operands.at[i] = slice_insert(call->rw, operands.at[i], unit_dims,
                                    slice_from_origin(ctx, parts[i].box.sizes));
    }
  }
  return KILN_OK;
}

static kiln_status check_reductions(entry_call *call, const ir_op *loop, const ir_op *consumer,
                                    const tile_box *box) {
  TRY(tile_check_inits(call, consumer, box->loops));
  loop_set reducing = box->loops & linalg_reducing_loops(consumer);
  if (!reducing) return KILN_OK;
  size_t along = (size_t)__builtin_ctz(reducing);
  if (ir_is(loop, IR_SCF_FORALL))
    return diag_error(
        call->diag, consumer->loc,
        "the loop's parallel tiles cut %s, a reduction loop of %s, so they would race",
        loop_name(call->ctx, consumer, along), consumer->def->name);
  return tile_check_order(call, consumer,
                          SPAN_OF(tile_levels, tile_level, {along, box->sizes[along]}));
}

static kiln_status fuse_one_level(entry_call *call, ir_op *loop, ir_op **consumer) {
  rewriter *rw = call->rw;
  ir_op *op = *consumer;
  TRY(move_loop_down(call, loop, op));
  tile_box box = {0};
  ir_values operands = VEC_NEW(call->scratch, ir_values, op->operands.count);
  rw->loc = op->loc;
  rewriter_at_end(rw, ir_body(loop));
  TRY(find_tile(call, loop, op, &box, operands));
  TRY(check_reductions(call, loop, op, &box));
  if (!box.loops)
    return diag_error(call->diag, op->loc,
                      "the loop has one trip and no tiles; `canonicalize` removes it");

  size_t inputs = linalg_inputs(op).count, first = loop->results.count;
  for (size_t i = inputs; i < op->operands.count; i++) {
    // An init that the loop itself computes arrives tile by tile, so any tensor can receive it.
    ir_value *init = ir_operand(op, i);
    rewriter_before(rw, loop);
    if (operands.at[i])
      init = tensor_cast(rw, tensor_empty_like(rw, init, init->type->element), init->type);
    size_t position = loop_add_carried(rw, loop, init);
    rewriter_at_end(rw, ir_body(loop));
    if (!operands.at[i])
      operands.at[i] = tile_operand(rw, op, i, &box, loop_carried(loop).at[position]);
  }
  *consumer = tile_build(rw, op, &box, operands);
  for (size_t i = 0; i < op->results.count; i++)
    tile_yield(rw, loop, first + i, (*consumer)->results.at[i], op, inputs + i, &box);
  dissolve_and_tidy(rw, op, SPAN_PART(loop->results, first, op->results.count));
  return KILN_OK;
}

kiln_status fuse_consumer(entry_call *call, ir_op *consumer, ir_op *loop, ir_ops *copies) {
  TRY(require_structured(call, consumer));
  while (!ir_contains(loop, consumer)) {
    ir_op *level = ir_ancestor_in(loop, consumer->block);
    if (!ir_has_trait(level, IR_TRAIT_LOOP) || !consumer_follows(call->ctx, consumer, loop))
      return diag_error(
          call->diag, consumer->loc,
          "%s does not read the loop's result directly; fuse the ops in between first",
          consumer->def->name);
    // Only what the consumer read can have lost its last user.
    ir_values read = {0};
    for (size_t i = 0; i < consumer->operands.count; i++)
      if (result_behind(ir_operand(consumer, i), level))
        VEC_PUSH(call->scratch, read, result_behind(ir_operand(consumer, i), level));
    TRY(fuse_one_level(call, level, &consumer));
    for (size_t i = 0; i < read.count; i++)
      if (read.at[i]->index < level->results.count &&
          level->results.at[read.at[i]->index] == read.at[i])
        loop_drop_unused_tiles(call->rw, level, read.at[i]->index);
  }
  VEC_PUSH(call->scratch, *copies, consumer);
  return KILN_OK;
}
