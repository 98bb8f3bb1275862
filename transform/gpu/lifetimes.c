// lifetimes.c: allocates a block's buffers just before their first use, and frees them after their
// last, so that the back end can give their shared memory to later ones. The result of a product
// then takes the place of its operands' tiles.
#include "core/ops/tensor.h"
#include "transform/gpu/distribute.h"
#include "transform/gpu/staging.h"

// Each op is in the body of the launch.
typedef struct {
  ir_op *allocation, *release;
  ir_op *first, *last; // That use it.
  ir_ops views;
} lifetime;

static bool follow(ir_context *ctx, lifetime *l, const ir_value *memref) {
  IR_FOR_USES (use, memref) {
    ir_op *user = use->user, *top = ir_ancestor_in(user, l->allocation->block);
    if (ir_is(user, IR_MEMREF_DEALLOC)) {
      l->release = user;
      if (user != top) return false;
      continue;
    }
    bool is_view = ir_has_trait(user, IR_TRAIT_VIEW);
    if (is_view ? !follow(ctx, l, ir_result(user))
                : ir_has_trait(user, IR_TRAIT_TERMINATOR | IR_TRAIT_LOOP) ||
                      ir_is(user, IR_SCF_WHILE) ||
                      (user->results.count && ir_is_memref(ir_result(user)->type)))
      return false;
    if (is_view && user == top) {
      VEC_PUSH(ctx->scratch, l->views, user);
      continue;
    }
    if (!l->first || ir_precedes(top, l->first)) l->first = top;
    if (!l->last || ir_precedes(l->last, top)) l->last = top;
  }
  return true;
}

// False for any op but a static allocation whose uses are all in sight.
static bool find_lifetime(ir_context *ctx, ir_op *op, lifetime *l) {
  *l = (lifetime){op};
  if (!ir_is(op, IR_MEMREF_ALLOC) && !ir_is(op, IR_MEMREF_ALLOCA)) return false;
  return !op->operands.count && !gpu_owners_of(ir_result(op)) && follow(ctx, l, ir_result(op)) &&
         l->first && (l->release || ir_is(op, IR_MEMREF_ALLOCA));
}

static void start_late(rewriter *rw, const lifetime *l) {
  ir_sort_in_program_order(l->views);
  rewriter_before(rw, l->first);
  rewriter_move(rw, l->allocation);
  for (size_t i = 0; i < l->views.count && ir_precedes(l->views.at[i], l->first); i++)
    rewriter_move(rw, l->views.at[i]);
}

static void end_early(rewriter *rw, const lifetime *l) {
  ir_value *buffer = ir_result(l->allocation);
  if (l->release) {
    rewriter_erase_op(rw, l->release);
  } else {
    rewriter_before(rw, l->allocation);
    buffer = memref_allocate(rw, IR_MEMREF_ALLOC, buffer->type->shape, buffer->type->element,
                             (ir_values){0});
    rewriter_replace_op(rw, l->allocation, VALUES(buffer));
  }
  rewriter_after(rw, l->last);
  rewriter_build(rw, &(ir_op_state){IR_MEMREF_DEALLOC, .operands = VALUES(buffer)});
}

static bool has_copies(const ir_op *launch) {
  IR_WALK (op, launch)
    if (gpu_is_collective(op, GPU_COPY)) return true;
  return false;
}

// Freeing may take a barrier, so only buffers that make room for another are freed early.
void gpu_shorten_lifetimes(rewriter *rw, ir_op *launch) {
  if (gpu_mapping(launch) != GPU_BLOCK || !has_copies(launch)) return;
  VEC(lifetime) all = {0};
  const ir_op *latest = NULL;
  IR_FOR_OPS (op, ir_body(launch)) {
    lifetime l;
    if (!find_lifetime(rw->ctx, op, &l)) continue;
    VEC_PUSH(rw->scratch, all, l);
    if (!latest || ir_precedes(latest, l.first)) latest = l.first;
  }
  for (size_t i = 0; i < all.count; i++) {
    start_late(rw, &all.at[i]);
    if (ir_precedes(all.at[i].last, latest)) end_early(rw, &all.at[i]);
  }
}
