"""XLA's CPU back end, through JAX."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp

from harness.case import Case
from harness.timing import timed
from payloads import models
from payloads.kernels import EPSILON, split_name
from peers import Program, Unsuited

jax.config.update("jax_cpu_enable_async_dispatch", False)  # Saves a hand-over between threads.


def attention(q: Any, k: Any, v: Any) -> Any:
    return jax.nn.softmax(q @ k.mT * q.shape[-1] ** -0.5) @ v


def conv_relu(image: Any, taps: Any) -> Any:
    layout = "NHWC", "HWIO", "NHWC"
    sums = jax.lax.conv_general_dilated(image, taps, (1, 1), "VALID", dimension_numbers=layout)
    return jax.nn.relu(sums)


KERNELS: dict[str, Callable[..., Any]] = {
    "row_sum": lambda x: x.sum(1),
    "row_mean": lambda x, bias: (bias - x.sum(1)) / x.shape[1],
    "column_sum": lambda x, bias, keep: bias + jnp.where(keep, x.sum(0), 0),
    "full_sum": jnp.sum,
    "row_max": lambda x: x.max(1),
    "argmax": lambda x: x.argmax(1),
    "softmax": jax.nn.softmax,
    "layer_norm": lambda x, scale, bias: jax.nn.standardize(x, epsilon=EPSILON) * scale + bias,
    "transpose_add": lambda a, b: a.T + b,
    "matvec": jnp.matmul,
    "matmul": jnp.matmul,
    "batch_matmul": jnp.matmul,
    "matmul_bias_relu": lambda a, b, bias: jax.nn.relu(a @ b + bias),
    "linear_gelu": lambda x, weights, bias: jax.nn.gelu(x @ weights.T + bias, approximate=False),
    "attention": attention,
    "cross_attention": attention,
    "conv_relu": conv_relu,
}


def placed(case: Case) -> list[Any]:
    return [jax.device_put(array).block_until_ready() for array in case.arrays()]


def load(case: Case, _: Path) -> Program:
    if case.is_model:
        model, weights = models.build(case.name).lower().compile(), placed(case)
        return Program(lambda: jax.block_until_ready(model(*weights)), list)
    if not (function := KERNELS.get(split_name(case.name)[0])):
        raise Unsuited
    kernel, inputs = jax.jit(function), placed(case)
    return Program(lambda: kernel(*inputs).block_until_ready())


def compile_seconds(model: str) -> float:
    """From StableHLO in memory to an executable. Starting and tracing do not count."""
    jax.config.update("jax_enable_compilation_cache", False)
    return timed(models.build(model).lower().compile)
