// places.h: which registers of a program image hold each value of a host function.
#pragma once

#include "backends/host/assembler.h"

// Where a value is.
typedef struct {
  const ir_type *type;
  reg data;   // A scalar's bits, or a tensor's address.
  reg buffer; // What its reference is counted in. It holds 0 for arguments and constants.
  reg *sizes;
} place;
typedef VEC(place) places;

static inline size_t place_rank(place p) { return p.type->shape.count; }
// Its dynamic sizes are left 0.
place place_of_type(assembler *a, const ir_type *type, reg data, reg buffer);
// Appends the items of a list that pass a value as an address and sizes.
void place_add_items(assembler *a, place p, words *items);

// How many slots pass values of these types.
size_t places_count_slots(ir_types types);
// New registers in a row: for each type the data, and then all sizes.
places places_create(assembler *a, ir_types types);
// As `assemble_list`, with the items of each place.
void places_pass(assembler *a, places list, size_t more_slots);

// Starts as `{memory}`.
typedef struct {
  arena *memory;
  ptr_map of_values;
} place_table;

void places_bind(place_table *table, const ir_value *value, place p);
void places_bind_all(place_table *table, ir_values values, places list);
// These two are for values that have been bound.
place places_find(const place_table *table, const ir_value *value);
places places_find_all(const place_table *table, ir_values values);
