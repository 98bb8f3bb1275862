// library_entry.c: the one function that a compiled library has and libkiln lacks.
#include "backends/runtime/library.h"

extern __attribute__((visibility("hidden"))) const library_code kiln_library;

KILN_API kiln_status kiln_program_create(kiln_program **out) {
  return out ? library_open(&kiln_library, (library_owner){0}, NULL, out) : KILN_INVALID;
}
