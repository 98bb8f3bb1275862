"""Attention in one pass beside its separate dispatches. A case is HEADSxQUERIESxKEYSxWIDTH.

A large matmul in the same run shows what the contractions could reach. The goal is that one pass
is the faster at every size.
"""

from functools import partial

from harness import timing
from harness.case import Case, kernel_case
from harness.kiln import Kiln
from harness.options import Options
from harness.report import FIGURE, SHARE, TEXT, Report

CASES = ["12x128x128x64", "12x384x384x64", "12x512x512x64", "1x64x1048576x64"]
MATMUL = "matmul:512x512x512"
SEPARATE = """local graph = require("kiln.default").graph
return { graph = function(func, target) graph(func, target, { group_attention = false }) end }
"""


def measure(case: Case, matmul: Case, options: Options) -> list[tuple[float, float]]:
    """The fastest call's ms and the workspace's MB: in one pass, apart, and of the matmul."""
    method, script = options.method(rounds=5, seconds=0.1), case.folder / "separate.lua"
    script.write_text(SEPARATE)
    sides = {
        "one pass": (Kiln(options), case),
        "separate": (Kiln(options, f"--script={script}"), case),
        "matmul": (Kiln(options), matmul),
    }
    for kiln, each in sides.values():
        kiln.check(each)
    turns = {key: partial(kiln.bench, each, method.seconds) for key, (kiln, each) in sides.items()}
    return [
        min((run["min_ms"], run["workspace_bytes"] / 1e6) for run in runs)
        for runs in timing.interleave(turns, method.rounds).values()
    ]


def run(options: Options, report: Report) -> None:
    columns = {"Heads, queries, keys, width": TEXT, "One pass, ms": FIGURE, "Of matmul": SHARE}
    columns |= dict.fromkeys(["Its workspace, MB", "Separate, ms", "Their workspace, MB"], FIGURE)
    table = report.table("Attention", columns)
    for sizes in options.chosen(CASES):
        with kernel_case(f"cross_attention:{sizes}") as case, kernel_case(MATMUL) as matmul:
            (ms, mb), (apart_ms, apart_mb), (matmul_ms, _) = measure(case, matmul, options)
            result_mb = case.result_bytes() / 1e6
        share = case.flops / ms / (matmul.flops / matmul_ms)
        table.row(
            sizes.replace("x", ", "), ms, share, mb - result_mb, apart_ms, apart_mb - result_mb
        )
        if ms > apart_ms:
            report.miss(f"one pass is the slower at {sizes}")
