// datum.h: a script's value as C sees it. Only core/interp converts to and from Lua.
// Its parts live in scratch memory, so they last for one call; objects and callbacks last as long
// as the script.
#pragma once

#include "core/ir/rewriter.h"

typedef enum {
  DATUM_NIL,
  DATUM_BOOL,
  DATUM_INT,
  DATUM_FLOAT,
  DATUM_STRING,
  DATUM_TABLE,
  DATUM_OPS,    // A handle, as the ops that it holds now.
  DATUM_VALUES, // A value handle.
  DATUM_MATCHER,
  DATUM_CALLBACK,
  DATUM_BUILDER,
} datum_kind;

typedef struct datum datum;
typedef VEC(datum) datums;
typedef VEC(struct datum_field) datum_fields;
typedef struct matcher matcher; // matchers/matcher.h

// Where a rewrite written in Lua makes its ops. It lives as long as the context.
typedef struct {
  ir_op *op; // That is being rewritten; NULL once that is over.
  ir_point point;
} op_builder;

// A Lua function. While it runs the IR is read-only, unless its last argument is a builder. A Lua
// error comes back as a status, with its diagnostic.
typedef struct datum_callback {
  kiln_status (*call)(const struct datum_callback *self, datums arguments, datums *results);
} datum_callback;

struct datum {
  datum_kind kind;
  union {
    bool boolean;
    int64_t integer;
    double number;
    const char *string;
    struct {
      datums items;        // Under the keys 1, 2, ...
      datum_fields fields; // Under names, sorted.
    };
    ir_ops ops;
    ir_values values;
    struct {
      const matcher *matcher;
      const char *description; // What `tostring` and the step log show.
    };
    const datum_callback *callback;
    op_builder *builder;
  };
};

typedef struct datum_field {
  const char *name;
  datum value;
} datum_field;

static inline datum datum_bool(bool v) { return (datum){.kind = DATUM_BOOL, .boolean = v}; }
static inline datum datum_int(int64_t v) { return (datum){.kind = DATUM_INT, .integer = v}; }
static inline datum datum_float(double v) { return (datum){.kind = DATUM_FLOAT, .number = v}; }
static inline datum datum_string(const char *v) {
  return (datum){.kind = DATUM_STRING, .string = v};
}
static inline datum datum_ops(ir_ops v) { return (datum){.kind = DATUM_OPS, .ops = v}; }
static inline datum datum_values(ir_values v) { return (datum){.kind = DATUM_VALUES, .values = v}; }
static inline datum datum_table(void) { return (datum){.kind = DATUM_TABLE}; }
static inline bool datum_given(datum d) { return d.kind != DATUM_NIL; }
static inline bool datum_true(datum d) { return d.kind == DATUM_BOOL && d.boolean; }
// Lua's `/` and `^` always give floats, so this turns a whole one into an integer. Returns whether
// `d` is an integer now.
bool datum_make_integer(datum *d);
// A handle to one op, or an empty one for NULL.
datum datum_op(arena *a, ir_op *op);
void datum_push(arena *a, datum *table, datum item);
void datum_set(arena *a, datum *table, const char *name, datum value);
// Nil if absent.
datum datum_get(datum table, const char *name);
// The items of a table of integers.
int_span datum_ints(arena *a, datum table);
