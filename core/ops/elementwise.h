// elementwise.h: what the arith and math tables share: one row that says how an op is typed, the
// syntaxes and the verifier that go by it, and floats as doubles.
#pragma once

#include "core/text/syntax.h"

enum { ELEMENT_INT = 1 << 0, ELEMENT_INDEX = 1 << 1, ELEMENT_FLOAT = 1 << 2 };

// How the results' types follow from the first operand's. All have its shape.
typedef enum {
  TYPING_SAME,      // One result of the same type.
  TYPING_TEST,      // One result of `i1`.
  TYPING_PAIR,      // Two results of the same type.
  TYPING_CARRY,     // A result of the same type, and one of `i1`.
  TYPING_POWER,     // As SAME, but the second operand holds integers.
  TYPING_CONVERT,   // From here on the text names the result's type, which holds one of `to`,
  TYPING_WIDEN,     // and is wider,
  TYPING_NARROW,    // or narrower,
  TYPING_BITCAST,   // or as wide,
  TYPING_INDEX_CAST // or is an index just if the operand is none.
} elementwise_typing;

typedef struct {
  size_t operands;
  unsigned from; // What the operands may hold.
  elementwise_typing typing;
  unsigned to;
  const char *const *predicates; // Comparisons: the names by number, then NULL.
  double (*unary)(double);       // Functions of floats that the C library has.
  double (*binary)(double, double);
  const char *function; // The name of that one, for compiled code that has nothing better to call.
} elementwise_row;

// `predicate, %a, %b flags {...} : type`, with a second type where the row leaves one open.
extern const op_syntax elementwise_syntax;
// The part of that after the operands, and the step that drops flags from either form.
void elementwise_parse_tail(parser *p, ir_op_state *state);
void elementwise_drop_flags(parser *p, ir_op_state *state);
kiln_status elementwise_verify(ir_context *ctx, const ir_op *op);

#define ELEMENTWISE_OP(op_kind, op_name, op_traits, op_evaluate, ...)                              \
  {                                                                                                \
    .name = (op_name), .kind = (op_kind), .traits = IR_TRAIT_ELEMENTWISE | (op_traits),            \
    .syntax = &elementwise_syntax, .verify = elementwise_verify, .evaluate = (op_evaluate),        \
    .row = &(const elementwise_row) {                                                              \
      __VA_ARGS__                                                                                  \
    }                                                                                              \
  }

static inline dtype elementwise_operand_type(const ir_op *op) {
  return ir_operand(op, 0)->type->scalar;
}
static inline uint64_t elementwise_sign_bit(dtype type) { return (uint64_t)1 << (type.width - 1); }

static inline double elementwise_widen(dtype type, uint64_t bits) {
  if (type.kind != DTYPE_F32) return scalar_to_float(type, bits);
  uint32_t word = (uint32_t)bits;
  float value;
  memcpy(&value, &word, sizeof value);
  return value;
}

// Rounds an op's result. The 16-bit types compute in f32, so they round to that first. A double has
// over twice the digits of an f32, so + - * / and sqrt come out as if done in f32.
static inline uint64_t elementwise_round(dtype type, double value) {
  if (type.kind == DTYPE_F64) return scalar_from_float(type, value);
  float single = (float)value;
  if (type.kind != DTYPE_F32) return scalar_from_float(type, single);
  uint32_t word;
  memcpy(&word, &single, sizeof word);
  return word;
}

// Both give NaN if either operand is one, and order -0 below +0.
double elementwise_maximum(double a, double b);
double elementwise_minimum(double a, double b);
