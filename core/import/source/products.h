// products.h: checks and lowers the products and convolutions of any front end. Errors are sticky.
#pragma once

#include "core/import/builders/window.h"
#include "core/import/source/constraints.h"

// An operand as a factor of a product that has the op's first result.
factor source_factor(lowering *l, size_t operand, int_span labels);
// The product, as the op's one result.
kiln_status source_einsum(lowering *l, factors list, int_span result);
// All operands as factors, labelled by the equation in an attribute.
factors source_equation(lowering *l, const char *name, int_span *result);

// That the features and the batch fit the kernel and the groups.
void source_check_features(lowering *l, ir_value *input, ir_value *kernel,
                           const convolution_form *form);
