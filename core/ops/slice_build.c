// slice_build.c: reads, compares and builds boxes.
#include "core/ops/slice.h"

#include "core/analysis/bounds.h"
#include "core/ops/shape_rules.h"
#include "core/ops/tensor.h"

static bool inserts(const ir_op *op) {
  return ir_is(op, IR_TENSOR_INSERT_SLICE) || ir_is(op, IR_TENSOR_PARALLEL_INSERT_SLICE);
}

slice slice_of(ir_context *ctx, const ir_op *op) {
  size_t first = inserts(op) ? 2 : 1;
  return (slice){sym_mixed(ctx, ir_op_ints(op, "static_offsets"), ir_op_segment(op, first)),
                 sym_mixed(ctx, ir_op_ints(op, "static_sizes"), ir_op_segment(op, first + 1)),
                 sym_mixed(ctx, ir_op_ints(op, "static_strides"), ir_op_segment(op, first + 2))};
}

ir_value *slice_whole(const ir_op *op) { return ir_operand(op, inserts(op) ? 1 : 0); }
ir_value *slice_part(const ir_op *op) { return inserts(op) ? ir_operand(op, 0) : ir_result(op); }

int_span slice_kept_dims(ir_context *ctx, const ir_op *op) {
  int_span sizes = ir_op_ints(op, "static_sizes"), shape = slice_part(op)->type->shape, kept = {0};
  for (size_t i = 0; i < sizes.count; i++) {
    if (kept.count < shape.count && sizes.at[i] == shape.at[kept.count])
      VEC_PUSH(ctx->scratch, kept, (int64_t)i);
    else if (sizes.at[i] != 1)
      return (int_span){0};
  }
  return kept;
}

slice slice_from_origin(ir_context *ctx, syms sizes) {
  slice s = {VEC_COPY(ctx->scratch, sizes), VEC_COPY(ctx->scratch, sizes),
             VEC_COPY(ctx->scratch, sizes)};
  for (size_t i = 0; i < sizes.count; i++) {
    s.offsets.at[i] = sym_int(ctx, 0);
    s.strides.at[i] = sym_int(ctx, 1);
  }
  return s;
}

slice slice_all(ir_context *ctx, ir_value *shaped) {
  return slice_from_origin(ctx, sym_shape(ctx, shaped));
}

bool slice_equal(slice a, slice b) {
  return syms_equal(a.offsets, b.offsets) && syms_equal(a.sizes, b.sizes) &&
         syms_equal(a.strides, b.strides);
}

bool slice_has_unit_strides(slice s) {
  for (size_t i = 0; i < s.strides.count; i++)
    if (!sym_is(s.strides.at[i], 1)) return false;
  return true;
}

bool slice_covers(ir_context *ctx, slice s, ir_value *shaped) {
  for (size_t i = 0; i < s.sizes.count; i++)
    if (!sym_is(s.offsets.at[i], 0) || !sym_equal(s.sizes.at[i], sym_extent(ctx, shaped, i)))
      return false;
  return slice_has_unit_strides(s);
}

static bool ends_before(ir_context *ctx, slice a, slice b, size_t i) {
  int64_t stride = sym_static(a.strides.at[i]);
  if (stride <= 0 || sym_static(b.strides.at[i]) <= 0) return false;
  const sym *reach = sym_scale(ctx, sym_plus(ctx, a.sizes.at[i], -1), stride);
  return bounds_prove_lt(ctx, sym_add(ctx, a.offsets.at[i], reach), b.offsets.at[i]);
}

bool slices_disjoint(ir_context *ctx, slice a, slice b) {
  for (size_t i = 0; i < a.sizes.count; i++)
    if (ends_before(ctx, a, b, i) || ends_before(ctx, b, a, i)) return true;
  return false;
}

static int_span pick(ir_context *ctx, int_span list, int_span positions) {
  int_span picked = VEC_NEW(ctx->scratch, int_span, positions.count);
  for (size_t i = 0; i < picked.count; i++) picked.at[i] = list.at[positions.at[i]];
  return picked;
}

// As in MLIR, zero times anything is known.
static int64_t static_product(int64_t a, int64_t b) { return a && b ? extent_mul(a, b) : 0; }

const ir_type *slice_subview_type(ir_context *ctx, const ir_type *whole, int_span offsets,
                                  int_span sizes, int_span strides, int_span kept_dims) {
  int_span steps = VEC_NEW(ctx->scratch, int_span, sizes.count);
  int64_t offset = whole->offset;
  for (size_t i = 0; i < sizes.count; i++) {
    offset = extent_add(offset, static_product(offsets.at[i], whole->strides.at[i]));
    steps.at[i] = static_product(strides.at[i], whole->strides.at[i]);
  }
  const ir_type *type = ir_type_strided_memref(ctx, pick(ctx, sizes, kept_dims), whole->element,
                                               pick(ctx, steps, kept_dims), offset);
  return ir_type_in_memory_space(ctx, type, whole->memory_space);
}

// MLIR refuses a static offset unless the box starts and ends inside the tensor, even if the box is
// empty or in code that never runs. Such an offset stays an operand.
static bool offset_can_be_static(const ir_value *whole, slice s, size_t dim) {
  int64_t offset = sym_static(s.offsets.at[dim]), extent = whole->type->shape.at[dim];
  int64_t size = sym_static(s.sizes.at[dim]), stride = sym_static(s.strides.at[dim]);
  if (offset < 0 || extent == IR_DYNAMIC) return offset >= 0;
  int64_t last = size > 0 && stride > 0 ? extent_add(offset, extent_mul(size - 1, stride)) : offset;
  return last != IR_DYNAMIC && last < extent;
}

size_t slice_operand_count(const ir_value *whole, slice s) {
  size_t count = 0;
  for (size_t dim = 0; dim < s.sizes.count; dim++)
    count += (size_t)!offset_can_be_static(whole, s, dim) + sym_stays_operand(s.sizes.at[dim]) +
             sym_stays_operand(s.strides.at[dim]);
  return count;
}

// A box in split form, after the operands that come first.
typedef struct {
  ir_values operands;
  int_span segments, offsets, sizes, strides;
} built_box;

static int_span build_list(rewriter *rw, built_box *box, syms list) {
  size_t before = box->operands.count;
  int_span statics = sym_build_mixed(rw, list, &box->operands);
  VEC_PUSH(rw->scratch, box->segments, (int64_t)(box->operands.count - before));
  return statics;
}

static built_box build_box(rewriter *rw, ir_values leading, slice s) {
  built_box box = {VEC_COPY(rw->scratch, leading)};
  for (size_t i = 0; i < leading.count; i++) VEC_PUSH(rw->scratch, box.segments, 1);
  box.offsets = VEC_NEW(rw->scratch, int_span, s.offsets.count);
  for (size_t dim = 0; dim < s.offsets.count; dim++) {
    bool is_static = offset_can_be_static(leading.at[leading.count - 1], s, dim);
    box.offsets.at[dim] = is_static ? s.offsets.at[dim]->constant : IR_DYNAMIC;
    if (!is_static) VEC_PUSH(rw->scratch, box.operands, sym_build(rw, s.offsets.at[dim]));
  }
  VEC_PUSH(rw->scratch, box.segments, (int64_t)(box.operands.count - leading.count));
  box.sizes = build_list(rw, &box, s.sizes);
  box.strides = build_list(rw, &box, s.strides);
  return box;
}

static ir_op *build_op(rewriter *rw, ir_op_kind kind, const built_box *box, ir_types types) {
  ir_context *ctx = rw->ctx;
  return rewriter_build(
      rw, &(ir_op_state){kind, .operands = box->operands, .types = types,
                         .attrs = ATTRS({IR_SEGMENTS, ir_attr_ints(ctx, 32, box->segments)},
                                        {"static_offsets", ir_attr_ints(ctx, 64, box->offsets)},
                                        {"static_sizes", ir_attr_ints(ctx, 64, box->sizes)},
                                        {"static_strides", ir_attr_ints(ctx, 64, box->strides)})});
}

ir_value *slice_extract_dims(rewriter *rw, ir_value *whole, slice s, int_span kept_dims) {
  ir_context *ctx = rw->ctx;
  built_box box = build_box(rw, VALUES(whole), s);
  bool is_view = ir_is_memref(whole->type);
  const ir_type *type =
      is_view ? slice_subview_type(ctx, whole->type, box.offsets, box.sizes, box.strides, kept_dims)
              : ir_type_tensor(ctx, pick(ctx, box.sizes, kept_dims), whole->type->element);
  return ir_result(
      build_op(rw, is_view ? IR_MEMREF_SUBVIEW : IR_TENSOR_EXTRACT_SLICE, &box, TYPES(type)));
}

ir_value *slice_extract(rewriter *rw, ir_value *whole, slice s) {
  int_span all = VEC_NEW(rw->scratch, int_span, s.sizes.count);
  for (size_t i = 0; i < all.count; i++) all.at[i] = (int64_t)i;
  return slice_extract_dims(rw, whole, s, all);
}

ir_op *slice_build_insert(rewriter *rw, ir_op_kind kind, ir_value *part, ir_value *whole, slice s) {
  // Nothing but the inserts themselves may stand in an `scf.forall.in_parallel`.
  ir_point point = rw->point;
  bool is_parallel = kind == IR_TENSOR_PARALLEL_INSERT_SLICE;
  if (is_parallel) rw->point = (ir_point){point.block->parent->block, point.block->parent};
  built_box box = build_box(rw, VALUES(part, whole), s);
  if (ir_rank(part) == box.sizes.count)
    box.operands.at[0] =
        tensor_cast(rw, part, ir_type_tensor(rw->ctx, box.sizes, part->type->element));
  rw->point = point;
  return build_op(rw, kind, &box, is_parallel ? (ir_types){0} : TYPES(whole->type));
}

ir_value *slice_insert(rewriter *rw, ir_value *part, ir_value *whole, slice s) {
  return ir_result(slice_build_insert(rw, IR_TENSOR_INSERT_SLICE, part, whole, s));
}
