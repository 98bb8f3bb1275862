// storage.c: making, sharing and copying arrays.
// Each array whose `storage` is set holds one reference, except views on the C stack, which
// borrow. An element that the evaluator owns costs its own size and four bytes for its origin.
#include "core/eval/machine.h"

#include <stdlib.h>

void eval_discard(eval_storage *storage) {
  free(storage->owned);
  free(storage->history);
  storage->owned = storage->data = NULL;
  storage->undefined = NULL;
  storage->history = NULL;
}

void eval_release(eval_array *array) {
  eval_storage *storage = array->storage;
  array->storage = NULL;
  if (!storage || --storage->references) return;
  eval_discard(storage);
  free(storage);
}

void eval_share(eval_array *to, const eval_array *view) {
  eval_array shared = *view;
  shared.storage->references++;
  eval_release(to);
  *to = shared;
}

void eval_assign(eval_value *to, eval_value *from, bool move) {
  to->scalar = from->scalar;
  if (!to->array) return;
  if (!move) from->array->storage->references++;
  eval_release(to->array);
  *to->array = *from->array;
  if (move) from->array->storage = NULL;
}

void eval_set_dense_shape(eval_array *array, int_span shape) {
  int64_t stride = 1;
  array->rank = shape.count;
  array->offset = 0;
  for (size_t d = shape.count; d-- > 0;) {
    array->shape[d] = shape.at[d];
    array->strides[d] = stride;
    stride = wrap_mul(stride, shape.at[d]);
  }
}

int64_t eval_count(int_span shape) {
  for (size_t d = 0; d < shape.count; d++)
    if (shape.at[d] < 0) return -1;
  return eval_is_empty(shape) ? 0 : ir_shape_count(shape);
}

static eval_storage *attach_storage(dtype type, int_span shape, eval_array *out) {
  eval_release(out);
  eval_set_dense_shape(out, shape);
  out->storage = memory_allocate(1, sizeof *out->storage);
  *out->storage = (eval_storage){
      .references = 1,
      .count = eval_count(shape),
      .element_size = dtype_size(type),
      .element_mask = dtype_mask(type),
  };
  return out->storage;
}

void eval_borrow(dtype type, int_span shape, const void *data, eval_array *out) {
  eval_storage *storage = attach_storage(type, shape, out);
  storage->kind = STORAGE_BORROWED;
  storage->data = (void *)data;
}

kiln_status eval_allocate(const eval_step *step, dtype type, int_span shape, eval_origin undefined,
                          eval_array *out) {
  int64_t count = eval_count(shape);
  size_t size = dtype_size(type);
  if (count < 0 || (size_t)count > step->machine->memory_limit / (size + sizeof(eval_origin)))
    return eval_error(step, "the shape %s is negative, or too large for the evaluator",
                      eval_text(step, shape));

  eval_storage *storage = attach_storage(type, shape, out);
  size_t data_words = ((size_t)count * size + sizeof(eval_origin) - 1) / sizeof(eval_origin);
  storage->owned = storage->data = memory_allocate(data_words + count + 1, sizeof(eval_origin));
  storage->undefined = (eval_origin *)storage->owned + data_words;
  storage->born = step->machine->clock;
  for (int64_t i = 0; undefined && i < count; i++) storage->undefined[i] = undefined;
  return KILN_OK;
}

kiln_status eval_allocate_sized(const eval_step *step, size_t first, eval_origin undefined) {
  const ir_type *type = eval_result(step)->type;
  int64_t shape[MAX_RANK];
  TRY(eval_mixed(step, type->shape, &first, shape));
  return eval_allocate(step, type->scalar, (int_span){shape, type->shape.count, 0}, undefined,
                       eval_result(step)->array);
}

kiln_status eval_dense(const eval_step *step, const ir_attr *dense, eval_array *out) {
  const ir_type *type = dense->type;
  if (!dense->splat) {
    eval_borrow(type->scalar, type->shape, dense->data, out);
    return KILN_OK;
  }
  TRY(eval_allocate(step, type->scalar, type->shape, 0, out));
  if (out->storage->count) eval_fill(step, out, (eval_scalar){ir_dense_element(dense, 0), 0});
  return KILN_OK;
}

void eval_copy(const eval_step *step, const eval_array *to, const eval_array *from) {
  EVAL_FOR_POINTS (point, eval_shape(from))
    eval_set(step, to, point.at, eval_get(step, from, point.at));
}

void eval_fill(const eval_step *step, const eval_array *array, eval_scalar element) {
  EVAL_FOR_POINTS (point, eval_shape(array)) eval_set(step, array, point.at, element);
}

kiln_status eval_materialize(const eval_step *step, eval_value *to, const eval_array *view) {
  eval_array copy = {0};
  TRY(eval_allocate(step, to->type->scalar, eval_shape(view), 0, &copy));
  eval_copy(step, &copy, view);
  eval_release(to->array);
  *to->array = copy;
  return KILN_OK;
}

kiln_status eval_take_for_writing(const eval_step *step, size_t operand, eval_value *to) {
  eval_assign(to, step->operands.at[operand], step->last_use[operand]);
  const eval_storage *storage = to->array->storage;
  if (storage->references == 1 && storage->kind == STORAGE_VALUE) return KILN_OK;
  return eval_materialize(step, to, to->array);
}
