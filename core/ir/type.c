// type.c: uniquing types.
#include "core/ir/type.h"

#include "core/ir/unique.h"

static int_span row_major_strides(arena *memory, int_span shape) {
  int_span strides = VEC_NEW(memory, int_span, shape.count);
  int64_t stride = 1;
  for (size_t i = shape.count; i--;) {
    strides.at[i] = stride;
    if (stride == IR_DYNAMIC || shape.at[i] == IR_DYNAMIC ||
        __builtin_mul_overflow(stride, shape.at[i], &stride))
      stride = IR_DYNAMIC;
  }
  return strides;
}

static const ir_type *unique(ir_context *ctx, ir_type wanted) {
  if (wanted.element) {
    wanted.scalar = wanted.element->scalar;
    wanted.sign = wanted.element->sign;
  }
  key_start(ctx,
            wanted.kind | wanted.sign << 4 | wanted.scalar.kind << 8 | wanted.scalar.width << 16);
  KEY_ADD_LIST(ctx, wanted.shape);
  key_add_pointer(ctx, wanted.element);
  if (wanted.kind == IR_TYPE_MEMREF) key_add_int(ctx, wanted.memory_space);
  if (wanted.strided) {
    KEY_ADD_LIST(ctx, wanted.strides);
    key_add_int(ctx, wanted.offset);
  }
  if (wanted.kind == IR_TYPE_FUNCTION || wanted.kind == IR_TYPE_TUPLE) {
    KEY_ADD_LIST(ctx, wanted.inputs);
    KEY_ADD_LIST(ctx, wanted.results);
  }
  if (wanted.text) key_add_pointer(ctx, wanted.text);
  void **slot = key_slot(ctx, &ctx->types);
  if (*slot) return *slot;

  ir_type *type = *slot = arena_copy(ctx->memory, &wanted, 1, sizeof wanted);
  type->shape = VEC_COPY(ctx->memory, wanted.shape);
  type->strides = VEC_COPY(ctx->memory, wanted.strides);
  type->inputs = VEC_COPY(ctx->memory, wanted.inputs);
  type->results = VEC_COPY(ctx->memory, wanted.results);
  if (ir_is_scalar(type)) type->element = type;
  if (ir_is_memref(type) && !type->strided)
    type->strides = row_major_strides(ctx->memory, type->shape);
  return type;
}

const ir_type *ir_type_scalar(ir_context *ctx, dtype scalar) {
  return unique(ctx, (ir_type){.kind = IR_TYPE_SCALAR, .scalar = scalar});
}

const ir_type *ir_type_int(ir_context *ctx, unsigned width) {
  return ir_type_scalar(ctx, (dtype){DTYPE_INT, width});
}

const ir_type *ir_type_int_with_sign(ir_context *ctx, unsigned width, ir_sign sign) {
  return unique(ctx, (ir_type){.kind = IR_TYPE_SCALAR, .scalar = {DTYPE_INT, width}, .sign = sign});
}

const ir_type *ir_type_index(ir_context *ctx) {
  return ir_type_scalar(ctx, (dtype){DTYPE_INDEX, 64});
}

const ir_type *ir_type_float(ir_context *ctx, dtype_kind kind) {
  return ir_type_scalar(ctx, (dtype){kind, kind == DTYPE_F64 ? 64 : kind == DTYPE_F32 ? 32 : 16});
}

const ir_type *ir_type_tensor(ir_context *ctx, int_span shape, const ir_type *element) {
  return unique(ctx, (ir_type){.kind = IR_TYPE_TENSOR, .shape = shape, .element = element});
}

const ir_type *ir_type_vector(ir_context *ctx, int_span shape, const ir_type *element) {
  return unique(ctx, (ir_type){.kind = IR_TYPE_VECTOR, .shape = shape, .element = element});
}

const ir_type *ir_type_memref(ir_context *ctx, int_span shape, const ir_type *element) {
  return unique(ctx, (ir_type){.kind = IR_TYPE_MEMREF, .shape = shape, .element = element});
}

const ir_type *ir_type_strided_memref(ir_context *ctx, int_span shape, const ir_type *element,
                                      int_span strides, int64_t offset) {
  return unique(ctx, (ir_type){.kind = IR_TYPE_MEMREF,
                               .shape = shape,
                               .element = element,
                               .strided = true,
                               .strides = strides,
                               .offset = offset});
}

const ir_type *ir_type_in_memory_space(ir_context *ctx, const ir_type *memref, int64_t space) {
  ir_type wanted = *memref;
  wanted.memory_space = space;
  return unique(ctx, wanted);
}

const ir_type *ir_type_function(ir_context *ctx, ir_types inputs, ir_types results) {
  return unique(ctx, (ir_type){.kind = IR_TYPE_FUNCTION, .inputs = inputs, .results = results});
}

const ir_type *ir_type_tuple(ir_context *ctx, ir_types members) {
  return unique(ctx, (ir_type){.kind = IR_TYPE_TUPLE, .inputs = members});
}

const ir_type *ir_type_opaque(ir_context *ctx, const char *text, size_t length) {
  return unique(ctx, (ir_type){.kind = IR_TYPE_OPAQUE, .text = ir_intern(ctx, text, length)});
}

const ir_type *ir_type_with_element(ir_context *ctx, const ir_type *type, const ir_type *element) {
  if (!ir_is_shaped(type)) return element;
  ir_type wanted = *type;
  wanted.element = element;
  return unique(ctx, wanted);
}

size_t ir_dynamic_count(int_span list) {
  size_t count = 0;
  for (size_t i = 0; i < list.count; i++) count += list.at[i] == IR_DYNAMIC;
  return count;
}

bool ir_shape_is_static(int_span shape) { return int_span_find(shape, IR_DYNAMIC) < 0; }

int64_t ir_shape_count(int_span shape) {
  if (!ir_shape_is_static(shape)) return IR_DYNAMIC;
  int64_t count = int_span_find(shape, 0) < 0;
  for (size_t i = 0; i < shape.count; i++)
    if (__builtin_mul_overflow(count, shape.at[i], &count)) return IR_DYNAMIC;
  return count;
}

bool ir_shapes_compatible(int_span a, int_span b) {
  if (a.count != b.count) return false;
  for (size_t i = 0; i < a.count; i++)
    if (a.at[i] != b.at[i] && a.at[i] != IR_DYNAMIC && b.at[i] != IR_DYNAMIC) return false;
  return true;
}
