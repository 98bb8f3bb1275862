// formula.h: scalar arithmetic from a formula in C's notation, for floats and integers alike.
//   FORMULA(rw, "x < 0 ? alpha * expm1(x) : x", x, alpha)
// The operators are `?: | ^ & == != < <= > >= << >> + - * / %` and the prefixes `- !`, with C's
// precedence; the functions are listed in formula.c. A number, `pi`, `inf` or `nan` takes the type
// of the value that it meets. Formulas are kiln's own, so a faulty one is an assertion failure.
#pragma once

#include "core/import/builders/builders.h"

typedef struct {
  const char *text;
  const char *names; // Of the values, with commas or spaces between them.
  ir_values values;
  bool is_unsigned; // How integers compare, divide and shift.
} formula;

// The arguments are variables, and have the same names in the formula.
#define FORMULA_OF(text, ...) ((formula){(text), #__VA_ARGS__, VALUES(__VA_ARGS__), false})
#define FORMULA(rw, text, ...) formula_build((rw), FORMULA_OF(text, __VA_ARGS__))

static inline formula formula_unsigned_if(bool is_unsigned, formula f) {
  f.is_unsigned = is_unsigned;
  return f;
}

ir_value *formula_build(rewriter *rw, formula f);
