// form.h: ops that are described rather than coded. One `op_form` states an op's operands, result,
// attributes and syntax; the parser, the printer and the first half of the verifier all follow
// from it, so they cannot disagree.
//
// A format is the text after the op's name. What is in braces stands for a part of the op:
//   {0}             the values of operand group 0
//   {type 0}        their types
//   {mixed 1 NAME}  `[%a, 4]`: group 1 merged with the integer list NAME, which may be left out
//   {NAME}          an attribute
//   {attrs}         the dictionary of the attributes that the format does not mention
//   {result}        the result's type
//   {region}        the region
//   {if X}...{end}  only if there is a group, attribute or result X. It starts with a fixed token
//                   or with values, and does not nest.
#pragma once

#include "core/text/syntax.h"

// What an operand or the result must be: one of these, possibly with a count.
enum {
  FORM_NONE,
  FORM_ANY,
  FORM_SCALAR,
  FORM_INDEX,
  FORM_TENSOR,
  FORM_MEMREF,
  FORM_VECTOR,
  FORM_STORAGE, // A tensor or a memref.
  FORM_ELEMENT, // An element of the `subject`.
  FORM_TIED,    // The result takes the place of the `subject`; a memref subject gives no result.
  FORM_MANY = 1 << 4,
  FORM_OPTIONAL = 1 << 5,
  FORM_INDICES = FORM_INDEX | FORM_MANY,
};

typedef enum {
  FORM_ATTR_ANY,
  FORM_ATTR_UNIT,
  FORM_ATTR_I32,
  FORM_ATTR_I64,
  FORM_ATTR_INTS, // `array<i64: ...>`, written `[1, 2]`
  FORM_ATTR_LIST, // An array of `i64` attributes.
  FORM_ATTR_SYMBOL,
  FORM_ATTR_TYPE,
  FORM_ATTR_MAP,
  FORM_ATTR_CHOICE, // A boolean, written as one of `words`.
  FORM_ATTR_ENUM,   // `#dialect.name<case>`, written `<case>`; `words[0]` is `#dialect.name`.
} form_attr_kind;

typedef struct {
  const char *name;
  form_attr_kind kind;
  bool optional;
  const char *words[2];
} form_attr;

enum { FORM_MAX_GROUPS = 5, FORM_MAX_ATTRS = 6 };

typedef struct {
  // The operand groups. If several vary in size, the op has `operandSegmentSizes`.
  unsigned operands[FORM_MAX_GROUPS];
  unsigned result;
  size_t subject; // The tensor, memref or vector operand that the op is about.
  form_attr attrs[FORM_MAX_ATTRS];
  const char *format;
  // The op's own rules. Runs once the op is known to be as described above.
  kiln_status (*check)(ir_context *ctx, const ir_op *op);
  // Optional: supplies attributes that the text may leave out, and names those that it can.
  void (*complete)(parser *p, ir_op_state *state);
  bool (*is_implied)(ir_context *ctx, const ir_op *op, const char *attr);
} op_form;

// The `row` of an alias for such an op is NULL, or the format of the old spelling.
extern const op_syntax form_syntax;
kiln_status form_verify(ir_context *ctx, const ir_op *op);
int64_t form_tied_operand(const ir_op *op, size_t result);

// The part of an `ir_op_def` that an `op_form` supplies.
#define OP_FORM(...)                                                                               \
  .syntax = &form_syntax, .verify = form_verify, .row = &(const op_form) { __VA_ARGS__ }
#define DESTINATION_FORM(...)                                                                      \
  .syntax = &form_syntax, .verify = form_verify, .tied_operand = form_tied_operand,                \
  .row = &(const op_form) {                                                                        \
    .result = FORM_TIED, __VA_ARGS__                                                               \
  }

// One operand group of an op that fits its form.
ir_values form_group(const ir_op *op, size_t group);

// For the two halves of this module.
size_t form_group_count(const op_form *form);
bool form_has_segments(const op_form *form);
// The type that the result has if the form implies one, else NULL.
const ir_type *form_implied_result(ir_context *ctx, const op_form *form, ir_values operands);
