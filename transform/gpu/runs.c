// runs.c: collects neighbouring ops that are to go into one mapped loop.
#include "transform/gpu/distribute.h"

// A kernel can have 512. The rest is a margin for what sink.c brings in.
enum { MOST_PARAMETERS = 400 };

bool gpu_can_stay_before(ir_context *ctx, const ir_op *op, const gpu_run *run) {
  bool is_fixed_buffer = ir_is(op, IR_MEMREF_ALLOC) && !op->operands.count;
  if (ir_op_has_effects(op) && !is_fixed_buffer) return false;
  ir_values inputs = ir_op_inputs(ctx, op);
  for (size_t i = 0; i < inputs.count; i++)
    if (inputs.at[i]->op && ptr_map_get(&run->taken, inputs.at[i]->op)) return false;
  return true;
}

// A buffer passes its address and its dynamic sizes, and a vector each lane.
static int64_t parameter_count(const ir_type *type) {
  if (!ir_is_memref(type)) return ir_shape_count(type->shape);
  int64_t count = 1;
  for (size_t dim = 0; dim < type->shape.count; dim++) count += type->shape.at[dim] == IR_DYNAMIC;
  return count;
}

// A launch makes its own constants and views, so those count as what they are made from.
static void count_parameters(ir_context *ctx, gpu_run *run, const ir_op *op) {
  ir_values inputs = ir_op_inputs(ctx, op);
  while (inputs.count) {
    const ir_value *value = inputs.at[--inputs.count];
    if (ptr_map_get(&run->passed, value) || (value->op && ptr_map_get(&run->taken, value->op)))
      continue;
    ptr_map_put(ctx->scratch, &run->passed, value, value);
    if (ir_has_trait(value->op, IR_TRAIT_VIEW | IR_TRAIT_CONSTANT))
      VEC_APPEND(ctx->scratch, inputs, value->op->operands);
    else
      run->parameters += parameter_count(value->type);
  }
}

bool gpu_extend_run(ir_context *ctx, gpu_run *run, ir_op *op) {
  count_parameters(ctx, run, op);
  VEC_PUSH(ctx->scratch, run->ops, op);
  ptr_map_put(ctx->scratch, &run->taken, op, op);
  return run->parameters <= MOST_PARAMETERS;
}
