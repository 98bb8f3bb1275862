// access.c: picks the cheapest safe way to move a row on the target.
// A row that does not exist is redirected to harmless memory, without a branch. A partial row uses
// a masked move where that is fast. Elsewhere one branch takes whole rows the plain way, because
// LLVM would expand a masked move into a branch for each lane.
#include "backends/llvm/access.h"

#include "backends/llvm/control.h"
#include "backends/llvm/shuffle.h"
#include "core/support/features.h"

enum { SLOT_PARTIAL, SLOT_SINK }; // Roles of scratch slots.

static bool has_masked_moves(const emitter *e, LLVMTypeRef element) {
  return e->target->has_masks ||
         (features_have(e->target->features, "avx") && row_bytes(e, element) >= 4);
}

static LLVMValueRef zeros(emitter *e, int64_t bytes) {
  const char *name = arena_format(e->memory, "kiln_zeros_%" PRId64, bytes);
  LLVMValueRef global = LLVMGetNamedGlobal(e->module, name);
  if (global) return global;
  LLVMTypeRef type = LLVMArrayType2(e->i8, (uint64_t)bytes);
  global = LLVMAddGlobal(e->module, type, name);
  LLVMSetInitializer(global, LLVMConstNull(type));
  LLVMSetGlobalConstant(global, true);
  LLVMSetLinkage(global, LLVMPrivateLinkage);
  LLVMSetAlignment(global, TENSOR_ALIGNMENT);
  return global;
}

static bool is_scattered(row_access access) { return row_lanes(access.address) > 1; }

// Leaves at most one of `count` and `mask`, none that is always true, and only `exists` for one
// lane.
static row_access simplify(emitter *e, row_access access, unsigned lanes) {
  if (access.count && LLVMIsAConstantInt(access.count) &&
      LLVMConstIntGetSExtValue(access.count) >= lanes)
    access.count = NULL;
  if (access.count && (access.mask || lanes == 1 || is_scattered(access))) {
    access.mask = row_both(e, access.mask, row_prefix_mask(e, access.count, lanes));
    access.count = NULL;
  }
  if (lanes == 1) {
    access.exists = row_both(e, access.exists, access.mask);
    access.mask = NULL;
  }
  access.exists = row_both(e, access.exists, NULL);
  access.mask = row_both(e, access.mask, NULL);
  // One masked move beats the several ever smaller ones that a ragged row would take.
  if (e->target->has_masks && lanes > 8 && lanes % 8 && !access.count && !access.mask &&
      !is_scattered(access))
    access.count = index_constant(e, lanes);
  if (is_scattered(access)) {
    LLVMValueRef exists = access.exists ? access.exists : LLVMConstAllOnes(e->i1);
    exists = row_splat(e, exists, lanes);
    access.mask = access.mask ? row_binary(e, LLVMAnd, access.mask, exists) : exists;
    access.exists = NULL;
  }
  return access;
}

// LLVM pads a mask lane by lane, so the row is padded here. Returns the row that a load gives.
static LLVMValueRef move_masked(emitter *e, row_access access, LLVMValueRef row, bool loads) {
  static const char *const names[2][2] = {{"llvm.masked.store", "llvm.masked.scatter"},
                                          {"llvm.masked.load", "llvm.masked.gather"}};
  unsigned lanes = row_lanes(row), padded = shuffle_padded_lanes(lanes);
  LLVMValueRef address = access.address, mask;
  if (access.mask)
    mask = shuffle_resize(e, access.mask, padded, row_int(e, access.mask, 0));
  else
    mask =
        row_prefix_mask(e, row_pick(e, LLVMIntSLT, access.count, index_constant(e, lanes)), padded);
  if (is_scattered(access)) address = shuffle_resize(e, address, padded, NULL);
  row = shuffle_resize(e, row, padded, row_splat(e, LLVMConstNull(row_element(row)), lanes));
  LLVMValueRef call = row_intrinsic_of(
      e, names[loads][is_scattered(access)], LLVM_TYPES(LLVMTypeOf(row), LLVMTypeOf(address)),
      loads ? LLVM_VALUES(address, mask, row) : LLVM_VALUES(row, address, mask));
  uint64_t alignment = (uint64_t)row_bytes(e, row_element(row));
  unsigned align = LLVMGetEnumAttributeKindForName("align", strlen("align"));
  LLVMAddCallSiteAttribute(call, loads ? 1 : 2, LLVMCreateEnumAttribute(e->llvm, align, alignment));
  memref_tag(e, access.memory, call);
  return loads ? shuffle_resize(e, call, lanes, NULL) : NULL;
}

// Not `memcpy`: a call would push the surrounding loop's accumulators out of their registers.
static void copy_lanes(emitter *e, LLVMTypeRef element, LLVMValueRef to, LLVMValueRef from,
                       LLVMValueRef count) {
  control_loop loop = control_begin_loop(e, control_count(e, count), (llvm_values){0});
  LLVMValueRef lane = row_load(e, element, row_address(e, element, from, loop.iv));
  row_store(e, lane, row_address(e, element, to, loop.iv));
  control_end_loop(e, &loop, (llvm_values){0});
}

static LLVMValueRef load_existing(emitter *e, row_access access, LLVMValueRef padding) {
  LLVMTypeRef type = LLVMTypeOf(padding), element = row_element(padding);
  if (access.mask || (access.count && has_masked_moves(e, element)))
    return move_masked(e, access, padding, true);
  if (!access.count) return memref_tag(e, access.memory, row_load(e, type, access.address));

  control_branch branch =
      control_begin_if(e, row_test_int(e, LLVMIntSGE, access.count, row_lanes(padding)));
  LLVMValueRef whole = memref_tag(e, access.memory, row_load(e, type, access.address));
  control_begin_else(e, &branch, LLVM_VALUES(whole));
  LLVMValueRef slot = emit_scratch_slot(e, SLOT_PARTIAL, row_bytes(e, type));
  row_store(e, padding, slot);
  copy_lanes(e, element, slot, access.address, access.count);
  return control_end_if(e, &branch, LLVM_VALUES(row_load(e, type, slot))).at[0];
}

// A GPU has no masked moves and a slow stack, but a short branch is just a predicate. Returns the
// row that a load gives, and that a store is given.
static LLVMValueRef move_predicated(emitter *e, row_access access, LLVMValueRef row, bool loads);

// LLVM loses track of the address space of a pointer that has been part of a row.
static LLVMValueRef lane_address(emitter *e, row_access access, unsigned lane) {
  LLVMValueRef all = access.address;
  LLVMTypeRef element = access.memory->element;
  if (!is_scattered(access)) return row_address(e, element, all, index_constant(e, lane));
  if (!LLVMIsAGetElementPtrInst(all)) return row_lane(e, all, lane);
  return row_address(e, element, row_lane(e, LLVMGetOperand(all, 0), lane),
                     row_lane(e, LLVMGetOperand(all, 1), lane));
}

static LLVMValueRef move_each_lane(emitter *e, row_access access, LLVMValueRef row, bool loads) {
  for (unsigned i = 0; i < row_lanes(row); i++) {
    row_access one = {access.memory, lane_address(e, access, i),
                      access.mask ? row_lane(e, access.mask, i)
                                  : row_test_int(e, LLVMIntSGT, access.count, i)};
    LLVMValueRef lane = move_predicated(e, simplify(e, one, 1), row_lane(e, row, i), loads);
    if (loads) row = LLVMBuildInsertElement(e->builder, row, lane, index_constant(e, i), "");
  }
  return row;
}

static LLVMValueRef move_predicated(emitter *e, row_access access, LLVMValueRef row, bool loads) {
  if (!access.exists && access.mask) return move_each_lane(e, access, row, loads);
  if (!access.exists && !access.count) {
    if (loads) return memref_tag(e, access.memory, row_load(e, LLVMTypeOf(row), access.address));
    memref_tag(e, access.memory, row_store(e, row, access.address));
    return row;
  }
  row_access plainer = access;
  *(access.exists ? &plainer.exists : &plainer.count) = NULL;
  control_branch branch = control_begin_if(
      e, access.exists ? access.exists : row_test_int(e, LLVMIntSGE, access.count, row_lanes(row)));
  control_begin_else(e, &branch, LLVM_VALUES(move_predicated(e, plainer, row, loads)));
  if (!access.exists) row = move_each_lane(e, access, row, loads);
  return control_end_if(e, &branch, LLVM_VALUES(row)).at[0];
}

LLVMValueRef access_load(emitter *e, row_access access, LLVMValueRef padding) {
  access = simplify(e, access, row_lanes(padding));
  if (e->target->kind == TARGET_CUDA) return move_predicated(e, access, padding, true);
  if (!access.exists) return load_existing(e, access, padding);
  LLVMValueRef nowhere = zeros(e, row_bytes(e, LLVMTypeOf(padding)));
  access.address = row_select(e, access.exists, access.address, nowhere);
  LLVMValueRef row = load_existing(e, access, padding);
  return LLVMIsNull(padding) ? row : row_select(e, access.exists, row, padding);
}

// AVX has masked stores, but they are slow on AMD, so they too serve only partial rows.
static void store_prefix(emitter *e, row_access access, LLVMValueRef row) {
  control_branch branch =
      control_begin_if(e, row_test_int(e, LLVMIntSGE, access.count, row_lanes(row)));
  memref_tag(e, access.memory, row_store(e, row, access.address));
  control_begin_else(e, &branch, (llvm_values){0});
  if (has_masked_moves(e, row_element(row))) {
    move_masked(e, access, row, false);
  } else {
    LLVMValueRef slot = emit_scratch_slot(e, SLOT_PARTIAL, row_bytes(e, LLVMTypeOf(row)));
    row_store(e, row, slot);
    copy_lanes(e, row_element(row), access.address, slot, access.count);
  }
  control_end_if(e, &branch, (llvm_values){0});
}

void access_store(emitter *e, row_access access, LLVMValueRef row) {
  access = simplify(e, access, row_lanes(row));
  if (e->target->kind == TARGET_CUDA) {
    move_predicated(e, access, row, false);
    return;
  }
  if (access.exists) {
    LLVMValueRef sink = emit_scratch_slot(e, SLOT_SINK, row_bytes(e, LLVMTypeOf(row)));
    access.address = row_select(e, access.exists, access.address, sink);
  }
  if (access.mask || (access.count && e->target->has_masks))
    move_masked(e, access, row, false);
  else if (access.count)
    store_prefix(e, access, row);
  else
    memref_tag(e, access.memory, row_store(e, row, access.address));
}
