"""PyTorch's own CPU kernels, fused ones where it has them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch.nn import functional

from harness.case import Case
from payloads.kernels import EPSILON, split_name
from peers import Program, Unsuited

torch.set_grad_enabled(False)


def attention(q: Any, k: Any, v: Any) -> Any:
    """Only with four dimensions does it take the fused kernel."""
    return functional.scaled_dot_product_attention(q[None], k[None], v[None])


def conv_relu(image: Any, taps: Any) -> Any:
    """The views copy nothing: the image is "channels last" to it."""
    sums = torch.conv2d(image.permute(0, 3, 1, 2), taps.permute(3, 2, 0, 1))
    return sums.relu_().permute(0, 2, 3, 1)


KERNELS: dict[str, Callable[..., Any]] = {
    "row_sum": lambda x: x.sum(1),
    "row_mean": lambda x, bias: (bias - x.sum(1)) / x.shape[1],
    "column_sum": lambda x, bias, keep: bias + torch.where(keep, x.sum(0), 0),
    "full_sum": torch.sum,
    "row_max": lambda x: x.amax(1),
    "argmax": lambda x: x.argmax(1),
    "softmax": lambda x: x.softmax(-1),
    "layer_norm": lambda x, scale, bias: torch.layer_norm(x, scale.shape, scale, bias, EPSILON),
    "transpose_add": lambda a, b: b + a.T,
    "matvec": torch.mv,
    "matmul": torch.mm,
    "batch_matmul": torch.bmm,
    "matmul_bias_relu": lambda a, b, bias: torch.addmm(bias, a, b).relu_(),
    "linear_gelu": lambda x, weights, bias: functional.gelu(functional.linear(x, weights, bias)),
    "attention": attention,
    "cross_attention": attention,
    "conv_relu": conv_relu,
}


def load(case: Case, _: Path) -> Program:
    if not (kernel := KERNELS.get(split_name(case.name)[0])):
        raise Unsuited
    inputs = [torch.tensor(array) for array in case.arrays()]
    return Program(lambda: kernel(*inputs), lambda result: [result.numpy()])
