// plan.c: turns a function into steps, once, so that running an op looks nothing up.
// A backward walk finds where each array is used for the last time. There the array is released, or
// handed to an op that writes it in place, which is why a tiled loop costs its tiles.
#include "core/eval/machine.h"

// A region that may run many times, with the `scf.if` regions in it, which run at most once. A
// value from outside must outlive the whole op that the region belongs to.
typedef struct eval_scope {
  eval_step *current; // Where the backward walk is.
} scope;

typedef struct {
  eval_value value; // First, so that each points to the other.
  scope *home;
  bool used_later;
  const eval_step *taker; // The step that may take the storage, and as which operand.
  size_t taken_as;
} slot;

typedef struct {
  eval_machine *machine;
  VEC(slot *) marked; // The slots whose `used_later` was set, in order.
} planner;

eval_value *eval_new_slot(eval_machine *machine, const ir_type *type) {
  eval_value *value = &ARENA_NEW(&machine->memory, slot)->value;
  value->type = type;
  if (ir_is_shaped(type)) {
    value->array = ARENA_NEW(&machine->memory, eval_array);
    VEC_PUSH(&machine->memory, machine->arrays, value);
  }
  return value;
}

// Steps

static eval_rule find_rule(const ir_op *op) {
  static const eval_rule *const families[] = {
      eval_scalar_rules, eval_control_rules, eval_tensor_rules,
      eval_linalg_rules, eval_memref_rules,  eval_vector_rules,
  };
  if (ir_has_trait(op, IR_TRAIT_ELEMENTWISE)) return (eval_rule){eval_elementwise, NULL};
  if (linalg_is_structured(op)) return (eval_rule){eval_structured, NULL};
  for (size_t i = 0; i < COUNT_OF(families); i++)
    if (families[i][ir_kind(op)].run) return families[i][ir_kind(op)];
  return (eval_rule){0};
}

static eval_values define(eval_machine *machine, ir_values values, scope *home) {
  eval_values slots = VEC_NEW(&machine->memory, eval_values, values.count);
  for (size_t i = 0; i < values.count; i++) {
    const ir_type *type = values.at[i]->type;
    assert(ir_holds_numbers(type)); // The import has removed all else.
    slots.at[i] = eval_new_slot(machine, type);
    ((slot *)slots.at[i])->home = home;
    ptr_map_put(&machine->memory, &machine->slots, values.at[i], slots.at[i]);
  }
  return slots;
}

static bool any_array(eval_values values) {
  for (size_t i = 0; i < values.count; i++)
    if (values.at[i]->array) return true;
  return false;
}

static kiln_status plan_block(eval_machine *machine, const ir_block *block, scope *home,
                              eval_block *out);

static kiln_status plan_step(eval_machine *machine, const ir_op *op, scope *home, eval_step *step) {
  arena *memory = &machine->memory;
  eval_rule rule = find_rule(op);
  if (!rule.run && !ir_has_trait(op, IR_TRAIT_TERMINATOR) &&
      !ir_is(op, IR_TENSOR_PARALLEL_INSERT_SLICE))
    return diag_error(machine->ctx->diag, op->loc, "the evaluator cannot run '%s'", op->def->name);

  VEC_PUSH(memory, machine->ops, op);
  *step = (eval_step){
      .run = rule.run,
      .machine = machine,
      .op = op,
      .operands = VEC_NEW(memory, eval_values, op->operands.count),
      .regions = ARENA_ARRAY(memory, eval_block, op->regions.count),
      .attr = rule.attr ? ir_op_attr(op, rule.attr) : NULL,
      .last_use = ARENA_ARRAY(memory, bool, op->operands.count),
      .number = (eval_origin)machine->ops.count,
  };
  for (size_t i = 0; i < op->operands.count; i++)
    step->operands.at[i] = ptr_map_get(&machine->slots, ir_operand(op, i));
  for (size_t i = 0; i < op->regions.count; i++)
    TRY(plan_block(machine, op->regions.at[i],
                   ir_is(op, IR_SCF_IF) ? home : ARENA_NEW(memory, scope), &step->regions[i]));
  step->results = define(machine, op->results, home);
  step->touches_arrays = op->regions.count || any_array(step->operands) || any_array(step->results);
  return KILN_OK;
}

static size_t count_ops(const ir_block *block) {
  size_t count = 0;
  IR_FOR_OPS (op, block) count++;
  return count;
}

static kiln_status plan_block(eval_machine *machine, const ir_block *block, scope *home,
                              eval_block *out) {
  out->args = define(machine, block->args, home);
  if (!block->first) return KILN_OK;
  out->scope = home;
  size_t count = count_ops(block);
  eval_step *step = out->steps = ARENA_ARRAY(&machine->memory, eval_step, count);
  out->terminator = &out->steps[count - 1];
  IR_FOR_OPS (op, block) TRY(plan_step(machine, op, home, step++));
  return KILN_OK;
}

// Liveness

// Whether this is the value's last use; if so the value dies at the step that its scope is at.
static bool mark_use(planner *p, slot *used) {
  if (!used->value.array || used->used_later) return false;
  used->used_later = true;
  VEC_PUSH(&p->machine->memory, p->marked, used);
  VEC_PUSH(&p->machine->memory, used->home->current->dying, &used->value);
  return true;
}

static void mark_operands(planner *p, eval_step *step) {
  if (ir_is(step->op, IR_TENSOR_DIM) || ir_is(step->op, IR_MEMREF_DIM)) return;
  for (size_t i = 0; i < step->operands.count; i++) {
    slot *used = (slot *)step->operands.at[i];
    if (used->taker == step) step->last_use[used->taken_as] = false; // It is read here twice.
    if (!mark_use(p, used) || used->home->current != step) continue;
    step->last_use[i] = true;
    used->taker = step;
    used->taken_as = i;
  }
}

static void set_marks(planner *p, size_t first, size_t end, bool used_later) {
  for (size_t i = first; i < end; i++) p->marked.at[i]->used_later = used_later;
}

static void mark_block(planner *p, const eval_block *block);

// A use in one branch is not later than a use in the other.
static void mark_branches(planner *p, const eval_step *step) {
  size_t first = p->marked.count;
  mark_block(p, &step->regions[1]);
  size_t end = p->marked.count;
  set_marks(p, first, end, false);
  mark_block(p, &step->regions[0]);
  set_marks(p, first, end, true);
}

static void mark_block(planner *p, const eval_block *block) {
  if (!block->steps) return;
  for (size_t n = (size_t)(block->terminator - block->steps) + 1; n-- > 0;) {
    eval_step *step = &block->steps[n];
    block->scope->current = step;
    for (size_t i = 0; i < step->results.count; i++) (void)mark_use(p, (slot *)step->results.at[i]);
    if (ir_is(step->op, IR_SCF_IF))
      mark_branches(p, step);
    else
      for (size_t i = 0; i < step->op->regions.count; i++) mark_block(p, &step->regions[i]);
    mark_operands(p, step);
  }
}

kiln_status eval_plan(eval_machine *machine, const ir_op *func, eval_block *out) {
  TRY(plan_block(machine, ir_body(func), ARENA_NEW(&machine->memory, scope), out));
  mark_block(&(planner){.machine = machine}, out);
  return KILN_OK;
}
