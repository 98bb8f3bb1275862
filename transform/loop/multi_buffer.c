// multi_buffer.c: gives a temporary in a loop several buffers, which the trips use in rotation.
// A temporary is a chain of updates that starts from an empty tensor. It starts from a slot of a
// ring instead, whose old elements are as good as none, and its last version goes back there.
#include "transform/loop/ring.h"

enum { COUNT, AT };
enum { LONGEST_CHAIN = 1024 };

// The operand from which an op makes the first version of a temporary.
typedef struct {
  ir_op *op;
  size_t operand;
} chain_start;
typedef VEC(chain_start) chain_starts;

static bool is_undefined(const ir_value *value) {
  while (ir_has_trait(value->op, IR_TRAIT_VIEW)) value = ir_operand(value->op, 0);
  return ir_is(value->op, IR_TENSOR_EMPTY);
}

// The result that is the next version of an operand, or NULL.
static ir_value *next_version(const ir_op *op, size_t operand) {
  if (ir_is(op, IR_TENSOR_CAST)) return ir_result(op);
  if (!ir_has_trait(op, IR_TRAIT_LOOP)) return ir_tied_result(op, operand);
  size_t position = operand - loop_first_init(op);
  return loop_keeps_shape(op, position) ? op->results.at[position] : NULL;
}

// Goes back from a destination through earlier versions, tiles and the loops that carry them.
static bool find_start(chain_start *at) {
  for (int i = 0; i < LONGEST_CHAIN; i++) {
    const ir_value *value = ir_operand(at->op, at->operand);
    if (is_undefined(value)) return true;
    ir_op *source = value->op ? value->op : value->block->parent;
    int64_t operand = -1;
    if (ir_has_trait(source, IR_TRAIT_LOOP))
      operand = (int64_t)(loop_first_init(source) + value->index -
                          (value->op ? 0 : loop_ivs(source).count));
    else if (value->op)
      operand = ir_has_trait(source, IR_TRAIT_VIEW) ? 0 : ir_tied_operand(source, value->index);
    if (operand < 0) return false;
    *at = (chain_start){source, (size_t)operand};
  }
  return false;
}

static void add_start(arena *scratch, chain_starts *starts, chain_start start) {
  for (size_t i = 0; i < starts->count; i++)
    if (starts->at[i].op == start.op && starts->at[i].operand == start.operand) return;
  VEC_PUSH(scratch, *starts, start);
}

// Such an insertion ends a temporary that starts from a slice of `empty`, and starts none.
static bool puts_tile_back(ir_op *op, const ir_value *empty) {
  chain_start tile = {op, 0};
  if (!ir_is(op, IR_TENSOR_INSERT_SLICE) || !find_start(&tile)) return false;
  const ir_op *source = ir_operand(tile.op, tile.operand)->op;
  return ir_is(source, IR_TENSOR_EXTRACT_SLICE) && slice_whole(source) == empty;
}

static void add_writers(entry_call *call, const ir_value *empty, chain_starts *starts) {
  ir_ops users = ir_users(call->ctx, empty);
  for (size_t i = 0; i < users.count; i++) {
    ir_op *user = users.at[i];
    if (ir_has_trait(user, IR_TRAIT_VIEW)) {
      add_writers(call, ir_result(user), starts);
      continue;
    }
    if (puts_tile_back(user, empty)) continue;
    for (size_t j = 0; j < user->operands.count; j++)
      if (ir_operand(user, j) == empty && next_version(user, j))
        add_start(call->scratch, starts, (chain_start){user, j});
  }
}

static kiln_status add_starts(entry_call *call, ir_op *op, chain_starts *starts) {
  if (ir_is(op, IR_TENSOR_EMPTY)) {
    add_writers(call, ir_result(op), starts);
    if (starts->count) return KILN_OK;
  }
  bool found = false;
  for (size_t i = 0; i < op->operands.count; i++) {
    chain_start start = {op, i};
    if (!ir_is_tensor(ir_operand(op, i)->type) || !next_version(op, i) || !find_start(&start))
      continue;
    add_start(call->scratch, starts, start);
    found = true;
  }
  if (found) return KILN_OK;
  return diag_error(call->diag, op->loc,
                    "%s writes no temporary that starts from `tensor.empty`; name the copy that "
                    "`pack_operand` returns, or a fused producer",
                    op->def->name);
}

// The loops from the one whose trips rotate the buffers down to the temporary, innermost first.
static kiln_status find_loops(entry_call *call, const ir_op *op, ir_ops *loops) {
  datum at = call->args[AT];
  for (ir_op *loop = ir_parent(op);; loop = ir_parent(loop)) {
    if (ir_is(loop, IR_FUNC_FUNC))
      return diag_error(call->diag, op->loc,
                        "the temporary starts outside %s; pack or fuse it into the loop first, and "
                        "call `multi_buffer` before `pipeline`",
                        datum_given(at) ? "`at`" : "all loops");
    if (!ir_is(loop, IR_SCF_FOR))
      return diag_error(call->diag, loop->loc,
                        "buffers cannot rotate across %s; use a sequential loop inside it",
                        loop->def->name);
    VEC_PUSH(call->scratch, *loops, loop);
    if (!datum_given(at) || ir_ops_contain(at.ops, loop)) return KILN_OK;
  }
}

// The last version in the same block, other than a cast.
static ir_value *last_version(ir_context *ctx, ir_value *value) {
  ir_value *last = value;
  for (int i = 0; value && i < LONGEST_CHAIN; i++) {
    if (!ir_is(value->op, IR_TENSOR_CAST)) last = value;
    ir_ops users = ir_users(ctx, value);
    ir_value *next = NULL;
    for (size_t j = 0; j < users.count; j++)
      for (size_t k = 0; k < users.at[j]->operands.count; k++)
        if (ir_operand(users.at[j], k) == value && users.at[j]->block == value->op->block &&
            next_version(users.at[j], k))
          next = next_version(users.at[j], k);
    value = next;
  }
  return last;
}

static kiln_status rotate(entry_call *call, chain_start start) {
  rewriter *rw = call->rw;
  ir_ops loops = {0};
  TRY(find_loops(call, start.op, &loops));
  ir_value *empty = ir_operand(start.op, start.operand), *ring;
  ir_value *first = next_version(start.op, start.operand);
  if (!first)
    return diag_error(call->diag, start.op->loc,
                      "this loop changes the shape of the temporary; name an op inside it");
  ir_op *outermost = loops.at[loops.count - 1];
  loop_count_in_indices(rw, outermost);
  rewriter_before(rw, outermost);
  TRY(ring_create(call, outermost, first, call->args[COUNT].integer, &ring));
  rewriter_set_attr(rw, ring->op, RING_OF_TEMPORARIES, ir_attr_unit(call->ctx));
  if (ir_is(empty->op, IR_TENSOR_EMPTY)) rewriter_inherit(rw, empty->op, ring->op);

  ir_op *yield = NULL;
  size_t position = 0;
  for (size_t i = loops.count; i--;) {
    size_t added = loop_add_carried(rw, loops.at[i], ring);
    if (yield) rewriter_set_operand(rw, yield, position, loops.at[i]->results.at[added]);
    yield = ir_body(loops.at[i])->last;
    position = added;
    ring = loop_carried(loops.at[i]).at[added];
  }
  rewriter_before(rw, start.op);
  const sym *trip = loop_build_trip_number(rw, loop_range_of(call->ctx, outermost, 0),
                                           sym_of(call->ctx, loop_ivs(outermost).at[0]));
  rewriter_set_operand(rw, start.op, start.operand, ring_read(rw, ring, trip, empty));
  rewriter_before(rw, yield);
  rewriter_set_operand(rw, yield, position,
                       ring_write(rw, ring, trip, last_version(call->ctx, first)));
  erase_dead_bookkeeping(rw, VALUES(empty));
  return KILN_OK;
}

static kiln_status apply_multi_buffer(entry_call *call) {
  if (call->args[COUNT].integer > RING_MAX_SLOTS)
    return diag_error(call->diag, call->subject.at[0]->loc,
                      "%" PRId64 " buffers are more than the limit of %d; use fewer",
                      call->args[COUNT].integer, RING_MAX_SLOTS);
  chain_starts starts = {0};
  for (size_t i = 0; i < call->subject.count; i++)
    TRY(add_starts(call, call->subject.at[i], &starts));
  for (size_t i = 0; i < starts.count; i++) TRY(rotate(call, starts.at[i]));
  return KILN_OK;
}

const registry_entry multi_buffer_entry = {
    .name = "multi_buffer",
    .kind = ENTRY_HANDLE_TRANSFORM,
    .group = "Data movement",
    .doc = "Replaces the temporary that an op in a loop writes, or a `tensor.empty` there, by "
           "`count` buffers outside the loop. Trip `t` uses buffer `t mod count`. A later "
           "`pipeline` keeps at least that many buffers for what it runs early.",
    .params = {{"count", PARAM_POSITIVE, "How many buffers."},
               {"at", PARAM_HANDLE,
                "The loop whose trips rotate them. Default: the innermost around the temporary.",
                .option = true}},
    .example = "matmul:pack_operand(2, { at = depth }):multi_buffer(2)",
    .apply = apply_multi_buffer,
};
