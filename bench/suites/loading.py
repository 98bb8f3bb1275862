"""Whether a large model loads in linear time and under twice its size. A case is SPELLING:MB.

The model is that many megabytes of text, nearly all of it f32 weights of a MiB each: `hex` or
`decimal` dense constants, or `resource` blobs. kiln loads it, compiles it and calls it once, and
does the same with a tenth of it.
"""

import re
from collections.abc import Iterator

import numpy as np

from harness.case import scratch_folder
from harness.failure import Failure
from harness.kiln import Kiln
from harness.options import Options
from harness.process import cost_of
from harness.report import COUNT, FIGURE, RATIO, TEXT, Report

CASES = ["hex:1000", "decimal:1000", "resource:1000"]
GROWTH = 10
TIME_LIMIT = 15
MEMORY_LIMIT = 2
ELEMENTS = 1 << 18
TYPE = f"tensor<{ELEMENTS}xf32>"


def spelt(spelling: str, weights: np.ndarray) -> str:
    if spelling == "decimal":
        return "".join(f"{weight:.6e}, " for weight in weights)
    return str(weights.tobytes().hex())


def program(spelling: str, megabytes: int) -> Iterator[str]:
    rest = spelt(spelling, np.random.default_rng(0).standard_normal(ELEMENTS - 1, np.float32))
    count = max(1, round(megabytes * 1e6 / len(rest)))

    def data(n: int) -> str:
        """Equal constants would be kept once."""
        return (rest + spelt(spelling, np.array([n], np.float32))).removesuffix(", ")

    yield f"func.func @main(%x0: {TYPE}) -> {TYPE} {{\n"
    for n in range(count):
        if spelling == "resource":
            value = f"dense_resource<w{n}>"
        else:
            value = f'dense<"0x{data(n)}">' if spelling == "hex" else f"dense<[{data(n)}]>"
        yield f"  %w{n} = arith.constant {value} : {TYPE}\n"
        yield f"  %x{n + 1} = arith.addf %x{n}, %w{n} : {TYPE}\n"
    yield f"  return %x{count} : {TYPE}\n}}\n"
    if spelling == "resource":
        yield "{-# dialect_resources: { builtin: {"
        for n in range(count):
            yield f'{"," if n else ""}\n  w{n}: "0x04000000{data(n)}"'
        yield "\n} } #-}\n"


def measure(spelling: str, megabytes: int, options: Options) -> tuple[float, float, float]:
    """The text's size, the CPU time and the peak memory."""
    with scratch_folder() as folder:
        model = folder / "weights.mlir"
        with model.open("w") as file:
            file.writelines(program(spelling, megabytes))
        cost = cost_of(Kiln(options, "--no-cache").command("run", model, "--threads=1"))
        return model.stat().st_size / 1e6, cost.cpu_s, cost.peak_mb


def run(options: Options, report: Report) -> None:
    columns = {"Spelling": TEXT, "Text, MB": COUNT, "CPU time, s": FIGURE}
    table = report.table("Large models", columns | {"Peak memory, MB": COUNT, "Of the text": RATIO})
    for case in options.chosen(CASES):
        if not (parts := re.fullmatch(r"(hex|decimal|resource):([1-9]\d*)", case)):
            raise Failure(f"'{case}' is not hex:MB, decimal:MB or resource:MB")
        spelling, megabytes = parts[1], int(parts[2])
        small, large = (measure(spelling, megabytes // n, options) for n in (GROWTH, 1))
        for size, seconds, peak in (small, large):
            table.row(spelling, size, seconds, peak, peak / size)
        if large[1] > TIME_LIMIT * small[1]:
            report.miss(f"{case} takes more than {TIME_LIMIT} times as long as a tenth of it")
        if large[2] > MEMORY_LIMIT * large[0]:
            report.miss(f"{case} takes more than {MEMORY_LIMIT} times its size in memory")
