// reduce_across.c: gives each thread of a warp or block a share of a reduction. It is a split whose
// lanes are threads, and whose merge is a collective op: see reduce_across.h.
#include "transform/gpu/reduce_across.h"

#include "core/analysis/bounds.h"
#include "transform/gpu/distribute.h"
#include "transform/reduction/split_reduction.h"

enum { LOOP, THREADS, RUN };

bool gpu_reduction_fits(ir_context *ctx, const ir_op *op, declaration *out) {
  for (size_t i = 0; i < op->operands.count; i++)
    if (!ir_map_is_projection(linalg_map(op, i))) return false;
  IR_FOR_OPS (inner, ir_body(op)) {
    for (size_t i = 0; i < inner->operands.count; i++)
      if (ir_is_shaped(ir_operand(inner, i)->type)) return false;
    if (inner->regions.count || ir_is(inner, IR_LINALG_INDEX)) return false;
  }
  return __builtin_popcount(linalg_reducing_loops(op)) == 1 && !bounds_may_trap(ctx, op) &&
         declaration_read(ctx, op, out) && out->commutes &&
         out->results.count == linalg_inits(op).count;
}

static kiln_status check_group(entry_call *call, int64_t threads) {
  const ir_op *op = call->op;
  gpu_group group = gpu_group_of(op);
  if (group == GPU_THREAD)
    return diag_error(call->diag, op->loc,
                      "%s is in a loop of threads, so one thread runs all of it; map that loop to "
                      "warps or blocks",
                      op->def->name);
  int64_t room = group == GPU_WARP ? call->target->warp_size : call->target->max_threads;
  if (threads <= room) return KILN_OK;
  return diag_error(call->diag, op->loc,
                    "it asks for %" PRId64 " threads, but a %s has at most %" PRId64
                    "; for more, first use `split_reduction` with `parallel = true`",
                    threads, group == GPU_WARP ? "warp" : "block", room);
}

static kiln_status apply_reduce_across(entry_call *call) {
  split_plan plan = {call->args[LOOP].string, call->args[THREADS].integer, SPLIT_RUNS,
                     datum_given(call->args[RUN]) ? call->args[RUN].integer : 1};
  TRY(gpu_require_target(call));
  TRY(check_group(call, plan.lanes));
  if (gpu_collective(call->op))
    return diag_error(call->diag, call->op->loc, "the threads of its group share this op already");
  split_parts parts;
  TRY(split_reduction(call, &plan, &parts));
  gpu_set_mapping(call->rw, parts.loop, GPU_THREAD);
  gpu_set_collective(call->rw, parts.merge, GPU_REDUCE);
  return KILN_OK;
}

const registry_entry reduce_across_entry = {
    .name = "reduce_across",
    .kind = ENTRY_TRANSFORM,
    .group = "GPU",
    .doc = "Shares a reduction loop out among the threads of the warp or block that runs the op. "
           "They take runs of its elements in turn, so that their reads coalesce, and each keeps "
           "its partial result in registers. The partial results meet once, in shared memory, and "
           "a warp merges them by shuffles. The handle follows `partial`, which reduces one run, "
           "in a loop over chunks; `peel` that loop for whole runs. Takes any size, init and "
           "number of results, and any combiner that commutes, and keeps an argmax's tie and NaN "
           "rules. It is a reordering step for a floating-point sum or product.",
    .params = {{"loop", PARAM_LOOP, "A reduction loop."},
               {"threads", PARAM_POSITIVE, "How many threads take part."},
               {"run", PARAM_POSITIVE,
                "How many neighbouring elements a thread takes at a time. Default: 1.",
                .option = true}},
    .returns = "`partial`, `merge`, the loop of threads, and the fills that start their partial "
               "results.",
    .return_types = "kiln.Handle, kiln.Handle, kiln.Handle, kiln.Handle",
    .example = "sum:tile({ 1 }, { parallel = true }):map(\"warps\")\n"
               "local partial, merge, threads, init = sum:reduce_across(\"d1\", 32, { run = 4 })\n"
               "init:fuse_into(threads)",
    .apply = apply_reduce_across,
};
