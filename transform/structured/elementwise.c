// elementwise.c: copies a producer's body to the start of its consumer's.
// The producer writes each element once, so the map through which the consumer reads a result says
// which of its trips made the element. The consumer is edited in place, so absorbing a chain costs
// the sum of its ops and not their square.
#include "transform/structured/elementwise.h"

#include "core/ops/arith.h"
#include "core/ops/tensor.h"
#include "transform/graph/marks.h"
#include "transform/structured/reindex.h"

const ir_map *elementwise_trip(ir_context *ctx, const ir_op *consumer, size_t operand) {
  const ir_value *value = ir_operand(consumer, operand);
  const ir_map *read = linalg_map(consumer, operand);
  const ir_map *written = linalg_map(value->op, linalg_inputs(value->op).count + value->index);
  affine_exprs loops = VEC_NEW(ctx->scratch, affine_exprs, written->dims);
  for (size_t i = 0; i < loops.count; i++)
    loops.at[ir_map_dim_at(written, i)] = read->results.at[i];
  return ir_map_create(ctx, read->dims, 0, loops);
}

// An init is as good as an input if each trip has an element of it to itself.
static bool reads_like_input(const ir_op *consumer, size_t operand) {
  return operand < linalg_inputs(consumer).count ||
         map_is_permutation(linalg_map(consumer, operand));
}

// A dimension indexed by a bare loop must have that loop's extent. So a compound index may not
// become one, neither here nor when another tool simplifies it.
static bool stays_compound(const affine_expr *composed, const ir_map *trip) {
  int64_t factors[MAX_LOOPS], constant;
  if (!affine_as_linear(composed, trip->dims, factors, &constant))
    return ir_map_is_projected_permutation(trip);
  return reindex_bare_loop(composed, trip->dims) < 0;
}

static bool keeps_extents(ir_context *ctx, const ir_op *producer, size_t operand,
                          const ir_op *consumer, const ir_map *trip) {
  const ir_map *map = linalg_map(producer, operand), *composed = ir_map_compose(ctx, map, trip);
  for (size_t dim = 0; dim < map->results.count; dim++) {
    if (ir_map_dim_at(map, dim) < 0) {
      if (map->results.at[dim]->kind == AFFINE_CONSTANT) continue;
      if (!stays_compound(composed->results.at[dim], trip)) return false;
    } else if (ir_map_dim_at(composed, dim) >= 0) {
      int64_t size = ir_operand(producer, operand)->type->shape.at[dim];
      int64_t extent =
          sym_static(linalg_extent(ctx, consumer, (size_t)ir_map_dim_at(composed, dim)));
      if (size != IR_DYNAMIC && extent != IR_DYNAMIC && size != extent) return false;
    }
  }
  return true;
}

const char *elementwise_obstacle(ir_context *ctx, const ir_op *consumer, size_t operand) {
  const ir_op *producer = ir_operand(consumer, operand)->op;
  if (!linalg_is_structured(producer)) return "it is not a structured op";
  if (marks_obstacle(producer, consumer)) return marks_obstacle(producer, consumer);
  if (!reads_like_input(consumer, operand)) return "it makes the init of a reduction";
  if (!linalg_reads(consumer, operand)) return "its elements are not read";
  for (size_t i = linalg_inputs(producer).count; i < producer->operands.count; i++)
    if (!map_is_permutation(linalg_map(producer, i))) return "it is not elementwise";
  if (producer->operands.count + consumer->operands.count > ELEMENTWISE_MAX_OPERANDS)
    return "the merged op would have too many operands";
  if (ir_op_has_effects(producer)) return "its body has a check, which must see every element";
  const ir_map *trip = elementwise_trip(ctx, consumer, operand);
  for (size_t i = 0; i < producer->operands.count; i++)
    if (linalg_reads(producer, i) && !keeps_extents(ctx, producer, i, consumer, trip))
      return "one of its operands would not fit the loops that read it";
  return NULL;
}

bool elementwise_is_free(const ir_op *producer) {
  IR_FOR_OPS (op, ir_body(producer)) switch (ir_kind(op)) {
    case IR_ARITH_CONSTANT:
    case IR_ARITH_EXTF:
    case IR_ARITH_EXTSI:
    case IR_ARITH_EXTUI:
    case IR_ARITH_INDEX_CAST:
    case IR_AFFINE_APPLY:
    case IR_LINALG_INDEX:
    case IR_LINALG_YIELD: break;
    default: return false;
    }
  return true;
}

// Whether the copy of the producer's body for `trip` gives this operand's element.
static bool is_served(ir_context *ctx, const ir_op *consumer, size_t operand, const ir_op *producer,
                      const ir_map *trip) {
  return ir_operand(consumer, operand)->op == producer && reads_like_input(consumer, operand) &&
         elementwise_trip(ctx, consumer, operand) == trip;
}

static bool only_measures(const ir_use *use) {
  int64_t dim;
  return ir_is(use->user, IR_TENSOR_DIM) && arith_constant_int(ir_operand(use->user, 1), &dim) &&
         (uint64_t)dim < ir_rank(ir_operand(use->user, 0));
}

// What becomes of a producer once it is merged. Later ones take precedence.
typedef enum { FATE_ERASED, FATE_ABSORBED, FATE_STAYS } fate;

static fate fate_of_result(ir_context *ctx, const ir_value *result, const ir_op *consumer,
                           const ir_map *trip) {
  bool can_absorb = result->op->block == consumer->block && map_is_permutation(trip);
  fate outcome = FATE_ERASED;
  IR_FOR_USES (use, result) {
    if (use->user == consumer) {
      if (linalg_reads(consumer, use->index) || !reads_like_input(consumer, use->index))
        if (!is_served(ctx, consumer, use->index, result->op, trip)) return FATE_STAYS;
    } else if (!only_measures(use)) {
      if (!can_absorb || !ir_precedes(consumer, use->user) || ir_contains(consumer, use->user))
        return FATE_STAYS;
      outcome = FATE_ABSORBED;
    }
  }
  return outcome;
}

static fate fate_of(ir_context *ctx, const ir_op *producer, const ir_op *consumer,
                    const ir_map *trip) {
  fate outcome = FATE_ERASED;
  for (size_t i = 0; i < producer->results.count && outcome != FATE_STAYS; i++) {
    fate own = fate_of_result(ctx, producer->results.at[i], consumer, trip);
    if (own > outcome) outcome = own;
  }
  return outcome;
}

bool elementwise_repeats_work(ir_context *ctx, const ir_op *consumer, size_t operand) {
  const ir_op *producer = ir_operand(consumer, operand)->op;
  const ir_map *trip = elementwise_trip(ctx, consumer, operand);
  for (size_t loop = 0; loop < trip->dims; loop++)
    if (ir_map_find_dim(trip, loop) < 0 && !sym_is(linalg_extent(ctx, consumer, loop), 1))
      return true;
  return producer->block != consumer->block || fate_of(ctx, producer, consumer, trip) == FATE_STAYS;
}

// The consumer, with the operands and maps that it will have. They go with its block's arguments.
typedef struct {
  rewriter *rw;
  ir_op *op;
  ir_values operands;
  ir_maps maps;
  size_t inputs;
} merger;

static ir_value *insert_operand(merger *m, size_t place, ir_value *value, const ir_map *map) {
  VEC_PUSH(m->rw->scratch, m->operands, value);
  VEC_PUSH(m->rw->scratch, m->maps, map);
  for (size_t i = m->operands.count - 1; i > place; i--) {
    m->operands.at[i] = m->operands.at[i - 1];
    m->maps.at[i] = m->maps.at[i - 1];
  }
  m->operands.at[place] = value;
  m->maps.at[place] = map;
  return rewriter_insert_arg(m->rw, ir_body(m->op), place, value->type->element);
}

static void remove_input(merger *m, size_t place) {
  rewriter_erase_value(m->rw, ir_body(m->op)->args.at[place]);
  m->inputs--;
  m->maps.count = --m->operands.count;
  for (size_t i = place; i < m->operands.count; i++) {
    m->operands.at[i] = m->operands.at[i + 1];
    m->maps.at[i] = m->maps.at[i + 1];
  }
}

// Copies the body to the start of the consumer's, and returns what it yields. The operands that it
// reads become inputs from `place` on.
static ir_values copy_body(merger *m, ir_op *producer, const ir_map *trip, size_t place) {
  rewriter *rw = m->rw;
  ir_block *body = ir_body(producer);
  ir_mapping mapping = {0};
  for (size_t i = 0; i < producer->operands.count; i++) {
    if (!linalg_reads(producer, i)) continue;
    ir_value *element = ir_operand(producer, i);
    if (ir_is_shaped(element->type)) {
      element = insert_operand(m, place++, element,
                               ir_map_compose(rw->ctx, linalg_map(producer, i), trip));
      m->inputs++;
    }
    ir_map_value(rw->ctx, &mapping, body->args.at[i], element);
  }
  rewriter_at_start(rw, ir_body(m->op));
  for (ir_op *op = body->first; op != body->last; op = op->next)
    if (ir_is(op, IR_LINALG_INDEX))
      ir_map_value(rw->ctx, &mapping, ir_result(op),
                   reindex_position(rw, trip->results.at[ir_op_int(op, "dim")], trip->dims));
    else
      rewriter_clone(rw, op, &mapping);
  return ir_mapped_all(rw->ctx, &mapping, body->last->operands);
}

static bool has_other_user(const ir_value *value, const ir_op *user) {
  IR_FOR_USES (use, value)
    if (use->user != user) return true;
  return false;
}

static void take_over_result(merger *m, ir_value *result, const ir_map *trip, ir_value *element) {
  rewriter *rw = m->rw;
  size_t init = linalg_inputs(result->op).count + result->index;
  insert_operand(m, m->operands.count, ir_operand(result->op, init),
                 ir_map_compose(rw->ctx, linalg_map(result->op, init), trip));
  ir_op *yield = ir_body(m->op)->last;
  ir_values yielded = VEC_COPY(rw->scratch, yield->operands);
  VEC_PUSH(rw->scratch, yielded, element);
  rewriter_set_operands(rw, yield, yielded);
  rewriter_replace_uses_except(rw, result, rewriter_add_result(rw, m->op, result->type), m->op);
}

static bool gives_extent(const merger *m, size_t loop) {
  for (size_t i = 0; i < m->operands.count; i++)
    if (ir_map_find_dim(m->maps.at[i], loop) >= 0) return true;
  return false;
}

// A loop that loses its extent gets it back from an empty tensor, which nothing reads.
static void drop_needless_inputs(merger *m, syms extents) {
  rewriter *rw = m->rw;
  for (size_t i = m->inputs; i-- > 0;) {
    ir_values args = ir_body(m->op)->args;
    for (size_t j = 0; j < i; j++)
      if (m->operands.at[j] == m->operands.at[i] && m->maps.at[j] == m->maps.at[i])
        rewriter_replace_uses(rw, args.at[i], args.at[j]);
    if (!args.at[i]->uses) remove_input(m, i);
  }
  rewriter_before(rw, m->op);
  for (size_t loop = 0; loop < extents.count; loop++)
    if (!gives_extent(m, loop))
      insert_operand(m, m->inputs++,
                     tensor_empty(rw, SYMS(extents.at[loop]), ir_type_int(rw->ctx, 8)),
                     ir_map_projection(rw->ctx, extents.count, INTS((int64_t)loop)));
}

// Makes the body use `elements` for the operands that they serve.
static void read_from_copy(merger *m, ir_op *producer, const ir_map *trip, ir_values old_args,
                           ir_values elements) {
  for (size_t i = 0; i < old_args.count; i++) {
    ir_value *value = ir_operand(m->op, i), *arg = old_args.at[i];
    if (is_served(m->rw->ctx, m->op, i, producer, trip))
      rewriter_replace_uses(m->rw, arg, elements.at[value->index]);
    // An init that is overwritten needs only the storage.
    if (value->op == producer && !arg->uses && arg->index >= m->inputs &&
        reads_like_input(m->op, i))
      m->operands.at[arg->index] = linalg_inits(producer).at[value->index];
  }
}

ir_op *elementwise_merge(rewriter *rw, ir_op *consumer, size_t operand) {
  ir_context *ctx = rw->ctx;
  ir_op *producer = ir_operand(consumer, operand)->op;
  const ir_map *trip = elementwise_trip(ctx, consumer, operand);
  consumer = reindex_generalize(rw, consumer);
  bool absorbs =
      !elementwise_is_free(producer) && fate_of(ctx, producer, consumer, trip) == FATE_ABSORBED;
  syms extents = linalg_extents(ctx, consumer);
  ir_values before = VEC_COPY(rw->scratch, consumer->operands);
  ir_values old_args = VEC_COPY(rw->scratch, ir_body(consumer)->args);
  merger m = {rw, consumer, VEC_COPY(rw->scratch, before), linalg_maps(ctx, consumer),
              linalg_inputs(consumer).count};

  ir_op *first = ir_body(consumer)->first;
  ir_values elements = copy_body(&m, producer, trip, operand < m.inputs ? operand : m.inputs);
  read_from_copy(&m, producer, trip, old_args, elements);
  for (size_t i = 0; absorbs && i < elements.count; i++) {
    ir_value *result = producer->results.at[i];
    tensor_bypass_dims(rw, result);
    if (has_other_user(result, consumer)) take_over_result(&m, result, trip, elements.at[i]);
  }
  erase_dead_before(rw, first);
  drop_needless_inputs(&m, extents);
  reindex_describe(rw, consumer, m.operands, m.inputs, m.maps,
                   linalg_declared_reductions(consumer));
  marks_inherit(rw, producer, consumer);
  rewriter_inherit(rw, producer, consumer);
  erase_if_only_measured(rw, producer);
  erase_dead_bookkeeping(rw, before);
  return consumer;
}
