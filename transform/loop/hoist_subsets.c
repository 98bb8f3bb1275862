// hoist_subsets.c: keeps accumulators out of memory across a loop.
// A carried tensor goes from its argument to its yield through a chain of writes. If one of them
// names the same part on every trip, and every other access to the chain is to that part or to a
// disjoint one, the part is read once before the loop, carried, and written once after it.
#include "core/ops/tensor.h"
#include "transform/loop/loops.h"
#include "transform/vector/transfers.h"

enum { LONGEST_CHAIN = 1024 };

static bool is_write(const ir_op *op) {
  return ir_is(op, IR_VECTOR_TRANSFER_WRITE) || ir_is(op, IR_TENSOR_INSERT_SLICE);
}
static bool is_read(const ir_op *op) {
  return ir_is(op, IR_VECTOR_TRANSFER_READ) || ir_is(op, IR_TENSOR_EXTRACT_SLICE);
}
static bool is_slice(const ir_op *op) { return ir_has_trait(op, IR_TRAIT_SLICE); }
static ir_value *part_of(const ir_op *op) {
  return is_write(op) ? ir_operand(op, 0) : ir_result(op);
}

static slice box_of(ir_context *ctx, const ir_op *op) {
  if (is_slice(op)) return slice_of(ctx, op);
  vector_transfer t = vector_transfer_of(op);
  return transfer_box(ctx, &t);
}

static bool is_same_part(ir_context *ctx, const ir_op *a, const ir_op *b) {
  if (part_of(a)->type != part_of(b)->type) return false;
  if (is_slice(a)) return slice_equal(slice_of(ctx, a), slice_of(ctx, b));
  vector_transfer x = vector_transfer_of(a), y = vector_transfer_of(b);
  return transfers_match(ctx, &x, &y);
}

// The accesses to a carried tensor, each read after the write that it sees. Empty if it has any
// other use.
static ir_ops accesses_of(ir_context *ctx, const ir_op *loop, size_t position) {
  const ir_op *yield = ir_body(loop)->last;
  ir_ops accesses = {0};
  for (const ir_value *version = loop_carried(loop).at[position]; accesses.count < LONGEST_CHAIN;) {
    ir_ops users = ir_users(ctx, version);
    ir_op *write = NULL;
    for (size_t i = 0; i < users.count; i++) {
      ir_op *user = users.at[i];
      if (is_read(user))
        VEC_PUSH(ctx->scratch, accesses, user);
      else if (is_write(user) && !write && ir_operand(user, 0) != version &&
               user->block == yield->block)
        write = user;
      else if (user != yield && !ir_is(user, IR_TENSOR_DIM))
        return (ir_ops){0};
    }
    for (size_t i = 0; i < yield->operands.count; i++)
      if ((ir_operand(yield, i) == version) != (i == position && !write)) return (ir_ops){0};
    if (!write) return accesses;
    VEC_PUSH(ctx->scratch, accesses, write);
    version = ir_result(write);
  }
  return (ir_ops){0};
}

static bool can_hoist(ir_context *ctx, const ir_op *loop, const ir_op *write, ir_ops accesses) {
  for (size_t i = 2; i < write->operands.count; i++)
    if (ir_defined_inside(ir_operand(write, i), loop)) return false;
  slice box = box_of(ctx, write);
  for (size_t i = 0; i < accesses.count; i++)
    if (!is_same_part(ctx, write, accesses.at[i]) &&
        !slices_disjoint(ctx, box, box_of(ctx, accesses.at[i])))
      return false;
  if (loop_surely_runs(ctx, loop)) return true;
  if (is_slice(write)) return slice_is_safe(ctx, write);
  vector_transfer t = vector_transfer_of(write);
  return transfer_is_safe(ctx, &t);
}

static ir_value *read_before(rewriter *rw, ir_op *loop, const ir_op *write, ir_value *init) {
  ir_context *ctx = rw->ctx;
  rewriter_before(rw, loop);
  if (is_slice(write))
    return tensor_cast(
        rw, slice_extract_dims(rw, init, slice_of(ctx, write), slice_kept_dims(ctx, write)),
        part_of(write)->type);
  vector_transfer t = vector_transfer_of(write);
  t.base = init;
  return vector_read(rw, &t);
}

static void hoist_part(rewriter *rw, ir_op *loop, size_t position, ir_op *write, ir_ops accesses) {
  size_t added =
      loop_add_carried(rw, loop, read_before(rw, loop, write, loop_inits(loop).at[position]));
  ir_value *result = loop->results.at[position];
  rewriter_after(rw, loop);
  ir_op *last = rewriter_clone(rw, write, NULL);
  rewriter_replace_uses(rw, result, ir_result(last));
  rewriter_set_operand(rw, last, 0, loop->results.at[added]);
  rewriter_set_operand(rw, last, 1, result);

  // The yield holds the current part, so that it follows a read that is replaced after its use.
  ir_op *yield = ir_body(loop)->last;
  for (size_t i = 0; i < accesses.count; i++) {
    ir_op *access = accesses.at[i];
    if (!is_same_part(rw->ctx, last, access)) continue;
    if (is_write(access)) rewriter_set_operand(rw, yield, added, part_of(access));
    rewriter_dissolve_op(
        rw, access, VALUES(is_write(access) ? ir_operand(access, 1) : ir_operand(yield, added)));
  }
}

// With all its writes gone the tensor need not be carried, and then the next loop out sees its
// reads and writes, too.
static bool drop_if_unchanged(rewriter *rw, ir_op *loop, size_t position) {
  ir_value *carried = loop_carried(loop).at[position];
  if (ir_operand(ir_body(loop)->last, position) != carried) return false;
  rewriter_replace_uses(rw, loop->results.at[position], loop_inits(loop).at[position]);
  loop_remove_carried(rw, loop, position);
  return true;
}

bool hoist_subsets(rewriter *rw, ir_op *loop) {
  bool changed = false;
  for (size_t position = 0; position < loop->results.count; position++) {
    if (!ir_is_tensor(loop->results.at[position]->type)) continue;
    ir_ops accesses = accesses_of(rw->ctx, loop, position);
    bool is_hoisted = false;
    for (size_t i = 0; i < accesses.count; i++) {
      if (accesses.at[i]->erased || !is_write(accesses.at[i])) continue;
      ir_ops live = {0};
      for (size_t j = 0; j < accesses.count; j++)
        if (!accesses.at[j]->erased) VEC_PUSH(rw->scratch, live, accesses.at[j]);
      if (!can_hoist(rw->ctx, loop, accesses.at[i], live)) continue;
      hoist_part(rw, loop, position, accesses.at[i], live);
      changed = is_hoisted = true;
    }
    if (is_hoisted && drop_if_unchanged(rw, loop, position)) position--;
  }
  return changed;
}
