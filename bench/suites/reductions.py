"""Each reduction strategy beside a plain read of the same bytes. A case is OPERATOR:SHAPE:AXES.

For example `sum:2048x2048:1`, `sum:8x8x8:02` or `argmax:64x?50257:1`; a `?` hides that size from
the compiler. Each strategy is compiled to a library and checked against NumPy. Then all are called
in turn on one buffer, in one process. The goals are that the best reaches 85% of the read, and that
the default is within 10% of the best.
"""

import argparse
import ctypes
import math
import mmap
import re
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from harness import timing
from harness.case import scratch_folder
from harness.failure import Failure
from harness.kiln import Kiln
from harness.options import ROOT, Options, names
from harness.process import output_of
from harness.report import COUNT, SHARE, TEXT, Report
from payloads.kernels import ADD, MAXIMUM, MINUS_INFINITY, Array, search
from payloads.linalg import Function

sys.path.append(str(ROOT / "examples"))
from call_library import Program

CASES = [
    "sum:2048x2048:1",
    "sum:2048x8192:0",
    "sum:4194304:0",
    "max:131072x24:1",
    "argmax:64x50257:1",
]
STRATEGIES = "sequential,lanes,rows,columns,transposed,split_k,tree,compensated,widened,two_pass"
LEAST_SHARE, MOST_SLOWDOWN = 0.85, 1.10
HUGE_PAGE = 2 << 20

# Each thread reads its part as `streams` interleaved runs. The faster of 1 and 4 is the limit.
READ = """
#include <stddef.h>
typedef long long vector __attribute__((vector_size(__BIGGEST_ALIGNMENT__)));
long long read_all(const vector *data, size_t bytes, int threads, int streams) {
  long long all = 0;
#pragma omp parallel for num_threads(threads) reduction(| : all)
  for (int t = 0; t < threads; t++) {
    size_t run = bytes / sizeof *data / threads / streams / 4 * 4;
    const vector *part = data + t * run * streams;
    vector a = {0}, b = {0};
    if (streams == 1)
      for (size_t i = 0; i < run; i += 4)
        a |= part[i] | part[i + 1], b |= part[i + 2] | part[i + 3];
    else
      for (size_t i = 0; i < run; i++)
        a |= part[i] | part[run + i], b |= part[2 * run + i] | part[3 * run + i];
    for (size_t i = 0; i < sizeof a / sizeof all; i++) all |= a[i] | b[i];
  }
  return all;
}
"""


@dataclass(frozen=True)
class Operator:
    inits: list[tuple[str, str]]  # The value and type of each accumulator. The last is returned.
    body: Callable[[int], str]  # Of the first loop that is reduced.
    numpy: Callable[..., Any]


OPERATORS = {
    "sum": Operator([("0.0", "f32")], lambda _: ADD, np.sum),
    "max": Operator([(MINUS_INFINITY, "f32")], lambda _: MAXIMUM, np.max),
    "argmax": Operator(
        [(MINUS_INFINITY, "f32"), ("0", "i32")], search, lambda x, axes: np.argmax(x, *axes)
    ),
}


@dataclass(frozen=True)
class Reduction:
    operator: Operator
    shape: list[int]
    hidden: list[int]
    axes: tuple[int, ...]

    @staticmethod
    def parse(text: str) -> "Reduction":
        parts = re.fullmatch(rf"({'|'.join(OPERATORS)}):((?:\??\d+x)*\??\d+):(\d+)", text)
        if not parts or int(max(parts[3])) > parts[2].count("x"):
            raise Failure(f"'{text}' is not OPERATOR:SHAPE:AXES")
        sizes = parts[2].split("x")
        hidden = [dim for dim, size in enumerate(sizes) if "?" in size]
        shape = [int(size.lstrip("?")) for size in sizes]
        return Reduction(OPERATORS[parts[1]], shape, hidden, tuple(map(int, parts[3])))

    def text(self) -> str:
        f, loops = Function(), "ijklmnopqr"[: len(self.shape)]
        x = f.argument(*self.shape, hidden=self.hidden)
        kept = [dim for dim in range(len(loops)) if dim not in self.axes]
        inits = [f.fill([x.shape[dim] for dim in kept], *init) for init in self.operator.inits]
        results = ",".join(["".join(loops[dim] for dim in kept)] * len(inits))
        body = self.operator.body(self.axes[0])
        return f.text(f.generic(f"{loops}->{results}", [x], inits, body, loops))


def random_input(shape: list[int]) -> Array:
    """Integers, whose sums are exact in any order. On huge pages, as kiln's own buffers are."""
    count = math.prod(shape)
    memory = mmap.mmap(-1, 4 * count + HUGE_PAGE, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
    memory.madvise(mmap.MADV_HUGEPAGE)
    start = -ctypes.addressof(ctypes.c_char.from_buffer(memory)) % HUGE_PAGE
    x = np.frombuffer(memory, np.float32, count, start).reshape(shape)
    x[...] = np.random.default_rng(0).integers(-100, 101, shape, np.int8)
    return x


def plain_reads(folder: Path, x: Array, threads: int) -> dict[str, timing.Call]:
    source, library = folder / "read.c", folder / "read.so"
    source.write_text(READ)
    flags = ["-O2", "-march=native", "-shared", "-fPIC"] + ["-fopenmp"] * (threads > 1)
    output_of(["cc", *flags, source, "-o", library])
    read = ctypes.CDLL(str(library)).read_all
    data, size = ctypes.c_void_p(x.ctypes.data), ctypes.c_size_t(x.nbytes)
    return {
        "read": lambda: read(data, size, threads, 1),
        "read4": lambda: read(data, size, threads, 4),
    }


def build(model: Path, strategy: str, options: Options) -> Program | None:
    """None if the strategy is refused."""
    library = model.with_name(f"{strategy}.so")
    choice = [] if strategy == "default" else [f"--param=reduction={strategy}"]
    try:
        output_of(Kiln(options, *choice).command("compile", model, "-o", str(library)))
    except Failure as failure:
        if "does not apply" in str(failure):
            return None
        raise
    return Program(library, model.stem)


def seconds_of(calls: dict[str, timing.Call], options: Options) -> dict[str, float]:
    """The first decile of each one's calls, which other work on the machine disturbs least."""
    method = options.method(rounds=31, seconds=0.02)

    def turn(call: timing.Call) -> list[float]:
        time.sleep(0.002 if options.threads > 1 else 0)  # The last one's threads stop spinning.
        return timing.repeat(call, method.seconds)

    runs = timing.interleave(
        {key: partial(turn, call) for key, call in calls.items()}, method.rounds
    )
    return {key: float(np.quantile(np.concatenate(each), 0.1)) for key, each in runs.items()}


def measure(name: str, folder: Path, options: Options) -> dict[str, float]:
    """GB/s of `read`, and of each strategy that applies."""
    reduction, model = Reduction.parse(name), folder / "reduction.mlir"
    model.write_text(reduction.text())
    x = random_input(reduction.shape)
    want = reduction.operator.numpy(x, reduction.axes)
    calls = plain_reads(folder, x, options.threads)
    for strategy in ["default", *options.strategies]:
        if program := build(model, strategy, options):
            if not np.array_equal(program.call("main", x)[0], want):
                raise Failure(f"{strategy} is wrong on {name}")
            calls[strategy] = program.prepare("main", x)
    seconds = seconds_of(calls, options)
    seconds["read"] = min(seconds["read"], seconds.pop("read4"))
    return {key: x.nbytes / each / 1e9 for key, each in seconds.items()}


def add_options(parser: argparse.ArgumentParser) -> None:
    text = "reductions: those beside the default"
    parser.add_argument("--strategies", type=names, default=STRATEGIES, metavar="A,B", help=text)


def run(options: Options, report: Report) -> None:
    shares = dict.fromkeys(["default", *options.strategies], SHARE)
    table = report.table("Reductions", {"Kernel": TEXT, "Read, GB/s": COUNT, **shares})
    for name in options.chosen(CASES):
        with scratch_folder() as folder:
            speeds = measure(name, folder, options)
        read = speeds.pop("read")
        table.row(
            f"`{name}`", read, *(speeds[key] / read if key in speeds else None for key in shares)
        )
        if not LEAST_SHARE * read <= max(speeds.values()) <= MOST_SLOWDOWN * speeds["default"]:
            report.miss(f"{name} is short of the goals")
