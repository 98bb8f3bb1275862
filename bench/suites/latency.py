"""From an edit to its result: a whole `kiln run --no-cache` beside mlir-opt and mlir-runner."""

from harness import timing
from harness.case import Case, kernel_case
from harness.kiln import Kiln
from harness.options import Options
from harness.process import cost_of
from harness.report import FIGURE, SHARE, TEXT, Report
from peers.mlir import Pipeline

CASES = ["matmul_bias_relu:1024x1024x1024", "row_mean:2048x2048", "column_sum:2048x8192"]


def measure(case: Case, options: Options) -> list[float]:
    kiln, mlir = Kiln(options, "--no-cache"), Pipeline(case)
    kiln.check(case)
    command = kiln.command("run", case, f"--output=@{case.folder}/result.bin")
    turns = {
        "kiln": lambda: cost_of(command).wall_s,
        "opt": mlir.opt_seconds,
        "runner": mlir.runner_seconds,
    }
    return [1e3 * each for each in timing.fastest(turns, options.method(rounds=15).rounds).values()]


def run(options: Options, report: Report) -> None:
    times = dict.fromkeys(["`kiln run`, ms", "`mlir-opt`, ms", "`mlir-runner`, ms"], FIGURE)
    table = report.table("From edit to result", {"Kernel": TEXT, **times, "Share": SHARE})
    for name in options.chosen(CASES):
        with kernel_case(name) as case:
            ours, opt, runner = measure(case, options)
        table.row(f"`{name}`", ours, opt, runner, ours / (opt + runner))
    table.note("The share is kiln's time over that of the two together.")
