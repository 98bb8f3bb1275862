// aliases.c: follows memrefs back through views, branches and loops to where they begin.
#include "transform/loop/aliases.h"

#include "core/ops/scf.h"

enum { MOST_VALUES = 256 };

static ir_value *yielded(const ir_op *op, size_t region, size_t position) {
  return ir_operand(op->regions.at[region]->last, position);
}

// Appends the values that `value` may be, or be a view of.
static void add_sources(arena *scratch, const ir_value *value, ir_values *list) {
  const ir_op *op = value->op ? value->op : value->block->parent;
  size_t i = value->index;
  if (ir_has_trait(op, IR_TRAIT_VIEW)) {
    VEC_PUSH(scratch, *list, ir_operand(op, 0));
  } else if (ir_is(op, IR_ARITH_SELECT)) {
    VEC_APPEND(scratch, *list, SPAN_PART(op->operands, 1, 2));
  } else if (ir_is(op, IR_SCF_IF)) {
    VEC_APPEND(scratch, *list, VALUES(yielded(op, 0, i), yielded(op, 1, i)));
  } else if (ir_is(op, IR_SCF_FOR)) {
    if (!value->op) i -= loop_ivs(op).count;
    VEC_APPEND(scratch, *list, VALUES(loop_inits(op).at[i], yielded(op, 0, i)));
  } else if (ir_is(op, IR_SCF_WHILE) && value->block == op->regions.at[0]) {
    VEC_APPEND(scratch, *list, VALUES(ir_operand(op, i), yielded(op, 1, i)));
  } else if (ir_is(op, IR_SCF_WHILE)) {
    VEC_PUSH(scratch, *list, yielded(op, 0, i + 1)); // After the condition.
  }
}

// What tells one buffer from another: two values may name the same global.
static const void *identity_of(const ir_value *value) {
  return ir_is(value->op, IR_MEMREF_GET_GLOBAL) ? (const void *)ir_op_attr(value->op, "name")
                                                : value;
}

// Gathers all that `memref` may come from. False if that meets `others`, or is too much.
static bool stays_apart(arena *scratch, ir_value *memref, ptr_map *seen, const ptr_map *others) {
  ir_values work = VEC_COPY(scratch, VALUES(memref));
  while (work.count) {
    const ir_value *value = work.at[--work.count];
    const void *identity = identity_of(value);
    if (ptr_map_get(others, identity) || seen->count == MOST_VALUES) return false;
    if (ptr_map_get(seen, identity)) continue;
    ptr_map_put(scratch, seen, identity, value);
    add_sources(scratch, value, &work);
  }
  return true;
}

bool may_share_buffer(ir_context *ctx, ir_value *a, ir_value *b) {
  if (!ir_is_memref(a->type) || !ir_is_memref(b->type)) return false;
  arena_mark mark = arena_save(ctx->scratch);
  ptr_map of_a = {0}, of_b = {0};
  bool apart =
      stays_apart(ctx->scratch, a, &of_a, &of_b) && stays_apart(ctx->scratch, b, &of_b, &of_a);
  arena_restore(ctx->scratch, mark);
  return !apart;
}
