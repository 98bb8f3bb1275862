// mma.c: the collectives "mma" and "fragments": a warp's product, and the moves of its result.
// The layouts are those of the PTX ISA for `mma.m16n8k16` and, with tf32, `mma.m16n8k8`. With
// `g = lane / 4` and `t = lane % 4`, every fragment is made of *patches*, one to a register or two:
//  - A factor's patch is 8 rows or columns by 16 bytes of the sum. A lane has 4 of them: the `t`th
//    of row or column `g`. The left factor has four patches, the second 8 rows before the second 16
//    bytes, and the right one has two.
//  - The result's patch is 8 by 8. A lane has columns `2t` and `2t + 1` of row `g`. There are two.
#include "backends/cuda/tile.h"
#include "backends/llvm/access.h"
#include "backends/llvm/control.h"
#include "core/ops/linalg.h"
#include "transform/gpu/distribute.h"

enum { PATCH = 8, PATCH_BYTES = 16, STEP_ROWS = 16, STEP_SUMS = 4, MOST_UNROLLED_STEPS = 8 };

static LLVMValueRef lane_field(emitter *e, int64_t divisor, int64_t count, int64_t factor) {
  LLVMValueRef field = row_binary_int(e, LLVMUDiv, device_place_in(e, GPU_WARP), divisor);
  field = row_binary_int(e, LLVMMul, row_binary_int(e, LLVMURem, field, count), factor);
  return row_resize(e, field, e->i64, false);
}

// The result

// In registers it is a list: for each 16 rows, for each 8 columns, the four sums of an instruction.
typedef struct {
  size_t row_dim, column_dim;
  int64_t rows, columns; // Rounded up to whole instructions.
} result_shape;

static result_shape shape_within(int_span capacity) {
  size_t columns = (size_t)gpu_row_dim(capacity);
  size_t rows = (size_t)gpu_row_dim(SPAN_PART(capacity, 0, columns));
  return (result_shape){rows, columns, ceil_div(capacity.at[rows], STEP_ROWS) * STEP_ROWS,
                        ceil_div(capacity.at[columns], PATCH) * PATCH};
}

static bool is_in_registers(ir_value *tile) { return gpu_owners_of(gpu_root_of(tile)) == GPU_WARP; }

static result_shape shape_of(emitter *e, ir_value *tile) {
  int_span capacity = gpu_root_of(tile) ? gpu_root_of(tile)->type->shape : (int_span){0};
  if (is_in_registers(tile)) return shape_within(SPAN_PART(capacity, 1, capacity.count - 1));
  gpu_capacity(e->ctx, tile, &capacity);
  return shape_within(capacity);
}

static size_t sum_count(const emitter *e, result_shape s) {
  return (size_t)(s.rows * s.columns / e->target->warp_size);
}

int64_t device_fragment_bytes(const emitter *e, int_span capacity) {
  return (int64_t)(sum_count(e, shape_within(capacity)) * sizeof(float));
}

static tile_place place_of_sum(emitter *e, result_shape s, size_t number) {
  int64_t sum = (int64_t)number % STEP_SUMS, step = (int64_t)number / STEP_SUMS;
  int64_t across = s.columns / PATCH;
  tile_place place = {0};
  place.varying[s.row_dim] = lane_field(e, 4, PATCH, 1);
  place.varying[s.column_dim] = lane_field(e, 1, 4, 2);
  place.constant[s.row_dim] = step / across * STEP_ROWS + sum / 2 * PATCH;
  place.constant[s.column_dim] = step % across * PATCH + sum % 2;
  return place;
}

static bool moves_in_pairs(emitter *e, ir_value *tile, result_shape s) {
  return tile->type->shape.at[s.row_dim] == s.rows &&
         tile->type->shape.at[s.column_dim] == s.columns &&
         gpu_row_alignment(e->ctx, tile, s.column_dim) >= 2 * (int64_t)sizeof(float);
}

static row_access access_to_sum(emitter *e, const device_tile *t, result_shape s, size_t number) {
  if (is_in_registers(t->value))
    return (row_access){&t->memory,
                        row_address(e, e->f32, t->memory.base, index_constant(e, (int64_t)number))};
  tile_place place = place_of_sum(e, s, number);
  return (row_access){&t->memory, tile_address(e, t, &place),
                      row_both(e, tile_has(e, t, &place, s.row_dim, s.rows),
                               tile_has(e, t, &place, s.column_dim, s.columns))};
}

static llvm_values load_sums(emitter *e, ir_value *from, result_shape s) {
  device_tile t = tile_of(e, from);
  bool pairs = !is_in_registers(from) && moves_in_pairs(e, from, s);
  llvm_values sums = VEC_NEW(e->memory, llvm_values, sum_count(e, s));
  for (size_t i = 0; i < sums.count; i++) {
    tile_place place = place_of_sum(e, s, i - i % 2);
    sums.at[i] = pairs ? row_lane(e, tile_load(e, &t, &place, 2), i % 2)
                       : access_load(e, access_to_sum(e, &t, s, i), LLVMConstNull(e->f32));
  }
  return sums;
}

static LLVMValueRef pair_of(emitter *e, LLVMValueRef low, LLVMValueRef high) {
  return LLVMBuildInsertElement(e->builder, row_splat(e, low, 2), high, index_constant(e, 1), "");
}

static void store_sums(emitter *e, llvm_values sums, ir_value *to, result_shape s) {
  device_tile t = tile_of(e, to);
  bool pairs = !is_in_registers(to) && moves_in_pairs(e, to, s);
  for (size_t i = 0; i < sums.count; i += 1 + pairs) {
    tile_place place = place_of_sum(e, s, i);
    if (pairs)
      tile_store(e, &t, &place, pair_of(e, sums.at[i], sums.at[i + 1]));
    else
      access_store(e, access_to_sum(e, &t, s, i), sums.at[i]);
  }
}

static bool moves_fragments(const ir_op *op) {
  if (!ir_is(op, IR_LINALG_FILL) && !ir_is(op, IR_LINALG_COPY)) return false;
  ir_value *from = ir_operand(op, 0), *to = ir_operand(op, 1);
  return from->type->element == to->type->element && to->type->scalar.kind == DTYPE_F32 &&
         (is_in_registers(to) || (ir_is_memref(from->type) && is_in_registers(from)));
}

kiln_status device_emit_fragments(emitter *e, const ir_op *op) {
  if (!moves_fragments(op))
    return diag_error(e->ctx->diag, op->loc, "this is no fill or copy of a warp's registers");
  ir_value *from = ir_operand(op, 0), *to = ir_operand(op, 1);
  result_shape s = shape_of(e, is_in_registers(to) ? to : from);
  llvm_values sums = VEC_NEW(e->memory, llvm_values, sum_count(e, s));
  if (ir_is_memref(from->type)) sums = load_sums(e, from, s);
  for (size_t i = 0; i < sums.count && !ir_is_memref(from->type); i++)
    sums.at[i] = emit_scalar(e, from);
  store_sums(e, sums, to, s);
  return KILN_OK;
}

// The factors

typedef struct {
  device_tile tile;
  size_t outer_dim, depth_dim;
  int64_t extent; // Along the first, rounded up as the result's is.
  int64_t depth;  // Of a patch, in elements.
  bool is_left;
  enum { BY_ELEMENT, BY_MATRIX, BY_TRANSPOSED_MATRIX } reads;
} factor;

static factor factor_of(emitter *e, const ir_op *op, gpu_product p, result_shape s, bool is_left) {
  size_t input = is_left ? p.left : p.right;
  ir_value *value = ir_operand(op, input);
  factor f = {tile_of(e, value),
              (size_t)ir_map_find_dim(linalg_map(op, input), is_left ? p.rows : p.columns),
              (size_t)ir_map_find_dim(linalg_map(op, input), p.depth), is_left ? s.rows : s.columns,
              .is_left = is_left};
  f.depth = PATCH_BYTES / f.tile.element_bytes;
  int_span shape = value->type->shape;
  if (!device_is_shared(e, gpu_root_of(value)) || shape.at[f.outer_dim] != f.extent ||
      shape.at[f.depth_dim] == IR_DYNAMIC || shape.at[f.depth_dim] % (2 * f.depth))
    return f;
  if (gpu_row_alignment(e->ctx, value, f.depth_dim) == PATCH_BYTES)
    f.reads = BY_MATRIX;
  else if (f.depth == PATCH && gpu_row_alignment(e->ctx, value, f.outer_dim) == PATCH_BYTES)
    f.reads = BY_TRANSPOSED_MATRIX;
  return f;
}

// Where a step of the sum starts; `varying` may be NULL.
typedef struct {
  LLVMValueRef varying;
  int64_t constant;
} depth_offset;

static tile_place place_at(emitter *e, const factor *f, LLVMValueRef outer, LLVMValueRef depth,
                           depth_offset start) {
  tile_place place = {0};
  place.varying[f->outer_dim] = outer;
  place.varying[f->depth_dim] = start.varying ? index_add(e, depth, start.varying) : depth;
  place.constant[f->depth_dim] = start.constant;
  return place;
}

// Patches are numbered as the instructions take them, four to each 16 rows or columns.
static void add_patch_offset(const factor *f, size_t patch, tile_place *place) {
  int64_t low = patch % 2, high = patch / 2 % 2;
  place->constant[f->outer_dim] +=
      (int64_t)patch / 4 * STEP_ROWS + (f->is_left ? low : high) * PATCH;
  place->constant[f->depth_dim] += (f->is_left ? high : low) * f->depth;
}

// Each lane gives the address of one row of one patch: lanes 0 to 7 those of the first, and so on.
static void load_matrices(emitter *e, const factor *f, depth_offset start, size_t first,
                          llvm_values patches) {
  size_t count = patches.count - first < 4 ? 2 : 4;
  bool transposes = f->reads == BY_TRANSPOSED_MATRIX;
  LLVMValueRef outer = lane_field(e, f->is_left ? 8 : 16, (int64_t)count / 2, PATCH);
  LLVMValueRef depth = lane_field(e, f->is_left ? 16 : 8, 2, f->depth);
  LLVMValueRef *rows = transposes ? &depth : &outer;
  *rows = index_add(e, *rows, lane_field(e, 1, PATCH, 1));
  tile_place place = place_at(e, f, outer, depth, start);
  add_patch_offset(f, first, &place);
  LLVMValueRef address = device_pointer_in(e, tile_address(e, &f->tile, &place), DEVICE_SHARED);
  const char *name = arena_format(e->memory, "llvm.nvvm.ldmatrix.sync.aligned.m8n8.x%zu%s.b16",
                                  count, transposes ? ".trans" : "");
  LLVMValueRef loaded = row_intrinsic(e, name, LLVM_VALUES(address));
  device_keep_together(e, loaded);
  for (unsigned i = 0; i < count; i++)
    patches.at[first + i] = LLVMBuildExtractValue(e->builder, loaded, i, "");
}

// What lies outside the factor is zero.
static LLVMValueRef load_element(emitter *e, const factor *f, const tile_place *place) {
  const device_tile *t = &f->tile;
  int64_t depth = t->value->type->shape.at[f->depth_dim];
  bool has_whole_steps = depth != IR_DYNAMIC && depth % (2 * f->depth) == 0;
  LLVMValueRef exists =
      row_both(e, tile_has(e, t, place, f->outer_dim, f->extent),
               tile_has(e, t, place, f->depth_dim, has_whole_steps ? 0 : INT64_MAX));
  return access_load(e, (row_access){&t->memory, tile_address(e, t, place), exists},
                     LLVMConstNull(t->memory.element));
}

static LLVMValueRef load_patch(emitter *e, const factor *f, depth_offset start, size_t patch) {
  tile_place place =
      place_at(e, f, lane_field(e, 4, PATCH, 1), lane_field(e, 1, 4, f->depth / 4), start);
  add_patch_offset(f, patch, &place);
  LLVMValueRef bits = load_element(e, f, &place);
  place.constant[f->depth_dim]++;
  if (f->depth == PATCH) bits = pair_of(e, bits, load_element(e, f, &place));
  return LLVMBuildBitCast(e->builder, bits, e->i32, "");
}

// As the instruction takes it. By itself it would cut an f32 short instead of rounding it.
static LLVMValueRef as_argument(emitter *e, dtype type, LLVMValueRef bits) {
  if (type.kind == DTYPE_F16)
    return LLVMBuildBitCast(e->builder, bits, row_type(LLVMHalfTypeInContext(e->llvm), 2), "");
  if (type.kind == DTYPE_BF16) return bits;
  return device_intrinsic(e, "f2tf32.rna",
                          LLVM_VALUES(LLVMBuildBitCast(e->builder, bits, e->f32, "")));
}

static llvm_values load_patches(emitter *e, const factor *f, depth_offset start) {
  llvm_values patches = VEC_NEW(e->memory, llvm_values, (size_t)(f->extent / PATCH * 2));
  for (size_t i = 0; i < patches.count; i++) {
    if (f->reads == BY_ELEMENT)
      patches.at[i] = load_patch(e, f, start, i);
    else if (i % 4 == 0)
      load_matrices(e, f, start, i, patches);
    patches.at[i] = as_argument(e, f->tile.value->type->scalar, patches.at[i]);
  }
  return patches;
}

// The product

static const char *instruction_for(dtype type) {
  return type.kind == DTYPE_F16    ? "mma.m16n8k16.row.col.f32.f32"
         : type.kind == DTYPE_BF16 ? "mma.m16n8k16.row.col.bf16"
                                   : "mma.m16n8k8.row.col.tf32";
}

static void add_step(emitter *e, const factor *left, const factor *right, depth_offset start,
                     llvm_values sums) {
  llvm_values a = load_patches(e, left, start), b = load_patches(e, right, start);
  LLVMValueRef *own = sums.at;
  for (size_t i = 0; i < a.count; i += 4) {
    for (size_t k = 0; k < b.count; k += 2, own += STEP_SUMS) {
      LLVMValueRef next =
          device_intrinsic(e, instruction_for(left->tile.value->type->scalar),
                           LLVM_VALUES(a.at[i], a.at[i + 1], a.at[i + 2], a.at[i + 3], b.at[k],
                                       b.at[k + 1], own[0], own[1], own[2], own[3]));
      device_keep_together(e, next);
      for (unsigned n = 0; n < STEP_SUMS; n++)
        own[n] = LLVMBuildExtractValue(e->builder, next, n, "");
    }
  }
}

static llvm_values add_steps(emitter *e, const factor *left, const factor *right,
                             llvm_values sums) {
  int64_t step = 2 * left->depth, depth = left->tile.value->type->shape.at[left->depth_dim];
  if (depth != IR_DYNAMIC && depth <= MOST_UNROLLED_STEPS * step) {
    for (int64_t start = 0; start < depth; start += step)
      add_step(e, left, right, (depth_offset){NULL, start}, sums);
    return sums;
  }
  control_range range = {index_constant(e, 0), left->tile.memory.sizes[left->depth_dim],
                         index_constant(e, step)};
  control_loop loop = control_begin_loop(e, range, sums);
  sums = VEC_COPY(e->memory, loop.carried);
  add_step(e, left, right, (depth_offset){loop.iv}, sums);
  return control_end_loop(e, &loop, sums);
}

kiln_status device_emit_mma(emitter *e, const ir_op *op) {
  gpu_product p;
  const char *problem = gpu_product_of(e->ctx, op, &p);
  if (problem) return diag_error(e->ctx->diag, op->loc, "%s", problem);
  ir_value *result = linalg_inits(op).at[0];
  result_shape s = shape_of(e, result);
  factor left = factor_of(e, op, p, s, true), right = factor_of(e, op, p, s, false);
  store_sums(e, add_steps(e, &left, &right, load_sums(e, result, s)), result, s);
  return KILN_OK;
}
