// onnx.c: the front end for ONNX, as the torch-onnx dialect spells it.
#include "core/import/onnx/onnx.h"

extern const source_family onnx_elementwise, onnx_activations, onnx_generators, onnx_reshapes,
    onnx_slices, onnx_reductions, onnx_softmaxes, onnx_normalizations, onnx_quantization,
    onnx_contraction, onnx_indexing, onnx_convolution, onnx_pooling, onnx_resizing, onnx_sampling,
    onnx_control, onnx_recurrent, onnx_attention, onnx_selection, onnx_signal, onnx_ngrams;

static const source_family *const families[] = {
    &onnx_elementwise,  &onnx_activations,
    &onnx_generators,   &onnx_reshapes,
    &onnx_slices,       &onnx_reductions,
    &onnx_softmaxes,    &onnx_normalizations,
    &onnx_quantization, &onnx_contraction,
    &onnx_indexing,     &onnx_convolution,
    &onnx_pooling,      &onnx_resizing,
    &onnx_sampling,     &onnx_control,
    &onnx_recurrent,    &onnx_attention,
    &onnx_selection,    &onnx_signal,
    &onnx_ngrams,       NULL,
};

const front_end onnx_front_end = {
    .title = "ONNX",
    .prefixes = {"onnx.", "torch."},
    .terminator = "torch.operator_terminator",
    .syntax = &onnx_syntax,
    .families = families,
    .writes_unknown_rank_as_0 = true,
    .takes_none = true,
};
