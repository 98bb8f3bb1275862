// calls.c: see calls.h.
#include "backends/host/calls.h"

#include "core/ops/func.h"

struct call_table {
  assembler *a;
  const host_plan *plan;
  byte_map dispatches;   // By name.
  ptr_map needed_always; // The roots that later calls of the program read too.
  reg *kernel_constants; // For each kernel, the first of its registers, once it has them.
  reg has_returned;      // Whether some call of the program has succeeded.
};

static reg constants_of(call_table *t, size_t position) {
  const kernel *k = &t->plan->kernels.at[position];
  if (!t->kernel_constants[position] && k->constants.count) {
    t->kernel_constants[position] = assemble_constant(t->a, k->constants.at[0]);
    for (size_t i = 1; i < k->constants.count; i++) assemble_constant(t->a, k->constants.at[i]);
  }
  return t->kernel_constants[position];
}

// `site` stands in for an op that the dispatch does not know.
static places launch(call_table *t, const host_dispatch *d, const ir_op *site, places arguments) {
  const kernel *k = &t->plan->kernels.at[d->kernel];
  ir_types types = func_type(d->func)->results;
  image_call call = {(uint32_t)d->kernel, (uint32_t)(d - t->plan->dispatches.at),
                     (uint32_t)t->a->sites.count, constants_of(t, d->kernel)};
  for (size_t i = 0; i < k->sites.count; i++) {
    kernel_site s = k->sites.at[i];
    bool is_known = s.op > 0 && s.op <= d->ops.count;
    assemble_site(t->a, is_known ? d->ops.at[s.op - 1] : site, s.message, s.has_values);
  }
  places results = places_create(t->a, types);
  call.results = results.count ? results.at[0].data : 0;
  call.result_slots = (uint32_t)places_count_slots(types);
  assemble(t->a, IMAGE_CALL, (words){(uint32_t *)&call, sizeof call / sizeof(uint32_t)});
  places_pass(t->a, arguments, call.result_slots);
  for (size_t i = 0; i < results.count; i++)
    if (!ir_is_scalar(types.at[i])) results.at[i].buffer = results.at[i].data;
  return results;
}

const host_dispatch *calls_callee(const call_table *t, const ir_op *op) {
  if (!ir_is(op, IR_FUNC_CALL)) return NULL;
  const char *name = ir_op_text(op, "callee");
  return byte_map_get(&t->dispatches, name, strlen(name));
}

static bool is_constant_call(const call_table *t, const ir_op *op) {
  const host_dispatch *d = calls_callee(t, op);
  return d && ir_op_attr(d->func, FUNC_CONSTANT);
}

// Constant calls outside all regions run until one call of the program succeeds, so they need not
// keep what they only pass to each other. Any other runs the first time that it is reached.
static bool runs_until_success(const call_table *t, const ir_op *op) {
  return ir_parent(op) == t->plan->host && is_constant_call(t, op);
}

static void find_needed_always(call_table *t, const lifetimes *views) {
  IR_WALK (op, t->plan->host) {
    if (!lifetimes_reads_buffers(op) || runs_until_success(t, op)) continue;
    for (size_t i = 0; i < op->operands.count; i++)
      ptr_map_put(t->a->memory, &t->needed_always, lifetimes_root(views, ir_operand(op, i)), op);
  }
}

static void keep(call_table *t, const ir_op *call, place *result) {
  reg kept = assemble_registers(t->a, 1);
  uint32_t site = assemble_site(t->a, call, "there is not enough memory to keep this value", false);
  assemble(t->a, IMAGE_KEEP, WORDS(kept, result->data, site));
  assemble(t->a, IMAGE_RELEASE, WORDS(result->buffer));
  result->data = kept;
  result->buffer = 0;
}

static places launch_once(call_table *t, const host_dispatch *d, const ir_op *call,
                          places arguments) {
  reg done = runs_until_success(t, call) ? t->has_returned : assemble_registers(t->a, 1);
  size_t skip = assemble_jump(t->a, IMAGE_JUMP_IF, done);
  places results = launch(t, d, call, arguments);
  for (size_t i = 0; i < results.count; i++)
    if (results.at[i].buffer && ptr_map_get(&t->needed_always, call->results.at[i]))
      keep(t, call, &results.at[i]);
  if (done != t->has_returned) assemble_move(t->a, done, assemble_literal(t->a, 1));
  assemble_land(t->a, skip);
  return results;
}

places calls_launch(call_table *t, const host_dispatch *d, const ir_op *site, places arguments) {
  return (is_constant_call(t, site) ? launch_once : launch)(t, d, site, arguments);
}

call_table *calls_create(assembler *a, const host_plan *plan, const lifetimes *views) {
  call_table *t = ARENA_NEW(a->memory, call_table);
  *t = (call_table){a, plan, .kernel_constants = ARENA_ARRAY(a->memory, reg, plan->kernels.count)};
  if (!plan->host) return t;
  for (size_t i = 0; i < plan->dispatches.count; i++) {
    const char *name = func_name(plan->dispatches.at[i].func);
    *byte_map_slot(a->memory, &t->dispatches, name, strlen(name)) = &plan->dispatches.at[i];
  }
  find_needed_always(t, views);
  t->has_returned = assemble_registers(a, 1);
  return t;
}

void calls_finish(call_table *t) {
  assemble_move(t->a, t->has_returned, assemble_literal(t->a, 1));
}
