// tensor.c: allocating and describing host tensors.
#include "core/support/tensor.h"

#include "core/support/pages.h"

#include <stdlib.h>

#define MAX_TENSOR_BYTES (INT64_C(1) << 39)

static kiln_status refuse_shape(diag_engine *diag, const host_tensor *tensor, const char *why) {
  strbuf type = {0};
  tensor_print_type(tensor, &type);
  diag_report(diag, DIAG_ERROR, NULL, "cannot allocate %s: %s", strbuf_text(&type), why);
  strbuf_destroy(&type);
  return KILN_REFUSED;
}

kiln_status tensor_create(diag_engine *diag, dtype type, int_span shape, host_tensor *out) {
  *out = (host_tensor){.type = type};
  if (shape.count > MAX_RANK)
    return diag_error(diag, NULL, "a tensor has rank %zu; the limit is %d", shape.count, MAX_RANK);
  out->rank = shape.count;
  for (size_t i = 0; i < shape.count; i++) out->shape[i] = shape.at[i];

  int64_t bytes = int_span_find(shape, 0) < 0 ? (int64_t)dtype_size(type) : 0;
  for (size_t i = 0; i < shape.count; i++) {
    if (shape.at[i] < 0) return refuse_shape(diag, out, "an extent is negative");
    if (__builtin_mul_overflow(bytes, shape.at[i], &bytes) || bytes > MAX_TENSOR_BYTES)
      return refuse_shape(diag, out, "it is too large");
  }
  // `calloc` leaves the pages of a large tensor untouched until they are used.
  out->owned = calloc(1, (size_t)bytes + TENSOR_ALIGNMENT);
  if (!out->owned) return refuse_shape(diag, out, "out of memory");
  out->data = (char *)out->owned + (-(uintptr_t)out->owned % TENSOR_ALIGNMENT);
  memory_prefer_huge_pages(out->data, (size_t)bytes); // As numpy does.
  return KILN_OK;
}

void tensor_destroy(host_tensor *tensor) {
  free(tensor->owned);
  tensor->owned = tensor->data = NULL;
}

size_t tensor_count(const host_tensor *tensor) {
  size_t count = 1;
  for (size_t i = 0; i < tensor->rank; i++) count *= (size_t)tensor->shape[i];
  return count;
}

size_t tensor_bytes(const host_tensor *tensor) {
  return tensor_count(tensor) * dtype_size(tensor->type);
}

void tensor_print_type(const host_tensor *tensor, strbuf *out) {
  for (size_t i = 0; i < tensor->rank; i++) strbuf_printf(out, "%" PRId64 "x", tensor->shape[i]);
  char name[DTYPE_NAME_SIZE];
  if (tensor->is_unsigned) strbuf_putc(out, 'u');
  strbuf_puts(out, dtype_name(tensor->type, name));
}
