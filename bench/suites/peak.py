"""Matmul as a share of the measured FMA peak, for this CPU and for x86-64-v3."""

from harness import machine, timing
from harness.case import Case, kernel_case
from harness.failure import Failure
from harness.kiln import Kiln
from harness.options import Options
from harness.report import FIGURE, SHARE, TEXT, Report

CASES = ["matmul:1024x1024x1024", "matmul:2048x2048x2048"]
PROBED = "matmul:8x8x8"  # `kiln compare` measures the peak beside any program that multiplies.


def rates(kiln: Kiln, case: Case, probed: Case, method: timing.Method) -> tuple[float, float]:
    """The case's GFLOP/s, and the peak."""
    if not case.flops:
        raise Failure(f"{case.name} is bound by memory, so it has no share of the FMA peak")
    work, _ = case.work()

    def seconds_at_peak() -> float:
        flags = "--script=default", f"--min-time={method.seconds / 4}"
        return work / float(kiln.report("compare", probed, *flags)["limit"]["gflop_per_s"])

    turns = {"kiln": kiln.checked_turn(case, method.seconds), "peak": seconds_at_peak}
    seconds = timing.fastest(turns, method.rounds)
    return work / seconds["kiln"], work / seconds["peak"]


def run(options: Options, report: Report) -> None:
    cpus = {"This one": Kiln(options)}
    if "avx2" in machine.features():
        cpus["`x86-64-v3`"] = Kiln(options, "--cpu=x86-64-v3")
    columns = {"Kernel": TEXT, "CPU": TEXT, "GFLOP/s": FIGURE, "Peak": FIGURE, "Share": SHARE}
    table = report.table("Share of peak", columns)
    for name in options.chosen(CASES):
        with kernel_case(name) as case, kernel_case(PROBED) as probed:
            for cpu, kiln in cpus.items():
                rate, peak = rates(kiln, case, probed, options.method(rounds=5))
                table.row(f"`{name}`", cpu, rate, peak, rate / peak)
