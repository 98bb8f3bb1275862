// control.h: structured loops and branches in SSA form, for the scf ops and for the emitter's own.
#pragma once

#include "backends/llvm/rows.h"

typedef struct {
  LLVMValueRef lower, upper, step; // The step is positive.
} control_range;

typedef struct {
  LLVMValueRef iv;
  llvm_values carried;
  control_range range;
  llvm_values inits;
  LLVMBasicBlockRef before, body, after;
} control_loop;

// From 0 up to `count`.
control_range control_count(emitter *e, LLVMValueRef count);
// What is built between these two is the body. The second returns the last carried values.
control_loop control_begin_loop(emitter *e, control_range range, llvm_values inits);
llvm_values control_end_loop(emitter *e, const control_loop *loop, llvm_values next);

typedef struct {
  LLVMBasicBlockRef then_end, otherwise, after;
  llvm_values then_values;
} control_branch;

// Call all three, in order, building one arm between each two.
control_branch control_begin_if(emitter *e, LLVMValueRef condition);
void control_begin_else(emitter *e, control_branch *branch, llvm_values then_values);
llvm_values control_end_if(emitter *e, const control_branch *branch, llvm_values else_values);

// One dimension of an `scf.forall`.
typedef struct {
  LLVMValueRef lower, step, trips;
} forall_dim;
typedef VEC(forall_dim) forall_dims;

forall_dims control_forall_dims(emitter *e, const ir_op *forall);
// Binds an induction variable to its value on a trip that counts from 0.
void control_bind_trip(emitter *e, const ir_value *iv, forall_dim dim, LLVMValueRef trip);
