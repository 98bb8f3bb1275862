"""Compile time without a cache, beside XLA and iree-compile. IREE can take many minutes."""

import argparse
from collections.abc import Callable
from functools import partial

from harness import timing
from harness.case import Case, scratch_folder
from harness.contest import allowed
from harness.exports import model_program
from harness.kiln import Kiln
from harness.options import Options, duration
from harness.process import Cost, cost_of
from harness.report import FIGURE, RATIO, TEXT, Cell, Report, shown
from harness.worker import Worker
from peers import PEERS, iree_compiler, versions

CASES = ["bert-large", "gpt-1.3b-train"]


def add_options(parser: argparse.ArgumentParser) -> None:
    text = "compile: when to stop iree-compile; the default is 600"
    parser.add_argument("--time-limit", type=duration, default=600, metavar="S", help=text)


def xla_seconds(model: str) -> float:
    from peers import xla

    return xla.compile_seconds(model)


def xla_turn(case: Case) -> float:
    with Worker() as worker:  # A new one remembers nothing.
        return worker.call(xla_seconds, case.name)


def kiln_turn(case: Case, options: Options) -> float:
    with scratch_folder() as folder:
        flags = "--no-cache", "-o", str(folder / "model.so")
        return cost_of(Kiln(options).command("compile", case.program, *flags)).wall_s


def iree_cost(case: Case, limit: float) -> Cost:
    (flags,) = iree_compiler.configurations(case)
    with scratch_folder() as folder:
        return cost_of(iree_compiler.command(case, flags, folder / "model.vmfb"), limit)


def row(case: Case, peers: list[str], options: Options) -> list[Cell]:
    turns: dict[str, Callable[[], float]] = {"kiln": partial(kiln_turn, case, options)}
    if "xla" in peers:
        turns["xla"] = partial(xla_turn, case)
    seconds = timing.fastest(turns, options.method(rounds=2).rounds)
    cells: list[Cell] = [seconds["kiln"]]
    if "xla" in peers:
        cells += [seconds["xla"], seconds["xla"] / seconds["kiln"]]
    if "iree" in peers:  # Once: it takes long enough to even out the noise.
        cost = iree_cost(case, options.time_limit)
        figures = cost.wall_s, cost.wall_s / seconds["kiln"]
        cells += [each if cost.finished else f"over {shown(each)}" for each in figures]
    return cells


def run(options: Options, report: Report) -> None:
    peers = allowed(options, ["xla", "iree"])
    installed, columns = versions(["xla", *peers]), {"Model": TEXT, "kiln, s": FIGURE}
    for peer in peers:
        columns |= {f"{PEERS[peer].title}, s": FIGURE, f"Ratio to {PEERS[peer].title}": RATIO}
    table = report.table("Compile time", columns)
    for name in options.chosen(CASES):
        table.row(f"`{name}`", *row(model_program(name, options.cache), peers, options))
    table.note(
        f"A ratio is the peer's time over kiln's. A time that is over {options.time_limit:g} s"
        f" was stopped at that limit. Peers: {installed}."
    )
