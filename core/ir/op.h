// op.h: ops, blocks and values.
// In memory an op has the operands, attributes and regions of MLIR 22's generic form. Every region
// is one block; an absent region is a block with no ops. Fields are for reading: all changes to
// IR that is in use go through the rewriter. Erased ops stay readable.
#pragma once

#include "core/ir/attr.h"
#include "core/ir/op_def.h"

typedef struct ir_use {
  ir_op *user;
  size_t index; // Among the user's operands.
  struct ir_use *next, **link;
} ir_use;

struct ir_value {
  const ir_type *type;
  ir_op *op;       // NULL for a block argument.
  ir_block *block; // NULL for a result.
  size_t index;    // Among the results or arguments.
  uint64_t id;     // In order of creation; use it instead of the address to sort.
  ir_use *uses;    // In no useful order.
};

struct ir_block {
  ir_op *parent;
  ir_values args;
  ir_op *first, *last;
};
typedef VEC(ir_block *) ir_blocks;

struct ir_op {
  const ir_op_def *def;
  const location *loc;
  ir_values operands, results;
  const ir_attr *attrs; // A dictionary, never NULL; properties are in it too.
  ir_blocks regions;
  ir_block *block; // NULL for a module at the top.
  ir_op *previous, *next;
  ir_use *operand_uses;
  uint64_t id;
  uint64_t order; // Grows along the block.
  bool erased;
};

// What an op is made from. Everything is copied, except the blocks.
typedef struct {
  ir_op_kind kind;      // Either this,
  const ir_op_def *def; // or this.
  const location *loc;
  ir_values operands;
  ir_types types; // Of the results.
  ir_named_attrs attrs;
  ir_blocks regions; // If there are fewer than the table says, the rest start empty.
} ir_op_state;

// For building IR that nothing else can see yet, as the parser does.
ir_op *ir_op_create(ir_context *ctx, const ir_op_state *state);
ir_block *ir_block_create(ir_context *ctx);
ir_value *ir_block_add_arg(ir_context *ctx, ir_block *block, const ir_type *type);
// At the end if `before` is NULL.
void ir_block_insert(ir_block *block, ir_op *before, ir_op *op);

static inline ir_op_kind ir_kind(const ir_op *op) { return op->def->kind; }
// These two accept NULL.
static inline bool ir_is(const ir_op *op, ir_op_kind kind) { return op && op->def->kind == kind; }
static inline bool ir_has_trait(const ir_op *op, unsigned trait) {
  return op && (op->def->traits & trait);
}
static inline bool ir_is_check(const ir_op *op) {
  return ir_kind(op) >= IR_CHECK_EXPECT_TRUE && ir_kind(op) <= IR_CHECK_EXPECT_ALMOST_EQ;
}
static inline ir_op *ir_parent(const ir_op *op) { return op->block ? op->block->parent : NULL; }
static inline ir_value *ir_operand(const ir_op *op, size_t i) { return op->operands.at[i]; }
static inline ir_value *ir_result(const ir_op *op) { return op->results.at[0]; }
static inline ir_block *ir_body(const ir_op *op) { return op->regions.at[0]; }
static inline size_t ir_rank(const ir_value *value) { return value->type->shape.count; }
static inline ir_block *ir_value_block(const ir_value *v) {
  return v->op ? v->op->block : v->block;
}
static inline bool ir_has_one_use(const ir_value *v) { return v->uses && !v->uses->next; }

// NULL if absent.
const ir_attr *ir_op_attr(const ir_op *op, const char *name);
// These three are for attributes that the verifier has vouched for. An absent list is empty.
int64_t ir_op_int(const ir_op *op, const char *name);
int_span ir_op_ints(const ir_op *op, const char *name);
const char *ir_op_text(const ir_op *op, const char *name);

#define IR_SEGMENTS "operandSegmentSizes"
// One group of operands, as `operandSegmentSizes` divides them.
ir_values ir_op_segment(const ir_op *op, size_t segment);
// The operand whose storage and shape a result of a destination-style op takes over, or -1.
int64_t ir_tied_operand(const ir_op *op, size_t result);
// The other way round: the result tied to an operand, or NULL.
ir_value *ir_tied_result(const ir_op *op, size_t operand);

// Lists in scratch memory.
ir_types ir_value_types(ir_context *ctx, ir_values values);
// Each user once, in program order.
ir_ops ir_users(ir_context *ctx, const ir_value *value);
// The ops nested in `root`, in program order; safe to go through while rewriting.
ir_ops ir_nested_ops(ir_context *ctx, const ir_op *root);
// The operands of `op` and the outer values that its regions use, each once.
ir_values ir_op_inputs(ir_context *ctx, const ir_op *op);

bool ir_op_is_unused(const ir_op *op);
// Whether the op, or one nested in it, touches memory, asserts or checks. An op without effects
// may be erased when unused, merged with its equal, and moved along its block.
bool ir_op_has_effects(const ir_op *op);

// Whether `op` is `ancestor` or nested in it.
bool ir_contains(const ir_op *ancestor, const ir_op *op);
bool ir_defined_inside(const ir_value *value, const ir_op *ancestor);
// `op` or its ancestor that is directly in `block`, or NULL.
ir_op *ir_ancestor_in(const ir_op *op, const ir_block *block);
// The nearest proper ancestor of this kind, or NULL.
ir_op *ir_enclosing(const ir_op *op, ir_op_kind kind);
// Program order, in which an op precedes those nested in it. Costs O(nesting depth).
bool ir_precedes(const ir_op *a, const ir_op *b);
void ir_sort_in_program_order(ir_ops ops);
// Whether `op` could have `value` as an operand.
bool ir_dominates(const ir_value *value, const ir_op *op);
bool ir_ops_contain(ir_ops ops, const ir_op *op);

// The op after `op` in program order within `root`, or NULL.
ir_op *ir_walk_next(const ir_op *op, const ir_op *root);

// The loop's body must not erase or move the current op or use.
#define IR_FOR_OPS(op, block) for (ir_op *op = (block)->first; op; op = op->next)
#define IR_FOR_USES(use, value) for (ir_use *use = (value)->uses; use; use = use->next)
#define IR_WALK(op, root)                                                                          \
  for (ir_op *op = ir_walk_next(root, root); op; op = ir_walk_next(op, root))
