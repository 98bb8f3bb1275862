// dtype.h: element types, and scalars as bit patterns.
// A scalar travels in the low bits of a `uint64_t`, with the rest zero. In memory an element takes
// a power-of-two number of bytes, so an `i1` takes one.
#pragma once

#include "core/support/base.h"

typedef enum { DTYPE_INT, DTYPE_INDEX, DTYPE_F16, DTYPE_BF16, DTYPE_F32, DTYPE_F64 } dtype_kind;

typedef struct {
  dtype_kind kind;
  unsigned width; // In bits, 1 to 64.
} dtype;

static inline bool dtype_is_float(dtype type) { return type.kind >= DTYPE_F16; }
static inline bool dtype_equal(dtype a, dtype b) { return a.kind == b.kind && a.width == b.width; }
// The bits that a scalar of this type uses.
static inline uint64_t dtype_mask(dtype type) { return UINT64_MAX >> (64 - type.width); }
size_t dtype_size(dtype type);

enum { DTYPE_NAME_SIZE = 8 };
// As MLIR spells it. Returns `buffer`.
const char *dtype_name(dtype type, char buffer[DTYPE_NAME_SIZE]);

uint64_t scalar_load(dtype type, const void *elements, size_t index);
void scalar_store(dtype type, void *elements, size_t index, uint64_t bits);
// Integers: sign-extends, or wraps to the type's width.
int64_t scalar_to_int(dtype type, uint64_t bits);
uint64_t scalar_from_int(dtype type, int64_t value);
// Floats: widens exactly, or rounds once to nearest even.
double scalar_to_float(dtype type, uint64_t bits);
uint64_t scalar_from_float(dtype type, double value);
// The least or greatest value of a type: an infinity for floats.
uint64_t scalar_extreme(dtype type, bool greatest, bool is_unsigned);
