"""Matmul of i8 into i32 and of bf16 into f32, beside f32. A case is MxNxK."""

from contextlib import ExitStack

from harness import timing
from harness.case import kernel_case
from harness.kiln import Kiln
from harness.options import Options
from harness.report import FIGURE, RATIO, TEXT, Report

CASES = ["1024x1024x1024", "1001x769x515", "16x4096x1024"]
KINDS = {"f32": "matmul", "i8": "matmul_i8", "bf16": "matmul_bf16"}


def run(options: Options, report: Report) -> None:
    kiln, method = Kiln(options), options.method()
    columns = {f"{element}, GOP/s": FIGURE for element in KINDS}
    columns |= {"i8 over f32": RATIO, "bf16 over f32": RATIO}
    table = report.table("Narrow types", {"Matmul": TEXT, **columns})
    for sizes in options.chosen(CASES):
        with ExitStack() as stack:
            cases = [stack.enter_context(kernel_case(f"{kind}:{sizes}")) for kind in KINDS.values()]
            turns = {case.name: kiln.checked_turn(case, method.seconds) for case in cases}
            times = timing.fastest(turns, method.rounds).values()
        f32, i8, bf16 = (cases[0].flops / seconds / 1e9 for seconds in times)
        table.row(sizes, f32, i8, bf16, i8 / f32, bf16 / f32)
