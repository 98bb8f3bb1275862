// collapse_loops.c: reads, or finds, the groups of loops that can become one.
#include "core/ops/tensor.h"
#include "core/text/text.h"
#include "matchers/loop_names.h"
#include "transform/structured/collapse.h"

enum { GROUPS };

// The first operand in which the group is not contiguous, or -1.
static int64_t first_misfit(const ir_op *op, int_span group) {
  for (size_t i = 0; i < op->operands.count; i++)
    if (!collapse_fits(linalg_map(op, i), group)) return (int64_t)i;
  return -1;
}

// The loop that can follow `loop` in a group without changing the order of a reduction, or -1.
static int64_t follower(const ir_op *op, size_t loop) {
  loop_set reducing = linalg_reducing_loops(op), later = reducing >> loop >> 1;
  for (size_t next = 0; next < linalg_loop_count(op); next++) {
    if (loop_set_has(reducing, loop) && (!later || next != loop + 1 + (size_t)__builtin_ctz(later)))
      continue;
    if (first_misfit(op, INTS((int64_t)loop, (int64_t)next)) < 0) return (int64_t)next;
  }
  return -1;
}

static kiln_status read_groups(entry_call *call, int_span followers) {
  const ir_op *op = call->op;
  loop_set named = 0;
  for (size_t g = 0; g < call->args[GROUPS].items.count; g++) {
    int_span group;
    TRY(loops_from_names(call->ctx, op, call->args[GROUPS].items.at[g], &group));
    for (size_t i = 0; i < group.count; i++) {
      if (loop_set_has(named, (size_t)group.at[i]))
        return diag_invalid(call->diag, op->loc, "the loop %s is in two groups",
                            loop_name(call->ctx, op, (size_t)group.at[i]));
      named |= loop_bit((size_t)group.at[i]);
      if (i) followers.at[group.at[i - 1]] = group.at[i];
    }
    int64_t misfit = group.count > 1 ? first_misfit(op, group) : -1;
    if (misfit >= 0)
      return diag_error(call->diag, op->loc,
                        "the loops of group %zu are not consecutive dimensions of operand %" PRId64
                        ", whose map is %s; leave the groups out to collapse what can be",
                        g + 1, misfit + 1, text_of_map(call->ctx, linalg_map(op, (size_t)misfit)));
  }
  return KILN_OK;
}

// A user that collapses a result again can have it as it is, and so fuse with the op.
static void cancel_reshapes(rewriter *rw, const ir_value *result) {
  ir_ops users = ir_users(rw->ctx, result);
  for (size_t i = 0; i < users.count; i++) {
    ir_op *user = users.at[i];
    ir_value *own = ir_is(user, IR_TENSOR_COLLAPSE_SHAPE)
                        ? collapse_undone(rw->ctx, result, reshape_groups(rw->ctx, user))
                        : NULL;
    if (!own) continue;
    rewriter_before(rw, user);
    dissolve_and_tidy(rw, user, VALUES(tensor_cast(rw, own, ir_result(user)->type)));
  }
}

// A fill keeps its name, by which other steps know that they can repeat it.
static void fill_again(rewriter *rw, ir_op *generic, ir_values *results) {
  rewriter_before(rw, generic);
  ir_op *fill = linalg_fill(rw, ir_operand(generic, 0), ir_operand(generic, 1));
  if (results->at[0] == ir_result(generic)) *results = fill->results;
  rewriter_replace_op(rw, generic, fill->results);
}

static kiln_status apply_collapse_loops(entry_call *call) {
  ir_op *op = call->op;
  TRY(require_structured(call, op));
  bool is_given = datum_given(call->args[GROUPS]) && call->args[GROUPS].items.count;
  int_span followers = VEC_NEW(call->scratch, int_span, linalg_loop_count(op)), order = {0};
  for (size_t loop = 0; loop < followers.count; loop++)
    followers.at[loop] = is_given ? -1 : follower(op, loop);
  if (is_given) TRY(read_groups(call, followers));

  loop_groups groups = {0};
  for (int64_t leader = 0; leader < (int64_t)followers.count; leader++) {
    if (int_span_find(followers, leader) >= 0) continue;
    int_span group = {0};
    for (int64_t loop = leader; loop >= 0; loop = followers.at[loop])
      VEC_PUSH(call->scratch, group, loop);
    VEC_PUSH(call->scratch, groups, group);
    VEC_APPEND(call->scratch, order, group);
  }
  if (groups.count == followers.count) return KILN_OK;
  TRY(reindex_check_order(call, op, order));
  ir_values results;
  ir_op *heir =
      collapse_op(call->rw, op, groups, op->operands, linalg_maps(call->ctx, op), &results);
  if (ir_is(op, IR_LINALG_FILL)) fill_again(call->rw, heir, &results);
  dissolve_and_tidy(call->rw, op, results);
  for (size_t i = 0; i < results.count; i++) cancel_reshapes(call->rw, results.at[i]);
  return KILN_OK;
}

const registry_entry collapse_loops_entry = {
    .name = "collapse_loops",
    .kind = ENTRY_TRANSFORM,
    .group = "Structure",
    .doc =
        "Makes one loop of each group, on reshaped operands. A group's loops must be consecutive "
        "dimensions of each operand that has one of them. The new loop takes the place of the "
        "first. With no groups, collapses all that it can without reordering a reduction.",
    .params = {{"groups", PARAM_LOOPS, "Each a list of loops, outermost first.", .optional = true,
                .variadic = true}},
    .example = "add:collapse_loops({ \"d0\", \"d1\" }, { \"d2\", \"d3\" })",
    .apply = apply_collapse_loops,
};
