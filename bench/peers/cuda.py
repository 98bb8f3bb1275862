"""PyTorch's CUDA kernels, cuBLAS and a plain copy, each timed by events around one call.

On the device "cpu", which is for trying the suite out, PyTorch runs there and cuBLAS is absent.
"""

import ctypes
import re
from pathlib import Path
from typing import Any

import torch

from harness import timing
from harness.case import Case
from harness.failure import Failure
from harness.timing import Call
from payloads.kernels import split_name
from peers.pytorch import KERNELS

# From cuBLAS's headers.
ELEMENTS = {"matmul": 0, "matmul_f16": 2, "matmul_bf16": 14}
F32, COMPUTE_IN_F32, DEFAULT_ALGORITHM, AS_IT_IS = 0, 68, -1, 0
# The device spins so long first, so that a call is queued before its time starts.
HEAD_START_CYCLES = 1_000_000

torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False


def has_gpu() -> bool:
    return bool(torch.cuda.is_available())


def describe(device: str) -> str:
    name = torch.cuda.get_device_name() if device == "cuda" else "the CPU"
    return f"PyTorch {torch.__version__} on {name}"


def kernel_seconds(call: Call) -> float:
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    torch.cuda._sleep(HEAD_START_CYCLES)
    start.record()
    call()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) / 1e3


def median_seconds(call: Call, device: str, seconds: float) -> float:
    clock = kernel_seconds if device == "cuda" else timing.timed
    return timing.median_seconds(call, seconds, clock)


def cublas_product(a: Any, b: Any, element: int) -> Call:
    """Into f32, as kiln's is. cuBLAS is column-major, so it multiplies the transposes."""
    handle = ctypes.c_void_p(torch.cuda.current_blas_handle())
    loaded = re.search(r"/\S*/libcublas\.so\S*", Path("/proc/self/maps").read_text())
    if not loaded:
        raise Failure("this PyTorch has not loaded cuBLAS")
    gemm = ctypes.CDLL(loaded[0]).cublasGemmEx
    (m, k), n = a.shape, b.shape[1]
    c = torch.empty((m, n), dtype=torch.float32, device="cuda")
    one, zero = (ctypes.byref(ctypes.c_float(x)) for x in (1, 0))

    def matrix(tensor: Any, kind: int) -> tuple[ctypes.c_void_p, int, int]:
        return ctypes.c_void_p(tensor.data_ptr()), kind, tensor.shape[1]

    def call() -> Any:
        operands = (one, *matrix(b, element), *matrix(a, element), zero, *matrix(c, F32))
        status = gemm(
            handle, AS_IT_IS, AS_IT_IS, n, m, k, *operands, COMPUTE_IN_F32, DEFAULT_ALGORITHM
        )
        if status:
            raise Failure(f"cublasGemmEx failed with status {status}")
        return c

    return call


def load(case: Case, device: str) -> dict[str, Call]:
    """The contenders that suit the case, by name, once their results have been checked."""
    kind = split_name(case.name)[0]
    # cuBLAS needs only the bits of bf16, and older PyTorch has no unsigned 16-bit type.
    arrays = (x.view("i2") if x.dtype == "u2" else x for x in case.arrays())
    inputs = [torch.tensor(array, device=device) for array in arrays]
    calls: dict[str, Call] = {}
    if kind in KERNELS:
        calls["PyTorch"] = lambda: KERNELS[kind](*inputs)
    if kind in ELEMENTS and device == "cuda":
        calls["cuBLAS"] = cublas_product(inputs[0], inputs[1], ELEMENTS[kind])
    for name, call in calls.items():
        try:
            case.check([call().cpu().numpy()])
        except Failure as failure:
            raise Failure(f"{name} on {case.name}: {failure}") from failure
    if not case.flops:
        source = torch.ones(max(round(1e9 * case.work()[0] / 8), 1), device=device)
        target = torch.empty_like(source)
        calls["Copy"] = lambda: target.copy_(source)
    return calls
