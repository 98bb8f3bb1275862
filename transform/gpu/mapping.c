// mapping.c: see mapping.h.
#include "transform/gpu/mapping.h"

#include "core/analysis/bounds.h"
#include "core/ops/scf.h"

// For a launch whose loops ask for no number.
enum { USUAL_BLOCK_THREADS = 256 };

static const char *const names[] = {
    [GPU_BLOCK] = "blocks", [GPU_WARP] = "warps", [GPU_THREAD] = "threads"};

const char *gpu_mapping_name(gpu_group group) { return names[group]; }

gpu_group gpu_mapping_named(const char *name) {
  for (gpu_group group = GPU_BLOCK; group <= GPU_THREAD; group++)
    if (str_equal(name, names[group])) return group;
  return GPU_HOST;
}

static const char *text_attr(const ir_op *op, const char *name) {
  const ir_attr *attr = ir_op_attr(op, name);
  return attr && attr->kind == IR_ATTR_STRING ? attr->text : NULL;
}

gpu_group gpu_mapping(const ir_op *op) {
  const char *name = ir_is(op, IR_SCF_FORALL) ? text_attr(op, GPU_MAP) : NULL;
  return name ? gpu_mapping_named(name) : GPU_HOST;
}

void gpu_set_mapping(rewriter *rw, ir_op *forall, gpu_group group) {
  rewriter_set_attr(rw, forall, GPU_MAP, ir_attr_string(rw->ctx, names[group]));
}

int64_t gpu_band(const ir_op *forall) {
  const ir_attr *band = gpu_mapping(forall) == GPU_BLOCK ? ir_op_attr(forall, GPU_BAND) : NULL;
  return band && band->kind == IR_ATTR_SCALAR ? min_i64(ir_attr_int_value(band), INT32_MAX) : 1;
}

gpu_group gpu_group_of(const ir_op *op) {
  const ir_op *around = ir_parent(op);
  while (around && !gpu_mapping(around)) around = ir_parent(around);
  return gpu_mapping(around);
}

ir_op *gpu_launch_of(const ir_op *op) {
  const ir_op *launch = NULL;
  for (; op; op = ir_parent(op))
    if (gpu_mapping(op)) launch = op;
  return (ir_op *)launch;
}

const char *gpu_collective(const ir_op *op) {
  return ir_has_trait(op, IR_TRAIT_STRUCTURED) ? text_attr(op, GPU_COLLECTIVE) : NULL;
}

bool gpu_is_collective(const ir_op *op, const char *way) {
  const char *own = gpu_collective(op);
  return own && str_equal(own, way);
}

void gpu_set_collective(rewriter *rw, ir_op *op, const char *way) {
  rewriter_set_attr(rw, op, GPU_COLLECTIVE, ir_attr_string(rw->ctx, way));
}

bool gpu_needs_group(const ir_op *op) {
  for (const ir_op *inner = op; inner; inner = ir_walk_next(inner, op))
    if (gpu_mapping(inner) || gpu_collective(inner) || ir_is(inner, IR_GPU_BARRIER)) return true;
  return false;
}

bool gpu_most_trips(ir_context *ctx, const ir_op *forall, int64_t *trips) {
  *trips = 1;
  for (size_t iv = 0; iv < loop_ivs(forall).count; iv++) {
    loop_range range = loop_range_of(ctx, forall, iv);
    int64_t span, step = sym_static(range.step);
    if (step <= 0 || !bounds_upper(ctx, sym_sub(ctx, range.upper, range.lower), &span) ||
        __builtin_mul_overflow(*trips, ceil_div(max_i64(span, 0), step), trips))
      return false;
  }
  return true;
}

// How many threads would give each trip a group of its own, up to `most`.
static int64_t threads_for(ir_context *ctx, const target_info *target, const ir_op *forall,
                           int64_t most) {
  int64_t trips, width = gpu_mapping(forall) == GPU_WARP ? target->warp_size : 1;
  if (!gpu_most_trips(ctx, forall, &trips)) return USUAL_BLOCK_THREADS;
  return min_i64(min_i64(trips, most) * width, most);
}

int64_t gpu_block_threads(ir_context *ctx, const target_info *target, const ir_op *launch) {
  const ir_attr *given = ir_op_attr(launch, GPU_BLOCK_THREADS);
  if (given && given->kind == IR_ATTR_SCALAR) return ir_attr_int_value(given);
  int64_t threads = 1;
  if (gpu_mapping(launch) != GPU_BLOCK)
    threads = threads_for(ctx, target, launch, USUAL_BLOCK_THREADS);
  IR_WALK (op, launch) {
    if (gpu_mapping(op) && gpu_group_of(op) == GPU_BLOCK)
      threads = max_i64(threads, threads_for(ctx, target, op, target->max_threads));
  }
  return ceil_div(max_i64(threads, 1), target->warp_size) * target->warp_size;
}

ir_op *gpu_wrap(rewriter *rw, ir_ops ops, gpu_group group) {
  ir_context *ctx = rw->ctx;
  rewriter_after(rw, ops.at[ops.count - 1]);
  loop_range once = {sym_int(ctx, 0), sym_int(ctx, 1), sym_int(ctx, 1)};
  ir_op *forall = scf_forall(rw, (loop_ranges){&once, 1}, (ir_values){0});
  gpu_set_mapping(rw, forall, group);
  rewriter_at_end(rw, ir_body(forall));
  for (size_t i = 0; i < ops.count; i++) rewriter_move(rw, ops.at[i]);
  return forall;
}
