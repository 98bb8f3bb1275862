// datum.c: building and reading script values. Fields stay sorted, so setting one costs O(fields).
#include "core/interp/datum.h"

bool datum_make_integer(datum *d) {
  if (d->kind == DATUM_FLOAT && d->number >= -0x1p63 && d->number < 0x1p63 &&
      d->number == (double)(int64_t)d->number)
    *d = datum_int((int64_t)d->number);
  return d->kind == DATUM_INT;
}

datum datum_op(arena *a, ir_op *op) {
  ir_ops ops = {0};
  if (op) VEC_PUSH(a, ops, op);
  return datum_ops(ops);
}

void datum_push(arena *a, datum *table, datum item) {
  assert(table->kind == DATUM_TABLE);
  VEC_PUSH(a, table->items, item);
}

void datum_set(arena *a, datum *table, const char *name, datum value) {
  assert(table->kind == DATUM_TABLE);
  // Datums are passed by value, so the fields may be shared with a copy of this table.
  datum_fields old = table->fields;
  size_t before = 0;
  while (before < old.count && strcmp(old.at[before].name, name) < 0) before++;
  size_t after = before + (before < old.count && str_equal(old.at[before].name, name));

  datum_fields fields = VEC_NEW(a, datum_fields, before + 1 + old.count - after);
  for (size_t i = 0; i < before; i++) fields.at[i] = old.at[i];
  fields.at[before] = (datum_field){name, value};
  for (size_t i = after; i < old.count; i++) fields.at[before + 1 + i - after] = old.at[i];
  table->fields = fields;
}

datum datum_get(datum table, const char *name) {
  for (size_t i = 0; table.kind == DATUM_TABLE && i < table.fields.count; i++)
    if (str_equal(table.fields.at[i].name, name)) return table.fields.at[i].value;
  return (datum){0};
}

int_span datum_ints(arena *a, datum table) {
  if (table.kind != DATUM_TABLE) return (int_span){0};
  int_span ints = VEC_NEW(a, int_span, table.items.count);
  for (size_t i = 0; i < ints.count; i++) {
    assert(table.items.at[i].kind == DATUM_INT);
    ints.at[i] = table.items.at[i].integer;
  }
  return ints;
}
