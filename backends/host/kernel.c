// kernel.c: see kernel.h.
#include "backends/host/kernel.h"

kernel_constant kernel_constant_of(const ir_attr *dense) {
  uint64_t count = (uint64_t)ir_shape_count(dense->type->shape);
  uint64_t size = dtype_size(dense->type->scalar);
  if (count == 0) return (kernel_constant){0};
  return dense->splat ? (kernel_constant){dense->data, size, count}
                      : (kernel_constant){dense->data, count * size, 1};
}
