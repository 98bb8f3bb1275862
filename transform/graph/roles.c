// roles.c: sorts ops into those of the host and those of dispatches.
#include "transform/graph/roles.h"

#include "core/ops/arith.h"
#include "matchers/contraction.h"
#include "matchers/convolution.h"
#include "matchers/narrow_product.h"
#include "transform/host_ops.h"

#include <math.h>

static bool all_pass_through_host(ir_values values) {
  for (size_t i = 0; i < values.count; i++)
    if (!ir_is_tensor(values.at[i]->type) && !ir_is_scalar(values.at[i]->type)) return false;
  return true;
}

bool regions_can_be_partitioned(const ir_op *op) {
  for (size_t r = 0; r < op->regions.count; r++) {
    if (!all_pass_through_host(op->regions.at[r]->args)) return false;
    IR_FOR_OPS (inner, op->regions.at[r])
      if (!all_pass_through_host(inner->results)) return false;
  }
  return true;
}

static bool needs_the_host(const ir_op *op) {
  return ir_is_check(op) || ir_is(op, IR_UTIL_OPTIMIZATION_BARRIER);
}

// Whether `op` takes or puts a part of a tensor whose place changes from trip to trip of `loop`.
static bool moves_with(const ir_op *op, const ir_op *loop) {
  if (ir_is(op, IR_TENSOR_INSERT)) return true;
  if (!ir_has_trait(op, IR_TRAIT_SLICE) || ir_enclosing(op, IR_SCF_FORALL)) return false;
  for (size_t i = 0; i < op->operands.count; i++) {
    const ir_value *value = ir_operand(op, i);
    if (ir_is_index(value->type) && ir_defined_inside(value, loop)) return true;
  }
  return false;
}

static const ir_op *nearest_loop(const ir_op *op) {
  do op = ir_parent(op);
  while (op && !ir_has_trait(op, IR_TRAIT_LOOP) && !ir_is(op, IR_SCF_WHILE));
  return op;
}

// Whether the op is a product that takes far longer than a dispatch takes to start.
static bool is_long_product(const ir_op *op) {
  enum { LONG_POINTS = 1 << 20 };
  if (work_of(op) != WORK_PRODUCT) return false;
  double points = 1;
  for (size_t loop = 0; loop < linalg_loop_count(op); loop++)
    points *= (double)max_i64(static_extent(op, loop), 1);
  return points >= LONG_POINTS;
}

// Whether the op is a short step of a loop inside `loop`, on a tile that moves with that one. A
// nest that has no other work is a loop over tiles as a whole.
static bool is_inner_tile(const ir_op *op, const ir_op *loop) {
  const ir_op *inner = nearest_loop(op);
  if (inner == loop || !ir_is(inner, IR_SCF_FOR) || is_long_product(op)) return false;
  for (size_t i = 0; i < op->operands.count; i++)
    if (moves_with(ir_operand(op, i)->op, inner)) return true;
  return false;
}

// The host runs a loop over whole tensors, and one over a model's layers, which slices its weights.
// One over tiles or scalars has trips too short for it.
static bool host_runs_loop(const ir_op *loop) {
  bool has_work = false, has_tiles = false;
  int long_products = 0;
  IR_WALK (op, loop) {
    if (needs_the_host(op)) return true;
    has_work |=
        (linalg_is_structured(op) || ir_is(op, IR_LINALG_SOFTMAX)) && !is_inner_tile(op, loop);
    has_tiles |= moves_with(op, loop) && nearest_loop(op) == loop;
    long_products += is_long_product(op) && nearest_loop(op) == loop;
  }
  return has_work && (!has_tiles || long_products > 1);
}

static op_role role_of_control(const ir_op *op) {
  bool on_host = regions_can_be_partitioned(op) && (ir_is(op, IR_SCF_IF) || host_runs_loop(op));
  return on_host ? ROLE_CONTROL : ROLE_WORK;
}

op_role role_of(const ir_op *op) {
  if (needs_the_host(op) || ir_has_trait(op, IR_TRAIT_TERMINATOR | IR_TRAIT_CONSTANT))
    return ROLE_HOST;
  switch (ir_kind(op)) {
  case IR_CF_ASSERT:
  case IR_TENSOR_DIM:
  case IR_TENSOR_EXTRACT: return ROLE_HOST;
  case IR_SCF_FOR:
  case IR_SCF_IF:
  case IR_SCF_WHILE: return role_of_control(op);
  case IR_TENSOR_CAST:
  case IR_TENSOR_EXPAND_SHAPE:
  case IR_TENSOR_COLLAPSE_SHAPE: return ROLE_VIEW;
  case IR_TENSOR_EMPTY:
  case IR_TENSOR_EXTRACT_SLICE:
  case IR_UB_POISON:
  case IR_LINALG_FILL: return ROLE_COPIED;
  default: return host_can_compute(op) ? ROLE_HOST : ROLE_WORK;
  }
}

static void list_host_level(ir_context *ctx, const ir_op *root, ir_ops *ops) {
  for (size_t r = 0; r < root->regions.count; r++) {
    IR_FOR_OPS (op, root->regions.at[r]) {
      VEC_PUSH(ctx->scratch, *ops, op);
      if (role_of(op) == ROLE_CONTROL) list_host_level(ctx, op, ops);
    }
  }
}

ir_ops host_level_ops(ir_context *ctx, const ir_op *root) {
  ir_ops ops = {0};
  list_host_level(ctx, root, &ops);
  return ops;
}

int64_t static_extent(const ir_op *op, size_t loop) {
  size_t operand, dim;
  linalg_extent_source(op, loop, &operand, &dim);
  return ir_operand(op, operand)->type->shape.at[dim];
}

bool reads_once(const ir_op *op, size_t operand) {
  const ir_map *map = linalg_map(op, operand);
  loop_set seen = 0;
  for (size_t dim = 0; dim < map->results.count; dim++) {
    int64_t loop = ir_map_dim_at(map, dim);
    if (loop < 0 && ir_operand(op, operand)->type->shape.at[dim] == 1) continue;
    if (loop < 0 || loop_set_has(seen, (size_t)loop)) return false;
    seen |= loop_bit((size_t)loop);
  }
  for (size_t loop = 0; loop < map->dims; loop++)
    if (!loop_set_has(seen, loop) && static_extent(op, loop) != 1) return false;
  return true;
}

work_kind work_of(const ir_op *op) {
  switch (ir_kind(op)) {
  case IR_TENSOR_INSERT:
  case IR_TENSOR_INSERT_SLICE:
  case IR_TENSOR_CONCAT:
  case IR_TENSOR_PAD: return WORK_PLACEMENT;
  default: break;
  }
  if (!linalg_is_structured(op) || !op->results.count) return WORK_OTHER;
  if (!linalg_reducing_loops(op)) return WORK_ELEMENTWISE;
  contraction product;
  convolution window;
  if (contraction_analyze(op, &product))
    return product.m && product.n ? WORK_PRODUCT : WORK_REDUCTION;
  if (narrow_product_is_quantized(op)) return WORK_PRODUCT;
  return convolution_analyze(op, &window) && !window.pooling ? WORK_PRODUCT : WORK_REDUCTION;
}

bool is_reshape(const ir_op *op) {
  return ir_is(op, IR_TENSOR_EXPAND_SHAPE) || ir_is(op, IR_TENSOR_COLLAPSE_SHAPE);
}

bool is_splat_constant(const ir_op *op) {
  return ir_is(op, IR_ARITH_CONSTANT) && ir_is_tensor(ir_result(op)->type) &&
         ir_op_attr(op, "value")->splat;
}

ir_value *fill_like_splat(rewriter *rw, const ir_op *constant) {
  const ir_type *type = ir_result(constant)->type;
  ir_value *element =
      arith_bits(rw, type->element, ir_dense_element(ir_op_attr(constant, "value"), 0));
  ir_value *empty = rewriter_build_value(rw, IR_TENSOR_EMPTY, type, (ir_values){0});
  return ir_result(linalg_fill(rw, element, empty));
}

double count_elements(ir_values values) {
  double total = 0;
  for (size_t i = 0; i < values.count; i++) {
    int64_t count = ir_shape_count(values.at[i]->type->shape);
    total += count == IR_DYNAMIC ? INFINITY : (double)count;
  }
  return total;
}
