"""`iree-compile`, and the flags that make its code fastest."""

from importlib.metadata import distribution
from pathlib import Path

from harness import machine
from harness.cache import cached
from harness.case import Case
from harness.process import output_of

PACKAGE = "iree-base-compiler"
STACK_BYTES = 8 << 20  # Of a worker. The models need more than IREE allows by default.
FOR_THE_HOST = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    "--iree-opt-level=O3",
    f"--iree-llvmcpu-stack-allocation-limit={STACK_BYTES // 2}",
]
PLAIN: list[str] = []
TILED = ["--iree-opt-data-tiling"]
TILED_EARLY = [
    "--iree-global-opt-data-tiling",
    "--iree-llvmcpu-enable-ukernels=all",
    "--iree-global-opt-use-im2col-for-convs",
]


def configurations(case: Case) -> list[list[str]]:
    """Those worth trying. None wins on all contractions, and only they have their data tiled."""
    if case.is_model:
        return [TILED]  # TILED_EARLY is as fast on BERT, and fails to compile the GPT.
    return [PLAIN, TILED, TILED_EARLY] if case.flops else [PLAIN]


def command(case: Case, flags: list[str], output: Path) -> list[str]:
    """The compiler itself, without the Python script that usually starts it."""
    tool = distribution(PACKAGE).locate_file("iree/compiler/_mlir_libs/iree-compile")
    return [str(tool), str(case.program), "-o", str(output), *FOR_THE_HOST, *flags]


def compiled(case: Case, flags: list[str], cache: Path) -> Path:
    def make(folder: Path) -> None:
        output_of(command(case, flags, folder / "program.vmfb"))

    key = [case.program.read_text(), distribution(PACKAGE).version, machine.describe()]
    return cached(cache, "iree", [*key, *FOR_THE_HOST, *flags], make) / "program.vmfb"
