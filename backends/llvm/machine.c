// machine.c: LLVM's passes and code generator.
// The emitter's output is SSA with the script's loops and vectors in it, so the passes only remove
// what it repeats or leaves unused. Nearly all the time goes to code generation.
#include "backends/llvm/machine.h"

#include "core/support/clock.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <pthread.h>

// A GPU's code is worth more work: it needs its small loops unrolled, its buffers in registers and
// its accesses shown to be aligned, which for shared memory takes the address spaces. Neighbouring
// accesses merge here, and not first in code generation, so that the simulator counts them as one.
static const char gpu_passes[] =
    "default<O2>,function(infer-address-spaces,infer-alignment,load-store-vectorizer)";
static const char cpu_passes[] =
    "function(dce,instsimplify,simplifycfg,early-cse,loop-mssa(licm),early-cse,adce)";

static void register_x86(void) {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmPrinter();
}

static void register_aarch64(void) {
  LLVMInitializeAArch64TargetInfo();
  LLVMInitializeAArch64Target();
  LLVMInitializeAArch64TargetMC();
  LLVMInitializeAArch64AsmPrinter();
}

static void register_nvptx(void) {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
}

static bool is_gpu(const target_info *target) { return target->kind == TARGET_CUDA; }
static bool is_x86(const target_info *target) { return str_equal(target->arch, "x86_64"); }

// LLVM's list of targets belongs to the process, and adding to it is not thread-safe.
void machine_register_target(const target_info *target) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&mutex);
  (is_gpu(target) ? register_nvptx : is_x86(target) ? register_x86 : register_aarch64)();
  pthread_mutex_unlock(&mutex);
}

// The processor that implies no feature, so that the target's list is all there is.
static const char *baseline_cpu(const target_info *target) {
  return is_gpu(target) ? target->cpu : is_x86(target) ? "x86-64" : "generic";
}

// Without a handler LLVM prints an error and exits.
static void on_diagnostic(LLVMDiagnosticInfoRef info, void *user) {
  if (LLVMGetDiagInfoSeverity(info) != LLVMDSError) return;
  llvm_machine *machine = user;
  char *text = LLVMGetDiagInfoDescription(info);
  diag_report(machine->diag, DIAG_ERROR, NULL, "LLVM: %s", text);
  LLVMDisposeMessage(text);
  machine->failed = true;
}

// Consumes `message`, which may be NULL.
static kiln_status check_message(diag_engine *diag, bool failed, char *message, const char *doing) {
  kiln_status status = KILN_OK;
  if (failed) status = diag_bug(diag, NULL, "LLVM failed to %s: %s", doing, message ? message : "");
  LLVMDisposeMessage(message);
  return status;
}

kiln_status machine_check(diag_engine *diag, LLVMErrorRef error, const char *doing) {
  if (!error) return KILN_OK;
  char *text = LLVMGetErrorMessage(error);
  kiln_status status = check_message(diag, true, LLVMCreateMessage(text), doing);
  LLVMDisposeErrorMessage(text);
  return status;
}

kiln_status machine_init(llvm_machine *machine, diag_engine *diag, const target_info *target) {
  *machine = (llvm_machine){diag, target, LLVMContextCreate()};
  LLVMContextSetDiagnosticHandler(machine->context, on_diagnostic, machine);
  machine->module = LLVMModuleCreateWithNameInContext("kiln", machine->context);
  machine_register_target(target);
  LLVMTargetRef kind;
  char *message = NULL;
  bool failed = LLVMGetTargetFromTriple(target->triple, &kind, &message);
  TRY(check_message(diag, failed, message, "find the target"));
  machine->code_generator =
      LLVMCreateTargetMachine(kind, target->triple, baseline_cpu(target), target->features,
                              LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelSmall);
  LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(machine->code_generator);
  LLVMSetModuleDataLayout(machine->module, layout);
  LLVMDisposeTargetData(layout);
  LLVMSetTarget(machine->module, target->triple);
  return KILN_OK;
}

void machine_destroy(llvm_machine *machine) {
  if (machine->code_generator) LLVMDisposeTargetMachine(machine->code_generator);
  LLVMDisposeModule(machine->module);
  LLVMContextDispose(machine->context);
}

static void set_option(const llvm_machine *machine, LLVMValueRef function, const char *name,
                       const char *value) {
  LLVMAttributeRef attribute = LLVMCreateStringAttribute(
      machine->context, name, (unsigned)strlen(name), value, (unsigned)strlen(value));
  LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute);
}

// LLVM 22 moves a prologue behind an early exit even if its loop of stack probes then overwrites a
// value in r11. A use of the frame in the first block keeps the prologue where no value is there.
static void pin_prologue(const llvm_machine *machine, LLVMValueRef function) {
  LLVMTypeRef byte = LLVMInt8TypeInContext(machine->context);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(machine->context);
  LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
  LLVMValueRef slot = LLVMBuildAlloca(builder, byte, "frame");
  LLVMSetVolatile(LLVMBuildStore(builder, LLVMConstNull(byte), slot), true);
  LLVMDisposeBuilder(builder);
}

static void mark_function(const llvm_machine *machine, LLVMValueRef function) {
  const target_info *target = machine->target;
  bool generic = str_equal(target->cpu, "aarch64");
  set_option(machine, function, "target-cpu", baseline_cpu(target));
  set_option(machine, function, "target-features", target->features);
  if (is_gpu(target)) return;
  set_option(machine, function, "tune-cpu", generic ? "generic" : target->cpu);
  set_option(machine, function, "probe-stack", "inline-asm");
  if (is_x86(target)) pin_prologue(machine, function);
  if (target->vector_bytes < 64) return;
  // Tuning for an Intel CPU would split each 512-bit vector in two.
  set_option(machine, function, "prefer-vector-width", "512");
  set_option(machine, function, "min-legal-vector-width", "512");
}

kiln_status machine_verify(const llvm_machine *machine) {
  char *message = NULL;
  bool failed = LLVMVerifyModule(machine->module, LLVMReturnStatusAction, &message);
  return check_message(machine->diag, failed, message, "verify the emitted code");
}

kiln_status machine_optimize(llvm_machine *machine) {
  for (LLVMValueRef f = LLVMGetFirstFunction(machine->module); f; f = LLVMGetNextFunction(f))
    if (!LLVMIsDeclaration(f)) mark_function(machine, f);
  double start = clock_seconds();
  TRY(machine_verify(machine));
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  const char *passes = is_gpu(machine->target) ? gpu_passes : cpu_passes;
  LLVMErrorRef error = LLVMRunPasses(machine->module, passes, machine->code_generator, options);
  LLVMDisposePassBuilderOptions(options);
  machine->took.passes += clock_seconds() - start;
  return machine_check(machine->diag, error, "run its passes");
}

void machine_print(const llvm_machine *machine, strbuf *out) {
  char *text = LLVMPrintModuleToString(machine->module);
  strbuf_puts(out, text);
  LLVMDisposeMessage(text);
}

kiln_status machine_generate(llvm_machine *machine, LLVMCodeGenFileType type, strbuf *out) {
  LLVMSetTargetMachineAsmVerbosity(machine->code_generator, true); // Marks loops and spills.
  double start = clock_seconds();
  LLVMMemoryBufferRef code;
  char *message = NULL;
  bool failed = LLVMTargetMachineEmitToMemoryBuffer(machine->code_generator, machine->module, type,
                                                    &message, &code);
  TRY(check_message(machine->diag, failed, message, "generate code"));
  strbuf_append(out, LLVMGetBufferStart(code), LLVMGetBufferSize(code));
  LLVMDisposeMemoryBuffer(code);
  machine->took.generation += clock_seconds() - start;
  return machine->failed ? KILN_BUG : KILN_OK;
}
