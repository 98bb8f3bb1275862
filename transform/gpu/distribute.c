// distribute.c: the stage that finishes a function for a GPU: see distribute.h. A parallel loop
// that the script has not mapped gets the widest groups that are left.
#include "transform/gpu/distribute.h"

#include "core/ops/scf.h"
#include "core/ops/tensor.h"
#include "transform/gpu/staging.h"
#include "transform/stages.h"

kiln_status gpu_require_target(entry_call *call) {
  if (call->target->kind == TARGET_CUDA) return KILN_OK;
  return diag_error(call->diag, call->op->loc,
                    "the target is no GPU; test `target.kind`, or use --target=cuda or cuda-sim");
}

kiln_status gpu_check_nesting(ir_context *ctx, const ir_op *root) {
  IR_WALK (op, root) {
    if (gpu_mapping(op) && gpu_mapping(op) <= gpu_group_of(op))
      return diag_error(ctx->diag, op->loc,
                        "a loop of %s cannot be inside a loop of %s; they nest as blocks, warps, "
                        "threads",
                        gpu_mapping_name(gpu_mapping(op)), gpu_mapping_name(gpu_group_of(op)));
  }
  return KILN_OK;
}

kiln_status gpu_check_block_threads(ir_context *ctx, const target_info *target,
                                    const ir_op *launch) {
  int64_t threads = gpu_block_threads(ctx, target, launch);
  if (threads > target->max_threads)
    return diag_error(ctx->diag, launch->loc,
                      "a block cannot have %" PRId64 " threads; %s allows %" PRId64, threads,
                      target->arch, target->max_threads);
  if (threads <= 0 || threads % target->warp_size)
    return diag_error(ctx->diag, launch->loc,
                      "a block cannot have %" PRId64 " threads; it takes whole warps of %" PRId64,
                      threads, target->warp_size);
  return KILN_OK;
}

kiln_status gpu_check_shared(ir_context *ctx, const target_info *target, const ir_op *op,
                             int64_t bytes) {
  if (bytes <= target->shared_bytes) return KILN_OK;
  return diag_error(ctx->diag, op->loc,
                    "a block needs %" PRId64 " bytes of shared memory, but %s allows %" PRId64
                    "; use smaller tiles",
                    bytes, target->arch, target->shared_bytes);
}

// Default mappings

typedef struct {
  bool check, forall;
  gpu_group widest; // Of the mapped loops and collective ops; GPU_HOST if there are none.
} contents;

static contents contents_of(const ir_op *loop) {
  contents found = {0};
  IR_WALK (op, loop) {
    found.check |= ir_is_check(op);
    found.forall |= ir_is(op, IR_SCF_FORALL);
    gpu_group group = gpu_collective(op) ? GPU_WARP : gpu_mapping(op);
    if (group && (!found.widest || group < found.widest)) found.widest = group;
  }
  return found;
}

// A loop that holds a check, or the groups that it would get, stays sequential.
static void map_by_default(rewriter *rw, ir_op *forall) {
  gpu_group around = gpu_group_of(forall);
  contents inside = contents_of(forall);
  bool has_groups = inside.forall || inside.widest;
  gpu_group group = around == GPU_HOST && has_groups ? GPU_BLOCK : GPU_THREAD;
  if (!inside.check && group > around && (!inside.widest || group < inside.widest))
    gpu_set_mapping(rw, forall, group);
}

void gpu_share_out(rewriter *rw, ir_op *op) {
  ir_context *ctx = rw->ctx;
  syms shape = sym_shape(ctx, ir_operand(op, 1));
  loop_ranges ranges = {0};
  for (size_t i = 0; i < shape.count; i++)
    VEC_PUSH(rw->scratch, ranges, (loop_range){sym_int(ctx, 0), shape.at[i], sym_int(ctx, 1)});
  rewriter_before(rw, op);
  ir_op *forall = scf_forall(rw, ranges, (ir_values){0});
  gpu_set_mapping(rw, forall, GPU_THREAD);
  rewriter_at_end(rw, ir_body(forall));
  ir_value *element = ir_operand(op, 0);
  if (ir_is(op, IR_MEMREF_COPY)) element = tensor_extract(rw, element, loop_ivs(forall));
  ir_values operands = VALUES(element, ir_operand(op, 1));
  VEC_APPEND(rw->scratch, operands, loop_ivs(forall));
  rewriter_build(rw, &(ir_op_state){IR_MEMREF_STORE, .operands = operands});
  rewriter_erase_op(rw, op);
}

// A parallel loop that is not mapped yet may still become one of threads.
bool gpu_is_shared_fill(const target_info *target, const ir_op *op) {
  if (target->kind != TARGET_CUDA || !ir_is(op, IR_LINALG_FILL)) return false;
  const ir_op *forall = ir_enclosing(op, IR_SCF_FORALL);
  const ir_type *filled = ir_operand(op, 1)->type;
  return ir_is_memref(filled) && filled->shape.count &&
         ir_operand(op, 0)->type == filled->element &&
         (!forall || gpu_mapping(forall) == GPU_BLOCK || gpu_mapping(forall) == GPU_WARP);
}

// The host has no stack that a launch could see.
static void allocate_on_device(rewriter *rw, ir_op *alloca) {
  rewriter_before(rw, alloca);
  ir_value *buffer =
      ir_result(rewriter_build(rw, &(ir_op_state){IR_MEMREF_ALLOC, .operands = alloca->operands,
                                                  .types = TYPES(ir_result(alloca)->type),
                                                  .attrs = alloca->attrs->entries}));
  rewriter_at_end(rw, alloca->block);
  rewriter_build(rw, &(ir_op_state){IR_MEMREF_DEALLOC, .operands = VALUES(buffer)});
  rewriter_replace_op(rw, alloca, VALUES(buffer));
}

static void assign_work(rewriter *rw, ir_op *op) {
  gpu_group group = gpu_group_of(op);
  if (ir_is(op, IR_SCF_FORALL) && !gpu_mapping(op)) {
    map_by_default(rw, op);
  } else if (ir_is(op, IR_MEMREF_COPY) && group != GPU_THREAD && ir_rank(ir_operand(op, 0))) {
    gpu_share_out(rw, op);
  } else if (ir_is(op, IR_MEMREF_ALLOCA) && group == GPU_HOST) {
    allocate_on_device(rw, op);
  } else if (ir_is(op, IR_MEMREF_GET_GLOBAL)) { // Only the host knows where constants are.
    rewriter_at_start(rw, ir_body(ir_enclosing(op, IR_FUNC_FUNC)));
    if (rw->point.before != op) rewriter_move(rw, op);
  }
}

// The stage

static void erase_unused(rewriter *rw, const ir_op *func) {
  ir_ops ops = ir_nested_ops(rw->ctx, func);
  for (size_t i = ops.count; i--;) {
    ir_op *op = ops.at[i];
    if (gpu_is_read(op) && ir_op_is_unused(op))
      rewriter_erase_op(rw, op);
    else if (op->results.count && !op->regions.count)
      rewriter_erase_if_dead(rw, op);
  }
}

static ir_ops launches_of(ir_context *ctx, const ir_op *func) {
  ir_ops launches = {0};
  IR_WALK (op, func)
    if (gpu_mapping(op) && gpu_group_of(op) == GPU_HOST) VEC_PUSH(ctx->scratch, launches, op);
  return launches;
}

static kiln_status apply_distribute(entry_call *call) {
  rewriter *rw = call->rw;
  ir_op *func = call->op;
  if (call->target->kind != TARGET_CUDA || ir_op_attr(func, GPU_DISTRIBUTED)) return KILN_OK;
  TRY(gpu_check_nesting(call->ctx, func));
  ir_ops ops = ir_nested_ops(call->ctx, func);
  for (size_t i = 0; i < ops.count; i++) assign_work(rw, ops.at[i]);
  gpu_join_small_launches(rw, func);
  gpu_form_launches(rw, func);
  ir_ops launches = launches_of(call->ctx, func);
  for (size_t i = 0; i < launches.count; i++) gpu_sink_into_launch(rw, launches.at[i]);
  erase_unused(rw, func);
  for (size_t i = 0; i < launches.count; i++) {
    gpu_pad_buffers(rw, launches.at[i]);
    gpu_hold_accumulators(rw, call->target, launches.at[i]);
    gpu_synchronize_rings(rw, launches.at[i]);
    gpu_shorten_lifetimes(rw, launches.at[i]);
    gpu_place_barriers(rw, launches.at[i]);
  }
  rewriter_set_attr(rw, func, GPU_DISTRIBUTED, ir_attr_unit(call->ctx));
  return KILN_OK;
}

const registry_entry distribute_stage = {
    .name = "distribute",
    .kind = ENTRY_TRANSFORM,
    .doc = "Divides a function between the host and a GPU's launches, and places the barriers.",
    .apply = apply_distribute,
};
