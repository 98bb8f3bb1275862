// views.c: see views.h. Each function costs O(rank), or O(the op and the uses of its results).
#include "transform/graph/views.h"

#include "core/ops/tensor.h"
#include "matchers/loop_names.h"
#include "transform/graph/marks.h"
#include "transform/structured/reindex.h"

enum { LONGEST_CHAIN = 32, MAX_SPLIT_LOOPS = 8 };

// Shapes

ir_value *behind_reshapes(ir_value *value) {
  for (int i = 0; i < LONGEST_CHAIN && is_reshape(value->op) && !marks_place(value->op); i++)
    value = ir_operand(value->op, 0);
  return value;
}

// `a / b` where that is exact by form, else NULL.
static const sym *divide(ir_context *ctx, const sym *a, const sym *b) {
  if (sym_is_constant(b)) {
    if (b->constant <= 0) return NULL;
    for (size_t i = 0; i < a->terms.count; i++)
      if (a->terms.at[i].coefficient % b->constant) return NULL;
    return a->constant % b->constant ? NULL : sym_floordiv(ctx, a, b->constant);
  }
  if (sym_is_constant(a) || b->terms.at[0].coefficient <= 0) return NULL;
  int64_t factor = a->terms.at[0].coefficient / b->terms.at[0].coefficient;
  return factor > 0 && sym_equal(a, sym_scale(ctx, b, factor)) ? sym_int(ctx, factor) : NULL;
}

static syms without_units(ir_context *ctx, syms shape) {
  syms kept = {0};
  for (size_t i = 0; i < shape.count; i++)
    if (!sym_is(shape.at[i], 1)) VEC_PUSH(ctx->scratch, kept, shape.at[i]);
  return kept;
}

bool refine_shapes(ir_context *ctx, syms a, syms b, syms *fine) {
  a = without_units(ctx, a);
  b = without_units(ctx, b);
  *fine = (syms){0};
  size_t i = 0, j = 0;
  while (i < a.count && j < b.count) {
    if (sym_is(a.at[i], 0) || sym_is(b.at[j], 0)) return false;
    const sym *factor = divide(ctx, a.at[i], b.at[j]) ? b.at[j] : a.at[i];
    a.at[i] = divide(ctx, a.at[i], factor);
    b.at[j] = divide(ctx, b.at[j], factor);
    if (!a.at[i] || !b.at[j]) return false;
    VEC_PUSH(ctx->scratch, *fine, factor);
    i += sym_is(a.at[i], 1);
    j += sym_is(b.at[j], 1);
  }
  return i == a.count && j == b.count && fine->count <= MAX_RANK;
}

// For each dimension of `coarse`, how many of `fine` make it up: none for a unit dimension. Unit
// dimensions of `fine` count towards a neighbour.
static int_span refinement_groups(ir_context *ctx, syms fine, syms coarse) {
  int_span groups = VEC_NEW(ctx->scratch, int_span, coarse.count);
  size_t next = 0;
  for (size_t g = 0; g < groups.count; g++) {
    for (const sym *rest = coarse.at[g]; !sym_is(rest, 1); groups.at[g]++)
      rest = divide(ctx, rest, fine.at[next++]);
    for (; groups.at[g] && next < fine.count && sym_is(fine.at[next], 1); next++) groups.at[g]++;
  }
  return groups;
}

// One of the two shapes refines the other, which has no unit dimension.
static ir_value *regroup(rewriter *rw, ir_value *value, syms from, syms to) {
  if (from.count == to.count) return value;
  if (from.count > to.count)
    return tensor_collapse_shape(rw, value, refinement_groups(rw->ctx, from, to));
  return tensor_expand_shape(rw, value, refinement_groups(rw->ctx, to, from), to);
}

// NULL if the shapes have no common refinement.
static ir_value *reshape(rewriter *rw, ir_value *value, syms from, syms to) {
  if (syms_equal(from, to)) return value;
  syms fine;
  if (!refine_shapes(rw->ctx, from, to, &fine)) return NULL;
  syms start = without_units(rw->ctx, from), end = without_units(rw->ctx, to);
  // Unit dimensions need no step of their own next to one in the same direction.
  if (start.count == fine.count)
    value = regroup(rw, value, from, end);
  else if (end.count == fine.count)
    return regroup(rw, regroup(rw, value, from, start), start, to);
  else
    value = regroup(rw, regroup(rw, regroup(rw, value, from, start), start, fine), fine, end);
  return regroup(rw, value, end, to);
}

// The same from as far back as possible. Fills and empty tensors are made anew.
static ir_value *view_as(rewriter *rw, ir_value *value, syms from, syms to) {
  ir_value *source = behind_reshapes(value);
  ir_op *maker = source->op;
  const ir_type *element = value->type->element;
  if (ir_is(maker, IR_TENSOR_EMPTY)) return tensor_empty(rw, to, element);
  if (is_splat_constant(maker)) maker = fill_like_splat(rw, maker)->op;
  if (ir_is(maker, IR_LINALG_FILL) && !marks_place(maker) && ir_operand(maker, 0)->type == element)
    return ir_result(linalg_fill(rw, ir_operand(maker, 0), tensor_empty(rw, to, element)));
  ir_value *direct = reshape(rw, source, sym_shape(rw->ctx, source), to);
  return direct ? direct : reshape(rw, value, from, to);
}

void shorten_reshapes(rewriter *rw, ir_op *op) {
  ir_value *value = ir_result(op), *source = behind_reshapes(value);
  bool is_remade = ir_is(source->op, IR_LINALG_FILL) || is_splat_constant(source->op);
  syms shape = sym_shape(rw->ctx, value), fine;
  if (source == value || (source == ir_operand(op, 0) && !is_remade) ||
      !refine_shapes(rw->ctx, sym_shape(rw->ctx, source), shape, &fine))
    return;
  rewriter_before(rw, op);
  dissolve_and_tidy(rw, op, VALUES(tensor_cast(rw, view_as(rw, value, shape, shape), value->type)));
}

// Loops

// Whether every dimension of every operand is indexed by a plain loop, or has size 1.
static bool can_reshape_loops(const ir_op *op) {
  if (!linalg_is_structured(op) || !op->results.count || ir_is(op, IR_LINALG_FILL)) return false;
  IR_FOR_OPS (inner, ir_body(op))
    if (inner->regions.count) return false;
  for (size_t i = 0; i < op->operands.count; i++) {
    const ir_map *map = linalg_map(op, i);
    for (size_t dim = 0; dim < map->results.count; dim++) {
      int64_t loop = ir_map_dim_at(map, dim), size = ir_operand(op, i)->type->shape.at[dim];
      if (loop < 0 ? size != 1 : ir_map_find_dim(map, (size_t)loop) != (int64_t)dim) return false;
    }
  }
  return true;
}

// An operand before and after.
typedef struct {
  syms from, to;
  int_span loops;
} operand_shapes;

static operand_shapes shapes_of(ir_context *ctx, const ir_op *op, size_t operand,
                                const loop_reshaping *plan) {
  operand_shapes s = {0};
  const ir_map *map = linalg_map(op, operand);
  for (size_t dim = 0; dim < map->results.count; dim++) {
    int64_t loop = ir_map_dim_at(map, dim);
    VEC_PUSH(ctx->scratch, s.from, loop < 0 ? sym_int(ctx, 1) : plan->old_extents.at[loop]);
    if (loop >= 0) VEC_APPEND(ctx->scratch, s.loops, plan->parts[loop]);
  }
  for (size_t i = 0; i < s.loops.count; i++)
    VEC_PUSH(ctx->scratch, s.to, plan->extents.at[s.loops.at[i]]);
  return s;
}

// The extents of the loops, in the words of one operand where it has them.
static syms extents_by(ir_context *ctx, const ir_op *op, size_t operand) {
  syms extents = linalg_extents(ctx, op);
  for (size_t loop = 0; loop < extents.count; loop++) {
    int64_t dim = ir_map_find_dim(linalg_map(op, operand), loop);
    if (dim >= 0) extents.at[loop] = sym_extent(ctx, ir_operand(op, operand), (size_t)dim);
  }
  return extents;
}

// `factors` has the extents of each old loop's parts.
static bool number_parts(ir_context *ctx, const ir_op *op, size_t operand, const syms *factors,
                         loop_reshaping *out) {
  *out = (loop_reshaping){extents_by(ctx, op, operand)};
  loop_set indexed = linalg_indexed_loops(op);
  for (size_t loop = 0; loop < linalg_loop_count(op); loop++) {
    for (size_t i = 0; i < factors[loop].count; i++) {
      const sym *factor = factors[loop].at[i];
      if (sym_is(factor, 0) || (i && loop_set_has(indexed, loop) && !sym_is_constant(factor)))
        return false;
      VEC_PUSH(ctx->scratch, out->parts[loop], (int64_t)out->extents.count);
      VEC_PUSH(ctx->scratch, out->extents, factor);
    }
  }
  // Sizes that divide by form in one operand need not do so in another's order.
  for (size_t i = 0; i < op->operands.count; i++) {
    operand_shapes s = shapes_of(ctx, op, i, out);
    if (!refine_shapes(ctx, s.from, s.to, &(syms){0})) return false;
  }
  return out->extents.count <= MAX_SPLIT_LOOPS;
}

bool plan_split(ir_context *ctx, const ir_op *op, size_t operand, syms fine, loop_reshaping *out) {
  if (!can_reshape_loops(op)) return false;
  syms factors[MAX_LOOPS];
  for (size_t loop = 0; loop < linalg_loop_count(op); loop++)
    factors[loop] = without_units(ctx, SYMS(linalg_extent(ctx, op, loop)));
  int_span groups = refinement_groups(ctx, fine, sym_shape(ctx, ir_operand(op, operand)));
  for (size_t dim = 0, first = 0; dim < groups.count; first += (size_t)groups.at[dim++]) {
    int64_t loop = ir_map_dim_at(linalg_map(op, operand), dim);
    if (loop >= 0) factors[loop] = SPAN_PART(fine, first, (size_t)groups.at[dim]);
  }
  return number_parts(ctx, op, operand, factors, out);
}

// Whether each operand has `second` right after `first`, or has neither.
static bool are_adjacent(const ir_op *op, size_t first, size_t second) {
  if (linalg_indexed_loops(op) & (loop_bit(first) | loop_bit(second))) return false;
  for (size_t i = 0; i < op->operands.count; i++) {
    int64_t a = ir_map_find_dim(linalg_map(op, i), first);
    if (ir_map_find_dim(linalg_map(op, i), second) != (a < 0 ? -1 : a + 1)) return false;
  }
  return true;
}

bool plan_collapse(ir_context *ctx, const ir_op *op, size_t operand, syms coarse,
                   loop_reshaping *out) {
  const ir_map *map = linalg_map(op, operand);
  if (!can_reshape_loops(op) || !map->dims || !map_is_permutation(map)) return false;
  syms factors[MAX_LOOPS] = {0};
  int_span groups = refinement_groups(ctx, sym_shape(ctx, ir_operand(op, operand)), coarse);
  size_t dim = 0, owner = (size_t)ir_map_dim_at(map, 0);
  for (size_t g = 0; g < groups.count; g++) {
    for (int64_t i = 0; i < groups.at[g]; i++, dim++) {
      size_t loop = (size_t)ir_map_dim_at(map, dim);
      if (i == 0)
        owner = loop;
      else if (!are_adjacent(op, (size_t)ir_map_dim_at(map, dim - 1), loop))
        return false;
    }
    VEC_PUSH(ctx->scratch, factors[owner], coarse.at[g]);
  }
  return number_parts(ctx, op, operand, factors, out);
}

static const affine_expr *old_position(ir_context *ctx, const loop_reshaping *plan,
                                       int_span parts) {
  const affine_expr *position = affine_constant(ctx, 0);
  for (size_t i = 0; i < parts.count; i++) {
    const affine_expr *extent = affine_constant(ctx, plan->extents.at[parts.at[i]]->constant);
    position = affine_binary(ctx, AFFINE_ADD, affine_binary(ctx, AFFINE_MUL, position, extent),
                             affine_dim(ctx, (size_t)parts.at[i]));
  }
  return position;
}

static void restore_result(rewriter *rw, ir_value *result, const ir_type *type, operand_shapes s) {
  VEC(ir_use) uses = {0};
  IR_FOR_USES (use, result) VEC_PUSH(rw->scratch, uses, *use);
  const ir_type *old = result->type;
  rewriter_set_type(rw, result, type);
  rewriter_after(rw, result->op);
  ir_value *restored = tensor_cast(rw, reshape(rw, result, s.to, s.from), old);
  for (size_t i = 0; i < uses.count; i++)
    rewriter_set_operand(rw, uses.at[i].user, uses.at[i].index, restored);
}

ir_op *reshape_loops(rewriter *rw, ir_op *op, const loop_reshaping *plan) {
  ir_context *ctx = rw->ctx;
  op = linalg_generalize(rw, op);
  size_t inputs = linalg_inputs(op).count, loops = plan->extents.count;
  int_span origins = VEC_NEW(rw->scratch, int_span, loops);
  affine_exprs positions = VEC_NEW(rw->scratch, affine_exprs, linalg_loop_count(op));
  for (size_t loop = 0; loop < positions.count; loop++) {
    int_span parts = plan->parts[loop];
    for (size_t i = 0; i < parts.count; i++) origins.at[parts.at[i]] = (int64_t)loop;
    positions.at[loop] = old_position(ctx, plan, parts);
  }

  ir_values before = VEC_COPY(rw->scratch, op->operands), operands = VEC_COPY(rw->scratch, before);
  ir_maps maps = VEC_NEW(rw->scratch, ir_maps, operands.count);
  for (size_t i = 0; i < operands.count; i++) {
    operand_shapes s = shapes_of(ctx, op, i, plan);
    maps.at[i] = ir_map_projection(ctx, loops, s.loops);
    rewriter_before(rw, op);
    if (i >= inputs && linalg_overwrites(op, i))
      operands.at[i] = tensor_empty(rw, s.to, before.at[i]->type->element);
    else if (ir_is_tensor(before.at[i]->type))
      operands.at[i] = view_as(rw, before.at[i], s.from, s.to);
    if (i >= inputs) restore_result(rw, op->results.at[i - inputs], operands.at[i]->type, s);
  }
  loop_set reductions = reindex_reductions(op, origins);
  rewriter_set_attr(rw, op, LOOP_ROLES, NULL);
  reindex_describe(rw, op, operands, inputs, maps, reductions);
  reindex_body(rw, op, positions, loops);
  erase_dead_bookkeeping(rw, before);
  return op;
}
