// control.c: running blocks, the scf ops, assertions and checks.
// Loops keep their carried values in their own result slots between trips, and move rather than
// share them, so that a carried tensor stays the only reference to its storage.
#include "core/eval/machine.h"

#include "core/ops/arith.h"
#include "core/ops/scf.h"

#include <stdlib.h>

static void release_dying(const eval_step *step) {
  for (size_t i = 0; i < step->dying.count; i++) eval_release(step->dying.at[i]->array);
}

static kiln_status finish_step(const eval_step *step) {
  if (step->machine->fault_messages) return KILN_REFUSED;
  for (size_t i = 0; i < step->results.count; i++) TRY(eval_check_type(step, step->results.at[i]));
  release_dying(step);
  return KILN_OK;
}

kiln_status eval_run_block(const eval_block *block) {
  for (eval_step *step = block->steps; step != block->terminator; step++) {
    TRY(step->run(step));
    if (step->touches_arrays) TRY(finish_step(step));
  }
  return KILN_OK;
}

// Hands on the last operands, as many as `to` has room for.
static void pass_operands(const eval_step *step, eval_values to) {
  size_t first = step->operands.count - to.count;
  for (size_t i = 0; i < to.count; i++)
    eval_assign(to.at[i], step->operands.at[first + i], step->last_use[first + i]);
}

// To the last arguments of a block.
static void pass_results(const eval_step *step, const eval_block *block, bool move) {
  size_t first = block->args.count - step->results.count;
  for (size_t i = 0; i < step->results.count; i++)
    eval_assign(block->args.at[first + i], step->results.at[i], move);
}

static kiln_status run_region(const eval_block *block, eval_values yielded) {
  if (!block->steps) return KILN_OK;
  TRY(eval_run_block(block));
  pass_operands(block->terminator, yielded);
  release_dying(block->terminator);
  return KILN_OK;
}

static kiln_status run_if(eval_step *step) {
  int64_t condition;
  TRY(eval_integer(step, 0, "the condition", &condition));
  return run_region(&step->regions[condition ? 0 : 1], step->results);
}

static kiln_status run_while(eval_step *step) {
  const eval_block *before = &step->regions[0], *after = &step->regions[1];
  pass_operands(step, before->args);
  for (;;) {
    int64_t condition;
    TRY(run_region(before, step->results));
    TRY(eval_integer(before->terminator, 0, "the condition", &condition));
    if (!condition) return KILN_OK;
    pass_results(step, after, true);
    TRY(run_region(after, before->args));
  }
}

// Counted loops

// Counting trips first keeps the induction variable from overflowing past the upper bound.
static kiln_status count_trips(const eval_step *step, int64_t lower, int64_t upper, int64_t stride,
                               int64_t *trips) {
  *trips = 0;
  if (lower >= upper) return KILN_OK;
  if (stride <= 0)
    return eval_error(step, "the step of '%s' is %" PRId64 ", but must be positive",
                      step->op->def->name, stride);
  uint64_t last = ((uint64_t)upper - (uint64_t)lower - 1) / (uint64_t)stride;
  *trips = last < INT64_MAX ? (int64_t)last + 1 : INT64_MAX;
  return KILN_OK;
}

static kiln_status run_for(eval_step *step) {
  enum { LOWER, UPPER, STRIDE, BOUNDS };
  const eval_block *body = &step->regions[0];
  eval_value *iv = body->args.at[0];
  int64_t bounds[BOUNDS], trips;
  for (size_t i = 0; i < BOUNDS; i++) TRY(eval_integer(step, i, "a loop bound", &bounds[i]));
  TRY(count_trips(step, bounds[LOWER], bounds[UPPER], bounds[STRIDE], &trips));

  pass_operands(step, step->results);
  for (int64_t trip = 0; trip < trips; trip++) {
    int64_t count = wrap_add(bounds[LOWER], wrap_mul(trip, bounds[STRIDE]));
    iv->scalar.bits = scalar_from_int(iv->type->scalar, count);
    pass_results(step, body, true);
    TRY(run_region(body, step->results));
  }
  return KILN_OK;
}

// The inserts of one trip, which go straight into the loop's results.
static kiln_status run_in_parallel(const eval_step *loop) {
  const eval_block *body = &loop->regions[0], *inserts = &body->terminator->regions[0];
  size_t count = inserts->steps ? (size_t)(inserts->terminator - inserts->steps) + 1 : 0;
  // A source that is a shared output must not change under the inserts that come before its own.
  for (size_t i = 0; i < count; i++) {
    eval_value *source = inserts->steps[i].operands.at[0];
    if (source->array->storage->kind == STORAGE_SHARED_OUT)
      TRY(eval_materialize(&inserts->steps[i], source, source->array));
  }
  for (size_t i = 0; i < count; i++) {
    eval_step *insert = &inserts->steps[i];
    size_t result = ir_operand(insert->op, 1)->index - (body->args.count - loop->results.count);
    TRY(eval_insert_slice(insert, loop->results.at[result]->array));
  }
  return finish_step(body->terminator);
}

typedef struct {
  int64_t lower[MAX_LOOPS], upper[MAX_LOOPS], stride[MAX_LOOPS], trips[MAX_LOOPS];
} forall_space;

static kiln_status read_space(const eval_step *step, size_t rank, forall_space *space) {
  size_t next = 0;
  TRY(eval_mixed(step, ir_op_ints(step->op, forall_lists[FORALL_LOWER]), &next, space->lower));
  TRY(eval_mixed(step, ir_op_ints(step->op, forall_lists[FORALL_UPPER]), &next, space->upper));
  TRY(eval_mixed(step, ir_op_ints(step->op, forall_lists[FORALL_STEP]), &next, space->stride));
  for (size_t d = 0; d < rank; d++)
    TRY(count_trips(step, space->lower[d], space->upper[d], space->stride[d], &space->trips[d]));
  return KILN_OK;
}

static kiln_status run_trips(const eval_step *step, eval_forall *loop) {
  const eval_block *body = &step->regions[0];
  size_t rank = body->args.count - step->results.count;
  forall_space space = {0};
  TRY(read_space(step, rank, &space));
  EVAL_FOR_POINTS (trip, ((int_span){space.trips, rank, 0})) {
    loop->this_trip = ++step->machine->clock;
    for (size_t d = 0; d < rank; d++)
      body->args.at[d]->scalar =
          eval_index(wrap_add(space.lower[d], wrap_mul(trip.at[d], space.stride[d])));
    pass_results(step, body, false);
    TRY(eval_run_block(body));
    TRY(run_in_parallel(step));
  }
  return KILN_OK;
}

// The trips run in order, while `eval_admit` makes sure that no other order could differ.
static kiln_status run_forall(eval_step *step) {
  eval_machine *machine = step->machine;
  size_t first_init = step->operands.count - step->results.count;
  for (size_t i = 0; i < step->results.count; i++) {
    TRY(eval_take_for_writing(step, first_init + i, step->results.at[i]));
    step->results.at[i]->array->storage->kind = STORAGE_SHARED_OUT;
  }
  eval_forall loop = {.op = step->op, .first_trip = machine->clock + 1, .outer = machine->forall};
  machine->forall = &loop;
  kiln_status status = run_trips(step, &loop);
  machine->forall = loop.outer;
  for (size_t i = 0; i < step->results.count; i++) {
    eval_storage *storage = step->results.at[i]->array->storage;
    storage->kind = STORAGE_VALUE;
    free(storage->history);
    storage->history = NULL;
  }
  return status;
}

// Assertions and checks

static kiln_status report_assertion(const eval_step *step) {
  eval_machine *machine = step->machine;
  const ir_op *compare = ir_operand(step->op, 0)->op;
  bool formats = ir_op_attr(step->op, ASSERT_FORMAT) && ir_is(compare, IR_ARITH_CMPI);
  strbuf message = {0};
  for (const char *c = ir_op_text(step->op, "msg"); *c; c++) {
    if (formats && c[0] == '{' && (c[1] == '0' || c[1] == '1') && c[2] == '}') {
      const eval_value *side = ptr_map_get(&machine->slots, ir_operand(compare, c[1] == '1'));
      strbuf_printf(&message, "%" PRId64, scalar_to_int(side->type->scalar, side->scalar.bits));
      c += 2;
    } else {
      strbuf_putc(&message, *c);
    }
  }
  return eval_error(step, "%s", strbuf_finish(&message, &machine->memory));
}

static kiln_status run_assert(eval_step *step) {
  int64_t holds;
  TRY(eval_integer(step, 0, "the assertion", &holds));
  return holds ? KILN_OK : report_assertion(step);
}

static kiln_status run_check(eval_step *step) {
  const check_hook *hook = step->machine->checks;
  host_tensor *operands = memory_allocate(step->operands.count, sizeof *operands);
  kiln_status status = KILN_OK;
  size_t count = 0;
  while (count < step->operands.count && status == KILN_OK) {
    status = eval_export(step, step->operands.at[count], "a checked value", &operands[count]);
    if (status == KILN_OK) count++;
  }
  if (status == KILN_OK && hook) hook->run(hook->user, step->op, operands, count);
  while (count > 0) tensor_destroy(&operands[--count]);
  free(operands);
  return status;
}

static kiln_status run_barrier(eval_step *step) {
  pass_operands(step, step->results);
  return KILN_OK;
}

// A prefetch is a hint, and may point anywhere. At a GPU's barrier, all earlier trips have ended.
static kiln_status run_nothing(eval_step *step) {
  (void)step;
  return KILN_OK;
}

const eval_rule eval_control_rules[IR_KIND_COUNT] = {
    [IR_SCF_IF] = {run_if},
    [IR_SCF_WHILE] = {run_while},
    [IR_SCF_FOR] = {run_for},
    [IR_SCF_FORALL] = {run_forall},
    [IR_GPU_BARRIER] = {run_nothing},
    [IR_MEMREF_PREFETCH] = {run_nothing},
    [IR_CF_ASSERT] = {run_assert},
    [IR_CHECK_EXPECT_TRUE] = {run_check},
    [IR_CHECK_EXPECT_FALSE] = {run_check},
    [IR_CHECK_EXPECT_ALL_TRUE] = {run_check},
    [IR_CHECK_EXPECT_EQ] = {run_check},
    [IR_CHECK_EXPECT_ALMOST_EQ] = {run_check},
    [IR_UTIL_OPTIMIZATION_BARRIER] = {run_barrier},
};
