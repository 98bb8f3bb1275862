// views.c: the ops that tensors and memrefs have alike, and the boxes that slices name.
// Casts and reshapes share storage and cost O(rank). No op here compares its result with the
// result's type: that is done after every step.
#include "core/eval/machine.h"

#include "core/ops/slice.h"
#include "core/ops/tensor.h"

kiln_status eval_alias(eval_step *step) {
  eval_share(eval_result(step)->array, eval_operand(step, 0));
  return KILN_OK;
}

kiln_status eval_dim(eval_step *step) {
  const eval_array *array = eval_operand(step, 0);
  int64_t dim;
  TRY(eval_integer(step, 1, "the dimension", &dim));
  if (dim < 0 || (size_t)dim >= array->rank)
    return eval_error(step, "a value of rank %zu has no dimension %" PRId64, array->rank, dim);
  eval_result(step)->scalar = eval_index(array->shape[dim]);
  return KILN_OK;
}

kiln_status eval_extract(eval_step *step) {
  int64_t position[MAX_RANK];
  TRY(eval_position(step, 1, eval_operand(step, 0), position));
  eval_result(step)->scalar = eval_get(step, eval_operand(step, 0), position);
  return KILN_OK;
}

// A list that an accessor makes in scratch memory, decoded on the step's first run and then kept.
static int_span decoded_list(eval_step *step, int_span (*decode)(ir_context *, const ir_op *)) {
  eval_machine *machine = step->machine;
  if (!step->plan) {
    int_span list = decode(machine->ctx, step->op);
    list = VEC_COPY(&machine->memory, list);
    step->plan = arena_copy(&machine->memory, &list, 1, sizeof list);
  }
  return *(const int_span *)step->plan;
}

// Reshapes

static int64_t group_size(const int64_t *shape, size_t count) {
  return eval_count((int_span){(int64_t *)shape, count, 0});
}

kiln_status eval_expand_shape(eval_step *step) {
  const eval_array *source = eval_operand(step, 0);
  int_span groups = decoded_list(step, reshape_groups);
  eval_array view = {source->storage, step->attr->ints.count, source->offset};
  size_t next = 1, first = 0;
  TRY(eval_mixed(step, step->attr->ints, &next, view.shape));
  for (size_t g = 0; g < groups.count; first += (size_t)groups.at[g++]) {
    size_t count = (size_t)groups.at[g];
    if (group_size(view.shape + first, count) != source->shape[g])
      return eval_error(step, "cannot expand a size of %" PRId64 " to %s", source->shape[g],
                        eval_text(step, (int_span){view.shape + first, count, 0}));
    int64_t stride = source->strides[g];
    for (size_t d = first + count; d-- > first;) {
      view.strides[d] = stride;
      stride = wrap_mul(stride, view.shape[d]);
    }
  }
  eval_share(eval_result(step)->array, &view);
  return KILN_OK;
}

// Whether one stride steps through all of these dimensions.
static bool common_stride(const eval_array *array, size_t first, size_t count, int64_t *stride) {
  int64_t inner_size = 1;
  *stride = 1;
  for (size_t d = first + count; d-- > first;) {
    if (array->shape[d] == 1) continue;
    if (inner_size == 1) *stride = array->strides[d];
    if (array->strides[d] != wrap_mul(*stride, inner_size)) return false;
    inner_size = wrap_mul(inner_size, array->shape[d]);
  }
  return true;
}

kiln_status eval_collapse_shape(eval_step *step) {
  const eval_array *source = eval_operand(step, 0);
  int_span groups = decoded_list(step, reshape_groups);
  eval_array view = {source->storage, groups.count, source->offset};
  size_t first = 0;
  for (size_t g = 0; g < groups.count; first += (size_t)groups.at[g++]) {
    size_t count = (size_t)groups.at[g];
    view.shape[g] = group_size(source->shape + first, count);
    if (view.shape[g] < 0) return eval_error(step, "the size of dimension %zu overflows", g);
    if (!common_stride(source, first, count, &view.strides[g]) &&
        !eval_is_empty(eval_shape(source)))
      return eval_error(step, "cannot collapse dimensions that are not contiguous: strides %s",
                        eval_text(step, eval_strides(source)));
  }
  eval_share(eval_result(step)->array, &view);
  return KILN_OK;
}

// Slices

eval_array eval_box(const eval_array *whole, const int64_t *corner, int_span shape) {
  eval_array box = *whole;
  for (size_t d = 0; d < whole->rank; d++) {
    box.offset = wrap_add(box.offset, wrap_mul(corner[d], whole->strides[d]));
    box.shape[d] = shape.at[d];
  }
  return box;
}

static bool range_fits(int64_t offset, int64_t size, int64_t stride, int64_t extent) {
  if (size <= 0) return size == 0;
  __int128_t last = offset + (__int128_t)(size - 1) * stride;
  return offset >= 0 && offset < extent && last >= 0 && last < extent;
}

kiln_status eval_slice_lists(const eval_step *step, size_t first, eval_lists *out) {
  TRY(eval_mixed(step, ir_op_ints(step->op, "static_offsets"), &first, out->offsets));
  TRY(eval_mixed(step, ir_op_ints(step->op, "static_sizes"), &first, out->sizes));
  return eval_mixed(step, ir_op_ints(step->op, "static_strides"), &first, out->strides);
}

kiln_status eval_slice(eval_step *step, size_t first, const eval_array *whole, eval_array *box) {
  eval_lists s = {0};
  TRY(eval_slice_lists(step, first, &s));
  for (size_t d = 0; d < whole->rank; d++)
    if (!range_fits(s.offsets[d], s.sizes[d], s.strides[d], whole->shape[d]))
      return eval_error(step,
                        "'%s' is out of bounds: offset %" PRId64 ", size %" PRId64
                        " and stride %" PRId64 " in dimension %zu, which has size %" PRId64,
                        step->op->def->name, s.offsets[d], s.sizes[d], s.strides[d], d,
                        whole->shape[d]);
  *box = eval_box(whole, s.offsets, (int_span){s.sizes, whole->rank, 0});
  int_span kept = decoded_list(step, slice_kept_dims);
  box->rank = kept.count;
  for (size_t i = 0; i < kept.count; i++) {
    box->shape[i] = s.sizes[kept.at[i]];
    box->strides[i] = wrap_mul(whole->strides[kept.at[i]], s.strides[kept.at[i]]);
  }
  return KILN_OK;
}

kiln_status eval_insert_slice(eval_step *step, const eval_array *whole) {
  const eval_array *part = eval_operand(step, 0);
  eval_array box;
  TRY(eval_slice(step, 2, whole, &box));
  TRY(eval_check_same_shape(step, eval_shape(part), eval_shape(&box)));
  eval_copy(step, &box, part);
  return KILN_OK;
}
