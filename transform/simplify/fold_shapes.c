// fold_shapes.c: makes shapes static where their sizes are constant, and forwards slices.
// A value that becomes static is cast back for its users. Each user that can take the static value
// does so, and casts its own result back in turn, so the casts travel down and cancel.
#include "core/ops/scf.h"
#include "core/ops/tensor.h"
#include "transform/gpu/mapping.h"
#include "transform/simplify/simplify.h"

static bool replace_cast(rewriter *rw, ir_op *op, ir_value *value) {
  const ir_type *type = ir_result(op)->type;
  if (!ir_shapes_compatible(value->type->shape, type->shape)) return false;
  rewriter_replace_op(rw, op, VALUES(tensor_cast(rw, value, type)));
  return true;
}

static bool has_constant_index(ir_context *ctx, const ir_op *op) {
  for (size_t i = 0; i < op->operands.count; i++)
    if (sym_is_constant(sym_of(ctx, ir_operand(op, i)))) return true;
  return false;
}

static bool rebuild_insert(rewriter *rw, ir_op *op) {
  slice box = slice_of(rw->ctx, op);
  int_span kept = slice_kept_dims(rw->ctx, op), shape = VEC_COPY(rw->scratch, kept);
  for (size_t i = 0; i < kept.count; i++) shape.at[i] = sym_static(box.sizes.at[kept.at[i]]);
  rewriter_before(rw, op->results.count ? op : ir_parent(op));
  ir_value *part = tensor_cast(rw, slice_part(op),
                               ir_type_tensor(rw->ctx, shape, slice_part(op)->type->element));
  rewriter_before(rw, op);
  ir_op *rebuilt = slice_build_insert(rw, ir_kind(op), part, slice_whole(op), box);
  rewriter_inherit(rw, op, rebuilt);
  rewriter_dissolve_op(rw, op, rebuilt->results);
  return true;
}

// The value behind a cast that only forgets sizes, or NULL.
static ir_value *more_static(const ir_value *value) {
  if (!ir_is(value->op, IR_TENSOR_CAST)) return NULL;
  ir_value *source = ir_operand(value->op, 0);
  for (size_t i = 0; i < ir_rank(value); i++)
    if (value->type->shape.at[i] != IR_DYNAMIC && source->type->shape.at[i] == IR_DYNAMIC)
      return NULL;
  return source;
}

static void refine(rewriter *rw, ir_value *value, const ir_type *type) {
  const ir_type *old = value->type;
  ir_ops users = ir_users(rw->ctx, value);
  rewriter_set_type(rw, value, type);
  if (value->op)
    rewriter_after(rw, value->op);
  else
    rewriter_at_start(rw, value->block);
  ir_value *cast = tensor_cast(rw, value, old);
  for (size_t i = 0; i < users.count; i++)
    for (size_t j = 0; j < users.at[i]->operands.count; j++)
      if (ir_operand(users.at[i], j) == value &&
          !(j == 1 && ir_is(users.at[i], IR_TENSOR_PARALLEL_INSERT_SLICE)))
        rewriter_set_operand(rw, users.at[i], j, cast);
}

static bool refine_carried(rewriter *rw, ir_op *loop, size_t position, const ir_type *type) {
  if (!loop_keeps_shape(loop, position)) return false;
  refine(rw, loop_carried(loop).at[position], type);
  refine(rw, loop->results.at[position], type);
  ir_op *yield = ir_body(loop)->last;
  rewriter_before(rw, yield);
  if (ir_is(loop, IR_SCF_FOR))
    rewriter_set_operand(rw, yield, position, tensor_cast(rw, ir_operand(yield, position), type));
  return true;
}

static bool reads_any_shape(const ir_op *op, size_t operand) {
  if (linalg_is_structured(op)) return true;
  return operand == 0 && (ir_is(op, IR_TENSOR_EXTRACT_SLICE) || ir_is(op, IR_TENSOR_EXTRACT) ||
                          ir_is(op, IR_VECTOR_TRANSFER_READ) || ir_is(op, IR_VECTOR_GATHER));
}

static bool absorb_casts(rewriter *rw, ir_op *op) {
  bool changed = false;
  for (size_t i = 0; i < op->operands.count; i++) {
    ir_value *source = more_static(ir_operand(op, i));
    if (!source) continue;
    ir_value *result = ir_tied_result(op, i);
    if (result)
      refine(rw, result, source->type);
    else if (ir_has_trait(op, IR_TRAIT_LOOP)
                 ? !refine_carried(rw, op, i - loop_first_init(op), source->type)
                 : !reads_any_shape(op, i))
      continue;
    rewriter_set_operand(rw, op, i, source);
    changed = true;
  }
  return changed;
}

static bool simplify_cast(rewriter *rw, ir_op *op) {
  ir_value *source = ir_operand(op, 0);
  if (source->type == ir_result(op)->type) return replace_cast(rw, op, source);
  return ir_is(source->op, IR_TENSOR_CAST) && replace_cast(rw, op, ir_operand(source->op, 0));
}

static bool is_zero(syms list) {
  for (size_t i = 0; i < list.count; i++)
    if (!sym_is(list.at[i], 0)) return false;
  return true;
}

static bool has_negative_size(syms sizes) {
  for (size_t i = 0; i < sizes.count; i++)
    if (sym_is_constant(sizes.at[i]) && sizes.at[i]->constant < 0) return true;
  return false;
}

static bool has_simpler_box(ir_context *ctx, const ir_op *op, size_t tensors) {
  slice box = slice_of(ctx, op);
  return tensors + slice_operand_count(slice_whole(op), box) < op->operands.count &&
         !has_negative_size(box.sizes);
}

bool simplify_static_shapes(rewriter *rw, ir_op *op) {
  ir_context *ctx = rw->ctx;
  switch (ir_kind(op)) {
  case IR_TENSOR_CAST: return simplify_cast(rw, op);
  case IR_TENSOR_EMPTY:
    return has_constant_index(ctx, op) && !has_negative_size(sym_shape(ctx, ir_result(op))) &&
           replace_cast(rw, op, tensor_empty_like(rw, ir_result(op), ir_result(op)->type->element));
  case IR_TENSOR_PAD:
    return !ir_op_attr(op, "nofold") && is_zero(tensor_pad_low(ctx, op)) &&
           is_zero(tensor_pad_high(ctx, op)) && replace_cast(rw, op, ir_operand(op, 0));
  case IR_TENSOR_EXTRACT_SLICE:
    if (!has_simpler_box(ctx, op, 1)) break;
    return replace_cast(
        rw, op,
        slice_extract_dims(rw, slice_whole(op), slice_of(ctx, op), slice_kept_dims(ctx, op)));
  case IR_TENSOR_INSERT_SLICE:
  case IR_TENSOR_PARALLEL_INSERT_SLICE:
    if (!has_simpler_box(ctx, op, 2)) break;
    return rebuild_insert(rw, op);
  default: break;
  }
  return absorb_casts(rw, op);
}

static bool has_same_box(ir_context *ctx, const ir_op *a, ir_op_kind kind, const ir_op *b) {
  return ir_is(a, kind) && slice_equal(slice_of(ctx, a), slice_of(ctx, b));
}

// Two slices of one box may drop different unit dimensions.
static syms part_sizes(ir_context *ctx, const ir_op *op) {
  int_span kept = slice_kept_dims(ctx, op);
  syms all = slice_of(ctx, op).sizes, sizes = VEC_NEW(ctx->scratch, syms, kept.count);
  for (size_t i = 0; i < kept.count; i++) sizes.at[i] = all.at[kept.at[i]];
  return sizes;
}

// A part that is both used and inserted needs a buffer of its own, and shared memory is scarce.
static bool would_take_shared_memory(const ir_op *extract) {
  gpu_group group = gpu_group_of(extract);
  return (group == GPU_BLOCK || group == GPU_WARP) && !ir_has_one_use(slice_whole(extract));
}

static bool simplify_extract(rewriter *rw, ir_op *op) {
  ir_context *ctx = rw->ctx;
  ir_value *whole = slice_whole(op), *part = slice_part(op);
  if (ir_rank(part) == ir_rank(whole) && slice_covers(ctx, slice_of(ctx, op), whole))
    return replace_cast(rw, op, whole);
  if (has_same_box(ctx, whole->op, IR_TENSOR_INSERT_SLICE, op) &&
      syms_equal(part_sizes(ctx, whole->op), part_sizes(ctx, op)) && !would_take_shared_memory(op))
    return replace_cast(rw, op, slice_part(whole->op));
  return false;
}

static bool simplify_insert(rewriter *rw, ir_op *op) {
  ir_context *ctx = rw->ctx;
  ir_value *whole = slice_whole(op), *part = slice_part(op);
  if (ir_rank(part) == ir_rank(whole) && slice_covers(ctx, slice_of(ctx, op), whole))
    return replace_cast(rw, op, part);
  if (has_same_box(ctx, part->op, IR_TENSOR_EXTRACT_SLICE, op) && slice_whole(part->op) == whole)
    return replace_cast(rw, op, whole);
  if (!ir_has_one_use(whole) || !has_same_box(ctx, whole->op, IR_TENSOR_INSERT_SLICE, op))
    return false;
  rewriter_set_operand(rw, op, 1, slice_whole(whole->op));
  return true;
}

// Whether the size of each group decides the sizes in it.
static bool groups_fix_sizes(int_span groups, int_span shape) {
  for (size_t g = 0, dim = 0; g < groups.count; g++) {
    size_t dynamic = 0;
    for (int64_t i = 0; i < groups.at[g]; i++, dim++) {
      if (shape.at[dim] == 0) return false;
      dynamic += shape.at[dim] == IR_DYNAMIC;
    }
    if (dynamic > 1) return false;
  }
  return true;
}

// An expansion that undoes a collapse, although it may have its dynamic sizes from elsewhere: the
// check in front of it has shown them to be the same.
static bool simplify_expand(rewriter *rw, ir_op *op) {
  const ir_op *collapse = ir_operand(op, 0)->op;
  const ir_type *type = ir_result(op)->type;
  if (!ir_is(collapse, IR_TENSOR_COLLAPSE_SHAPE) || ir_operand(collapse, 0)->type != type)
    return false;
  int_span groups = reshape_groups(rw->ctx, op);
  return int_span_equal(groups, reshape_groups(rw->ctx, collapse)) &&
         groups_fix_sizes(groups, type->shape) && replace_cast(rw, op, ir_operand(collapse, 0));
}

bool simplify_slices(rewriter *rw, ir_op *op) {
  if (ir_is(op, IR_TENSOR_EXPAND_SHAPE)) return simplify_expand(rw, op);
  if (ir_is(op, IR_TENSOR_EXTRACT_SLICE)) return simplify_extract(rw, op);
  return ir_is(op, IR_TENSOR_INSERT_SLICE) && simplify_insert(rw, op);
}
