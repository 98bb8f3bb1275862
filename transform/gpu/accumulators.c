// accumulators.c: keeps what a block accumulates in the registers of its warps or threads.
// A *visit* is a tile of a buffer that each trip of a mapped loop has to itself. If all that a run
// of ops does with the buffer are visits alike, each tile belongs to one warp or thread throughout.
// It is then moved to a private buffer before the run, and back after it.
#include "core/analysis/bounds.h"
#include "core/ops/arith.h"
#include "core/ops/linalg.h"
#include "core/ops/tensor.h"
#include "core/ops/vector.h"
#include "transform/gpu/distribute.h"
#include "transform/gpu/staging.h"
#include "transform/loop/loops.h"

enum { MOST_FOR_A_THREAD = 256, DEEPEST_CHAIN = 32 };

typedef struct {
  rewriter *rw;
  ir_op *first, *last; // Of the run.
  ir_op *model;        // The first visit: a subview directly in a mapped loop.
  ir_value *root;
  ir_ops visits;
  int_span trips, capacity; // Bounds for each dimension of the loop, and of a tile.
  bool covers;              // The tiles make up all of what they are taken from.
} run;

gpu_group gpu_owners_of(const ir_value *root) {
  const ir_attr *owners =
      root && ir_is(root->op, IR_MEMREF_ALLOCA) ? ir_op_attr(root->op, GPU_PRIVATE) : NULL;
  if (!owners || owners->kind != IR_ATTR_STRING) return GPU_HOST;
  gpu_group group = gpu_mapping_named(owners->text);
  return ir_rank(root) > (group == GPU_WARP ? 2 : 0) ? group : GPU_HOST;
}

// Finding a run

static bool is_visit(const ir_op *op) {
  return ir_is(op, IR_MEMREF_SUBVIEW) && gpu_mapping(ir_parent(op)) &&
         gpu_group_of(ir_parent(op)) == GPU_BLOCK &&
         !ir_defined_inside(gpu_uncast(slice_whole(op)), ir_parent(op));
}

static bool are_alike(const run *r, const ir_op *a, const ir_op *b, int depth);

// Whether both are computed in the same way, from the trip and from what is known before the run.
static bool is_same_value(const run *r, ir_value *a, ir_value *b, int depth) {
  a = gpu_uncast(a), b = gpu_uncast(b);
  if (ir_dominates(a, r->first)) return a == b;
  if (!a->op || !b->op)
    return !a->op && !b->op && a->index == b->index && a->block == r->model->block &&
           gpu_mapping(b->block->parent) && gpu_group_of(b->block->parent) == GPU_BLOCK;
  return !ir_is_memref(a->type) && is_bookkeeping(a->op) && !bounds_may_trap(r->rw->ctx, a->op) &&
         are_alike(r, a->op, b->op, depth + 1);
}

static bool are_alike(const run *r, const ir_op *a, const ir_op *b, int depth) {
  if (depth > DEEPEST_CHAIN || a->def != b->def || a->attrs != b->attrs ||
      a->operands.count != b->operands.count)
    return false;
  for (size_t i = 0; i < a->operands.count; i++)
    if (!is_same_value(r, ir_operand(a, i), ir_operand(b, i), depth)) return false;
  return true;
}

static bool matches_model(const run *r, const ir_op *visit) {
  return ir_result(visit)->type->shape.count == r->capacity.count &&
         int_span_equal(ir_result(visit)->type->shape, ir_result(r->model)->type->shape) &&
         are_alike(r, r->model, visit, 0) && are_alike(r, ir_parent(r->model), ir_parent(visit), 0);
}

static ir_op *visit_behind(ir_value *memref) {
  for (; ir_has_trait(memref->op, IR_TRAIT_VIEW); memref = ir_operand(memref->op, 0))
    if (is_visit(memref->op)) return memref->op;
  return NULL;
}

// Adds `op` to the run, unless it uses the buffer in some other way.
static bool extend(run *r, ir_op *op) {
  ir_ops visits = VEC_COPY(r->rw->scratch, r->visits);
  for (const ir_op *inner = op; inner; inner = ir_walk_next(inner, op)) {
    for (size_t i = 0; i < inner->operands.count && !ir_has_trait(inner, IR_TRAIT_VIEW); i++) {
      ir_value *operand = ir_operand(inner, i);
      if (!ir_is_memref(operand->type) || (gpu_root_of(operand) && gpu_root_of(operand) != r->root))
        continue;
      ir_op *visit = visit_behind(operand);
      if (!visit || !matches_model(r, visit)) return false;
      if (!ir_ops_contain(visits, visit)) VEC_PUSH(r->rw->scratch, visits, visit);
    }
  }
  if (visits.count > r->visits.count) r->last = op;
  r->visits = visits;
  return true;
}

// Whether the trips' tiles are disjoint, and few enough for each to have a warp or thread.
static bool partitions(run *r, const target_info *target) {
  ir_context *ctx = r->rw->ctx;
  const ir_op *loop = ir_parent(r->model);
  slice box = slice_of(ctx, r->model);
  syms spanned = VEC_COPY(ctx->scratch, box.sizes);
  for (size_t iv = 0; iv < loop_ivs(loop).count; iv++) {
    loop_range range = loop_range_of(ctx, loop, iv);
    int64_t end, step = sym_static(range.step);
    if (step <= 0 || !sym_is(range.lower, 0) || !bounds_upper(ctx, range.upper, &end)) return false;
    VEC_PUSH(ctx->scratch, r->trips, ceil_div(max_i64(end, 1), step));
    size_t dim = 0;
    const sym *position = sym_of(ctx, loop_ivs(loop).at[iv]);
    while (dim < spanned.count && !sym_equal(box.offsets.at[dim], position)) dim++;
    if (dim == spanned.count ? end > step : !bounds_prove_le(ctx, box.sizes.at[dim], range.step))
      return false;
    if (dim < spanned.count && sym_is(box.sizes.at[dim], step)) spanned.at[dim] = range.upper;
    r->covers &= sym_static(range.upper) > 0;
  }
  r->covers &= syms_equal(spanned, sym_shape(ctx, slice_whole(r->model)));
  int64_t owners = ir_shape_count(r->trips);
  int64_t width = gpu_mapping(loop) == GPU_WARP ? target->warp_size : 1;
  return owners != IR_DYNAMIC &&
         owners <= gpu_block_threads(ctx, target, gpu_launch_of(loop)) / width;
}

// A warp's registers have a layout that only its products know.
static bool is_only_summed_into(ir_context *ctx, ir_value *tile) {
  ir_ops users = gpu_end_users(ctx, tile);
  for (size_t i = 0; i < users.count; i++) {
    const ir_op *user = users.at[i];
    if (!gpu_is_collective(user, GPU_MMA) || gpu_uncast(ir_operand(user, 2)) != tile ||
        gpu_root_of(ir_operand(user, 0)) == gpu_root_of(tile) ||
        gpu_root_of(ir_operand(user, 1)) == gpu_root_of(tile))
      return false;
  }
  return users.count;
}

static bool is_updated(ir_context *ctx, const ir_op *visit) {
  ir_ops users = gpu_end_users(ctx, ir_result(visit));
  gpu_accesses accesses = {0};
  for (size_t i = 0; i < users.count; i++) gpu_add_accesses(ctx, users.at[i], &accesses);
  return accesses.read.count && accesses.written.count;
}

static bool gains_from_registers(const run *r) {
  ir_context *ctx = r->rw->ctx;
  bool for_warps = gpu_mapping(ir_parent(r->model)) == GPU_WARP;
  for (size_t i = 0; i < r->visits.count; i++) {
    ir_value *tile = ir_result(r->visits.at[i]);
    if (for_warps ? !is_only_summed_into(ctx, tile)
                  : !gpu_can_move_views(ctx, tile) || !is_updated(ctx, r->visits.at[i]))
      return false;
  }
  bool repeats = r->visits.count > 1 || ir_parent(r->model) != r->first;
  return for_warps || (repeats && ir_shape_count(r->capacity) <= MOST_FOR_A_THREAD &&
                       !ir_holds_bools(r->root->type));
}

static bool find_run(run *r, const target_info *target) {
  ir_context *ctx = r->rw->ctx;
  ir_value *tile = ir_result(r->model);
  if (!r->root || gpu_is_read_only(r->root) || gpu_owners_of(r->root) || !ir_rank(tile) ||
      ir_rank(tile) >= MAX_RANK || !gpu_capacity(ctx, tile, &r->capacity) ||
      !ir_shape_count(r->capacity) || !slice_is_safe(ctx, r->model) || !partitions(r, target) ||
      !extend(r, r->first) || !ir_ops_contain(r->visits, r->model))
    return false;
  for (ir_op *op = r->first->next; op && !ir_is(op, IR_CF_ASSERT) && extend(r, op);) op = op->next;
  return gains_from_registers(r);
}

// Moving the tiles

// The part of the private buffer that stands for a visit, at the insertion point.
static ir_value *own_part(const run *r, ir_value *private, const ir_op *visit) {
  ir_context *ctx = r->rw->ctx;
  const ir_op *loop = ir_parent(visit);
  const sym *owner = sym_int(ctx, 0);
  for (size_t iv = 0; iv < r->trips.count; iv++)
    owner = sym_add(ctx, sym_scale(ctx, owner, r->trips.at[iv]),
                    sym_floordiv(ctx, sym_of(ctx, loop_ivs(loop).at[iv]),
                                 loop_range_of(ctx, loop, iv).step->constant));
  syms sizes = VEC_COPY(ctx->scratch, SYMS(sym_int(ctx, 1)));
  VEC_APPEND(ctx->scratch, sizes, sym_shape(ctx, ir_result(visit)));
  slice box = slice_from_origin(ctx, sizes);
  box.offsets.at[0] = owner;
  int_span kept = VEC_NEW(ctx->scratch, int_span, r->capacity.count);
  for (size_t dim = 0; dim < kept.count; dim++) kept.at[dim] = (int64_t)dim + 1;
  return slice_extract_dims(r->rw, private, box, kept);
}

static void recompute_operands(const run *r, const ir_op *op, ir_mapping *mapping) {
  for (size_t i = 0; i < op->operands.count; i++) {
    ir_value *value = ir_operand(op, i);
    if (ptr_map_get(mapping, value) || ir_dominates(value, r->first)) continue;
    recompute_operands(r, value->op, mapping);
    rewriter_clone_untracked(r->rw, value->op, mapping);
  }
}

// A loop like the model's with just its visit, which it returns. The insertion point is after that.
static ir_op *build_visit(const run *r) {
  rewriter *rw = r->rw;
  const ir_op *like = ir_parent(r->model);
  ir_mapping mapping = {0};
  recompute_operands(r, like, &mapping);
  loop_ranges ranges = {0};
  for (size_t iv = 0; iv < r->trips.count; iv++)
    VEC_PUSH(rw->scratch, ranges, loop_range_mapped(rw->ctx, like, iv, &mapping));
  ir_op *loop = scf_forall(rw, ranges, (ir_values){0});
  gpu_set_mapping(rw, loop, gpu_mapping(like));
  ir_map_values(rw->ctx, &mapping, loop_ivs(like), loop_ivs(loop));
  rewriter_at_end(rw, ir_body(loop));
  recompute_operands(r, r->model, &mapping);
  return rewriter_clone_untracked(rw, r->model, &mapping);
}

static vector_transfer all_of(const run *r, ir_value *tile) {
  rewriter *rw = r->rw;
  vector_transfer all = {tile, sym_build_all(rw, slice_all(rw->ctx, tile).offsets),
                         ir_map_identity(rw->ctx, r->capacity.count),
                         ir_type_vector(rw->ctx, r->capacity, tile->type->element)};
  for (size_t dim = 0; dim < r->capacity.count; dim++)
    if (tile->type->shape.at[dim] == r->capacity.at[dim]) all.in_bounds |= 1U << dim;
  return all;
}

// `from` is a tile, or a scalar to fill with.
static void build_move(const run *r, ir_value *from, ir_value *to) {
  rewriter *rw = r->rw;
  bool fills = ir_is_scalar(from->type);
  if (gpu_mapping(ir_parent(r->model)) == GPU_WARP) {
    gpu_set_collective(rw, (fills ? linalg_fill : linalg_copy)(rw, from, to), GPU_FRAGMENTS);
    return;
  }
  vector_transfer target = all_of(r, to), source = fills ? target : all_of(r, from);
  vector_write(rw, fills ? vector_broadcast(rw, from, r->capacity) : vector_read(rw, &source),
               &target);
}

// The fill from which the buffer has its elements when the run starts, or NULL.
static ir_op *find_fill(const run *r) {
  ir_context *ctx = r->rw->ctx;
  gpu_accesses own = {.written = VALUES(r->root)};
  for (ir_op *op = r->first->previous; op; op = op->previous) {
    gpu_accesses other = {0};
    gpu_add_accesses(ctx, op, &other);
    if (!gpu_accesses_conflict(own, other)) continue;
    bool is_fill = ir_is(op, IR_LINALG_FILL) && ir_operand(op, 0)->type == r->root->type->element &&
                   gpu_uncast(ir_operand(op, 1)) == gpu_uncast(slice_whole(r->model));
    return is_fill ? op : NULL;
  }
  return NULL;
}

static void hold(const run *r) {
  rewriter *rw = r->rw;
  ir_op *fill = find_fill(r);
  int_span shape = VEC_COPY(rw->scratch, INTS(ir_shape_count(r->trips)));
  VEC_APPEND(rw->scratch, shape, r->capacity);
  rewriter_before(rw, r->first);
  ir_value *private =
      memref_allocate(rw, IR_MEMREF_ALLOCA, shape, r->root->type->element, (ir_values){0});
  rewriter_set_attr(rw, private->op, GPU_PRIVATE,
                    ir_attr_string(rw->ctx, gpu_mapping_name(gpu_mapping(ir_parent(r->model)))));
  ir_op *before = build_visit(r);
  build_move(r, fill ? ir_operand(fill, 0) : ir_result(before), own_part(r, private, before));
  rewriter_after(rw, r->last);
  ir_op *after = build_visit(r);
  build_move(r, own_part(r, private, after), ir_result(after));

  for (size_t i = 0; i < r->visits.count; i++) {
    ir_op *visit = r->visits.at[i];
    rewriter_before(rw, visit);
    gpu_move_views(rw, ir_result(visit), own_part(r, private, visit));
    erase_dead_bookkeeping(rw, visit->results);
  }
  erase_dead_bookkeeping(rw, before->results);
  if (fill && r->covers) rewriter_erase_op(rw, fill);
}

// Outer loops first, so that a run is as long as it can be.
void gpu_hold_accumulators(rewriter *rw, const target_info *target, ir_op *launch) {
  ir_ops ops = ir_nested_ops(rw->ctx, launch);
  for (size_t i = 0; i < ops.count; i++) {
    if (ops.at[i]->erased || gpu_group_of(ops.at[i]) != GPU_BLOCK) continue;
    ir_ops inner = ir_nested_ops(rw->ctx, ops.at[i]);
    for (size_t k = 0; k < inner.count; k++) {
      if (inner.at[k]->erased || !is_visit(inner.at[k])) continue;
      run r = {rw, ops.at[i], .model = inner.at[k], .root = gpu_root_of(ir_result(inner.at[k])),
               .covers = true};
      if (find_run(&r, target)) hold(&r);
    }
  }
}
