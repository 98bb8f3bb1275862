// features.h: reads LLVM's lists of processor features, such as "+avx2,-avx512f".
#pragma once

#include "core/support/base.h"

// Whether the list switches on the feature whose name is the first `length` characters of `name`.
static inline bool features_include(const char *list, const char *name, size_t length) {
  for (const char *at = strchr(list, '+'); at; at = strchr(at + 1, '+'))
    if (strcspn(at + 1, ",") == length && memcmp(at + 1, name, length) == 0) return true;
  return false;
}

static inline bool features_have(const char *list, const char *name) {
  return features_include(list, name, strlen(name));
}
