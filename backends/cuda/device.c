// device.c: see device.h. The body is a function of its own that returns an error number, as a
// CPU's is; the kernel calls it, and records a failure. A thread that fails just ends, which the
// barriers of the others allow for.
#include "backends/cuda/device.h"

#include "backends/cuda/parameters.h"
#include "backends/llvm/control.h"
#include "backends/runtime/cuda_calls.h"
#include "core/ops/scf.h"
#include "transform/gpu/reduce_across.h"
#include "transform/gpu/staging.h"

// Groups

int64_t device_group_size(const emitter *e, gpu_group group) {
  const device_kernel *k = e->target_state;
  return group == GPU_THREAD ? 1 : group == GPU_WARP ? e->target->warp_size : k->threads;
}

LLVMValueRef device_place_in(emitter *e, gpu_group group) {
  const device_kernel *k = e->target_state;
  return row_binary_int(e, LLVMURem, k->thread, device_group_size(e, group));
}

LLVMValueRef device_intrinsic(emitter *e, const char *name, llvm_values arguments) {
  return row_intrinsic_of(e, arena_format(e->memory, "llvm.nvvm.%s", name), (llvm_types){0},
                          arguments);
}

void device_keep_together(emitter *e, LLVMValueRef call) {
  unsigned kind = LLVMGetEnumAttributeKindForName("convergent", strlen("convergent"));
  LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex,
                           LLVMCreateEnumAttribute(e->llvm, kind, 0));
}

void device_barrier(emitter *e, gpu_group group) {
  if (group == GPU_BLOCK)
    device_intrinsic(e, "barrier.cta.sync.all", LLVM_VALUES(LLVMConstNull(e->i32)));
  else if (group == GPU_WARP)
    device_intrinsic(e, "bar.warp.sync", LLVM_VALUES(LLVMConstAllOnes(e->i32)));
}

void device_end_if(emitter *e, control_branch *branch) {
  control_begin_else(e, branch, (llvm_values){0});
  control_end_if(e, branch, (llvm_values){0});
}

// Mapped loops

LLVMValueRef device_trips(emitter *e, forall_dims dims) {
  LLVMValueRef trips = index_constant(e, 1);
  for (size_t i = 0; i < dims.count; i++) trips = index_mul(e, trips, dims.at[i].trips);
  return trips;
}

// Renumbers a trip so that the last two dimensions are taken in bands of rows, column by column.
static LLVMValueRef trip_in_bands(emitter *e, forall_dims dims, LLVMValueRef trip, int64_t band) {
  LLVMTypeRef type = LLVMTypeOf(trip);
  LLVMValueRef rows = row_resize(e, dims.at[dims.count - 2].trips, type, false);
  LLVMValueRef columns = row_resize(e, dims.at[dims.count - 1].trips, type, false);
  LLVMValueRef row = row_binary(e, LLVMURem, row_binary(e, LLVMUDiv, trip, columns), rows);
  LLVMValueRef in_band = row_binary_int(e, LLVMURem, row, band);
  LLVMValueRef left = row_binary(e, LLVMSub, rows, row_binary(e, LLVMSub, row, in_band));
  LLVMValueRef height = row_pick(e, LLVMIntULT, left, row_int(e, left, band));
  LLVMValueRef own = row_binary(e, LLVMAdd, row_binary(e, LLVMMul, in_band, columns),
                                row_binary(e, LLVMURem, trip, columns));
  LLVMValueRef moved =
      row_binary(e, LLVMAdd, row_binary(e, LLVMMul, row_binary(e, LLVMURem, own, height), columns),
                 row_binary(e, LLVMUDiv, own, height));
  return row_binary(e, LLVMAdd, row_binary(e, LLVMSub, trip, own), moved);
}

// The body, if there is such a trip. A GPU divides 32 bits much faster than 64.
static kiln_status emit_trip(emitter *e, const ir_op *forall, forall_dims dims, LLVMValueRef trip) {
  LLVMValueRef trips = device_trips(e, dims);
  control_branch exists = control_begin_if(e, row_compare(e, LLVMIntULT, trip, trips));
  int64_t most;
  bool is_short = gpu_most_trips(e->ctx, forall, &most) && most <= UINT32_MAX;
  LLVMTypeRef type = is_short ? e->i32 : e->i64;
  LLVMValueRef rest = row_resize(e, trip, type, false);
  if (gpu_band(forall) > 1 && dims.count > 1 && !index_is(trips, 0))
    rest = trip_in_bands(e, dims, rest, gpu_band(forall));
  for (size_t i = dims.count; i-- > 0;) {
    LLVMValueRef count = row_pick(e, LLVMIntUGT, dims.at[i].trips, index_constant(e, 1));
    count = row_resize(e, count, type, false);
    LLVMValueRef own = i ? row_binary(e, LLVMURem, rest, count) : rest;
    control_bind_trip(e, loop_ivs(forall).at[i], dims.at[i], row_resize(e, own, e->i64, false));
    rest = row_binary(e, LLVMUDiv, rest, count);
  }
  TRY(emit_block(e, ir_body(forall)));
  device_end_if(e, &exists);
  return KILN_OK;
}

// This thread's group's place among those of its kind in `around`, as an index.
static LLVMValueRef group_number(emitter *e, gpu_group group, gpu_group around) {
  LLVMValueRef number =
      row_binary_int(e, LLVMUDiv, device_place_in(e, around), device_group_size(e, group));
  return row_resize(e, number, e->i64, false);
}

static kiln_status emit_mapped(emitter *e, const ir_op *forall) {
  gpu_group group = gpu_mapping(forall), around = gpu_group_of(forall);
  int64_t groups = device_group_size(e, around) / device_group_size(e, group), most;
  forall_dims dims = control_forall_dims(e, forall);
  LLVMValueRef own = group_number(e, group, around);
  bool is_bounded = gpu_most_trips(e->ctx, forall, &most);
  if (is_bounded && most <= groups) return emit_trip(e, forall, dims, own);

  LLVMValueRef end = is_bounded ? index_constant(e, most) : device_trips(e, dims);
  control_range rounds = {index_constant(e, 0), end, index_constant(e, groups)};
  control_loop loop = control_begin_loop(e, rounds, (llvm_values){0});
  TRY(emit_trip(e, forall, dims, index_add(e, loop.iv, own)));
  control_end_loop(e, &loop, (llvm_values){0});
  return KILN_OK;
}

// Ops

// The ways in which a group computes a collective op, by the name that marks it.
static const struct {
  const char *name;
  kiln_status (*emit)(emitter *e, const ir_op *op);
} collectives[] = {
    {GPU_REDUCE, device_emit_reduction},
    {GPU_COPY, device_emit_copy},
    {GPU_MMA, device_emit_mma},
    {GPU_FRAGMENTS, device_emit_fragments},
};

static kiln_status emit_collective(emitter *e, const ir_op *op) {
  for (size_t i = 0; i < COUNT_OF(collectives); i++)
    if (str_equal(collectives[i].name, gpu_collective(op))) return collectives[i].emit(e, op);
  return diag_error(e->ctx->diag, op->loc, "no way to compute '%s' is called '%s'", op->def->name,
                    gpu_collective(op));
}

static kiln_status emit_device_op(emitter *e, const ir_op *op) {
  if (gpu_mapping(op)) return emit_mapped(e, op);
  if (gpu_collective(op)) return emit_collective(e, op);
  switch (ir_kind(op)) {
  case IR_MEMREF_ALLOC:
  case IR_MEMREF_ALLOCA: device_emit_allocation(e, op); return KILN_OK;
  case IR_MEMREF_DEALLOC: device_emit_release(e, op); return KILN_OK;
  case IR_MEMREF_SUBVIEW: return device_emit_subview(e, op);
  case IR_GPU_BARRIER:
    device_await_copies(e, op, gpu_group_of(op));
    device_barrier(e, gpu_group_of(op));
    return KILN_OK;
  case IR_MEMREF_PREFETCH: return KILN_OK;
  case IR_MEMREF_GET_GLOBAL:
    return diag_error(e->ctx->diag, op->loc, "cannot compile '%s' inside a launch", op->def->name);
  default: return emit_op(e, op);
  }
}

static kiln_status emit_located_op(emitter *e, const ir_op *op) {
  device_lines *lines = &((device_kernel *)e->target_state)->lines;
  unsigned outer = lines_enter_op(e, lines, op);
  TRY(emit_device_op(e, op));
  if (op->next == op->block->last) device_leave_block(e, op->block);
  lines_set(e, lines, outer);
  return KILN_OK;
}

// The kernel

static LLVMValueRef add_function(emitter *e, const char *name, LLVMTypeRef result,
                                 llvm_types types) {
  LLVMValueRef function = LLVMAddFunction(
      e->module, name, LLVMFunctionType(result, types.at, (unsigned)types.count, false));
  emit_add_attribute(e, function, LLVMAttributeFunctionIndex, "nounwind", 0);
  emit_add_attribute(e, function, LLVMAttributeFunctionIndex, "convergent", 0);
  return function;
}

// It has the kernel's parameters, but the first points to where an error's integers go.
static kiln_status emit_body(emitter *e, const ir_op *launch, ir_values inputs, LLVMValueRef body) {
  device_kernel *k = e->target_state;
  LLVMSetLinkage(body, LLVMInternalLinkage);
  emit_add_attribute(e, body, LLVMAttributeFunctionIndex, "alwaysinline", 0);
  emit_enter_frame(e, ARENA_NEW(e->memory, emit_frame), body);
  parameters_bind(e, inputs, body, CUDA_OWN_PARAMETERS);
  k->thread = device_intrinsic(e, "read.ptx.sreg.tid.x", (llvm_values){0});
  LLVMValueRef block = device_intrinsic(e, "read.ptx.sreg.ctaid.x", (llvm_values){0});
  block = index_add(e, row_resize(e, block, e->i64, false), LLVMGetParam(body, CUDA_FIRST_BLOCK));
  gpu_group group = gpu_mapping(launch);
  LLVMValueRef first =
      index_mul(e, block, index_constant(e, k->threads / device_group_size(e, group)));
  TRY(emit_trip(e, launch, control_forall_dims(e, launch),
                index_add(e, first, group_number(e, group, GPU_BLOCK))));
  emit_leave_frame(e);
  return KILN_OK;
}

static void record_failure(emitter *e, LLVMValueRef kernel, LLVMValueRef number,
                           LLVMValueRef values) {
  LLVMValueRef record = LLVMGetParam(kernel, CUDA_FAILURE), none = LLVMConstNull(e->i32);
  LLVMValueRef exchange =
      LLVMBuildAtomicCmpXchg(e->builder, record, none, number, LLVMAtomicOrderingMonotonic,
                             LLVMAtomicOrderingMonotonic, false);
  control_branch first = control_begin_if(e, LLVMBuildExtractValue(e->builder, exchange, 1, ""));
  for (size_t i = 0; i < 2; i++)
    LLVMBuildStore(e->builder, LLVMBuildLoad2(e->builder, e->i64, index_slot(e, values, i), ""),
                   index_slot(e, record, offsetof(cuda_failure, values) / sizeof(int64_t) + i));
  device_end_if(e, &first);
}

static void call_body(emitter *e, LLVMValueRef kernel, LLVMValueRef body) {
  e->frame = &(emit_frame){.function = kernel};
  LLVMPositionBuilderAtEnd(e->builder, LLVMAppendBasicBlockInContext(e->llvm, kernel, ""));
  LLVMTypeRef pair = LLVMArrayType2(e->i64, 2);
  llvm_values arguments = VEC_NEW(e->memory, llvm_values, LLVMCountParams(kernel));
  LLVMGetParams(kernel, arguments.at);
  LLVMValueRef values = arguments.at[0] = LLVMBuildAlloca(e->builder, pair, "");
  LLVMBuildStore(e->builder, LLVMConstNull(pair), values);
  LLVMValueRef number = LLVMBuildCall2(e->builder, LLVMGlobalGetValueType(body), body, arguments.at,
                                       (unsigned)arguments.count, "");
  control_branch failed = control_begin_if(e, row_test_int(e, LLVMIntNE, number, 0));
  record_failure(e, kernel, number, values);
  device_end_if(e, &failed);
  LLVMBuildRetVoid(e->builder);
  e->frame = NULL;
}

static void add_kernel(emitter *e, const char *name, ir_values inputs, llvm_types types,
                       LLVMValueRef body) {
  device_kernel *k = e->target_state;
  LLVMValueRef kernel = add_function(e, name, LLVMVoidTypeInContext(e->llvm), types);
  LLVMSetFunctionCallConv(kernel, LLVMPTXKernelCallConv);
  LLVMAddTargetDependentFunctionAttr(kernel, "nvvm.reqntid",
                                     arena_format(e->memory, "%" PRId64, k->threads));
  parameters_describe(e, inputs, kernel, CUDA_OWN_PARAMETERS);
  lines_enter_function(e, &k->lines, kernel);
  call_body(e, kernel, body);
}

kiln_status device_emit_kernel(emitter *e, const ir_op *launch, LLVMValueRef site, const char *name,
                               device_kernel *out) {
  *out = (device_kernel){gpu_block_threads(e->ctx, e->target, launch)};
  e->emit_target_op = emit_located_op;
  e->target_state = out;
  ir_values inputs = launch_inputs(e->ctx, launch);
  llvm_types types = LLVM_TYPES(e->pointer, e->i64);
  VEC_APPEND(e->memory, types, parameters_types(e, inputs));
  if (types.count > CUDA_MAX_PARAMETERS)
    return diag_error(e->ctx->diag, launch->loc,
                      "this launch needs %zu parameters, but a kernel can have %d", types.count,
                      CUDA_MAX_PARAMETERS);

  LLVMValueRef body = add_function(e, arena_format(e->memory, "%s_body", name), e->i32, types);
  out->lines = lines_begin(e, site);
  lines_enter_function(e, &out->lines, body);
  kiln_status status = emit_body(e, launch, inputs, body);
  if (status == KILN_OK) add_kernel(e, name, inputs, types, body);
  lines_end(e, &out->lines);
  return status;
}
