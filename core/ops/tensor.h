// tensor.h: building and reading the tensor ops other than slices. Where memref has the same op,
// a memref operand gives that one.
#pragma once

#include "core/analysis/sym.h"

ir_value *tensor_empty(rewriter *rw, syms shape, const ir_type *element);
// Both have the sizes of the given value. The first has a static extent wherever one is known.
ir_value *tensor_empty_like(rewriter *rw, ir_value *shaped, const ir_type *element);
ir_value *tensor_empty_of_same_type(rewriter *rw, ir_value *tensor);
// `kind` is `memref.alloc` or `alloca`, and `sizes` are the dynamic ones.
ir_value *memref_allocate(rewriter *rw, ir_op_kind kind, int_span shape, const ir_type *element,
                          ir_values sizes);
ir_value *tensor_dim(rewriter *rw, ir_value *shaped, size_t dim);
// `value` itself if it has the type already.
ir_value *tensor_cast(rewriter *rw, ir_value *value, const ir_type *type);
// `tensor.extract` or `memref.load`.
ir_value *tensor_extract(rewriter *rw, ir_value *shaped, ir_values indices);
ir_value *tensor_insert(rewriter *rw, ir_value *element, ir_value *tensor, ir_values indices);
ir_value *tensor_pad(rewriter *rw, ir_value *source, syms low, syms high, ir_value *padding);

syms tensor_pad_low(ir_context *ctx, const ir_op *pad);
syms tensor_pad_high(ir_context *ctx, const ir_op *pad);
// The value that fills all the padding, or NULL. It may be a constant inside the pad's region.
ir_value *tensor_uniform_padding(const ir_op *pad);

// A reassociation is given by how many dimensions of the higher rank each group has.
int_span reshape_groups(ir_context *ctx, const ir_op *reshape);
ir_value *tensor_collapse_shape(rewriter *rw, ir_value *tensor, int_span groups);
ir_value *tensor_expand_shape(rewriter *rw, ir_value *tensor, int_span groups, syms shape);

// Makes each `dim` of `value` use the sizes that `value` was made from, where they are known, so
// that asking for a size does not keep the op that computes `value` alive.
void tensor_bypass_dims(rewriter *rw, ir_value *value);
