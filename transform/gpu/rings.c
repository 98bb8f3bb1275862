// rings.c: lets the copies of a pipelined loop run while later trips compute.
// A ring is a buffer of which trip `t` reads one slot, and copies into the one that trip `t + lead`
// will read. One barrier at the start of each trip orders it all: it waits for the copies of trip
// `t - lead`, and keeps the next copy from a slot that the last trip may still be reading. A loop
// that only fills some slots, as a prologue does, needs none.
#include "core/analysis/bounds.h"
#include "core/ops/arith.h"
#include "core/ops/linalg.h"
#include "core/ops/scf.h"
#include "transform/gpu/distribute.h"
#include "transform/gpu/staging.h"
#include "transform/loop/ring.h"

// Where a view lies in a ring.
typedef struct {
  const ir_value *ring; // NULL if it lies in none.
  ir_op *slot;          // The subview of slot `(trip + phase) mod slots`.
  int64_t phase;
} place;

typedef struct {
  ir_context *ctx;
  ir_op *loop;
  loop_range range;
  const sym *trip;
  ir_ops copies;
  VEC(place) places;
  int64_t lead; // The fewest trips from a copy to the next use of its slot; INT64_MAX without any.
} pipeline;

static place place_of(const pipeline *p, ir_value *view) {
  ir_op *slot = NULL;
  for (view = gpu_uncast(view);
       ir_is(view->op, IR_MEMREF_SUBVIEW) && ir_defined_inside(view, p->loop);
       view = gpu_uncast(slice_whole(slot)))
    slot = view->op;
  if (!slot || ir_defined_inside(view, p->loop) || !ir_rank(view)) return (place){0};
  slice box = slice_of(p->ctx, slot);
  int64_t slots = view->type->shape.at[0];
  for (int64_t phase = 0; sym_is(box.sizes.at[0], 1) && phase < min_i64(slots, RING_MAX_SLOTS);
       phase++)
    if (sym_equal(box.offsets.at[0], sym_mod(p->ctx, sym_plus(p->ctx, p->trip, phase), slots)))
      return (place){view, slot, phase};
  return (place){0};
}

// False if `op` does anything with the buffer but read a slot.
static bool add_reads(pipeline *p, const ir_op *op, const ir_value *root, place written) {
  for (size_t i = 0; i < op->operands.count; i++) {
    ir_value *view = ir_operand(op, i);
    if (!ir_is_memref(view->type) || (gpu_root_of(view) && gpu_root_of(view) != root)) continue;
    place read = place_of(p, view);
    if (read.ring != written.ring || gpu_writes_operand(op, i)) return false;
    VEC_PUSH(p->ctx->scratch, p->places, read);
    p->lead = min_i64(p->lead, floor_mod(written.phase - read.phase, read.ring->type->shape.at[0]));
  }
  return true;
}

// A copy that is under way also still reads.
static bool reads_what_loop_writes(const pipeline *p, const ir_op *copy) {
  gpu_accesses own = {0}, all = {0};
  gpu_add_accesses(p->ctx, copy, &own);
  gpu_add_accesses(p->ctx, p->loop, &all);
  return gpu_accesses_conflict((gpu_accesses){.read = own.read}, all);
}

// False unless it fills a ring of the loop's own group.
static bool add_copy(pipeline *p, ir_op *copy) {
  ir_value *target = linalg_inits(copy).at[0];
  const ir_value *root = gpu_root_of(target);
  const ir_op *fill = gpu_fill_before(p->ctx, copy);
  place written = place_of(p, target);
  if (!root || !root->op || gpu_group_of(root->op) != gpu_group_of(p->loop) || !written.ring ||
      ir_parent(copy) != p->loop || reads_what_loop_writes(p, copy))
    return false;
  IR_WALK (op, p->loop) {
    if (op != copy && op != fill && !ir_has_trait(op, IR_TRAIT_VIEW) &&
        !add_reads(p, op, root, written))
      return false;
  }
  int64_t slots = written.ring->type->shape.at[0];
  const sym *turn = sym_add(p->ctx, p->range.lower, sym_scale(p->ctx, p->range.step, slots));
  if (!bounds_prove_le(p->ctx, p->range.upper, turn)) p->lead = min_i64(p->lead, slots);
  VEC_PUSH(p->ctx->scratch, p->places, written);
  VEC_PUSH(p->ctx->scratch, p->copies, copy);
  return p->lead > 0;
}

// LLVM takes an affine remainder apart, and then keeps a register for each address in the slot.
static void simplify_slot(rewriter *rw, const pipeline *p, place at) {
  ir_value *old = ir_operand(at.slot, 1);
  rewriter_before(rw, at.slot);
  ir_value *turn = sym_build(rw, sym_plus(rw->ctx, p->trip, at.phase));
  ir_value *slots = arith_index(rw, at.ring->type->shape.at[0]);
  rewriter_set_operand(rw, at.slot, 1, arith_binary(rw, IR_ARITH_REMUI, turn, slots));
  erase_dead_bookkeeping(rw, VALUES(old));
}

static ir_op *build_barrier(rewriter *rw) {
  return rewriter_build(rw, &(ir_op_state){IR_GPU_BARRIER});
}

// Whether the group has touched no memory since its last barrier, or since the launch began.
static bool is_settled_before(ir_context *ctx, const ir_op *loop) {
  for (const ir_op *op = loop->previous; op; op = op->previous) {
    if (ir_is(op, IR_GPU_BARRIER)) return !ir_op_attr(op, GPU_PENDING);
    gpu_accesses own = {0};
    gpu_add_accesses(ctx, op, &own);
    if (own.read.count || own.written.count) return false;
  }
  return ir_parent(loop) == gpu_launch_of(loop);
}

static void synchronize(rewriter *rw, const pipeline *p) {
  ir_ops done = {0};
  for (size_t i = 0; i < p->places.count; i++) {
    place at = p->places.at[i];
    if (!ir_ops_contain(done, at.slot) && ir_op_ints(at.slot, "static_offsets").at[0] == IR_DYNAMIC)
      simplify_slot(rw, p, at);
    VEC_PUSH(rw->scratch, done, at.slot);
  }
  for (size_t i = 0; i < p->copies.count; i++)
    rewriter_set_attr(rw, p->copies.at[i], GPU_AHEAD, ir_attr_unit(rw->ctx));
  rewriter_before(rw, p->loop);
  if (!is_settled_before(rw->ctx, p->loop)) build_barrier(rw);
  rewriter_at_start(rw, ir_body(p->loop));
  if (p->lead != INT64_MAX)
    rewriter_set_attr(rw, build_barrier(rw), GPU_PENDING, ir_attr_i64(rw->ctx, p->lead - 1));
  rewriter_after(rw, p->loop);
  build_barrier(rw);
}

// The loop's barrier does not wait for all copies, so each of them must fill a ring.
static bool find_pipeline(pipeline *p) {
  ir_context *ctx = p->ctx;
  if (!ir_is(p->loop, IR_SCF_FOR) || !loop_counts_indices(p->loop)) return false;
  p->range = loop_range_of(ctx, p->loop, 0);
  if (sym_static(p->range.step) <= 0) return false;
  p->trip = sym_floordiv(ctx, sym_sub(ctx, sym_of(ctx, loop_ivs(p->loop).at[0]), p->range.lower),
                         p->range.step->constant);
  IR_WALK (op, p->loop)
    if (gpu_is_collective(op, GPU_COPY) && !gpu_copy_after(ctx, op) && !add_copy(p, op))
      return false;
  return p->copies.count;
}

void gpu_synchronize_rings(rewriter *rw, ir_op *launch) {
  ir_ops ops = ir_nested_ops(rw->ctx, launch);
  for (size_t i = 0; i < ops.count; i++) {
    pipeline p = {rw->ctx, ops.at[i], .lead = INT64_MAX};
    if (!p.loop->erased && find_pipeline(&p)) synchronize(rw, &p);
  }
}
