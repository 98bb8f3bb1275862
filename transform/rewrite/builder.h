// builder.h: what `rewrite` and the methods of its builder share.
// Invariant: the function verifies whenever the script runs, so every query works inside a rewrite.
// An op is therefore verified as it is made, and until its body is done that body ends in a
// terminator that yields stand-ins. Nothing that a script passes is trusted.
#pragma once

#include "core/interp/registry.h"
#include "core/ops/elementwise.h"
#include "core/ops/form.h"

// arguments.c

// Appends the values of a value handle, or of a list of handles, lists and numbers, to `*out`. They
// must be usable at the insertion point. A number becomes a constant there, whose type is the one
// at its position in `types`, or the last one; with no types it is an error.
kiln_status builder_read_values(entry_call *call, datum given, ir_types types, ir_values *out);
// The last value in `given`, or NULL.
const ir_value *builder_last_value(datum given);
// From a type's text, or from a value that has the type.
kiln_status builder_read_type(entry_call *call, datum given, const ir_type **out);
// A splat if the type is shaped.
kiln_status builder_constant(entry_call *call, datum number, const ir_type *type, ir_value **out);
// Appends the fields of a table to the attributes of `state`.
kiln_status builder_read_attributes(entry_call *call, datum given, ir_op_state *state);
// Reads what a function returned, which must have these types. `what` is what each stands for.
kiln_status builder_read_returned(entry_call *call, datums returned, ir_types types,
                                  const char *what, ir_values *out);

// build_op.c

// Makes and verifies an op, and returns its results to the script. `bodies` has a callback for
// each region that the script must fill.
kiln_status builder_make(entry_call *call, ir_op_state *state, datums bodies);
// That an op which the script made or copied is well formed, and of a kind that it may make.
kiln_status builder_check(entry_call *call, const ir_op *op);

static inline datum builder_datum(op_builder *builder) {
  return (datum){.kind = DATUM_BUILDER, .builder = builder};
}

// What the table entry of an op says of it, or NULL if the op is of another family.
static inline const op_form *builder_form_of(const ir_op_def *def) {
  return def->verify == form_verify ? def->row : NULL;
}
static inline const elementwise_row *builder_elementwise_row(const ir_op_def *def) {
  return def->verify == elementwise_verify ? def->row : NULL;
}
