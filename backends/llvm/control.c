// control.c: the scf and affine ops. Loops are emitted with the test at the bottom, the form that
// LLVM's code generator wants, and never overflow their counter.
#include "backends/llvm/control.h"

#include "core/ops/scf.h"

static LLVMBasicBlockRef new_block(emitter *e, const char *name) {
  return LLVMAppendBasicBlockInContext(e->llvm, e->frame->function, name);
}

// Keeps the blocks in program order.
static void continue_in(emitter *e, LLVMBasicBlockRef block) {
  LLVMMoveBasicBlockAfter(block, LLVMGetInsertBlock(e->builder));
  LLVMPositionBuilderAtEnd(e->builder, block);
}

static void add_incoming(llvm_values phis, llvm_values values, LLVMBasicBlockRef from) {
  for (size_t i = 0; i < phis.count; i++) LLVMAddIncoming(phis.at[i], &values.at[i], &from, 1);
}

static llvm_values begin_phis(emitter *e, llvm_values values, LLVMBasicBlockRef from) {
  llvm_values phis = VEC_NEW(e->memory, llvm_values, values.count);
  for (size_t i = 0; i < phis.count; i++)
    phis.at[i] = LLVMBuildPhi(e->builder, LLVMTypeOf(values.at[i]), "");
  add_incoming(phis, values, from);
  return phis;
}

// Enters `after` from the current block, which is terminated, and from `other`.
static llvm_values merge(emitter *e, LLVMBasicBlockRef after, llvm_values values,
                         LLVMBasicBlockRef other, llvm_values other_values) {
  LLVMBasicBlockRef current = LLVMGetInsertBlock(e->builder);
  continue_in(e, after);
  llvm_values phis = begin_phis(e, other_values, other);
  add_incoming(phis, values, current);
  return phis;
}

control_range control_count(emitter *e, LLVMValueRef count) {
  return (control_range){row_int(e, count, 0), count, row_int(e, count, 1)};
}

static LLVMValueRef is_below_upper(emitter *e, control_range range, LLVMValueRef value) {
  return row_compare(e, LLVMIntSLT, value, range.upper);
}

control_loop control_begin_loop(emitter *e, control_range range, llvm_values inits) {
  control_loop loop = {.range = range, .inits = VEC_COPY(e->memory, inits)};
  loop.before = LLVMGetInsertBlock(e->builder);
  loop.body = new_block(e, "loop");
  loop.after = new_block(e, "done");
  LLVMBuildCondBr(e->builder, is_below_upper(e, range, range.lower), loop.body, loop.after);
  continue_in(e, loop.body);
  loop.iv = begin_phis(e, LLVM_VALUES(range.lower), loop.before).at[0];
  loop.carried = begin_phis(e, inits, loop.before);
  return loop;
}

static bool cannot_overflow(const emitter *e, control_range range) {
  if (!LLVMIsAConstantInt(range.step)) return false;
  if (index_is(range.step, 1)) return true;
  int64_t end;
  return LLVMTypeOf(range.step) == e->i64 && LLVMIsAConstantInt(range.upper) &&
         !__builtin_add_overflow(LLVMConstIntGetSExtValue(range.upper),
                                 LLVMConstIntGetSExtValue(range.step), &end);
}

// Carries `x` where each trip ends with `-x`, as a maximum on x86 does. It also starts with a
// negation, and the two cancel.
static void carry_negated(emitter *e, const control_loop *loop, size_t i, LLVMValueRef next,
                          LLVMBasicBlockRef latch) {
  LLVMBasicBlockRef current = LLVMGetInsertBlock(e->builder), before = loop->before;
  LLVMValueRef carried = loop->carried.at[i], first = carried, x = LLVMGetOperand(next, 0);
  LLVMPositionBuilderBefore(e->builder, LLVMGetBasicBlockTerminator(before));
  LLVMValueRef init = LLVMBuildFNeg(e->builder, loop->inits.at[i], "");
  while (LLVMIsAPHINode(first)) first = LLVMGetNextInstruction(first);
  LLVMPositionBuilderBefore(e->builder, first);
  LLVMValueRef negated = begin_phis(e, LLVM_VALUES(init), before).at[0];
  LLVMAddIncoming(negated, &x, &latch, 1);
  LLVMReplaceAllUsesWith(carried, LLVMBuildFNeg(e->builder, negated, ""));
  LLVMPositionBuilderAtEnd(e->builder, current);
}

llvm_values control_end_loop(emitter *e, const control_loop *loop, llvm_values next) {
  control_range range = loop->range;
  LLVMValueRef iv, again;
  if (cannot_overflow(e, range)) {
    iv = LLVMBuildNSWAdd(e->builder, loop->iv, range.step, "");
    again = is_below_upper(e, range, iv);
  } else {
    iv = row_binary(e, LLVMAdd, loop->iv, range.step);
    again = row_compare(e, LLVMIntUGT, row_binary(e, LLVMSub, range.upper, loop->iv), range.step);
  }
  LLVMBasicBlockRef latch = LLVMGetInsertBlock(e->builder);
  LLVMAddIncoming(loop->iv, &iv, &latch, 1);
  add_incoming(loop->carried, next, latch);
  LLVMBuildCondBr(e->builder, again, loop->body, loop->after);
  llvm_values results = merge(e, loop->after, next, loop->before, loop->inits);
  for (size_t i = 0; i < next.count; i++)
    if (LLVMIsAUnaryOperator(next.at[i])) carry_negated(e, loop, i, next.at[i], latch);
  return results;
}

control_branch control_begin_if(emitter *e, LLVMValueRef condition) {
  LLVMBasicBlockRef then = new_block(e, "then"), otherwise = new_block(e, "else");
  LLVMBuildCondBr(e->builder, condition, then, otherwise);
  continue_in(e, then);
  return (control_branch){.otherwise = otherwise, .after = new_block(e, "endif")};
}

void control_begin_else(emitter *e, control_branch *branch, llvm_values then_values) {
  branch->then_end = LLVMGetInsertBlock(e->builder);
  branch->then_values = VEC_COPY(e->memory, then_values);
  LLVMBuildBr(e->builder, branch->after);
  continue_in(e, branch->otherwise);
}

llvm_values control_end_if(emitter *e, const control_branch *branch, llvm_values else_values) {
  LLVMBuildBr(e->builder, branch->after);
  return merge(e, branch->after, else_values, branch->then_end, branch->then_values);
}

// The scf ops

// Emits a region, and gives the operands of its terminator.
static kiln_status emit_region(emitter *e, const ir_block *block, llvm_values *out) {
  TRY(emit_block(e, block));
  *out = block->last ? emit_flatten(e, block->last->operands) : (llvm_values){0};
  return KILN_OK;
}

static void check_step(emitter *e, const ir_op *op, control_range range) {
  LLVMValueRef bad = row_test_int(e, LLVMIntSLE, range.step, 0);
  if (LLVMIsNull(bad)) return;
  const char *message =
      arena_format(e->memory, "the step of '%s' is {0}, but must be positive", op->def->name);
  LLVMValueRef step = row_resize(e, range.step, e->i64, true);
  emit_return_if(e, bad, emit_add_site(e, (emit_site){op, message, true}), LLVM_VALUES(step));
}

static kiln_status emit_for(emitter *e, const ir_op *op) {
  llvm_values bounds = emit_flatten(e, SPAN_PART(op->operands, 0, 3)), next;
  control_range range = {bounds.at[0], bounds.at[1], bounds.at[2]};
  check_step(e, op, range);
  control_loop loop = control_begin_loop(e, range, emit_flatten(e, loop_inits(op)));
  emit_bind_scalar(e, loop_ivs(op).at[0], loop.iv);
  emit_bind_flat(e, loop_carried(op), loop.carried);
  TRY(emit_region(e, ir_body(op), &next));
  emit_bind_flat(e, op->results, control_end_loop(e, &loop, next));
  return KILN_OK;
}

forall_dims control_forall_dims(emitter *e, const ir_op *forall) {
  static const char *const names[] = {"staticLowerBound", "staticUpperBound", "staticStep"};
  llvm_values bounds[COUNT_OF(names)];
  for (size_t i = 0; i < COUNT_OF(names); i++)
    bounds[i] = emit_mixed(e, ir_op_ints(forall, names[i]), ir_op_segment(forall, i));
  forall_dims dims = VEC_NEW(e->memory, forall_dims, bounds[0].count);
  for (size_t i = 0; i < dims.count; i++) {
    control_range range = {bounds[0].at[i], bounds[1].at[i], bounds[2].at[i]};
    check_step(e, forall, range);
    LLVMValueRef last =
        row_binary_int(e, LLVMSub, row_binary(e, LLVMSub, range.upper, range.lower), 1);
    LLVMValueRef trips = row_binary_int(e, LLVMAdd, row_binary(e, LLVMUDiv, last, range.step), 1);
    trips = row_select(e, is_below_upper(e, range, range.lower), trips, index_constant(e, 0));
    dims.at[i] = (forall_dim){range.lower, range.step, trips};
  }
  return dims;
}

void control_bind_trip(emitter *e, const ir_value *iv, forall_dim dim, LLVMValueRef trip) {
  LLVMValueRef offset = row_binary(e, LLVMMul, trip, dim.step);
  emit_bind_scalar(e, iv, row_binary(e, LLVMAdd, offset, dim.lower));
}

static kiln_status emit_forall_in_order(emitter *e, const ir_op *op) {
  forall_dims dims = control_forall_dims(e, op);
  control_loop *loops = ARENA_ARRAY(e->memory, control_loop, dims.count);
  for (size_t i = 0; i < dims.count; i++) {
    loops[i] = control_begin_loop(e, control_count(e, dims.at[i].trips), (llvm_values){0});
    control_bind_trip(e, loop_ivs(op).at[i], dims.at[i], loops[i].iv);
  }
  TRY(emit_block(e, ir_body(op)));
  for (size_t i = dims.count; i-- > 0;) control_end_loop(e, &loops[i], (llvm_values){0});
  return KILN_OK;
}

static kiln_status emit_if(emitter *e, const ir_op *op) {
  control_branch branch = control_begin_if(e, emit_scalar(e, ir_operand(op, 0)));
  llvm_values values;
  TRY(emit_region(e, op->regions.at[0], &values));
  control_begin_else(e, &branch, values);
  TRY(emit_region(e, op->regions.at[1], &values));
  emit_bind_flat(e, op->results, control_end_if(e, &branch, values));
  return KILN_OK;
}

static kiln_status emit_while(emitter *e, const ir_op *op) {
  LLVMBasicBlockRef before = LLVMGetInsertBlock(e->builder), test = new_block(e, "while");
  LLVMBasicBlockRef body = new_block(e, "do"), after = new_block(e, "done");
  LLVMBuildBr(e->builder, test);
  continue_in(e, test);
  llvm_values carried = begin_phis(e, emit_flatten(e, op->operands), before), tested, next;
  emit_bind_flat(e, op->regions.at[0]->args, carried);
  TRY(emit_region(e, op->regions.at[0], &tested));
  llvm_values passed = SPAN_PART(tested, 1, tested.count - 1);
  emit_bind_flat(e, op->regions.at[1]->args, passed);
  emit_bind_flat(e, op->results, passed);
  LLVMBuildCondBr(e->builder, tested.at[0], body, after);

  continue_in(e, body);
  TRY(emit_region(e, op->regions.at[1], &next));
  add_incoming(carried, next, LLVMGetInsertBlock(e->builder));
  LLVMBuildBr(e->builder, test);
  continue_in(e, after);
  return KILN_OK;
}

kiln_status emit_control_flow(emitter *e, const ir_op *op) {
  switch (ir_kind(op)) {
  case IR_SCF_FOR: return emit_for(e, op);
  case IR_SCF_FORALL: return emit_forall_in_order(e, op);
  case IR_SCF_IF: return emit_if(e, op);
  default: return emit_while(e, op);
  }
}

// The affine ops. Their arithmetic wraps, since a range check may compute with any input.

static LLVMValueRef emit_affine_division(emitter *e, const ir_op *op, affine_kind kind,
                                         LLVMValueRef a, LLVMValueRef b) {
  emit_fail_if(e, row_test_int(e, LLVMIntSLE, b, 0), op,
               "division by zero or a negative number in an affine map");
  // Complementing a negative dividend, and then the quotient, rounds down.
  LLVMValueRef sign = row_binary_int(e, LLVMAShr, a, 63);
  LLVMValueRef quotient = row_binary(e, LLVMUDiv, row_binary(e, LLVMXor, a, sign), b);
  quotient = row_binary(e, LLVMXor, quotient, sign);
  int64_t divisor = LLVMIsAConstantInt(b) ? LLVMConstIntGetSExtValue(b) : 0;
  if (divisor > 0 && !(divisor & (divisor - 1)))
    quotient = row_binary_int(e, LLVMAShr, a, __builtin_ctzll((uint64_t)divisor));
  if (kind == AFFINE_FLOORDIV) return quotient;
  LLVMValueRef rest = row_binary(e, LLVMSub, a, row_binary(e, LLVMMul, quotient, b));
  if (kind == AFFINE_MOD) return rest;
  return row_binary(e, LLVMAdd, quotient,
                    row_resize(e, row_test_int(e, LLVMIntNE, rest, 0), e->i64, false));
}

static LLVMValueRef emit_expr(emitter *e, const ir_op *op, size_t dims, const affine_expr *expr) {
  switch (expr->kind) {
  case AFFINE_CONSTANT: return index_constant(e, expr->value);
  case AFFINE_DIM: return emit_scalar(e, ir_operand(op, (size_t)expr->value));
  case AFFINE_SYMBOL: return emit_scalar(e, ir_operand(op, dims + (size_t)expr->value));
  default: break;
  }
  LLVMValueRef a = emit_expr(e, op, dims, expr->left), b = emit_expr(e, op, dims, expr->right);
  if (expr->kind == AFFINE_ADD) return row_binary(e, LLVMAdd, a, b);
  if (expr->kind == AFFINE_MUL) return row_binary(e, LLVMMul, a, b);
  return emit_affine_division(e, op, expr->kind, a, b);
}

void emit_affine(emitter *e, const ir_op *op) {
  const ir_map *map = ir_op_attr(op, "map")->map;
  LLVMIntPredicate better = ir_is(op, IR_AFFINE_MIN) ? LLVMIntSLT : LLVMIntSGT;
  LLVMValueRef result = emit_expr(e, op, map->dims, map->results.at[0]);
  for (size_t i = 1; i < map->results.count; i++)
    result = row_pick(e, better, result, emit_expr(e, op, map->dims, map->results.at[i]));
  emit_bind_scalar(e, ir_result(op), result);
}
