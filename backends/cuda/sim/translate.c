// translate.c: makes host code of a module for NVPTX.
// It first runs those passes of NVPTX's code generator that decide which accesses there are, so
// that the widths that are checked and counted are those of the PTX.
#include "backends/cpu/cpu.h"
#include "backends/cuda/cuda.h"
#include "backends/cuda/sim/instrument.h"
#include "core/support/dtype.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdlib.h>

static const char access_passes[] =
    "always-inline,globaldce,generic-to-nvvm,function(sroa,infer-address-spaces,separate-const-"
    "offset-from-gep,"
    "early-cse,scalarize-masked-mem-intrin,early-cse,load-store-vectorizer)";
// The vectorizer may make masked accesses again. Without a target, none of them is left.
static const char plain_passes[] = "function(scalarize-masked-mem-intrin,unreachableblockelim)";

#define TABLE_SYMBOL "kiln.table" // The kernels' entries, and then the globals' first values.

typedef struct {
  sim_gpu *g;
  sim_module *out;
  target_info host_target, gpu_target;
  llvm_machine host, gpu; // The module is the host's. The other only lends its code generator.
  VEC(LLVMValueRef) table;
} translation;

static kiln_status run_passes(translation *t, const char *passes, LLVMTargetMachineRef target) {
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMErrorRef error = LLVMRunPasses(t->host.module, passes, target, options);
  LLVMDisposePassBuilderOptions(options);
  return machine_check(t->host.diag, error, "prepare a kernel for the simulator");
}

// Attributes

static LLVMAttributeRef attribute_of(LLVMValueRef f, LLVMAttributeIndex where, const char *name) {
  return LLVMGetEnumAttributeAtIndex(f, where, LLVMGetEnumAttributeKindForName(name, strlen(name)));
}

static const char *option_of(arena *memory, LLVMValueRef f, const char *name) {
  LLVMAttributeRef option =
      LLVMGetStringAttributeAtIndex(f, LLVMAttributeFunctionIndex, name, (unsigned)strlen(name));
  unsigned length = 0;
  const char *value = option ? LLVMGetStringAttributeValue(option, &length) : "";
  return arena_string(memory, value, length);
}

// What they said of the function's target and effects no longer holds.
static void drop_attributes(arena *memory, LLVMValueRef f) {
  unsigned count = LLVMGetAttributeCountAtIndex(f, LLVMAttributeFunctionIndex), length;
  LLVMAttributeRef *all = ARENA_ARRAY(memory, LLVMAttributeRef, count);
  LLVMGetAttributesAtIndex(f, LLVMAttributeFunctionIndex, all);
  for (unsigned i = 0; i < count; i++) {
    if (!LLVMIsStringAttribute(all[i])) {
      LLVMRemoveEnumAttributeAtIndex(f, LLVMAttributeFunctionIndex,
                                     LLVMGetEnumAttributeKind(all[i]));
      continue;
    }
    const char *name = LLVMGetStringAttributeKind(all[i], &length);
    LLVMRemoveStringAttributeAtIndex(f, LLVMAttributeFunctionIndex, name, length);
  }
}

static void add_attribute(translation *t, LLVMValueRef f, const char *name) {
  unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
  LLVMAddAttributeAtIndex(f, LLVMAttributeFunctionIndex,
                          LLVMCreateEnumAttribute(t->host.context, kind, 0));
}

// Kernels

static bool is_kernel(LLVMValueRef f) {
  return !LLVMIsDeclaration(f) && LLVMGetFunctionCallConv(f) == LLVMPTXKernelCallConv;
}

// Whether it computes on its arguments alone, and so needs nothing of the simulator.
static bool is_arithmetic(LLVMValueRef f, int depth) {
  enum { DEEPEST_CALL = 4 };
  if (!LLVMIsAFunction(f) || depth > DEEPEST_CALL) return false;
  size_t length;
  if (LLVMIsDeclaration(f))
    return LLVMGetIntrinsicID(f) && !strstr(LLVMGetValueName2(f, &length), ".nvvm.") &&
           attribute_of(f, LLVMAttributeFunctionIndex, "speculatable");
  for (LLVMBasicBlockRef b = LLVMGetFirstBasicBlock(f); b; b = LLVMGetNextBasicBlock(b))
    for (LLVMValueRef i = LLVMGetFirstInstruction(b); i; i = LLVMGetNextInstruction(i))
      if (LLVMIsACallInst(i) ? !is_arithmetic(LLVMGetCalledValue(i), depth + 1)
                             : sim_needs_instrumenting(i))
        return false;
  return true;
}

// Arithmetic stays out of line, since a kernel may call one routine for each of many lanes.
static void inline_helpers(translation *t) {
  for (LLVMValueRef f = LLVMGetFirstFunction(t->host.module); f; f = LLVMGetNextFunction(f)) {
    if (LLVMIsDeclaration(f) || is_kernel(f)) continue;
    drop_attributes(&t->out->memory, f);
    if (is_arithmetic(f, 0))
      LLVMAddTargetDependentFunctionAttr(f, SIM_ARITHMETIC, "");
    else
      add_attribute(t, f, "alwaysinline");
    LLVMSetLinkage(f, LLVMInternalLinkage);
  }
}

static sim_kernel describe_kernel(translation *t, LLVMValueRef f) {
  arena *memory = &t->out->memory;
  size_t length;
  const char *name = LLVMGetValueName2(f, &length);
  bool is_hopper = str_equal(option_of(memory, f, "target-cpu"), "sm_90");
  sim_kernel k = {arena_string(memory, name, length), LLVMGetDebugLocLine(f),
                  .required_threads = strtoul(option_of(memory, f, "nvvm.reqntid"), NULL, 10),
                  .shared_allowed = 48 << 10, .shared_possible = (is_hopper ? 227 : 163) << 10};
  for (unsigned i = 0; i < LLVMCountParams(f); i++) {
    LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(f, i));
    LLVMAttributeRef alignment = attribute_of(f, i + 1, "align");
    sim_parameter p = {LLVMGetTypeKind(type) == LLVMPointerTypeKind,
                       !attribute_of(f, i + 1, "readonly") && !attribute_of(f, i + 1, "readnone"),
                       alignment ? LLVMGetEnumAttributeValue(alignment) : 1};
    VEC_PUSH(memory, k.parameters, p);
  }
  return k;
}

// A function that takes the parameters as `cuLaunchKernel` does.
static LLVMValueRef add_entry(translation *t, LLVMValueRef f) {
  LLVMContextRef context = t->host.context;
  LLVMTypeRef pointer = LLVMPointerTypeInContext(context, 0);
  LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(context), &pointer, 1, false);
  LLVMValueRef entry = LLVMAddFunction(t->host.module, "", type);
  LLVMSetLinkage(entry, LLVMInternalLinkage);
  LLVMBuilderRef b = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderAtEnd(b, LLVMAppendBasicBlockInContext(context, entry, ""));
  unsigned count = LLVMCountParams(f);
  LLVMValueRef *arguments = ARENA_ARRAY(&t->out->memory, LLVMValueRef, count);
  for (unsigned i = 0; i < count; i++) {
    LLVMValueRef index = LLVMConstInt(LLVMInt64TypeInContext(context), i, false);
    LLVMValueRef slot = LLVMBuildGEP2(b, pointer, LLVMGetParam(entry, 0), &index, 1, "");
    arguments[i] =
        LLVMBuildLoad2(b, LLVMTypeOf(LLVMGetParam(f, i)), LLVMBuildLoad2(b, pointer, slot, ""), "");
  }
  LLVMBuildCall2(b, LLVMGlobalGetValueType(f), f, arguments, count, "");
  LLVMBuildRetVoid(b);
  LLVMDisposeBuilder(b);
  return entry;
}

static kiln_status translate_kernels(translation *t) {
  arena *memory = &t->out->memory;
  for (LLVMValueRef f = LLVMGetFirstFunction(t->host.module); f; f = LLVMGetNextFunction(f)) {
    if (!is_kernel(f)) continue;
    sim_kernel k = describe_kernel(t, f);
    TRY(sim_instrument(t->g, &t->host, f, memory, &k));
    VEC_PUSH(memory, t->out->kernels, k);
    drop_attributes(memory, f);
    add_attribute(t, f, "nounwind");
    LLVMSetFunctionCallConv(f, LLVMCCallConv);
    LLVMSetLinkage(f, LLVMInternalLinkage);
    VEC_PUSH(memory, t->table, add_entry(t, f));
  }
  return KILN_OK;
}

// Globals

// Each becomes a buffer of the device, but for the name of dynamic shared memory.
static kiln_status place_global(translation *t, LLVMValueRef global) {
  bool is_shared = LLVMGetPointerAddressSpace(LLVMTypeOf(global)) == SPACE_SHARED;
  size_t length;
  if (is_shared != LLVMIsDeclaration(global))
    return diag_error(t->host.diag, NULL, "the simulator does not model '%s', which is %s",
                      LLVMGetValueName2(global, &length),
                      is_shared ? "static shared memory" : "defined elsewhere");
  cuda_address address = sim_address(SPACE_SHARED, 0);
  if (!is_shared) {
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(t->host.module);
    size_t bytes = LLVMABISizeOfType(layout, LLVMGlobalGetValueType(global));
    if (!(address = sim_allocate(&t->g->memory, bytes, BUFFER_OF_MODULE))) memory_exhausted();
    VEC_PUSH(&t->out->memory, t->out->globals, address);
    sim_buffer *buffer = sim_buffer_of(&t->g->memory, address);
    buffer->is_constant = buffer->is_read_only = LLVMIsGlobalConstant(global);
  }
  LLVMValueRef bits = LLVMConstInt(LLVMInt64TypeInContext(t->host.context), address, false);
  LLVMReplaceAllUsesWith(global, LLVMConstIntToPtr(bits, LLVMTypeOf(global)));
  if (!is_shared)
    VEC_PUSH(&t->out->memory, t->table,
             LLVMConstPointerCast(global, LLVMPointerTypeInContext(t->host.context, 0)));
  return KILN_OK;
}

static kiln_status place_globals(translation *t) {
  for (LLVMValueRef v = LLVMGetFirstGlobal(t->host.module); v; v = LLVMGetNextGlobal(v))
    TRY(place_global(t, v));
  LLVMValueRef table =
      LLVMConstArray2(LLVMPointerTypeInContext(t->host.context, 0), t->table.at, t->table.count);
  LLVMSetInitializer(LLVMAddGlobal(t->host.module, LLVMTypeOf(table), TABLE_SYMBOL), table);
  return KILN_OK;
}

// Linking

// A GPU converts to and from 16-bit floats itself, but a host may call these, which not every C
// library has. Such a float travels in the low bits of a float's register.
typedef union {
  float value;
  uint32_t bits;
} float_register;

static float narrow(dtype_kind kind, double x) {
  return (float_register){.bits = (uint32_t)scalar_from_float((dtype){kind, 16}, x)}.value;
}
static float f16_of_f32(float x) { return narrow(DTYPE_F16, x); }
static float f16_of_f64(double x) { return narrow(DTYPE_F16, x); }
static float bf16_of_f32(float x) { return narrow(DTYPE_BF16, x); }
static float bf16_of_f64(double x) { return narrow(DTYPE_BF16, x); }
static float f32_of_f16(float x) {
  return (float)scalar_to_float((dtype){DTYPE_F16, 16}, (float_register){x}.bits & 0xffff);
}

static kiln_status link_object(translation *t, const strbuf *object) {
  jit_symbols conversions =
      SPAN_OF(jit_symbols, jit_symbol, {"__truncsfhf2", (uintptr_t)f16_of_f32},
              {"__truncdfhf2", (uintptr_t)f16_of_f64}, {"__truncsfbf2", (uintptr_t)bf16_of_f32},
              {"__truncdfbf2", (uintptr_t)bf16_of_f64}, {"__extendhfsf2", (uintptr_t)f32_of_f16});
  sim_module *m = t->out;
  TRY(jit_create(t->host.diag, &t->host_target, conversions, &m->jit));
  jit_symbol symbol = {TABLE_SYMBOL};
  TRY(jit_load(t->host.diag, m->jit, object->data, object->length, &symbol));
  void *const *table;
  memcpy((void *)&table, &symbol.address, sizeof table);
  for (size_t i = 0; i < m->kernels.count; i++)
    memcpy((void *)&m->kernels.at[i].entry, (const void *)table++, sizeof *table);
  for (size_t i = 0; i < m->globals.count; i++) {
    sim_buffer *buffer = sim_buffer_of(&t->g->memory, m->globals.at[i]);
    memcpy(buffer->data, *table++, buffer->bytes);
  }
  return KILN_OK;
}

// The calls of the simulator take most of a kernel's time, so better code would not repay its cost.
static void generate_hastily(llvm_machine *host) {
  LLVMTargetMachineRef careful = host->code_generator;
  host->code_generator = LLVMCreateTargetMachine(
      LLVMGetTargetMachineTarget(careful), host->target->triple, "", host->target->features,
      LLVMCodeGenLevelNone, LLVMRelocPIC, LLVMCodeModelSmall);
  LLVMDisposeTargetMachine(careful);
}

static kiln_status compile_for_host(translation *t) {
  generate_hastily(&t->host);
  LLVMStripModuleDebugInfo(t->host.module);
  LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(t->host.code_generator);
  LLVMSetModuleDataLayout(t->host.module, layout);
  LLVMDisposeTargetData(layout);
  TRY(run_passes(t, "globaldce,function(lower-atomic)", NULL));
  TRY(machine_verify(&t->host));
  strbuf object = {0};
  kiln_status status = machine_generate(&t->host, LLVMObjectFile, &object);
  if (status == KILN_OK) status = link_object(t, &object);
  strbuf_destroy(&object);
  return status;
}

// The module

static kiln_status parse(translation *t, const void *bitcode, size_t size) {
  LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(bitcode, size, "image");
  LLVMModuleRef module;
  bool failed = LLVMParseBitcodeInContext2(t->host.context, buffer, &module);
  LLVMDisposeMemoryBuffer(buffer);
  if (failed) return KILN_REFUSED; // The context's handler has the message.
  LLVMDisposeModule(t->host.module);
  t->host.module = module;
  if (!str_equal(LLVMGetTarget(module), t->gpu_target.triple))
    return diag_error(t->host.diag, NULL, "the image is not for %s", t->gpu_target.triple);
  LLVMSetModuleDataLayout(module, LLVMGetModuleDataLayout(t->gpu.module));
  return machine_verify(&t->host);
}

static kiln_status translate(translation *t, diag_engine *diag, const void *bitcode, size_t size) {
  TRY(cpu_describe(diag, &t->out->memory, NULL, &t->host_target));
  TRY(cuda_describe(diag, NULL, &t->gpu_target));
  TRY(machine_init(&t->host, diag, &t->host_target));
  TRY(machine_init(&t->gpu, diag, &t->gpu_target));
  TRY(parse(t, bitcode, size));
  inline_helpers(t);
  TRY(run_passes(t, access_passes, t->gpu.code_generator));
  LLVMSetTarget(t->host.module, t->host_target.triple);
  TRY(run_passes(t, plain_passes, NULL));
  TRY(translate_kernels(t));
  TRY(place_globals(t));
  return compile_for_host(t);
}

kiln_status sim_translate(sim_gpu *g, diag_engine *diag, const void *bitcode, size_t size,
                          sim_module *out) {
  translation t = {g, out};
  kiln_status status = translate(&t, diag, bitcode, size);
  if (t.gpu.context) machine_destroy(&t.gpu);
  if (t.host.context) machine_destroy(&t.host);
  return status;
}

void sim_module_destroy(sim_gpu *g, sim_module *module) {
  for (size_t i = 0; i < module->globals.count; i++)
    sim_release(&g->memory, module->globals.at[i], BUFFER_OF_MODULE);
  jit_destroy(module->jit);
  arena_destroy(&module->memory);
}
