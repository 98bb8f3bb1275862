// transfer.c: `vector.transfer_read`, `transfer_write` and `gather`.
// A transfer moves each distinct element once, in rows along whichever dimension is contiguous in
// memory. Shuffles turn those into the vector's own rows, which covers broadcasts and transposes.
#include "backends/llvm/access.h"
#include "backends/llvm/shuffle.h"
#include "core/ops/vector.h"

enum { WIDEST_SPREAD = 4 }; // In bytes from lane to lane.

// A dimension of the vector that is not broadcast and has more than one element.
typedef struct {
  size_t dim;
  int64_t extent;
  LLVMValueRef stride;
  LLVMValueRef room; // How many of its elements exist; NULL if all do.
  int64_t mask_step;
} axis;

typedef struct {
  vector_transfer transfer;
  memref memory;
  LLVMValueRef origin;
  LLVMValueRef exists; // What the dimensions of one element ask; NULL if nothing.
  axis axes[MAX_RANK]; // In the order of the moves. Rows run along the last.
  size_t count;
  unsigned lanes; // Of each move.
  int64_t spread; // The stride of rows that are read with the gaps between their lanes, or 0.
} plan;

// The mask has the dimensions that are not broadcast, in the order of the memref's.
static int64_t mask_step(const vector_transfer *t, int64_t memory_dim) {
  int64_t step = 1;
  for (size_t i = 0; i < t->type->shape.count; i++)
    if (ir_map_dim_at(t->map, i) > memory_dim) step *= t->type->shape.at[i];
  return step;
}

static void find_axes(emitter *e, plan *p, llvm_values indices) {
  const vector_transfer *t = &p->transfer;
  for (size_t i = 0; i < t->type->shape.count; i++) {
    int64_t dim = ir_map_dim_at(t->map, i);
    if (dim < 0) continue;
    axis a = {i, t->type->shape.at[i], p->memory.strides[dim], NULL, mask_step(t, dim)};
    if (!(t->in_bounds >> i & 1))
      a.room = row_binary(e, LLVMSub, p->memory.sizes[dim], indices.at[dim]);
    if (a.extent > 1)
      p->axes[p->count++] = a;
    else if (a.room)
      p->exists = row_both(e, p->exists, row_test_int(e, LLVMIntSGT, a.room, 0));
  }
}

static void move_axis_last(plan *p, size_t position) {
  axis moved = p->axes[position];
  for (size_t i = position; i + 1 < p->count; i++) p->axes[i] = p->axes[i + 1];
  p->axes[p->count - 1] = moved;
}

// Whole rows with short gaps are cheaper to read gaps and all than lane by lane.
static int64_t spread_of(const emitter *e, const plan *p, const axis *along) {
  if (!p->transfer.padding || p->transfer.mask || along->room || along->extent < 4 ||
      e->target->kind != TARGET_CPU)
    return 0;
  for (int64_t stride = 2; stride * row_bytes(e, p->memory.element) <= WIDEST_SPREAD; stride *= 2)
    if (index_is(along->stride, stride)) return stride;
  return 0;
}

// Single elements suit rows that each broadcast one, and whatever no instruction does better.
static unsigned choose_lanes(emitter *e, plan *p) {
  if (p->count == 0) return 1;
  const axis *last = &p->axes[p->count - 1];
  if ((int64_t)last->dim != rows_lane_dim(p->transfer.type->shape)) return 1;
  for (size_t i = p->count; i-- > 0;) {
    if (!index_is(p->axes[i].stride, 1)) continue;
    move_axis_last(p, i);
    return (unsigned)last->extent;
  }
  p->spread = spread_of(e, p, last);
  if (p->spread) return (unsigned)last->extent;
  int64_t bytes = row_bytes(e, p->memory.element);
  bool gathers = e->target->has_masks && bytes >= 4 && bytes * last->extent >= 64;
  return gathers ? (unsigned)last->extent : 1;
}

static plan plan_transfer(emitter *e, const ir_op *op) {
  plan p = {vector_transfer_of(op)};
  p.memory = memref_of(e, p.transfer.base);
  llvm_values indices = emit_flatten(e, p.transfer.indices);
  p.origin = memref_address(e, &p.memory, indices, false);
  find_axes(e, &p, indices);
  p.lanes = choose_lanes(e, &p);
  return p;
}

// Views the moves in their order; the caller fills in the steps.
static shuffle_view view_of_moves(emitter *e, const plan *p) {
  shuffle_view view = {VEC_NEW(e->memory, int_span, p->count),
                       VEC_NEW(e->memory, int_span, p->count)};
  for (size_t i = 0; i < p->count; i++) view.shape.at[i] = p->axes[i].extent;
  return view;
}

static row_access access_of_move(emitter *e, const plan *p, int64_t move) {
  row_access access = {&p->memory, p->origin, p->exists};
  LLVMValueRef offset = index_constant(e, 0);
  for (size_t i = p->count - (p->lanes > 1); i-- > 0; move /= p->axes[i].extent) {
    const axis *a = &p->axes[i];
    int64_t x = move % a->extent;
    offset = index_add(e, offset, index_mul(e, a->stride, index_constant(e, x)));
    if (a->room)
      access.exists = row_both(e, access.exists, row_test_int(e, LLVMIntSGT, a->room, x));
  }
  access.address = row_address(e, p->memory.element, p->origin, offset);
  if (p->lanes == 1) return access;
  const axis *along = &p->axes[p->count - 1];
  access.count = along->room;
  if (index_is(along->stride, 1) || p->spread) return access;
  LLVMValueRef offsets =
      row_binary(e, LLVMMul, row_steps(e, e->i64, p->lanes), row_splat(e, along->stride, p->lanes));
  access.address = row_address(e, p->memory.element, access.address, offsets);
  return access;
}

typedef VEC(row_access) row_accesses;

static row_accesses list_moves(emitter *e, const plan *p) {
  shuffle_view view = view_of_moves(e, p);
  row_accesses moves =
      VEC_NEW(e->memory, row_accesses, (size_t)ir_shape_count(view.shape) / p->lanes);
  for (size_t i = 0; i < moves.count; i++) moves.at[i] = access_of_move(e, p, (int64_t)i);
  if (!p->transfer.mask) return moves;
  for (size_t i = 0; i < p->count; i++) view.steps.at[i] = p->axes[i].mask_step;
  llvm_values masks = shuffle_rearrange(e, emit_rows(e, p->transfer.mask), view, p->lanes);
  for (size_t i = 0; i < moves.count; i++) moves.at[i].mask = masks.at[i];
  return moves;
}

// Two loads cover the row: one starts at its first lane, and one ends at its last.
static LLVMValueRef load_spread(emitter *e, const plan *p, row_access access,
                                LLVMValueRef padding) {
  int64_t last = (p->lanes - 1) * p->spread, half = p->lanes * p->spread / 2;
  int64_t second = last + 1 - half;
  padding = row_splat(e, padding, (unsigned)half);
  LLVMValueRef low = access_load(e, access, padding);
  access.address = row_address(e, p->memory.element, access.address, index_constant(e, second));
  LLVMValueRef high = access_load(e, access, padding);
  shuffle_pick *picks = ARENA_ARRAY(e->memory, shuffle_pick, p->lanes);
  for (int64_t at = 0; at <= last; at += p->spread)
    picks[at / p->spread] = at < half ? (shuffle_pick){low, (unsigned)at}
                                      : (shuffle_pick){high, (unsigned)(at - second)};
  return shuffle_collect(e, picks, p->lanes, p->lanes).at[0];
}

static void emit_read(emitter *e, const ir_op *op, const plan *p) {
  const ir_type *type = p->transfer.type;
  LLVMValueRef padding = emit_scalar(e, p->transfer.padding);
  padding = memref_pack(e, p->memory.type->scalar, padding);
  row_accesses moves = list_moves(e, p);
  llvm_values rows = VEC_NEW(e->memory, llvm_values, moves.count);
  for (size_t i = 0; i < rows.count; i++)
    rows.at[i] = p->spread ? load_spread(e, p, moves.at[i], padding)
                           : access_load(e, moves.at[i], row_splat(e, padding, p->lanes));

  shuffle_view view = {type->shape, VEC_NEW(e->memory, int_span, type->shape.count)};
  int_span steps = rows_steps(e, view_of_moves(e, p).shape);
  for (size_t i = 0; i < p->count; i++) view.steps.at[p->axes[i].dim] = steps.at[i];
  rows = shuffle_rearrange(e, rows, view, rows_lanes(type->shape));
  for (size_t i = 0; i < rows.count; i++) rows.at[i] = memref_unpack(e, type->scalar, rows.at[i]);
  emit_bind_rows(e, ir_result(op), rows);
}

static void emit_write(emitter *e, const ir_op *op, const plan *p) {
  llvm_values rows = VEC_COPY(e->memory, emit_rows(e, ir_operand(op, 0)));
  for (size_t i = 0; i < rows.count; i++)
    rows.at[i] = memref_pack(e, p->memory.type->scalar, rows.at[i]);
  shuffle_view view = view_of_moves(e, p);
  int_span steps = rows_steps(e, p->transfer.type->shape);
  for (size_t i = 0; i < p->count; i++) view.steps.at[i] = steps.at[p->axes[i].dim];
  rows = shuffle_rearrange(e, rows, view, p->lanes);
  row_accesses moves = list_moves(e, p);
  for (size_t i = 0; i < moves.count; i++) access_store(e, moves.at[i], rows.at[i]);
}

void emit_transfer(emitter *e, const ir_op *op) {
  plan p = plan_transfer(e, op);
  if (ir_is(op, IR_VECTOR_TRANSFER_READ))
    emit_read(e, op, &p);
  else
    emit_write(e, op, &p);
}

// Offsets count in row-major order, so with gaps between the rows they are taken apart again.
static LLVMValueRef gather_addresses(emitter *e, const memref *m, llvm_values indices,
                                     LLVMValueRef offsets) {
  if (memref_is_dense(m->type))
    return row_address(e, m->element, memref_address(e, m, indices, false), offsets);
  unsigned lanes = row_lanes(offsets);
  LLVMValueRef position = index_constant(e, 0);
  for (size_t i = 0; i < m->rank; i++)
    position = index_add(e, index_mul(e, position, m->sizes[i]), indices.at[i]);
  offsets = row_resize(e, offsets, e->i64, true);
  position = row_binary(e, LLVMAdd, offsets, row_splat(e, position, lanes));
  LLVMValueRef sum = row_int(e, position, 0);
  for (size_t i = m->rank; i-- > 0;) {
    LLVMValueRef index = position;
    if (i > 0) {
      LLVMValueRef size = row_pick(e, LLVMIntSGT, m->sizes[i], index_constant(e, 1));
      size = row_splat(e, size, lanes);
      index = row_binary(e, LLVMURem, position, size);
      position = row_binary(e, LLVMUDiv, position, size);
    }
    sum = row_binary(e, LLVMAdd, sum,
                     row_binary(e, LLVMMul, index, row_splat(e, m->strides[i], lanes)));
  }
  return row_address(e, m->element, m->data, sum);
}

void emit_gather(emitter *e, const ir_op *op) {
  memref m = memref_of(e, ir_operand(op, 0));
  llvm_values indices = emit_flatten(e, SPAN_PART(op->operands, 1, m.rank));
  llvm_values offsets = emit_rows(e, ir_operand(op, m.rank + 1));
  llvm_values masks = emit_rows(e, ir_operand(op, m.rank + 2));
  llvm_values rows = VEC_COPY(e->memory, emit_rows(e, ir_operand(op, m.rank + 3)));
  for (size_t i = 0; i < rows.count; i++) {
    row_access access = {&m, gather_addresses(e, &m, indices, offsets.at[i]), .mask = masks.at[i]};
    LLVMValueRef row = access_load(e, access, memref_pack(e, m.type->scalar, rows.at[i]));
    rows.at[i] = memref_unpack(e, ir_result(op)->type->scalar, row);
  }
  emit_bind_rows(e, ir_result(op), rows);
}
