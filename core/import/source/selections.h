// selections.h: checks and lowers the gathers and top-k ops of any front end. Errors are sticky.
#pragma once

#include "core/import/builders/indexing.h"
#include "core/import/builders/sort.h"
#include "core/import/source/constraints.h"

// The top `k` of the first operand along `dim`, and their positions, as the op's two results.
kiln_status source_top_k(lowering *l, size_t dim, const sym *k, top_k_order order);

// A slice if the indices are evenly spaced constants, or else `build_gather`.
ir_value *source_gather(lowering *l, ir_value *operand, const indexing *ix, syms sizes);
