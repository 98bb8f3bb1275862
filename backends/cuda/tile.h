// tile.h: addresses in the operands of collective ops, which may be swizzled.
// In a swizzled buffer, the 16-byte pieces of row `r` are permuted by an exclusive or with a
// function of `r mod 8`. Then one piece of eight rows, which `ldmatrix` reads, lies in 32 different
// banks, and so do two pieces of four rows, which a fragment of 32-bit elements has.
#pragma once

#include "backends/cuda/device.h"
#include "transform/gpu/staging.h"

typedef struct {
  ir_value *value;
  memref memory;
  int64_t element_bytes;
  // Of a swizzled buffer, else 0. Its origin is `offset` bytes after `rows`, where eight rows
  // start.
  int64_t row_bytes;
  LLVMValueRef rows, offset;
} device_tile;

// A place in a tile, by dimension. The constant part is kept apart so that it ends up in the
// instruction, and places that differ only in it share a register.
typedef struct {
  LLVMValueRef varying[MAX_RANK]; // NULL for 0.
  int64_t constant[MAX_RANK];
} tile_place;

device_tile tile_of(emitter *e, ir_value *value);
LLVMValueRef tile_index(emitter *e, const tile_place *place, size_t dim);
// A generic pointer. It may lie outside the buffer while it is unused.
LLVMValueRef tile_address(emitter *e, const device_tile *tile, const tile_place *place);
// Whether the place's index along `dim` is in the tile, where it is known to be below `end`. NULL
// if it must be.
LLVMValueRef tile_has(emitter *e, const device_tile *tile, const tile_place *place, size_t dim,
                      int64_t end);
// These move a row, in its form in memory, that is aligned to its size.
LLVMValueRef tile_load(emitter *e, const device_tile *tile, const tile_place *place,
                       unsigned lanes);
void tile_store(emitter *e, const device_tile *tile, const tile_place *place, LLVMValueRef row);
