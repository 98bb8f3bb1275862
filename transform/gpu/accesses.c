// accesses.c: which buffers an op reads and writes.
#include "core/ops/linalg.h"
#include "transform/gpu/distribute.h"
#include "transform/gpu/staging.h"

ir_value *gpu_root_of(ir_value *memref) {
  while (ir_has_trait(memref->op, IR_TRAIT_VIEW)) memref = ir_operand(memref->op, 0);
  bool is_whole = ir_is(memref->op, IR_MEMREF_ALLOC) || ir_is(memref->op, IR_MEMREF_ALLOCA) ||
                  gpu_is_read_only(memref);
  return is_whole ? memref : NULL;
}

bool gpu_is_read_only(const ir_value *root) {
  return root && (root->op ? ir_is(root->op, IR_MEMREF_GET_GLOBAL)
                           : ir_is(root->block->parent, IR_FUNC_FUNC));
}

bool gpu_is_read(const ir_op *op) {
  return ir_is(op, IR_MEMREF_LOAD) || ir_is(op, IR_VECTOR_TRANSFER_READ) ||
         ir_is(op, IR_VECTOR_GATHER);
}

static void add_root(ir_context *ctx, ir_values *roots, ir_value *root) {
  for (size_t i = 0; i < roots->count; i++)
    if (roots->at[i] == root) return;
  roots->capacity = 0; // Copies of a list must not see each other's additions.
  VEC_PUSH(ctx->scratch, *roots, root);
}

static bool only_names_memory(const ir_op *op) {
  return ir_has_trait(op, IR_TRAIT_VIEW | IR_TRAIT_TERMINATOR | IR_TRAIT_LOOP) ||
         ir_is(op, IR_MEMREF_DIM) || ir_is(op, IR_SCF_WHILE) || ir_is(op, IR_MEMREF_PREFETCH) ||
         ir_is(op, IR_ARITH_SELECT) || ir_is(op, IR_UTIL_OPTIMIZATION_BARRIER);
}

bool gpu_writes_operand(const ir_op *op, size_t operand) {
  switch (ir_kind(op)) {
  case IR_MEMREF_DEALLOC:
  case IR_MEMREF_STORE:
  case IR_VECTOR_TRANSFER_WRITE: return true;
  case IR_MEMREF_COPY: return operand == 1;
  default: return linalg_is_structured(op) && operand >= linalg_inputs(op).count;
  }
}

void gpu_add_accesses(ir_context *ctx, const ir_op *op, gpu_accesses *to) {
  for (const ir_op *inner = op; inner; inner = ir_walk_next(inner, op)) {
    if (only_names_memory(inner) || gpu_copy_after(ctx, inner)) continue;
    for (size_t i = 0; i < inner->operands.count; i++) {
      if (!ir_is_memref(ir_operand(inner, i)->type)) continue;
      ir_value *root = gpu_root_of(ir_operand(inner, i));
      bool writes = gpu_writes_operand(inner, i);
      if ((root && ir_defined_inside(root, op)) || gpu_owners_of(root) ||
          (writes && ir_op_attr(inner, GPU_AHEAD)))
        continue;
      add_root(ctx, writes ? &to->written : &to->read, root);
    }
  }
}

void gpu_merge_accesses(ir_context *ctx, gpu_accesses from, gpu_accesses *to) {
  for (size_t i = 0; i < from.read.count; i++) add_root(ctx, &to->read, from.read.at[i]);
  for (size_t i = 0; i < from.written.count; i++) add_root(ctx, &to->written, from.written.at[i]);
}

static bool may_overlap(ir_values written, ir_values used) {
  for (size_t i = 0; i < written.count; i++)
    for (size_t k = 0; k < used.count; k++)
      if (written.at[i] == used.at[k] || !used.at[k] ||
          (!written.at[i] && !gpu_is_read_only(used.at[k])))
        return true;
  return false;
}

bool gpu_accesses_conflict(gpu_accesses a, gpu_accesses b) {
  return may_overlap(a.written, b.read) || may_overlap(a.written, b.written) ||
         may_overlap(b.written, a.read);
}
