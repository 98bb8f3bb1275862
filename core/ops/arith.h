// arith.h: building and reading constants and elementwise ops, on scalars and vectors alike.
#pragma once

#include "core/ir/rewriter.h"

// The attribute `predicate`, numbered as in MLIR.
// clang-format off
typedef enum {
  CMPI_EQ, CMPI_NE, CMPI_SLT, CMPI_SLE, CMPI_SGT, CMPI_SGE, CMPI_ULT, CMPI_ULE, CMPI_UGT, CMPI_UGE,
} cmpi_predicate;
typedef enum {
  CMPF_FALSE, CMPF_OEQ, CMPF_OGT, CMPF_OGE, CMPF_OLT, CMPF_OLE, CMPF_ONE, CMPF_ORD,
  CMPF_UEQ, CMPF_UGT, CMPF_UGE, CMPF_ULT, CMPF_ULE, CMPF_UNE, CMPF_UNO, CMPF_TRUE,
} cmpf_predicate;
// clang-format on
enum { OUTCOME_LESS = 1, OUTCOME_EQUAL = 2, OUTCOME_GREATER = 4, OUTCOME_UNORDERED = 8 };
// The set of outcomes for which an `arith.cmpf` holds.
unsigned arith_cmpf_outcomes(const ir_op *op);

ir_value *arith_constant(rewriter *rw, const ir_attr *value);
// A shaped type gives a splat.
ir_value *arith_bits(rewriter *rw, const ir_type *type, uint64_t bits);
ir_value *arith_int(rewriter *rw, const ir_type *type, int64_t value);
ir_value *arith_float(rewriter *rw, const ir_type *type, double value);
ir_value *arith_index(rewriter *rw, int64_t value);

// The result has the type of `a`.
ir_value *arith_unary(rewriter *rw, ir_op_kind kind, ir_value *a);
ir_value *arith_binary(rewriter *rw, ir_op_kind kind, ir_value *a, ir_value *b);
ir_value *arith_cmpi(rewriter *rw, cmpi_predicate predicate, ir_value *a, ir_value *b);
ir_value *arith_cmpf(rewriter *rw, cmpf_predicate predicate, ir_value *a, ir_value *b);
ir_value *arith_select(rewriter *rw, ir_value *condition, ir_value *then, ir_value *otherwise);
// Keeps the shape of `a`.
ir_value *arith_cast(rewriter *rw, ir_op_kind kind, ir_value *a, const ir_type *element);
// The one cast between two different types, or IR_OTHER if it takes two.
ir_op_kind arith_direct_cast(dtype from, dtype to, bool is_unsigned);
// Whichever casts lead to `element`, as the named linalg ops choose them.
ir_value *arith_convert(rewriter *rw, ir_value *a, const ir_type *element, bool is_unsigned);

// Whether `value` is a scalar constant or a splat.
bool arith_constant_bits(const ir_value *value, uint64_t *bits);
bool arith_constant_int(const ir_value *value, int64_t *out);

// Marks a `cf.assert` whose condition is an `arith.cmpi`: `{0}` and `{1}` in its message stand for
// the two values compared.
#define ASSERT_FORMAT "kiln.format"
// A run-time check that `a predicate b`, with a message in that format.
void cf_assert_compare(rewriter *rw, cmpi_predicate predicate, ir_value *a, ir_value *b,
                       const char *message);
void cf_assert(rewriter *rw, ir_value *condition, const char *message);
