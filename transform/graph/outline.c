// outline.c: moves a group of ops into a function of its own.
// Arguments, copied ops and results are all made in the order in which the ops first need them, and
// each op gets its own fills and slices. So the function does not depend on where the host kept
// those, or on what it shared among layers. Costs O(ops moved + uses of their results).
#include "core/ops/arith.h"
#include "core/ops/func.h"
#include "transform/common.h"
#include "transform/graph/marks.h"
#include "transform/graph/partitioner.h"

typedef struct {
  partitioner *p;
  rewriter *rw;
  ir_op *dispatch;
  ir_values operands;
  ptr_map shared; // From a host value to its argument, and from a scalar attribute to its constant.
} outliner;

static bool is_copied(const outliner *o, const ir_op *op) {
  if (is_splat_constant(op)) return true;
  const op_plan *plan = plan_of(o->p, op);
  if (!plan || plan->role != ROLE_VIEW) return plan && plan->role == ROLE_COPIED;
  const ir_value *source = ir_operand(op, 0);
  return ir_defined_inside(source, o->dispatch) || is_copied(o, source->op);
}

// The dispatch's own value for one of the host's, built at the insertion point.
static ir_value *bring_in(outliner *o, ir_value *value) {
  rewriter *rw = o->rw;
  ir_op *op = value->op;
  if (ir_defined_inside(value, o->dispatch)) return value;
  if (is_splat_constant(op)) return fill_like_splat(rw, op);
  if (is_copied(o, op)) {
    ir_mapping mapping = {0};
    for (size_t i = 0; i < op->operands.count; i++)
      ir_map_value(rw->ctx, &mapping, ir_operand(op, i), bring_in(o, ir_operand(op, i)));
    ir_op *copy = rewriter_clone(rw, op, &mapping);
    marks_remove(rw, copy);
    return ir_result(copy);
  }
  bool is_literal = ir_is(op, IR_ARITH_CONSTANT) && !ir_is_tensor(value->type);
  const void *key = is_literal ? (const void *)ir_op_attr(op, "value") : value;
  ir_value *own = ptr_map_get(&o->shared, key);
  if (own) return own;
  if (is_literal) {
    own = ir_result(rewriter_clone(rw, op, NULL));
  } else {
    own = rewriter_add_arg(rw, ir_body(o->dispatch), value->type);
    VEC_PUSH(rw->scratch, o->operands, value);
  }
  ptr_map_put(rw->scratch, &o->shared, key, own);
  return own;
}

// Erases what the host no longer needs of the cheap ops behind `values`.
static void erase_leftovers(rewriter *rw, ir_values values) {
  while (values.count) {
    ir_op *op = values.at[--values.count]->op;
    bool is_cheap =
        is_bookkeeping(op) || ir_is(op, IR_LINALG_FILL) || ir_has_trait(op, IR_TRAIT_CONSTANT);
    if (is_cheap && rewriter_erase_if_dead(rw, op)) VEC_APPEND(rw->scratch, values, op->operands);
  }
}

// Appends the host's values that the op used to `left`.
static void move_in(outliner *o, ir_op *member, ir_values *left) {
  rewriter *rw = o->rw;
  rewriter_at_end(rw, ir_body(o->dispatch));
  rewriter_move(rw, member);
  rewriter_before(rw, member);
  ir_mapping mapping = {0};
  for (ir_op *op = member; op; op = ir_walk_next(op, member)) {
    marks_remove(rw, op);
    for (size_t i = 0; i < op->operands.count; i++) {
      ir_value *value = ir_operand(op, i);
      if (ir_defined_inside(value, o->dispatch)) continue;
      if (!ptr_map_get(&mapping, value) || ir_is(value->op, IR_TENSOR_EMPTY)) {
        ir_map_value(rw->ctx, &mapping, value, bring_in(o, value));
        VEC_PUSH(rw->scratch, *left, value);
      }
      rewriter_set_operand(rw, op, i, ir_mapped(&mapping, value));
    }
  }
}

static ir_values used_outside(const outliner *o, ir_ops members) {
  ir_values results = {0};
  for (size_t i = 0; i < members.count; i++) {
    for (size_t r = 0; !members.at[i]->erased && r < members.at[i]->results.count; r++) {
      ir_value *value = members.at[i]->results.at[r];
      const ir_use *use = value->uses;
      while (use && ir_contains(o->dispatch, use->user)) use = use->next;
      if (use) VEC_PUSH(o->rw->scratch, results, value);
    }
  }
  return results;
}

// Only views and slices can stand between the members of a group and use one of them.
static void sink_early_users(rewriter *rw, ir_value *result) {
  for (ir_values moved = VALUES(result); moved.count;) {
    const ir_value *value = moved.at[--moved.count];
    IR_FOR_USES (use, value) {
      if (use->user->block != value->op->block || ir_precedes(value->op, use->user)) continue;
      rewriter_after(rw, value->op);
      rewriter_move(rw, use->user);
      VEC_APPEND(rw->scratch, moved, use->user->results);
    }
  }
}

static ir_op *start_function(rewriter *rw, const ir_op *host) {
  ir_context *ctx = rw->ctx;
  rewriter_at_end(rw, host->block);
  return rewriter_build(
      rw, &(ir_op_state){IR_FUNC_FUNC,
                         .attrs = ATTRS({"sym_visibility", ir_attr_string(ctx, "private")},
                                        {FUNC_DISPATCH, ir_attr_unit(ctx)},
                                        {FUNC_CHECKED, ir_attr_unit(ctx)})});
}

ir_op *outline_dispatch(partitioner *p, ir_ops members, ir_op **dispatch) {
  rewriter *rw = p->rw;
  ir_op *last = members.at[members.count - 1];
  // The call takes its place first, and its operands and results as they become known.
  rewriter_before(rw, last);
  rw->loc = main_op_of(members)->loc;
  ir_op *call = rewriter_build(rw, &(ir_op_state){IR_FUNC_CALL});
  outliner o = {p, rw, *dispatch = start_function(rw, p->host)};

  ir_values left = {0};
  for (size_t i = 0; i < members.count; i++) move_in(&o, members.at[i], &left);
  rewriter_set_operands(rw, call, share_sizes(rw, o.dispatch, o.operands));
  erase_leftovers(rw, left);

  ir_values results = used_outside(&o, members);
  for (size_t i = 0; i < results.count; i++) {
    ir_value *outer = rewriter_add_result(rw, call, results.at[i]->type);
    rewriter_replace_uses_in(rw, results.at[i], outer, p->host);
    sink_early_users(rw, outer);
  }
  rewriter_at_end(rw, ir_body(o.dispatch));
  rw->loc = last->loc;
  rewriter_build(rw, &(ir_op_state){IR_FUNC_RETURN, .operands = results});
  func_update_type(rw, o.dispatch);
  return call;
}
