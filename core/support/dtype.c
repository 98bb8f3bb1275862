// dtype.c: conversions between bit patterns and numbers. The host is little-endian.
#include "core/support/dtype.h"

#include <math.h>
#include <stdio.h>

size_t dtype_size(dtype type) {
  return type.width <= 8 ? 1 : type.width <= 16 ? 2 : type.width <= 32 ? 4 : 8;
}

const char *dtype_name(dtype type, char buffer[DTYPE_NAME_SIZE]) {
  static const char *const names[] = {NULL, "index", "f16", "bf16", "f32", "f64"};
  if (type.kind == DTYPE_INT)
    (void)snprintf(buffer, DTYPE_NAME_SIZE, "i%u", type.width % 100);
  else
    (void)snprintf(buffer, DTYPE_NAME_SIZE, "%s", names[type.kind]);
  return buffer;
}

uint64_t scalar_load(dtype type, const void *elements, size_t index) {
  uint64_t bits = 0;
  const char *bytes = elements;
  switch (dtype_size(type)) { // Constant sizes, so that each copy is one load.
  case 1: memcpy(&bits, bytes + index, 1); break;
  case 2: memcpy(&bits, bytes + 2 * index, 2); break;
  case 4: memcpy(&bits, bytes + 4 * index, 4); break;
  default: memcpy(&bits, bytes + 8 * index, 8); break;
  }
  return scalar_from_int(type, (int64_t)bits);
}

void scalar_store(dtype type, void *elements, size_t index, uint64_t bits) {
  char *bytes = elements;
  switch (dtype_size(type)) {
  case 1: memcpy(bytes + index, &bits, 1); break;
  case 2: memcpy(bytes + 2 * index, &bits, 2); break;
  case 4: memcpy(bytes + 4 * index, &bits, 4); break;
  default: memcpy(bytes + 8 * index, &bits, 8); break;
  }
}

int64_t scalar_to_int(dtype type, uint64_t bits) {
  uint64_t sign = UINT64_C(1) << (type.width - 1);
  return (int64_t)((scalar_from_int(type, (int64_t)bits) ^ sign) - sign);
}

uint64_t scalar_from_int(dtype type, int64_t value) { return (uint64_t)value & dtype_mask(type); }

// A 16-bit float: a sign, `15 - fraction` bits of exponent, and `fraction` bits.
static double widen(uint64_t bits, int fraction) {
  int top = (1 << (15 - fraction)) - 1, exponent = (int)(bits >> fraction) & top;
  double digits = (double)(bits & ((1U << fraction) - 1)), magnitude;
  if (exponent == top)
    magnitude = digits != 0 ? NAN : INFINITY;
  else if (exponent == 0)
    magnitude = ldexp(digits, 1 - top / 2 - fraction);
  else
    magnitude = ldexp(digits + (1 << fraction), exponent - top / 2 - fraction);
  return bits & 0x8000 ? -magnitude : magnitude;
}

static uint64_t narrow(double value, int fraction) {
  int top = (1 << (15 - fraction)) - 1, smallest = 1 - top / 2;
  uint64_t sign = signbit(value) ? 0x8000 : 0, infinity = (uint64_t)top << fraction;
  if (isnan(value)) return sign | infinity | UINT64_C(1) << (fraction - 1);
  if (isinf(value)) return sign | infinity;
  int exponent = value != 0 && ilogb(value) > smallest ? ilogb(value) : smallest;
  // The leading 1 is added to the exponent field, which also carries a rounding up.
  uint64_t digits = (uint64_t)nearbyint(ldexp(fabs(value), fraction - exponent));
  uint64_t bits = ((uint64_t)(exponent - smallest) << fraction) + digits;
  return sign | (bits < infinity ? bits : infinity);
}

enum { F16_FRACTION = 10, BF16_FRACTION = 7 };

double scalar_to_float(dtype type, uint64_t bits) {
  if (type.kind == DTYPE_F32) {
    float single;
    memcpy(&single, &bits, sizeof single);
    return single;
  }
  if (type.kind != DTYPE_F64)
    return widen(bits, type.kind == DTYPE_F16 ? F16_FRACTION : BF16_FRACTION);
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

uint64_t scalar_from_float(dtype type, double value) {
  uint64_t bits = 0;
  float single = (float)value;
  if (type.kind == DTYPE_F32)
    memcpy(&bits, &single, sizeof single);
  else if (type.kind == DTYPE_F64)
    memcpy(&bits, &value, sizeof value);
  else
    bits = narrow(value, type.kind == DTYPE_F16 ? F16_FRACTION : BF16_FRACTION);
  return bits;
}

uint64_t scalar_extreme(dtype type, bool greatest, bool is_unsigned) {
  if (dtype_is_float(type)) return scalar_from_float(type, greatest ? INFINITY : -INFINITY);
  uint64_t least = is_unsigned ? 0 : UINT64_C(1) << (type.width - 1);
  return scalar_from_int(type, (int64_t)(greatest ? least - 1 : least));
}
