// wrapping.h: whether the program's own arithmetic on indices may wrap, as a hash does on purpose.
// Extents and loop counters are taken to be as small as memory makes them; any other index may be
// anything that the ops behind it allow. Each question has a fixed budget.
#pragma once

#include "core/ir/op.h"

// Whether an index may be near an end of its range. For a sum or product: whether it may wrap.
bool index_may_be_huge(const ir_value *index);
