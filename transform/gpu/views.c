// views.c: questions about the views of a buffer, and moving them to another.
#include "core/analysis/bounds.h"
#include "core/ops/linalg.h"
#include "core/ops/slice.h"
#include "transform/gpu/distribute.h"
#include "transform/gpu/staging.h"

ir_value *gpu_uncast(ir_value *shaped) {
  while (ir_is(shaped->op, IR_MEMREF_CAST) || ir_is(shaped->op, IR_TENSOR_CAST))
    shaped = ir_operand(shaped->op, 0);
  return shaped;
}

bool gpu_capacity(ir_context *ctx, ir_value *shaped, int_span *capacity) {
  *capacity = VEC_NEW(ctx->scratch, int_span, ir_rank(shaped));
  for (size_t dim = 0; dim < capacity->count; dim++) {
    if (!bounds_upper(ctx, sym_extent(ctx, shaped, dim), &capacity->at[dim])) return false;
    capacity->at[dim] = max_i64(capacity->at[dim], 0);
  }
  return ir_shape_count(*capacity) != IR_DYNAMIC;
}

int64_t gpu_row_dim(int_span shape) {
  int64_t dim = (int64_t)shape.count - 1;
  while (dim > 0 && shape.at[dim] == 1) dim--;
  return dim;
}

// Alignment, in elements

// The largest power of two up to `most` that divides `index * stride`.
static int64_t step_alignment(ir_context *ctx, const sym *index, int64_t stride, int64_t most) {
  int64_t own = stride == IR_DYNAMIC ? 1 : stride ? stride & -stride : most;
  while (most > own && !bounds_divisible(ctx, index, most / own)) most /= 2;
  return most;
}

static int64_t origin_alignment(ir_context *ctx, ir_value *memref, int64_t most) {
  for (; ir_has_trait(memref->op, IR_TRAIT_VIEW); memref = ir_operand(memref->op, 0)) {
    if (ir_is(memref->op, IR_MEMREF_REINTERPRET_CAST)) return 1;
    if (!ir_is(memref->op, IR_MEMREF_SUBVIEW)) continue;
    syms offsets = slice_of(ctx, memref->op).offsets;
    int_span strides = slice_whole(memref->op)->type->strides;
    for (size_t dim = 0; dim < offsets.count; dim++)
      most = step_alignment(ctx, offsets.at[dim], strides.at[dim], most);
  }
  return gpu_root_of(memref) && !memref->type->strided ? most : 1;
}

int64_t gpu_row_alignment(ir_context *ctx, ir_value *memref, size_t dim) {
  const ir_type *type = memref->type;
  int64_t size = (int64_t)dtype_size(type->scalar);
  if (type->strides.at[dim] != 1) return size;
  int64_t most = origin_alignment(ctx, memref, GPU_WIDEST_ACCESS / size);
  for (size_t other = 0; other < type->shape.count; other++)
    if (other != dim && type->shape.at[other] != 1)
      most = step_alignment(ctx, sym_int(ctx, 1), type->strides.at[other], most);
  return most * size;
}

// Users

static bool is_plain_view(const ir_op *op) {
  return ir_is(op, IR_MEMREF_SUBVIEW) || ir_is(op, IR_MEMREF_CAST);
}

ir_ops gpu_end_users(ir_context *ctx, const ir_value *memref) {
  ir_ops ends = {0}, users = ir_users(ctx, memref);
  for (size_t i = 0; i < users.count; i++) {
    ir_ops own = is_plain_view(users.at[i]) ? gpu_end_users(ctx, ir_result(users.at[i]))
                                            : SPAN_PART(users, i, 1);
    VEC_APPEND(ctx->scratch, ends, own);
  }
  return ends;
}

static bool accepts_any_strides(const ir_op *op) {
  switch (ir_kind(op)) {
  case IR_MEMREF_COPY:
  case IR_MEMREF_DEALLOC:
  case IR_MEMREF_DIM:
  case IR_MEMREF_LOAD:
  case IR_MEMREF_STORE:
  case IR_VECTOR_TRANSFER_READ:
  case IR_VECTOR_TRANSFER_WRITE: return true;
  default: return linalg_is_structured(op);
  }
}

bool gpu_can_move_views(ir_context *ctx, const ir_value *memref) {
  ir_ops users = gpu_end_users(ctx, memref);
  for (size_t i = 0; i < users.count; i++)
    if (!accepts_any_strides(users.at[i])) return false;
  return true;
}

static ir_value *same_view_of(rewriter *rw, ir_op *view, ir_value *source) {
  ir_context *ctx = rw->ctx;
  rewriter_before(rw, view);
  if (ir_is(view, IR_MEMREF_SUBVIEW))
    return slice_extract_dims(rw, source, slice_of(ctx, view), slice_kept_dims(ctx, view));
  const ir_type *type = source->type;
  type = ir_type_strided_memref(ctx, ir_result(view)->type->shape, type->element, type->strides,
                                type->offset);
  return rewriter_build_value(rw, IR_MEMREF_CAST, type, VALUES(source));
}

void gpu_move_views(rewriter *rw, ir_value *from, ir_value *to) {
  ir_ops users = ir_users(rw->ctx, from);
  for (size_t i = 0; i < users.count; i++) {
    ir_op *user = users.at[i];
    if (is_plain_view(user)) {
      gpu_move_views(rw, ir_result(user), same_view_of(rw, user, to));
      rewriter_erase_if_dead(rw, user);
    } else if (!ir_is(user, IR_MEMREF_DEALLOC)) {
      rewriter_replace_uses_in(rw, from, to, user);
    }
  }
}
