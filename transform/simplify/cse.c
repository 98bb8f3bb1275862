// cse.c: merges equal ops into the first that dominates the others.
// Ops are found by a key of all that they hold, regions included, in which a value defined inside
// the op is named by its position. An op's regions are merged before it is keyed, so one pass does.
#include "transform/gpu/staging.h"
#include "transform/simplify/simplify.h"

typedef struct {
  rewriter *rw;
  arena memory;
  byte_map seen; // From a key to the latest op with it that dominated nothing equal.
  strbuf key;
} merger;

static void add_word(merger *m, uintptr_t word) { strbuf_append(&m->key, &word, sizeof word); }

// Values inside the op being keyed are numbered with odd words, which no address is.
static void define_all(merger *m, ptr_map *numbers, ir_values values, bool are_inner) {
  add_word(m, values.count);
  for (size_t i = 0; i < values.count; i++) {
    add_word(m, (uintptr_t)values.at[i]->type);
    uintptr_t number = 2 * numbers->count + 1;
    if (are_inner)
      ptr_map_put(m->rw->scratch, numbers, values.at[i],
                  arena_copy(m->rw->scratch, &number, 1, sizeof number));
  }
}

static void add_op(merger *m, ptr_map *numbers, const ir_op *op, bool is_inner) {
  add_word(m, (uintptr_t)op->def);
  add_word(m, (uintptr_t)op->attrs);
  add_word(m, op->operands.count);
  for (size_t i = 0; i < op->operands.count; i++) {
    const uintptr_t *number = ptr_map_get(numbers, ir_operand(op, i));
    add_word(m, number ? *number : (uintptr_t)ir_operand(op, i));
  }
  for (size_t r = 0; r < op->regions.count; r++) {
    define_all(m, numbers, op->regions.at[r]->args, true);
    IR_FOR_OPS (inner, op->regions.at[r]) add_op(m, numbers, inner, true);
    add_word(m, 0);
  }
  define_all(m, numbers, op->results, is_inner);
}

// An entry that does not dominate `op` is in a block that has ended, so it can be overwritten.
static void merge_op(merger *m, ir_op *op) {
  if (!op->results.count || ir_op_has_effects(op)) return;
  if (gpu_is_collective(op, GPU_COPY)) return; // Each was asked for to give a tile of its own.
  strbuf_truncate(&m->key, 0);
  add_op(m, &(ptr_map){0}, op, false);
  // An index belongs to the op around it, which may be nested in another's body.
  if (ir_is(op, IR_LINALG_INDEX)) add_word(m, (uintptr_t)op->block);
  void **slot = byte_map_slot(&m->memory, &m->seen, m->key.data, m->key.length);
  ir_op *equal = *slot;
  if (!equal || equal->erased || !ir_dominates(ir_result(equal), op)) {
    *slot = op;
    return;
  }
  // The two have the same structure, so each nested op has its own survivor.
  for (ir_op *a = op, *b = equal; a; a = ir_walk_next(a, op), b = ir_walk_next(b, equal))
    rewriter_inherit(m->rw, a, b);
  rewriter_dissolve_op(m->rw, op, equal->results);
}

static void merge_nested(merger *m, ir_op *root) {
  for (size_t r = 0; r < root->regions.count; r++) {
    for (ir_op *op = root->regions.at[r]->first, *next; op && !is_in_named_body(op); op = next) {
      next = op->next;
      merge_nested(m, op);
      arena_mark mark = arena_save(m->rw->scratch);
      merge_op(m, op);
      arena_restore(m->rw->scratch, mark);
    }
  }
}

void merge_equal_ops(rewriter *rw, ir_op *root) {
  merger m = {rw};
  merge_nested(&m, root);
  arena_destroy(&m.memory);
  strbuf_destroy(&m.key);
}

static kiln_status apply_cse(entry_call *call) {
  merge_equal_ops(call->rw, call->op);
  return KILN_OK;
}

const registry_entry cse_entry = {
    .name = "cse",
    .kind = ENTRY_TRANSFORM,
    .group = "Clean-up",
    .doc =
        "Merges equal ops nested in the handle. A handle to any of them holds the survivor, once.",
    .example = "func:cse()",
    .apply = apply_cse,
};
