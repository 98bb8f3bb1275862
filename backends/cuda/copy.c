// copy.c: the collective "copy": an elementwise op, and the fill that pads it if there is one.
// The threads lie over the tile as a small grid, neighbours along a row, each with a piece of up to
// 16 bytes. The grid then steps across the tile. A plain copy from global to shared memory is a
// `cp.async`, which the next barrier waits for; any other goes through registers.
#include "matchers/copy.h"
#include "backends/cuda/tile.h"
#include "backends/llvm/control.h"
#include "core/analysis/bounds.h"
#include "core/ops/arith.h"
#include "core/ops/linalg.h"
#include "transform/gpu/distribute.h"

enum { MOST_UNROLLED_STEPS = 8, MOST_UNROLLED_BODIES = 2, NARROWEST_ASYNC = 4 };

// Places, and all else that goes by dimension, are the result's.
typedef struct {
  emitter *e;
  const ir_op *op;
  device_tile result, *inputs;
  ir_value *covered;    // The padded tile, or else the result.
  int_span extents;     // What the grid covers: the padded tile, or bounds on the result.
  LLVMValueRef padding; // NULL without a fill.
  size_t along;         // The dimension in which neighbouring threads differ.
  int64_t lanes;        // The elements of a piece.
  bool is_async;
  int64_t spans[MAX_RANK]; // Of the grid, in elements.
} copy;

static size_t input_count(const copy *c) { return c->op->operands.count - 1; }

// The input's dimension that runs along one of the result's, or -1.
static int64_t input_dim(const copy *c, size_t input, size_t dim) {
  int64_t loop = ir_map_dim_at(linalg_map(c->op, input_count(c)), dim);
  return ir_map_find_dim(linalg_map(c->op, input), (size_t)loop);
}

static bool is_contiguous(const copy *c, size_t input, size_t dim) {
  int64_t own = input_dim(c, input, dim);
  return own >= 0 && ir_operand(c->op, input)->type->strides.at[own] == 1;
}

// The stride of a unit dimension says nothing of alignment. Places in the padding stay off it, so
// that even a `cp.async` of no bytes has an aligned source.
static tile_place place_in_input(const copy *c, size_t input, const tile_place *place) {
  tile_place own = {0};
  for (size_t dim = 0; dim < c->extents.count; dim++) {
    int64_t at = input_dim(c, input, dim);
    if (at < 0 || ir_operand(c->op, input)->type->shape.at[at] == 1) continue;
    own.varying[at] = place->varying[dim];
    own.constant[at] = place->constant[dim];
  }
  return own;
}

// Whether a piece starts in the result along all dimensions but `except`; NULL if it must.
static LLVMValueRef is_inside(const copy *c, const tile_place *place, size_t except) {
  LLVMValueRef inside = NULL;
  for (size_t dim = 0; dim < c->extents.count; dim++)
    if (dim != except)
      inside = row_both(c->e, inside, tile_has(c->e, &c->result, place, dim, c->extents.at[dim]));
  return inside;
}

// One piece

static LLVMValueRef read_lane(const copy *c, size_t input, const tile_place *place, unsigned lane) {
  emitter *e = c->e;
  tile_place own = place_in_input(c, input, place);
  if (is_contiguous(c, input, c->along))
    return row_lane(e, tile_load(e, &c->inputs[input], &own, (unsigned)c->lanes), lane);
  int64_t dim = input_dim(c, input, c->along);
  if (dim >= 0) own.constant[dim] += lane;
  return tile_load(e, &c->inputs[input], &own, 1);
}

static kiln_status compute_lane(const copy *c, const tile_place *place, unsigned lane,
                                LLVMValueRef *out) {
  emitter *e = c->e;
  const ir_block *body = ir_body(c->op);
  for (size_t i = 0; i < input_count(c); i++) {
    const ir_value *input = ir_operand(c->op, i);
    if (!linalg_reads(c->op, i)) continue;
    emit_bind_scalar(e, body->args.at[i],
                     ir_is_memref(input->type)
                         ? memref_unpack(e, input->type->scalar, read_lane(c, i, place, lane))
                         : emit_scalar(e, input));
  }
  tile_place own = *place;
  own.constant[c->along] += lane;
  const ir_map *map = linalg_map(c->op, input_count(c));
  for (const ir_op *op = body->first; op != body->last; op = op->next) {
    if (ir_is(op, IR_LINALG_INDEX))
      emit_bind_scalar(
          e, ir_result(op),
          tile_index(e, &own, (size_t)ir_map_find_dim(map, (size_t)ir_op_int(op, "dim"))));
    else
      TRY(e->emit_target_op(e, op));
  }
  *out = memref_pack(e, c->result.value->type->scalar, emit_scalar(e, ir_operand(body->last, 0)));
  return KILN_OK;
}

static kiln_status compute_piece(const copy *c, const tile_place *place, LLVMValueRef *row) {
  emitter *e = c->e;
  *row = LLVMGetPoison(row_type(c->result.memory.element, (unsigned)c->lanes));
  for (unsigned lane = 0; lane < c->lanes; lane++) {
    LLVMValueRef element;
    TRY(compute_lane(c, place, lane, &element));
    *row = c->lanes == 1
               ? element
               : LLVMBuildInsertElement(e->builder, *row, element, index_constant(e, lane), "");
  }
  return KILN_OK;
}

// How many bytes of a padded piece come from the source, or NULL if all do. The rest become zeros.
static LLVMValueRef bytes_to_read(const copy *c, const tile_place *place) {
  emitter *e = c->e;
  LLVMValueRef inside = is_inside(c, place, c->along), count = index_constant(e, c->lanes);
  if (tile_has(e, &c->result, place, c->along, c->extents.at[c->along]))
    count = index_clamp(
        e, row_binary(e, LLVMSub, c->result.memory.sizes[c->along], tile_index(e, place, c->along)),
        0, c->lanes);
  else if (!inside)
    return NULL;
  count = row_binary_int(e, LLVMMul, row_resize(e, count, e->i32, false), c->result.element_bytes);
  return inside ? row_select(e, inside, count, LLVMConstNull(e->i32)) : count;
}

// Only whole pieces can bypass the L1 cache.
static void start_async(const copy *c, const tile_place *place) {
  emitter *e = c->e;
  tile_place from = place_in_input(c, 0, place);
  LLVMValueRef count = c->padding ? bytes_to_read(c, place) : NULL;
  llvm_values arguments =
      LLVM_VALUES(device_pointer_in(e, tile_address(e, &c->result, place), DEVICE_SHARED),
                  device_pointer_in(e, tile_address(e, c->inputs, &from), DEVICE_GLOBAL), count);
  arguments.count -= !count;
  int64_t bytes = c->lanes * c->result.element_bytes;
  device_intrinsic(e,
                   arena_format(e->memory, "cp.async.%s.shared.global.%" PRId64 "%s",
                                bytes == GPU_WIDEST_ACCESS ? "cg" : "ca", bytes, count ? ".s" : ""),
                   arguments);
}

static kiln_status move_piece(const copy *c, const tile_place *place) {
  emitter *e = c->e;
  if (c->is_async) {
    start_async(c, place);
    return KILN_OK;
  }
  LLVMValueRef inside = c->padding ? is_inside(c, place, SIZE_MAX) : NULL, row;
  control_branch branch = inside ? control_begin_if(e, inside) : (control_branch){0};
  TRY(compute_piece(c, place, &row));
  if (inside) {
    control_begin_else(e, &branch, LLVM_VALUES(row));
    row = control_end_if(e, &branch, LLVM_VALUES(row_splat(e, c->padding, row_lanes(row)))).at[0];
  }
  tile_store(e, &c->result, place, row);
  return KILN_OK;
}

// The grid

// `exists` says whether the thread has a piece here, or is NULL.
static kiln_status move_if(const copy *c, const tile_place *place, LLVMValueRef exists) {
  emitter *e = c->e;
  for (size_t dim = 0; dim < c->extents.count; dim++)
    if (c->extents.at[dim] % c->spans[dim])
      exists = row_both(e, exists,
                        row_test_int(e, LLVMIntSLT, tile_index(e, place, dim), c->extents.at[dim]));
  if (!c->padding) exists = row_both(e, exists, is_inside(c, place, SIZE_MAX));
  if (!exists) return move_piece(c, place);
  control_branch branch = control_begin_if(e, exists);
  TRY(move_piece(c, place));
  device_end_if(e, &branch);
  return KILN_OK;
}

static int64_t steps_from(const copy *c, size_t dim) {
  int64_t steps = 1;
  for (; dim < c->extents.count; dim++) steps *= ceil_div(c->extents.at[dim], c->spans[dim]);
  return steps;
}

// Steps that are unrolled have their loads in flight together. A loop takes what is too many.
static kiln_status step_along(const copy *c, size_t dim, tile_place place, LLVMValueRef exists) {
  emitter *e = c->e;
  if (dim == c->extents.count) return move_if(c, &place, exists);
  int64_t span = c->spans[dim], steps = ceil_div(c->extents.at[dim], span);
  int64_t most = copy_analyze(c->op) ? MOST_UNROLLED_STEPS : MOST_UNROLLED_BODIES;
  int64_t unrolled = min_i64(max_i64(most / steps_from(c, dim + 1), 1), steps);
  while (steps % unrolled) unrolled--;
  control_loop loop = {0};
  if (unrolled < steps) {
    control_range range = {index_constant(e, 0), index_constant(e, steps * span),
                           index_constant(e, unrolled * span)};
    loop = control_begin_loop(e, range, (llvm_values){0});
    place.varying[dim] = index_add(e, place.varying[dim], loop.iv);
  }
  for (int64_t i = 0; i < unrolled; i++, place.constant[dim] += span)
    TRY(step_along(c, dim + 1, place, exists));
  if (unrolled < steps) control_end_loop(e, &loop, (llvm_values){0});
  return KILN_OK;
}

static kiln_status emit_grid(copy c) {
  emitter *e = c.e;
  gpu_group group = gpu_group_of(c.op);
  int64_t threads = device_group_size(e, group), used = 1;
  LLVMValueRef thread = device_place_in(e, group);
  tile_place place = {0};
  for (size_t i = c.extents.count + 1; i--;) { // `along` first, then the others from the last.
    size_t dim = i == c.extents.count ? c.along : i;
    if (i == c.along) continue;
    int64_t lanes = dim == c.along ? c.lanes : 1;
    int64_t across = min_i64(c.extents.at[dim] / lanes, threads / used);
    LLVMValueRef own =
        row_binary_int(e, LLVMURem, row_binary_int(e, LLVMUDiv, thread, used), across);
    place.varying[dim] = row_resize(e, row_binary_int(e, LLVMMul, own, lanes), e->i64, false);
    c.spans[dim] = across * lanes;
    used *= across;
  }
  return step_along(&c, 0, place,
                    used < threads ? row_test_int(e, LLVMIntULT, thread, used) : NULL);
}

// Choosing the pieces

// Rows of the result, unless the first input lies across them: global memory matters more.
static size_t choose_along(const copy *c) {
  size_t row = (size_t)gpu_row_dim(c->extents);
  if (!copy_analyze(c->op) || is_contiguous(c, 0, row)) return row;
  for (size_t dim = 0; dim < c->extents.count; dim++)
    if (c->extents.at[dim] > 1 && is_contiguous(c, 0, dim)) return dim;
  return row;
}

static bool can_be_async(const copy *c) {
  if (!copy_analyze(c->op) || (c->padding && !LLVMIsNull(c->padding))) return false;
  const ir_value *source = gpu_root_of(ir_operand(c->op, 0));
  return source && !ir_defined_inside(source, gpu_launch_of(c->op)) &&
         device_is_shared(c->e, gpu_root_of(c->result.value));
}

static int64_t aligned_lanes(const copy *c, ir_value *view, size_t dim) {
  return gpu_row_alignment(c->e->ctx, view, dim) / (int64_t)dtype_size(view->type->scalar);
}

// `source_is_aligned` takes the rows of a plain copy's source to be. Only a padded `cp.async` can
// move part of a piece.
static copy with_pieces(copy c, bool source_is_aligned) {
  ir_context *ctx = c.e->ctx;
  c.lanes = aligned_lanes(&c, c.covered, c.along);
  for (size_t i = 0; i < input_count(&c) && !source_is_aligned; i++) {
    if (is_contiguous(&c, i, c.along))
      c.lanes = min_i64(c.lanes,
                        aligned_lanes(&c, ir_operand(c.op, i), (size_t)input_dim(&c, i, c.along)));
    else if (can_be_async(&c))
      c.lanes = 1;
  }
  while (c.extents.at[c.along] % c.lanes) c.lanes /= 2;
  int64_t fewest = ceil_div(NARROWEST_ASYNC, c.result.element_bytes);
  bool has_zeros = c.padding && can_be_async(&c) && c.lanes >= fewest;
  const sym *size = sym_extent(ctx, c.result.value, c.along);
  while (!has_zeros && c.lanes > 1 && !bounds_divisible(ctx, size, c.lanes)) c.lanes /= 2;
  c.is_async = can_be_async(&c) && c.lanes >= fewest;
  return c;
}

static LLVMValueRef test_alignment(const copy *c) {
  emitter *e = c->e;
  const memref *m = &c->inputs[0].memory;
  LLVMValueRef bits = LLVMBuildPtrToInt(e->builder, m->data, e->i64, "");
  for (size_t dim = 0; dim < m->rank; dim++)
    if ((int64_t)dim != input_dim(c, 0, c->along) && m->type->shape.at[dim] != 1)
      bits = row_binary(e, LLVMOr, bits,
                        row_binary_int(e, LLVMMul, m->strides[dim], c->result.element_bytes));
  return row_test_int(e, LLVMIntEQ, row_binary_int(e, LLVMAnd, bits, GPU_WIDEST_ACCESS - 1), 0);
}

// Rows whose length is known only at run time are usually aligned, so the code finds out.
static kiln_status emit_pieces(const copy *c) {
  emitter *e = c->e;
  copy proved = with_pieces(*c, false);
  bool may_gain = can_be_async(c) && is_contiguous(c, 0, c->along) &&
                  !ir_shape_is_static(ir_operand(c->op, 0)->type->strides);
  copy hoped = with_pieces(*c, may_gain);
  if (hoped.lanes == proved.lanes) return emit_grid(proved);
  control_branch branch = control_begin_if(e, test_alignment(c));
  TRY(emit_grid(hoped));
  control_begin_else(e, &branch, (llvm_values){0});
  TRY(emit_grid(proved));
  control_end_if(e, &branch, (llvm_values){0});
  return KILN_OK;
}

kiln_status device_emit_copy(emitter *e, const ir_op *op) {
  if (!gpu_copy_fits(e->ctx, op))
    return diag_error(e->ctx->diag, op->loc,
                      "a group's threads cannot share this op out as a copy");
  if (gpu_copy_after(e->ctx, op)) return KILN_OK;
  copy c = {e, op, tile_of(e, linalg_inits(op).at[0]),
            ARENA_ARRAY(e->memory, device_tile, op->operands.count)};
  for (size_t i = 0; i < input_count(&c); i++)
    if (ir_is_memref(ir_operand(op, i)->type)) c.inputs[i] = tile_of(e, ir_operand(op, i));
  const ir_op *fill = gpu_fill_before(e->ctx, op);
  c.covered = fill ? ir_operand(fill, 1) : c.result.value;
  gpu_capacity(e->ctx, c.covered, &c.extents);
  if (!ir_shape_count(c.extents)) return KILN_OK;
  if (fill)
    c.padding = memref_pack(e, c.result.value->type->scalar, emit_scalar(e, ir_operand(fill, 0)));
  c.along = choose_along(&c);
  return emit_pieces(&c);
}

// Waiting

static bool has_copies_for(const ir_op *launch, gpu_group group) {
  IR_WALK (op, launch)
    if (gpu_is_collective(op, GPU_COPY) && gpu_group_of(op) >= group) return true;
  return false;
}

void device_await_copies(emitter *e, const ir_op *op, gpu_group group) {
  const ir_attr *pending = ir_op_attr(op, GPU_PENDING);
  if (pending && pending->kind == IR_ATTR_SCALAR) {
    device_intrinsic(e, "cp.async.commit.group", (llvm_values){0});
    device_intrinsic(e, "cp.async.wait.group",
                     LLVM_VALUES(LLVMConstInt(e->i32, pending->bits, false)));
  } else if (has_copies_for(gpu_launch_of(op), group)) {
    device_intrinsic(e, "cp.async.wait.all", (llvm_values){0});
  }
}
