// places.c: see places.h. A static size is a literal's register, which all its users share.
#include "backends/host/places.h"

place place_of_type(assembler *a, const ir_type *type, reg data, reg buffer) {
  place p = {type, data, buffer, ARENA_ARRAY(a->memory, reg, type->shape.count)};
  for (size_t i = 0; i < place_rank(p); i++)
    if (type->shape.at[i] != IR_DYNAMIC)
      p.sizes[i] = assemble_literal(a, (uint64_t)type->shape.at[i]);
  return p;
}

void place_add_items(assembler *a, place p, words *items) {
  VEC_PUSH(a->memory, *items, 2 * p.data + ir_is_scalar(p.type));
  for (size_t i = 0; i < place_rank(p); i++) VEC_PUSH(a->memory, *items, 2 * p.sizes[i]);
}

size_t places_count_slots(ir_types types) {
  size_t count = 0;
  for (size_t i = 0; i < types.count; i++) count += 1 + types.at[i]->shape.count;
  return count;
}

places places_create(assembler *a, ir_types types) {
  reg next = assemble_registers(a, places_count_slots(types));
  places list = VEC_NEW(a->memory, places, types.count);
  for (size_t i = 0; i < list.count; i++) {
    list.at[i] = place_of_type(a, types.at[i], next++, 0);
    for (size_t j = 0; j < place_rank(list.at[i]); j++, next++)
      if (types.at[i]->shape.at[j] == IR_DYNAMIC) list.at[i].sizes[j] = next;
  }
  return list;
}

void places_pass(assembler *a, places list, size_t more_slots) {
  words items = {0};
  for (size_t i = 0; i < list.count; i++) place_add_items(a, list.at[i], &items);
  assemble_list(a, items, more_slots);
}

void places_bind(place_table *table, const ir_value *value, place p) {
  ptr_map_put(table->memory, &table->of_values, value, arena_copy(table->memory, &p, 1, sizeof p));
}

void places_bind_all(place_table *table, ir_values values, places list) {
  for (size_t i = 0; i < values.count; i++) places_bind(table, values.at[i], list.at[i]);
}

place places_find(const place_table *table, const ir_value *value) {
  return *(const place *)ptr_map_get(&table->of_values, value);
}

places places_find_all(const place_table *table, ir_values values) {
  places list = VEC_NEW(table->memory, places, values.count);
  for (size_t i = 0; i < list.count; i++) list.at[i] = places_find(table, values.at[i]);
  return list;
}
