// lower_to_loops.c: turns structured ops on memrefs into nests of `scf.for` on scalars.
// The reducing loops keep their order, so each element accumulates exactly as the op says. The
// other loops go where they make the smallest strides innermost. An element is loaded at the
// outermost level that fixes its position, and an accumulator is carried by the loops below that.
#include "core/ops/arith.h"
#include "core/ops/linalg.h"
#include "core/ops/scf.h"
#include "core/ops/tensor.h"
#include "transform/gpu/distribute.h"
#include "transform/loop/aliases.h"
#include "transform/stages.h"
#include "transform/structured/reindex.h"

enum { DYNAMIC_STRIDE_BITS = 10 }; // What a dimension of unknown extent is taken to add.

typedef struct {
  rewriter *rw;
  ir_op *op;
  size_t inputs;
  syms extents;
  int_span order;     // The loops that get an `scf.for`, outermost first.
  ir_values ivs;      // By loop.
  int_span levels;    // By operand: inside how many loops its element is loaded and stored.
  ir_values elements; // By operand: the value that the body would see at the insertion point.
} nest;

// Whether an op of a body writes to memory, or may read what is in `written`.
static bool disturbs(ir_context *ctx, const ir_op *inner, ir_value *written) {
  bool writes = !inner->results.count && !ir_is(inner, IR_MEMREF_PREFETCH);
  for (size_t i = 0; i < inner->operands.count; i++) {
    ir_value *operand = ir_operand(inner, i);
    if (writes ? ir_is_memref(operand->type) : may_share_buffer(ctx, operand, written)) return true;
  }
  return false;
}

// Whether one trip may see what another wrote in some way other than accumulating it.
static bool trips_interfere(ir_context *ctx, const ir_op *op) {
  for (size_t init = linalg_inputs(op).count; init < op->operands.count; init++) {
    const ir_map *map = linalg_map(op, init);
    ir_value *written = ir_operand(op, init);
    for (size_t i = 0; i < init; i++) {
      bool is_own_element =
          ir_operand(op, i) == written && linalg_map(op, i) == map && map_is_permutation(map);
      if (!is_own_element && may_share_buffer(ctx, ir_operand(op, i), written)) return true;
    }
    IR_WALK (inner, op)
      if (disturbs(ctx, inner, written)) return true;
  }
  return false;
}

// How far a step of `loop` jumps in memory: the bits of each stride, summed over the operands.
static int64_t stride_weight(const ir_op *op, size_t loop) {
  int64_t weight = 0;
  for (size_t i = 0; i < op->operands.count; i++) {
    const ir_type *type = ir_operand(op, i)->type;
    if (!ir_is_memref(type)) continue;
    for (size_t dim = 0; dim < type->shape.count; dim++) {
      if (!affine_uses_dim(linalg_map(op, i)->results.at[dim], loop)) continue;
      int64_t stride = type->strides.at[dim];
      weight += stride > 0 ? 64 - __builtin_clzll((uint64_t)stride)
                           : 1 + DYNAMIC_STRIDE_BITS * (int64_t)(type->shape.count - 1 - dim);
    }
  }
  return weight;
}

// `fixed` are the loops that must keep their order among themselves.
static int_span choose_order(const nest *n, loop_set fixed) {
  int_span order = {0};
  loop_set left = 0;
  for (size_t loop = 0; loop < n->extents.count; loop++)
    if (!sym_is(n->extents.at[loop], 1)) left |= loop_bit(loop);
  while (left) {
    int64_t best = -1, heaviest = -1;
    for (size_t loop = 0; loop < n->extents.count; loop++) {
      bool waits = loop_set_has(fixed, loop) && (left & fixed & (loop_bit(loop) - 1));
      int64_t weight = loop_set_has(left, loop) && !waits ? stride_weight(n->op, loop) : -1;
      if (weight <= heaviest) continue;
      best = (int64_t)loop;
      heaviest = weight;
    }
    VEC_PUSH(n->rw->scratch, order, best);
    left &= ~loop_bit((size_t)best);
  }
  return order;
}

static size_t choose_level(const nest *n, size_t operand) {
  const ir_map *map = linalg_map(n->op, operand);
  size_t level = n->order.count;
  // Any other map may be out of range when an inner loop has no trips.
  if (!ir_map_is_projected_permutation(map) || !linalg_reads(n->op, operand)) return level;
  while (level > 0 && !ir_map_uses_dim(map, (size_t)n->order.at[level - 1])) level--;
  return level;
}

static ir_values build_position(const nest *n, size_t operand) {
  rewriter *rw = n->rw;
  ir_context *ctx = rw->ctx;
  const ir_map *map = linalg_map(n->op, operand);
  ir_values position = VEC_NEW(rw->scratch, ir_values, map->results.count);
  for (size_t i = 0; i < position.count; i++) {
    int64_t loop = ir_map_dim_at(map, i);
    if (loop >= 0) {
      position.at[i] = n->ivs.at[loop];
      continue;
    }
    const ir_map *one = ir_map_create(ctx, map->dims, 0, SPAN_PART(map->results, i, 1));
    position.at[i] = ir_result(rewriter_build(
        rw, &(ir_op_state){IR_AFFINE_APPLY, .operands = n->ivs, .types = TYPES(ir_type_index(ctx)),
                           .attrs = ATTRS({"map", ir_attr_map(ctx, one)})}));
  }
  return position;
}

static void build_body(nest *n) {
  ir_ops indices = reindex_index_ops(n->rw->ctx, n->op);
  for (size_t i = 0; i < indices.count; i++)
    rewriter_dissolve_op(n->rw, indices.at[i], VALUES(n->ivs.at[ir_op_int(indices.at[i], "dim")]));
  ir_values yielded = rewriter_inline_body(n->rw, ir_body(n->op), n->elements);
  for (size_t i = 0; i < yielded.count; i++) n->elements.at[n->inputs + i] = yielded.at[i];
}

static void build_level(nest *n, size_t level);

static void build_loop(nest *n, size_t level) {
  rewriter *rw = n->rw;
  size_t loop = (size_t)n->order.at[level];
  int_span carried = {0};
  ir_values values = {0};
  for (size_t i = n->inputs; i < n->elements.count; i++) {
    if (n->levels.at[i] > (int64_t)level) continue;
    VEC_PUSH(rw->scratch, carried, (int64_t)i);
    VEC_PUSH(rw->scratch, values, n->elements.at[i]);
  }
  loop_range range = {sym_int(rw->ctx, 0), n->extents.at[loop], sym_int(rw->ctx, 1)};
  ir_op *op = scf_for(rw, range, values);
  if (level == 0) rewriter_inherit(rw, n->op, op);
  n->ivs.at[loop] = loop_ivs(op).at[0];
  for (size_t i = 0; i < carried.count; i++) n->elements.at[carried.at[i]] = loop_carried(op).at[i];
  ir_point outside = rw->point;
  rewriter_at_end(rw, ir_body(op));
  build_level(n, level + 1);
  for (size_t i = 0; i < carried.count; i++) {
    rewriter_set_operand(rw, ir_body(op)->last, i, n->elements.at[carried.at[i]]);
    n->elements.at[carried.at[i]] = op->results.at[i];
  }
  rw->point = outside;
}

static void build_level(nest *n, size_t level) {
  rewriter *rw = n->rw;
  size_t count = n->elements.count;
  ir_values *positions = ARENA_ARRAY(rw->scratch, ir_values, count);
  for (size_t i = 0; i < count; i++) {
    ir_value *operand = ir_operand(n->op, i);
    bool reads = linalg_reads(n->op, i);
    if (n->levels.at[i] != (int64_t)level || !ir_is_memref(operand->type)) continue;
    if (reads || i >= n->inputs) positions[i] = build_position(n, i);
    if (reads) n->elements.at[i] = tensor_extract(rw, operand, positions[i]);
  }
  if (level < n->order.count)
    build_loop(n, level);
  else
    build_body(n);
  for (size_t i = n->inputs; i < count; i++) {
    if (n->levels.at[i] != (int64_t)level) continue;
    ir_values operands = VALUES(n->elements.at[i], ir_operand(n->op, i));
    VEC_APPEND(rw->scratch, operands, positions[i]);
    rewriter_build(rw, &(ir_op_state){IR_MEMREF_STORE, .operands = operands});
  }
}

static void lower(rewriter *rw, ir_op *op) {
  rewriter_before(rw, op);
  nest n = {rw, op, linalg_inputs(op).count, linalg_extents(rw->ctx, op)};
  bool as_written = trips_interfere(rw->ctx, op);
  n.order = choose_order(&n, as_written ? ~(loop_set)0 : linalg_reducing_loops(op));
  // A loop of one trip keeps the zero, and a scalar operand is its own element.
  n.ivs = VEC_NEW(rw->scratch, ir_values, n.extents.count);
  ir_value *zero = n.order.count < n.ivs.count ? arith_index(rw, 0) : NULL;
  for (size_t i = 0; i < n.ivs.count; i++) n.ivs.at[i] = zero;
  n.elements = VEC_COPY(rw->scratch, op->operands);
  n.levels = VEC_NEW(rw->scratch, int_span, op->operands.count);
  for (size_t i = 0; i < n.levels.count; i++)
    n.levels.at[i] = (int64_t)(as_written ? n.order.count : choose_level(&n, i));
  build_level(&n, 0);
  rewriter_erase_op(rw, op);
}

static kiln_status apply_lower_to_loops(entry_call *call) {
  ir_ops ops = ir_nested_ops(call->ctx, call->op);
  for (size_t i = 0; i < ops.count; i++) {
    ir_op *op = ops.at[i];
    gpu_review_mark(call->rw, call->target, op);
    if (!linalg_is_structured(op) || gpu_collective(op)) continue;
    if (op->results.count)
      return diag_error(call->diag, op->loc, "cannot lower '%s' to loops before bufferization",
                        op->def->name);
    (gpu_is_shared_fill(call->target, op) ? gpu_share_out : lower)(call->rw, op);
  }
  return KILN_OK;
}

const registry_entry lower_to_loops_stage = {
    .name = "lower_to_loops",
    .kind = ENTRY_TRANSFORM,
    .doc = "Turns structured ops on memrefs into loops on scalars.",
    .apply = apply_lower_to_loops,
};
