// grouping.c: decides which ops share a dispatch, in one pass down each block.
// An op joins the open groups of those producers that it fuses with, and closes the groups of all
// others. Groups are bounded in size, so the pass is linear in the number of operands.
#include "transform/graph/marks.h"
#include "transform/graph/partitioner.h"

enum {
  MAX_FUSED_OPS = 32,
  // LLVM takes more than linear time over a loop's body, and a longer one saves no memory traffic
  // that matters beside its arithmetic.
  MAX_FUSED_BODY_OPS = 384,
  // Each dispatch of a chain of insertions copies the whole tensor, so they may be longer.
  MAX_PLACED_OPS = 256,
  MAX_VIEW_DEPTH = 8,
};

op_group *group_of(const partitioner *p, const ir_op *op) {
  op_plan *plan = plan_of(p, op);
  while (plan && plan->group && plan->group->merged_into) plan->group = plan->group->merged_into;
  return plan ? plan->group : NULL;
}

// The open group that computes `value` itself, not something that it is a view of.
static op_group *open_maker(const partitioner *p, const ir_value *value) {
  op_group *group = group_of(p, value->op);
  return group && group->is_open && plan_of(p, value->op)->role == ROLE_WORK ? group : NULL;
}

static void merge_groups(partitioner *p, op_group *from, op_group *into) {
  from->merged_into = into;
  VEC_APPEND(&p->memory, into->members, from->members);
  into->body_ops += from->body_ops;
  VEC_APPEND(&p->memory, into->apart, from->apart);
  into->has_product_or_reduction |= from->has_product_or_reduction;
  if (into->kind != WORK_PLACEMENT && from->kind > into->kind) into->kind = from->kind;
}

// Rows

// The loops of `op` that run over the rows of an operand, or false if one row is not one trip.
static bool row_loops_of(const partitioner *p, const ir_op *op, size_t operand, int_span *loops) {
  const ir_value *value = ir_operand(op, operand);
  int_span dims = plan_of(p, value->op)->rows[value->index];
  *loops = VEC_NEW(p->ctx->scratch, int_span, dims.count);
  for (size_t i = 0; i < dims.count; i++) {
    loops->at[i] = dims.at[i] < 0 ? -1 : ir_map_dim_at(linalg_map(op, operand), (size_t)dims.at[i]);
    if (loops->at[i] < 0 || loop_set_has(linalg_reducing_loops(op), (size_t)loops->at[i]))
      return false;
  }
  return true;
}

static int_span parallel_loops(const partitioner *p, const ir_op *op) {
  int_span loops = {0};
  loop_set reducing = linalg_reducing_loops(op);
  for (size_t loop = 0; loop < linalg_loop_count(op); loop++)
    if (!loop_set_has(reducing, loop) && static_extent(op, loop) != 1)
      VEC_PUSH(p->ctx->scratch, loops, (int64_t)loop);
  return loops;
}

// Whether `op` can work on each row of `group` as soon as that row is done. Sets its row loops.
static bool follows_rows(const partitioner *p, const ir_op *op, const op_group *group,
                         int_span *rows) {
  bool found = false;
  for (size_t i = 0; i < op->operands.count; i++) {
    const ir_value *value = ir_operand(op, i);
    if (open_maker(p, value) != group || !plan_of(p, value->op)->rows) continue;
    int_span loops;
    if (!row_loops_of(p, op, i, &loops) || (found && !int_span_equal(loops, *rows))) return false;
    *rows = loops;
    found = true;
  }
  // More parallel loops are fine for an elementwise op, unless there are no rows to share out.
  return found && (rows->count == parallel_loops(p, op).count ||
                   (rows->count && work_of(op) == WORK_ELEMENTWISE));
}

static void record_rows(partitioner *p, const ir_op *op, int_span loops) {
  int_span *rows = plan_of(p, op)->rows = ARENA_ARRAY(&p->memory, int_span, op->results.count);
  for (size_t r = 0; r < op->results.count; r++)
    for (size_t i = 0; i < loops.count; i++)
      VEC_PUSH(&p->memory, rows[r],
               ir_map_find_dim(linalg_map(op, linalg_inputs(op).count + r), (size_t)loops.at[i]));
}

// Gives an elementwise producer the rows of its reader, so that others on the same rows can follow.
static void record_producer_rows(partitioner *p, const ir_op *op, size_t operand, int_span rows) {
  const ir_value *value = ir_operand(op, operand);
  const ir_map *written = linalg_map(value->op, linalg_inputs(value->op).count + value->index);
  int_span loops = VEC_NEW(p->ctx->scratch, int_span, rows.count);
  for (size_t i = 0; i < rows.count; i++) {
    int64_t dim = ir_map_find_dim(linalg_map(op, operand), (size_t)rows.at[i]);
    loops.at[i] = dim < 0 ? -1 : ir_map_dim_at(written, (size_t)dim);
    if (loops.at[i] < 0) return;
  }
  record_rows(p, value->op, loops);
}

// Joining

// Whether `op` only feeds a reduction, from a value that has to be stored anyway. It then goes with
// the reduction, and its own result is never stored.
static bool is_better_later(const ir_op *op, const ir_value *value) {
  if (op->results.count != 1 || !ir_has_one_use(ir_result(op))) return false;
  const ir_op *reader = ir_result(op)->uses->user;
  if (reader->block != op->block || role_of(reader) != ROLE_WORK ||
      work_of(reader) != WORK_REDUCTION)
    return false;
  IR_FOR_USES (use, value)
    if (use->user != op && !ir_is(use->user, IR_TENSOR_DIM)) return true;
  return false;
}

// Whether an op of this kind gains from sharing a dispatch with the maker of one operand.
static bool fuses(const partitioner *p, const ir_op *op, work_kind kind, size_t operand,
                  int_span *rows) {
  const ir_value *value = ir_operand(op, operand);
  const op_group *maker = open_maker(p, value);
  if (maker->kind == WORK_OTHER) return false;
  if (kind == WORK_PLACEMENT) return ir_has_one_use(value);
  if (kind != WORK_ELEMENTWISE && operand >= linalg_inputs(op).count)
    return maker->kind == WORK_ELEMENTWISE && ir_has_one_use(value);
  switch (maker->kind) {
  case WORK_ELEMENTWISE: return kind != WORK_PRODUCT && reads_once(op, operand);
  case WORK_REDUCTION: return kind != WORK_PRODUCT && follows_rows(p, op, maker, rows);
  case WORK_PRODUCT:
    return kind == WORK_ELEMENTWISE && reads_once(op, operand) && !is_better_later(op, value);
  default: return false;
  }
}

static bool may_share(const op_group *maker, const op_group *own) {
  size_t limit = own->kind == WORK_PLACEMENT ? MAX_PLACED_OPS : MAX_FUSED_OPS;
  if (own->kind != WORK_PLACEMENT && maker->body_ops + own->body_ops > MAX_FUSED_BODY_OPS)
    return false;
  return !maker->name && maker->members.count + own->members.count <= limit &&
         !(maker->has_product_or_reduction && own->has_product_or_reduction) &&
         !marks_conflict(maker->apart, own->apart) && !marks_obstacle(maker->last, own->last);
}

// The latest maker goes first: its result is the likeliest to be still in the cache, and in a chain
// of insertions it is the part that can be computed in place.
static int_span operands_by_maker(const partitioner *p, const ir_op *op) {
  int_span order = {0};
  for (size_t i = 0; i < op->operands.count && order.count < MAX_PLACED_OPS; i++) {
    const op_group *maker = open_maker(p, ir_operand(op, i));
    if (!maker) continue;
    VEC_PUSH(p->ctx->scratch, order, 0);
    size_t place = order.count - 1;
    for (; place > 0; place--) {
      const op_group *other = open_maker(p, ir_operand(op, (size_t)order.at[place - 1]));
      if (other->last->order >= maker->last->order) break;
      order.at[place] = order.at[place - 1];
    }
    order.at[place] = (int64_t)i;
  }
  return order;
}

static void join_producers(partitioner *p, ir_op *op, op_group *own) {
  work_kind kind = own->kind;
  int_span rows = kind == WORK_REDUCTION ? parallel_loops(p, op) : (int_span){0};
  int_span order = operands_by_maker(p, op);
  for (size_t i = 0; i < order.count; i++) {
    op_group *maker = open_maker(p, ir_operand(op, (size_t)order.at[i]));
    int_span followed = rows;
    if (maker == own || !may_share(maker, own) ||
        !fuses(p, op, kind, (size_t)order.at[i], &followed))
      continue;
    rows = followed;
    merge_groups(p, maker, own);
  }
  own->has_product_or_reduction |= kind >= WORK_REDUCTION;
  if (own->kind != WORK_REDUCTION) return;
  record_rows(p, op, rows);
  for (size_t i = 0; i < order.count; i++) {
    const ir_op *maker = ir_operand(op, (size_t)order.at[i])->op;
    if (group_of(p, maker) == own && !plan_of(p, maker)->rows)
      record_producer_rows(p, op, (size_t)order.at[i], rows);
  }
}

static kiln_status plan_work(partitioner *p, ir_op *op, ptr_map *named) {
  const ir_attr *name = ir_op_attr(op, MARK_GROUP);
  op_group *own = name ? ptr_map_get(named, name) : NULL;
  if (own && !own->is_open)
    return diag_error(p->ctx->diag, op->loc,
                      "%s cannot run with the rest of its group, since an op outside the group now "
                      "stands between them; call `group` after the steps that move ops",
                      op->def->name);
  if (!own) {
    own = ARENA_NEW(&p->memory, op_group);
    *own = (op_group){.name = name, .is_open = true, .apart = marks_apart(op)};
    own->kind = name || ir_op_has_effects(op) ? WORK_OTHER : work_of(op);
    if (name) ptr_map_put(&p->memory, named, name, own);
  }
  VEC_PUSH(&p->memory, own->members, op);
  IR_WALK (inner, op) own->body_ops++;
  own->last = op;
  plan_of(p, op)->group = own;
  if (own->kind != WORK_OTHER) join_producers(p, op, own);
  return KILN_OK;
}

static void close_makers(partitioner *p, const ir_op *op) {
  ir_values inputs = ir_op_inputs(p->ctx, op);
  for (size_t i = 0; i < inputs.count; i++) {
    op_group *maker = group_of(p, inputs.at[i]->op);
    if (maker && maker != group_of(p, op)) maker->is_open = false;
  }
}

static op_plan *start_plan(partitioner *p, const ir_op *op) {
  op_plan *plan = ARENA_NEW(&p->memory, op_plan);
  ptr_map_put(&p->memory, &p->plans, op, plan);
  plan->role = role_of(op);
  bool is_placed = plan->role == ROLE_COPIED ? marks_place(op) : ir_op_attr(op, MARK_GROUP) != NULL;
  if (is_placed && !ir_has_trait(op, IR_TRAIT_CONSTANT | IR_TRAIT_TERMINATOR))
    plan->role = ROLE_WORK;
  if (plan->role == ROLE_WORK || !ir_has_trait(op, IR_TRAIT_VIEW)) return plan;
  const op_plan *source = plan_of(p, ir_operand(op, 0)->op);
  plan->depth = 1 + (source && source->role != ROLE_WORK ? source->depth : 0);
  plan->group = source ? source->group : NULL;
  if (plan->depth > MAX_VIEW_DEPTH) plan->role = ROLE_WORK;
  return plan;
}

// Scalars that a dispatch makes reach a slice or fill through the host.
static void close_scalar_makers(partitioner *p, const ir_op *op) {
  for (size_t i = 0; i < op->operands.count; i++) {
    op_group *maker = group_of(p, ir_operand(op, i)->op);
    if (maker && ir_is_scalar(ir_operand(op, i)->type)) maker->is_open = false;
  }
}

static kiln_status plan_block(partitioner *p, const ir_block *block) {
  ptr_map named = {0};
  IR_FOR_OPS (op, block) {
    op_role role = start_plan(p, op)->role;
    arena_mark mark = arena_save(p->ctx->scratch);
    if (role == ROLE_WORK) TRY(plan_work(p, op, &named));
    (role == ROLE_VIEW || role == ROLE_COPIED ? close_scalar_makers : close_makers)(p, op);
    arena_restore(p->ctx->scratch, mark);
    for (size_t r = 0; role == ROLE_CONTROL && r < op->regions.count; r++)
      TRY(plan_block(p, op->regions.at[r]));
  }
  return KILN_OK;
}

// Vectors and buffers cannot pass through the host, so a function that has them is not divided.
static void plan_undivided(partitioner *p) {
  op_group *all = ARENA_NEW(&p->memory, op_group);
  IR_FOR_OPS (op, ir_body(p->host)) {
    if (ir_has_trait(op, IR_TRAIT_TERMINATOR) ||
        (ir_is(op, IR_ARITH_CONSTANT) && !ir_is_vector(ir_result(op)->type)))
      continue;
    op_plan *plan = ARENA_NEW(&p->memory, op_plan);
    *plan = (op_plan){.role = ROLE_WORK, .group = all};
    ptr_map_put(&p->memory, &p->plans, op, plan);
    VEC_PUSH(&p->memory, all->members, op);
    all->last = op;
  }
}

kiln_status partition_plan(partitioner *p) {
  if (regions_can_be_partitioned(p->host)) return plan_block(p, ir_body(p->host));
  plan_undivided(p);
  return KILN_OK;
}
