// sym.h: index arithmetic as symbolic sums, which cost no IR until they are built.
// A `sym` is a constant plus multiples of atoms, in a normal form, and lives in scratch memory.
// Reading one off a value looks through constants, `affine.apply`, linear arith ops and `dim`;
// reading an extent looks through the ops that made the tensor. Every atom is defined wherever the
// value that it was read from is, so a sym can be built at any place that value dominates.
// Arith ops wrap, so a sym equals its value only modulo 2^64. Where that is not enough, under a
// division, minimum or maximum, no op that may wrap is looked through. Sizes, offsets, loop bounds
// and affine ops are taken not to wrap.
#pragma once

#include "core/ir/rewriter.h"

typedef struct sym sym;
typedef VEC(const sym *) syms;
#define SYMS(...) SPAN_OF(syms, const sym *, __VA_ARGS__)

typedef enum { SYM_VALUE, SYM_EXTENT, SYM_QUOTIENT } sym_atom_kind;

typedef struct {
  sym_atom_kind kind;
  ir_value *value;     // VALUE: an `index`. EXTENT: a tensor or memref.
  int64_t number;      // EXTENT: the dimension. QUOTIENT: the divisor, above 1.
  const sym *dividend; // QUOTIENT, which rounds down.
} sym_atom;

typedef struct {
  int64_t coefficient;
  sym_atom atom;
} sym_term;

struct sym {
  int64_t constant;
  VEC(sym_term) terms; // Sorted, with later values last.
};

const sym *sym_int(ir_context *ctx, int64_t value);
const sym *sym_of(ir_context *ctx, ir_value *index);
// NULL if the program's arithmetic may have wrapped on the way to the value.
const sym *sym_of_exact(ir_context *ctx, ir_value *index);
syms sym_of_all(ir_context *ctx, ir_values indices);
syms sym_ints(ir_context *ctx, int_span values);
// MLIR's split form of a list: each IR_DYNAMIC in `statics` stands for the next of `dynamics`.
syms sym_mixed(ir_context *ctx, int_span statics, ir_values dynamics);
const sym *sym_extent(ir_context *ctx, ir_value *shaped, size_t dim);
syms sym_shape(ir_context *ctx, ir_value *shaped);
const sym *sym_of_atom(ir_context *ctx, sym_atom atom);
// `operands` are the dimensions, then the symbols of a map with `dims` dimensions. NULL if the
// expression multiplies two variables or divides by anything but a positive constant.
const sym *sym_of_affine(ir_context *ctx, const affine_expr *expr, size_t dims, syms operands);
// All the results of a map; none if one of them is no sym, or is too large.
syms sym_of_map(ir_context *ctx, const ir_map *map, syms operands);

const sym *sym_add(ir_context *ctx, const sym *a, const sym *b);
const sym *sym_sub(ir_context *ctx, const sym *a, const sym *b);
const sym *sym_plus(ir_context *ctx, const sym *a, int64_t constant);
const sym *sym_scale(ir_context *ctx, const sym *a, int64_t factor);
// The divisor is positive.
const sym *sym_floordiv(ir_context *ctx, const sym *a, int64_t divisor);
const sym *sym_ceildiv(ir_context *ctx, const sym *a, int64_t divisor);
const sym *sym_mod(ir_context *ctx, const sym *a, int64_t divisor);
// With `to` wherever the atom `from` stood. Does not look into the ops behind other atoms.
const sym *sym_replace(ir_context *ctx, const sym *s, const ir_value *from, const sym *to);

// These go by form alone; core/analysis/bounds.h can prove more.
static inline bool sym_is_constant(const sym *s) { return s->terms.count == 0; }
static inline bool sym_is(const sym *s, int64_t c) { return !s->terms.count && s->constant == c; }
// The constant, or IR_DYNAMIC.
static inline int64_t sym_static(const sym *s) { return s->terms.count ? IR_DYNAMIC : s->constant; }
bool sym_equal(const sym *a, const sym *b);
bool syms_equal(syms a, syms b);
bool sym_coefficients_within(const sym *s, int64_t magnitude);
// What an `affine.min` or `affine.max` chooses among; empty if one of them is no exact sym.
syms sym_choices(ir_context *ctx, const ir_op *op);
// Whether an atom is defined inside `op`.
bool sym_varies_in(const sym *s, const ir_op *op);

// Building, at the insertion point.
ir_value *sym_build(rewriter *rw, const sym *s);
ir_values sym_build_all(rewriter *rw, syms list);
// Also a negative constant: code that never runs may have such a size, and no type can.
static inline bool sym_stays_operand(const sym *s) { return sym_static(s) < 0; }
// The split form of `list`: returns the static part and appends to `*dynamics`.
int_span sym_build_mixed(rewriter *rw, syms list, ir_values *dynamics);
// Each builds an op only if the result cannot be said without one.
const sym *sym_build_min(rewriter *rw, const sym *a, const sym *b);
const sym *sym_build_max(rewriter *rw, const sym *a, const sym *b);
const sym *sym_build_product(rewriter *rw, const sym *a, const sym *b);
const sym *sym_build_quotient(rewriter *rw, const sym *a, const sym *b); // Rounds down; `b` > 0.
// An `affine.min` or `affine.max` of the list as it stands.
ir_value *sym_build_extremum(rewriter *rw, ir_op_kind kind, syms list);
