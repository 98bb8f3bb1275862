"""The sizes at which the kernels are timed."""

USUAL = [
    "row_mean:2048x2048",
    "column_sum:2048x8192",
    "full_sum:4194304",
    "row_max:131072x24",
    "argmax:64x50257",
    "softmax:6144x384",
    "layer_norm:384x1024",
    "transpose_add:2048x2048",
    "matvec:4096x4096",
    "matmul:1024x1024x1024",
    "matmul:1001x769x515",
    "matmul:16x4096x1024",
    "batch_matmul:256x64x64x64",
    "linear_gelu:384x4096x1024",
    "attention:16x384x64",
    "conv_relu:56x64x64",
]

# Chosen before any was timed, to show whether speed carries over. Do not drop one that loses.
OTHER = [
    # Small
    "softmax:64x128",
    "layer_norm:16x768",
    "matmul:96x96x96",
    "attention:4x64x32",
    "conv_relu:14x32x32",
    # Odd
    "row_mean:1531x977",
    "argmax:1009x1013",
    "transpose_add:1023x1537",
    "batch_matmul:37x45x51x29",
    "linear_gelu:197x1531x389",
    "attention:6x577x80",
    # Skinny
    "column_sum:262144x12",
    "row_max:8x500000",
    "softmax:4x128256",
    "matvec:65536x48",
    "matmul:8192x24x512",
    "matmul:64x64x32768",
    "conv_relu:112x3x32",
    # Very large
    "full_sum:67108864",
    "layer_norm:8192x4096",
    "matmul:2560x2560x2560",
    "attention:4x2048x128",
]
