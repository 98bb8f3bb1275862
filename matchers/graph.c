// graph.c: follows values to the ops that compute them or with them, by a worklist.
// A tiled op inserts tiles into a tensor that its loop carries. What that tensor held before is
// taken to be overwritten, so it does not reach the users of the loop; but the tiles of an earlier
// loop do if this one takes up where that left off, as after peeling.
#include "matchers/graph.h"

#include "core/ops/linalg.h"
#include "core/ops/scf.h"

// How the search came to a value.
typedef enum {
  WHOLE,   // Plainly.
  PARTIAL, // Backwards: as the destination of an insertion. Forwards: by being inserted.
  COVERED, // As what a loop's tiles overwrite.
  ROUTE_COUNT,
} route;

typedef struct {
  ir_value *value;
  route route;
} visit;

typedef struct {
  ir_context *ctx;
  VEC(visit) pending;
  ptr_map seen[ROUTE_COUNT];
  ir_ops found;
} search;

bool graph_is_size_query(const ir_op *op) {
  return ir_is(op, IR_TENSOR_DIM) || ir_is(op, IR_MEMREF_DIM) || ir_is(op, IR_TENSOR_RANK);
}

// An operand that a body does not read only gives the op its shape.
static bool is_shape_only(const ir_op *op, size_t operand) {
  return graph_is_size_query(op) || (linalg_is_structured(op) && !linalg_reads(op, operand));
}

static void follow(search *s, ir_value *value, route how) {
  if (ptr_map_get(&s->seen[how], value)) return;
  ptr_map_put(s->ctx->scratch, &s->seen[how], value, value);
  VEC_PUSH(s->ctx->scratch, s->pending, (visit){value, how});
}

static void report(search *s, ir_op *op) {
  if (ir_has_trait(op, IR_TRAIT_CONSTANT | IR_TRAIT_TERMINATOR) || graph_is_size_query(op) ||
      ir_is(op, IR_TENSOR_EMPTY) || ir_is(op, IR_UB_POISON))
    return;
  VEC_PUSH(s->ctx->scratch, s->found, op);
}

// The loop that carries `value`, or NULL.
static ir_op *carrier_of(const ir_value *value, size_t *position) {
  ir_op *loop = value->block ? value->block->parent : NULL;
  if (!ir_has_trait(loop, IR_TRAIT_LOOP) || value->index < loop_ivs(loop).count) return NULL;
  *position = value->index - loop_ivs(loop).count;
  return loop;
}

// Whether the loop may go on with the work of an earlier one: it does not start from zero.
static bool resumes(ir_context *ctx, const ir_op *loop) {
  for (size_t i = 0; i < loop_ivs(loop).count; i++)
    if (!loop_counts_indices(loop) || !sym_is(loop_range_of(ctx, loop, i).lower, 0)) return true;
  return false;
}

static void follow_covered_init(search *s, const ir_op *loop, size_t position) {
  if (resumes(s->ctx, loop)) follow(s, loop_inits(loop).at[position], COVERED);
}

static void step_back(search *s, visit at) {
  ir_op *op = at.value->op;
  size_t position = at.value->index;
  if (!op) {
    ir_op *loop = carrier_of(at.value, &position);
    if (loop && at.route == WHOLE) follow(s, loop_inits(loop).at[position], WHOLE);
    if (loop && at.route != WHOLE) follow_covered_init(s, loop, position);
  } else if (ir_has_trait(op, IR_TRAIT_VIEW)) {
    follow(s, ir_operand(op, 0), at.route);
  } else if (ir_is(op, IR_TENSOR_INSERT_SLICE)) {
    follow(s, slice_part(op), WHOLE);
    follow(s, slice_whole(op), at.route == COVERED ? COVERED : PARTIAL);
  } else if (ir_is(op, IR_SCF_FORALL)) {
    IR_FOR_USES (use, loop_carried(op).at[position])
      if (ir_is(use->user, IR_TENSOR_PARALLEL_INSERT_SLICE) && use->index == 1)
        follow(s, slice_part(use->user), WHOLE);
    follow_covered_init(s, op, position);
  } else if (ir_is(op, IR_SCF_FOR) || ir_is(op, IR_SCF_IF)) {
    for (size_t i = 0; i < op->regions.count; i++)
      follow(s, ir_operand(op->regions.at[i]->last, position), at.route);
  } else if (at.route != COVERED) {
    report(s, op);
  }
}

// The op that reads `value` on behalf of `user`, which may be in its body, as in a gather.
static ir_op *reader_of(ir_op *user, const ir_value *value) {
  ir_op *reader = user;
  for (ir_op *op = user; op->block && op->block != ir_value_block(value); op = ir_parent(op)) {
    ir_op *parent = ir_parent(op);
    if (ir_has_trait(parent, IR_TRAIT_STRUCTURED) || ir_is(parent, IR_TENSOR_PAD) ||
        ir_is(parent, IR_TENSOR_GENERATE))
      reader = parent;
  }
  return reader;
}

static void enter_loop(search *s, ir_op *loop, size_t operand, route how) {
  if (operand < loop_first_init(loop)) return;
  size_t position = operand - loop_first_init(loop);
  ir_value *carried = loop_carried(loop).at[position];
  follow(s, carried, COVERED);
  if (how == PARTIAL && resumes(s->ctx, loop)) follow(s, loop->results.at[position], PARTIAL);
}

static void step_along_use(search *s, visit at, const ir_use *use) {
  ir_op *user = use->user, *parent = ir_parent(user);
  size_t position = 0;
  if (is_shape_only(user, use->index)) return;
  if (reader_of(user, at.value) != user) {
    report(s, reader_of(user, at.value));
  } else if (ir_has_trait(user, IR_TRAIT_VIEW)) {
    if (use->index == 0) follow(s, ir_result(user), at.route);
  } else if (ir_is(user, IR_TENSOR_INSERT_SLICE)) {
    if (use->index == 0) follow(s, ir_result(user), PARTIAL);
    if (use->index == 1 && at.route != COVERED) follow(s, ir_result(user), at.route);
  } else if (ir_is(user, IR_TENSOR_PARALLEL_INSERT_SLICE)) {
    ir_op *loop = use->index == 0 ? carrier_of(slice_whole(user), &position) : NULL;
    if (loop) follow(s, loop->results.at[position], PARTIAL);
  } else if (ir_has_trait(user, IR_TRAIT_LOOP)) {
    enter_loop(s, user, use->index, at.route);
  } else if (ir_is(user, IR_SCF_YIELD) && !ir_is(parent, IR_SCF_WHILE)) {
    follow(s, parent->results.at[use->index], at.route);
  } else if (!ir_is(user, IR_SCF_IF)) {
    report(s, user);
  }
}

static void step_forward(search *s, visit at) {
  IR_FOR_USES (use, at.value) step_along_use(s, at, use);
}

static void step_to_users(search *s, visit at) {
  IR_FOR_USES (use, at.value) VEC_PUSH(s->ctx->scratch, s->found, use->user);
}

ir_ops graph_in_order(ir_context *ctx, ir_ops ops) {
  ptr_map seen = {0};
  ir_ops distinct = {0};
  for (size_t i = 0; i < ops.count; i++) {
    if (ptr_map_get(&seen, ops.at[i])) continue;
    ptr_map_put(ctx->scratch, &seen, ops.at[i], ops.at[i]);
    VEC_PUSH(ctx->scratch, distinct, ops.at[i]);
  }
  ir_sort_in_program_order(distinct);
  return distinct;
}

static ir_ops search_from(ir_context *ctx, ir_values values, void (*step)(search *, visit)) {
  search s = {.ctx = ctx};
  for (size_t i = 0; i < values.count; i++) follow(&s, values.at[i], WHOLE);
  while (s.pending.count) step(&s, s.pending.at[--s.pending.count]);
  return graph_in_order(ctx, s.found);
}

ir_ops graph_producers(ir_context *ctx, ir_values values) {
  return search_from(ctx, values, step_back);
}

ir_ops graph_consumers(ir_context *ctx, ir_values values) {
  return search_from(ctx, values, step_forward);
}

ir_ops graph_users(ir_context *ctx, ir_values values) {
  return search_from(ctx, values, step_to_users);
}

ir_values graph_data(ir_context *ctx, const ir_op *op) {
  bool is_scalar = op->results.count && ir_is_scalar(ir_result(op)->type) && !op->regions.count;
  ir_values data = {0};
  for (const ir_op *user = op; user; user = ir_walk_next(user, op)) {
    for (size_t i = 0; i < user->operands.count; i++) {
      ir_value *value = ir_operand(user, i);
      if ((is_scalar || !ir_is_index(value->type)) && !is_shape_only(user, i) &&
          !ir_defined_inside(value, op))
        VEC_PUSH(ctx->scratch, data, value);
    }
  }
  return data;
}

ir_values graph_operands(ir_context *ctx, const ir_op *op, bool inits) {
  if (linalg_is_structured(op)) return inits ? linalg_inits(op) : linalg_inputs(op);
  ir_values chosen = {0};
  for (size_t i = 0; i < op->operands.count; i++)
    if ((ir_tied_result(op, i) != NULL) == inits) VEC_PUSH(ctx->scratch, chosen, ir_operand(op, i));
  return chosen;
}
