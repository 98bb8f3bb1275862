"""Kernels with every dimension dynamic, beside the same with static shapes."""

from harness import timing
from harness.case import kernel_case
from harness.kiln import Kiln
from harness.options import Options
from harness.report import FIGURE, SHARE, TEXT, Report

CASES = ["matmul:1024x1024x1024", "matmul:1001x769x515", "softmax:6144x384", "row_sum:2048x2048"]


def run(options: Options, report: Report) -> None:
    kiln, method = Kiln(options), options.method(rounds=5)
    columns = {"Kernel": TEXT, "Unit": TEXT, "Static": FIGURE, "Dynamic": FIGURE, "Share": SHARE}
    table = report.table("Dynamic shapes", columns)
    for name in options.chosen(CASES):
        with kernel_case(name) as fixed, kernel_case(name, dynamic=True) as hidden:
            cases = {"static": fixed, "dynamic": hidden}
            turns = {key: kiln.checked_turn(case, method.seconds) for key, case in cases.items()}
            static, dynamic = timing.fastest(turns, method.rounds).values()
            work, unit = fixed.work()
        table.row(f"`{name}`", unit, work / static, work / dynamic, static / dynamic)
