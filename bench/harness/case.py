"""A program with its inputs and its right results, as files that any process can read."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from harness.failure import Failure
from payloads import kernels
from payloads.kernels import Array
from payloads.transformers import MODELS

KERNEL_TOLERANCE = 1e-4  # Of the largest error, over the largest element.
MODEL_TOLERANCE = 1e-3  # Of each result's error, in norm.


@dataclass(frozen=True)
class Case:
    name: str  # Of a kernel or a model.
    folder: Path
    flops: int = 0

    @property
    def is_model(self) -> bool:
        return self.name in MODELS

    @property
    def program(self) -> Path:
        return self.folder / "program.mlir"

    @property
    def inputs(self) -> list[Path]:
        return sorted(self.folder.glob("input-*.npy"))

    @property
    def input_flags(self) -> list[str]:
        return [f"--input=@{path}" for path in self.inputs]

    @property
    def expected(self) -> list[Path]:
        return sorted(self.folder.glob("expected-*.npy"))

    def input_file(self, name: str) -> Path:
        (path,) = self.folder.glob(f"input-????-{name}.npy")
        return path

    def save_inputs(self, named: Iterable[tuple[str, Array]]) -> None:
        for i, (name, array) in enumerate(named):
            np.save(self.folder / f"input-{i:04}-{name}.npy", array)

    def save_expected(self, arrays: Iterable[Any]) -> None:
        for i, array in enumerate(arrays):
            np.save(self.folder / f"expected-{i:04}.npy", array)

    def arrays(self) -> Iterator[Array]:
        """The inputs, one at a time, so that a caller who copies them never holds all twice."""
        return (np.load(path) for path in self.inputs)

    def result_bytes(self) -> int:
        """Every kernel returns elements of 32 bits."""
        return int(4 * np.load(self.expected[0], mmap_mode="r").size)

    def work(self) -> tuple[float, str]:
        """A kernel's GFLOP, or else the least GB that it moves; and the unit of their rate."""
        if self.flops:
            return self.flops / 1e9, "GFLOP/s"
        read = sum(np.load(path, mmap_mode="r").nbytes for path in self.inputs)
        return (read + self.result_bytes()) / 1e9, "GB/s"

    def check(self, results: Iterable[Any]) -> None:
        for i, (result, path) in enumerate(zip(results, self.expected, strict=True)):
            want = np.load(path)
            size = np.linalg.norm if self.is_model else lambda x: np.abs(x).max()
            tolerance = MODEL_TOLERANCE if self.is_model else KERNEL_TOLERANCE
            allowed = tolerance * size(want.astype("f8")) if want.dtype.kind == "f" else 0
            error = size(np.asarray(result, "f8").reshape(want.shape) - want)
            if not error <= allowed:
                raise Failure(f"result {i} is wrong by {error:.3g}, and {allowed:.3g} is allowed")


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="kiln-bench-") as folder:
        yield Path(folder)


def write_kernel(name: str, folder: Path, dynamic: bool) -> Case:
    kernel = kernels.build(name, dynamic)
    case, inputs = Case(name, folder, kernel.flops), kernel.inputs()
    case.program.write_text(kernel.text)
    case.save_inputs(("x", array) for array in inputs)
    case.save_expected([kernel.expected(inputs)])
    return case


@contextmanager
def kernel_case(name: str, dynamic: bool = False) -> Iterator[Case]:
    with scratch_folder() as folder:
        yield write_kernel(name, folder, dynamic)
