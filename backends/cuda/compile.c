// compile.c: takes finished functions through LLVM twice: the kernels to an image, and then the
// host's part, with that image in it, to an object.
#include "backends/cpu/unit.h"
#include "backends/cuda/cuda.h"
#include "backends/cuda/host.h"
#include "core/ops/func.h"

#include <llvm-c/BitWriter.h>

// It must stay where it is.
typedef struct {
  arena memory;
  target_info cpu;
  llvm_unit host, device;
} unit_pair;

// End it even if this fails.
static kiln_status begin(unit_pair *u, ir_context *ctx, const target_info *target) {
  *u = (unit_pair){0};
  TRY(cpu_describe_host_part(ctx->diag, &u->memory, target, &u->cpu));
  TRY(unit_begin(&u->host, ctx, &u->cpu));
  return unit_begin(&u->device, ctx, target);
}

static void end(unit_pair *u) {
  unit_end(&u->device);
  unit_end(&u->host);
  arena_destroy(&u->memory);
}

// ptxas would find these only when the program is loaded.
static kiln_status check_self_contained(const llvm_unit *device, const location *where) {
  for (LLVMValueRef f = LLVMGetFirstFunction(device->machine.module); f;
       f = LLVMGetNextFunction(f)) {
    size_t length;
    const char *name = LLVMGetValueName2(f, &length);
    if (LLVMIsDeclaration(f) && !LLVMGetIntrinsicID(f) && !str_equal(name, "malloc") &&
        !str_equal(name, "free"))
      return diag_error(device->machine.diag, where,
                        "this needs '%s' from the C library, which a GPU does not have", name);
  }
  return KILN_OK;
}

static kiln_status optimize_device(unit_pair *u, const location *where) {
  TRY(machine_optimize(&u->device.machine));
  return check_self_contained(&u->device, where);
}

static kiln_status emit_text(unit_pair *u, const ir_op *module, cpu_emit_format format,
                             strbuf *out) {
  IR_WALK (op, module) {
    if (ir_is(op, IR_FUNC_FUNC) && ir_body(op)->first)
      TRY(cuda_lower(&u->host.e, &u->device.e, op, cpu_symbol_of(&u->memory, op), func_name(op)));
  }
  TRY(optimize_device(u, module->loc));
  if (format == CPU_EMIT_ASSEMBLY)
    return machine_generate(&u->device.machine, LLVMAssemblyFile, out);
  machine_print(&u->device.machine, out);
  return KILN_OK;
}

kiln_status cuda_emit(ir_context *ctx, const target_info *target, const ir_op *module,
                      cpu_emit_format format, strbuf *out) {
  unit_pair u;
  kiln_status status = begin(&u, ctx, target);
  if (status == KILN_OK) status = emit_text(&u, module, format, out);
  end(&u);
  return status;
}

static kiln_status write_image(llvm_machine *device, strbuf *out) {
  if (!device->target->simulated) return machine_generate(device, LLVMAssemblyFile, out);
  LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(device->module);
  strbuf_append(out, LLVMGetBufferStart(bitcode), LLVMGetBufferSize(bitcode));
  LLVMDisposeMemoryBuffer(bitcode);
  return KILN_OK;
}

// As a `cuda_image`, with a zero byte after it.
static void define_image(emitter *e, LLVMValueRef declared, const strbuf *image) {
  LLVMValueRef fields[] = {LLVMConstInt(e->i64, image->length, false),
                           LLVMConstStringInContext2(e->llvm, image->data, image->length, false)};
  LLVMValueRef value = LLVMConstStructInContext(e->llvm, fields, COUNT_OF(fields), false);
  LLVMValueRef defined = LLVMAddGlobal(e->module, LLVMTypeOf(value), "");
  LLVMSetInitializer(defined, value);
  LLVMSetGlobalConstant(defined, true);
  LLVMSetLinkage(defined, LLVMPrivateLinkage);
  LLVMReplaceAllUsesWith(declared, defined);
  LLVMDeleteGlobal(declared);
}

static kiln_status embed_kernels(unit_pair *u, const ir_op *func) {
  LLVMValueRef declared = LLVMGetNamedGlobal(u->host.machine.module, CUDA_IMAGE_SYMBOL);
  if (!declared) return KILN_OK;
  TRY(optimize_device(u, func->loc));
  cuda_settle_launches(&u->host.e, u->device.machine.module);
  strbuf image = {0};
  kiln_status status = write_image(&u->device.machine, &image);
  if (status == KILN_OK) define_image(&u->host.e, declared, &image);
  strbuf_destroy(&image);
  u->host.machine.took = u->device.machine.took; // The host's own times are yet to be added.
  return status;
}

// Equal dispatches share their code, so the kernels are not named for this one.
kiln_status cuda_compile(ir_context *ctx, const target_info *target, const ir_op *func,
                         const char *symbol, arena *memory, kernel *out, ir_ops *out_ops) {
  unit_pair u;
  kiln_status status = begin(&u, ctx, target);
  if (status == KILN_OK) status = cuda_lower(&u.host.e, &u.device.e, func, symbol, "launch");
  if (status == KILN_OK) status = embed_kernels(&u, func);
  if (status == KILN_OK) status = unit_make_kernel(&u.host, symbol, memory, out, out_ops);
  end(&u);
  return status;
}
