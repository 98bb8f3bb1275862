// passes.h: the steps of `import_module`, one a file, and the run-time checks that they add.
#pragma once

#include "core/analysis/sym.h"
#include "core/ops/arith.h"

// The state of importing one function.
typedef struct {
  rewriter *rw;
  ir_context *ctx;
  const byte_map *symbols; // Of the function's own module, from a name to its op.
  ir_op *func;
  arena memory;
  byte_map asserted; // From a comparison to the last `cf.assert` of it.
  ptr_map origins; // From the result of a destination-style op to the start of its chain of inits.
} importer;

static inline bool import_op_is(const ir_op *op, const char *name) {
  return str_equal(op->def->name, name);
}

// Inlines every call in the public functions directly in `module`.
kiln_status import_inline_calls(rewriter *rw, const ir_op *module, const byte_map *symbols);
// Globals, hints and `check.*_const` become constants, barriers and plain checks.
kiln_status import_helper_ops(importer *im);
// Bindings and push constants become arguments and results.
kiln_status import_dispatch(importer *im);
// Buffer views become tensors, and fences go.
kiln_status import_abi(importer *im);
// Makes private each `@f$async` that IREE has written for an `@f`.
void import_hide_async_twins(rewriter *rw, const ir_op *module, const byte_map *symbols);
// Source ops, signed types and tuples go: see source/source.h.
kiln_status import_source_ops(importer *im);
// Those of `ops` that are elementwise on tensors become `linalg.generic`.
void import_tensor_arithmetic(importer *im, ir_ops ops);
// Asserts what each op nested in the function needs of its sizes, and what one op does.
kiln_status import_size_checks(importer *im);
void import_size_checks_of(importer *im, ir_op *op);

// size_checks.c. As `sym_extent`, but at the same cost after a chain of any length.
const sym *import_extent(const importer *im, ir_value *shaped, size_t dim);

// require.c. Each asserts, at the insertion point, what is neither proved nor asserted already.
// `predicate` is CMPI_EQ, CMPI_SGE or CMPI_ULE; the last is for numbers that are not negative, of
// which the first is a sum that may pass 2^63. After formatting, `{0}` and `{1}` are `a` and `b`.
void require(importer *im, cmpi_predicate predicate, const sym *a, const sym *b, const char *format,
             ...) PRINTF_LIKE(5, 6);
// Whether `require` would have nothing to assert.
bool import_knows(importer *im, cmpi_predicate predicate, const sym *a, const sym *b);
// That the `?` extents of `tensor`, taken as a `type`, are `sizes`.
void require_declared_sizes(importer *im, ir_value *tensor, const ir_type *type, ir_values sizes,
                            const char *what);
// That the indices from `first` to `last` lie in an extent, unless one of `counts` is zero.
void require_within(importer *im, const sym *first, const sym *last, const sym *extent, syms counts,
                    const char *what);
// `a * b` for an `a` from -1 up, or, where that would overflow, a number that is no index or size.
const sym *require_product(importer *im, const sym *a, const sym *b);

// loop_checks.c
void require_consistent_loops(importer *im, const ir_op *op);
