// dot_forms.h: the kinds of dot-product instruction, and which of them a target has.
// Each takes two 32-bit words of narrow numbers, multiplies them pair by pair, and adds the
// products to a 32-bit accumulator. A word's first number is in its lowest bits.
#pragma once

#include "core/interp/target.h"

// The fastest first.
typedef enum { DOT_S8S8, DOT_U8U8, DOT_U8S8, DOT_S16S16, DOT_BF16, DOT_KIND_COUNT } dot_kind;

enum { DOT_WORD_BITS = 32 };

typedef struct {
  const char *name;
  dot_kind kind;
  unsigned width; // Of a number, in bits.
  bool is_unsigned[2];
  const char *features[4]; // A CPU needs one of them.
} dot_form;

extern const dot_form dot_forms[DOT_KIND_COUNT];

// NULL if there is none of that name.
const dot_form *dot_form_named(const char *name);
bool dot_form_is_native(const dot_form *form, const target_info *target);

// How many numbers a word holds.
static inline unsigned dot_form_depth(const dot_form *form) { return DOT_WORD_BITS / form->width; }
