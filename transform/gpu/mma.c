// mma.c: gives a warp's product to its tensor cores.
// They multiply exactly and add in f32, in an order of their own. So the body must not round a
// product to fewer bits, and f32 factors need leave to be narrowed.
#include "core/analysis/bounds.h"
#include "matchers/contraction.h"
#include "transform/common.h"
#include "transform/gpu/distribute.h"
#include "transform/gpu/staging.h"

enum { RESULT = 2, MOST_ACCUMULATORS = 8192 }; // 256 registers in each thread.

static const char *check_types(const ir_op *op) {
  dtype factor = ir_operand(op, 0)->type->scalar;
  if (ir_operand(op, 0)->type->element != ir_operand(op, 1)->type->element ||
      !dtype_is_float(factor) || factor.width > 32)
    return "tensor cores multiply two operands of f16, of bf16 or of f32; use threads for other "
           "types";
  for (const ir_op *inner = ir_body(op)->first; inner->next; inner = inner->next) {
    if (inner->results.count != 1 || ir_result(inner)->type->scalar.kind != DTYPE_F32)
      return "tensor cores keep each product and sum in f32, but this op rounds them otherwise; "
             "give it a result of f32, or use threads";
  }
  return NULL;
}

// The loops of `set` that may have other than one trip.
static loop_set running_loops(ir_context *ctx, const ir_op *op, loop_set set) {
  for (size_t loop = 0; loop < linalg_loop_count(op); loop++)
    if (bounds_prove_equal(ctx, linalg_extent(ctx, op, loop), sym_int(ctx, 1)))
      set &= ~loop_bit(loop);
  return set;
}

static bool is_one_loop(loop_set set) { return set && !(set & (set - 1)); }

static const char *check_tile(ir_context *ctx, const ir_op *op, size_t rows, size_t columns) {
  int_span capacity;
  if (!gpu_capacity(ctx, ir_operand(op, RESULT), &capacity) ||
      ir_shape_count(capacity) > MOST_ACCUMULATORS)
    return "a warp has registers for at most 8192 elements of the result; use smaller tiles";
  const ir_map *result = linalg_map(op, RESULT);
  if (capacity.at[ir_map_find_dim(result, rows)] < 2 ||
      capacity.at[ir_map_find_dim(result, columns)] < 2)
    return "tensor cores need several rows and columns; `pad` the op, or use threads";
  return NULL;
}

const char *gpu_product_of(ir_context *ctx, const ir_op *op, gpu_product *out) {
  contraction c;
  if (!contraction_analyze(op, &c))
    return "tensor cores compute contractions, and this is none; `explain` with "
           "`kiln.match.contraction()` says why, and `im2col` makes one of a convolution";
  const char *problem = check_types(op);
  if (problem) return problem;
  loop_set m = running_loops(ctx, op, c.m), n = running_loops(ctx, op, c.n);
  loop_set k = running_loops(ctx, op, c.k);
  if (!is_one_loop(m) || !is_one_loop(n) || (k & (k - 1)) || running_loops(ctx, op, c.batch))
    return "tensor cores need one loop of rows, one of columns and one to sum along; tile the "
           "others by 1, and `pad` a single row or column";
  const ir_map *result = linalg_map(op, RESULT);
  size_t first = (size_t)__builtin_ctz(m), second = (size_t)__builtin_ctz(n);
  size_t depth = (size_t)__builtin_ctz(k ? k : c.k);
  *out = ir_map_find_dim(result, first) < ir_map_find_dim(result, second)
             ? (gpu_product){first, second, depth, 0, 1}
             : (gpu_product){second, first, depth, 1, 0};
  return check_tile(ctx, op, first, second);
}

static kiln_status apply_mma(entry_call *call) {
  ir_op *op = call->op;
  TRY(gpu_require_target(call));
  TRY(require_structured(call, op));
  const char *problem = gpu_product_of(call->ctx, op, &(gpu_product){0});
  if (problem) return diag_error(call->diag, op->loc, "%s", problem);
  if (gpu_group_of(op) != GPU_WARP)
    return diag_error(call->diag, op->loc,
                      "tensor cores serve one warp at a time; map the loop around the op to "
                      "\"warps\" first");
  TRY(entry_reorders(call, op, "summing on tensor cores"));
  if (ir_operand(op, 0)->type->scalar.kind == DTYPE_F32 && !call->target->allows_tf32)
    return diag_error(call->diag, op->loc,
                      "tensor cores keep only 11 bits of an f32 factor; pass --allow=tf32, or use "
                      "threads");
  gpu_set_collective(call->rw, op, GPU_MMA);
  return KILN_OK;
}

const registry_entry mma_entry = {
    .name = "mma",
    .kind = ENTRY_TRANSFORM,
    .group = "GPU",
    .doc = "Computes a warp's contraction on tensor cores, with `mma.sync`. It sums products of "
           "`f16` or `bf16` in `f32`, and under `--allow=tf32` also of `f32`. Operands that were "
           "promoted, and whose sizes are multiples of 16, are read with `ldmatrix`; any others "
           "element by element. In a loop of blocks, the result stays in registers across the "
           "loops that sum into it. It is a reordering step.",
    .example = "matmul:tile({ m = 64, n = 64 }, { parallel = true }):map(\"warps\")\nmatmul:mma()",
    .apply = apply_mma,
};
