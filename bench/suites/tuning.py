"""The winners of both searches on examples/matmul_tunable.lua, beside the default schedule.

A case is MxNxK. Each takes 2 * seeds * budget seconds.
"""

import argparse
import json
import statistics
from pathlib import Path

from harness import timing
from harness.case import Case, kernel_case
from harness.kiln import Kiln
from harness.options import ROOT, Options, duration, positive
from harness.process import output_of
from harness.report import COUNT, FIGURE, RATIO, TEXT, Report

CASES = ["512x512x512"]
SCRIPT = f"--script={ROOT}/examples/matmul_tunable.lua"
SEARCHES = ("guided", "random")


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--budget", type=duration, default=60, metavar="S", help="tuning: of each search")
    add("--seeds", type=positive, default=5, metavar="N", help="tuning: searches of each kind")


def tune(case: Case, search: str, seed: int, options: Options) -> Path:
    path = case.folder / f"{search}-{seed}.jsonl"
    flags = f"--search={search}", f"--seed={seed}", f"--budget={options.budget}", "-o", str(path)
    output_of(Kiln(options, SCRIPT).command("tune", case.program, *flags))
    return path


def outcome(path: Path) -> tuple[int, str]:
    """The number of trials, and the winner."""
    *trials, winner = map(json.loads, path.read_text().splitlines())
    return len(trials), " ".join(f"{name}={value}" for name, value in winner["params"].items())


def compare(case: Case, options: Options, report: Report) -> None:
    method, seeds = options.method(rounds=9, seconds=0.1), range(options.seeds)
    files = [tune(case, search, seed, options) for seed in seeds for search in SEARCHES]
    schedules = {"library": Kiln(options), "untuned": Kiln(options, SCRIPT)}
    schedules |= {path.stem: Kiln(options, SCRIPT, f"--tuning={path}") for path in files}
    turns = {name: kiln.checked_turn(case, method.seconds) for name, kiln in schedules.items()}
    times = timing.fastest(turns, method.rounds)

    columns = {"Schedule": TEXT, "Time, ms": FIGURE, "Over the library's": RATIO}
    table = report.table(f"Tuning `{case.name}`", columns | {"Trials": COUNT, "Winner": TEXT})
    outcomes = {path.stem: outcome(path) for path in files}
    for name, seconds in times.items():
        table.row(name, 1e3 * seconds, seconds / times["library"], *outcomes.get(name, ("", "")))
    for search in SEARCHES:
        ratios = [times[f"{search}-{seed}"] / times["library"] for seed in seeds]
        table.row(f"{search}, geometric mean", None, statistics.geometric_mean(ratios), None, None)
        table.row(f"{search}, worst", None, max(ratios), None, None)
    wins = sum(times[f"guided-{seed}"] < times[f"random-{seed}"] for seed in seeds)
    table.note(f"The guided search wins on {wins} of {options.seeds} seeds.")


def run(options: Options, report: Report) -> None:
    for sizes in options.chosen(CASES):
        with kernel_case(f"matmul:{sizes}") as case:
            compare(case, options, report)
