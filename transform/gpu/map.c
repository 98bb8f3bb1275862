// map.c: gives the trips of an `scf.forall` to blocks, warps or threads.
#include "transform/common.h"
#include "transform/gpu/distribute.h"

enum { TO, THREADS, CYCLIC, BAND };

static kiln_status set_block_threads(entry_call *call, ir_op *loop, int64_t threads) {
  const target_info *target = call->target;
  if (gpu_launch_of(loop) != loop)
    return diag_error(call->diag, loop->loc,
                      "only the outermost mapped loop says how many threads a block has");
  rewriter_set_attr(call->rw, loop, GPU_BLOCK_THREADS, ir_attr_i64(call->ctx, threads));
  return gpu_check_block_threads(call->ctx, target, loop);
}

// Without `cyclic`, each trip is meant to have a group of its own.
static kiln_status check_fits(entry_call *call, const ir_op *loop) {
  const ir_op *launch = gpu_launch_of(loop);
  int64_t trips, warp = call->target->warp_size;
  if (launch == loop || !gpu_most_trips(call->ctx, loop, &trips)) return KILN_OK;
  bool in_warp = gpu_group_of(loop) == GPU_WARP;
  int64_t width = gpu_mapping(loop) == GPU_WARP ? warp : 1;
  int64_t room = in_warp ? warp : gpu_block_threads(call->ctx, call->target, launch);
  if (trips <= room / width) return KILN_OK;
  return diag_error(call->diag, loop->loc,
                    "its trips need %" PRId64 " threads, but a %s has at most %" PRId64
                    "; use larger tiles, or `cyclic = true` to give each several trips",
                    min_i64(trips, INT64_MAX / warp) * width, in_warp ? "warp" : "block", room);
}

static kiln_status apply_map(entry_call *call) {
  ir_op *loop = call->op;
  gpu_group group = gpu_mapping_named(call->args[TO].string);
  if (!group)
    return diag_invalid(call->diag, NULL,
                        "a loop is mapped to \"blocks\", \"warps\" or \"threads\", not \"%s\"",
                        call->args[TO].string);
  if (datum_given(call->args[BAND]) && group != GPU_BLOCK)
    return diag_invalid(call->diag, NULL, "only a loop of blocks has a `band`");
  TRY(gpu_require_target(call));
  if (!ir_is(loop, IR_SCF_FORALL))
    return diag_error(call->diag, loop->loc,
                      "%s is no parallel loop; tile with `parallel = true`, or use `parallelize`",
                      loop->def->name);
  gpu_set_mapping(call->rw, loop, group);
  TRY(gpu_check_nesting(call->ctx, gpu_launch_of(loop)));
  if (datum_given(call->args[BAND]))
    rewriter_set_attr(call->rw, loop, GPU_BAND, ir_attr_i64(call->ctx, call->args[BAND].integer));
  if (datum_given(call->args[THREADS]))
    TRY(set_block_threads(call, loop, call->args[THREADS].integer));
  return datum_true(call->args[CYCLIC]) ? KILN_OK : check_fits(call, loop);
}

const registry_entry map_entry = {
    .name = "map",
    .kind = ENTRY_TRANSFORM,
    .group = "GPU",
    .doc = "Gives the trips of a parallel loop to a GPU's blocks, warps or threads, with its last "
           "dimension changing fastest. Mapped loops nest in that order, and any may be left out: "
           "an outermost loop of threads spans the whole grid. Map from the outside in. kiln "
           "places the barriers.",
    .params = {{"to", PARAM_STRING, "`\"blocks\"`, `\"warps\"` or `\"threads\"`."},
               {"threads", PARAM_POSITIVE,
                "For an outermost loop: the threads in each block. By default as many as the loops "
                "inside it use.",
                .option = true},
               {"cyclic", PARAM_BOOL,
                "Lets the loop have more trips than there are threads or warps, which then take "
                "them in turn.",
                .option = true},
               {"band", PARAM_POSITIVE,
                "For blocks: takes the last two dimensions this many rows at a time, column by "
                "column, so that blocks that run together find each other's operands in the L2 "
                "cache.",
                .option = true}},
    .example = "matmul:tile({ m = 64, n = 64 }, { parallel = true }):map(\"blocks\")",
    .apply = apply_map,
};
