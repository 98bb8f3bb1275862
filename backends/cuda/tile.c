// tile.c: see tile.h.
#include "backends/cuda/tile.h"

#include "core/ops/slice.h"
#include "transform/gpu/distribute.h"

enum { PERIOD_ROWS = 8, BANK_LINE_BYTES = 128 };

// Offsets that are whole periods, such as a ring's slot, move `rows` and stay out of the swizzle.
static void add_view_offsets(emitter *e, device_tile *t, const ir_op *subview) {
  llvm_values offsets =
      emit_mixed(e, ir_op_ints(subview, "static_offsets"), ir_op_segment(subview, 1));
  memref whole = memref_of(e, slice_whole(subview));
  for (size_t dim = 0; dim < offsets.count; dim++) {
    LLVMValueRef step = index_mul(e, whole.strides[dim], index_constant(e, t->element_bytes));
    LLVMValueRef bytes = index_mul(e, offsets.at[dim], step);
    if (index_is(row_binary_int(e, LLVMURem, step, PERIOD_ROWS * t->row_bytes), 0))
      t->rows = row_address(e, e->i8, t->rows, bytes);
    else
      t->offset = index_add(e, t->offset, bytes);
  }
}

device_tile tile_of(emitter *e, ir_value *value) {
  device_tile t = {value, memref_of(e, value), (int64_t)dtype_size(value->type->scalar)};
  const ir_value *root = gpu_root_of(value);
  if (!gpu_is_swizzled(e->ctx, root)) return t;
  t.row_bytes = root->type->shape.at[gpu_row_dim(root->type->shape)] * t.element_bytes;
  t.rows = t.memory.base;
  t.offset = index_constant(e, 0);
  for (; value != root; value = ir_operand(value->op, 0))
    if (ir_is(value->op, IR_MEMREF_SUBVIEW)) add_view_offsets(e, &t, value->op);
  return t;
}

LLVMValueRef tile_index(emitter *e, const tile_place *place, size_t dim) {
  LLVMValueRef constant = index_constant(e, place->constant[dim]);
  return place->varying[dim] ? index_add(e, place->varying[dim], constant) : constant;
}

// Rows that share a line of the banks are apart already.
static LLVMValueRef swizzle(emitter *e, const device_tile *t, LLVMValueRef offset) {
  LLVMValueRef row = row_binary_int(e, LLVMUDiv, offset, t->row_bytes);
  LLVMValueRef line = row_binary_int(e, LLVMUDiv, row_binary_int(e, LLVMAnd, row, 3),
                                     max_i64(BANK_LINE_BYTES / t->row_bytes, 1));
  LLVMValueRef half = row_binary_int(e, LLVMAnd, row_binary_int(e, LLVMLShr, row, 2), 1);
  LLVMValueRef piece = row_binary(e, LLVMOr, row_binary_int(e, LLVMShl, line, 1), half);
  return row_binary(e, LLVMXor, offset, row_binary_int(e, LLVMMul, piece, GPU_WIDEST_ACCESS));
}

LLVMValueRef tile_address(emitter *e, const device_tile *tile, const tile_place *place) {
  const memref *m = &tile->memory;
  LLVMValueRef varying = index_constant(e, 0), constant = varying;
  for (size_t dim = 0; dim < m->rank; dim++) {
    LLVMValueRef step = index_mul(e, m->strides[dim], index_constant(e, tile->element_bytes));
    if (place->varying[dim])
      varying = index_add(e, varying, index_mul(e, place->varying[dim], step));
    constant = index_add(e, constant, index_mul(e, index_constant(e, place->constant[dim]), step));
  }
  if (!tile->row_bytes)
    return row_address(e, e->i8, row_address(e, e->i8, m->data, varying), constant);
  LLVMValueRef rest = row_binary_int(e, LLVMURem, constant, PERIOD_ROWS * tile->row_bytes);
  varying = swizzle(e, tile, index_add(e, index_add(e, tile->offset, varying), rest));
  return row_address(e, e->i8, row_address(e, e->i8, tile->rows, varying),
                     row_binary(e, LLVMSub, constant, rest));
}

LLVMValueRef tile_has(emitter *e, const device_tile *tile, const tile_place *place, size_t dim,
                      int64_t end) {
  LLVMValueRef size = tile->memory.sizes[dim];
  if (LLVMIsAConstantInt(size) && LLVMConstIntGetSExtValue(size) >= end) return NULL;
  return row_compare(e, LLVMIntSLT, tile_index(e, place, dim), size);
}

LLVMValueRef tile_load(emitter *e, const device_tile *tile, const tile_place *place,
                       unsigned lanes) {
  LLVMValueRef load =
      row_load(e, row_type(tile->memory.element, lanes), tile_address(e, tile, place));
  LLVMSetAlignment(load, lanes * (unsigned)tile->element_bytes);
  return memref_tag(e, &tile->memory, load);
}

void tile_store(emitter *e, const device_tile *tile, const tile_place *place, LLVMValueRef row) {
  LLVMValueRef store = row_store(e, row, tile_address(e, tile, place));
  LLVMSetAlignment(store, row_lanes(row) * (unsigned)tile->element_bytes);
  memref_tag(e, &tile->memory, store);
}
