// dot_forms.c: the table of dot-product instructions.
#include "core/interp/dot_forms.h"

#include "core/support/features.h"

const dot_form dot_forms[DOT_KIND_COUNT] = {
    {"s8s8", DOT_S8S8, 8, {false, false}, {"avxvnniint8", "dotprod"}},
    {"u8u8", DOT_U8U8, 8, {true, true}, {"avxvnniint8", "dotprod"}},
    {"u8s8", DOT_U8S8, 8, {true, false}, {"avx512vnni", "avxvnni", "i8mm"}},
    {"s16s16", DOT_S16S16, 16, {false, false}, {"sse2"}},
    {"bf16", DOT_BF16, 16, {false, false}, {"avx512bf16", "bf16"}},
};

const dot_form *dot_form_named(const char *name) {
  for (size_t i = 0; i < DOT_KIND_COUNT; i++)
    if (str_equal(name, dot_forms[i].name)) return &dot_forms[i];
  return NULL;
}

bool dot_form_is_native(const dot_form *form, const target_info *target) {
  if (target->kind != TARGET_CPU || !target->features) return false;
  // These stop at 256 bits, so with wider registers the mixed form is twice as fast.
  if (target->vector_bytes > 32 && (form->kind == DOT_S8S8 || form->kind == DOT_U8U8)) return false;
  for (const char *const *feature = form->features; *feature; feature++)
    if (features_have(target->features, *feature)) return true;
  return false;
}
