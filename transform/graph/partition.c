// partition.c: the stage that divides a function into a host function and its dispatches.
// Linear in the number of ops. docs/dispatches.md describes the result.
#include "core/analysis/bounds.h"
#include "core/ops/arith.h"
#include "core/ops/func.h"
#include "core/ops/tensor.h"
#include "transform/graph/marks.h"
#include "transform/graph/partitioner.h"
#include "transform/stages.h"

typedef struct {
  ir_op *func;
  const ir_attr *group_name;
  bool is_constant;
} dispatch;

typedef struct {
  partitioner p;
  ptr_map dispatches; // From each call.
} partitioning;

static void add_dispatch(partitioning *s, ir_ops members, const ir_attr *group_name) {
  arena_mark mark = arena_save(s->p.ctx->scratch);
  dispatch *d = ARENA_NEW(&s->p.memory, dispatch);
  d->group_name = group_name;
  ir_sort_in_program_order(members);
  ptr_map_put(&s->p.memory, &s->dispatches, outline_dispatch(&s->p, members, &d->func), d);
  arena_restore(s->p.ctx->scratch, mark);
}

static void outline_groups(partitioning *s, ir_ops ops) {
  for (size_t i = 0; i < ops.count; i++) {
    const op_group *group = group_of(&s->p, ops.at[i]);
    if (group && group->last == ops.at[i]) add_dispatch(s, group->members, group->name);
  }
}

// As a structured op, the copy can be scheduled. Its init has the slice's own sizes: to measure the
// slice would make the init one of its users, which are about to use the copy.
static ir_op *copy_slice(partitioning *s, ir_op *slice_op) {
  enum { SIZES = 2 };
  rewriter *rw = s->p.rw;
  ir_value *part = ir_result(slice_op);
  rewriter_after(rw, slice_op);
  ir_value *empty =
      rewriter_build_value(rw, IR_TENSOR_EMPTY, part->type, ir_op_segment(slice_op, SIZES));
  op_plan *plan = ARENA_NEW(&s->p.memory, op_plan);
  plan->role = ROLE_COPIED;
  ptr_map_put(&s->p.memory, &s->p.plans, empty->op, plan);
  ir_op *copy = linalg_copy(rw, part, empty);
  rewriter_replace_uses_except(rw, part, ir_result(copy), copy);
  return copy;
}

// The slices and fills that the host itself uses, the last first so that it takes the others in.
static void outline_leftovers(partitioning *s, ir_ops ops) {
  for (size_t i = ops.count; i-- > 0;) {
    ir_op *op = ops.at[i];
    const op_plan *plan = plan_of(&s->p, op);
    if (op->erased || !plan || plan->role != ROLE_COPIED) continue;
    if (ir_is(op, IR_TENSOR_EXTRACT_SLICE)) op = copy_slice(s, op);
    add_dispatch(s, (ir_ops){&op, 1}, NULL);
  }
}

// Constants

static bool is_constant_value(const partitioning *s, const ir_value *value) {
  const ir_op *op = value->op;
  if (is_reshape(op) && op->operands.count == 1) return is_constant_value(s, ir_operand(op, 0));
  const dispatch *d = op ? ptr_map_get(&s->dispatches, op) : NULL;
  return d ? d->is_constant : ir_is(op, IR_ARITH_CONSTANT);
}

static bool runs_once(const partitioning *s, const ir_op *call, const ir_op *func) {
  for (size_t i = 0; i < call->operands.count; i++)
    if (!is_constant_value(s, ir_operand(call, i))) return false;
  return !ir_op_has_effects(func) &&
         is_worth_keeping(count_elements(call->operands), count_elements(call->results));
}

// Names

static byte_map symbols_like(ir_context *ctx, const ir_op *host) {
  byte_map symbols = {0};
  const char *prefix = arena_format(ctx->scratch, "%s_dispatch_", func_name(host));
  size_t length = strlen(prefix);
  IR_FOR_OPS (op, host->block) {
    const ir_attr *name = ir_op_attr(op, "sym_name");
    if (name && name->kind == IR_ATTR_STRING && strncmp(name->text, prefix, length) == 0)
      *byte_map_slot(ctx->scratch, &symbols, name->text, name->length) = op;
  }
  return symbols;
}

// A step that meets sizes which disagree looks for the check that says so. So a dispatch behind a
// check that always fails, which stays in the host, gets such a check too.
static void mark_if_unreachable(rewriter *rw, const ir_op *call, ir_op *func) {
  const ir_op *check = bounds_failing_check(rw->ctx, call);
  if (!check) return;
  rewriter_at_start(rw, ir_body(func));
  rw->loc = check->loc;
  ir_value *zero = arith_index(rw, 0);
  cf_assert_compare(rw, CMPI_NE, zero, zero, "a check before this dispatch always fails");
}

static void finish_dispatches(partitioning *s) {
  rewriter *rw = s->p.rw;
  ir_context *ctx = rw->ctx;
  byte_map taken = symbols_like(ctx, s->p.host);
  size_t position = 0;
  bool has_failing_check = false;
  marks_remove(rw, s->p.host);
  IR_WALK (op, s->p.host) {
    marks_remove(rw, op);
    has_failing_check |= bounds_always_fails(ctx, op);
    dispatch *d = ptr_map_get(&s->dispatches, op);
    if (!d) continue;
    if (has_failing_check) mark_if_unreachable(rw, op, d->func);
    const char *name = arena_format(ctx->scratch, "%s_dispatch_%zu_%s", func_name(s->p.host),
                                    position++, describe_dispatch(ctx, d->func, d->group_name));
    while (byte_map_get(&taken, name, strlen(name))) name = arena_format(ctx->scratch, "%s_", name);
    rewriter_set_attr(rw, d->func, "sym_name", ir_attr_string(ctx, name));
    rewriter_set_attr(rw, op, "callee", ir_attr_text(ctx, IR_ATTR_SYMBOL, name, strlen(name)));
    d->is_constant = runs_once(s, op, d->func);
    if (d->is_constant) rewriter_set_attr(rw, d->func, FUNC_CONSTANT, ir_attr_unit(ctx));
    rewriter_at_end(rw, s->p.host->block);
    rewriter_move(rw, d->func);
  }
}

static kiln_status apply_partition(entry_call *call) {
  partitioning s = {{call->rw, call->ctx, call->op}};
  partition_prepare(call->rw, call->op);
  kiln_status status = partition_plan(&s.p);
  if (status == KILN_OK) {
    ir_ops ops = host_level_ops(call->ctx, call->op);
    outline_groups(&s, ops);
    outline_leftovers(&s, ops);
    finish_dispatches(&s);
  }
  arena_destroy(&s.p.memory);
  return status;
}

const registry_entry partition_stage = {
    .name = "partition",
    .kind = ENTRY_TRANSFORM,
    .doc = "Moves the work on tensors into dispatch functions, which the function then calls.",
    .apply = apply_partition,
};
