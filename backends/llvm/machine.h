// machine.h: one LLVM module for one target, from empty to machine code.
// Each has a context of its own, so separate ones can be compiled on separate threads.
#pragma once

#include "backends/llvm/times.h"
#include "core/interp/target.h"
#include "core/support/diag.h"

#include <llvm-c/Core.h>
#include <llvm-c/Error.h>
#include <llvm-c/TargetMachine.h>

typedef struct {
  diag_engine *diag;
  const target_info *target;
  LLVMContextRef context;
  LLVMModuleRef module;
  LLVMTargetMachineRef code_generator;
  bool failed; // LLVM has reported an error.
  llvm_times took;
} llvm_machine;

// Makes the architecture known to LLVM. `machine_init` does so itself.
void machine_register_target(const target_info *target);

// `machine` must stay where it is, and be destroyed even if this fails.
kiln_status machine_init(llvm_machine *machine, diag_engine *diag, const target_info *target);
void machine_destroy(llvm_machine *machine);

kiln_status machine_verify(const llvm_machine *machine);
// Verifies the module, marks its functions as the target's and tidies them up.
kiln_status machine_optimize(llvm_machine *machine);
void machine_print(const llvm_machine *machine, strbuf *out);
kiln_status machine_generate(llvm_machine *machine, LLVMCodeGenFileType type, strbuf *out);

// Consumes an LLVM error, which may be NULL, and reports it as a bug.
kiln_status machine_check(diag_engine *diag, LLVMErrorRef error, const char *doing);
