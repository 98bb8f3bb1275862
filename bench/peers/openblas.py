"""The OpenBLAS in NumPy, on the kernels that are a single product."""

from pathlib import Path

import numpy as np

from harness.case import Case
from payloads.kernels import split_name
from peers import Program, Unsuited


def load(case: Case, _: Path) -> Program:
    if split_name(case.name)[0] not in ("matvec", "matmul", "batch_matmul"):
        raise Unsuited
    a, b = case.arrays()
    out = a @ b
    return Program(lambda: np.matmul(a, b, out=out))
