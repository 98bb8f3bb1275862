// registry.h: a transform, query or matcher is one entry. The Lua binding, argument errors, the
// step log, `kiln help` and the reference page all come from it.
// The build collects every `const registry_entry NAME_entry` that a layer defines into that layer's
// table, so adding one touches only its own file.
#pragma once

#include "core/interp/datum.h"
#include "core/interp/target.h"
#include "core/ir/rewriter.h"

// What the binding lets through. Whether a loop exists depends on the op, so entries check that.
typedef enum {
  PARAM_BOOL,
  PARAM_INT,
  PARAM_POSITIVE, // An integer above zero.
  PARAM_NUMBER,   // DATUM_INT, DATUM_FLOAT or DATUM_BOOL.
  PARAM_STRING,
  PARAM_INTS,       // A list of integers.
  PARAM_STRINGS,    // A list of strings.
  PARAM_LOOP,       // A loop's name: `d0`, `d1`, ..., `b`, `m`, `n` or `k`.
  PARAM_LOOPS,      // A list of them.
  PARAM_LOOP_SIZES, // Integers from zero up: a list in loop order, or a table by loop name.
  PARAM_HANDLE,     // For a transform, one that is not empty.
  PARAM_MATCHER,    // DATUM_MATCHER, an op name as DATUM_STRING, or a predicate as DATUM_CALLBACK.
  PARAM_CALLBACK,
  PARAM_TABLE,
  PARAM_ANY,
} param_type;

typedef struct {
  const char *name;
  param_type type;
  const char *doc;
  bool optional; // A positional parameter that may be nil.
  bool option;   // Given by name in the trailing table; always optional.
  bool variadic; // The last parameter: takes all remaining arguments, as the items of a table.
} param_def;

typedef enum {
  // `h:name(...)`: one atomic, logged step. `apply` runs for each op of the handle in turn, as
  // `call->op`, and returns only handles; those of all turns are united by position.
  ENTRY_TRANSFORM,
  // The same, but `apply` runs once, on `call->subject`.
  ENTRY_HANDLE_TRANSFORM,
  // `h:name(...)`: reads `call->subject`, which may be empty, and changes nothing.
  ENTRY_QUERY,
  // `v:name(...)` on a value handle: reads `call->values`.
  ENTRY_VALUE_QUERY,
  // `kiln.name(...)`, where the name may have a dot, as in `match.contraction`. Changes nothing.
  ENTRY_FUNCTION,
  // `b:name(...)` on the builder of a rewrite: makes ops at the rewriter's insertion point, and
  // verifies them. Any failure of its own is a script's bug, and is undone.
  ENTRY_BUILDER,
} entry_kind;

enum { ENTRY_MAX_PARAMS = 8 };

// One application of an entry.
typedef struct {
  const struct registry_entry *entry;
  ir_context *ctx;
  rewriter *rw; // NULL unless the entry is a transform or builds.
  diag_engine *diag;
  arena *scratch;
  const target_info *target;
  ir_ops subject;
  ir_values values;
  op_builder *builder;
  ir_op *op;
  datum args[ENTRY_MAX_PARAMS]; // In the order of `params`, options included; nil if left out.
  datums results;
  bool reordering, trusted; // For the step log.
  uint64_t work; // What a query adds to its price in the script's budget, in Lua instructions.
} entry_call;

typedef struct registry_entry {
  const char *name;
  entry_kind kind;
  const char *group; // Its section in the reference: "Tiling", "Loops", "Matchers" and so on.
  const char *doc;   // Markdown; the first sentence can stand alone.
  param_def params[ENTRY_MAX_PARAMS];
  const char *returns;      // In words, or NULL for nothing.
  const char *return_types; // As LuaLS spells them. NULL with `returns` means one `kiln.Handle`.
  const char *example;      // A line or two of Lua.
  // Refuse with `diag_error` at the op's location: say why, and what to try instead. The caller
  // adds the script's line and undoes whatever was changed. Use `diag_invalid` for a script's bug.
  kiln_status (*apply)(entry_call *call);
} registry_entry;

// A layer's entries, then NULL.
typedef const registry_entry *const *registry_table;

void entry_return(entry_call *call, datum result);
void entry_return_op(entry_call *call, ir_op *op);
// Repeats among `ops` are dropped.
void entry_return_ops(entry_call *call, ir_ops ops);
// Declares that this application changes the rounding of `op`'s result by doing `what`, a phrase
// such as "splitting a floating-point sum". Refused under `--exact`.
kiln_status entry_reorders(entry_call *call, const ir_op *op, const char *what);
// Runs a transform outside any script, as one atomic step on one op with no arguments. The
// finishing stages run this way.
kiln_status entry_run(const registry_entry *entry, rewriter *rw, const target_info *target,
                      ir_op *op);
