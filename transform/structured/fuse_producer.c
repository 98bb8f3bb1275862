// fuse_producer.c: moves a producer into a loop, one level at a time.
// There are two moves. A slice of the result becomes a copy that computes just that slice. And a
// result that is a loop's init enters the loop, if every element belongs to one trip. Each copy
// that is still outside the loop moves on in turn, and an op that loses its last user is erased.
#include "core/ops/tensor.h"
#include "transform/loop/partition.h"
#include "transform/structured/fuse.h"

enum { LONGEST_PATH = 64 };

typedef struct {
  rewriter *rw;
  ir_op *loop;
  ir_ops *copies;
  bool only_slices;
  ptr_map trims;             // Slices that cut a copy down to what was asked for.
  const ir_op *accumulating; // A loop that the producer could not enter.
} fusion;

static bool is_inside(const ir_op *op, const ir_op *loop) {
  return op != loop && ir_contains(loop, op);
}

// Whether the use hands its tensor on, in a way that a producer can be moved through.
static bool passes_on(const ir_use *use) {
  const ir_op *user = use->user;
  return use->index == 0 && producer_is_tileable(user) &&
         (ir_has_trait(user, IR_TRAIT_VIEW) || ir_is(user, IR_TENSOR_PAD));
}

static bool is_init_around(const ir_use *use, const ir_op *loop) {
  return ir_has_trait(use->user, IR_TRAIT_LOOP) && use->index >= loop_first_init(use->user) &&
         ir_contains(use->user, loop);
}

static bool value_feeds(const ir_value *value, const ir_op *loop, int depth);

static bool use_feeds(const ir_use *use, const ir_op *loop, int depth) {
  const ir_op *user = use->user;
  if (ir_is(user, IR_TENSOR_DIM) || depth > LONGEST_PATH) return false;
  if (ir_contains(loop, user)) return true;
  if (is_init_around(use, loop))
    return value_feeds(loop_carried(user).at[use->index - loop_first_init(user)], loop, depth + 1);
  return passes_on(use) && value_feeds(ir_result(user), loop, depth + 1);
}

static bool value_feeds(const ir_value *value, const ir_op *loop, int depth) {
  if (!ir_is_tensor(value->type)) return false;
  IR_FOR_USES (use, value)
    if (use_feeds(use, loop, depth)) return true;
  return false;
}

bool producer_feeds(const ir_op *op, const ir_op *loop) {
  for (size_t i = 0; i < op->results.count; i++)
    if (value_feeds(op->results.at[i], loop, 0)) return true;
  return false;
}

// Makes the users of `extract` use a copy of the producer of `value`, which may write into it.
static ir_op *compute_slice(fusion *f, ir_value *value, ir_op *extract, bool in_place) {
  rewriter *rw = f->rw;
  ir_context *ctx = rw->ctx;
  ir_value *part = ir_result(extract);
  ir_ops users = ir_users(ctx, part);
  slice box = slice_of(ctx, extract);
  rewriter_after(rw, extract);
  ir_op *copy;
  ir_value *tile = producer_tile(rw, value, box, in_place ? part : NULL, &copy);
  if (ir_rank(part) < ir_rank(tile))
    tile = slice_extract_dims(rw, tile, slice_from_origin(ctx, box.sizes),
                              slice_kept_dims(ctx, extract));
  for (const ir_op *trim = tile->op; trim != copy; trim = ir_operand(trim, 0)->op)
    ptr_map_put(rw->scratch, &f->trims, trim, trim);
  tile = tensor_cast(rw, tile, part->type);
  for (size_t i = 0; i < users.count; i++) rewriter_replace_uses_in(rw, part, tile, users.at[i]);
  erase_dead_bookkeeping(rw, VALUES(part));
  return copy;
}

// The same for a fill, which can write into a slice of any rank.
static ir_op *fill_slice(rewriter *rw, ir_op *fill, ir_op *extract) {
  rewriter_after(rw, extract);
  ir_op *copy = linalg_fill(rw, ir_operand(fill, 0), ir_result(extract));
  rewriter_replace_uses_except(rw, ir_result(extract), ir_result(copy), copy);
  rewriter_inherit(rw, fill, copy);
  return copy;
}

// The copies write into the carried tensor where what it holds is the producer's init, or does not
// matter.
static void enter_through_init(fusion *f, ir_value *value, ir_op *loop, size_t position,
                               ir_ops *made) {
  rewriter *rw = f->rw;
  loop_partition p = loop_partition_of(rw->ctx, loop, position);
  if (!p.disjoint) {
    f->accumulating = loop;
    return;
  }
  ir_value *carried = loop_carried(loop).at[position];
  bool is_exact = producer_tile_is_exact(rw->ctx, value, p.box);
  bool in_place =
      is_exact &&
      (p.covers || linalg_overwrites(value->op, linalg_inputs(value->op).count + value->index));
  ir_ops users = ir_users(rw->ctx, carried);
  size_t before = made->count;
  for (size_t i = 0; i < users.count; i++) {
    ir_op *user = users.at[i];
    if (!ir_is(user, IR_TENSOR_EXTRACT_SLICE) || user->erased) continue;
    bool keeps_rank = ir_rank(ir_result(user)) == ir_rank(value);
    VEC_PUSH(rw->scratch, *made,
             in_place && !keeps_rank && ir_is(value->op, IR_LINALG_FILL)
                 ? fill_slice(rw, value->op, user)
                 : compute_slice(f, value, user, in_place && keeps_rank));
  }
  if (!p.covers || made->count == before) return;
  rewriter_before(rw, loop);
  ir_value *init =
      is_exact ? linalg_inits(value->op).at[value->index]
               : tensor_cast(rw, tensor_empty_like(rw, value, value->type->element), value->type);
  rewriter_set_operand(rw, loop, loop_first_init(loop) + position, init);
}

static void fuse(fusion *f, ir_op *op);

// A use of the whole result inside the loop gets one whole copy, in front of the first such use.
static ir_op *compute_whole(fusion *f, ir_value *value, const ir_op *user) {
  rewriter_before(f->rw, ir_ancestor_in(user, ir_body(f->loop)));
  ir_op *copy = rewriter_clone(f->rw, value->op, NULL);
  ir_ops users = ir_users(f->rw->ctx, value);
  for (size_t i = 0; i < users.count; i++)
    if (is_inside(users.at[i], f->loop) && !ir_is(users.at[i], IR_TENSOR_EXTRACT_SLICE) &&
        ir_dominates(copy->results.at[value->index], users.at[i]))
      rewriter_replace_uses_in(f->rw, value, copy->results.at[value->index], users.at[i]);
  return copy;
}

static void fuse_user(fusion *f, ir_value *value, ir_op *user, ir_ops *made) {
  for (size_t i = 0; !user->erased && i < user->operands.count; i++) {
    const ir_use *use = &user->operand_uses[i];
    if (ir_operand(user, i) != value || !use_feeds(use, f->loop, 0) || ptr_map_get(&f->trims, user))
      continue;
    if (ir_is(user, IR_TENSOR_EXTRACT_SLICE))
      VEC_PUSH(f->rw->scratch, *made, compute_slice(f, value, user, false));
    else if (is_inside(user, f->loop) && !f->only_slices)
      VEC_PUSH(f->rw->scratch, *made, compute_whole(f, value, user));
    else if (is_init_around(use, f->loop))
      enter_through_init(f, value, user, i - loop_first_init(user), made);
  }
}

// Pads, casts, reshapes and trims on the way move in first, and then slice the result themselves.
static void fuse_go_betweens(fusion *f, const ir_value *value) {
  ir_ops users = ir_users(f->rw->ctx, value), ignored = {0}, *copies = f->copies;
  f->copies = &ignored;
  for (size_t i = 0; i < users.count; i++) {
    ir_op *user = users.at[i];
    if (ir_is(user, IR_TENSOR_EXTRACT_SLICE) && !ptr_map_get(&f->trims, user)) continue;
    if (!user->erased && ir_operand(user, 0) == value && passes_on(user->operand_uses) &&
        !ir_contains(f->loop, user) && producer_feeds(user, f->loop))
      fuse(f, user);
  }
  f->copies = copies;
}

// A copy of which the loop reads only one slice, right beside it, shrinks to that slice.
static ir_op *narrow_copy(fusion *f, ir_op *copy) {
  while (linalg_is_structured(copy) && copy->results.count == 1 &&
         ir_has_one_use(ir_result(copy))) {
    ir_op *user = ir_result(copy)->uses->user, *wide = copy;
    if (!ir_is(user, IR_TENSOR_EXTRACT_SLICE) || user->block != copy->block ||
        ptr_map_get(&f->trims, user))
      break;
    copy = compute_slice(f, ir_result(wide), user, false);
    erase_if_only_measured(f->rw, wide);
  }
  return copy;
}

static void fuse(fusion *f, ir_op *op) {
  ir_ops made = {0};
  for (size_t r = 0; !op->erased && r < op->results.count; r++) {
    ir_value *value = op->results.at[r];
    fuse_go_betweens(f, value);
    ir_ops users = ir_users(f->rw->ctx, value);
    for (size_t i = 0; i < users.count; i++) fuse_user(f, value, users.at[i], &made);
  }
  if (!op->erased) erase_if_only_measured(f->rw, op);
  for (size_t i = 0; i < made.count; i++) {
    if (made.at[i]->erased) continue;
    if (is_inside(made.at[i], f->loop))
      VEC_PUSH(f->rw->scratch, *f->copies, narrow_copy(f, made.at[i]));
    else if (!ir_is(made.at[i], IR_TENSOR_EXTRACT_SLICE) || ir_is(op, IR_TENSOR_EXTRACT_SLICE))
      fuse(f, made.at[i]);
  }
}

void fuse_producer_slices(rewriter *rw, ir_op *producer, ir_op *loop, ir_ops *copies) {
  fuse(&(fusion){rw, loop, copies, .only_slices = true}, producer);
}

kiln_status fuse_producer(entry_call *call, ir_op *producer, ir_op *loop, ir_ops *copies) {
  if (!producer_is_tileable(producer)) TRY(require_structured(call, producer));
  fusion f = {call->rw, loop, copies};
  size_t before = copies->count;
  fuse(&f, producer);
  if (copies->count > before) return KILN_OK;
  if (!f.accumulating)
    return diag_error(call->diag, producer->loc,
                      "the loop overwrites the result of %s without reading it",
                      producer->def->name);
  return diag_error(
      call->diag, producer->loc,
      "%s is the init of a loop that may accumulate into it, as a reduction loop does, and "
      "inside it would start the result anew on each trip; fuse it into a loop around that "
      "one, and before unrolling",
      producer->def->name);
}
