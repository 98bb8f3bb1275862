// small_launches.c: a launch costs microseconds and a barrier nanoseconds. So neighbouring work
// that one block would do anyway goes into one block together, and so does a sequential loop whose
// trips would each launch a few blocks at most. A launch that says how many threads its blocks have
// stays as it is. Costs O(ops) for each level of loops on the host.
#include "transform/gpu/distribute.h"

// The most threads that a mapped loop may ask for: by itself, and in a sequential loop.
enum { ONE_BLOCK = 256, FEW_BLOCKS = 4096 };

static bool needs_the_host(const ir_op *op) {
  return ir_is_check(op) || ir_is(op, IR_MEMREF_ALLOC) || ir_is(op, IR_MEMREF_DEALLOC);
}

static bool fits_one_block(ir_context *ctx, const ir_op *op) {
  int64_t most = gpu_mapping(op) ? ONE_BLOCK : FEW_BLOCKS, trips;
  for (const ir_op *inner = op; inner; inner = ir_walk_next(inner, op)) {
    if (needs_the_host(inner)) return false;
    if (!gpu_mapping(inner)) continue;
    if (gpu_mapping(inner) != GPU_THREAD || ir_op_attr(inner, GPU_BLOCK_THREADS) ||
        !gpu_most_trips(ctx, inner, &trips) || trips > most)
      return false;
  }
  return true;
}

// How many launches the op would take, as far as it matters: none, one or several.
static size_t launches_for(ir_context *ctx, const ir_op *op) {
  if (gpu_mapping(op) || gpu_collective(op)) return 1;
  if (gpu_needs_group(op)) return ir_is(op, IR_SCF_IF) ? 1 : 2;
  gpu_accesses accesses = {0};
  gpu_add_accesses(ctx, op, &accesses);
  return accesses.written.count > 0;
}

// The latest of `last` and the ops of its block that use a result of `op`.
static ir_op *last_user(const ir_op *op, ir_op *last) {
  for (size_t i = 0; i < op->results.count; i++) {
    IR_FOR_USES (use, op->results.at[i]) {
      ir_op *user = ir_ancestor_in(use->user, op->block);
      if (ir_precedes(last, user)) last = user;
    }
  }
  return last;
}

// The ops from `first` on that are worth a block together, of which no result is needed later.
// Those among them that can stay before it do. `*end` is the first op that does not fit.
static ir_ops find_run(ir_context *ctx, ir_op *first, ir_op **end) {
  gpu_run run = {0};
  size_t launches = 0, closed = 0;
  bool has_group = false;
  ir_op *op = first, *reach = first;
  for (; op && !ir_has_trait(op, IR_TRAIT_TERMINATOR); op = op->next) {
    if (gpu_can_stay_before(ctx, op, &run)) continue;
    if (ir_is(op, IR_CF_ASSERT) || !fits_one_block(ctx, op) || !gpu_extend_run(ctx, &run, op))
      break;
    size_t own = launches_for(ctx, op);
    launches += own;
    has_group |= gpu_needs_group(op);
    reach = last_user(op, ir_precedes(reach, op) ? op : reach);
    if (own && reach == op && has_group && launches > 1) closed = run.ops.count;
  }
  *end = op;
  return SPAN_PART(run.ops, 0, closed);
}

static void join_in_block(rewriter *rw, const ir_block *block) {
  for (ir_op *op = block->first; op;) {
    ir_ops run = find_run(rw->ctx, op, &op);
    if (run.count) gpu_wrap(rw, run, GPU_BLOCK);
    if (!op) break;
    for (size_t i = 0; i < op->regions.count && !gpu_mapping(op) && !gpu_collective(op); i++)
      join_in_block(rw, op->regions.at[i]);
    op = op->next;
  }
}

void gpu_join_small_launches(rewriter *rw, ir_op *func) { join_in_block(rw, ir_body(func)); }
