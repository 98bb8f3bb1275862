// instrument.c: see instrument.h. The addresses of the simulator's functions and records become
// constants of the code, which is never stored.
#include "backends/cuda/sim/instrument.h"

#include "backends/cuda/sim/trips.h"
#include "backends/runtime/cuda_calls.h"

#include <llvm-c/DebugInfo.h>

enum { MAX_OPERANDS = 16, HANDLER_STACK_BYTES = 128 << 10, MAX_LOCAL_BYTES = 512 << 10 };

typedef struct {
  sim_gpu *g;
  diag_engine *diag;
  arena *memory;
  sim_kernel *kernel;
  LLVMValueRef function, registers;
  LLVMTargetDataRef layout;
  LLVMBuilderRef builder;
  LLVMTypeRef i64, pointer;
  block_trip place; // Of the instruction at hand.
} instrumenter;

static kiln_status refuse(const instrumenter *in, const char *what) {
  return diag_error(in->diag, NULL, "kernel %s uses %s, which the simulator does not model",
                    in->kernel->name, what);
}

static LLVMValueRef constant_address(const instrumenter *in, uint64_t address, LLVMTypeRef type) {
  return LLVMConstIntToPtr(LLVMConstInt(in->i64, address, false), type);
}

static bool is_pointer(LLVMValueRef value) {
  LLVMTypeRef type = LLVMTypeOf(value);
  if (LLVMGetTypeKind(type) == LLVMVectorTypeKind) type = LLVMGetElementType(type);
  return LLVMGetTypeKind(type) == LLVMPointerTypeKind;
}

// Both `sim_access` and a `sim_handler` take these arguments.
static LLVMValueRef call_simulator(instrumenter *in, uintptr_t function, LLVMTypeRef result,
                                   const sim_site *site, LLVMValueRef argument) {
  LLVMValueRef arguments[] = {constant_address(in, (uintptr_t)in->g, in->pointer),
                              constant_address(in, (uintptr_t)site, in->pointer), argument,
                              in->place.trip};
  LLVMTypeRef types[] = {in->pointer, in->pointer, LLVMTypeOf(argument), in->i64};
  return LLVMBuildCall2(in->builder, LLVMFunctionType(result, types, COUNT_OF(types), false),
                        constant_address(in, function, in->pointer), arguments, COUNT_OF(arguments),
                        "");
}

// Sites

static sim_site *add_sites(instrumenter *in, LLVMValueRef instruction, const char *name,
                           size_t count) {
  sim_site *sites = ARENA_ARRAY(in->memory, sim_site, count);
  for (size_t i = 0; i < count; i++) {
    sites[i] = (sim_site){name, 0, (uint32_t)in->kernel->sites.count,
                          LLVMGetDebugLocLine(instruction), in->place.depth};
    VEC_PUSH(in->memory, in->kernel->sites, &sites[i]);
  }
  return sites;
}

// PTX has no unaligned access, so NVPTX splits one until each piece is known to be aligned.
static kiln_status describe_access(instrumenter *in, sim_site *site, sim_access_kind kind,
                                   LLVMValueRef address, uint64_t bytes, uint64_t alignment) {
  sim_space space = (sim_space)LLVMGetPointerAddressSpace(LLVMTypeOf(address));
  if (space != SPACE_GENERIC && space != SPACE_GLOBAL && space != SPACE_SHARED &&
      space != SPACE_LOCAL)
    return refuse(in, arena_format(in->memory, "address space %d", space));
  uint32_t width = WIDEST_ACCESS;
  while (width > 1 && (width > alignment || width > bytes)) width /= 2;
  site->kind = kind, site->space = space, site->bytes = (uint32_t)bytes, site->width = width;
  return KILN_OK;
}

// Loads, stores and atomics

static bool is_failure_record(const instrumenter *in, LLVMValueRef address) {
  while (LLVMIsAAddrSpaceCastInst(address)) address = LLVMGetOperand(address, 0);
  return LLVMIsAArgument(address) && address == LLVMGetParam(in->function, CUDA_FAILURE);
}

// A copy of a tile may take along elements that have no value yet.
static bool is_only_stored(LLVMValueRef value, ptr_map *seen, arena *memory) {
  VEC(LLVMValueRef) work = {0};
  VEC_PUSH(memory, work, value);
  while (work.count) {
    value = work.at[--work.count];
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
      LLVMValueRef user = LLVMGetUser(use);
      LLVMOpcode op = LLVMGetInstructionOpcode(user);
      bool is_first = LLVMGetOperandUse(user, 0) == use;
      if ((op == LLVMStore && is_first) || ptr_map_get(seen, user)) continue;
      if (op != LLVMPHI && op != LLVMBitCast && op != LLVMShuffleVector &&
          op != LLVMInsertElement && !(op == LLVMExtractElement && is_first) &&
          !(op == LLVMSelect && !is_first))
        return false;
      ptr_map_put(memory, seen, user, user);
      VEC_PUSH(memory, work, user);
    }
  }
  return true;
}

static kiln_status instrument_access(instrumenter *in, LLVMValueRef access, sim_access_kind kind) {
  static const char *const names[] = {
      [ACCESS_READ] = "read", [ACCESS_WRITE] = "write", [ACCESS_ATOMIC] = "atomic update"};
  unsigned position = kind == ACCESS_WRITE;
  LLVMValueRef address = LLVMGetOperand(access, position);
  LLVMValueRef value = kind == ACCESS_READ ? access : LLVMGetOperand(access, !position);
  sim_site *site = add_sites(in, access, names[kind], 1);
  TRY(describe_access(in, site, kind, address, LLVMStoreSizeOfType(in->layout, LLVMTypeOf(value)),
                      LLVMGetAlignment(access)));
  if (kind == ACCESS_READ && site->space != SPACE_GLOBAL) {
    arena_mark mark = arena_save(in->memory);
    site->only_moves = is_only_stored(access, &(ptr_map){0}, in->memory);
    arena_restore(in->memory, mark);
  }
  site->records_failure = LLVMIsAAtomicCmpXchgInst(access) && is_failure_record(in, address);
  address = LLVMBuildPtrToInt(in->builder, address, in->i64, "");
  LLVMSetOperand(access, position,
                 call_simulator(in, (uintptr_t)sim_access, in->pointer, site, address));
  LLVMSetAlignment(access, 1);
  return KILN_OK;
}

static kiln_status instrument_alloca(instrumenter *in, LLVMValueRef slot) {
  LLVMValueRef count = LLVMGetOperand(slot, 0);
  if (!LLVMIsAConstantInt(count)) return refuse(in, "a local buffer of a dynamic size");
  sim_kernel *k = in->kernel;
  size_t bytes =
      LLVMABISizeOfType(in->layout, LLVMGetAllocatedType(slot)) * LLVMConstIntGetZExtValue(count);
  cuda_address address = sim_address(SPACE_LOCAL, k->locals.count);
  VEC_PUSH(in->memory, k->locals, (sim_local){k->local_bytes, bytes});
  k->local_bytes += bytes;
  LLVMReplaceAllUsesWith(slot, constant_address(in, address, LLVMTypeOf(slot)));
  LLVMInstructionEraseFromParent(slot);
  return KILN_OK;
}

// Calls

static LLVMValueRef register_at(instrumenter *in, unsigned i) {
  LLVMValueRef index = LLVMConstInt(in->i64, i, false);
  return LLVMBuildGEP2(in->builder, in->i64, in->registers, &index, 1, "");
}

static void write_register(instrumenter *in, unsigned i, LLVMValueRef value) {
  LLVMBuilderRef b = in->builder;
  LLVMTypeRef bits = LLVMIntTypeInContext(
      LLVMGetTypeContext(in->i64), (unsigned)LLVMSizeOfTypeInBits(in->layout, LLVMTypeOf(value)));
  value = (is_pointer(value) ? LLVMBuildPtrToInt : LLVMBuildBitCast)(b, value, bits, "");
  LLVMBuildStore(b, LLVMBuildZExtOrBitCast(b, value, in->i64, ""), register_at(in, i));
}

// Both hosts are little-endian.
static LLVMValueRef read_results(instrumenter *in, LLVMTypeRef type) {
  if (LLVMGetTypeKind(type) != LLVMStructTypeKind)
    return LLVMBuildLoad2(in->builder, type, in->registers, "");
  LLVMValueRef results = LLVMGetPoison(type);
  for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++) {
    LLVMValueRef result =
        LLVMBuildLoad2(in->builder, LLVMStructGetTypeAtIndex(type, i), register_at(in, i), "");
    results = LLVMBuildInsertValue(in->builder, results, result, i, "");
  }
  return results;
}

static void call_handler(instrumenter *in, sim_handler *handler, const sim_site *site) {
  LLVMTypeRef none = LLVMVoidTypeInContext(LLVMGetTypeContext(in->i64));
  call_simulator(in, (uintptr_t)handler, none, site, in->registers);
}

static kiln_status replace_call(instrumenter *in, LLVMValueRef call, sim_instruction model) {
  sim_site *sites = add_sites(in, call, model.name, model.accesses[1] ? 2 : 1);
  sites->variant = model.variant;
  if (model.run == sim_memmove) sites[1].only_moves = true;
  for (unsigned i = 0; i < 2 && model.accesses[i]; i++)
    TRY(describe_access(in, &sites[i], model.accesses[i], LLVMGetOperand(call, i), model.bytes,
                        model.bytes));
  if (model.run == sim_ldmatrix) sites->space = SPACE_SHARED; // Even through a generic address.
  assert(LLVMGetNumArgOperands(call) <= MAX_OPERANDS);
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
    write_register(in, i, LLVMGetOperand(call, i));
  call_handler(in, model.run, sites);
  if (LLVMGetFirstUse(call)) LLVMReplaceAllUsesWith(call, read_results(in, LLVMTypeOf(call)));
  LLVMInstructionEraseFromParent(call);
  return KILN_OK;
}

// How many bytes a `memcpy` or `memset` moves at a time.
static uint32_t piece_of(LLVMValueRef call) {
  LLVMValueRef length = LLVMGetOperand(call, 2);
  uint64_t bits =
      WIDEST_ACCESS | (LLVMIsAConstantInt(length) ? LLVMConstIntGetZExtValue(length) : 1);
  unsigned align = LLVMGetEnumAttributeKindForName("align", strlen("align"));
  for (unsigned i = 0; i < 2 && is_pointer(LLVMGetOperand(call, i)); i++) {
    LLVMAttributeRef known = LLVMGetCallSiteEnumAttribute(call, i + 1, align);
    bits |= known ? LLVMGetEnumAttributeValue(known) : 1;
  }
  return (uint32_t)(bits & -bits);
}

static bool starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

static kiln_status instrument_generic_intrinsic(instrumenter *in, LLVMValueRef call,
                                                const char *name) {
  if (starts_with(name, "llvm.lifetime.") || str_equal(name, "llvm.assume")) {
    LLVMInstructionEraseFromParent(call);
    return KILN_OK;
  }
  if (str_equal(name, "llvm.memcpy") || str_equal(name, "llvm.memmove"))
    return replace_call(
        in, call,
        (sim_instruction){
            name, "copy", sim_memmove, 0, {ACCESS_WRITE, ACCESS_READ}, piece_of(call)});
  if (str_equal(name, "llvm.memset"))
    return replace_call(
        in, call, (sim_instruction){name, "write", sim_memset, 0, {ACCESS_WRITE}, piece_of(call)});
  if (str_equal(name, "llvm.trap"))
    return replace_call(in, call, (sim_instruction){name, "trap", sim_trap});
  bool has_address = is_pointer(call);
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
    has_address |= is_pointer(LLVMGetOperand(call, i));
  return has_address && !str_equal(name, "llvm.ptrmask")
             ? refuse(in, arena_format(in->memory, "'%s'", name))
             : KILN_OK;
}

static kiln_status instrument_call(instrumenter *in, LLVMValueRef call) {
  LLVMValueRef callee = LLVMGetCalledValue(call);
  if (LLVMIsAInlineAsm(callee)) return refuse(in, "inline assembly");
  if (!LLVMIsAFunction(callee)) return refuse(in, "an indirect call");
  if (LLVMGetStringAttributeAtIndex(callee, LLVMAttributeFunctionIndex, SIM_ARITHMETIC,
                                    strlen(SIM_ARITHMETIC)))
    return KILN_OK;
  if (!LLVMIsDeclaration(callee)) return refuse(in, "a call that cannot be inlined");
  size_t length;
  const char *name = LLVMGetValueName2(callee, &length), *nvvm = "llvm.nvvm.";
  if (str_equal(name, "malloc"))
    return replace_call(in, call, (sim_instruction){name, "malloc", sim_malloc});
  if (str_equal(name, "free"))
    return replace_call(in, call, (sim_instruction){name, "free", sim_free});
  unsigned id = LLVMGetIntrinsicID(callee);
  if (!id) return refuse(in, arena_format(in->memory, "'%s'", name));
  // Each overload adds a part to the name, and here they all start with an address space's.
  const char *overload = LLVMIntrinsicIsOverloaded(id) ? strstr(name, ".p") : NULL;
  while (overload && (overload[2] < '0' || overload[2] > '9'))
    overload = strstr(overload + 1, ".p");
  if (overload) name = arena_string(in->memory, name, (size_t)(overload - name));
  if (!starts_with(name, nvvm)) return instrument_generic_intrinsic(in, call, name);
  const sim_instruction *model = sim_find_intrinsic(name + strlen(nvvm));
  return model ? replace_call(in, call, *model)
               : refuse(in, arena_format(in->memory, "'%s'", name));
}

// The kernel

bool sim_needs_instrumenting(LLVMValueRef instruction) {
  LLVMOpcode op = LLVMGetInstructionOpcode(instruction);
  return op == LLVMLoad || op == LLVMStore || op == LLVMAtomicRMW || op == LLVMAtomicCmpXchg ||
         op == LLVMAlloca || op == LLVMFence || op == LLVMUnreachable;
}

static kiln_status instrument_one(instrumenter *in, LLVMValueRef instruction) {
  // At worst each value is spilled.
  if (LLVMTypeIsSized(LLVMTypeOf(instruction)))
    in->kernel->stack_bytes += 2 * LLVMABISizeOfType(in->layout, LLVMTypeOf(instruction)) + 16;
  LLVMPositionBuilderBefore(in->builder, instruction);
  switch (LLVMGetInstructionOpcode(instruction)) {
  case LLVMLoad: return instrument_access(in, instruction, ACCESS_READ);
  case LLVMStore: return instrument_access(in, instruction, ACCESS_WRITE);
  case LLVMAtomicRMW:
  case LLVMAtomicCmpXchg: return instrument_access(in, instruction, ACCESS_ATOMIC);
  case LLVMAlloca: return instrument_alloca(in, instruction);
  case LLVMCall: return instrument_call(in, instruction);
  case LLVMFence: return refuse(in, "a fence");
  case LLVMUnreachable:
    call_handler(in, sim_trap, add_sites(in, instruction, "unreachable", 1));
    return KILN_OK;
  default: return KILN_OK;
  }
}

static kiln_status instrument_blocks(instrumenter *in, arena *scratch) {
  ptr_map trips = trips_number(scratch, in->builder, in->function);
  LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(in->function);
  LLVMPositionBuilder(in->builder, entry, LLVMGetFirstInstruction(entry));
  in->registers = LLVMBuildAlloca(in->builder, LLVMArrayType2(in->i64, MAX_OPERANDS), "registers");
  for (LLVMBasicBlockRef b = entry; b; b = LLVMGetNextBasicBlock(b)) {
    in->place = *(block_trip *)ptr_map_get(&trips, b);
    for (LLVMValueRef i = LLVMGetFirstInstruction(b), next; i; i = next) {
      next = LLVMGetNextInstruction(i);
      if (i != in->registers) TRY(instrument_one(in, i));
    }
  }
  const sim_kernel *k = in->kernel;
  if (k->local_bytes > MAX_LOCAL_BYTES)
    return diag_error(in->diag, NULL,
                      "a thread of kernel %s has %zu bytes of local memory, but a GPU allows %d",
                      k->name, k->local_bytes, MAX_LOCAL_BYTES);
  return k->sites.count > MAX_SITES ? refuse(in, "over a million accesses") : KILN_OK;
}

kiln_status sim_instrument(sim_gpu *g, const llvm_machine *machine, LLVMValueRef function,
                           arena *memory, sim_kernel *kernel) {
  instrumenter in = {g,
                     machine->diag,
                     memory,
                     kernel,
                     function,
                     .layout = LLVMGetModuleDataLayout(machine->module),
                     .builder = LLVMCreateBuilderInContext(machine->context),
                     .i64 = LLVMInt64TypeInContext(machine->context),
                     .pointer = LLVMPointerTypeInContext(machine->context, 0)};
  kernel->stack_bytes = HANDLER_STACK_BYTES;
  arena scratch = {0};
  kiln_status status = instrument_blocks(&in, &scratch);
  arena_destroy(&scratch);
  LLVMDisposeBuilder(in.builder);
  return status;
}
