// array.h: what the targets that read arrays share.
#pragma once

#include "driver/data/value.h"
#include "test/fuzz/support/fuzz.h"

// Loads the value for arguments of several types. What loads must read back from its text and from
// its `.npy` file.
void array_check(fuzz_case *c, value_spec spec);
