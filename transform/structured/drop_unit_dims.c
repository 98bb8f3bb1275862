// drop_unit_dims.c: removes the loops of one trip, and the dimensions of one element.
// In a loop the operands are sliced, which is what hoisting and bufferization follow best.
// Elsewhere they are reshaped if their types allow, so that the op can still fuse as a producer.
#include "core/analysis/bounds.h"
#include "core/ops/slice.h"
#include "core/ops/tensor.h"
#include "transform/structured/collapse.h"

typedef struct {
  rewriter *rw;
  ir_op *op;
  syms extents;
  int_span kept; // Loops.
  affine_exprs old_loops;
} dropping;

// What is left of an operand.
typedef struct {
  slice box;
  int_span kept; // Dimensions.
  const ir_map *map;
} remnant;

static bool is_one(ir_context *ctx, const sym *s) {
  int64_t value;
  return bounds_constant(ctx, s, &value) && value == 1;
}

static void drop_loops(dropping *d, loop_set dropped) {
  ir_context *ctx = d->rw->ctx;
  d->kept = (int_span){0};
  for (size_t loop = 0; loop < d->extents.count; loop++) {
    bool drops = loop_set_has(dropped, loop);
    d->old_loops.at[loop] = drops ? affine_constant(ctx, 0) : affine_dim(ctx, d->kept.count);
    if (!drops) VEC_PUSH(ctx->scratch, d->kept, (int64_t)loop);
  }
}

// Sizes are only known to be consistent if the op has trips.
static bool holds_loop(const dropping *d, const sym *size, size_t loop) {
  ir_context *ctx = d->rw->ctx;
  if (bounds_prove_le(ctx, d->extents.at[loop], size)) return true;
  for (size_t other = 0; other < d->extents.count; other++)
    if (other != loop && !bounds_prove_lt(ctx, sym_int(ctx, 0), d->extents.at[other])) return false;
  return true;
}

// An index such as `i + j` becomes a bare loop, which its dimension must then be cut to fit. False
// if that cannot be done safely, or if it is not plain whether the index becomes one.
static bool index_allows(const dropping *d, size_t operand, size_t dim, const affine_expr *index) {
  int64_t factors[MAX_LOOPS], constant, bare = reindex_bare_loop(index, d->kept.count);
  if (bare < 0) return affine_as_linear(index, d->kept.count, factors, &constant);
  return holds_loop(d, sym_extent(d->rw->ctx, ir_operand(d->op, operand), dim),
                    (size_t)d->kept.at[bare]);
}

// The dropped loops that some compound index needs.
static loop_set needed_loops(const dropping *d, loop_set dropped) {
  loop_set needed = 0;
  for (size_t i = 0; i < d->op->operands.count; i++) {
    const ir_map *old = linalg_map(d->op, i);
    const ir_map *map = reindex_map(d->rw->ctx, old, d->old_loops, d->kept.count);
    for (size_t dim = 0; dim < old->results.count; dim++) {
      if (ir_map_dim_at(old, dim) >= 0 || index_allows(d, i, dim, map->results.at[dim])) continue;
      for (size_t loop = 0; loop < old->dims; loop++)
        if (affine_uses_dim(old->results.at[dim], loop)) needed |= loop_bit(loop);
    }
  }
  return needed & dropped;
}

static void choose_loops(dropping *d) {
  loop_set dropped = 0, needed = 0;
  for (size_t loop = 0; loop < d->extents.count; loop++)
    if (is_one(d->rw->ctx, d->extents.at[loop])) dropped |= loop_bit(loop);
  do {
    dropped &= ~needed;
    drop_loops(d, dropped);
  } while ((needed = needed_loops(d, dropped)));
}

static remnant reduce_operand(const dropping *d, size_t operand) {
  ir_context *ctx = d->rw->ctx;
  const ir_map *old = linalg_map(d->op, operand);
  const ir_map *map = reindex_map(ctx, old, d->old_loops, d->kept.count);
  remnant left = {slice_all(ctx, ir_operand(d->op, operand))};
  affine_exprs results = {0};
  for (size_t dim = 0; dim < map->results.count; dim++) {
    const affine_expr *index = map->results.at[dim];
    bool was_bare = ir_map_dim_at(old, dim) >= 0;
    if (was_bare ? index->kind == AFFINE_CONSTANT : is_one(ctx, left.box.sizes.at[dim])) {
      left.box.sizes.at[dim] = sym_int(ctx, 1);
      continue;
    }
    if (!was_bare && index->kind == AFFINE_DIM)
      left.box.sizes.at[dim] = d->extents.at[d->kept.at[index->value]];
    VEC_PUSH(ctx->scratch, results, index);
    VEC_PUSH(ctx->scratch, left.kept, (int64_t)dim);
  }
  left.map = ir_map_create(ctx, d->kept.count, 0, results);
  return left;
}

// Sets the groups of dimensions, if a reshape is the way to what is left.
static bool as_reshape(const dropping *d, ir_value *whole, remnant left, int_span *sizes) {
  if (left.kept.count < ir_rank(whole) && ir_has_trait(ir_parent(d->op), IR_TRAIT_LOOP))
    return false;
  for (size_t dim = 0; dim < ir_rank(whole); dim++)
    if (int_span_find(left.kept, (int64_t)dim) < 0 && whole->type->shape.at[dim] != 1) return false;
  *sizes = VEC_NEW(d->rw->scratch, int_span, left.kept.count);
  for (size_t i = 0; i < sizes->count; i++)
    sizes->at[i] = (i + 1 < sizes->count ? left.kept.at[i + 1] : (int64_t)ir_rank(whole)) -
                   (i ? left.kept.at[i] : 0);
  return slice_covers(d->rw->ctx, left.box, whole);
}

static kiln_status apply_drop_unit_dims(entry_call *call) {
  rewriter *rw = call->rw;
  ir_op *op = call->op;
  TRY(require_structured(call, op));
  dropping d = {rw, op, linalg_extents(call->ctx, op),
                .old_loops = VEC_NEW(call->scratch, affine_exprs, linalg_loop_count(op))};
  choose_loops(&d);

  ir_values operands = VEC_COPY(call->scratch, op->operands);
  ir_maps maps = linalg_maps(call->ctx, op);
  bool changes = false;
  int_span sizes;
  rewriter_before(rw, op);
  for (size_t i = 0; i < operands.count; i++) {
    remnant left = reduce_operand(&d, i);
    changes |= left.map != maps.at[i];
    maps.at[i] = left.map;
    operands.at[i] = as_reshape(&d, operands.at[i], left, &sizes)
                         ? collapse_tensor(rw, operands.at[i], sizes)
                         : slice_extract_dims(rw, operands.at[i], left.box, left.kept);
  }
  if (!changes) return KILN_OK;

  size_t inputs = linalg_inputs(op).count;
  ir_op *heir = reindex_copy(rw, op);
  reindex_roles(rw, heir, d.kept);
  reindex_describe(rw, heir, operands, inputs, maps, reindex_reductions(op, d.kept));
  reindex_body(rw, heir, d.old_loops, d.kept.count);
  rewriter_before(rw, op);
  ir_values results = VEC_COPY(call->scratch, heir->results);
  for (size_t i = 0; i < results.count; i++) {
    ir_value *init = ir_operand(op, inputs + i);
    remnant left = reduce_operand(&d, inputs + i);
    results.at[i] = as_reshape(&d, init, left, &sizes)
                        ? collapse_undo(rw, results.at[i], sizes, init)
                        : slice_insert(rw, results.at[i], init, left.box);
  }
  dissolve_and_tidy(rw, op, results);
  return KILN_OK;
}

const registry_entry drop_unit_dims_entry = {
    .name = "drop_unit_dims",
    .kind = ENTRY_TRANSFORM,
    .group = "Structure",
    .doc = "Removes the op's loops and operand dimensions whose extent is known to be 1, as in a "
           "tile. The other loops are numbered anew, and keep the names `b`, `m`, `n` and `k`. No "
           "data is copied.",
    .example = "conv:tile({ 1, 1, 8, 0, 1 })\nconv:drop_unit_dims()",
    .apply = apply_drop_unit_dims,
};
