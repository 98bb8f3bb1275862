// type.h: uniqued types. Compare them by pointer.
#pragma once

#include "core/ir/context.h"
#include "core/support/tensor.h"

// An extent, stride or offset that is known only at run time. MLIR uses the same number.
#define IR_DYNAMIC INT64_MIN

typedef enum {
  IR_TYPE_SCALAR,
  IR_TYPE_TENSOR,
  IR_TYPE_MEMREF,
  IR_TYPE_VECTOR,
  IR_TYPE_FUNCTION,
  IR_TYPE_TUPLE,
  IR_TYPE_OPAQUE, // Another dialect's type, or a built-in one that kiln does not compute with.
} ir_type_kind;

typedef enum { IR_SIGNLESS, IR_SIGNED, IR_UNSIGNED } ir_sign; // `i8`, `si8`, `ui8`

// Signs, tuples and tensors of opaque elements are for source ops; none is left after the import.
struct ir_type {
  ir_type_kind kind;
  dtype scalar;           // Of the type itself or, if it is shaped, of its elements.
  ir_sign sign;           // Likewise.
  const ir_type *element; // A scalar type is its own element.
  int_span shape;         // Empty for a scalar.

  // Memrefs. `strides` and `offset`, in elements, are filled in even for the identity layout.
  bool strided; // Whether the type spells out `strided<...>`.
  int_span strides;
  int64_t offset;
  int64_t memory_space;

  ir_types inputs, results; // Functions. A tuple's members are its `inputs`.
  const char *text;         // Opaque types, as written: `!hal.device`.
};

const ir_type *ir_type_scalar(ir_context *ctx, dtype scalar);
const ir_type *ir_type_int(ir_context *ctx, unsigned width);
const ir_type *ir_type_int_with_sign(ir_context *ctx, unsigned width, ir_sign sign);
const ir_type *ir_type_index(ir_context *ctx);
const ir_type *ir_type_float(ir_context *ctx, dtype_kind kind);
const ir_type *ir_type_tensor(ir_context *ctx, int_span shape, const ir_type *element);
const ir_type *ir_type_vector(ir_context *ctx, int_span shape, const ir_type *element);
const ir_type *ir_type_memref(ir_context *ctx, int_span shape, const ir_type *element);
const ir_type *ir_type_strided_memref(ir_context *ctx, int_span shape, const ir_type *element,
                                      int_span strides, int64_t offset);
const ir_type *ir_type_in_memory_space(ir_context *ctx, const ir_type *memref, int64_t space);
const ir_type *ir_type_function(ir_context *ctx, ir_types inputs, ir_types results);
const ir_type *ir_type_tuple(ir_context *ctx, ir_types members);
const ir_type *ir_type_opaque(ir_context *ctx, const char *text, size_t length);

// The same kind and shape with another element; for a scalar type, `element` itself.
const ir_type *ir_type_with_element(ir_context *ctx, const ir_type *type, const ir_type *element);

static inline bool ir_is_scalar(const ir_type *t) { return t->kind == IR_TYPE_SCALAR; }
static inline bool ir_is_tensor(const ir_type *t) { return t->kind == IR_TYPE_TENSOR; }
static inline bool ir_is_memref(const ir_type *t) { return t->kind == IR_TYPE_MEMREF; }
static inline bool ir_is_vector(const ir_type *t) { return t->kind == IR_TYPE_VECTOR; }
static inline bool ir_is_shaped(const ir_type *t) {
  return ir_is_tensor(t) || ir_is_memref(t) || ir_is_vector(t);
}
static inline bool ir_is_index(const ir_type *t) {
  return ir_is_scalar(t) && t->scalar.kind == DTYPE_INDEX;
}
// Whether it is a scalar, or is made of scalars.
static inline bool ir_holds_numbers(const ir_type *t) {
  return t->element && ir_is_scalar(t->element);
}
// These two look at the elements of a shaped type.
static inline bool ir_holds_floats(const ir_type *t) {
  return t->element && dtype_is_float(t->scalar);
}
static inline bool ir_holds_bools(const ir_type *t) { return t->element && t->scalar.width == 1; }

// How many entries of a shape, or of another list in split form, are IR_DYNAMIC.
size_t ir_dynamic_count(int_span list);
bool ir_shape_is_static(int_span shape);
// IR_DYNAMIC if an extent is dynamic or the product overflows.
int64_t ir_shape_count(int_span shape);
// Whether the ranks agree, and every extent that both know.
bool ir_shapes_compatible(int_span a, int_span b);
