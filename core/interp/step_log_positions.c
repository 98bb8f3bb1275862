// step_log_positions.c: names ops and values by where they stand, as `func:find("math.exp")[2]`.
#include "core/interp/step_log_internal.h"
#include "core/interp/visible.h"

// How queries reach an op or value: as the op itself, or as one of its results or operands.
typedef struct {
  ir_op *op; // NULL for a block argument that nothing uses.
  const char *query;
  size_t index;
  size_t position; // Of the op among those of its name that `find` gives, from 1. Otherwise 0.
} route;
typedef VEC(route) routes;

static route route_to(datum held, size_t i) {
  if (held.kind == DATUM_OPS) return (route){held.ops.at[i]};
  const ir_value *value = held.values.at[i];
  if (value->op) return (route){value->op, "results", value->index};
  return value->uses ? (route){value->uses->user, "operands", value->uses->index} : (route){0};
}

static routes find_routes(const step_log *log, datum held) {
  arena *scratch = log->ctx->scratch;
  routes ways =
      VEC_NEW(scratch, routes, held.kind == DATUM_OPS ? held.ops.count : held.values.count);
  ptr_map positions = {0}, counts = {0};
  for (size_t i = 0; i < ways.count; i++) {
    ways.at[i] = route_to(held, i);
    if (ways.at[i].op) ptr_map_put(scratch, &positions, ways.at[i].op, ARENA_NEW(scratch, size_t));
  }
  IR_WALK (op, log->func) {
    if (!visible_op(op)) continue;
    size_t *count = ptr_map_get(&counts, op->def), *position = ptr_map_get(&positions, op);
    if (!count) ptr_map_put(scratch, &counts, op->def, count = ARENA_NEW(scratch, size_t));
    ++*count;
    if (position) *position = *count;
  }
  for (size_t i = 0; i < ways.count; i++)
    if (ways.at[i].op) ways.at[i].position = *(size_t *)ptr_map_get(&positions, ways.at[i].op);
  return ways;
}

void step_log_write_positions(const step_log *log, datum held, strbuf *out) {
  routes ways = find_routes(log, held);
  for (size_t i = 0; i < ways.count; i++) {
    route way = ways.at[i];
    if (i) strbuf_puts(out, " + ");
    if (way.position)
      strbuf_printf(out, "func:find(\"%s\")[%zu]", way.op->def->name, way.position);
    else
      strbuf_puts(out, way.op == log->func ? "func" : UNREPEATABLE);
    if (way.query) strbuf_printf(out, ":%s()[%zu]", way.query, way.index + 1);
  }
  if (!ways.count) strbuf_puts(out, held.kind == DATUM_OPS ? "func - func" : "func:results()");
}
