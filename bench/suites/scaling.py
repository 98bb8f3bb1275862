"""Whether compile time and memory grow in proportion to the program. A case is OPSxKINDS.

The smaller of two programs has that many ops and kinds of layer, and the larger ten times as many;
a `?` at the end leaves the number of rows open. kiln compiles each on one thread without its cache,
and calls it once. Every op feeds the result and depends on a run-time input. Only the ops of the
function's own block are counted, not those in their bodies. The goal is a limit on each ratio.
"""

import re
from collections.abc import Iterator
from functools import partial

from harness import timing
from harness.case import scratch_folder
from harness.failure import Failure
from harness.kiln import Kiln
from harness.options import Options
from harness.process import cost_of
from harness.report import COUNT, FIGURE, Report

CASES = ["10000x20"]
GROWTH = 10
LIMIT = 13
OPS_PER_LAYER = 10

MAPS = """\
#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
"""

# A product with a residual, then each row less its scaled sum. `scale` tells layers apart.
LAYER = """\
  %e{n} = tensor.empty({size}) : {matrix}
  %z{n} = linalg.fill ins(%zero : f32) outs(%e{n} : {matrix}) -> {matrix}
  %p{n} = linalg.matmul ins(%x{n}, %w : {matrix}, tensor<16x16xf32>)
    outs(%z{n} : {matrix}) -> {matrix}
  %a{n} = linalg.add ins(%p{n}, %x{n} : {matrix}, {matrix}) outs(%e{n} : {matrix}) -> {matrix}
  %t{n} = linalg.tanh ins(%a{n} : {matrix}) outs(%e{n} : {matrix}) -> {matrix}
  %f{n} = tensor.empty({size}) : {column}
  %g{n} = linalg.fill ins(%zero : f32) outs(%f{n} : {column}) -> {column}
  %s{n} = linalg.reduce {{ arith.addf }} ins(%t{n} : {matrix}) outs(%g{n} : {column})
    dimensions = [1]
  %k{n} = arith.constant {scale:.6e} : f32
  %x{following} = linalg.generic
    {{indexing_maps = [#all, #row, #all], iterator_types = ["parallel", "parallel"]}}
    ins(%t{n}, %s{n} : {matrix}, {column}) outs(%e{n} : {matrix}) {{
  ^bb0(%v: f32, %sum: f32, %unused: f32):
    %mean = arith.mulf %sum, %k{n} : f32
    %centred = arith.subf %v, %mean : f32
    linalg.yield %centred : f32
  }} -> {matrix}
"""


def program(ops: int, kinds: int, dynamic: bool) -> Iterator[str]:
    rows = "?" if dynamic else "8"
    matrix, column = f"tensor<{rows}x16xf32>", f"tensor<{rows}xf32>"
    layers = ops // OPS_PER_LAYER
    yield MAPS
    yield f"func.func @main(%x0: {matrix}, %w: tensor<16x16xf32>) -> {matrix} {{\n"
    yield "  %zero = arith.constant 0.0 : f32\n"
    if dynamic:
        yield f"  %c0 = arith.constant 0 : index\n  %rows = tensor.dim %x0, %c0 : {matrix}\n"
    for n in range(layers):
        yield LAYER.format(
            n=n,
            following=n + 1,
            size="%rows" if dynamic else "",
            matrix=matrix,
            column=column,
            scale=1 / (16 + n % kinds),
        )
    yield f"  return %x{layers} : {matrix}\n}}\n"


def measure(ops: int, kinds: int, dynamic: bool, options: Options) -> list[float]:
    """The dispatches and the distinct ones; then the least wall time, CPU time and memory."""
    kiln = Kiln(options, "--no-cache", "--jobs=1")
    with scratch_folder() as folder:
        model = folder / "layers.mlir"
        model.write_text("".join(program(ops, kinds, dynamic)))
        turn = partial(cost_of, kiln.command("run", model, "--threads=1"))
        (runs,) = timing.interleave({"kiln": turn}, options.method().rounds).values()
        listing = kiln.report("dispatches", model)
    costs = zip(*((run.wall_s, run.cpu_s, run.peak_mb) for run in runs), strict=True)
    return [len(listing), sum(entry["same_as"] is None for entry in listing), *map(min, costs)]


def run(options: Options, report: Report) -> None:
    columns = dict.fromkeys(["Ops", "Dispatches", "Distinct"], COUNT)
    columns |= dict.fromkeys(["Wall time, s", "CPU time, s", "Peak memory, MB"], FIGURE)
    table = report.table("Growth of compile time", columns)
    for case in options.chosen(CASES):
        if not (parts := re.fullmatch(r"([1-9]\d*)x([1-9]\d*)(\??)", case)):
            raise Failure(f"'{case}' is not OPSxKINDS")
        ops, kinds, dynamic = int(parts[1]), int(parts[2]), bool(parts[3])
        small, large = (measure(ops * n, kinds * n, dynamic, options) for n in (1, GROWTH))
        ratios = [after / before for before, after in zip(small[2:], large[2:], strict=True)]
        table.row(ops, *small)
        table.row(ops * GROWTH, *large)
        table.row("Ratio", None, None, *ratios)
        if max(ratios) > LIMIT:
            report.miss(f"{GROWTH} times the ops of {case} cost more than {LIMIT} times as much")
