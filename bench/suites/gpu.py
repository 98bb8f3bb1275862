"""Kernels on an NVIDIA GPU, beside cuBLAS, PyTorch and a copy of as many bytes.

Every result is checked first. Times are those of the kernels, by events, without any upload.
"""

import argparse
import importlib
import shutil
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from harness import timing
from harness.case import Case, kernel_case, scratch_folder
from harness.failure import Failure
from harness.kiln import Kiln
from harness.options import ROOT, Options
from harness.process import output_of
from harness.report import FIGURE, SHARE, TEXT, Cell, Report
from payloads import kernels, sizes

# Each is a share of a contender's speed. These sums are far larger than any GPU's cache.
GOALS = {
    "row_sum:8192x16384": ("Copy", 0.9),
    "column_sum:8192x16384": ("Copy", 0.9),
    "full_sum:134217728": ("Copy", 0.9),
    "matmul_f16:4096x4096x4096": ("cuBLAS", 0.6),
}
CASES = [*sizes.USUAL, *GOALS, "matmul_bf16:4096x4096x4096"]
RIVALS = ["PyTorch", "cuBLAS", "Copy"]
SIMULATED_SIZE = 17  # The most along any dimension.


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("gpu").add_mutually_exclusive_group().add_argument
    add("--pack", type=Path, metavar="DIR", help="only write what a GPU's machine needs there")
    add("--packed", type=Path, metavar="DIR", help="run what --pack wrote; needs no kiln")
    add("--simulate", action="store_true", help="try the suite on cuda-sim, at small sizes")


def library_of(folder: Path, name: str) -> Path:
    return folder / f"{name.replace(':', '-')}.so"


class Runner(Kiln):
    """`kiln-run` on a packed folder's libraries, in place of kiln."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()

    def command(self, verb: str, model: Case | Path, *flags: str) -> list[str]:
        assert isinstance(model, Case)
        words = [str(self._folder / "kiln-run"), str(library_of(self._folder, model.name))]
        words += ["--bench"] if verb == "bench" else []
        return [*words, *flags, *model.input_flags]


def pack(options: Options, folder: Path) -> None:
    """The inputs are seeded, so they need not travel."""
    kiln = Kiln(options, "--target=cuda")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name in options.chosen(CASES):
            program = folder / "kernel.mlir"
            program.write_text(kernels.build(name).text)
            output_of(kiln.command("compile", program, "-o", str(library_of(folder, name))))
            program.unlink()
        shutil.copy(options.kiln.resolve().with_name("kiln-run"), folder)
        ignored = shutil.ignore_patterns("__pycache__")
        for part in ("bench", "examples"):  # The first imports from the second.
            shutil.copytree(ROOT / part, folder / part, ignore=ignored, dirs_exist_ok=True)
    except OSError as error:
        raise Failure(error) from error


def shrunk(name: str) -> str:
    kind, extents = kernels.split_name(name)
    return f"{kind}:{'x'.join(str(min(extent, SIMULATED_SIZE)) for extent in extents)}"


def peers_device(options: Options) -> str:
    return "cpu" if options.simulate else "cuda"


def load_rivals(options: Options, report: Report) -> Any:
    """The module, or None."""
    if options.peers is not None and "pytorch" not in options.peers:
        return None
    rivals = importlib.import_module("peers.cuda") if find_spec("torch") else None
    if rivals and (options.simulate or rivals.has_gpu()):
        return rivals
    report.miss("no PyTorch can use a GPU here, so kiln runs alone; --peers= asks for that")
    return None


def measure(options: Options, kiln: Kiln, rivals: Any, case: Case) -> dict[str, float]:
    method, device = options.method(), peers_device(options)
    kiln.check(case)
    turns: dict[str, Callable[[], float]] = {
        "kiln": lambda: float(kiln.bench(case, method.seconds)["device_ms"]) / 1e3
    }
    for name, call in rivals.load(case, device).items() if rivals else ():
        turns[name] = partial(rivals.median_seconds, call, device, method.seconds)
    return timing.fastest(turns, method.rounds)


def compare(options: Options, report: Report, kiln: Kiln, names: list[str]) -> None:
    rivals = load_rivals(options, report)
    columns = {"Kernel": TEXT, "Unit": TEXT} | dict.fromkeys(["kiln", *RIVALS], FIGURE)
    columns |= {f"Of {rival}": SHARE for rival in RIVALS}
    table = report.table("The simulator, not a GPU" if options.simulate else "GPU", columns)
    for name in names:
        try:
            with kernel_case(name) as case:
                times, (work, unit) = measure(options, kiln, rivals, case), case.work()
        except Failure as failure:
            report.miss(f"error: {failure}")
            continue
        shares = {rival: times[rival] / times["kiln"] for rival in RIVALS if rival in times}
        rates: list[Cell] = [
            work / times[who] if who in times else None for who in ["kiln", *RIVALS]
        ]
        table.row(f"`{name}`", unit, *rates, *map(shares.get, RIVALS))
        rival, goal = GOALS.get(name, ("", 0))
        if shares.get(rival, goal) < goal:
            report.miss(
                f"{name} reaches {shares[rival]:.0%} of {rival}, and the goal is {goal:.0%}"
            )
    if rivals:
        table.note(f"{rivals.describe(peers_device(options))}.")


def run(options: Options, report: Report) -> None:
    names = options.chosen(CASES)
    if options.pack:
        pack(options, options.pack)
        print(f"In a copy of {options.pack}, run: python3 bench/main.py gpu --packed=.")
    elif options.simulate:
        small = names if options.cases else list(dict.fromkeys(map(shrunk, names)))
        compare(options, report, Kiln(options, "--target=cuda-sim"), small)
    elif options.packed:
        compare(options, report, Runner(options.packed), names)
    else:
        with scratch_folder() as folder:
            pack(options, folder)
            compare(options, report, Runner(folder), names)
