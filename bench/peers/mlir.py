"""Upstream MLIR: `mlir-opt` applies a Transform dialect schedule, and `mlir-runner` runs it."""

from pathlib import Path
from string import Template

import numpy as np

from harness import machine
from harness.case import Case
from harness.failure import Failure
from harness.process import cost_of, output_of
from payloads import kernels
from payloads.linalg import Value, types

SOURCES = Path(__file__).parent / "transform"
LOWERING = [
    "canonicalize",
    "cse",
    "one-shot-bufferize{bufferize-function-boundaries"
    " function-boundary-type-conversion=identity-layout-map}",
    "canonicalize",
    "cse",
    "canonicalize",
    "func.func(buffer-loop-hoisting)",
    "convert-linalg-to-loops",
    "func.func(lower-vector-multi-reduction)",
    "convert-vector-to-scf{full-unroll}",
    "fold-memref-alias-ops",
    "expand-strided-metadata",
    "lower-affine",
    "convert-scf-to-cf",
    "convert-vector-to-llvm{vector-contract-lowering=outerproduct}",
    "finalize-memref-to-llvm{use-aligned-alloc}",  # A bare result is the allocation's start.
    "convert-func-to-llvm{use-bare-ptr-memref-call-conv}",
    "convert-to-llvm",
    "reconcile-unrealized-casts",
]


def schedule(kind: str) -> str:
    """A block of the product is 4 rows of as many vectors as fill half of the registers."""
    path, lanes = SOURCES / f"{kind}.mlir", machine.vector_bytes() // 4
    if not path.exists():
        raise Failure(f"there is no Transform dialect schedule for {kind}")
    return Template(path.read_text()).substitute(
        lanes=lanes, columns=(4 if lanes == 16 else 2) * lanes
    )


def memref(value: Value) -> str:
    return value.type.replace("tensor", "memref")


def entry_point(kernel: kernels.Kernel) -> str:
    """`@run` calls the kernel on what files.c maps, and gives it the result to write."""
    arguments, result = kernel.function.arguments, kernel.result
    declarations = [f"func.func private @output({memref(result)}, i64)"]
    body = []
    for i, each in enumerate(arguments):
        declarations.append(f"func.func private @input{i}() -> {memref(each)}")
        body.append(f"%file{i} = func.call @input{i}() : () -> {memref(each)}")
        body.append(f"{each.name} = bufferization.to_tensor %file{i} restrict writable")
        body.append(f"  : {memref(each)} to {each.type}")
    names = ", ".join(each.name for each in arguments)
    body += [
        f"%result = func.call @main({names}) : ({types(arguments)}) -> {result.type}",
        f"%buffer = bufferization.to_buffer %result read_only : {result.type} to {memref(result)}",
        f"%bytes = arith.constant {4 * np.prod(result.shape)} : i64",
        f"func.call @output(%buffer, %bytes) : ({memref(result)}, i64) -> ()",
    ]
    return "\n".join([*declarations, "func.func @run() {", *body, "return", "}\n"])


class Pipeline:
    """Everything that precedes an edit of the schedule is done, and the result is checked."""

    def __init__(self, case: Case) -> None:
        tools = Path(output_of(["llvm-config-22", "--bindir"]).strip())
        folder = case.folder / "mlir"
        folder.mkdir()
        payload, script, lowered = (folder / f"{name}.mlir" for name in ("in", "schedule", "out"))
        kernel, result = kernels.build(case.name), folder / "result.bin"
        script.write_text(schedule(kernels.split_name(case.name)[0]))
        payload.write_text(kernel.text + entry_point(kernel))
        passes = [f"transform-preload-library{{transform-library-paths={script}}}"]
        pipeline = ",".join([*passes, "transform-interpreter", *LOWERING])
        self._opt: list[str | Path] = [tools / "mlir-opt", payload, "-o", lowered]
        self._opt.append(f"--pass-pipeline=builtin.module({pipeline})")

        files = ", ".join(f'"{path}"' for path in case.inputs)
        defines = f"-DINPUTS={files}", f'-DOUTPUT="{result}"'
        library = folder / "files.so"
        output_of(["cc", "-O2", "-shared", "-fPIC", *defines, SOURCES / "files.c", "-o", library])
        self._runner: list[str | Path] = [tools / "mlir-runner", lowered, "-O3", "-e", "run"]
        self._runner += ["--entry-point-result=void", f"--shared-libs={library}"]
        self.opt_seconds()
        self.runner_seconds()
        case.check([np.fromfile(result, np.float32)])

    def opt_seconds(self) -> float:
        return cost_of(self._opt).wall_s

    def runner_seconds(self) -> float:
        return cost_of(self._runner).wall_s
