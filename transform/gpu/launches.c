// launches.c: gives the writing that no mapped loop holds to one thread. On the host that makes a
// launch, whose results come back through small buffers; in a block or a warp it makes a loop of
// one trip, so that the other threads do not write too.
#include "core/ops/arith.h"
#include "core/ops/tensor.h"
#include "core/ops/vector.h"
#include "transform/gpu/distribute.h"

// Whether all threads of the group, or the host itself, must run an op that is or holds this one.
static bool is_groups_own(const ir_op *op, gpu_group group) {
  bool allocates = ir_is(op, IR_MEMREF_ALLOC) || ir_is(op, IR_MEMREF_DEALLOC);
  return gpu_mapping(op) || gpu_collective(op) || allocates ||
         (ir_is_check(op) && group == GPU_HOST);
}

// An op's results can leave one thread only through the host, and only if they are no memrefs.
static bool can_go_to_one_thread(const ir_op *op, gpu_group group) {
  for (size_t i = 0; i < op->results.count; i++)
    if (group != GPU_HOST || ir_is_memref(op->results.at[i]->type)) return false;
  for (const ir_op *inner = op; inner; inner = ir_walk_next(inner, op))
    if (is_groups_own(inner, group)) return false;
  return !ir_has_trait(op, IR_TRAIT_TERMINATOR);
}

// A loop that reads is as slow on the host as one that writes would be.
static bool must_go_to_one_thread(ir_context *ctx, const ir_op *op, gpu_group group) {
  gpu_accesses accesses = {0};
  gpu_add_accesses(ctx, op, &accesses);
  return accesses.written.count || (group == GPU_HOST && op->regions.count && accesses.read.count);
}

// Results on the host

static ir_values zeros(rewriter *rw, size_t count) {
  ir_values indices = VEC_NEW(rw->scratch, ir_values, count);
  for (size_t i = 0; i < count; i++) indices.at[i] = arith_index(rw, 0);
  return indices;
}

static vector_transfer all_of(rewriter *rw, ir_value *box) {
  const ir_type *type = ir_type_vector(rw->ctx, box->type->shape, box->type->element);
  return (vector_transfer){box, zeros(rw, ir_rank(box)), ir_map_identity(rw->ctx, ir_rank(box)),
                           type, ((uint32_t)1 << ir_rank(box)) - 1};
}

static ir_op *put_in_box(rewriter *rw, ir_value *value, ir_value *box) {
  value = arith_convert(rw, value, box->type->element, true);
  if (ir_is_scalar(value->type))
    return rewriter_build(rw, &(ir_op_state){IR_MEMREF_STORE, .operands = VALUES(value, box)});
  vector_transfer transfer = all_of(rw, box);
  return vector_write(rw, value, &transfer);
}

static ir_value *take_from_box(rewriter *rw, ir_value *box, const ir_type *type) {
  if (ir_is_scalar(type)) return tensor_extract(rw, box, (ir_values){0});
  vector_transfer transfer = all_of(rw, box);
  return arith_convert(rw, vector_read(rw, &transfer), type->element, true);
}

static void pass_out(rewriter *rw, ir_op *launch, ir_value *value) {
  ir_ops users = ir_users(rw->ctx, value);
  if (!users.count || ir_contains(launch, users.at[users.count - 1])) return;
  bool as_bytes = ir_is_vector(value->type) && ir_holds_bools(value->type);
  const ir_type *element = as_bytes ? ir_type_int(rw->ctx, 8) : value->type->element;
  rewriter_before(rw, launch);
  ir_value *box = memref_allocate(rw, IR_MEMREF_ALLOC, value->type->shape, element, (ir_values){0});
  rewriter_after(rw, launch);
  rewriter_replace_uses(rw, value, take_from_box(rw, box, value->type));
  ir_value *copy = ir_point_previous(rw->point)->results.at[0];
  rewriter_replace_uses_in(rw, copy, value, launch);
  rewriter_at_end(rw, launch->block);
  rewriter_build(rw, &(ir_op_state){IR_MEMREF_DEALLOC, .operands = VALUES(box)});
  rewriter_at_end(rw, ir_body(launch));
  put_in_box(rw, value, box);
}

// Runs

// The ops from `first` on that one thread can take, up to the last that it must. Those among them
// that can stay before it do.
static ir_ops find_run(ir_context *ctx, ir_op *first, gpu_group group) {
  gpu_run run = {0};
  size_t needed = 0;
  for (ir_op *op = first; op && !ir_has_trait(op, IR_TRAIT_TERMINATOR); op = op->next) {
    if (gpu_can_stay_before(ctx, op, &run)) continue;
    // A check must stop all that follows it, not just one thread.
    if (!can_go_to_one_thread(op, group) || (ir_is(op, IR_CF_ASSERT) && group != GPU_HOST)) break;
    if (!gpu_extend_run(ctx, &run, op) && group == GPU_HOST && needed) break;
    if (must_go_to_one_thread(ctx, op, group)) needed = run.ops.count;
  }
  return SPAN_PART(run.ops, 0, needed);
}

static void form_in_block(rewriter *rw, const ir_block *block, gpu_group group) {
  IR_FOR_OPS (op, block) {
    bool can_go = can_go_to_one_thread(op, group);
    ir_ops run = can_go && ir_op_has_effects(op) ? find_run(rw->ctx, op, group) : (ir_ops){0};
    if (run.count) {
      op = gpu_wrap(rw, run, GPU_THREAD);
      for (size_t i = 0; i < run.count; i++)
        for (size_t k = 0; k < run.at[i]->results.count; k++)
          pass_out(rw, op, run.at[i]->results.at[k]);
    } else if (gpu_collective(op) && group == GPU_HOST) {
      op = gpu_wrap(rw, (ir_ops){&op, 1}, GPU_BLOCK);
    } else if (!can_go && !gpu_collective(op) && gpu_mapping(op) != GPU_THREAD) {
      for (size_t i = 0; i < op->regions.count; i++)
        form_in_block(rw, op->regions.at[i], gpu_mapping(op) ? gpu_mapping(op) : group);
    }
  }
}

void gpu_form_launches(rewriter *rw, ir_op *func) { form_in_block(rw, ir_body(func), GPU_HOST); }
